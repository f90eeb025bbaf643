//! Decides what the prologue saves, and where.
//!
//! An earlier pass has put the callee-saved SGPRs in VGPR lanes, and plain callee-saved VGPRs are
//! spilled like any others. That leaves the whole-wave VGPRs, and the frame's own SGPRs.

use super::dialect::FREE_LANE;
use super::opcodes::SpillPseudo;
use super::registers::{BP, Kind, SREG_32_XM0, dwords};
use super::renaming::{rename, unused};
use super::subtarget::Has;
use super::{Amdgpu, LANES};
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::frame::lowering::{CalleeSaves, FrameLayout};
use crate::frame::saves::Usage;
use crate::ids::{InstId, ObjectId};
use crate::mir::{Function, Object, ObjectKind};
use crate::regs::{ClassId, Reg};
use crate::targets::setup::register_in;

/// Where the caller's value of an SGPR waits, best first.
#[derive(Clone, Copy)]
pub(super) enum Home {
    Sgpr(Reg),
    /// In a VGPR, from this lane on.
    Lanes(Reg, i64),
    Memory(ObjectId),
}

#[derive(Default)]
pub(super) struct Saves {
    pub(super) whole_wave: Vec<(Reg, ObjectId)>,
    /// FP, BP and the copy of EXEC, in register order.
    pub(super) scalars: Vec<(Reg, Home)>,
    /// The stack objects that stand for lanes, and take no memory.
    pub(super) lane_slots: Vec<ObjectId>,
    /// The VGPR that has those lanes, and its first free one.
    next_lane: Option<(Reg, i64)>,
}

impl Saves {
    pub(super) fn home_of(&self, reg: Reg) -> Option<Home> {
        self.scalars.iter().find(|(saved, _)| *saved == reg).map(|&(_, home)| home)
    }

    /// The SGPRs that are homes, and so live throughout.
    pub(super) fn copies(&self) -> impl Iterator<Item = Reg> {
        self.scalars.iter().filter_map(|(_, home)| match home {
            Home::Sgpr(copy) => Some(*copy),
            _ => None,
        })
    }
}

impl Amdgpu {
    /// Gives the callee-saved registers that are left to the ordinary spill code.
    pub(super) fn plan_saves(&mut self, ed: &mut Editor, mut saved: Vec<Reg>) -> Result<Vec<Reg>> {
        let vacated = self.lower_whole_wave_registers(ed);
        saved.retain(|reg| !vacated.contains(reg));
        self.resume_lanes(ed)?;
        if self.info.is_entry {
            return Ok(saved);
        }
        let returns = ed
            .code
            .all_insts()
            .map(|id| &ed.code[id])
            .filter(|inst| matches!(inst.opcode.as_str(), "SI_RETURN" | "SI_RETURN_TO_EPILOG"));
        let results: Vec<Reg> =
            returns.last().iter().flat_map(|inst| inst.physical_regs()).map(|(reg, _)| reg).collect();
        let saves_agprs = self.subtarget.has(Has::UNIFIED_VECTORS);
        saved.retain(|&reg| match Kind::of(reg) {
            Kind::Sgpr => false,
            kind => !results.contains(&reg) && (kind == Kind::Vgpr || saves_agprs),
        });
        for reg in self.info.whole_wave.clone() {
            self.save_whole_wave(ed, reg);
        }

        self.settle_exec_copy(ed)?;
        // A caller needs FP as soon as it has a frame, and the frame is not laid out yet.
        let will_have_frame = !saved.is_empty() || ed.frame.objects().any(|object| !object.removed);
        let fp = (ed.frame.has_calls && will_have_frame || self.has_fp(ed)).then_some(self.info.fp);
        for reg in fp.into_iter().chain(self.realigns(ed).then_some(BP)) {
            let home =
                self.spare_sgpr(ed, SREG_32_XM0).map_or_else(|| self.home_outside_sgprs(ed, reg), Home::Sgpr);
            self.saves.scalars.push((reg, home));
        }
        self.saves.scalars.sort_by_key(|&(reg, _)| reg);
        saved.retain(|reg| !self.info.whole_wave.contains(reg));
        Ok(saved)
    }

