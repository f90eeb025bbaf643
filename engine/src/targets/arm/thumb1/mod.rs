//! Thumb1's frame code. Its instructions name few registers and have small, unsigned offsets.

mod arithmetic;
mod elimination;
mod frame;
mod opcodes;
mod push_pop;
mod return_address;
mod size;

use std::ops::Deref;

pub(super) use self::size::has_far_branches;
use super::registers::{SP, r};
use super::{Arm, FrameCode};
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::{BlockId, InstId};
use crate::regs::Reg;
use crate::scavenger::FrameUse;
use crate::trace::Role;

const FP: Reg = r(7);
/// The most that one instruction moves SP by.
pub(super) const SP_STEP: i64 = 508;

pub(super) struct Thumb1<'a>(pub(super) &'a Arm);

impl Deref for Thumb1<'_> {
    type Target = Arm;

    fn deref(&self) -> &Arm {
        self.0
    }
}

impl FrameCode for Thumb1<'_> {
    fn push_saves(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_pushes(ed, block)
    }

    fn pop_saves(&self, ed: &mut Editor, block: BlockId) {
        self.emit_pops(ed, block);
    }

    fn prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_prologue(ed, block)
    }

    fn epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_epilogue(ed, block)
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        self.add(ed, &Spot::above(ed, marker, Role::CallFrame), (SP, SP), -bytes)
    }

    fn eliminate(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }
}
