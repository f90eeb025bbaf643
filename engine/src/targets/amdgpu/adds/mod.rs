//! Folds a frame index into an add.
//!
//! Such an add wants `base + offset + other`, and has room for two of the three. If `other` is a constant, the
//! offset joins it. If not, a second add above makes `base + other`, and the offset takes the index's place. What
//! is then left may turn out to add nothing, and becomes a move.

mod scalar;
mod vector;

use super::elimination::Rewrite;
use crate::error::{Error, Result};
use crate::mir::{Flags, Inst, print};
use crate::regs::Reg;

const BASE: &str = "the frame's base, in one lane's bytes";

/// An add's operands, by their parts in the sum.
#[derive(Clone, Copy)]
struct Terms {
    result: Reg,
    /// The operand number of the frame index.
    index: usize,
    /// That of the other source.
    other: usize,
    /// The other source, if it is no register.
    constant: Option<i64>,
}

impl Terms {
    fn of(rewrite: &Rewrite<'_>) -> Result<Self> {
        let (inst, index) = (rewrite.inst(), rewrite.site.operand);
        let first = print::result_count(inst);
        let other = if index == first { first + 1 } else { first };
        let constant = match inst.operands.get(other).filter(|_| (first..first + 2).contains(&index)) {
            Some(source) if source.physical().is_some() => None,
            Some(source) if source.as_imm().is_some() => Some(inst.offset_at(other)?),
            _ => return Err(Error::unsupported(format_args!("this {} of a frame index", inst.opcode))),
        };
        Ok(Self { result: inst.reg_at(0)?.0, index, other, constant })
    }

    /// The operand number of the source that comes second.
    fn second(self) -> usize {
        self.index.max(self.other)
    }
}

fn renamable(mut inst: Inst) -> Inst {
    inst.regs_mut().take(1).for_each(|result| result.flags |= Flags::RENAMABLE);
    inst
}
