//! The YAML of a function's header, as a tree that remembers where each value stood.

mod dialect;
mod printed;

use std::fmt::Write;
use std::iter::repeat_n;

use saphyr_parser::{Event, Parser, ScalarStyle};
use smol_str::{SmolStr, ToSmolStr};

use super::inst::MAX_OFFSET;
use crate::error::{Error, Location, Result};
use crate::limits::{self, MAX_NESTING};

/// Far more than [`MAX_OBJECTS`](crate::limits::MAX_OBJECTS) need.
const MAX_VALUES: usize = 1_500_000;
/// A look-up walks through the keys.
const MAX_KEYS: usize = 1000;

#[derive(Clone, Debug, Default)]
enum Value {
    #[default]
    Absent,
    Plain(SmolStr),
    Quoted(SmolStr),
    List(Vec<Node>),
    Map(Vec<(SmolStr, Node)>),
}

/// A YAML value. Looking up a missing key gives an absent node, which reads as its default.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    value: Value,
    pub(crate) location: Option<Location>,
    /// Where its key is, if it was read as an entry of a map.
    pub(crate) key_location: Option<Location>,
}

static ABSENT: Node = Node::new(Value::Absent, None);

/// Parses YAML as LLVM takes it. The first line of `text` is line `first_line` of the file.
pub(crate) fn parse(text: &str, first_line: u32) -> Result<Node> {
    printed::parse(text, first_line).map_or_else(|| parse_any(text, first_line), Ok)
}

fn parse_any(text: &str, first_line: u32) -> Result<Node> {
    build(&dialect::standardise(text), first_line)
}

/// Parses a whole file of YAML as its standard has it.
pub(crate) fn parse_standard(text: &str) -> Result<Node> {
    build(&dialect::Standard { text: text.into(), ..Default::default() }, 1)
}

