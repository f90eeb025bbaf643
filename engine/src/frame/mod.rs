//! The passes, phase by phase. Each phase leaves the target's part to a [`Lowering`].

pub(crate) mod calls;
pub(crate) mod copies;
mod debug;
pub(crate) mod layout;
pub(crate) mod lost_layout;
pub(crate) mod lowering;
pub(crate) mod saves;
pub(crate) mod stack_map;
pub(crate) mod unwind;
mod walk;
pub(crate) mod what_if;

use self::lowering::Lowering;
use crate::edit::Editor;
use crate::error::Result;
use crate::ids::BlockId;
use crate::mir::Function;
use crate::mir::ir::Ir;
use crate::mir::yaml::Node;
use crate::scavenger::virtuals;
use crate::trace::{Event, Role};
use crate::{Pass, Switches};

pub(crate) fn run(
    pass: Pass,
    ed: &mut Editor,
    target: &mut dyn Lowering,
    ir: Ir<'_>,
    switches: Switches,
) -> Result<()> {
    match pass {
        Pass::PrologEpilog => finalise(ed, target, ir, switches)?,
        Pass::PostRaPseudos => return copies::lower_all(ed, target, switches),
        Pass::ScavengerTest => {
            target.choose_saves(ed, saves::modified(ed, ir))?;
            reserve_slots(ed, target)?;
        }
    }
    virtuals::assign_all(ed, target, switches)?;
    if !ed.header.get("noVRegs").is_absent() {
        ed.header_mut().set("noVRegs", Node::plain(true));
    }
    Ok(())
}

fn finalise(ed: &mut Editor, target: &mut dyn Lowering, ir: Ir<'_>, switches: Switches) -> Result<()> {
    let is_unreadable = lost_layout::has_oversized_access(ed);
    calls::measure(ed, target)?;

    let (entry, exits) = (ed.frame.save_point.unwrap_or(ed.code.entry()), exits(ed));
    let parameters = debug::entry_parameters(ed, ir, entry);
    // A parameter's location holds from the very first instruction, so it stays above the prologue.
    ed.keeping_on_top(&parameters, entry, |ed| build_frame(ed, target, ir, entry, &exits))?;
    ed.close_loops();
    ed.record(|recorder, func| {
        let inserted =
            func.code.all_insts().filter(|&id| matches!(func.code[id].role, Role::Prologue | Role::Epilogue));
        recorder.step(func, Event::Prologue { inserted: inserted.count() }, None);
    });

    if is_unreadable {
        lost_layout::require_no_caveat(ed, target)?;
    }
    target.before_walk(ed)?;
    walk::eliminate_all(ed, target, ir, switches)
}

fn build_frame(
    ed: &mut Editor,
    target: &mut dyn Lowering,
    ir: Ir<'_>,
    entry: BlockId,
    exits: &[BlockId],
) -> Result<()> {
    saves::choose(ed, target, ir)?;
    saves::insert(ed, target, entry, exits)?;
    reserve_slots(ed, target)?;
    layout::assign_offsets(ed, target);
    target.after_layout(ed)?;
    ed.step(Event::Layout, None);
    target.prologue(ed, entry)?;
    exits.iter().try_for_each(|&block| target.epilogue(ed, block))
}

fn reserve_slots(ed: &mut Editor, target: &mut dyn Lowering) -> Result<()> {
    let mut plan = target.reserve_slots(ed)?;
    what_if::force_slot_count(ed);
    plan.count = ed.frame.emergency_slots.len();
    ed.step(Event::Slots { plan }, None);
    Ok(())
}

/// The blocks that get an epilogue.
fn exits(func: &Function) -> Vec<BlockId> {
    let code = &func.code;
    match func.frame.restore_point {
        Some(block) if code[block].successors.is_empty() && !code.returns(block) => Vec::new(),
        Some(block) => vec![block],
        None => code.blocks().filter(|&block| code.returns(block)).collect(),
    }
}
