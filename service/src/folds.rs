//! Which cells of the register grid fold away.

use std::ops::Range;

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::trace::{Bank, RegId, Trace, Unit, Verdict};
use rustc_hash::FxHashSet;

/// Cells fold in aligned eights, so that the columns still line up.
const FOLD: usize = 8;
/// A bank of up to this many cells is drawn whole if any of it is used.
const SMALL_BANK: usize = 32;

/// Neighbouring cells of a bank. Folding is fixed for the whole run, so the grid never jumps.
#[derive(Clone, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Group {
    pub cells: Range<usize>,
    pub folds: bool,
}

pub(crate) fn groups(trace: &Trace) -> Vec<Vec<Group>> {
    let tokens = trace.lines.iter().flat_map(|line| &line.versions).flat_map(|version| &version.operands);
    let passed_over = trace.requests.iter().filter(|request| request.winner.is_some());
    let passed_over = passed_over.flat_map(|request| {
        request.candidates.iter().take_while(|candidate| candidate.verdict != Verdict::Chosen)
    });
    let regs =
        tokens.filter_map(|token| token.reg).chain(passed_over.filter_map(|candidate| candidate.through));
    let regs: FxHashSet<RegId> = regs
        .chain(trace.requests.iter().filter_map(|request| request.taken()))
        .chain(trace.flag_at_risk)
        .collect();
    let used: FxHashSet<Unit> = regs.into_iter().flat_map(|reg| &trace[reg].units).copied().collect();
    trace.banks.iter().map(|bank| groups_of(trace, bank, &used)).collect()
}

fn groups_of(trace: &Trace, bank: &Bank, used: &FxHashSet<Unit>) -> Vec<Group> {
    let regs = |cells: &Range<usize>| bank.cells[cells.clone()].iter().map(|(reg, _)| &trace[*reg]);
    let is_idle =
        |cells: &Range<usize>| regs(cells).all(|reg| !reg.units.iter().any(|unit| used.contains(unit)));
    let is_reserved = |cells: &Range<usize>| regs(cells).all(|reg| reg.reserved.is_some());
    let count = bank.cells.len();
    if count <= SMALL_BANK {
        return vec![Group { cells: 0..count, folds: count > 2 * FOLD && is_idle(&(0..count)) }];
    }
    let mut groups: Vec<Group> = Vec::new();
    for cells in (0..count).step_by(FOLD).map(|start| start..count.min(start + FOLD)) {
        let folds = is_idle(&cells);
        match groups.last_mut() {
            Some(last)
                if last.folds == folds
                    && (!folds || cells.len() < FOLD || is_reserved(&last.cells) == is_reserved(&cells)) =>
            {
                last.cells.end = cells.end
            }
            _ => groups.push(Group { cells, folds }),
        }
    }
    // A fold is as wide as eight cells, so folding just eight gains nothing.
    groups.iter_mut().for_each(|group| group.folds &= group.cells.len() > FOLD);
    groups
}
