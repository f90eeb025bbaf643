//! What each inserted instruction is for, from its flags, its operands and its neighbours.

use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use super::Item;
use super::pairing::object_in_memory;
use crate::ids::{BlockId, ObjectId};
use crate::mir::likeness::is_note;
use crate::mir::{Function, Inst, Role, Stage, Traits};
use crate::regs::Reg;

/// An emergency spill: the positions of the store and the reload, and what they move.
#[derive(Clone, Copy)]
pub(super) struct Detour {
    pub(super) store: usize,
    pub(super) reload: usize,
    pub(super) reg: Reg,
    /// None: the value waits in another register.
    pub(super) slot: Option<ObjectId>,
}

pub(super) struct Caster<'a> {
    before: &'a Function,
    after: &'a Function,
    sp: Option<Reg>,
    /// The objects that the pass added, by name.
    added: FxHashMap<smol_str::SmolStr, ObjectId>,
}

impl<'a> Caster<'a> {
    pub(super) fn new(before: &'a Function, after: &'a Function, sp: Option<Reg>) -> Self {
        let name = |func: &Function, id: ObjectId| {
            (!func.frame[id].fixed).then(|| format_smolstr!("%stack.{}", func.frame[id].number))
        };
        let mut added: FxHashMap<_, _> =
            after.frame.ids().filter_map(|id| Some((name(after, id)?, id))).collect();
        before.frame.ids().filter_map(|id| name(before, id)).for_each(|known| _ = added.remove(&known));
        Self { before, after, sp, added }
    }

    /// Gives every inserted item of a block its role and its owner.
    pub(super) fn cast(&self, block: BlockId, items: &mut [Item]) -> Vec<Detour> {
        let detours = self.detours(items);
        for detour in &detours {
            (items[detour.store].role, items[detour.reload].role) = (Role::Spill, Role::Restore);
        }
        let mut start = 0;
        while start < items.len() {
            let is_bound = |item: &Item| item.is_unchanged && !self.new_of(item).is_some_and(is_note);
            let length = items[start..].iter().position(is_bound).unwrap_or(items.len() - start);
            self.cast_frame_code(block, items, start..start + length);
            self.cast_helpers(items, start..start + length);
            start += length + 1;
        }
        detours
    }

