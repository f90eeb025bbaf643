//! Which register units hold a value in the gaps of one block.
//!
//! Walking backward, a unit is live if something below reads it before writing it; that needs only
//! the successors' live-in lists. Walking forward, a unit is live from its write until a flag says
//! that it is killed; a missing flag keeps it live too long, and a stale one frees it too soon.

use std::collections::BTreeSet;

use crate::Direction;
use crate::ids::{BlockId, InstId};
use crate::mir::{Code, Function, Inst, LiveIn, Point, Traits};
use crate::regs::{Reg, UnitSet};

/// The gap that a walk has reached. It hangs on to the instruction that was crossed last, so code
/// inserted into the gap is still ahead of the walk.
#[derive(Clone, Copy)]
pub(crate) enum Position {
    Backward(Point),
    Forward(BlockId, Option<InstId>),
}

impl Position {
    pub(crate) fn entering(block: BlockId, direction: Direction) -> Self {
        match direction {
            Direction::Backward => Self::Backward(Point::End(block)),
            Direction::Forward => Self::Forward(block, None),
        }
    }

    pub(crate) fn direction(self) -> Direction {
        match self {
            Self::Backward(_) => Direction::Backward,
            Self::Forward(..) => Direction::Forward,
        }
    }

    pub(crate) fn point(self, code: &Code) -> Point {
        match self {
            Self::Backward(point) => point,
            Self::Forward(block, None) => code.start(block),
            Self::Forward(_, Some(crossed)) => code.after(crossed),
        }
    }

    /// The instruction that the walk crosses next.
    pub(crate) fn ahead(self, code: &Code) -> Option<InstId> {
        match self {
            Self::Backward(point) => code.above(point).next(),
            Self::Forward(..) => code.below(self.point(code)).next(),
        }
    }

    pub(crate) fn past(self, id: InstId) -> Self {
        match self {
            Self::Backward(_) => Self::Backward(Point::Before(id)),
            Self::Forward(block, _) => Self::Forward(block, Some(id)),
        }
    }
}

/// Callee-saved registers that the function does not save. They hold the caller's values throughout.
pub(crate) fn pristine(func: &Function) -> UnitSet {
    if !func.frame.saves_known {
        return UnitSet::default();
    }
    let saved = func.regs().units_of(func.frame.saves.iter().map(|save| save.reg));
    func.regs().units_of(func.callee_saved.iter().copied()).without(&saved)
}

pub(crate) fn live_in(func: &Function, block: BlockId) -> UnitSet {
    let mut live = pristine(func);
    live.add(&func.code[block].live_ins.iter().flat_map(|live_in| live_in.units(func.regs())).collect());
    live
}

/// What a block's successors get from it.
fn passed_on(func: &Function, block: BlockId) -> impl Iterator<Item = &LiveIn> {
    func.code[block].successors.iter().map(|&next| &func.code[next]).flat_map(|next| {
        let unwinder: &[_] = if next.has_attribute("landing-pad") { &func.set_by_unwinder } else { &[] };
        next.live_ins.iter().filter(|live_in| !unwinder.contains(&live_in.reg))
    })
}

pub(crate) fn live_out(func: &Function, block: BlockId) -> UnitSet {
    let mut live = pristine(func);
    live.add(&passed_on(func, block).flat_map(|live_in| live_in.units(func.regs())).collect());
    if func.frame.saves_known && func.code.returns(block) {
        let restored = func.frame.saves.iter().filter(|save| save.restored);
        live.add(&func.regs().units_of(restored.map(|save| save.reg)));
    }
    live
}

/// The live-in list that a block needs, given those of its successors.
pub(crate) fn needed_on_entry(func: &Function, block: BlockId) -> Vec<LiveIn> {
    let file = func.regs();
    let within = |units: UnitSet| file.all().filter(move |&reg| units.covers(file.units(reg)));
    let mut live = BTreeSet::new();
    for live_in in passed_on(func, block) {
        match live_in.is_partial() {
            true => live.extend(within(live_in.units(file).collect())),
            false => live.extend([live_in.reg]),
        }
    }
    let restored = func.frame.saves.iter().filter(|save| save.restored && func.code.returns(block));
    live.extend(restored.map(|save| save.reg));
    for inst in
        func.code.above(Point::End(block)).map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG))
    {
        let written =
            file.units_of(inst.physical_regs().filter(|(_, each)| each.is_def()).map(|(reg, _)| reg));
        let is_lost =
            |reg| written.overlaps(file.units(reg)) || inst.masks().any(|mask| file.clobbers(mask, reg));
        // What is left of a register stays live.
        for reg in live.extract_if(.., |&reg| is_lost(reg)).collect::<Vec<_>>() {
            if !written.covers(file.units(reg)) {
                live.extend(within(file.units_of([reg])).filter(|&part| !is_lost(part)));
            }
        }
        live.extend(inst.physical_regs().filter(|(_, operand)| operand.reads()).map(|(reg, _)| reg));
    }
    let unreserved: Vec<Reg> = live.into_iter().filter(|&reg| !func.is_reserved(reg)).collect();
    file.widest(&unreserved).map(LiveIn::whole).collect()
}

/// Moves `live` from the gap below `inst` to the gap above it.
pub(crate) fn step_backward(func: &Function, live: &mut UnitSet, inst: &Inst) {
    let file = func.regs();
    inst.masks().for_each(|mask| live.subtract(&file.mask(mask).clobbered));
    for (reg, _) in inst.physical_regs().filter(|(_, operand)| operand.is_def()) {
        live.remove(file.units(reg));
    }
    for (reg, _) in inst.physical_regs().filter(|(_, operand)| operand.reads()) {
        live.insert(file.units(reg));
    }
}

/// Moves `live` from the gap above `inst` to the gap below it.
pub(crate) fn step_forward(func: &Function, live: &mut UnitSet, inst: &Inst) {
    if inst.is(Traits::DEBUG) {
        return;
    }
    let file = func.regs();
    let operands = || inst.physical_regs().filter(|(reg, _)| !func.is_reserved(*reg));
    if !func.quirks.stays_live_past_calls {
        inst.masks().for_each(|mask| live.subtract(&file.mask(mask).clobbered));
    }
    for (reg, _) in
        operands().filter(|(_, operand)| operand.is_dead() || operand.is_kill() && operand.reads())
    {
        live.remove(file.units(reg));
    }
    for (reg, _) in operands().filter(|(_, operand)| operand.is_def() && !operand.is_dead()) {
        live.insert(file.units(reg));
    }
}

/// The units that `inst` reads or writes through its register operands.
pub(crate) fn operand_units(func: &Function, inst: &Inst) -> UnitSet {
    let touched = inst.physical_regs().filter(|(_, operand)| operand.is_def() || operand.reads());
    func.regs().units_of(touched.map(|(reg, _)| reg))
}

/// Those, and the units that it clobbers.
pub(crate) fn touched_units(func: &Function, inst: &Inst) -> UnitSet {
    let mut units = operand_units(func, inst);
    inst.masks().for_each(|mask| units.add(&func.regs().mask(mask).clobbered));
    units
}
