//! The two programs under way: their registers, and the findings so far.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::groups::Groups;
use super::lanes::{Case, Mask};
use super::layout::{Layout, Placement};
use super::listing::{Draft, Listing};
use super::numbering::Numbering;
use super::stack::Descent;
use super::state::{Cell, State};
use super::unwind::{Rules, is_directive};
use super::value::{Node, Value, Values};
use super::{Finding, Kind, MOST_FINDINGS, Rule, Severity, Side, Skipped};
use crate::Pass;
use crate::check::semantics::{Abi, Effect, Semantics};
use crate::ids::{InstId, ObjectId};
use crate::input::Setup;
use crate::mir::{ObjectKind, Stage, Traits, VirtualId};
use crate::regs::{Reg, RegFile, Unit, UnitSet};

/// What is remembered only to explain a finding.
#[derive(Default)]
pub(super) struct History {
    /// For each value, the last inserted instruction that destroyed a copy of it.
    pub(super) destroyed: FxHashMap<Value, InstId>,
    /// Better than that, where it is known: the one that made the loss final.
    pub(super) culprits: FxHashMap<Value, InstId>,
    /// Reloads from an emergency slot under another mask than the save's, with both masks.
    pub(super) mismatched_reloads: FxHashMap<InstId, (Mask, Mask)>,
    /// Each with the mask that it ran under.
    pub(super) emergency_stores: FxHashMap<InstId, Mask>,
    /// The first instruction of the input that overwrites a frame or base pointer.
    pub(super) lost_pointer: Option<(InstId, Reg)>,
    pub(super) emergency_slots: FxHashSet<Value>,
    /// Inserted instructions that are not understood, but whose results owe nothing to the input's values.
    pub(super) blind: FxHashSet<InstId>,
    /// Where the output's accesses put its objects, while that is sought.
    pub(super) sightings: Vec<(ObjectId, Value)>,
    /// The instructions before which the unwind information is false, with why.
    pub(super) false_rules: Vec<(InstId, String)>,
    pub(super) has_false_call: bool,
    /// The unwind rules before each instruction at which they may have changed.
    pub(super) unwinding: FxHashMap<InstId, Rc<Rules>>,
    /// The frame is realigned, or has room for vectors.
    pub(super) has_uneven_frame: bool,
}

