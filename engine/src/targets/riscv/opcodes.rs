//! The RISC-V opcodes that frame lowering has to know.

use super::registers::Float;
use crate::regs::Reg;
use crate::trace::Reach;

pub(super) const IMMEDIATE: Reach = Reach::signed(12);

/// The offsets that an opcode takes after its base register, if it can address the stack.
pub(super) fn reach(opcode: &str) -> Option<Reach> {
    match opcode {
        "ADDI" | "STACKMAP" | "PATCHPOINT" | "INLINEASM" | "INLINEASM_BR" | "LB" | "LBU" | "LH" | "LHU"
        | "LW" | "LWU" | "LD" | "SB" | "SH" | "SW" | "SD" | "FLH" | "FLW" | "FLD" | "FLQ" | "FSH" | "FSW"
        | "FSD" | "FSQ" | "LH_INX" | "LW_INX" | "SH_INX" | "SW_INX" => Some(IMMEDIATE),
        "PREFETCH_I" | "PREFETCH_R" | "PREFETCH_W" => Some(Reach::signed(7).scaled(32)),
        _ => None,
    }
}

/// How a register goes to memory and back.
pub(super) struct Transfer {
    pub(super) store: &'static str,
    pub(super) load: &'static str,
    pub(super) size: i64,
}

pub(super) fn transfer(reg: Reg, is_64_bit: bool) -> Transfer {
    let (store, load, size) = match Float::of(reg) {
        Some((Float::Half, _)) => ("FSH", "FLH", 2),
        Some((Float::Single, _)) => ("FSW", "FLW", 4),
        Some((Float::Double, _)) => ("FSD", "FLD", 8),
        Some((Float::Quad, _)) => ("FSQ", "FLQ", 16),
        None if is_64_bit => ("SD", "LD", 8),
        None => ("SW", "LW", 4),
    };
    Transfer { store, load, size }
}
