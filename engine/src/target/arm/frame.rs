//! Thumb1's prologue and epilogue, around the pushes and pops that are already in place.

use smol_str::format_smolstr;

use super::opcodes::{always, copy, flag_setting};
use super::push_pop::{exit_spot, saved_among};
use super::registers::{BP, FP, HIGH, LR, PUSHABLE, SP, is_low, r};
use super::saves::SP_STEP;
use super::{Thumb1, WORD, return_address};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Point, Stage};
use crate::regs::Reg;
use crate::target::Lowering;
use crate::trace::Role;

impl Thumb1 {
    pub(super) fn has_fp(&self, func: &Function) -> bool {
        self.forces_fp || self.is_realigned(func) || func.frame.has_variable_sized || func.frame.address_taken
    }

    /// Loads and stores have no negative offsets, so FP cannot stand in for an SP that moves.
    pub(super) fn has_bp(&self, func: &Function) -> bool {
        !self.reserves_call_frame(func)
    }

    /// LLVM gives up on realigning if it finds only now that it would need r6 for that.
    pub(super) fn is_realigned(&self, func: &Function) -> bool {
        self.wants_realignment && (self.reserved_bp || !self.has_bp(func))
    }

    pub(super) fn emit_prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let end = self.pushes.last.map_or(ed.code.start(block), |id| ed.code.after(id));
        let spot = Spot::new(end, Role::Prologue).staged(Stage::Setup);
        let (has_fp, mut locals) = (self.has_fp(ed), locals_size(ed));
        let mut depth = 0;
        if let Some(push) = self.pushes.low {
            let is_widened = self.pushes.last == Some(push) && self.widen(ed, push, locals);
            let extra = if is_widened { std::mem::take(&mut locals) } else { 0 };
            depth = WORD * saved_among(ed, &PUSHABLE).len() as i64 + extra;
            self.finish_first_push(ed, &spot.moved(ed.code.after(push)), depth);
        }
        describe_saves(ed, &spot, &HIGH);
        if locals != 0 {
            self.move_sp(ed, &spot, -locals)?;
            if !has_fp {
                cfi(ed, &spot, format_args!("def_cfa_offset {}", depth + locals));
            }
        }
        if has_fp {
            ed.func.frame.offset_adjustment -= ed.frame.size + fp_offset(ed);
        }
        let unflagged = spot.staged(Stage::Body);
        if self.is_realigned(ed) {
            realign(ed, &unflagged);
        }
        if self.has_bp(ed) {
            ed.emit(&unflagged, copy(BP, SP, Flags::empty()));
        }
        self.restores_sp_from_fp =
            has_fp && locals > SP_STEP || self.is_realigned(ed) || ed.frame.has_variable_sized;
        Ok(())
    }

    /// Describes the first push, which took SP down by `depth`, and points FP at its own old value.
    fn finish_first_push(&self, ed: &mut Editor, spot: &Spot, depth: i64) {
        cfi(ed, spot, format_args!("def_cfa_offset {depth}"));
        describe_saves(ed, spot, &PUSHABLE);
        if self.has_fp(ed) {
            let above_sp = depth + fp_offset(ed);
            ed.emit(spot, always(Inst::new("tADDrSPi").def(FP).read(SP).imm(above_sp / WORD)));
            match above_sp {
                0 => cfi(ed, spot, format_args!("def_cfa_register $r7")),
                _ => cfi(ed, spot, format_args!("def_cfa $r7, {}", depth - above_sp)),
            }
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let exit = exit_spot(ed, block);
        let is_pop_code = |id: &InstId| self.has_frame && ed.code[*id].stage == Stage::Destroy;
        let spot =
            exit.moved(ed.code.above(exit.at).take_while(is_pop_code).last().map_or(exit.at, Point::Before));
        let (locals, first_pop) = (locals_size(ed), ed.code.below(spot.at).next());
        if self.restores_sp_from_fp {
            self.restore_sp(ed, &spot, locals - ed.frame.size - fp_offset(ed))?;
        } else if !first_pop.is_some_and(|id| self.has_frame && self.widen(ed, id, locals)) {
            self.move_sp(ed, &spot, locals)?;
        }
        if saved_among(ed, &[LR]).is_empty() { Ok(()) } else { return_address::restore(ed, block) }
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

/// Where FP points, from SP on entry.
pub(super) fn fp_offset(func: &Function) -> i64 {
    func.frame.saves.iter().find(|save| save.reg == FP).map_or(0, |save| func.frame[save.slot].offset)
}

fn locals_size(func: &Function) -> i64 {
    func.frame.size - WORD * func.frame.saves.len() as i64
}

fn describe_saves(ed: &mut Editor, spot: &Spot, group: &[Reg]) {
    for save in ed.frame.saves.clone().into_iter().filter(|save| group.contains(&save.reg)) {
        let (name, offset) = (ed.regs().name(save.reg), ed.frame[save.slot].offset);
        cfi(ed, spot, format_args!("offset ${name}, {offset}"));
    }
}

fn cfi(ed: &mut Editor, spot: &Spot, directive: std::fmt::Arguments<'_>) {
    ed.emit(spot, Inst::new("CFI_INSTRUCTION").text(format_smolstr!("{directive}")));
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
