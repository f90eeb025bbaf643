//! Recognises an instruction of the input in the output.

use super::groups::Groups;
use super::layout::Layout;
use crate::check::semantics::{Semantics, Term, View};
use crate::mir::likeness::Token;
use crate::mir::{Flags, Inst, Operand, RegOperand, Register};
use crate::regs::Reg;

/// How an instruction of the output corresponds to one of the input.
#[derive(Default)]
pub(super) struct Pairing {
    /// Each register operand of the input that is not part of an address, and the output's register.
    pub(super) operands: Vec<(RegOperand, Reg)>,
    /// Each address as the input has it and as the output has it.
    pub(super) addresses: Vec<(Term, Term)>,
    /// The registers that the output forms those from.
    pub(super) address_regs: Vec<Reg>,
    /// The output's instruction also does some of the epilogue's work.
    pub(super) is_folded: bool,
}

pub(super) struct Matcher<'a> {
    pub(super) semantics: &'a Semantics,
    pub(super) groups: &'a Groups,
    pub(super) layout: &'a Layout<'a>,
    /// Whether the pass replaces frame indices.
    pub(super) eliminates: bool,
}

impl Matcher<'_> {
    pub(super) fn pair(&self, before: View<'_>, after: View<'_>) -> Option<Pairing> {
        let mut pairing = Pairing::default();
        if self.semantics.folds_return(before.inst, after) {
            pairing.operands = before.inst.physical_regs().map(|(reg, operand)| (*operand, reg)).collect();
            return Some(Pairing { is_folded: true, ..pairing });
        }
        if before.inst.stage != after.inst.stage || before.inst.bundle.len() != after.inst.bundle.len() {
            return None;
        }
        for (old, new) in before.inst.members().zip(after.inst.members()) {
            self.pair_member(View { inst: old, ..before }, View { inst: new, ..after }, &mut pairing)?;
        }
        Some(pairing)
    }

    fn pair_member(&self, before: View<'_>, after: View<'_>, pairing: &mut Pairing) -> Option<()> {
        let (mut old_taken, mut new_taken) = (Vec::new(), Vec::new());
        if self.eliminates && before.inst.frame_operands().next().is_some() {
            let old = self.semantics.addressing(before, before.inst)?;
            let new = self.semantics.addressing(after, before.inst)?;
            let is_done = after.inst.frame_operands().next().is_none();
            (is_done && old.family == new.family && old.addresses.len() == new.addresses.len())
                .then_some(())?;
            pairing.addresses.extend(old.addresses.into_iter().zip(new.addresses));
            pairing
                .address_regs
                .extend(new.operands.iter().filter_map(|&at| after.inst.operands.get(at)?.physical()));
            (old_taken, new_taken) = (old.operands, new.operands);
        } else if before.inst.opcode != after.inst.opcode {
            return None;
        }
        let mut others = remaining(after.inst, &new_taken);
        for old in remaining(before.inst, &old_taken) {
            let new = others.next()?;
            self.is_same(old, new, before, after).then_some(())?;
            if let (Some(operand), Some(reg)) = (old.as_reg(), new.physical()) {
                let operand = &if self.is_placeholder(operand.reg) {
                    RegOperand { reg: reg.into(), ..*operand }
                } else {
                    *operand
                };
                pairing.operands.push((*operand, operand.physical().unwrap_or(reg)));
            }
        }
        // The pass adds implicit operands to keep its own liveness straight.
        others.all(|extra| extra.as_reg().is_some_and(RegOperand::is_implicit)).then_some(())
    }

    fn is_placeholder(&self, reg: Register) -> bool {
        matches!(reg, Register::Physical(reg) if self.semantics.abi.placeholders.contains(&reg))
    }

    fn is_same(&self, old: &Operand, new: &Operand, before: View<'_>, after: View<'_>) -> bool {
        match (old, new) {
            (Operand::Reg(old), Operand::Reg(new)) => {
                let roles_agree = (old.flags ^ new.flags) & (Flags::DEF | Flags::IMPLICIT) == Flags::empty();
                roles_agree
                    && match (old.reg, new.reg) {
                        (Register::Virtual(_), new) => matches!(new, Register::Physical(_)),
                        (old, Register::Physical(_)) if self.is_placeholder(old) => true,
                        // llc narrows some implicit operands as it reads them.
                        (Register::Physical(a), Register::Physical(b)) if old.is_implicit() => {
                            before.func.regs().overlap(a, b)
                        }
                        (a, b) => a == b,
                    }
            }
            (Operand::Block(old), Operand::Block(new)) => self.groups.starts(*old, *new),
            (Operand::Frame(old), Operand::Frame(new)) => {
                before.func.frame[*old].fixed || self.layout.counterpart(*old) == Some(*new)
            }
            _ if old == new || old.as_imm().is_some_and(|value| new.as_imm() == Some(value)) => true,
            _ => Token::of(before.func, before.inst, old) == Token::of(after.func, after.inst, new),
        }
    }
}

fn remaining<'a>(inst: &'a Inst, taken: &'a [usize]) -> impl Iterator<Item = &'a Operand> {
    inst.operands.iter().enumerate().filter(|(at, _)| !taken.contains(at)).map(|(_, operand)| operand)
}
