//! Saves and restores with `push` and `pop`.
//!
//! Those name only low registers, and LR or PC. High ones go through low *carriers*, in batches.

use super::Thumb1;
use super::opcodes::{self, LIST_START, copy, pop, push_or_pop};
use super::registers::{ARGUMENTS, FP, HIGH, IP, LR, PC, PUSHABLE, is_low, r};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Operand, Point, Stage, Traits};
use crate::regs::Reg;
use crate::trace::Role;

/// The pushes that the rest of the prologue is built around.
#[derive(Clone, Copy, Default)]
pub(super) struct Pushes {
    pub(super) low: Option<InstId>,
    pub(super) last: Option<InstId>,
}

/// Those of `group` that the function saves, in its order.
pub(super) fn saved_among(func: &Function, group: &[Reg]) -> Vec<Reg> {
    group.iter().copied().filter(|&reg| func.frame.saves.iter().any(|save| save.reg == reg)).collect()
}

/// Above the block's terminators, with their debug location.
pub(super) fn exit_spot(func: &Function, block: BlockId) -> Spot {
    let at = func.code.before_terminators(block);
    Spot::new(at, Role::Epilogue).staged(Stage::Destroy).located(func.code.debug_location_at(at))
}

impl Thumb1 {
    /// The pushed registers that hold nothing between the push and the pop, from LR down.
    pub(super) fn scratch_registers(&self, func: &Function) -> impl Iterator<Item = Reg> + use<> {
        let has_fp = self.has_fp(func);
        saved_among(func, &PUSHABLE).into_iter().filter(move |&reg| !(has_fp && reg == FP))
    }

    pub(super) fn push_saves(&self, ed: &mut Editor, block: BlockId) -> Result<Pushes> {
        let spot = Spot::new(ed.code.start(block), Role::Prologue).staged(Stage::Setup);
        let (low, high) = (saved_among(ed, &PUSHABLE), saved_among(ed, &HIGH));
        let last_use = |reg: Reg| Flags::kill_if(!self.arguments.contains(&reg));
        for &reg in low.iter().chain(&high) {
            if !self.arguments.contains(&reg) && !ed.is_reserved(reg) {
                ed.func.code[block].add_live_in(reg);
            }
        }
        let list = low.iter().rev().map(|&reg| Operand::reg(reg, last_use(reg)));
        let low = (!low.is_empty()).then(|| ed.emit(&spot, push_or_pop("tPUSH", list)));

        let candidates = self.scratch_registers(ed).chain(ARGUMENTS.into_iter().rev());
        let carriers: Vec<Reg> = candidates.filter(|reg| !self.arguments.contains(reg)).collect();
        if carriers.is_empty() && !high.is_empty() {
            return Err(Error::undefined("some low register is free to carry the high ones"));
        }
        let mut last = low;
        for batch in high.chunks(carriers.len().max(1)) {
            for (&reg, &carrier) in batch.iter().zip(&carriers) {
                ed.emit(&spot, copy(carrier, reg, last_use(reg)));
            }
            let list = carriers[..batch.len()].iter().rev().copied().map(Operand::kill);
            last = Some(ed.emit(&spot, push_or_pop("tPUSH", list)));
        }
        Ok(Pushes { low, last })
    }

    pub(super) fn pop_saves(&self, ed: &mut Editor, block: BlockId) {
        let spot = exit_spot(ed, block);
        let exit = ed.code.below(spot.at).next();
        self.pop_high(ed, &spot, exit);

        let saved = saved_among(ed, &PUSHABLE);
        let low: Vec<Reg> = saved.iter().rev().copied().filter(|&reg| is_low(reg)).collect();
        let returns = |id: &InstId| ed.code[block].successors.is_empty() && !ed.code[*id].is(Traits::CALL);
        match exit.filter(returns).filter(|_| saved.contains(&LR)) {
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
        carriers.sort_unstable();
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

    /// Under `minsize`, has a push or pop move SP by `bytes` more, by adding registers that do not matter.
    pub(super) fn widen(&self, ed: &mut Editor, id: InstId, bytes: i64) -> bool {
        let inst = &ed.code[id];
        let flags = match inst.opcode.as_str() {
            _ if !self.minimises_size => return false,
            "tPUSH" => Flags::UNDEF,
            "tPOP" | "tPOP_RET" => Flags::DEF | Flags::DEAD,
            _ => return false,
        };
        let Some(lowest) = opcodes::listed(inst).min().filter(|_| inst.operands.len() > LIST_START) else {
            return false;
        };
        let is_harmless = |reg: &Reg| {
            flags == Flags::UNDEF
                || !ed.callee_saved.contains(reg) && !is_read_from(ed, Point::Before(id), *reg)
        };
        let wanted = (bytes / super::WORD) as usize;
        let fillers: Vec<Reg> = (0..lowest.0.min(8)).rev().map(r).filter(is_harmless).take(wanted).collect();
        if fillers.len() == wanted {
            let operands = fillers.iter().rev().map(|&reg| Operand::reg(reg, flags));
            ed.update(id, |inst| drop(inst.operands.splice(LIST_START..LIST_START, operands)));
        }
        fillers.len() == wanted
    }
}

pub(super) fn implicit_operands(inst: &Inst) -> impl Iterator<Item = Operand> {
    inst.regs().filter(|operand| operand.is_implicit()).map(|operand| Operand::Reg(*operand))
}

/// Whether the value that `reg` has at a point is read, going by operands and live-in lists alone.
pub(super) fn is_read_from(func: &Function, at: Point, reg: Reg) -> bool {
    let overlaps = |other| func.regs().overlap(other, reg);
    let real = func.code.below(at).map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG));
    let mut verdicts = real.filter_map(|inst| {
        let named = inst.physical_regs().filter(|&(other, _)| overlaps(other));
        named.map(|(_, operand)| !operand.is_def()).max()
    });
    verdicts.next().unwrap_or_else(|| {
        let successors = &func.code[func.code.block_at(at)].successors;
        successors.iter().flat_map(|&next| &func.code[next].live_ins).any(|live_in| overlaps(live_in.reg))
    })
}