pub(super) struct Machine<'a> {
    pub(super) input: &'a Listing<'a>,
    pub(super) output: &'a Listing<'a>,
    pub(super) regs: &'static RegFile,
    pub(super) groups: &'a Groups,
    pub(super) semantics: &'a Semantics,
    pub(super) abi: &'a Abi,
    pub(super) pass: Pass,
    /// The IR promises that no return is reached, so nothing is owed to the caller.
    pub(super) never_returns: bool,
    pub(super) has_unwind_table: bool,
    /// It is meant to be true between calls too.
    pub(super) promises_exact_unwinding: bool,
    /// What the instructions name whose semantics leave something unchecked.
    pub(super) unchecked_units: UnitSet,
    pub(super) classes: FxHashMap<&'static str, Option<UnitSet>>,
    /// Why the unwind information was false at the last instruction, while that must still hold.
    pub(super) last_falsehood: Option<Option<String>>,
    pub(super) descent: Descent,
    /// The state in which an exception leaves this block.
    pub(super) thrown: Option<State>,
    pub(super) layout: Layout<'a>,
    pub(super) values: Values,
    pub(super) entry: State,
    pub(super) state: State,
    /// The input's virtual registers, which live within one block.
    pub(super) virtuals: FxHashMap<VirtualId, Value>,
    pub(super) history: History,
    /// Off in unreachable blocks.
    pub(super) is_reporting: bool,
    /// Something was not understood, so the states no longer describe the output.
    pub(super) is_lost: bool,
    pub(super) findings: Vec<Finding>,
    pub(super) skipped: Vec<Skipped>,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        (input, output, groups): (&'a Listing<'a>, &'a Listing<'a>, &'a Groups),
        semantics: &'a Semantics,
        setup: &Setup<'_>,
        witness: (Numbering, Placement),
        mut values: Values,
    ) -> Self {
        let (abi, regs) = (&semantics.abi, input.func.regs());
        let layout = Layout::new((input.func, output.func), abi, witness, &mut values);
        let cell = |unit| {
            let value = values.atom(Node::Entry(unit));
            Cell { unit, want: value, have: value, writer: None }
        };
        let cells = units_that_matter(input, output, abi).iter().map(cell).collect();
        let state =
            State { cells, unwind: Rules::on_entry(abi.sp, abi.offsets_from).into(), ..State::default() };
        let directives =
            || output.func.code.all_insts().map(|id| output.inst(id)).filter(|inst| is_directive(inst));
        let mut machine = Self {
            input,
            output,
            regs,
            groups,
            semantics,
            abi,
            pass: setup.pass,
            never_returns: setup.signature.has("noreturn"),
            has_unwind_table: abi.sp.is_some()
                && directives().next().is_some()
                && abi.lanes.is_none()
                && !abi.return_restores,
            promises_exact_unwinding: setup.signature.value("uwtable").is_some_and(|kind| kind != "sync")
                || directives().any(|inst| inst.stage == Stage::Destroy),
            unchecked_units: UnitSet::default(),
            classes: FxHashMap::default(),
            descent: Descent::default(),
            last_falsehood: None,
            thrown: None,
            layout,
            values,
            entry: state.clone(),
            state,
            virtuals: FxHashMap::default(),
            history: History::default(),
            is_reporting: true,
            is_lost: false,
            findings: Vec::new(),
            skipped: Vec::new(),
        };
        machine.place_stack();
        machine.layout.argument_areas = machine.argument_areas();
        machine
    }

    /// The fixed objects below SP on entry that the input does more with than read.
    fn argument_areas(&self) -> Vec<ObjectId> {
        let (code, frame) = (&self.input.func.code, &self.input.func.frame);
        let is_below = |&id: &ObjectId| {
            frame[id].fixed
                && frame[id].offset + self.abi.offsets_from < 0
                && frame[id].kind == ObjectKind::Default
        };
        let is_real = |&id: &InstId| {
            let is_opaque = |effect: &Effect| matches!(effect, Effect::Unchecked(_));
            code[id].frame_operands().any(|(_, object)| is_below(&object))
                && code[id].traits & (Traits::LOAD | Traits::STORE) != Traits::LOAD
                && !code[id].is(Traits::DEBUG)
                && !self.replaceable(id).is_some_and(|effects| effects.iter().any(is_opaque))
        };
        let is_used = frame.ids().any(|id| is_below(&id)) && code.all_insts().any(|id| is_real(&id));
        frame.ids().filter(|id| is_used && is_below(id) && self.abi.chain == 0).collect()
    }

    pub(super) fn skip(&mut self, rule: Rule, why: &str) {
        if self.is_reporting && !self.skipped.iter().any(|known| known.rule == rule && known.why == why) {
            self.skipped.push(Skipped { rule, why: why.into() });
        }
    }

    /// Writes SP as a multiple of its alignment, so that shifting it there and back is exact.
    fn place_stack(&mut self) {
        let Some(sp) = self.abi.sp.filter(|_| !self.abi.is_kernel) else { return };
        let unit = 1 << self.abi.scale;
        let origin = self.values.atom(Node::Origin);
        let origin =
            self.values.scale(origin, if self.abi.origin.is_some() { self.abi.align * unit } else { 0 });
        let stack = self.values.scale(self.layout.entry, unit);
        let start = self.values.add(stack, origin);
        for (reg, value) in self.abi.origin.map(|reg| (reg, origin)).into_iter().chain([(sp, start)]) {
            self.set(Side::Input, reg, value, Mask::ALL);
            self.set(Side::Output, reg, value, Mask::ALL);
        }
        self.entry = self.state.clone();
    }

    pub(super) fn is_vector(&self, unit: Unit) -> bool {
        self.abi.lanes.as_ref().is_some_and(|lanes| lanes.units.contains(unit))
    }

    pub(super) fn unit(&mut self, side: Side, unit: Unit) -> Value {
        match (self.state.cell(unit), side) {
            (Some(cell), Side::Input) => cell.want,
            (Some(cell), Side::Output) => cell.have,
            (None, _) => self.values.atom(Node::Entry(unit)),
        }
    }

    pub(super) fn get(&mut self, side: Side, reg: Reg) -> Value {
        let parts: Vec<Value> = self.regs.units(reg).iter().map(|&unit| self.unit(side, unit)).collect();
        self.values.zip(&parts, Values::compose)
    }

    pub(super) fn on_entry(&mut self, reg: Reg) -> Value {
        let value = |&unit| {
            self.entry.cell(unit).map_or_else(|| self.values.atom(Node::Entry(unit)), |cell| cell.have)
        };
        let parts: Vec<Value> = self.regs.units(reg).iter().map(value).collect();
        self.values.compose(&parts)
    }

    /// The mask applies to vector registers only.
    pub(super) fn set(&mut self, side: Side, reg: Reg, value: Value, mask: Mask) {
        let units = self.regs.units(reg);
        for (at, &unit) in units.iter().enumerate() {
            let part = self.values.zip(&[value], |values, whole| values.part(whole[0], at, units.len()));
            let old = self.unit(side, unit);
            let new = if self.is_vector(unit) { self.values.select(mask, part, old) } else { part };
            match (self.state.cell_mut(unit), side) {
                (Some(cell), Side::Input) => cell.want = new,
                (Some(cell), Side::Output) => cell.have = new,
                (None, _) => {}
            }
        }
    }

    /// The lanes that the output has switched on, if that is known.
    pub(super) fn mask(&mut self) -> Option<Mask> {
        let Some(lanes) = &self.abi.lanes else { return Some(Mask::ALL) };
        let (want, have) = (self.get(Side::Input, lanes.mask), self.get(Side::Output, lanes.mask));
        let unused = 64 - lanes.count;
        match have.as_constant() {
            _ if have == want => Some(Mask::Active),
            Some(bits) => Some(Mask::Fixed(bits << unused >> unused)),
            None => (have == self.values.not(want)).then_some(Mask::Inactive),
        }
    }

    /// The address that a value of the stack pointer stands for.
    pub(super) fn address_in(&mut self, pointer: Value) -> Value {
        let origin = self.abi.origin.map_or(Value::constant(0), |reg| self.get(Side::Output, reg));
        let scaled = self.values.subtract(pointer, origin);
        self.values.shift_right(scaled, self.abi.scale)
    }

    pub(super) fn last_writer(&self, reg: Reg) -> Option<InstId> {
        self.regs.units(reg).iter().find_map(|&unit| self.state.cell(unit)?.writer)
    }

    /// Remembers that `id` replaces `old` with `new`.
    pub(super) fn note_destroyed(&mut self, id: InstId, old: Value, new: Value) {
        if !self.is_reporting {
            return;
        }
        for case in Case::all(self.values.width(old).max(self.values.width(new))) {
            let gone = self.values.at(old, case);
            if gone != self.values.at(new, case) && gone.as_constant().is_none() {
                self.history.destroyed.extend(self.values.pieces(gone).into_iter().map(|piece| (piece, id)));
            }
        }
    }

    /// Reports something about the output. The words are only put together if they are needed.
    pub(super) fn report(&mut self, draft: Draft, message: impl FnOnce(&Self) -> String) {
        if self.has_room(draft.severity()) {
            let finding = self.output.cite(draft, message(self));
            if !self.findings.contains(&finding) {
                self.findings.push(finding);
            }
        }
    }

    pub(super) fn has_room(&self, severity: Severity) -> bool {
        self.is_reporting
            && self.findings.iter().filter(|known| known.severity == severity).count() < MOST_FINDINGS
    }

    /// Reports an inserted instruction whose effect is unknown. `why` follows its quotation.
    pub(super) fn give_up(&mut self, id: InstId, why: &str) {
        self.report(Draft::new(Kind::UnknownInstruction).writer(id), |m| {
            format!("{} {why}.", m.output.quote(id))
        });
    }

    /// As [`give_up`](Self::give_up), where nothing that follows can be trusted either.
    pub(super) fn lose_track(&mut self, id: InstId, why: &str) {
        self.is_lost |= self.is_reporting;
        self.give_up(id, why);
    }

    pub(super) fn mask_name(&self) -> &'static str {
        self.abi.lanes.as_ref().map_or("", |lanes| lanes.name)
    }
}

/// All other units keep their values from entry, in both programs.
fn units_that_matter(input: &Listing<'_>, output: &Listing<'_>, abi: &Abi) -> UnitSet {
    let regs = input.func.regs();
    let owed = regs.units_of(abi.preserved.iter().chain(&abi.link).copied());
    let mask = abi.lanes.as_ref().map(|lanes| lanes.mask);
    let mut units = regs.units_of([abi.sp, abi.origin, mask].into_iter().flatten());
    // An instruction can move a range of saved registers that it does not name. Lanes' files are too
    // large to follow whole, and have no such instruction.
    if abi.lanes.is_none() {
        units.add(&owed);
        units.add(&regs.units_of(abi.scratch.iter().chain(&abi.shadow_stack).copied()));
    }
    for func in [input.func, output.func] {
        units.add(&func.named_units());
        for inst in func.code.all_insts().flat_map(|id| func.code[id].members()) {
            inst.masks().for_each(|mask| units.add(&owed.without(&owed.without(&regs.mask(mask).clobbered))));
        }
    }
    units
}
