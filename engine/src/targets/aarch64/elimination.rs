//! Replaces an AArch64 frame index with a base register and an offset.
//!
//! The instruction keeps as much of the offset as it can encode. The rest is added to the base in a
//! virtual register, which is scavenged after the walk.

use smol_str::format_smolstr;

use super::arithmetic::Addition;
use super::opcodes::{ADDITION, Field, Form, UNSCALED};
use super::registers::{BP, FP, GPR64, SP};
use super::{AArch64, limits, tag_stores};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::stack_map;
use crate::ids::ObjectId;
use crate::mir::{Flags, Function, Inst, Offset, Operand};
use crate::regs::Reg;
use crate::scavenger::FrameUse;
use crate::trace::{Reach, Role};

/// When to go by FP, where SP would do too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Preference {
    /// If it is nearer, and an instruction can reach that far down.
    NearFp,
    Nearer,
    Fp,
}

impl AArch64 {
    pub(super) fn place_of(&self, func: &Function, id: ObjectId, preference: Preference) -> Place {
        let (frame, object) = (&func.frame, &func.frame[id]);
        let (base, offset) = if object.is_scalable() {
            let from_fp = Offset::new(-self.area.record, object.offset);
            let from_sp = Offset::new(frame.size - self.area.size, frame.scalable.size + object.offset);
            // LLVM means to take the nearer base, but compares a negative offset with a positive one.
            if self.has_fp { (FP, from_fp) } else { (SP, from_sp) }
        } else {
            self.resolve(func, object.offset, object.fixed, preference)
        };
        Place::new(id, Some(base), offset)
    }

    /// The way to a byte that lies outside the scalable area.
    pub(super) fn resolve(
        &self,
        func: &Function,
        offset: i64,
        is_fixed: bool,
        preference: Preference,
    ) -> (Reg, Offset) {
        let (frame, vectors) = (&func.frame, func.frame.scalable.size);
        let (from_fp, from_sp) = (offset + self.area.size - self.area.record, offset + frame.size);
        // Padding for realignment, like the scalable area, lies between the saves and the locals.
        let is_high = is_fixed || offset >= -self.area.size;
        let is_better = match preference {
            Preference::NearFp => from_fp >= UNSCALED.min && from_sp > -from_fp,
            Preference::Nearer => from_sp > -from_fp,
            Preference::Fp => true,
        };
        let has_no_other_base = frame.has_variable_sized && !self.has_bp(func);
        let wants_fp = match self.realigns {
            true => is_high,
            false => is_fixed || from_fp >= 0 || has_no_other_base || is_better && vectors == 0,
        };
        if wants_fp && self.has_fp {
            return (FP, Offset::new(from_fp, if is_high { 0 } else { -vectors }));
        }
        let from_sp =
            Offset::new(from_sp - self.red_zone(func).unwrap_or(0), if is_high { vectors } else { 0 });
        (if self.has_bp(func) { BP } else { SP }, from_sp)
    }

    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        if stack_map::is_one(inst) {
            return stack_map::rewrite(ed, site, self.place_of(ed, site.object, Preference::Fp), 0);
        }
        let form = Form::of(&inst.opcode)
            .ok_or_else(|| Error::unsupported(format_args!("a frame index in {}", inst.opcode)))?;
        let mut place = self.place_of(ed, site.object, Preference::NearFp);
        let displacement = match &form {
            Form::Bare => 0,
            Form::Addition { .. } => inst.offset_at(site.operand + 1)?,
            Form::Offset(field) => inst.offset_at(site.operand + 1)? * field.reach.multiple,
        };
        if let Some(what) = limits::excess(place.whole_offset(), displacement, &form) {
            return Err(Error::unsupported(what));
        }
        match form {
            Form::Addition { sets_flags } => {
                let (result, _) = inst.reg_at(0)?;
                ed.note_access(site.inst, place, displacement, Some(ADDITION));
                Addition::new(result, place.base, place.whole_offset() + displacement)
                    .setting_flags(sets_flags)
                    .emit(ed, &Spot::replacing(ed, site.inst));
                ed.remove(site.inst);
            }
            Form::Bare => self.pass_whole_address(ed, site, place)?,
            Form::Offset(field) => {
                if inst.opcode == "TAGPstack" {
                    place = Place::new(
                        site.object,
                        Some(inst.reg_at(3)?.0),
                        self.tags.offset_of(ed, site.object),
                    );
                } else if self.tags.tagged.contains(&site.object) && tag_stores::object_of(inst).is_none() {
                    let from_sp = ed.frame[site.object].offset + ed.frame.size;
                    if ed.frame.has_variable_sized || !field.holds(from_sp + displacement) {
                        load_tag(ed, site, place);
                        return Ok(());
                    }
                    place = Place::new(site.object, Some(SP), from_sp);
                }
                fill_field(ed, site, place, displacement, field);
            }
        }
        Ok(())
    }

    fn pass_whole_address(&self, ed: &mut Editor, site: FrameUse, place: Place) -> Result<()> {
        ed.note_access(site.inst, place, 0, None);
        let inst = &ed.code[site.inst];
        if !tag_stores::is_loop(&inst.opcode) {
            let address = compute(ed, site, place, place.whole_offset());
            ed.update(site.inst, |inst| inst.operands[site.operand] = address);
            return Ok(());
        }
        // The loop has a register of its own for the address.
        let (address, _) = inst.reg_at(1)?;
        Addition::new(address, place.base, place.whole_offset())
            .emit(ed, &Spot::above(ed, site.inst, Role::Address));
        ed.update(site.inst, |inst| {
            inst.opcode = format_smolstr!("{}_wback", inst.opcode).into();
            inst.operands[site.operand] = Operand::reg(address, Flags::KILL | Flags::TIED);
        });
        Ok(())
    }
}

