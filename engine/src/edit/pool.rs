//! The constant pool, which MIR keeps as the list under `constants:`.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, format_smolstr};

use super::Editor;
use crate::error::Result;
use crate::mir::yaml::Node;

const WORD: i64 = 4;

pub(super) struct Pool {
    /// The place in the list of the first entry that has each word.
    places: FxHashMap<i32, usize>,
    next_id: i64,
}

impl Pool {
    fn of(entries: &[Node]) -> Result<Self> {
        let places =
            entries.iter().enumerate().rev().filter_map(|(at, entry)| Some((bits(entry)?, at))).collect();
        let next_id = entries
            .iter()
            .try_fold(0, |free, entry| entry.get("id").amount().map(|taken| free.max(taken + 1)))?;
        Ok(Self { places, next_id })
    }
}

impl Editor {
    /// The operand that names a word of the pool. A word that is already there is shared.
    pub(crate) fn pool_word(&mut self, value: i32) -> Result<SmolStr> {
        let mut entries = std::mem::take(self.func.header.entry("constants")).into_items()?;
        let pool = self.pool.take().map_or_else(|| Pool::of(&entries), Ok)?;
        let pool = self.pool.insert(pool);
        let at = *pool.places.entry(value).or_insert(entries.len());
        if at == entries.len() {
            let entry = entries.push_mut(Node::default());
            entry.set("id", Node::plain(pool.next_id));
            entry.set("value", Node::plain(format_smolstr!("i32 {value}")));
            pool.next_id += 1;
        }
        let (id, align) = (entries[at].get("id").amount()?, entries[at].get("alignment").amount()?.max(WORD));
        entries[at].set("alignment", Node::plain(align));
        self.func.header.set("constants", Node::list(entries));
        Ok(format_smolstr!("%const.{id}"))
    }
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
