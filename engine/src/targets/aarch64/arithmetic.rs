//! Adds an offset of any size to a register: its fixed part twelve bits at a time, then its scalable part.

use smol_str::format_smolstr;

use super::registers::{FLAGS, GPR64, SP, VG, ZERO};
use super::scalable::{self, PREDICATE_BYTES, VECTOR_BYTES};
use crate::edit::{Editor, Spot};
use crate::frame::unwind::located_cfi;
use crate::mir::{Flags, Inst, Offset, Register};
use crate::regs::Reg;

const FIELD_BITS: i64 = 12;
const FIELD_MAX: i64 = (1 << FIELD_BITS) - 1;
/// The lengths that `ADDVL` and `ADDPL` can add.
const LENGTHS: (i64, i64) = (-32, 31);

/// `result = source + amount`.
pub(super) struct Addition {
    result: Register,
    source: Register,
    amount: Offset,
    sets_flags: bool,
    /// How far below the caller's SP the source is, if each step is to be described to unwinders.
    depth: Option<Offset>,
}

impl Addition {
    pub(super) fn new(
        result: impl Into<Register>,
        source: impl Into<Register>,
        amount: impl Into<Offset>,
    ) -> Self {
        Self {
            result: result.into(),
            source: source.into(),
            amount: amount.into(),
            sets_flags: false,
            depth: None,
        }
    }

    pub(super) fn of_sp(amount: impl Into<Offset>) -> Self {
        Self::new(SP, SP, amount)
    }

    pub(super) fn described(self, wanted: bool, depth: impl Into<Offset>) -> Self {
        Self { depth: wanted.then(|| depth.into()), ..self }
    }

    pub(super) fn setting_flags(self, sets_flags: bool) -> Self {
        Self { sets_flags, ..self }
    }

    pub(super) fn emit(mut self, ed: &mut Editor, spot: &Spot) {
        let Offset { fixed, scalable } = self.amount;
        if fixed != 0 || scalable == 0 && self.source != self.result {
            self.add_bytes(ed, spot, fixed, self.sets_flags && scalable == 0);
        }
        // Two `ADDPL`s may do in place of an `ADDVL` and an `ADDPL`.
        let is_short = scalable % VECTOR_BYTES != 0
            && (2 * LENGTHS.0..=2 * LENGTHS.1).contains(&(scalable / PREDICATE_BYTES));
        let vectors = if is_short { 0 } else { scalable / VECTOR_BYTES };
        let predicates = (scalable - vectors * VECTOR_BYTES) / PREDICATE_BYTES;
        for (opcode, unit, mut left) in
            [("ADDVL_XXI", VECTOR_BYTES, vectors), ("ADDPL_XXI", PREDICATE_BYTES, predicates)]
        {
            while left != 0 {
                let count = left.clamp(LENGTHS.0, LENGTHS.1);
                left -= count;
                let step = Inst::new(opcode).def(self.result).read(self.source).imm(count);
                ed.emit(spot, step.implicit(VG, Flags::empty()));
                self.source = self.result;
                self.describe(ed, spot, Offset::scalable(count * unit));
            }
        }
        if self.sets_flags && scalable != 0 {
            self.add_bytes(ed, &spot.staged(Default::default()), 0, true);
        }
    }

    fn add_bytes(&mut self, ed: &mut Editor, spot: &Spot, bytes: i64, sets_flags: bool) {
        let opcode = format_smolstr!(
            "{}{}Xri",
            if bytes < 0 { "SUB" } else { "ADD" },
            if sets_flags { "S" } else { "" }
        );
        // The zero register cannot carry a partial sum.
        let (mut partial, mut left) =
            (Some(self.result).filter(|&result| result != ZERO.into()), bytes.abs());
        loop {
            let shift = if left > FIELD_MAX { FIELD_BITS } else { 0 };
            let field = (left >> shift).min(FIELD_MAX);
            left -= field << shift;
            let target = match left {
                0 => self.result,
                _ => *partial.get_or_insert_with(|| ed.create_virtual(GPR64, "a partial sum")),
            };
            let step = Inst::new(opcode.clone()).def(target).read(self.source).imm(field).imm(shift);
            ed.emit(spot, if sets_flags { step.implicit(FLAGS, Flags::DEF) } else { step });
            self.source = target;
            self.describe(ed, spot, (bytes.signum() * (field << shift)).into());
            if left == 0 {
                break;
            }
        }
    }

    fn describe(&mut self, ed: &mut Editor, spot: &Spot, step: Offset) {
        let (Some(depth), Register::Physical(reg)) = (&mut self.depth, self.result) else { return };
        *depth = *depth - step;
        describe_cfa(ed, spot, reg, *depth, reg != SP || step.scalable != 0);
    }
}

/// Says that the CFA is `depth` above `reg`. Unless the rule `is_new`, only its offset changes.
pub(super) fn describe_cfa(ed: &mut Editor, spot: &Spot, reg: Reg, depth: Offset, is_new: bool) {
    match depth {
        Offset { scalable: 0, fixed } if is_new => {
            located_cfi(ed, spot, format_args!("def_cfa ${}, {fixed}", super::registers::dwarf_name(reg)));
        }
        Offset { scalable: 0, fixed } => located_cfi(ed, spot, format_args!("def_cfa_offset {fixed}")),
        _ => located_cfi(ed, spot, format_args!("{}", scalable::cfa_rule(reg, depth))),
    }
}

/// The logical immediate that rounds down to `align`: a 64-bit pattern, its rotation and its length.
pub(super) fn mask(align: i64) -> i64 {
    let ones = 64 - i64::from(align.trailing_zeros());
    1 << 12 | ones << 6 | (ones - 1)
}
