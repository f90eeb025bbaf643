//! Which registers an AArch64 function saves, and the pairs that they are stored in.
//!
//! A big frame saves one more register than it needs to. That one is then free throughout, which is
//! cheaper than an emergency slot. The slot is only for functions that have no register to spare.

use super::opcodes::{Form, UNSCALED};
use super::registers::{BP, FP, Kind, LR, SP, is_general};
use super::{AArch64, STACK_ALIGN, WORD, scalable};
use crate::edit::{Editor, Spot};
use crate::frame::layout;
use crate::frame::saves::Usage;
use crate::ids::BlockId;
use crate::mir::{Flags, Function, Inst, Save, Stage, align_to};
use crate::regs::Reg;
use crate::trace::{Reach, Role, SlotPlan};

/// One or two saves that a single instruction moves.
pub(super) struct Group {
    /// From the lower address up.
    members: Vec<Save>,
    kind: Kind,
    /// From the bottom of its area.
    offset: i64,
}

/// The top of the frame.
#[derive(Default)]
pub(super) struct SaveArea {
    /// From the top down.
    groups: Vec<Group>,
    pub(super) size: i64,
    pub(super) has_gap: bool,
    /// From its bottom to the saved FP and LR, where FP points.
    pub(super) record: i64,
    /// The bytes of the scalable saves below it.
    pub(super) scalable: i64,
}

impl AArch64 {
    /// Darwin's unwind tables describe only whole pairs.
    fn partner(&self, func: &Function, reg: Reg) -> Option<Reg> {
        let kinds = func.callee_saved.chunk_by(|&a, &b| Kind::of(a).0 == Kind::of(b).0);
        let pair =
            kinds.flat_map(|run| run.chunks(2)).find(|pair| self.saves_pairs && pair.contains(&reg))?;
        pair.iter().copied().find(|&other| other != reg)
    }

    pub(super) fn plan_saves(&mut self, ed: &mut Editor, modified: &[Reg]) -> Vec<Reg> {
        let mut saved = Vec::new();
        // The last general register that is saved for its partner's sake, and the last that is not saved.
        let (mut spare, mut unsaved) = (None, None);
        for &reg in &ed.callee_saved {
            let can_lend = |reg: &Reg| is_general(*reg) && !ed.is_reserved(*reg);
            let is_needed = |reg| modified.contains(&reg) || reg == BP && self.reserves_bp;
            if self.subtarget.user_reserved.contains(&reg) {
                saved.retain(|&other| other != reg);
            } else if is_needed(reg) || saved.contains(&reg) {
                let partner = self.partner(ed, reg).filter(|other| !saved.contains(other));
                spare = partner.filter(|other| !modified.contains(other)).filter(can_lend).or(spare);
                add_missing(&mut saved, partner.into_iter().chain([reg]));
            } else {
                unsaved = Some(reg).filter(can_lend).or(unsaved);
            }
        }

        let arguments = ed.frame.objects().filter(|object| object.fixed).map(|object| object.offset);
        let estimate = layout::estimate_size(ed, self) + bytes(&saved, false) + arguments.fold(0, i64::max);
        let has_scalable =
            bytes(&saved, true) != 0 || ed.frame.objects().any(|each| each.is_scalable() && each.size != 0);
        let limit = if has_bare_access(ed) { 0 } else { UNSCALED.max };
        add_missing(&mut saved, [FP, LR].into_iter().filter(|_| self.has_fp));
        let is_big = estimate > limit || has_scalable;
        self.has_frame |= is_big || !saved.is_empty();
        if is_big {
            if let (None, Some(reg)) =
                (spare, unsaved.filter(|&reg| !self.saves_pairs || self.partner(ed, reg).is_some()))
            {
                add_missing(&mut saved, self.partner(ed, reg).into_iter().chain([reg]));
                spare = Some(reg);
            }
            ed.frame_mut().spare_save = spare.filter(|&reg| !Usage::of(ed).uses(ed, reg));
            if ed.frame.spare_save.is_none() {
                let slot = ed.frame_mut().create_spill_slot(WORD, WORD);
                ed.frame_mut().emergency_slots.push(slot);
            }
        }
        let threshold = (!has_scalable).then_some(limit + 1);
        self.slots = SlotPlan { count: ed.frame.emergency_slots.len(), estimate, threshold };
        // LLVM makes room for a `d` register even where it saves the whole `q`.
        self.area.size = align_to(bytes(&saved, false), STACK_ALIGN);
        self.area.has_gap = self.area.size != bytes(&saved, false);
        ed.regs().widest(&saved).collect()
    }

