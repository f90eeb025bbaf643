//! Which object of the output is which of the input.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ids::ObjectId;
use crate::mir::{Function, ObjectKind};

/// For each object of the input, the output's.
pub(super) type Numbering = Vec<Option<ObjectId>>;

/// regscope keeps the user's numbers, and llc numbers objects by their place in the list. Either is
/// a witness, so the checker may try both.
pub(super) fn numberings(before: &Function, after: &Function) -> Vec<Numbering> {
    let movable = after.frame.ids().filter(|&id| !after.frame[id].fixed);
    let by_number: FxHashMap<u32, ObjectId> = movable.map(|id| (after.frame[id].number, id)).collect();
    let members = before.code.all_insts().flat_map(|id| before.code[id].members());
    let used: FxHashSet<ObjectId> =
        members.flat_map(|inst| inst.frame_operands()).map(|(_, id)| id).collect();
    let find = |own: ObjectId, number| {
        let object = &before.frame[own];
        // An earlier pass may have made a slot for this one to fill.
        let is_inputs = !object.fixed && (object.kind != ObjectKind::SpillSlot || used.contains(&own));
        by_number.get(&number).copied().filter(|&id| is_inputs && after.frame[id].size >= object.size)
    };
    let kept = before.frame.ids().map(|id| find(id, before.frame[id].number)).collect();
    let mut places = 0..;
    let renumbered = before.frame.ids().map(|id| {
        let place = (!before.frame[id].fixed).then(|| places.next()).flatten();
        find(id, place?)
    });
    let mut all: Vec<Numbering> = vec![kept, renumbered.collect()];
    for (old, new) in moved_fixed_objects(before, after) {
        all.iter_mut().for_each(|numbering| numbering[old.index()] = Some(new));
    }
    all.dedup();
    all
}

/// Those below the caller's frame are the pass's to move. New ones come first in the list.
fn moved_fixed_objects(before: &Function, after: &Function) -> Vec<(ObjectId, ObjectId)> {
    let [old, new] =
        [before, after].map(|func| Vec::from_iter(func.frame.ids().filter(|&id| func.frame[id].fixed)));
    let places: FxHashSet<i64> = new.iter().map(|&id| after.frame[id].offset).collect();
    let has_moved = old.iter().any(|&id| !places.contains(&before.frame[id].offset));
    let is_movable = |&(old, new): &(ObjectId, ObjectId)| {
        let (old, new) = (&before.frame[old], &after.frame[new]);
        has_moved && old.size == new.size && new.offset < old.offset && old.offset < 0
    };
    old.into_iter().rev().zip(new.into_iter().rev()).filter(is_movable).collect()
}
