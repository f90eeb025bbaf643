//! Runs an instruction's effects on one of the two programs.

use super::lanes::{Case, Mask};
use super::layout::Placement;
use super::listing::Draft;
use super::machine::Machine;
use super::value::{Node, Value, Values};
use super::{Kind, Rule, Side};
use crate::check::semantics::{Effect, SlotPart, Term};
use crate::ids::{InstId, ObjectId};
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
            Term::And(a, b) => {
                self.apply(&[a, b], step, |values, x| values.and(x[0], x[1]).unwrap_or(garbage))
            }
            Term::Or(a, b) => self.apply(&[a, b], step, |values, x| values.or(x[0], x[1]).unwrap_or(garbage)),
            Term::Narrow { value, bits, signed } => self
                .apply(&[value], step, |values, x| values.narrowed(x[0], *bits, *signed).unwrap_or(garbage)),
            Term::VectorScale => self.values.vector_scale(),
            Term::Sign(a, b) => {
                self.state.is_signed = true;
                self.apply(&[a, b], step, |values, x| values.atom(Node::Signed(x[0], x[1])))
            }
            Term::Unsign(a, b) => {
                self.state.is_signed = false;
                let is_lax = self.abi.pops_arguments;
                self.apply(&[a, b], step, |values, x| match values.bare(x[0]) {
                    Some(&Node::Signed(pointer, with)) if with == x[1] || is_lax => pointer,
                    _ => garbage,
                })
            }
            Term::Opaque(a) => self.apply(&[a], step, |_, _| garbage),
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
        mut apply: impl FnMut(&mut Values, &[Value]) -> Value,
    ) -> Value {
        let inputs: Vec<Value> = terms.iter().map(|term| self.evaluate(term, step)).collect();
        self.values.zip(
            &inputs,
            |values, x| if x.contains(&Value::UNKNOWN) { Value::UNKNOWN } else { apply(values, x) },
        )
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
            Side::Input if self.is_frame_address(object) => {
                self.skip(Rule::Values, "on Windows, the frame's own address is for the prologue to choose");
                Value::UNDEFINED
            }
            Side::Input => self.layout.address(object).unwrap_or_else(|| {
                self.report(Draft::new(Kind::Unmatched), |m| {
                    format!("The output gives `{}` no place on the stack.", m.input.func.frame[object])
                });
                Value::UNDEFINED
            }),
        }
    }

    /// With no link register, Windows has a fixed object stand for the frame's address.
    fn is_frame_address(&self, object: ObjectId) -> bool {
        let frame = &self.input.func.frame;
        let stands_in = (frame.address_taken || self.layout.is_dumped())
            && frame[object].fixed
            && frame[object].offset == 0;
        stands_in && self.abi.link.is_none() && self.abi.has_windows_unwinding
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
        self.descent.touch();
        if self.state.is_murky || address == Value::UNKNOWN {
            return Some(Value::UNKNOWN);
        }
        let top = self.stack_top();
        if self.abi.chain > 0 && top == Some(address) && !self.values.is_framed(address) {
            // Whoever moves SP keeps the chain to the caller's frame.
            return Some(self.layout.entry);
        } else if let Some(bytes) =
            self.exposure(address, top).filter(|_| self.state.memory.contains_key(&address))
        {
            self.report_exposed(step.id, "reloads a value from", bytes);
        }
        let Some(&stored) = self.state.memory.get(&address).filter(|stored| stored.size == size) else {
            return self
                .state
                .overlapping(address, size)
                .is_empty()
                .then(|| self.values.atom(Node::Initial(address)));
        };
        if stored.outlived_mask {
            self.lose_track(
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
            | Effect::Save(_, term)
            | Effect::Touch(term)) = effect
            else {
                self.remark(effect, step);
                continue;
            };
            let value = self.evaluate(term, step);
            // Two by-products of one instruction are not each other's equal.
            let value = if value == self.garbage(step, 0) { self.garbage(step, tag) } else { value };
            let address = match effect {
                Effect::Store { address, .. } => self.uniform_address(address, step),
                _ => None,
            };
            ready.push((effect, value, address));
        }
        // A push is one step, so its store finds SP already moved.
        ready.sort_by_key(|(effect, ..)| !matches!(effect, Effect::Set(reg, _) if Some(*reg) == self.abi.sp));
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
            _ => None,
        };
        ready.into_iter().filter_map(perform).collect()
    }

    fn remark(&mut self, effect: &Effect, step: Step) {
        match effect {
            Effect::Probes => self.descent.excuse(),
            Effect::Unchecked(what) => self.skip(Rule::Values, &format!("the semantics leave out {what}")),
            Effect::Branch(..) if self.groups.is_last(self.output.func.code.block_of(step.id)) => {
                self.lose_track(step.id, "is a branch that the input does not have");
            }
            _ => {}
        }
    }

    fn write(&mut self, reg: Reg, value: Value, step: Step) -> Deed {
        if self.sp().is_some_and(|sp| self.regs.units(sp) == self.regs.units(reg)) {
            if step.side == Side::Input {
                return Deed::Set(reg, value);
            }
            let old = self.get(Side::Output, reg);
            self.note_descent(step.id, old, value);
        }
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
        let is_even = pointer.distance_from(self.layout.entry).is_some() || !self.values.is_framed(pointer);
        self.history.has_uneven_frame |= !is_even && !self.abi.grows_up;
        if let (None, 0, &[(node, align)]) =
            (self.layout.realigned, pointer.offset, &self.values.terms(pointer)[..])
            && self.layout.placement == Placement::Stated
            && let Node::Floor(unrounded, bits) = *self.values.node(Value { node, offset: 0 })
            && align == 1 << bits
        {
            let (address, unrounded) = (self.address_in(pointer), self.address_in(unrounded));
            self.layout.realign(address, unrounded, align >> self.abi.scale, &mut self.values);
        }
    }

    pub(super) fn is_pointer(&self, reg: Reg) -> bool {
        self.abi.sp.iter().chain(&self.abi.pointers).any(|&pointer| self.regs.overlap(pointer, reg))
    }
}
