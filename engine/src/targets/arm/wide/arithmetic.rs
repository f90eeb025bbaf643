//! Adds a constant to a register, eight significant bits at a time, and never touches the flags.

use super::Wide;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::mir::{Flags, Inst, Register};
use crate::regs::Reg;
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::{Condition, always};
use crate::targets::arm::registers::SP;
use crate::targets::arm::subtarget::Mode;
use crate::trace::Reach;

/// Below this, SP moves with a 16-bit instruction.
const NARROW_SP_STEP: u32 = 508;
/// Thumb2 also has plain 12-bit forms of `add` and `sub`.
const PLAIN_LIMIT: u32 = 1 << 12;

/// The part of a constant that one `add` or `sub` takes.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) value: u32,
    /// It needs the plain 12-bit form, which has no operand for setting the flags.
    pub(super) is_plain: bool,
}

impl Piece {
    /// ARM rotates a byte by an even amount, and works from the low end.
    pub(super) fn arm(value: u32) -> Self {
        let fits = (0..32).step_by(2).any(|turn| value.rotate_left(turn) <= 0xff);
        Self {
            value: if fits { value } else { value & 0xff << (value.trailing_zeros() & !1) },
            is_plain: false,
        }
    }

    /// Thumb2 shifts a byte by any amount or repeats it, and works from the high end.
    pub(super) fn thumb2(value: u32, allows_plain: bool) -> Self {
        let top_byte = value & 0xff00_0000_u32.checked_shr(value.leading_zeros()).unwrap_or(0);
        let [low, high, ..] = value.to_le_bytes().map(u32::from);
        let fits = [top_byte, low * 0x0001_0001, high * 0x0100_0100, low * 0x0101_0101].contains(&value);
        let is_plain = !fits && allows_plain && value < PLAIN_LIMIT;
        Self { value: if fits || is_plain { value } else { top_byte }, is_plain }
    }
}

pub(super) fn magnitude(amount: i64) -> Result<u32> {
    i32::try_from(amount)
        .map(i32::unsigned_abs)
        .map_err(|_| Error::unsupported("ARM offsets of 2 GiB or more"))
}

/// Appends the last operand of an arithmetic instruction that leaves the flags alone.
pub(super) fn keeping_flags(inst: Inst) -> Inst {
    inst.read(Register::None)
}

impl Wide<'_> {
    /// What one `add` or `sub` holds, with its byte placed as suits `value` best.
    pub(super) fn reach_of_sum(&self, value: u32) -> Reach {
        let byte_at = |shift: u32| Reach::unsigned(8).scaled(1 << shift);
        let upward = match self.subtarget.mode {
            Mode::Arm if value <= 0xff => byte_at(0),
            Mode::Arm => byte_at(value.trailing_zeros() & !1),
            _ if value >= PLAIN_LIMIT && Piece::thumb2(value, false).value == value => {
                byte_at(value.trailing_zeros())
            }
            _ => Reach::unsigned(12),
        };
        Reach { min: -upward.max, ..upward }
    }

    /// The opcode that adds or subtracts a piece.
    pub(super) fn sum_opcode(&self, subtracts: bool, to_sp: bool, piece: Piece) -> String {
        let verb = if subtracts { "SUB" } else { "ADD" };
        let operands = if to_sp { "spImm" } else { "ri" };
        match self.subtarget.mode {
            Mode::Arm => format!("{verb}ri"),
            _ => format!("t2{verb}{operands}{}", if piece.is_plain { "12" } else { "" }),
        }
    }

    pub(super) fn copy_if(&self, (to, from): (Register, Reg), flags: Flags, condition: &Condition) -> Inst {
        let copy = |opcode| condition.append_to(Inst::new(opcode).def(to).reg(from, flags));
        if self.is(Mode::Arm) { keeping_flags(copy("MOVr")) } else { copy("tMOVr") }
    }

    pub(super) fn add(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (to, from): (Reg, Reg),
        amount: i64,
    ) -> Result<()> {
        self.add_if(ed, spot, (to.into(), from), amount, &Condition::ALWAYS)
    }

    /// In Thumb2, `to` is SP only if `from` is.
    pub(super) fn add_if(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (to, from): (Register, Reg),
        amount: i64,
        condition: &Condition,
    ) -> Result<()> {
        let (mut left, subtracts, in_place) = (magnitude(amount)?, amount < 0, to == from.into());
        if left == 0 && !in_place {
            ed.emit(spot, self.copy_if((to, from), Flags::KILL, condition));
        }
        let is_thumb = self.is(Mode::Thumb2);
        if is_thumb && !in_place && Piece::thumb2(left, true).value != left {
            if left <= 0xffff {
                let sum =
                    Inst::new(if subtracts { "t2SUBrr" } else { "t2ADDrr" }).def(to).read(from).kill(to);
                ed.emit(spot, condition.append_to(Inst::new("t2MOVi16").def(to).imm(left.into())));
                ed.emit(spot, keeping_flags(condition.append_to(sum)));
                return Ok(());
            } else if left & 0xffff == 0 {
                return Err(Error::unsupported(
                    "a Thumb2 offset that LLVM builds with `movt` on an unset register",
                ));
            }
        }
        // LLVM drops the condition from Thumb2's immediate forms.
        let condition = if is_thumb { &Condition::ALWAYS } else { condition };
        let (to_sp, mut source) = (to == SP.into(), Register::from(from));
        while left != 0 {
            if is_thumb && to_sp && left < NARROW_SP_STEP {
                let step = Inst::new(if subtracts { "tSUBspi" } else { "tADDspi" }).def(SP).read(SP);
                ed.emit(spot, always(step.imm(i64::from(left) / WORD)));
                break;
            }
            let piece = if is_thumb { Piece::thumb2(left, true) } else { Piece::arm(left) };
            let sum = Inst::new(self.sum_opcode(subtracts, to_sp, piece)).def(to).kill(source);
            let sum = condition.append_to(sum.imm(piece.value.into()));
            ed.emit(spot, if piece.is_plain { sum } else { keeping_flags(sum) });
            (left, source) = (left - piece.value, to);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arm_takes_a_constant_from_its_low_end_and_thumb2_from_its_high_end() {
        assert_eq!(
            [0x1234, 0xf000_000f, 0x3fc].map(|value| Piece::arm(value).value),
            [0x234, 0xf000_000f, 0x3fc]
        );
        assert_eq!(
            [0x1234, 0x00ab_00ab].map(|value| Piece::thumb2(value, true).value),
            [0x1220, 0x00ab_00ab]
        );
        assert!(Piece::thumb2(0xfff, true).is_plain && !Piece::thumb2(0xfff, false).is_plain);
    }
}
