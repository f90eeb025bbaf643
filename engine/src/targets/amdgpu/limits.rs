//! How many registers a function may use.
//!
//! The waves on one execution unit share its register files. So the number of waves that must fit
//! there, which follows from the work-group size and the attributes, bounds each wave's share.

use super::subtarget::{Has, Subtarget};
use crate::error::{Error, Result};
use crate::mir::ir::Signature;

const MAX_GROUP_SIZE: u32 = 1024;
const TRAP_HANDLER_SGPRS: u32 = 16;

pub(super) struct Limits {
    pub(super) sgprs: usize,
    pub(super) vgprs: usize,
    pub(super) agprs: usize,
    /// The fewest and the most waves in a work-group.
    pub(super) group_waves: Bounds,
}

/// The least and the most of something.
type Bounds = (u32, u32);

impl Limits {
    /// `preloaded` SGPRs arrive with arguments. A kernel that `sets_up_flat_scratch` gives up a pair for it.
    pub(super) fn new(
        subtarget: &Subtarget,
        signature: &Signature,
        preloaded: u32,
        sets_up_flat_scratch: bool,
    ) -> Result<Self> {
        let unit = Unit { subtarget, signature };
        let waves = unit.waves()?;
        let (vgprs, agprs) = unit.split_vectors(unit.vectors(waves)?)?;
        let sgprs = unit.sgprs(waves, preloaded, sets_up_flat_scratch)?;
        let group_waves = unit.group_waves()?;
        Ok(Self { sgprs: sgprs as usize, vgprs: vgprs as usize, agprs: agprs as usize, group_waves })
    }
}

/// An attribute of one or two numbers, with `default` for what it leaves out.
pub(super) fn attribute(signature: &Signature, name: &str, default: Bounds) -> Result<Bounds> {
    let Some(attribute) = signature.attribute(name) else { return Ok(default) };
    let numbers: Option<Vec<u32>> =
        attribute.value.split(',').map(|number| number.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[first]) => Ok((first, default.1)),
        Some(&[first, second]) => Ok((first, second)),
        _ => Err(Error::bad_input(format!("`{name}` should be one or two numbers")).at(attribute.location)),
    }
}

/// An execution unit that runs the function.
struct Unit<'a> {
    subtarget: &'a Subtarget,
    signature: &'a Signature,
}

/// Waves.
impl Unit<'_> {
    fn attribute(&self, name: &str, default: Bounds) -> Result<Bounds> {
        attribute(self.signature, name, default)
    }

    fn capacity(&self) -> u32 {
        match self.subtarget.generation {
            _ if self.subtarget.has(Has::UNIFIED_VECTORS) => 8,
            ..10 => 10,
            _ if self.subtarget.has(Has::GFX10_3) => 16,
            _ => 20,
        }
    }

    fn group_sizes(&self) -> Result<Bounds> {
        let is_one_wave = ["vs", "ls", "hs", "es", "gs", "ps"]
            .contains(&self.signature.convention.trim_start_matches("amdgpu_"));
        let default = (1, if is_one_wave { self.subtarget.wave_size() as u32 } else { MAX_GROUP_SIZE });
        let (least, most) = self.attribute("amdgpu-flat-work-group-size", default)?;
        Ok(if (1..=most).contains(&least) && most <= MAX_GROUP_SIZE { (least, most) } else { default })
    }

    fn group_waves(&self) -> Result<Bounds> {
        let wave_size = self.subtarget.wave_size() as u32;
        let (smallest, largest) = self.group_sizes()?;
        Ok((smallest.div_ceil(wave_size), largest.div_ceil(wave_size)))
    }

    /// How many waves must fit, and how many can.
    fn waves(&self) -> Result<Bounds> {
        let group = self.group_waves()?;
        let units = if self.subtarget.generation >= 10 && self.subtarget.has(Has::CU_MODE) { 2 } else { 4 };
        let possible = self.most_waves(group, units)?.div_ceil(units).clamp(1, self.capacity());
        let needed = group.1.div_ceil(units).min(possible);
        let (least, most) = self.attribute("amdgpu-waves-per-eu", (1, self.capacity()))?;
        let is_valid = (needed..=possible.min(most)).contains(&least) && most <= self.capacity();
        Ok(if is_valid { (least, most.min(possible)) } else { (needed, possible) })
    }

    /// The most waves that `units` execution units hold together, in groups of `smallest` to `largest` waves.
    fn most_waves(&self, (smallest, largest): Bounds, units: u32) -> Result<u32> {
        let doubling = if self.subtarget.generation >= 10 && units == 4 { 2 } else { 1 };
        let lds = match self.subtarget.generation {
            6 => 32 << 10,
            _ if self.subtarget.has(Has::EXTRA_LDS) => 160 << 10,
            _ => doubling * (64 << 10),
        };
        let by_lds = lds / self.attribute("amdgpu-lds-size", (0, 0))?.0.max(1);
        let slots = self.capacity() * units;
        // A group of one wave needs no barrier.
        let groups =
            |waves: u32| by_lds.min(if waves == 1 { slots } else { (slots / waves).min(16 * doubling) });
        let (of_smallest, of_largest) = (groups(smallest) * smallest, groups(largest) * largest);
        if of_largest >= of_smallest {
            return Ok(of_largest);
        }
        let growth = ((slots - of_smallest) / groups(smallest)).min(largest - smallest);
        Ok(of_smallest + groups(smallest) * growth)
    }
}

