//! Scratch memory: buffer and flat accesses, and the spill pseudos.

use super::{Amdgpu, Effect, Term, View, word};
use crate::check::semantics::{SlotPart, members};

const WORD: i64 = 4;

/// The endings of flat scratch opcodes, and how many registers make up the address with each.
const FLAT_FORMS: [(&str, usize); 4] = [("_SADDR", 1), ("_SVS", 2), ("_ST", 0), ("", 1)];

impl Amdgpu {
    /// Takes a load or store of scratch memory apart, into its family, its address and the operands of that.
    pub(super) fn access<'a>(&self, view: View<'a>) -> Option<(&'a str, Term, Vec<usize>)> {
        // The ending of an access to half a register says nothing about its address.
        let opcode = view.opcode().trim_end_matches("_t16");
        if opcode.starts_with("SCRATCH_") {
            let (family, count) =
                FLAT_FORMS.iter().find_map(|&(ending, count)| Some((opcode.strip_suffix(ending)?, count)))?;
            let operands: Vec<usize> = (1..=count + 1).collect();
            let address = operands.iter().try_fold(Term::Const(0), |sum, &at| Some(sum + word(view, at)?))?;
            return Some((family, address, operands));
        }
        opcode.starts_with("BUFFER_").then_some(())?;
        let (family, mut operands, own) = match opcode.strip_suffix("_OFFEN") {
            Some(family) => (family, vec![1], view.term(1)?),
            None => (opcode.strip_suffix("_OFFSET")?, Vec::new(), Term::Const(0)),
        };
        let wave = operands.len() + 2;
        operands.extend([wave, wave + 1]);
        // A frame index is a whole address, whatever placeholder stands beside it.
        let base = if view.has_frame_index() { Term::Const(0) } else { self.per_thread(word(view, wave)?) };
        Some((family, base + own + view.imm(wave + 1)?, operands))
    }

    /// A buffer access's scalar offset counts the bytes of all the threads in the wave.
    fn per_thread(&self, offset: Term) -> Term {
        let origin = self.origin.map_or(Term::Const(0), Term::Reg);
        Term::Unscaled((offset - origin).into(), self.scale)
    }

    pub(super) fn transfer(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (family, start, _) = self.access(view)?;
        let (verb, width) = family.split_once('_')?.1.split_once("_DWORD")?;
        let count = if width.is_empty() { 1 } else { width.strip_prefix('X')?.parse().ok()? };
        let regs = Some(members(view.func.regs(), view.reg(0)?)).filter(|regs| regs.len() == count)?;
        let one = |(at, reg)| {
            let address = start.clone() + WORD * at;
            match verb {
                "STORE" => Some(Effect::Store { address, size: WORD, value: Term::Reg(reg) }),
                "LOAD" => Some(Effect::Set(reg, address.load(WORD))),
                _ => None,
            }
        };
        (0i64..).zip(regs).map(one).collect()
    }
}

/// What an `SI_SPILL_…_SAVE` or `SI_SPILL_…_RESTORE` means.
pub(super) fn spill(view: View<'_>) -> Option<Vec<Effect>> {
    let (bank, verb) = view.opcode().strip_prefix("SI_SPILL_")?.rsplit_once('_')?;
    let (object, regs) = (view.inst.operands.get(1)?.as_frame()?, view.func.regs());
    let is_scalar = bank.starts_with('S');
    // LLVM 10 has one more operand before the offset.
    let start = if is_scalar { 0 } else { view.inst.offset_at(3).or(view.inst.offset_at(4)).ok()? };
    let one = |(at, reg)| {
        let part = if is_scalar {
            SlotPart { object, offset: 0, lane: at }
        } else {
            SlotPart { object, offset: start + WORD * at as i64, lane: 0 }
        };
        match verb {
            "SAVE" => Some(Effect::Save(part, Term::Reg(reg))),
            "RESTORE" if bank.starts_with("WWM") => Some(Effect::SetAllLanes(reg, Term::Saved(part))),
            "RESTORE" => Some(Effect::Set(reg, Term::Saved(part))),
            _ => None,
        }
    };
    let whole = view.reg(0)?;
    let halves = ["lo", "hi"].map(|half| view.named(&format!("{}_{half}", view.name(whole))));
    let parts = if let [Some(low), Some(high)] = halves { vec![low, high] } else { members(regs, whole) };
    parts.into_iter().enumerate().map(one).collect()
}