    /// Goes on in the last VGPR that holds SGPRs, where a dump or the compile's own code shows its first free lane.
    fn resume_lanes(&mut self, ed: &mut Editor) -> Result<()> {
        let rebuilt = || {
            super::lost_state::first_free_lane(ed).filter(|_| ed.frame.follows_compile).map(|(_, lane)| lane)
        };
        let Some(lane) = ed.target_info().get(FREE_LANE).number()?.or_else(rebuilt) else { return Ok(()) };
        ed.header_mut().entry("machineFunctionInfo").take(FREE_LANE);
        let holder = ed.target_info().get("spillPhysVGPRs").items()?.last();
        if let Some(holder) = holder {
            self.saves.next_lane = Some((register_in(ed, holder)?, lane));
        }
        Ok(())
    }

    fn save_whole_wave(&mut self, ed: &mut Editor, reg: Reg) {
        self.saves.whole_wave.push((reg, ed.frame_mut().create_spill_slot(self.spill_size(reg), 4)));
    }

    /// A caller-saved register that is free from the first instruction to the last.
    fn spare_sgpr(&self, func: &Function, class: ClassId) -> Option<Reg> {
        let file = func.regs();
        let taken = file.units_of(
            func.callee_saved.iter().copied().chain(self.saves.copies()).chain(self.info.exec_copy),
        );
        unused(func, file.class(class).order.iter().copied()).find(|&reg| !taken.overlaps(file.units(reg)))
    }

    /// Drops the copy of EXEC if nothing needs it. Else moves it to a spare register, or saves its own.
    fn settle_exec_copy(&mut self, ed: &mut Editor) -> Result<()> {
        let is_whole_wave_spill =
            |id: InstId| SpillPseudo::of(&ed.code[id].opcode).is_some_and(|spill| spill.is_whole_wave);
        let has_spills = ed.code.all_insts().any(is_whole_wave_spill);
        match self.info.exec_copy {
            None if has_spills => return Err(no_exec_copy()),
            Some(old) if has_spills || Usage::of(ed).names(ed, old) => {
                if let Some(new) = self.spare_sgpr(ed, self.subtarget.lane_masks()) {
                    rename(ed, &[(old, new)]);
                    self.info.exec_copy = Some(new);
                } else {
                    let home = self.home_outside_sgprs(ed, old);
                    self.saves.scalars.push((old, home));
                }
            }
            _ => self.info.exec_copy = None,
        }
        Ok(())
    }

    fn home_outside_sgprs(&mut self, ed: &mut Editor, reg: Reg) -> Home {
        let size = self.spill_size(reg);
        let lanes = Object {
            kind: ObjectKind::SpillSlot,
            size,
            align: 4,
            stack_id: Some(LANES.into()),
            ..Object::default()
        };
        let slot = ed.frame_mut().create(lanes);

        let has_room = |&(_, lane): &(Reg, i64)| lane + size / 4 <= self.subtarget.wave_size();
        let next = self.saves.next_lane.filter(has_room);
        let Some((vgpr, lane)) =
            self.may_use_lanes.then(|| next.or_else(|| Some((self.open_lanes(ed)?, 0)))).flatten()
        else {
            ed.frame_mut()[slot].removed = true;
            return Home::Memory(ed.frame_mut().create_spill_slot(size, 4));
        };
        self.saves.lane_slots.push(slot);
        self.saves.next_lane = Some((vgpr, lane + dwords(reg).len().max(1) as i64));
        Home::Lanes(vgpr, lane)
    }

    /// Takes an unused VGPR for its lanes. MIR does not say which lanes of the earlier ones are free.
    fn open_lanes(&mut self, ed: &mut Editor) -> Option<Reg> {
        let vgpr = unused(ed, Kind::Vgpr.all()).next()?;
        self.info.whole_wave.push(vgpr);
        self.save_whole_wave(ed, vgpr);
        make_live_throughout(ed, [vgpr]);
        Some(vgpr)
    }
}

pub(super) fn no_exec_copy() -> Error {
    Error::bad_input("a whole-wave spill needs `sgprForEXECCopy` under `machineFunctionInfo:`")
}

pub(super) fn make_live_throughout(ed: &mut Editor, regs: impl IntoIterator<Item = Reg>) {
    for reg in regs {
        ed.code.blocks().for_each(|block| ed.block_mut(block).add_live_in(reg));
    }
}
