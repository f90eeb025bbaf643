//! What a SystemZ processor, its features and the function's attributes mean for the frame.

use crate::error::{Error, Result};
use crate::input::Setup;
use crate::targets::{lists, look_up};

/// Each processor, by whether it has vector registers.
const PROCESSORS: &[(&str, bool)] = &[
    ("generic arch8 arch9 arch10 z10 z196 zEC12", false),
    ("arch11 arch12 arch13 arch14 arch15 z13 z14 z15 z16 z17", true),
];

/// The features that only add instructions, without the level number that some of them have.
const HARMLESS_FEATURES: &str = "bear-enhancement concurrent-functions deflate-conversion \
    dfp-packed-conversion dfp-zoned-conversion distinct-ops enhanced-dat enhanced-sort execution-hint \
    fast-serialization fp-extension guarded-storage high-word insert-reference-bits-multiple \
    interlocked-access load-and-trap load-and-zero-rightmost-byte load-store-on-cond \
    message-security-assist-extension miscellaneous-extensions nnp-assist population-count \
    processor-activity-instrumentation processor-assist reset-dat-protection reset-reference-bits-multiple \
    test-pending-external-interruption transactional-execution unaligned-symbols vector-enhancements \
    vector-packed-decimal vector-packed-decimal-enhancement";

pub(super) const ATTRIBUTES: &str =
    "backchain packed-stack fentry-call mnop-mcount mrecord-mcount no-realign-stack";

pub(super) struct Subtarget {
    pub(super) has_vectors: bool,
    /// Each frame points to its caller's.
    pub(super) has_back_chain: bool,
    pub(super) is_soft_float: bool,
    /// The saves move to the top of the caller's save area, and the function uses the rest.
    pub(super) packs_stack: bool,
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self> {
        if setup.triple.contains("zos") {
            return Err(Error::unsupported("z/OS and its XPLINK frames"));
        }
        let cpu = if setup.cpu.is_empty() { "generic" } else { &setup.cpu };
        let mut subtarget = Self {
            has_vectors: look_up(PROCESSORS, cpu).ok_or_else(|| setup.unknown_cpu())?,
            has_back_chain: false,
            is_soft_float: false,
            packs_stack: setup.signature.has("packed-stack"),
        };
        for (on, name) in &setup.features {
            let without_level = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-');
            match name.as_str() {
                "vector" => subtarget.has_vectors = *on,
                "backchain" => subtarget.has_back_chain = *on,
                "soft-float" => subtarget.is_soft_float = *on,
                _ if !on || lists(HARMLESS_FEATURES, without_level) => {}
                _ => return Err(Error::unsupported(format_args!("the SystemZ feature `+{name}`"))),
            }
        }
        subtarget.has_back_chain |= setup.signature.has("backchain");
        subtarget.is_soft_float |= setup.signature.value("use-soft-float") == Some("true");
        subtarget.has_vectors &= !subtarget.is_soft_float;
        Ok(subtarget)
    }
}
