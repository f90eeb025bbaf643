//! Works out an object's address as a value, where the stack is flat scratch: the base plus the offset.

use smol_str::format_smolstr;

use super::elimination::{ADDRESS, Rewrite};
use super::opcodes::{add_with_carry, scalar, scalar_move, scratch, vector_move};
use super::registers::{SCC, SREG_32_XM0, VGPR_32};
use super::subtarget::Has;
use crate::edit::Spot;
use crate::error::Result;
use crate::mir::{Flags, Inst, Operand};
use crate::regs::Reg;
use crate::trace::Role;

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
        let has_vgpr_form = self.target.subtarget.has(Has::ARCHITECTED_SCRATCH);
        let form = self.inst().opcode.split_once("_SADDR").filter(|_| has_vgpr_form);
        let form = form.map(|(stem, rest)| format_smolstr!("{stem}{rest}"));
        let opcode =
            form.ok_or_else(|| self.ed.fail_for_register("Cannot scavenge register in FI elimination!"))?;
        let policy = self.inst().offset_at(self.site.operand + 2)?;
        let vgpr = self.take(VGPR_32, ADDRESS)?;
        self.emit(vector_move(vgpr, Operand::Imm(self.offset)));
        // LLVM builds the access anew, and so loses its own offset and its memory operand.
        self.rebuild(scratch(opcode).with(self.inst().operands[0].clone()).read(vgpr).imm(0).imm(policy));
        Ok(())
    }

    fn flat_sum(&mut self, base: Reg, takes_sgpr: bool) -> Result<()> {
        let keeps_scc = self.scc_passes_through();
        let (vgpr, sgpr) = if takes_sgpr {
            (None, self.take_free(SREG_32_XM0, ADDRESS))
        } else {
            let vgpr = self.take(VGPR_32, ADDRESS)?;
            // The scavenger has to see the VGPR as an operand, in case it spills the SGPR through one.
            self.resolve(Operand::kill(vgpr));
            (Some(vgpr), Some(self.take(SREG_32_XM0, "the sum of the base and the offset")?))
        };
        let sum = sgpr.unwrap_or(base);
        let above = Spot::above(self.ed, self.site.inst, Role::Address);
        self.ed.emit_all(&above, add_to_base(sum, base, self.offset, keeps_scc));
        match (vgpr, sgpr) {
            (Some(vgpr), _) => self.ed.emit_all(&above, [vector_move(vgpr, Operand::kill(sum))]),
            (None, Some(sgpr)) => self.resolve(Operand::kill(sgpr)),
            (None, None) => {
                // With no SGPR free, the base itself took the sum, and is put back afterwards.
                self.ed.note_borrowed_base();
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
