//! AArch64's registers, classes and calling conventions.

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
pub(super) const FLAGS: Reg = Reg(65);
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

/// The low 64 bits of a vector register.
pub(super) const fn d(number: u16) -> Reg {
    Reg(33 + number)
}

pub(super) fn is_general(reg: Reg) -> bool {
    reg < d(0)
}

/// CFI holds a DWARF number, which llc prints as the register's narrowest view.
pub(super) fn dwarf_name(reg: Reg) -> SmolStr {
    match reg {
        SP => "wsp".into(),
        FP => "w29".into(),
        LR => "w30".into(),
        _ if is_general(reg) => format_smolstr!("w{}", reg.0 - x(0).0),
        _ => format_smolstr!("b{}", reg.0 - d(0).0),
    }
}

pub(super) const STATUS: [&str; 5] = ["fpcr", "fpmr", "fpsr", "ffr", "vg"];

/// From the top of the frame down. Darwin has the frame record first.
pub(super) fn callee_saved(is_darwin: bool) -> Vec<Reg> {
    let mut general: Vec<Reg> = (19..29).map(x).chain([LR, FP]).collect();
    general.rotate_right(if is_darwin { 2 } else { 0 });
    general.into_iter().chain((8..16).map(d)).collect()
}

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let series = |letter, count| (0..count).map(move |number| format_smolstr!("{letter}{number}"));
    let named = ["fp", "lr", "sp", "xzr"].map(SmolStr::new_static);
    named.into_iter().chain(series('x', 29)).chain(series('d', 32)).chain(["nzcv".into()])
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
        file.add_numbered_bank("v", (0..32).map(d), 8);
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
                callee_saved(is_darwin)
            );
        }
    }
}
