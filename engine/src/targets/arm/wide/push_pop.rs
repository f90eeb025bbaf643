//! Saves and restores in ARM and Thumb2: one or two lists of core registers, then runs of D registers.

use super::Wide;
use crate::edit::Editor;
use crate::ids::BlockId;
use crate::mir::{Flags, Function, Inst, Register, Traits};
use crate::regs::Reg;
use crate::targets::arm::WORD;
use crate::targets::arm::opcodes::always;
use crate::targets::arm::registers::{LR, PC, SP, is_core};
use crate::targets::arm::stack_ops::{entry_spot, exit_spot, implicit_operands};
use crate::targets::arm::subtarget::Mode;

impl Wide<'_> {
    /// The registers of each push, from the top of the frame down. Each list is in rising order.
    fn groups(&self, func: &Function) -> Vec<Vec<Reg>> {
        let saved: Vec<Reg> = func.frame.saves.iter().map(|save| save.reg).collect();
        let go_together = |&upper: &Reg, &lower: &Reg| match (is_core(upper), is_core(lower)) {
            (true, true) => self.is_in_first_push(upper) == self.is_in_first_push(lower),
            (false, false) => upper.0 == lower.0 + 1,
            _ => false,
        };
        saved.chunk_by(go_together).map(|group| group.iter().rev().copied().collect()).collect()
    }

    /// The start of a transfer of a list that also moves SP.
    fn multiple(&self, opcode: &str) -> Inst {
        let prefix = if self.is(Mode::Thumb2) && !opcode.starts_with('V') { "t2" } else { "" };
        always(Inst::new([prefix, opcode].concat()).def(SP).read(SP))
    }

    pub(super) fn emit_pushes(&self, ed: &mut Editor, block: BlockId) {
        let spot = entry_spot(ed.code.start(block));
        for group in self.groups(ed) {
            let push = match group[..] {
                [reg] if is_core(reg) => {
                    let opcode = if self.is(Mode::Arm) { "STR_PRE_IMM" } else { "t2STR_PRE" };
                    let store = Inst::new(opcode).reg(SP, Flags::DEF | Flags::EARLY_CLOBBER);
                    always(store.reg(reg, self.last_use(reg)).read(SP).imm(-WORD))
                }
                _ => {
                    let start = self.multiple(if is_core(group[0]) { "STMDB_UPD" } else { "VSTMDDB_UPD" });
                    group.iter().fold(start, |push, &reg| push.reg(reg, self.last_use(reg)))
                }
            };
            ed.emit(&spot, push);
        }
    }

    pub(super) fn emit_pops(&self, ed: &mut Editor, block: BlockId) {
        let spot = exit_spot(ed, block);
        let is_plain_return = |inst: &Inst| {
            !inst.is(Traits::CALL) && !matches!(inst.opcode.as_str(), "SUBS_PC_LR" | "t2SUBS_PC_LR")
        };
        let may_return = self.may_pop_pc() && ed.code[block].successors.is_empty();
        let exit = ed.code.below(spot.at).next().filter(|&id| may_return && is_plain_return(&ed.code[id]));
        for group in self.groups(ed).into_iter().rev() {
            let list = |start: Inst, regs: &[Reg]| regs.iter().fold(start, |pop, &reg| pop.def(reg));
            match (&group[..], exit) {
                (&[reg], _) if is_core(reg) => drop(ed.emit(&spot, self.pop_one(reg))),
                ([others @ .., LR], Some(exit)) => {
                    let pop = list(self.multiple("LDMIA_RET"), others).def(PC);
                    ed.emit(&spot, implicit_operands(&ed.code[exit]).fold(pop, Inst::with));
                    ed.remove(exit);
                }
                _ => {
                    let start = self.multiple(if is_core(group[0]) { "LDMIA_UPD" } else { "VLDMDIA_UPD" });
                    ed.emit(&spot, list(start, &group));
                }
            }
        }
    }

    fn pop_one(&self, reg: Reg) -> Inst {
        let load = |opcode| Inst::new(opcode).def(reg).def(SP).read(SP);
        let load =
            if self.is(Mode::Arm) { load("LDR_POST_IMM").read(Register::None) } else { load("t2LDR_POST") };
        always(load.imm(WORD))
    }
}
