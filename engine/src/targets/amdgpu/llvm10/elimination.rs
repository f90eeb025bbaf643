//! Replaces a frame index as LLVM 10 did.
//!
//! An address as a value is `(base - wave offset) / 64 + offset`. Before gfx9 the vector add writes a
//! carry-out, which takes a pair of SGPRs. With no pair free, the sum is worked out on the scalar unit:
//! in one SGPR, or else in the base itself, which is put back afterwards. SCC is overwritten regardless.

use smol_str::format_smolstr;

use super::spill::Buffer;
use super::{Llvm10, WAVE_SHIFT, declined};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::ids::InstId;
use crate::mir::{Flags, Inst, Operand};
use crate::regs::{ClassId, Reg};
use crate::scavenger::FrameUse;
use crate::scavenger::{Ask, Scavenger};
use crate::targets::amdgpu::opcodes::{
    SpillPseudo, copy, offset_only_stem, scalar, scalar_move, vector, vector_move,
};
use crate::targets::amdgpu::registers::{SREG_32_XM0, SREG_64, VCC, VGPR_32, dwords};
use crate::trace::{Reach, Role};

/// The replacement of one frame index.
pub(super) struct Rewrite<'a> {
    pub(super) target: &'a Llvm10,
    pub(super) ed: &'a mut Editor,
    scavenger: &'a mut Scavenger,
    pub(super) site: FrameUse,
    pub(super) base: Reg,
    /// From the base to the object, in one lane's bytes.
    pub(super) offset: i64,
}

/// A scalar instruction. That release never marks its write of SCC as dead.
pub(super) fn arithmetic(opcode: &'static str, result: Reg) -> Inst {
    scalar(opcode, result, Flags::empty())
}

fn shift_down(result: Reg, value: Operand) -> Inst {
    vector("V_LSHRREV_B32_e64", result).imm(WAVE_SHIFT).with(value)
}

impl<'a> Rewrite<'a> {
    pub(super) fn new(
        target: &'a Llvm10,
        ed: &'a mut Editor,
        scavenger: &'a mut Scavenger,
        site: FrameUse,
    ) -> Self {
        let (base, offset) = (target.frame_base(ed), ed.frame[site.object].offset);
        Self { target, ed, scavenger, site, base, offset }
    }

    pub(super) fn inst(&self) -> &Inst {
        &self.ed.code[self.site.inst]
    }

    pub(super) fn emit(&mut self, inst: Inst) -> InstId {
        self.ed.emit(&Spot::above(self.ed, self.site.inst, Role::Address), inst)
    }

    fn set(&mut self, at: usize, operand: Operand) {
        self.ed.update(self.site.inst, |inst| inst.operands[at] = operand);
    }

    pub(super) fn take_vgpr(&mut self, asker: InstId, purpose: &'static str) -> Result<Reg> {
        self.scavenger.take(self.ed, self.target, Ask::new(VGPR_32, asker, purpose))
    }

    pub(super) fn take_free(&mut self, class: ClassId, purpose: &'static str) -> Option<Reg> {
        self.scavenger.take_free(self.ed, Ask::new(class, self.site.inst, purpose))
    }

    pub(super) fn note_access(&mut self, displacement: i64, reach: Option<Reach>) {
        self.ed.note_access(
            self.site.inst,
            self.target.locate(self.ed, self.site.object),
            displacement,
            reach,
        );
    }

    pub(super) fn declined(&self) -> Error {
        declined(format_args!("a frame index as operand {} of {}", self.site.operand, self.inst().opcode))
    }

    pub(super) fn run(mut self) -> Result<()> {
        let opcode = self.inst().opcode.clone();
        match (SpillPseudo::of(&opcode), opcode.split('_').next()) {
            (Some(pseudo), _) => self.expand_spill(pseudo),
            (_, Some("BUFFER")) => self.buffer_access(),
            // The address ends up in a VGPR, which only these can read.
            (_, Some("V" | "DS" | "FLAT" | "GLOBAL")) => self.materialise(),
            _ => Err(self.declined()),
        }
    }

