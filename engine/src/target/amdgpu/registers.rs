//! AMDGPU's registers, classes and calling conventions.
//!
//! Every register is a run of 32-bit ones, its *dwords*. Only a VGPR has halves that live apart.

use std::ops::Range;
use std::sync::LazyLock;

use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use crate::regs::{Bank, ClassId, Reg, RegFile};

/// The dwords with names of their own. The constants below index this.
const NAMED: [&str; 9] =
    ["exec_hi", "exec_lo", "flat_scr_hi", "flat_scr_lo", "fp_reg", "m0", "scc", "vcc_hi", "vcc_lo"];
const EXEC_HI: Reg = Reg(0);
pub(super) const EXEC_LO: Reg = Reg(1);
pub(super) const FLAT_SCR_HI: Reg = Reg(2);
pub(super) const FLAT_SCR_LO: Reg = Reg(3);
pub(super) const M0: Reg = Reg(5);
pub(super) const SCC: Reg = Reg(6);
const VCC_HI: Reg = Reg(7);
pub(super) const VCC_LO: Reg = Reg(8);
/// The first three registers after the dwords.
pub(super) const EXEC: Reg = Reg(Kind::Vgpr.range().end);
pub(super) const FLAT_SCR: Reg = Reg(EXEC.0 + 1);
pub(super) const VCC: Reg = Reg(EXEC.0 + 2);
pub(super) const BP: Reg = sgpr(34);

pub(super) const VGPR_32: ClassId = ClassId(0);
pub(super) const SGPR_32: ClassId = ClassId(1);
pub(super) const SGPR_64: ClassId = ClassId(2);
/// The `SReg` classes add VCC after the SGPRs. Their other members are always reserved.
pub(super) const SREG_32: ClassId = ClassId(3);
pub(super) const SREG_32_XM0: ClassId = ClassId(4);
pub(super) const SREG_64: ClassId = ClassId(5);

/// Registers that only the hardware or a trap handler writes, each with the suffixes of its other names.
const HARDWARE: &[(&str, &[&str])] = &[
    ("mode src_vccz src_execz src_scc src_pops_exiting_wave_id lds_direct pc_reg asynccnt tensorcnt", &[]),
    ("src_shared_base src_shared_limit src_private_base src_private_limit", &["_lo", "_hi"]),
    ("xnack_mask tba tma", &["_lo", "_hi"]),
    ("sgpr_null", &["64", "_hi"]),
];
const TRAP_TEMPORARIES: u16 = 16;
const TUPLE_WIDTHS: [usize; 13] = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];

/// The three numbered register files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Sgpr,
    Agpr,
    Vgpr,
}

impl Kind {
    const ALL: [(Self, &str); 3] = [(Self::Sgpr, "sgpr"), (Self::Agpr, "agpr"), (Self::Vgpr, "vgpr")];

    const fn range(self) -> Range<u16> {
        const SGPRS: u16 = NAMED.len() as u16;
        const AGPRS: u16 = SGPRS + 106;
        const VGPRS: u16 = AGPRS + 256;
        match self {
            Self::Sgpr => SGPRS..AGPRS,
            Self::Agpr => AGPRS..VGPRS,
            Self::Vgpr => VGPRS..VGPRS + 256,
        }
    }

    /// Its dwords, from number 0.
    pub(super) fn all(self) -> impl Iterator<Item = Reg> + Clone {
        self.range().map(Reg)
    }

    /// Every register outside the vector files is scalar.
    pub(super) fn of(reg: Reg) -> Self {
        let first = dwords(reg).first().map_or(0, |dword| dword.0);
        [Self::Agpr, Self::Vgpr].into_iter().find(|kind| kind.range().contains(&first)).unwrap_or(Self::Sgpr)
    }
}

pub(super) const fn sgpr(number: u16) -> Reg {
    Reg(Kind::Sgpr.range().start + number)
}

