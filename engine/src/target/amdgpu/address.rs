//! Works out an object's address as a value, for an instruction that has no offset field or too small a one.
//!
//! With flat scratch that is the base plus the offset. With buffers the base counts the whole wave's bytes,
//! so it is first shifted down to one lane's. The rest is finding instructions that leave SCC and VCC alone
//! where those are live.

use smol_str::format_smolstr;

use super::elimination::Rewrite;
use super::opcodes::{add_with_carry, copy, scalar, scalar_move, vector, vector_move};
use super::operands::Encoding;
use super::registers::{M0, SCC, SREG_32, SREG_32_XM0, SREG_64, VCC, VGPR_32, dwords};
use crate::edit::Spot;
use crate::error::{Error, Result};
use crate::ids::InstId;
use crate::mir::{Flags, Inst, Operand};
use crate::regs::Reg;
use crate::scavenger::Ask;
use crate::trace::Role;

const ADDRESS: &str = "the address";

/// How a vector add deals with its carry-out.
#[derive(Clone, Copy)]
enum Carry {
    /// The processor has an add without one.
    Absent,
    Into(Reg),
}

impl Rewrite<'_> {
    pub(super) fn materialise(&mut self) -> Result<()> {
        let (subtarget, at) = (&self.target.subtarget, self.site.operand);
        let constant = Operand::Imm(self.offset);
        let encodes_constant = subtarget.encodes(self.inst(), at, &constant)?;
        let flat = subtarget.uses_flat_scratch();
        // In a kernel, buffer addresses do not depend on FP, even if there is one.
        self.base = self.base.filter(|_| flat || !self.target.info.is_entry);
        if self.base.is_none() && encodes_constant {
            self.note_access(0, Some(crate::trace::Reach::signed(32)));
            self.resolve(constant);
            return Ok(());
        }
        self.note_access(0, None);
        match self.base {
            _ if flat => self.flat_address(subtarget.accepts(self.inst(), at, &Operand::read(M0))?),
            Some(base) => self.buffer_address(base),
            None => {
                let vgpr = self.take(VGPR_32, ADDRESS)?;
                self.emit(vector_move(vgpr, constant));
                self.resolve(Operand::kill(vgpr));
                Ok(())
            }
        }
    }
}

/// Flat scratch.
impl Rewrite<'_> {
    pub(super) fn flat_address(&mut self, takes_sgpr: bool) -> Result<()> {
        let value = match (self.base, self.offset) {
            (None, offset) => Operand::Imm(offset),
            (Some(base), 0) => Operand::read(base),
            (Some(base), _) => return self.flat_sum(base, takes_sgpr),
        };
        let temporary = match value {
            Operand::Reg(_) if takes_sgpr => {
                self.resolve(value);
                return Ok(());
            }
            _ if takes_sgpr => self.take_free(SREG_32_XM0, ADDRESS),
            _ => Some(self.take(VGPR_32, ADDRESS)?),
        };
        let Some(temporary) = temporary else { return self.scratch_access_through_vgpr() };
        self.emit(if takes_sgpr { scalar_move(temporary, value) } else { vector_move(temporary, value) });
        self.resolve(Operand::kill(temporary));
        Ok(())
    }

    /// A kernel's last resort when no SGPR is free.
    fn scratch_access_through_vgpr(&mut self) -> Result<()> {
        let has_vgpr_form = self.target.subtarget.has(super::subtarget::Has::ARCHITECTED_SCRATCH);
        let form = self.inst().opcode.split_once("_SADDR").filter(|_| has_vgpr_form);
        let form = form.map(|(stem, rest)| format_smolstr!("{stem}{rest}"));
        let opcode = form.ok_or_else(|| Error::fatal("Cannot scavenge register in FI elimination!"))?;
        let policy = self.inst().offset_at(self.site.operand + 2)?;
        let vgpr = self.take(VGPR_32, ADDRESS)?;
        self.emit(vector_move(vgpr, Operand::Imm(self.offset)));
        // LLVM builds the access anew, and so loses its own offset and its memory operand.
        self.ed.update(self.site.inst, |inst| {
            let rebuilt = Inst::new(opcode).with(inst.operands[0].clone()).read(vgpr).imm(0).imm(policy);
            inst.operands = [super::registers::EXEC, super::registers::FLAT_SCR]
                .into_iter()
                .fold(rebuilt.clone(), |inst, reg| inst.implicit(reg, Flags::empty()))
                .operands;
            inst.opcode = rebuilt.opcode;
            inst.memory = Default::default();
        });
        Ok(())
    }

    fn flat_sum(&mut self, base: Reg, takes_sgpr: bool) -> Result<()> {
        let (vgpr, sgpr, keeps_scc);
        if takes_sgpr {
            (vgpr, sgpr) = (None, self.take_free(SREG_32_XM0, ADDRESS));
            keeps_scc = self.scc_passes_through();
        } else {
            vgpr = Some(self.take(VGPR_32, ADDRESS)?);
            // The scavenger has to see the VGPR as an operand, in case it spills the SGPR through one.
            self.resolve(Operand::kill(vgpr));
            keeps_scc = self.scc_passes_through();
            sgpr = Some(self.take(SREG_32_XM0, "the sum of the base and the offset")?);
        }
        let sum = sgpr.unwrap_or(base);
        let above = Spot::above(self.ed, self.site.inst, Role::Address);
        self.ed.emit_all(&above, add_to_base(sum, base, self.offset, keeps_scc));
        match (vgpr, sgpr) {
            (Some(vgpr), _) => self.ed.emit_all(&above, [vector_move(vgpr, Operand::kill(sum))]),
            (None, Some(sgpr)) => self.resolve(Operand::kill(sgpr)),
            (None, None) => {
                // With no SGPR free, the base itself took the sum, and is put back afterwards.
                self.resolve(Operand::read(base));
                let below = above.moved(self.ed.code.after(self.site.inst));
                self.ed.emit_all(&below, add_to_base(base, base, -self.offset, keeps_scc));
            }
        }
        Ok(())
    }
}

