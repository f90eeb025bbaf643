//! How each opcode that can have a frame index encodes its offset.

use crate::error::{Error, Result};
use crate::mir::{Function, Inst, Traits};
use crate::regs::ClassId;
use crate::targets::arm::opcodes::{THUMB2_BELOW, lists};
use crate::targets::arm::registers::{GPR, GPR_BUT_PC, LOW};
use crate::targets::arm::subtarget::Mode;
use crate::trace::Reach;

#[derive(Clone, Copy)]
pub(super) enum Addressing {
    /// It computes the address as a value.
    Sum,
    /// It takes a base register and nothing else.
    Bare,
    Offset(Field),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    /// The operand is a signed number.
    Signed,
    /// Bit 8 of the operand says to subtract.
    Flag,
    /// The `i12` opcode adds, and its `i8` twin subtracts.
    Twin,
    /// LLVM folds no negative offset into it, but goes further down and adds from there.
    Unused,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    /// How many operands after the base it comes.
    pub(super) distance: usize,
    /// The bytes that 1 in the operand stands for.
    unit: i64,
    pub(super) sign: Sign,
    pub(super) reach: Reach,
}

const SUBTRACT: i64 = 1 << 8;

impl Field {
    const fn new(bits: u32, multiple: i64) -> Self {
        let max = Reach::unsigned(bits).scaled(multiple).max;
        Self { distance: 1, unit: 1, sign: Sign::Signed, reach: Reach { min: -max, max, multiple } }
    }

    const fn upward(bits: u32, multiple: i64) -> Self {
        Self {
            sign: Sign::Unused,
            reach: Reach::unsigned(bits).scaled(multiple),
            ..Self::new(bits, multiple)
        }
    }

    /// Eight bits that count in `unit`s, and a flag.
    const fn flagged(unit: i64) -> Self {
        Self { unit, sign: Sign::Flag, ..Self::new(8, unit) }
    }

    pub(super) fn decode(self, operand: i64) -> i64 {
        match self.sign {
            Sign::Flag if operand & SUBTRACT != 0 => -(operand & 0xff) * self.unit,
            Sign::Flag => (operand & 0xff) * self.unit,
            Sign::Signed | Sign::Twin | Sign::Unused => operand * self.unit,
        }
    }

    /// Keeps the low bits of an offset. Gives the operand for those, and the bytes that are left over.
    pub(super) fn split(self, offset: i64) -> (i64, i64) {
        if offset >= 0 || self.sign == Sign::Unused {
            let kept = offset & self.reach.max;
            return (kept / self.unit, offset - kept);
        }
        let kept = -offset & -self.reach.min;
        (if self.sign == Sign::Flag { (kept / self.unit) | SUBTRACT } else { -kept }, offset + kept)
    }
}

const TWINS: Field = Field {
    sign: Sign::Twin,
    reach: Reach { min: -THUMB2_BELOW, ..Reach::unsigned(12) },
    ..Field::new(12, 1)
};

const fn upward(bits: u32, multiple: i64) -> Addressing {
    Addressing::Offset(Field::upward(bits, multiple))
}

