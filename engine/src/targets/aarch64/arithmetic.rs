//! Adds a constant of any size to a register, twelve bits at a time.

use smol_str::format_smolstr;

use super::registers::{FLAGS, GPR64, SP, ZERO};
use crate::edit::{Editor, Spot};
use crate::mir::{Flags, Inst, Register};
use crate::regs::Reg;

const FIELD_BITS: i64 = 12;
const FIELD_MAX: i64 = (1 << FIELD_BITS) - 1;

/// `result = source + amount`.
pub(super) struct Addition {
    result: Register,
    source: Reg,
    amount: i64,
    sets_flags: bool,
    /// How far below the caller's SP the source is, if each step is to be described to unwinders.
    depth: Option<i64>,
}

impl Addition {
    pub(super) fn new(result: impl Into<Register>, source: Reg, amount: i64) -> Self {
        Self { result: result.into(), source, amount, sets_flags: false, depth: None }
    }

    pub(super) fn of_sp(amount: i64) -> Self {
        Self::new(SP, SP, amount)
    }

    pub(super) fn described(self, wanted: bool, depth: i64) -> Self {
        Self { depth: wanted.then_some(depth), ..self }
    }

    pub(super) fn setting_flags(self, sets_flags: bool) -> Self {
        Self { sets_flags, ..self }
    }

    pub(super) fn emit(self, ed: &mut Editor, spot: &Spot) {
        let Self { result, amount, sets_flags, mut depth, .. } = self;
        let (mut source, mut left) = (Register::from(self.source), amount.abs());
        if left == 0 && source == result {
            return;
        }
        let opcode = format_smolstr!(
            "{}{}Xri",
            if amount < 0 { "SUB" } else { "ADD" },
            if sets_flags { "S" } else { "" }
        );
        // The zero register cannot carry a partial sum.
        let mut partial = Some(result).filter(|&result| result != ZERO.into());
        loop {
            let shift = if left > FIELD_MAX { FIELD_BITS } else { 0 };
            let field = (left >> shift).min(FIELD_MAX);
            left -= field << shift;
            let target = match left {
                0 => result,
                _ => *partial.get_or_insert_with(|| ed.create_virtual(GPR64, "a partial sum")),
            };
            let step = Inst::new(opcode.clone()).def(target).read(source).imm(field).imm(shift);
            ed.emit(spot, if sets_flags { step.implicit(FLAGS, Flags::DEF) } else { step });
            if let Some(depth) = &mut depth {
                *depth -= amount.signum() * (field << shift);
                ed.emit(spot, Inst::new("CFI_INSTRUCTION").text(format_smolstr!("def_cfa_offset {depth}")));
            }
            if left == 0 {
                break;
            }
            source = target;
        }
    }
}

/// The logical immediate that rounds down to `align`: a 64-bit pattern, its rotation and its length.
pub(super) fn mask(align: i64) -> i64 {
    let ones = 64 - i64::from(align.trailing_zeros());
    1 << 12 | ones << 6 | (ones - 1)
}
