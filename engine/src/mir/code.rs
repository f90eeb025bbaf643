//! Basic blocks as linked lists of instructions.
//!
//! A removed instruction stays in its list, hidden. So no position ever dangles, and the lists give
//! one order to every instruction that existed at any time, which is the order that views draw.

use std::iter::successors;
use std::ops::{Index, IndexMut};

use smol_str::{SmolStr, format_smolstr};

use super::scan::{lists, word_length};
use super::{Inst, Operand, Traits};
use crate::ids::{BlockId, InstId};
use crate::regs::{Reg, RegFile, Unit};

/// A gap between instructions. What is inserted at a point goes above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Point {
    Before(InstId),
    End(BlockId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LiveIn {
    pub(crate) reg: Reg,
    /// A mask of the parts that are live.
    pub(crate) lanes: u64,
}

impl LiveIn {
    pub(crate) fn whole(reg: Reg) -> Self {
        Self { reg, lanes: u64::MAX }
    }

    pub(crate) fn is_partial(self) -> bool {
        self.lanes != u64::MAX
    }

    pub(crate) fn units(self, file: &RegFile) -> impl Iterator<Item = Unit> {
        file.units_in_lanes(self.reg, self.lanes)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    /// Such as `bb.3.loop`.
    pub(crate) label: SmolStr,
    /// Those in the header's parentheses, but for `call-frame-size`.
    pub(crate) attributes: Vec<SmolStr>,
    /// The size of the call sequence that is open on entry.
    pub(crate) call_frame_size: i64,
    pub(crate) successors: Vec<BlockId>,
    /// The `successors:` list with its probabilities, if the input has one.
    pub(crate) successors_text: Option<SmolStr>,
    pub(crate) live_ins: Vec<LiveIn>,
    first: Option<InstId>,
    last: Option<InstId>,
}

/// The first word of each attribute that LLVM has for a block.
const BLOCK_ATTRIBUTES: &str = "address-taken machine-block-address-taken ir-block-address-taken landing-pad \
    inlineasm-br-indirect-target ehscope-entry ehfunclet-entry align bbsections bb_id call-frame-size";

impl Block {
    /// Whether `text` starts with an attribute that LLVM has.
    pub(crate) fn is_attribute(text: &str) -> bool {
        let word = &text[..word_length(text)];
        word.starts_with("%ir-block.") || lists(BLOCK_ATTRIBUTES, word)
    }

    pub(super) fn opens_attributes(text: &str) -> bool {
        text.strip_prefix('(').is_some_and(|list| Self::is_attribute(list.trim_ascii_start()))
    }

    pub(crate) fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| attribute == name)
    }

    /// The digits of its label.
    pub(crate) fn number(&self) -> &str {
        self.label.split(['.']).nth(1).unwrap_or_default()
    }

    pub(crate) fn labelled(label: &str) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub(crate) fn has_live_in(&self, reg: Reg) -> bool {
        self.live_ins.iter().any(|live_in| live_in.reg == reg)
    }

    pub(crate) fn add_live_in(&mut self, reg: Reg) {
        match self.live_ins.iter_mut().find(|live_in| live_in.reg == reg) {
            Some(known) => *known = LiveIn::whole(reg),
            None => self.live_ins.push(LiveIn::whole(reg)),
        }
    }
}

#[derive(Clone)]
struct Node {
    inst: Inst,
    block: BlockId,
    above: Option<InstId>,
    below: Option<InstId>,
    removed: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Code {
    blocks: Vec<Block>,
    nodes: Vec<Node>,
}

/// Changing.
impl Code {
    pub(crate) fn with_capacity(insts: usize) -> Self {
        Self { blocks: Vec::new(), nodes: Vec::with_capacity(insts) }
    }

    /// The same blocks, with no instructions.
    pub(crate) fn emptied(&self) -> Self {
        let blocks =
            self.blocks.iter().map(|block| Block { first: None, last: None, ..block.clone() }).collect();
        Self { blocks, nodes: Vec::with_capacity(self.nodes.len()) }
    }

    pub(crate) fn add_block(&mut self, block: Block) -> BlockId {
        self.blocks.push(block);
        BlockId::new(self.blocks.len() - 1)
    }

    pub(crate) fn insert(&mut self, at: Point, inst: Inst) -> InstId {
        let id = InstId::new(self.nodes.len());
        let block = self.block_at(at);
        self.nodes.push(Node { inst, block, above: None, below: None, removed: false });
        self.link(id, at);
        id
    }

