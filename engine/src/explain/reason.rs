//! Answers "why not this one?" for any register.

use super::words;
use crate::Direction;
use crate::trace::{Candidate, Holder, InstId, RegId, RequestId, Trace, Verdict};

/// Why a register is in its state, or did not win.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reason {
    /// One or two sentences.
    pub text: String,
    /// The instruction that is responsible, if one is.
    pub line: Option<InstId>,
}

impl Verdict {
    /// The verdict in a word or three.
    pub fn label(self) -> &'static str {
        match self {
            Self::Chosen => "chosen",
            Self::Reserved => "reserved",
            Self::Operand { .. } => "an operand",
            Self::UsedInRange { .. } => "used in the range",
            Self::AlreadyScavenged { .. } => "already scavenged",
            Self::Live { holder: Holder::Pristine } => "pristine",
            Self::Live { .. } => "live",
            Self::NeededSooner { .. } => "used nearer",
            Self::LaterInOrder => "later in the order",
        }
    }
}

/// The ruling on `reg` in the step's request if that is known by then, and otherwise its state.
///
/// # Panics
/// If there is no such step.
pub fn why(trace: &Trace, step: usize, reg: RegId) -> Reason {
    let Some(id) = trace.steps[step].request else { return state(trace, step, reg) };
    let request = &trace[id];
    let exact = request.candidates.iter().find(|candidate| candidate.reg == reg);
    match exact.or_else(|| request.candidate_over(trace, reg)) {
        Some(candidate) if request.reveals(candidate.verdict, step) => ruling(trace, step, id, candidate),
        Some(_) => state(trace, step, reg),
        None if request.unconfirmed.is_some() => state(trace, step, reg),
        None => {
            let state = state(trace, step, reg);
            Reason {
                text: format!(
                    "{} It is no candidate here: request {} wants class {}.",
                    state.text,
                    id.number(),
                    request.class
                ),
                ..state
            }
        }
    }
}

pub(super) fn state(trace: &Trace, step: usize, reg: RegId) -> Reason {
    let (state, name) = (trace.state(step), words::reg(trace, reg));
    let (text, line) = if let Some(why) = &trace[reg].reserved {
        (format!("{name} is reserved {why}."), None)
    } else if let Some(loan) = state.loan_of(trace, reg) {
        let home = loan
            .slot
            .map(|slot| format!(", with its own value in {}", words::object(trace, slot)))
            .unwrap_or_default();
        (
            format!("{name} is on loan to request {}{home}.", loan.request.number()),
            Some(trace[loan.request].asker),
        )
    } else if let Some(holder) = state.holder(trace, reg) {
        let (clause, line) = held(trace, step, reg, holder);
        (format!("{name} {clause}."), line)
    } else if trace.steps[step].cursor.is_some() {
        (format!("{name} is free at the cursor."), None)
    } else {
        (format!("{name} is allocatable. Whether it is live is known only during a walk."), None)
    };
    Reason { text, line }
}

fn held(trace: &Trace, step: usize, reg: RegId, holder: Holder) -> (String, Option<InstId>) {
    let forward = trace.steps[step].cursor.is_some_and(|cursor| cursor.direction == Direction::Forward);
    let mark_for = |line| trace.marks.iter().find(|mark| mark.line == line && trace.overlap(mark.reg, reg));
    match holder {
        Holder::Line(line) if let Some(mark) = mark_for(line) => (format!("counts as live: {} {}", mark.why, words::line(trace, line)), Some(line)),
        Holder::Pristine => ("is pristine: it is callee-saved and the prologue does not save it, so it still holds the caller's value".into(), None),
        Holder::Boundary if forward => ("is live: it is a live-in of the block, and no kill flag has ended it".into(), None),
        Holder::Boundary => ("is live: it is needed after the block ends".into(), None),
        Holder::Line(line) if forward => (format!("is live: {} wrote it, and no kill flag has ended it", words::line(trace, line)), Some(line)),
        Holder::Line(line) => (format!("is live: {} reads it further down", words::line(trace, line)), Some(line)),
        Holder::Request(request) => (format!("is taken by request {} for {}", request.number(), trace[request].purpose), Some(trace[request].asker)),
    }
}

fn ruling(trace: &Trace, step: usize, id: RequestId, candidate: &Candidate) -> Reason {
    let request = &trace[id];
    let name = words::reg(trace, candidate.reg);
    let winner = request.winner.map(|reg| words::reg(trace, reg)).unwrap_or_default();
    let (clause, line) = match candidate.verdict {
        Verdict::Chosen => {
            return Reason { text: super::request::decide(trace, id), line: Some(request.asker) };
        }
        Verdict::Reserved => {
            let why = trace[candidate.through.unwrap_or(candidate.reg)].reserved.as_deref();
            (format!("is reserved {}", why.unwrap_or("by the target")), None)
        }
        Verdict::Operand { line } => (
            format!("is an operand of {}, which needs the temporary as well", words::line(trace, line)),
            Some(line),
        ),
        Verdict::UsedInRange { line } => {
            (format!("is touched by {} while the temporary is needed", words::line(trace, line)), Some(line))
        }
        Verdict::AlreadyScavenged { request: lender, slot } => {
            let home = slot
                .map(|slot| format!("; its own value waits in {}", words::object(trace, slot)))
                .unwrap_or_default();
            let lender_number = lender.number();
            (
                format!(
                    "is already scavenged: request {lender_number} still uses it for {}{home}",
                    trace[lender].purpose
                ),
                Some(trace[lender].asker),
            )
        }
        Verdict::Live { holder } => held(trace, step, candidate.through.unwrap_or(candidate.reg), holder),
        Verdict::NeededSooner { line } => (
            format!("is touched by {}, and {winner} stays untouched for longer", words::line(trace, line)),
            Some(line),
        ),
        Verdict::LaterInOrder if request.winner.is_none() => ("cannot be spilled from here".into(), None),
        Verdict::LaterInOrder => {
            (format!("would have done as well, but {winner} comes first in the order"), None)
        }
    };
    let subject = candidate
        .through
        .map_or(name.clone(), |other| format!("{name} overlaps {}, which", words::reg(trace, other)));
    let seized = if request.seized == Some(candidate.reg) && step > request.decided_at {
        " The target takes it all the same."
    } else {
        ""
    };
    Reason { text: format!("{subject} {clause}.{seized}"), line }
}
