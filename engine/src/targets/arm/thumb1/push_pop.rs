//! Saves and restores with `push` and `pop`.
//!
//! Those name only low registers, and LR or PC. High ones go through low *carriers*, in batches.

use super::opcodes::{pop, push_or_pop};
use super::{FP, Thumb1};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Operand, Traits};
use crate::regs::Reg;
use crate::targets::arm::opcodes::copy;
use crate::targets::arm::registers::{ARGUMENTS, HIGH, IP, LR, PC, PUSHABLE, is_low, r};
use crate::targets::arm::stack_ops::{entry_spot, exit_spot, implicit_operands};

/// Those of `group` that the function saves, in its order.
pub(super) fn saved_among(func: &Function, group: &[Reg]) -> Vec<Reg> {
    group.iter().copied().filter(|&reg| func.frame.saves.iter().any(|save| save.reg == reg)).collect()
}

impl Thumb1<'_> {
    /// The pushed registers that hold nothing between the push and the pop, from LR down.
    pub(super) fn scratch_registers(&self, func: &Function) -> impl Iterator<Item = Reg> + use<> {
        let has_fp = self.has_fp(func);
        saved_among(func, &PUSHABLE).into_iter().filter(move |&reg| !(has_fp && reg == FP))
    }

    pub(super) fn emit_pushes(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = entry_spot(ed.code.start(block));
        let (low, high) = (saved_among(ed, &PUSHABLE), saved_among(ed, &HIGH));
        let list = low.iter().rev().map(|&reg| Operand::reg(reg, self.last_use(reg)));
        if !low.is_empty() {
            ed.emit(&spot, push_or_pop("tPUSH", list));
        }

        let candidates = self.scratch_registers(ed).chain(ARGUMENTS.into_iter().rev());
        let carriers: Vec<Reg> = candidates.filter(|reg| !self.arguments.contains(reg)).collect();
        if carriers.is_empty() && !high.is_empty() {
            return Err(Error::undefined("some low register is free to carry the high ones"));
        }
        for batch in high.chunks(carriers.len().max(1)) {
            for (&reg, &carrier) in batch.iter().zip(&carriers) {
                ed.emit(&spot, copy(carrier, reg, self.last_use(reg)));
            }
            let list = carriers[..batch.len()].iter().rev().copied().map(Operand::kill);
            ed.emit(&spot, push_or_pop("tPUSH", list));
        }
        Ok(())
    }

    pub(super) fn emit_pops(&self, ed: &mut Editor, block: BlockId) {
        let spot = exit_spot(ed, block);
        let exit = ed.code.below(spot.at).next();
        self.pop_high(ed, &spot, exit);

        let saved = saved_among(ed, &PUSHABLE);
        let low: Vec<Reg> = saved.iter().rev().copied().filter(|&reg| is_low(reg)).collect();
        let returns = |id: &InstId| ed.code[block].successors.is_empty() && !ed.code[*id].is(Traits::CALL);
        match exit.filter(returns).filter(|_| saved.contains(&LR) && self.may_pop_pc()) {
            Some(exit) => {
                let fused = Inst { opcode: "tPOP_RET".into(), ..pop(low.into_iter().chain([PC])) };
                let fused = implicit_operands(&ed.code[exit]).fold(fused, Inst::with);
                ed.emit(&spot, fused);
                ed.remove(exit);
            }
            None if low.is_empty() => {}
            None => drop(ed.emit(&spot, pop(low))),
        }
    }

    fn pop_high(&self, ed: &mut Editor, spot: &Spot, exit: Option<InstId>) {
        let mut high = saved_among(ed, &HIGH);
        high.reverse();
        let mut carriers: Vec<Reg> = self.scratch_registers(ed).filter(|&reg| is_low(reg)).collect();
        if let Some(exit) = exit.map(|id| &ed.code[id]).filter(|exit| exit.opcode == "tBX_RET") {
            let is_result = |reg: &Reg| exit.physical_regs().any(|(named, _)| named == *reg);
            carriers.extend(ARGUMENTS.into_iter().filter(|reg| !is_result(reg)));
        }
        carriers.sort();
        let borrows_r0 = carriers.is_empty() && !high.is_empty();
        if borrows_r0 {
            ed.emit(spot, copy(IP, r(0), Flags::KILL));
            carriers.push(r(0));
        }
        for batch in high.chunks(carriers.len().max(1)) {
            ed.emit(spot, pop(carriers[..batch.len()].iter().copied()));
            for (&reg, &carrier) in batch.iter().zip(&carriers) {
                ed.emit(spot, copy(reg, carrier, Flags::KILL));
            }
        }
        if borrows_r0 {
            ed.emit(spot, copy(r(0), IP, Flags::KILL));
        }
    }
}
