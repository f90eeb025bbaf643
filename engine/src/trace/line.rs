//! Instructions as a trace remembers them.

use crate::mir::Role;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{BlockId, InstId, RegId, Unit};

/// What an operand does to its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// It reads the value.
    Read,
    /// It reads the value, and is flagged as the last to do so.
    Kill,
    /// It writes a value.
    Write,
    /// It writes a value that is flagged as never read.
    Dead,
}

/// One operand.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(default)]
#[non_exhaustive]
pub struct Token {
    /// Its flags, each with a space after it.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub flags: SmolStr,
    /// The rest of its text.
    pub text: SmolStr,
    /// The physical register that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reg: Option<RegId>,
    /// What it does to that register, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// Its text before the pass changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<SmolStr>,
}

impl Token {
    /// Whether it is an implicit register operand.
    pub fn is_implicit(&self) -> bool {
        self.flags.starts_with("implicit")
    }
}

/// An instruction's text from one step on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Version {
    /// The first step that shows it.
    pub since: usize,
    /// Flags such as `frame-setup`, each with a space after it.
    pub modifiers: SmolStr,
    /// The opcode.
    pub opcode: SmolStr,
    /// How many of the operands stand left of the `=`.
    pub results: usize,
    /// The operands.
    pub operands: Vec<Token>,
    /// The units that its register mask clobbers, as an index into [`Block::masks`].
    pub mask: Option<usize>,
    /// The whole instruction as MIR, with a line for each member of a bundle.
    pub text: String,
}

/// An instruction through the whole run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Line {
    /// The block that holds it.
    pub block: BlockId,
    /// Why it is there.
    pub role: Role,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_debug: bool,
    /// Its line in the input.
    pub source_line: Option<u32>,
    /// Never empty, oldest first.
    pub versions: Vec<Version>,
    /// The first step that no longer has it.
    pub removed_at: Option<usize>,
}

impl Line {
    /// The first step that has it.
    pub fn added_at(&self) -> usize {
        self.versions[0].since
    }

    /// Whether the function has it at a step.
    pub fn exists_at(&self, step: usize) -> bool {
        self.added_at() <= step && self.removed_at.is_none_or(|removed| step < removed)
    }

    /// Its text at a step, or the nearest to that step.
    pub fn at(&self, step: usize) -> &Version {
        self.versions.iter().rfind(|version| version.since <= step).unwrap_or(&self.versions[0])
    }
}

/// A basic block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Block {
    /// Such as `bb.0`.
    pub label: SmolStr,
    /// Every instruction that it ever had, from top to bottom.
    pub lines: Vec<InstId>,
    /// What a forward walk starts from.
    pub live_in: Vec<Unit>,
    /// What a backward walk starts from.
    pub live_out: Vec<Unit>,
    /// The clobber sets of the calls in it.
    pub masks: Vec<Vec<Unit>>,
    /// The first step that has it. Until then its instructions are part of the block above.
    #[serde(default, skip_serializing_if = "super::stack::is_default")]
    pub since: usize,
}
