//! Finds where the objects are from the output's own accesses, where their offsets alone do not say.
//!
//! Each target has its own idea of what an offset counts from once a frame is realigned or has scalable objects.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::{Layout, Placement, Region};
use super::machine::Machine;
use super::value::{Node, Value};
use crate::ids::ObjectId;

impl Machine<'_> {
    /// `want` is an address in one of the input's objects, and `have` is what the output makes of it.
    pub(super) fn note_sighting(&mut self, want: Value, have: Value) {
        if self.layout.placement != Placement::Sought {
            return;
        }
        for (node, _) in self.values.terms(want) {
            let place = Value { node, offset: 0 };
            if let Node::Place(object) = *self.values.node(place) {
                let within = self.values.subtract(want, place);
                let start = self.values.subtract(have, within);
                self.history
                    .sightings
                    .extend(self.layout.is_on_stack(start, &mut self.values).then_some((object, start)));
            }
        }
    }

    /// After a run that sought it: the base of each region that most sightings agree on.
    pub(super) fn found_placement(&mut self) -> Placement {
        let origin = self.layout.origin();
        let mut votes = FxHashMap::<(Region, Value), (usize, Reverse<usize>)>::default();
        let mut leanings = FxHashMap::<ObjectId, isize>::default();
        for (at, &(object, start)) in self.history.sightings.iter().enumerate() {
            let Some(region) = self.layout.region(object) else { continue };
            let offset = Layout::span(region, self.output.func.frame[object].offset, &mut self.values);
            let base = self.values.subtract(start, offset);
            let may_shift = self.abi.hides_pushes || self.values.known_scale.is_some();
            let is_unmoved = region == Region::Local
                && base.distance_from(origin).is_some_and(|shift| shift == 0 || !may_shift);
            *leanings.entry(object).or_default() += if is_unmoved { 1 } else { -1 };
            if !is_unmoved {
                votes.entry((region, base)).or_insert((0, Reverse(at))).0 += 1;
            }
        }
        let mut ranked = Vec::from_iter(votes);
        ranked.sort_by_key(|&(_, support)| support);
        let bases: FxHashMap<Region, Value> = ranked.into_iter().map(|(choice, _)| choice).collect();
        let frame = &self.output.func.frame;
        // An object that no access shows goes with the rest, unless all that are seen have stayed.
        let is_all_unmoved = !bases.contains_key(&Region::Local)
            && leanings
                .iter()
                .any(|(&id, &leaning)| leaning > 0 && frame[id].offset < self.layout.lowest_save);
        let stays = |id: &ObjectId| leanings.get(id).map_or(is_all_unmoved, |&leaning| leaning > 0);
        let with_entry: FxHashSet<ObjectId> = frame.ids().filter(stays).collect();
        Placement::Found { bases, with_entry }
    }
}
