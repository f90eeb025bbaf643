//! AArch64's prologue and epilogue.
//!
//! A small frame moves SP once, and its saves reach over the locals. Any other moves SP twice: past
//! the saves, by writeback in the first store, and then past the locals.

use smol_str::format_smolstr;

use super::arithmetic::{self, Addition};
use super::registers::{BP, FP, LR, SP, ZERO, dwarf_name, x};
use super::{AArch64, Signing, Unwinding, WORD};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Operand, Point, Stage};
use crate::regs::Reg;
use crate::trace::Role;

/// The bytes below SP that a leaf may use without moving it.
const RED_ZONE: i64 = 128;
/// The first offset that a pair of saves cannot reach.
const PAIR_LIMIT: i64 = 512;
/// The bytes that a function may leave for its callees to probe.
const UNPROBED: i64 = 1024;
const UNROLLED_PROBES: i64 = 4;

impl AArch64 {
    /// The bytes of the frame below the saves.
    fn locals(&self, func: &Function) -> i64 {
        func.frame.size - self.area.size
    }

    /// How many of those SP stays above.
    pub(super) fn red_zone(&self, func: &Function) -> Option<i64> {
        let allowed = self.allows_red_zone && !func.frame.has_calls && !self.has_fp;
        Some(self.locals(func)).filter(|&locals| allowed && locals <= RED_ZONE)
    }

    fn moves_sp_once(&self, func: &Function) -> bool {
        let is_fixed = !func.frame.has_variable_sized && !self.realigns;
        is_fixed && self.locals(func) != 0 && func.frame.size < PAIR_LIMIT && self.red_zone(func).is_none()
    }

    /// Forcing realignment changes nothing unless some object wants it.
    fn rounds_sp(&self, func: &Function) -> bool {
        self.realigns && func.frame.max_align > super::STACK_ALIGN && self.locals(func) != 0
    }

    fn signs_around_saves(&self, func: &Function) -> bool {
        self.signing == Signing::WhenSaved && func.frame.saves.iter().any(|save| save.reg == LR)
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (size, locals) = (ed.frame.size, self.locals(ed));
        let stores: Vec<InstId> =
            ed.code.insts(block).take_while(|&id| ed.code[id].role == Role::Prologue).collect();
        let top = Spot::new(ed.code.start(block), Role::Prologue).staged(Stage::Setup);
        let below = top.moved(stores.last().map_or(top.at, |&id| ed.code.after(id)));
        let is_async = self.unwinding == Unwinding::AtAnyPoint;
        require_unflagged(ed, ed.code.below(below.at).next(), Stage::Setup)?;
        if self.signs_around_saves(ed) {
            ed.emit(&top, signing("PAUTH_PROLOGUE"));
        }
        if !self.has_frame {
            if size != 0 && self.red_zone(ed).is_none() {
                Addition::of_sp(-size).emit(ed, &top);
                if self.unwinding != Unwinding::Never {
                    cfi(ed, &top, format_args!("def_cfa_offset <mcsymbol >{size}"));
                }
            }
            return Ok(());
        }

        let once = self.moves_sp_once(ed);
        if once {
            Addition::of_sp(-size).described(is_async, 0).emit(ed, &top);
            reach_over(ed, &stores, locals);
        } else if let Some(&first) = stores.first() {
            write_back(ed, first, "pre", -self.area.size);
            if is_async {
                cfi(ed, &top.moved(ed.code.after(first)), format_args!("def_cfa_offset {}", self.area.size));
            }
        }
        if self.has_fp {
            Addition::new(FP, SP, self.area.record + if once { locals } else { 0 }).emit(ed, &below);
        }
        if is_async {
            self.describe_frame(ed, &below, None);
        }
        if self.rounds_sp(ed) {
            let scratch = scratch_register(ed, block)?;
            Addition::new(scratch, SP, -locals).emit(ed, &below);
            ed.emit(
                &below,
                Inst::new("ANDXri").def(SP).kill(scratch).imm(arithmetic::mask(ed.frame.max_align)),
            );
        } else if !once && self.red_zone(ed).is_none() {
            self.allocate_locals(ed, &below)?;
        }
        if self.has_bp {
            Addition::new(BP, SP, 0).emit(ed, &below.staged(Stage::Body));
        }
        if self.unwinding == Unwinding::AtCalls {
            self.describe_frame(ed, &below, Some(size));
        }
        Ok(())
    }

    fn allocate_locals(&self, ed: &mut Editor, spot: &Spot) -> Result<()> {
        let (locals, mut depth) = (self.locals(ed), self.area.size);
        let is_described = self.unwinding == Unwinding::AtAnyPoint && !self.has_fp;
        let Some(interval) = self.probes else {
            Addition::of_sp(-locals).described(is_described, depth).emit(ed, spot);
            return Ok(());
        };
        for step in interval.steps(locals, UNROLLED_PROBES)? {
            Addition::of_sp(-step).described(is_described, depth).emit(ed, spot);
            depth += step;
            if step == interval.0 || step > UNPROBED {
                ed.emit(spot, Inst::new("STRXui").read(ZERO).read(SP).imm(0));
            }
        }
        Ok(())
    }

