//! SystemZ, with the ELF ABI.

use std::ops::Range;

use smol_str::format_smolstr;

use super::{Abi, Addressing, Effect, Setup, Special, TOO_FAR, Term, View};
use crate::mir::{Function, Inst};
use crate::regs::Reg;

/// Store, load and size, each under the name of its [`family`].
const TRANSFERS: [(&str, &str, i64); 3] = [("STG", "LG", 8), ("STD", "LD", 8), ("VST", "VL", 16)];

/// Opcodes that move the same bytes as another, besides those that only add a `Y` to its name.
const SYNONYMS: [(&str, &str); 5] =
    [("LDE32", "LE"), ("VL32", "LE"), ("VST32", "STE"), ("VL64", "LD"), ("VST64", "STD")];

const SHORT_REACH: Range<i64> = 0..1 << 12;
const LONG_REACH: Range<i64> = -1 << 19..1 << 19;

struct SystemZ {
    cc: Reg,
}

pub(super) fn new(_: &Setup<'_>, func: &Function, _: &mut Abi) -> Option<Box<dyn Special>> {
    Some(Box::new(SystemZ { cc: func.regs().find("cc")? }))
}

fn family(opcode: &str) -> &str {
    let synonym = SYNONYMS.iter().find(|row| row.0 == opcode);
    synonym.map_or(opcode.strip_suffix('Y').unwrap_or(opcode), |row| row.1)
}

/// As a base or an index, register 0 stands for zero.
fn address_part(view: View<'_>, at: usize) -> Option<Term> {
    if view.reg(at).is_some_and(|reg| view.name(reg) == "r0d") { Some(Term::Const(0)) } else { view.term(at) }
}

fn address(view: View<'_>, base: usize, is_indexed: bool) -> Option<Term> {
    let index = if is_indexed { address_part(view, base + 2)? } else { Term::Const(0) };
    Some(address_part(view, base)? + view.imm(base + 1)? + index)
}

/// `STMG` and `LMG` move a range of registers, whatever their implicit operands say.
fn move_range(view: View<'_>) -> Option<Vec<Effect>> {
    let number = |at| view.name(view.reg(at)?).strip_prefix('r')?.strip_suffix('d')?.parse::<i64>().ok();
    let (first, last, start) = (number(0)?, number(1)?, address(view, 2, false)?);
    let one = |at: i64| {
        let (reg, address) =
            (view.named(&format_smolstr!("r{}d", (first + at) % 16))?, start.clone() + 8 * at);
        Some(match view.opcode() {
            "STMG" => Effect::Store { address, size: 8, value: reg.into() },
            _ => Effect::Set(reg, address.load(8)),
        })
    };
    (0..=(last - first).rem_euclid(16)).map(one).collect()
}

fn transfer(view: View<'_>) -> Option<Effect> {
    let family = family(view.opcode());
    let &(store, _, size) = TRANSFERS.iter().find(|row| row.0 == family || row.1 == family)?;
    let (reg, address) = (view.reg(0)?, address(view, 1, true)?);
    Some(if family == store {
        Effect::Store { address, size, value: reg.into() }
    } else {
        Effect::Set(reg, address.load(size))
    })
}

impl Special for SystemZ {
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let value = match view.opcode() {
            "STMG" | "LMG" => return move_range(view),
            "AGHI" | "AGFI" => {
                return Some(vec![
                    Effect::Set(self.cc, Term::Garbage),
                    Effect::Set(view.reg(0)?, view.sum(1, 2)?),
                ]);
            }
            "COPY" | "LGR" | "LGHI" | "LGFI" | "LLILL" | "LLILF" => view.term(1)?,
            "LLILH" => Term::Const(view.imm(1)? << 16),
            "LLIHL" | "LLIHF" => Term::Const(view.imm(1)? << 32),
            "LA" | "LAY" => address(view, 1, true)?,
            _ => return Some(vec![transfer(view)?]),
        };
        Some(vec![Effect::Set(view.reg(0)?, value)])
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        (family(view.opcode()) == "LA").then(|| self.effects(view))?
    }

    fn addressing(&self, view: View<'_>, original: &Inst) -> Option<Addressing> {
        let mut found = Addressing::of(family(view.opcode()), Vec::new(), Vec::new());
        for (base, _) in original.frame_operands() {
            // An index that the input already has is an operand like any other.
            let is_indexed = View { inst: original, ..view }.is_noreg(base + 2);
            found.addresses.push(address(view, base, is_indexed)?);
            found.operands.extend(base..base + 2 + usize::from(is_indexed));
        }
        Some(found)
    }

    fn misfit(&self, view: View<'_>) -> Option<&'static str> {
        let (reach, operands) = match view.opcode() {
            "AGHI" => (-1 << 15..1 << 15, &[2][..]),
            "STMG" | "LMG" => (LONG_REACH, &[3][..]),
            "MVC" => (SHORT_REACH, &[1, 4][..]),
            "MVGHI" | "MVHI" | "MVI" => (SHORT_REACH, &[1][..]),
            "L" | "LA" | "LD" | "LE" | "ST" | "STD" | "STE" | "VL" | "VST" => (SHORT_REACH, &[2][..]),
            "LAY" | "LDY" | "LG" | "STDY" | "STG" => (LONG_REACH, &[2][..]),
            _ => return None,
        };
        operands.iter().filter_map(|&at| view.imm(at)).any(|value| !reach.contains(&value)).then_some(TOO_FAR)
    }
}