fn build(dialect::Standard { text, padding }: &dialect::Standard, first_line: u32) -> Result<Node> {
    // The parser puts the end of the text on a line of its own.
    let lines: Vec<&str> = text.lines().collect();
    let locate = |marker: &saphyr_parser::Marker| Location {
        line: first_line + (marker.line().min(lines.len()) as u32).saturating_sub(1),
        column: marker.col().saturating_sub(padding.get(&marker.line()).copied().unwrap_or(0)) as u32 + 1,
    };
    // Each open collection, with the key that waits for its value.
    let mut open: Vec<(Node, Option<Node>)> = Vec::new();
    for (count, event) in Parser::new_from_str(text).enumerate() {
        let (event, span) = event.map_err(|error| {
            Error::bad_input(format!("invalid YAML: {}", error.info())).at(locate(error.marker()))
        })?;
        let location = Some(locate(&span.start));
        limits::require(count, MAX_VALUES, "YAML values in a function", location)?;
        limits::require(open.len(), MAX_NESTING, "levels of YAML", location)?;
        let node = |value| Node::new(value, location);
        let finished = match event {
            Event::SequenceStart(..) => {
                open.push((node(Value::List(Vec::new())), None));
                continue;
            }
            Event::MappingStart(..) => {
                open.push((node(Value::Map(Vec::new())), None));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop().unwrap_or_default().0,
            Event::Scalar(text, ScalarStyle::Plain, ..) if ["", "~", "<none>"].contains(&&*text) => {
                node(Value::Absent)
            }
            Event::Scalar(text, ScalarStyle::Plain, ..) => node(Value::Plain(text.into())),
            // Its text starts on the line under the `|`.
            Event::Scalar(text, ScalarStyle::Literal, ..) => {
                let first = lines.iter().skip(span.start.line()).find(|line| !line.trim().is_empty());
                let column = first.map_or(0, |line| line.len() - line.trim_start().len()) as u32 + 1;
                node(Value::Quoted(text.into())).at(Location { line: locate(&span.start).line + 1, column })
            }
            Event::Scalar(text, ..) => node(Value::Quoted(text.into())),
            Event::Alias(_) => return Err(Error::bad_input("MIR does not allow YAML aliases").at(location)),
            _ => continue,
        };
        match open.last_mut() {
            None => return Ok(finished),
            Some((Node { value: Value::Map(entries), .. }, key)) => match key.take() {
                Some(key) => {
                    limits::require(entries.len(), MAX_KEYS, "keys in a YAML map", location)?;
                    entries.push((key.text().into(), Node { key_location: key.location, ..finished }));
                }
                None => *key = Some(finished),
            },
            Some((list, _)) => list.push(finished),
        }
    }
    Ok(Node::default())
}

/// Reading.
impl Node {
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self.value, Value::Absent)
    }

    /// Whether it is a scalar or a list that is not empty.
    pub(crate) fn has_content(&self) -> bool {
        !self.text().is_empty() || self.items().is_ok_and(|items| !items.is_empty())
    }

    pub(crate) fn entries(&self) -> &[(SmolStr, Node)] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub(crate) fn get(&self, key: &str) -> &Node {
        self.entries().iter().find(|(name, _)| name == key).map_or(&ABSENT, |(_, node)| node)
    }

    pub(crate) fn items(&self) -> Result<&[Node]> {
        match &self.value {
            Value::List(items) => Ok(items),
            Value::Absent => Ok(&[]),
            Value::Plain(text) if text.eq_ignore_ascii_case("null") => Ok(&[]),
            _ => Err(self.expected("a list")),
        }
    }

    /// The items of a list, or else this one.
    pub(crate) fn each(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub(crate) fn into_items(self) -> Result<Vec<Node>> {
        match self.value {
            Value::List(items) => Ok(items),
            _ => self.items().map(<[Node]>::to_vec),
        }
    }

    /// Empty for anything but a scalar.
    pub(crate) fn text(&self) -> &str {
        match &self.value {
            Value::Plain(text) | Value::Quoted(text) => text,
            _ => "",
        }
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        match self.text() {
            "true" | "True" | "TRUE" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Ok(true),
            "false" | "False" | "FALSE" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Ok(false),
            _ if self.is_absent() => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    /// For a flag that was checked as the function was read, or where a bad one may count as false.
    pub(crate) fn is_true(&self) -> bool {
        self.flag() == Ok(true)
    }

    /// As in C, a prefix gives the base, and a leading zero means octal.
    pub(crate) fn number(&self) -> Result<Option<i64>> {
        if self.is_absent() {
            return Ok(None);
        }
        let (sign, text) = self.text().strip_prefix('-').map_or((1, self.text()), |digits| (-1, digits));
        let (base, prefix) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, 2),
            [b'0', b'b' | b'B', ..] => (2, 2),
            [b'0', b'o', ..] => (8, 2),
            [b'0', _, ..] => (8, 1),
            _ => (10, 0),
        };
        let value = u64::from_str_radix(&text[prefix..], base).ok();
        let value = value.filter(|&n| n <= MAX_OFFSET.cast_unsigned()).map(|n| sign * n.cast_signed());
        value.map(Some).ok_or_else(|| self.expected("a whole number of at most 40 bits"))
    }

    /// A number that is zero unless given, and never negative.
    pub(crate) fn amount(&self) -> Result<i64> {
        let value = self.number()?.unwrap_or(0);
        if value < 0 { Err(self.expected("a number that is not negative")) } else { Ok(value) }
    }

    /// Refuses a list or a scalar, whose keys would all read as their defaults.
    pub(crate) fn require_map(&self) -> Result<&Self> {
        let is_map = matches!(self.value, Value::Map(_) | Value::Absent);
        if is_map { Ok(self) } else { Err(self.expected("`key: value` entries")) }
    }

    pub(crate) fn expected(&self, what: &str) -> Error {
        Error::bad_input(format!("expected {what}")).at(self.location)
    }
}

/// Building.
impl Node {
    const fn new(value: Value, location: Option<Location>) -> Self {
        Self { value, location, key_location: None }
    }

    pub(crate) fn plain(value: impl ToSmolStr) -> Self {
        Self::new(Value::Plain(value.to_smolstr()), None)
    }

    pub(crate) fn quoted(value: impl ToSmolStr) -> Self {
        Self::new(Value::Quoted(value.to_smolstr()), None)
    }

    pub(crate) fn at(self, location: Location) -> Self {
        Self { location: Some(location), ..self }
    }

    pub(crate) fn list(items: impl IntoIterator<Item = Node>) -> Self {
        Self::new(Value::List(items.into_iter().collect()), None)
    }

    pub(crate) fn push(&mut self, item: Node) {
        match &mut self.value {
            Value::List(items) => items.push(item),
            other => *other = Value::List(vec![item]),
        }
    }

    /// The value at `key`, added as absent if it is missing.
    pub(crate) fn entry(&mut self, key: &str) -> &mut Node {
        if !matches!(self.value, Value::Map(_)) {
            self.value = Value::Map(Vec::new());
        }
        let Value::Map(entries) = &mut self.value else { unreachable!("just made a map") };
        let at = entries.iter().position(|(name, _)| name == key).unwrap_or_else(|| {
            entries.push((key.into(), Node::default()));
            entries.len() - 1
        });
        &mut entries[at].1
    }

