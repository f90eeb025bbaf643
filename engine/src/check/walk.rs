//! Takes the machine through one block, telling the input's instructions from inserted ones.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::detour::Course;
use super::execute::{Deed, Step};
use super::lanes::Mask;
use super::layout::{Owner, Placement};
use super::listing::Draft;
use super::machine::Machine;
use super::pairing::{Matcher, Pairing};
use super::stack::Descent;
use super::unwind::is_directive;
use super::{Kind, Severity, Side};
use crate::Pass;
use crate::check::semantics::{Effect, Term};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::mir::{Flags, Inst, Operand, Traits};
use crate::regs::UnitSet;

/// How far ahead to look for a better match than an inserted instruction that happens to read the same.
const LOOKAHEAD: usize = 64;

/// Does nothing when it runs, and the pass may add, change or drop it.
pub(super) fn is_inert(inst: &Inst) -> bool {
    // Some machines had markers for call frames only in earlier releases.
    let is_marker = inst.is_call_frame() || inst.opcode.starts_with("ADJCALLSTACK");
    inst.is(Traits::DEBUG) || is_marker || is_directive(inst)
}

/// The input's instructions since the last one that was found in the output.
#[derive(Default)]
struct Gap {
    inert: VecDeque<InstId>,
    /// The last thing that each replaced instruction did, until the output does it too.
    owed: VecDeque<(InstId, Deed)>,
    spills: FxHashSet<ObjectId>,
    /// What the replaced instructions write, which their replacements may write too.
    results: UnitSet,
    /// Objects whose address is made while they lie beyond SP. It may be on its way to becoming SP.
    exposed: Vec<(InstId, ObjectId)>,
}

