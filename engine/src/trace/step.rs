//! What happened at one step.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{AccessId, BlockId, InstId, Loan, ObjectId, RegId, RequestId, SlotPlan, Unit};
use crate::Direction;

/// The thing that a step shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence names its fields")]
pub enum Event {
    /// The input as read, with its count of frame indices.
    Start { frame_indices: usize },
    /// The call sequences were measured, and their markers lowered at once if `lowered`.
    CallFrames { largest: i64, in_frame: bool, lowered: bool },
    /// The callee-saved registers that need saving got their slots.
    CalleeSaves { saved: Vec<RegId> },
    /// The target decided how many emergency slots to set aside.
    Slots { plan: SlotPlan },
    /// Every object got its offset.
    Layout,
    /// The prologue and epilogues went in.
    Prologue { inserted: usize },
    /// So many stores of memory tags became the code that ends at the step's line, which covers all their `bytes`.
    Merge { count: usize, bytes: i64 },
    /// The elimination walk begins.
    Walk,
    /// A round of the virtual-register pass begins on a block.
    Round { block: BlockId, round: u8, virtuals: usize },
    /// A walk enters a block, with the stack pointer `sp_adjust` bytes from its usual place.
    Enter { block: BlockId, sp_adjust: i64 },
    /// The cursor passes the step's line.
    Cross,
    /// The walk lowered a call-frame marker.
    CallFrame { sp_adjust: i64 },
    /// The lowering of the step's line, a copy, begins.
    Copy,
    /// One part of that copy goes `from` one register `to` another `through` a third. The target may
    /// have `refused` the answer to the latest request.
    Relay { from: RegId, through: RegId, to: RegId, refused: Option<RegId> },
    /// A frame index cannot be encoded as it is.
    OutOfReach { access: AccessId },
    /// The step's line has lost a frame index.
    Rewrite { access: Option<AccessId> },
    /// In an observed trace, the step's line takes the form that it has in the output. It may have named an `object`.
    Changed { object: Option<ObjectId> },
    /// For an input alone: the step's line names an `object`, and so many registers of a `class` are `free` across it.
    FrameIndex { object: ObjectId, class: SmolStr, free: usize },
    /// Someone asks for a register.
    Ask { request: RequestId },
    /// The search rules on registers that earlier requests have on loan.
    Skip { request: RequestId },
    /// The search has its answer.
    Decide { request: RequestId },
    /// The search found nothing, so the target takes a live register and saves it by itself.
    Seize { request: RequestId },
    /// The winner's old value is stored.
    Spill { request: RequestId },
    /// The reload of that value is placed.
    Restore { request: RequestId },
    /// A virtual register becomes the winner.
    Assign { request: RequestId, name: SmolStr },
    /// The cursor passes the end of a loan, which frees its slot.
    Release { loan: Loan },
    /// The pass is finished.
    Done,
    /// The pass stops here. The trace's outcome says why.
    Fail,
}

impl Event {
    /// Whether the scavenger chooses, or fails, here.
    pub fn is_decision(&self) -> bool {
        matches!(self, Self::Skip { .. } | Self::Decide { .. } | Self::FrameIndex { .. } | Self::Fail)
    }

    /// Whether a live register is put away here.
    pub fn is_spill(&self) -> bool {
        matches!(self, Self::Spill { .. } | Self::Seize { .. })
    }
}

/// Why a unit is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Holder {
    /// It is callee-saved and the prologue does not save it, so it still has the caller's value.
    Pristine,
    /// It is live into the block (walking forward) or out of it (walking backward).
    Boundary,
    /// This instruction writes it (walking forward) or reads it (walking backward), or the target marked it
    /// as used for this instruction.
    Line(InstId),
    /// This request took it.
    Request(RequestId),
}

/// Why a register counts as live for an instruction, where that instruction's operands are not the reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub(crate) struct Mark {
    pub(crate) line: InstId,
    pub(crate) reg: RegId,
    /// A clause that the instruction completes.
    pub(crate) why: SmolStr,
}

/// The gap that a walk has reached. Liveness belongs to gaps, not to instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Cursor {
    /// The block being walked.
    pub block: BlockId,
    /// The instruction just above the gap. None: the gap is the block's start.
    pub below: Option<InstId>,
    /// The way that the walk is going.
    pub direction: Direction,
}

/// One stop of the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Step {
    /// What happened.
    pub event: Event,
    /// None outside the walks.
    pub cursor: Option<Cursor>,
    /// The instruction that it happened to.
    pub line: Option<InstId>,
    /// The request that it is about, or else the innermost one still open.
    pub request: Option<RequestId>,
    /// The frame index being resolved.
    pub access: Option<AccessId>,
    /// The units that became live.
    pub gained: Vec<Unit>,
    /// The units that stopped being live.
    pub lost: Vec<Unit>,
    /// The live units that have a new holder.
    pub(super) held: Vec<(Unit, Holder)>,
    /// All loans, if they changed.
    pub(super) loans: Option<Vec<Loan>>,
}