type Row = (&'static str, Addressing, ClassId);

const ARM: &[Row] = &[
    ("ADDri", Addressing::Sum, GPR),
    ("LDRi12 LDRBi12 STRi12 STRBi12 PLDi12 PLDWi12 PLIi12", Addressing::Offset(Field::new(12, 1)), GPR),
    (
        "LDRH LDRSH LDRSB LDRD LOADDUAL STRH STRD STOREDUAL",
        Addressing::Offset(Field { distance: 2, ..Field::flagged(1) }),
        GPR,
    ),
    ("LDMIA STMIA", Addressing::Bare, GPR),
];

const THUMB2: &[Row] = &[
    ("t2ADDri t2ADDri12", Addressing::Sum, GPR_BUT_PC),
    (
        "t2LDRi12 t2LDRBi12 t2LDRHi12 t2LDRSBi12 t2LDRSHi12 t2STRi12 t2STRBi12 t2STRHi12 t2PLDi12 t2PLDWi12 t2PLIi12 \
         t2LDRi8 t2LDRBi8 t2LDRHi8 t2LDRSBi8 t2LDRSHi8 t2STRi8 t2STRBi8 t2STRHi8 t2PLDi8 t2PLDWi8 t2PLIi8",
        Addressing::Offset(TWINS),
        GPR,
    ),
    ("t2LDRDi8 t2STRDi8", upward(8, 4), GPR),
    ("t2LDREX t2STREX", Addressing::Offset(Field { unit: 4, ..Field::upward(8, 4) }), GPR_BUT_PC),
    ("MVE_VLDRBU8 MVE_VSTRBU8", upward(7, 1), GPR_BUT_PC),
    ("MVE_VLDRHU16 MVE_VSTRHU16", upward(7, 2), GPR_BUT_PC),
    (
        "MVE_VLDRWU32 MVE_VSTRWU32 VLDR_P0_off VSTR_P0_off VLDR_FPSCR_NZCVQC_off VSTR_FPSCR_NZCVQC_off",
        upward(7, 4),
        GPR_BUT_PC,
    ),
    ("MVE_VLDRBS16 MVE_VLDRBU16 MVE_VLDRBS32 MVE_VLDRBU32 MVE_VSTRB16 MVE_VSTRB32", upward(7, 1), LOW),
    ("MVE_VLDRHS32 MVE_VLDRHU32 MVE_VSTRH32", upward(7, 2), LOW),
    ("MQQPRLoad MQQPRStore MQQQQPRLoad MQQQQPRStore", Addressing::Bare, GPR_BUT_PC),
];

/// VFP and NEON. Of NEON's many loads and stores, only those that spill registers get a frame index.
const BOTH: &[Row] = &[
    ("VLDRS VLDRD VSTRS VSTRD", Addressing::Offset(Field::flagged(4)), GPR),
    ("VLDRH VSTRH", Addressing::Offset(Field::flagged(2)), GPR),
    (
        "VLDMDIA VLDMQIA VSTMDIA VSTMQIA VLD1q64 VLD1d64TPseudo VLD1d64QPseudo VST1q64 VST1d64TPseudo VST1d64QPseudo",
        Addressing::Bare,
        GPR,
    ),
];

/// How an instruction addresses memory, and the class of its base register.
pub(super) fn of(inst: &Inst, mode: Mode) -> Result<(Addressing, ClassId)> {
    let own = if mode == Mode::Arm { ARM } else { THUMB2 };
    let row = own.iter().chain(BOTH).find(|(opcodes, ..)| lists(opcodes, &inst.opcode));
    row.map(|&(_, addressing, class)| (addressing, class)).ok_or_else(|| {
        Error::unsupported(format_args!("a frame index in {} in {} code", inst.opcode, mode.name()))
            .at(inst.location)
    })
}

/// The offset that LLVM trusts every frame access to encode, and whether one cannot have SP as its base.
pub(in crate::targets::arm) fn shortest_reach(func: &Function, mode: Mode) -> Result<(i64, bool)> {
    let (mut shortest, mut shuns_sp) = (TWINS.reach.max, false);
    let insts = func.code.all_insts().map(|id| &func.code[id]);
    for inst in insts.filter(|inst| !inst.is(Traits::DEBUG) && inst.frame_operands().next().is_some()) {
        let (addressing, class) = of(inst, mode)?;
        shuns_sp |= class == LOW;
        shortest = shortest.min(match addressing {
            Addressing::Sum if mode == Mode::Arm => 0xff,
            Addressing::Sum => continue,
            Addressing::Bare => 0,
            Addressing::Offset(field) if field.sign == Sign::Twin && inst.opcode.ends_with("i8") => {
                THUMB2_BELOW
            }
            Addressing::Offset(field) => field.reach.max,
        });
    }
    Ok((shortest, shuns_sp))
}
