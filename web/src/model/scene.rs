//! One run at one step: what every pane draws from.

use std::rc::Rc;

use regscope_engine::explain::{self, Diagnosis};
use regscope_engine::trace::{Access, Event, InstId, RegId, Request, RequestId, State, Step, Trace};

use super::grid::{self, Group};

/// How many registers get a lane beside the code.
pub(crate) const LANES: usize = 3;

/// A trace, with what is worked out from it once.
pub(crate) struct Run {
    pub(crate) trace: Trace,
    /// For each bank, its cells in groups that fold or do not.
    pub(crate) groups: Vec<Vec<Group>>,
    pub(crate) diagnosis: Option<Diagnosis>,
}

impl Run {
    pub(crate) fn new(trace: Trace) -> Self {
        Self { groups: grid::groups(&trace), diagnosis: explain::diagnose(&trace), trace }
    }
}

#[derive(Clone)]
pub(crate) struct Scene {
    pub(crate) run: Rc<Run>,
    pub(crate) step: usize,
    pub(crate) state: Rc<State>,
    pub(crate) selected: Option<RegId>,
    /// An instruction that the user followed a link to.
    pub(crate) revealed: Option<InstId>,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.run, &other.run)
            && (self.step, self.selected, self.revealed) == (other.step, other.selected, other.revealed)
    }
}

impl Scene {
    pub(crate) fn new(run: Run) -> Self {
        let step = run.trace.highlight();
        Self {
            state: Rc::new(run.trace.state(step)),
            run: Rc::new(run),
            step,
            selected: None,
            revealed: None,
        }
    }

    pub(crate) fn at(&self, step: usize) -> Self {
        Self { step, state: Rc::new(self.trace().state(step)), revealed: None, ..self.clone() }
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.run.trace
    }

    pub(crate) fn now(&self) -> &Step {
        &self.trace().steps[self.step]
    }

    pub(crate) fn request(&self) -> Option<(RequestId, &Request)> {
        self.now().request.map(|id| (id, &self.trace()[id]))
    }

    /// The register that the step's request ends up with, once the steps have shown that.
    pub(crate) fn taken(&self) -> Option<RegId> {
        let (_, request) = self.request()?;
        let winner = request.winner.filter(|_| self.step >= request.decided_at);
        winner.or(request.seized.filter(|_| self.step > request.decided_at))
    }

    /// The frame index being resolved, or else the one that the open request serves.
    pub(crate) fn access(&self) -> Option<&Access> {
        let trace = self.trace();
        let of_asker = || {
            trace
                .accesses
                .iter()
                .rfind(|access| self.request().is_some_and(|(_, request)| request.asker == access.line))
        };
        self.now().access.map(|id| &trace[id]).or_else(of_asker)
    }

    /// The diagnosis, at the step that fails.
    pub(crate) fn failure(&self) -> Option<&Diagnosis> {
        self.run.diagnosis.as_ref().filter(|_| self.now().event == Event::Fail)
    }

    /// The registers whose live ranges matter most at this step.
    pub(crate) fn lanes(&self) -> Vec<RegId> {
        let trace = self.trace();
        let loans = self.state.loans().iter().map(|loan| loan.reg);
        // Flags have a small bank of their own, and a live one narrows what spill code may do.
        let small_banks =
            trace.banks.iter().skip(1).filter(|bank| bank.cells.len() < 16 && self.request().is_some());
        let flags = small_banks
            .flat_map(|bank| &bank.cells)
            .map(|(reg, _)| *reg)
            .filter(|&reg| self.state.holder(trace, reg).is_some());
        let line = self.request().map(|(_, request)| request.asker).or(self.now().line);
        let operands = line
            .into_iter()
            .flat_map(|line| &trace[line].at(self.step).operands)
            .filter_map(|token| token.reg);
        let mut lanes: Vec<RegId> = Vec::new();
        for reg in self.selected.into_iter().chain(loans).chain(self.taken()).chain(flags).chain(operands) {
            if lanes.len() < LANES
                && trace[reg].reserved.is_none()
                && !lanes.iter().any(|&lane| trace.overlap(lane, reg))
            {
                lanes.push(reg);
            }
        }
        lanes
    }
}
