//! What the user may choose about a run.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::machine::Machine;

/// Which way a walk or a search goes through a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    /// From the end, with liveness from the block's live-outs.
    Backward,
    /// From the start, with liveness from live-ins and kill flags.
    Forward,
}

/// The LLVM pass to replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub enum Pass {
    /// Callee saves, layout, prologue, epilogue and frame-index elimination.
    #[serde(rename = "prologepilog", alias = "prolog-epilog")]
    PrologEpilog,
    /// Only the replacement of virtual registers.
    #[serde(rename = "scavenger-test")]
    ScavengerTest,
    /// The lowering of AMDGPU copies, some of which pass through a scavenged register.
    #[serde(rename = "postrapseudos")]
    PostRaPseudos,
}

macro_rules! spelled {
    ($type:ident: $($variant:ident = $word:literal $(| $alias:literal)?),*) => {
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $word),* })
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word $(| $alias)? => Ok(Self::$variant),)*
                    _ => Err(format!("expected one of {}", [$($word),*].join(", "))),
                }
            }
        }
    };
}

spelled!(Direction: Backward = "backward", Forward = "forward");
spelled!(Pass: PrologEpilog = "prologepilog" | "prolog-epilog", ScavengerTest = "scavenger-test", PostRaPseudos = "postrapseudos");

/// Choices that override the file. What is left out comes from its `RUN:` line, then from its IR,
/// then from LLVM's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Options {
    /// The target triple, as for `llc -mtriple`.
    pub triple: Option<String>,
    /// The processor, as for `llc -mcpu`.
    pub cpu: Option<String>,
    /// Target features, as for `llc -mattr`.
    pub features: Option<String>,
    /// A description to use in place of the one that ships for the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<Machine>,
    /// The pass to replay.
    pub pass: Option<Pass>,
    /// Which of [`Module::run_lines`](crate::Module::run_lines) to follow, from 0. The default is
    /// the first that is modelled.
    pub run_line: Option<usize>,
    /// Values for the [`Assumption`](crate::Assumption)s, by name.
    pub assume: BTreeMap<String, String>,
    /// The direction of the elimination walk. It also sets `scavenger`, unless that is given.
    pub walk: Option<Direction>,
    /// The direction of the search and of the virtual-register pass.
    pub scavenger: Option<Direction>,
    /// Whether the forward search drops registers that are on loan and still in use.
    pub exclude_scavenged: Option<bool>,
    /// Whether reserving a register reserves every tuple that contains it.
    pub reserve_super_regs: Option<bool>,
    /// Whether AMDGPU falls back on the scalar unit when no SGPR pair can take a carry-out.
    pub carry_fallback: Option<bool>,
    /// Has [`view`](crate::MachineFunction::view) give the replay even where a log has another result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prefers_replay: bool,
    /// Makes `compile-state=kept` the default for a file that a compile printed: one with its IR, and with no
    /// `RUN:` line that names a pass.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub follows_captures: bool,
    /// The checker also warns of flags in the input that have no bearing on the result.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub warns_of_all: bool,
    /// Changes that no LLVM would make by itself.
    #[serde(flatten)]
    pub what_if: WhatIf,
}

impl Options {
    pub(crate) fn assuming(&self, name: &str, value: &str) -> Self {
        let mut options = self.clone();
        options.assume.insert(name.into(), value.into());
        options
    }

    /// Whether they ask for something other than what LLVM 22 does.
    pub(crate) fn alter_the_pass(&self) -> bool {
        Switches::LLVM_22.overridden_by(self) != Switches::LLVM_22 || self.what_if != WhatIf::default()
    }
}

/// Changes to a run that ask "what if?".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct WhatIf {
    /// This many emergency slots, in place of the target's choice.
    pub emergency_slots: Option<u8>,
    /// Registers to reserve, with or without their `$`.
    pub reserve: Vec<String>,
}

/// The switches that a run really used. [`Options`] describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Switches {
    /// See [`Options::walk`].
    pub walk: Direction,
    /// See [`Options::scavenger`].
    pub scavenger: Direction,
    /// See [`Options::exclude_scavenged`].
    pub exclude_scavenged: bool,
    /// See [`Options::reserve_super_regs`].
    pub reserve_super_regs: bool,
    /// See [`Options::carry_fallback`].
    pub carry_fallback: bool,
}

impl Switches {
    pub(crate) const LLVM_22: Self = Self {
        walk: Direction::Backward,
        scavenger: Direction::Backward,
        exclude_scavenged: true,
        reserve_super_regs: true,
        carry_fallback: true,
    };

    pub(crate) fn overridden_by(self, options: &Options) -> Self {
        Self {
            walk: options.walk.unwrap_or(self.walk),
            scavenger: options.scavenger.or(options.walk).unwrap_or(self.scavenger),
            exclude_scavenged: options.exclude_scavenged.unwrap_or(self.exclude_scavenged),
            reserve_super_regs: options.reserve_super_regs.unwrap_or(self.reserve_super_regs),
            carry_fallback: options.carry_fallback.unwrap_or(self.carry_fallback),
        }
    }
}
