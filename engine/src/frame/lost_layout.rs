//! What a compile knows about the order of locals and `llc -run-pass` does not, on any target.

use crate::mir::{Function, Object, ObjectKind, align_to};

/// The locals that an earlier pass arranged as one block, lowest first, each with its place in it.
fn block(func: &Function) -> Vec<(i64, &Object)> {
    let sized = func.frame.objects().filter(|object| object.size > 0);
    let mut block: Vec<_> =
        sized.filter_map(|object| Some((object.rest.get("local-offset").number().ok()??, object))).collect();
    tiny_sort::stable::sort_by_key(&mut block, |&(offset, _)| offset);
    block
}

/// For a stack that grows down.
pub(crate) fn protector(func: &Function) -> Option<String> {
    func.frame.protector?;
    let is_local = |object: &&Object| !object.fixed && object.kind == ObjectKind::Default;
    // A block shows the order that the compile wanted. Without one, any two locals could change places.
    let may_differ = match block(func) {
        block if block.is_empty() => func.frame.objects().filter(is_local).count() > 2,
        block => !block.is_sorted_by_key(|(_, object)| object.offset),
    };
    let text = "MIR does not print which objects the stack protector guards. A compile puts those next to it, \
        which can give other offsets than these.";
    may_differ.then(|| text.into())
}

/// For a function whose locals may be out of an instruction's reach. `above` bytes lie above them.
pub(crate) fn local_block(func: &Function, above: i64) -> Option<String> {
    let block = block(func);
    let start = align_to(above, block.iter().map(|(_, object)| object.align).max()?);
    let text = "MIR does not print whether far locals were given a base register. If they were, a compile \
        places the locals by their `local-offset`, which gives other offsets than these.";
    block.iter().any(|(offset, object)| object.offset != offset - start).then(|| text.into())
}
