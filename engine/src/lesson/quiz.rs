//! A page's question. The run has the answer, and the reason why any other is wrong.

use super::Page;
use crate::check::{Finding, Report, Severity};
use crate::error::Result;
use crate::explain::{self, words};
use crate::mir::yaml::Node;
use crate::trace::{Access, Effect, Event, Holder, InstId, RegId, Request, Role, Trace};
use crate::{Error, align};

/// What a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub enum Ask {
    /// Which registers are live at the cursor.
    Live,
    /// Whether an offset fits its instruction.
    Fits,
    /// Which register a request takes.
    Register,
    /// Which instruction a spilled value comes back after.
    Restore,
    /// Which instruction of an output is wrong.
    Fault,
}

/// Each with its name, and the event that it stands at.
const ASKS: [(Ask, &str, &str); 5] = [
    (Ask::Register, "register", "ask"),
    (Ask::Live, "live", "cross"),
    (Ask::Fits, "fits", "access"),
    (Ask::Restore, "restore", "spill"),
    (Ask::Fault, "fault", "end"),
];

impl Ask {
    pub(super) fn read(value: &Node) -> Result<(Self, &'static str)> {
        let found = ASKS.iter().find(|(_, name, _)| value.is_absent() || *name == value.text());
        found
            .map(|&(ask, _, event)| (ask, event))
            .ok_or_else(|| value.expected("register, live, fits, restore or fault"))
    }
}

/// An answer, right or wrong.
#[derive(Clone, Debug, PartialEq)]
pub enum Guess {
    /// In any order.
    Live(Vec<RegId>),
    /// Whether it does.
    Fits(bool),
    /// Any part of a tuple stands for the whole.
    Register(RegId),
    /// For the place of a restore, or for a fault.
    Line(InstId),
}

/// A question on one run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quiz {
    /// Its kind.
    pub ask: Ask,
    /// The last step that does not give the answer away.
    pub asked_at: usize,
    /// The step that shows the answer.
    pub settled_at: usize,
    /// The right answer.
    pub key: Guess,
    /// What the learner needs and the panes do not yet show.
    pub facts: String,
    /// The instruction that the facts are about.
    pub line: Option<InstId>,
    faults: Vec<Finding>,
}

impl Page {
    /// None if it has no question. A question on a fault needs the checker's `report`.
    ///
    /// # Errors
    /// If the run has no answer to it. The location is in the lesson file.
    #[doc(hidden)]
    pub fn quiz(&self, trace: &Trace, report: Option<&Report>) -> Result<Option<Quiz>, Error> {
        if self.question.is_none() {
            return Ok(None);
        }
        let findings = report.iter().flat_map(|report| &report.findings);
        let faults = findings.filter(|finding| finding.severity == Severity::Wrong).cloned().collect();
        let lack = match self.ask {
            Ask::Fault => "the checker finds nothing wrong",
            Ask::Restore => "this spill gets no restore",
            _ => "this request finds no register",
        };
        let unanswered =
            || Error::bad_input(format!("the question has no answer: {lack}")).at(self.cue.location);
        Quiz::new(self.ask, trace, self.step(trace)?, faults).map(Some).ok_or_else(unanswered)
    }
}

fn request(trace: &Trace, step: usize) -> Option<&Request> {
    trace.steps[step].request.map(|id| &trace[id])
}

fn access(trace: &Trace, step: usize) -> Option<&Access> {
    let (Event::OutOfReach { access } | Event::Rewrite { access: Some(access) }) = trace.steps[step].event
    else {
        return None;
    };
    Some(&trace[access])
}

/// The lines of the block that has `line`, as they stand at a step.
fn block_at(trace: &Trace, line: InstId, step: usize) -> Vec<InstId> {
    trace[trace[line].block].lines.iter().copied().filter(|&line| trace[line].exists_at(step)).collect()
}

fn has_effect(trace: &Trace, (line, step): (InstId, usize), reg: RegId, effects: [Effect; 2]) -> bool {
    let mut operands = trace[line].at(step).operands.iter();
    operands.any(|token| {
        token.reg.is_some_and(|own| trace.overlap(own, reg))
            && token.effect.is_some_and(|effect| effects.contains(&effect))
    })
}

fn cause(trace: &Trace, finding: &Finding) -> Option<InstId> {
    align::line_at(trace, finding.writer.as_ref().or(finding.reader.as_ref())?)
}

impl Quiz {
    fn new(ask: Ask, trace: &Trace, step: usize, faults: Vec<Finding>) -> Option<Self> {
        let (mut asked_at, mut settled_at, mut facts, mut line) = (step, step, String::new(), None);
        let key = match ask {
            Ask::Live => {
                let state = trace.state(step);
                let is_live = |&reg: &RegId| {
                    trace[reg].reserved.is_none()
                        && state.holder(trace, reg).is_some_and(|holder| holder != Holder::Pristine)
                };
                Guess::Live(trace.cells().filter(is_live).collect())
            }
            Ask::Fits => {
                let access = access(trace, step)?;
                let mut start = *access;
                start.displacement = 0;
                let (object, user) = (words::object(trace, access.object), words::line(trace, access.line));
                facts = format!(
                    "{object} starts at {}, and {user} adds {} to that.",
                    words::address(trace, &start),
                    access.displacement
                );
                (asked_at, line) = (step.checked_sub(1)?, Some(access.line));
                Guess::Fits(access.fits())
            }
            Ask::Register => {
                settled_at = request(trace, step)?.decided_at;
                Guess::Register(request(trace, step)?.taken()?)
            }
            Ask::Restore => {
                let id = trace.steps[step].request?;
                settled_at =
                    trace.steps.iter().position(|step| step.event == Event::Restore { request: id })?;
                let lines = block_at(trace, trace[id].asker, settled_at);
                let at = lines.iter().position(|&line| {
                    trace[line].role == Role::Restore && trace[line].added_at() == settled_at
                })?;
                Guess::Line(lines[..at].iter().copied().rfind(|&line| trace[line].exists_at(step))?)
            }
            Ask::Fault => Guess::Line(faults.iter().find_map(|finding| cause(trace, finding))?),
        };
        Some(Self { ask, asked_at, settled_at, key, facts: words::capitalised(&facts), line, faults })
    }

