//! The opcodes and registers that a text uses, as evidence of its target.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use crate::mir::scan::lines;

/// Enough code to show every kind of instruction that a file uses.
const SAMPLE_BYTES: usize = 2 << 20;
/// More than real code has. A pattern with a `*` is tried on each.
const MOST_WORDS: usize = 4000;

#[derive(Default)]
pub(crate) struct Words(FxHashSet<SmolStr>);

impl Words {
    pub(super) fn of<'a>(bodies: impl IntoIterator<Item = &'a str>) -> Self {
        let mut found = FxHashSet::default();
        let mut budget = SAMPLE_BYTES;
        for body in bodies {
            let sample = &body[..body.floor_char_boundary(budget)];
            budget -= sample.len();
            for (_, line) in lines(sample) {
                let code = line.split([';', '"']).next().unwrap_or_default();
                let code = code.split(" :: ").next().unwrap_or_default();
                // A mask lists registers that the processor need not have.
                let (before, mask) = code.split_once("<regmask").unwrap_or((code, ""));
                let after = mask.split_once('>').unwrap_or_default().1;
                let words =
                    [before, after].into_iter().flat_map(|part| part.split([' ', '\t', ',', '(', ')', ':']));
                let names =
                    words.filter(|word| word.starts_with(|c: char| c == '$' || c.is_ascii_alphabetic()));
                found.extend(names.take(MOST_WORDS.saturating_sub(found.len())));
            }
        }
        Self(found.into_iter().map(SmolStr::from).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether a word fits one of the space-separated patterns, in which one `*` stands for any text.
    pub(crate) fn has(&self, patterns: &str) -> bool {
        self.find(patterns).is_some()
    }

    /// The first word in alphabetical order that fits the first pattern that any fits.
    pub(crate) fn find(&self, patterns: &str) -> Option<&str> {
        patterns.split_whitespace().find_map(|pattern| match pattern.contains('*') {
            true => self.matching(pattern).min(),
            false => self.0.get(pattern).map(SmolStr::as_str),
        })
    }

    pub(crate) fn matching<'a>(&'a self, pattern: &str) -> impl Iterator<Item = &'a str> {
        let ends = pattern.split_once('*');
        let fits = move |word: &&str| {
            ends.map_or(*word == pattern, |(start, end)| word.starts_with(start) && word.ends_with(end))
        };
        self.0.iter().map(SmolStr::as_str).filter(fits)
    }
}
