//! Lends out a live register: finds it a slot, then stores and reloads it.

use super::{Ask, Loan, Scavenger};
use super::{Elimination, FrameUse};
use crate::Direction;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{InstId, ObjectId};
use crate::mir::{Function, Point};
use crate::regs::{ClassId, Reg};
use crate::trace::{Cause, Event, Role, Spill, failure};

/// A target's own spill code may take over a slot that is in use, so slots alone do not bound nesting.
const MAX_NESTING: usize = 16;

impl Scavenger {
    pub(super) fn spill(
        &mut self,
        ed: &mut Editor,
        target: &dyn Elimination,
        ask: &Ask,
        reg: Reg,
        (store_at, reload_at): (Point, Point),
    ) -> Result<()> {
        if self.loans.iter().filter(|loan| loan.ends_at.is_none()).count() > MAX_NESTING {
            return Err(Error::undefined("spill code does not spill without end"));
        }
        let request = self.latest_request;
        let (store, reload) = (Spot::new(store_at, Role::Spill), Spot::new(reload_at, Role::Restore));
        let slot = self.best_slot(ed, ask.class);
        let restore_before = ed.code.below(reload_at).next();
        let step = |ed: &mut Editor, event: fn(_) -> Event, at: Point| {
            if let Some(request) = request {
                let line = ed.code.above(at).next();
                ed.step(event(request), line);
            }
        };
        let (stored, reloaded) = (|request| Event::Spill { request }, |request| Event::Restore { request });
        let parked = target.park(ed, reg, &store);
        let spill = Spill { slot: slot.filter(|_| parked.is_none()), restore_before };
        ed.record(|recorder, _| request.map(|request| recorder.spilled(request, spill)));
        if slot.is_none() && parked.is_none() {
            let taken = self.loans.iter().filter(|loan| loan.slot.is_some()).count();
            let cause = failure::Cause::without_slot(ed.frame.emergency_slots.len(), taken);
            ed.record(|recorder, _| recorder.blame(cause));
            return Err(no_slot(ed, reg, ask.class));
        }
        // The slot is taken from here on, so that a nested request has to find another.
        self.loans.push(Loan { reg, slot, request, ends_at: None });
        let loan = self.loans.len() - 1;
        self.report(ed, Cause::Other);

        if let Some(parking) = parked {
            step(ed, stored, store_at);
            target.unpark(ed, reg, parking, &reload);
        } else if let Some(slot) = slot {
            let id = target.store(ed, &store, reg, slot)?;
            self.resolve(ed, target, id, ask.sp_adjust)?;
            step(ed, stored, store_at);
            let id = target.load(ed, &reload, reg, slot)?;
            self.resolve(ed, target, id, ask.sp_adjust)?;
        }

        let walking_backward = self.position.direction() == Direction::Backward;
        self.loans[loan].ends_at = ed.code.above(if walking_backward { store_at } else { reload_at }).next();
        if self.switches.scavenger == Direction::Backward {
            self.live.remove(ed.regs().units(reg));
        }
        self.report(ed, Cause::Other);
        step(ed, reloaded, reload_at);
        Ok(())
    }

    /// The free slot that wastes least, so that a bigger one is left for a bigger register.
    fn best_slot(&self, func: &Function, class: ClassId) -> Option<ObjectId> {
        let class = func.regs().class(class);
        let is_free = |slot: &ObjectId| self.loans.iter().all(|loan| loan.slot != Some(*slot));
        let waste = |slot: ObjectId| {
            let (size, align) =
                (func.frame[slot].size - class.spill_size, func.frame[slot].align - class.spill_align);
            (size >= 0 && align >= 0).then_some((size + align, slot))
        };
        let fitting = func.frame.emergency_slots.iter().copied().filter(is_free).filter_map(waste);
        fitting.min_by_key(|&(waste, _)| waste).map(|(_, slot)| slot)
    }

    /// Eliminates the frame index of a store or reload that was just inserted.
    fn resolve(
        &mut self,
        ed: &mut Editor,
        target: &dyn Elimination,
        inst: InstId,
        sp_adjust: i64,
    ) -> Result<()> {
        let Some((operand, object)) = ed.code[inst].frame_operands().next() else { return Ok(()) };
        ed.record(|recorder, _| recorder.begin_elimination());
        target.eliminate(ed, self, FrameUse { inst, operand, object, sp_adjust })?;
        ed.record(|recorder, func| recorder.end_elimination(func, inst, false));
        Ok(())
    }
}

/// For a target that writes its own spill code around a register.
impl Scavenger {
    /// Runs `work` as part of the latest request, so that its own requests nest inside that one.
    /// If the search found nothing, `seized` is the live register that the target takes anyway and
    /// the slot where it keeps the value; that loan lasts through the code written above `end`.
    pub(crate) fn within_latest_request(
        &mut self,
        ed: &mut Editor,
        seized: Option<(Reg, ObjectId)>,
        end: Point,
        work: impl FnOnce(&mut Self, &mut Editor) -> Result<()>,
    ) -> Result<()> {
        let request = self.latest_request;
        ed.record(|recorder, _| request.map(|request| recorder.reopen(request)));
        let Some((reg, slot)) = seized else {
            work(self, ed)?;
            ed.record(|recorder, _| recorder.close_request());
            return Ok(());
        };
        // LLVM overwrites whatever the slot had. The older loan stays listed, without its slot.
        self.loans.iter_mut().filter(|loan| loan.slot == Some(slot)).for_each(|loan| loan.slot = None);
        self.loans.push(Loan { reg, slot: Some(slot), request, ends_at: None });
        let loan = self.loans.len() - 1;
        self.report(ed, Cause::Other);
        if let Some(request) = request {
            ed.record(|recorder, func| {
                recorder.spilled(
                    request,
                    Spill { slot: Some(slot), restore_before: func.code.below(end).next() },
                );
                recorder.seized(func, request, reg);
            });
        }
        work(self, ed)?;
        self.loans[loan].ends_at = ed.code.above(end).next();
        ed.record(|recorder, _| recorder.close_request());
        Ok(())
    }
}

fn no_slot(func: &Function, reg: Reg, class: ClassId) -> Error {
    let (reg, class) = (func.regs().name(reg).to_ascii_uppercase(), func.regs().class(class).name);
    Error::fatal(format!(
        "Error while trying to spill {reg} from class {class}: Cannot scavenge register without an emergency spill slot!"
    ))
}
