//! What the three instruction sets' opcodes mean for control flow, and the shapes that they share.

use super::registers::CPSR;
use super::subtarget::Mode;
use crate::mir::{Flags, Inst, Operand, Register, Traits};
use crate::regs::Reg;
use crate::trace::Reach;

/// What a 16-bit word load or store reaches from SP, and what `tADDrSPi` adds to it.
pub(super) const FROM_SP: Reach = Reach::unsigned(8).scaled(4);
/// How far a Thumb2 load or store reaches below its base.
pub(super) const THUMB2_BELOW: i64 = 255;

/// Whether a list of words has this one.
pub(super) fn lists(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|listed| listed == word)
}

pub(super) fn traits(opcode: &str) -> Traits {
    match opcode {
        "Bcc" | "BX_pred" | "tBcc" | "tCBZ" | "tCBNZ" | "t2Bcc" | "t2DoLoopStartTP" | "t2LoopEnd"
        | "t2LoopEndDec" | "t2WhileLoopStart" | "t2WhileLoopStartLR" | "t2WhileLoopStartTP" => {
            Traits::TERMINATOR
        }
        "B"
        | "BX"
        | "MOVPCRX"
        | "BR_JTr"
        | "BR_JTadd"
        | "BR_JTm_i12"
        | "BR_JTm_rs"
        | "tB"
        | "tBfar"
        | "tBX"
        | "tBXNS"
        | "tBRIND"
        | "tBR_JTr"
        | "tTBB_JT"
        | "tTBH_JT"
        | "t2B"
        | "t2BR_JT"
        | "t2TBB_JT"
        | "t2TBH_JT"
        | "Int_eh_sjlj_longjmp"
        | "tInt_eh_sjlj_longjmp" => Traits::JUMP,
        "Int_eh_sjlj_setjmp"
        | "Int_eh_sjlj_setjmp_nofp"
        | "tInt_eh_sjlj_setjmp"
        | "t2Int_eh_sjlj_setjmp"
        | "t2Int_eh_sjlj_setjmp_nofp" => Traits::BARRIER,
        "BX_RET" | "MOVPCLR" | "LDMIA_RET" | "SUBS_PC_LR" | "tBX_RET" | "tBX_RET_vararg" | "tBXNS_RET"
        | "tPOP_RET" | "t2LDMIA_RET" | "t2SUBS_PC_LR" => Traits::EXIT,
        "TCRETURNdi" | "TCRETURNri" | "TCRETURNrinotr12" | "TAILJMPd" | "TAILJMPr" | "TAILJMPr4"
        | "tTAILJMPd" | "tTAILJMPdND" | "tTAILJMPr" => Traits::TAIL_CALL,
        "BL" | "BL_pred" | "BL_PUSHLR" | "BLX" | "BLXi" | "BLX_noip" | "BLX_pred" | "BLX_pred_noip"
        | "BX_CALL" | "BMOVPCB_CALL" | "BMOVPCRX_CALL" | "SVC" | "TPsoft" | "tBL" | "tBL_PUSHLR"
        | "tBLXi" | "tBLXr" | "tBLXr_noip" | "tBLXNSr" | "tBLXNS_CALL" | "tBX_CALL" | "tSVC" | "tTPsoft"
        | "t2CALL_BTI" => Traits::CALL,
        "ADJCALLSTACKDOWN" | "tADJCALLSTACKDOWN" => Traits::CALL_FRAME_SETUP,
        "ADJCALLSTACKUP" | "tADJCALLSTACKUP" => Traits::CALL_FRAME_DESTROY,
        _ => Traits::empty(),
    }
}

/// The store and the load that spill a core register.
pub(super) fn spill_pair(mode: Mode) -> (&'static str, &'static str) {
    match mode {
        Mode::Arm => ("STRi12", "LDRi12"),
        Mode::Thumb1 => ("tSTRspi", "tLDRspi"),
        Mode::Thumb2 => ("t2STRi12", "t2LDRi12"),
    }
}

/// The condition code under which an instruction runs. None: always.
#[derive(Clone, Default)]
pub(super) struct Condition(Option<Operand>);

impl Condition {
    pub(super) const ALWAYS: Self = Self(None);

    /// A predicate is a condition code followed by a read of the flags.
    pub(super) fn of(inst: &Inst) -> Self {
        let reads_flags = |operand: &Operand| {
            operand
                .as_reg()
                .is_some_and(|reg| reg.physical() == Some(CPSR) && !reg.is_def() && !reg.is_implicit())
        };
        let predicate =
            inst.operands.windows(2).find(|pair| pair[0].as_imm().is_some() && reads_flags(&pair[1]));
        // Half-precision transfers have the operands, but LLVM does not count them as predicable.
        Self(predicate.filter(|_| !lists("VLDRH VSTRH", &inst.opcode)).map(|pair| pair[0].clone()))
    }

    pub(super) fn is_always(&self) -> bool {
        self.0.is_none()
    }

    pub(super) fn append_to(&self, inst: Inst) -> Inst {
        match &self.0 {
            Some(code) => inst.with(code.clone()).read(CPSR),
            None => inst.with(Operand::spelt(14, "14 /* CC::al */")).read(Register::None),
        }
    }
}

/// Appends the predicate of an instruction that is not conditional.
pub(super) fn always(inst: Inst) -> Inst {
    Condition::ALWAYS.append_to(inst)
}

/// A Thumb move, which can name any core register.
pub(super) fn copy(to: Reg, from: Reg, flags: Flags) -> Inst {
    always(Inst::new("tMOVr").def(to).reg(from, flags))
}
