//! Loops in a prologue. They are written as straight code, and get their blocks once the epilogues are in, so that
//! nothing before then sees a block end early.

use smol_str::format_smolstr;

use super::{Editor, Spot};
use crate::ids::{BlockId, InstId};
use crate::liveness;
use crate::mir::{Inst, Operand, Point, Traits};

/// Where a branch of a loop goes.
#[derive(Clone, Copy)]
pub(crate) enum Aim {
    Start,
    Exit,
}

/// The instructions that become one block of a loop.
pub(crate) struct Part {
    first: InstId,
    last: InstId,
    /// All but its target.
    branch: Inst,
    aim: Aim,
}

impl Editor {
    /// Has `write` emit some code at `spot`, which `branch` is to follow.
    pub(crate) fn loop_part(
        &mut self,
        spot: &Spot,
        write: impl FnOnce(&mut Self),
        branch: Inst,
        aim: Aim,
    ) -> Option<Part> {
        let before = self.code.above(spot.at).next();
        write(self);
        let written = || self.code.above(spot.at).take_while(|&id| Some(id) != before);
        Some(Part { first: written().last()?, last: written().next()?, branch, aim })
    }

    /// Its parts must follow one another.
    pub(crate) fn add_loop(&mut self, parts: impl IntoIterator<Item = Option<Part>>) {
        self.loops.push(parts.into_iter().flatten().collect());
    }

    pub(crate) fn close_loops(&mut self) {
        for parts in std::mem::take(&mut self.loops) {
            let Some(last) = parts.last().map(|part| part.last) else { continue };
            let blocks: Vec<BlockId> =
                parts.iter().map(|part| self.split(Point::Before(part.first))).collect();
            let exit = self.split(self.code.after(last));
            for (Part { last, branch, aim, .. }, &block) in parts.into_iter().zip(&blocks) {
                let target = if let Aim::Start = aim { blocks[0] } else { exit };
                let like = &self.code[last];
                let spot = Spot::new(Point::End(block), like.role).staged(like.stage);
                let branch = self.emit(&spot, branch.with(Operand::Block(target)));
                let mut successors = std::mem::take(&mut self.func.code[block].successors);
                successors.retain(|_| !self.code[branch].is(Traits::BARRIER));
                successors.insert(if let Aim::Start = aim { successors.len() } else { 0 }, target);
                self.link(block, successors);
            }
            // Twice round, for what the loop carries back to its start.
            for block in [exit].into_iter().chain(blocks.iter().chain(&blocks).rev().copied()) {
                self.func.code[block].live_ins = liveness::needed_on_entry(self, block);
            }
        }
    }

    /// The code from `at` on becomes the next block.
    fn split(&mut self, at: Point) -> BlockId {
        let (head, tail) = (self.code.block_at(at), self.func.code.split(at));
        let frame = &mut self.func.frame;
        for point in [&mut frame.save_point, &mut frame.restore_point].into_iter().flatten() {
            *point = point.after_insertion_of(tail);
        }
        self.link(head, vec![tail]);
        self.record(|recorder, func| recorder.split(func, head, tail));
        tail
    }

    /// Each successor is as likely as the others.
    fn link(&mut self, block: BlockId, successors: Vec<BlockId>) {
        let share = 0x8000_0000 / successors.len();
        let edge = |&next: &BlockId| format!("%bb.{}({share:#010x})", self.code[next].number());
        let text = format_smolstr!("{}", successors.iter().map(edge).collect::<Vec<_>>().join(", "));
        let block = &mut self.func.code[block];
        (block.successors, block.successors_text) = (successors, Some(text));
    }
}
