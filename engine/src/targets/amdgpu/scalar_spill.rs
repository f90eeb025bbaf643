//! Moves SGPRs to or from a stack slot, through the lanes of a VGPR: the *carrier*.
//!
//! Liveness says nothing about inactive lanes, so even a free carrier is put away in the emergency slot
//! first. If no VGPR is free, `$vgpr0` is taken without asking. With a free SGPR to keep EXEC in, just the
//! lanes that carry something are turned on. Without one, each access is made twice with EXEC inverted
//! in between, which overwrites SCC.

use super::Amdgpu;
use super::opcodes::{read_lane, write_lane};
use super::registers::{Kind, SCC, VGPR_32, dwords, vgpr};
use super::supply::Supply;
use super::vector_spill::Transfer;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{InstId, ObjectId};
use crate::mir::{Flags, Inst, Operand};
use crate::regs::Reg;
use crate::scavenger::FrameUse;
use crate::scavenger::{Ask, Scavenger};
use crate::trace::Role;

impl Amdgpu {
    /// Replaces a scalar spill pseudo.
    pub(super) fn expand_scalar_spill(
        &self,
        ed: &mut Editor,
        scavenger: &mut Scavenger,
        site: FrameUse,
        is_store: bool,
    ) -> Result<()> {
        let (asker, spot) = (site.inst, Spot::replacing(ed, site.inst));
        let (reg, flags) = ed.code[asker].reg_at(0)?;
        if Kind::of(reg) != Kind::Sgpr || dwords(reg).is_empty() {
            return Err(ed.code[asker].malformed(0, "an SGPR"));
        }
        let emergency_slot =
            self.info.scavenge_slot.ok_or_else(|| Error::undefined("an SGPR spill has a slot"))?;
        let free = scavenger.take_free(ed, Ask::new(VGPR_32, asker, "carrying SGPRs to or from memory"));
        let carrier = free.unwrap_or(vgpr(0));
        let seized = free.is_none().then_some((carrier, emergency_slot));
        scavenger.within_latest_request(ed, seized, spot.at, |scavenger, ed| {
            scavenger.claim(ed, carrier);
            scavenger.mark_live(ed, reg, asker, "the target marks it as used while it writes the code for");
            let exec_copy =
                scavenger.take_free(ed, Ask::new(self.subtarget.sgpr_masks(), asker, "a copy of EXEC"));
            match exec_copy {
                Some(copy) => scavenger.claim(ed, copy),
                None if scavenger.is_used(ed, SCC) => {
                    ed.record(|recorder, _| recorder.blame_flag(SCC));
                    return Err(Error::fatal("unhandled SGPR spill to memory"));
                }
                None => {}
            }
            let mut trip = Trip {
                target: self,
                ed,
                scavenger,
                asker,
                spot: spot.clone(),
                carrier,
                is_live: free.is_none(),
                exec_copy,
            };
            trip.borrow_carrier(emergency_slot, dwords(reg).len())?;
            if is_store {
                trip.pack(reg, flags & Flags::KILL);
                trip.move_all_lanes(site.object, true)?;
            } else {
                trip.move_all_lanes(site.object, false)?;
                trip.unpack(reg);
            }
            trip.return_carrier(emergency_slot)
        })?;
        ed.remove(asker);
        Ok(())
    }
}

/// One trip of some SGPRs through the carrier.
struct Trip<'a> {
    target: &'a Amdgpu,
    ed: &'a mut Editor,
    scavenger: &'a mut Scavenger,
    asker: InstId,
    spot: Spot,
    carrier: Reg,
    /// Whether the carrier's active lanes hold something.
    is_live: bool,
    exec_copy: Option<Reg>,
}

impl Trip<'_> {
    fn emit(&mut self, inst: Inst) {
        self.ed.emit(&self.spot, inst);
    }

    /// Emits a change of EXEC, at which a carrier that was free starts or ends its life.
    fn switch_lanes(&mut self, inst: Inst, carrier: Flags) {
        self.emit(if self.is_live { inst } else { inst.implicit(self.carrier, carrier) });
    }

    /// Moves the carrier's active lanes.
    fn transfer(&mut self, spot: &Spot, slot: ObjectId, is_store: bool, kills: bool) -> Result<()> {
        let base = self.target.base_of(self.ed, slot);
        let transfer = Transfer { kills, ..Transfer::of_slot(self.ed, self.carrier, slot, base, is_store) };
        self.target.transfer(self.ed, spot, &transfer, &mut Supply::Scavenger(self.scavenger, self.asker))
    }

    fn borrow_carrier(&mut self, slot: ObjectId, lanes: usize) -> Result<()> {
        let (subtarget, spill) = (&self.target.subtarget, self.spot.in_role(Role::Spill));
        if let Some(copy) = self.exec_copy {
            self.emit(subtarget.move_mask(copy, Operand::read(subtarget.exec())));
            self.switch_lanes(subtarget.set_exec(Operand::Imm((1 << lanes) - 1)), Flags::DEF);
        } else {
            if self.is_live {
                self.transfer(&spill, slot, true, false)?;
            }
            self.switch_lanes(subtarget.invert_exec(), Flags::DEF);
        }
        self.transfer(&spill, slot, true, true)
    }

    fn return_carrier(&mut self, slot: ObjectId) -> Result<()> {
        let (subtarget, restore) = (&self.target.subtarget, self.spot.in_role(Role::Restore));
        self.transfer(&restore, slot, false, false)?;
        let back = self
            .exec_copy
            .map_or_else(|| subtarget.invert_exec(), |copy| subtarget.set_exec(Operand::kill(copy)));
        self.switch_lanes(back, Flags::KILL);
        if self.exec_copy.is_none() && self.is_live {
            self.transfer(&restore, slot, false, false)?;
        }
        Ok(())
    }

    fn move_all_lanes(&mut self, slot: ObjectId, is_store: bool) -> Result<()> {
        let (subtarget, spot) = (&self.target.subtarget, self.spot.clone());
        if self.exec_copy.is_some() {
            return self.transfer(&spot, slot, is_store, is_store);
        }
        for kills in [false, is_store] {
            self.transfer(&spot, slot, is_store, kills)?;
            self.emit(subtarget.invert_exec());
        }
        Ok(())
    }

    fn pack(&mut self, reg: Reg, kill: Flags) {
        let parts = dwords(reg);
        for (lane, &part) in (0..).zip(&parts) {
            let others = if lane == 0 { Flags::UNDEF } else { Flags::empty() };
            let kill = if Some(&part) == parts.last() { kill } else { Flags::empty() };
            self.emit(match parts.len() {
                1 => write_lane(self.carrier, lane, Operand::reg(part, kill), others),
                _ => write_lane(self.carrier, lane, Operand::read(part), others).implicit(reg, kill),
            });
        }
    }

    fn unpack(&mut self, reg: Reg) {
        let parts = dwords(reg);
        for (lane, &part) in (0..).zip(&parts) {
            let read = read_lane(
                part,
                Operand::reg(self.carrier, Flags::kill_if(Some(&part) == parts.last())),
                lane,
            );
            self.emit(if lane == 0 && parts.len() > 1 { read.implicit(reg, Flags::DEF) } else { read });
        }
    }
}
