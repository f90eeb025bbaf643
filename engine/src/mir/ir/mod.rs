//! The few facts that the pass takes from the embedded IR module.

mod callers;
mod excerpt;
mod variables;

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

pub use self::variables::Variable;
use crate::error::Location;
use crate::mir::document::Span;
use crate::mir::scan::{find_outer, first_word, leading_number, lines, offset_in, split_outer};

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub(crate) name: SmolStr,
    pub(crate) value: SmolStr,
    /// It is a string, and no keyword.
    pub(crate) is_quoted: bool,
    pub(crate) location: Location,
}

/// A function's calling convention and attributes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    /// Empty for the C convention.
    pub(crate) convention: SmolStr,
    pub(crate) variadic: bool,
    /// No other module can call it.
    pub(crate) is_local: bool,
    /// One that changes which registers are callee-saved, or the frame record.
    pub(crate) has_swift_parameter: bool,
    /// It takes or returns a scalable vector.
    pub(crate) has_scalable_type: bool,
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
    module_flags: FxHashMap<SmolStr, Range<usize>>,
    has_debug_info: bool,
    looks_unoptimised: bool,
    bytes: Range<usize>,
    /// The functions that are used in any way but a plain call, once someone has asked.
    otherwise_used: OnceLock<FxHashSet<SmolStr>>,
}

/// The most lines that a heading or a node is followed over.
const MOST_LINES: usize = 100;

/// Whether a hand-written heading, attribute group or node goes on in the next line.
fn is_unfinished(text: &str) -> bool {
    match first_word(text).0 {
        "define" => {
            split_at_name(text).and_then(|(.., rest)| find_outer(rest, |rest| rest[0] == b'{')).is_none()
        }
        "attributes" => !text.contains('}'),
        word => {
            (word == "declare" || word.starts_with('!')) && text.trim_ascii_end().ends_with([',', '(', '{'])
        }
    }
}

