//! Finds the opcodes of a function that its machine lacks.

use super::{Function, Inst};
use crate::warning::{Warning, WarningKind};

/// Any more tell of another release, rather than of slips.
const MOST: usize = 5;
const LONGEST_NAME: usize = 100;

impl Function {
    /// A warning at the first use of each.
    pub(crate) fn unknown_opcodes(&self) -> Vec<Warning> {
        let mut firsts: Vec<&Inst> = Vec::new();
        for inst in self.code.all_insts().flat_map(|id| self.code[id].members()) {
            if !inst.opcode.is_described()
                && firsts.len() < MOST
                && firsts.iter().all(|first| first.opcode != inst.opcode)
            {
                firsts.push(inst);
            }
        }
        let machine = self.isa.machine;
        let warning = |inst: &Inst| {
            let name = &inst.opcode[..inst.opcode.floor_char_boundary(LONGEST_NAME)];
            let hint = machine.nearest_opcode(name).map(|nearest| format!("; the nearest is `{nearest}`"));
            let message =
                format!("the description of {machine} has no opcode `{name}`{}", hint.unwrap_or_default());
            Warning { kind: WarningKind::UnknownOpcode, message, location: inst.location }
        };
        firsts.into_iter().map(warning).collect()
    }
}
