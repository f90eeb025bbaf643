//! The replay's part that differs between targets.

mod aarch64;
mod amdgpu;
mod arm;
mod described;
mod local_block;
mod probes;
mod r600;
mod riscv;
mod setup;
mod systemz;

pub(crate) use setup::require_plain_unwinding;

use crate::error::Result;
use crate::frame::lowering::Lowering;
use crate::input::Setup;
use crate::input::dialect::{Dialect, Registry, architecture};
use crate::machine::Machine;
use crate::mir::scan::{lines_with, lists};
use crate::mir::{Function, InstSet};
use crate::regs::RegFile;

/// A target family that is replayed.
pub(crate) struct Target {
    pub(crate) dialect: &'static Dialect,
    pub(crate) isa: fn(&Setup<'_>, Machine) -> Result<InstSet>,
    /// Checks that it can model the function, and sets its reserved and callee-saved registers.
    pub(crate) prepare: fn(&Setup<'_>, &mut Function) -> Result<Box<dyn Lowering>>,
}

macro_rules! targets {
    ($($name:ident)*) => {
        const TARGETS: &[&Target] = &[$(&$name::TARGET),*];
        const DIALECTS: &[&Dialect] = &[$($name::TARGET.dialect),*];
        /// Apart from the dialects, so that a program that only lists these needs no target's code.
        const PRESETS: &[&[(&str, &str)]] = &[$($name::TARGET.dialect.presets),*];
    };
}

targets!(riscv amdgpu aarch64 systemz r600 arm);

pub(crate) static REGISTRY: Registry = Registry {
    dialects: DIALECTS,
    others: described::DIALECTS,
    unknown: &described::UNKNOWN,
    stack_ids: &["default", "sgpr-spill", "scalable-vector", "wasm-local", "scalable-predicate-vector"],
};

/// A target that regscope models.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// The value for [`Options::triple`](crate::Options::triple).
    pub triple: &'static str,
    /// The value for [`Options::cpu`](crate::Options::cpu). Empty: leave it to the file.
    pub cpu: &'static str,
}

impl Preset {
    /// Every modelled target, with one entry for each kind of processor.
    pub fn all() -> impl Iterator<Item = Self> {
        PRESETS.iter().copied().flatten().map(|&(triple, cpu)| Self { triple, cpu })
    }

    /// The name that people know it by.
    pub fn name(self) -> &'static str {
        if self.cpu.is_empty() { architecture(self.triple) } else { self.cpu }
    }
}

/// The value of the first row that lists a name.
fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(names, _)| lists(names, name)).map(|(_, value)| *value)
}

/// The registers of a machine that has more units than a set can hold, less those that no processor uses.
pub(crate) fn large_register_file(dialect: &Dialect, machine: Machine) -> Option<Result<&'static RegFile>> {
    match dialect.machine {
        "amdgpu" => Some(amdgpu::register_file(machine)),
        "r600" => Some(r600::register_file(machine)),
        _ => None,
    }
}

/// Loads what the target that the start of a text names will need, for a caller with a thread to spare.
#[doc(hidden)]
pub fn preload(start: &str) -> Option<()> {
    let (_, line) = lines_with(start, "target triple").next()?;
    let dialect = REGISTRY.find(line.split('"').nth(1)?).ok()?;
    let machine = Machine::shipped(dialect.machine).ok()?;
    large_register_file(dialect, machine);
    machine.opcode("COPY");
    Some(())
}

pub(crate) fn find(triple: &str) -> Result<&'static Target> {
    let machine = REGISTRY.find(triple)?.machine;
    Ok(TARGETS.iter().find(|target| target.dialect.machine == machine).expect("each dialect is a target's"))
}
