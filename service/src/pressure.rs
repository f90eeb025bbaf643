//! How many registers are free at each place in a function.

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::trace::{Event, InstId, Trace, Unit};
use rustc_hash::FxHashMap;

/// The most rows that a strip draws. A longer function shares them out.
const ROWS: usize = 160;

/// From the least to the most worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Mark {
    Request,
    Spill,
    /// A finding, or a frame index with nothing free.
    Trouble,
}

#[derive(Clone, Copy, Debug, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Row {
    /// The fewest over its instructions, and the step that crosses that one.
    pub free: usize,
    pub step: usize,
    /// Its gravest mark, with the step that shows that.
    pub mark: Option<(Mark, usize)>,
}

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct Pressure {
    pub rows: Vec<Row>,
    /// The registers that count: the allocatable ones of the bank that requests draw on.
    pub total: usize,
    /// By line. Empty if no walk crosses any.
    row_of: Vec<u8>,
}

impl Pressure {
    pub(crate) fn new(trace: &Trace) -> Self {
        let taken = trace.requests.iter().find_map(|request| request.taken());
        let has_taken = |bank: &&regscope_engine::trace::Bank| {
            bank.cells.iter().any(|&(reg, _)| taken.is_some_and(|taken| trace.overlap(reg, taken)))
        };
        let Some(bank) = trace.banks.iter().find(has_taken).or(trace.banks.first()) else {
            return Self::default();
        };
        let cells: Vec<_> =
            bank.cells.iter().map(|&(reg, _)| &trace[reg]).filter(|reg| reg.reserved.is_none()).collect();
        let cell_of: FxHashMap<Unit, usize> = cells
            .iter()
            .enumerate()
            .flat_map(|(at, reg)| reg.units.iter().map(move |&unit| (unit, at)))
            .collect();

        // By the first walk that crosses each line.
        let (mut live_units, mut free, mut crossings) =
            (vec![0usize; cells.len()], cells.len(), FxHashMap::default());
        for (index, step) in trace.steps.iter().enumerate() {
            for &cell in step.lost.iter().filter_map(|unit| cell_of.get(unit)) {
                live_units[cell] = live_units[cell].saturating_sub(1);
                free += usize::from(live_units[cell] == 0);
            }
            for &cell in step.gained.iter().filter_map(|unit| cell_of.get(unit)) {
                free -= usize::from(live_units[cell] == 0);
                live_units[cell] += 1;
            }
            if let (Event::Cross, Some(line)) = (&step.event, step.line) {
                crossings.entry(line).or_insert(Row { free, step: index, mark: None });
            }
        }
        let lines: Vec<InstId> = trace.blocks.iter().flat_map(|block| &block.lines).copied().collect();
        let (mut pressure, mut last) = (Self { total: cells.len(), ..Self::default() }, None);
        for share in lines.chunks(lines.len().div_ceil(ROWS).max(1)).filter(|_| !crossings.is_empty()) {
            let least =
                share.iter().filter_map(|line| crossings.get(line)).min_by_key(|row| row.free).copied();
            pressure.rows.extend(least.inspect(|_| last = Some(pressure.rows.len())));
            pressure.row_of.resize(trace.lines.len(), 0);
            share.iter().for_each(|line| pressure.row_of[line.index()] = last.unwrap_or(0) as u8);
        }
        for request in &trace.requests {
            let mark = if request.spill.is_some() { Mark::Spill } else { Mark::Request };
            pressure.mark(request.asker, mark, request.decided_at);
        }
        for (index, step) in trace.steps.iter().enumerate() {
            if let (Event::FrameIndex { free: 0, .. }, Some(line)) = (&step.event, step.line) {
                pressure.mark(line, Mark::Trouble, index);
            }
        }
        pressure
    }

    fn mark(&mut self, line: InstId, mark: Mark, step: usize) {
        let Some(row) = self.row_of(line).map(|at| &mut self.rows[at]) else { return };
        if row.mark.is_none_or(|(known, _)| known < mark) {
            row.mark = Some((mark, step));
        }
    }

    pub fn row_of(&self, line: InstId) -> Option<usize> {
        self.row_of.get(line.index()).map(|&row| row.into())
    }
}
