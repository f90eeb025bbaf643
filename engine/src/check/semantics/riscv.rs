//! RISC-V's lists of registers: Zcmp's push and pop, and calls to the runtime's routines that save and restore.

use super::{Abi, Effect, Setup, Special, Term, View, registers};
use crate::mir::{Function, Inst, Operand};
use crate::regs::Reg;

/// What a push or a save routine takes, from the first up to some point.
const RA_AND_SAVED: [&str; 13] =
    ["x1", "x8", "x9", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27"];

struct RiscV {
    sp: Reg,
    word: i64,
    align: i64,
}

pub(super) fn new(_: &Setup<'_>, func: &Function, abi: &mut Abi) -> Option<Box<dyn Special>> {
    let mut insts = func.code.all_insts().map(|id| &func.code[id]);
    abi.hides_pushes = insts.any(|inst| inst.opcode == "CM_PUSH" || routine_count(inst, "save").is_some());
    Some(Box::new(RiscV { sp: abi.sp?, word: (abi.bits / 8).into(), align: abi.align }))
}

impl Special for RiscV {
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (sp, word) = (self.sp, self.word);
        let room = |count: usize, align: i64| (count as i64 * word + align - 1) / align * align;
        let mut regs = registers(view.func.regs(), &RA_AND_SAVED);
        let (saves, bytes) = match view.opcode() {
            opcode @ ("CM_PUSH" | "CM_POP" | "CM_POPRET") => {
                let list = view.imm(0).filter(|list| (4..=15).contains(list))?;
                regs.truncate(if list == 15 { 13 } else { list as usize - 3 });
                regs.reverse();
                (
                    opcode == "CM_PUSH",
                    room(regs.len(), 16) + view.imm(1).filter(|bytes| (0..=48).contains(bytes))?,
                )
            }
            opcode => {
                let saves = opcode == "PseudoCALLReg";
                regs.truncate(routine_count(view.inst, if saves { "save" } else { "restore" })?);
                (saves, room(regs.len(), self.align))
            }
        };
        let top = if saves { Term::from(sp) } else { Term::from(sp) + bytes };
        let transfers = regs.into_iter().zip(1..).map(|(reg, place)| {
            let address = top.clone() - place * word;
            if saves {
                Effect::Store { address, size: word, value: reg.into() }
            } else {
                Effect::Set(reg, address.load(word))
            }
        });
        let moved = Effect::Set(sp, Term::from(sp) + if saves { -bytes } else { bytes });
        let link = view.reg(0).map(|link| Effect::Set(link, Term::Garbage));
        Some(transfers.chain([moved]).chain(link).collect())
    }
}

/// How many registers the routine takes, if the instruction calls `__riscv_VERB_N`.
fn routine_count(inst: &Inst, verb: &str) -> Option<usize> {
    inst.operands.iter().find_map(|operand| {
        let Operand::Other(text) = operand else { return None };
        let number = text.split_once("&__riscv_")?.1.strip_prefix(verb)?.strip_prefix('_')?;
        number.parse().ok().filter(|&last: &usize| last < RA_AND_SAVED.len()).map(|last| last + 1)
    })
}
