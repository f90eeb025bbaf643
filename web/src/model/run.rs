//! A trace, with what is worked out from it once so that no step has to search it.

use regscope_engine::check::{Site, Unwind};
use regscope_engine::explain::{self, Contents, Diagnosis};
use regscope_engine::notation::Notation;
use regscope_engine::trace::{Access, InstId, Listing, Trace};
use regscope_service::folds::Group;
use regscope_service::pressure::Pressure;
use regscope_service::protocol::{Checked, Traced};

use super::phases::{self, Phase};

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

pub(crate) struct Run {
    pub(crate) trace: Trace,
    pub(crate) listing: Listing,
    /// For each bank, its cells in groups that fold or do not.
    pub(crate) groups: Vec<Vec<Group>>,
    pub(crate) pressure: Pressure,
    pub(crate) notation: Notation,
    pub(crate) contents: Option<Contents>,
    pub(crate) phases: Vec<Phase>,
    pub(crate) diagnosis: Option<Diagnosis>,
    pub(crate) decisions: Vec<usize>,
    pub(crate) spills: Vec<usize>,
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
    pub(crate) fn new(Traced { trace, groups, pressure, notation, unwinds_from }: Traced) -> Self {
        let (mut decisions, mut spills) = (Vec::new(), Vec::new());
        for (at, step) in trace.steps.iter().enumerate() {
            if step.event.is_decision() {
                decisions.push(at);
            } else if step.event.is_spill() {
                spills.push(at);
            }
        }
        let mut accesses = vec![None; trace.lines.len()];
        for (index, access) in trace.accesses.iter().enumerate() {
            accesses[access.line.index()] = Some(index);
        }
        Self {
            listing: Listing::new(&trace),
            groups,
            pressure,
            notation,
            contents: explain::contents(&trace),
            phases: phases::of(&trace),
            diagnosis: explain::diagnose(&trace),
            decisions,
            spills,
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
        regscope_engine::align::line_at(&self.trace, site)
    }

    /// What the result's CFI says in the gap where a step's cursor is.
    pub(crate) fn unwind_at<'a>(&self, step: usize, checked: &'a Checked) -> Option<&'a Unwind> {
        let (cursor, last) = (self.trace.steps[step].cursor?, self.trace.last_step());
        let lines = &self.trace[cursor.block].lines;
        let above = cursor
            .below
            .and_then(|below| lines.iter().position(|&line| line == below))
            .map_or(0, |at| at + 1);
        let at = lines[..above].iter().filter(|&&line| self.trace[line].exists_at(last)).count();
        let passed = checked.unwinds.partition_point(|(place, _)| *place <= (cursor.block.index(), at));
        checked.unwinds[..passed].last().map(|(_, rule)| rule)
    }
}
