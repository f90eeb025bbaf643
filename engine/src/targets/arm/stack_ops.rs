//! What pushes and pops have in common in all three instruction sets, and how they are described.

use super::Arm;
use super::registers::{self, IP, SP, is_core, is_low};
use super::subtarget::{Level, Mode};
use crate::edit::{Editor, Spot};
pub(super) use crate::frame::unwind::located_cfi as cfi;
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Operand, Point, Stage, Traits};
use crate::regs::Reg;
use crate::trace::Role;

/// The registers that a push or pop transfers.
pub(super) fn listed(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.physical_regs().filter(|(reg, operand)| !operand.is_implicit() && *reg != SP).map(|(reg, _)| reg)
}

/// How far a push or pop moves SP.
pub(super) fn bytes_moved(inst: &Inst) -> i64 {
    listed(inst).map(registers::size).sum()
}

pub(super) fn implicit_operands(inst: &Inst) -> impl Iterator<Item = Operand> {
    inst.regs().filter(|operand| operand.is_implicit()).map(|operand| Operand::Reg(*operand))
}

pub(super) fn entry_spot(at: Point) -> Spot {
    Spot::new(at, Role::Prologue).staged(Stage::Setup)
}

/// The code that saves registers, which opens the block.
pub(super) fn saving_code(func: &Function, block: BlockId) -> Vec<InstId> {
    func.code.insts(block).take_while(|&id| func.code[id].role == Role::Prologue).collect()
}

/// Above the block's terminators, with their debug location.
pub(super) fn exit_spot(func: &Function, block: BlockId) -> Spot {
    let at = func.code.before_terminators(block);
    Spot::new(at, Role::Epilogue).staged(Stage::Destroy).located(func.code.debug_location_at(at))
}

/// Tells the unwinder where the `wanted` registers are.
pub(super) fn describe_saves(ed: &mut Editor, spot: &Spot, wanted: impl Fn(Reg) -> bool) {
    for save in ed.frame.saves.clone().into_iter().filter(|save| wanted(save.reg)) {
        // LLVM takes any saved r12 for the code that authenticates the return address.
        let name = if save.reg == IP { "ra_auth_code" } else { ed.regs().name(save.reg) };
        let offset = ed.frame[save.slot].offset;
        cfi(ed, spot, format_args!("offset ${name}, {offset}"));
    }
}

impl Arm {
    /// Tells the unwinder to go by FP, which was just set to `above_sp` more than SP.
    pub(super) fn describe_fp(&self, ed: &mut Editor, spot: &Spot, above_sp: i64) {
        let (name, below_entry) = (ed.regs().name(self.subtarget.fp), -self.fp_offset(ed));
        match above_sp {
            0 => cfi(ed, spot, format_args!("def_cfa_register ${name}")),
            _ => cfi(ed, spot, format_args!("def_cfa ${name}, {below_entry}")),
        }
    }

    /// Whether the return address can go straight into PC, with nothing left to do after that.
    pub(super) fn may_pop_pc(&self) -> bool {
        self.subtarget.level >= Level::V5T
            && self.argument_area == 0
            && !self.plan.signs
            && !self.guards.is_secure_entry
    }

    /// A pushed register dies there, unless the function has it as an argument.
    pub(super) fn last_use(&self, reg: Reg) -> Flags {
        Flags::kill_if(!self.arguments.contains(&reg))
    }

    /// Where an epilogue starts: above the pops, with the debug location of the exit.
    pub(super) fn above_pops(&self, func: &Function, block: BlockId) -> Spot {
        let exit = exit_spot(func, block);
        let is_pop_code = |id: &InstId| self.plan.has_frame && func.code[*id].stage == Stage::Destroy;
        exit.moved(func.code.above(exit.at).take_while(is_pop_code).last().map_or(exit.at, Point::Before))
    }

    /// Under `minsize`, has a push or pop move SP by `bytes` more, by adding registers that do not matter.
    pub(super) fn widen(&self, ed: &mut Editor, id: InstId, bytes: i64) -> bool {
        let inst = &ed.code[id];
        let flags = match inst.opcode.trim_start_matches("t2") {
            _ if !self.minimises_size => return false,
            "tPUSH" | "STMDB_UPD" | "VSTMDDB_UPD" => Flags::UNDEF,
            "tPOP" | "tPOP_RET" | "LDMIA_UPD" | "LDMIA_RET" | "VLDMDIA_UPD" => Flags::DEF | Flags::DEAD,
            _ => return false,
        };
        let Some(lowest) = listed(inst).min() else { return false };
        let is_harmless = |reg: &Reg| {
            flags == Flags::UNDEF
                || !ed.callee_saved.contains(reg) && !is_read_from(ed, Point::Before(id), *reg)
        };
        let wanted = (bytes / registers::size(lowest)) as usize;
        let nameable = registers::below(lowest).filter(|&reg| !self.is(Mode::Thumb1) || is_low(reg));
        // A list of D registers has no holes.
        let unbroken = nameable.take_while(|reg| is_core(*reg) || is_harmless(reg));
        let fillers: Vec<Reg> = unbroken.filter(is_harmless).take(wanted).collect();
        let fits = fillers.len() as i64 * registers::size(lowest) == bytes;
        let first = listed(inst).next();
        if let Some(at) =
            inst.operands.iter().position(|operand| operand.physical() == first).filter(|_| fits)
        {
            let operands = fillers.iter().rev().map(|&reg| Operand::reg(reg, flags));
            ed.update(id, |inst| drop(inst.operands.splice(at..at, operands)));
        }
        fits
    }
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
