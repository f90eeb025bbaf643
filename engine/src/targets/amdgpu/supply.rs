//! Finds the temporaries of spill code, with the scavenger or before there is one.

use super::Amdgpu;
use super::registers::{SCC, SGPR_32, VGPR_32};
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::InstId;
use crate::mir::Function;
use crate::regs::{ClassId, Reg, UnitSet};
use crate::scavenger::{Ask, Scavenger};

pub(super) enum Supply<'a> {
    /// The scavenger, on behalf of this instruction.
    Scavenger(&'a mut Scavenger, InstId),
    /// The registers that are not in this set.
    Free(&'a UnitSet),
}

impl Supply<'_> {
    pub(super) fn is_scc_live(&self, func: &Function) -> bool {
        match self {
            Self::Scavenger(scavenger, _) => scavenger.is_used(func, SCC),
            Self::Free(live) => live.overlaps(func.regs().units(SCC)),
        }
    }

    pub(super) fn sgpr(&mut self, ed: &mut Editor) -> Option<Reg> {
        match self {
            Self::Scavenger(scavenger, asker) => {
                scavenger.take_free(ed, Ask::new(SGPR_32, *asker, "the slot's address"))
            }
            Self::Free(live) => first_free(ed, live, SGPR_32),
        }
    }

    pub(super) fn vgpr(&mut self, ed: &mut Editor, target: &Amdgpu, purpose: &'static str) -> Result<Reg> {
        match self {
            Self::Scavenger(scavenger, asker) => {
                scavenger.take(ed, target, Ask::new(VGPR_32, *asker, purpose))
            }
            Self::Free(live) => first_free(ed, live, VGPR_32)
                .ok_or_else(|| Error::undefined("a VGPR is free for a spill's offset")),
        }
    }
}

pub(super) fn first_free(func: &Function, live: &UnitSet, class: ClassId) -> Option<Reg> {
    let mut order = func.regs().class(class).order.iter().copied();
    order.find(|&reg| !func.is_reserved(reg) && !live.overlaps(func.regs().units(reg)))
}
