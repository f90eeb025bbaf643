//! A trace, with what is worked out from it once so that no step has to search it.

use regscope_engine::check::{Report, Side, Site, Unwind};
use regscope_engine::explain::{self, Diagnosis};
use regscope_engine::trace::{Access, Event, InstId, Line, Listing, Source, Trace};
use regscope_engine::{Error, MachineFunction, Module, Options};

use super::folds::{self, Group};
use super::pressure::Pressure;

/// A way to pick a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    /// Past the end means the last.
    To(usize),
    First,
    Previous,
    Next,
    Last,
    PreviousDecision,
    NextDecision,
    NextSpill,
    FirstSpill,
    /// The most telling step.
    Highlight,
}

/// The checker's report on the result that `trace` has for `function`, or why it has none.
pub(crate) fn check(
    function: MachineFunction<'_>,
    options: &Options,
    trace: &Trace,
) -> Result<Report, Error> {
    function.check_against(&Module::read(trace.outcome.clone()?)?, options)
}

pub(crate) struct Run {
    pub(crate) trace: Trace,
    pub(crate) listing: Listing,
    /// For each bank, its cells in groups that fold or do not.
    pub(crate) groups: Vec<Vec<Group>>,
    pub(crate) pressure: Pressure,
    pub(crate) diagnosis: Option<Diagnosis>,
    pub(crate) decisions: Vec<usize>,
    pub(crate) spills: Vec<usize>,
    /// The step that brings the first CFI, if there is any.
    pub(crate) unwinds_from: Option<usize>,
    /// For each line, the index of its last frame access.
    accesses: Vec<Option<usize>>,
}

/// A run equals only itself, so that views can tell cheaply when it has changed.
impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Run {
    pub(crate) fn new(trace: Trace) -> Self {
        let is_directive = |line: &&Line| line.versions[0].opcode == "CFI_INSTRUCTION";
        let unwinds_from = trace.lines.iter().filter(is_directive).map(Line::added_at).min();
        let steps_where = |wanted: fn(&Event) -> bool| {
            (0..trace.steps.len()).filter(|&at| wanted(&trace.steps[at].event)).collect()
        };
        let mut accesses = vec![None; trace.lines.len()];
        for (index, access) in trace.accesses.iter().enumerate() {
            accesses[access.line.index()] = Some(index);
        }
        Self {
            listing: Listing::new(&trace),
            groups: folds::groups(&trace),
            pressure: Pressure::new(&trace),
            diagnosis: explain::diagnose(&trace),
            decisions: steps_where(Event::is_decision),
            spills: steps_where(Event::is_spill),
            unwinds_from,
            accesses,
            trace,
        }
    }

    /// Where a move leads from the step `now`.
    pub(crate) fn destination(&self, now: usize, to: Move) -> Option<usize> {
        let last = self.trace.last_step();
        let next = |steps: &[usize]| steps.get(steps.partition_point(|&at| at <= now)).copied();
        match to {
            Move::To(step) => Some(step.min(last)),
            Move::First => Some(0),
            Move::Previous => now.checked_sub(1),
            Move::Next => Some(last.min(now + 1)),
            Move::Last => Some(last),
            Move::PreviousDecision => {
                self.decisions[..self.decisions.partition_point(|&at| at < now)].last().copied()
            }
            Move::NextDecision => next(&self.decisions),
            Move::NextSpill => next(&self.spills),
            Move::FirstSpill => self.spills.first().copied(),
            Move::Highlight => Some(self.trace.highlight()),
        }
    }

    pub(crate) fn access_of(&self, line: InstId) -> Option<&Access> {
        self.accesses[line.index()].map(|index| &self.trace.accesses[index])
    }

    /// The line that the checker means.
    pub(crate) fn line_at(&self, site: &Site) -> Option<InstId> {
        // An observed run has the output's blocks, which may be more than the input's.
        if site.side == Side::Input && self.trace.source == Source::Observed {
            let mut lines = self.trace.blocks.iter().flat_map(|block| &block.lines).copied();
            return lines.find(|&line| site.line.is_some() && self.trace[line].source_line == site.line);
        }
        let step = if site.side == Side::Input { 0 } else { self.trace.last_step() };
        let lines = self.trace.blocks.get(site.block)?.lines.iter().copied();
        lines.filter(|&line| self.trace[line].exists_at(step)).nth(site.index)
    }

    /// What the result's CFI says in the gap where a step's cursor is.
    pub(crate) fn unwind_at<'a>(&self, step: usize, report: &'a Report) -> Option<&'a Unwind> {
        let (cursor, last) = (self.trace.steps[step].cursor?, self.trace.last_step());
        let lines = &self.trace[cursor.block].lines;
        let above = cursor
            .below
            .and_then(|below| lines.iter().position(|&line| line == below))
            .map_or(0, |at| at + 1);
        let at = lines[..above].iter().filter(|&&line| self.trace[line].exists_at(last)).count();
        let (own, earlier) = report.origins.get(..=cursor.block.index())?.split_last()?;
        earlier
            .iter()
            .flatten()
            .chain(&own[..own.len().min(at + 1)])
            .rev()
            .find_map(|origin| origin.unwind.as_ref())
    }
}
