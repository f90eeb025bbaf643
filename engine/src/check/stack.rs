//! The rules for the stack pointer: where it must be, what lies beyond it, and how far it may go unprobed.

use super::lanes::Mask;
use super::listing::Draft;
use super::machine::Machine;
use super::state::{Level, Stored};
use super::value::{Node, Value};
use super::{Kind, Side};
use crate::Pass;
use crate::ids::{BlockId, InstId, ObjectId};
use crate::regs::Reg;

/// What the inserted code has done to SP since the last instruction of the input.
#[derive(Default)]
pub(super) struct Descent {
    pub(super) has_moved: bool,
    /// The bytes that it has fallen since anything touched the stack.
    unprobed: i64,
}

impl Descent {
    pub(super) fn touch(&mut self) {
        self.unprobed = self.unprobed.min(0);
    }

    pub(super) fn excuse(&mut self) {
        self.unprobed = i64::MIN / 2;
    }
}

impl Machine<'_> {
    /// None if the pass has no business with it.
    pub(super) fn sp(&self) -> Option<Reg> {
        self.abi.sp.filter(|_| self.pass == Pass::PrologEpilog)
    }

    /// The address that the output's SP stands for.
    pub(super) fn stack_top(&mut self) -> Option<Value> {
        let pointer = self.get(Side::Output, self.sp()?);
        Some(self.address_in(pointer))
    }

    /// How far the pass's code has moved SP by now.
    fn shift(&mut self, sp: Reg) -> Value {
        let (want, have) = (self.get(Side::Input, sp), self.get(Side::Output, sp));
        if self.values.is_framed(have) {
            let start = self.on_entry(sp);
            return self.values.subtract(have, start);
        }
        let since = self.values.subtract(have, want);
        self.values.add(self.state.level.shift, since)
    }

    /// Lets SP merge with that of a path on which the input has moved it.
    pub(super) fn note_stack_level(&mut self) {
        let Some(sp) = self.sp() else { return };
        self.state.level.shift = self.shift(sp);
        let have = self.get(Side::Output, sp);
        self.set(Side::Input, sp, have, Mask::ALL);
    }

    /// Call this before the input moves SP by an amount of its own.
    pub(super) fn note_input_move(&mut self, id: InstId) {
        let top = self
            .stack_top()
            .filter(|&top| self.values.is_framed(top) && self.input.func.frame.has_variable_sized);
        if let Some(room @ ..0) = top.and_then(|top| self.layout.clearance(top, &mut self.values)) {
            self.report(Draft::new(Kind::StackPointer).register(self.sp()).reader(id), |m| {
                format!(
                    "SP stops {} bytes short of the frame's end when {} takes room there.",
                    room.unsigned_abs(),
                    m.output.quote(id)
                )
            });
        } else if top.is_some_and(|top| !self.values.is_multiple(top, self.abi.align))
            && self.output.func.frame.has_calls
            && !self.abi.is_kernel
        {
            self.report(Draft::new(Kind::StackPointer).register(self.sp()).reader(id), |m| {
                format!(
                    "SP is not aligned to {} bytes when {} takes room below it.",
                    m.abi.align,
                    m.output.quote(id)
                )
            });
        }
        self.note_stack_level();
        self.state.level.at_move = Some(self.state.level.shift);
    }

    /// An inserted instruction that has taken SP from `old` did so for one of the input's.
    pub(super) fn adopt_move(&mut self, id: InstId, sp: Reg, old: Value) {
        let new = self.get(Side::Output, sp);
        if new != old {
            self.set(Side::Output, sp, old, Mask::ALL);
            self.note_input_move(id);
            [Side::Input, Side::Output].into_iter().for_each(|side| self.set(side, sp, new, Mask::ALL));
        }
    }

    /// For what a callee pops, or an unwinder takes off.
    pub(super) fn raise_sp(&mut self, bytes: i64) {
        if let Some(sp) = self.sp().filter(|_| bytes != 0) {
            let raised = self.get(Side::Output, sp).plus(bytes);
            self.set(Side::Output, sp, raised, Mask::ALL);
        }
    }

    /// An inserted instruction takes SP from `old` to `new`.
    pub(super) fn note_descent(&mut self, id: InstId, old: Value, new: Value) {
        self.descent.has_moved = true;
        let Some(guard) = self.abi.guard.filter(|_| !self.abi.grows_up) else { return };
        self.descent.unprobed += self.values.least_gap(new, old).unwrap_or(0).clamp(0, 1 << 48);
        let bytes = self.descent.unprobed;
        if bytes - self.state.arguments > guard {
            self.descent.excuse();
            self.report(Draft::new(Kind::Unprobed).writer(id), |m| {
                format!("{} leaves SP {bytes} bytes below the last probe, so it can step over a guard page of {guard}.", m.output.quote(id))
            });
        }
    }

    /// How far an address is beyond `top` and its red zone, if it surely is.
    pub(super) fn exposure(&mut self, address: Value, top: Option<Value>) -> Option<i64> {
        let top = top.filter(|_| !self.abi.grows_up)?;
        self.values.least_gap(address, top).filter(|&gap| gap > self.abi.red_zone)
    }

    pub(super) fn report_exposed(&mut self, id: InstId, what: &str, bytes: i64) {
        let writer = self.sp().and_then(|sp| self.last_writer(sp));
        self.report(Draft::new(Kind::StackPointer).register(self.sp()).writer(writer).reader(id), |m| {
            let zone = if m.abi.red_zone > 0 { "past the red zone" } else { "and there is no red zone" };
            format!(
                "{} {what} {bytes} bytes below SP, {zone}, so a signal or an interrupt can overwrite it.",
                m.output.quote(id)
            )
        });
    }

    pub(super) fn exposure_of(&mut self, object: ObjectId) -> Option<i64> {
        let (start, top) = (
            self.layout.address(object).filter(|_| self.input.func.frame[object].size > 0)?,
            self.stack_top(),
        );
        self.exposure(start, top)
    }

    /// An object that an instruction uses must be protected by then.
    pub(super) fn check_protected(&mut self, id: InstId, object: ObjectId) {
        if let Some(bytes) = self.exposure_of(object) {
            self.report_exposed(id, &format!("uses `{}`, which is", self.input.func.frame[object]), bytes);
        }
    }

    pub(super) fn check_stack_at_call(&mut self, id: InstId) {
        let (Some(sp), Some(top)) = (self.sp(), self.stack_top().filter(|&top| top != Value::UNKNOWN)) else {
            return;
        };
        let draft = Draft::new(Kind::StackPointer).register(sp).writer(self.last_writer(sp)).reader(id);
        let (frame, arguments) = (&self.output.func.frame, self.state.arguments);
        // A frame that was told of no call has made no provision for one.
        let expects_calls = frame.has_calls || frame.adjusts_stack;
        // A call sequence counts what it lends among its arguments.
        let lent = if expects_calls && arguments == 0 { self.abi.lent } else { 0 };
        let (room, aligned) = match self.state.level.at_move.filter(|_| !self.values.is_framed(top)) {
            Some(level) => {
                let shift = self.shift(sp);
                let depth = shift
                    .distance_from(level)
                    .map(|gap| if self.abi.grows_up { gap } else { gap.wrapping_neg() });
                let spare = if self.abi.pushes_arguments { arguments } else { 0 };
                (
                    depth.map(|depth| depth.saturating_sub(spare)),
                    Value::constant(depth.unwrap_or(0) >> self.abi.scale),
                )
            }
            None => {
                let spare = if self.abi.grows_up { 0 } else { lent.max(arguments) };
                let clearance =
                    self.values.is_framed(top).then(|| self.layout.clearance(top, &mut self.values));
                (clearance.flatten().map(|clearance| clearance.saturating_sub(spare)), top)
            }
        };
        let is_checked =
            expects_calls && !self.abi.is_kernel && self.output.inst(id).masks().next().is_some();
        let fault = match room {
            None => Some("is at no known distance from the frame".into()),
            Some(room @ ..0) => Some(format!(
                "stops {} bytes short, so the call can overwrite this function's stack",
                room.unsigned_abs()
            )),
            _ if is_checked && !self.values.is_multiple(aligned, self.abi.align) => {
                Some(format!("is not aligned to the {} bytes that the callee counts on", self.abi.align))
            }
            _ => None,
        };
        if let Some(fault) = fault {
            self.report(draft, |m| format!("At {}, `{}` {fault}.", m.output.quote(id), m.output.name(sp)));
        }
        self.forget_unprotected(id, top, lent);
    }

    pub(super) fn is_among_arguments(&mut self, address: Value) -> bool {
        let distance =
            self.stack_top().filter(|_| self.abi.pushes_arguments).and_then(|top| address.distance_from(top));
        distance.is_some_and(|distance| (0..self.state.arguments).contains(&distance))
    }

    /// The callee may use all that lies beyond SP, what the caller lends it, and its arguments.
    fn forget_unprotected(&mut self, id: InstId, top: Value, lent: i64) {
        let garbage = self.values.atom(Node::Garbage(id, 0));
        let end = |offset| Value { offset, ..top };
        let ranges = if self.abi.grows_up {
            vec![top..end(i64::MAX)]
        } else {
            vec![end(i64::MIN)..top, top.plus(self.abi.chain)..top.plus(lent.max(self.state.arguments))]
        };
        for (address, stored) in
            ranges.into_iter().flat_map(|range| self.state.stored_in(range)).collect::<Vec<_>>()
        {
            self.state.memory.insert(address, Stored { value: garbage, ..stored });
        }
    }

    /// SP must be the same on every way into a block.
    pub(super) fn check_levels(&mut self, (from, to): (BlockId, BlockId), known: Level, new: Level) {
        let Some(gap) = new.shift.distance_from(known.shift).filter(|&gap| gap != 0) else { return };
        let is_thrown = known.is_thrown || new.is_thrown;
        let last = self.groups.of(from).last().and_then(|block| self.output.block(block).last().copied());
        let draft = Draft::new(Kind::StackPointer).register(self.sp()).reader(last);
        self.report(if is_thrown { draft.caution() } else { draft }, |m| {
            let (code, way) = (&m.input.func.code, if gap < 0 { "lower" } else { "higher" });
            let cause =
                if is_thrown { "An exception leaves a call's arguments on the stack, so " } else { "" };
            let drift = if to <= from { ", and drifts further with each trip round the loop" } else { "" };
            format!(
                "{cause}SP is {} bytes {way} when `{}` is reached from `{}` than otherwise{drift}.",
                gap.unsigned_abs() >> m.abi.scale,
                code[to].label,
                code[from].label
            )
        });
    }
}
