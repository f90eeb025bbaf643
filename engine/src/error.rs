//! The three ways in which a run can stop.

use std::fmt;

use serde::{Deserialize, Serialize};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// LLVM itself fails on this input. The message is llc's own.
    Fatal,
    /// The text is not valid input for the pass.
    BadInput,
    /// The input needs something that regscope does not model.
    Unsupported,
}

/// A place in the input text. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Location {
    /// The line number.
    pub line: u32,
    /// The column number.
    pub column: u32,
}

impl Location {
    /// The place of byte `offset` within `text`, which is the whole of line `line`.
    pub(crate) fn within(line: u32, text: &str, offset: usize) -> Self {
        Self { line, column: text[..text.floor_char_boundary(offset)].chars().count() as u32 + 1 }
    }

    pub(crate) fn line_start(line: u32) -> Self {
        Self { line, column: 1 }
    }
}

/// Why a file could not be read, or a function could not be finished.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Error {
    /// Whose problem it is.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// Where, if one place is to blame.
    pub location: Option<Location>,
    /// Whether the fault is in an output that was given for checking, rather than in the input.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_output: bool,
}

impl Error {
    fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message, location: None, in_output: false }
    }

    pub(crate) fn fatal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Fatal, message.into())
    }

    pub(crate) fn bad_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::BadInput, message.into())
    }

    /// `what` is a noun phrase that names the missing piece.
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("not modelled: {what}"))
    }

    /// For inputs that break one of LLVM's assertions, where a packaged llc does as it pleases.
    pub(crate) fn undefined(assertion: impl fmt::Display) -> Self {
        Self::unsupported(format_args!("what llc does past its failed assertion that {assertion}"))
    }

    /// Adds a location, unless the error already has a more precise one.
    pub(crate) fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.location = self.location.or(location.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { line, column }) = self.location {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
