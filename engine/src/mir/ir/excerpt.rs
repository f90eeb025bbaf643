//! The part of an IR module that one function needs.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Ir, is_unfinished, split_at_name, unescape};
use crate::mir::scan::{find_outer, lines, lists, offset_in, sigils, split_outer};

/// What only a definition may say of itself.
const LINKAGES: &str = "define internal private linkonce linkonce_odr weak weak_odr available_externally";
/// The lists through which a compile unit leads to all else in the module.
const UNIT_LISTS: [&str; 5] = ["enums:", "retainedTypes:", "globals:", "imports:", "macros:"];

/// Something at the top level of a module.
struct Item<'a> {
    /// With its sigil. None for what every excerpt has.
    name: Option<SmolStr>,
    text: &'a str,
}

fn key(name: &str) -> SmolStr {
    smol_str::format_smolstr!("{}{}", &name[..1], unescape(&name[1..]))
}

fn items(module: &str) -> Vec<Item<'_>> {
    let (mut found, mut rest) = (Vec::new(), lines(module).map(|(_, line)| line.trim_ascii()));
    while let Some(first) = rest.next() {
        let is_definition = first.starts_with("define ");
        let is_open = |text: &str, last: &str| {
            if is_definition {
                !last.starts_with('}') && !text.ends_with('}') || last.ends_with("!{}")
            } else {
                is_unfinished(text)
            }
        };
        let (mut text, mut last) = (first, first);
        while is_open(text, last)
            && let Some(next) = rest.next()
        {
            (text, last) = (&module[offset_in(module, first)..offset_in(module, next) + next.len()], next);
        }
        let is_function = is_definition || first.starts_with("declare ");
        let name = sigils(first).find(|name| !is_function || name.starts_with('@'));
        // Older releases allow no gaps among the numbers of globals and types.
        let is_kept = |name: &str| {
            lists("!llvm.module.flags !llvm.dbg.cu", name)
                || name.starts_with(['@', '%']) && name[1..].starts_with(|c: char| c.is_ascii_digit())
        };
        match name {
            _ if first.starts_with("target ") => found.push(Item { name: None, text }),
            Some(name) if !first.starts_with("uselistorder") => {
                found.push(Item { name: (!is_kept(name)).then(|| key(name)), text })
            }
            _ => {}
        }
    }
    found
}

/// An item as others need it, which leads on to as little as it can.
fn outline(text: &str) -> Cow<'_, str> {
    let without = |fields: &'_ str, is_dropped: &dyn Fn(&str) -> bool| {
        split_outer(fields, b',').filter(|field| !is_dropped(field)).collect::<Vec<_>>().join(", ")
    };
    if text.starts_with("define ")
        && let Some((before, name, rest)) = split_at_name(text)
        && let Some(end) = find_outer(&rest[1..], |rest| rest[0] == b')')
    {
        let before: Vec<_> = before.split(' ').filter(|word| !lists(LINKAGES, word)).collect();
        let after = rest[end + 2..].lines().next().unwrap_or_default().split(' ');
        let after: Vec<_> =
            after.filter(|word| word.starts_with('#') || word.starts_with("addrspace(")).collect();
        return format!("declare {}@{name}{} {}", before.join(" "), &rest[..end + 2], after.join(" ")).into();
    }
    match text.split_once(" = ") {
        Some((name, value))
            if name.starts_with('@') && value.split(' ').take(5).any(|word| lists("alias ifunc", word)) =>
        {
            format!("{name} = external global i8").into()
        }
        Some((name, _)) if name.starts_with('@') && !text.contains('\n') => text
            .split(", !dbg !")
            .next()
            .filter(|kept| !text[kept.len()..].contains('"'))
            .unwrap_or(text)
            .into(),
        _ => match text
            .split_once("!DICompileUnit(")
            .and_then(|(start, fields)| Some((start, fields.strip_suffix(')')?)))
        {
            Some((start, fields)) => format!(
                "{start}!DICompileUnit({})",
                without(fields, &|field| UNIT_LISTS.iter().any(|list| field.starts_with(list)))
            )
            .into(),
            None => text.into(),
        },
    }
}

impl Ir<'_> {
    /// An IR document with the function `name`, and with what it and its `mir` refer to. Empty if there is no IR.
    pub(crate) fn excerpt(self, name: &str, mir: &str) -> String {
        if !self.is_present() {
            return String::new();
        }
        let (items, own) = (items(&self.text[self.index.bytes.clone()]), format!("@{name}"));
        let places: FxHashMap<&str, usize> =
            items.iter().enumerate().filter_map(|(at, item)| Some((item.name.as_deref()?, at))).collect();
        let named_in = |text: &str| {
            sigils(text).filter_map(|name| places.get(key(name).as_str()).copied()).collect::<Vec<_>>()
        };
        let mut pending: Vec<usize> =
            (0..items.len()).filter(|&at| items[at].name.as_ref().is_none_or(|name| *name == own)).collect();
        pending.extend(mir.lines().flat_map(named_in));
        let mut kept: Vec<Option<Cow<'_, str>>> = vec![None; items.len()];
        while let Some(at) = pending.pop() {
            if kept[at].is_none() {
                let Item { name, text } = &items[at];
                let text = if name.as_deref() == Some(&own) { Cow::Borrowed(*text) } else { outline(text) };
                pending.extend(named_in(&text));
                // A bare `comdat` means the one of the same name.
                let comdat = name
                    .as_ref()
                    .filter(|_| text.contains(" comdat"))
                    .and_then(|name| places.get(format!("${}", &name[1..]).as_str()));
                pending.extend(comdat);
                kept[at] = Some(text);
            }
        }
        let lines = kept.iter().flatten().flat_map(|text| ["  ", text.trim_ascii_end(), "\n"]);
        ["--- |\n"].into_iter().chain(lines).chain(["...\n"]).collect::<String>().replace('\r', "")
    }
}
