//! RISC-V.

use super::{Abi, Addressing, Effect, Semantics, Setup, Term, View, registers};
use crate::mir::{Function, Inst, Operand};

/// Store, load and size. A floating-point register is moved in the view that the instruction names.
const FLOAT_TRANSFERS: [(&str, &str, i64); 4] =
    [("FSH", "FLH", 2), ("FSW", "FLW", 4), ("FSD", "FLD", 8), ("FSQ", "FLQ", 16)];
const INTEGER_TRANSFERS: [(&str, &str, i64); 4] =
    [("SB", "LB", 1), ("SH", "LH", 2), ("SW", "LW", 4), ("SD", "LD", 8)];

/// What a push or a save routine takes, from the first up to some point.
const RA_AND_SAVED: [&str; 13] =
    ["x1", "x8", "x9", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27"];

struct RiscV(Abi);

pub(super) fn new(setup: &Setup<'_>, func: &Function) -> Option<Box<dyn Semantics>> {
    let bits = if setup.architecture() == "riscv64" { 64 } else { 32 };
    let has_e = setup.features.iter().rfind(|(_, name)| name == "e").is_some_and(|(on, _)| *on);
    let is_embedded = has_e || setup.abi() == Some(if bits == 64 { "lp64e" } else { "ilp32e" });
    Some(Box::new(RiscV(Abi {
        bits,
        sp: func.regs().find("x2"),
        pointers: registers(func.regs(), &["x8", "x9"]),
        align: if is_embedded { i64::from(bits / 8) } else { 16 },
        realigns: true,
        pushes_arguments: true,
        ..Abi::default()
    })))
}

fn source(view: View<'_>, at: usize) -> Option<Term> {
    if view.reg(at).is_some_and(|reg| view.name(reg) == "x0") { Some(Term::Const(0)) } else { view.term(at) }
}

impl RiscV {
    fn transfer(&self, view: View<'_>) -> Option<Effect> {
        let opcode = view.opcode();
        let &(store, _, size) = FLOAT_TRANSFERS
            .iter()
            .chain(&INTEGER_TRANSFERS)
            .find(|row| row.0 == opcode || row.1 == opcode)?;
        let (reg, address) = (view.reg(0)?, view.sum(1, 2)?);
        let is_whole = opcode.starts_with('F') || size * 8 == i64::from(self.0.bits);
        let whole = |value| if is_whole { value } else { Term::Garbage };
        Some(if opcode == store {
            Effect::Store { address, size, value: whole(reg.into()) }
        } else {
            Effect::Set(reg, whole(address.load(size)))
        })
    }

    /// Zcmp's push and pop, and calls to the runtime's routines that save and restore.
    fn transfer_many(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (sp, word) = (self.0.sp?, i64::from(self.0.bits / 8));
        let room = |count: usize, align: i64| (count as i64 * word + align - 1) / align * align;
        let mut regs = registers(view.func.regs(), &RA_AND_SAVED);
        let (saves, bytes) = match view.opcode() {
            opcode @ ("CM_PUSH" | "CM_POP") => {
                let list = view.imm(0).filter(|list| (4..=15).contains(list))?;
                regs.truncate(if list == 15 { 13 } else { list as usize - 3 });
                regs.reverse();
                (
                    opcode == "CM_PUSH",
                    room(regs.len(), 16) + view.imm(1).filter(|bytes| (0..=48).contains(bytes))?,
                )
            }
            opcode => {
                let saves = opcode == "PseudoCALLReg";
                regs.truncate(routine_count(view.inst, if saves { "save" } else { "restore" })?);
                (saves, room(regs.len(), self.0.align))
            }
        };
        let top = if saves { Term::from(sp) } else { Term::from(sp) + bytes };
        let transfers = regs.into_iter().zip(1..).map(|(reg, place)| {
            let address = top.clone() - place * word;
            if saves {
                Effect::Store { address, size: word, value: reg.into() }
            } else {
                Effect::Set(reg, address.load(word))
            }
        });
        let moved = Effect::Set(sp, Term::from(sp) + if saves { -bytes } else { bytes });
        let link = view.reg(0).map(|link| Effect::Set(link, Term::Garbage));
        Some(transfers.chain([moved]).chain(link).collect())
    }
}

/// How many registers the routine takes, if the instruction calls `__riscv_VERB_N`.
fn routine_count(inst: &Inst, verb: &str) -> Option<usize> {
    inst.operands.iter().find_map(|operand| {
        let Operand::Other(text) = operand else { return None };
        let number = text.split_once("&__riscv_")?.1.strip_prefix(verb)?.strip_prefix('_')?;
        number.parse().ok().filter(|&last: &usize| last < RA_AND_SAVED.len()).map(|last| last + 1)
    })
}

fn arithmetic(view: View<'_>) -> Option<Effect> {
    let (first, second) = (source(view, 1)?, source(view, 2));
    let value = match view.opcode() {
        "COPY" => first,
        "LUI" => Term::Const(i64::from((view.imm(1)? as i32) << 12)),
        "ADD" | "ADDI" => first + second?,
        "ADDIW" => Term::SignExtendWord((first + second?).into()),
        "SUB" => first - second?,
        "ANDI" => first.masked(view.imm(2)?)?,
        "SLLI" => first.shifted_left(view.imm(2)?)?,
        "SRLI" => first.shifted_right(view.imm(2)?)?,
        "SH1ADD" => first.times(2) + second?,
        "SH2ADD" => first.times(4) + second?,
        "SH3ADD" => first.times(8) + second?,
        _ => return None,
    };
    Some(Effect::Set(view.reg(0)?, value))
}

impl Semantics for RiscV {
    fn abi(&self) -> &Abi {
        &self.0
    }

    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let single = self.transfer(view).or_else(|| arithmetic(view));
        single.map(|effect| vec![effect]).or_else(|| self.transfer_many(view))
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        (view.opcode() == "ADDI" && view.has_frame_index()).then(|| self.effects(view))?
    }

    fn addressing<'a>(&self, view: View<'a>, original: &Inst) -> Option<Addressing<'a>> {
        Addressing::in_place(view, original, |_| 2)
    }

    fn folds_return(&self, before: &Inst, after: &Inst) -> bool {
        before.opcode == "PseudoRET" && routine_count(after, "restore").is_some()
    }

    fn fits(&self, view: View<'_>) -> bool {
        view.inst.is_inline_asm() || view.imm(2).is_none_or(|value| (-2048..2048).contains(&value))
    }
}
