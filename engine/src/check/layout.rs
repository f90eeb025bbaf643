//! Where the output says that each object is, and whether that can be right.

use rustc_hash::FxHashMap;

use super::value::{Node, Value, Values};
use crate::check::semantics::Abi;
use crate::ids::ObjectId;
use crate::mir::{Function, Object, ObjectKind};

/// For each object of the input, the output's.
pub(super) type Numbering = Vec<Option<ObjectId>>;

/// regscope keeps the user's numbers, and llc numbers objects by their place in the list. Either is
/// a witness, so the checker may try both.
pub(super) fn numberings(before: &Function, after: &Function) -> Vec<Numbering> {
    let movable = after.frame.ids().filter(|&id| !after.frame[id].fixed);
    let by_number: FxHashMap<u32, ObjectId> = movable.map(|id| (after.frame[id].number, id)).collect();
    let find = |object: &Object, number| {
        by_number.get(&number).copied().filter(|&id| !object.fixed && after.frame[id].size >= object.size)
    };
    let kept = before.frame.objects().map(|object| find(object, object.number)).collect();
    let mut places = 0..;
    let renumbered = before.frame.objects().map(|object| {
        let place = (!object.fixed).then(|| places.next()).flatten();
        find(object, place?)
    });
    let mut all: Vec<Numbering> = vec![kept, renumbered.collect()];
    all.dedup();
    all
}

/// What an address on the stack belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Owner {
    /// This object of the input.
    Input(ObjectId),
    /// A slot that the pass added for a callee-saved register, or that the ABI has for one.
    Save,
    /// Another slot that the pass added.
    Added,
    Padding,
    /// It is not in this function's frame.
    Outside,
}

