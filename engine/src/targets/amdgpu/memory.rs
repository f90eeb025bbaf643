//! The memory operand of a spill, which is split along with the register.

use smol_str::{SmolStr, format_smolstr};

use crate::error::{Error, Result};
use crate::ids::ObjectId;
use crate::mir::{Function, Inst};

pub(super) struct Memory {
    /// Such as `volatile store`.
    verb: SmolStr,
    /// Such as `into %stack.0`.
    place: SmolStr,
    offset: i64,
}

impl Memory {
    pub(super) fn of_slot(func: &Function, slot: ObjectId, is_store: bool) -> Self {
        let (verb, preposition) = if is_store { ("store", "into") } else { ("load", "from") };
        Self { verb: verb.into(), place: format_smolstr!("{preposition} {}", func.frame[slot]), offset: 0 }
    }

    pub(super) fn of_pseudo(pseudo: &Inst) -> Result<Self> {
        let read = || {
            let clause = pseudo.memory.strip_prefix('(')?.strip_suffix(')')?.split(',').next()?;
            let (sized, place) = clause.split_at(clause.find(" into %").or(clause.find(" from %"))?);
            let (verb, _size) = sized.split_once(" (").or(sized.rsplit_once(' '))?;
            let (place, offset) = place.split_once(" + ").unwrap_or((place, "0"));
            let offset = offset.parse::<u32>().ok()?.into();
            place.contains("stack.").then(|| Self { verb: verb.into(), place: place.trim().into(), offset })
        };
        read().ok_or_else(|| {
            Error::unsupported(format_args!("{} without a memory operand that names its slot", pseudo.opcode))
        })
    }

    /// Whether nothing reads the slot again, which a cache may be told.
    pub(super) fn is_last_use(&self) -> bool {
        self.verb.contains("amdgpu-last-use")
    }

    /// LLVM 10's spelling of a [`part`](Self::part) of 4 bytes.
    pub(super) fn dword_in_llvm_10(&self, start: i64, slot_align: i64) -> SmolStr {
        let (offset, align) = (self.offset + start, 1 << (slot_align | start).trailing_zeros());
        let offset = if offset == 0 { String::new() } else { format!(" + {offset}") };
        let align = if align == 4_i64 { String::new() } else { format!(", align {align}") };
        format_smolstr!("({} 4 {}{offset}{align}, addrspace 5)", self.verb, self.place)
    }

    /// The operand for `size` bytes from `start`, in a slot that is aligned to `slot_align`.
    pub(super) fn part(&self, start: i64, size: i64, slot_align: i64) -> String {
        let offset = self.offset + start;
        let lowest_bit = |bits: i64| bits & -bits;
        let base_align = lowest_bit(slot_align | start);
        let align = lowest_bit(base_align | offset);
        let clause = |shown: bool, words: &str, value: i64| {
            if shown { format!("{words} {value}") } else { String::new() }
        };
        format!(
            "({} (s{}) {}{}{}{}, addrspace 5)",
            self.verb,
            8 * size,
            self.place,
            clause(offset != 0, " +", offset),
            clause(align != size || align != base_align, ", align", align),
            clause(align != base_align, ", basealign", base_align),
        )
    }
}
