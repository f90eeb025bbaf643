//! Finds the opcodes, registers and masks of a function that its machine lacks.

use super::{Function, Inst, Operand};
use crate::warning::{Warning, WarningKind};

/// Any more tell of another release, rather than of slips.
const MOST: usize = 5;
const LONGEST_NAME: usize = 100;

impl Function {
    /// A warning at the first use of each.
    pub(crate) fn unknown_names(&self) -> Vec<Warning> {
        let (mut warnings, mut seen) = (self.unknown_opcodes(), Vec::new());
        let insts = self.code.all_insts().flat_map(|id| self.code[id].members());
        for inst in insts.filter(|inst| self.isa.is_lenient && inst.opcode != "CFI_INSTRUCTION") {
            for (kind, name) in inst.operands.iter().filter_map(opaque) {
                if seen.len() < MOST && !seen.contains(&name) {
                    seen.push(name);
                    let (machine, name) = (self.isa.machine, &name[..name.floor_char_boundary(LONGEST_NAME)]);
                    let message = format!(
                        "the description of {machine} has no {kind} `{name}`, so liveness leaves it out"
                    );
                    warnings.push(Warning {
                        kind: WarningKind::UnknownRegister,
                        message,
                        location: inst.location,
                    });
                }
            }
        }
        warnings
    }

    fn unknown_opcodes(&self) -> Vec<Warning> {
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

/// The kind and the name of a register or a mask that was read as text.
fn opaque(operand: &Operand) -> Option<(&'static str, &str)> {
    let Operand::Other(text) = operand else { return None };
    match text.rsplit(' ').next()? {
        _ if text.starts_with(['@', '&', '!']) => None,
        _ if ["csr_", "CustomRegMask", "<regmask"].iter().any(|start| text.starts_with(start)) => {
            Some(("register mask", text.split('(').next()?))
        }
        name => name.starts_with('$').then_some(("register", name)),
    }
}
