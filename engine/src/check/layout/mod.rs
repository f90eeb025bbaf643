//! Where the output says that each object is.

mod faults;

use rustc_hash::{FxHashMap, FxHashSet};

use super::numbering::Numbering;
use super::value::{Node, Value, Values};
use crate::check::semantics::Abi;
use crate::ids::ObjectId;
use crate::mir::{Function, ObjectKind};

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

/// A set of objects whose offsets count from one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Region {
    /// At a fixed distance from SP on entry.
    Entry,
    /// The locals, which realignment or scalable objects may push further down.
    Local,
    /// Their offsets and sizes count vector lengths.
    Vectors,
    Predicates,
}

impl Region {
    fn is_scalable(self) -> bool {
        matches!(self, Self::Vectors | Self::Predicates)
    }
}

/// Where the regions are.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) enum Placement {
    /// As the offsets have it, with the locals moved by any realignment that is seen.
    #[default]
    Stated,
    /// Each object is at an unknown of its own, so that the output's accesses show where it is.
    Sought,
    /// Any placement will do as a witness, since all accesses and all overlaps are checked against it.
    Found { bases: FxHashMap<Region, Value>, with_entry: FxHashSet<ObjectId> },
}

struct Area {
    region: Region,
    base: Value,
    /// Start, end and owner, sorted.
    extents: Vec<(i64, i64, Owner)>,
    /// The lowest and the highest address of the input's objects in it.
    hull: Option<(Value, Value, ObjectId)>,
}

