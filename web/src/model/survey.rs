//! What each function of a file does with the scavenger.

use regscope_engine::{ErrorKind, MachineFunction, Options};

/// From the least to the most worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mark {
    Plain,
    Refused,
    Scavenges,
    Spills,
    Fails,
}

impl Mark {
    pub(crate) fn of(function: MachineFunction<'_>, options: &Options) -> Self {
        let Ok(trace) = function.trace(options) else { return Self::Refused };
        match &trace.outcome {
            Err(error) if error.kind == ErrorKind::Fatal => Self::Fails,
            Err(_) => Self::Refused,
            Ok(_) if trace.requests.iter().any(|request| request.spill.is_some()) => Self::Spills,
            Ok(_) if trace.requests.is_empty() => Self::Plain,
            Ok(_) => Self::Scavenges,
        }
    }

    /// Its glyph and word.
    pub(crate) fn label(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("", ""),
            Self::Refused => ("?", "cannot run"),
            Self::Scavenges => ("★", "scavenges"),
            Self::Spills => ("◆", "spills"),
            Self::Fails => ("✕", "fails"),
        }
    }
}
