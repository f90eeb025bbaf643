//! The part of a target that the scavenger calls.

use super::Scavenger;
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::{InstId, ObjectId};
use crate::regs::Reg;

/// One frame index in one instruction.
#[derive(Clone, Copy)]
pub(crate) struct FrameUse {
    pub(crate) inst: InstId,
    pub(crate) operand: usize,
    pub(crate) object: ObjectId,
    /// How far an open call sequence has moved SP, in the direction that the stack grows.
    pub(crate) sp_adjust: i64,
}

/// What the walk and the scavenger ask of a target: LLVM's `TargetRegisterInfo` hooks.
pub(crate) trait Elimination {
    /// Replaces one frame index. It may ask the scavenger, or leave virtual registers for later.
    fn eliminate(&self, ed: &mut Editor, scavenger: &mut Scavenger, site: FrameUse) -> Result<()>;

    /// Emits a store that kills `reg`, with a frame index.
    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId>;

    /// Emits a load with a frame index.
    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId>;

    /// Copies a scavenged register to one that the target keeps for this, in place of a slot.
    fn park(&self, _ed: &mut Editor, _reg: Reg, _spot: &Spot) -> Option<Reg> {
        None
    }

    /// Copies it back from `parking`.
    fn unpark(&self, _ed: &mut Editor, _reg: Reg, _parking: Reg, _spot: &Spot) {}
}
