//! The registers that nothing may allocate or scavenge.

use super::{Reg, RegFile, UnitSet};

#[derive(Clone, Default)]
pub(crate) struct Reserved {
    units: UnitSet,
    /// Each reservation with its reason, a phrase that follows "reserved".
    reasons: Vec<(Reg, &'static str)>,
    /// Off, a tuple that is only partly reserved passes for allocatable.
    pub(crate) includes_super_regs: bool,
}

impl Reserved {
    pub(crate) fn reserve(&mut self, file: &RegFile, regs: impl IntoIterator<Item = Reg>, why: &'static str) {
        for reg in regs {
            self.units.insert(file.units(reg));
            self.reasons.push((reg, why));
        }
    }

    pub(crate) fn contains(&self, file: &RegFile, reg: Reg) -> bool {
        if self.includes_super_regs {
            self.units.overlaps(file.units(reg))
        } else {
            self.units.covers(file.units(reg))
        }
    }

    pub(crate) fn units(&self) -> &UnitSet {
        &self.units
    }

    pub(crate) fn reasons(&self) -> &[(Reg, &'static str)] {
        &self.reasons
    }
}
