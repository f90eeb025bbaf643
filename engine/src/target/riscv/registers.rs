//! RISC-V's registers, classes and calling conventions.

use std::sync::LazyLock;

use smol_str::{ToSmolStr, format_smolstr};

use crate::regs::{Bank, ClassId, Reg, RegFile};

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
const GPR_ORDER: [u16; 32] = [
    10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 0,
    1, 2, 3, 4,
];
const FPR_ORDER: [u16; 32] = [
    15, 14, 13, 12, 11, 10, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 28, 29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24,
    25, 26, 27,
];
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

/// `float` is the widest view that the ABI preserves.
pub(super) fn callee_saved(float: Option<Float>) -> Vec<Reg> {
    let floats = float.into_iter().flat_map(|view| SAVED.map(|number| view.reg(number)));
    bulk_order().chain(floats).collect()
}

pub(super) static RV32: LazyLock<RegFile> = LazyLock::new(|| build(4));
pub(super) static RV64: LazyLock<RegFile> = LazyLock::new(|| build(8));

fn build(word: i64) -> RegFile {
    let mut file = RegFile::default();
    for number in 0..32 {
        file.add_leaf(format_smolstr!("x{number}"));
    }
    let float_units: Vec<_> = (0..32).map(|_| file.add_unit(0)).collect();
    for (_, suffix) in Float::ALL {
        for (number, &unit) in float_units.iter().enumerate() {
            file.add(format_smolstr!("f{number}_{suffix}"), [unit]);
        }
    }
    for number in 0..32 {
        file.add_over(format_smolstr!("x{number}_w"), [x(number)]);
        file.add_over(format_smolstr!("x{number}_h"), [x(number)]);
    }
    file.add_over("x0_pair", [ZERO]);
    for even in (2..32).step_by(2) {
        file.add_over(format_smolstr!("x{even}_x{}", even + 1), [x(even), x(even + 1)]);
    }
    for name in STATUS {
        file.add_leaf(name);
    }
    add_vectors(&mut file);
    add_classes(&mut file, word);

    for (name, float) in [
        ("csr_ilp32_lp64", None),
        ("csr_ilp32f_lp64f", Some(Float::Single)),
        ("csr_ilp32d_lp64d", Some(Float::Double)),
    ] {
        let truncated = callee_saved(Some(Float::Double))
            .into_iter()
            .filter(|&reg| float == Some(Float::Single) && Float::of(reg).is_some());
        file.add_mask(name, callee_saved(float).into_iter().chain([ZERO]), truncated.collect());
    }
    file.add_mask("csr_ilp32e_lp64e", EMBEDDED_SAVED.into_iter().chain([ZERO]), Vec::new());
    file.add_mask("csr_noregs", [ZERO], Vec::new());

    let bank = |name, reg: fn(u16) -> Reg| Bank {
        name,
        cells: (0..32).map(|number| (reg(number), number.to_smolstr())).collect(),
        columns: 8,
    };
    file.banks = vec![bank("x", x), bank("f", |number| Float::Double.reg(number))];
    file
}

/// Vector code passes through, as long as it keeps nothing on the stack.
fn add_vectors(file: &mut RegFile) {
    let vectors: Vec<Reg> = (0..32).map(|number| file.add_leaf(format_smolstr!("v{number}"))).collect();
    for (size, suffix) in [(1, ""), (2, "m2"), (4, "m4"), (8, "m8")] {
        for fields in (1..=8 / size).filter(|fields| fields * size > 1) {
            for first in (0..=32 - fields * size).step_by(size) {
                let names: Vec<String> =
                    (0..fields).map(|field| format!("v{}{suffix}", first + field * size)).collect();
                file.add_over(names.join("_"), vectors[first..first + fields * size].iter().copied());
            }
        }
    }
}

fn add_classes(file: &mut RegFile, word: i64) {
    let gprs = |keep: fn(u16) -> bool| GPR_ORDER.into_iter().filter(move |&number| keep(number)).map(x);
    file.add_class("GPR", (word, word), gprs(|_| true));
    file.add_class("GPRNoX0", (word, word), gprs(|number| number != 0));
    file.add_class("GPRJALR", (word, word), gprs(|number| number > 5));
    file.add_class("GPRC", (word, word), gprs(|number| (8..16).contains(&number)));
    for (name, view, size) in
        [("FPR16", Float::Half, 2), ("FPR32", Float::Single, 4), ("FPR64", Float::Double, 8)]
    {
        file.add_class(name, (size, size), FPR_ORDER.map(|number| view.reg(number)));
    }
}

/// The matrix tiles, and a placeholder.
pub(super) fn is_omitted(name: &str) -> bool {
    name.strip_prefix('t').and_then(|number| number.parse::<u8>().ok()).is_some_and(|number| number < 16)
        || name == "dummy_reg_pair_with_x0"
}
