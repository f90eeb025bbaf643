//! AArch64's prologue and epilogue.
//!
//! A small frame moves SP once, and its saves reach over the locals. Any other moves SP twice: past
//! the saves, by writeback in the first store, and then past the locals. Scalable saves take a move in between.

use smol_str::format_smolstr;

use super::arithmetic::{Addition, describe_cfa};
use super::probing::Allocation;
use super::registers::{BP, FP, GPR64, Kind, SP, dwarf_name};
use super::{AArch64, STACK_ALIGN, Unwinding, scalable, tag_stores};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::unwind::cfi;
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Offset, Operand, Point, Save, Stage};
use crate::trace::{Reach, Role};

/// The bytes below SP that a leaf may use without moving it.
const RED_ZONE: i64 = 128;
/// The first offset that a pair of saves cannot reach.
const PAIR_LIMIT: i64 = 512;

impl AArch64 {
    /// The fixed bytes of the frame below the saves.
    fn locals(&self, func: &Function) -> i64 {
        func.frame.size - self.area.size
    }

    /// How many of those SP stays above.
    pub(super) fn red_zone(&self, func: &Function) -> Option<i64> {
        let allowed =
            self.allows_red_zone && !func.frame.has_calls && !self.has_fp && func.frame.scalable.size == 0;
        Some(self.locals(func)).filter(|&locals| allowed && locals <= RED_ZONE)
    }

    fn moves_sp_once(&self, func: &Function) -> bool {
        let is_fixed = !func.frame.has_variable_sized && !self.realigns && func.frame.scalable.size == 0;
        is_fixed && self.locals(func) != 0 && func.frame.size < PAIR_LIMIT && self.red_zone(func).is_none()
    }

    /// Forcing realignment changes nothing unless some object wants it.
    fn rounds_sp(&self, func: &Function) -> bool {
        self.realigns && func.frame.max_align > STACK_ALIGN && self.locals(func) != 0
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let (size, locals) = (ed.frame.size, self.locals(ed));
        let all: Vec<InstId> =
            ed.code.insts(block).take_while(|&id| ed.code[id].role == Role::Prologue).collect();
        let stores = ordinary(ed, &all);
        let top = Spot::new(ed.code.start(block), Role::Prologue).staged(Stage::Setup);
        let [below, end] =
            [stores, &all].map(|run| top.moved(run.last().map_or(top.at, |&id| ed.code.after(id))));
        let is_async = self.unwinding == Unwinding::AtAnyPoint;
        require_unflagged(ed, ed.code.below(end.at).next(), Stage::Setup)?;
        self.guard_return_address(ed, &top)?;
        if self.is_tagged && self.unwinding != Unwinding::Never {
            ed.emit(&top, Inst::new("EMITMTETAGGED"));
        }
        if !self.has_frame {
            if size != 0 && self.red_zone(ed).is_none() {
                Addition::of_sp(-size).emit(ed, &top);
                if self.unwinding != Unwinding::Never {
                    cfi(ed, &top, format_args!("def_cfa_offset <mcsymbol >{size}"));
                }
            }
            return Ok(());
        }

        let once = self.moves_sp_once(ed);
        if once {
            Addition::of_sp(-size).described(is_async, 0).emit(ed, &top);
            reach_over(ed, stores, locals);
        } else if let Some(&first) = stores.first() {
            if !write_back(ed, first, "pre", -self.area.size) {
                Addition::of_sp(-self.area.size).described(is_async, 0).emit(ed, &top);
            } else if is_async {
                cfi(ed, &top.moved(ed.code.after(first)), format_args!("def_cfa_offset {}", self.area.size));
            }
        }
        if self.has_fp {
            Addition::new(FP, SP, self.area.record + if once { locals } else { 0 }).emit(ed, &below);
        }
        if is_async {
            self.describe_frame(ed, &below, None);
        }
        if !once && self.red_zone(ed).is_none() {
            self.allocate_below_saves(ed, &below, &end)?;
        }
        if self.has_bp(ed) {
            Addition::new(BP, SP, 0).emit(ed, &end.staged(Stage::Body));
        }
        if self.unwinding == Unwinding::AtCalls {
            self.describe_frame(ed, &end, Some(Offset::new(size, ed.frame.scalable.size)));
            self.describe_scalable_saves(ed, &end);
        }
        Ok(())
    }

