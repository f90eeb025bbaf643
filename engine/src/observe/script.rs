//! Gathers what the pass did to each block, before that is acted out.

use super::classes::Classes;
use super::roles::Caster;
use super::temporaries::{self, Temporary};
use super::{Item, pairing};
use crate::machine::Scavenges;
use crate::mir::{Function, Role};
use crate::regs::{ClassId, Reg};

/// All that is known of one block of the output.
pub(super) struct Script {
    pub(super) items: Vec<Item>,
    pub(super) temporaries: Vec<(Temporary, ClassId)>,
}

pub(super) fn write_scripts(
    before: &Function,
    after: &mut Function,
    sp: Option<Reg>,
    scavenges: Scavenges,
    knows_pointers: bool,
) -> Vec<Script> {
    let (mut blocks, caster) = (pairing::pair(before, after), Caster::new(before, after, sp));
    let detours: Vec<_> =
        after.code.blocks().zip(&mut blocks).map(|(block, items)| caster.cast(block, items)).collect();
    if !knows_pointers {
        reserve_pointers(after, &blocks);
    }
    let mut classes = Classes::default();
    let mut scripts = Vec::new();
    for ((block, mut items), detours) in after.code.blocks().zip(blocks).zip(detours) {
        let with_class = |value: Temporary| {
            let insts = value.readers.iter().chain([&value.first_write]).filter_map(|&at| items[at].new);
            let needs = insts.map(|id| &after.code[id]).flat_map(|inst| {
                let named =
                    (0..inst.operands.len()).filter(|&at| inst.operands[at].physical() == Some(value.reg));
                named.filter_map(|at| inst.opcode.operand_class(at))
            });
            let class = classes.largest(after, Some(value.reg), needs.collect())?;
            Some((value, class))
        };
        let temporaries: Vec<_> = temporaries::find((before, after), block, &items, &detours, scavenges)
            .into_iter()
            .filter_map(with_class)
            .collect();
        // What made room for no temporary is no spill.
        detours
            .iter()
            .flat_map(|detour| [detour.store, detour.reload])
            .for_each(|at| items[at].role = Role::Expansion);
        for detour in temporaries.iter().filter_map(|(value, _)| value.detour) {
            (items[detour.store].role, items[detour.reload].role) = (Role::Spill, Role::Restore);
            after
                .frame
                .emergency_slots
                .extend(detour.slot.filter(|slot| !after.frame.emergency_slots.contains(slot)));
        }
        scripts.push(Script { items, temporaries });
    }
    after.frame.emergency_slots.sort();
    scripts
}

/// A saved register that the prologue leaves a value in is a frame or base pointer.
fn reserve_pointers(after: &mut Function, blocks: &[Vec<Item>]) {
    let mut pointers: Vec<Reg> = Vec::new();
    let prologue =
        blocks.iter().flatten().filter(|item| item.role == Role::Prologue).filter_map(|item| item.new);
    for inst in prologue.map(|id| &after.code[id]) {
        pointers.retain(|&pointer| {
            !inst.physical_regs().any(|(reg, operand)| reg == pointer && operand.is_kill())
        });
        let reads_reserved =
            inst.physical_regs().any(|(reg, operand)| operand.reads() && after.is_reserved(reg));
        let written = inst.physical_regs().filter(|(_, operand)| operand.is_def() && !operand.is_implicit());
        let is_pointer =
            |reg: &Reg| reads_reserved && after.callee_saved.contains(reg) && !after.is_reserved(*reg);
        pointers.extend(
            written.map(|(reg, _)| reg).filter(is_pointer).filter(|_| !inst.is(crate::mir::Traits::CALL)),
        );
    }
    after.reserve(pointers, "as a frame or base pointer");
}
