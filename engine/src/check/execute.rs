//! Runs an instruction's effects on one of the two programs.

use super::lanes::{Case, Mask};
use super::layout::Owner;
use super::listing::Draft;
use super::machine::Machine;
use super::state::{Purpose, Stored};
use super::value::{Node, Value, Values};
use super::{Kind, Side};
use crate::Pass;
use crate::check::semantics::{Effect, SlotPart, Term};
use crate::ids::{InstId, ObjectId};
use crate::mir::Stage;
use crate::regs::Reg;

/// The instruction that is being run.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) side: Side,
    /// In the function of `side`.
    pub(super) id: InstId,
    pub(super) mask: Mask,
}

/// A value that was put somewhere. The checker pairs the input's with the output's, to tell which
/// inserted instruction replaces which of the input.
#[derive(Clone, Copy)]
pub(super) enum Deed {
    Set(Reg, Value),
    Stored(Value),
    Saved(ObjectId, Value),
}

impl Deed {
    pub(super) fn register(&self) -> Option<Reg> {
        if let Self::Set(reg, _) = *self { Some(reg) } else { None }
    }
}

/// Evaluating.
impl Machine<'_> {
    pub(super) fn evaluate(&mut self, term: &Term, step: Step) -> Value {
        let garbage = self.garbage(step, 0);
        match term {
            Term::Const(constant) => Value::constant(*constant),
            Term::Reg(reg) => self.get(step.side, *reg),
            Term::Object(object) => self.object(*object, step),
            Term::Add(a, b) => self.apply(&[a, b], step, |values, x| values.add(x[0], x[1])),
            Term::Mul(a, b) => {
                self.apply(&[a, b], step, |values, x| match (x[0].as_constant(), x[1].as_constant()) {
                    (_, Some(factor)) => values.scale(x[0], factor),
                    (Some(factor), _) => values.scale(x[1], factor),
                    _ => garbage,
                })
            }
            Term::ShiftRight(a, bits) => self.apply(&[a], step, |values, x| values.shift_right(x[0], *bits)),
            Term::Unscaled(a, bits) => self.apply(&[a], step, |values, x| {
                let shifted = values.shift_right(x[0], *bits);
                if values.scale(shifted, 1 << bits) == x[0] { shifted } else { garbage }
            }),
            Term::Carry(a) => self.apply(&[a], step, |values, x| values.atom(Node::Carry(x[0]))),
            Term::Not(a) => self.apply(&[a], step, |values, x| values.not(x[0])),
            Term::SignExtendWord(a) => self.apply(&[a], step, |_, x| {
                x[0].as_constant().map_or(garbage, |constant| Value::constant(i64::from(constant as i32)))
            }),
            Term::FromFlag(reg) => {
                let flag = self.get(step.side, *reg);
                self.values.atom(Node::Bit(flag))
            }
            Term::ToFlag(a) => self.apply(&[a], step, |values, x| match values.bare(x[0]) {
                Some(&Node::Bit(flag)) => flag,
                _ => garbage,
            }),
            Term::Load(address, size) => self.load(address, *size, step).unwrap_or(garbage),
            Term::Lane(reg, lane) => {
                let vector = self.get(step.side, *reg);
                let both = [true, false].map(|active| self.values.at(vector, Case { lane: *lane, active }));
                if both[0] == both[1] { self.scalar(both[0], *lane) } else { garbage }
            }
            Term::FirstActiveLane(a) => {
                let vector = self.evaluate(a, step);
                self.values.uniform(vector, step.mask).map_or(garbage, |value| self.scalar(value, usize::MAX))
            }
            Term::Saved(part) => {
                let key = self.slot_key(*part);
                self.state.slots.get(&key).copied().unwrap_or(key.1)
            }
            Term::Garbage => garbage,
        }
    }

    fn apply(
        &mut self,
        terms: &[&Term],
        step: Step,
        apply: impl FnMut(&mut Values, &[Value]) -> Value,
    ) -> Value {
        let inputs: Vec<Value> = terms.iter().map(|term| self.evaluate(term, step)).collect();
        self.values.zip(&inputs, apply)
    }

    fn garbage(&mut self, step: Step, tag: u32) -> Value {
        match step.side {
            Side::Input => Value::UNDEFINED,
            Side::Output => self.values.atom(Node::Garbage(step.id, tag)),
        }
    }

    fn object(&mut self, object: ObjectId, step: Step) -> Value {
        match step.side {
            Side::Output => self.layout.output_address(object).unwrap_or_else(|| self.garbage(step, 0)),
            Side::Input => self.layout.address(object).unwrap_or_else(|| {
                self.report(Draft::new(Kind::Unmatched), |m| {
                    format!("The output gives `{}` no place on the stack.", m.input.func.frame[object])
                });
                Value::UNDEFINED
            }),
        }
    }

    /// One lane of a value. What began life in a vector register is another thing in each lane.
    fn scalar(&mut self, value: Value, lane: usize) -> Value {
        let first = match self.values.node(value) {
            Node::Whole(parts) => parts.first().copied().unwrap_or(value),
            _ => value,
        };
        match *self.values.node(first) {
            Node::Entry(unit) | Node::Written(_, unit) if self.is_vector(unit) => {
                self.values.atom(Node::LaneOf(value, lane))
            }
            _ => value,
        }
    }

    fn slot_key(&mut self, part: SlotPart) -> (SlotPart, Value) {
        let address = self.layout.address(part.object).map(|address| address.plus(part.offset));
        (part, address.map_or(Value::UNDEFINED, |address| self.values.atom(Node::Initial(address))))
    }

    pub(super) fn uniform_address(&mut self, address: &Term, step: Step) -> Option<Value> {
        let address = self.evaluate(address, step);
        self.values.uniform(address, step.mask)
    }

    fn load(&mut self, address: &Term, size: i64, step: Step) -> Option<Value> {
        let address = self.uniform_address(address, step).filter(|_| step.side == Side::Output)?;
        let Some(&stored) = self.state.memory.get(&address).filter(|stored| stored.size == size) else {
            return self
                .state
                .overlapping(address, size)
                .is_empty()
                .then(|| self.values.atom(Node::Initial(address)));
        };
        if stored.outlived_mask {
            self.give_up(
                step.id,
                &format!(
                    "reloads a register after the input has changed {}, so its lanes cannot be followed",
                    self.mask_name()
                ),
            );
        }
        let saved_under = self.history.emergency_stores.get(&stored.writer);
        if let Some(&mask) = saved_under.filter(|&&mask| mask != step.mask) {
            self.history.mismatched_reloads.insert(step.id, (mask, step.mask));
        }
        Some(stored.value)
    }
}

