//! An add on the scalar unit. It never spills: what finds no free SGPR is left out of the sum, as in LLVM.

use super::{BASE, Terms, renamable};
use crate::error::Result;
use crate::mir::{Flags, Operand};
use crate::regs::Reg;
use crate::targets::amdgpu::elimination::Rewrite;
use crate::targets::amdgpu::opcodes::scalar;
use crate::targets::amdgpu::registers::SREG_32_XM0;
use crate::trace::Reach;

/// The operand number of the write to SCC.
const SCC_OPERAND: usize = 3;

impl Rewrite<'_> {
    pub(in crate::targets::amdgpu) fn fold_into_scalar_add(&mut self) -> Result<()> {
        let terms = Terms::of(self)?;
        let scc = self.inst().reg_at(SCC_OPERAND)?.1 & Flags::DEAD;
        self.note_access(terms.constant.unwrap_or(0), Some(Reach::signed(32)));
        match terms.constant {
            Some(constant) => self.add_to_constant(terms, constant),
            None => self.add_to_register(terms, scc),
        }
        if scc == Flags::DEAD {
            self.drop_scalar_zero(terms);
        }
        Ok(())
    }

    fn add_to_constant(&mut self, terms: Terms, constant: i64) {
        let base = self.base_in_lane_bytes(None);
        self.set(terms.other, Operand::Imm(constant + self.offset));
        self.resolve(base.map_or(Operand::Imm(0), Operand::read));
    }

    fn add_to_register(&mut self, terms: Terms, scc: Flags) {
        let source = self.inst().operands[terms.other].clone();
        // The result can hold what is worked out above, unless the add also reads it.
        let spare = Some(terms.result).filter(|&result| source.physical() != Some(result));
        if let Some(base) = self.base_in_lane_bytes(spare) {
            let is_in_temporary = !self.target.subtarget.uses_flat_scratch();
            let sum = spare.or(is_in_temporary.then_some(terms.result));
            if let Some(sum) = sum.or_else(|| self.take_free(SREG_32_XM0, "the partial sum")) {
                self.emit(renamable(scalar(self.inst().opcode.clone(), sum, scc).kill(base).with(source)));
                self.set(terms.other, Operand::reg(sum, Flags::KILL | Flags::RENAMABLE));
            }
        }
        self.resolve(Operand::Imm(self.offset));
    }

    /// With buffers the base counts the bytes of a whole wave, so it is scaled into `spare` or a free SGPR.
    fn base_in_lane_bytes(&mut self, spare: Option<Reg>) -> Option<Reg> {
        let (base, subtarget) = (self.base?, &self.target.subtarget);
        if subtarget.uses_flat_scratch() {
            return Some(base);
        }
        let scaled = spare.or_else(|| self.take_free(SREG_32_XM0, BASE))?;
        self.emit(renamable(
            scalar("S_LSHR_B32", scaled, Flags::DEAD).read(base).imm(subtarget.wave_shift()),
        ));
        Some(scaled)
    }

    fn drop_scalar_zero(&mut self, Terms { index, other, .. }: Terms) {
        let mut orders = [(other, index), (index, other)].into_iter();
        let Some((zero, kept)) = orders.find(|&(at, _)| self.inst().operands[at].as_imm() == Some(0)) else {
            return;
        };
        self.ed.update(self.site.inst, |inst| {
            inst.operands.remove(SCC_OPERAND);
            inst.operands.remove(zero);
            // LLVM looks where the remaining source used to be, and may find an implicit register there.
            let seen = inst.operands.get(kept).unwrap_or(&inst.operands[1]);
            inst.opcode = if seen.as_reg().is_some() { "COPY" } else { "S_MOV_B32" }.into();
        });
    }
}
