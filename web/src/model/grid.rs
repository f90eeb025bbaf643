//! How each cell of the register grid looks at a step.

use regscope_engine::lesson::Ask;
use regscope_engine::trace::{Candidate, Holder, RegId, Unit, Verdict};
use rustc_hash::FxHashMap;

use super::scene::Scene;

/// What a register holds at the cursor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Status {
    /// No walk is under way, so liveness has no meaning.
    Allocatable,
    Free,
    Live,
    Pristine,
    OnLoan,
    Reserved,
}

impl Status {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Allocatable => "allocatable",
            Self::Free => "free",
            Self::Live => "live",
            Self::Pristine => "pristine",
            Self::OnLoan => "scavenged",
            Self::Reserved => "reserved",
        }
    }

    pub(crate) fn glyph(self) -> &'static str {
        match self {
            Self::Allocatable => "·",
            Self::Free => "○",
            Self::Live => "●",
            Self::Pristine => "◐",
            Self::OnLoan => "◆",
            Self::Reserved => "×",
        }
    }
}

/// A cell's part in a tuple that matters at this step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bracket {
    pub(crate) tuple: RegId,
    pub(crate) opens: bool,
    pub(crate) closes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cell {
    pub(crate) status: Status,
    /// True if it just became live, false if it just died.
    pub(crate) change: Option<bool>,
    /// The open request's ruling, as far as the steps have shown it.
    pub(crate) verdict: Option<Verdict>,
    pub(crate) taken: bool,
    pub(crate) bracket: Option<Bracket>,
}

impl Cell {
    /// A winner has its star until it is put to use.
    pub(crate) fn is_starred(self) -> bool {
        self.taken && self.status != Status::OnLoan
    }

    pub(crate) fn glyph(self) -> &'static str {
        if self.is_starred() { "★" } else { self.status.glyph() }
    }
}

/// Looks up cells for one scene.
pub(crate) struct Grid<'a> {
    scene: &'a Scene,
    candidates: FxHashMap<Unit, &'a Candidate>,
    tuples: FxHashMap<Unit, RegId>,
}

impl<'a> Grid<'a> {
    pub(crate) fn new(scene: &'a Scene) -> Self {
        let trace = scene.trace();
        let mut shown: Vec<&Candidate> = scene
            .request()
            .iter()
            .flat_map(|(_, request)| {
                request.candidates.iter().filter(|c| request.reveals(c.verdict, scene.step))
            })
            .collect();
        tiny_sort::stable::sort_by_key(&mut shown, |candidate| candidate.verdict != Verdict::Chosen);
        let candidates = shown
            .iter()
            .rev()
            .flat_map(|&candidate| trace[candidate.reg].units.iter().map(move |&unit| (unit, candidate)))
            .collect();

        let operands = scene
            .now()
            .line
            .into_iter()
            .flat_map(|line| &trace[line].at(scene.step).operands)
            .filter_map(|token| token.reg);
        let overlapping =
            shown.iter().filter(|candidate| candidate.through.is_some()).map(|candidate| candidate.reg);
        let mut tuples = FxHashMap::default();
        for reg in scene.taken().into_iter().chain(scene.selected).chain(overlapping).chain(operands) {
            if !trace[reg].units.iter().any(|unit| tuples.contains_key(unit)) {
                tuples.extend(trace[reg].units.iter().map(|&unit| (unit, reg)));
            }
        }
        Self { scene, candidates, tuples }
    }

    pub(crate) fn status(&self, reg: RegId) -> Status {
        let (trace, state) = (self.scene.trace(), &self.scene.state);
        match state.holder(trace, reg) {
            _ if trace[reg].reserved.is_some() => Status::Reserved,
            _ if state.loan_of(trace, reg).is_some() => Status::OnLoan,
            Some(Holder::Request(_)) => Status::OnLoan,
            Some(Holder::Pristine) => Status::Pristine,
            _ if let Some(posed) = self.scene.posed.as_ref().filter(|posed| posed.ask == Ask::Live) => {
                if posed.marked.contains(&reg) {
                    Status::Live
                } else {
                    Status::Allocatable
                }
            }
            Some(_) => Status::Live,
            None if self.scene.now().cursor.is_some() => Status::Free,
            None => Status::Allocatable,
        }
    }

    pub(crate) fn cell(&self, reg: RegId) -> Cell {
        let (trace, now) = (self.scene.trace(), self.scene.now());
        let units = &trace[reg].units;
        let among = |changed: &[Unit]| {
            now.line.is_some()
                && !self.scene.asks(Ask::Live)
                && units.iter().any(|unit| changed.contains(unit))
        };
        let tuple = units
            .first()
            .and_then(|unit| self.tuples.get(unit))
            .filter(|&&tuple| trace[tuple].units.len() > units.len());
        Cell {
            status: self.status(reg),
            change: among(&now.gained).then_some(true).or(among(&now.lost).then_some(false)),
            verdict: units
                .iter()
                .find_map(|unit| self.candidates.get(unit))
                .map(|candidate| candidate.verdict),
            taken: self.scene.taken().is_some_and(|taken| trace.overlap(taken, reg)),
            bracket: tuple.map(|&tuple| Bracket {
                tuple,
                opens: trace[tuple].units.first() == units.first(),
                closes: trace[tuple].units.last() == units.last(),
            }),
        }
    }

    /// Such as "○104 ◐112", or "× reserved" if they all are.
    pub(crate) fn summary(&self, regs: impl Iterator<Item = RegId>) -> (Option<Status>, String) {
        let mut statuses: Vec<Status> = regs.map(|reg| self.status(reg)).collect();
        tiny_sort::stable::sort(&mut statuses);
        let runs: Vec<&[Status]> = statuses.chunk_by(|a, b| a == b).collect();
        match runs[..] {
            [&[only, ..]] => (Some(only), format!("{} {}", only.glyph(), only.label())),
            _ => (
                None,
                runs.iter()
                    .map(|run| format!("{}{}", run[0].glyph(), run.len()))
                    .collect::<Vec<_>>()
                    .join(" "),
            ),
        }
    }
}
