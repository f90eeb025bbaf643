//! The input's constants and jump tables, which its instructions name only by number.

use super::groups::Groups;
use super::listing::Draft;
use super::{Kind, Severity};
use crate::ids::BlockId;
use crate::mir::scan::leading_number;
use crate::mir::{Function, yaml::Node};

/// The number in a constant such as `double 1.0`, with its type. IR has several spellings for one.
fn number(text: &str) -> Option<(&str, u64)> {
    let (kind, spelt) = text.split_once(' ')?;
    let bits = match spelt.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if kind.starts_with('i') => {
            spelt.parse::<i128>().ok()? as u64
                & u64::MAX >> (64 - kind[1..].parse::<u32>().ok()?.clamp(1, 64))
        }
        None => spelt.parse::<f64>().ok()?.to_bits(),
    };
    Some((kind, bits))
}

fn entry<'a>(list: &'a Node, at: usize, id: &str) -> Option<&'a Node> {
    let items = list.items().ok()?;
    items.get(at).into_iter().chain(items).find(|item| item.get("id").text() == id)
}

fn targets(func: &Function, table: &Node) -> Vec<Option<BlockId>> {
    let number = |label: &str| {
        leading_number(label.trim_start_matches('%').trim_start_matches("bb.")).map(|found| found.0)
    };
    let known: rustc_hash::FxHashMap<_, _> =
        func.code.blocks().map(|block| (number(&func.code[block].label), block)).collect();
    table
        .get("blocks")
        .items()
        .unwrap_or_default()
        .iter()
        .map(|name| known.get(&number(name.text())).copied())
        .collect()
}

/// A finding for each that the output has changed or lost.
pub(super) fn changes(before: &Function, after: &Function, groups: &Groups) -> Vec<(Draft, String)> {
    let mut found = Vec::new();
    let mut note =
        |severity, message| found.push((Draft::new(Kind::ChangedTable).with_severity(severity), message));
    for (at, old) in before.header.get("constants").items().unwrap_or_default().iter().enumerate() {
        let id = old.get("id").text();
        let (old, new) = (
            old.get("value").text(),
            entry(after.header.get("constants"), at, id).map(|new| new.get("value").text()),
        );
        match new {
            Some(new)
                if old.split_whitespace().eq(new.split_whitespace())
                    || number(old).is_some() && number(old) == number(new) => {}
            Some(new) => {
                let severity = if number(old).and(number(new)).is_some() {
                    Severity::Wrong
                } else {
                    Severity::Unverified
                };
                note(severity, format!("`%const.{id}` is `{old}` in the input, and `{new}` in the output."));
            }
            None => note(Severity::Unverified, format!("The output does not have `%const.{id}`.")),
        }
    }
    let [old_tables, new_tables] = [before, after].map(|func| func.header.get("jumpTable").get("entries"));
    for (at, old) in old_tables.items().unwrap_or_default().iter().enumerate() {
        let id = old.get("id").text();
        let Some(new) = entry(new_tables, at, id) else {
            note(Severity::Unverified, format!("The output does not have `%jump-table.{id}`."));
            continue;
        };
        let (old, new) = (targets(before, old), targets(after, new));
        let is_same = |(old, new): (&Option<BlockId>, &Option<BlockId>)| {
            old.zip(*new).is_none_or(|(old, new)| groups.starts(old, new))
        };
        if old.len() != new.len() || !old.iter().zip(&new).all(is_same) {
            note(
                Severity::Wrong,
                format!("`%jump-table.{id}` leads to other blocks in the output than in the input."),
            );
        }
    }
    found
}