pub(super) const fn vgpr(number: u16) -> Reg {
    Reg(Kind::Vgpr.range().start + number)
}

/// The 32-bit registers that `reg` covers, lowest first. None for hardware registers.
pub(super) fn dwords(reg: Reg) -> Vec<Reg> {
    let vgprs = usize::from(Kind::Vgpr.range().start);
    let numbers = FILE.units(reg).iter().map(|unit| unit.index().min((unit.index() + vgprs) / 2) as u16);
    let mut dwords: Vec<Reg> = numbers.filter(|&number| number < EXEC.0).map(Reg).collect();
    dwords.dedup();
    dwords
}

/// The register that is made of `dwords`, if there is one.
pub(super) fn join(dwords: &[Reg]) -> Option<Reg> {
    FILE.find(&tuple_name(&FILE, dwords))
}

fn tuple_name(file: &RegFile, dwords: &[Reg]) -> String {
    dwords.iter().map(|&dword| file.name(dword)).collect::<Vec<_>>().join("_")
}

/// What no function may allocate, whatever its processor.
pub(super) fn always_reserved() -> impl Iterator<Item = Reg> {
    let named = HARDWARE.iter().flat_map(|(names, _)| names.split(' ')).map(SmolStr::new_static);
    let temporaries = (0..TRAP_TEMPORARIES).map(|number| format_smolstr!("ttmp{number}"));
    named.chain(temporaries).filter_map(|name| FILE.find(&name))
}

/// Which registers a function keeps for its caller.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Convention {
    C,
    Graphics,
    /// A kernel or shader, which has no caller.
    Entry,
}

impl Convention {
    /// In LLVM's order, which decides that of the save slots.
    pub(super) fn callee_saved(self, saves_agprs: bool) -> Vec<Reg> {
        let sgprs: &[Range<u16>] = match self {
            Self::C => &[30..40, 48..56, 64..72, 80..88, 96..106],
            Self::Graphics => &[4..32, 64..106],
            Self::Entry => return Vec::new(),
        };
        let vgprs = (40..256).filter(|number| number % 16 >= 8).map(vgpr);
        let agprs = Kind::Agpr.all().skip(32).filter(|_| saves_agprs);
        vgprs.chain(sgprs.iter().cloned().flatten().map(sgpr)).chain(agprs).collect()
    }
}

/// LLVM 10's one convention keeps every VGPR and SGPR from number 32 on.
pub(super) fn callee_saved_in_llvm_10() -> Vec<Reg> {
    Kind::Vgpr.all().skip(32).chain(Kind::Sgpr.all().skip(32)).collect()
}

pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(|| {
    let mut file = RegFile::default();
    add_dwords(&mut file);
    file.add_over("exec", [EXEC_LO, EXEC_HI]);
    file.add_over("flat_scr", [FLAT_SCR_LO, FLAT_SCR_HI]);
    file.add_over("vcc", [VCC_LO, VCC_HI]);
    add_views(&mut file);
    add_hardware(&mut file);
    add_classes(&mut file);
    add_masks(&mut file);

    let numbered = |name, kind: Kind| Bank {
        name,
        cells: kind.all().zip(0..).map(|(reg, number)| (reg, number.to_smolstr())).collect(),
        columns: 16,
    };
    let special = [VCC_LO, VCC_HI, SCC, EXEC_LO, EXEC_HI, M0].map(|reg| (reg, file.name(reg).into()));
    file.banks = vec![
        numbered("VGPR", Kind::Vgpr),
        numbered("SGPR", Kind::Sgpr),
        numbered("AGPR", Kind::Agpr),
        Bank { name: "Special", cells: special.into(), columns: 6 },
    ];
    file
});

fn add_dwords(file: &mut RegFile) {
    let numbered = Kind::ALL.into_iter().flat_map(|(kind, prefix)| {
        (0..kind.range().len()).map(move |number| (format_smolstr!("{prefix}{number}"), kind == Kind::Vgpr))
    });
    for (name, has_halves) in NAMED.into_iter().map(|name| (name.into(), false)).chain(numbered) {
        let units =
            if has_halves { vec![file.add_unit(1), file.add_unit(1)] } else { vec![file.add_unit(2)] };
        file.add(name, units);
    }
}