pub(super) struct Layout<'a> {
    before: &'a Function,
    after: &'a Function,
    abi: &'a Abi,
    numbering: Numbering,
    pub(super) placement: Placement,
    areas: Vec<Area>,
    /// For each object of the output.
    addresses: Vec<Option<Value>>,
    /// The input's own objects below its caller's, which it writes or takes the address of.
    pub(super) argument_areas: Vec<ObjectId>,
    /// An object in the padding above this offset stays with the saves when the frame is realigned.
    pub(super) lowest_save: i64,
    /// The address that SP stands for on entry.
    pub(super) entry: Value,
    /// What takes its place for the locals of a realigned frame, and how well that is aligned.
    pub(super) realigned: Option<(Value, i64)>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(
        (before, after): (&'a Function, &'a Function),
        abi: &'a Abi,
        (numbering, placement): (Numbering, Placement),
        values: &mut Values,
    ) -> Self {
        let stack = values.atom(Node::Stack);
        let entry = values.scale(stack, if abi.is_kernel { 0 } else { abi.align });
        let saves =
            after.frame.saves.iter().map(|save| &after.frame[save.slot]).filter(|slot| slot.is_on_stack());
        let mut layout = Self {
            before,
            after,
            abi,
            numbering,
            placement,
            areas: Vec::new(),
            addresses: Vec::new(),
            argument_areas: Vec::new(),
            lowest_save: saves.map(|slot| slot.offset).min().filter(|_| !abi.grows_up).unwrap_or(i64::MAX),
            entry: entry.plus(-abi.offsets_from % abi.align),
            realigned: None,
        };
        layout.place(values);
        layout
    }

    pub(super) fn is_dumped(&self) -> bool {
        self.after.frame.info.get("stackSize").is_absent()
    }

    /// Whether a local lies in the padding just under the saves, where realignment may leave it.
    pub(super) fn has_local_by_saves(&self) -> bool {
        let padding = self.lowest_save.saturating_sub(self.abi.align)..self.lowest_save;
        self.after.frame.objects().any(|object| object.is_on_stack() && padding.contains(&object.offset))
    }

    /// None for an object that is not in memory.
    pub(super) fn region(&self, id: ObjectId) -> Option<Region> {
        let object = &self.after.frame[id];
        let stays = match &self.placement {
            Placement::Stated => object.offset >= self.lowest_save,
            Placement::Sought => false,
            Placement::Found { with_entry, .. } => {
                with_entry.contains(&id) || self.after.frame.saves.iter().any(|save| save.slot == id)
            }
        };
        match object.stack_id.as_deref() {
            _ if object.removed => None,
            None => Some(if object.fixed || stays { Region::Entry } else { Region::Local }),
            Some("scalable-vector") => Some(Region::Vectors),
            Some("scalable-predicate-vector") => Some(Region::Predicates),
            Some(_) => None,
        }
    }

    /// Where the offsets of objects count from, if nothing moves them.
    pub(super) fn origin(&self) -> Value {
        self.entry.plus(self.abi.offsets_from)
    }

    fn base(&self, region: Region) -> Option<Value> {
        match (region, &self.placement) {
            (Region::Entry, _) => Some(self.origin()),
            (Region::Local, Placement::Stated) => {
                Some(self.realigned.map_or(self.entry, |(base, _)| base).plus(self.abi.offsets_from))
            }
            (_, Placement::Found { bases, .. }) => bases.get(&region).copied(),
            _ => None,
        }
    }

    /// The bytes that so many of a region's units come to.
    pub(super) fn span(region: Region, units: i64, values: &mut Values) -> Value {
        let unit = if region.is_scalable() { values.vector_scale() } else { Value::constant(1) };
        values.scale(unit, units)
    }

    fn place(&mut self, values: &mut Values) {
        let frame = &self.after.frame;
        let mut owners = vec![Owner::Added; frame.ids().count()];
        frame.saves.iter().for_each(|save| owners[save.slot.index()] = Owner::Save);
        for (input, output) in
            self.before.frame.ids().filter_map(|id| Some((id, self.numbering[id.index()]?)))
        {
            owners[output.index()] = Owner::Input(input);
        }
        let at = |values: &mut Values, region, base, offset| {
            let distance = Self::span(region, offset, values);
            values.add(base, distance)
        };
        let address = |id| match self.region(id)? {
            region if self.placement == Placement::Sought && region != Region::Entry => {
                Some(values.atom(Node::Place(id)))
            }
            region => Some(at(values, region, self.base(region)?, frame[id].offset)),
        };
        self.addresses = frame.ids().map(address).collect();
        let mut areas: Vec<Area> = Vec::new();
        for (id, owner) in frame.ids().zip(owners) {
            let object = &frame[id];
            let takes_room = object.size > 0
                && object.kind != ObjectKind::VariableSized
                && (!object.fixed || matches!(owner, Owner::Input(_)));
            let Some(region) = self.region(id).filter(|_| takes_room) else { continue };
            let Some(base) = self.base(region) else { continue };
            let is_same =
                |area: &Area| area.base == base && area.region.is_scalable() == region.is_scalable();
            let known = areas.iter().position(is_same).unwrap_or_else(|| {
                areas.push(Area { region, base, extents: Vec::new(), hull: None });
                areas.len() - 1
            });
            areas[known].extents.push((object.offset, object.offset + object.size, owner));
        }
        for area in &mut areas {
            area.extents.sort();
            let inputs = area.extents.iter().filter_map(|&(start, end, owner)| {
                if let Owner::Input(id) = owner { Some((start, end, id)) } else { None }
            });
            let whole = inputs.reduce(|(start, end, id), other| (start, end.max(other.1), id));
            let mut at = |offset| at(values, area.region, area.base, offset);
            area.hull = whole.map(|(start, end, id)| (at(start), at(end), id));
        }
        self.areas = areas;
    }

    pub(super) fn counterpart(&self, input: ObjectId) -> Option<ObjectId> {
        self.numbering[input.index()]
    }

    /// The address of an object of the input, if it has one.
    pub(super) fn address(&self, input: ObjectId) -> Option<Value> {
        let object = &self.before.frame[input];
        match self.counterpart(input) {
            Some(output) => self.output_address(output),
            None => {
                let lower = if object.offset >= 0 { self.abi.arguments_lower } else { 0 };
                object.fixed.then(|| self.origin().plus(object.offset - lower))
            }
        }
    }

    pub(super) fn output_address(&self, id: ObjectId) -> Option<Value> {
        self.addresses[id.index()]
    }

    /// Whether an address is one on this function's stack.
    pub(super) fn is_on_stack(&self, address: Value, values: &mut Values) -> bool {
        let gap = values.is_framed(address).then(|| values.least_gap(address, self.entry)).flatten();
        let is_near = |gap: i64| gap.unsigned_abs() < 1 << 48;
        gap.or_else(|| address.distance_from(self.base(Region::Local)?)).is_some_and(is_near)
    }

    /// On a stack that grows down, the other end is SP's to mark.
    fn is_in_frame(&self, start: Value, end: Value, values: &mut Values) -> bool {
        if !self.abi.grows_up {
            return values.is_at_most(end, self.entry.plus(self.abi.lent));
        }
        let mut bases = [Region::Local, Region::Entry].into_iter().filter_map(|region| self.base(region));
        let is_within =
            |base| Some(start.distance_from(base)? >= 0 && end.distance_from(base)? <= self.after.frame.size);
        bases.find_map(is_within).unwrap_or(false)
    }

    /// Of several owners, one of the input's objects is the answer.
    pub(super) fn owner(&self, address: Value, size: i64, values: &mut Values) -> Owner {
        if !self.is_in_frame(address, address.plus(size), values) {
            return Owner::Outside;
        }
        let mut found = None;
        for area in &self.areas {
            let distance = values.subtract(address, area.base);
            let start =
                if area.region.is_scalable() { values.in_vectors(distance) } else { distance.as_constant() };
            let Some(start) = start else {
                let touched = area.hull.filter(|&(low, high, _)| {
                    !self.abi.grows_up
                        && !values.is_at_most(address.plus(size), low)
                        && !values.is_at_most(high, address)
                });
                found = touched.map(|(.., id)| Owner::Input(id)).into_iter().chain(found).min();
                continue;
            };
            let below =
                &area.extents[..area.extents.partition_point(|extent| extent.0 < start.saturating_add(size))];
            // A few are enough: objects that overlap each other are reported on their own.
            let owners = below.iter().rev().take(8).filter(|extent| extent.1 > start).map(|extent| extent.2);
            found = owners.chain(found).min();
        }
        let is_fixed_save = |save: &crate::mir::Save| self.addresses[save.slot.index()] == Some(address);
        let is_lent = !self.abi.grows_up && address.distance_from(self.entry).is_some_and(|gap| gap >= 0);
        found.unwrap_or(if is_lent || self.after.frame.saves.iter().any(is_fixed_save) {
            Owner::Save
        } else {
            Owner::Padding
        })
    }

    /// The input's object for arguments that it stores below its caller's, if this range overlaps one.
    pub(super) fn argument_area_at(&self, address: Value, size: i64) -> Option<ObjectId> {
        let start = address.distance_from(self.origin())?;
        self.argument_areas.iter().copied().find(|&id| {
            let area = &self.before.frame[id];
            self.counterpart(id).is_none()
                && start < area.offset + area.size
                && area.offset < start.saturating_add(size)
        })
    }

    /// How far `sp` is past all the input's objects, at least. None if that has no bound.
    pub(super) fn clearance(&self, sp: Value, values: &mut Values) -> Option<i64> {
        if self.abi.grows_up {
            let slack = self.realigned.map_or(0, |(_, align)| align - self.abi.align);
            return sp.distance_from(self.entry.plus(self.after.frame.size + slack));
        }
        let lows = self.areas.iter().filter_map(|area| area.hull).map(|(low, ..)| low);
        let gaps: Option<Vec<i64>> = lows.map(|low| values.least_gap(sp, low)).collect();
        Some(gaps?.into_iter().min().unwrap_or(i64::MAX))
    }

    /// Takes `address`, which is `unrounded` rounded down to `align`, as where a realigned frame is,
    /// if that keeps the frame clear of its caller's.
    pub(super) fn realign(&mut self, address: Value, unrounded: Value, align: i64, values: &mut Values) {
        let size = self.after.frame.size;
        self.realigned = match unrounded.distance_from(self.entry) {
            Some(gap) if self.abi.grows_up && gap >= align - self.abi.align => Some((address, align)),
            Some(gap) if !self.abi.grows_up && gap <= -size => Some((address.plus(size), align)),
            _ => None,
        };
        self.place(values);
    }
}
