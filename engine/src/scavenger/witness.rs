//! Requests that a compiler has already answered. The search is run all the same, and its reasons are recorded
//! only if it comes to the compiler's answer.

use smol_str::format_smolstr;

use super::{Ask, Loan, Scavenger, Search};
use crate::Direction;
use crate::edit::Editor;
use crate::ids::{InstId, ObjectId};
use crate::liveness::touched_units;
use crate::mir::{Function, Register};
use crate::regs::{ClassId, Reg};
use crate::trace::{Candidate, Cause, Event, Request, Spill, Unconfirmed, Verdict};

/// What the output shows.
#[derive(Clone, Copy)]
pub(crate) struct Answer {
    pub(crate) reg: Reg,
    pub(crate) is_spilled: bool,
    /// Whether a virtual register stands in its place, so that the search does not see it as taken.
    pub(crate) can_be_searched: bool,
}

impl Answer {
    fn is_found_by(self, search: &Search) -> bool {
        self.can_be_searched && search.winner == Some(self.reg) && self.is_spilled == (search.free == 0)
    }
}

impl Ask {
    /// For a cursor that has crossed the asker.
    pub(crate) fn past_asker(self) -> Self {
        Self { restore_after: true, ..self }
    }
}

impl Scavenger {
    /// Opens the request, and says whether the search agrees.
    pub(crate) fn witness(&mut self, ed: &mut Editor, ask: &Ask, answer: Answer) -> bool {
        let search = self.search_backward(ed, ask);
        let agrees = answer.is_found_by(&search);
        self.latest_request = ed.record(|recorder, func| {
            let mut request = search.request(recorder, func, ask, Direction::Backward, &self.live);
            if !agrees {
                let reg = recorder.reg(answer.reg);
                let found = request.winner.filter(|_| answer.can_be_searched);
                request = Request {
                    unconfirmed: Some(Unconfirmed { found, finds_free: search.free > 0 }),
                    candidates: vec![Candidate { reg, verdict: Verdict::Chosen, through: None }],
                    range: (ask.first_write, ask.asker),
                    free: usize::from(!answer.is_spilled),
                    winner: Some(reg),
                    ..request
                };
            }
            recorder.open_request(func, request)
        });
        agrees
    }

    /// `following` is the instruction above which the reload will go.
    pub(crate) fn witness_spill(
        &mut self,
        ed: &mut Editor,
        reg: Reg,
        slot: Option<ObjectId>,
        store: InstId,
        following: Option<InstId>,
    ) {
        let request = self.latest_request;
        self.loans.push(Loan { reg, slot, request, ends_at: Some(store) });
        self.report(ed, Cause::Other);
        if let Some(request) = request {
            ed.record(|recorder, _| recorder.spilled(request, Spill { slot, restore_before: following }));
            ed.step(Event::Spill { request }, Some(store));
        }
    }

    pub(crate) fn witness_restore(&mut self, ed: &mut Editor, reg: Reg, reload: Option<InstId>) {
        self.give_back(ed, reg);
        self.latest_request.into_iter().for_each(|request| ed.step(Event::Restore { request }, reload));
    }

    pub(crate) fn give_back(&mut self, ed: &mut Editor, reg: Reg) {
        self.live.remove(ed.regs().units(reg));
        self.report(ed, Cause::Other);
    }

    /// Closes the request.
    pub(crate) fn witness_assignment(
        &mut self,
        ed: &mut Editor,
        ask: &Ask,
        reg: Reg,
        virt: Option<Register>,
    ) {
        ed.record(|recorder, _| recorder.close_request());
        if ask.restore_after {
            self.claim(ed, reg);
        }
        if let (Some(request), Some(Register::Virtual(virt))) = (self.latest_request, virt) {
            ed.step(
                Event::Assign { request, name: format_smolstr!("%{}", ed.virtual_reg(virt).name) },
                Some(ask.asker),
            );
        }
    }

    /// How many registers of a class are free on both sides of the instruction ahead, and no operand of it.
    pub(crate) fn count_free_across(&self, func: &Function, class: ClassId, id: InstId) -> usize {
        let touched = touched_units(func, &func.code[id]);
        let is_free = |&&reg: &&Reg| !self.is_used(func, reg) && !touched.overlaps(func.regs().units(reg));
        func.regs().class(class).order.iter().filter(is_free).count()
    }
}
