//! Which instruction of the output is which of the input.
//!
//! The pass keeps the order of what it does not remove. So instructions that it has no cause to touch are found
//! first, by their operands, and those between two such anchors are then paired by likeness.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Item;
use super::share::share_of;
use crate::ids::InstId;
use crate::mir::likeness::Token;
use crate::mir::{Flags, Function, Inst, Operand, Role, Stage, Traits};

/// Between anchors, so many instructions of the input are paired at a time, each with so many of the output.
const BATCH: usize = 24;
const MOST_PER_INSTRUCTION: usize = 40;
const LOOKALIKES: usize = 8;

/// The items of each block of `after`.
pub(super) fn pair(before: &Function, after: &Function) -> Vec<Vec<Item>> {
    let mut blocks = vec![Vec::new(); after.code.blocks().count()];
    let lists = |func: &Function| func.code.blocks().map(|block| func.code.insts(block).collect()).collect();
    let (mut olds, mut news): (Vec<Vec<InstId>>, Vec<Vec<InstId>>) = (lists(before), lists(after));
    // A pass that adds blocks keeps the order of the rest.
    if olds.len() != news.len() {
        (olds, news) = (vec![olds.concat()], vec![news.concat()]);
    }
    for (mut block, (old, new)) in olds.iter().zip(&news).enumerate() {
        for item in (Pairer { before, after, old, new }).items() {
            block = item.new.map_or(block, |id| after.code.block_of(id).index());
            blocks.get_mut(block).into_iter().for_each(|items| items.push(item));
        }
    }
    blocks
}

/// The stack object that an instruction's memory operand names, as `%stack.2`.
pub(super) fn object_in_memory(inst: &Inst) -> Option<&str> {
    const PREFIX: &str = "%stack.";
    let name = &inst.memory[inst.memory.find(PREFIX)?..];
    Some(&name[..PREFIX.len() + name[PREFIX.len()..].bytes().take_while(u8::is_ascii_digit).count()])
}

/// Blocks may be numbered afresh, so those do not count.
fn fingerprint(func: &Function, inst: &Inst) -> u64 {
    let counts = |operand: &&Operand| !operand.is_implicit() && !matches!(operand, Operand::Block(_));
    let token = |operand: &Operand| match operand {
        Operand::Other(text) => FxBuildHasher.hash_one(text),
        _ => FxBuildHasher.hash_one(Token::of(func, inst, operand)),
    };
    let tokens = inst.operands.iter().filter(counts).map(token);
    tokens.fold(FxBuildHasher.hash_one(inst.opcode.as_str()), |all, one| FxBuildHasher.hash_one((all, one)))
}

/// What tells an instruction of the input from an inserted one that reads the same.
fn marks(inst: &Inst) -> (Stage, bool) {
    (inst.stage, inst.regs().any(|operand| operand.flags.contains(Flags::RENAMABLE)))
}

struct Pairer<'a> {
    before: &'a Function,
    after: &'a Function,
    old: &'a [InstId],
    new: &'a [InstId],
}

