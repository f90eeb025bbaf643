//! The part of a RISC-V frame that holds vectors, and the saves of vector registers.
//!
//! One register takes 8 scalable bytes. With FP as the locals' base the area lies below the locals, and otherwise
//! between them and the saves: either way, no scalable bytes separate the locals from their base.

use smol_str::{SmolStr, format_smolstr};

use super::RiscV;
use super::registers::SP;
use crate::edit::{Editor, Spot};
use crate::frame::lowering::FrameLayout;
use crate::frame::saves::Usage;
use crate::frame::unwind::{Expression, PLUS, TIMES, cfi};
use crate::ids::ObjectId;
use crate::mir::{Function, Inst, Offset, Save, align_to};
use crate::regs::{Reg, RegFile};

pub(super) const STACK_ID: &str = "scalable-vector";
pub(super) const REGISTER_BYTES: i64 = 8;
pub(super) const DWARF_VLENB: u16 = 7202;
const DWARF_V0: u16 = 96;
const LEAST_ALIGN: i64 = 16;

/// Consecutive vector registers.
#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) first: u16,
    pub(super) count: u16,
}

impl Group {
    /// Of a register such as `v8`, `v8m2` or `v8_v9_v10`.
    pub(super) fn of(file: &RegFile, reg: Reg) -> Option<Self> {
        let first = file.name(reg).strip_prefix('v')?.split(['m', '_']).next()?.parse().ok()?;
        Some(Self { first, count: file.units(reg).len() as u16 })
    }

    pub(super) fn register(self, file: &RegFile) -> Option<Reg> {
        let Self { first, count } = self;
        file.find(&if count == 1 { format!("v{first}") } else { format!("v{first}m{count}") })
    }

    pub(super) fn store(self) -> Inst {
        Inst::new(format_smolstr!("VS{}R_V", self.count))
    }

    pub(super) fn load(self) -> Inst {
        Inst::new(format_smolstr!("VL{}RE8_V", self.count))
    }

    fn members(self) -> impl Iterator<Item = u16> {
        self.first..self.first + self.count
    }
}

/// Whether it is a vector instruction, none of which has a field for an offset.
pub(super) fn takes_bare_address(opcode: &str) -> bool {
    let is_whole = matches!(opcode.as_bytes(), [b'V', b'S' | b'L', b'1' | b'2' | b'4' | b'8', b'R', ..]);
    is_whole || opcode.starts_with("PseudoV")
}

/// What the vector convention preserves, or an interrupt handler if `all`.
pub(super) fn callee_saved(file: &RegFile, all: bool) -> impl Iterator<Item = Reg> {
    let groups = [1, 2, 4, 8]
        .into_iter()
        .flat_map(|count| (0..32).step_by(count.into()).map(move |first| Group { first, count }));
    let is_kept = move |group: &Group| all || group.members().all(|number| matches!(number, 1..8 | 24..));
    groups.filter(is_kept).filter_map(|group| group.register(file))
}

/// The vector saves, in the largest groups that are wholly overwritten. LLVM looks only for writes of the very
/// registers that the convention lists.
pub(super) fn choose_saves(func: &Function) -> Vec<Reg> {
    let file = func.regs();
    let listed: Vec<Reg> =
        func.callee_saved.iter().copied().filter(|&reg| Group::of(file, reg).is_some()).collect();
    if listed.is_empty() {
        return listed;
    }
    let insts = func.code.all_insts().flat_map(|id| func.code[id].members());
    let written =
        insts.flat_map(Inst::physical_regs).filter(|(reg, each)| each.is_def() && listed.contains(reg));
    let usage = Usage::of(func);
    let clobbered = listed.iter().copied().filter(|&reg| usage.clobbers(func, reg));
    let lost = file.units_of(written.map(|(reg, _)| reg).chain(clobbered));
    let whole: Vec<Reg> = listed.iter().copied().filter(|&reg| lost.covers(file.units(reg))).collect();
    file.widest(&whole).collect()
}

pub(super) fn saves(func: &Function) -> Vec<Save> {
    func.frame.saves.iter().copied().filter(|save| func.frame[save.slot].is_scalable()).collect()
}

/// An address takes one temporary unless the instruction has a result to lend, and one more to scale the length.
pub(super) fn slots_wanted(func: &Function) -> usize {
    let wanted = |inst: &Inst| {
        let is_scaled = usize::from(func.frame[inst.frame_operands().next()?.1].is_scalable());
        (inst.opcode == "ADDI")
            .then_some(is_scaled)
            .or(takes_bare_address(&inst.opcode).then_some(1 + is_scaled))
    };
    func.code.all_insts().filter_map(|id| wanted(&func.code[id])).max().unwrap_or(0)
}

