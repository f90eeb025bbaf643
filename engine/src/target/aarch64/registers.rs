//! AArch64's registers, classes and calling conventions.

use std::ops::Range;
use std::sync::LazyLock;

use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use crate::regs::{Bank, ClassId, Reg, RegFile};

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

/// A call mask's name, the general registers that it keeps beyond the usual ones, the vector
/// registers that it keeps, and whether it keeps all 128 bits of those.
type Convention = (&'static str, Range<u16>, Range<u16>, bool);

const MASKS: [Convention; 14] = [
    ("csr_aarch64_aapcs", 0..0, 8..16, false),
    ("csr_aarch64_aapcs_scs", 18..19, 8..16, false),
    ("csr_aarch64_aapcs_thisreturn", 0..1, 8..16, false),
    ("csr_aarch64_aavpcs", 0..0, 8..24, true),
    ("csr_aarch64_rt_mostregs", 9..16, 8..16, false),
    ("csr_aarch64_rt_allregs", 9..16, 8..32, true),
    ("csr_aarch64_sve_aapcs", 0..0, 8..24, true),
    ("csr_aarch64_tls_elf", 1..19, 0..32, true),
    ("csr_darwin_aarch64_aapcs", 0..0, 8..16, false),
    ("csr_darwin_aarch64_aapcs_thisreturn", 0..1, 8..16, false),
    ("csr_darwin_aarch64_aavpcs", 0..0, 8..24, true),
    ("csr_darwin_aarch64_rt_mostregs", 9..16, 8..16, false),
    ("csr_darwin_aarch64_rt_allregs", 9..16, 8..32, true),
    ("csr_darwin_aarch64_tls", 1..19, 0..32, true),
];

pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(|| {
    let mut file = RegFile::default();
    let named = [("fp", "w29"), ("lr", "w30"), ("sp", "wsp"), ("xzr", "wzr")];
    let named = named.map(|(whole, low)| (SmolStr::from(whole), SmolStr::from(low)));
    let numbered = (0..29).map(|number| (format_smolstr!("x{number}"), format_smolstr!("w{number}")));
    // The top half is a unit of its own, so a write to a W register does not end the X register's life.
    let mut low_halves = Vec::new();
    for (whole, low) in named.into_iter().chain(numbered) {
        let units = [file.add_unit(0), file.add_unit(0)];
        file.add(whole, units);
        low_halves.push((low, units[0]));
    }
    for number in 0..32 {
        file.add_leaf(format_smolstr!("d{number}"));
    }
    file.add_leaf("nzcv");
    for name in STATUS.into_iter().chain(["za", "zt0"]) {
        file.add_leaf(name);
    }
    let words: Vec<Reg> = low_halves.into_iter().map(|(name, unit)| file.add(name, [unit])).collect();
    let w = |number| words[usize::from(x(number).0)];
    for even in (0..32).step_by(2) {
        add_tuple(&mut file, [even, even + 1].map(x));
        add_tuple(&mut file, [even, even + 1].map(w));
    }
    (0..=22).step_by(2).for_each(|first| add_tuple(&mut file, (first..first + 8).map(x)));
    let quads = add_vectors(&mut file);

    let order = || (8..32).chain(0..8);
    file.add_class("GPR64", (8, 8), order().map(x));
    file.add_class("GPR64common", (8, 8), order().filter(|&number| number != 31).map(x));
    for (name, general, vectors, whole) in MASKS {
        // Darwin's thread-local accessor is the one convention with a hole in its range.
        let lost: &[Reg] = match name {
            "csr_darwin_aarch64_tls" => &[x(9), x(16), x(17), LR],
            "csr_aarch64_tls_elf" => &[LR],
            _ => &[],
        };
        let general = general.chain(19..31).map(x).filter(|reg| !lost.contains(reg));
        let truncated = vectors.clone().filter(|_| !whole).map(|number| quads[usize::from(number)]).collect();
        file.add_mask(name, general.chain(vectors.map(d)), truncated);
    }
    file.add_mask("csr_aarch64_noregs", [], Vec::new());
    file.add_mask("csr_aarch64_noneregs", [LR, FP], Vec::new());

    let bank = |name, count, reg: fn(u16) -> Reg| Bank {
        name,
        cells: (0..count).map(|number| (reg(number), number.to_smolstr())).collect(),
        columns: 8,
    };
    let mut general = bank("x", 29, x);
    general.cells.extend([FP, LR, SP].map(|reg| (reg, file.name(reg).into())));
    let flags = Bank { name: "flags", cells: vec![(FLAGS, "nzcv".into())], columns: 1 };
    file.banks = vec![general, bank("v", 32, d), flags];
    file
});

fn add_tuple(file: &mut RegFile, parts: impl IntoIterator<Item = Reg>) {
    let parts: Vec<Reg> = parts.into_iter().collect();
    let name = parts.iter().map(|&part| file.name(part)).collect::<Vec<_>>().join("_");
    file.add_over(name, parts);
}

/// Adds the other views of the vector registers, and gives the 128-bit ones. Scalable code passes
/// through, as long as it keeps nothing on the stack.
fn add_vectors(file: &mut RegFile) -> Vec<Reg> {
    let mut view = |letter| -> Vec<Reg> {
        (0..32).map(|number| file.add_over(format_smolstr!("{letter}{number}"), [d(number)])).collect()
    };
    let [_, _, _, quads, scalable] = ["b", "h", "s", "q", "z"].map(&mut view);
    for members in [&(0..32).map(d).collect(), &quads, &scalable] {
        for (first, count) in (0..32).flat_map(|first| (2..=4).map(move |count| (first, count))) {
            add_tuple(file, members.iter().copied().cycle().skip(first).take(count));
        }
    }
    let predicates: Vec<Reg> = (0..16).map(|number| file.add_leaf(format_smolstr!("p{number}"))).collect();
    for (number, &predicate) in predicates.iter().enumerate() {
        file.add_over(format_smolstr!("pn{number}"), [predicate]);
        add_tuple(file, [predicate, predicates[(number + 1) % 16]]);
    }
    quads
}

/// SME's tiles and strided tuples, and the upper halves that LLVM names only for its own liveness.
pub(super) fn is_omitted(name: &str) -> bool {
    name.starts_with("za") || name.starts_with('z') && name.contains("_z") || name.ends_with("_hi")
}
