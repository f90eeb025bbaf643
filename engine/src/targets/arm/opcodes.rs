//! What the three instruction sets' opcodes have in common.

use super::registers::CPSR;
use super::subtarget::Mode;
use crate::mir::{Flags, Inst, Operand, Register, Traits, scan};
use crate::regs::Reg;
use crate::trace::Reach;

/// What a 16-bit word load or store reaches from SP, and what `tADDrSPi` adds to it.
pub(super) const FROM_SP: Reach = Reach::unsigned(8).scaled(4);
/// How far a Thumb2 load or store reaches below its base.
pub(super) const THUMB2_BELOW: i64 = 255;

/// Whether a list of words has this one. An empty list has no word, not even an empty one.
pub(super) fn lists(words: &str, word: &str) -> bool {
    !word.is_empty() && scan::lists(words, word)
}

/// The store and the load that spill a core register.
pub(super) fn spill_pair(mode: Mode) -> (&'static str, &'static str) {
    match mode {
        Mode::Arm => ("STRi12", "LDRi12"),
        Mode::Thumb1 => ("tSTRspi", "tLDRspi"),
        Mode::Thumb2 => ("t2STRi12", "t2LDRi12"),
    }
}

/// The condition code under which an instruction runs. None: always.
#[derive(Clone, Default)]
pub(super) struct Condition(Option<Operand>);

impl Condition {
    pub(super) const ALWAYS: Self = Self(None);

    /// A predicate is a condition code followed by a read of the flags.
    pub(super) fn of(inst: &Inst) -> Self {
        let reads_flags = |operand: &Operand| {
            operand
                .as_reg()
                .is_some_and(|reg| reg.physical() == Some(CPSR) && !reg.is_def() && !reg.is_implicit())
        };
        let predicate =
            inst.operands.windows(2).find(|pair| pair[0].as_imm().is_some() && reads_flags(&pair[1]));
        // Half-precision transfers have the operands, but LLVM does not count them as predicable.
        Self(predicate.filter(|_| inst.is(Traits::PREDICABLE)).map(|pair| pair[0].clone()))
    }

    pub(super) fn is_always(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn append_to(&self, inst: Inst) -> Inst {
        match &self.0 {
            Some(code) => inst.with(code.clone()).read(CPSR),
            None => inst.with(Operand::spelt(14, "14 /* CC::al */")).read(Register::None),
        }
    }
}

/// Appends the predicate of an instruction that is not conditional.
pub(super) fn always(inst: Inst) -> Inst {
    Condition::ALWAYS.append_to(inst)
}

/// A Thumb move, which can name any core register.
pub(super) fn copy(to: Reg, from: Reg, flags: Flags) -> Inst {
    always(Inst::new("tMOVr").def(to).reg(from, flags))
}
