//! Saves RA and a run of the `s` registers at one go: with Zcmp's push and pop, or by calling the
//! runtime's `__riscv_save_N` and `__riscv_restore_N`. Either way they lie at the top of the frame.

use smol_str::{SmolStr, format_smolstr};

use super::RiscV;
use super::registers::{SP, bulk_order, x};
use super::vector::{Group, REGISTER_BYTES, STACK_ID};
use crate::edit::{Editor, Spot};
use crate::frame::lowering::CalleeSaves;
use crate::ids::ObjectId;
use crate::mir::{Flags, Function, Inst, Object, ObjectKind, Operand, Save, Traits, align_to};
use crate::regs::Reg;

const PUSH_ALIGN: i64 = 16;
/// The most that a push or pop moves SP beyond its registers.
const PUSH_EXTRA: i64 = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Means {
    PushPop,
    Library,
}

#[derive(Clone, Copy)]
pub(super) struct Bulk {
    pub(super) means: Means,
    /// How many registers it takes, from the start of `bulk_order`.
    count: usize,
    /// The bytes that those take, with padding.
    pub(super) size: i64,
}

impl Bulk {
    /// The further bytes of a frame that the push and pop take care of.
    pub(super) fn extra(self, frame_size: i64) -> i64 {
        match self.means {
            Means::PushPop => ((frame_size - self.size) & -PUSH_ALIGN).min(PUSH_EXTRA),
            Means::Library => 0,
        }
    }

    fn push_or_pop(self, opcode: &str, access: Flags) -> Inst {
        // The list that would end at s10 does not exist, and the next takes its code.
        let list = (self.count as i64 + 3).min(15);
        let inst = Inst::new(opcode).imm(list).imm(0).implicit(SP, Flags::DEF).implicit(SP, Flags::empty());
        bulk_order().take(self.count).fold(inst, |inst, reg| inst.implicit(reg, access))
    }

    fn routine(self, verb: &str) -> SmolStr {
        format_smolstr!("target-flags(riscv-call) &__riscv_{verb}_{}", self.count - 1)
    }

    pub(super) fn save(self, ed: &mut Editor, spot: &Spot) {
        let spot = &at_own_location(ed, spot);
        if self.means == Means::PushPop {
            ed.emit(spot, self.push_or_pop("CM_PUSH", Flags::empty()));
            return;
        }
        let block = ed.code.block_at(spot.at);
        for save in ed.frame.saves.clone() {
            if !ed.code[block].has_live_in(save.reg) {
                ed.block_mut(block).add_live_in(save.reg);
            }
        }
        ed.emit(spot, Inst::new("PseudoCALLReg").def(x(5)).text(self.routine("save")));
    }

    pub(super) fn restore(self, ed: &mut Editor, spot: &Spot) {
        let spot = &at_own_location(ed, spot);
        if self.means == Means::PushPop {
            ed.emit(spot, self.push_or_pop("CM_POP", Flags::DEF));
            return;
        }
        // The routine returns for the function.
        let mut tail = Inst::new("PseudoTAIL").text(self.routine("restore")).implicit(SP, Flags::empty());
        let replaced = ed.code.below(spot.at).next().filter(|&id| ed.code[id].opcode == "PseudoRET");
        let results = replaced.into_iter().flat_map(|id| ed.code[id].regs());
        tail.operands.extend(results.map(|result| Operand::reg(result.reg, result.flags)));
        ed.emit(spot, tail);
        replaced.into_iter().for_each(|id| ed.remove(id));
    }
}

impl RiscV {
    pub(super) fn assign_slots(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        let (word, align) = (self.spill_size(SP), self.subtarget.stack_align);
        let position = |reg| bulk_order().position(|other| other == reg);
        let last = regs.iter().filter_map(|&reg| position(reg)).max();
        self.bulk = self.bulk_means.zip(last).map(|(means, last)| {
            let padding = if means == Means::PushPop { PUSH_ALIGN } else { align };
            Bulk { means, count: last + 1, size: align_to(word * (last as i64 + 1), padding) }
        });
        let place = |&reg| {
            if let Some(group) = Group::of(ed.regs(), reg) {
                let slot =
                    ed.frame_mut().create_spill_slot(REGISTER_BYTES * i64::from(group.count), REGISTER_BYTES);
                ed.frame_mut()[slot].stack_id = Some(STACK_ID.into());
                return Save { reg, slot, restored: true };
            }
            let size = self.spill_size(reg);
            let slot = match self.bulk.zip(position(reg)) {
                Some((Bulk { means: Means::PushPop, count, .. }, at)) => {
                    self.create_fixed(ed, size, (count - at) as i64 * size)
                }
                Some((_, at)) => self.create_fixed(ed, size, (at + 1) as i64 * size),
                None => ed.frame_mut().create_spill_slot(size, size.min(align)),
            };
            Save { reg, slot, restored: true }
        };
        let saves = regs.iter().map(place).collect();
        if let Some(Bulk { size, .. }) = self.bulk {
            self.create_fixed(ed, size, size);
        }
        saves
    }

    /// Its alignment follows from its place, and asks nothing of the frame.
    fn create_fixed(&self, ed: &mut Editor, size: i64, depth: i64) -> ObjectId {
        let (kind, align) = (ObjectKind::SpillSlot, (depth & -depth).min(self.subtarget.stack_align));
        let max_align = ed.frame_mut().max_align;
        let id = ed.frame_mut().create(Object {
            fixed: true,
            kind,
            offset: -depth,
            size,
            align,
            ..Object::default()
        });
        ed.frame_mut().max_align = max_align;
        id
    }
}

/// The spot with the debug location of the real instruction that stands there, if one does.
fn at_own_location(func: &Function, spot: &Spot) -> Spot {
    let below =
        func.code.below(spot.at).next().map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG));
    spot.located(below.map(|inst| inst.debug_location.clone()).unwrap_or_default())
}

/// Of all but vectors, the saves that are made in bulk, and those that each have a store of their own.
pub(super) fn split_saves(func: &Function) -> (Vec<Save>, Vec<Save>) {
    let scalars = func.frame.saves.iter().filter(|save| !func.frame[save.slot].is_scalable());
    scalars.partition(|save| func.frame[save.slot].fixed)
}
