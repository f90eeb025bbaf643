//! Liveness from below, for a pass that goes down a block.
//!
//! LLVM walks up from the block's end again for each request. One walk gives the same answers, if
//! it notes what each instruction changed and takes those changes back on the way down.

use super::Scavenger;
use crate::Switches;
use crate::edit::Editor;
use crate::ids::{BlockId, InstId};
use crate::liveness::{self, Position};
use crate::mir::{Function, Point};
use crate::regs::{Unit, UnitSet};
use crate::trace::{Cause, Holder};

pub(crate) struct Descent {
    live: UnitSet,
    /// For each live unit, why it is.
    holders: Vec<Holder>,
    /// From the bottom up, what each instruction replaced. None: the unit is dead below it.
    changes: Vec<(InstId, Unit, Option<Holder>)>,
}

impl Descent {
    /// Starts at the top of a block.
    pub(crate) fn new(func: &Function, block: BlockId) -> Self {
        let mut live = liveness::live_out(func, block);
        let mut holders = vec![Holder::Boundary; func.regs().unit_count()];
        liveness::pristine(func).iter().for_each(|unit| holders[unit.index()] = Holder::Pristine);
        let mut changes = Vec::new();
        for id in func.code.above(Point::End(block)) {
            let below = live.clone();
            liveness::step_backward(func, &mut live, &func.code[id]);
            let mut changed = liveness::operand_units(func, &func.code[id]);
            changed.add(&below.without(&live));
            for unit in changed.iter() {
                let holder = std::mem::replace(&mut holders[unit.index()], Holder::Line(id));
                changes.push((id, unit, below.contains(unit).then_some(holder)));
            }
        }
        Self { live, holders, changes }
    }

    /// Moves down past `id`, the next of the instructions that the block had at the start.
    pub(crate) fn pass(&mut self, id: InstId) {
        while let Some((_, unit, holder)) = self.changes.pop_if(|(changer, ..)| *changer == id) {
            match holder {
                Some(holder) => {
                    self.live.insert(&[unit]);
                    self.holders[unit.index()] = holder;
                }
                None => self.live.remove(&[unit]),
            }
        }
    }

    /// A scavenger that has walked up to `point`, which is where the descent has got to.
    pub(crate) fn scavenger(&self, ed: &mut Editor, switches: Switches, point: Point) -> Scavenger {
        let scavenger = Scavenger::at(switches, Position::Backward(point), self.live.clone());
        ed.record(|recorder, _| recorder.set_holders(&self.holders));
        scavenger.report(ed, Cause::Other);
        scavenger
    }
}
