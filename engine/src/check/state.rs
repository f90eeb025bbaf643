//! What is known at one point of both programs, and how that merges where paths meet.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::unwind::Rules;
use super::value::{Node, NodeId, Value, Values};
use crate::check::semantics::SlotPart;
use crate::ids::{BlockId, InstId};
use crate::regs::Unit;

/// One register unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub(super) unit: Unit,
    /// Its value in the input.
    pub(super) want: Value,
    /// Its value in the output.
    pub(super) have: Value,
    /// The inserted instruction that wrote it last, if the input has not written it since.
    pub(super) writer: Option<InstId>,
}

/// What an inserted instruction stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stored {
    pub(super) value: Value,
    pub(super) size: i64,
    pub(super) writer: InstId,
    pub(super) purpose: Purpose,
    /// The input has switched lanes on or off since.
    pub(super) outlived_mask: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It is for the caller.
    Save,
    /// The input asks for it.
    Spill,
    /// It frees a register for a moment.
    Emergency,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct State {
    /// The units that matter to this function, in order.
    pub(super) cells: Vec<Cell>,
    /// The output's stack, by address.
    pub(super) memory: BTreeMap<Value, Stored>,
    /// The input's spill slots, each keyed with what it holds before any save.
    pub(super) slots: BTreeMap<(SlotPart, Value), Value>,
    /// The bytes of arguments in the call sequence that is open.
    pub(super) arguments: i64,
    pub(super) level: Level,
    pub(super) unwind: Rc<Rules>,
    /// The return address has been signed, and not yet authenticated.
    pub(super) is_signed: bool,
    /// An instruction that is not understood may have written memory.
    pub(super) is_murky: bool,
}

/// How far the pass's own code has moved SP, leaving aside what the input does to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Level {
    /// As of when the input's SP was last set to the output's.
    pub(super) shift: Value,
    /// What that was when the input last moved SP itself.
    pub(super) at_move: Option<Value>,
    /// An exception has left a call sequence open.
    pub(super) is_thrown: bool,
}

impl State {
    /// An address may wrap round, which leaves the range empty.
    pub(super) fn stored_in(&self, addresses: Range<Value>) -> impl Iterator<Item = (Value, Stored)> {
        let onward = self.memory.range(addresses.start..).map(|(&address, &stored)| (address, stored));
        onward.take_while(move |&(address, _)| address < addresses.end)
    }

    pub(super) fn cell(&self, unit: Unit) -> Option<&Cell> {
        self.cells.get(self.cells.binary_search_by_key(&unit, |cell| cell.unit).ok()?)
    }

    pub(super) fn cell_mut(&mut self, unit: Unit) -> Option<&mut Cell> {
        let at = self.cells.binary_search_by_key(&unit, |cell| cell.unit).ok()?;
        self.cells.get_mut(at)
    }

    /// The addresses of the stored values that share a byte with this range.
    pub(super) fn overlapping(&self, address: Value, size: i64) -> Vec<Value> {
        let near = self.stored_in(address.plus(-LARGEST_STORE)..address.plus(size));
        near.filter(|(at, stored)| at.plus(stored.size) > address).map(|(at, _)| at).collect()
    }

    /// Keeps the equalities that hold both here and in `other`.
    pub(super) fn merged(self, other: &Self, meeting: &Meeting<'_>, values: &mut Values) -> Self {
        let mut merger = Merger { meeting, names: FxHashMap::default(), reused: FxHashSet::default() };
        let mut merged = self;
        merged.level.at_move = merged.level.at_move.or(other.level.at_move);
        merged.is_signed |= other.is_signed;
        merged.is_murky |= other.is_murky;
        for (cell, theirs) in merged.cells.iter_mut().zip(&other.cells) {
            let both_agree = cell.want == cell.have && theirs.want == theirs.have;
            cell.want = merger.merge(values, cell.want, theirs.want);
            cell.have = if both_agree { cell.want } else { merger.merge(values, cell.have, theirs.have) };
            cell.writer = cell.writer.or(theirs.writer);
        }
        let untouched = |address, theirs| Stored { value: values.atom(Node::Initial(address)), ..theirs };
        add_missing(&mut merged.memory, &other.memory, untouched);
        add_missing(&mut merged.slots, &other.slots, |key, _| key.1);
        for (address, stored, theirs) in joined(&mut merged.memory, &other.memory) {
            let value = match theirs {
                Some(theirs) if theirs.size == stored.size => theirs.value,
                Some(theirs) => values.atom(Node::Garbage(theirs.writer, u32::MAX)),
                None => values.atom(Node::Initial(address)),
            };
            stored.value = merger.merge(values, stored.value, value);
            stored.outlived_mask |= theirs.is_some_and(|theirs| theirs.outlived_mask);
        }
        for (key, value, theirs) in joined(&mut merged.slots, &other.slots) {
            *value = merger.merge(values, *value, theirs.copied().unwrap_or(key.1));
        }
        merged
    }
}

