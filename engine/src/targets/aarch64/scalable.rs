//! The part of an AArch64 frame that holds SVE's vectors and predicates. It lies just below the ordinary saves,
//! with its own saves on top.

use super::registers::{Kind, dwarf_number};
use super::{AArch64, STACK_ALIGN};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::unwind::{Expression, MINUS, PLUS, TIMES, cfi};
use crate::ids::ObjectId;
use crate::mir::{Function, Offset, Save, align_to};
use crate::regs::Reg;

pub(super) const STACK_IDS: [&str; 2] = ["scalable-vector", "scalable-predicate-vector"];
pub(super) const VECTOR_BYTES: i64 = 16;
pub(super) const PREDICATE_BYTES: i64 = 2;
/// The register that counts a vector's doublewords, and so stands for a predicate's bytes.
pub(super) const DWARF_VG: u16 = 46;
/// The architecture's limit.
const LARGEST_VSCALE: i64 = 16;

pub(super) fn at_most(offset: Offset) -> i64 {
    offset.fixed + offset.scalable * LARGEST_VSCALE
}

pub(super) fn lay_out(ed: &mut Editor) -> Result<()> {
    let frame = ed.frame_mut();
    let saves: Vec<ObjectId> = frame.saves.iter().map(|save| save.slot).collect();
    let others = frame.ids().filter(|id| !saves.contains(id) && Some(*id) != frame.protector);
    let locals: Vec<ObjectId> = frame.protector.into_iter().chain(others).collect();
    let mut size = 0;
    for part in [saves, locals] {
        for id in part {
            let object = &mut frame[id];
            if object.is_scalable() && object.align > STACK_ALIGN {
                return Err(Error::fatal("Alignment of scalable vectors > 16 bytes is not yet supported"));
            } else if object.is_scalable() {
                size = align_to(size + object.size, object.align);
                object.offset = -size;
            }
        }
        size = align_to(size, STACK_ALIGN);
    }
    frame.scalable.size = size;
    Ok(())
}

/// Unwinders know only the low halves that the ordinary convention preserves, so only those are described.
fn described_saves(func: &Function) -> Vec<(Save, u16)> {
    let number = |save: &Save| match Kind::of(save.reg) {
        (Kind::Vector, number @ 8..16) => Some((*save, number)),
        _ => None,
    };
    func.frame.saves.iter().filter_map(number).collect()
}

impl AArch64 {
    pub(super) fn describe_scalable_saves(&self, ed: &mut Editor, spot: &Spot) {
        for (save, _) in described_saves(ed) {
            let start = plus_scalable(Expression::default(), ed.frame[save.slot].offset);
            let rule = match self.area.size {
                0 => start,
                above @ ..32 => start.literal(above as u8).then(MINUS),
                above => start.constant(-above).then(PLUS),
            };
            cfi(ed, spot, format_args!("{}", rule.locates(dwarf_number(save.reg))));
        }
    }
}

pub(super) fn describe_restores(ed: &mut Editor, spot: &Spot) {
    for (_, number) in described_saves(ed) {
        cfi(ed, spot, format_args!("restore $z{number}"));
    }
}

pub(super) fn cfa_rule(reg: Reg, depth: Offset) -> String {
    plus_scalable(Expression::default().register(dwarf_number(reg), depth.fixed), depth.scalable).gives_cfa()
}

fn plus_scalable(start: Expression, bytes: i64) -> Expression {
    let length = start.register(DWARF_VG, 0);
    let both = match bytes / PREDICATE_BYTES {
        count @ 0..32 => length.literal(count as u8),
        count => length.constant(count),
    };
    both.then(TIMES).then(PLUS)
}
