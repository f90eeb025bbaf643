//! What a user should know about a text that can be run all the same.

use serde::{Deserialize, Serialize};

use crate::Location;

/// The sorts of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// A YAML key that LLVM does not have there, or has only once. llc would refuse the function, so the
    /// result is not called LLVM's, or sound.
    StrayKey,
    /// An opcode that the machine's description lacks. It is taken as one that neither branches, calls nor returns,
    /// so the result is not called LLVM's, or sound.
    UnknownOpcode,
    /// A register or a mask that the description lacks. Only a trace that is no replay goes on without it.
    UnknownRegister,
    /// The text seems to come from a release other than the one that is replayed.
    OtherRelease,
    /// The `RUN:` line has more passes after the one that is replayed.
    LaterPasses,
}

/// A reason why the user's own compiler may not give regscope's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Warning {
    /// What sort of reason.
    pub kind: WarningKind,
    /// A clause, with code in backticks.
    pub message: String,
    /// Where the text shows it.
    pub location: Option<Location>,
}
