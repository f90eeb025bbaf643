//! Which blocks of the output stand for each block of the input. The pass adds blocks for the loops that probe.

use std::ops::Range;

use crate::ids::{BlockId, InstId};
use crate::mir::Function;
use crate::mir::scan::leading_number;

pub(super) struct Groups {
    /// For each block of the input, the positions of the output's.
    spans: Vec<Range<usize>>,
}

impl Groups {
    /// New blocks have the highest numbers. Each run of them follows the block that leads into it, or else comes
    /// before the next. A wrong guess only leaves instructions unmatched.
    pub(super) fn new(before: &Function, after: &Function) -> Option<Self> {
        let (code, count) = (&after.code, before.code.blocks().count());
        let number = |block: &BlockId| {
            leading_number(code[*block].label.trim_start_matches("bb.")).map(|found| found.0)
        };
        let mut old: Vec<BlockId> = code.blocks().collect();
        let total = old.len();
        old.sort_by_key(number);
        let mut old: Vec<usize> = old.get(..count)?.iter().map(|block| block.index()).collect();
        old.sort_unstable();
        let mut start: usize = 0;
        let span = |(at, &own): (usize, &usize)| {
            let next = old.get(at + 1).copied().unwrap_or(total);
            let leads_on =
                code[BlockId::new(own)].successors.iter().any(|to| (own + 1..next).contains(&to.index()));
            let is_own = leads_on
                && before.code.last(BlockId::new(at)).is_none_or(|last| {
                    let ends_alike = |id: InstId| {
                        (&code[id].opcode, code[id].stage)
                            == (&before.code[last].opcode, before.code[last].stage)
                    };
                    !code.last(BlockId::new(own)).is_some_and(ends_alike)
                        || code.last(BlockId::new(next - 1)).is_some_and(ends_alike)
                });
            let end = if is_own || next == total { next } else { own + 1 };
            std::mem::replace(&mut start, end)..end
        };
        Some(Self { spans: old.iter().enumerate().map(span).collect() })
    }

    pub(super) fn of(&self, input: BlockId) -> impl Iterator<Item = BlockId> + use<> {
        self.spans[input.index()].clone().map(BlockId::new)
    }

    /// Whether going to `output` is going to `input`.
    pub(super) fn starts(&self, input: BlockId, output: BlockId) -> bool {
        self.spans[input.index()].start == output.index()
    }

    pub(super) fn is_last(&self, output: BlockId) -> bool {
        self.spans.binary_search_by_key(&(output.index() + 1), |span| span.end).is_ok()
    }
}