    /// Any scalable saves are stored between the two spots.
    fn allocate_below_saves(&self, ed: &mut Editor, above: &Spot, below: &Spot) -> Result<()> {
        let (saves, is_followed) = (Offset::scalable(self.area.scalable), ed.frame.has_variable_sized);
        let (size, depth) =
            (Offset::new(self.locals(ed), ed.frame.scalable.size) - saves, self.area.size.into());
        let first = Allocation {
            size: saves,
            depth,
            rounds: false,
            is_followed: is_followed || size != Offset::ZERO,
        };
        self.allocate(ed, above, first)?;
        if self.unwinding == Unwinding::AtAnyPoint {
            self.describe_scalable_saves(ed, below);
        }
        self.allocate(
            ed,
            below,
            Allocation { size, depth: depth + saves, rounds: self.rounds_sp(ed), is_followed },
        )
    }

    /// `size` is given if SP's moves have not been described one by one.
    fn describe_frame(&self, ed: &mut Editor, spot: &Spot, size: Option<Offset>) {
        if self.has_fp {
            cfi(ed, spot, format_args!("def_cfa $w29, {}", self.area.size - self.area.record));
        } else if let Some(size) = size {
            describe_cfa(ed, spot, SP, size, false);
        }
        for save in ordinary_saves(ed) {
            let offset = ed.frame[save.slot].offset;
            cfi(ed, spot, format_args!("offset ${}, {offset}", dwarf_name(save.reg)));
        }
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let end = ed.code.before_terminators(block);
        let all: Vec<InstId> =
            ed.code.above(end).take_while(|&id| ed.code[id].role == Role::Epilogue).collect();
        let loads = ordinary(ed, &all);
        let below = Spot::new(end, Role::Epilogue)
            .staged(Stage::Destroy)
            .located(ed.code.final_debug_location(block));
        let [above, top] =
            [loads, &all].map(|run| below.moved(run.last().map_or(end, |&id| Point::Before(id))));
        let (size, is_async) = (ed.frame.size, self.unwinding == Unwinding::AtAnyPoint);

        require_unflagged(ed, ed.code.above(top.at).next(), Stage::Destroy)?;
        // A store of tags may take over a move of SP that follows it.
        let once = self.moves_sp_once(ed) && !tag_stores::stands_above(ed, top.at);
        if !once && self.red_zone(ed).is_none() {
            self.free_below_saves(ed, &top, &above);
        }
        if is_async && self.has_fp {
            cfi(ed, &above, format_args!("def_cfa $wsp, {}", if once { size } else { self.area.size }));
        }
        if once {
            reach_over(ed, loads, self.locals(ed));
            Addition::of_sp(size).described(is_async, size).emit(ed, &below);
        } else if let Some(&last) = loads.first() {
            if write_back(ed, last, "post", self.area.size) {
                ed.update(last, |inst| inst.debug_location = below.debug_location.clone());
                is_async.then(|| cfi(ed, &below, format_args!("def_cfa_offset 0")));
            } else {
                Addition::of_sp(self.area.size).described(is_async, self.area.size).emit(ed, &below);
            }
        }
        self.pop_shadow(ed, &below);
        for save in ordinary_saves(ed).iter().filter(|_| is_async) {
            cfi(ed, &below, format_args!("restore ${}", dwarf_name(save.reg)));
        }
        self.authenticate(ed, &below);
        Ok(())
    }