/// Adds the tuples and the 16-bit halves.
fn add_views(file: &mut RegFile) {
    for (kind, _) in Kind::ALL {
        let dwords: Vec<Reg> = kind.all().collect();
        add_tuples(file, &dwords, kind == Kind::Sgpr);
        for dword in dwords {
            for (unit, half) in file.units(dword).to_vec().into_iter().zip(["lo16", "hi16"]) {
                file.add(format_smolstr!("{}_{half}", file.name(dword)), [unit]);
            }
        }
    }
}

fn add_tuples(file: &mut RegFile, dwords: &[Reg], aligned: bool) {
    for width in TUPLE_WIDTHS {
        let stride = if aligned { width.next_power_of_two().min(4) } else { 1 };
        for tuple in dwords.windows(width).step_by(stride) {
            file.add_over(tuple_name(file, tuple), tuple.iter().copied());
        }
    }
}

fn add_hardware(file: &mut RegFile) {
    for (names, suffixes) in HARDWARE {
        for name in names.split(' ') {
            let reg = file.add_leaf(name);
            for suffix in *suffixes {
                file.add_over(format_smolstr!("{name}{suffix}"), [reg]);
            }
        }
    }
    let temporaries: Vec<Reg> =
        (0..TRAP_TEMPORARIES).map(|number| file.add_leaf(format_smolstr!("ttmp{number}"))).collect();
    add_tuples(file, &temporaries, true);
    // With `fp_reg`, these stand for frame registers that were never chosen.
    file.add_leaf("sp_reg");
    file.add_leaf("private_rsrc_reg");
}

fn add_classes(file: &mut RegFile) {
    let sgprs: Vec<Reg> = Kind::Sgpr.all().collect();
    let pairs: Vec<Reg> = sgprs.chunks(2).filter_map(|pair| file.find(&tuple_name(file, pair))).collect();
    let with_vcc = || Kind::Sgpr.all().chain([VCC_LO, VCC_HI]);
    file.add_class("VGPR_32", (4, 4), Kind::Vgpr.all());
    file.add_class("SGPR_32", (4, 4), sgprs);
    file.add_class("SGPR_64", (8, 4), pairs.clone());
    file.add_class("SReg_32", (4, 4), with_vcc());
    file.add_class("SReg_32_XM0", (4, 4), with_vcc());
    file.add_class("SReg_64", (8, 4), pairs.into_iter().chain([VCC]));
}

fn add_masks(file: &mut RegFile) {
    for (name, convention, saves_agprs) in [
        ("csr_amdgpu", Convention::C, false),
        ("csr_amdgpu_gfx90ainsts", Convention::C, true),
        ("csr_amdgpu_si_gfx", Convention::Graphics, false),
        ("csr_amdgpu_si_gfx_gfx90ainsts", Convention::Graphics, true),
        ("csr_amdgpu_noregs", Convention::Entry, false),
    ] {
        file.add_mask(name, convention.callee_saved(saves_agprs), Vec::new());
    }
    file.add_mask("csr_amdgpu_highregs", callee_saved_in_llvm_10(), Vec::new());
}

/// The VGPRs past 255, halves that no instruction names, and registers as one generation encodes them.
pub(super) fn is_omitted(name: &str) -> bool {
    let last_vgpr = name.rsplit_once("vgpr").and_then(|(_, number)| number.parse::<u16>().ok());
    last_vgpr.is_some_and(|number| (256..1024).contains(&number))
        || ["_hi16", "_lo16", "_ci", "_vi", "plus", "pre11"].iter().any(|end| name.ends_with(end))
        || ["src_flat_scratch_base", "sgpr_null"].iter().any(|start| name.starts_with(start))
}
