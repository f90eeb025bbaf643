//! Works out an object's address as a value, where the stack is a buffer.
//!
//! The base counts the whole wave's bytes, so it is shifted down to one lane's before the offset is added.
//! The rest is finding instructions that leave SCC and VCC alone where those are live.

use super::elimination::{ADDRESS, Rewrite};
use super::opcodes::{copy, scalar, scalar_move, vector, vector_move};
use super::operands::Encoding;
use super::registers::{SREG_32, SREG_32_XM0, SREG_64, VCC, VGPR_32, dwords};
use crate::error::Result;
use crate::ids::InstId;
use crate::mir::{Flags, Inst, Operand};
use crate::regs::Reg;
use crate::scavenger::Ask;

const BESIDE_SCC: &str = "the address, while SCC is live";

/// How a vector add deals with its carry-out.
#[derive(Clone, Copy)]
enum Carry {
    /// The processor has an add without one.
    Absent,
    Into(Reg),
}

/// Choosing the code.
impl Rewrite<'_> {
    pub(super) fn buffer_address(&mut self, base: Reg) -> Result<()> {
        let is_scalar = Encoding::of(self.inst())? == Encoding::Scalar;
        let keeps_scc = self.scc_passes_through();
        // A move needs no temporary: the address is worked out in its result, and the move goes.
        let is_move = matches!(self.inst().opcode.as_str(), "V_MOV_B32_e32" | "V_MOV_B32_e64" | "S_MOV_B32");
        let destination = is_move.then(|| self.inst().reg_at(0)).transpose()?.map(|(reg, _)| reg);
        let class = if is_scalar && !keeps_scc { SREG_32 } else { VGPR_32 };
        let result = destination.map_or_else(|| self.take(class, ADDRESS), Ok)?;
        let address = match (is_scalar, self.offset) {
            (_, 0) => self.shifted_base(base, result, destination, is_scalar)?,
            (true, _) => self.sum_for_scalar(base, result, destination)?,
            (false, _) => self.sum_for_vector(base, result, destination)?,
        };
        if is_move {
            self.ed.remove(self.site.inst);
        } else {
            self.resolve(Operand::kill(address));
        }
        Ok(())
    }

    /// For an object at the very start of the frame.
    fn shifted_base(
        &mut self,
        base: Reg,
        result: Reg,
        destination: Option<Reg>,
        is_scalar: bool,
    ) -> Result<Reg> {
        if is_scalar && self.scc_passes_through() {
            let vgpr = self.take(VGPR_32, BESIDE_SCC)?;
            let shift = self.emit(self.shift_down(vgpr, base));
            return self.read_first_lane(vgpr, destination, shift);
        }
        let on_scalar_unit =
            scalar("S_LSHR_B32", result, Flags::DEAD).read(base).imm(self.target.subtarget.wave_shift());
        self.emit(if is_scalar { on_scalar_unit } else { self.shift_down(result, base) });
        Ok(result)
    }

    fn sum_for_vector(&mut self, base: Reg, result: Reg, destination: Option<Reg>) -> Result<Reg> {
        if let Some(carry) = self.find_carry() {
            let spare = match carry {
                Carry::Into(pair) if !self.target.subtarget.is_inline(self.offset) => {
                    dwords(pair).first().copied()
                }
                _ => None,
            };
            self.shift_and_add(result, base, carry, spare);
            return Ok(result);
        }
        if !self.scavenger.switches.carry_fallback {
            return Err(self.ed.fail_for_register("failed to scavenge unused carry-out SGPR"));
        }
        let sgpr = self.take_free(SREG_32_XM0, "the address, worked out on the scalar unit");
        let (sum, address) = if self.scc_passes_through() {
            self.sum_beside_scc(base, result, destination)?
        } else {
            (self.scalar_sum(sgpr.unwrap_or(base), base), result)
        };
        self.emit(copy(address, Operand::kill(sum)));
        if sgpr.is_none() {
            self.undo_scalar_sum(base);
        }
        Ok(address)
    }

    /// LLVM 22 hands the instruction the register in which the sum was made. That is wrong if it is a
    /// VGPR, or the base, which has been put back by then.
    fn sum_for_scalar(&mut self, base: Reg, result: Reg, destination: Option<Reg>) -> Result<Reg> {
        let sgpr = destination.or_else(|| self.take_free(SREG_32_XM0, "the sum of the base and the offset"));
        let sum = if self.scc_passes_through() {
            self.sum_beside_scc(base, result, destination)?.0
        } else {
            self.scalar_sum(sgpr.unwrap_or(base), base)
        };
        if sgpr.is_none() {
            self.undo_scalar_sum(base);
        }
        Ok(sum)
    }

    /// None: the add would write a carry-out, and no SGPR pair is free to take it.
    fn find_carry(&mut self) -> Option<Carry> {
        if self.target.subtarget.has_carryless_add() {
            Some(Carry::Absent)
        } else if self.scavenger.is_used(self.ed, VCC) {
            self.take_free(SREG_64, "the add's unused carry-out").map(Carry::Into)
        } else {
            Some(Carry::Into(VCC))
        }
    }
}

