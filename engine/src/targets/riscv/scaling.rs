//! Adds a multiple of the vector length to a register, with the instructions that LLVM would pick.

use smol_str::format_smolstr;

use super::RiscV;
use super::registers::GPR;
use super::subtarget::Has;
use super::vector::REGISTER_BYTES;
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::mir::{Inst, Register};
use crate::regs::Reg;

const PRODUCT: &str = "a multiple of the vector length";

pub(super) fn read_length(result: Register) -> Inst {
    Inst::new("PseudoReadVLENB").def(result)
}

pub(super) fn shift(result: Register, places: i64) -> Inst {
    Inst::new(if places < 0 { "SRLI" } else { "SLLI" }).def(result).kill(result).imm(places.abs())
}

impl RiscV {
    /// Emits `result = base + bytes × vscale`.
    pub(super) fn add_scalable(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (result, base): (Register, Reg),
        bytes: i64,
    ) -> Result<()> {
        let product = if result == base.into() { ed.create_virtual(GPR, PRODUCT) } else { result };
        let count = bytes.abs() / REGISTER_BYTES;
        ed.emit(spot, read_length(product));
        let sum = if bytes > 0 && self.subtarget.has.contains(Has::SHIFT_ADD) && matches!(count, 2 | 4 | 8) {
            Inst::new(format_smolstr!("SH{}ADD", count.ilog2())).def(result).kill(product).read(base)
        } else {
            self.multiply(ed, spot, product, count)?;
            Inst::new(if bytes < 0 { "SUB" } else { "ADD" }).def(result).read(base).kill(product)
        };
        ed.emit(spot, sum);
        Ok(())
    }

    pub(super) fn multiply(&self, ed: &mut Editor, spot: &Spot, value: Register, factor: i64) -> Result<()> {
        let (has, twos) = (self.subtarget.has, i64::from(factor.trailing_zeros()));
        let (odd, is_power) = (factor >> twos, |number: i64| number.count_ones() == 1);
        if odd == 1 || has.contains(Has::SHIFT_ADD) && matches!(odd, 3 | 5 | 9) {
            let add =
                || Inst::new(format_smolstr!("SH{}ADD", odd.ilog2())).def(value).kill(value).read(value);
            ed.emit_all(
                spot,
                (twos != 0).then(|| shift(value, twos)).into_iter().chain((odd != 1).then(add)),
            );
        } else if let Some((power, opcode)) =
            [(factor - 1, "ADD"), (factor + 1, "SUB")].into_iter().find(|&(near, _)| is_power(near))
        {
            let shifted = ed.create_virtual(GPR, PRODUCT);
            ed.emit(spot, Inst::new("SLLI").def(shifted).read(value).imm(power.ilog2().into()));
            ed.emit(spot, Inst::new(opcode).def(value).kill(shifted).kill(value));
        } else if has.contains(Has::MULTIPLY) {
            let count = ed.create_virtual(GPR, "a number of vectors");
            self.set(ed, spot, count, factor)?;
            ed.emit(spot, Inst::new("MUL").def(value).kill(value).kill(count));
        } else {
            multiply_by_shifts(ed, spot, value, factor);
        }
        Ok(())
    }
}

/// For a factor with two bits or more.
fn multiply_by_shifts(ed: &mut Editor, spot: &Spot, value: Register, factor: i64) {
    let (sum, mut reached) = (ed.create_virtual(GPR, PRODUCT), 0);
    for (nth, bit) in (0..63).filter(|bit| factor >> bit & 1 == 1).enumerate() {
        ed.emit_all(spot, (bit != 0).then(|| shift(value, bit - reached)));
        reached = bit;
        let add = match nth {
            0 => Inst::new("COPY").def(sum).read(value),
            _ if factor >> bit == 1 => Inst::new("ADD").def(value).kill(value).kill(sum),
            _ => Inst::new("ADD").def(sum).kill(sum).read(value),
        };
        ed.emit(spot, add);
    }
}