    pub(crate) fn set(&mut self, key: &str, value: Node) {
        *self.entry(key) = value;
    }

    /// Adds another map's entries after this one's, repeated keys too.
    pub(crate) fn append(&mut self, other: Node) {
        match (&mut self.value, other.value) {
            (Value::Map(entries), Value::Map(more)) => entries.extend(more),
            (_, value) => *self = Self { value, ..other },
        }
    }

    pub(crate) fn set_first(&mut self, key: &str, value: Node) {
        self.take(key);
        self.set(key, value);
        if let Value::Map(entries) = &mut self.value {
            entries.rotate_right(1);
        }
    }

    pub(crate) fn retain(&mut self, mut keeps: impl FnMut(&str, &Node) -> bool) {
        if let Value::Map(entries) = &mut self.value {
            entries.retain(|(key, value)| keeps(key, value));
        }
    }

    /// Replaces every scalar, at any depth.
    pub(crate) fn edit_texts(&mut self, edit: &mut dyn FnMut(&str) -> SmolStr) {
        match &mut self.value {
            Value::Absent => {}
            Value::Plain(text) | Value::Quoted(text) => *text = edit(text),
            Value::List(items) => items.iter_mut().for_each(|item| item.edit_texts(edit)),
            Value::Map(entries) => entries.iter_mut().for_each(|(_, value)| value.edit_texts(edit)),
        }
    }

    pub(crate) fn take(&mut self, key: &str) -> Node {
        let Value::Map(entries) = &mut self.value else { return Node::default() };
        let at = entries.iter().position(|(name, _)| name == key);
        let first = at.map(|at| entries.remove(at).1).unwrap_or_default();
        entries.retain(|(name, _)| name != key);
        first
    }
}

/// Printing, in llc's layout.
impl Node {
    /// Writes a map's entries, one to a line.
    pub(crate) fn write_entries(&self, out: &mut String, indent: usize) {
        for (key, node) in self.entries() {
            match &node.value {
                Value::Absent => {}
                Value::Map(entries) if !entries.is_empty() => {
                    let _ = writeln!(out, "{:indent$}{key}:", "");
                    node.write_entries(out, indent + 2);
                }
                Value::List(items) if items.iter().any(|item| !item.entries().is_empty()) => {
                    let _ = writeln!(out, "{:indent$}{key}:", "");
                    items.iter().for_each(|item| item.write_item(out, indent + 2, key == "constants"));
                }
                _ => {
                    out.extend(repeat_n(' ', indent));
                    out.extend([key, ": "]);
                    out.extend(repeat_n(' ', 15usize.saturating_sub(key.len())));
                    node.write_inline(out);
                    out.push('\n');
                }
            }
        }
    }

    fn write_item(&self, out: &mut String, indent: usize, as_block: bool) {
        let start = out.len();
        if as_block && self.entries().iter().any(|(_, node)| !node.is_absent()) {
            self.write_entries(out, indent + 2);
            out.replace_range(start + indent..=start + indent, "-");
        } else {
            let _ = write!(out, "{:indent$}- ", "");
            self.write_inline(out);
            out.push('\n');
        }
    }

    fn write_inline(&self, out: &mut String) {
        match &self.value {
            Value::Absent => out.push_str("''"),
            Value::Plain(text) | Value::Quoted(text) if text.contains(char::is_control) => {
                out.push('"');
                for c in text.chars() {
                    let _ = match c {
                        _ if c.is_control() => write!(out, "\\x{:02X}", u32::from(c)),
                        '"' | '\\' => write!(out, "\\{c}"),
                        _ => out.write_char(c),
                    };
                }
                out.push('"');
            }
            Value::Plain(text) if !text.contains([',', '[', ']', '{', '}']) => out.push_str(text),
            Value::Plain(text) | Value::Quoted(text) => {
                out.extend(["'", &text.replace('\'', "''"), "'"]);
            }
            Value::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at == 0 { " " } else { ", " });
                    item.write_inline(out);
                }
                out.push_str(if items.is_empty() { "]" } else { " ]" });
            }
            Value::Map(entries) => {
                out.push('{');
                for (at, (key, node)) in entries.iter().filter(|(_, node)| !node.is_absent()).enumerate() {
                    out.extend([if at == 0 { " " } else { ", " }, key, ": "]);
                    node.write_inline(out);
                }
                out.push_str(if entries.is_empty() { "}" } else { " }" });
            }
        }
    }
}
