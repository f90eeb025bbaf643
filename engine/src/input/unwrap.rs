//! Takes off what reviews, chats and web pages put around a text: fences, diff marks, quote marks,
//! indentation and log prefixes. A line may be shortened or emptied, but never moves.

use std::sync::Arc;

use memchr::memmem;

use super::log::HEADING;
use crate::mir::scan::{lines, lines_with, offset_in};

/// What starts a terminal's colour code.
const ESCAPE: &str = "\x1b[";
/// A wider prefix is a sentence, not a margin.
const WIDEST_MARGIN: usize = 120;

/// How many characters each line has lost at its start.
#[derive(Default)]
pub(super) struct Margins(Vec<u8>);

impl Margins {
    pub(super) fn width(&self, line: u32) -> u32 {
        self.0.get((line as usize).wrapping_sub(1)).copied().unwrap_or(0).into()
    }

    /// Keeps of each line the part that `keep` gives.
    fn cut(&mut self, text: &str, mut keep: impl FnMut(&str) -> &str) -> String {
        let mut out = String::with_capacity(text.len() + 1);
        for (at, (_, line)) in lines(text).enumerate() {
            let kept = keep(line);
            if !kept.is_empty() && offset_in(line, kept) > 0 {
                self.0.resize(self.0.len().max(at + 1), 0);
                let lost = line[..offset_in(line, kept)].chars().count();
                self.0[at] = self.0[at].saturating_add(lost.try_into().unwrap_or(u8::MAX));
            }
            out.push_str(kept);
            out.push('\n');
        }
        out.pop();
        out
    }
}

/// A text with nothing around it is given back as it is, not copied.
pub(super) fn unwrap(mut text: Arc<String>) -> (Arc<String>, Margins) {
    let contains = |text: &str, part: &str| memmem::find(text.as_bytes(), part.as_bytes()).is_some();
    if !contains(&text, "\n") {
        text = text.replace('\r', "\n").into();
    }
    // Web pages indent with no-break spaces, and files that were joined have a BOM each.
    let is_ascii = text.is_ascii();
    for (odd, plain) in [("\u{feff}", ""), ("\u{a0}", " "), ("\u{200b}", "")] {
        if !is_ascii && contains(&text, odd) {
            text = text.replace(odd, plain).into();
        }
    }
    // One search of a large text rules out three.
    let has_marks = memchr::memchr3(b'\x1b', b'`', b'~', text.as_bytes()).is_some();
    if has_marks && contains(&text, ESCAPE) {
        text = without_colours(&text).into();
    }
    let mut margins = Margins::default();
    if let Some(fence) = ["```", "~~~"].into_iter().find(|fence| has_marks && has_fences(&text, fence)) {
        text = outside_fences_emptied(&text, fence, &mut margins).into();
    }
    let margin = margin_of(&text).unwrap_or_default().to_owned();
    let is_diff = margin.contains('+') && is_made_of_marks(&margin)
        || lines_with(&text, "@@ -").any(|(_, line)| line.starts_with("@@ -"));
    if is_diff {
        let outer = margin.split_once('+').map_or("", |(outer, _)| outer);
        let mut diff = Diff::default();
        text = margins.cut(&text, |line| diff.new_side(without_margin(line, outer))).into();
    }
    if let Some(margin) = margin_of(&text).filter(|margin| !margin.is_empty()) {
        text = margins.cut(&text, |line| without_margin(line, margin)).into();
    }
    (text, margins)
}

/// They take no columns on the screen either.
fn without_colours(text: &str) -> String {
    let mut parts = text.split(ESCAPE);
    let first = parts.next();
    let rest = parts.map(|part| {
        let part = part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        part.strip_prefix(['m', 'K']).unwrap_or(part)
    });
    first.into_iter().chain(rest).collect()
}

fn is_made_of_marks(margin: &str) -> bool {
    margin.bytes().all(|byte| b" \t>+".contains(&byte))
}

/// What stands before a line that is known to belong at the margin.
fn margin_of(text: &str) -> Option<&str> {
    let before =
        |anchor: &'static str| lines_with(text, anchor).filter_map(move |(_, line)| line.split_once(anchor));
    let of_mir =
        before("body:").find(|(margin, rest)| is_made_of_marks(margin) && rest.trim_start().starts_with('|'));
    // The heading itself is often copied from its first letter on, so the closing line comes first.
    let of_dump = || {
        let mut headings = before("# End machine code for function ").chain(before(HEADING));
        headings.find(|(margin, _)| margin.len() <= WIDEST_MARGIN && !margin.contains("CHECK"))
    };
    let of_fragment = || {
        before("%stack.").chain(before("bb.")).next().map(|(start, _)| {
            let marks = start.len() - start.trim_start_matches([' ', '\t', '>', '+']).len();
            start[..marks].trim_end()
        })
    };
    of_mir.or_else(of_dump).map(|(margin, _)| margin).or_else(of_fragment)
}

/// Digits match each other, so that a time stamp counts as one margin.
fn without_margin<'a>(line: &'a str, margin: &str) -> &'a str {
    let alike = |(a, b): &(char, char)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    let shared: usize = line.chars().zip(margin.chars()).take_while(alike).map(|(a, _)| a.len_utf8()).sum();
    if shared >= margin.trim_end().len() { &line[shared..] } else { line }
}

fn is_fence(line: &str, fence: &str) -> bool {
    // A compiler underlines with tildes too.
    let rest = line.trim_start_matches([' ', '\t', '>']).strip_prefix(fence);
    rest.is_some_and(|rest| fence == "```" || rest.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn has_fences(text: &str, fence: &str) -> bool {
    lines_with(text, fence).any(|(_, line)| is_fence(line, fence))
}

/// A fence without its partner says nothing of which side is code, so then both sides stay.
fn outside_fences_emptied(text: &str, fence: &str, margins: &mut Margins) -> String {
    let paired = lines_with(text, fence).map(|(_, line)| line.matches(fence).count()).sum::<usize>() % 2 == 0;
    let mut inside = false;
    margins.cut(text, |line| {
        inside ^= line.matches(fence).count() % 2 == 1;
        match line.split_once(fence) {
            // Chats let the code start right after the fence, where Markdown has a language's name.
            Some((_, rest)) if inside && rest.contains([' ', '-', ':']) => rest,
            Some((code, _)) if !inside && !is_fence(line, fence) => code,
            Some(_) => "",
            None if inside || !paired => line,
            None => "",
        }
    })
}

#[derive(Default)]
struct Diff {
    in_other_file: bool,
}

impl Diff {
    /// A hunk that does not open its file keeps its `@@`, which tells the reader that lines are missing.
    fn new_side<'a>(&mut self, line: &'a str) -> &'a str {
        if let Some(path) = line.strip_prefix("+++ ") {
            self.in_other_file = !path.contains(".mir");
            return "";
        }
        match line.as_bytes().first() {
            _ if self.in_other_file => "",
            Some(b'+' | b' ') => &line[1..],
            Some(b'@') if !line.contains(" +1,") => line,
            _ => "",
        }
    }
}
