//! RISC-V.

use super::{Abi, Addressing, Effect, Semantics, Setup, Term, View, registers};
use crate::mir::{Function, Inst};

/// Store, load and size. A floating-point register is moved in the view that the instruction names.
const FLOAT_TRANSFERS: [(&str, &str, i64); 4] =
    [("FSH", "FLH", 2), ("FSW", "FLW", 4), ("FSD", "FLD", 8), ("FSQ", "FLQ", 16)];
const INTEGER_TRANSFERS: [(&str, &str, i64); 4] =
    [("SB", "LB", 1), ("SH", "LH", 2), ("SW", "LW", 4), ("SD", "LD", 8)];

struct RiscV(Abi);

pub(super) fn new(setup: &Setup<'_>, func: &Function) -> Option<Box<dyn Semantics>> {
    Some(Box::new(RiscV(Abi {
        bits: if setup.architecture() == "riscv64" { 64 } else { 32 },
        sp: func.regs().find("x2"),
        pointers: registers(func.regs(), &["x8", "x9"]),
        align: 16,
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
        Some(vec![self.transfer(view).or_else(|| arithmetic(view))?])
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        (view.opcode() == "ADDI" && view.has_frame_index()).then(|| self.effects(view))?
    }

    fn addressing<'a>(&self, view: View<'a>, original: &Inst) -> Option<Addressing<'a>> {
        Addressing::in_place(view, original, |_| 2)
    }

    fn fits(&self, view: View<'_>) -> bool {
        view.inst.is_inline_asm() || view.imm(2).is_none_or(|value| (-2048..2048).contains(&value))
    }
}
