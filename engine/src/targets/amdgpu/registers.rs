//! AMDGPU's registers, classes and calling conventions.
//!
//! Every register is a run of 32-bit ones, its *dwords*. Only a VGPR has halves that live apart.
//!
//! The registers are made by rule, which leaves out the two thirds of LLVM's that no modelled processor has. A
//! test holds them against the description, which gives the classes and the masks.

use std::ops::Range;
use std::sync::LazyLock;

use smol_str::{SmolStr, format_smolstr};

use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{ClassId, Reg, RegFile};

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
    ("src_shared_base src_shared_limit src_private_base src_private_limit", &["_lo"]),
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

pub(crate) fn file(machine: Machine) -> Result<&'static RegFile> {
    let subtarget = machine.subtarget(&["amdgcn"])?;
    machine.reg_file("amdgcn", || {
        let mut file = FILE.clone();
        machine.add_classes(
            &mut file,
            subtarget,
            &["VGPR_32", "SGPR_32", "SGPR_64", "SReg_32", "SReg_32_XM0", "SReg_64"],
        )?;
        machine.add_masks(&mut file);
        for (name, kind) in [("VGPR", Kind::Vgpr), ("SGPR", Kind::Sgpr), ("AGPR", Kind::Agpr)] {
            file.add_numbered_bank(name, kind.all(), 16);
        }
        file.add_named_bank("Special", &[VCC_LO, VCC_HI, SCC, EXEC_LO, EXEC_HI, M0]);
        Ok(file)
    })
}

/// The registers alone, which are the same for every description.
pub(super) static FILE: LazyLock<RegFile> = LazyLock::new(|| {
    let mut file = RegFile::default();
    add_dwords(&mut file);
    for (name, halves) in
        [("exec", [EXEC_LO, EXEC_HI]), ("flat_scr", [FLAT_SCR_LO, FLAT_SCR_HI]), ("vcc", [VCC_LO, VCC_HI])]
    {
        add_over(&mut file, name, &halves);
    }
    add_views(&mut file);
    add_hardware(&mut file);
    file
});

/// A lane mask has two bits for each dword. These are the bits of each unit, where a unit is `width` of them.
const fn lanes(width: usize) -> [i64; 64] {
    let (mut lanes, mut at) = ([0; 64], 0);
    while at * width < 64 {
        lanes[at] = ((1 << width) - 1) << (at * width);
        at += 1;
    }
    lanes
}

fn add_over(file: &mut RegFile, name: impl Into<SmolStr>, dwords: &[Reg]) -> Reg {
    static LANES: [[i64; 64]; 2] = [lanes(2), lanes(1)];
    let units: Vec<_> = dwords.iter().flat_map(|&dword| file.units(dword)).copied().collect();
    let has_halves = units.len() > dwords.len();
    file.add(name, units, &LANES[usize::from(has_halves)])
}

fn add_leaf(file: &mut RegFile, name: impl Into<SmolStr>) -> Reg {
    let unit = file.add_unit();
    file.add(name, [unit], &[])
}

fn add_dwords(file: &mut RegFile) {
    NAMED.into_iter().for_each(|name| _ = add_leaf(file, name));
    for (kind, prefix) in Kind::ALL {
        for name in (0..kind.range().len()).map(|number| format_smolstr!("{prefix}{number}")) {
            if kind == Kind::Vgpr {
                let halves = [file.add_unit(), file.add_unit()];
                file.add(name, halves, &[1, 2]);
            } else {
                add_leaf(file, name);
            }
        }
    }
}

/// Adds the tuples and the 16-bit halves.
fn add_views(file: &mut RegFile) {
    for (kind, _) in Kind::ALL {
        let dwords: Vec<Reg> = kind.all().collect();
        add_tuples(file, &dwords, kind == Kind::Sgpr);
        for dword in dwords {
            for (unit, half) in file.units(dword).to_vec().into_iter().zip(["lo16", "hi16"]) {
                file.add(format_smolstr!("{}_{half}", file.name(dword)), [unit], &[]);
            }
        }
    }
}

fn add_tuples(file: &mut RegFile, dwords: &[Reg], aligned: bool) {
    for width in TUPLE_WIDTHS {
        let stride = if aligned { width.next_power_of_two().min(4) } else { 1 };
        for tuple in dwords.windows(width).step_by(stride) {
            add_over(file, tuple_name(file, tuple), tuple);
        }
    }
}

fn add_hardware(file: &mut RegFile) {
    for (names, suffixes) in HARDWARE {
        for name in names.split(' ') {
            let reg = add_leaf(file, name);
            for suffix in *suffixes {
                add_over(file, format_smolstr!("{name}{suffix}"), &[reg]);
            }
        }
    }
    let temporaries: Vec<Reg> =
        (0..TRAP_TEMPORARIES).map(|number| add_leaf(file, format_smolstr!("ttmp{number}"))).collect();
    add_tuples(file, &temporaries, true);
    // With `fp_reg`, these stand for frame registers that were never chosen.
    add_leaf(file, "sp_reg");
    add_leaf(file, "private_rsrc_reg");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The VGPRs past 255, halves that no instruction names, and registers as one generation encodes them.
    fn is_left_out(name: &str) -> bool {
        let last_vgpr = name.rsplit_once("vgpr").and_then(|(_, number)| number.parse::<u16>().ok());
        last_vgpr.is_some_and(|number| number >= 256)
            || ["_hi16", "_lo16", "_ci", "_vi", "plus", "pre11"].iter().any(|end| name.ends_with(end))
            || ["src_flat_scratch_base", "sgpr_null"].iter().any(|start| name.starts_with(start))
    }

    #[test]
    fn the_rules_make_the_exported_registers() {
        let exported: std::collections::HashSet<SmolStr> =
            Machine::shipped("amdgpu").unwrap().register_names().collect();
        let missing: Vec<_> =
            exported.iter().filter(|name| FILE.find(name).is_none() && !is_left_out(name)).collect();
        let made = (0..FILE.count() as u16).map(|number| FILE.name(Reg(number)));
        let invented: Vec<_> = made.filter(|name| !exported.contains(*name)).collect();
        assert_eq!((missing, invented), (Vec::new(), Vec::new()));
    }

    #[test]
    fn the_rules_give_the_exported_callee_saves() {
        for (name, subtarget, by_rule) in [
            ("amdgpu", 0, Convention::C.callee_saved(false)),
            ("amdgpu", 1, Convention::C.callee_saved(true)),
            ("amdgpu-llvm10", 0, callee_saved_in_llvm_10()),
        ] {
            assert_eq!(
                Machine::shipped(name).unwrap().exported(&FILE, subtarget, "SGPR_32")[0],
                by_rule,
                "{name}"
            );
        }
    }
}
