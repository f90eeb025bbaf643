//! The prologue and epilogue of a function that is called.
//!
//! A leaf addresses its frame from SP, which it leaves alone. Any other function points FP at the
//! frame and raises SP past it. There is no scavenger yet, so a temporary has to be free.

use super::Amdgpu;
use super::opcodes::{copy, read_lane, scalar, vector, vector_move, write_lane};
use super::registers::{BP, SREG_32_XM0, VGPR_32, dwords};
use super::saves::{Home, make_live_throughout};
use super::supply::{Supply, first_free};
use super::vector_spill::Transfer;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::ids::{BlockId, ObjectId};
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Operand, Stage};
use crate::regs::{ClassId, Reg, UnitSet};
use crate::trace::Role;

impl Amdgpu {
    pub(super) fn has_fp(&self, func: &Function) -> bool {
        let frame = &func.frame;
        if frame.has_calls && !self.info.is_entry {
            return frame.size != 0;
        }
        moves_sp(func) || frame.address_taken || self.realigns(func) || self.forces_fp
    }

    /// The register that points at the frame. None: the frame is at address zero.
    pub(super) fn frame_base(&self, func: &Function) -> Option<Reg> {
        if self.has_fp(func) { Some(self.info.fp) } else { (!self.info.is_entry).then_some(self.info.sp) }
    }

    /// Realignment leaves a gap of unknown size after the arguments, so BP points at those.
    pub(super) fn base_of(&self, func: &Function, object: ObjectId) -> Option<Reg> {
        if func.frame[object].fixed && self.realigns(func) { Some(BP) } else { self.frame_base(func) }
    }

    pub(super) fn raise_sp(&self, ed: &mut Editor, spot: &Spot, bytes: i64) {
        let sp = self.info.sp;
        ed.emit(
            spot,
            scalar("S_ADD_I32", sp, Flags::DEAD).read(sp).imm(bytes * self.subtarget.pointer_scale()),
        );
    }

    /// The frame's size with room to realign it.
    fn extent(&self, func: &Function) -> i64 {
        func.frame.size + if self.realigns(func) { func.frame.max_align } else { 0 }
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (sp, fp, realigns) = (self.info.sp, self.info.fp, self.realigns(ed));
        let has_fp = realigns || self.has_fp(ed);
        let spot = Spot::new(ed.code.start(block), Role::Prologue);
        let setup = spot.staged(Stage::Setup);
        let live = liveness::live_in(ed, block);
        let mut edge =
            Edge { target: self, ed, spot, live, base: if has_fp { fp } else { sp }, is_store: true };
        if !has_fp {
            return edge.save_all(None);
        }

        // The caller's FP has to get out of the way before the frame exists that may be its home.
        let callers_fp = edge.holder_of_callers_fp()?;
        let is_home = self.saves.copies().any(|copy| copy == callers_fp);
        edge.ed.emit(if is_home { &setup } else { &edge.spot }, copy(callers_fp, Operand::read(fp)));
        if realigns {
            let (align, scale) = (edge.ed.frame.max_align, self.subtarget.pointer_scale());
            edge.ed.emit(&setup, scalar("S_ADD_I32", fp, Flags::empty()).read(sp).imm((align - 1) * scale));
            edge.ed.emit(
                &setup,
                scalar("S_AND_B32", fp, Flags::DEAD).kill(fp).imm(mask_immediate(align * scale)),
            );
        } else {
            edge.ed.emit(&setup, copy(fp, Operand::read(sp)));
        }
        edge.save_all((!is_home).then_some(callers_fp))?;
        if realigns {
            ed.emit(&setup, copy(BP, Operand::read(sp)));
        }
        if self.extent(ed) != 0 {
            self.raise_sp(ed, &setup, self.extent(ed));
        }
        Ok(())
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (sp, fp) = (self.info.sp, self.info.fp);
        let spot = Spot::new(ed.code.before_terminators(block), Role::Epilogue)
            .located(ed.code.final_debug_location(block));
        let destroy = spot.staged(Stage::Destroy);
        let entry_sp = if self.realigns(ed) { Some(BP) } else { self.has_fp(ed).then_some(fp) };
        if let Some(entry_sp) = entry_sp.filter(|_| self.extent(ed) != 0) {
            ed.emit(&destroy, copy(sp, Operand::read(entry_sp)));
        }

        let mut live = liveness::live_out(ed, block);
        if let Some(exit) = ed.code.below(spot.at).next() {
            liveness::step_backward(ed, &mut live, &ed.code[exit]);
        }
        let saved_fp = self.saves.home_of(fp).is_some();
        let mut edge =
            Edge { target: self, ed, spot, live, base: if saved_fp { fp } else { sp }, is_store: false };
        if !saved_fp {
            return edge.restore_all(None);
        }
        let callers_fp = edge.holder_of_callers_fp()?;
        let is_home = self.saves.copies().any(|copy| copy == callers_fp);
        edge.restore_all((!is_home).then_some(callers_fp))?;
        edge.ed.emit(if is_home { &destroy } else { &edge.spot }, copy(fp, Operand::read(callers_fp)));
        Ok(())
    }
}

/// LLVM works out this mask in 32 bits and widens it as unsigned.
pub(super) fn mask_immediate(align: i64) -> i64 {
    -align & 0xffff_ffff
}

/// Whether code in the body needs SP, calls apart.
pub(super) fn moves_sp(func: &Function) -> bool {
    let is_set = |key| func.frame.info.get(key).is_true();
    func.frame.has_variable_sized || is_set("hasStackMap") || is_set("hasPatchPoint")
}

