//! Keeps every register that a case reads defined, as llc's verifier wants it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Case;
use crate::ids::BlockId;
use crate::liveness;
use crate::mir::{Flags, Function, Inst, LiveIn, Operand, Traits};
use crate::regs::{Reg, UnitSet};

/// An instruction that every target has, and that may read and write any register.
pub(super) fn placeholder() -> Inst {
    Inst { traits: Traits::INLINE_ASM, ..Inst::new("INLINEASM").text("&\"\"").imm(1) }
}

pub(super) fn is_summary(inst: &Inst) -> bool {
    inst.is_inline_asm() && inst.operands.iter().skip(2).all(Operand::is_implicit)
}

pub(super) fn summary(reads: Vec<Reg>, writes: Vec<Reg>) -> Inst {
    let mut inst = placeholder();
    inst.operands.extend(writes.into_iter().map(|reg| Operand::reg(reg, Flags::IMPLICIT | Flags::DEF)));
    inst.operands.extend(reads.into_iter().map(|reg| Operand::reg(reg, Flags::IMPLICIT)));
    inst
}

/// One instruction that needs and changes the same registers as a run of them.
pub(super) fn summarise(func: &Function, run: &[Inst]) -> Inst {
    let (file, mut written) = (func.regs(), UnitSet::default());
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for inst in run {
        let free = || inst.physical_regs().filter(|(reg, _)| !func.is_reserved(*reg));
        reads.extend(
            free()
                .filter(|(reg, each)| each.reads() && !written.covers(file.units(*reg)))
                .map(|(reg, _)| reg),
        );
        for (reg, _) in free().filter(|(_, each)| each.is_def()) {
            written.insert(file.units(reg));
            writes.push(reg);
        }
        inst.masks().for_each(|mask| written.add(&file.mask(mask).clobbered));
    }
    for list in [&mut reads, &mut writes] {
        list.sort_unstable();
        list.dedup();
    }
    summary(reads, writes)
}

impl Case {
    /// Whether it had to change anything. None if a virtual register has lost its value, which cannot be mended.
    pub(super) fn mend_values(&mut self) -> Option<bool> {
        for piece in &self.pieces {
            let mut defined = FxHashSet::default();
            for inst in &piece.insts {
                inst.virtual_regs().all(|(id, each)| !each.reads() || defined.contains(&id)).then_some(())?;
                defined.extend(inst.virtual_regs().map(|(id, _)| id));
            }
        }
        if !self.func.header.get("tracksRegLiveness").is_true() {
            return Some(false);
        }
        let mut predecessors = FxHashMap::<BlockId, Vec<usize>>::default();
        for (at, piece) in self.pieces.iter().enumerate() {
            self.func.code[piece.id]
                .successors
                .iter()
                .for_each(|&next| predecessors.entry(next).or_default().push(at));
        }
        let (mut pending, mut has_changed): (Vec<usize>, _) = ((0..self.pieces.len()).collect(), false);
        while let Some(at) = pending.pop() {
            let id = self.pieces[at].id;
            let listed = self.func.code[id].live_ins.len();
            has_changed |= self.mend_block(at);
            if self.func.code[id].live_ins.len() > listed {
                pending.extend(predecessors.get(&id).into_iter().flatten());
            }
        }
        Some(has_changed)
    }

    fn mend_block(&mut self, at: usize) -> bool {
        let (func, piece) = (&mut self.func, &mut self.pieces[at]);
        let (file, id) = (func.regs(), piece.id);
        // The unwinder sets some of a landing pad's registers, and which ones depends on the IR.
        let ordinary = func.code[id]
            .successors
            .iter()
            .map(|&next| &func.code[next])
            .filter(|next| !next.has_attribute("landing-pad"));
        let passed_on: Vec<Reg> =
            ordinary.flat_map(|next| &next.live_ins).map(|live_in| live_in.reg).collect();
        let mut live: UnitSet =
            func.code[id].live_ins.iter().flat_map(|live_in| live_in.units(file)).collect();
        let (mut has_changed, mut lost) = (false, Vec::new());
        for index in 0..=piece.insts.len() {
            let (above, below) = piece.insts.split_at_mut(index);
            let reads = below.first().map(|inst| {
                inst.physical_regs().filter(|(_, each)| each.reads()).map(|(reg, _)| reg).collect()
            });
            for reg in reads.unwrap_or_else(|| passed_on.clone()) {
                if func.is_reserved(reg) || live.overlaps(file.units(reg)) {
                    continue;
                }
                has_changed = true;
                match (source(func, above, reg), below.first_mut()) {
                    (Origin::Clobbered, Some(reader)) => {
                        let reads =
                            reader.regs_mut().filter(|each| each.physical() == Some(reg) && each.reads());
                        reads.for_each(|each| each.flags = (each.flags | Flags::UNDEF) - Flags::KILL);
                        continue;
                    }
                    (Origin::Clobbered, None) => lost.push(reg),
                    (Origin::Entry, _) if !func.code[id].has_live_in(reg) => {
                        func.code[id].live_ins.push(LiveIn::whole(reg))
                    }
                    _ => {}
                }
                live.insert(file.units(reg));
            }
            below.first().into_iter().for_each(|inst| liveness::step_forward(func, &mut live, inst));
        }
        if !lost.is_empty() {
            let end =
                piece.insts.iter().position(|inst| inst.is(Traits::TERMINATOR)).unwrap_or(piece.insts.len());
            piece.insts.insert(end, summary(Vec::new(), lost));
        }
        has_changed
    }
}

enum Origin {
    Written,
    Clobbered,
    Entry,
}

/// Where a register's value after `insts` comes from. The flags that end it on the way are taken off.
fn source(func: &Function, insts: &mut [Inst], reg: Reg) -> Origin {
    let file = func.regs();
    for inst in insts.iter_mut().rev() {
        let concerns = |other: Option<Reg>| other.is_some_and(|other| file.overlap(other, reg));
        let is_written = inst.regs().any(|each| each.is_def() && concerns(each.physical()));
        if !is_written && inst.masks().any(|mask| file.mask(mask).clobbered.covers(file.units(reg))) {
            return Origin::Clobbered;
        }
        let flag = if is_written { Flags::DEAD } else { Flags::KILL };
        let clear = |inst: &mut Inst| {
            inst.regs_mut().filter(|each| concerns(each.physical())).for_each(|each| each.flags -= flag)
        };
        clear(inst);
        inst.bundle.iter_mut().for_each(clear);
        if is_written {
            return Origin::Written;
        }
    }
    Origin::Entry
}