impl RiscV {
    pub(super) fn lay_out_vectors(&mut self, ed: &mut Editor) {
        let saved: Vec<ObjectId> = saves(ed).iter().map(|save| save.slot).collect();
        let frame = ed.frame_mut();
        let others = frame.ids().filter(|id| frame[*id].is_scalable() && !saved.contains(id));
        let objects: Vec<ObjectId> = saved.iter().copied().chain(others).collect();
        let (mut size, mut align) = (0, LEAST_ALIGN);
        for &id in &objects {
            let object = &mut frame[id];
            size = align_to(size + object.size.max(REGISTER_BYTES), object.align.max(REGISTER_BYTES));
            (object.offset, align) = (-size, align.max(object.align));
        }
        // The padding goes on top. The longer the vectors are known to be, the less it takes.
        let least_vscale = (self.subtarget.vector_bits.start() / 64).max(1);
        frame.scalable.size = align_to(size, (align / least_vscale).max(1));
        let padding = frame.scalable.size - size;
        objects.iter().for_each(|&id| frame[id].offset -= padding);
        frame.max_align = frame.max_align.max(align);
        self.vector_align = align;
    }

    /// The bytes of the frame above the locals.
    fn above_locals(&self, func: &Function) -> i64 {
        let slots = func.frame.saves.iter().map(|save| &func.frame[save.slot]);
        let singles: i64 = slots.filter(|slot| !slot.fixed && slot.is_on_stack()).map(|slot| slot.size).sum();
        singles + self.bulk.map_or(0, |bulk| bulk.size) + self.varargs_size
    }

    /// From SP to the bottom of an area that lies above the locals.
    pub(super) fn below_vectors(&self, func: &Function) -> i64 {
        align_to(func.frame.size - self.above_locals(func), self.vector_align)
    }

    fn has_vectors_above_locals(&self, func: &Function) -> bool {
        func.frame.scalable.size != 0 && (!self.has_fp(func) || self.realigns(func))
    }

    /// The frame's fixed size, with the padding that aligns such an area.
    pub(super) fn padded_size(&self, func: &Function) -> i64 {
        match self.has_vectors_above_locals(func) {
            true => align_to(self.below_vectors(func) + self.above_locals(func), self.subtarget.stack_align),
            false => func.frame.size,
        }
    }

    pub(super) fn vectors_top(&self, func: &Function) -> i64 {
        -if self.has_vectors_above_locals(func) { self.above_locals(func) } else { func.frame.size }
    }

    pub(super) fn describe_cfa_past_vectors(&self, ed: &mut Editor, spot: &Spot) {
        let depth = Offset::new(self.padded_size(ed), ed.frame.scalable.size);
        let rule = plus(Expression::default().register(SP.0, 0), depth).gives_cfa();
        self.cfi(ed, spot, format_args!("{rule}"));
    }

    pub(super) fn describe_vector_saves(&self, ed: &mut Editor, spot: &Spot) {
        let top = self.padded_size(ed) - if self.has_fp(ed) { 0 } else { self.below_vectors(ed) };
        for (number, offset) in saved_members(ed).into_iter().filter(|_| self.needs_cfi) {
            let rule = plus(Expression::default(), Offset::new(-top, offset)).locates(DWARF_V0 + number);
            cfi(ed, spot, format_args!("{rule}"));
        }
    }

    pub(super) fn describe_vector_restores(&self, ed: &mut Editor, spot: &Spot) {
        for (number, _) in saved_members(ed) {
            self.cfi(ed, spot, format_args!("restore $v{number}"));
        }
    }
}

/// The number and the offset of each single register that is saved.
fn saved_members(func: &Function) -> Vec<(u16, i64)> {
    let members = |save: Save| {
        let offsets = (func.frame[save.slot].offset..).step_by(REGISTER_BYTES as usize);
        Some(Group::of(func.regs(), save.reg)?.members().zip(offsets))
    };
    saves(func).into_iter().filter_map(members).flatten().collect()
}

fn plus(start: Expression, offset: Offset) -> Expression {
    let fixed = if offset.fixed == 0 { start } else { start.constant(offset.fixed).then(PLUS) };
    fixed.constant(offset.scalable / REGISTER_BYTES).register(DWARF_VLENB, 0).then(TIMES).then(PLUS)
}

/// A memory operand for a whole group, made from one for any other size.
pub(super) fn resized(memory: &str, group: Group) -> SmolStr {
    let (Some((verb, _)), Some((_, place))) = (memory.split_once(" ("), memory.split_once(") ")) else {
        return memory.into();
    };
    let place = place.trim_end_matches(')').split(',').next().unwrap_or_default();
    let align = if group.count == 1 { "" } else { ", align 8" };
    format_smolstr!("{verb} (<vscale x 1 x s{}>) {place}{align})", 64 * group.count)
}
