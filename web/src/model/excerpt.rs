//! The part of a text that its box holds. A browser lays out all of a box at each key, so a long
//! text is edited a part at a time.

use std::ops::Range;
use std::sync::Arc;

/// The lines in a part.
pub(crate) const PART: usize = 1_000;
/// A text of up to this many lines is held whole.
const SHORT: usize = 5_000;

#[derive(Clone, Default)]
pub(crate) struct Excerpt {
    pub(crate) whole: Arc<String>,
    bytes: Range<usize>,
    /// The lines that it holds, from 0.
    pub(crate) lines: Range<usize>,
    /// The lines of the whole text.
    pub(crate) line_count: usize,
}

fn line_count(text: &str) -> usize {
    text.split('\n').count()
}

impl Excerpt {
    pub(crate) fn all(whole: Arc<String>) -> Self {
        let line_count = line_count(&whole);
        Self { bytes: 0..whole.len(), lines: 0..line_count, line_count, whole }
    }

    /// The part from line `first` on, or all of a short text.
    pub(crate) fn starting_at(whole: Arc<String>, first: usize) -> Self {
        let all = Self::all(whole);
        if all.line_count <= SHORT {
            return all;
        }
        let first = first.min(all.line_count - 1);
        let lines = first..all.line_count.min(first + PART);
        let mut lengths = all.whole.split('\n').map(|line| line.len() + 1);
        let start: usize = lengths.by_ref().take(first).sum();
        let end = start + lengths.take(lines.len()).sum::<usize>() - 1;
        // A box would turn the first half of a CRLF into a line end of its own.
        let end = start + all.whole[start..end].trim_end_matches('\r').len();
        Self { bytes: start..end, lines, ..all }
    }

    pub(crate) fn text(&self) -> &str {
        &self.whole[self.bytes.clone()]
    }

    /// What stands above the part, and what stands below it.
    pub(crate) fn around(&self) -> [&str; 2] {
        [&self.whole[..self.bytes.start], &self.whole[self.bytes.end..]]
    }

    pub(crate) fn is_all(&self) -> bool {
        self.lines.len() == self.line_count
    }

    /// Whether an edit such as a paste has made it much longer than it was.
    pub(crate) fn has_outgrown(&self, before: &Self) -> bool {
        self.lines.len() > before.lines.len() + SHORT
    }

    /// With `text` in place of the part.
    pub(crate) fn edited(&self, text: &str) -> Self {
        let ([above, below], count) = (self.around(), line_count(text));
        Self {
            whole: [above, text, below].concat().into(),
            bytes: above.len()..above.len() + text.len(),
            lines: self.lines.start..self.lines.start + count,
            line_count: self.line_count - self.lines.len() + count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_to_any_part_leaves_the_rest_as_it_was() {
        for end in ["\n", "\r\n"] {
            let whole: String = (0..6000).map(|number| format!("é{number}{end}")).collect();
            for first in [0, 1, 2500, 5500, 5999] {
                let part = Excerpt::starting_at(whole.clone().into(), first);
                let line = format!("é{first}");
                assert_eq!((part.text().lines().next(), part.is_all()), (Some(&*line), false));
                let edited = part.edited(&format!("new\n{}", part.text()));
                assert_eq!(
                    *edited.whole,
                    whole.replacen(&format!("{line}{end}"), &format!("new\n{line}{end}"), 1)
                );
                assert_eq!((edited.line_count, edited.lines.len()), (6002, part.lines.len() + 1));
            }
        }
    }

    #[test]
    fn a_short_text_is_held_whole() {
        assert_eq!(Excerpt::starting_at(Arc::new("a\nb\n".into()), 1).text(), "a\nb\n");
    }
}