impl Pairer<'_> {
    fn items(&self) -> Vec<Item> {
        let (mut items, mut from) = (Vec::with_capacity(self.new.len()), (0, 0));
        for (old, new) in self.anchors() {
            self.pair_between(&self.old[from.0..old], &self.new[from.1..new], &mut items);
            items.push(Item { is_unchanged: true, ..item(Some(self.old[old]), Some(self.new[new])) });
            from = (old + 1, new + 1);
        }
        self.pair_between(&self.old[from.0..], &self.new[from.1..], &mut items);
        items
    }

    fn anchors(&self) -> Vec<(usize, usize)> {
        let print_of_old = |&id: &InstId| {
            let inst = &self.before.code[id];
            let has_index = inst.members().any(|member| member.frame_operands().next().is_some());
            (!has_index).then(|| fingerprint(self.before, inst))
        };
        let olds: Vec<Option<u64>> = self.old.iter().map(print_of_old).collect();
        let news: Vec<u64> =
            self.new.iter().map(|&id| fingerprint(self.after, &self.after.code[id])).collect();
        // For each fingerprint, where the output still has it and how often the input does.
        let mut left = FxHashMap::<u64, (VecDeque<usize>, usize)>::default();
        news.iter().enumerate().for_each(|(at, &print)| left.entry(print).or_default().0.push_back(at));
        olds.iter().flatten().for_each(|&print| left.entry(print).or_default().1 += 1);

        let (mut anchors, mut next) = (Vec::new(), 0);
        for (at, print) in olds.iter().enumerate().filter_map(|(at, print)| Some((at, (*print)?))) {
            let Some((places, wanted)) = left.get_mut(&print) else { continue };
            while places.pop_front_if(|place| *place < next).is_some() {}
            let surplus = places.len().checked_sub(*wanted);
            *wanted -= 1;
            let (follower, own) =
                (olds.get(at + 1).copied().flatten(), marks(&self.before.code[self.old[at]]));
            let mut options = (places.iter().copied())
                .take(surplus.map_or(1, |surplus| surplus.min(LOOKALIKES) + 1))
                .filter(|&place| marks(&self.after.code[self.new[place]]) == own);
            let is_followed = |&place: &usize| follower.is_some() && news.get(place + 1).copied() == follower;
            // Where the output has fewer than the input, this may be the one that went.
            let fallback = options.clone().next().filter(|&place| surplus.is_some() || place == next);
            if let Some(place) = options.find(is_followed).or(fallback) {
                anchors.push((at, place));
                next = place + 1;
            }
        }
        anchors
    }

    fn pair_between(&self, mut old: &[InstId], mut new: &[InstId], items: &mut Vec<Item>) {
        while !old.is_empty() {
            let batch = &old[..old.len().min(BATCH)];
            let pairs = self.best_pairs(batch, &new[..new.len().min(BATCH * MOST_PER_INSTRUCTION)]);
            // The last of a batch may have taken what belongs to the next.
            let settled = if batch.len() == old.len() { batch.len() } else { BATCH / 2 };
            let mut taken = 0;
            for (at, &id) in batch[..settled].iter().enumerate() {
                // One that went stands below the code that took its place.
                let end = pairs[at..].iter().find_map(|&place| place);
                let end = end.unwrap_or(if settled == old.len() { new.len() } else { taken });
                let is_shared = pairs[at].is_none() && at + 1 < old.len();
                let share = || share_of(self.before, &self.before.code[id], self.after, &new[taken..end]);
                let end = if is_shared { taken + share() } else { end };
                items.extend(new[taken..end].iter().map(|&id| item(None, Some(id))));
                items.push(item(Some(id), pairs[at].map(|place| new[place])));
                taken = end + usize::from(pairs[at].is_some());
            }
            (old, new) = (&old[settled..], &new[taken..]);
        }
        items.extend(new.iter().map(|&id| item(None, Some(id))));
    }

    /// For each of `old`, its place in `new`: the pairing in order that is the most alike in all.
    fn best_pairs(&self, old: &[InstId], new: &[InstId]) -> Vec<Option<usize>> {
        let score = |a: usize, b: usize| likeness(&self.before.code[old[a]], &self.after.code[new[b]]);
        let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
        for (a, b) in (0..old.len()).rev().flat_map(|a| (0..new.len()).rev().map(move |b| (a, b))) {
            best[a][b] = best[a + 1][b].max(best[a][b + 1]).max(best[a + 1][b + 1] + score(a, b));
        }
        let mut from = 0;
        let place = |a: usize| {
            let is_best = |&b: &usize| score(a, b) > 0 && best[a + 1][b + 1] + score(a, b) == best[a][from];
            // An address that is built in steps ends in the instruction that wanted it.
            let is_access = self.before.code[old[a]].is(Traits::LOAD | Traits::STORE);
            let found =
                if is_access { (from..new.len()).find(is_best) } else { (from..new.len()).rfind(is_best) };
            found.inspect(|place| from = place + 1)
        };
        (0..old.len()).map(place).collect()
    }
}

fn item(old: Option<InstId>, new: Option<InstId>) -> Item {
    Item { old, new, is_unchanged: false, role: Role::Original, owner: None }
}

/// Zero if `old` cannot have become `new`.
fn likeness(old: &Inst, new: &Inst) -> u32 {
    if old.is(Traits::RETURN) && new.is(Traits::RETURN) {
        return 1;
    }
    let kind = |inst: &Inst| inst.traits & (Traits::LOAD | Traits::STORE);
    let is_same_opcode = old.opcode == new.opcode;
    let is_same_access = !kind(old).is_empty() && kind(old) == kind(new);
    if old.stage != new.stage || !(is_same_opcode || is_same_access) {
        return 0;
    }
    let first = |inst: &Inst| inst.regs().find_map(|operand| Some((operand.physical()?, operand.is_def())));
    let has_result =
        |inst: &Inst| inst.regs().next().is_some_and(|first| first.is_def() && !first.is_implicit());
    if has_result(old)
        && old.frame_operands().next().is_some()
        && first(old) != first(new)
        && kind(old).is_empty()
    {
        return 0;
    }
    let is_same_object = object_in_memory(old).is_some_and(|name| object_in_memory(new) == Some(name));
    let evidence = [
        (is_same_opcode, 2),
        (first(old).is_some() && first(old) == first(new), 4),
        (!old.memory.is_empty() && old.memory == new.memory, 4),
        (is_same_object, 2),
    ];
    evidence.into_iter().filter_map(|(holds, weight)| holds.then_some(weight)).sum()
}
