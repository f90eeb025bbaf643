//! Sentences from a trace. Code and register names stand between backticks.
//!
//! Nothing here decides anything: each sentence only words what the pass recorded.

mod contents;
mod diagnosis;
mod reason;
mod request;
mod step;
pub(crate) mod words;

use std::fmt::Write;

pub use crate::trace::failure::Cause;
pub use contents::{Contents, Part, Purpose, contents};
pub use diagnosis::{Diagnosis, diagnose};
pub use reason::{Reason, why};
pub use step::sentence;

use crate::trace::{Event, InstId, Listing, Role, Row, Source, Step, Trace};
use crate::{ErrorKind, WarningKind};

/// The sentence that introduces [`Trace::caveats`].
pub const CAVEAT_HEADING: &str =
    "This is what `llc -run-pass` makes of the file. The compile that it came from may differ.";

/// What a run is comparable with, such as "as in LLVM 22" or "what-if: …".
pub fn provenance(trace: &Trace) -> String {
    match trace.releases.as_deref() {
        _ if trace.source == Source::Observed => "observed in your compiler's output".into(),
        _ if trace.source == Source::InputOnly => "the input alone".into(),
        _ if is_given_up(trace) => "regscope stops here, and LLVM may not".into(),
        _ if has_warning(trace, WarningKind::StrayKey) => "ignores a key that llc would refuse".into(),
        _ if has_warning(trace, WarningKind::UnknownOpcode) => "guesses at an unknown opcode".into(),
        Some(release) if release == trace.lowering => format!("as in {release}"),
        Some(release) => format!("{release}'s scavenging, with {}'s instructions", trace.lowering),
        None => "what-if: no LLVM release runs it this way".into(),
    }
}

/// Whether some release of llc does just this with the text.
pub fn is_llvms(trace: &Trace) -> bool {
    let is_understood = trace
        .warnings
        .iter()
        .all(|warning| matches!(warning.kind, WarningKind::OtherRelease | WarningKind::LaterPasses));
    trace.releases.is_some() && is_understood && !is_given_up(trace)
}

fn is_given_up(trace: &Trace) -> bool {
    trace.outcome.as_ref().is_err_and(|error| error.kind != ErrorKind::Fatal)
}

fn has_warning(trace: &Trace, kind: WarningKind) -> bool {
    trace.warnings.iter().any(|warning| warning.kind == kind)
}

/// A run as text: its decisions with their reasons, and its diagnosis if it fails.
/// With `all`, also the steps that only cross an instruction or rewrite one in place.
pub fn transcript(trace: &Trace, all: bool) -> String {
    let mut out = if trace.first_step == 0 { heading(trace) } else { String::new() };
    let listing = Listing::new(trace);
    for (index, step) in (trace.first_step..).zip(&trace.steps) {
        let routine = match step.event {
            Event::Cross | Event::Copy | Event::Enter { .. } | Event::Walk | Event::Start { .. } => true,
            Event::Changed { .. } => inserted_at(trace, index).next().is_none(),
            Event::Rewrite { access } => {
                access.is_none_or(|access| trace[access].fits()) && step.request.is_none()
            }
            _ => false,
        };
        if step.event == Event::Fail || routine && !all {
            continue;
        }
        let nesting = std::iter::successors(step.request, |&id| trace[id].parent).count().saturating_sub(1);
        let indent = 2 + 2 * nesting;
        let _ = writeln!(out, "{:>5}{:indent$}{}", index + 1, "", sentence(trace, index));
        let mut detail = |text: &str| writeln!(out, "{:width$}{text}", "", width = indent + 9);
        let _ = match step.event {
            Event::Decide { request } => {
                request::tally(trace, request).iter().try_for_each(|line| detail(line))
            }
            Event::Spill { .. }
            | Event::Restore { .. }
            | Event::Rewrite { .. }
            | Event::Changed { .. }
            | Event::Relay { .. } => {
                let mut lines = written_for(trace, index);
                lines.sort_by_key(|&line| listing.place(Row::Line(line)));
                lines.into_iter().try_for_each(|line| detail(&format!("+ {}", trace[line].at(index).text)))
            }
            _ => Ok(()),
        };
    }
    if let Some(capture) = &trace.capture {
        let _ = writeln!(
            out,
            "\nThere is no replay. To see what your compiler does, capture its output with {capture}."
        );
    } else if let Some(diagnosis) = diagnose(trace) {
        let _ = write!(out, "\n{diagnosis}");
    }
    if !trace.caveats.is_empty() {
        let _ = writeln!(out, "\nCaveat: {CAVEAT_HEADING}");
        let _ = trace.caveats.iter().try_for_each(|caveat| writeln!(out, "- {caveat}"));
    }
    out
}

fn heading(trace: &Trace) -> String {
    let (function, target, pass, walk) = (&trace.function, &trace.target, trace.pass, trace.switches.walk);
    let mut out = format!("@{function}: {pass} on {target}, walking {walk} ({})\n", provenance(trace));
    for warning in &trace.warnings {
        let line = warning.location.map(|at| format!(", line {}", at.line)).unwrap_or_default();
        let _ = writeln!(out, "Warning{line}: {}.", warning.message);
    }
    out
}

/// The instructions that a step accounts for. A rewrite may have written some between its requests.
fn written_for(trace: &Trace, step: usize) -> Vec<InstId> {
    let mut lines: Vec<InstId> = inserted_at(trace, step).collect();
    if let Event::Rewrite { access: Some(access) } = trace.step(step).event {
        let is_own = |earlier: &Step| earlier.access.is_some_and(|open| open >= access);
        for at in (trace.first_step..step).rev().take_while(|&at| is_own(trace.step(at))) {
            if matches!(trace.step(at).event, Event::Ask { request } if trace[request].parent.is_none()) {
                lines.extend(inserted_at(trace, at).filter(|&line| trace[line].exists_at(step)));
            }
        }
    }
    lines
}

/// The instructions that a step is the first to show.
fn inserted_at(trace: &Trace, step: usize) -> impl Iterator<Item = InstId> {
    // Lines are numbered in the order of their making, so those of one step are neighbours.
    let first = trace.lines.partition_point(|line| line.added_at() < step);
    let added =
        (first..trace.lines.len()).map(InstId::new).take_while(move |&id| trace[id].added_at() == step);
    added.filter(move |&id| trace[id].exists_at(step) && trace[id].role != Role::Original)
}
