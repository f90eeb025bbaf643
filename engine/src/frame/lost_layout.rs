//! What a compile knows about the order of locals and `llc -run-pass` does not, on any target.

use std::cmp::Reverse;

use super::lowering::Lowering;
use crate::error::{Error, Result};
use crate::ids::ObjectId;
use crate::mir::scan::word_length;
use crate::mir::{Function, Object, ObjectKind, align_to};

/// The widest scalar that llc reads in a memory operand.
const MAX_ACCESS_BITS: u64 = 65_535;

/// Whether llc's reader rejects the function for the size of an access. The fast instruction selector gives
/// each access the size of its whole object, so a local of 8 KiB is enough. Only the compile has an answer then.
pub(crate) fn has_oversized_access(func: &Function) -> bool {
    let is_oversized = |text: &str| {
        let bits = text.strip_prefix("(s").and_then(|rest| rest[..word_length(rest)].parse::<u64>().ok());
        bits.is_some_and(|bits| bits > MAX_ACCESS_BITS)
    };
    let mut accesses = func.code.all_insts().map(|id| &func.code[id].memory).filter(|text| !text.is_empty());
    accesses.any(|text| memchr::memchr_iter(b'(', text.as_bytes()).any(|at| is_oversized(&text[at..])))
}

/// A caveat falls back on what `llc -run-pass` does, so there can be none where that does nothing.
pub(super) fn require_no_caveat(func: &Function, target: &dyn Lowering) -> Result<()> {
    let Some(caveat) = target.caveats(func).into_iter().next() else { return Ok(()) };
    let lost = caveat.split_once(". ").map_or(caveat.as_str(), |(first, _)| first);
    Err(Error::unsupported(format_args!("the state of a compile whose MIR llc cannot read back ({lost})")))
}

/// Where an earlier pass put a local within its block.
pub(crate) fn local_offset(object: &Object) -> Option<i64> {
    object.rest.get("local-offset").number().ok().flatten()
}

/// A compile puts the objects that the protector guards first, as it did when it set their `local-offset`.
pub(super) fn rebuild_order(func: &Function, objects: &mut [ObjectId]) {
    if func.frame.protector.is_some() {
        objects.sort_by_key(|&id| local_offset(&func.frame[id]).map_or(i64::MAX, i64::abs));
    }
}

/// The locals that an earlier pass arranged as one block, lowest first, each with its place in it.
fn block(func: &Function) -> Vec<(i64, &Object)> {
    let sized = func.frame.objects().filter(|object| object.size > 0);
    let mut block: Vec<_> = sized.filter_map(|object| Some((local_offset(object)?, object))).collect();
    block.sort_by_key(|&(offset, _)| offset);
    block
}

/// For a stack that grows down.
pub(crate) fn protector(func: &Function) -> Option<String> {
    func.frame.protector?;
    let own = || func.frame.objects().filter(|object| !object.fixed);
    let is_local = |object: &&Object| object.kind == ObjectKind::Default;
    // A block shows the order that the compile wanted. Without one, a local could change places with any other object.
    let may_differ = match block(func) {
        block if block.is_empty() => own().filter(is_local).count() > 1 && own().count() > 2,
        _ if func.frame.follows_compile => false,
        block => !block.is_sorted_by_key(|(_, object)| object.offset),
    };
    let text = "MIR does not print which objects the stack protector guards. A compile puts those next to it, \
        which can give other offsets than these.";
    may_differ.then(|| text.into())
}

/// For a function whose locals may be out of an instruction's reach. `above` bytes lie above them.
pub(crate) fn local_block(func: &Function, above: i64) -> Option<String> {
    let block = Some(block(func)).filter(|_| func.frame.keeps_local_block.is_none())?;
    let start = align_to(above, block.iter().map(|(_, object)| object.align).max()?);
    let text = "MIR does not print whether far locals were given a base register. If they were, a compile \
        places the locals by their `local-offset`, which gives other offsets than these.";
    block.iter().any(|(offset, object)| object.offset != offset - start).then(|| text.into())
}

/// For a function that may come from an `-O0` compile, which leaves the objects in their order below the saves.
pub(crate) fn optimisation(func: &Function) -> Option<String> {
    let frame = &func.frame;
    let saves = || frame.saves.iter().map(|save| save.slot);
    let is_ordinary = |&id: &ObjectId| {
        let is_special = saves()
            .chain(frame.protector)
            .chain(frame.emergency_slots.iter().copied())
            .any(|slot| slot == id);
        !is_special && !frame[id].fixed && frame[id].is_on_stack()
    };
    let lowest_save = saves().filter(|&id| !frame[id].fixed).map(|id| frame[id].offset).min();
    let offsets = lowest_save.into_iter().chain(frame.ids().filter(is_ordinary).map(|id| frame[id].offset));
    let text = "MIR does not print the optimisation level, and this text looks like that of `-O0`. At that level the \
        objects stay in their order, and none goes among the saves. A first line `# RUN: llc -O0` replays it so.";
    (!offsets.is_sorted_by_key(Reverse)).then(|| text.into())
}
