//! What each function of a file does with the scavenger.

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::trace::Source;
use regscope_engine::{ErrorKind, MachineFunction, Module, Options};

/// From the least to the most worth a look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub enum Mark {
    Plain,
    Refused,
    Scavenges,
    Spills,
    Fails,
}

/// As much text as can be run within a blink.
const SURVEYED_BYTES: usize = 400_000;
/// A text longer than that has taken most of the blink to read.
const SURVEYED_BYTES_OF_LONG: usize = 50_000;

/// The first function that fails, or else spills, or else scavenges. Of a large file, only the start is tried.
pub(crate) fn most_telling(module: &Module, output: Option<&Module>, options: &Options) -> usize {
    let cost = |function: &MachineFunction<'_>| function.text_len() + 500;
    let is_long = module.functions().map(|function| cost(&function)).sum::<usize>() > SURVEYED_BYTES;
    let mut room = if is_long { SURVEYED_BYTES_OF_LONG } else { SURVEYED_BYTES };
    let has_room = |function: &MachineFunction<'_>| {
        room.checked_sub(cost(function)).inspect(|&left| room = left).is_some()
    };
    let tried = module.functions().take_while(has_room).take(if module.functions().len() > 1 {
        usize::MAX
    } else {
        0
    });
    let marks =
        tried.map(|function| Some(Mark::of(function, output, options)).filter(|&mark| mark > Mark::Refused));
    marks.enumerate().min_by_key(|&(_, mark)| std::cmp::Reverse(mark)).map_or(0, |(index, _)| index)
}

impl Mark {
    pub(crate) fn of(function: MachineFunction<'_>, output: Option<&Module>, options: &Options) -> Self {
        let Ok(trace) = function.view(output, options) else { return Self::Refused };
        match &trace.outcome {
            Err(error) if error.kind == ErrorKind::Fatal => Self::Fails,
            Err(_) if trace.source == Source::InputOnly => Self::Plain,
            Err(_) => Self::Refused,
            Ok(_) if trace.requests.iter().any(|request| request.spill.is_some()) => Self::Spills,
            Ok(_) if trace.requests.is_empty() => Self::Plain,
            Ok(_) => Self::Scavenges,
        }
    }

    /// Its glyph and word.
    pub fn label(self) -> (&'static str, &'static str) {
        match self {
            Self::Plain => ("", ""),
            Self::Refused => ("?", "cannot run"),
            Self::Scavenges => ("★", "scavenges"),
            Self::Spills => ("◆", "spills"),
            Self::Fails => ("✕", "fails"),
        }
    }
}
