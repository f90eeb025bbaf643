//! ARM and Thumb2, with VFP, NEON and MVE. The 16-bit instructions are Thumb1's.

use super::thumb1::{self, ALWAYS, Thumb1, WORD};
use super::{Abi, Addressing, Effect, Setup, Special, TOO_FAR, Term, View};
use crate::mir::{Function, Inst};
use crate::regs::Reg;

/// How an immediate operand stands for an offset.
#[derive(Clone, Copy)]
enum Offset {
    None,
    /// A number of bytes: the lowest, the highest, and what it is a multiple of.
    Bytes(i64, i64, i64),
    Words,
    /// A byte that counts in these units, and bit 8 to subtract.
    Directed(i64),
    /// The same in bytes, after an index register that has to be absent.
    DirectedAfterIndex,
}

fn offset_kind(opcode: &str) -> Option<Offset> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| opcode.starts_with(prefix));
    let short = |unit| Offset::Bytes(-127 * unit, 127 * unit, unit);
    Some(match opcode {
        "LDRH" | "LDRSH" | "LDRSB" | "LDRD" | "STRH" | "STRD" | "LOADDUAL" | "STOREDUAL" => {
            Offset::DirectedAfterIndex
        }
        "VLDRS" | "VLDRD" | "VSTRS" | "VSTRD" => Offset::Directed(WORD),
        "VLDRH" | "VSTRH" => Offset::Directed(2),
        "t2LDRDi8" | "t2STRDi8" => Offset::Bytes(-1020, 1020, WORD),
        "t2LDREX" | "t2STREX" => Offset::Words,
        "LDMIA" | "STMIA" => Offset::None,
        _ if starts(&["VLDM", "VSTM", "VLD1", "VST1", "MQQ"]) => Offset::None,
        _ if starts(&["MVE_VLDRB", "MVE_VSTRB"]) => short(1),
        _ if starts(&["MVE_VLDRH", "MVE_VSTRH"]) => short(2),
        _ if starts(&["MVE_VLDRW", "MVE_VSTRW", "VLDR_", "VSTR_"]) => short(WORD),
        _ if starts(&["t2"]) && opcode.ends_with("i8") => Offset::Bytes(-255, -1, 1),
        _ if starts(&["t2LDR", "t2STR", "t2PL"]) && opcode.ends_with("i12") => Offset::Bytes(0, 4095, 1),
        _ if starts(&["LDR", "STR", "PL"]) && opcode.ends_with("i12") => Offset::Bytes(-4095, 4095, 1),
        _ => return None,
    })
}

/// The address whose base is operand `base`, and how many operands it takes.
fn address(view: View<'_>, base: usize) -> Option<(Term, usize)> {
    let directed = |at| {
        view.imm(at)
            .filter(|code| (0..512).contains(code))
            .map(|code| if code < 256 { code } else { 256 - code })
    };
    let (offset, width) = match offset_kind(view.opcode())? {
        Offset::None => (0, 1),
        Offset::Bytes(..) => (view.inst.offset_at(base + 1).ok()?, 2),
        Offset::Words => (WORD * view.inst.offset_at(base + 1).ok()?, 2),
        Offset::Directed(unit) => (unit * directed(base + 1)?, 2),
        Offset::DirectedAfterIndex => (directed(base + 2).filter(|_| view.is_noreg(base + 1))?, 3),
    };
    Some((view.term(base)? + offset, width))
}

/// Whether an arithmetic instruction can encode a constant.
fn is_immediate(opcode: &str, value: u32) -> bool {
    let bytes = value.to_le_bytes();
    match (opcode.starts_with("t2"), opcode.ends_with("12")) {
        (_, true) => value < 1 << 12,
        (false, _) => (0..16).any(|turns| value.rotate_right(2 * turns) < 256),
        (true, _) => {
            let repeats = bytes[..2] == bytes[2..] && (bytes[0] == bytes[1] || bytes.contains(&0));
            repeats || value >> value.trailing_zeros() < 256
        }
    }
}

/// What a move, an addition or a bit operation computes.
fn computed(view: View<'_>) -> Option<Term> {
    let opcode = view.opcode();
    let constant = || view.imm(2);
    match opcode.trim_start_matches("t2") {
        "MOVr" | "tMOVr" => view.term(1),
        "ADDri" | "ADDri12" | "ADDspImm" | "ADDspImm12" => Some(view.term(1)? + constant()?),
        "SUBri" | "SUBri12" | "SUBspImm" | "SUBspImm12" => Some(view.term(1)? - constant()?),
        "ADDrr" => view.sum(1, 2),
        "SUBrr" => Some(view.term(1)? - view.term(2)?),
        "BFC" => view.term(1)?.masked((view.imm(2)? as i32).into()),
        "BICri" => view.term(1)?.masked(!constant()?),
        // The operand is the amount times eight, plus the kind of shift.
        "MOVsi" => match (view.imm(2)? / 8, view.imm(2)? % 8) {
            (bits, 2) => view.term(1)?.shifted_left(bits),
            (bits, 3) => view.term(1)?.shifted_right(bits),
            _ => None,
        },
        _ => None,
    }
}

struct Arm {
    narrow: Thumb1,
    sp: Reg,
    flags: Reg,
}