    /// Moves the instructions from `at` on, and the successors, to a new block just below. Later blocks get new ids.
    pub(crate) fn split(&mut self, at: Point) -> BlockId {
        let (head, last_kept) = (self.block_at(at), self.node_above(at));
        let tail = BlockId::new(head.index() + 1);
        let numbers = self.blocks.iter().filter_map(|block| block.number().parse::<u32>().ok());
        let number = numbers.max().map_or(0, |last| u64::from(last) + 1);
        let old = &mut self[head];
        // Both stand for the same block of the IR.
        let name = old.label.splitn(3, '.').nth(2).map(|name| format!(".{name}")).unwrap_or_default();
        let block = Block {
            label: format_smolstr!("bb.{number}{name}"),
            attributes: old
                .attributes
                .iter()
                .filter(|each| each.starts_with("%ir-block."))
                .cloned()
                .collect(),
            successors: std::mem::take(&mut old.successors),
            successors_text: old.successors_text.take(),
            last: old.last,
            ..Block::default()
        };
        self.blocks.insert(tail.index(), block);
        let shift = |id: &mut BlockId| *id = id.after_insertion_of(tail);
        self.blocks.iter_mut().flat_map(|block| &mut block.successors).for_each(shift);
        for node in &mut self.nodes {
            shift(&mut node.block);
            let members = node.inst.bundle.iter_mut().flat_map(|member| &mut member.operands);
            for operand in node.inst.operands.iter_mut().chain(members) {
                if let Operand::Block(target) = operand {
                    shift(target);
                }
            }
        }
        let first_moved = if let Point::Before(id) = at { Some(id) } else { None };
        self.join(head, last_kept, None);
        self.join(tail, None, first_moved);
        for id in self.history(tail).collect::<Vec<_>>() {
            self.nodes[id.index()].block = tail;
        }
        tail
    }

    pub(crate) fn remove(&mut self, id: InstId) {
        self.nodes[id.index()].removed = true;
    }

    /// Brings a removed instruction back at another point of its block.
    pub(crate) fn revive(&mut self, id: InstId, at: Point) {
        let Node { block, above, below, .. } = self.nodes[id.index()];
        self.join(block, above, below);
        self.link(id, at);
        self.nodes[id.index()].removed = false;
    }

    fn link(&mut self, id: InstId, at: Point) {
        let (block, above) = (self.block_at(at), self.node_above(at));
        let below = match at {
            Point::Before(below) => Some(below),
            Point::End(_) => None,
        };
        self.join(block, above, Some(id));
        self.join(block, Some(id), below);
    }

    fn join(&mut self, block: BlockId, above: Option<InstId>, below: Option<InstId>) {
        match above {
            Some(above) => self.nodes[above.index()].below = below,
            None => self[block].first = below,
        }
        match below {
            Some(below) => self.nodes[below.index()].above = above,
            None => self[block].last = above,
        }
    }
}

/// Navigating.
impl Code {
    pub(crate) fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    pub(crate) fn blocks(&self) -> impl Iterator<Item = BlockId> + use<> {
        (0..self.blocks.len()).map(BlockId::new)
    }

    pub(crate) fn is_removed(&self, id: InstId) -> bool {
        self.nodes[id.index()].removed
    }

    pub(crate) fn block_of(&self, id: InstId) -> BlockId {
        self.nodes[id.index()].block
    }

    pub(crate) fn block_at(&self, at: Point) -> BlockId {
        match at {
            Point::Before(id) => self.block_of(id),
            Point::End(block) => block,
        }
    }

    fn node_above(&self, at: Point) -> Option<InstId> {
        match at {
            Point::Before(id) => self.nodes[id.index()].above,
            Point::End(block) => self[block].last,
        }
    }

    fn nodes_from(&self, first: Option<InstId>) -> impl Iterator<Item = InstId> {
        successors(first, |id| self.nodes[id.index()].below)
    }

    /// The instructions above a point, nearest first.
    pub(crate) fn above(&self, at: Point) -> impl Iterator<Item = InstId> {
        successors(self.node_above(at), |id| self.nodes[id.index()].above).filter(|&id| !self.is_removed(id))
    }

