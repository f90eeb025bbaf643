//! AArch64's registers, classes and calling conventions.

use std::ops::Range;

use smol_str::{SmolStr, format_smolstr};

use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{ClassId, Reg, RegFile};

// LLVM numbers the registers that have names before those that have numbers.
pub(super) const FP: Reg = Reg(0);
pub(super) const LR: Reg = Reg(1);
pub(super) const SP: Reg = Reg(2);
pub(super) const ZERO: Reg = Reg(3);
pub(super) const BP: Reg = x(19);
pub(super) const FLAGS: Reg = Reg(33);
pub(super) const VG: Reg = Reg(34);
const FIRST_DOUBLE: u16 = 35;
pub(super) const GPR64: ClassId = ClassId(0);

/// A general register. Number 31 is the zero register.
pub(super) const fn x(number: u16) -> Reg {
    match number {
        29 => FP,
        30 => LR,
        31 => ZERO,
        _ => Reg(4 + number),
    }
}

/// What sort of register a save moves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    General,
    /// The low 64 bits of a vector register.
    Double,
    Quad,
    Vector,
    Predicate,
}

impl Kind {
    /// All but the general registers, in the order of their numbers here, with their letters.
    const SERIES: [(Self, char); 4] =
        [(Self::Double, 'd'), (Self::Quad, 'q'), (Self::Vector, 'z'), (Self::Predicate, 'p')];

    pub(super) fn reg(self, number: u16) -> Reg {
        Reg(FIRST_DOUBLE + 32 * (self as u16 - 1) + number)
    }

    /// With its number, for one that a convention may preserve.
    pub(super) fn of(reg: Reg) -> (Self, u16) {
        match (reg, reg.0.checked_sub(FIRST_DOUBLE)) {
            (_, Some(at)) => (Self::SERIES[usize::from(at / 32).min(3)].0, at % 32),
            (FP | LR | SP, _) => (Self::General, 29 + reg.0),
            _ => (Self::General, reg.0.saturating_sub(x(0).0)),
        }
    }

    pub(super) fn letter(self) -> char {
        b"XDQZP"[self as usize].into()
    }

    pub(super) fn size(self) -> i64 {
        [8, 8, 16, 16, 2][self as usize]
    }

    pub(super) fn is_scalable(self) -> bool {
        matches!(self, Self::Vector | Self::Predicate)
    }
}

pub(super) fn is_general(reg: Reg) -> bool {
    reg.0 < FLAGS.0
}

pub(super) fn dwarf_number(reg: Reg) -> u16 {
    Kind::of(reg).1 + if is_general(reg) { 0 } else { 64 }
}

/// CFI holds a DWARF number, which llc prints as the register's narrowest view.
pub(super) fn dwarf_name(reg: Reg) -> SmolStr {
    match reg {
        SP => "wsp".into(),
        _ => format_smolstr!("{}{}", if is_general(reg) { 'w' } else { 'b' }, Kind::of(reg).1),
    }
}

pub(super) const STATUS: [&str; 5] = ["fpcr", "fpmr", "fpsr", "ffr", "vg"];

/// The conventions that are modelled, beside C's.
pub(super) const CONVENTIONS: &[&str] = &[
    "fastcc",
    "coldcc",
    "swiftcc",
    "preserve_mostcc",
    "preserve_allcc",
    "preserve_nonecc",
    "aarch64_vector_pcs",
    SVE_CONVENTION,
];
pub(super) const SVE_CONVENTION: &str = "aarch64_sve_vector_pcs";

/// In the order of their slots. Darwin has the frame record first.
pub(super) fn callee_saved(convention: &str, is_darwin: bool) -> Vec<Reg> {
    let series = |kind: Kind, numbers: Range<u16>| numbers.map(|number| kind.reg(number)).collect::<Vec<_>>();
    let mut general: Vec<Reg> = (19..29).map(x).chain([LR, FP]).collect();
    general.rotate_right(if is_darwin { 2 } else { 0 });
    let (doubles, temporaries) = (series(Kind::Double, 8..16), (9..16).map(x).collect());
    match convention {
        "preserve_nonecc" => vec![LR, FP],
        "preserve_mostcc" => [general, doubles, temporaries].concat(),
        "preserve_allcc" => [general, doubles, temporaries, series(Kind::Quad, 8..32)].concat(),
        "aarch64_vector_pcs" => [general, series(Kind::Quad, 8..24)].concat(),
        SVE_CONVENTION => [series(Kind::Vector, 8..24), series(Kind::Predicate, 4..16), general].concat(),
        _ => [general, doubles].concat(),
    }
}

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let series = |letter, count| (0..count).map(move |number| format_smolstr!("{letter}{number}"));
    let named = ["fp", "lr", "sp", "xzr"].map(SmolStr::new_static);
    let others = Kind::SERIES
        .into_iter()
        .flat_map(move |(_, letter)| series(letter, if letter == 'p' { 16 } else { 32 }));
    named.into_iter().chain(series('x', 29)).chain(["nzcv", "vg"].map(SmolStr::new_static)).chain(others)
}

pub(super) fn file(machine: Machine) -> Result<&'static RegFile> {
    let subtarget = machine.subtarget(&["aarch64", "aarch64_be", "aarch64_32"])?;
    machine.reg_file("aarch64", || {
        let mut file = machine.registers(numbered(), |_| true)?;
        machine.add_classes(&mut file, subtarget, &["GPR64", "GPR64common"])?;
        machine.add_masks(&mut file);
        file.add_numbered_bank("x", (0..29).map(x), 8);
        let named = [FP, LR, SP].map(|reg| (reg, file.name(reg).into()));
        file.banks[0].cells.extend(named);
        file.add_numbered_bank("v", (0..32).map(|number| Kind::Double.reg(number)), 8);
        file.add_named_bank("flags", &[FLAGS]);
        Ok(file)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_agree_with_the_export() {
        let machine = Machine::shipped("aarch64").unwrap();
        for (subtarget, is_darwin) in [(0, false), (1, true)] {
            assert_eq!(
                machine.exported(file(machine).unwrap(), subtarget, "GPR64")[0],
                callee_saved("", is_darwin)
            );
        }
    }
}
