//! Callee-saved registers: which need saving, and the code that saves and restores them.

use std::cell::LazyCell;

use super::lowering::{CalleeSaves, Lowering};
use crate::edit::Editor;
use crate::error::Result;
use crate::ids::{BlockId, InstId};
use crate::mir::ir::{self, Ir};
use crate::mir::{Function, Operand, Save, Traits};
use crate::regs::{MaskId, Reg, UnitSet};
use crate::trace::Event;

/// What the function does to each register, anywhere.
#[derive(Default)]
pub(crate) struct Usage {
    written: UnitSet,
    named: UnitSet,
    masks: Vec<MaskId>,
}

impl Usage {
    pub(crate) fn of(func: &Function) -> Self {
        Self::ignoring_writes(func, |_| false)
    }

    fn ignoring_writes(func: &Function, ignored: impl Fn(InstId) -> bool) -> Self {
        // Operands repeat a few registers, so each is noted once and turned into units at the end.
        let (mut usage, mut uses) = (Self::default(), vec![[false; 2]; func.regs().count()]);
        for id in func.code.all_insts().filter(|&id| !func.code[id].is(Traits::DEBUG)) {
            let counts = !ignored(id);
            func.code[id].members().flat_map(|inst| &inst.operands).for_each(|operand| match operand {
                Operand::Reg(operand) if let Some(reg) = operand.physical() => {
                    uses[usize::from(reg.0)][usize::from(counts && operand.is_def())] = true;
                }
                Operand::Mask(mask) if !usage.masks.contains(mask) => usage.masks.push(*mask),
                _ => {}
            });
        }
        for (reg, [_, written]) in (0..).map(Reg).zip(uses).filter(|(_, uses)| uses.contains(&true)) {
            usage.named.insert(func.regs().units(reg));
            if written {
                usage.written.insert(func.regs().units(reg));
            }
        }
        usage
    }

    pub(crate) fn clobbers(&self, func: &Function, reg: Reg) -> bool {
        self.masks.iter().any(|&mask| func.regs().clobbers(mask, reg))
    }

    pub(crate) fn modifies(&self, func: &Function, reg: Reg) -> bool {
        self.written.overlaps(func.regs().units(reg)) || self.clobbers(func, reg)
    }

    /// Whether some operand overlaps it.
    pub(crate) fn names(&self, func: &Function, reg: Reg) -> bool {
        self.named.overlaps(func.regs().units(reg))
    }

    pub(crate) fn uses(&self, func: &Function, reg: Reg) -> bool {
        self.names(func, reg) || self.clobbers(func, reg)
    }
}

/// The callee-saved registers that the function changes.
pub(super) fn modified(func: &Function, ir: Ir<'_>) -> Vec<Reg> {
    if func.is_excused_from_saves {
        return Vec::new();
    }
    let keeps_unwind_table =
        LazyCell::new(|| ir.signature(&func.name).is_some_and(|signature| signature.has("uwtable")));
    let usage = Usage::ignoring_writes(func, |id| never_comes_back(func, ir, id) && !*keeps_unwind_table);
    let saves_all = func.header.get("callsUnwindInit").is_true();
    func.callee_saved.iter().copied().filter(|&reg| saves_all || usage.modifies(func, reg)).collect()
}

/// Nobody will miss what a call overwrites if it neither returns nor unwinds.
fn never_comes_back(func: &Function, ir: Ir<'_>, id: InstId) -> bool {
    let inst = &func.code[id];
    if !inst.is(Traits::CALL) || !func.code[func.code.block_of(id)].successors.is_empty() {
        return false;
    }
    let callee = inst.operands.iter().find_map(|operand| match operand {
        Operand::Other(text) => ir.signature(&ir::unescape(text.split_once('@')?.1)),
        _ => None,
    });
    callee.is_some_and(|callee| callee.has("noreturn") && callee.has("nounwind"))
}

pub(super) fn choose(ed: &mut Editor, target: &mut dyn Lowering, ir: Ir<'_>) -> Result<()> {
    let chosen = target.choose_saves(ed, modified(ed, ir))?;
    let in_order: Vec<Reg> = ed.callee_saved.iter().copied().filter(|reg| chosen.contains(reg)).collect();
    let saves = target.place_saves(ed, &in_order);
    ed.frame_mut().saves = saves;
    ed.frame_mut().saves_known = true;
    Ok(())
}

/// An ordinary slot for each.
pub(crate) fn give_slots(ed: &mut Editor, target: &(impl CalleeSaves + ?Sized), regs: &[Reg]) -> Vec<Save> {
    let place = |&reg| {
        let size = target.spill_size(reg);
        Save {
            reg,
            slot: ed.frame_mut().create_spill_slot(size, size.min(target.stack().align)),
            restored: true,
        }
    };
    regs.iter().map(place).collect()
}

pub(super) fn insert(
    ed: &mut Editor,
    target: &mut dyn Lowering,
    entry: BlockId,
    exits: &[BlockId],
) -> Result<()> {
    if !ed.frame.saves.is_empty() {
        target.save_registers(ed, entry)?;
        mark_live_outside_frame(ed, entry);
        exits.iter().try_for_each(|&block| target.restore_registers(ed, block))?;
    }
    ed.record(|recorder, func| {
        let saved = func.frame.saves.iter().map(|save| recorder.reg(save.reg)).collect();
        recorder.step(func, Event::CalleeSaves { saved }, None);
    });
    Ok(())
}

/// Up to the save point and after the restore point, the saved registers hold the caller's values.
fn mark_live_outside_frame(ed: &mut Editor, save: BlockId) {
    let (entry, restore) = (ed.code.entry(), ed.frame.restore_point);
    let mut outside = vec![false; ed.code.blocks().count()];
    outside[entry.index()] = true;
    outside[save.index()] = true;
    let mut pending: Vec<BlockId> = restore.into_iter().chain([entry]).collect();
    while let Some(block) = pending.pop() {
        if block != save || Some(save) == restore {
            let successors = ed.code[block].successors.iter();
            pending.extend(successors.filter(|next| !std::mem::replace(&mut outside[next.index()], true)));
        }
    }
    let saved: Vec<Reg> =
        ed.frame.saves.iter().map(|save| save.reg).filter(|&reg| !ed.is_reserved(reg)).collect();
    for block in ed.code.blocks().filter(|block| outside[block.index()]) {
        for &reg in &saved {
            if !ed.code[block].has_live_in(reg) {
                ed.block_mut(block).add_live_in(reg);
            }
        }
    }
}
