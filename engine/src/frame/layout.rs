//! Gives every stack object its offset.
//!
//! From the stack pointer on entry, in the direction of growth, come the fixed objects, the callee
//! saves, the stack protector, the other objects and the outgoing arguments. The emergency slots go
//! at whichever end is nearer to the register that will address them, since a slot that is out of
//! reach is of no use.

use std::ops::Range;

use super::lost_layout::{local_offset, rebuild_order};
use super::lowering::{Lowering, StackRules};
use crate::edit::Editor;
use crate::ids::ObjectId;
use crate::mir::{Frame, Function, Object, ObjectKind, align_to};

/// A guess at the frame's size for decisions that layout itself depends on.
pub(crate) fn estimate_size(func: &Function, target: &dyn Lowering) -> i64 {
    let on_stack = || func.frame.objects().filter(|object| object.is_on_stack());
    let fixed_end = on_stack().filter(|object| object.fixed).map(|object| -object.offset).fold(0, i64::max);
    let size = on_stack()
        .filter(|object| !object.fixed)
        .fold(fixed_end, |size, object| align_to(size + object.size, object.align));
    let max_align = on_stack()
        .filter(|object| !object.fixed)
        .map(|object| object.align)
        .fold(func.frame.max_align, i64::max);
    align_to(size + outgoing_arguments(func, target), frame_align(func, target).max(max_align))
}

fn outgoing_arguments(func: &Function, target: &dyn Lowering) -> i64 {
    let in_frame = func.frame.adjusts_stack && target.reserves_call_frame(func);
    func.frame.max_call_frame.filter(|_| in_frame).unwrap_or(0)
}

/// A leaf with a fixed frame need not keep the alignment that calls rely on.
fn frame_align(func: &Function, target: &dyn Lowering) -> i64 {
    let frame = &func.frame;
    let realigned = target.realigns(func) && frame.objects().any(|object| !object.fixed);
    let stack = target.stack();
    if frame.adjusts_stack || frame.has_variable_sized || realigned { stack.align } else { stack.leaf_align }
}

/// How much of the frame is taken so far.
struct Extent {
    rules: StackRules,
    used: i64,
    max_align: i64,
}

impl Extent {
    fn place(&mut self, frame: &mut Frame, ids: impl IntoIterator<Item = ObjectId>) {
        for id in ids {
            let object = &mut frame[id];
            self.max_align = self.max_align.max(object.align);
            if self.rules.grows_down {
                self.used = align_to(self.used + object.size, object.align);
                object.offset = -self.used;
            } else {
                object.offset = align_to(self.used, object.align);
                self.used = object.offset + object.size;
            }
        }
    }

    fn place_block(&mut self, frame: &mut Frame, block: &[(ObjectId, i64)]) {
        let Some(align) = block.iter().map(|&(id, _)| frame[id].align).max() else { return };
        let start = align_to(self.used, align);
        self.max_align = self.max_align.max(align);
        self.used = start + frame.local_block_size();
        for &(id, within) in block {
            let object = &mut frame[id];
            object.offset = within + if self.rules.grows_down { -start } else { start };
            self.used = self.used.max(-object.offset).max(object.offset + object.size);
        }
    }
}

/// Gives an object the first bytes that suit it. The gaps are depths in a stack that grows down.
fn place_in_gap(object: &mut Object, gaps: &mut Vec<Range<i64>>) -> bool {
    let found = gaps.iter().enumerate().find_map(|(at, gap)| {
        let end = align_to(gap.start + object.size, object.align);
        let fits = end <= gap.end && end - object.size < gap.end && object.kind != ObjectKind::VariableSized;
        fits.then_some((at, gap.clone(), end))
    });
    let Some((at, gap, end)) = found else { return false };
    object.offset = -end;
    if object.size > 0 {
        gaps.splice(at..=at, [gap.start..end - object.size, end..gap.end]);
    }
    true
}

pub(super) fn assign_offsets(ed: &mut Editor, target: &dyn Lowering) {
    let rules = target.stack();
    let slots_first = target.keeps_slots_near_entry(ed);
    let (outgoing, align) = (outgoing_arguments(ed, target), frame_align(ed, target));
    let frame = &ed.frame;
    let slots = frame.emergency_slots.clone();
    let mut saves: Vec<ObjectId> = frame
        .saves
        .iter()
        .map(|save| save.slot)
        .filter(|&id| !frame[id].fixed && frame[id].is_on_stack())
        .collect();
    saves.sort();
    if !rules.grows_down {
        saves.reverse();
    }
    let is_ordinary =
        |id: &ObjectId| !saves.contains(id) && !slots.contains(id) && Some(*id) != frame.protector;
    let mut ordinary: Vec<ObjectId> =
        frame.ids().filter(|&id| !frame[id].fixed && frame[id].is_on_stack()).filter(is_ordinary).collect();
    if frame.follows_compile {
        rebuild_order(ed, &mut ordinary);
    }
    target.order_objects(ed, &mut ordinary);
    let mut protector = frame.protector.filter(|&id| frame[id].is_on_stack());
    let mut block = Vec::new();
    if frame.keeps_local_block == Some(true) {
        let locals =
            ordinary.iter().copied().chain(protector.take_if(|id| local_offset(&frame[*id]).is_some()));
        block.extend(locals.filter_map(|id| Some((id, local_offset(&frame[id])?))));
        ordinary.retain(|&id| local_offset(&frame[id]).is_none());
    }

    let frame = ed.frame_mut();
    let fixed = frame.objects().filter(|object| object.fixed && object.stack_id.is_none());
    let fixed_end =
        fixed.map(|object| if rules.grows_down { -object.offset } else { object.offset + object.size });
    let mut extent =
        Extent { rules, used: fixed_end.fold(rules.local_area, i64::max), max_align: frame.max_align };
    let (early_slots, late_slots) = if slots_first { (slots, Vec::new()) } else { (Vec::new(), slots) };
    let mut gaps = Vec::new();
    for save in saves {
        let start = extent.used;
        extent.place(frame, [save]);
        gaps.push(start..extent.used - frame[save].size);
    }
    // An object among the saves would be on the wrong side of a stack protector.
    if target.fills_gaps() && frame.protector.is_none() {
        ordinary.retain(|&id| !place_in_gap(&mut frame[id], &mut gaps));
    }
    extent.place(frame, early_slots);
    extent.place_block(frame, &block);
    extent.place(frame, protector.into_iter().chain(ordinary).chain(late_slots.iter().copied()));

    let unpadded = extent.used + outgoing;
    let padded = align_to(unpadded, align.max(extent.max_align));
    frame.size = padded - rules.local_area;
    if rules.grows_down {
        // The padding goes above the slots, so that they stay next to SP.
        let padding = padded - unpadded;
        late_slots.into_iter().for_each(|slot| frame[slot].offset -= padding);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_splits_the_first_gap_that_suits_it() {
        let (mut gaps, mut object) = (vec![1..4, 9..24], Object { size: 4, align: 8, ..Object::default() });
        assert!(place_in_gap(&mut object, &mut gaps));
        assert_eq!((object.offset, &gaps[..]), (-16, &[1..4, 9..12, 16..24][..]));
        assert!(!place_in_gap(&mut Object { size: 9, align: 1, ..Object::default() }, &mut gaps));
    }
}
