//! SystemZ's registers, classes and ELF calling convention.

use smol_str::{SmolStr, format_smolstr};

use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{ClassId, Reg, RegFile};

/// A general register in its full 64 bits.
pub(super) const fn r(number: u16) -> Reg {
    Reg(number)
}

/// The low word of a general register.
pub(super) const fn low_word(reg: Reg) -> Reg {
    Reg(16 + reg.0)
}

/// A floating-point register as a double.
pub(super) const fn f(number: u16) -> Reg {
    Reg(32 + number)
}

pub(super) const fn is_general(reg: Reg) -> bool {
    reg.0 < 16
}

pub(super) const FP: Reg = r(11);
pub(super) const RA: Reg = r(14);
pub(super) const SP: Reg = r(15);
pub(super) const CC: Reg = Reg(64);
/// Every general register but `$r0d`, which in an address means zero.
pub(super) const ADDRESS: ClassId = ClassId(0);

pub(super) fn callee_saved() -> Vec<Reg> {
    (6..16).map(r).chain((8..16).map(f)).collect()
}

/// Whether it is part of one of the sixteen vector registers that floating-point opcodes can name.
pub(super) fn is_in_low_vectors(file: &RegFile, reg: Reg) -> bool {
    (0..16).any(|number| file.overlap(reg, f(number)))
}

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let series = |kind, count, view| (0..count).map(move |number| format_smolstr!("{kind}{number}{view}"));
    series('r', 16, 'd').chain(series('r', 16, 'l')).chain(series('f', 32, 'd')).chain(["cc".into()])
}

pub(super) fn file(machine: Machine) -> Result<&'static RegFile> {
    let subtarget = machine.subtarget(&["s390x"])?;
    machine.reg_file("s390x", || {
        let mut file = machine.registers(numbered(), |_| true)?;
        machine.add_classes(&mut file, subtarget, &["ADDR64Bit", "GR64Bit", "FP64Bit"])?;
        machine.add_masks(&mut file);
        file.add_numbered_bank("r", (0..16).map(r), 8);
        file.add_numbered_bank("f", (0..32).map(f), 8);
        file.add_named_bank("flags", &[CC]);
        Ok(file)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_agree_with_the_export() {
        let machine = Machine::shipped("systemz").unwrap();
        assert_eq!(machine.exported(file(machine).unwrap(), 0, "GR64Bit")[0], callee_saved());
    }
}