    /// Why the right answer is right.
    pub fn reason(&self, trace: &Trace) -> String {
        match &self.key {
            Guess::Live(live) if live.is_empty() => "Nothing is live here.".into(),
            Guess::Live(live) => format!(
                "Live here: {}.",
                live.iter().map(|&reg| words::reg(trace, reg)).collect::<Vec<_>>().join(", ")
            ),
            Guess::Line(_) if self.ask == Ask::Fault => self.faults[0].message.clone(),
            _ => explain::sentence(trace, self.settled_at),
        }
    }

    /// Why a guess is wrong. None if it is right.
    pub fn objection(&self, trace: &Trace, guess: &Guess) -> Option<String> {
        let why = |reg| explain::why(trace, self.settled_at, reg).text;
        match (&self.key, guess) {
            (Guess::Live(live), Guess::Live(marked)) => {
                let wrong: Vec<RegId> =
                    trace.cells().filter(|reg| live.contains(reg) != marked.contains(reg)).collect();
                let first = *wrong.first()?;
                let more = if wrong.len() > 1 { " That is not the only one." } else { "" };
                let unread =
                    if live.contains(&first) { "" } else { " Nothing reads the value that it has here." };
                Some(format!("{}{unread}{more}", why(first)))
            }
            (Guess::Fits(fits), Guess::Fits(guess)) => (fits != guess).then(|| self.on_reach(trace)),
            (&Guess::Register(taken), &Guess::Register(pick)) => {
                (!trace.overlap(taken, pick)).then(|| why(pick))
            }
            (&Guess::Line(right), &Guess::Line(pick)) if self.ask == Ask::Restore => {
                (right != pick).then(|| self.on_place(trace, pick))
            }
            (Guess::Line(_), &Guess::Line(pick)) => self.on_suspect(trace, pick),
            _ => Some("That answers another question.".into()),
        }
    }

    fn on_reach(&self, trace: &Trace) -> String {
        let found = access(trace, self.settled_at).and_then(|access| Some((access, access.reach?)));
        found.map_or("The instruction has no offset field.".into(), |(access, reach)| {
            format!(
                "The address is {}, and the field holds {}.",
                words::address(trace, access),
                words::field(access, reach)
            )
        })
    }

    fn on_place(&self, trace: &Trace, pick: InstId) -> String {
        let (step, Some(request)) = (self.asked_at, request(trace, self.asked_at)) else {
            return String::new();
        };
        let (lines, Some(reg)) = (block_at(trace, request.asker, step), request.taken()) else {
            return String::new();
        };
        let place = |line: InstId| lines.iter().position(|&other| other == line);
        let Some(at) = place(pick) else {
            return "The value comes back in the block where it was spilled.".into();
        };
        let last_use = [request.asker, request.range.0, request.range.1]
            .into_iter()
            .filter_map(place)
            .max()
            .unwrap_or(0);
        let (name, reads) = (words::reg(trace, reg), [Effect::Read, Effect::Kill]);
        if at < last_use {
            return format!(
                "Too early: {} still needs the temporary in {name}.",
                words::line(trace, lines[last_use])
            );
        }
        match lines[last_use + 1..=at].iter().find(|&&line| has_effect(trace, (line, step), reg, reads)) {
            Some(&reader) => format!("Too late: {} needs the old value of {name}.", words::line(trace, reader)),
            None if request.search == crate::Direction::Backward => "The scavenger does not wait so long: it gives a register back as soon as the temporary is done with.".into(),
            None => "The forward scavenger keeps a register for as long as its search found it untouched.".into(),
        }
    }

    fn on_suspect(&self, trace: &Trace, pick: InstId) -> Option<String> {
        let (step, writes) = (self.asked_at, [Effect::Write, Effect::Dead]);
        // An address may be built in several steps, each of which overwrites the victim.
        let is_cause = |finding: &Finding| {
            let victim = trace[pick]
                .at(step)
                .operands
                .iter()
                .filter_map(|token| token.reg)
                .find(|&reg| finding.register.as_deref() == Some(&trace[reg].name));
            let overwrites = |line: InstId| {
                trace[line].role != Role::Original
                    && victim.is_some_and(|reg| has_effect(trace, (line, step), reg, writes))
            };
            let (lines, blamed) = (block_at(trace, pick, step), cause(trace, finding));
            let around =
                lines.chunk_by(|&a, &b| overwrites(a) && overwrites(b)).find(|run| run.contains(&pick));
            around.is_some_and(|run| run.iter().any(|&line| Some(line) == blamed))
        };
        if self.faults.iter().any(is_cause) {
            return None;
        }
        let is_reader = self
            .faults
            .iter()
            .filter_map(|finding| align::line_at(trace, finding.reader.as_ref()?))
            .any(|line| line == pick);
        let line = words::line(trace, pick);
        Some(if is_reader {
            format!("The damage shows at {line}, but it is done further up.")
        } else {
            format!("The checker has nothing against {line}.")
        })
    }
}
