//! The constant pool, which MIR keeps as the list under `constants:`.

use smol_str::{SmolStr, format_smolstr};

use crate::edit::Editor;
use crate::error::Result;
use crate::mir::yaml::Node;
use crate::targets::arm::WORD;

/// The operand that names a word of the pool. A word that is already there is shared.
pub(super) fn word(ed: &mut Editor, value: i32) -> Result<SmolStr> {
    let mut entries = ed.header.get("constants").items()?.to_vec();
    let id = match entries.iter_mut().find(|entry| bits(entry) == Some(value)) {
        Some(entry) => {
            let align = entry.get("alignment").amount()?.max(WORD);
            entry.set("alignment", Node::plain(align));
            entry.get("id").amount()?
        }
        None => {
            let id = entries
                .iter()
                .try_fold(0, |free, entry| entry.get("id").amount().map(|taken| free.max(taken + 1)))?;
            let mut entry = Node::default();
            entry.set("id", Node::plain(id));
            entry.set("value", Node::plain(format_smolstr!("i32 {value}")));
            entry.set("alignment", Node::plain(WORD));
            entries.push(entry);
            id
        }
    };
    ed.header_mut().set("constants", Node::list(entries));
    Ok(format_smolstr!("%const.{id}"))
}

/// The bits of an entry that is a plain 32-bit number.
fn bits(entry: &Node) -> Option<i32> {
    match entry.get("value").text().split_once(' ')? {
        ("i32", number) => number.trim().parse::<i64>().ok().map(|number| number as i32),
        ("float", number) => {
            // IR spells a float in hexadecimal as the double with the same value.
            let wide = u64::from_str_radix(number.trim().strip_prefix("0x")?, 16).ok()?;
            Some((f64::from_bits(wide) as f32).to_bits().cast_signed())
        }
        _ => None,
    }
}
