//! The Thumb1 opcodes that frame lowering has to know, and the shapes that they share.

use super::registers::{CPSR, SP};
use crate::mir::{Flags, Inst, Operand, Register, Traits};
use crate::regs::Reg;
use crate::trace::Reach;

/// What a word load or store reaches from SP, and what `tADDrSPi` adds to it.
pub(super) const FROM_SP: Reach = Reach::unsigned(8).scaled(4);
/// What a word load or store reaches from any other register.
pub(super) const FROM_LOW: Reach = Reach::unsigned(5).scaled(4);

const ALWAYS: i64 = 14;

pub(super) fn traits(opcode: &str) -> Traits {
    match opcode {
        "tBcc" | "tCBZ" | "tCBNZ" => Traits::TERMINATOR,
        "tB"
        | "t2B"
        | "tBfar"
        | "tBX"
        | "tBXNS"
        | "tBRIND"
        | "tBR_JTr"
        | "tTBB_JT"
        | "tTBH_JT"
        | "tInt_eh_sjlj_longjmp" => Traits::JUMP,
        "tInt_eh_sjlj_setjmp" => Traits::BARRIER,
        "tBX_RET" | "tBX_RET_vararg" | "tBXNS_RET" | "tPOP_RET" => Traits::EXIT,
        "TCRETURNdi" | "TCRETURNri" | "TCRETURNrinotr12" | "tTAILJMPd" | "tTAILJMPdND" | "tTAILJMPr" => {
            Traits::TAIL_CALL
        }
        "tBL" | "tBL_PUSHLR" | "tBLXi" | "tBLXr" | "tBLXr_noip" | "tBLXNSr" | "tBLXNS_CALL" | "tBX_CALL"
        | "tSVC" | "tTPsoft" => Traits::CALL,
        "ADJCALLSTACKDOWN" | "tADJCALLSTACKDOWN" => Traits::CALL_FRAME_SETUP,
        "ADJCALLSTACKUP" | "tADJCALLSTACKUP" => Traits::CALL_FRAME_DESTROY,
        _ => Traits::empty(),
    }
}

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

/// Appends the predicate of an instruction that is not conditional.
pub(super) fn always(inst: Inst) -> Inst {
    inst.with(Operand::NotedImm(ALWAYS, "/* CC::al */".into())).read(Register::None)
}

/// The start of an arithmetic instruction on low registers. All of those overwrite the flags.
pub(super) fn flag_setting(opcode: &'static str, result: impl Into<Register>) -> Inst {
    Inst::new(opcode).def(result).def(CPSR)
}

pub(super) fn copy(to: Reg, from: Reg, flags: Flags) -> Inst {
    always(Inst::new("tMOVr").def(to).reg(from, flags))
}

/// Where the register list of a push or pop starts.
pub(super) const LIST_START: usize = 2;

pub(super) fn push_or_pop(opcode: &'static str, list: impl IntoIterator<Item = Operand>) -> Inst {
    let bare = always(Inst::new(opcode)).implicit(SP, Flags::DEF).implicit(SP, Flags::empty());
    list.into_iter().fold(bare, Inst::with)
}

pub(super) fn pop(regs: impl IntoIterator<Item = Reg>) -> Inst {
    push_or_pop("tPOP", regs.into_iter().map(|reg| Operand::reg(reg, Flags::DEF)))
}

/// The registers that a push or pop transfers.
pub(super) fn listed(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.physical_regs().filter(|(_, operand)| !operand.is_implicit()).map(|(reg, _)| reg)
}
