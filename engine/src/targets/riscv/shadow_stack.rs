//! The shadow call stack: a second copy of each saved return address, on a stack that `gp` points to.

use super::RiscV;
use super::registers::{RA, x};
use crate::edit::{Editor, Spot};
use crate::frame::unwind::Expression;
use crate::mir::{Function, Inst};
use crate::regs::Reg;

pub(super) const ATTRIBUTE: &str = "shadowcallstack";
const POINTER: Reg = x(3);

impl RiscV {
    fn shadows(&self, func: &Function) -> bool {
        self.has_shadow_stack && func.frame.saves.iter().any(|save| save.reg == RA)
    }

    pub(super) fn push_shadow(&self, ed: &mut Editor, spot: &Spot) {
        if self.shadows(ed) {
            let word = self.word();
            ed.emit(spot, Inst::new("ADDI").def(POINTER).read(POINTER).imm(word.size));
            ed.emit(spot, Inst::new(word.store).read(RA).read(POINTER).imm(-word.size));
            let rule = Expression::default().register(POINTER.0, -word.size).gives(POINTER.0);
            self.cfi(ed, spot, format_args!("{rule}"));
        }
    }

    pub(super) fn pop_shadow(&self, ed: &mut Editor, spot: &Spot) {
        if self.shadows(ed) {
            let word = self.word();
            ed.emit(spot, Inst::new(word.load).def(RA).read(POINTER).imm(-word.size));
            ed.emit(spot, Inst::new("ADDI").def(POINTER).read(POINTER).imm(-word.size));
            self.cfi(ed, spot, format_args!("restore $x3"));
        }
    }
}