    /// The instructions below a point, nearest first.
    pub(crate) fn below(&self, at: Point) -> impl Iterator<Item = InstId> {
        let first = match at {
            Point::Before(id) => Some(id),
            Point::End(_) => None,
        };
        self.nodes_from(first).filter(|&id| !self.is_removed(id))
    }

    pub(crate) fn insts(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.history(block).filter(|&id| !self.is_removed(id))
    }

    /// Every instruction that the block has ever had.
    pub(crate) fn history(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.nodes_from(self[block].first)
    }

    pub(crate) fn all_insts(&self) -> impl Iterator<Item = InstId> {
        self.blocks().flat_map(|block| self.insts(block))
    }

    pub(crate) fn start(&self, block: BlockId) -> Point {
        self.insts(block).next().map_or(Point::End(block), Point::Before)
    }

    pub(crate) fn after(&self, id: InstId) -> Point {
        let next = self.nodes_from(self.nodes[id.index()].below).find(|&id| !self.is_removed(id));
        next.map_or(Point::End(self.block_of(id)), Point::Before)
    }

    pub(crate) fn last(&self, block: BlockId) -> Option<InstId> {
        self.above(Point::End(block)).next()
    }

    pub(crate) fn last_non_debug(&self, block: BlockId) -> Option<InstId> {
        self.above(Point::End(block)).find(|&id| !self[id].is(Traits::DEBUG))
    }

    pub(crate) fn before_terminators(&self, block: BlockId) -> Point {
        let tail =
            self.above(Point::End(block)).take_while(|&id| self[id].is(Traits::TERMINATOR | Traits::DEBUG));
        let first = tail.filter(|&id| self[id].is(Traits::TERMINATOR)).last();
        first.map_or(Point::End(block), Point::Before)
    }

    pub(crate) fn returns(&self, block: BlockId) -> bool {
        self.last(block).is_some_and(|id| self[id].is(Traits::RETURN))
    }

    /// The debug location of the first real instruction at or below a point.
    pub(crate) fn debug_location_at(&self, at: Point) -> SmolStr {
        let real = self.below(at).find(|&id| !self[id].is(Traits::DEBUG));
        real.map(|id| self[id].debug_location.clone()).unwrap_or_default()
    }

    /// The debug location of the block's last real instruction, which epilogues take.
    pub(crate) fn final_debug_location(&self, block: BlockId) -> SmolStr {
        self.last_non_debug(block).map(|id| self[id].debug_location.clone()).unwrap_or_default()
    }
}

impl Index<InstId> for Code {
    type Output = Inst;

    fn index(&self, id: InstId) -> &Inst {
        &self.nodes[id.index()].inst
    }
}

impl IndexMut<InstId> for Code {
    fn index_mut(&mut self, id: InstId) -> &mut Inst {
        &mut self.nodes[id.index()].inst
    }
}

impl Index<BlockId> for Code {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }
}

impl IndexMut<BlockId> for Code {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_moves_the_rest_and_renumbers_the_blocks_below() {
        let mut code = Code::with_capacity(2);
        let [head, next] = ["bb.0.entry", "bb.4"].map(|label| code.add_block(Block::labelled(label)));
        code[head].successors.push(next);
        let [kept, jump] = [Inst::new("A"), Inst::new("B").with(Operand::Block(next))]
            .map(|inst| code.insert(Point::End(head), inst));
        let tail = code.split(Point::Before(jump));
        assert_eq!([head, tail].map(|block| Vec::from_iter(code.insts(block))), [[kept], [jump]]);
        assert_eq!(code[tail].label, "bb.5.entry");
        assert_eq!(code[jump].operands, [Operand::Block(code[tail].successors[0])]);
        assert_eq!(code[code[tail].successors[0]].label, "bb.4");
    }

    #[test]
    fn a_removed_instruction_leaves_the_block_and_stays_in_its_history() {
        let mut code = Code::with_capacity(3);
        let block = code.add_block(Block::labelled("bb.0"));
        let last = code.insert(code.start(block), Inst::new("C"));
        let [first, second] = ["A", "B"].map(|name| code.insert(Point::Before(last), Inst::new(name)));
        code.remove(second);
        assert_eq!(Vec::from_iter(code.insts(block)), [first, last]);
        assert_eq!(Vec::from_iter(code.history(block)), [first, second, last]);
        assert_eq!(code.above(Point::Before(last)).next(), Some(first));
    }
}
