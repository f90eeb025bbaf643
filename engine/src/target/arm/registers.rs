//! ARM's registers and calling convention, with the classes in Thumb1's allocation order.

use std::sync::LazyLock;

use smol_str::format_smolstr;

use crate::regs::{Bank, ClassId, Reg, RegFile};

/// A core register by its encoding.
pub(super) const fn r(number: u16) -> Reg {
    Reg(number)
}

const fn d(number: u16) -> Reg {
    Reg(FIRST_DOUBLE + number)
}

pub(super) const BP: Reg = r(6);
pub(super) const FP: Reg = r(7);
pub(super) const IP: Reg = r(12);
pub(super) const SP: Reg = r(13);
pub(super) const LR: Reg = r(14);
pub(super) const PC: Reg = r(15);
pub(super) const CPSR: Reg = Reg(16);
const FIRST_SINGLE: u16 = 17;
const FIRST_DOUBLE: u16 = FIRST_SINGLE + 32;

/// `tGPR`: r0 to r7, the only registers that most Thumb1 instructions can name.
pub(super) const LOW: ClassId = ClassId(0);

pub(super) const ARGUMENTS: [Reg; 4] = [r(0), r(1), r(2), r(3)];
/// The callee saves that `push` can name, from the top of the frame down.
pub(super) const PUSHABLE: [Reg; 5] = [LR, r(7), r(6), r(5), r(4)];
/// The callee saves that must pass through a low register, from the top of the frame down.
pub(super) const HIGH: [Reg; 4] = [r(11), r(10), r(9), r(8)];

const STATUS: [&str; 8] =
    ["apsr", "apsr_nzcv", "fpexc", "fpscr", "fpscr_nzcv", "fpscr_rm", "itstate", "spsr"];

pub(super) fn is_low(reg: Reg) -> bool {
    reg <= r(7)
}

pub(super) fn callee_saved() -> Vec<Reg> {
    PUSHABLE.into_iter().chain(HIGH).chain((8..16).rev().map(d)).collect()
}

pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(build);

fn build() -> RegFile {
    let mut file = RegFile::default();
    let core = (0..13).map(|number| format_smolstr!("r{number}"));
    let singles = (0..32).map(|number| format_smolstr!("s{number}"));
    for name in core.chain(["sp", "lr", "pc", "cpsr"].map(Into::into)).chain(singles) {
        file.add_leaf(name);
    }
    for number in 0..16 {
        let first = FIRST_SINGLE + 2 * number;
        file.add_over(format_smolstr!("d{number}"), [Reg(first), Reg(first + 1)]);
    }
    for even in (0..14).step_by(2) {
        let name = format_smolstr!("r{even}_{}", file.name(r(even + 1)));
        file.add_over(name, [r(even), r(even + 1)]);
    }
    for name in STATUS {
        file.add_leaf(name);
    }
    for name in ["tGPR", "GPR", "GPRnopc", "rGPR"] {
        file.add_class(name, (4, 4), (0..8).map(r));
    }
    file.add_mask("csr_aapcs", callee_saved(), Vec::new());
    file.add_mask("csr_aapcs_thisreturn", callee_saved().into_iter().chain([r(0)]), Vec::new());
    file.add_mask("csr_noregs", [], Vec::new());

    let cell = |reg| (reg, file.name(reg).trim_start_matches('r').into());
    let banks = vec![
        Bank { name: "r", cells: (0..16).map(r).map(cell).collect(), columns: 8 },
        Bank { name: "flags", cells: vec![cell(CPSR)], columns: 1 },
    ];
    file.banks = banks;
    file
}
