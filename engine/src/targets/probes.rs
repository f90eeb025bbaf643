//! Stack probes: a prologue that touches each page as it takes it, so that none skips a guard page.

use crate::error::{Error, Result};

pub(super) const ATTRIBUTES: &str = "probe-stack stack-probe-size";

/// The most bytes between two probes.
#[derive(Clone, Copy)]
pub(super) struct Interval(pub(super) i64);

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

    /// The steps in which SP comes down. More than `unrolled` whole ones would take a loop.
    pub(super) fn steps(self, bytes: i64, unrolled: i64) -> Result<impl Iterator<Item = i64>> {
        let (whole, rest) = (bytes / self.0, bytes % self.0);
        if whole > unrolled {
            return Err(Error::unsupported(format_args!(
                "the loop that `probe-stack` needs for {bytes} bytes"
            )));
        }
        Ok((0..whole).map(move |_| self.0).chain((rest != 0).then_some(rest)))
    }
}
