//! Thumb1's prologue and epilogue, around the pushes and pops that are already in place.

use super::opcodes::flag_setting;
use super::push_pop::saved_among;
use super::{FP, SP_STEP, Thumb1};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::BlockId;
use crate::mir::{Flags, Function, Inst, Stage};
use crate::regs::Reg;
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::{always, copy};
use crate::targets::arm::registers::{BP, HIGH, LR, PUSHABLE, SP, is_low, r};
use crate::targets::arm::stack_ops::{cfi, describe_saves, entry_spot, saving_code};

impl Thumb1<'_> {
    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let pushes = saving_code(ed, block);
        let spot = entry_spot(pushes.last().map_or(ed.code.start(block), |&id| ed.code.after(id)));
        let (has_fp, mut locals) = (self.has_fp(ed), self.locals_size(ed));
        let mut depth = self.argument_area;
        if depth != 0 {
            let top = spot.moved(ed.code.start(block));
            self.move_sp(ed, &top, -depth)?;
            cfi(ed, &top, format_args!("def_cfa_offset {depth}"));
        }
        if let Some(&push) = pushes.first().filter(|_| !saved_among(ed, &PUSHABLE).is_empty()) {
            let is_widened = pushes.len() == 1 && self.widen(ed, push, locals);
            let extra = if is_widened { std::mem::take(&mut locals) } else { 0 };
            depth += WORD * saved_among(ed, &PUSHABLE).len() as i64 + extra;
            self.finish_first_push(ed, &spot.moved(ed.code.after(push)), depth);
        }
        describe_saves(ed, &spot, |reg| HIGH.contains(&reg));
        if locals != 0 {
            self.move_sp(ed, &spot, -locals)?;
            if !has_fp {
                cfi(ed, &spot, format_args!("def_cfa_offset {}", depth + locals));
            }
        }
        let unflagged = spot.staged(Stage::Body);
        if self.is_realigned(ed) {
            realign(ed, &unflagged);
        }
        if self.has_bp(ed) {
            ed.emit(&unflagged, copy(BP, SP, Flags::empty()));
        }
        Ok(())
    }

    /// Describes the first push, which took SP down by `depth`, and points FP at its own old value.
    fn finish_first_push(&self, ed: &mut Editor, spot: &Spot, depth: i64) {
        cfi(ed, spot, format_args!("def_cfa_offset {depth}"));
        describe_saves(ed, spot, |reg| PUSHABLE.contains(&reg));
        if self.has_fp(ed) {
            let above_sp = depth + self.fp_offset(ed);
            ed.emit(spot, always(Inst::new("tADDrSPi").def(FP).read(SP).imm(above_sp / WORD)));
            self.describe_fp(ed, spot, above_sp);
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = self.above_pops(ed, block);
        let (locals, first_pop) = (self.locals_size(ed), ed.code.below(spot.at).next());
        if self.has_fp(ed) && locals > SP_STEP || self.is_realigned(ed) || ed.frame.has_variable_sized {
            self.restore_sp(ed, &spot, locals - ed.frame.size - self.fp_offset(ed))?;
        } else if !first_pop.is_some_and(|id| self.plan.has_frame && self.widen(ed, id, locals)) {
            self.move_sp(ed, &spot, locals)?;
        }
        if saved_among(ed, &[LR]).is_empty() { Ok(()) } else { self.restore_return_address(ed, block) }
    }

    /// Sets SP in one write, because an interrupt may use whatever lies below it.
    fn restore_sp(&self, ed: &mut Editor, spot: &Spot, from_fp: i64) -> Result<()> {
        let mut source = FP;
        if from_fp != 0 {
            source = self.scratch(ed).ok_or_else(|| Error::undefined("a register is free to restore SP"))?;
            self.add(ed, spot, (source, FP), from_fp)?;
        }
        ed.emit(spot, copy(SP, source, Flags::empty()));
        Ok(())
    }

    fn locals_size(&self, func: &Function) -> i64 {
        func.frame.size - self.argument_area - WORD * func.frame.saves.len() as i64
    }

    fn scratch(&self, func: &Function) -> Option<Reg> {
        self.scratch_registers(func).find(|&reg| is_low(reg))
    }

    /// The emergency slot does not exist out here, so a long way takes a register that is pushed.
    fn move_sp(&self, ed: &mut Editor, spot: &Spot, bytes: i64) -> Result<()> {
        if bytes.abs() <= 3 * SP_STEP {
            return self.add(ed, spot, (SP, SP), bytes);
        }
        let scratch =
            self.scratch(ed).ok_or_else(|| Error::fatal("Failed to emit Thumb1 stack adjustment"))?;
        self.load_constant(ed, spot, scratch.into(), bytes)?;
        ed.emit(spot, always(Inst::new("tADDhirr").def(SP).read(SP).kill(scratch)));
        Ok(())
    }
}

/// Shifts cannot name SP, so r4 stands in.
fn realign(ed: &mut Editor, spot: &Spot) {
    let (scratch, bits) = (r(4), ed.frame.max_align.trailing_zeros().into());
    ed.emit(spot, copy(scratch, SP, Flags::KILL));
    for shift in ["tLSRri", "tLSLri"] {
        ed.emit(spot, always(flag_setting(shift, scratch).kill(scratch).imm(bits)));
    }
    ed.emit(spot, copy(SP, scratch, Flags::KILL));
}
