//! Why a run failed, as the code that gave up recorded it.

use serde::{Deserialize, Serialize};

use super::{Access, ObjectUse, Trace};

/// The root of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// A spill is needed, but no emergency slot was reserved.
    NoSlot,
    /// Every emergency slot is in use.
    SlotsTaken,
    /// The free emergency slots are too small for the register.
    SlotsTooSmall,
    /// The emergency slot needs a temporary of its own to be addressed.
    SlotOutOfReach,
    /// No register is free, and the request may not spill.
    SpillForbidden,
    /// The only way on would overwrite a live flag.
    LiveFlag,
    /// The run stopped for a reason outside the scavenger.
    Other,
}

impl Trace {
    /// For a run that LLVM cannot finish.
    pub(crate) fn cause(&self) -> Cause {
        self.cause.unwrap_or_else(|| self.cause_in_older_trace())
    }

    /// The first access to an emergency slot that needs a temporary itself.
    pub(crate) fn far_slot(&self) -> Option<&Access> {
        self.accesses
            .iter()
            .find(|access| matches!(self[access.object].usage, ObjectUse::Emergency(_)) && !access.fits())
    }

    /// Stored traces may lack the field.
    fn cause_in_older_trace(&self) -> Cause {
        let slots = self
            .frame
            .objects
            .iter()
            .filter(|object| matches!(object.usage, ObjectUse::Emergency(_)))
            .count();
        let taken = self.state(self.last_step()).loans().iter().filter(|loan| loan.slot.is_some()).count();
        match self.steps[self.last_step()].request.map(|id| &self[id]) {
            _ if self.flag_at_risk.is_some() => Cause::LiveFlag,
            _ if self.far_slot().is_some() => Cause::SlotOutOfReach,
            Some(request) if request.winner.is_none() => Cause::SpillForbidden,
            Some(request) if request.spill.is_some_and(|spill| spill.slot.is_none()) => {
                Cause::without_slot(slots, taken)
            }
            _ => Cause::Other,
        }
    }
}

impl Cause {
    /// For a spill that finds no slot, when `taken` of them are in use.
    pub(crate) fn without_slot(slots: usize, taken: usize) -> Self {
        match slots {
            0 => Self::NoSlot,
            _ if taken >= slots => Self::SlotsTaken,
            _ => Self::SlotsTooSmall,
        }
    }
}