    /// Any scalable saves are reloaded between the two spots.
    fn free_below_saves(&self, ed: &mut Editor, above: &Spot, below: &Spot) {
        let (is_async, saves) =
            (self.unwinding == Unwinding::AtAnyPoint, Offset::scalable(self.area.scalable));
        let mut depth = Offset::new(ed.frame.size, ed.frame.scalable.size);
        let mut free = |ed: &mut Editor, spot: &Spot, bytes: Offset| {
            Addition::of_sp(bytes).described(is_async && !self.has_fp, depth).emit(ed, spot);
            depth = depth - bytes;
        };
        let (locals, scalable_locals) =
            (self.locals(ed).into(), Offset::scalable(ed.frame.scalable.size) - saves);
        let goes_by_fp = ed.frame.has_variable_sized || self.rounds_sp(ed);
        match (goes_by_fp, saves == Offset::ZERO) {
            (true, true) => {}
            (true, false) => {
                // SP must not rise above the saves on the way.
                let base = if self.area.record == 0 {
                    FP.into()
                } else {
                    ed.create_virtual(GPR64, "the top of the vectors")
                };
                Addition::new(base, FP, -self.area.record).emit(ed, above);
                Addition::new(SP, base, -saves).emit(ed, above);
            }
            (false, true) => [scalable_locals, locals].into_iter().for_each(|bytes| free(ed, above, bytes)),
            (false, false) => {
                free(ed, above, scalable_locals + locals);
                free(ed, below, saves);
            }
        }
        is_async.then(|| scalable::describe_restores(ed, below));
        goes_by_fp.then(|| Addition::new(SP, FP, -self.area.record).emit(ed, below));
    }
}

fn ordinary_saves(func: &Function) -> Vec<Save> {
    func.frame.saves.iter().copied().filter(|save| func.frame[save.slot].is_on_stack()).collect()
}

fn kind_moved(inst: &Inst) -> Kind {
    inst.physical_regs().next().map_or(Kind::General, |(reg, _)| Kind::of(reg).0)
}

/// The first of these transfers, up to one that moves a scalable register.
fn ordinary<'a>(func: &Function, transfers: &'a [InstId]) -> &'a [InstId] {
    &transfers[..transfers.partition_point(|&id| !kind_moved(&func.code[id]).is_scalable())]
}

/// LLVM finds its saves and restores by their flag, and would take a flagged neighbour for one.
fn require_unflagged(func: &Function, neighbour: Option<InstId>, stage: Stage) -> Result<()> {
    let flagged = neighbour.map(|id| &func.code[id]).filter(|inst| inst.stage == stage);
    flagged.map_or(Ok(()), |inst| {
        Err(Error::unsupported("the input's own `frame-setup` or `frame-destroy` code on AArch64")
            .at(inst.location))
    })
}

/// Moves the offsets of saves or restores up by the locals that lie below them.
fn reach_over(ed: &mut Editor, transfers: &[InstId], locals: i64) {
    for &id in transfers {
        ed.update(id, |inst| {
            let unit = kind_moved(inst).size();
            if let Some(Operand::Imm(offset)) = inst.operands.last_mut() {
                *offset += locals / unit;
            }
        });
    }
}

/// Makes the transfer at the bottom of the save area move SP too, `when` it does its work. False if it cannot.
fn write_back(ed: &mut Editor, id: InstId, when: &str, amount: i64) -> bool {
    let inst = &ed.code[id];
    // Only a pair's offset is scaled.
    let reach = if inst.opcode.ends_with("ui") {
        Reach::signed(9)
    } else {
        Reach::signed(7).scaled(kind_moved(inst).size())
    };
    let can = reach.contains(amount) && inst.operands.last() == Some(&Operand::Imm(0));
    if can {
        ed.update(id, |inst| {
            inst.opcode = format_smolstr!("{}{when}", inst.opcode.trim_end_matches(['u', 'i'])).into();
            inst.operands.pop();
            inst.operands.push(Operand::Imm(amount / reach.multiple));
            inst.operands.insert(0, Operand::reg(SP, Flags::DEF | Flags::EARLY_CLOBBER));
        });
    }
    can
}
