//! LLVM 10's spill pseudos. A VGPR goes to memory a dword at a time, and an SGPR through a VGPR.

use super::elimination::{Rewrite, arithmetic};
use super::{Llvm10, WAVE_SIZE, declined};
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::{InstId, ObjectId};
use crate::mir::{Flags, Function, Inst, Opcode, Operand, RegOperand};
use crate::regs::Reg;
use crate::targets::amdgpu::memory::Memory;
use crate::targets::amdgpu::opcodes::{SpillPseudo, vector, vector_move};
use crate::targets::amdgpu::registers::{EXEC, Kind, SGPR_32, dwords};

/// The operands of a buffer load or store.
pub(super) struct Buffer {
    pub(super) data: Operand,
    /// A VGPR with more of the address.
    pub(super) address: Option<Reg>,
    pub(super) resource: Reg,
    pub(super) base: Operand,
    pub(super) offset: i64,
}

impl Buffer {
    pub(super) fn build(self, opcode: impl Into<Opcode>) -> Inst {
        const POLICY_BITS: [i64; 5] = [0; 5];
        let inst = self.address.into_iter().fold(Inst::new(opcode).with(self.data), Inst::kill);
        let inst = inst.read(self.resource).with(self.base).imm(self.offset);
        POLICY_BITS.into_iter().fold(inst, Inst::imm).implicit(EXEC, Flags::empty())
    }

    pub(super) fn dword(self) -> Inst {
        let opcode = match (self.data.as_reg().is_some_and(RegOperand::is_def), self.address) {
            (true, None) => "BUFFER_LOAD_DWORD_OFFSET",
            (true, Some(_)) => "BUFFER_LOAD_DWORD_OFFEN",
            (false, None) => "BUFFER_STORE_DWORD_OFFSET",
            (false, Some(_)) => "BUFFER_STORE_DWORD_OFFEN",
        };
        self.build(opcode)
    }
}

impl Llvm10 {
    /// The pseudo that moves one VGPR to or from `start` bytes into a slot.
    fn vgpr_pseudo(&self, func: &Function, vgpr: Reg, slot: ObjectId, start: i64, is_store: bool) -> Inst {
        Inst::new(if is_store { "SI_SPILL_V32_SAVE" } else { "SI_SPILL_V32_RESTORE" })
            .reg(vgpr, if is_store { Flags::KILL } else { Flags::DEF })
            .frame(slot)
            .read(self.info.resource)
            .read(self.info.sp)
            .imm(start)
            .implicit(EXEC, Flags::empty())
            .memory(Memory::of_slot(func, slot, is_store).dword_in_llvm_10(start, func.frame[slot].align))
    }

    pub(super) fn spill_to_slot(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        reg: Reg,
        slot: ObjectId,
        is_store: bool,
    ) -> Result<InstId> {
        if Kind::of(reg) != Kind::Vgpr || dwords(reg).len() != 1 {
            return Err(declined(format_args!("saving ${}", ed.regs().name(reg))));
        }
        Ok(ed.emit(
            &spot.located(ed.code.debug_location_at(spot.at)),
            self.vgpr_pseudo(ed, reg, slot, 0, is_store),
        ))
    }
}

impl Rewrite<'_> {
    pub(super) fn expand_spill(&mut self, pseudo: SpillPseudo) -> Result<()> {
        let (reg, flags) = self.inst().reg_at(0)?;
        let kill = flags & Flags::KILL;
        match Kind::of(reg) {
            _ if self.site.operand != 1 || dwords(reg).is_empty() => return Err(self.declined()),
            Kind::Sgpr if pseudo.is_scalar => self.scalar_spill(reg, kill, pseudo.is_store)?,
            Kind::Vgpr if !pseudo.is_scalar => self.vector_spill(reg, kill, pseudo.is_store)?,
            _ => {
                return Err(declined(format_args!(
                    "{} of ${}",
                    self.inst().opcode,
                    self.ed.regs().name(reg)
                )));
            }
        }
        self.ed.remove(self.site.inst);
        Ok(())
    }

    /// A far slot's address goes in a free SGPR, or else in the base itself, which is put back afterwards.
    fn vector_spill(&mut self, reg: Reg, kill: Flags, is_store: bool) -> Result<()> {
        let (resource, displacement) = (self.inst().reg_at(2)?.0, self.inst().offset_at(4)?);
        let (memory, parts) = (Memory::of_pseudo(self.inst())?, dwords(reg));
        let (reach, last) = (self.target.subtarget.buffer_reach(), 4 * (parts.len() as i64 - 1));
        let (mut offset, mut spare, mut moved) = (self.offset + displacement, None, 0);
        self.note_access(displacement + last, Some(reach));
        if !reach.contains(offset + last) {
            spare = self.take_free(SGPR_32, "the slot's address");
            moved = std::mem::take(&mut offset) * WAVE_SIZE;
            self.emit(arithmetic("S_ADD_U32", spare.unwrap_or(self.base)).read(self.base).imm(moved));
        }
        let (spot, align) = (Spot::replacing(self.ed, self.site.inst), self.ed.frame[self.site.object].align);
        let access = if is_store { Flags::empty() } else { Flags::DEF };
        for (start, part) in (0..).step_by(4).zip(parts) {
            let is_last = start == last;
            let buffer = Buffer {
                data: Operand::reg(part, access | kill),
                address: None,
                resource,
                base: Operand::reg(spare.unwrap_or(self.base), Flags::kill_if(is_last && spare.is_some())),
                offset: offset + start,
            };
            let inst = buffer.dword().memory(memory.dword_in_llvm_10(start, align));
            let whole = if is_last { access | kill } else { access };
            self.ed.emit(&spot, if last == 0 { inst } else { inst.implicit(reg, whole) });
        }
        if spare.is_none() && moved != 0 {
            self.emit(arithmetic("S_SUB_U32", self.base).read(self.base).imm(moved));
        }
        Ok(())
    }

    /// This leaves VGPR pseudos, which the walk comes to next.
    fn scalar_spill(&mut self, reg: Reg, kill: Flags, is_store: bool) -> Result<()> {
        let vgpr = self.take_vgpr(self.site.inst, "an SGPR's way to or from memory")?;
        let (spot, parts) = (Spot::replacing(self.ed, self.site.inst), dwords(reg));
        for (start, &part) in (0..).step_by(4).zip(&parts) {
            let pseudo = self.target.vgpr_pseudo(self.ed, vgpr, self.site.object, start, is_store);
            let kill = if parts.last() == Some(&part) { kill } else { Flags::empty() };
            let read_back = vector("V_READFIRSTLANE_B32", part).kill(vgpr);
            let pair = match (is_store, parts.len()) {
                (true, 1) => [vector_move(vgpr, Operand::reg(part, kill)), pseudo],
                (true, _) => [vector_move(vgpr, Operand::read(part)).implicit(reg, kill), pseudo],
                (false, 1) => [pseudo, read_back],
                (false, _) => [pseudo, read_back.implicit(reg, Flags::DEF)],
            };
            self.ed.emit_all(&spot, pair);
        }
        Ok(())
    }
}