pub(super) fn new(setup: &Setup<'_>, func: &Function, abi: &mut Abi) -> Option<Box<dyn Special>> {
    let (flags, version) =
        (func.regs().find("cpsr")?, setup.architecture().split_once('v').map(|(_, rest)| rest));
    let is_early = version.is_some_and(|version| version.starts_with(['4', '5']));
    let is_raised = setup.features.iter().any(|(on, name)| {
        *on && ["armv6", "armv7", "armv8", "v6", "v7", "v8"].iter().any(|start| name.starts_with(start))
    });
    abi.forgets_argument_area = true;
    Some(Box::new(Arm {
        sp: abi.sp?,
        flags,
        narrow: Thumb1 { flags, moves_low_to_low: !is_early || is_raised },
    }))
}

impl Arm {
    /// Whether it always runs, and leaves the flags alone.
    fn is_plain(&self, view: View<'_>) -> bool {
        let has_predicate = |at| view.imm(at) == Some(ALWAYS) && view.is_noreg(at + 1);
        (0..view.explicit_count()).any(has_predicate)
            && view.inst.physical_regs().all(|(reg, _)| reg != self.flags)
    }

    fn wide_effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let sp = Term::Reg(self.sp);
        let on_stack = |places: [usize; 2]| places.iter().all(|&at| view.reg(at) == Some(self.sp));
        let stepped = |bytes| Effect::Set(self.sp, sp.clone() + bytes);
        let store = |address, at| Some(Effect::Store { address, size: WORD, value: view.term(at)? });
        let load = |address: Term| Some(Effect::Set(view.reg(0)?, address.load(WORD)));
        Some(match view.opcode().trim_start_matches("t2") {
            "STMDB_UPD" | "VSTMDDB_UPD" if on_stack([0, 1]) => thumb1::transfer_list(view, 4, true)?,
            "LDMIA_UPD" | "LDMIA_RET" | "VLDMDIA_UPD" if on_stack([0, 1]) => {
                thumb1::transfer_list(view, 4, false)?
            }
            "STR_PRE_IMM" | "STR_PRE" if on_stack([0, 2]) => {
                vec![
                    store(sp.clone() + view.inst.offset_at(3).ok()?, 1)?,
                    stepped(view.inst.offset_at(3).ok()?),
                ]
            }
            "LDR_POST" if on_stack([1, 2]) => vec![load(sp.clone())?, stepped(view.inst.offset_at(3).ok()?)],
            "LDR_POST_IMM" if on_stack([1, 2]) => {
                vec![load(sp.clone())?, stepped(view.imm(4).filter(|bytes| (0..4096).contains(bytes))?)]
            }
            "STRi12" | "STRi8" => vec![store(address(view, 1)?.0, 0)?],
            "LDRi12" | "LDRi8" => vec![load(address(view, 1)?.0)?],
            _ => vec![Effect::Set(view.reg(0)?, computed(view)?)],
        })
    }
}

fn is_sum(opcode: &str) -> bool {
    matches!(opcode, "ADDri" | "t2ADDri" | "t2ADDri12")
}

impl Special for Arm {
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        self.narrow.effects(view).or_else(|| self.is_plain(view).then(|| self.wide_effects(view))?)
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        if is_sum(view.opcode()) { self.effects(view) } else { self.narrow.replaceable(view) }
    }

    fn addressing(&self, view: View<'_>, original: &Inst) -> Option<Addressing> {
        let (base, _) = original.frame_operands().next()?;
        if is_sum(&original.opcode) {
            // One that is conditional or sets the flags stays. Its forms differ in their last operand.
            let last = view.explicit_count().checked_sub(1)?;
            let constant = (!view.opcode().ends_with("MOVr")).then_some(2);
            let no_flags = (view.is_noreg(last) && view.imm(last.checked_sub(1)?).is_none()).then_some(last);
            let operands = [Some(base), constant, no_flags].into_iter().flatten().collect();
            return Some(Addressing::of("sum", vec![computed(view)?], operands));
        }
        let Some((address, width)) = address(view, base) else {
            return self.narrow.addressing(view, original);
        };
        let family = view.opcode().trim_end_matches("i12").trim_end_matches("i8");
        Some(Addressing::of(family, vec![address], (base..base + width).collect()))
    }

    fn misfit(&self, view: View<'_>) -> Option<&'static str> {
        let opcode = view.opcode();
        // Only registers come before an offset or a constant.
        let value = (0..view.explicit_count()).find_map(|at| view.imm(at))?;
        let has_constant = ["ADDri", "SUBri", "ADDspImm", "SUBspImm", "BICri"]
            .contains(&opcode.trim_start_matches("t2").trim_end_matches("12"));
        let fits = match offset_kind(opcode) {
            Some(Offset::Bytes(lowest, highest, multiple)) => {
                (lowest..=highest).contains(&value) && value % multiple == 0
            }
            Some(Offset::Words) => (0..256).contains(&value),
            _ if has_constant => u32::try_from(value).is_ok_and(|value| is_immediate(opcode, value)),
            _ => return self.narrow.misfit(view),
        };
        (!fits).then_some(TOO_FAR)
    }

    fn stays(&self, view: View<'_>) -> bool {
        let is_pop = view.opcode() == "tPOP_RET" || view.opcode().ends_with("LDMIA_RET");
        is_pop && view.inst.physical_regs().all(|(reg, _)| view.name(reg) != "pc")
    }
}
