//! The frame, and how each frame index reaches into it.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{InstId, ObjectId, RegId, ScalableArea, Variable};

/// What a stack object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ObjectUse {
    /// A local variable.
    Local,
    /// A value that the register allocator spilled.
    Spill,
    /// An argument, or another object with a fixed place.
    Fixed,
    /// The caller's value of this register.
    CalleeSave(RegId),
    /// The emergency slot with this number, from 1.
    Emergency(usize),
    /// Memory that is allocated at run time.
    VariableSized,
    /// Its size and its offset count in multiples of the vector length, in a part of the frame of their own.
    Scalable,
    /// It takes no room on the stack.
    Absent,
}

/// A stack object with its final place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct FrameObject {
    /// Such as `%stack.0`.
    pub label: SmolStr,
    /// Its lowest address, as LLVM counts it: SP on entry is at [`Frame::entry`].
    pub offset: i64,
    /// In bytes.
    pub size: i64,
    /// What it is for.
    pub usage: ObjectUse,
    /// The first step that has it.
    pub since: usize,
    /// The source variables that live in it, if the IR has debug information.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
}

/// Where a base register points once the prologue has run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Pointer {
    /// `SP`, `FP` or `BP`.
    pub label: SmolStr,
    /// The register.
    pub reg: RegId,
    /// On the scale of [`FrameObject::offset`].
    pub offset: i64,
}

/// A function's stack frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Frame {
    /// Whether the frame lies above SP's value on entry, and the caller's below.
    #[serde(default)]
    pub grows_up: bool,
    /// Indexed by [`ObjectId`].
    pub objects: Vec<FrameObject>,
    /// The base registers.
    pub pointers: Vec<Pointer>,
    /// In bytes.
    pub size: i64,
    /// Where the scalable objects are. Its size is zero if there are none, or if their place is not known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scalable: ScalableArea,
    /// The offset of SP on entry. It is not zero where a call pushes its return address, or lends its callee room.
    #[serde(default, skip_serializing_if = "is_default")]
    pub entry: i64,
    /// The bytes that each callee is lent, beyond its arguments.
    #[serde(default, skip_serializing_if = "is_default")]
    pub lent: i64,
    /// The object that holds the stack protector's canary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protector: Option<ObjectId>,
    /// The most that a call passes on the stack.
    pub outgoing: i64,
    /// A register that is saved only so that the scavenger finds it free, in place of an emergency slot.
    pub spare: Option<RegId>,
    /// The step from which the offsets hold. None: the pass lays nothing out.
    pub laid_out_at: Option<usize>,
}

impl Frame {
    /// The offsets that the prologue takes, less any scalable part.
    pub fn extent(&self) -> Range<i64> {
        if self.grows_up { 0..self.size } else { self.entry - self.size..self.entry }
    }

    /// An object's lowest address when `vscale` is 1. None if it has no place that is known.
    pub fn place(&self, object: &FrameObject) -> Option<i64> {
        let ScalableArea { top, size } = self.scalable;
        match object.usage {
            ObjectUse::Absent => None,
            ObjectUse::Scalable => (size > 0).then_some(top + object.offset),
            _ => Some(if object.offset < top { object.offset - size } else { object.offset }),
        }
    }

    /// Where a base register points when `vscale` is 1.
    pub fn aim(&self, pointer: &Pointer) -> i64 {
        let ScalableArea { top, size } = self.scalable;
        let is_below = pointer.offset < top || pointer.offset == top && pointer.label != "FP";
        if is_below { pointer.offset - size } else { pointer.offset }
    }
}

/// How the target chose its number of emergency slots.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct SlotPlan {
    /// How many it set aside.
    pub count: usize,
    /// Its guess at the frame's size, made before layout.
    pub estimate: i64,
    /// The guess from which it sets one aside. None: its rule is not about size.
    pub threshold: Option<i64>,
}

/// The offsets that an instruction can encode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Reach {
    /// The lowest.
    pub min: i64,
    /// The highest.
    pub max: i64,
    /// Each is a multiple of this.
    pub multiple: i64,
}

impl Reach {
    pub(crate) const fn signed(bits: u32) -> Self {
        Self { min: -(1 << (bits - 1)), max: (1 << (bits - 1)) - 1, multiple: 1 }
    }

    pub(crate) const fn unsigned(bits: u32) -> Self {
        Self { min: 0, max: (1 << bits) - 1, multiple: 1 }
    }

    /// For a field that counts in units of `multiple` bytes.
    pub(crate) const fn scaled(self, multiple: i64) -> Self {
        Self { min: self.min * multiple, max: self.max * multiple, multiple }
    }

    /// Whether it can encode an offset.
    pub fn contains(self, offset: i64) -> bool {
        (self.min..=self.max).contains(&offset) && offset % self.multiple == 0
    }
}

/// The address that one frame index stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Access {
    /// The instruction that has the frame index.
    pub line: InstId,
    /// The object that it names.
    pub object: ObjectId,
    /// The register that the address is measured from. None: from zero.
    pub base: Option<RegId>,
    /// From the base to the object.
    pub object_offset: i64,
    /// What the instruction adds to that.
    pub displacement: i64,
    /// None: the instruction has no offset field, and wants the address as a value.
    pub reach: Option<Reach>,
    /// The further bytes from the base, which are multiplied by `vscale`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scalable: i64,
    /// The instruction's field counts such bytes, and cannot hold any others.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_scalable_field: bool,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Access {
    /// From the base to the byte that is meant, less any [`scalable`](Self::scalable) part.
    pub fn offset(&self) -> i64 {
        self.object_offset + self.displacement
    }

    /// Whether the instruction can encode that.
    pub fn fits(&self) -> bool {
        let (counted, other) = if self.has_scalable_field {
            (self.scalable, self.offset())
        } else {
            (self.offset(), self.scalable)
        };
        other == 0 && self.reach.is_some_and(|reach| reach.contains(counted))
    }
}
