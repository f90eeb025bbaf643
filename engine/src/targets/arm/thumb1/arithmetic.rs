//! Adds a constant to a register: with a few immediates if they suffice, else through a register.

use super::Thumb1;
use super::opcodes::flag_setting;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::mir::{Flags, Inst, Register};
use crate::regs::Reg;
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::{FROM_SP, always, copy};
use crate::targets::arm::registers::{CPSR, LOW, SP};
use crate::targets::arm::stack_ops::is_read_from;

/// How `mrs` and `msr` name the flags.
const APSR_NZCVQ: i64 = 0x800;

/// A pair of instructions that add and subtract an immediate.
struct Form {
    add: &'static str,
    subtract: Option<&'static str>,
    largest: i64,
    /// The forms that count in words involve SP, and leave the flags alone.
    scale: i64,
}

const SP_IN_PLACE: Form = Form { add: "tADDspi", subtract: Some("tSUBspi"), largest: 127, scale: WORD };
const LOW_IN_PLACE: Form = Form { add: "tADDi8", subtract: Some("tSUBi8"), largest: 255, scale: 1 };
const SP_TO_LOW: Form = Form { add: "tADDrSPi", subtract: None, largest: 255, scale: WORD };
const LOW_TO_LOW: Form = Form { add: "tADDi3", subtract: Some("tSUBi3"), largest: 7, scale: 1 };

impl Form {
    fn range(&self) -> i64 {
        self.largest * self.scale
    }

    /// Emits as much of the sum as fits, and gives the amount that is left.
    fn emit(&self, ed: &mut Editor, spot: &Spot, (to, from): (Reg, Reg), amount: i64) -> Result<i64> {
        let opcode = if amount < 0 { self.subtract } else { Some(self.add) };
        let opcode = opcode.ok_or_else(|| Error::undefined("no address lies below SP"))?;
        let units = (amount.abs() / self.scale).min(self.largest);
        let start = if self.scale == 1 { flag_setting(opcode, to) } else { Inst::new(opcode).def(to) };
        ed.emit(spot, always(start.reg(from, Flags::kill_if(to != from)).imm(units)));
        Ok(amount - amount.signum() * units * self.scale)
    }
}

impl Thumb1<'_> {
    /// May overwrite the flags. `to` is low, or SP if `from` is SP and the amount is whole words.
    pub(super) fn add(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (to, from): (Reg, Reg),
        amount: i64,
    ) -> Result<()> {
        let first = (to != from).then_some(if from == SP { &SP_TO_LOW } else { &LOW_TO_LOW });
        let (in_place, allowed) = if to == SP { (&SP_IN_PLACE, 3) } else { (&LOW_IN_PLACE, 2) };
        if amount.abs() > first.unwrap_or(in_place).range() + (allowed - 1) * in_place.range() {
            return self.add_through_register(ed, spot, (to, from), amount);
        }
        let mut left = amount;
        match first {
            Some(form) if amount.abs() >= form.scale => left = form.emit(ed, spot, (to, from), amount)?,
            Some(_) => drop(ed.emit(spot, copy(to, from, Flags::KILL))),
            None => {}
        }
        while left.abs() >= in_place.scale {
            left = in_place.emit(ed, spot, (to, to), left)?;
        }
        Ok(())
    }

    fn add_through_register(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (to, from): (Reg, Reg),
        amount: i64,
    ) -> Result<()> {
        let holder = if to == SP { ed.create_virtual(LOW, "the size of the call frame") } else { to.into() };
        let subtracts = amount < 0 && from != SP;
        self.load_constant(ed, spot, holder, if subtracts { -amount } else { amount })?;
        let sum = match (to, from) {
            (SP, _) => Inst::new("tADDhirr").def(SP).read(SP).kill(holder),
            (_, SP) => Inst::new("tADDhirr").def(to).read(to).kill(SP),
            _ if subtracts => flag_setting("tSUBrr", to).read(from).kill(to),
            _ => flag_setting("tADDrr", to).read(to).kill(from),
        };
        ed.emit(spot, always(sum));
        Ok(())
    }

    /// For the address of a load or store, which may stand between a comparison and its branch.
    pub(super) fn add_keeping_flags(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        (to, from): (Register, Reg),
        amount: i64,
    ) -> Result<()> {
        if from == SP && FROM_SP.contains(amount) {
            ed.emit(spot, always(Inst::new("tADDrSPi").def(to).read(SP).imm(amount / WORD)));
            return Ok(());
        }
        let endangered = self.subtarget.constants_set_flags() && is_read_from(ed, spot.at, CPSR);
        let keeper = endangered.then(|| ed.create_virtual(LOW, "the flags while an offset is built"));
        if let Some(keeper) = keeper {
            let read = Inst::new("t2MRS_M").def(keeper).imm(APSR_NZCVQ);
            ed.emit(spot, always(read).implicit(CPSR, Flags::empty()));
        }
        self.load_constant(ed, spot, to, amount)?;
        if let Some(keeper) = keeper {
            let write = Inst::new("t2MSR_M").imm(APSR_NZCVQ).kill(keeper);
            ed.emit(spot, always(write).implicit(CPSR, Flags::DEF));
        }
        ed.emit(spot, always(Inst::new("tADDhirr").def(to).reg(to, Flags::TIED).kill(from)));
        Ok(())
    }

    pub(super) fn load_constant(&self, ed: &mut Editor, spot: &Spot, to: Register, value: i64) -> Result<()> {
        let word = i32::try_from(value).map_err(|_| Error::unsupported("Thumb1 offsets of 2 GiB or more"))?;
        let load = if self.subtarget.constants_set_flags() {
            Inst::new("tMOVi32imm").def(to).imm(value).implicit(CPSR, Flags::DEF)
        } else if self.subtarget.execute_only {
            Inst::new("t2MOVi32imm").def(to).imm(value)
        } else {
            always(Inst::new("tLDRpci").def(to).text(ed.pool_word(word)?))
        };
        ed.emit(spot, load);
        Ok(())
    }
}
