//! Stack probes: a prologue that touches each page as it takes it, so that none skips a guard page.

use crate::error::{Error, Result};

pub(super) const ATTRIBUTES: &str = "probe-stack stack-probe-size";

/// The most bytes between two probes.
#[derive(Clone, Copy)]
pub(super) struct Interval(pub(super) i64);

/// How SP comes down by a known amount.
pub(super) struct Descent {
    /// The bytes that a loop takes first. Zero if there is none.
    pub(super) looped: i64,
    /// The steps that are written out. Only the last may be less than the interval.
    pub(super) steps: Vec<i64>,
}

impl Interval {
    /// None if the function does not probe. `setting` gives the value of one of the [`ATTRIBUTES`].
    pub(super) fn read<'a>(setting: impl Fn(&str) -> Option<&'a str>, align: i64) -> Result<Option<Self>> {
        let Some(method) = setting("probe-stack") else { return Ok(None) };
        let size = setting("stack-probe-size").unwrap_or("4096");
        match size.parse::<u32>() {
            _ if method != "inline-asm" => {
                Err(Error::unsupported(format_args!("`probe-stack` through `{method}`")))
            }
            Ok(bytes) if !size.starts_with('0') => Ok(Some(Self((i64::from(bytes) & -align).max(align)))),
            _ => Err(Error::unsupported(format_args!("a `stack-probe-size` of `{size}`"))),
        }
    }

    /// More than `unrolled` whole steps take a loop.
    pub(super) fn descent(self, bytes: i64, unrolled: i64) -> Descent {
        let (whole, rest) = (bytes / self.0, bytes % self.0);
        let written = if whole > unrolled { 0 } else { whole };
        let steps = (0..written).map(|_| self.0).chain((rest != 0).then_some(rest)).collect();
        Descent { looped: (whole - written) * self.0, steps }
    }
}

impl Descent {
    pub(super) fn require_no_loop(&self) -> Result<()> {
        match self.looped {
            0 => Ok(()),
            _ => Err(Error::unsupported("a loop that probes the room for one call's arguments")),
        }
    }
}
