//! Frame indices in stack maps, patchpoints and statepoints. They end up in a table, so any offset fits.

use crate::edit::{Editor, Place};
use crate::error::Result;
use crate::mir::{Inst, Operand};
use crate::scavenger::FrameUse;
use crate::trace::Reach;

pub(crate) fn is_one(inst: &Inst) -> bool {
    matches!(inst.opcode.as_str(), "STACKMAP" | "PATCHPOINT")
}

pub(crate) fn rewrite(ed: &mut Editor, site: FrameUse, place: Place, sp_adjust: i64) -> Result<()> {
    let displacement = ed.code[site.inst].offset_at(site.operand + 1)? + sp_adjust;
    ed.note_access(site.inst, place, displacement, Some(Reach::signed(32)));
    ed.update(site.inst, |inst| {
        inst.operands[site.operand] = Operand::read(place.base);
        inst.operands[site.operand + 1] = Operand::Imm(place.offset + displacement);
    });
    Ok(())
}
