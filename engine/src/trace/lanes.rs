//! Live ranges to draw beside the code.
//!
//! The recorded liveness covers only the gaps that a walk has reached. A lane extends it over the
//! rest of the block as the code stands, by the same rule as that walk.

use super::{Effect, InstId, RegId, Row, Trace, Unit};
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

impl Trace {
    /// The lane of `reg` along `rows`, which are whole blocks of the listing at `step`.
    pub fn lane(&self, step: usize, reg: RegId, rows: &[Row]) -> Vec<Stretch> {
        let direction = self.steps[step].cursor.map_or(self.switches.walk, |cursor| cursor.direction);
        let meets = |units: &[Unit]| self[reg].units.iter().any(|unit| units.contains(unit));
        let mut lane = Vec::with_capacity(rows.len());
        for block_rows in rows.chunk_by(|_, next| matches!(next, Row::Line(_))) {
            let block = match block_rows[0] {
                Row::Block(block) => &self[block],
                Row::Line(line) => &self[self[line].block],
            };
            let touches = block_rows.iter().map(|row| match *row {
                Row::Line(line) if self[line].exists_at(step) => self.touch(step, line, reg),
                _ => Touch::default(),
            });
            let stretch = |touch: &Touch, live_above, live_below| Stretch {
                live_above,
                live_below,
                read: touch.read,
                written: touch.written,
            };
            let start = lane.len();
            if direction == Direction::Forward {
                let mut live = meets(&block.live_in);
                for touch in touches {
                    let above = live;
                    live = above && !touch.ended || touch.started;
                    lane.push(stretch(&touch, above, live));
                }
            } else {
                let mut live = meets(&block.live_out);
                for touch in touches.rev() {
                    let below = live;
                    live = below && !touch.written || touch.read;
                    lane.push(stretch(&touch, live, below));
                }
                lane[start..].reverse();
            }
            lane[start].live_above &= matches!(block_rows[0], Row::Line(_));
        }
        lane
    }

    fn touch(&self, step: usize, line: InstId, reg: RegId) -> Touch {
        let version = self[line].at(step);
        let mask = version.mask.map(|mask| &self[self[line].block].masks[mask]);
        let clobbered = mask.is_some_and(|mask| self[reg].units.iter().any(|unit| mask.contains(unit)));
        let mut touch = Touch { written: clobbered, ended: clobbered, ..Touch::default() };
        let on_reg =
            version.operands.iter().filter(|token| token.reg.is_some_and(|other| self.overlap(reg, other)));
        for effect in on_reg.filter_map(|token| token.effect) {
            touch.read |= matches!(effect, Effect::Read | Effect::Kill);
            touch.written |= matches!(effect, Effect::Write | Effect::Dead);
            touch.ended |= matches!(effect, Effect::Kill | Effect::Dead);
            touch.started |= effect == Effect::Write;
        }
        touch
    }
}
