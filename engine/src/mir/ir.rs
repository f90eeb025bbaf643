//! The few facts that the pass takes from the embedded IR module.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::document::Span;
use super::scan::{find_outer, leading_number, lines, offset_in, split_outer};
use crate::error::Location;

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: SmolStr,
    pub(crate) value: SmolStr,
    pub(crate) location: Location,
}

/// A function's calling convention and attributes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    /// Empty for the C convention.
    pub(crate) convention: SmolStr,
    pub(crate) variadic: bool,
    /// One that changes which registers are callee-saved, or the frame record.
    pub(crate) has_swift_parameter: bool,
    pub(crate) has_personality: bool,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) location: Option<Location>,
}

impl Signature {
    pub(crate) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().rfind(|attribute| attribute.name == name)
    }

    pub(crate) fn value(&self, name: &str) -> Option<&str> {
        self.attribute(name).map(|attribute| attribute.value.as_str())
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.attribute(name).is_some()
    }
}

#[derive(Clone)]
struct Line {
    bytes: Range<usize>,
    number: u32,
}

/// Where the module's interesting lines are in the file.
#[derive(Default)]
pub(crate) struct IrIndex {
    present: bool,
    triple: Option<String>,
    functions: FxHashMap<SmolStr, Line>,
    attribute_groups: FxHashMap<u32, Line>,
    metadata: FxHashMap<u32, Line>,
    module_flags: Vec<u32>,
    has_debug_info: bool,
}

impl IrIndex {
    pub(crate) fn build(text: &str, span: &Span) -> Self {
        let mut index = Self { present: true, ..Self::default() };
        for (number, (_, line)) in (span.first_line..).zip(lines(span.of(text))) {
            let line = line.trim_ascii_start();
            let place = |part: &str| Line {
                bytes: offset_in(text, part)..offset_in(text, part) + part.len(),
                number,
            };
            let numbered = |rest| {
                leading_number(rest).and_then(|(id, rest)| Some((id, place(rest.split_once('=')?.1.trim()))))
            };
            if let Some(list) = line.strip_prefix("!llvm.module.flags") {
                index.module_flags = list.split('!').filter_map(|id| Some(leading_number(id)?.0)).collect();
            } else if line.starts_with("!llvm.dbg.cu") {
                index.has_debug_info = !line.ends_with("{}");
            } else if let Some(rest) = line.strip_prefix('!') {
                index.metadata.extend(numbered(rest));
            } else if let Some(rest) = line.strip_prefix("attributes #") {
                index.attribute_groups.extend(numbered(rest));
            } else if line.starts_with("define ") || line.starts_with("declare ") {
                index.functions.extend(defined_name(line).map(|name| (name, place(line))));
            } else if let Some(rest) = line.strip_prefix("target triple") {
                index.triple = rest.split('"').nth(1).map(String::from);
            }
        }
        index
    }
}

/// The IR module of a file. A file without one reads as an empty module.
#[derive(Clone, Copy)]
pub(crate) struct Ir<'a> {
    pub(crate) text: &'a str,
    pub(crate) index: &'a IrIndex,
}

impl<'a> Ir<'a> {
    pub(crate) fn is_present(self) -> bool {
        self.index.present
    }

    pub(crate) fn triple(self) -> Option<&'a str> {
        self.index.triple.as_deref()
    }

    pub(crate) fn has_debug_info(self) -> bool {
        self.index.has_debug_info
    }

    /// The text of a metadata node, whether `node` is `!12` or the text itself.
    pub(crate) fn metadata(self, node: &'a str) -> &'a str {
        let line =
            node.strip_prefix('!').and_then(leading_number).and_then(|(id, _)| self.index.metadata.get(&id));
        line.map_or(node, |line| &self.text[line.bytes.clone()])
    }

    /// The value of a module flag, without quotes or type.
    pub(crate) fn module_flag(self, name: &str) -> Option<&'a str> {
        self.index.module_flags.iter().find_map(|id| {
            let node = &self.text[self.index.metadata.get(id)?.bytes.clone()];
            let mut fields = split_outer(node.strip_prefix("!{")?.strip_suffix('}')?, b',').skip(1);
            let bare = |field: &'a str| field.trim_start_matches("i32 ").trim_matches(['!', '"']);
            (bare(fields.next()?) == name).then(|| fields.next().map(bare))?
        })
    }

    pub(crate) fn signature(self, name: &str) -> Option<Signature> {
        let line = self.index.functions.get(name)?;
        let (before, _, after) = split_at_name(&self.text[line.bytes.clone()])?;
        let parameters_end = find_outer(&after[1..], |rest| rest[0] == b')')? + 1;
        let mut signature = Signature {
            convention: convention(before),
            variadic: after[..parameters_end].trim_end().ends_with("..."),
            has_swift_parameter: after[..parameters_end]
                .split([' ', ','])
                .any(|word| matches!(word, "swifterror" | "swiftasync")),
            location: Some(Location::line_start(line.number)),
            ..Signature::default()
        };
        self.read_attributes(&after[parameters_end + 1..], line.number, &mut signature, true);
        Some(signature)
    }

    fn read_attributes(self, list: &str, line: u32, signature: &mut Signature, on_function: bool) {
        let list =
            &list[..find_outer(list, |rest| matches!(rest[0], b'{' | b'}' | b';')).unwrap_or(list.len())];
        let mut words = split_outer(list, b' ');
        while let Some(word) = words.next() {
            let group =
                word.strip_prefix('#').and_then(|id| self.index.attribute_groups.get(&id.parse().ok()?));
            match (word, group) {
                (_, Some(group)) if on_function => {
                    let text = self.text[group.bytes.clone()].trim_start_matches('{');
                    self.read_attributes(text, group.number, signature, false);
                }
                ("personality", _) => return signature.has_personality = true,
                ("prefix" | "prologue", _) => {
                    return signature.has_personality = list.contains(" personality ");
                }
                ("section" | "partition" | "align" | "gc", _) => drop(words.next()),
                _ if word.starts_with(['!', '#']) => {}
                _ => {
                    let end = find_outer(word, |rest| matches!(rest[0], b'=' | b'(')).unwrap_or(word.len());
                    signature.attributes.push(Attribute {
                        name: word[..end].trim_matches('"').into(),
                        value: word[end..].trim_matches(['=', '"', '(', ')']).into(),
                        location: Location::line_start(line),
                    });
                }
            }
        }
    }
}

/// The function that a `define` line names.
pub(crate) fn defined_name(line: &str) -> Option<SmolStr> {
    split_at_name(line).map(|(_, name, _)| unescape(name))
}

/// Cuts a `define` or `declare` line into what precedes the name, the name, and the rest from `(`.
fn split_at_name(line: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = line.split_at(find_outer(line, |rest| rest[0] == b'@')?);
    let (name, after) = rest.split_at(find_outer(rest, |rest| rest[0] == b'(')?);
    Some((before, name[1..].trim_end(), after))
}

/// A symbol's name without its quotes and `\XX` escapes.
pub(crate) fn unescape(name: &str) -> SmolStr {
    let mut pieces = name.trim_matches('"').split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        bytes.extend(&piece.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into()
}

pub(crate) fn convention(before_name: &str) -> SmolStr {
    let is_convention = |word: &&str| {
        let family = ["amdgpu_", "spir_", "ptx_", "riscv_", "aarch64_", "cc"]
            .iter()
            .any(|prefix| word.starts_with(prefix));
        (family || word.ends_with("cc") && !word.starts_with('%')) && *word != "ccc"
    };
    before_name.split_whitespace().find(is_convention).unwrap_or_default().into()
}
