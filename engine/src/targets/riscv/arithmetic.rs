//! Adds a constant of any size to a register, with the instructions that LLVM would pick.

use super::RiscV;
use super::opcodes::IMMEDIATE;
use super::registers::{GPR, ZERO};
use super::subtarget::Has;
use super::vector::REGISTER_BYTES;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::mir::{Inst, Offset, Operand, Register};
use crate::regs::Reg;
use crate::trace::Reach;

/// The low twelve bits, read as a signed number.
pub(super) fn low_bits(value: i64) -> i64 {
    value << 52 >> 52
}

impl RiscV {
    /// Emits `result = start + amount`. Each value on the way is a multiple of `align`, as SP must be.
    pub(super) fn add(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (result, start): (Register, Reg),
        amount: impl Into<Offset>,
        align: i64,
    ) -> Result<()> {
        let Offset { fixed: mut amount, scalable } = amount.into();
        let mut base = Operand::read(start);
        if let Some(bytes) = self.subtarget.vector_bytes() {
            amount += scalable / REGISTER_BYTES * bytes;
        } else if scalable != 0 {
            self.add_scalable(ed, spot, (result, start), scalable)?;
            base = Operand::kill(result);
        }
        let largest_step = 2048 - align;
        if IMMEDIATE.contains(amount) {
            if amount != 0 || base.as_reg().is_some_and(|base| base.reg != result) {
                ed.emit(spot, Inst::new("ADDI").def(result).with(base).imm(amount));
            }
        } else if (-4095..=2 * largest_step).contains(&amount) {
            let first = if amount < 0 { -2048 } else { largest_step };
            ed.emit(spot, Inst::new("ADDI").def(result).with(base).imm(first));
            ed.emit(spot, Inst::new("ADDI").def(result).kill(result).imm(amount - first));
        } else if let Some((opcode, scaled)) = self.shift_add(amount) {
            let constant = self.constant(ed, spot, scaled)?;
            ed.emit(spot, Inst::new(opcode).def(result).kill(constant).with(base));
        } else {
            let constant = self.constant(ed, spot, amount.abs())?;
            ed.emit(
                spot,
                Inst::new(if amount < 0 { "SUB" } else { "ADD" }).def(result).with(base).kill(constant),
            );
        }
        Ok(())
    }

    /// Zba saves an instruction where the amount is a scaled immediate and one `LUI` cannot make it.
    fn shift_add(&self, amount: i64) -> Option<(&'static str, i64)> {
        let useful = self.subtarget.has.contains(Has::SHIFT_ADD) && low_bits(amount) != 0;
        let (opcode, scale) = [("SH3ADD", 8), ("SH2ADD", 4)]
            .into_iter()
            .find(|&(_, scale)| useful && IMMEDIATE.scaled(scale).contains(amount))?;
        Some((opcode, amount / scale))
    }

    /// Emits code that leaves `value` in a new virtual register.
    fn constant(&self, ed: &mut Editor, spot: &Spot, value: i64) -> Result<Register> {
        let reg = ed.create_virtual(GPR, "a constant too large for an immediate");
        self.set(ed, spot, reg, value).map(|()| reg)
    }

    pub(super) fn set(&self, ed: &mut Editor, spot: &Spot, reg: Register, value: i64) -> Result<()> {
        if !Reach::signed(32).contains(value) {
            return Err(Error::unsupported("RISC-V frame offsets beyond 2 GiB"));
        }
        let (low, high) = (low_bits(value), (value + 0x800) >> 12);
        let shift = value.trailing_zeros();
        let compresses = || {
            Reach::signed(6).contains(value >> shift) && !self.subtarget.has.contains(Has::LUI_ADDI_FUSION)
        };
        if high == 0 {
            ed.emit(spot, Inst::new("ADDI").def(reg).read(ZERO).imm(low));
        } else if low != 0 && compresses() {
            ed.emit(spot, Inst::new("ADDI").def(reg).read(ZERO).imm(value >> shift));
            ed.emit(spot, Inst::new("SLLI").def(reg).kill(reg).imm(shift.into()));
        } else {
            ed.emit(spot, Inst::new("LUI").def(reg).imm(high & 0xf_ffff));
            if low != 0 {
                // On RV64 an upper part of 2^31 comes out negative, and only a 32-bit add mends it.
                let wraps = self.subtarget.is_64_bit && high == 0x8_0000;
                ed.emit(spot, Inst::new(if wraps { "ADDIW" } else { "ADDI" }).def(reg).kill(reg).imm(low));
            }
        }
        Ok(())
    }
}
