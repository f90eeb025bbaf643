//! Replaces a Thumb1 frame index with a base register and a small unsigned offset.
//!
//! A far load builds its address in its own result. Only a far store needs a temporary: a virtual
//! register, which is scavenged after the walk.

use super::Thumb1;
use super::opcodes::{self, FROM_LOW, Transfer};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::mir::{Inst, Operand};
use crate::regs::Reg;
use crate::scavenger::FrameUse;
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::{FROM_SP, always};
use crate::targets::arm::registers::{LOW, SP, is_low};
use crate::trace::Role;

/// Each opcode has its value, then the frame index, then an immediate.
const BASE: usize = 1;
const OFFSET: usize = 2;

impl Thumb1<'_> {
    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        let transfer = opcodes::transfer(&inst.opcode);
        if transfer.is_none() && inst.opcode != "tADDframe" {
            return Err(Error::unsupported(format_args!("a frame index in {}", inst.opcode)));
        }
        let (value, _) = inst.reg_at(0)?;
        if !is_low(value) {
            return Err(inst.malformed(0, "one of $r0 to $r7"));
        }
        if site.operand != BASE {
            return Err(inst.malformed(site.operand, "something other than a frame index"));
        }
        let (immediate, place) = (inst.offset_at(OFFSET)?, self.place_of(ed, site.object, site.sp_adjust));
        let base = place.base.unwrap_or(SP);
        let Some(transfer) = transfer else {
            ed.note_access(site.inst, place, immediate, None);
            self.add(
                ed,
                &Spot::above(ed, site.inst, Role::Address),
                (value, base),
                place.offset + immediate,
            )?;
            ed.remove(site.inst);
            return Ok(());
        };
        let (reach, offset) = (if base == SP { FROM_SP } else { FROM_LOW }, place.offset + immediate * WORD);
        ed.note_access(site.inst, place, immediate * WORD, Some(reach));
        if offset % WORD != 0 {
            return Err(Error::undefined("the offset of a word is a multiple of 4"));
        }
        if !reach.contains(offset) {
            return self.rewrite_far(ed, site, (transfer, value), (base, offset));
        }
        ed.update(site.inst, |inst| {
            inst.operands[BASE] = Operand::read(base);
            inst.operands[OFFSET] = Operand::Imm(offset / WORD);
            if base != SP {
                inst.opcode = transfer.with_immediate.into();
            }
        });
        Ok(())
    }

    fn rewrite_far(
        &self,
        ed: &mut Editor,
        site: FrameUse,
        (transfer, value): (&Transfer, Reg),
        (base, offset): (Reg, i64),
    ) -> Result<()> {
        let spot = Spot::above(ed, site.inst, Role::Address);
        // The form that adds two registers cannot name SP.
        let is_indexed = base != SP && !self.subtarget.execute_only;
        let purpose = if is_indexed { "the offset" } else { "the address" };
        let temporary = if transfer.loads { value.into() } else { ed.create_virtual(LOW, purpose) };
        let (opcode, second) = if is_indexed {
            self.load_constant(ed, &spot, temporary, offset)?;
            (transfer.with_register, Operand::read(base))
        } else {
            let kept = self.part_to_keep(base, offset);
            self.add_keeping_flags(ed, &spot, (temporary, base), offset - kept)?;
            (transfer.with_immediate, Operand::Imm(kept / WORD))
        };
        // LLVM rebuilds the predicate, and loses any implicit operands with the old one.
        ed.update(site.inst, |inst| {
            let rebuilt = Inst::new(opcode).with(inst.operands[0].clone()).kill(temporary).with(second);
            (inst.opcode, inst.operands) = (opcode.into(), always(rebuilt).operands);
        });
        Ok(())
    }

    /// How much of a far offset stays in the instruction, because the rest is then cheaper to build.
    fn part_to_keep(&self, base: Reg, offset: i64) -> i64 {
        let (most, low_bits) = (FROM_LOW.max, offset & FROM_LOW.max);
        let is_halfword = |value: i64| (0..=0xffff).contains(&value);
        if base == SP && FROM_SP.contains(offset - most) {
            most
        } else if !self.subtarget.execute_only {
            0
        } else if !is_halfword(offset) && is_halfword(offset - most) {
            most
        } else if !self.subtarget.has_movt() && (offset - low_bits) & 0xff == 0 {
            low_bits
        } else {
            0
        }
    }
}
