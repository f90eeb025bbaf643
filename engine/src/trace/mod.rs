//! The record of a run: everything that a view may read.
//!
//! A trace is a list of [`Step`]s over tables of lines, requests and accesses. A step holds only
//! what changed. [`Trace::state`] rebuilds the whole picture at any step from a nearby checkpoint.

mod bulk;
pub(crate) mod failure;
mod lanes;
mod line;
mod listing;
mod record;
mod record_line;
mod record_parts;
mod record_request;
mod request;
mod stack;
mod state;
mod step;

use std::ops::Index;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub use crate::ids::{AccessId, BlockId, InstId, ObjectId, RegId, RequestId};
pub use crate::mir::ir::Variable;
pub use crate::mir::{Role, ScalableArea};
pub use crate::regs::Unit;
use crate::{Error, Pass, Switches, Warning, WhatIf};
#[doc(hidden)]
pub use bulk::Bulk;
pub use lanes::Stretch;
pub use line::{Block, Effect, Line, Token, Version};
pub use listing::{Listing, Row, Sheet};
pub(crate) use record::{Cause, Heading, Recorder};
pub(crate) use record_parts::Follower;
pub use request::{Candidate, Funnel, Loan, LoanRuling, Request, Spill, Unconfirmed, Verdict};
pub use stack::{Access, Frame, FrameObject, ObjectUse, Pointer, Reach, SlotPlan};
pub use state::State;
pub use step::{Cursor, Event, Holder, Step};

/// The version of the JSON form of a [`Trace`].
pub const FORMAT_VERSION: u32 = 1;

/// A register that the trace mentions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Register {
    /// As MIR spells it, with the `$`.
    pub name: SmolStr,
    /// Two registers overlap when they share one of these.
    pub units: Vec<Unit>,
    /// Why it may not be allocated, if so: a phrase that follows "reserved".
    pub reserved: Option<SmolStr>,
}

/// Registers that are drawn together. No two cells share a unit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Bank {
    /// Such as `VGPR`.
    pub name: SmolStr,
    /// Each register with its short label.
    pub cells: Vec<(RegId, SmolStr)>,
    /// How many cells make a natural group.
    pub columns: u16,
}

/// Where a trace's facts come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// regscope's model of the pass.
    #[default]
    Replayed,
    /// A compiler's input and its output.
    Observed,
    /// The input alone.
    InputOnly,
}

/// One function's run, up to its end or its failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Trace {
    /// The function's name.
    pub function: SmolStr,
    /// Where its facts come from.
    #[serde(default)]
    pub source: Source,
    /// For an input alone, the command that captures its output: a noun phrase, with code in backticks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capture: Option<String>,
    /// The target as people name it, such as `gfx900`.
    pub target: SmolStr,
    /// The pass that ran.
    pub pass: Pass,
    /// The switches in force.
    pub switches: Switches,
    /// The LLVM releases that had these switches on this target. None: the run is a what-if.
    pub releases: Option<SmolStr>,
    /// The release whose frame code is modelled, such as `LLVM 22`.
    pub lowering: SmolStr,
    /// What the user changed beyond the switches.
    pub what_if: WhatIf,
    /// Indexed by [`RegId`].
    pub registers: Vec<Register>,
    /// The register file, for drawing.
    pub banks: Vec<Bank>,
    /// Indexed by [`BlockId`].
    pub blocks: Vec<Block>,
    /// Indexed by [`InstId`].
    pub lines: Vec<Line>,
    /// The frame as it ended.
    pub frame: Frame,
    /// Indexed by [`AccessId`].
    pub accesses: Vec<Access>,
    /// Indexed by [`RequestId`].
    pub requests: Vec<Request>,
    /// Never empty. Elsewhere, a step is named by its index here.
    pub steps: Vec<Step>,
    /// In a part of a trace, how many steps went before.
    #[serde(skip)]
    #[cfg_attr(feature = "wire", borsh(skip))]
    pub(crate) first_step: usize,
    /// The live flag register that the run could not avoid overwriting, if that is why it failed.
    pub flag_at_risk: Option<RegId>,
    /// Why the compile that the function came from may end differently: a sentence for each piece of
    /// state that matters here and that MIR does not print.
    pub caveats: Vec<String>,
    /// What [`MachineFunction::warnings`](crate::MachineFunction::warnings) gives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) marks: Vec<step::Mark>,
    /// The accesses whose sum was made in the base register itself, for want of another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) borrowed_bases: Vec<AccessId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) cause: Option<failure::Cause>,
    pub(crate) checkpoints: Vec<state::Checkpoint>,
    /// The finished function as a MIR document, or why there is none.
    pub outcome: Result<String, Error>,
}

macro_rules! indexed_by {
    ($($id:ty => $($field:ident).+ : $item:ty),* $(,)?) => {$(
        impl Index<$id> for Trace {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$($field).+[id.index()]
            }
        }
    )*};
}

indexed_by! {
    RegId => registers: Register,
    BlockId => blocks: Block,
    InstId => lines: Line,
    ObjectId => frame.objects: FrameObject,
    AccessId => accesses: Access,
    RequestId => requests: Request,
}

impl Trace {
    /// The index of the last step.
    pub fn last_step(&self) -> usize {
        self.first_step + self.steps.len() - 1
    }

    pub(crate) fn step(&self, index: usize) -> &Step {
        &self.steps[index - self.first_step]
    }

    /// Every cell of every bank.
    pub fn cells(&self) -> impl Iterator<Item = RegId> {
        self.banks.iter().flat_map(|bank| &bank.cells).map(|(reg, _)| *reg)
    }

    /// Whether two registers share a unit.
    pub fn overlap(&self, a: RegId, b: RegId) -> bool {
        self[a].units.iter().any(|unit| self[b].units.contains(unit))
    }

    /// The step that best shows what the run is about: its failure, else its first exclusion of a
    /// scavenged register, spill, choice or rewrite, whichever of those it has. For an input
    /// alone, it is the frame index with the fewest free registers.
    pub fn highlight(&self) -> usize {
        let free_at = |(at, step): (usize, &Step)| {
            if let Event::FrameIndex { free, .. } = step.event { Some((free, at)) } else { None }
        };
        if self.source == Source::InputOnly {
            return self.steps.iter().enumerate().filter_map(free_at).min().map_or(0, |(_, at)| at);
        }
        let wanted: [fn(&Event) -> bool; 5] = [
            |event| matches!(event, Event::Fail),
            |event| matches!(event, Event::Skip { .. }),
            |event| matches!(event, Event::Restore { .. }),
            |event| matches!(event, Event::Decide { .. }),
            |event| matches!(event, Event::Rewrite { .. } | Event::Changed { object: Some(_) }),
        ];
        let found = wanted.iter().find_map(|wanted| self.steps.iter().position(|step| wanted(&step.event)));
        found.unwrap_or(0)
    }
}
