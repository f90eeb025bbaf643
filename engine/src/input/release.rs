//! Which LLVM release a text seems to come from.
//!
//! A function's keys tell who printed it. A version that the text states only tells who made the IR, which
//! another release's llc may have taken from there, so it counts where the keys allow it.

use super::dialect::Release;
use super::{Entry, Input};
use crate::error::Location;
use crate::mir::keys::{self, RELEASES};
use crate::mir::scan::{leading_number, lines_with};
use crate::mir::yaml::Node;
use crate::warning::{Warning, WarningKind};

const REPLAYED: u8 = Release::LATEST;

/// What stands before a major version in IR, in a crash's report and in its backtrace.
const BEFORE_VERSION: &[&str] = &["clang version ", "LLVM version ", "libLLVM-", "libLLVM.so."];
/// How banners, commands and triples are spelt from LLVM 23 on.
const SINCE_23: &[&str] =
    &["(prolog-epilog)", "run-pass=prolog-epilog", "before=prolog-epilog", "triple=amdgpu"];

/// Words that name a release, and where they are.
struct Statement<'a> {
    release: u8,
    words: &'a str,
    at: usize,
}

impl Input {
    /// None if the text may well be from the release that is replayed.
    pub(crate) fn other_release(&self) -> Option<&Warning> {
        self.other_release.get_or_init(|| self.find_other_release()).as_ref()
    }

    fn find_other_release(&self) -> Option<Warning> {
        let header = match &self.entries[0] {
            Entry::Document(function) => function.read_header(&self.text).unwrap_or_default(),
            _ => Node::default(),
        };
        if self.registry.dialects.iter().any(|dialect| dialect.release(&header).number != REPLAYED) {
            return None;
        }
        let fitting: Vec<u8> = RELEASES.filter(|&release| keys::fits_release(&header, release)).collect();
        let fits = |stated: &Statement<'_>| {
            fitting.contains(&stated.release.clamp(*RELEASES.start(), *RELEASES.end()))
        };
        let (releases, evidence, line) = match (self.statement().filter(fits), &fitting[..]) {
            (Some(Statement { release: REPLAYED, .. }), _) => return None,
            (Some(Statement { release, words, at }), _) => {
                let line = memchr::memchr_iter(b'\n', &self.text.as_bytes()[..at]).count() + 1;
                (release.to_string(), format!("it has `{words}`"), line as u32)
            }
            (None, &[first, .., last] | &[first @ last]) if !fitting.contains(&REPLAYED) => {
                (span(first, last), "so its YAML keys suggest".into(), self.entries[0].line())
            }
            _ => return None,
        };
        let message = format!(
            "this seems to be from LLVM {releases} ({evidence}), and the replay is LLVM {REPLAYED}'s, so your \
             compiler's result may differ"
        );
        Some(Warning { kind: WarningKind::OtherRelease, message, location: Some(Location::line_start(line)) })
    }

    fn statement(&self) -> Option<Statement<'_>> {
        // A lit test's comments may mention any release, and Apple numbers its own in another way.
        let places = |marker: &'static str| {
            let lines = lines_with(&self.text, marker).filter(|(_, line)| {
                !line.contains("Apple ")
                    && (!line.starts_with('#') || line.contains("RUN:") || line.contains("***"))
            });
            lines.filter_map(move |(at, line)| Some((at, &line[line.find(marker)?..])))
        };
        let spelling = |&marker: &&'static str| {
            places(marker).next().map(|(at, _)| Statement { release: 23, words: marker, at })
        };
        let version = |&marker: &&'static str| {
            places(marker).find_map(|(at, text)| {
                let (release, rest) = leading_number(&text[marker.len()..])?;
                let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
                let words = text[..text.len() - rest.len()].trim_end_matches('.');
                Some(Statement { release: release.try_into().ok()?, words, at })
            })
        };
        SINCE_23.iter().find_map(spelling).or_else(|| BEFORE_VERSION.iter().find_map(version))
    }
}

fn span(first: u8, last: u8) -> String {
    match last - first {
        _ if first == *RELEASES.start() => format!("{last} or earlier"),
        _ if last == *RELEASES.end() => format!("{first} or later"),
        0 => first.to_string(),
        1 => format!("{first} or {last}"),
        _ => format!("{first} to {last}"),
    }
}
