//! Folds a frame index into an add, which can take the offset itself and build the sum in its own result.

use super::elimination::Rewrite;
use super::opcodes::{copy, scalar, vector, vector_move};
use super::operands::Encoding;
use super::registers::{EXEC, Kind, SREG_32_XM0, VCC, VGPR_32};
use crate::error::{Error, Result};
use crate::mir::{Flags, Inst, Operand, print};
use crate::regs::Reg;
use crate::trace::Reach;

const BASE: &str = "the frame's base, in one lane's bytes";

fn renamable(mut inst: Inst) -> Inst {
    inst.regs_mut().take(1).for_each(|result| result.flags |= Flags::RENAMABLE);
    inst
}

impl Rewrite<'_> {
    /// The number of the add's other source.
    fn other_source(&self) -> Result<usize> {
        let first = print::result_count(self.inst());
        let other =
            [(first, first + 1), (first + 1, first)].into_iter().find(|&(at, _)| at == self.site.operand);
        let is_plain = |operand: &Operand| operand.physical().is_some() || operand.as_imm().is_some();
        let other = other
            .map(|(_, other)| other)
            .filter(|&other| self.inst().operands.get(other).is_some_and(is_plain));
        other.ok_or_else(|| Error::unsupported(format_args!("this {} of a frame index", self.inst().opcode)))
    }

    /// The other source, if it is a constant.
    fn addend(&self, other: usize) -> Result<Option<i64>> {
        self.inst().operands[other].as_imm().map(|_| self.inst().offset_at(other)).transpose()
    }

    pub(super) fn fold_into_scalar_add(&mut self) -> Result<()> {
        let (at, other, subtarget) = (self.site.operand, self.other_source()?, &self.target.subtarget);
        let (result, scc) = (self.inst().reg_at(0)?.0, self.inst().reg_at(3)?.1 & Flags::DEAD);
        let (source, addend) = (self.inst().operands[other].clone(), self.addend(other)?);
        self.note_access(addend.unwrap_or(0), Some(Reach::signed(32)));

        // The result can hold the partial sum, unless the add also reads it.
        let mut temporary = source.physical().filter(|&source| source != result).map(|_| result);
        let mut base = self.base;
        if let Some(unscaled) = base.filter(|_| !subtarget.uses_flat_scratch()) {
            temporary = temporary.or_else(|| self.take_free(SREG_32_XM0, BASE));
            // LLVM leaves the base out if it finds no register for it.
            base = temporary;
            base.map(|base| {
                self.emit(renamable(
                    scalar("S_LSHR_B32", base, Flags::DEAD).read(unscaled).imm(subtarget.wave_shift()),
                ))
            });
        }
        if let Some(addend) = addend {
            self.set(other, Operand::Imm(addend + self.offset));
            self.resolve(base.map_or(Operand::Imm(0), Operand::read));
        } else {
            let sum = base.and_then(|_| {
                temporary.map(|_| result).or_else(|| self.take_free(SREG_32_XM0, "the partial sum"))
            });
            if let (Some(base), Some(sum)) = (base, sum) {
                self.emit(renamable(scalar(self.inst().opcode.clone(), sum, scc).kill(base).with(source)));
                self.set(other, Operand::reg(sum, Flags::KILL | Flags::RENAMABLE));
            }
            self.resolve(Operand::Imm(self.offset));
        }

        let zero = [other, at].into_iter().find(|&at| self.inst().operands[at].as_imm() == Some(0));
        if let Some(zero) = zero.filter(|_| scc == Flags::DEAD) {
            self.ed.update(self.site.inst, |inst| {
                inst.operands.remove(3);
                inst.operands.remove(zero);
                // LLVM looks where the remaining source used to be, and may find an implicit register there.
                let seen = inst.operands.get(at + other - zero).unwrap_or(&inst.operands[1]);
                inst.opcode = if seen.as_reg().is_some() { "COPY" } else { "S_MOV_B32" }.into();
            });
        }
        Ok(())
    }

    pub(super) fn fold_into_vector_add(&mut self) -> Result<()> {
        let (mut at, mut other, subtarget) =
            (self.site.operand, self.other_source()?, &self.target.subtarget);
        let (result, second) = (self.inst().reg_at(0)?.0, at.max(other));
        let is_long = Encoding::of(self.inst())? == Encoding::Long;
        let has_carry = self.inst().opcode.starts_with("V_ADD_CO");
        let carry = has_carry.then(|| self.inst().reg_at(if is_long { 1 } else { 3 })).transpose()?;
        let clamps = is_long && self.inst().offset_at(second + 1)? != 0;
        let only_adds = !clamps && carry.is_none_or(|(_, flags)| flags.contains(Flags::DEAD));

        let addend = self.addend(other)?;
        if addend.is_some_and(|addend| {
            is_long && subtarget.generation < 10 && !(-16..=64).contains(&(addend + self.offset))
        }) {
            return self.materialise();
        }
        self.note_access(addend.unwrap_or(0), Some(Reach::signed(32)));
        if let Some(addend) = addend {
            self.set(other, Operand::Imm(addend + self.offset));
            self.offset = 0;
        }
        let mut vgpr = None;
        if let Some(base) = self.base.filter(|_| !subtarget.uses_flat_scratch()) {
            let scaled = *vgpr.insert(self.take(VGPR_32, BASE)?);
            self.emit(renamable(vector("V_LSHRREV_B32_e64", scaled).imm(subtarget.wave_shift()).read(base)));
        }

        let source = self.inst().operands[other].clone();
        if let Some(base) = self.base.filter(|_| source.as_imm() != Some(0)) {
            if vgpr.is_none() && !subtarget.accepts(self.inst(), second, &source)? {
                let copy = *vgpr.insert(self.take(VGPR_32, "a copy of the frame's base")?);
                self.emit(vector_move(copy, Operand::read(base)));
            }
            self.emit(self.partial_vector_add(result, vgpr.unwrap_or(base), source, is_long));
            self.set(other, Operand::kill(result));
        } else if self.offset == 0 && only_adds {
            self.reduce_to_move(result, source);
            return Ok(());
        }
        self.resolve(Operand::Imm(self.offset));

        if !self.is_legal(second)? && self.can_commute(second)? {
            self.ed.update(self.site.inst, |inst| inst.operands.swap(at, other));
            std::mem::swap(&mut at, &mut other);
        }
        if let Some(illegal) =
            if self.is_legal(at)? { (!self.is_legal(other)?).then_some(other) } else { Some(at) }
        {
            let vgpr =
                vgpr.map_or_else(|| self.take(VGPR_32, "an operand that the add cannot encode"), Ok)?;
            self.emit(vector_move(vgpr, self.inst().operands[illegal].clone()));
            self.set(illegal, Operand::kill(vgpr));
        }
        if only_adds && self.inst().operands[at].as_imm() == Some(0) {
            let source = self.inst().operands[other].clone();
            if source.physical().is_some_and(|source| source != result) {
                self.emit(copy(result, source));
            }
            self.ed.remove(self.site.inst);
        }
        Ok(())
    }

    /// `result = base + source`, in the same kind of add as the instruction.
    fn partial_vector_add(&self, result: Reg, base: Reg, source: Operand, is_long: bool) -> Inst {
        let inst = self.inst();
        let mut add = Inst::new(inst.opcode.clone()).reg(result, Flags::DEF | Flags::RENAMABLE);
        add.operands.extend_from_slice(&inst.operands[1..print::result_count(inst).max(1)]);
        add = match Kind::of(base) {
            Kind::Vgpr => add.with(source).kill(base),
            _ => add.read(base).with(source),
        };
        add = match inst.opcode.as_str() {
            "V_ADD_CO_U32_e32" => add.implicit(VCC, Flags::DEF | Flags::DEAD),
            _ if is_long => add.imm(0),
            _ => add,
        };
        add.implicit(EXEC, Flags::empty())
    }

    /// For an add of nothing. LLVM also comes here if the constant cancels the offset, and then loses the base.
    fn reduce_to_move(&mut self, result: Reg, source: Operand) {
        if source.physical() == Some(result) {
            return self.ed.remove(self.site.inst);
        }
        self.ed.update(self.site.inst, |inst| {
            inst.opcode = "V_MOV_B32_e32".into();
            let last = inst.operands.len() - 1;
            inst.operands.splice(1..last, [source]);
        });
    }

    fn is_legal(&self, at: usize) -> Result<bool> {
        self.target.subtarget.accepts(self.inst(), at, &self.inst().operands[at])
    }

    /// Whether the first source may go second. A literal never does.
    fn can_commute(&self, second: usize) -> Result<bool> {
        let (subtarget, first) = (&self.target.subtarget, &self.inst().operands[second - 1]);
        Ok(first.as_imm().is_none_or(|value| subtarget.is_inline(value))
            && subtarget.encodes(self.inst(), second, first)?)
    }
}
