//! Records what the scavenger was asked and what it found.

use super::{Candidate, Event, Holder, Loan, Recorder, Request, Spill, Verdict};
use crate::Direction;
use crate::ids::{InstId, RequestId};
use crate::mir::Function;
use crate::regs::{Reg, UnitSet};
use crate::scavenger::{self, Ask, Search, Strike};

impl Recorder {
    /// Opens a request, and records its search as the steps that ask, skip and decide.
    pub(crate) fn searched(
        &mut self,
        func: &Function,
        ask: &Ask,
        direction: Direction,
        search: &Search,
        live: &UnitSet,
    ) -> RequestId {
        let id = RequestId::new(self.trace.requests.len());
        let candidates = search
            .field
            .standings()
            .map(|(reg, strike)| self.candidate(func, reg, strike, search.winner, live))
            .collect();
        let loans: Vec<_> =
            search.loans.iter().filter_map(|(loan, ruling)| Some((self.loan(loan)?, *ruling))).collect();
        let events = [
            Some(Event::Ask { request: id }),
            (!loans.is_empty()).then_some(Event::Skip { request: id }),
            Some(Event::Decide { request: id }),
        ];
        let request = Request {
            parent: self.open_requests.last().copied(),
            asker: ask.asker,
            purpose: ask.purpose.into(),
            class: self.file.class(ask.class).name.into(),
            may_spill: ask.may_spill,
            search: direction,
            range: search.range,
            candidates,
            loans,
            free: search.free,
            winner: search.winner.map(|reg| self.reg(reg)),
            seized: None,
            spill: None,
            asked_at: self.now(),
            decided_at: self.now() + events.iter().flatten().count() - 1,
        };
        self.trace.requests.push(request);
        self.open_requests.push(id);
        events.into_iter().flatten().for_each(|event| self.step(func, event, Some(ask.asker)));
        id
    }

    fn candidate(
        &mut self,
        func: &Function,
        reg: Reg,
        strike: Option<Strike>,
        winner: Option<Reg>,
        live: &UnitSet,
    ) -> Candidate {
        let file = self.file;
        let operand_of = |line: InstId| {
            func.code[line].physical_regs().map(|(other, _)| other).find(|&other| file.overlap(reg, other))
        };
        let cell_in = |units: &UnitSet| {
            let mut cells = file.banks.iter().flat_map(|bank| &bank.cells).map(|(cell, _)| *cell);
            let is_part = |cell| file.overlap(reg, cell) && units.overlaps(file.units(cell));
            if units.covers(file.units(reg)) { None } else { cells.find(|&cell| is_part(cell)) }
        };
        let (verdict, through) = match strike {
            None if winner == Some(reg) => (Verdict::Chosen, None),
            None => (Verdict::LaterInOrder, None),
            Some(Strike::Reserved) => (Verdict::Reserved, cell_in(func.reserved.units())),
            Some(Strike::Operand(line)) => (Verdict::Operand { line }, operand_of(line)),
            Some(Strike::UsedInRange(line)) => (Verdict::UsedInRange { line }, operand_of(line)),
            Some(Strike::NeededSooner(line)) => (Verdict::NeededSooner { line }, operand_of(line)),
            Some(Strike::OnLoan(loan)) => {
                let request = loan.request.expect("a traced run numbers every loan");
                (Verdict::AlreadyScavenged { request, slot: loan.slot }, Some(loan.reg))
            }
            Some(Strike::Live) => {
                let unit = file.units(reg).iter().find(|&&unit| live.contains(unit));
                let verdict = match unit.map_or(Holder::Boundary, |unit| self.holders[unit.index()]) {
                    Holder::Request(request) => {
                        Verdict::AlreadyScavenged { request, slot: self.slot_of(request) }
                    }
                    holder => Verdict::Live { holder },
                };
                (verdict, cell_in(live))
            }
        };
        Candidate {
            reg: self.reg(reg),
            verdict,
            through: through.filter(|&other| other != reg).map(|other| self.reg(other)),
        }
    }

    pub(crate) fn loan(&mut self, loan: &scavenger::Loan) -> Option<Loan> {
        Some(Loan { reg: self.reg(loan.reg), slot: loan.slot, request: loan.request? })
    }

    pub(crate) fn spilled(&mut self, request: RequestId, spill: Spill) {
        self.trace.requests[request.index()].spill = Some(spill);
    }

    pub(crate) fn seized(&mut self, func: &Function, request: RequestId, reg: Reg) {
        self.trace.requests[request.index()].seized = Some(self.reg(reg));
        self.step(func, Event::Seize { request }, Some(self.trace[request].asker));
    }

    /// Makes later requests nest inside `request` again.
    pub(crate) fn reopen(&mut self, request: RequestId) {
        self.open_requests.push(request);
    }

    pub(crate) fn close_request(&mut self) {
        self.open_requests.pop();
    }
}