    fn new_of(&self, item: &Item) -> Option<&'a Inst> {
        item.new.map(|id| &self.after.code[id])
    }

    fn inserted(&self, item: &Item) -> Option<&'a Inst> {
        self.new_of(item).filter(|_| item.old.is_none())
    }

    fn is_changed(&self, item: &Item) -> bool {
        !item.is_unchanged && item.old.is_some_and(|id| !self.before.code[id].is(Traits::RETURN))
    }

    fn moves_sp(&self, inst: &Inst) -> bool {
        let is_sp = |reg| self.sp.is_some_and(|sp| self.after.regs().overlap(sp, reg));
        inst.physical_regs().any(|(reg, operand)| operand.is_def() && is_sp(reg))
    }

    fn moves_a_save(&self, inst: &Inst) -> bool {
        let is_saved = |reg| self.after.frame.saves.iter().any(|save| save.reg == reg);
        let is_new_slot = object_in_memory(inst).is_some_and(|name| self.added.contains_key(name));
        is_new_slot && inst.physical_regs().any(|(reg, _)| is_saved(reg))
    }

    /// Not every target flags all of its prologue and epilogue, so those reach as far as their last sure sign.
    fn cast_frame_code(&self, block: BlockId, items: &mut [Item], gap: std::ops::Range<usize>) {
        let (code, frame) = (&self.after.code, &self.before.frame);
        let is_open = |item: &Item| item.old.is_none() && item.role == Role::Original;
        let has_sign = |item: &Item, stage| {
            self.inserted(item).filter(|_| is_open(item)).is_some_and(|inst| {
                inst.stage == stage
                    || inst.stage == Stage::Body && (self.moves_sp(inst) || self.moves_a_save(inst))
                    || stage == Stage::Setup && inst.stage == Stage::Body && is_note(inst)
            })
        };
        let is_frames_own = |at: &usize| items[*at].new.is_none() || !self.is_changed(&items[*at]);
        let opens = gap.start == 0 && block == frame.save_point.unwrap_or(code.entry());
        let closes = items
            .get(gap.end)
            .and_then(|item| self.new_of(item))
            .is_none_or(|next| next.is(Traits::TERMINATOR))
            && (code.returns(block) || Some(block) == frame.restore_point);
        let first_exit = gap
            .clone()
            .find(|&at| self.inserted(&items[at]).is_some_and(|inst| inst.stage == Stage::Destroy));
        let top = (gap.start..first_exit.unwrap_or(gap.end)).take_while(is_frames_own);
        let prologue_end = top
            .filter(|&at| opens && has_sign(&items[at], Stage::Setup))
            .last()
            .map_or(gap.start, |at| at + 1);
        let bottom = (prologue_end..gap.end).rev().take_while(is_frames_own);
        let epilogue_start =
            bottom.filter(|&at| closes && has_sign(&items[at], Stage::Destroy)).last().unwrap_or(gap.end);
        for at in gap.filter(|&at| is_open(&items[at])).collect::<Vec<_>>() {
            items[at].role = match self.new_of(&items[at]).map(|inst| inst.stage) {
                Some(Stage::Setup) => Role::Prologue,
                Some(Stage::Destroy) => Role::Epilogue,
                _ if at < prologue_end => Role::Prologue,
                _ if at >= epilogue_start => Role::Epilogue,
                _ => Role::Original,
            };
        }
    }

    /// The rest serves the next instruction that changed, or else the last.
    fn cast_helpers(&self, items: &mut [Item], gap: std::ops::Range<usize>) {
        let changed: Vec<usize> = gap.clone().filter(|&at| self.is_changed(&items[at])).collect();
        let is_late =
            items.get(gap.end).and_then(|item| self.new_of(item)).is_some_and(|next| next.is(Traits::RETURN));
        for at in gap {
            let Some(inst) = self.inserted(&items[at]).filter(|_| items[at].role == Role::Original) else {
                continue;
            };
            let next = changed.partition_point(|&other| other < at);
            let (above, below) = (next.checked_sub(1).map(|at| changed[at]), changed.get(next).copied());
            let old = |at: usize| items[at].old.map(|id| &self.before.code[id]);
            let goes_on = |&above: &usize| {
                object_in_memory(inst).is_some_and(|name| old(above).and_then(object_in_memory) == Some(name))
            };
            let owner = above.filter(goes_on).or(below).or(above);
            let role = match owner.and_then(old) {
                None if is_late => Role::Epilogue,
                None => Role::Prologue,
                Some(marker) if marker.is_call_frame() => Role::CallFrame,
                Some(_) if inst.is(Traits::LOAD | Traits::STORE) && object_in_memory(inst).is_some() => {
                    Role::Expansion
                }
                Some(_) => Role::Address,
            };
            (items[at].role, items[at].owner) = (role, owner);
        }
    }

    /// A register is put away, overwritten by inserted code alone, and brought back.
    fn detours(&self, items: &[Item]) -> Vec<Detour> {
        #[derive(PartialEq)]
        enum Home<'a> {
            Slot(ObjectId),
            Register(&'a str, Reg),
        }
        let regs = self.after.regs();
        // Each value that is put away, with whether its register has been overwritten since.
        let (mut open, mut detours): (Vec<(usize, Reg, Home<'_>, bool)>, _) = (Vec::new(), Vec::new());
        // What inserted code has written is no value of the function's own.
        let mut scratch = crate::regs::UnitSet::default();
        for (at, item) in items.iter().enumerate() {
            let Some(inst) = self.inserted(item).filter(|inst| inst.stage == Stage::Body) else {
                let touched = item.old.into_iter().flat_map(|id| self.before.code[id].physical_regs());
                for (reg, _) in touched {
                    open.retain(|(_, away, ..)| !regs.overlap(reg, *away));
                    scratch.remove(regs.units(reg));
                }
                self.new_of(item)
                    .into_iter()
                    .filter(|_| item.old.is_none())
                    .for_each(|inst| overwrite(&mut open, inst, self.after));
                continue;
            };
            let explicit = |is_def: bool| {
                let operands = inst.physical_regs().filter(|(_, operand)| !operand.is_implicit());
                operands.filter(|(_, operand)| operand.is_def() == is_def).map(|(reg, _)| reg).next()
            };
            let slot = object_in_memory(inst).and_then(|name| self.added.get(name).copied());
            let slot = slot.filter(|&slot| self.after.frame.saves.iter().all(|save| save.slot != slot));
            let home = |other: Option<Reg>| match slot {
                Some(slot) => Some(Home::Slot(slot)),
                None if inst.is(Traits::LOAD | Traits::STORE) => None,
                None => Some(Home::Register(inst.opcode.as_str(), other?)),
            };
            let (written, read) = (explicit(true), explicit(false));
            let is_way_back = |(_, reg, place, is_lent): &(_, Reg, Home<'_>, bool)| {
                *is_lent && written == Some(*reg) && home(read).as_ref() == Some(place)
            };
            if let Some(found) = open.iter().position(is_way_back) {
                let (store, reg, ..) = open.remove(found);
                scratch.remove(regs.units(reg));
                detours.push(Detour { store, reload: at, reg, slot });
                continue;
            }
            overwrite(&mut open, inst, self.after);
            written.into_iter().for_each(|reg| scratch.insert(regs.units(reg)));
            let is_put_away = |&reg: &Reg| {
                !self.after.is_reserved(reg)
                    && !inst.is(Traits::LOAD)
                    && (slot.is_some() || !scratch.overlaps(regs.units(reg)))
                    && open
                        .iter()
                        .all(|(_, away, place, _)| *away != reg || matches!(place, Home::Register(..)))
            };
            if let Some((reg, place)) = read.filter(is_put_away).zip(home(written)) {
                open.retain(|(_, away, _, is_lent)| *away != reg || *is_lent);
                open.truncate(MOST_OPEN);
                open.insert(0, (at, reg, place, false));
            }
        }
        detours
    }
}

/// Far more values than a target has emergency slots.
const MOST_OPEN: usize = 32;

fn overwrite<T>(open: &mut [(usize, Reg, T, bool)], inst: &Inst, func: &Function) {
    for (written, _) in inst.physical_regs().filter(|(_, operand)| operand.is_def()) {
        open.iter_mut().for_each(|(_, reg, _, is_lent)| *is_lent |= func.regs().overlap(written, *reg));
    }
}
