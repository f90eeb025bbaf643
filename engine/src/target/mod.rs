//! Everything that differs between targets. No other module names one.

mod aarch64;
mod amdgpu;
mod arm;
mod attributes;
pub(crate) mod dialect;
mod lowering;
mod probes;
mod r600;
mod riscv;
pub(crate) mod semantics;
mod setup;
mod systemz;

pub(crate) use lowering::{FrameUse, Lowering, StackRules};
pub(crate) use setup::{Setup, is_llvm_10, require_plain_unwinding};

use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::mir::keys::Keys;
use crate::mir::{Function, InstSet};

/// A target family, as the registry knows it.
pub(crate) struct Target {
    /// Whether it serves the first part of a triple.
    serves: fn(&str) -> bool,
    /// Configurations to offer in a picker, as triple and CPU.
    presets: &'static [(&'static str, &'static str)],
    pub(crate) isa: fn(&Setup<'_>, Machine) -> Result<InstSet>,
    /// The name of the description that ships for it.
    pub(crate) machine: &'static str,
    /// What may stand under `machineFunctionInfo`, in any release.
    pub(crate) info_keys: &'static [Keys],
    /// Checks that it can model the function, and sets its reserved and callee-saved registers.
    pub(crate) prepare: fn(&Setup<'_>, &mut Function) -> Result<Box<dyn Lowering>>,
    dialect: &'static dialect::Dialect,
}

const TARGETS: &[&Target] =
    &[&riscv::TARGET, &amdgpu::TARGET, &aarch64::TARGET, &systemz::TARGET, &r600::TARGET, &arm::TARGET];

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
        TARGETS.iter().flat_map(|target| target.presets).map(|&(triple, cpu)| Self { triple, cpu })
    }

    /// The name that people know it by.
    pub fn name(self) -> &'static str {
        if self.cpu.is_empty() { architecture(self.triple) } else { self.cpu }
    }
}

/// Whether a list of names, separated by spaces, has this one.
fn lists(names: &str, name: &str) -> bool {
    names.as_bytes().split(|&byte| byte == b' ').any(|known| known == name.as_bytes())
}

/// The value of the first row that lists a name.
fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(names, _)| lists(names, name)).map(|(_, value)| *value)
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// The processor that a triple names, as AMDGPU's do from LLVM 23 on.
fn processor_in(triple: &str) -> Option<String> {
    amdgpu::processor_in(architecture(triple))
}

pub(crate) fn find(triple: &str) -> Result<&'static Target> {
    TARGETS.iter().copied().find(|target| (target.serves)(architecture(triple))).ok_or_else(|| {
        let mut known: Vec<&str> = Preset::all().map(|preset| architecture(preset.triple)).collect();
        known.dedup();
        Error::unsupported(format_args!("the target `{triple}` (regscope has {})", known.join(", ")))
    })
}
