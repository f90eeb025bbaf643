//! ARM's registers and calling conventions.

use smol_str::{SmolStr, format_smolstr};

use super::WORD;
use super::subtarget::Mode;
use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{Bank, Class, ClassId, Reg, RegFile};

/// A core register by its encoding.
pub(super) const fn r(number: u16) -> Reg {
    Reg(number)
}

const fn d(number: u16) -> Reg {
    Reg(FIRST_DOUBLE + number)
}

pub(super) const BP: Reg = r(6);
pub(super) const IP: Reg = r(12);
pub(super) const SP: Reg = r(13);
pub(super) const LR: Reg = r(14);
pub(super) const PC: Reg = r(15);
pub(super) const CPSR: Reg = Reg(16);
const FIRST_DOUBLE: u16 = 17;

/// `tGPR`: r0 to r7, the only registers that most Thumb1 instructions can name.
pub(super) const LOW: ClassId = ClassId(0);
pub(super) const GPR: ClassId = ClassId(1);
pub(super) const GPR_BUT_PC: ClassId = ClassId(2);

pub(super) const ARGUMENTS: [Reg; 4] = [r(0), r(1), r(2), r(3)];
/// The callee saves that a 16-bit `push` can name, from the top of the frame down.
pub(super) const PUSHABLE: [Reg; 5] = [LR, r(7), r(6), r(5), r(4)];
/// The other core callee saves, from the top of the frame down.
pub(super) const HIGH: [Reg; 4] = [r(11), r(10), r(9), r(8)];

pub(super) fn is_low(reg: Reg) -> bool {
    reg <= r(7)
}

pub(super) fn is_core(reg: Reg) -> bool {
    reg <= PC
}

pub(super) fn is_pair(file: &RegFile, reg: Reg) -> bool {
    !is_core(reg) && (0..=IP.0).any(|number| file.overlap(reg, r(number)))
}

/// Of a core register or a D register.
pub(super) fn size(reg: Reg) -> i64 {
    if is_core(reg) { WORD } else { 2 * WORD }
}

/// The registers of the same kind that have a lower encoding, nearest first.
pub(super) fn below(reg: Reg) -> impl Iterator<Item = Reg> {
    (if is_core(reg) { 0 } else { FIRST_DOUBLE }..reg.0).rev().map(Reg)
}

/// From the top of the frame down.
pub(super) fn callee_saved(splits_push: bool) -> Vec<Reg> {
    let mut saved: Vec<Reg> = PUSHABLE.into_iter().chain(HIGH).collect();
    if !splits_push {
        saved.sort_by(|a, b| b.cmp(a));
    }
    saved.extend((8..16).rev().map(d));
    saved
}

/// Outside the M profile, an interrupt handler preserves every core register that its mode does not bank.
pub(super) fn saved_by_handler(kind: &str) -> Vec<Reg> {
    let is_banked = |reg: &Reg| kind == "FIQ" && matches!(reg.0, 8..=10 | 12);
    [LR].into_iter().chain(below(SP).filter(|reg| !is_banked(reg))).collect()
}

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let series = |letter, count| (0..count).map(move |number| format_smolstr!("{letter}{number}"));
    series('r', 13).chain(["sp", "lr", "pc", "cpsr"].map(SmolStr::new_static)).chain(series('d', 32))
}

pub(super) fn file(machine: Machine, mode: Mode, minimises_size: bool) -> Result<&'static RegFile> {
    let subtarget = machine.subtarget(&["arm", "thumb", "armeb", "thumbeb"])?;
    // This order hangs on the function, which a description knows nothing of.
    let (key, order): (_, &[u16]) = match mode {
        Mode::Thumb1 => ("low only", &[0, 1, 2, 3, 4, 5, 6, 7]),
        Mode::Thumb2 if minimises_size => ("low first", &[0, 1, 2, 3, 4, 5, 6, 7, 12, 14, 8, 9, 10, 11]),
        Mode::Thumb2 | Mode::Arm => ("lr first", &[14, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]),
    };
    machine.reg_file(key, || {
        let mut file = machine.registers(numbered(), |_| true)?;
        machine.add_classes(&mut file, subtarget, &["tGPR"])?;
        for name in ["GPR", "GPRnopc", "rGPR"] {
            let order = order.iter().copied().map(r).collect();
            file.add_class(Class { name, order, spill_size: WORD, spill_align: WORD });
        }
        machine.add_masks(&mut file);
        let cells = (0..16).map(r).map(|reg| (reg, file.name(reg).trim_start_matches('r').into())).collect();
        file.banks.push(Bank { name: "r", cells, columns: 8 });
        file.add_named_bank("flags", &[CPSR]);
        if mode != Mode::Thumb1 {
            file.add_numbered_bank("d", (0..16).map(d), 8);
        }
        Ok(file)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_agree_with_the_export() {
        let machine = Machine::shipped("arm").unwrap();
        for (subtarget, mode) in [Mode::Arm, Mode::Thumb2, Mode::Thumb1].into_iter().enumerate() {
            let file = file(machine, mode, false).unwrap();
            let [saved, mut order] = machine.exported(file, subtarget, "GPR");
            order.retain(|&reg| reg != SP && reg != PC);
            assert_eq!(order, file.class(GPR).order);
            assert!([true, false].map(callee_saved).contains(&saved));
        }
    }
}
