//! Sentences for the steps of a trace.

use crate::trace::Trace;

/// Why a run failed.
pub fn failure(trace: &Trace) -> String {
    trace.outcome.as_ref().err().map(ToString::to_string).unwrap_or_default()
}

/// The events of a run, one to a line.
pub fn transcript(trace: &Trace, _all: bool) -> String {
    trace.steps.iter().map(|step| format!("{:?}\n", step.event)).collect()
}
