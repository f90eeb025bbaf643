//! RISC-V's registers, classes and calling conventions.

use smol_str::{SmolStr, format_smolstr};

use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{ClassId, Reg, RegFile};

pub(super) const fn x(number: u16) -> Reg {
    Reg(number)
}

pub(super) const ZERO: Reg = x(0);
pub(super) const RA: Reg = x(1);
pub(super) const SP: Reg = x(2);
pub(super) const FP: Reg = x(8);
pub(super) const BP: Reg = x(9);
pub(super) const GPR: ClassId = ClassId(0);

/// A view of the floating-point registers. All four views of one register share its unit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Float {
    Double,
    Single,
    Half,
    Quad,
}

impl Float {
    const ALL: [(Self, &str); 4] =
        [(Self::Double, "d"), (Self::Single, "f"), (Self::Half, "h"), (Self::Quad, "q")];

    pub(super) const fn reg(self, number: u16) -> Reg {
        Reg(32 + 32 * self as u16 + number)
    }

    /// The view and number of a floating-point register.
    pub(super) fn of(reg: Reg) -> Option<(Self, u16)> {
        let (view, _) = Self::ALL.get(usize::from(reg.0.checked_sub(32)? / 32))?;
        Some((*view, reg.0 % 32))
    }
}

const SAVED: [u16; 12] = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
const CLASSES: &[&str] = &["GPR", "GPRNoX0", "GPRJALR", "GPRC", "FPR16", "FPR32", "FPR64"];
pub(super) const STATUS: [&str; 10] =
    ["fcsr", "fflags", "frm", "sf_vcix_state", "ssp", "vl", "vlenb", "vtype", "vxrm", "vxsat"];

/// What the embedded ABIs preserve.
pub(super) const EMBEDDED_SAVED: [Reg; 3] = [RA, FP, BP];

/// RA and the `s` registers, in the order that a push or a library routine takes them.
pub(super) fn bulk_order() -> impl Iterator<Item = Reg> {
    [RA].into_iter().chain(SAVED.map(x))
}

/// An interrupt handler preserves all of the first `count` integer registers that it may change, and all `float` ones.
pub(super) fn saved_by_handler(count: u16, float: Option<Float>) -> Vec<Reg> {
    let floats = float.into_iter().flat_map(|view| (0..32).map(move |number| view.reg(number)));
    [RA].into_iter().chain((5..count).map(x)).chain(floats).collect()
}

/// What `preserve_most` keeps: all but three temporaries, which a linker's stubs may use.
pub(super) fn most(count: u16) -> Vec<Reg> {
    saved_by_handler(count, None).into_iter().filter(|reg| ![6, 7, 28].contains(&reg.0)).collect()
}

/// `float` is the widest view that the ABI preserves.
pub(super) fn callee_saved(float: Option<Float>) -> Vec<Reg> {
    let floats = float.into_iter().flat_map(|view| SAVED.map(|number| view.reg(number)));
    bulk_order().chain(floats).collect()
}

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let view = |(_, suffix)| (0..32).map(move |number| format_smolstr!("f{number}_{suffix}"));
    (0..32).map(|number| format_smolstr!("x{number}")).chain(Float::ALL.into_iter().flat_map(view))
}

pub(super) fn file(machine: Machine, is_64_bit: bool) -> Result<&'static RegFile> {
    let architecture = if is_64_bit { "riscv64" } else { "riscv32" };
    let subtarget = machine.subtarget(&[architecture])?;
    machine.reg_file(architecture, || {
        let mut file = machine.registers(numbered(), |_| true)?;
        machine.add_classes(&mut file, subtarget, CLASSES)?;
        machine.add_masks(&mut file);
        file.add_numbered_bank("x", (0..32).map(x), 8);
        file.add_numbered_bank("f", (0..32).map(|number| Float::Double.reg(number)), 8);
        Ok(file)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_agree_with_the_export() {
        let machine = Machine::shipped("riscv").unwrap();
        let file = file(machine, true).unwrap();
        assert_eq!(machine.exported(file, 0, "GPR")[0], callee_saved(Some(Float::Double)));
        assert_eq!(machine.exported(file, 1, "GPR")[0], callee_saved(None));
    }
}
