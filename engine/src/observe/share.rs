//! Where the code for one instruction ends, when the code for the next follows at once.

use super::pairing::object_in_memory;
use crate::ids::InstId;
use crate::mir::likeness::is_note;
use crate::mir::{Function, Inst, Traits};
use crate::regs::{Reg, UnitSet};

/// How much of `code` stands for `gone`: enough to do its job, and to finish with every value that it began.
pub(super) fn share_of(before: &Function, gone: &Inst, after: &Function, code: &[InstId]) -> usize {
    let (regs, code): (_, Vec<&Inst>) = (after.regs(), code.iter().map(|&id| &after.code[id]).collect());
    if gone.is_call_frame() {
        let is_its_own = |inst: &&Inst| is_note(inst) || written(inst).any(|reg| after.is_reserved(reg));
        return code.iter().rposition(is_its_own).map_or(0, |last| last + 1);
    }
    let explicit =
        gone.physical_regs().filter(|(reg, operand)| !operand.is_implicit() && !after.is_reserved(*reg));
    let Some((subject, is_result)) = explicit.map(|(reg, operand)| (reg, operand.is_def())).next() else {
        return code.len();
    };
    let mut seen = UnitSet::default();
    let completes = |inst: &&Inst| {
        let named = inst.physical_regs().filter(|(_, operand)| !operand.is_implicit());
        named
            .filter(|(_, operand)| operand.is_def() == is_result)
            .for_each(|(reg, _)| seen.insert(regs.units(reg)));
        seen.covers(regs.units(subject))
    };
    let Some(mut last) = code.iter().position(completes) else { return 0 };

    // What the share has written and nothing has overwritten since, and what it has put away.
    let (mut open, mut stored) = (UnitSet::default(), Vec::new());
    let own_object =
        gone.frame_operands().next().map(|(_, id)| format!("%stack.{}", before.frame[id].number));
    let (mut taken, mut back) = (0, None);
    for (at, inst) in code.iter().enumerate() {
        let goes_on = |reg: Reg| !regs.overlap(reg, subject) || written(inst).any(|own| own == reg);
        let reads_open = read(inst).any(|reg| open.overlaps(regs.units(reg)) && goes_on(reg));
        let moved = object_in_memory(inst).zip(inst.physical_regs().next().map(|(reg, _)| reg));
        let brings_back =
            at == taken && inst.is(Traits::LOAD) && moved.is_some_and(|moved| stored.contains(&moved));
        // A value that is brought back only to be dropped has an operand that says so.
        let drops = inst
            .physical_regs()
            .any(|(reg, operand)| operand.is_kill() && operand.is_implicit() && back == Some(reg));
        if at <= last || reads_open || brings_back || at == taken && drops {
            for own in code[taken..=at].iter().copied() {
                let killed =
                    own.physical_regs().filter(|(_, operand)| operand.is_kill() && !own.is(Traits::STORE));
                killed.for_each(|(reg, _)| open.remove(regs.units(reg)));
                written(own)
                    .filter(|&reg| !after.is_reserved(reg))
                    .for_each(|reg| open.insert(regs.units(reg)));
                let put_away = object_in_memory(own).zip(read(own).next()).filter(|_| own.is(Traits::STORE));
                stored.extend(put_away.filter(|&(object, _)| Some(object) != own_object.as_deref()));
            }
            if let Some((object, reg)) = moved.filter(|_| brings_back) {
                stored.retain(|&away| away != (object, reg));
                open.remove(regs.units(reg));
                back = Some(reg);
            }
            (last, taken) = (last.max(at), at + 1);
        } else {
            written(inst).for_each(|reg| open.remove(regs.units(reg)));
        }
    }
    last + 1
}

fn written(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.physical_regs().filter(|(_, operand)| operand.is_def()).map(|(reg, _)| reg)
}

fn read(inst: &Inst) -> impl Iterator<Item = Reg> {
    inst.physical_regs().filter(|(_, operand)| operand.reads()).map(|(reg, _)| reg)
}
