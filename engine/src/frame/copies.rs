//! The `postrapseudos` pass: has the target lower each `COPY`.

use crate::Switches;
use crate::edit::Editor;
use crate::error::Result;
use crate::ids::InstId;
use crate::target::Lowering;

pub(super) fn lower_all(ed: &mut Editor, target: &dyn Lowering, switches: Switches) -> Result<()> {
    let copies: Vec<InstId> = ed.code.all_insts().filter(|&id| ed.code[id].opcode == "COPY").collect();
    copies.into_iter().try_for_each(|id| {
        target.lower_copy(ed, switches, id).map_err(|error| error.at(ed.code[id].location))
    })
}
