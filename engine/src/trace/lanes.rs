//! Live ranges to draw beside the code.
//!
//! The recorded liveness covers only the gaps that a walk has reached. A lane extends it over the
//! rest of the block as the code stands, by the same rule as that walk.

use std::ops::Range;

use super::{BlockId, Effect, RegId, Row, Sheet};
use crate::Direction;

/// What one register does across one row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stretch {
    /// It is live in the gap above the row.
    pub live_above: bool,
    /// It is live in the gap below.
    pub live_below: bool,
    /// The row reads it.
    pub read: bool,
    /// The row writes or clobbers it.
    pub written: bool,
}

#[derive(Default)]
struct Touch {
    read: bool,
    written: bool,
    /// A flag or a mask ends the value here.
    ended: bool,
    /// A write that is not flagged dead.
    started: bool,
}

impl Touch {
    /// Whether the register is live on the far side of the row, if the row settles that.
    fn settles(&self, direction: Direction) -> Option<bool> {
        let (live, dead) = match direction {
            Direction::Forward => (self.started, self.ended),
            Direction::Backward => (self.read, self.written),
        };
        (live || dead).then_some(live)
    }
}

impl Sheet<'_> {
    /// The lane of `reg` along some rows.
    pub fn lane(&self, reg: RegId, rows: Range<usize>) -> Vec<Stretch> {
        let trace = self.trace;
        let direction = trace.steps[self.step].cursor.map_or(trace.switches.walk, |cursor| cursor.direction);
        let forward = direction == Direction::Forward;
        let mut rows: Vec<Row> = self.rows(rows).collect();
        if !forward {
            rows.reverse();
        }
        let mut lane = Vec::with_capacity(rows.len());
        for block_rows in rows.chunk_by(|&a, &b| self.block_of(a) == self.block_of(b)) {
            let mut live = self.live_on_reaching(block_rows[0], reg, direction);
            for &row in block_rows {
                let (touch, before) = (self.touch(row, reg), live);
                live = touch.settles(direction).unwrap_or(live);
                let (above, live_below) = if forward { (before, live) } else { (live, before) };
                let live_above = above && matches!(row, Row::Line(_));
                lane.push(Stretch { live_above, live_below, read: touch.read, written: touch.written });
            }
        }
        if !forward {
            lane.reverse();
        }
        lane
    }

    fn live_on_reaching(&self, row: Row, reg: RegId, direction: Direction) -> bool {
        let (block, units) = (&self.trace[self.block_of(row)], &self.trace[reg].units);
        let settles = |row| self.touch(row, reg).settles(direction);
        let (above, below) = self.listing.around(row, self.block_of(row));
        let (settled, boundary) = match direction {
            Direction::Forward => {
                (self.listing.touching(self.trace, above, units).rev().find_map(settles), &block.live_in)
            }
            Direction::Backward => {
                (self.listing.touching(self.trace, below, units).find_map(settles), &block.live_out)
            }
        };
        settled.unwrap_or_else(|| units.iter().any(|unit| boundary.contains(unit)))
    }

    fn block_of(&self, row: Row) -> BlockId {
        match row {
            Row::Block(block) => block,
            Row::Line(line) => self.trace[line].block,
        }
    }

    fn touch(&self, row: Row, reg: RegId) -> Touch {
        let trace = self.trace;
        let line = match row {
            Row::Line(line) if trace[line].exists_at(self.step) => &trace[line],
            _ => return Touch::default(),
        };
        let version = line.at(self.step);
        let mask = version.mask.map(|mask| &trace[line.block].masks[mask]);
        let clobbered = mask.is_some_and(|mask| trace[reg].units.iter().any(|unit| mask.contains(unit)));
        let mut touch = Touch { written: clobbered, ended: clobbered, ..Touch::default() };
        let on_reg =
            version.operands.iter().filter(|token| token.reg.is_some_and(|other| trace.overlap(reg, other)));
        for effect in on_reg.filter_map(|token| token.effect) {
            touch.read |= matches!(effect, Effect::Read | Effect::Kill);
            touch.written |= matches!(effect, Effect::Write | Effect::Dead);
            touch.ended |= matches!(effect, Effect::Kill | Effect::Dead);
            touch.started |= effect == Effect::Write;
        }
        touch
    }
}
