//! RISC-V's prologue and epilogue.
//!
//! The callee saves are addressed from SP. If the frame is too big for that, SP comes down in two
//! parts: a first that keeps the saves within an immediate, and the rest once they are stored.

use super::bulk::{Means, split_saves};
use super::opcodes::IMMEDIATE;
use super::registers::{BP, FP, Float, GPR, SP};
use super::subtarget::Has;
use super::{RiscV, vector};
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::frame::lowering::{CallFrames, FrameLayout};
use crate::frame::unwind;
use crate::ids::{BlockId, InstId};
use crate::mir::{Function, Inst, Offset, Operand, Point, Save, Stage, Traits};
use crate::regs::Reg;
use crate::trace::Role;

impl RiscV {
    pub(super) fn has_fp(&self, func: &Function) -> bool {
        self.forces_fp || self.realigns(func) || func.frame.has_variable_sized || func.frame.address_taken
    }

    /// In a realigned frame FP is an unknown distance from the objects, so if SP moves too they need a third base.
    pub(super) fn has_bp(&self, func: &Function) -> bool {
        let sp_moves = func.frame.has_variable_sized
            || !self.reserves_call_frame(func) && func.frame.max_call_frame != Some(0);
        sp_moves && self.realigns(func)
    }

    /// How far SP comes down before the callee saves are stored.
    pub(super) fn first_adjustment(&self, func: &Function) -> i64 {
        let (size, align) = (self.padded_size(func), self.subtarget.stack_align);
        if IMMEDIATE.contains(size) || func.frame.saves.is_empty() || self.bulk.is_some() {
            return size;
        }
        // A shorter first part lets the saves compress, and is taken if the rest needs no more code for it.
        let costs_nothing = |first: &i64| {
            size <= 2047 + first || (4097 - align..=4094 + first).contains(&size) || size > 6144 - align
        };
        let compressible: &[i64] = match self.subtarget.is_64_bit {
            _ if !self.subtarget.has.contains(Has::COMPRESSED) => &[],
            true => &[496, 512],
            false => &[256],
        };
        compressible.iter().copied().find(costs_nothing).unwrap_or(2048 - align)
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (size, first, has_fp) = (self.padded_size(ed), self.first_adjustment(ed), self.has_fp(ed));
        let has_vectors = ed.frame.scalable.size != 0;
        if size == 0 && !ed.frame.adjusts_stack && !has_vectors {
            return Ok(());
        }
        let last_setup = ed.code.insts(block).take_while(|&id| ed.code[id].stage == Stage::Setup).last();
        let end = Spot::new(last_setup.map_or(ed.code.start(block), |id| ed.code.after(id)), Role::Prologue)
            .staged(Stage::Setup);
        let below_saves = above(ed, &end, vector::saves(ed).len());
        let (in_bulk, singles) = split_saves(ed);
        let above_saves = above(ed, &below_saves, singles.len());

        let push = ed.code.insts(block).next();
        self.push_shadow(ed, &end.moved(ed.code.start(block)));
        let done = self.fold_into_bulk(ed, push);
        if done != 0 {
            self.cfi(ed, &above_saves, format_args!("def_cfa_offset {done}"));
            self.describe_saves(ed, &above_saves, &in_bulk);
        }
        if first != done {
            self.allocate(ed, &above_saves, first - done, Some(first))?;
        }
        self.describe_saves(ed, &below_saves, &singles);
        if has_fp {
            self.add(
                ed,
                &below_saves,
                (FP.into(), SP),
                first - self.varargs_size,
                self.subtarget.stack_align,
            )?;
            self.cfi(ed, &below_saves, format_args!("def_cfa $x8, {}", self.varargs_size));
        }
        if first != size {
            self.allocate(ed, &below_saves, size - first, (!has_fp).then_some(size))?;
        }
        if has_vectors {
            self.allocate_vectors(ed, &below_saves)?;
            if !has_fp {
                self.describe_cfa_past_vectors(ed, &below_saves);
            }
            self.describe_vector_saves(ed, &end);
        }
        if self.realigns(ed) {
            realign(ed, &end);
            self.probe_after_realignment(ed, &end, size - first);
        }
        if self.has_bp(ed) {
            ed.emit(&end, Inst::new("ADDI").def(BP).read(SP).imm(0));
        }
        Ok(())
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (size, first, has_fp) = (self.padded_size(ed), self.first_adjustment(ed), self.has_fp(ed));
        let end = ed.code.before_terminators(block);
        let top = ed
            .code
            .above(end)
            .take_while(|&id| ed.code[id].stage == Stage::Destroy)
            .last()
            .map_or(end, Point::Before);
        let (in_bulk, singles) = split_saves(ed);
        let top = Spot::new(top, Role::Epilogue)
            .staged(Stage::Destroy)
            .located(ed.code.final_debug_location(block));
        let above_restores = below(ed, &top, vector::saves(ed).len());
        let below_restores = below(ed, &above_restores, singles.len());

        let (goes_by_fp, vectors) =
            (self.realigns(ed) || !self.reserves_call_frame(ed), ed.frame.scalable.size);
        if vectors != 0 && !goes_by_fp {
            self.move_sp(ed, &above_restores, Offset::scalable(vectors))?;
            self.cfi(ed, &above_restores, format_args!("def_cfa $x2, {first}"));
        }
        self.describe_vector_restores(ed, &above_restores);
        if goes_by_fp {
            self.add(
                ed,
                &above_restores,
                (SP.into(), FP),
                self.varargs_size - first,
                self.subtarget.stack_align,
            )?;
        } else {
            self.move_sp(ed, &above_restores, size - first)?;
        }
        if has_fp {
            self.cfi(ed, &above_restores, format_args!("def_cfa $x2, {first}"));
        } else if first != size {
            self.cfi(ed, &above_restores, format_args!("def_cfa_offset {first}"));
        }
        let means = self.bulk.map(|bulk| bulk.means);
        if means != Some(Means::Library) {
            self.describe_restores(ed, &below_restores, &singles);
        }
        let pop = ed.code.below(below_restores.at).next().filter(|_| means == Some(Means::PushPop));
        let left = self.fold_into_bulk(ed, pop);
        if first != left {
            self.move_sp(ed, &below_restores, first - left)?;
            self.cfi(ed, &below_restores, format_args!("def_cfa_offset {left}"));
        }
        // A later pass makes one instruction of a pop and a return.
        let mut end = below_restores;
        if let Some(below_pop) = pop.map(|id| end.moved(ed.code.after(id))) {
            let next = ed.code.below(below_pop.at).find(|&id| !ed.code[id].is(Traits::DEBUG));
            if next.is_none_or(|id| ed.code[id].opcode != "PseudoRET") {
                self.describe_restores(ed, &below_pop, &in_bulk);
                self.cfi(ed, &below_pop, format_args!("def_cfa_offset 0"));
                end = below_pop;
            }
        }
        self.pop_shadow(ed, &end);
        Ok(())
    }

