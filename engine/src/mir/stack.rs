//! Stack objects and the other facts that MIR keeps about a frame.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use super::scan::is_plain_name;
use super::yaml::Node;
use crate::ids::{BlockId, ObjectId};
use crate::regs::Reg;

/// Rounds up to a multiple of `align`, a power of two.
pub(crate) fn align_to(value: i64, align: i64) -> i64 {
    (value + align - 1) & -align
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ObjectKind {
    #[default]
    Default,
    SpillSlot,
    VariableSized,
}

impl ObjectKind {
    pub(crate) const SPELLINGS: [(Self, &str); 3] = [
        (Self::Default, "default"),
        (Self::SpillSlot, "spill-slot"),
        (Self::VariableSized, "variable-sized"),
    ];
}

#[derive(Clone, Default)]
pub(crate) struct Object {
    /// A fixed object has its offset from the start: an argument, or a slot that the ABI places.
    pub(crate) fixed: bool,
    /// The user's number for it.
    pub(crate) number: u32,
    pub(crate) name: SmolStr,
    pub(crate) kind: ObjectKind,
    /// From the stack pointer's value on entry.
    pub(crate) offset: i64,
    pub(crate) size: i64,
    pub(crate) align: i64,
    /// Set if it lives somewhere other than the ordinary stack, such as `sgpr-spill`.
    pub(crate) stack_id: Option<SmolStr>,
    pub(crate) removed: bool,
    /// The keys that the pass does not read.
    pub(crate) rest: Node,
}

impl Object {
    /// Whether layout must find room for it.
    pub(crate) fn is_on_stack(&self) -> bool {
        !self.removed && self.stack_id.is_none()
    }

    /// Whether its size and offset are multiplied by `vscale`.
    pub(crate) fn is_scalable(&self) -> bool {
        !self.removed && self.stack_id.as_ref().is_some_and(|id| id.starts_with("scalable"))
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = if self.fixed { "fixed-stack" } else { "stack" };
        // llc cannot read any other name here, and needs none.
        let name = if is_plain_name(&self.name) { self.name.as_str() } else { "" };
        let dot = if name.is_empty() { "" } else { "." };
        write!(f, "%{table}.{}{dot}{name}", self.number)
    }
}

/// A callee-saved register that the function saves.
#[derive(Clone, Copy)]
pub(crate) struct Save {
    pub(crate) reg: Reg,
    pub(crate) slot: ObjectId,
    /// False where the value comes back in another register, as a return address may.
    pub(crate) restored: bool,
}

/// The part of a frame that holds its scalable objects. It is no part of the frame's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct ScalableArea {
    /// The offset at which it is let into the frame. The scalable objects' offsets count from there, and whatever
    /// lies below is further down by its size.
    pub top: i64,
    /// In bytes, to be multiplied by `vscale`.
    pub size: i64,
}

#[derive(Clone, Default)]
pub(crate) struct Frame {
    objects: Vec<Object>,
    pub(crate) size: i64,
    pub(crate) offset_adjustment: i64,
    pub(crate) max_align: i64,
    pub(crate) adjusts_stack: bool,
    pub(crate) has_calls: bool,
    pub(crate) address_taken: bool,
    pub(crate) has_variable_sized: bool,
    /// Unknown until the pass, or an earlier one, measures it.
    pub(crate) max_call_frame: Option<i64>,
    pub(crate) protector: Option<ObjectId>,
    /// Where shrink-wrapping wants the prologue and the epilogue.
    pub(crate) save_point: Option<BlockId>,
    pub(crate) restore_point: Option<BlockId>,
    pub(crate) saves: Vec<Save>,
    /// Until this is set no register counts as pristine.
    pub(crate) saves_known: bool,
    pub(crate) emergency_slots: Vec<ObjectId>,
    /// A register that is saved only so that the scavenger finds it free, in place of a slot.
    pub(crate) spare_save: Option<Reg>,
    /// A what-if's number of emergency slots.
    pub(crate) forced_slot_count: Option<usize>,
    /// The reference is the compile that printed the file, with the state that MIR leaves out.
    pub(crate) follows_compile: bool,
    /// Whether the locals stay together, at their `local-offset`s. None where `llc -run-pass` has lost that.
    pub(crate) keeps_local_block: Option<bool>,
    pub(crate) scalable: ScalableArea,
    /// `frameInfo` as read.
    pub(crate) info: Node,
}

impl Frame {
    pub(crate) fn add(&mut self, object: Object) -> ObjectId {
        if object.stack_id.is_none() || object.is_scalable() {
            self.max_align = self.max_align.max(object.align);
        }
        self.has_variable_sized |= object.kind == ObjectKind::VariableSized;
        self.objects.push(object);
        ObjectId::new(self.objects.len() - 1)
    }

    /// Adds an object under the next free number.
    pub(crate) fn create(&mut self, object: Object) -> ObjectId {
        let peers = self.objects.iter().filter(|other| other.fixed == object.fixed);
        let number = peers.map(|other| other.number + 1).max().unwrap_or(0);
        self.add(Object { number, ..object })
    }

    pub(crate) fn create_spill_slot(&mut self, size: i64, align: i64) -> ObjectId {
        self.create(Object { kind: ObjectKind::SpillSlot, size, align, ..Object::default() })
    }

    /// Reading MIR raises the frame's alignment to that of its stack arguments, which a compile leaves out.
    pub(crate) fn own_alignment(&self) -> Option<i64> {
        let printed = self.info.get("maxAlignment").number().ok()??;
        let own = self.objects().filter(|object| !object.fixed && object.is_on_stack());
        Some(own.map(|object| object.align).fold(printed.max(1), i64::max))
    }

    /// The bytes of the locals that an earlier pass arranged as one block.
    pub(crate) fn local_block_size(&self) -> i64 {
        self.info.get("localFrameSize").amount().unwrap_or(0)
    }

    pub(crate) fn follow_compile(&mut self) {
        self.max_align = self.own_alignment().unwrap_or(self.max_align);
        self.follows_compile = true;
    }

    /// For a stack that cannot be realigned: llc lowers each object's alignment as it reads it.
    pub(crate) fn limit_alignment(&mut self, limit: i64) {
        self.objects.iter_mut().for_each(|object| object.align = object.align.min(limit));
        // What `frameInfo` states is not lowered.
        self.max_align = self.max_align.min(limit).max(self.info.get("maxAlignment").amount().unwrap_or(0));
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.objects.len()).map(ObjectId::new)
    }

    /// Every object, the removed ones too.
    pub(crate) fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter()
    }

    pub(crate) fn has_objects(&self) -> bool {
        !self.objects.is_empty()
    }

    /// The memory operand for loading a whole object.
    pub(crate) fn load_of(&self, id: ObjectId) -> SmolStr {
        self.access("load", "from", id)
    }

    /// The memory operand for storing a whole object.
    pub(crate) fn store_of(&self, id: ObjectId) -> SmolStr {
        self.access("store", "into", id)
    }

    fn access(&self, verb: &str, preposition: &str, id: ObjectId) -> SmolStr {
        let object = &self[id];
        let align =
            if object.align == object.size { String::new() } else { format!(", align {}", object.align) };
        format_smolstr!("({verb} (s{}) {preposition} {object}{align})", object.size * 8)
    }
}

impl Index<ObjectId> for Frame {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.index()]
    }
}

impl IndexMut<ObjectId> for Frame {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.index()]
    }
}