    /// The frame index is the VGPR address. The operands after it are the descriptor, an SGPR and the offset.
    fn buffer_access(&mut self) -> Result<()> {
        let (old, reach) = (self.inst().clone(), self.target.subtarget.buffer_reach());
        if !old.opcode.ends_with("_OFFEN") || self.site.operand != 1 {
            return Err(self.declined());
        }
        let ((resource, _), _, displacement) = (old.reg_at(2)?, old.reg_at(3)?, old.offset_at(4)?);
        let stem = offset_only_stem(&old.opcode).filter(|stem| !stem.ends_with("X3"));
        self.note_access(displacement, stem.map(|_| reach));
        let (base, offset) = (Operand::read(self.base), self.offset + displacement);
        let Some(stem) = stem.filter(|_| reach.contains(offset)) else {
            self.set(3, base);
            let vgpr = self.take_vgpr(self.site.inst, "the offset")?;
            self.emit(vector_move(vgpr, Operand::Imm(self.offset)));
            self.set(1, Operand::kill(vgpr));
            return Ok(());
        };
        // LLVM builds the twin anew, and so loses the cache policy and any further implicit operands.
        let buffer = Buffer { data: old.operands[0].clone(), address: None, resource, base, offset };
        let kept_half =
            old.operands.get(10).filter(|half| half.as_reg().is_some_and(|reg| !reg.is_implicit()));
        let twin =
            kept_half.cloned().into_iter().fold(buffer.build(format_smolstr!("{stem}_OFFSET")), Inst::with);
        self.ed.update(self.site.inst, |inst| (inst.opcode, inst.operands) = (twin.opcode, twin.operands));
        Ok(())
    }

    fn materialise(&mut self) -> Result<()> {
        let (base, wave_offset) = (self.base, self.target.wave_offset);
        self.note_access(0, None);
        let spare = self.take_free(SREG_32_XM0, "the base less the wave's offset");
        // A move needs no temporary: the address is worked out in its result, and the move goes.
        let is_move = self.inst().opcode == "V_MOV_B32_e32";
        let result =
            if is_move { self.inst().reg_at(0)?.0 } else { self.take_vgpr(self.site.inst, "the address")? };
        let difference = spare.unwrap_or(base);
        self.emit(arithmetic("S_SUB_U32", difference).read(base).read(wave_offset));
        if self.offset == 0 {
            self.emit(shift_down(result, Operand::read(difference)));
        } else if self.target.subtarget.has_carryless_add() {
            self.vector_sum(result, difference, None)?;
        } else if let Some(carry) = self.find_carry() {
            self.vector_sum(result, difference, Some(carry))?;
        } else if self.scavenger.switches.carry_fallback {
            self.scalar_sum(result, difference);
        } else {
            return Err(self.ed.fail_for_register("failed to scavenge unused carry-out SGPR"));
        }
        if spare.is_none() {
            self.ed.note_borrowed_base();
            self.emit(arithmetic("S_ADD_U32", base).read(base).read(wave_offset));
        }
        if is_move {
            self.ed.remove(self.site.inst);
        } else {
            self.set(self.site.operand, Operand::kill(result));
        }
        Ok(())
    }

    fn find_carry(&mut self) -> Option<Reg> {
        if self.scavenger.is_used(self.ed, VCC) {
            self.take_free(SREG_64, "the add's unused carry-out")
        } else {
            Some(VCC)
        }
    }

    fn vector_sum(&mut self, result: Reg, difference: Reg, carry: Option<Reg>) -> Result<()> {
        // The add goes in without its sources, so that the next request keeps clear of its results.
        let add = self.emit(match carry {
            Some(carry) => vector("V_ADD_I32_e64", result).reg(carry, Flags::DEF | Flags::DEAD),
            None => vector("V_ADD_U32_e32", result),
        });
        let scaled = self.take_vgpr(add, "the base in one lane's bytes")?;
        let above = Spot::above(self.ed, add, Role::Address);
        self.ed.emit(&above, shift_down(scaled, Operand::kill(difference)));
        // An add with a carry-out has no room for a literal, so that comes through half of the pair.
        let mut offset = Operand::Imm(self.offset);
        let pair = carry.filter(|_| !self.target.subtarget.is_inline(self.offset));
        if let Some(half) = pair.and_then(|pair| dwords(pair).first().copied()) {
            self.ed.emit(&above, scalar_move(half, std::mem::replace(&mut offset, Operand::kill(half))));
        }
        let sources = [offset, Operand::kill(scaled)].into_iter().chain(carry.map(|_| Operand::Imm(0)));
        self.ed.update(add, |inst| *inst = sources.fold(inst.clone(), Inst::with));
        Ok(())
    }

    fn scalar_sum(&mut self, result: Reg, difference: Reg) {
        let spare = self.take_free(SREG_32_XM0, "the address, worked out on the scalar unit");
        let sum = spare.unwrap_or(difference);
        self.emit(arithmetic("S_LSHR_B32", sum).kill(difference).imm(WAVE_SHIFT));
        self.emit(arithmetic("S_ADD_U32", sum).kill(sum).imm(self.offset));
        self.emit(copy(result, Operand::kill(sum)));
        if spare.is_none() {
            self.emit(arithmetic("S_SUB_U32", sum).kill(sum).imm(self.offset));
            self.emit(arithmetic("S_LSHL_B32", sum).kill(sum).imm(WAVE_SHIFT));
        }
    }
}
