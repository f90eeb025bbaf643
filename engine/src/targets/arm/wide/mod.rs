//! The frame code of ARM and Thumb2, whose 32-bit instructions name any register and have signed offsets.

mod addressing;
mod arithmetic;
mod elimination;
mod frame;
mod push_pop;

use std::ops::Deref;

pub(super) use self::addressing::shortest_reach;
use super::opcodes::Condition;
use super::registers::SP;
use super::{Arm, FrameCode};
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::{BlockId, InstId};
use crate::mir::Traits;
use crate::scavenger::FrameUse;
use crate::trace::Role;

pub(super) struct Wide<'a>(pub(super) &'a Arm);

impl Deref for Wide<'_> {
    type Target = Arm;

    fn deref(&self) -> &Arm {
        self.0
    }
}

impl FrameCode for Wide<'_> {
    fn push_saves(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_pushes(ed, block);
        Ok(())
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
        let inst = &ed.code[marker];
        // Any second operand but -1, even 0, says that the callee has taken the arguments off.
        if inst.is(Traits::CALL_FRAME_DESTROY) && inst.offset_at(1)? as i32 != -1 {
            return Ok(());
        }
        let condition = Condition::of(inst);
        self.add_if(ed, &Spot::above(ed, marker, Role::CallFrame), (SP.into(), SP), -bytes, &condition)
    }

    fn eliminate(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }
}
