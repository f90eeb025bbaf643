//! Which of the input's spill slots are still to be read, so that states carry no others.

use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::Machine;
use super::state::Purpose;
use crate::check::semantics::{Effect, SlotPart, Term};
use crate::ids::BlockId;

/// Each block with each part that some path from its end restores before saving.
pub(super) struct LiveSlots(FxHashSet<(BlockId, SlotPart)>);

impl LiveSlots {
    pub(super) fn new(machine: &Machine<'_>) -> Self {
        let code = &machine.input.func.code;
        let (mut saved, mut needed) = (FxHashSet::default(), Vec::new());
        let mut predecessors: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for block in code.blocks() {
            for effect in
                machine.input.block(block).iter().filter_map(|&id| machine.replaceable(id)).flatten()
            {
                match effect {
                    Effect::Save(part, _) => drop(saved.insert((block, part))),
                    Effect::Set(_, Term::Saved(part)) | Effect::SetAllLanes(_, Term::Saved(part))
                        if !saved.contains(&(block, part)) =>
                    {
                        needed.push((block, part));
                    }
                    _ => {}
                }
            }
            code[block].successors.iter().for_each(|&next| predecessors.entry(next).or_default().push(block));
        }
        let mut live = FxHashSet::default();
        while let Some((block, part)) = needed.pop() {
            let earlier = predecessors.get(&block).into_iter().flatten().map(|&earlier| (earlier, part));
            needed.extend(earlier.filter(|&key| live.insert(key) && !saved.contains(&key)));
        }
        Self(live)
    }

    /// Call this at the end of `block`.
    pub(super) fn forget_dead(&self, machine: &mut Machine<'_>, block: BlockId) {
        let Machine { state, layout, .. } = machine;
        state.slots.retain(|&(part, _), _| self.0.contains(&(block, part)));
        let address = |part: SlotPart| Some(layout.address(part.object)?.plus(part.offset));
        let kept: FxHashSet<_> = state.slots.keys().filter_map(|&(part, _)| address(part)).collect();
        state.memory.retain(|address, stored| stored.purpose != Purpose::Spill || kept.contains(address));
    }
}
