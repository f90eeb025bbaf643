//! Gets the return address off the stack where the epilogue's pop could not return by itself.
//!
//! `pop` cannot name LR. So before a tail call, in a shrink-wrapped exit, or before ARMv5, the
//! address passes through a low register.

use super::Thumb1;
use super::opcodes::pop;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Point};
use crate::regs::{Reg, UnitSet};
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::{always, copy};
use crate::targets::arm::registers::{IP, LR, PC, SP, is_low, r};
use crate::targets::arm::stack_ops::{exit_spot, implicit_operands, listed};

impl Thumb1<'_> {
    pub(super) fn restore_return_address(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = exit_spot(ed, block);
        let exit = ed.code.below(spot.at).next();
        let last_pop = ed.code.above(spot.at).next().filter(|&id| ed.code[id].opcode == "tPOP");
        match exit.map(|id| (id, ed.code[id].opcode.as_str())) {
            _ if !self.may_pop_pc() => pop_into_lr(ed, &spot, last_pop, self.argument_area / WORD)?,
            Some((_, "tPOP_RET")) => {}
            Some((exit, "tBX_RET")) => pop_into_pc(ed, &spot, exit),
            None | Some((_, "tB")) if leads_to_return(ed, block) => {
                let last_pop = last_pop.ok_or_else(|| Error::undefined("an epilogue ends in a pop"))?;
                pop_into_pc(ed, &spot, last_pop);
            }
            _ => pop_into_lr(ed, &spot, last_pop, self.argument_area / WORD)?,
        }
        Ok(())
    }
}

fn leads_to_return(func: &Function, block: BlockId) -> bool {
    let first = func.code[block].successors.first().and_then(|&next| func.code.insts(next).next());
    first.is_some_and(|id| func.code[id].opcode == "tBX_RET")
}

/// Replaces a return or a pop with a pop that returns.
fn pop_into_pc(ed: &mut Editor, spot: &Spot, id: InstId) {
    let old = &ed.code[id];
    let spot = spot.moved(Point::Before(id)).located(old.debug_location.clone());
    let popped = old.regs().filter(|operand| operand.is_def() && !operand.is_implicit());
    let fused =
        popped.fold(always(Inst::new("tPOP_RET")), |inst, operand| inst.reg(operand.reg, operand.flags));
    let fused = implicit_operands(old).fold(fused.def(PC), Inst::with);
    ed.emit(&spot, fused);
    ed.remove(id);
}

/// Also steps SP over the `above` words that lie above the address.
fn pop_into_lr(ed: &mut Editor, spot: &Spot, last_pop: Option<InstId>, above: i64) -> Result<()> {
    let mut busy = liveness::live_out(ed, ed.code.block_at(spot.at));
    busy.add(&ed.regs().units_of(ed.callee_saved.iter().copied()));
    let terminators: Vec<InstId> = ed.code.below(spot.at).collect();
    terminators.iter().rev().for_each(|&id| liveness::step_backward(ed, &mut busy, &ed.code[id]));

    if let Some(carrier) = first_free(ed, &busy).filter(|&reg| is_low(reg)) {
        pop_through(ed, spot, carrier, above);
        return Ok(());
    }
    if let Some(last_pop) = last_pop {
        liveness::step_backward(ed, &mut busy, &ed.code[last_pop]);
        if let Some(carrier) = first_free(ed, &busy).filter(|&reg| is_low(reg)) {
            load_before_pop(ed, spot, last_pop, carrier);
            release(ed, spot, 1 + above);
            return Ok(());
        }
    }
    let shelter = free(ed, &busy).last().ok_or_else(|| Error::undefined("some register can carry LR"))?;
    ed.emit(spot, copy(shelter, r(0), Flags::KILL));
    pop_through(ed, spot, r(0), above);
    ed.emit(spot, copy(r(0), shelter, Flags::KILL));
    Ok(())
}

fn free(func: &Function, busy: &UnitSet) -> impl Iterator<Item = Reg> {
    (0..=IP.0).map(r).filter(|&reg| !func.is_reserved(reg) && !busy.overlaps(func.regs().units(reg)))
}

fn first_free(func: &Function, busy: &UnitSet) -> Option<Reg> {
    free(func, busy).next()
}

fn pop_through(ed: &mut Editor, spot: &Spot, carrier: Reg, above: i64) {
    ed.emit(spot, pop([carrier]));
    release(ed, spot, above);
    ed.emit(spot, copy(LR, carrier, Flags::KILL));
}

/// Uses a register that the pop is about to overwrite.
fn load_before_pop(ed: &mut Editor, spot: &Spot, last_pop: InstId, carrier: Reg) {
    let (above_pop, words) = (spot.moved(Point::Before(last_pop)), listed(&ed.code[last_pop]).count());
    ed.emit(&above_pop, always(Inst::new("tLDRspi").def(carrier).read(SP).imm(words as i64)));
    ed.emit(&above_pop, copy(LR, carrier, Flags::KILL));
}

fn release(ed: &mut Editor, spot: &Spot, words: i64) {
    if words != 0 {
        ed.emit(spot, always(Inst::new("tADDspi").def(SP).read(SP).imm(words)));
    }
}
