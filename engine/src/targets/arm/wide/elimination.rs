//! Replaces an ARM or Thumb2 frame index with a base register and an offset.
//!
//! The instruction keeps the bits of the offset that it can encode. The rest is added to the base in
//! a virtual register, which is scavenged after the walk.

use super::Wide;
use super::addressing::{self, Addressing, Field, Sign};
use super::arithmetic::{Piece, magnitude};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::mir::{Inst, Operand, Register};
use crate::scavenger::FrameUse;
use crate::targets::arm::opcodes::{Condition, always};
use crate::targets::arm::registers::{CPSR, LOW, SP, is_low};
use crate::targets::arm::subtarget::Mode;
use crate::trace::{Reach, Role};

impl Wide<'_> {
    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let mut inst = ed.code[site.inst].clone();
        let (addressing, class) = addressing::of(&inst, self.subtarget.mode)?;
        let (place, condition) = (self.place_of(ed, site.object, site.sp_adjust), Condition::of(&inst));
        let base = place.base.unwrap_or(SP);
        let is_nameable = class != LOW || is_low(base);
        let displacement = match addressing {
            Addressing::Sum => inst.offset_at(site.operand + 1)?,
            Addressing::Bare => 0,
            Addressing::Offset(field) => field.decode(inst.offset_at(site.operand + field.distance)?),
        };
        let offset = place.offset + displacement;
        let reach = match addressing {
            Addressing::Sum => self.reach_of_sum(magnitude(offset)?),
            Addressing::Bare => Reach::unsigned(0),
            Addressing::Offset(field) => field.reach,
        };
        ed.note_access(site.inst, place, displacement, Some(reach));

        let left = match addressing {
            Addressing::Sum => self.fold_into_sum(&mut inst, site.operand + 1, offset)?,
            Addressing::Bare => offset,
            Addressing::Offset(field) => fold_into_field(&mut inst, site.operand, field, offset)?,
        };
        inst.operands[site.operand] = if left == 0 && is_nameable {
            Operand::read(base)
        } else {
            let purpose = if is_nameable {
                "the address"
            } else {
                "the address, as its base cannot be a high register"
            };
            let address = ed.create_virtual(class, purpose);
            self.add_if(ed, &Spot::above(ed, site.inst, Role::Address), (address, base), left, &condition)?;
            Operand::kill(address)
        };
        ed.update(site.inst, |old| *old = inst);
        Ok(())
    }

    /// Turns the `add` whose immediate is operand `at` into a move, an `add` or a `sub`. Gives what is left.
    fn fold_into_sum(&self, inst: &mut Inst, at: usize, offset: i64) -> Result<i64> {
        let was_plain = inst.opcode.ends_with("12");
        let sets_flags = inst.physical_regs().any(|(reg, operand)| reg == CPSR && operand.is_def());
        if offset == 0 && self.is(Mode::Arm) {
            inst.opcode = "MOVr".into();
            inst.operands.remove(at);
            return Ok(0);
        }
        if offset == 0 && Condition::of(inst).is_always() && !sets_flags {
            inst.opcode = "tMOVr".into();
            inst.operands.truncate(at);
            *inst = always(std::mem::take(inst));
            return Ok(0);
        }
        let keeps_flags = Operand::read(Register::None);
        let allows_plain = was_plain || inst.operands.last() == Some(&keeps_flags);
        let size = magnitude(offset)?;
        let piece = if self.is(Mode::Arm) { Piece::arm(size) } else { Piece::thumb2(size, allows_plain) };
        inst.opcode = self.sum_opcode(offset < 0, false, piece).into();
        inst.operands[at] = Operand::Imm(piece.value.into());
        match (was_plain, piece.is_plain) {
            (false, true) => drop(inst.operands.pop()),
            (true, false) => *inst = std::mem::take(inst).with(keeps_flags),
            _ => {}
        }
        Ok(offset - offset.signum() * i64::from(piece.value))
    }
}

/// Gives the part of the offset that the field cannot hold.
fn fold_into_field(inst: &mut Inst, base: usize, field: Field, offset: i64) -> Result<i64> {
    if offset % field.reach.multiple != 0 {
        return Err(Error::undefined(format_args!("{} has an offset that it can scale", inst.opcode)));
    }
    let (operand, left) = field.split(offset);
    if field.sign == Sign::Twin {
        let stem = inst.opcode.trim_end_matches("i12").trim_end_matches("i8");
        inst.opcode = [stem, if operand < 0 { "i8" } else { "i12" }].concat().into();
    }
    inst.operands[base + field.distance] = Operand::Imm(operand);
    Ok(left)
}
