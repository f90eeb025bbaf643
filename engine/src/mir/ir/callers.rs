//! How the module uses each of its functions.

use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Ir, split_at_name, unescape};
use crate::mir::scan::{find_outer, lines_with, offset_in, sigils, split_outer};

impl Ir<'_> {
    /// Whether every use of the function is a call to it, of its own type and not marked as a tail call.
    pub(crate) fn is_only_called(self, name: &str) -> bool {
        !self.index.otherwise_used.get_or_init(|| self.otherwise_used()).contains(name)
    }

    fn otherwise_used(self) -> FxHashSet<SmolStr> {
        let mut used = FxHashSet::default();
        for (_, line) in lines_with(&self.text[self.index.bytes.clone()], "@") {
            let line = line.trim_ascii_start();
            // Metadata that names a function does not use it.
            if line.starts_with('!') {
                continue;
            }
            // Nor does its own heading.
            let is_heading = line.starts_with("define ") || line.starts_with("declare ");
            let mut start = 0;
            for (count, symbol) in sigils(line).filter(|name| name.starts_with('@')).enumerate() {
                let (at, name) = (offset_in(line, symbol), unescape(&symbol[1..]));
                let (before, after) = (&line[start..at], &line[at + symbol.len()..]);
                start = at + symbol.len();
                let Some(heading) = self.index.functions.get(&name) else { continue };
                let is_harmless = is_heading && count == 0
                    || before.ends_with("blockaddress(")
                    || is_plain_call(before, after, &self.text[heading.bytes.clone()]);
                used.extend((!is_harmless).then_some(name));
            }
        }
        used
    }
}

/// `before` and `after` stand around the name of the function that `heading` defines.
fn is_plain_call(before: &str, after: &str, heading: &str) -> bool {
    let says = |words: [&str; 2]| before.split_ascii_whitespace().any(|word| words.contains(&word));
    let Some((own_before, _, own_after)) = split_at_name(heading) else { return false };
    let (Some(given), Some(wanted)) = (types_in(after), types_in(own_after)) else { return false };
    // A call to a variadic function spells out the type, which ends the text before the name.
    let has_same_type = if wanted.last() == Some(&"...") {
        before.trim_ascii_end().ends_with("...)")
    } else {
        given == wanted && split_outer(before, b' ').last() == split_outer(own_before, b' ').last()
    };
    says(["call", "invoke"]) && !says(["tail", "musttail"]) && has_same_type
}

/// The type of each item in the parentheses that open `text`.
fn types_in(text: &str) -> Option<Vec<&str>> {
    let list = text.strip_prefix('(')?;
    let mut list = list[..find_outer(list, |rest| rest[0] == b')')?].trim_ascii();
    let mut types = Vec::new();
    while !list.is_empty() {
        let end = unbracketed(list, |rest| {
            rest.starts_with(' ') && !rest.starts_with(" addrspace(") || rest.starts_with(',')
        });
        types.push(&list[..end]);
        let rest = &list[end..];
        list = rest[unbracketed(rest, |rest| rest.starts_with(','))..]
            .trim_start_matches(',')
            .trim_ascii_start();
    }
    Some(types)
}

/// The first place outside every kind of bracket that `wanted` accepts, or else the end.
fn unbracketed(text: &str, wanted: impl Fn(&str) -> bool) -> usize {
    let mut depth = 0usize;
    for (at, c) in text.char_indices() {
        match c {
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 && wanted(&text[at..]) => return at,
            _ => {}
        }
    }
    text.len()
}
