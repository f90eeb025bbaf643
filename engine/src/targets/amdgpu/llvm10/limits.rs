//! How many registers LLVM 10 lets a function use. It ignores a request that it cannot meet.

use super::{WAVE_SIZE, declined};
use crate::error::Result;
use crate::input::Setup;
use crate::targets::amdgpu::limits::{Limits, attribute};
use crate::targets::amdgpu::subtarget::{Has, Subtarget};
use crate::targets::lists;

/// The processors on which XNACK is on unless it is turned off. Others may turn it on.
const XNACK_BY_DEFAULT: &str = "gfx801 gfx810 carrizo stoney gfx902 gfx909";
/// The processors of gfx6 to gfx9 that came later.
const UNKNOWN: &str = "gfx602 gfx705 gfx805 tongapro gfx90c gfx9-generic";
const EXECUTION_UNITS: u32 = 4;

pub(super) fn of(setup: &Setup<'_>, subtarget: &Subtarget, preloaded: u32) -> Result<Limits> {
    let name = subtarget.name.as_str();
    if subtarget.generation > 9 || subtarget.has(Has::UNIFIED_VECTORS) || lists(UNKNOWN, name) {
        return Err(declined(format_args!("the processor `{name}`")));
    }
    let asked = |name| attribute(&setup.signature, name, (0, 0));
    let (_, group_size) = asked("amdgpu-flat-work-group-size")?;
    if group_size > 1024 {
        return Err(declined("a work-group of more than 1024"));
    }
    let group = group_size.div_ceil(WAVE_SIZE as u32).max(1);
    let ceiling = 256 / group.div_ceil(EXECUTION_UNITS) / 4 * 4;
    let vgprs = Some(asked("amdgpu-num-vgpr")?.0).filter(|asked| (1..=ceiling).contains(asked));
    let vgprs = vgprs.unwrap_or(ceiling) as usize;

    let switched = setup.features.iter().rfind(|(_, feature)| feature == "xnack");
    let has_xnack = switched.map_or(lists(XNACK_BY_DEFAULT, name), |(on, _)| *on);
    let special = if has_xnack { 4 } else { 2 };
    let (ceiling, addressable) = if subtarget.generation >= 8 { (112, 102) } else { (104, 104) };
    let budget = match asked("amdgpu-num-sgpr")?.0 {
        _ if subtarget.has(Has::FIXED_SGPRS) => 96,
        asked if asked > special && asked <= ceiling => asked.max(preloaded),
        _ => ceiling,
    };
    let sgprs = (budget - special).min(addressable) as usize;
    let agprs = if subtarget.has(Has::AGPRS) { vgprs } else { 0 };
    Ok(Limits { sgprs, vgprs, agprs, group_waves: (1, group) })
}
