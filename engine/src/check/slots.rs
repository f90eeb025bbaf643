//! Which of the input's spill slots are still to be read, so that states carry no others.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::machine::Machine;
use super::state::Purpose;
use crate::check::semantics::{Effect, SlotPart, Term};
use crate::ids::BlockId;

pub(super) struct LiveSlots {
    numbers: FxHashMap<SlotPart, usize>,
    /// By block, the parts that some path from its end restores before saving.
    live: Vec<FixedBitSet>,
}

impl LiveSlots {
    pub(super) fn new(machine: &Machine<'_>) -> Self {
        let code = &machine.input.func.code;
        let (mut numbers, mut saved, mut needed) = (FxHashMap::default(), FxHashSet::default(), Vec::new());
        let mut number = |part| {
            let next = numbers.len();
            *numbers.entry(part).or_insert(next)
        };
        let mut predecessors = vec![Vec::new(); code.blocks().count()];
        for block in code.blocks() {
            for effect in
                machine.input.block(block).iter().filter_map(|&id| machine.replaceable(id)).flatten()
            {
                match effect {
                    Effect::Save(part, _) => drop(saved.insert((block, number(part)))),
                    Effect::Set(_, Term::Saved(part)) | Effect::SetAllLanes(_, Term::Saved(part))
                        if !saved.contains(&(block, number(part))) =>
                    {
                        needed.push((block, number(part)));
                    }
                    _ => {}
                }
            }
            code[block].successors.iter().for_each(|&next| predecessors[next.index()].push(block));
        }
        let mut live = vec![FixedBitSet::new(); predecessors.len()];
        while let Some((block, part)) = needed.pop() {
            for &earlier in &predecessors[block.index()] {
                let known = &mut live[earlier.index()];
                known.grow(part + 1);
                if !known.put(part) && !saved.contains(&(earlier, part)) {
                    needed.push((earlier, part));
                }
            }
        }
        Self { numbers, live }
    }

    /// Call this at the end of `block`.
    pub(super) fn forget_dead(&self, machine: &mut Machine<'_>, block: BlockId) {
        let Machine { state, layout, .. } = machine;
        let count = state.slots.len();
        state.slots.retain(|(part, _), _| {
            self.numbers.get(part).is_some_and(|&part| self.live[block.index()].contains(part))
        });
        if state.slots.len() == count && count > 0 {
            return;
        }
        let address = |part: SlotPart| Some(layout.address(part.object)?.plus(part.offset));
        let kept: FxHashSet<_> = state.slots.keys().filter_map(|&(part, _)| address(part)).collect();
        state.memory.retain(|address, stored| stored.purpose != Purpose::Spill || kept.contains(address));
    }
}
