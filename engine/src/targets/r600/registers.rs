//! R600's registers: 128 temporaries of four channels each, and tuples across and along them.

use smol_str::{SmolStr, format_smolstr};

use crate::error::Result;
use crate::machine::Machine;
use crate::regs::{Reg, RegFile};

pub(super) const TEMPORARIES: u16 = 128;

/// In the order of LLVM's register numbers.
#[derive(Clone, Copy)]
pub(super) enum Channel {
    W,
    X,
    Y,
    Z,
}

use Channel::{W, X, Y, Z};

/// One channel of a temporary.
pub(super) const fn t(number: u16, channel: Channel) -> Reg {
    Reg(1 + channel as u16 * TEMPORARIES + number)
}

pub(super) const CONSTANTS: &str = "zero half one one_int neg_half neg_one alu_literal_x alu_const";
pub(super) const PREDICATES: &str = "predicate_bit pred_sel_off pred_sel_zero pred_sel_one";
pub(super) const ADDRESSING: &str = "indirect_base_addr";
pub(super) const FORWARDING: &str = "pv_x";

const CLASSES: &[&str] = &[
    "R600_TReg32",
    "R600_Reg32",
    "R600_TReg32_X",
    "R600_TReg32_Y",
    "R600_TReg32_Z",
    "R600_TReg32_W",
    "R600_Reg64",
    "R600_Reg128",
    "R600_Reg64Vertical",
    "R600_Reg128Vertical",
];

/// The registers that have constants here, in the order of their numbers.
fn numbered() -> impl Iterator<Item = SmolStr> {
    let channel = |name| (0..TEMPORARIES).map(move |number| format_smolstr!("t{number}_{name}"));
    ["ar_x".into()].into_iter().chain(['w', 'x', 'y', 'z'].into_iter().flat_map(channel))
}

pub(crate) fn file(machine: Machine) -> Result<&'static RegFile> {
    let subtarget = machine.subtarget(&["r600"])?;
    machine.reg_file("r600", || {
        // With the other channels of the address registers, which no class has, the units would not fit in a set.
        let mut file =
            machine.registers(numbered(), |name| !name.starts_with("addr") || name.ends_with("_x"))?;
        machine.add_classes(&mut file, subtarget, CLASSES)?;
        // A bank for each channel lines up the parts of a tuple, and a stack in one channel is one run.
        for (channel, name) in [(X, "T.x"), (Y, "T.y"), (Z, "T.z"), (W, "T.w")] {
            file.add_numbered_bank(name, (0..TEMPORARIES).map(|number| t(number, channel)), 8);
        }
        Ok(file)
    })
}