    /// `size` is given if SP's moves have not been described one by one.
    fn describe_frame(&self, ed: &mut Editor, spot: &Spot, size: Option<i64>) {
        if self.has_fp {
            cfi(ed, spot, format_args!("def_cfa $w29, {}", self.area.size - self.area.record));
        } else if let Some(size) = size {
            cfi(ed, spot, format_args!("def_cfa_offset {size}"));
        }
        for save in ed.frame.saves.clone() {
            let offset = ed.frame[save.slot].offset;
            cfi(ed, spot, format_args!("offset ${}, {offset}", dwarf_name(save.reg)));
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (size, locals) = (ed.frame.size, self.locals(ed));
        let end = ed.code.before_terminators(block);
        let loads: Vec<InstId> =
            ed.code.above(end).take_while(|&id| ed.code[id].role == Role::Epilogue).collect();
        let below = Spot::new(end, Role::Epilogue)
            .staged(Stage::Destroy)
            .located(ed.code.final_debug_location(block));
        let above = below.moved(loads.last().map_or(end, |&id| Point::Before(id)));
        let is_async = self.unwinding == Unwinding::AtAnyPoint;

        require_unflagged(ed, ed.code.above(above.at).next(), Stage::Destroy)?;
        let once = self.moves_sp_once(ed);
        if ed.frame.has_variable_sized || self.rounds_sp(ed) {
            Addition::new(SP, FP, -self.area.record).emit(ed, &above);
        } else if !once && self.red_zone(ed).is_none() {
            Addition::of_sp(locals).described(is_async && !self.has_fp, size).emit(ed, &above);
        }
        if is_async && self.has_fp {
            cfi(ed, &above, format_args!("def_cfa $wsp, {}", if once { size } else { self.area.size }));
        }
        if once {
            reach_over(ed, &loads, locals);
            Addition::of_sp(size).described(is_async, size).emit(ed, &below);
        } else if let Some(&last) = loads.first() {
            write_back(ed, last, "post", self.area.size);
            ed.update(last, |inst| inst.debug_location = below.debug_location.clone());
            if is_async {
                cfi(ed, &below, format_args!("def_cfa_offset 0"));
            }
        }
        for save in ed.frame.saves.clone().iter().filter(|_| is_async) {
            cfi(ed, &below, format_args!("restore ${}", dwarf_name(save.reg)));
        }
        if self.signs_around_saves(ed) {
            ed.emit(&below, signing("PAUTH_EPILOGUE"));
        }
        Ok(())
    }
}

/// LLVM finds its saves and restores by their flag, and would take a flagged neighbour for one.
fn require_unflagged(func: &Function, neighbour: Option<InstId>, stage: Stage) -> Result<()> {
    let flagged = neighbour.map(|id| &func.code[id]).filter(|inst| inst.stage == stage);
    flagged.map_or(Ok(()), |inst| {
        Err(Error::unsupported("the input's own `frame-setup` or `frame-destroy` code on AArch64")
            .at(inst.location))
    })
}

/// Signs LR on entry and checks it at each return, wherever shrink-wrapping put the frame.
pub(super) fn sign_everywhere(ed: &mut Editor) {
    let top = Spot::new(ed.code.start(ed.code.entry()), Role::Prologue).staged(Stage::Setup);
    ed.emit(&top, signing("PAUTH_PROLOGUE"));
    for block in ed.code.blocks() {
        if ed.code.returns(block) {
            let at = ed.code.before_terminators(block);
            let spot = Spot::new(at, Role::Epilogue).staged(Stage::Destroy);
            ed.emit(&spot.located(ed.code.debug_location_at(at)), signing("PAUTH_EPILOGUE"));
        }
    }
}

fn signing(opcode: &str) -> Inst {
    Inst::new(opcode).implicit(LR, Flags::DEF).implicit(LR, Flags::empty()).implicit(SP, Flags::empty())
}

/// Moves the offsets of saves or restores up by the locals that lie below them.
fn reach_over(ed: &mut Editor, transfers: &[InstId], locals: i64) {
    for &id in transfers {
        ed.update(id, |inst| {
            if let Some(Operand::Imm(offset)) = inst.operands.last_mut() {
                *offset += locals / WORD;
            }
        });
    }
}

/// Makes the transfer at the bottom of the save area move SP too, `when` it does its work.
fn write_back(ed: &mut Editor, id: InstId, when: &str, amount: i64) {
    ed.update(id, |inst| {
        // Only a pair's offset is scaled.
        let unit = if inst.opcode.ends_with("ui") { 1 } else { WORD };
        inst.opcode = format_smolstr!("{}{when}", inst.opcode.trim_end_matches(['u', 'i'])).into();
        inst.operands.pop();
        inst.operands.push(Operand::Imm(amount / unit));
        inst.operands.insert(0, Operand::reg(SP, Flags::DEF | Flags::EARLY_CLOBBER));
    });
}

/// AND cannot read SP, so its new value passes through another register.
fn scratch_register(func: &Function, block: BlockId) -> Result<Reg> {
    let live = liveness::live_in(func, block);
    let is_free = |reg: &Reg| !func.is_reserved(*reg) && !live.overlaps(func.regs().units(*reg));
    let free = [9].into_iter().chain(0..19).map(x).find(|reg| block == func.code.entry() || is_free(reg));
    free.ok_or_else(|| Error::undefined("the save point has a free register"))
}

fn cfi(ed: &mut Editor, spot: &Spot, directive: std::fmt::Arguments<'_>) {
    let spot = spot.located(Default::default());
    ed.emit(&spot, Inst::new("CFI_INSTRUCTION").text(format_smolstr!("{directive}")));
}