impl Machine<'_> {
    /// Gives, for each instruction of the output, the input's that it is or replaces.
    pub(super) fn run_block(&mut self, block: BlockId) -> Vec<Option<InstId>> {
        let (mut inputs, mut course) = (self.input.block(block), Course::new(self, block));
        self.virtuals.clear();
        (self.descent, self.thrown, self.last_falsehood) = (Descent::default(), None, None);
        let mut gap = self.cross_gap(&mut inputs);
        let (mut has_branched, mut trusted) = (false, self.findings.len());
        let (mut origins, mut at, mut shown) = (vec![None; course.insts.len()], 0, None);
        loop {
            if let Some(onward) = self.follow(&mut course, at) {
                at = onward;
                continue;
            }
            let Some(&id) = course.insts.get(at) else { break };
            if self.has_unwind_table && shown.as_ref() != Some(&self.state.unwind) {
                self.history.unwinding.insert(id, Rc::clone(shown.insert(Rc::clone(&self.state.unwind))));
            }
            let next = inputs.first().filter(|_| course.is_on_all_paths());
            let next = next.and_then(|&next| Some((next, self.recognise(next, &course.insts[at..], &gap)?)));
            origins[at] = if let Some((next, pairing)) = next {
                self.close_gap(&gap);
                self.check_unwind_before(id, true);
                self.run_original(next, id, &pairing);
                has_branched |= self.input.inst(next).is(Traits::TERMINATOR);
                (inputs, trusted, self.descent) = (&inputs[1..], self.findings.len(), Descent::default());
                gap = self.cross_gap(&mut inputs);
                Some(next)
            } else if is_inert(self.output.inst(id)) {
                self.run_added(id);
                self.claim_inert(id, &mut gap)
            } else {
                if has_branched {
                    self.lose_track(
                        id,
                        "is inserted below a branch, so it runs on some of the ways out only",
                    );
                }
                if self.output.inst(id).is(Traits::RETURN) && !self.only_returns_after(block, inputs) {
                    self.lose_track(id, "returns where the input goes on");
                }
                let deeds = self.run_inserted(id, &|object| gap.spills.contains(&object), &gap.results);
                self.claim_deed(id, &deeds, &mut gap)
            };
            at += 1;
        }
        self.close_gap(&gap);
        if let Some(&missing) = inputs.first().filter(|_| self.is_reporting) {
            self.is_lost = true;
            // All that follows the first stranger was taken for inserted, which it may not be.
            self.findings.truncate(trusted + 1);
            if self.has_room(Severity::Unverified) {
                let message =
                    format!("The input's {} has no counterpart in the output.", self.input.quote(missing));
                self.findings.push(self.input.cite(Draft::new(Kind::Unmatched).reader(missing), message));
            }
        }
        self.note_stack_level();
        origins
    }

    /// Whether all that the input has left to do, from `rest` of `block`, is to reach a return.
    fn only_returns_after(&self, block: BlockId, rest: &[InstId]) -> bool {
        let next = if let [next] = self.input.func.code[block].successors[..] {
            self.input.block(next)
        } else {
            &[]
        };
        let mut onward = rest.iter().chain(next).map(|&id| self.input.inst(id));
        onward
            .find(|inst| !is_inert(inst) && inst.traits & Traits::CONTROL != Traits::JUMP)
            .is_some_and(|inst| inst.is(Traits::RETURN))
    }

    /// Runs the input up to the next instruction that must be in the output.
    fn cross_gap(&mut self, inputs: &mut &[InstId]) -> Gap {
        let mut gap = Gap::default();
        while let Some((&id, rest)) = inputs.split_first() {
            let inst = self.input.inst(id);
            if is_inert(inst) {
                gap.inert.push_back(id);
                if inst.is_call_frame() {
                    let size = inst.offset_at(0).ok().filter(|_| inst.is(Traits::CALL_FRAME_SETUP));
                    self.state.arguments = size.unwrap_or(0);
                    let popped = inst.offset_at(1).ok().filter(|_| size.is_none() && !self.abi.grows_up);
                    self.raise_sp(popped.filter(|&bytes| bytes < i32::MAX.into()).unwrap_or(0).max(0));
                }
            } else if let Some(effects) = self.replaceable(id).or_else(|| self.unfollowed(id)) {
                if effects.iter().any(|effect| matches!(effect, Effect::Unchecked(_))) {
                    gap.spills.extend(inst.frame_operands().map(|(_, object)| object));
                }
                let deeds =
                    self.execute(&effects, Step { side: Side::Input, id, mask: Mask::Active }, &|_| false);
                gap.results.add(&self.regs.units_of(deeds.iter().filter_map(Deed::register)));
                if let Some(&deed) = deeds.last() {
                    gap.owed.push_back((id, deed));
                    gap.spills.extend(if let Deed::Saved(object, _) = deed { Some(object) } else { None });
                }
            } else {
                break;
            }
            *inputs = rest;
        }
        gap
    }

    fn close_gap(&mut self, gap: &Gap) {
        gap.exposed.iter().for_each(|&(id, object)| self.check_protected(id, object));
        for &(_, deed) in gap.owed.iter() {
            if let Deed::Set(reg, want) = deed
                && self.layout.placement == Placement::Sought
                && self.get(Side::Input, reg) == want
            {
                let have = self.get(Side::Output, reg);
                self.note_sighting(want, have);
            }
        }
    }

    pub(super) fn replaceable(&self, id: InstId) -> Option<Vec<Effect>> {
        let view = Some(self.input.view(id)).filter(|view| view.inst.bundle.is_empty())?;
        match self.pass {
            Pass::PrologEpilog => self.semantics.replaceable(view),
            Pass::PostRaPseudos if view.inst.opcode == "COPY" => self.semantics.copied(view),
            _ => None,
        }
    }

    /// An instruction whose frame index has no known meaning may become anything.
    fn unfollowed(&mut self, id: InstId) -> Option<Vec<Effect>> {
        let view =
            Some(self.input.view(id)).filter(|view| view.has_frame_index() && view.inst.bundle.is_empty())?;
        (self.pass == Pass::PrologEpilog && self.semantics.addressing(view, view.inst).is_none())
            .then_some(())?;
        if self.has_room(Severity::Unverified) {
            let message =
                format!("The checker does not know how {} forms its address.", self.input.quote(id));
            self.findings.push(self.input.cite(Draft::new(Kind::UnknownInstruction).reader(id), message));
        }
        let results = view.inst.physical_regs().filter(|(_, operand)| operand.is_def());
        let lost = results.map(|(reg, _)| Effect::Set(reg, Term::Garbage));
        Some(lost.chain([Effect::Unchecked("how some instructions form their addresses".into())]).collect())
    }

    fn pair(&self, before: InstId, after: InstId) -> Option<Pairing> {
        let matcher = Matcher {
            semantics: self.semantics,
            groups: self.groups,
            layout: &self.layout,
            eliminates: self.pass == Pass::PrologEpilog,
        };
        matcher.pair(self.input.view(before), self.output.view(after))
    }

    /// Whether the first of `outputs` is the input's `next`. An inserted instruction can look just
    /// like it, so where the values say otherwise there may be a better reading. Every reading is
    /// checked in full, so a poor choice can cost a proof but never forge one.
    fn recognise(&mut self, next: InstId, outputs: &[InstId], gap: &Gap) -> Option<Pairing> {
        let (&id, later) = outputs.split_first()?;
        let pairing = self.pair(next, id)?;
        let Some(effects) = self.semantics.effects(self.output.view(id)).filter(|_| !pairing.is_folded)
        else {
            return Some(pairing);
        };
        let is_allocated = |inst: &Inst| inst.regs().any(|operand| operand.flags.contains(Flags::RENAMABLE));
        let looks_inserted = if is_allocated(self.input.inst(next)) && !is_allocated(self.output.inst(id)) {
            let is_closer =
                |&twin: &InstId| is_allocated(self.output.inst(twin)) && self.pair(next, twin).is_some();
            later.iter().take(LOOKAHEAD).any(is_closer)
        } else if pairing.addresses.is_empty() {
            !self.reads_agree(&pairing)
        } else {
            // A spill above the prologue misses its slot, but still names it.
            let memory = &self.output.inst(id).memory;
            let names_a_slot = memory.contains("%stack.") && self.input.inst(next).memory.is_empty();
            self.wrong_address(next, id, &pairing).is_some()
                && (names_a_slot || self.uses_own_slot(id, &effects, gap))
        };
        let is_inserted =
            looks_inserted && later.iter().take(LOOKAHEAD).any(|&twin| self.pair(next, twin).is_some());
        (!is_inserted).then_some(pairing)
    }

    /// Whether an instruction loads or stores where the pass has business of its own.
    fn uses_own_slot(&mut self, id: InstId, effects: &[Effect], gap: &Gap) -> bool {
        let step = Step { side: Side::Output, id, mask: self.mask().unwrap_or(Mask::Active) };
        let (address, size) = match effects.last() {
            Some(Effect::Store { address, size, .. }) => (address, *size),
            Some(Effect::Set(_, term)) if let Some(loaded) = term.loaded() => loaded,
            // It computes, so it may be a step towards the address.
            _ => return self.abi.lanes.is_some(),
        };
        match self
            .uniform_address(address, step)
            .map(|address| self.layout.owner(address, size, &mut self.values))
        {
            Some(Owner::Save | Owner::Added) => true,
            Some(Owner::Input(object)) => gap
                .owed
                .iter()
                .any(|&(owing, _)| self.input.inst(owing).operands.contains(&Operand::Frame(object))),
            _ => false,
        }
    }

    fn claim_inert(&self, id: InstId, gap: &mut Gap) -> Option<InstId> {
        let inst = self.output.inst(id);
        let is_same = |&other: &InstId| {
            let other = self.input.inst(other);
            other.opcode == inst.opcode && (!is_directive(inst) || other.operands == inst.operands)
        };
        let at = gap.inert.iter().take(LOOKAHEAD).position(is_same)?;
        gap.inert.remove(at)
    }

    fn claim_deed(&mut self, id: InstId, deeds: &[Deed], gap: &mut Gap) -> Option<InstId> {
        let mut pays = |owed: Deed, done: Deed| match (owed, done) {
            (Deed::Set(reg, want), Deed::Set(other, have)) => {
                reg == other && self.values.agree_where_active(want, have)
            }
            (Deed::Saved(object, _), Deed::Stored(address)) => {
                self.layout.owner(address, 1, &mut self.values) == Owner::Input(object)
            }
            (Deed::Saved(object, want), Deed::Set(_, have)) => {
                self.layout.address(object).is_none() && self.values.agree_where_active(want, have)
            }
            _ => false,
        };
        let at = gap
            .owed
            .iter()
            .take(LOOKAHEAD)
            .position(|&(_, owed)| deeds.iter().any(|&done| pays(owed, done)))?;
        let (paid, _) = gap.owed.drain(..=at).next_back()?;
        for (_, object) in self.input.inst(paid).frame_operands() {
            gap.exposed.extend(self.exposure_of(object).map(|_| (id, object)));
        }
        Some(paid)
    }
}