impl IrIndex {
    pub(crate) fn build(text: &str, span: &Span) -> Self {
        let mut index = Self { present: true, bytes: span.bytes.clone(), ..Self::default() };
        let (mut flags, mut units) = (Vec::new(), Vec::new());
        let mut rest = (span.first_line..).zip(lines(span.of(text)));
        while let Some((number, (_, line))) = rest.next() {
            let mut line = line.trim_ascii_start();
            for _ in 0..MOST_LINES {
                let Some((_, (_, next))) = is_unfinished(line).then(|| rest.next()).flatten() else { break };
                line = &text[offset_in(text, line)..offset_in(text, next) + next.len()];
            }
            let ids = |list: &str| list.split('!').filter_map(|id| Some(leading_number(id)?.0)).collect();
            let place = |part: &str| Line {
                bytes: offset_in(text, part)..offset_in(text, part) + part.len(),
                number,
            };
            let numbered = |rest| {
                leading_number(rest).and_then(|(id, rest)| Some((id, place(rest.split_once('=')?.1.trim()))))
            };
            if let Some(list) = line.strip_prefix("!llvm.module.flags") {
                flags = ids(list);
            } else if let Some(list) = line.strip_prefix("!llvm.dbg.cu") {
                units = ids(list);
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
        let node = |id| Some(&text[index.metadata.get(id)?.bytes.clone()]);
        let place = |value: &str| offset_in(text, value)..offset_in(text, value) + value.len();
        index.module_flags = flags
            .iter()
            .filter_map(|id| module_flag(node(id)?))
            .map(|(name, value)| (name.into(), place(value)))
            .collect();
        // llc strips debug information of another version, and a unit that emits none is there for remarks alone.
        let emits = |unit: &str| {
            let kind = unit.split_once("emissionKind:").map(|(_, kind)| kind.trim_ascii_start());
            kind.is_some_and(|kind| !kind.starts_with("NoDebug") && !kind.starts_with('0'))
        };
        index.has_debug_info = units.iter().filter_map(node).any(emits)
            && Ir { text, index: &index }.module_flag("Debug Info Version") == Some("3");
        let mut groups = index.attribute_groups.values().map(|group| &text[group.bytes.clone()]);
        index.looks_unoptimised = groups.any(|group| group.contains(" optnone "))
            || units.iter().filter_map(node).any(|unit| unit.contains("isOptimized: false"));
        index
    }
}

/// The name and the value in a node such as `!{i32 1, !"wchar_size", i32 4}`.
fn module_flag(node: &str) -> Option<(&str, &str)> {
    let (fields, _) = node.split_once('{')?.1.rsplit_once('}')?;
    let mut fields = split_outer(fields, b',').skip(1).map(|field| match field.strip_prefix('!') {
        Some(text) => text.trim_matches('"'),
        None => field.rsplit(' ').next().unwrap_or(field),
    });
    fields.next().zip(fields.next())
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

    /// At `-O0` clang marks its functions `optnone`, though not every helper that it makes up.
    pub(crate) fn looks_unoptimised(self) -> bool {
        self.index.looks_unoptimised
    }

    /// The text of a metadata node, whether `node` is `!12` or the text itself.
    pub(crate) fn metadata(self, node: &'a str) -> &'a str {
        let line =
            node.strip_prefix('!').and_then(leading_number).and_then(|(id, _)| self.index.metadata.get(&id));
        line.map_or(node, |line| &self.text[line.bytes.clone()])
    }

    /// The value of a module flag, without quotes or type.
    pub(crate) fn module_flag(self, name: &str) -> Option<&'a str> {
        self.index.module_flags.get(name).map(|bytes| &self.text[bytes.clone()])
    }

    pub(crate) fn signature(self, name: &str) -> Option<Signature> {
        let line = self.index.functions.get(name)?;
        let (before, _, after) = split_at_name(&self.text[line.bytes.clone()])?;
        let parameters_end = find_outer(&after[1..], |rest| rest[0] == b')')? + 1;
        let mut signature = Signature {
            convention: convention(before),
            is_local: is_local(before),
            variadic: after[..parameters_end].trim_end().ends_with("..."),
            has_swift_parameter: after[..parameters_end]
                .split([' ', ','])
                .any(|word| matches!(word, "swifterror" | "swiftasync")),
            has_scalable_type: [before, &after[..parameters_end]]
                .iter()
                .any(|types| types.contains("<vscale")),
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
                        is_quoted: word.starts_with('"'),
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
    let name = name.trim_matches('"').replace("\\\\", "\\5C");
    let mut pieces = name.split('\\');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let code = piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        bytes.extend(&piece.as_bytes()[if code.is_some() { 2 } else { 0 }..]);
    }
    String::from_utf8_lossy(&bytes).into()
}

pub(crate) fn is_local(before_name: &str) -> bool {
    before_name.split_ascii_whitespace().any(|word| matches!(word, "internal" | "private"))
}

pub(crate) fn convention(before_name: &str) -> SmolStr {
    // Every target's own convention has an underscore, and so do only these other words.
    const OTHERS: &str = "dso_local dso_preemptable linkonce_odr weak_odr extern_weak available_externally \
        dereferenceable_or_null";
    let is_convention = |word: &&str| {
        let name = word.split('(').next().unwrap_or(word);
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_targets_own = name.contains('_') && !super::scan::lists(OTHERS, name);
        is_plain && name != "ccc" && (is_targets_own || name.starts_with("cc") || name.ends_with("cc"))
    };
    // The result's type is the last word, or starts at a bracket.
    let before_type = before_name.split_once(['{', '[', '<']).or(before_name.trim_end().rsplit_once(' '));
    let before_name = before_type.map_or("", |(start, _)| start);
    before_name.split_whitespace().find(is_convention).unwrap_or_default().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_convention_is_told_from_linkage_attributes_and_the_type() {
        for (words, found) in [
            ("define dso_local noundef dereferenceable_or_null(8) ptr ", ""),
            ("define weak_odr x86_fp80 ", ""),
            ("define { x86_fp80, x86_fp80 } ", ""),
            ("define { i8, x86_fp80 } ", ""),
            ("define %struct.a_cc ", ""),
            ("define internal fastcc void ", "fastcc"),
            ("define protected amdgpu_kernel void ", "amdgpu_kernel"),
            ("define of_a_fork i32 ", "of_a_fork"),
            ("define riscv_vls_cc(128) void ", "riscv_vls_cc(128)"),
        ] {
            assert_eq!(convention(words), found, "{words}");
        }
    }
}
