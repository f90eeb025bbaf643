//! AArch64.

use std::ops::Range;

use super::{Abi, Addressing, Effect, Semantics, Setup, Term, View, registers};
use crate::mir::{Function, Inst, Stage};

/// How an opcode's name gives its register, and the bytes that it moves.
const SIZES: [(&str, i64); 14] = [
    ("B", 1),
    ("BB", 1),
    ("SBW", 1),
    ("SBX", 1),
    ("H", 2),
    ("HH", 2),
    ("SHW", 2),
    ("SHX", 2),
    ("S", 4),
    ("W", 4),
    ("SW", 4),
    ("D", 8),
    ("X", 8),
    ("Q", 16),
];

/// Each kind of transfer: what follows `LD` or `ST`, the ending, how many registers it moves,
/// whether its field counts registers rather than bytes, and the field's range.
const KINDS: [(&str, &str, usize, bool, Range<i64>); 8] = [
    ("R", "ui", 1, true, 0..4096),
    ("UR", "i", 1, false, -256..256),
    ("R", "pre", 1, false, -256..256),
    ("R", "post", 1, false, -256..256),
    ("P", "i", 2, true, -64..64),
    ("NP", "i", 2, true, -64..64),
    ("P", "pre", 2, true, -64..64),
    ("P", "post", 2, true, -64..64),
];

struct AArch64(Abi);

pub(super) fn new(_: &Setup<'_>, func: &Function) -> Option<Box<dyn Semantics>> {
    Some(Box::new(AArch64(Abi {
        bits: 64,
        sp: func.regs().find("sp"),
        pointers: registers(func.regs(), &["fp", "x19"]),
        align: 16,
        realigns: true,
        pushes_arguments: true,
        ..Abi::default()
    })))
}

/// A load or store with an immediate offset.
struct Transfer<'a> {
    is_load: bool,
    /// The part of the name that gives the register.
    width: &'a str,
    ending: &'a str,
    size: i64,
    /// The operands that it moves. The base and the field follow them.
    data: Range<usize>,
    /// In bytes.
    offset: i64,
    fits: bool,
}

impl<'a> Transfer<'a> {
    fn of(view: View<'a>) -> Option<Self> {
        // A prefetch addresses memory as a load of a doubleword does.
        let opcode = match view.opcode() {
            "PRFMui" => "LDRXui",
            "PRFUMi" => "LDURXi",
            other => other,
        };
        let rest = opcode.strip_prefix("LD").or(opcode.strip_prefix("ST"))?;
        KINDS.into_iter().find_map(|(start, ending, count, is_scaled, range)| {
            let width = rest.strip_prefix(start)?.strip_suffix(ending)?;
            let &(_, size) = SIZES.iter().find(|(name, _)| *name == width)?;
            let first = usize::from(ending.starts_with('p'));
            let field = view.imm(first + count + 1)?;
            let offset = field.checked_mul(if is_scaled { size } else { 1 })?;
            Some(Self {
                is_load: opcode.starts_with("LD"),
                width,
                ending,
                size,
                data: first..first + count,
                offset,
                fits: range.contains(&field),
            })
        })
    }

    fn address(&self, view: View<'_>) -> Option<Term> {
        Some(view.term(self.data.end)? + if self.ending == "post" { 0 } else { self.offset })
    }

    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let whole = |value| if matches!(self.width, "X" | "D") { value } else { Term::Garbage };
        let mut effects = Vec::new();
        for (place, at) in (0..).zip(self.data.clone()) {
            let (reg, address) = (view.reg(at)?, self.address(view)? + place * self.size);
            effects.push(if self.is_load {
                Effect::Set(reg, whole(address.load(self.size)))
            } else {
                Effect::Store { address, size: self.size, value: whole(reg.into()) }
            });
        }
        if self.data.start == 1 {
            effects.push(Effect::Set(view.reg(0)?, view.term(self.data.end)? + self.offset));
        }
        Some(effects)
    }
}

/// A logical immediate, if it is one run of ones in a 64-bit pattern.
fn decode_mask(encoded: i64) -> Option<i64> {
    let (rotation, length) = (encoded >> 6 & 63, encoded & 63);
    (encoded >> 12 == 1).then(|| (u64::MAX >> (63 - length)).rotate_right(rotation as u32) as i64)
}

fn arithmetic(view: View<'_>) -> Option<Vec<Effect>> {
    let (result, source) = (view.reg(0)?, view.term(1)?);
    let amount =
        || Term::Const(view.imm(2)?).shifted_left(view.imm(3).filter(|shift| matches!(shift, 0 | 12))?);
    let value = match view.opcode() {
        "ADDXri" | "ADDSXri" => source + amount()?,
        "SUBXri" | "SUBSXri" => source - amount()?,
        "ANDXri" => source.masked(decode_mask(view.imm(2)?)?)?,
        "COPY" if view.name(result).starts_with('x') || matches!(view.name(result), "sp" | "fp" | "lr") => {
            source
        }
        _ => return None,
    };
    // After a sum of addresses the flags depend on where the stack happens to be.
    let flags =
        view.opcode().ends_with("SXri").then(|| Some(Effect::Set(view.named("nzcv")?, Term::Garbage)));
    let result = (view.name(result) != "xzr").then_some(Effect::Set(result, value));
    Some(result.into_iter().chain(flags.flatten()).collect())
}

/// A prologue's store of zero at SP, to bytes that it has just taken and that hold nothing yet.
fn is_probe(view: View<'_>) -> bool {
    let operands = (view.reg(0), view.reg(1), view.imm(2));
    view.inst.stage == Stage::Setup && operands == (view.named("xzr"), view.named("sp"), Some(0))
}

impl Semantics for AArch64 {
    fn abi(&self) -> &Abi {
        &self.0
    }

    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        match view.opcode() {
            // The signature rides in bits of LR that are no part of the address.
            "PAUTH_PROLOGUE" | "PAUTH_EPILOGUE" => Some(Vec::new()),
            "STRXui" if is_probe(view) => Some(Vec::new()),
            "PRFMui" | "PRFUMi" => None,
            _ => Transfer::of(view).map_or_else(|| arithmetic(view), |transfer| transfer.effects(view)),
        }
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        (view.opcode().starts_with("ADD") && view.has_frame_index()).then(|| arithmetic(view))?
    }

    fn fits(&self, view: View<'_>) -> bool {
        let is_sum = matches!(view.opcode(), "ADDXri" | "ADDSXri" | "SUBXri" | "SUBSXri");
        let field = view.imm(2).filter(|_| is_sum);
        field.is_none_or(|field| (0..4096).contains(&field))
            && Transfer::of(view).is_none_or(|transfer| transfer.fits)
    }

    fn addressing<'a>(&self, view: View<'a>, original: &Inst) -> Option<Addressing<'a>> {
        let Some(transfer) = Transfer::of(view) else {
            let is_vector = ["LD1", "ST1"].iter().any(|start| view.opcode().starts_with(start));
            let is_ordered = ["LDAPUR", "STLUR"].iter().any(|start| view.opcode().starts_with(start));
            let width = if is_vector { 1 } else { 2 };
            return Addressing::in_place(view, original, |_| width).filter(|_| is_vector || is_ordered);
        };
        let base = transfer.data.end;
        // Whether it loads or stores shows in its operands, so a scaled opcode and its twin share a width.
        let family = if transfer.data.len() == 1 { transfer.width } else { view.opcode() };
        Some(Addressing { family, addresses: vec![transfer.address(view)?], operands: vec![base, base + 1] })
    }
}