/// Changing state.
impl Machine<'_> {
    /// `spills` are the objects that the input is saving to about here, which stores may touch.
    pub(super) fn execute(
        &mut self,
        effects: &[Effect],
        step: Step,
        spills: &dyn Fn(ObjectId) -> bool,
    ) -> Vec<Deed> {
        let mut ready = Vec::new();
        for (tag, effect) in (1..).zip(effects) {
            let (Effect::Set(_, term)
            | Effect::SetAllLanes(_, term)
            | Effect::SetLane(_, _, term)
            | Effect::Store { value: term, .. }
            | Effect::Save(_, term)) = effect;
            let value = self.evaluate(term, step);
            // Two by-products of one instruction are not each other's equal.
            let value = if value == self.garbage(step, 0) { self.garbage(step, tag) } else { value };
            let address = match effect {
                Effect::Store { address, .. } => self.uniform_address(address, step),
                _ => None,
            };
            ready.push((effect, value, address));
        }
        let perform = |(effect, value, address): (&Effect, Value, Option<Value>)| match *effect {
            Effect::Set(reg, _) => Some(self.write(reg, value, step)),
            Effect::SetAllLanes(reg, _) => Some(self.write(reg, value, Step { mask: Mask::ALL, ..step })),
            Effect::SetLane(reg, lane, _) => {
                Some(self.write(reg, value, Step { mask: Mask::Fixed(1 << lane.min(63)), ..step }))
            }
            Effect::Store { size, .. } => self.store(address, size, value, step, spills).map(Deed::Stored),
            Effect::Save(part, _) => {
                let key = self.slot_key(part);
                self.state.slots.insert(key, value);
                Some(Deed::Saved(part.object, value))
            }
        };
        ready.into_iter().filter_map(perform).collect()
    }

    fn write(&mut self, reg: Reg, value: Value, step: Step) -> Deed {
        let old: Vec<Value> =
            self.regs.units(reg).iter().map(|&unit| self.unit(Side::Output, unit)).collect();
        self.set(step.side, reg, value, step.mask);
        if step.side == Side::Output {
            for (&unit, old) in self.regs.units(reg).iter().zip(old) {
                let new = self.unit(Side::Output, unit);
                self.note_destroyed(step.id, old, new);
                if self.history.mismatched_reloads.contains_key(&step.id) {
                    let want = self.unit(Side::Input, unit);
                    let spoiled = self.values.difference(want, new).filter(|case| case.active);
                    self.history.culprits.extend(spoiled.map(|case| (self.values.at(want, case), step.id)));
                }
                self.state.cell_mut(unit).into_iter().for_each(|cell| cell.writer = Some(step.id));
            }
            if self.is_pointer(reg) {
                self.watch_for_realignment(value);
            }
        }
        Deed::Set(reg, value)
    }

    fn watch_for_realignment(&mut self, pointer: Value) {
        if let (None, 0, &[(node, align)]) =
            (self.layout.realigned, pointer.offset, &self.values.terms(pointer)[..])
            && let Node::Floor(unrounded, bits) = *self.values.node(Value { node, offset: 0 })
            && align == 1 << bits
        {
            let (address, unrounded) = (self.address_in(pointer), self.address_in(unrounded));
            self.layout.realign(address, unrounded, align >> self.abi.scale);
        }
    }

    /// Gives the address, if it is on the stack.
    fn store(
        &mut self,
        address: Option<Value>,
        size: i64,
        value: Value,
        step: Step,
        spills: &dyn Fn(ObjectId) -> bool,
    ) -> Option<Value> {
        let id = step.id;
        let owner = match address {
            // The other passes lay out no frame.
            Some(_) if self.pass != Pass::PrologEpilog => Owner::Added,
            Some(address) => self.layout.owner(address, size),
            None => Owner::Outside,
        };
        let stray = Draft::new(Kind::StrayStore).writer(id);
        match owner {
            Owner::Input(object) if !spills(object) => self.report(stray, |m| {
                format!(
                    "{} writes into `{}`, which belongs to the input.",
                    m.output.quote(id),
                    m.input.func.frame[object]
                )
            }),
            Owner::Outside => {
                self.report(stray, |m| {
                    format!("{} writes outside this function's frame.", m.output.quote(id))
                });
            }
            Owner::Padding if address.is_some_and(|address| self.is_among_arguments(address)) => {
                self.report(stray, |m| format!("{} writes where a call's arguments go.", m.output.quote(id)));
            }
            _ => {}
        }
        if let Some(object) = address.and_then(|address| self.layout.argument_area_at(address, size)) {
            self.report(stray.unverified(), |m| {
                format!(
                    "{} writes into `{}`, where the input keeps arguments that came in registers. A whole compile \
                     makes room for them first, but MIR does not record that it must.",
                    m.output.quote(id),
                    m.input.func.frame[object]
                )
            });
        }
        let address = address.filter(|&address| self.layout.offset_of(address).is_some())?;
        let mut old = self.values.atom(Node::Initial(address));
        for at in self.state.overlapping(address, size) {
            let garbage = self.values.atom(Node::Garbage(id, u32::MAX));
            let stored = self.state.memory.get_mut(&at)?;
            let lost = std::mem::replace(&mut stored.value, garbage);
            old = if at == address && stored.size == size { lost } else { garbage };
            let kept = self.values.select(step.mask, value, old);
            self.note_destroyed(id, lost, kept);
        }
        let purpose = match owner {
            Owner::Input(_) => Purpose::Spill,
            _ if owner == Owner::Save || self.is_frame_save(value, step) => Purpose::Save,
            _ => Purpose::Emergency,
        };
        let value = self.values.select(step.mask, value, old);
        if let Owner::Input(object) = owner {
            self.note_spill(object, address, value);
        }
        self.state.memory.insert(address, Stored { value, size, writer: id, purpose, outlived_mask: false });
        if purpose == Purpose::Emergency {
            self.history.emergency_stores.insert(id, step.mask);
            self.history.emergency_slots.insert(address);
        }
        Some(address)
    }

    /// Remembers who is to blame if `stored` is not what the input saves at this address.
    fn note_spill(&mut self, object: ObjectId, address: Value, stored: Value) {
        let Some(offset) = self.layout.address(object).and_then(|start| address.distance_from(start)) else {
            return;
        };
        let key = |lane| (SlotPart { object, offset, lane }, Value::UNDEFINED);
        for (&(part, _), &want) in self.state.slots.range(key(0)..key(usize::MAX)) {
            let case = Case { lane: part.lane, active: true };
            let (want, have) = (self.values.at(want, case), self.values.at(stored, case));
            for piece in self.values.pieces(want) {
                match self.history.destroyed.get(&piece).filter(|_| want != have) {
                    Some(&id) => self.history.culprits.insert(piece, id),
                    None => self.history.culprits.remove(&piece),
                };
            }
        }
    }

    /// Whether a store is the prologue's, although the output does not list its slot as a save.
    fn is_frame_save(&mut self, value: Value, step: Step) -> bool {
        let Some(lanes) = &self.abi.lanes else { return self.output.inst(step.id).stage == Stage::Setup };
        let is_switch = |id| (lanes.is_prologue_switch)(&self.output.inst(id).opcode);
        let from_caller = match self.values.bare(self.values.at(value, Case::FIRST)) {
            Some(&Node::Entry(unit)) => Some(unit),
            _ => None,
        };
        let follows_switch = match step.mask {
            Mask::Active => false,
            // The prologue may go on from its first mask to all lanes, while the copy of EXEC waits.
            Mask::ALL if from_caller.is_some() => {
                self.state.cells.iter().filter_map(|cell| cell.writer).any(is_switch)
            }
            _ => self.last_writer(lanes.mask).is_some_and(is_switch),
        };
        // The input spills no reserved register, so only the prologue stores one.
        let is_reserved = from_caller
            .is_some_and(|unit| self.input.func.reserved.units().contains(unit) && !self.is_vector(unit));
        let value = self.values.at(value, Case::FIRST);
        follows_switch || is_reserved || self.abi.pointers.iter().any(|&reg| self.on_entry(reg) == value)
    }

    pub(super) fn is_pointer(&self, reg: Reg) -> bool {
        self.abi.sp.iter().chain(&self.abi.pointers).any(|&pointer| self.regs.overlap(pointer, reg))
    }
}
