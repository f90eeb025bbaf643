//! Cuts a case's control flow, and keeps it valid.

use rustc_hash::{FxHashMap, FxHashSet};

use super::case::Piece;
use super::{Case, Picker, values};
use crate::ids::BlockId;
use crate::mir::scan::sigils;
use crate::mir::{Flags, Inst, Operand, Traits};
use crate::regs::Reg;

impl Case {
    /// Shrink-wrapping has chosen blocks for the prologue and the epilogue, which every path must pass in order.
    fn is_shrink_wrapped(&self) -> bool {
        self.func.header.get("frameInfo").get("savePoint").has_content()
    }

    /// The blocks that the header names.
    fn pinned(&self) -> FxHashSet<BlockId> {
        let keys = self.keys();
        let numbers: FxHashSet<&str> =
            sigils(&keys).filter_map(|name| name.strip_prefix("%bb.")?.split('.').next()).collect();
        self.pieces
            .iter()
            .map(|piece| piece.id)
            .filter(|&id| numbers.contains(self.func.code[id].number()))
            .collect()
    }

    fn live_ins(&self, blocks: &[BlockId]) -> Vec<Reg> {
        blocks.iter().flat_map(|&id| &self.func.code[id].live_ins).map(|live_in| live_in.reg).collect()
    }

    /// Takes away a block's branches and successors, and gives the registers that those needed.
    fn sever(&mut self, at: usize) -> Vec<Reg> {
        let piece = &mut self.pieces[at];
        let first =
            piece.insts.iter().position(|inst| inst.is(Traits::TERMINATOR)).unwrap_or(piece.insts.len());
        let (branches, successors) =
            (piece.insts.split_off(first), std::mem::take(&mut self.func.code[piece.id].successors));
        piece.falls_to = None;
        let reads = branches.iter().flat_map(Inst::physical_regs).filter(|(_, operand)| operand.reads());
        let mut needed: Vec<Reg> = reads.map(|(reg, _)| reg).chain(self.live_ins(&successors)).collect();
        needed.retain(|&reg| !self.func.is_reserved(reg));
        needed.sort_unstable();
        needed.dedup();
        needed
    }

    fn end(&mut self, at: usize) {
        let needed = self.sever(at);
        let mut last =
            self.exit.clone().filter(|_| !self.is_shrink_wrapped()).unwrap_or_else(values::placeholder);
        let new: Vec<Reg> =
            needed.into_iter().filter(|&reg| last.physical_regs().all(|(own, _)| own != reg)).collect();
        last.operands.extend(new.into_iter().map(|reg| Operand::reg(reg, Flags::IMPLICIT)));
        self.pieces[at].insts.push(last);
    }

    /// How often each block that can be reached is named, by a branch, a list of successors or the header.
    fn mentions(&self) -> FxHashMap<BlockId, usize> {
        let by_id: FxHashMap<BlockId, &Piece> = self.pieces.iter().map(|piece| (piece.id, piece)).collect();
        let mut mentions = FxHashMap::<BlockId, usize>::default();
        let mut pending: Vec<BlockId> = self.pinned().into_iter().chain([self.pieces[0].id]).collect();
        while let Some(id) = pending.pop() {
            let count = mentions.entry(id).or_default();
            *count += 1;
            if *count == 1 {
                let named = by_id[&id]
                    .insts
                    .iter()
                    .flat_map(Inst::members)
                    .flat_map(|inst| &inst.operands)
                    .filter_map(Operand::as_block);
                pending.extend(named.chain(self.func.code[id].successors.iter().copied()));
            }
        }
        mentions
    }

    /// Drops the blocks that nothing reaches. False if what is left is not a valid function.
    pub(super) fn mend_flow(&mut self) -> bool {
        let mentions = self.mentions();
        self.pieces.retain(|piece| mentions.contains_key(&piece.id));
        let falls_rightly =
            self.pieces.windows(2).all(|pair| pair[0].falls_to.is_none_or(|next| next == pair[1].id));
        falls_rightly && (!self.has_call_markers || self.has_paired_call_frames())
    }

    /// Whether each call sequence that opens is closed, on every path.
    fn has_paired_call_frames(&self) -> bool {
        let code = &self.func.code;
        let mut open_on_entry = FxHashMap::<BlockId, bool>::default();
        self.pieces.iter().all(|piece| {
            let mut is_open = *open_on_entry.entry(piece.id).or_insert(code[piece.id].call_frame_size != 0);
            let agrees = is_open || code[piece.id].call_frame_size == 0;
            let alternates = piece.insts.iter().all(|inst| {
                let is_right = !inst.is(if is_open {
                    Traits::CALL_FRAME_SETUP | Traits::RETURN
                } else {
                    Traits::CALL_FRAME_DESTROY
                });
                is_open ^= inst.is_call_frame();
                is_right
            });
            let mut successors = code[piece.id].successors.iter();
            agrees
                && alternates
                && successors.all(|&next| *open_on_entry.entry(next).or_insert(is_open) == is_open)
        })
    }
}

/// Has blocks run straight into the next, with the same registers live at both ends as before.
pub(super) fn straighten(case: &mut Case, picker: &mut Picker) {
    if case.is_shrink_wrapped() || case.pieces.len() == 1 {
        return;
    }
    let live_ins: Vec<_> = case.pieces.iter().map(|piece| case.live_ins(&[piece.id])).collect();
    let branches = |piece: &Piece| piece.insts.last().is_some_and(|last| last.is(Traits::TERMINATOR));
    let branching: Vec<usize> = (0..case.pieces.len()).filter(|&at| branches(&case.pieces[at])).collect();
    for at in branching.into_iter().filter(|_| picker.takes()) {
        let is_ordinary = |next: &usize| !case.func.code[case.pieces[*next].id].has_attribute("landing-pad");
        let Some(next) = (at + 1..case.pieces.len()).find(is_ordinary) else {
            case.end(at);
            continue;
        };
        let (needed, next_id) = (case.sever(at), case.pieces[next].id);
        let made: Vec<Reg> = live_ins[next]
            .iter()
            .copied()
            .filter(|reg| !needed.contains(reg) && !case.func.is_reserved(*reg))
            .collect();
        let piece = &mut case.pieces[at];
        piece.insts.push(values::summary(needed, made));
        piece.falls_to = Some(next_id);
        case.func.code[piece.id].successors.push(next_id);
    }
    // It only pays once the blocks are one.
    join(case, &mut Picker { offered: 0, taken: 0..if picker.taken.is_empty() { 0 } else { usize::MAX } });
}

/// Joins blocks that only run into each other.
pub(super) fn join(case: &mut Case, picker: &mut Picker) {
    let (mentions, code) = (case.mentions(), &mut case.func.code);
    for piece in std::mem::take(&mut case.pieces) {
        match case.pieces.last_mut() {
            Some(above)
                if mentions.get(&piece.id) == Some(&1)
                    && above.falls_to == Some(piece.id)
                    && code[above.id].successors == [piece.id]
                    && !above.insts.iter().any(|inst| inst.is(Traits::TERMINATOR))
                    && picker.takes() =>
            {
                code[above.id].successors = code[piece.id].successors.clone();
                above.falls_to = piece.falls_to;
                above.insts.extend(piece.insts);
            }
            _ => case.pieces.push(piece),
        }
    }
}

/// Has blocks leave the function.
pub(super) fn end_early(case: &mut Case, picker: &mut Picker) {
    for at in 0..case.pieces.len() {
        if !case.func.code[case.pieces[at].id].successors.is_empty() && picker.takes() {
            case.end(at);
        }
    }
}
