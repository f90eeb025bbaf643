//! The scalar and vector units.

use super::{Amdgpu, Effect, Term, View, word};
use crate::check::semantics::members;

/// What a kernel's prologue uses to find its scratch memory. No address depends on the values.
const SCRATCH_SETUP: [&str; 5] =
    ["S_GETPC_B64", "S_GETPC_B64_pseudo", "S_LOAD_DWORDX2_IMM", "S_LOAD_DWORDX4_IMM", "S_MOV_B32"];

fn word_mask(view: View<'_>, at: usize) -> Option<i64> {
    Some((view.imm(at)? as i32).into())
}

impl Amdgpu {
    pub(super) fn scalar(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let source = |at| word(view, at);
        let set = |value| Some(Effect::Set(view.reg(0)?, value));
        let plain = |value| Some(vec![set(value)?]);
        let flagged = |value| Some(vec![Effect::Set(self.scc, Term::Garbage), set(value)?]);
        let switch = |mask| {
            let mut effects = flagged(self.exec.into()).filter(|_| view.imm(1) == Some(-1))?;
            effects.push(Effect::Set(self.exec, mask));
            Some(effects)
        };
        match view.opcode() {
            opcode if self.is_kernel && SCRATCH_SETUP.contains(&opcode) => {
                plain(source(1).filter(|_| opcode == "S_MOV_B32").unwrap_or(Term::Garbage))
            }
            "S_SETREG_B32" if self.is_kernel => Some(Vec::new()),
            "S_MOV_B32" | "S_MOVK_I32" => plain(source(1)?),
            "S_MOV_B64" => plain(view.term(1)?),
            "S_ADD_I32" | "S_ADD_U32" => {
                let sum = source(1)? + source(2)?;
                Some(vec![Effect::Set(self.scc, Term::Carry(sum.clone().into())), set(sum)?])
            }
            "S_ADDC_U32" => flagged(source(1)? + source(2)? + Term::FromFlag(self.scc)),
            "S_SUB_I32" | "S_SUB_U32" => flagged(source(1)? - source(2)?),
            "S_CSELECT_B32" | "S_CSELECT_B64" if (view.imm(1), view.imm(2)) == (Some(1), Some(0)) => {
                plain(Term::FromFlag(self.scc))
            }
            "S_SETPC_B64_return" => Some(Vec::new()),
            "S_MUL_I32" => plain(source(1)?.times(source(2)?)),
            "S_AND_B32" => flagged(source(1)?.masked(word_mask(view, 2)?).unwrap_or(Term::Garbage)),
            "S_LSHL_B32" => flagged(source(1)?.shifted_left(view.imm(2)?)?),
            "S_LSHR_B32" => flagged(source(1)?.shifted_right(view.imm(2)?)?),
            "S_NOT_B32" | "S_NOT_B64" => flagged(Term::Not(view.term(1)?.into())),
            "S_BITSET0_B32" => {
                plain(source(2)?.masked(-2).filter(|_| view.imm(1) == Some(0)).unwrap_or(Term::Garbage))
            }
            "S_BITCMP1_B32" if view.imm(1) == Some(0) => {
                let low_bit = source(0)? - source(0)?.masked(-2)?;
                Some(vec![Effect::Set(self.scc, Term::ToFlag(low_bit.into()))])
            }
            "S_OR_SAVEEXEC_B32" | "S_OR_SAVEEXEC_B64" => switch(Term::Const(-1)),
            "S_XOR_SAVEEXEC_B32" | "S_XOR_SAVEEXEC_B64" => switch(Term::Not(Box::new(self.exec.into()))),
            _ => None,
        }
    }

    pub(super) fn vector(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (source, result) = (|at| word(view, at), view.reg(0)?);
        let lane = || usize::try_from(view.imm(2)?).ok().filter(|&lane| lane < 64);
        let carrying = |carry, sum: Term| {
            let out = Term::Carry(Term::FirstActiveLane(sum.clone().into()).into());
            Some(vec![Effect::Set(carry, out), Effect::Set(result, sum)])
        };
        // LLVM 10 names some opcodes after their encoding.
        let opcode = view.opcode().trim_end_matches("_vi").trim_end_matches("_gfx6_gfx7");
        let value = match opcode.strip_suffix("_e32").or(opcode.strip_suffix("_e64")).unwrap_or(opcode) {
            "COPY" | "V_MOV_B64" => return self.copy(view),
            "V_MOV_B32" | "V_ACCVGPR_READ_B32" | "V_ACCVGPR_WRITE_B32" | "V_ACCVGPR_MOV_B32" => source(1)?,
            "V_ADD_CO_U32" | "V_ADD_I32" if opcode.ends_with("_e32") => {
                return carrying(self.vcc, source(1)? + source(2)?);
            }
            "V_ADD_CO_U32" | "V_ADD_I32" if view.imm(4) == Some(0) => {
                return carrying(view.reg(1)?, source(2)? + source(3)?);
            }
            "V_ADD_U32" if view.imm(3).is_none_or(|clamp| clamp == 0) => source(1)? + source(2)?,
            "V_LSHRREV_B32" => source(2)?.shifted_right(view.imm(1)?)?,
            "V_MAD_U32_U24" => source(1)?.times(source(2)?) + source(3)?,
            "V_READFIRSTLANE_B32" => Term::FirstActiveLane(source(1)?.into()),
            "V_READLANE_B32" | "SI_RESTORE_S32_FROM_VGPR" => Term::Lane(view.reg(1)?, lane()?),
            "V_WRITELANE_B32" | "SI_SPILL_S32_TO_VGPR" => {
                return Some(vec![Effect::SetLane(result, lane()?, source(1)?)]);
            }
            _ => return None,
        };
        Some(vec![Effect::Set(result, value)])
    }

    fn copy(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (regs, to, from) = (view.func.regs(), view.reg(0)?, view.reg(1)?);
        let is_vector = |reg| self.vectors.overlaps(regs.units(reg));
        if from == self.scc && to != from {
            return Some(vec![Effect::Set(to, Term::FromFlag(from))]);
        }
        if is_vector(from) && !is_vector(to) {
            return Some(vec![Effect::Set(to, Term::FirstActiveLane(Box::new(from.into())))]);
        }
        let (targets, sources) = (members(regs, to), members(regs, from));
        Some(if targets.len() == sources.len() {
            targets.into_iter().zip(sources).map(|(to, from)| Effect::Set(to, from.into())).collect()
        } else {
            vec![Effect::Set(to, from.into())]
        })
    }
}