pub(super) struct Layout<'a> {
    before: &'a Function,
    after: &'a Function,
    abi: &'a Abi,
    numbering: Numbering,
    /// Start, end and owner, sorted.
    extents: Vec<(i64, i64, Owner)>,
    argument_areas: Vec<ObjectId>,
    /// An object in the padding above this offset stays with the saves when the frame is realigned.
    lowest_save: i64,
    /// The address that SP stands for on entry.
    pub(super) entry: Value,
    /// What takes its place for the objects of a realigned frame, and how well that is aligned.
    pub(super) realigned: Option<(Value, i64)>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        (before, after): (&'a Function, &'a Function),
        abi: &'a Abi,
        numbering: Numbering,
        values: &mut Values,
    ) -> Self {
        let mut owners: Vec<Owner> = after
            .frame
            .objects()
            .map(|object| if object.fixed { Owner::Save } else { Owner::Added })
            .collect();
        after.frame.saves.iter().for_each(|save| owners[save.slot.index()] = Owner::Save);
        for (input, output) in before.frame.ids().filter_map(|id| Some((id, numbering[id.index()]?))) {
            owners[output.index()] = Owner::Input(input);
        }
        let takes_room = |object: &Object| {
            object.is_on_stack() && object.size > 0 && object.kind != ObjectKind::VariableSized
        };
        let placed =
            after.frame.objects().zip(owners).filter(|(object, _)| takes_room(object) && !object.fixed);
        let mut extents: Vec<_> =
            placed.map(|(object, owner)| (object.offset, object.offset + object.size, owner)).collect();
        extents.sort();
        let stack = values.atom(Node::Stack);
        let entry = values.scale(stack, if abi.is_kernel { 0 } else { abi.align });
        let saves = after.frame.saves.iter().map(|save| after.frame[save.slot].offset);
        let lowest_save = saves.min().filter(|_| !abi.grows_up).unwrap_or(i64::MAX);
        let is_argument_area = |&id: &ObjectId| {
            let object = &before.frame[id];
            object.fixed && object.offset < 0 && object.kind == ObjectKind::Default && abi.lent == 0
        };
        let argument_areas = before.frame.ids().filter(is_argument_area).collect();
        Self { before, after, abi, numbering, extents, argument_areas, lowest_save, entry, realigned: None }
    }

    fn base(&self) -> Value {
        self.realigned.map_or(self.entry, |(base, _)| base)
    }

    pub(super) fn counterpart(&self, input: ObjectId) -> Option<ObjectId> {
        self.numbering[input.index()]
    }

    /// The address of an object of the input, if it has one.
    pub(super) fn address(&self, input: ObjectId) -> Option<Value> {
        let object = &self.before.frame[input];
        if object.fixed {
            return Some(self.entry.plus(self.abi.lent + object.offset));
        }
        self.output_address(self.counterpart(input)?)
    }

    pub(super) fn output_address(&self, id: ObjectId) -> Option<Value> {
        let object = &self.after.frame[id];
        let base = if object.fixed || object.offset >= self.lowest_save { self.entry } else { self.base() };
        object.is_on_stack().then(|| base.plus(self.abi.lent + object.offset))
    }

    /// An address on the scale of the objects' offsets.
    pub(super) fn offset_of(&self, address: Value) -> Option<i64> {
        let distance = address.distance_from(self.base()).or(address.distance_from(self.entry))?;
        distance.checked_sub(self.abi.lent).filter(|offset| offset.unsigned_abs() < 1 << 48)
    }

    fn is_in_frame(&self, start: i64, end: i64) -> bool {
        let size = self.after.frame.size;
        if self.abi.grows_up { start >= 0 && end <= size } else { start >= -size - self.abi.lent && end <= 0 }
    }

    /// Of several owners, one of the input's objects is the answer.
    pub(super) fn owner(&self, address: Value, size: i64) -> Owner {
        let Some(start) = self.offset_of(address).filter(|&start| self.is_in_frame(start, start + size))
        else {
            return Owner::Outside;
        };
        let below = &self.extents[..self.extents.partition_point(|extent| extent.0 < start + size)];
        // A few are enough: objects that overlap each other are reported on their own.
        let mut owners = below.iter().rev().take(8).filter(|extent| extent.1 > start).map(|extent| extent.2);
        let input = owners.clone().find(|owner| matches!(owner, Owner::Input(_)));
        let is_lent = (-self.abi.lent..0).contains(&start);
        input.or(owners.next()).unwrap_or(if is_lent { Owner::Save } else { Owner::Padding })
    }

    /// The input's object for arguments that it stores below its caller's, if this range overlaps one.
    pub(super) fn argument_area_at(&self, address: Value, size: i64) -> Option<ObjectId> {
        let start = address.distance_from(self.entry)?;
        self.argument_areas.iter().copied().find(|&id| {
            let area = &self.before.frame[id];
            start < area.offset + area.size && area.offset < start.saturating_add(size)
        })
    }

    /// Where SP must be, at least, to protect the whole frame.
    pub(super) fn end(&self) -> Value {
        let size = self.after.frame.size;
        match self.realigned {
            Some((_, align)) if self.abi.grows_up => self.entry.plus(size + align - self.abi.align),
            _ if self.abi.grows_up => self.entry.plus(size),
            _ => self.base().plus(-size),
        }
    }

    /// The room between the end of the frame and its nearest object, which outgoing arguments may use.
    pub(super) fn room_for_arguments(&self) -> i64 {
        self.after.frame.size + self.extents.first().map_or(0, |extent| extent.0)
    }

    /// Takes `address`, which is `unrounded` rounded down to `align`, as where a realigned frame is,
    /// if that keeps the frame clear of its caller's.
    pub(super) fn realign(&mut self, address: Value, unrounded: Value, align: i64) {
        let size = self.after.frame.size;
        self.realigned = match unrounded.distance_from(self.entry) {
            Some(gap) if self.abi.grows_up && gap >= align - self.abi.align => Some((address, align)),
            Some(gap) if !self.abi.grows_up && gap <= -size => Some((address.plus(size), align)),
            _ => None,
        };
    }

    /// A sentence for each object of the input that is misplaced.
    pub(super) fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let mut furthest: Option<(i64, &Object)> = None;
        for &(start, end, owner) in &self.extents {
            let Owner::Input(id) = owner else { continue };
            let object = &self.before.frame[id];
            if let Some((_, other)) = furthest.filter(|&(reach, _)| reach > start) {
                faults.push(format!("`{object}` and `{other}` overlap in the frame."));
            }
            furthest = furthest.filter(|&(reach, _)| reach > end).or(Some((end, object)));
            if !self.is_in_frame(start, end) {
                faults.push(format!("`{object}` lies outside the frame's {} bytes.", self.after.frame.size));
            }
            if !self.is_aligned(id) {
                faults.push(format!("`{object}` does not get the alignment that it asks for."));
            }
        }
        faults
    }

    fn is_aligned(&self, input: ObjectId) -> bool {
        let wanted = self.counterpart(input).map_or(1, |id| self.after.frame[id].align);
        let wanted = if self.abi.realigns { wanted } else { wanted.min(self.abi.align) };
        let known = self.realigned.map_or(self.abi.align, |(_, align)| align);
        (self.abi.is_kernel || wanted <= known)
            && self.address(input).is_none_or(|address| address.offset % wanted == 0)
    }
}
