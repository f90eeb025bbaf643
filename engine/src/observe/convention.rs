//! Reserved and saved registers, from the description and from what a function shows.

use crate::machine::Subtarget;
use crate::mir::{Flags, Function, Inst, Object, Save};
use crate::regs::{Reg, UnitSet};

/// For a function that no replay has prepared.
pub(crate) fn assume_convention(func: &mut Function, subtarget: &Subtarget<'_>) {
    let (file, machine) = (func.regs(), func.isa.machine);
    let find = |number| file.find(&machine.register_name(number));
    // A feature may free registers that the description's subtarget reserves.
    let allocated = units_where(func, |flags| flags.contains(Flags::RENAMABLE));
    let mut reserved: Vec<Reg> = subtarget.reserved.iter().filter_map(find).collect();
    // A pair is reserved for the sake of one half, and a nameless half for want of a use. Neither takes the rest.
    let cells = file.banks.iter().flat_map(|bank| &bank.cells).map(|cell| cell.0);
    let free = file.units_of(cells.filter(|cell| !reserved.contains(cell)));
    reserved.retain(|&reg| !allocated.overlaps(file.units(reg)) && !free.overlaps(file.units(reg)));
    func.reserved.includes_super_regs = true;
    func.reserve(subtarget.stack_pointer.and_then(find), "as the stack pointer");
    func.reserve(reserved, "by the target");
    func.callee_saved = subtarget.callee_saved.iter().filter_map(find).collect();
}

fn units_where(func: &Function, wanted: impl Fn(Flags) -> bool) -> UnitSet {
    let operands = func.code.all_insts().flat_map(|id| func.code[id].members()).flat_map(Inst::physical_regs);
    func.regs().units_of(operands.filter(|(_, operand)| wanted(operand.flags)).map(|(reg, _)| reg))
}

/// A dump does not list the saves. They are the callee-saved registers that the code writes.
pub(super) fn assume_saves(func: &mut Function) {
    if func.frame.info.get("stackSize").is_absent() {
        let written = units_where(func, |flags| flags.contains(Flags::DEF));
        let saved: Vec<Reg> = func
            .callee_saved
            .iter()
            .copied()
            .filter(|&reg| written.overlaps(func.regs().units(reg)))
            .collect();
        for reg in saved {
            let slot = func.frame.add(Object { removed: true, align: 1, ..Object::default() });
            func.frame.saves.push(Save { reg, slot, restored: true });
        }
    }
    func.frame.saves_known = true;
}