/// These two go through both maps in step, which is much quicker than a look-up for each key.
fn add_missing<K: Copy + Ord, V: Copy>(
    ours: &mut BTreeMap<K, V>,
    theirs: &BTreeMap<K, V>,
    mut lacking: impl FnMut(K, V) -> V,
) {
    let mut own = ours.keys().peekable();
    let is_new = |(key, _): &(&K, &V)| {
        while own.next_if(|known| known < key).is_some() {}
        own.next_if_eq(key).is_none()
    };
    let new: Vec<_> = theirs.iter().filter(is_new).map(|(&key, &value)| (key, lacking(key, value))).collect();
    ours.extend(new);
}

/// Each entry of `ours`, with that of `theirs` if there is one. `theirs` has no other keys.
fn joined<'a, K: Copy + Ord, V>(
    ours: &'a mut BTreeMap<K, V>,
    theirs: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (K, &'a mut V, Option<&'a V>)> {
    let mut theirs = theirs.iter().peekable();
    ours.iter_mut().map(move |(key, value)| {
        (*key, value, theirs.next_if(|(other, _)| *other == key).map(|(_, value)| value))
    })
}

/// Where two states meet.
pub(super) struct Meeting<'a> {
    pub(super) block: BlockId,
    /// The block has merged before, so its own names may be about.
    pub(super) is_repeated: bool,
    /// Whether a block's names can only be in the state that arrives. Such a name may stand for the merged value too,
    /// which spares a chain of blocks a new name for every slot in each.
    pub(super) is_one_sided: &'a dyn Fn(BlockId) -> bool,
}

const LARGEST_STORE: i64 = 64;

/// Gives one new name to all the places that hold the same pair of values, up to a constant.
struct Merger<'a> {
    meeting: &'a Meeting<'a>,
    reused: FxHashSet<NodeId>,
    /// Each name, with the constant of the first value that got it.
    names: FxHashMap<(NodeId, NodeId, i64), (Value, i64)>,
}

impl Merger<'_> {
    /// This block's own names stand for the last trip round a loop, so they are never kept.
    fn is_own(&self, values: &Values, value: Value) -> bool {
        if !self.meeting.is_repeated {
            return false;
        }
        match values.node(value) {
            Node::Merged(block, _) => *block == self.meeting.block,
            Node::Lanes(lanes) => lanes.as_flattened().iter().any(|&lane| self.is_own(values, lane)),
            _ => false,
        }
    }

    fn merge(&mut self, values: &mut Values, old: Value, new: Value) -> Value {
        if old == new && !self.is_own(values, old) {
            return old;
        }
        values.zip(&[old, new], |values, pair| {
            let (old, new) = (pair[0], pair[1]);
            if old == new && !self.is_own(values, old) {
                return old;
            }
            if let Some(&absorbing) = pair.iter().find(|value| value.absorbs()) {
                return absorbing;
            }
            let fresh = Node::Merged(self.meeting.block, self.names.len() as u32);
            let key = (old.node, new.node, new.offset.wrapping_sub(old.offset));
            let (name, first) = *self.names.entry(key).or_insert_with(|| {
                let is_free =
                    matches!(values.node(new), Node::Merged(block, _) if (self.meeting.is_one_sided)(*block));
                (if is_free && self.reused.insert(new.node) { new } else { values.atom(fresh) }, old.offset)
            });
            name.plus(old.offset.wrapping_sub(first))
        })
    }
}
