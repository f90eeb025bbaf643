//! The whole picture at one step.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Holder, Loan, RegId, Step, Trace, Unit};

/// No state is more than this many steps from a checkpoint.
pub(super) const CHECKPOINT_INTERVAL: usize = 128;

/// The state just before a step whose index is a multiple of the interval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub(crate) struct Checkpoint {
    pub(super) live: Vec<(Unit, Holder)>,
    pub(super) loans: Vec<Loan>,
}

/// Liveness and loans at one step. Reserved registers never count as live.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    live: FxHashMap<Unit, Holder>,
    loans: Vec<Loan>,
}

impl State {
    fn apply(&mut self, step: &Step) {
        for unit in &step.lost {
            self.live.remove(unit);
        }
        self.live.extend(step.held.iter().copied());
        if let Some(loans) = &step.loans {
            self.loans.clone_from(loans);
        }
    }

    /// Why a register is live, if any part of it is.
    pub fn holder(&self, trace: &Trace, reg: RegId) -> Option<Holder> {
        trace[reg].units.iter().find_map(|unit| self.live.get(unit).copied())
    }

    pub(super) fn live_units(&self) -> impl Iterator<Item = (Unit, Holder)> {
        self.live.iter().map(|(&unit, &holder)| (unit, holder))
    }

    /// The loans that are outstanding.
    pub fn loans(&self) -> &[Loan] {
        &self.loans
    }

    /// The loan that covers some part of a register.
    pub fn loan_of(&self, trace: &Trace, reg: RegId) -> Option<Loan> {
        self.loans.iter().rfind(|loan| trace.overlap(loan.reg, reg)).copied()
    }
}

impl Trace {
    /// Rebuilds the state at a step.
    ///
    /// # Panics
    /// If there is no such step.
    pub fn state(&self, step: usize) -> State {
        let Checkpoint { live, loans } = &self.checkpoints[step / CHECKPOINT_INTERVAL];
        let mut state = State { live: live.iter().copied().collect(), loans: loans.clone() };
        self.steps[step - step % CHECKPOINT_INTERVAL..=step].iter().for_each(|step| state.apply(step));
        state
    }
}
