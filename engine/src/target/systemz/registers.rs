//! SystemZ's registers, classes and ELF calling convention.

use std::sync::LazyLock;

use smol_str::{ToSmolStr, format_smolstr};

use crate::regs::{Bank, ClassId, Reg, RegFile};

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

const GPR_ORDER: [u16; 16] = [0, 1, 2, 3, 4, 5, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6];

pub(super) fn callee_saved() -> Vec<Reg> {
    (6..16).map(r).chain((8..16).map(f)).collect()
}

/// Whether it is part of one of the sixteen vector registers that floating-point opcodes can name.
pub(super) fn is_in_low_vectors(reg: Reg) -> bool {
    (0..16).any(|number| FILE.overlap(reg, f(number)))
}

pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(|| {
    let mut file = RegFile::default();
    let words: Vec<_> = (0..16).map(|_| (file.add_unit(1), file.add_unit(1))).collect();
    for (number, &(high, low)) in words.iter().enumerate() {
        file.add(format_smolstr!("r{number}d"), [high, low]);
    }
    for (number, &(_, low)) in words.iter().enumerate() {
        file.add(format_smolstr!("r{number}l"), [low]);
    }
    for number in 0..32 {
        file.add_leaf(format_smolstr!("f{number}d"));
    }
    file.add_leaf("cc");
    file.add_leaf("fpc");
    for (number, &(high, _)) in words.iter().enumerate() {
        file.add(format_smolstr!("r{number}h"), [high]);
        file.add_leaf(format_smolstr!("a{number}"));
        file.add_leaf(format_smolstr!("c{number}"));
    }
    for even in (0..16).step_by(2) {
        // In the order of a live-in's lane mask, which has the odd register's words the other way round.
        let [(high, low), (odd_high, odd_low)] = [words[even], words[even + 1]];
        file.add(format_smolstr!("r{even}q"), [high, low, odd_low, odd_high]);
    }
    for number in 0..32 {
        for name in [format_smolstr!("f{number}h"), format_smolstr!("f{number}s")] {
            file.add_over(name, [f(number)]);
        }
    }
    let vectors: Vec<Reg> = (0..32).map(|n| file.add_over(format_smolstr!("v{n}"), [f(n)])).collect();
    for number in (0..16).filter(|number| number & 2 == 0) {
        file.add_over(format_smolstr!("f{number}q"), [f(number), f(number + 2)]);
    }

    file.add_class("ADDR64Bit", (8, 8), GPR_ORDER[1..].iter().copied().map(r));
    file.add_class("GR64Bit", (8, 8), GPR_ORDER.map(r));
    file.add_class("FP64Bit", (8, 8), (0..16).map(f));
    file.add_mask("csr_systemz_elf", callee_saved(), vectors[8..16].to_vec());
    file.add_mask("csr_systemz_noregs", [], Vec::new());

    let bank = |name, count, reg: fn(u16) -> Reg| Bank {
        name,
        cells: (0..count).map(|number| (reg(number), number.to_smolstr())).collect(),
        columns: 8,
    };
    let flags = Bank { name: "flags", cells: vec![(CC, "cc".into())], columns: 1 };
    file.banks = vec![bank("r", 16, r), bank("f", 32, f), flags];
    file
});