/// A prologue or an epilogue that is being written.
struct Edge<'a> {
    target: &'a Amdgpu,
    ed: &'a mut Editor,
    spot: Spot,
    live: UnitSet,
    /// The register that points at the frame.
    base: Reg,
    is_store: bool,
}

impl Edge<'_> {
    fn emit(&mut self, inst: Inst) {
        self.ed.emit(&self.spot, inst);
    }

    /// The first register of `class` that is free here, and that the caller does not expect back.
    fn temporary(&mut self, class: ClassId) -> Result<Reg> {
        self.live.add(&self.ed.regs().units_of(self.ed.callee_saved.iter().copied()));
        first_free(self.ed, &self.live, class)
            .ok_or_else(|| Error::fatal("failed to find free scratch register"))
    }

    fn occupy(&mut self, reg: Reg) -> Reg {
        self.live.insert(self.ed.regs().units(reg));
        reg
    }

    /// The caller's FP's home if that is an SGPR, else an SGPR for its way there or back.
    fn holder_of_callers_fp(&mut self) -> Result<Reg> {
        let holder = match self.target.saves.home_of(self.target.info.fp) {
            Some(Home::Sgpr(home)) => home,
            _ => self.temporary(SREG_32_XM0)?,
        };
        Ok(self.occupy(holder))
    }

    fn transfer(&mut self, reg: Reg, slot: ObjectId, displacement: i64) -> Result<()> {
        let block = self.ed.code.block_at(self.spot.at);
        let kills = self.is_store && !self.ed.code[block].has_live_in(reg);
        if self.is_store {
            self.occupy(reg);
        }
        let transfer = Transfer {
            kills,
            displacement,
            ..Transfer::of_slot(self.ed, reg, slot, Some(self.base), self.is_store)
        };
        self.target.transfer(self.ed, &self.spot, &transfer, &mut Supply::Free(&self.live))?;
        if kills {
            self.live.remove(self.ed.regs().units(reg));
        }
        Ok(())
    }

    /// Of a caller-saved VGPR only the inactive lanes belong to the caller. Of the others, all do.
    fn transfer_whole_wave(&mut self) -> Result<()> {
        let Amdgpu { subtarget, saves, .. } = self.target;
        let mut exec_copy = None;
        for only_inactive in [true, false] {
            let group = saves
                .whole_wave
                .iter()
                .filter(|(reg, _)| self.ed.callee_saved.contains(reg) != only_inactive);
            let group: Vec<(Reg, ObjectId)> = group.copied().collect();
            if group.is_empty() {
                continue;
            }
            let block = self.ed.code.block_at(self.spot.at);
            for &(reg, _) in group.iter().filter(|_| self.is_store && only_inactive) {
                if !self.ed.is_reserved(reg) {
                    super::entry::receive(self.ed, block, reg)?;
                }
            }
            if exec_copy.is_some() {
                self.emit(subtarget.set_exec(Operand::Imm(-1)));
            } else {
                let copy = self.temporary(subtarget.lane_masks())?;
                exec_copy = Some(self.occupy(copy));
                self.emit(subtarget.save_exec(copy, only_inactive));
            }
            group.into_iter().try_for_each(|(reg, slot)| self.transfer(reg, slot, 0))?;
        }
        exec_copy.into_iter().for_each(|copy| self.emit(subtarget.set_exec(Operand::kill(copy))));
        Ok(())
    }

    /// The saved SGPRs with their homes. FP is only among them if `callers_fp` stands in for it.
    fn scalars(&self, callers_fp: Option<Reg>) -> Vec<(Reg, Home)> {
        let stand_in =
            |&(reg, home)| Some((if reg == self.target.info.fp { callers_fp? } else { reg }, home));
        self.target.saves.scalars.iter().filter_map(stand_in).collect()
    }

    fn save_all(&mut self, callers_fp: Option<Reg>) -> Result<()> {
        self.transfer_whole_wave()?;
        for (reg, home) in self.scalars(callers_fp) {
            let parts = (0..).zip(dwords(reg));
            match home {
                Home::Sgpr(home) => {
                    self.ed.emit_all(&self.spot.staged(Stage::Setup), [copy(home, Operand::read(reg))])
                }
                Home::Lanes(vgpr, first) => parts.for_each(|(at, part)| {
                    self.emit(write_lane(vgpr, first + at, Operand::read(part), Flags::UNDEF))
                }),
                Home::Memory(slot) => {
                    let vgpr = self.temporary(VGPR_32)?;
                    for (at, part) in parts {
                        self.emit(vector_move(vgpr, Operand::read(part)));
                        self.transfer(vgpr, slot, 4 * at)?;
                    }
                }
            }
        }
        make_live_throughout(self.ed, self.target.saves.copies());
        Ok(())
    }

    fn restore_all(&mut self, callers_fp: Option<Reg>) -> Result<()> {
        for (reg, home) in self.scalars(callers_fp) {
            let parts = (0..).zip(dwords(reg));
            match home {
                Home::Sgpr(home) => {
                    self.ed.emit_all(&self.spot.staged(Stage::Destroy), [copy(reg, Operand::read(home))])
                }
                Home::Lanes(vgpr, first) => {
                    parts.for_each(|(at, part)| self.emit(read_lane(part, Operand::read(vgpr), first + at)))
                }
                Home::Memory(slot) => {
                    let vgpr = self.temporary(VGPR_32)?;
                    for (at, part) in parts {
                        self.transfer(vgpr, slot, 4 * at)?;
                        self.emit(vector("V_READFIRSTLANE_B32", part).kill(vgpr));
                    }
                }
            }
        }
        self.transfer_whole_wave()
    }
}
