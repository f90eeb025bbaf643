//! One run at one step: what every pane draws from.

use std::rc::Rc;

use regscope_engine::check::{Report, Side};
use regscope_engine::explain::Diagnosis;
use regscope_engine::trace::{Access, Event, InstId, RegId, Request, RequestId, State, Step, Trace};

use super::run::Run;

/// How many registers get a lane beside the code.
pub(crate) const LANES: usize = 3;

/// One of the checker's findings, as marks on the code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Blame {
    pub(crate) finding: usize,
    pub(crate) writer: Option<InstId>,
    pub(crate) reader: Option<InstId>,
}

#[derive(Clone)]
pub(crate) struct Scene {
    pub(crate) run: Rc<Run>,
    pub(crate) step: usize,
    pub(crate) state: Rc<State>,
    pub(crate) selected: Option<RegId>,
    /// An instruction that the user followed a link to.
    pub(crate) revealed: Option<InstId>,
    pub(crate) blame: Option<Blame>,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        let marks = |scene: &Self| (scene.step, scene.selected, scene.revealed, scene.blame);
        self.run == other.run && marks(self) == marks(other)
    }
}

impl Scene {
    pub(crate) fn new(run: Run) -> Self {
        let step = run.trace.highlight();
        let state = Rc::new(run.trace.state(step));
        Self { state, run: Rc::new(run), step, selected: None, revealed: None, blame: None }
    }

    pub(crate) fn go(&mut self, step: usize) {
        (self.step, self.state, self.revealed) = (step, Rc::new(self.trace().state(step)), None);
    }

    /// Selects the register of this name, or none.
    pub(crate) fn select(&mut self, name: Option<&str>) {
        let trace = self.trace();
        let operands =
            trace.lines.iter().flat_map(|line| &line.versions).flat_map(|version| &version.operands);
        let candidates = trace.requests.iter().flat_map(|request| &request.candidates).map(|each| each.reg);
        let mut known = trace.cells().chain(operands.filter_map(|token| token.reg)).chain(candidates);
        let found = name.and_then(|name| known.find(|&reg| trace[reg].name == name));
        drop(known);
        self.selected = found;
    }

    pub(crate) fn selected_name(&self) -> Option<String> {
        self.selected.map(|reg| self.trace()[reg].name.to_string())
    }

    /// Marks a finding's two instructions.
    pub(crate) fn mark(&mut self, report: &Report, index: usize) {
        let finding = &report.findings[index];
        let line = |site: &Option<_>| self.run.line_at(site.as_ref()?);
        self.blame =
            Some(Blame { finding: index, writer: line(&finding.writer), reader: line(&finding.reader) });
    }

    /// Goes to where a finding's instructions can be seen, with its register's lane between them.
    pub(crate) fn show(&mut self, report: &Report, index: usize, reader: bool) {
        let finding = &report.findings[index];
        let Some(site) = (if reader { &finding.reader } else { &finding.writer }) else { return };
        self.mark(report, index);
        self.select(finding.register.as_deref());
        self.go(if site.side == Side::Input { 0 } else { self.trace().last_step() });
        self.revealed = self.run.line_at(site);
    }

    /// The finding's marks, once the steps have produced both of its instructions.
    pub(crate) fn visible_blame(&self) -> Option<Blame> {
        let exists = |line: InstId| self.trace()[line].exists_at(self.step);
        self.blame.filter(|blame| blame.writer.is_none_or(exists) && blame.reader.is_none_or(exists))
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

    /// The live flag that stops the run, or else the register that the request takes.
    pub(crate) fn register_in_question(&self) -> Option<RegId> {
        self.failure().and(self.trace().flag_at_risk).or(self.taken())
    }

    /// The stack object that the step is about.
    pub(crate) fn object(&self) -> Option<regscope_engine::trace::ObjectId> {
        match self.now().event {
            Event::Changed { object } => object,
            Event::FrameIndex { object, .. } => Some(object),
            _ => self.access().map(|access| access.object),
        }
    }

    /// The frame index being resolved, or else the one that the open request serves.
    pub(crate) fn access(&self) -> Option<&Access> {
        self.now().access.map(|id| &self.trace()[id]).or_else(|| self.run.access_of(self.request()?.1.asker))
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
