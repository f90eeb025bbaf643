//! Whether an earlier pass gave far locals a base register, which makes a compile keep them as one block.
//!
//! MIR does not print that, but the fast instruction selector's code mostly shows it: the selector itself
//! always folds a local's address into the load or store that uses it.

use super::opcodes::Form;
use crate::mir::{Function, Inst, ObjectKind, Operand};
use crate::regs::Reg;

/// None if the code does not tell.
pub(super) fn is_present(func: &Function) -> Option<bool> {
    let mut is_doubtful = false;
    // The registers that may bring a local's address into a block.
    let mut carried: Vec<Reg> = Vec::new();
    loop {
        let known = carried.len();
        for block in func.code.blocks() {
            let mut addresses = carried.clone();
            addresses.retain(|&reg| func.code[block].has_live_in(reg));
            for inst in func.code.insts(block).map(|id| &func.code[id]) {
                if base_of(inst).is_some_and(|base| addresses.contains(&base)) {
                    // An ordinary pointer from another block may look alike, but it names no stack object.
                    if block == func.code.entry() || inst.memory.contains("%stack.") {
                        return Some(true);
                    }
                    is_doubtful = true;
                }
                is_doubtful |= follow(func, inst, &mut addresses);
            }
            let successors = &func.code[block].successors;
            addresses.retain(|&reg| successors.iter().any(|&next| func.code[next].has_live_in(reg)));
            addresses.retain(|reg| !carried.contains(reg));
            carried.extend(addresses);
        }
        if carried.len() == known {
            return (!is_doubtful).then_some(false);
        }
    }
}

fn base_of(inst: &Inst) -> Option<Reg> {
    matches!(Form::of(&inst.opcode)?, Form::Offset { .. }).then_some(())?;
    let offset = inst.operands.iter().position(|operand| operand.as_imm().is_some())?;
    inst.operands[..offset].last()?.physical()
}

/// Moves the set of registers that hold an address past `inst`. True if one is spilled, and so lost from view.
fn follow(func: &Function, inst: &Inst, addresses: &mut Vec<Reg>) -> bool {
    let reads_one = inst.physical_regs().any(|(reg, operand)| operand.reads() && addresses.contains(&reg));
    let object = inst.frame_operands().next().map(|(_, id)| &func.frame[id]);
    let makes_one = match inst.opcode.as_str() {
        "ADDXri" => object.is_some(),
        opcode => opcode == "COPY" && reads_one,
    };
    addresses.retain(|&held| {
        !inst.physical_regs().any(|(reg, operand)| operand.is_def() && func.regs().overlap(reg, held))
    });
    addresses.extend(inst.operands.first().and_then(Operand::physical).filter(|_| makes_one));
    reads_one && object.is_some_and(|object| object.kind == ObjectKind::SpillSlot)
}
