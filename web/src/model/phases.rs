//! The stretches of a run that have names.

use std::ops::Range;

use regscope_engine::trace::{Event, Trace};

pub(crate) struct Phase {
    pub(crate) name: &'static str,
    pub(crate) steps: Range<usize>,
}

fn begun_by(event: &Event) -> Option<&'static str> {
    Some(match event {
        Event::CallFrames { .. } | Event::CalleeSaves { .. } => "saves",
        Event::Slots { .. } | Event::Layout => "layout",
        Event::Prologue { .. } => "prologue",
        Event::Walk => "walk",
        Event::Round { .. } => "virtual registers",
        Event::Copy => "copies",
        _ => return None,
    })
}

/// They cover every step, in order.
pub(crate) fn of(trace: &Trace) -> Vec<Phase> {
    let mut starts: Vec<_> =
        trace.steps.iter().enumerate().filter_map(|(at, step)| Some((begun_by(&step.event)?, at))).collect();
    starts.dedup_by_key(|(name, _)| *name);
    if starts.is_empty() {
        starts.push(("input", 0));
    }
    starts[0].1 = 0;
    let ends = starts.iter().skip(1).map(|&(_, start)| start).chain([trace.steps.len()]);
    starts.iter().zip(ends).map(|(&(name, start), end)| Phase { name, steps: start..end }).collect()
}
