//! One run at one step: what every pane draws from.

use std::rc::Rc;

use regscope_engine::check::{Report, Side};
use regscope_engine::explain::Diagnosis;
use regscope_engine::lesson::Ask;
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

/// A word of an instruction. The numbers count its operands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Part {
    Opcode,
    Flags(usize),
    Operand(usize),
}

/// What has the pointer or the focus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Spot {
    Token(InstId, Part),
    Register(RegId),
    /// By its index in the frame.
    Object(usize),
}

/// A question that is open at this step, whose answer the panes must keep back.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Posed {
    pub(crate) ask: Ask,
    /// The registers that the learner says are live.
    pub(crate) marked: Vec<RegId>,
    /// The instruction that it is about.
    pub(crate) line: Option<InstId>,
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
    pub(crate) pointed: Option<Spot>,
    pub(crate) posed: Option<Posed>,
    pub(crate) is_assembly: bool,
}

impl PartialEq for Scene {
    fn eq(&self, other: &Self) -> bool {
        let marks = |scene: &Self| {
            (scene.step, scene.selected, scene.revealed, scene.blame, scene.pointed, scene.is_assembly)
        };
        self.run == other.run && marks(self) == marks(other) && self.posed == other.posed
    }
}

impl Scene {
    pub(crate) fn new(run: Run) -> Self {
        let step = run.trace.highlight();
        let state = Rc::new(run.trace.state(step));
        Self {
            state,
            run: Rc::new(run),
            step,
            selected: None,
            revealed: None,
            blame: None,
            pointed: None,
            posed: None,
            is_assembly: false,
        }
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
        self.blame
            .filter(|_| !self.asks(Ask::Fault))
            .filter(|blame| blame.writer.is_none_or(exists) && blame.reader.is_none_or(exists))
    }

    pub(crate) fn asks(&self, ask: Ask) -> bool {
        self.posed.as_ref().is_some_and(|posed| posed.ask == ask)
    }

    /// A register's name or an opcode from MIR, in the notation on show.
    pub(crate) fn name_of(&self, word: &str) -> String {
        self.translated(word).unwrap_or_else(|| word.into())
    }

    pub(crate) fn name(&self, reg: RegId) -> String {
        self.name_of(&self.trace()[reg].name)
    }

    fn translated(&self, code: &str) -> Option<String> {
        let notation = Some(&self.run.notation).filter(|_| self.is_assembly)?;
        // An opcode may have several mnemonics, and a sentence most likely means the instruction in hand.
        let in_hand = self.now().line.into_iter().chain(self.request().map(|(_, request)| request.asker));
        let own = in_hand.map(|line| self.trace()[line].at(self.step)).find(|version| version.opcode == code);
        own.map_or_else(|| notation.translate(code), |version| notation.mnemonic_of(version))
    }

    /// A sentence, with the code between its backticks in the notation on show.
    pub(crate) fn say(&self, sentence: &str) -> String {
        let piece = |(at, piece): (usize, &str)| if at % 2 == 1 { self.name_of(piece) } else { piece.into() };
        sentence.split('`').enumerate().map(piece).collect::<Vec<_>>().join("`")
    }

    pub(crate) fn object_named(&self, label: &str) -> Option<usize> {
        label
            .contains("stack.")
            .then(|| self.trace().frame.objects.iter().position(|object| object.label == label))?
    }

    fn pointed_operand(&self) -> Option<&regscope_engine::trace::Token> {
        let Spot::Token(line, Part::Operand(at)) = self.pointed? else { return None };
        self.trace()[line].at(self.step).operands.get(at)
    }

    pub(crate) fn pointed_register(&self) -> Option<RegId> {
        if let Some(Spot::Register(reg)) = self.pointed { Some(reg) } else { self.pointed_operand()?.reg }
    }

    pub(crate) fn pointed_object(&self) -> Option<usize> {
        if let Some(Spot::Object(at)) = self.pointed {
            Some(at)
        } else {
            self.object_named(&self.pointed_operand()?.text)
        }
    }

    /// Whether a register is part of the one that is pointed at.
    pub(crate) fn is_lit(&self, reg: RegId) -> bool {
        self.pointed_register().is_some_and(|pointed| self.trace().overlap(pointed, reg))
    }

    /// The register whose value goes to its slot at this step, or comes back; the slot; and whether it goes.
    pub(crate) fn journey(&self) -> Option<(RegId, usize, bool)> {
        let (Event::Spill { request } | Event::Restore { request }) = self.now().event else { return None };
        let request = &self.trace()[request];
        Some((request.taken()?, request.spill?.slot?.index(), self.now().event.is_spill()))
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
        if self.asks(Ask::Live) {
            return lanes;
        }
        for reg in self.selected.into_iter().chain(loans).chain(self.taken()).chain(flags).chain(operands) {
            if lanes.len() < LANES
                && trace[reg].reserved.is_none()
                && !lanes.iter().any(|&lane| trace.overlap(lane, reg))
            {
                lanes.push(reg);
            }
        }
        let pointed = self.pointed_register().filter(|&reg| trace[reg].reserved.is_none());
        if let Some(reg) = pointed.filter(|_| !lanes.iter().any(|&lane| self.is_lit(lane))) {
            lanes.truncate(LANES - 1);
            lanes.push(reg);
        }
        lanes
    }
}
