//! Finds the step that a page is about.

use super::required;
use crate::error::Result;
use crate::mir::yaml::Node;
use crate::trace::{Event, InstId, Trace};
use crate::{Error, Location};

/// The `nth` event of a kind, among those whose instruction has the text `on`.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub(super) struct Cue {
    pub(super) kind: String,
    nth: usize,
    on: String,
    pub(super) location: Option<Location>,
}

type IsKind = fn(&Event) -> bool;

macro_rules! kinds {
    ($($name:literal => $pattern:pat),* $(,)?) => {
        &[$(($name, |event| matches!(event, $pattern))),*]
    };
}

const KINDS: &[(&str, IsKind)] = kinds! {
    "start" => Event::Start { .. },
    "callee-saves" => Event::CalleeSaves { .. },
    "slots" => Event::Slots { .. },
    "layout" => Event::Layout,
    "prologue" => Event::Prologue { .. },
    "walk" => Event::Walk,
    "round" => Event::Round { .. },
    "enter" => Event::Enter { .. },
    "cross" => Event::Cross,
    "call-frame" => Event::CallFrame { .. },
    "access" => Event::OutOfReach { .. } | Event::Rewrite { .. },
    "out-of-reach" => Event::OutOfReach { .. },
    "rewrite" => Event::Rewrite { .. },
    "ask" => Event::Ask { .. },
    "skip" => Event::Skip { .. },
    "decide" => Event::Decide { .. },
    "spill" => Event::Spill { .. } | Event::Seize { .. },
    "restore" => Event::Restore { .. },
    "assign" => Event::Assign { .. },
    "release" => Event::Release { .. },
    "end" => Event::Done | Event::Fail,
};

impl Cue {
    pub(super) fn step(&self, trace: &Trace) -> Result<usize> {
        let Cue { kind, nth, on, location } = self;
        let is_kind = |event| KINDS.iter().any(|(name, is_kind)| name == kind && is_kind(event));
        // Each frame index is first seen at one of two kinds of event.
        let is_access = |event: &Event| match *event {
            Event::Rewrite { access } => access.is_some_and(|access| trace[access].fits()),
            _ => true,
        };
        let matching = trace.steps.iter().enumerate().filter(|(_, step)| {
            let has_text =
                |line: InstId| trace[line].versions.iter().any(|version| version.text.contains(on.as_str()));
            is_kind(&step.event)
                && (kind != "access" || is_access(&step.event))
                && (on.is_empty() || step.line.is_some_and(has_text))
        });
        matching.map(|(index, _)| index).nth(nth - 1).ok_or_else(|| {
            let on = if on.is_empty() { String::new() } else { format!(" on `{on}`") };
            Error::bad_input(format!("this run has no `{kind} {nth}`{on}")).at(*location)
        })
    }

    pub(super) fn read(page: &Node) -> Result<Self> {
        let (words, at) = (required(page, "at")?, page.get("at"));
        let (kind, nth) = words.split_once(' ').unwrap_or((&words, "1"));
        if !KINDS.iter().any(|(name, _)| *name == kind) {
            let names: Vec<&str> = KINDS.iter().map(|(name, _)| *name).collect();
            return Err(at.expected(&format!("one of these events: {}", names.join(", "))));
        }
        let nth = nth.trim().parse().ok().filter(|&nth| nth > 0);
        let nth = nth.ok_or_else(|| at.expected("an event and a count from 1, such as `ask 2`"))?;
        Ok(Self { kind: kind.into(), nth, on: page.get("on").text().into(), location: at.location })
    }
}
