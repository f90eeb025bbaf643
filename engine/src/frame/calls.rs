//! Call sequences: the markers around a call that say how much stack its arguments take.

use super::lowering::Lowering;
use crate::edit::Editor;
use crate::error::Result;
use crate::ids::InstId;
use crate::mir::{Function, Inst, Traits, align_to};
use crate::trace::Event;

/// Finds the largest call frame. Where no address will depend on a moved SP, lowers the markers too.
pub(super) fn measure(ed: &mut Editor, target: &dyn Lowering) -> Result<()> {
    if !target.marks_calls() {
        return Ok(());
    }
    let markers: Vec<InstId> = ed.code.all_insts().filter(|&id| ed.code[id].is_call_frame()).collect();
    let largest = largest_frame(ed)?;
    ed.frame_mut().max_call_frame = Some(largest);

    let lowered = target.lowers_call_frames_early(ed);
    if lowered {
        markers.iter().try_for_each(|&id| lower(ed, target, id))?;
        forget_open_sequences(ed);
    }
    if !markers.is_empty() {
        ed.step(Event::CallFrames { largest, in_frame: target.reserves_call_frame(ed), lowered }, None);
    }
    Ok(())
}

/// The most stack that one call's arguments take.
pub(crate) fn largest_frame(func: &Function) -> Result<i64> {
    let mut markers = func.code.all_insts().map(|id| &func.code[id]).filter(|inst| inst.is_call_frame());
    markers.try_fold(0, |largest, marker| Ok(marker.offset_at(0)?.max(largest)))
}

pub(super) fn lower(ed: &mut Editor, target: &dyn Lowering, marker: InstId) -> Result<()> {
    let shift = sp_shift(&ed.code[marker], target)?;
    if shift != 0 && !target.reserves_call_frame(ed) {
        target.move_sp_for_call(ed, marker, shift)?;
    }
    ed.remove(marker);
    Ok(())
}

/// How far a marker takes SP in the direction that the stack grows.
pub(super) fn sp_shift(marker: &Inst, target: &dyn Lowering) -> Result<i64> {
    let size = align_to(marker.offset_at(0)?, target.stack().align);
    Ok(if marker.is(Traits::CALL_FRAME_SETUP) { size } else { -size })
}

/// With the markers gone, a block that claimed to start inside a sequence would not verify.
pub(super) fn forget_open_sequences(ed: &mut Editor) {
    ed.code.blocks().for_each(|block| ed.block_mut(block).call_frame_size = 0);
}
