//! The header's lists that name a call by its position, which moves as the pass inserts code.

use rustc_hash::FxHashMap;

use super::scan::leading_number;
use super::yaml::Node;
use super::{Code, Function, Traits};
use crate::ids::{BlockId, InstId};

const LISTS: [&str; 2] = ["callSites", "calledGlobals"];

/// An instruction, and which member of its bundle.
type Member = (InstId, usize);

/// For each of the lists, the instruction that each entry means, if there is one.
#[derive(Clone, Default)]
pub(crate) struct CallSites([Vec<Option<Member>>; 2]);

fn members(code: &Code, block: BlockId) -> impl Iterator<Item = Member> {
    code.insts(block).flat_map(|id| (0..=code[id].bundle.len()).map(move |member| (id, member)))
}

impl CallSites {
    /// LLVM prints a block's number, but reads it as the block's position. Where the two differ, the one
    /// that finds the calls is meant.
    pub(super) fn read(header: &Node, code: &Code) -> Self {
        let lists = LISTS.map(|key| header.get(key).items().unwrap_or_default());
        if lists.iter().all(|list| list.is_empty()) {
            return Self::default();
        }
        let contents: Vec<Vec<Member>> = code.blocks().map(|block| members(code, block).collect()).collect();
        let number_of =
            |block: BlockId| Some(leading_number(code[block].label.strip_prefix("bb.")?)?.0 as usize);
        let positions: FxHashMap<usize, usize> =
            code.blocks().filter_map(|block| Some((number_of(block)?, block.index()))).collect();
        let resolve = |position: &dyn Fn(usize) -> Option<usize>| {
            let find = |entry: &Node| {
                let index = |key| usize::try_from(entry.get(key).number().ok()??).ok();
                contents.get(position(index("bb")?)?)?.get(index("offset")?).copied()
            };
            Self(lists.map(|list| list.iter().map(find).collect()))
        };
        let (by_position, by_number) = (resolve(&Some), resolve(&|number| positions.get(&number).copied()));
        if by_number.calls(code) >= by_position.calls(code) { by_number } else { by_position }
    }

    fn calls(&self, code: &Code) -> usize {
        self.0.iter().flatten().flatten().filter(|(id, _)| code[*id].is(Traits::CALL)).count()
    }

    /// Gives each entry its call's position now, as llc will read it. One whose call is gone goes too.
    pub(super) fn write(&self, func: &Function, header: &mut Node) {
        if self.0.iter().all(Vec::is_empty) {
            return;
        }
        let code = &func.code;
        let offsets: FxHashMap<Member, usize> =
            code.blocks().flat_map(|block| members(code, block).zip(0..)).collect();
        for (key, calls) in LISTS.into_iter().zip(&self.0).filter(|(_, calls)| !calls.is_empty()) {
            let moved = |(entry, call): (&Node, &Option<Member>)| {
                let (mut entry, call) = (entry.clone(), (*call)?);
                entry.set("offset", Node::plain(offsets.get(&call)?));
                entry.set("bb", Node::plain(code.block_of(call.0).index()));
                Some(entry)
            };
            let entries = func.header.get(key).items().unwrap_or_default();
            header.set(key, Node::list(entries.iter().zip(calls).filter_map(moved)));
        }
    }
}