/// Emits the sum of the base and `offset`, and gives the operand that reads it.
fn compute(ed: &mut Editor, site: FrameUse, place: Place, offset: Offset) -> Operand {
    let address = ed.create_virtual(GPR64, "the address");
    Addition::new(address, place.base, offset).emit(ed, &Spot::above(ed, site.inst, Role::Address));
    Operand::kill(address)
}

fn fill_field(ed: &mut Editor, site: FrameUse, place: Place, displacement: i64, field: Field) {
    let of_its_kind = |bytes: i64| if field.is_scalable { Offset::scalable(bytes) } else { bytes.into() };
    let offset = place.whole_offset() + of_its_kind(displacement);
    let counted = if field.is_scalable { offset.scalable } else { offset.fixed };
    let (reach, twin): (Reach, _) = field.for_offset(counted);
    ed.note_any_access(site.inst, place, displacement, Some(reach), field.is_scalable);
    let kept = counted.clamp(reach.min, reach.max) / reach.multiple;
    let address = match offset - of_its_kind(kept * reach.multiple) {
        Offset::ZERO => Operand::read(place.base),
        rest => compute(ed, site, place, rest),
    };
    ed.update(site.inst, |inst| {
        inst.opcode = twin.map_or(inst.opcode.clone(), Into::into);
        inst.operands[site.operand] = address;
        inst.operands[site.operand + 1] = Operand::Imm(kept);
    });
}

/// Any base but SP is checked against the memory's tag, so the address must carry that.
fn load_tag(ed: &mut Editor, site: FrameUse, place: Place) {
    ed.note_access(site.inst, place, 0, None);
    let address = compute(ed, site, place, place.whole_offset());
    let load = address
        .as_reg()
        .map(|own| Inst::new("LDG").def(own.reg).reg(own.reg, Flags::TIED).read(own.reg).imm(0));
    ed.emit_all(&Spot::above(ed, site.inst, Role::Address), load);
    ed.update(site.inst, |inst| inst.operands[site.operand] = address);
}
