//! The elimination walk: visits every instruction, and has the target replace each frame index.
//!
//! The scavenger's cursor stops short of the instruction being rewritten. What the target inserts on
//! the cursor's side of that instruction is then crossed like any other code, so liveness stays true.

use super::lowering::Lowering;
use super::{calls, debug, stack_map};
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::ir::Ir;
use crate::mir::{Function, Traits, align_to};
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::Event;
use crate::{Direction, Switches};

pub(super) fn eliminate_all(
    ed: &mut Editor,
    target: &dyn Lowering,
    ir: Ir<'_>,
    switches: Switches,
) -> Result<()> {
    if !ed.frame.has_objects() {
        return Ok(());
    }
    ed.record(|recorder, _| recorder.parked());
    ed.step(Event::Walk, None);
    for block in ed.code.blocks() {
        // Crossing a block with nothing to rewrite only shows its liveness.
        if ed.recorder.is_some() || has_work(ed, block) {
            eliminate_in_block(ed, target, ir, switches, block)?;
        }
        // Later blocks see this, as they do in LLVM: a back edge's target reports no open sequence.
        ed.block_mut(block).call_frame_size = 0;
    }
    Ok(())
}

fn has_work(func: &Function, block: BlockId) -> bool {
    let mut insts = func.code.insts(block).flat_map(|id| func.code[id].members());
    insts.any(|inst| inst.is_call_frame() || inst.frame_operands().next().is_some())
}

fn eliminate_in_block(
    ed: &mut Editor,
    target: &dyn Lowering,
    ir: Ir<'_>,
    switches: Switches,
    block: BlockId,
) -> Result<()> {
    let mut sp_adjust = align_to(open_call_frame(ed, block, switches.walk), target.stack().align);
    let mut scavenger = Scavenger::enter(ed, switches, block, switches.walk);
    ed.step(Event::Enter { block, sp_adjust }, None);
    while let Some(id) = scavenger.ahead(ed) {
        if ed.code[id].is_call_frame() {
            let shift = calls::sp_shift(&ed.code[id], target)?;
            sp_adjust += if switches.walk == Direction::Forward { shift } else { -shift };
            calls::lower(ed, target, id)?;
            ed.step(Event::CallFrame { sp_adjust }, Some(id));
        } else if let Some(first) = next_use(ed, id, sp_adjust)? {
            eliminate_in(ed, target, ir, &mut scavenger, first, switches.walk)
                .map_err(|error| error.at(ed.code[id].location))?;
        } else {
            scavenger.cross(ed, id);
        }
    }
    Ok(())
}

/// The size of the call sequence that is open where the walk enters a block.
fn open_call_frame(func: &Function, block: BlockId, direction: Direction) -> i64 {
    let entered = match direction {
        Direction::Forward => Some(block),
        Direction::Backward => func.code[block].successors.first().copied(),
    };
    entered.map_or(0, |block| func.code[block].call_frame_size)
}

fn next_use(func: &Function, inst: InstId, sp_adjust: i64) -> Result<Option<FrameUse>> {
    let code = &func.code[inst];
    if let Some(member) = code.bundle.iter().find(|member| member.frame_operands().next().is_some()) {
        return Err(Error::unsupported("a frame index inside a bundle").at(member.location));
    }
    let keeps_frame_index = code.opcode == "DBG_PHI" || func.code.is_removed(inst);
    let first = code.frame_operands().next().filter(|_| !keeps_frame_index);
    Ok(first.map(|(operand, object)| FrameUse { inst, operand, object, sp_adjust }))
}

fn eliminate_in(
    ed: &mut Editor,
    target: &dyn Lowering,
    ir: Ir<'_>,
    scavenger: &mut Scavenger,
    first: FrameUse,
    direction: Direction,
) -> Result<()> {
    let mut next = Some(first);
    while let Some(site) = next {
        ed.record(|recorder, _| recorder.begin_elimination());
        if ed.code[site.inst].is(Traits::DEBUG) {
            debug::relocate(ed, ir, site, target)?;
        } else if ed.code[site.inst].opcode == "STATEPOINT" {
            stack_map::rewrite(ed, site, target.locate_for_collector(ed, site.object), site.sp_adjust)?;
        } else {
            target.eliminate(ed, scavenger, site)?;
        }
        ed.record(|recorder, func| recorder.end_elimination(func, site.inst, true));
        // Walking forward, the code inserted for one frame index is crossed before the next.
        next = next_use(ed, site.inst, site.sp_adjust)?.filter(|_| direction == Direction::Backward);
    }
    Ok(())
}
