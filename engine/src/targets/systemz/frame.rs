//! SystemZ's callee saves, prologue and epilogue.
//!
//! Every caller leaves a save area at the bottom of its frame, with a place for each general
//! register. So one STMG saves them before SP moves, and one LMG restores them and SP together.
//! Offsets count from the top of that area, which is 160 bytes above SP on entry.

use super::opcodes::LONG;
use super::registers::{CC, FP, SP, is_general, low_word, r};
use super::{SAVE_AREA, STACK_ALIGN, SystemZ};
use crate::edit::{Aim, Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::unwind::cfi;
use crate::ids::{BlockId, ObjectId};
use crate::mir::{Flags, Function, Inst, Object, ObjectKind, Operand, Point, Register, Save};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::targets::probes::{Descent, Interval};
use crate::trace::Role;

/// The registers that can carry unnamed arguments. MIR does not say how many the named ones took.
const ARGUMENTS: [Reg; 5] = [r(2), r(3), r(4), r(5), r(6)];
const UNROLLED_PROBES: i64 = 2;

/// Callee saves.
impl SystemZ {
    pub(super) fn unnamed_arguments(&self) -> &'static [Reg] {
        if self.is_variadic { &ARGUMENTS } else { &[] }
    }

    /// Where a general register goes, from SP on entry.
    fn home_of(&self, reg: Reg) -> i64 {
        let subtarget = &self.subtarget;
        // Unnamed floating-point arguments need their places at the top.
        let moves_up = subtarget.packs_stack && (subtarget.is_soft_float || !self.is_variadic);
        let shift = if moves_up { 32 - 8 * i64::from(subtarget.has_back_chain) } else { 0 };
        8 * i64::from(reg.0) + shift
    }

    /// Where a frame keeps its caller's SP, from its own.
    pub(super) fn back_chain_home(&self) -> i64 {
        if self.subtarget.packs_stack { SAVE_AREA - 8 } else { 0 }
    }

    fn first_stored(&self, saved: impl IntoIterator<Item = Reg>) -> Option<Reg> {
        saved.into_iter().chain(self.unnamed_arguments().iter().copied()).filter(|&reg| is_general(reg)).min()
    }

    fn lowest_home(&self, saved: impl IntoIterator<Item = Reg>) -> i64 {
        self.first_stored(saved).map_or(SAVE_AREA, |reg| self.home_of(reg))
    }

    pub(super) fn assign_homes(&self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        let lowest_taken = self.lowest_home(regs.iter().copied());
        let mut next_float = if self.subtarget.packs_stack { lowest_taken } else { 0 };
        let place = |&reg| {
            let home = if is_general(reg) {
                self.home_of(reg)
            } else {
                next_float -= 8;
                next_float
            };
            Save { reg, slot: create_word(ed, ObjectKind::SpillSlot, home), restored: true }
        };
        regs.iter().map(place).collect()
    }

    pub(super) fn emit_saves(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = Spot::new(ed.code.start(block), Role::Prologue);
        let (general, floats) = split_saves(ed);
        let general: Vec<Reg> = general.iter().map(|save| save.reg).collect();
        if let Some(first) = self.first_stored(general.iter().copied()) {
            // An argument stays live past the store. Anything else becomes a live-in, and dies there.
            let mut dies = |reg: Reg| {
                let block = ed.block_mut(block);
                let is_live = block.has_live_in(reg) || block.has_live_in(low_word(reg));
                if !is_live {
                    block.add_live_in(reg);
                }
                !is_live
            };
            let ends = Inst::new("STMG").reg(first, Flags::kill_if(dies(first)));
            let store = ends.reg(SP, Flags::kill_if(dies(SP))).read(SP).imm(self.home_of(first));
            let between = general.iter().chain(self.unnamed_arguments()).filter(|&&reg| dies(reg));
            let store = between.fold(store, |store, &reg| store.implicit(reg, Flags::KILL));
            ed.emit(&spot, store);
        }
        floats.iter().try_for_each(|save| self.store(ed, &spot, save.reg, save.slot).map(drop))
    }

    pub(super) fn emit_restores(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = at_own_location(ed, &Spot::new(ed.code.before_terminators(block), Role::Epilogue));
        let (general, floats) = split_saves(ed);
        floats.iter().try_for_each(|save| self.load(ed, &spot, save.reg, save.slot).map(drop))?;
        if let [first, between @ .., _] = general.as_slice() {
            let load = Inst::new("LMG").def(first.reg).def(SP).read(self.base()).imm(self.home_of(first.reg));
            ed.emit(&spot, between.iter().fold(load, |load, save| load.implicit(save.reg, Flags::DEF)));
        }
        Ok(())
    }
}

