//! A shortcut through the YAML that llc itself prints, several times faster than a general parser.
//!
//! It gives up at anything else, errors included, and leaves that to the general parser.

use super::{MAX_KEYS, Node, Value};
use crate::error::Location;

/// With texts this short and shallow, no limit can be passed.
const MOST_BYTES: usize = 1 << 20;
const MOST_DEPTH: usize = 8;

pub(super) fn parse(text: &str, first_line: u32) -> Option<Node> {
    if text.len() > MOST_BYTES || !text.is_ascii() {
        return None;
    }
    let mut cursor = Cursor { text, at: 0, line: first_line, line_start: 0 };
    cursor.skip_space();
    let node = cursor.block_map(0)?;
    cursor.rest().is_empty().then_some(node)
}

/// Between values it stands at the start of the next one.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
}

impl<'a> Cursor<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn location(&self) -> Location {
        Location { line: self.line, column: self.column() as u32 + 1 }
    }

    fn skip_space(&mut self) {
        while let Some(&byte @ (b' ' | b'\n')) = self.rest().first() {
            self.at += 1;
            if byte == b'\n' {
                (self.line, self.line_start) = (self.line + 1, self.at);
            }
        }
    }

    /// Takes `count` bytes and the space after them.
    fn take(&mut self, count: usize) -> &'a str {
        let taken = &self.text[self.at..self.at + count];
        self.at += count;
        self.skip_space();
        taken
    }

    fn word_length(&self) -> Option<usize> {
        let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'$');
        let word = &self.rest()[..self.rest().iter().take_while(is_part).count()];
        (!matches!(word, [] | [b'-'] | [b'-', b'-', ..])).then_some(word.len())
    }

    fn key_length(&self) -> Option<usize> {
        self.word_length()
            .filter(|&length| length < 100 && matches!(self.rest()[length..], [b':', b' ' | b'\n', ..]))
    }

    fn key(&mut self) -> Option<&'a str> {
        let length = self.key_length()?;
        Some(&self.take(length + 1)[..length])
    }

    /// Whether a block at `column` goes on. None if the next line is deeper, or the last has more.
    fn goes_on(&self, column: usize, line: u32) -> Option<bool> {
        let is_over = self.rest().is_empty();
        (is_over || self.line > line && self.column() <= column).then(|| !is_over && self.column() == column)
    }

    fn block_map(&mut self, depth: usize) -> Option<Node> {
        let (start, column, mut entries) = (self.location(), self.column(), Vec::new());
        loop {
            let (key_location, mut end) = (Some(self.location()), self.location());
            let key = self.key().filter(|_| depth < MOST_DEPTH && entries.len() < MAX_KEYS)?;
            let value = if self.line == end.line {
                self.inline(depth, column)?
            } else if self.rest().is_empty() || self.column() <= column {
                end.column += key.len() as u32;
                Node::default().at(end)
            } else if self.rest().starts_with(b"- ") {
                self.block_list(depth + 1)?
            } else {
                self.block_map(depth + 1)?
            };
            entries.push((key.into(), Node { key_location, ..value }));
            if !self.goes_on(column, end.line)? || !self.starts_line() {
                return self.starts_line().then_some(Node::new(Value::Map(entries), Some(start)));
            }
        }
    }

    fn starts_line(&self) -> bool {
        self.rest().is_empty() || self.text[self.line_start..self.at].trim_ascii_start().is_empty()
    }

    fn block_list(&mut self, depth: usize) -> Option<Node> {
        let (start, column, mut items) = (self.location(), self.column(), Vec::new());
        loop {
            let line = self.line;
            self.rest().starts_with(b"- ").then(|| self.take(1)).filter(|_| self.line == line)?;
            items.push(match self.key_length() {
                Some(_) => self.block_map(depth + 1)?,
                None => self.inline(depth, column)?,
            });
            if !self.goes_on(column, line)? || !self.starts_line() {
                return self.starts_line().then_some(Node::new(Value::List(items), Some(start)));
            }
        }
    }

    /// A scalar, or a collection in brackets, all of it to the right of `margin`.
    fn inline(&mut self, depth: usize, margin: usize) -> Option<Node> {
        let location = Some(self.location()).filter(|_| depth < MOST_DEPTH && self.column() > margin)?;
        let value = match self.rest() {
            [b'\'', tail @ ..] => {
                let length = tail
                    .iter()
                    .position(|&byte| byte == b'\'' || byte < b' ')
                    .filter(|&at| tail[at] == b'\'')?;
                Value::Quoted(self.take(length + 2)[1..=length].into())
            }
            [b'[', ..] => {
                Value::List(self.separated(b']', margin, |cursor| cursor.inline(depth + 1, margin))?)
            }
            [b'{', ..] => {
                let entry = |cursor: &mut Self| {
                    let key_location = Some(cursor.location());
                    Some((cursor.key()?.into(), Node { key_location, ..cursor.inline(depth + 1, margin)? }))
                };
                Value::Map(self.separated(b'}', margin, entry).filter(|entries| entries.len() < MAX_KEYS)?)
            }
            _ => Value::Plain(self.take(self.word_length()?).into()),
        };
        Some(Node::new(value, Some(location)))
    }

    fn separated<T>(
        &mut self,
        close: u8,
        margin: usize,
        item: impl Fn(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        self.take(1);
        while *self.rest().first().filter(|_| self.column() > margin)? != close {
            if !items.is_empty() {
                self.rest().starts_with(b",").then(|| self.take(1)).filter(|_| self.column() > margin)?;
            }
            items.push(item(self)?);
        }
        self.take(1);
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Node, parse_any};

    /// The values, and the line of each that is there.
    fn outline(node: &Node) -> String {
        let items = node.items().unwrap_or_default().iter().map(outline);
        let entries = node.entries().iter().map(|(key, value)| format!("{key}: {}", outline(value)));
        let place = node
            .location
            .filter(|_| !node.is_absent())
            .map(|at| (at.line, if node.text().is_empty() { 0 } else { at.column }));
        let kind = std::mem::discriminant(&node.value);
        format!(
            "{kind:?} {:?} {place:?} {} {:?}",
            node.key_location,
            node.text(),
            items.chain(entries).collect::<Vec<_>>()
        )
    }

    #[test]
    fn the_shortcut_agrees_with_the_general_parser_or_gives_up() {
        let header = "name:   f\nempty:\nregisters: []\nframeInfo:\n  size: -1\n  guard: '%stack.0'\nstack:\n  \
                      - { id: 0, name: '', \n      type: spill-slot }\n  - $x1\ntable:\n  entries:\n    - id: 0\n      \
                      blocks: [ '%bb.4', \n          '%bb.5' ]\ninfo: {}\n";
        assert!(super::parse(header, 3).is_some());
        let scraps =
            ["", " ", "\n", "\n  ", "'", ",", ":", ": ", "- ", "-", "[", "]", "{", "}", "#", "a", "\t"];
        let (mut random, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let start = random.usize(..header.len());
            let end = header.len().min(start + random.usize(..4));
            let text = [&header[..start], scraps[random.usize(..scraps.len())], &header[end..]].concat();
            if let Some(node) = super::parse(&text, 3) {
                assert_eq!(parse_any(&text, 3).as_ref().map(outline), Ok(outline(&node)), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 300, "{taken}");
    }
}
