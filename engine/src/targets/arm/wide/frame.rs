//! The prologue and epilogue of ARM and Thumb2, around the pushes and pops that are already in place.

use super::Wide;
use super::arithmetic::keeping_flags;
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Point, Stage};
use crate::regs::Reg;
use crate::targets::arm::STACK_ALIGN;
use crate::targets::arm::opcodes::{Condition, always, copy};
use crate::targets::arm::registers::{self, BP, SP, is_core, r};
use crate::targets::arm::stack_ops::{bytes_moved, cfi, describe_saves, entry_spot, listed, saving_code};
use crate::targets::arm::subtarget::{Level, Mode};

/// Thumb2 cannot compute in SP what it computes here.
const SCRATCH: Reg = r(4);

/// The parts of the frame that no push accounts for.
struct Sizes {
    /// The register arguments above the saves. With no saves to step over, they count as locals.
    arguments: i64,
    /// The padding that aligns the saved D registers.
    gap: i64,
    /// All that lies below the saves.
    locals: i64,
}

fn transfers_doubles(inst: &Inst) -> bool {
    matches!(inst.opcode.as_str(), "VSTMDDB_UPD" | "VLDMDIA_UPD")
}

impl Wide<'_> {
    fn sizes(&self, func: &Function) -> Sizes {
        let saved = func.frame.saves.iter().map(|save| save.reg);
        let arguments = if self.plan.has_frame { self.argument_area } else { 0 };
        let bytes = self.guards.context + arguments + saved.clone().map(registers::size).sum::<i64>();
        let gap = if saved.clone().all(is_core) { 0 } else { bytes % STACK_ALIGN };
        Sizes { arguments, gap, locals: func.frame.size - bytes - gap }
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (pushes, Sizes { arguments, gap, locals }) = (saving_code(ed, block), self.sizes(ed));
        let (core, doubles) = pushes.split_at(pushes.partition_point(|&id| !transfers_doubles(&ed.code[id])));
        let end = entry_spot(pushes.last().map_or(ed.code.start(block), |&id| ed.code.after(id)));
        let gap = if gap != 0 && core.last().is_some_and(|&id| self.widen(ed, id, gap)) { 0 } else { gap };
        let locals = if pushes.last().is_some_and(|&id| self.widen(ed, id, locals)) { 0 } else { locals };

        // Until FP takes over, the unwinder hears of each change to SP.
        let (has_fp, mut depth) = (self.has_fp(ed), self.guards.context);
        let mut descend = |ed: &mut Editor, spot: &Spot, bytes: i64| {
            if bytes != 0 && (!has_fp || depth <= self.guards.context + arguments) {
                cfi(ed, spot, format_args!("def_cfa_offset {}", depth + bytes));
            }
            depth += bytes;
        };
        let top = end.moved(ed.code.start(block));
        self.add(ed, &top, (SP, SP), -arguments)?;
        descend(ed, &top, arguments);
        for &push in &pushes {
            if doubles.first() == Some(&push) {
                let above = end.moved(Point::Before(push));
                self.add(ed, &above, (SP, SP), -gap)?;
                descend(ed, &above, gap);
            }
            let below = end.moved(ed.code.after(push));
            descend(ed, &below, bytes_moved(&ed.code[push]));
            if core.contains(&push) {
                self.finish_core_push(ed, &below, push)?;
            }
        }
        describe_saves(ed, &end, |reg| !is_core(reg));
        self.add(ed, &end, (SP, SP), -locals)?;
        descend(ed, &end, locals);

        let unflagged = end.staged(Stage::Body);
        if self.is_realigned(ed) {
            self.realign(ed, &unflagged);
        }
        if self.has_bp(ed) {
            ed.emit(&unflagged, self.copy_if((BP.into(), SP), Flags::empty(), &Condition::ALWAYS));
        }
        Ok(())
    }

    /// Describes a push, and points FP at its own old value if that is in it.
    fn finish_core_push(&self, ed: &mut Editor, spot: &Spot, push: InstId) -> Result<()> {
        let is_first = listed(&ed.code[push]).last().is_some_and(|reg| self.is_in_first_push(reg));
        describe_saves(ed, spot, |reg| is_core(reg) && self.is_in_first_push(reg) == is_first);
        if is_first && self.has_fp(ed) {
            let above_sp =
                self.guards.context + self.argument_area + bytes_moved(&ed.code[push]) + self.fp_offset(ed);
            self.add(ed, spot, (self.subtarget.fp, SP), above_sp)?;
            self.describe_fp(ed, spot, above_sp);
        }
        Ok(())
    }

    fn realign(&self, ed: &mut Editor, spot: &Spot) {
        let low_bits = ed.frame.max_align.max(1) - 1;
        let change = |opcode, reg: Reg, value| always(Inst::new(opcode).def(reg).kill(reg).imm(value));
        let kept_bits = 0xffff_ffff & !low_bits;
        // The operand of a shift is its amount times eight, plus its kind.
        let shift = |kind| keeping_flags(change("MOVsi", SP, 8 * i64::from(low_bits.count_ones()) + kind));
        let (right, left) = (3, 2);
        let code = match (self.subtarget.mode, self.subtarget.level) {
            (Mode::Arm, Level::V6T2) => vec![change("BFC", SP, kept_bits)],
            (Mode::Arm, _) if low_bits <= 0xff => vec![keeping_flags(change("BICri", SP, low_bits))],
            (Mode::Arm, _) => vec![shift(right), shift(left)],
            _ => vec![
                copy(SCRATCH, SP, Flags::KILL),
                change("t2BFC", SCRATCH, kept_bits),
                copy(SP, SCRATCH, Flags::KILL),
            ],
        };
        for inst in code {
            ed.emit(spot, inst);
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (spot, Sizes { arguments, gap, locals }) = (self.above_pops(ed, block), self.sizes(ed));
        let first_pop = ed.code.below(spot.at).next();
        let core_pop = ed.code.below(spot.at).find(|&id| !transfers_doubles(&ed.code[id]));
        let takes_one_step = self.is(Mode::Arm) && self.has_fp(ed) && locals != 0;
        if takes_one_step || self.is_realigned(ed) || ed.frame.has_variable_sized {
            self.restore_sp(ed, &spot, locals - ed.frame.size - self.fp_offset(ed))?;
        } else if !first_pop.is_some_and(|id| self.plan.has_frame && self.widen(ed, id, locals)) {
            self.add(ed, &spot, (SP, SP), locals)?;
        }
        self.add(ed, &spot.moved(core_pop.map_or(Point::End(block), Point::Before)), (SP, SP), gap)?;
        self.add(ed, &spot.moved(ed.code.before_terminators(block)), (SP, SP), arguments)
    }

    /// Sets SP in one write, because an interrupt may use whatever lies below it.
    fn restore_sp(&self, ed: &mut Editor, spot: &Spot, from_fp: i64) -> Result<()> {
        let mut source = self.subtarget.fp;
        if from_fp != 0 && self.is(Mode::Arm) {
            return self.add(ed, spot, (SP, source), from_fp);
        } else if from_fp != 0 {
            self.add(ed, spot, (SCRATCH, source), from_fp)?;
            source = SCRATCH;
        }
        ed.emit(spot, self.copy_if((SP.into(), source), Flags::empty(), &Condition::ALWAYS));
        Ok(())
    }
}
