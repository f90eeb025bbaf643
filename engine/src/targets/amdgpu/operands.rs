//! Which operands an arithmetic instruction accepts. The opcode's name gives its encoding.
//!
//! A scalar instruction takes SGPRs and constants. A vector one reads those over the *constant bus*,
//! which carries one value, or two since gfx10. Small *inline* constants do not count, and a larger
//! *literal* needs room in the encoding.

use super::opcodes::Family;
use super::registers::{Kind, M0, VCC, VCC_LO};
use super::subtarget::Subtarget;
use crate::error::{Error, Result};
use crate::mir::{Inst, Operand, print};

/// The bit patterns of ±0.5, ±1, ±2 and ±4, less the sign.
const INLINE_FLOATS: [u32; 4] = [0x3f00_0000, 0x3f80_0000, 0x4000_0000, 0x4080_0000];
const INVERSE_TWO_PI: u32 = 0x3e22_f983;

/// Parts of names that mark operands with rules of their own.
const IRREGULAR: [&str; 12] = [
    "LANE", "MOVREL", "MFMA", "SMFMAC", "WMMA", "ACCVGPR", "INTERP", "LOAD", "STORE", "SETREG", "BITSET", "K",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Scalar,
    /// `_e32`: any first source, then VGPRs only.
    Short,
    /// `_e64`: any sources, but no literal before gfx10.
    Long,
}

impl Encoding {
    /// Declines all but plain instructions on 32-bit integers.
    pub(super) fn of(inst: &Inst) -> Result<Self> {
        let opcode = inst.opcode.as_str();
        let (encoding, stem) = match (Family::of(opcode), opcode.rsplit_once('_')) {
            (Family::Scalar, _) => (Some(Self::Scalar), opcode),
            (Family::Vector, Some((stem, "e32"))) => (Some(Self::Short), stem),
            (Family::Vector, Some((stem, "e64"))) => (Some(Self::Long), stem),
            _ => (None, opcode),
        };
        let is_on_words = ["_B32", "_U32", "_I32", "_U24", "_I24"].iter().any(|kind| stem.ends_with(kind));
        let is_regular = |word: &str| word == "CNDMASK" || !IRREGULAR.iter().any(|part| word.contains(part));
        encoding
            .filter(|_| is_on_words && stem.split('_').all(is_regular))
            .ok_or_else(|| Error::unsupported(format_args!("a frame index in {opcode}")))
    }
}

fn is_scalar_register(operand: &Operand) -> bool {
    operand.physical().is_some_and(|reg| Kind::of(reg) == Kind::Sgpr)
}

impl Subtarget {
    pub(super) fn is_inline(&self, value: i64) -> bool {
        let bits = value as u32;
        (-16..=64).contains(&(bits as i32))
            || INLINE_FLOATS.contains(&(bits & !(1 << 31)))
            || bits == INVERSE_TWO_PI && self.generation >= 8
    }

    fn is_literal(&self, operand: &Operand) -> bool {
        operand.as_reg().is_none() && !operand.as_imm().is_some_and(|value| self.is_inline(value))
    }

    /// Whether operand `at` can encode `value`, whatever the other operands are.
    pub(super) fn encodes(&self, inst: &Inst, at: usize, value: &Operand) -> Result<bool> {
        let is_vector_register = value.as_reg().is_some() && !is_scalar_register(value);
        Ok(match Encoding::of(inst)? {
            Encoding::Scalar => !is_vector_register,
            Encoding::Short => is_vector_register || at == print::result_count(inst),
            Encoding::Long => self.generation >= 10 || !self.is_literal(value),
        })
    }

    /// Whether `value` may be operand `at`, beside the other operands.
    pub(super) fn accepts(&self, inst: &Inst, at: usize, value: &Operand) -> Result<bool> {
        let on_bus = |operand: &Operand| match operand.as_reg() {
            Some(reg) if reg.is_def() => false,
            Some(reg) if reg.is_implicit() => matches!(reg.physical(), Some(VCC | VCC_LO | M0)),
            Some(_) => is_scalar_register(operand),
            None => self.is_literal(operand),
        };
        let encoding = Encoding::of(inst)?;
        if encoding == Encoding::Scalar || !on_bus(value) {
            return self.encodes(inst, at, value);
        }
        // A frame index that still stands where only a VGPR can is going to be one.
        let is_carried = |other: usize, operand: &Operand| {
            on_bus(operand)
                && (operand.as_reg().is_some()
                    || encoding == Encoding::Long
                    || other == print::result_count(inst))
        };
        let others = inst
            .operands
            .iter()
            .enumerate()
            .filter(|&(other, operand)| other != at && is_carried(other, operand));
        let mut carried: Vec<Operand> = Vec::new();
        for operand in others.map(|(_, operand)| operand).chain([value]) {
            let bare = operand.physical().map_or_else(|| operand.clone(), Operand::read);
            carried.extend(Some(bare).filter(|bare| !carried.contains(bare)));
        }
        let literals = carried.iter().filter(|operand| self.is_literal(operand)).count();
        let (width, room) =
            if self.generation >= 10 { (2, 1) } else { (1, usize::from(encoding == Encoding::Short)) };
        Ok(carried.len() <= width && literals <= room && self.encodes(inst, at, value)?)
    }
}