    pub(super) fn group_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        let place = |&reg| {
            let kind = Kind::of(reg).0;
            let slot = ed.frame_mut().create_spill_slot(kind.size(), kind.size());
            let stack_id = scalable::STACK_IDS[usize::from(kind == Kind::Predicate)];
            ed.frame_mut()[slot].stack_id = kind.is_scalable().then(|| stack_id.into());
            Save { reg, slot, restored: true }
        };
        let saves: Vec<Save> = regs.iter().map(place).collect();
        let mut area =
            SaveArea { scalable: align_to(bytes(regs, true), STACK_ALIGN), ..std::mem::take(&mut self.area) };
        let (mut offsets, mut needs_padding) = ([area.size, area.scalable], area.has_gap);
        let mut rest = saves.iter().copied().peekable();
        while let Some(upper) = rest.next() {
            let kind = Kind::of(upper.reg).0;
            let offset = &mut offsets[usize::from(kind.is_scalable())];
            *offset &= -kind.size();
            let may_pair = !kind.is_scalable() && Reach::signed(7).contains(*offset / kind.size() - 2);
            // In a frame record, LR pairs only with FP.
            let lower = rest
                .next_if(|next| may_pair && Kind::of(next.reg).0 == kind && !(self.has_fp && next.reg == LR));
            *offset -= kind.size() * (1 + i64::from(lower.is_some()));
            let is_odd_word = lower.is_none() && kind.size() == WORD && *offset % STACK_ALIGN != 0;
            if is_odd_word && std::mem::take(&mut needs_padding) {
                *offset -= WORD;
                ed.frame_mut()[upper.slot].align = STACK_ALIGN;
                ed.frame_mut().max_align = ed.frame.max_align.max(STACK_ALIGN);
            }
            if self.has_fp && lower.unwrap_or(upper).reg == FP {
                area.record = *offset;
            }
            area.groups.push(Group {
                members: lower.into_iter().chain([upper]).collect(),
                kind,
                offset: *offset,
            });
        }
        self.area = area;
        saves
    }

    /// The offsets are from the bottom of the save area, until the prologue knows better.
    pub(super) fn emit_saves(&self, ed: &mut Editor, block: BlockId) {
        let spot = Spot::new(ed.code.start(block), Role::Prologue).staged(Stage::Setup);
        for group in self.area.groups.iter().rev() {
            let store = group.transfer(ed, "ST", |reg| Flags::kill_if(!is_argument(ed, reg)));
            ed.emit(&spot, store);
        }
    }

    pub(super) fn emit_restores(&self, ed: &mut Editor, block: BlockId) {
        let at = ed.code.before_terminators(block);
        let spot =
            Spot::new(at, Role::Epilogue).staged(Stage::Destroy).located(ed.code.debug_location_at(at));
        let (scalable, ordinary): (Vec<&Group>, Vec<_>) =
            self.area.groups.iter().partition(|group| group.kind.is_scalable());
        let rising = scalable.chunk_by(|a, b| a.kind == b.kind).flat_map(|run| run.iter().rev());
        for group in rising.chain(&ordinary) {
            let load = group.transfer(ed, "LD", |_| Flags::DEF);
            ed.emit(&spot, load);
        }
    }
}

impl Group {
    fn transfer(&self, func: &Function, verb: &str, flags: impl Fn(Reg) -> Flags) -> Inst {
        let (width, size) = (self.kind.letter(), self.kind.size());
        let opcode = match self.members.len() {
            _ if self.kind.is_scalable() => format!("{verb}R_{width}XI"),
            1 => format!("{verb}R{width}ui"),
            _ => format!("{verb}P{width}i"),
        };
        // Padding raises a slot's alignment, but not that of the access.
        let (action, preposition) = if verb == "LD" { ("load", "from") } else { ("store", "into") };
        let access =
            |save: &Save| format!("({action} (s{}) {preposition} {})", 8 * size, func.frame[save.slot]);
        let memory = self.members.iter().map(access).collect::<Vec<_>>().join(", ");
        let inst =
            self.members.iter().fold(Inst::new(opcode), |inst, save| inst.reg(save.reg, flags(save.reg)));
        inst.read(SP).imm(self.offset / size).memory(memory)
    }
}

fn bytes(regs: &[Reg], is_scalable: bool) -> i64 {
    regs.iter()
        .map(|&reg| Kind::of(reg).0)
        .filter(|kind| kind.is_scalable() == is_scalable)
        .map(Kind::size)
        .sum()
}

fn add_missing(saved: &mut Vec<Reg>, regs: impl IntoIterator<Item = Reg>) {
    for reg in regs {
        if !saved.contains(&reg) {
            saved.push(reg);
        }
    }
}

/// An instruction with no offset field needs a temporary however small the frame is.
fn has_bare_access(func: &Function) -> bool {
    let mut insts = func.code.all_insts().map(|id| &func.code[id]);
    insts.any(|inst| {
        let is_real = inst.frame_operands().next().is_some() && !super::tag_stores::is_loop(&inst.opcode);
        is_real && matches!(Form::of(&inst.opcode), Some(Form::Bare))
    })
}

fn is_argument(func: &Function, reg: Reg) -> bool {
    let arguments = func.header.get("liveins").items().unwrap_or_default();
    arguments
        .iter()
        .any(|argument| argument.get("reg").text().strip_prefix('$') == Some(func.regs().name(reg)))
}
