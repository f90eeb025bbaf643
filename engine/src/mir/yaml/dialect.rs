//! LLVM's YAML is looser than the standard's. This respells the difference, and keeps every line in its place.
//!
//! Inside brackets LLVM takes a list of `- ` lines, which is how it prints `fwdArgRegs`. It also takes lines
//! that are not indented, and commas with nothing between them.

use rustc_hash::FxHashMap;

/// Lines are indented no further than this, so that the text cannot grow much.
const MOST_PADDING: usize = 16;

#[derive(Default)]
pub(super) struct Standard {
    pub(super) text: String,
    /// By line, from 1, the spaces that were put before it.
    pub(super) padding: FxHashMap<usize, usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Brackets,
    /// A list of `- ` lines, which is being given brackets.
    Dashes,
}

#[derive(Default)]
struct Respeller {
    out: String,
    open: Vec<Open>,
    quote: Option<char>,
    /// Whether a scalar or a collection has begun since the last `:`, `-`, comma or opening bracket.
    in_value: bool,
    /// The last character outside quotes and comments, spaces aside.
    last: char,
}

pub(super) fn standardise(text: &str) -> Standard {
    let (mut respeller, mut padding) = (Respeller::default(), FxHashMap::default());
    // The least indentation inside the brackets that are open.
    let mut margin = 0usize;
    for (number, line) in (1..).zip(text.split_inclusive('\n')) {
        let indent = |skipped: &[char]| line.len() - line.trim_start_matches(skipped).len();
        if respeller.open.is_empty() && respeller.quote.is_none() {
            (margin, respeller.in_value) = (indent(&[' ', '-']) + 1, false);
        } else if let missing @ 1..=MOST_PADDING = margin.saturating_sub(indent(&[' '])) {
            respeller.out.extend(std::iter::repeat_n(' ', missing));
            padding.insert(number, missing);
        }
        respeller.line(line);
    }
    Standard { text: respeller.out, padding }
}

impl Respeller {
    fn line(&mut self, line: &str) {
        let mut chars = line.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            let next = chars.peek().map_or(' ', |&(_, next)| next);
            match self.quote {
                Some(quote) => {
                    self.out.push(c);
                    if matches!((quote, c, next), ('"', '\\', _) | ('\'', '\'', '\'')) {
                        self.out.extend(chars.next().map(|(_, escaped)| escaped));
                    } else if c == quote {
                        self.quote = None;
                    }
                }
                None if c.is_whitespace() => self.out.push(c),
                None if c == '#' && !line[..at].ends_with(|c: char| !c.is_whitespace()) => {
                    return self.out.push_str(&line[at..]);
                }
                None => self.symbol(c, next.is_whitespace()),
            }
        }
    }

    fn symbol(&mut self, c: char, before_space: bool) {
        let innermost = self.open.last().copied();
        let (mut written, mut in_value) = (c, false);
        match (c, innermost) {
            ('-', Some(Open::Dashes)) if before_space && self.starts_line() => written = ',',
            ('-', Some(Open::Brackets)) if before_space && self.last == ':' => {
                self.open.push(Open::Dashes);
                written = '[';
            }
            ('-', None) if before_space && !self.in_value => {}
            (':', _) if before_space => {}
            ('[' | '{', _) if !self.in_value => self.open.push(Open::Brackets),
            (',', Some(_)) if matches!(self.last, ',' | '[' | '{') => written = ' ',
            (',', Some(_)) => self.close_dashes(),
            (']' | '}', Some(_)) => {
                self.close_dashes();
                self.open.pop();
                in_value = true;
            }
            _ => {
                self.quote = Some(c).filter(|c| matches!(c, '\'' | '"') && !self.in_value);
                in_value = true;
            }
        }
        (self.in_value, self.last) = (in_value, c);
        self.out.push(written);
    }

    fn starts_line(&self) -> bool {
        self.out.trim_end_matches(' ').ends_with('\n')
    }

    fn close_dashes(&mut self) {
        if self.open.pop_if(|open| *open == Open::Dashes).is_some() {
            self.out.push(']');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::standardise;

    #[test]
    fn llvms_spellings_become_standard() {
        for (loose, standard) in [
            ("- { a: \n    - { b: 0 }\n    - { b: 1 } }\n", "- { a: \n    [ { b: 0 }\n    , { b: 1 } ]}\n"),
            ("- { a:\n    - { b: 0 }, c: [ 1 ] }\n", "- { a:\n    [ { b: 0 }], c: [ 1 ] }\n"),
            ("a: [\n1,, 2\n]\nb: 1\n", "a: [\n 1,  2\n ]\nb: 1\n"),
        ] {
            assert_eq!(standardise(loose).text, standard);
        }
    }

    #[test]
    fn standard_text_stays_as_it_is() {
        let text =
            "a: 'it''s [,,'\nb: \"\\\" {\"\nc: x [ # {\nd:\n- e: - 1\nf: { g: -1, h: 'a,, b' } # [\ni: 1\n";
        assert_eq!(standardise(text).text, text);
    }
}