/// Prologue and epilogue. SystemZ describes its frame whether or not anything will unwind it.
impl SystemZ {
    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (general, floats) = split_saves(ed);
        let size = ed.frame.size;
        let below = |ed: &Editor, count: usize| {
            Spot::new(
                ed.code.insts(block).nth(count).map_or(Point::End(block), Point::Before),
                Role::Prologue,
            )
        };
        let multiple_stores = usize::from(!general.is_empty());
        let (spot, below_floats) = (below(ed, multiple_stores), below(ed, multiple_stores + floats.len()));
        describe_saves(ed, &spot, &general);
        if size != 0 {
            let chained = self.subtarget.has_back_chain;
            if chained {
                ed.emit(&spot, Inst::new("LGR").def(r(1)).read(SP));
            }
            self.allocate(ed, &spot);
            if chained {
                let store = Inst::new("STG").kill(r(1)).read(SP).imm(self.back_chain_home());
                ed.emit(&spot, store.read(Register::None));
            }
        }
        if self.has_fp {
            ed.emit(&spot, Inst::new("LGR").def(FP).read(SP));
            cfi(ed, &spot, format_args!("def_cfa_register $r11d"));
            ed.code.blocks().skip(1).for_each(|other| ed.block_mut(other).add_live_in(FP));
        }
        describe_saves(ed, &below_floats, &floats);
        Ok(())
    }

    fn allocate(&self, ed: &mut Editor, spot: &Spot) {
        let (size, mut depth) = (ed.frame.size, SAVE_AREA);
        // The saves count as a probe, if SP ends up near enough to them.
        let touched = self.lowest_home(ed.frame.saves.iter().map(|save| save.reg));
        let probes = self.probes.filter(|interval| ed.frame.saves.is_empty() || touched + size >= interval.0);
        let probe = |step: i64| {
            let compare = Inst::new("CG").reg(r(0), Flags::UNDEF).read(SP).imm(step - 8).read(Register::None);
            compare.implicit(CC, Flags::DEF).memory("(volatile load (s64), align 1)")
        };
        let Descent { looped, steps } = probes.map_or(Descent { looped: 0, steps: vec![size] }, |interval| {
            interval.descent(size, UNROLLED_PROBES)
        });
        if let Some(Interval(step)) = probes.filter(|_| looped != 0) {
            depth += looped;
            ed.emit(spot, Inst::new("LGR").def(r(0)).read(SP));
            cfi(ed, spot, format_args!("def_cfa_register $r0d"));
            add(ed, spot, r(0), -looped);
            cfi(ed, spot, format_args!("def_cfa_offset {depth}"));
            let body = |ed: &mut Editor| {
                add(ed, spot, SP, -step);
                ed.emit_all(
                    spot,
                    [probe(step), Inst::new("CLGR").read(SP).read(r(0)).implicit(CC, Flags::DEF)],
                );
            };
            let while_higher = Inst::new("BRC").imm(14).imm(2).implicit(CC, Flags::empty());
            let part = ed.loop_part(spot, body, while_higher, Aim::Start);
            ed.add_loop([part]);
            cfi(ed, spot, format_args!("def_cfa_register $r15d"));
        }
        for step in steps {
            add(ed, spot, SP, -step);
            depth += step;
            cfi(ed, spot, format_args!("def_cfa_offset {depth}"));
            ed.emit_all(spot, probes.map(|_| probe(step)));
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let Some(exit) = ed.code.last_non_debug(block) else { return Ok(()) };
        let size = ed.frame.size;
        if split_saves(ed).0.is_empty() {
            add(ed, &Spot::above(ed, exit, Role::Epilogue), SP, size);
            return Ok(());
        }
        let load = ed.code.above(Point::Before(exit)).next().filter(|&id| ed.code[id].role == Role::Epilogue);
        let load = load.ok_or_else(|| Error::undefined("a return is its block's only terminator"))?;
        let offset = size + ed.code[load].offset_at(3)?;
        let near = offset.min(LONG.max & -STACK_ALIGN);
        add(ed, &Spot::above(ed, load, Role::Epilogue), self.base(), offset - near);
        ed.update(load, |inst| inst.operands[3] = Operand::Imm(near));
        Ok(())
    }
}

/// Adds a fixed doubleword, `home` bytes from SP on entry.
pub(super) fn create_word(ed: &mut Editor, kind: ObjectKind, home: i64) -> ObjectId {
    let offset = home - SAVE_AREA;
    ed.frame_mut().create(Object { fixed: true, kind, offset, size: 8, align: 8, ..Object::default() })
}

/// The spot with the debug location of whatever stands there.
pub(super) fn at_own_location(func: &Function, spot: &Spot) -> Spot {
    let below = func.code.below(spot.at).next();
    spot.located(below.map(|id| func.code[id].debug_location.clone()).unwrap_or_default())
}

/// The saves of general registers, and those of floating-point ones.
fn split_saves(func: &Function) -> (Vec<Save>, Vec<Save>) {
    func.frame.saves.iter().partition(|save| is_general(save.reg))
}

fn add(ed: &mut Editor, spot: &Spot, reg: Reg, mut amount: i64) {
    while amount != 0 {
        let part = amount.clamp(i32::MIN.into(), i64::from(i32::MAX) & -STACK_ALIGN);
        let opcode = if i16::try_from(part).is_ok() { "AGHI" } else { "AGFI" };
        ed.emit(spot, Inst::new(opcode).def(reg).read(reg).imm(part).implicit(CC, Flags::DEF | Flags::DEAD));
        amount -= part;
    }
}

fn describe_saves(ed: &mut Editor, spot: &Spot, saves: &[Save]) {
    for save in saves {
        let offset =
            ed.frame[save.slot].offset + if is_general(save.reg) { 0 } else { ed.frame.offset_adjustment };
        let name = ed.regs().name(save.reg);
        cfi(ed, spot, format_args!("offset ${name}, {offset}"));
    }
}
