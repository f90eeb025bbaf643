//! The small language in which a target says what an instruction does.

use std::ops::{Add, Sub};

use smol_str::SmolStr;

use crate::ids::ObjectId;
use crate::machine::formula::Relation;
use crate::mir::{Function, Inst, Operand, Register};
use crate::regs::Reg;

/// A value, in terms of the state before the instruction.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    Const(i64),
    Reg(Reg),
    /// The address of a stack object.
    Object(ObjectId),
    Add(Box<Term>, Box<Term>),
    Mul(Box<Term>, Box<Term>),
    ShiftRight(Box<Term>, u32),
    /// A right shift that must lose nothing.
    Unscaled(Box<Term>, u32),
    /// The carry out of an addition with this sum. Addresses do not wrap, so the sum decides it.
    Carry(Box<Term>),
    Not(Box<Term>),
    And(Box<Term>, Box<Term>),
    Or(Box<Term>, Box<Term>),
    /// So many of the low bits, extended again.
    Narrow {
        value: Box<Term>,
        bits: u32,
        signed: bool,
    },
    /// The length of a scalable vector, in its least length.
    VectorScale,
    /// A pointer with a signature that depends on a second value.
    Sign(Box<Term>, Box<Term>),
    Unsign(Box<Term>, Box<Term>),
    /// Something made from a value, which nothing may rely on.
    Opaque(Box<Term>),
    /// A flag as the number 0 or 1.
    FromFlag(Reg),
    /// The number 0 or 1 as a flag.
    ToFlag(Box<Term>),
    /// So many bytes of memory.
    Load(Box<Term>, i64),
    /// One lane of a vector register, whether or not it is active.
    Lane(Reg, usize),
    FirstActiveLane(Box<Term>),
    /// What the input last saved in a spill slot.
    Saved(SlotPart),
    /// A value that nothing may rely on.
    Garbage,
}

/// One register's worth of a spill slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SlotPart {
    pub(crate) object: ObjectId,
    pub(crate) offset: i64,
    /// Scalar registers share one word of the slot, a lane each.
    pub(crate) lane: usize,
}

/// One change of state. All the effects of an instruction happen at once.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    /// In a vector register, only the active lanes change.
    Set(Reg, Term),
    SetAllLanes(Reg, Term),
    SetLane(Reg, usize, Term),
    Store {
        address: Term,
        size: i64,
        value: Term,
    },
    /// The input saves a value in a spill slot, wherever the pass chooses to keep that.
    Save(SlotPart, Term),
    /// It does the loads in a term, and keeps nothing.
    Touch(Term),
    /// It goes to the block that it names, if a value compares so with zero.
    Branch(Relation, Term),
    /// It has a routine touch each page of the room that follows.
    Probes,
    /// A part of what it does that is left out.
    Unchecked(SmolStr),
}

impl Term {
    /// Its value, if that follows from immediates alone.
    pub(crate) fn as_constant(&self) -> Option<i64> {
        let both = |a: &Self, b: &Self| a.as_constant().zip(b.as_constant());
        match self {
            Self::Const(value) => Some(*value),
            Self::Add(a, b) => both(a, b).map(|(a, b)| a.wrapping_add(b)),
            Self::Mul(a, b) => both(a, b).map(|(a, b)| a.wrapping_mul(b)),
            Self::And(a, b) => both(a, b).map(|(a, b)| a & b),
            Self::Or(a, b) => both(a, b).map(|(a, b)| a | b),
            Self::ShiftRight(a, bits) => Some(a.as_constant()? >> bits),
            Self::Narrow { value, bits, signed } => Some(narrowed(value.as_constant()?, *bits, *signed)),
            _ => None,
        }
    }

    /// The address and the size of the load that it is, or is made from.
    pub(crate) fn loaded(&self) -> Option<(&Self, i64)> {
        match self {
            Self::Load(address, size) => Some((address, *size)),
            Self::Narrow { value, .. } | Self::Opaque(value) => value.loaded(),
            _ => None,
        }
    }

    pub(super) fn times(self, factor: impl Into<Self>) -> Self {
        Self::Mul(self.into(), Box::new(factor.into()))
    }

    pub(super) fn shifted_left(self, bits: i64) -> Option<Self> {
        (0..63).contains(&bits).then(|| self.times(1 << bits))
    }

