//! The registers that are still in the running for one request.

use super::Loan;
use crate::ids::InstId;
use crate::mir::Function;
use crate::regs::{Reg, RegFile, UnitSet};

/// Why a register left the running.
#[derive(Clone, Copy)]
pub(crate) enum Strike {
    Reserved,
    Operand(InstId),
    UsedInRange(InstId),
    OnLoan(Loan),
    Live,
    NeededSooner(InstId),
}

/// A search can only narrow the field by giving a reason, so no decision goes unexplained.
pub(crate) struct Field {
    file: &'static RegFile,
    standings: Vec<(Reg, Option<Strike>)>,
}

impl Field {
    /// Starts from `order`, best first, less the reserved registers.
    pub(super) fn new(func: &Function, order: &[Reg]) -> Self {
        let standing = |&reg| (reg, func.is_reserved(reg).then_some(Strike::Reserved));
        Self { file: func.regs(), standings: order.iter().map(standing).collect() }
    }

    pub(crate) fn standings(&self) -> impl Iterator<Item = (Reg, Option<Strike>)> {
        self.standings.iter().copied()
    }

    fn running(&self) -> impl Iterator<Item = Reg> {
        self.standings().filter(|(_, strike)| strike.is_none()).map(|(reg, _)| reg)
    }

    pub(super) fn leader(&self) -> Option<Reg> {
        self.running().next()
    }

    pub(super) fn count_in(&self, units: &UnitSet) -> usize {
        self.running().filter(|&reg| units.overlaps(self.file.units(reg))).count()
    }

    pub(super) fn count_outside(&self, units: &UnitSet) -> usize {
        self.running().count() - self.count_in(units)
    }

    /// Strikes out every register that overlaps `units`.
    pub(super) fn strike(&mut self, units: &UnitSet, why: Strike) {
        for (reg, strike) in &mut self.standings {
            if strike.is_none() && units.overlaps(self.file.units(*reg)) {
                *strike = Some(why);
            }
        }
    }

    /// Strikes out the registers that `line` touches, unless that would leave none.
    pub(super) fn outlast(&mut self, units: &UnitSet, line: InstId) -> bool {
        let survivors = self.count_outside(units) > 0;
        if survivors {
            self.strike(units, Strike::NeededSooner(line));
        }
        survivors
    }

    /// Counts the free registers, and strikes out the live ones unless one of them must be spilled.
    pub(super) fn prefer_free(&mut self, live: &UnitSet, may_spill: bool) -> usize {
        let free = self.count_outside(live);
        if free > 0 || !may_spill {
            self.strike(live, Strike::Live);
        }
        free
    }
}
