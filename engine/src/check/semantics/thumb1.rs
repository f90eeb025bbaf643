//! Thumb1.

use super::{Addressing, Effect, Special, TOO_FAR, Term, View};
use crate::mir::Inst;
use crate::regs::Reg;

pub(super) const WORD: i64 = 4;
pub(super) const ALWAYS: i64 = 14;

/// Store, load, and the largest immediate in words. `None`: the offset is a register.
const TRANSFERS: [(&str, &str, Option<i64>); 3] =
    [("tSTRspi", "tLDRspi", Some(255)), ("tSTRi", "tLDRi", Some(31)), ("tSTRr", "tLDRr", None)];

/// Opcodes that add an immediate, with its scale and its largest value.
const INCREMENTS: [(&str, i64, i64); 7] = [
    ("tADDspi", WORD, 127),
    ("tSUBspi", -WORD, 127),
    ("tADDrSPi", WORD, 255),
    ("tADDi3", 1, 7),
    ("tSUBi3", -1, 7),
    ("tADDi8", 1, 255),
    ("tSUBi8", -1, 255),
];

/// These have the flags as their second result.
const FLAG_SETTING: [&str; 10] =
    ["tADDi3", "tSUBi3", "tADDi8", "tSUBi8", "tADDrr", "tSUBrr", "tLSLri", "tLSRri", "tMOVi8", "tRSB"];

pub(super) struct Thumb1 {
    pub(super) flags: Reg,
    /// Before ARMv6, a `mov` that leaves the flags alone needs a high register.
    pub(super) moves_low_to_low: bool,
}

/// Whether it is a store, and its address.
fn transfer(view: View<'_>) -> Option<(bool, Term)> {
    let &(store, _, most) = TRANSFERS.iter().find(|row| row.0 == view.opcode() || row.1 == view.opcode())?;
    let offset = match most {
        Some(_) => Term::Const(view.imm(2)?).times(WORD),
        None => view.reg(2)?.into(),
    };
    Some((view.opcode() == store, view.term(1)? + offset))
}

fn is_unconditional(view: View<'_>) -> bool {
    let last = view.explicit_count().wrapping_sub(1);
    view.is_noreg(last) && view.imm(last.wrapping_sub(1)) == Some(ALWAYS)
}

/// A push or pop of the registers from operand `first` on, which are all core ones or all D registers.
pub(super) fn transfer_list(view: View<'_>, first: usize, is_push: bool) -> Option<Vec<Effect>> {
    let mut list: Vec<Reg> = (first..view.explicit_count()).map(|at| view.reg(at)).collect::<Option<_>>()?;
    // The hardware orders the list by number, however it is spelled.
    list.sort_by_key(|&reg| (view.name(reg)[1..].parse::<u8>().unwrap_or(u8::MAX), view.name(reg) == "pc"));
    let size = if view.opcode().starts_with('V') { 2 * WORD } else { WORD };
    let (sp, lr, bytes) = (view.named("sp")?, view.named("lr")?, size * list.len() as i64);
    // An `undef` register is only there to move SP, over bytes that hold nothing yet.
    let is_filler = |reg| view.inst.physical_regs().any(|(other, operand)| other == reg && !operand.reads());
    let moves = (0..).zip(list).filter(|&(_, reg)| !(is_push && is_filler(reg))).map(|(at, reg)| {
        if is_push {
            return Effect::Store { address: Term::Reg(sp) + (size * at - bytes), size, value: reg.into() };
        }
        // Popping into PC is popping into LR and returning.
        let reg = if view.name(reg) == "pc" { lr } else { reg };
        Effect::Set(reg, (Term::Reg(sp) + size * at).load(size))
    });
    Some(moves.chain([Effect::Set(sp, Term::Reg(sp) + if is_push { -bytes } else { bytes })]).collect())
}

impl Thumb1 {
    fn arithmetic(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let opcode = view.opcode();
        let sets_flags = FLAG_SETTING.contains(&opcode);
        let (first, second) = if sets_flags { (2, 3) } else { (1, 2) };
        let value = match opcode {
            "tMOVr" | "tMOVi8" | "t2MOVi16" => view.term(first)?,
            "tLDRpci" => view.pooled(first)?.into(),
            "tADDrr" | "tADDhirr" | "tADDrSP" | "tADDspr" => view.sum(first, second)?,
            "tSUBrr" => view.term(first)? - view.term(second)?,
            "tRSB" => view.term(first)?.times(-1),
            "tLSLri" => view.term(first)?.shifted_left(view.imm(second)?)?,
            "tLSRri" => view.term(first)?.shifted_right(view.imm(second)?)?,
            "t2MRS_M" => Term::FromFlag(self.flags),
            _ => {
                let &(_, scale, _) = INCREMENTS.iter().find(|row| row.0 == opcode)?;
                view.term(first)? + Term::Const(view.imm(second)?).times(scale)
            }
        };
        Some(self.result(view.reg(0)?, value, sets_flags))
    }

    fn result(&self, reg: Reg, value: Term, sets_flags: bool) -> Vec<Effect> {
        let flags = sets_flags.then_some(Effect::Set(self.flags, Term::Garbage));
        flags.into_iter().chain([Effect::Set(reg, value)]).collect()
    }
}

impl Special for Thumb1 {
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        match view.opcode() {
            "tPUSH" | "tPOP" | "tPOP_RET" if view.imm(0) == Some(ALWAYS) => {
                transfer_list(view, 2, view.opcode() == "tPUSH")
            }
            "COPY" | "t2MOVi32imm" => Some(self.result(view.reg(0)?, view.term(1)?, false)),
            "tMOVi32imm" => Some(self.result(view.reg(0)?, view.term(1)?, true)),
            _ if !is_unconditional(view) => None,
            "t2MSR_M" => Some(vec![Effect::Set(self.flags, Term::ToFlag(view.term(1)?.into()))]),
            _ => match transfer(view) {
                Some((true, address)) => {
                    Some(vec![Effect::Store { address, size: WORD, value: view.term(0)? }])
                }
                Some((false, address)) => Some(self.result(view.reg(0)?, address.load(WORD), false)),
                None => self.arithmetic(view),
            },
        }
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        (view.opcode() == "tADDframe").then_some(())?;
        Some(self.result(view.reg(0)?, view.sum(1, 2)?, true))
    }

    fn addressing(&self, view: View<'_>, _: &Inst) -> Option<Addressing> {
        let (is_store, address) = transfer(view)?;
        let family = if is_store { "store" } else { "load" };
        Some(Addressing::of(family, vec![address], vec![1, 2]))
    }

    fn misfit(&self, view: View<'_>) -> Option<&'static str> {
        let opcode = view.opcode();
        let is_low =
            |at| view.reg(at).is_some_and(|reg| matches!(view.name(reg).as_bytes(), [b'r', b'0'..=b'7']));
        if opcode == "tMOVr" && !self.moves_low_to_low && is_low(0) && is_low(1) {
            return Some("moves between two low registers, which takes ARMv6 or later");
        }
        let transfer = TRANSFERS.iter().find(|row| row.0 == opcode || row.1 == opcode).and_then(|row| row.2);
        let most = transfer.or(INCREMENTS.iter().find(|row| row.0 == opcode).map(|row| row.2));
        let immediate = view.imm(if FLAG_SETTING.contains(&opcode) { 3 } else { 2 });
        most.zip(immediate).filter(|&(most, value)| !(0..=most).contains(&value)).map(|_| TOO_FAR)
    }
}
