//! The function's rows at any step, at a cost that does not depend on its length.
//!
//! Every row that ever exists has a fixed place. Places come in chunks, and a chunk knows how many
//! of its rows show at a step and which units they touch, so that most chunks are never entered.

use std::ops::Range;
use std::sync::OnceLock;

use super::{BlockId, InstId, Trace, Unit};

const CHUNK: usize = 256;

/// A row of the listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Row {
    /// A block's header.
    Block(BlockId),
    /// An instruction.
    Line(InstId),
}

/// An index over the rows of one [`Trace`].
#[derive(Debug)]
pub struct Listing {
    /// Each row, with the steps that show it.
    rows: Vec<(Row, Range<usize>)>,
    line_places: Vec<usize>,
    /// With the end of the last block as a last entry.
    header_places: Vec<usize>,
    chunks: Vec<Chunk>,
}

/// Each list is sorted. Most rows are there from the first step to the last, and so in neither.
#[derive(Debug)]
struct Chunk {
    at_first: usize,
    appearances: Vec<usize>,
    disappearances: Vec<usize>,
    /// Filled when first asked for, so that a long function opens without a stall.
    touched: OnceLock<Vec<usize>>,
}

fn sorted(mut list: Vec<usize>) -> Vec<usize> {
    tiny_sort::stable::sort(&mut list);
    list
}

fn units_touched(trace: &Trace, rows: &[(Row, Range<usize>)]) -> Vec<usize> {
    let mut touched = Vec::new();
    for (row, _) in rows {
        let Row::Line(line) = *row else { continue };
        for version in &trace[line].versions {
            let regs = version.operands.iter().filter_map(|token| token.reg);
            let clobbered = version.mask.iter().flat_map(|&mask| &trace[trace[line].block].masks[mask]);
            touched.extend(regs.flat_map(|reg| &trace[reg].units).chain(clobbered).map(|unit| unit.index()));
        }
    }
    touched = sorted(touched);
    touched.dedup();
    touched.shrink_to_fit();
    touched
}

impl Chunk {
    fn new(rows: &[(Row, Range<usize>)]) -> Self {
        let (mut appearances, mut disappearances) = (Vec::new(), Vec::new());
        for (_, steps) in rows {
            if steps.start > 0 {
                appearances.push(steps.start);
            }
            if steps.end < usize::MAX {
                disappearances.push(steps.end);
            }
        }
        Self {
            at_first: rows.len() - appearances.len(),
            appearances: sorted(appearances),
            disappearances: sorted(disappearances),
            touched: OnceLock::new(),
        }
    }

    fn shown_at(&self, step: usize) -> usize {
        let past = |steps: &[usize]| steps.partition_point(|&at| at <= step);
        self.at_first + past(&self.appearances) - past(&self.disappearances)
    }
}

impl Listing {
    /// Indexes a trace.
    pub fn new(trace: &Trace) -> Self {
        let (mut rows, mut header_places) = (Vec::new(), Vec::new());
        let mut line_places = vec![0; trace.lines.len()];
        for (index, block) in trace.blocks.iter().enumerate() {
            header_places.push(rows.len());
            rows.push((Row::Block(BlockId::new(index)), block.since..usize::MAX));
            for &id in &block.lines {
                let added = trace[id].added_at();
                // The step that removes an instruction still shows it, struck out.
                let end =
                    trace[id].removed_at.map_or(usize::MAX, |at| if at > added { at + 1 } else { added });
                line_places[id.index()] = rows.len();
                rows.push((Row::Line(id), added..end));
            }
        }
        header_places.push(rows.len());
        let chunks = rows.chunks(CHUNK).map(Chunk::new).collect();
        Self { rows, line_places, header_places, chunks }
    }

    /// The function at a step of the trace that this indexes.
    pub fn at<'a>(&'a self, trace: &'a Trace, step: usize) -> Sheet<'a> {
        let mut starts = vec![0];
        for chunk in &self.chunks {
            starts.push(starts[starts.len() - 1] + chunk.shown_at(step));
        }
        Sheet { listing: self, trace, step, starts }
    }

    /// Rows are in this order at every step.
    pub(crate) fn place(&self, row: Row) -> usize {
        match row {
            Row::Block(block) => self.header_places[block.index()],
            Row::Line(line) => self.line_places[line.index()],
        }
    }

    /// The places in a row's block that are above it, and those below it.
    pub(super) fn around(&self, row: Row, block: BlockId) -> (Range<usize>, Range<usize>) {
        let (place, headers) = (self.place(row), &self.header_places[block.index()..]);
        (headers[0]..place, place + 1..headers[1])
    }

    /// The rows among `places`, less chunks that touch none of `units`.
    pub(super) fn touching(
        &self,
        trace: &Trace,
        places: Range<usize>,
        units: &[Unit],
    ) -> impl DoubleEndedIterator<Item = Row> {
        (places.start / CHUNK..places.end.div_ceil(CHUNK))
            .filter(|&at| {
                let rows = &self.rows[at * CHUNK..self.rows.len().min((at + 1) * CHUNK)];
                let touched = self.chunks[at].touched.get_or_init(|| units_touched(trace, rows));
                units.iter().any(|unit| touched.binary_search(&unit.index()).is_ok())
            })
            .flat_map(move |at| places.start.max(at * CHUNK)..places.end.min((at + 1) * CHUNK))
            .map(|place| self.rows[place].0)
    }
}

/// The function at one step, with the instructions that this very step removed still in place.
#[derive(Debug)]
pub struct Sheet<'a> {
    pub(super) listing: &'a Listing,
    pub(super) trace: &'a Trace,
    pub(super) step: usize,
    /// The position of each chunk's first row, and then the height.
    starts: Vec<usize>,
}

impl Sheet<'_> {
    /// How many rows it has.
    pub fn height(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// Where a row is, from 0, if this step shows it.
    pub fn position(&self, row: Row) -> Option<usize> {
        let place = self.listing.place(row);
        let above = self.shown(place - place % CHUNK..place).count();
        (self.shown(place..place + 1).next() == Some(row)).then_some(self.starts[place / CHUNK] + above)
    }

    /// The rows at some positions.
    pub fn rows(&self, positions: Range<usize>) -> impl Iterator<Item = Row> {
        let chunk = self.starts.partition_point(|&start| start <= positions.start) - 1;
        let end = self.listing.rows.len();
        self.shown(end.min(chunk * CHUNK)..end)
            .skip(positions.start - self.starts[chunk])
            .take(positions.len())
    }

    fn shown(&self, places: Range<usize>) -> impl Iterator<Item = Row> {
        self.listing.rows[places].iter().filter(|(_, steps)| steps.contains(&self.step)).map(|(row, _)| *row)
    }
}
