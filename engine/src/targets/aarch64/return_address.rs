//! Two guards of the return address: signing it, and keeping a copy on the shadow call stack that `x18` points to.

use super::registers::{LR, SP, dwarf_number, x};
use super::{AArch64, Unwinding, WORD};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::unwind::{Expression, cfi};
use crate::mir::{Flags, Function, Inst, Stage};
use crate::regs::Reg;
use crate::trace::Role;

const SHADOW: Reg = x(18);

/// When the return address is signed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signing {
    Never,
    WhenSaved,
    Always,
}

fn is_saved(func: &Function) -> bool {
    func.frame.saves.iter().any(|save| save.reg == LR)
}

fn signing(opcode: &str) -> Inst {
    Inst::new(opcode).implicit(LR, Flags::DEF).implicit(LR, Flags::empty()).implicit(SP, Flags::empty())
}

fn moving_shadow(opcode: &str) -> Inst {
    Inst::new(opcode).reg(SHADOW, Flags::DEF | Flags::EARLY_CLOBBER)
}

impl AArch64 {
    pub(super) fn guard_return_address(&self, ed: &mut Editor, spot: &Spot) -> Result<()> {
        if self.signing == Signing::WhenSaved && is_saved(ed) {
            ed.emit(spot, signing("PAUTH_PROLOGUE"));
        }
        if self.has_shadow_stack && is_saved(ed) {
            if !self.subtarget.user_reserved.contains(&SHADOW) {
                return Err(Error::fatal("Must reserve x18 to use shadow call stack"));
            }
            ed.emit(spot, moving_shadow("STRXpost").read(LR).read(SHADOW).imm(WORD));
            let block = ed.code.block_at(spot.at);
            ed.block_mut(block).add_live_in(SHADOW);
            if self.unwinding != Unwinding::Never {
                let number = dwarf_number(SHADOW);
                cfi(
                    ed,
                    spot,
                    format_args!("{}", Expression::default().register(number, -WORD).gives(number)),
                );
            }
        }
        Ok(())
    }

    pub(super) fn pop_shadow(&self, ed: &mut Editor, spot: &Spot) {
        if self.has_shadow_stack && is_saved(ed) {
            ed.emit(spot, moving_shadow("LDRXpre").def(LR).read(SHADOW).imm(-WORD));
            if self.unwinding == Unwinding::AtAnyPoint {
                cfi(ed, spot, format_args!("restore $w18"));
            }
        }
    }

    pub(super) fn authenticate(&self, ed: &mut Editor, spot: &Spot) {
        if self.signing == Signing::WhenSaved && is_saved(ed) {
            ed.emit(spot, signing("PAUTH_EPILOGUE"));
        }
    }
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
