//! Takes the machine through one block, telling the input's instructions from inserted ones.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::execute::{Deed, Step};
use super::lanes::Mask;
use super::layout::Owner;
use super::listing::Draft;
use super::machine::Machine;
use super::pairing::{Matcher, Pairing};
use super::{Kind, Severity, Side};
use crate::Pass;
use crate::check::semantics::{Effect, Term};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::mir::{Inst, Operand, Traits};
use crate::regs::UnitSet;

/// How far ahead to look for a better match than an inserted instruction that happens to read the same.
const LOOKAHEAD: usize = 64;

/// Does nothing when it runs, and the pass may add, change or drop it.
fn is_inert(inst: &Inst) -> bool {
    inst.is(Traits::DEBUG) || inst.is_call_frame() || inst.opcode == "CFI_INSTRUCTION"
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
}

impl Machine<'_> {
    /// Gives, for each instruction of the output, the input's that it is or replaces.
    pub(super) fn run_block(&mut self, block: BlockId) -> Vec<Option<InstId>> {
        let (mut inputs, outputs) = (self.input.block(block), self.output.block(block));
        self.virtuals.clear();
        let mut gap = self.cross_gap(&mut inputs);
        let (mut has_branched, mut trusted) = (false, self.findings.len());
        let mut origins = Vec::with_capacity(outputs.len());
        for (at, &id) in outputs.iter().enumerate() {
            let next =
                inputs.first().and_then(|&next| Some((next, self.recognise(next, &outputs[at..], &gap)?)));
            if let Some((next, pairing)) = next {
                self.run_original(next, id, &pairing);
                has_branched |= self.input.inst(next).is(Traits::TERMINATOR);
                origins.push(Some(next));
                (inputs, trusted) = (&inputs[1..], self.findings.len());
                gap = self.cross_gap(&mut inputs);
            } else if is_inert(self.output.inst(id)) {
                origins.push(self.claim_inert(id, &mut gap));
            } else {
                if has_branched {
                    self.give_up(id, "is inserted below a branch, so it runs on some of the ways out only");
                }
                if self.output.inst(id).is(Traits::RETURN) && !self.only_returns_after(block, inputs) {
                    self.give_up(id, "returns where the input goes on");
                }
                let deeds = self.run_inserted(id, &|object| gap.spills.contains(&object), &gap.results);
                origins.push(self.claim_deed(&deeds, &mut gap));
            }
        }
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
        let [next] = self.input.func.code[block].successors[..] else { return false };
        let mut onward = rest.iter().chain(self.input.block(next)).map(|&id| self.input.inst(id));
        onward
            .find(|inst| !is_inert(inst) && inst.traits & Traits::CONTROL != Traits::JUMP)
            .is_some_and(|inst| inst.traits & Traits::CONTROL == Traits::EXIT)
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
                }
            } else if let Some(effects) = self.replaceable(id) {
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

    pub(super) fn replaceable(&self, id: InstId) -> Option<Vec<Effect>> {
        let view = self.input.view(id);
        let is_replaced = match self.pass {
            Pass::PrologEpilog => view.inst.frame_operands().next().is_some(),
            Pass::PostRaPseudos => view.inst.opcode == "COPY",
            Pass::ScavengerTest => false,
        };
        (is_replaced && view.inst.bundle.is_empty()).then(|| self.semantics.replaceable(view))?
    }

    fn pair(&self, before: InstId, after: InstId) -> Option<Pairing> {
        let matcher = Matcher {
            semantics: self.semantics,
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
        let looks_inserted = if pairing.addresses.is_empty() {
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
        let (address, size) = match effects.first() {
            Some(Effect::Store { address, size, .. }) => (address, *size),
            Some(Effect::Set(_, Term::Load(address, size))) => (address.as_ref(), *size),
            // It computes, so it may be a step towards the address.
            _ => return self.abi.lanes.is_some(),
        };
        match self.uniform_address(address, step).map(|address| self.layout.owner(address, size)) {
            Some(Owner::Save | Owner::Added) => true,
            Some(Owner::Input(object)) => gap
                .owed
                .iter()
                .any(|&(owing, _)| self.input.inst(owing).operands.contains(&Operand::Frame(object))),
            _ => false,
        }
    }

    pub(super) fn run_inserted(
        &mut self,
        id: InstId,
        spills: &dyn Fn(ObjectId) -> bool,
        results: &UnitSet,
    ) -> Vec<Deed> {
        let view = self.output.view(id);
        let effects = match view.inst.opcode.as_str() {
            "KILL" | "IMPLICIT_DEF" => Some(Vec::new()),
            _ => self.semantics.effects(view).filter(|_| view.inst.bundle.is_empty()),
        };
        let Some(effects) = effects else {
            self.give_up(id, "is not in the input, and the checker does not know what it does");
            return Vec::new();
        };
        self.check_range(id);
        let mask = self.mask().unwrap_or_else(|| {
            self.give_up(
                id,
                &format!("runs under an {} mask that the checker cannot follow", self.mask_name()),
            );
            Mask::Active
        });
        let deeds = self.execute(&effects, Step { side: Side::Output, id, mask }, spills);
        for reg in deeds.iter().filter_map(Deed::register) {
            if !results.covers(self.regs.units(reg)) {
                self.check_temporary(id, reg);
            }
        }
        deeds
    }

    fn claim_inert(&self, id: InstId, gap: &mut Gap) -> Option<InstId> {
        let inst = self.output.inst(id);
        let is_same = |&other: &InstId| {
            let other = self.input.inst(other);
            other.opcode == inst.opcode
                && (inst.opcode != "CFI_INSTRUCTION" || other.operands == inst.operands)
        };
        let at = gap.inert.iter().take(LOOKAHEAD).position(is_same)?;
        gap.inert.remove(at)
    }

    fn claim_deed(&self, deeds: &[Deed], gap: &mut Gap) -> Option<InstId> {
        let pays = |owed: Deed, done: Deed| match (owed, done) {
            (Deed::Set(reg, want), Deed::Set(other, have)) => {
                reg == other && self.values.agree_where_active(want, have)
            }
            (Deed::Saved(object, _), Deed::Stored(address)) => {
                self.layout.owner(address, 1) == Owner::Input(object)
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
        gap.owed.drain(..=at).next_back().map(|(id, _)| id)
    }
}
