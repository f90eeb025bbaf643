//! The Thumb1 opcodes that frame lowering has to know.

use crate::mir::{Flags, Inst, Operand, Register};
use crate::regs::Reg;
use crate::targets::arm::opcodes::always;
use crate::targets::arm::registers::{CPSR, SP};
use crate::trace::Reach;

/// What a word load or store reaches from a register other than SP.
pub(super) const FROM_LOW: Reach = Reach::unsigned(5).scaled(4);

/// A word load or store that can have a frame index, and the forms that it turns into.
pub(super) struct Transfer {
    from_sp: &'static str,
    pub(super) with_immediate: &'static str,
    pub(super) with_register: &'static str,
    pub(super) loads: bool,
}

const TRANSFERS: [Transfer; 2] = [
    Transfer { from_sp: "tLDRspi", with_immediate: "tLDRi", with_register: "tLDRr", loads: true },
    Transfer { from_sp: "tSTRspi", with_immediate: "tSTRi", with_register: "tSTRr", loads: false },
];

pub(super) fn transfer(opcode: &str) -> Option<&'static Transfer> {
    TRANSFERS.iter().find(|transfer| transfer.from_sp == opcode)
}

/// The start of an arithmetic instruction on low registers. All of those overwrite the flags.
pub(super) fn flag_setting(opcode: &'static str, result: impl Into<Register>) -> Inst {
    Inst::new(opcode).def(result).def(CPSR)
}

pub(super) fn push_or_pop(opcode: &'static str, list: impl IntoIterator<Item = Operand>) -> Inst {
    let bare = always(Inst::new(opcode)).implicit(SP, Flags::DEF).implicit(SP, Flags::empty());
    list.into_iter().fold(bare, Inst::with)
}

pub(super) fn pop(regs: impl IntoIterator<Item = Reg>) -> Inst {
    push_or_pop("tPOP", regs.into_iter().map(|reg| Operand::reg(reg, Flags::DEF)))
}