/// To keep SCC, it is added into the sum's lowest bit, which is otherwise clear, and read back from there.
fn add_to_base(sum: Reg, base: Reg, offset: i64, keeps_scc: bool) -> Vec<Inst> {
    if !keeps_scc {
        return vec![scalar("S_ADD_I32", sum, Flags::empty()).read(base).imm(offset)];
    }
    vec![
        add_with_carry(sum, Flags::empty()).read(base).imm(offset),
        Inst::new("S_BITCMP1_B32").read(sum).imm(0).implicit(SCC, Flags::DEF),
        Inst::new("S_BITSET0_B32").def(sum).imm(0).reg(sum, Flags::TIED),
    ]
}

/// Buffers.
impl Rewrite<'_> {
    fn buffer_address(&mut self, base: Reg) -> Result<()> {
        let is_scalar = Encoding::of(self.inst())? == Encoding::Scalar;
        // A move needs no temporary: the address is worked out in its result, and the move goes.
        let is_move = matches!(self.inst().opcode.as_str(), "V_MOV_B32_e32" | "V_MOV_B32_e64" | "S_MOV_B32");
        let destination = is_move.then(|| self.inst().reg_at(0)).transpose()?.map(|(reg, _)| reg);
        let address = match (is_scalar, self.scc_passes_through()) {
            (false, keeps_scc) => self.vector_address(base, destination, keeps_scc)?,
            (true, false) => self.scalar_address(base, destination)?,
            (true, true) => self.scalar_address_through_vgpr(base, destination)?,
        };
        if is_move {
            self.ed.remove(self.site.inst);
        } else {
            self.resolve(Operand::kill(address));
        }
        Ok(())
    }

    fn shift_down(&self, result: Reg, value: Reg) -> Inst {
        vector("V_LSHRREV_B32_e64", result).imm(self.target.subtarget.wave_shift()).read(value)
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

    fn vector_address(&mut self, base: Reg, destination: Option<Reg>, keeps_scc: bool) -> Result<Reg> {
        let result = destination.map_or_else(|| self.take(VGPR_32, ADDRESS), Ok)?;
        if self.offset == 0 {
            self.emit(self.shift_down(result, base));
        } else if let Some(carry) = self.find_carry() {
            let spare = match carry {
                Carry::Into(pair) if !self.target.subtarget.is_inline(self.offset) => {
                    dwords(pair).first().copied()
                }
                _ => None,
            };
            self.shift_and_add(result, base, carry, spare);
        } else if !self.target.carry_fallback {
            self.ed.record(|recorder, _| recorder.blame_flag(VCC));
            return Err(Error::fatal("failed to scavenge unused carry-out SGPR"));
        } else {
            let sgpr = self.take_free(SREG_32_XM0, "the address, worked out on the scalar unit");
            if keeps_scc {
                return self.address_beside_scc(
                    base,
                    Some(result),
                    sgpr.is_some(),
                    destination.is_some(),
                    true,
                );
            }
            self.scalar_sum(sgpr.unwrap_or(base), base);
            self.emit(copy(result, Operand::kill(sgpr.unwrap_or(base))));
            if sgpr.is_none() {
                self.undo_scalar_sum(base);
            }
        }
        Ok(result)
    }

    fn scalar_sum(&mut self, result: Reg, base: Reg) {
        self.emit(
            scalar("S_LSHR_B32", result, Flags::empty()).read(base).imm(self.target.subtarget.wave_shift()),
        );
        self.emit(scalar("S_ADD_I32", result, Flags::empty()).kill(result).imm(self.offset));
    }

    /// Puts the base back, after the sum was worked out in the base itself.
    fn undo_scalar_sum(&mut self, base: Reg) {
        self.emit(scalar("S_ADD_I32", base, Flags::empty()).kill(base).imm(-self.offset));
        self.emit(
            scalar("S_LSHL_B32", base, Flags::empty()).read(base).imm(self.target.subtarget.wave_shift()),
        );
    }

    fn scalar_address(&mut self, base: Reg, destination: Option<Reg>) -> Result<Reg> {
        let result = destination.map_or_else(|| self.take(SREG_32, ADDRESS), Ok)?;
        if self.offset == 0 {
            self.emit(
                scalar("S_LSHR_B32", result, Flags::DEAD).read(base).imm(self.target.subtarget.wave_shift()),
            );
            return Ok(result);
        }
        // LLVM asks a second time. As the first answer is not in use yet, it gets the same register.
        let sgpr = destination.or_else(|| self.take_free(SREG_32_XM0, "the sum of the base and the offset"));
        self.scalar_sum(sgpr.unwrap_or(base), base);
        if sgpr.is_none() {
            self.undo_scalar_sum(base);
        }
        Ok(result)
    }

    fn scalar_address_through_vgpr(&mut self, base: Reg, destination: Option<Reg>) -> Result<Reg> {
        let result = destination.map_or_else(|| self.take(VGPR_32, ADDRESS), Ok)?;
        if self.offset != 0 {
            let has_sgpr = destination
                .or_else(|| self.take_free(SREG_32_XM0, "the sum of the base and the offset"))
                .is_some();
            return self.address_beside_scc(base, Some(result), has_sgpr, destination.is_some(), false);
        }
        let vgpr = self.take(VGPR_32, "the address, while SCC is live")?;
        let shift = self.emit(self.shift_down(vgpr, base));
        self.read_first_lane(vgpr, destination, shift)
    }

    /// Works on the vector unit, which leaves SCC alone, and then reads the address back into an SGPR.
    fn address_beside_scc(
        &mut self,
        base: Reg,
        result: Option<Reg>,
        has_sgpr: bool,
        is_move: bool,
        is_vector: bool,
    ) -> Result<Reg> {
        let subtarget = &self.target.subtarget;
        let vgpr = self.take(VGPR_32, "the address, while SCC is live")?;
        let add = if let Some(carry) = self.find_carry() {
            self.shift_and_add(vgpr, base, carry, result)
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
        let address = self.read_first_lane(vgpr, result.filter(|_| is_move), add)?;
        if is_vector {
            self.emit(copy(address, Operand::kill(vgpr)));
        }
        if !has_sgpr {
            self.undo_scalar_sum(base);
        }
        Ok(address)
    }

    fn read_first_lane(&mut self, vgpr: Reg, destination: Option<Reg>, from: InstId) -> Result<Reg> {
        let ask = Ask::new(SREG_32_XM0, self.site.inst, ADDRESS).starting_at(from);
        let sgpr = destination.map_or_else(|| self.scavenger.take(self.ed, self.target, ask), Ok)?;
        self.emit(vector("V_READFIRSTLANE_B32", sgpr).read(vgpr));
        Ok(sgpr)
    }
}