    /// Has a push or pop move SP as far as it can. The result is how far the bulk save moves it in all.
    fn fold_into_bulk(&self, ed: &mut Editor, inst: Option<InstId>) -> i64 {
        let Some(bulk) = self.bulk else { return 0 };
        let extra = bulk.extra(ed.frame.size);
        if let Some(id) =
            inst.filter(|&id| extra != 0 && matches!(ed.code[id].opcode.as_str(), "CM_PUSH" | "CM_POP"))
        {
            ed.update(id, |inst| {
                inst.operands.iter_mut().skip(1).take(1).for_each(|bytes| *bytes = Operand::Imm(extra))
            });
        }
        bulk.size + extra
    }

    fn describe_saves(&self, ed: &mut Editor, spot: &Spot, saves: &[Save]) {
        for save in saves {
            let (name, offset) = (dwarf_name(ed, save.reg), ed.frame[save.slot].offset);
            self.cfi(ed, spot, format_args!("offset ${name}, {offset}"));
        }
    }

    fn describe_restores(&self, ed: &mut Editor, spot: &Spot, saves: &[Save]) {
        for save in saves {
            let name = dwarf_name(ed, save.reg);
            self.cfi(ed, spot, format_args!("restore ${name}"));
        }
    }

    pub(super) fn move_sp(&self, ed: &mut Editor, spot: &Spot, amount: impl Into<Offset>) -> Result<()> {
        self.add(ed, spot, (SP.into(), SP), amount, self.subtarget.stack_align)
    }

    pub(super) fn cfi(&self, ed: &mut Editor, spot: &Spot, directive: std::fmt::Arguments<'_>) {
        if self.needs_cfi {
            unwind::cfi(ed, spot, directive);
        }
    }
}

fn above(func: &Function, spot: &Spot, count: usize) -> Spot {
    spot.moved(func.code.above(spot.at).take(count).last().map_or(spot.at, Point::Before))
}

fn below(func: &Function, spot: &Spot, count: usize) -> Spot {
    spot.moved(func.code.below(spot.at).take(count).last().map_or(spot.at, |id| func.code.after(id)))
}

fn realign(ed: &mut Editor, spot: &Spot) {
    let align = ed.frame.max_align;
    if IMMEDIATE.contains(-align) {
        ed.emit(spot, Inst::new("ANDI").def(SP).read(SP).imm(-align));
    } else {
        let (shifted, bits) = (
            ed.create_virtual(GPR, "the stack pointer while it is realigned"),
            align.trailing_zeros().into(),
        );
        ed.emit(spot, Inst::new("SRLI").def(shifted).read(SP).imm(bits));
        ed.emit(spot, Inst::new("SLLI").def(SP).read(shifted).imm(bits));
    }
}

/// CFI holds a DWARF number, which llc prints as the register's narrowest floating-point view.
fn dwarf_name(func: &Function, reg: Reg) -> &'static str {
    func.regs().name(Float::of(reg).map_or(reg, |(_, number)| Float::Half.reg(number)))
}