/// Registers.
impl Unit<'_> {
    fn sgprs(&self, (least, most): Bounds, preloaded: u32, sets_up_flat_scratch: bool) -> Result<u32> {
        let subtarget = self.subtarget;
        let (total, granule, addressable, allocatable) = match subtarget.generation {
            ..8 => (512, 8, 104, 104),
            8 | 9 => (800, 16, if subtarget.has(Has::FIXED_SGPRS) { 96 } else { 102 }, 112),
            _ => (u32::MAX, 1, 106, 108),
        };
        let for_traps = if subtarget.has(Has::TRAP_HANDLER) { TRAP_HANDLER_SGPRS } else { 0 };
        let share = |waves: u32| (total / waves - for_traps) / granule * granule;
        // VCC, XNACK_MASK and FLAT_SCRATCH come out of the same budget.
        let special = match subtarget.generation {
            8 | 9 if sets_up_flat_scratch || subtarget.has(Has::ARCHITECTED_SCRATCH) => 6,
            7 if sets_up_flat_scratch => 4,
            ..10 if subtarget.has(Has::XNACK) => 4,
            _ => 2,
        };
        let ceiling = share(least).min(allocatable);
        let has_floor = subtarget.generation < 10 && most < self.capacity();
        let floor = if has_floor { (share(most + 1) + 1).min(addressable) } else { 0 };
        let asked = self.attribute("amdgpu-num-sgpr", (0, 0))?.0;
        let budget = match asked.max(preloaded) {
            _ if subtarget.has(Has::FIXED_SGPRS) => addressable,
            raised if asked > special && (floor..=ceiling).contains(&raised) => raised,
            _ => ceiling,
        };
        Ok((budget - special).min(share(least)).min(addressable))
    }

    /// The budget for VGPRs, which on some processors includes the AGPRs.
    fn vectors(&self, (least, most): Bounds) -> Result<u32> {
        let subtarget = self.subtarget;
        let unified = subtarget.has(Has::UNIFIED_VECTORS);
        let (total, granule) = match subtarget.generation {
            _ if unified => (512, 8),
            ..10 => (256, 4),
            _ if subtarget.has(Has::EXTRA_VGPRS) => (768, 12),
            _ => (512, if subtarget.has(Has::GFX10_3) { 8 } else { 4 }),
        };
        let (total, granule) =
            if subtarget.is_wave_32() { (2 * total, 2 * granule) } else { (total, granule) };
        let addressable: u32 = if unified { 512 } else { 256 };
        let share = |waves: u32| total / waves / granule * granule;
        let ceiling = share(least).min(addressable);
        // With fewer registers than this, more waves would fit than are wanted.
        let most = most.max(total / addressable.next_multiple_of(granule));
        let floor = if share(most) == share(self.capacity()) {
            0
        } else {
            (1 + share(most + 1).min(share(most) - granule)).min(addressable)
        };
        let asked = self.attribute("amdgpu-num-vgpr", (ceiling, 0))?.0;
        Ok(asked.saturating_mul(if unified { 2 } else { 1 }).max(floor).min(ceiling))
    }

    /// The numbers of VGPRs and of AGPRs.
    fn split_vectors(&self, budget: u32) -> Result<(u32, u32)> {
        if !self.subtarget.has(Has::UNIFIED_VECTORS) {
            return Ok((budget, if self.subtarget.has(Has::AGPRS) { budget } else { 0 }));
        }
        let (least, most) = match self.attribute("amdgpu-agpr-alloc", (u32::MAX, u32::MAX))? {
            (u32::MAX, _) => (budget / 2, budget / 2),
            (least, most) => (least.min(256).next_multiple_of(4), most),
        };
        let vgprs = budget.saturating_sub(least).min(256);
        Ok((vgprs, (budget - vgprs).min(most.max(least))))
    }
}