    pub(super) fn shifted_right(self, bits: i64) -> Option<Self> {
        (0..63).contains(&bits).then(|| Self::ShiftRight(self.into(), bits as u32))
    }

    /// Only masks that clear low bits have a meaning here.
    pub(super) fn masked(self, mask: i64) -> Option<Self> {
        let bits = i64::from(mask.trailing_zeros());
        (mask.leading_ones() + mask.trailing_zeros() == 64).then_some(())?;
        self.shifted_right(bits)?.shifted_left(bits)
    }

    pub(super) fn load(self, size: i64) -> Self {
        Self::Load(self.into(), size)
    }
}

pub(crate) fn narrowed(value: i64, bits: u32, signed: bool) -> i64 {
    let high = value << (64 - bits);
    if signed { high >> (64 - bits) } else { (high.cast_unsigned() >> (64 - bits)).cast_signed() }
}

impl From<i64> for Term {
    fn from(value: i64) -> Self {
        Self::Const(value)
    }
}

impl From<Reg> for Term {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

impl<T: Into<Term>> Add<T> for Term {
    type Output = Self;

    fn add(self, other: T) -> Self {
        Self::Add(self.into(), Box::new(other.into()))
    }
}

impl<T: Into<Term>> Sub<T> for Term {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self::Add(self.into(), other.into().times(-1).into())
    }
}

/// An instruction with the function that gives its operands meaning. Each accessor gives `None` for
/// an operand of another kind, so a malformed instruction simply has no known meaning.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) func: &'a Function,
    pub(crate) inst: &'a Inst,
}

impl<'a> View<'a> {
    pub(super) fn opcode(self) -> &'a str {
        &self.inst.opcode
    }

    pub(super) fn reg(self, at: usize) -> Option<Reg> {
        self.inst.operands.get(at)?.physical()
    }

    pub(super) fn imm(self, at: usize) -> Option<i64> {
        self.inst.operands.get(at)?.as_imm()
    }

    pub(super) fn is_noreg(self, at: usize) -> bool {
        self.inst
            .operands
            .get(at)
            .and_then(Operand::as_reg)
            .is_some_and(|operand| operand.reg == Register::None)
    }

    /// A register, an immediate or a frame index. `$noreg` counts as zero.
    pub(super) fn term(self, at: usize) -> Option<Term> {
        match self.inst.operands.get(at)? {
            Operand::Frame(object) => Some(Term::Object(*object)),
            _ if self.is_noreg(at) => Some(Term::Const(0)),
            other => other.physical().map(Term::Reg).or(other.as_imm().map(Term::Const)),
        }
    }

    pub(super) fn sum(self, first: usize, second: usize) -> Option<Term> {
        Some(self.term(first)? + self.term(second)?)
    }

    /// The word of the constant pool that an operand names.
    pub(super) fn pooled(self, at: usize) -> Option<i64> {
        let Operand::Other(name) = self.inst.operands.get(at)? else { return None };
        let id = name.strip_prefix("%const.")?;
        let pool = self.func.header.get("constants").items().ok()?;
        let likely = id.parse().ok().and_then(|place: usize| pool.get(place));
        let entry = likely.into_iter().chain(pool).find(|entry| entry.get("id").text() == id)?;
        match entry.get("value").text().split_once(' ')? {
            ("i32" | "i64", number) => number.parse().ok(),
            // IR spells a float as the double with the same value.
            ("float", number) => {
                let double = f64::from_bits(u64::from_str_radix(number.strip_prefix("0x")?, 16).ok()?);
                Some((double as f32).to_bits().cast_signed().into())
            }
            _ => None,
        }
    }

    pub(super) fn explicit_count(self) -> usize {
        let is_explicit = |operand: &&Operand| operand.as_reg().is_none_or(|reg| !reg.is_implicit());
        self.inst.operands.iter().take_while(is_explicit).count()
    }

    pub(crate) fn has_frame_index(self) -> bool {
        self.inst.frame_operands().next().is_some()
    }

    pub(super) fn named(self, name: &str) -> Option<Reg> {
        self.func.regs().find(name)
    }

    pub(super) fn name(self, reg: Reg) -> &'static str {
        self.func.regs().name(reg)
    }
}
