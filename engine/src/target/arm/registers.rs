//! ARM's registers and calling conventions.

use std::sync::LazyLock;

use smol_str::format_smolstr;

use super::WORD;
use super::subtarget::Mode;
use crate::regs::{Bank, ClassId, Reg, RegFile};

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
const FIRST_SINGLE: u16 = 17;
const FIRST_DOUBLE: u16 = FIRST_SINGLE + 32;

/// `tGPR`: r0 to r7, the only registers that most Thumb1 instructions can name.
pub(super) const LOW: ClassId = ClassId(0);
pub(super) const GPR: ClassId = ClassId(1);
pub(super) const GPR_BUT_PC: ClassId = ClassId(2);

pub(super) const ARGUMENTS: [Reg; 4] = [r(0), r(1), r(2), r(3)];
/// The callee saves that a 16-bit `push` can name, from the top of the frame down.
pub(super) const PUSHABLE: [Reg; 5] = [LR, r(7), r(6), r(5), r(4)];
/// The other core callee saves, from the top of the frame down.
pub(super) const HIGH: [Reg; 4] = [r(11), r(10), r(9), r(8)];

const STATUS: &str = "apsr apsr_nzcv fpcxtns fpcxts fpexc fpinst fpinst2 fpscr fpscr_nzcv fpscr_nzcvqc \
     fpscr_rm fpsid itstate mvfr0 mvfr1 mvfr2 p0 ra_auth_code spsr vpr zr";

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
        tiny_sort::stable::sort_by(&mut saved, |a, b| b.cmp(a));
    }
    saved.extend((8..16).rev().map(d));
    saved
}

/// Outside the M profile, an interrupt handler preserves every core register that its mode does not bank.
pub(super) fn saved_by_handler(kind: &str) -> Vec<Reg> {
    let is_banked = |reg: &Reg| kind == "FIQ" && matches!(reg.0, 8..=10 | 12);
    [LR].into_iter().chain(below(SP).filter(|reg| !is_banked(reg))).collect()
}

/// The instruction sets differ only in their allocation order.
pub(super) fn file(mode: Mode, minimises_size: bool) -> &'static RegFile {
    static LOW_ONLY: LazyLock<RegFile> = LazyLock::new(|| build(&[0, 1, 2, 3, 4, 5, 6, 7]));
    static LOW_FIRST: LazyLock<RegFile> =
        LazyLock::new(|| build(&[0, 1, 2, 3, 4, 5, 6, 7, 12, 14, 8, 9, 10, 11]));
    static LR_FIRST: LazyLock<RegFile> =
        LazyLock::new(|| build(&[14, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]));
    match mode {
        Mode::Thumb1 => &LOW_ONLY,
        Mode::Thumb2 if minimises_size => &LOW_FIRST,
        Mode::Thumb2 | Mode::Arm => &LR_FIRST,
    }
}

fn build(order: &[u16]) -> RegFile {
    let mut file = RegFile::default();
    let core = (0..13).map(|number| format_smolstr!("r{number}"));
    let singles = (0..32).map(|number| format_smolstr!("s{number}"));
    for name in core.chain(["sp", "lr", "pc", "cpsr"].map(Into::into)).chain(singles) {
        file.add_leaf(name);
    }
    add_vectors(&mut file);
    for even in (0..14).step_by(2) {
        add_tuple(&mut file, &[r(even), r(even + 1)]);
    }
    for name in STATUS.split(' ') {
        file.add_leaf(name);
    }
    file.add_class("tGPR", (WORD, WORD), (0..8).map(r));
    for name in ["GPR", "GPRnopc", "rGPR"] {
        file.add_class(name, (WORD, WORD), order.iter().copied().map(r));
    }
    file.add_mask("csr_aapcs", callee_saved(false), Vec::new());
    file.add_mask("csr_aapcs_thisreturn", callee_saved(false).into_iter().chain([r(0)]), Vec::new());
    file.add_mask("csr_noregs", [], Vec::new());

    let cell = |reg| (reg, file.name(reg).trim_start_matches(['r', 'd']).into());
    let mut banks = vec![
        Bank { name: "r", cells: (0..16).map(r).map(cell).collect(), columns: 8 },
        Bank { name: "flags", cells: vec![cell(CPSR)], columns: 1 },
    ];
    if order.contains(&LR.0) {
        banks.push(Bank { name: "d", cells: (0..16).map(d).map(cell).collect(), columns: 8 });
    }
    file.banks = banks;
    file
}

/// The D and Q registers, and the lists of them that NEON and MVE load and store.
fn add_vectors(file: &mut RegFile) {
    for number in 0..32 {
        let (name, first) = (format_smolstr!("d{number}"), FIRST_SINGLE + 2 * number);
        if number < 16 {
            file.add_over(name, [Reg(first), Reg(first + 1)])
        } else {
            file.add_leaf(name)
        };
    }
    let quads: Vec<Reg> = (0..16)
        .map(|number| file.add_over(format_smolstr!("q{number}"), [d(2 * number), d(2 * number + 1)]))
        .collect();
    quads.windows(2).chain(quads.windows(4)).for_each(|parts| add_tuple(file, parts));
    for (length, stride) in [(2, 1), (3, 1), (4, 1), (2, 2), (3, 2), (4, 2)] {
        let is_made_of_quads = |first: &u16| stride == 1 && length != 3 && first.is_multiple_of(2);
        for first in (0..32 - (length - 1) * stride).filter(|first| !is_made_of_quads(first)) {
            add_tuple(file, &(0..length).map(|at| d(first + at * stride)).collect::<Vec<_>>());
        }
    }
}

fn add_tuple(file: &mut RegFile, parts: &[Reg]) {
    let name = parts.iter().map(|&part| file.name(part)).collect::<Vec<_>>().join("_");
    file.add_over(name, parts.iter().copied());
}
