//! Replaces a SystemZ frame index with a base register and a 12- or 20-bit displacement.
//!
//! What does not fit goes in a virtual register: as the index if the instruction has one to spare,
//! else added to the base. An instruction with two addresses may need two such registers at once.

use super::SystemZ;
use super::opcodes::{self, Form, LONG};
use super::registers::{self, ADDRESS, SP};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::mir::{Inst, Operand, Register};
use crate::regs::RegFile;
use crate::scavenger::FrameUse;
use crate::trace::Role;

impl SystemZ {
    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        let written = inst.opcode.clone();
        // Earlier passes expand these pseudos, and their operands are not a base and a displacement.
        if written.contains('_') && !inst.is_inline_asm() {
            return Err(Error::unsupported(format_args!("a frame index in {written}")));
        }
        let displacement = inst.offset_at(site.operand + 1)?;
        let place = self.locate(ed, site.object);
        let (base, offset) = (place.base.unwrap_or(SP), place.offset + displacement);
        let form = form_for(ed.regs(), inst, &written, offset);
        let index = inst.operands.get(site.operand + 2).and_then(Operand::as_reg);
        let has_spare_index = form.has_index && index.is_some_and(|index| index.reg == Register::None);
        let reach = form.reach();
        ed.note_access(site.inst, place, displacement, Some(reach));

        let (mut new_base, mut new_index) = (Operand::read(base), None);
        // Leaving 16 bits at most makes the rest a multiple of 65536 if it can be, which one LLILH loads.
        let near = if reach.contains(offset) { offset } else { offset & reach.max.min(0xffff) };
        if near != offset {
            let (spot, far) = (Spot::above(ed, site.inst, Role::Address), offset - near);
            let purpose = if has_spare_index { "the offset" } else { "the address" };
            let scratch = ed.create_virtual(ADDRESS, purpose);
            let load_address = |far| Inst::new(Form::of("LA").opcode_for(far)).def(scratch);
            if has_spare_index {
                ed.emit(&spot, load_immediate(scratch, far)?);
                new_index = Some(Operand::kill(scratch));
            } else {
                if LONG.contains(far) {
                    ed.emit(&spot, load_address(far).read(base).imm(far).read(Register::None));
                } else {
                    ed.emit(&spot, load_immediate(scratch, far)?);
                    ed.emit(&spot, load_address(0).kill(base).imm(0).read(scratch));
                }
                new_base = Operand::kill(scratch);
            }
        }
        let mut opcode = form.opcode_for(near);
        // LE keeps half of its vector register, and so would wait for it.
        if opcode == "LE" && near == offset && self.subtarget.has_vectors {
            opcode = "LDE32".into();
        }
        ed.update(site.inst, |inst| {
            inst.opcode = opcode.into();
            inst.operands[site.operand] = new_base;
            inst.operands[site.operand + 1] = Operand::Imm(near);
            if let Some(index) = new_index {
                inst.operands[site.operand + 2] = index;
            }
        });
        Ok(())
    }
}

/// The instruction's own form, unless only a floating-point opcode reaches the offset.
fn form_for<'a>(file: &RegFile, inst: &Inst, opcode: &'a str, offset: i64) -> Form<'a> {
    let own = Form::of(opcode);
    let stand_in = opcodes::floating_point_stand_in(opcode).filter(|_| {
        let data = inst.operands.first().and_then(Operand::physical);
        !own.reach().contains(offset)
            && LONG.contains(offset)
            && data.is_some_and(|reg| registers::is_in_low_vectors(file, reg))
    });
    stand_in.map_or(own, Form::of)
}

fn load_immediate(reg: Register, value: i64) -> Result<Inst> {
    let (opcode, field) = match value {
        -0x8000..0x8000 => ("LGHI", value),
        0x8000..=0xffff => ("LLILL", value),
        _ if value & !0xffff_0000 == 0 => ("LLILH", value >> 16),
        _ if i32::try_from(value).is_ok() => ("LGFI", value),
        _ => return Err(Error::undefined("an offset fits in 32 bits")),
    };
    Ok(Inst::new(opcode).def(reg).imm(field))
}
