//! Tells the recorder what the scavenger was asked and what it found.

use super::{Ask, Loan, Search, Strike};
use crate::Direction;
use crate::ids::InstId;
use crate::mir::Function;
use crate::regs::{Reg, UnitSet};
use crate::trace::{self, Candidate, Holder, Recorder, Request, Verdict};

impl Search {
    pub(super) fn request(
        &self,
        recorder: &mut Recorder,
        func: &Function,
        ask: &Ask,
        direction: Direction,
        live: &UnitSet,
    ) -> Request {
        let standings = self.field.standings();
        Request {
            asker: ask.asker,
            purpose: ask.purpose.into(),
            class: func.regs().class(ask.class).name.into(),
            may_spill: ask.may_spill,
            search: direction,
            range: self.range,
            candidates: standings
                .map(|(reg, strike)| candidate(recorder, func, reg, strike, self.winner, live))
                .collect(),
            loans: self
                .loans
                .iter()
                .filter_map(|(loan, ruling)| Some((loan.recorded(recorder)?, *ruling)))
                .collect(),
            free: self.free,
            winner: self.winner.map(|reg| recorder.reg(reg)),
            // The recorder fills in the rest.
            parent: None,
            seized: None,
            spill: None,
            asked_at: 0,
            decided_at: 0,
            unconfirmed: None,
        }
    }
}

impl Loan {
    pub(super) fn recorded(&self, recorder: &mut Recorder) -> Option<trace::Loan> {
        Some(trace::Loan { reg: recorder.reg(self.reg), slot: self.slot, request: self.request? })
    }
}

fn candidate(
    recorder: &mut Recorder,
    func: &Function,
    reg: Reg,
    strike: Option<Strike>,
    winner: Option<Reg>,
    live: &UnitSet,
) -> Candidate {
    let file = func.regs();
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
            let verdict = match unit.map_or(Holder::Boundary, |unit| recorder.holder(*unit)) {
                Holder::Request(request) => {
                    Verdict::AlreadyScavenged { request, slot: recorder.slot_of(request) }
                }
                holder => Verdict::Live { holder },
            };
            (verdict, cell_in(live))
        }
    };
    Candidate {
        reg: recorder.reg(reg),
        verdict,
        through: through.filter(|&other| other != reg).map(|other| recorder.reg(other)),
    }
}