/// Emitting it.
impl Rewrite<'_> {
    fn shift_down(&self, result: Reg, value: Reg) -> Inst {
        vector("V_LSHRREV_B32_e64", result).imm(self.target.subtarget.wave_shift()).read(value)
    }

    /// Emits `result = base / wave size + offset`, and gives the add. An add with a carry-out has no room
    /// for a literal, so the offset may have to come through the SGPR `spare`.
    fn shift_and_add(&mut self, result: Reg, base: Reg, carry: Carry, spare: Option<Reg>) -> InstId {
        self.emit(self.shift_down(result, base));
        let Carry::Into(carry) = carry else {
            return self.emit(vector("V_ADD_U32_e32", result).imm(self.offset).kill(result));
        };
        let offset = spare.map_or(Operand::Imm(self.offset), |spare| {
            self.emit(scalar_move(spare, Operand::Imm(self.offset)));
            Operand::kill(spare)
        });
        self.emit(
            vector("V_ADD_CO_U32_e64", result)
                .reg(carry, Flags::DEF | Flags::DEAD)
                .with(offset)
                .kill(result)
                .imm(0),
        )
    }

    /// The same on the scalar unit, which overwrites SCC. Gives `result`.
    fn scalar_sum(&mut self, result: Reg, base: Reg) -> Reg {
        self.emit(
            scalar("S_LSHR_B32", result, Flags::empty()).read(base).imm(self.target.subtarget.wave_shift()),
        );
        self.emit(scalar("S_ADD_I32", result, Flags::empty()).kill(result).imm(self.offset));
        result
    }

    /// Puts the base back, after the sum was worked out in the base itself. LLVM does so whenever no
    /// SGPR was free, even if it then left the base alone.
    fn undo_scalar_sum(&mut self, base: Reg) {
        self.ed.note_borrowed_base();
        self.emit(scalar("S_ADD_I32", base, Flags::empty()).kill(base).imm(-self.offset));
        self.emit(
            scalar("S_LSHL_B32", base, Flags::empty()).read(base).imm(self.target.subtarget.wave_shift()),
        );
    }

    /// Works on the vector unit, which leaves SCC alone. Gives the VGPR with the sum, and the register
    /// that it is read back into.
    fn sum_beside_scc(&mut self, base: Reg, spare: Reg, destination: Option<Reg>) -> Result<(Reg, Reg)> {
        let subtarget = &self.target.subtarget;
        let vgpr = self.take(VGPR_32, BESIDE_SCC)?;
        let add = if let Some(carry) = self.find_carry() {
            self.shift_and_add(vgpr, base, carry, Some(spare))
        } else {
            // A multiply-add has no carry-out. It scales the offset up, and the sum is then shifted down.
            let mut offset = Operand::Imm(self.offset);
            if !subtarget.is_inline(self.offset) {
                self.emit(vector_move(vgpr, std::mem::replace(&mut offset, Operand::kill(vgpr))));
            }
            let add = self.emit(
                vector("V_MAD_U32_U24_e64", vgpr).with(offset).imm(subtarget.wave_size()).read(base).imm(0),
            );
            self.emit(self.shift_down(vgpr, vgpr));
            add
        };
        Ok((vgpr, self.read_first_lane(vgpr, destination, add)?))
    }

    fn read_first_lane(&mut self, vgpr: Reg, destination: Option<Reg>, from: InstId) -> Result<Reg> {
        let ask = Ask::new(SREG_32_XM0, self.site.inst, ADDRESS).starting_at(from);
        let sgpr = destination.map_or_else(|| self.scavenger.take(self.ed, self.target, ask), Ok)?;
        self.emit(vector("V_READFIRSTLANE_B32", sgpr).read(vgpr));
        Ok(sgpr)
    }
}
