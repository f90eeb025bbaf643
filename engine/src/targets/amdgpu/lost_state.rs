//! What a compile knows about an AMDGPU function and `llc -run-pass` does not, where it changes the result.

use super::Amdgpu;
use super::saves::Home;
use crate::frame::lost_layout::local_offset;
use crate::mir::{Function, align_to};
use crate::targets::setup::register_in;

impl Amdgpu {
    pub(super) fn lost_state(&self, func: &Function) -> Vec<String> {
        [self.free_lanes(func), local_block(func), self.argument_alignment(func)]
            .into_iter()
            .flatten()
            .collect()
    }

    /// The count of lanes in use starts again at zero, so the first SGPR to need one takes another VGPR.
    fn free_lanes(&self, func: &Function) -> Option<String> {
        let holder =
            register_in(func, func.target_info().get("spillPhysVGPRs").items().ok()?.last()?).ok()?;
        let (saved, home) = self.saves.scalars.iter().find(|(_, home)| !matches!(home, Home::Sgpr(_)))?;
        let writes = func.code.all_insts().map(|id| &func.code[id]).filter(|inst| {
            inst.opcode == "SI_SPILL_S32_TO_VGPR" && inst.reg_at(0).is_ok_and(|(reg, _)| reg == holder)
        });
        let free = writes.filter_map(|inst| inst.offset_at(2).ok()).max()? + 1;
        let name = |reg| func.regs().name(reg);
        let instead = match *home {
            Home::Lanes(vgpr, _) if vgpr == holder => return None,
            Home::Lanes(vgpr, _) => {
                format!("takes `${}` for it, with a slot and a save of its own", name(vgpr))
            }
            _ => "stores it to memory".into(),
        };
        (free < self.subtarget.wave_size()).then(|| {
            format!(
                "MIR does not print how many lanes of `${}` hold spilled SGPRs. A compile saves `${}` in lane \
                 {free}, the next free one. This run {instead}.",
                name(holder),
                name(*saved)
            )
        })
    }

    /// Reading MIR raises the frame's alignment to that of its stack arguments, which a compile leaves out.
    fn argument_alignment(&self, func: &Function) -> Option<String> {
        let frame = &func.frame;
        let printed = frame.info.get("maxAlignment").number().ok()??;
        let on_stack = || frame.objects().filter(|object| object.is_on_stack());
        let align = on_stack()
            .filter(|object| !object.fixed)
            .map(|object| object.align)
            .fold(printed.max(1), i64::max);
        let end = on_stack().map(|object| object.offset + object.size).max()?;
        let is_leaf = !frame.adjusts_stack && !frame.has_variable_sized && !self.forces_realignment;
        (is_leaf && align_to(end, align) < frame.size).then(|| {
            format!(
                "Reading MIR counts a stack argument's alignment as the frame's, which pads the frame to {} bytes. \
                 A compile makes it {}.",
                frame.size,
                align_to(end, align)
            )
        })
    }
}

/// An earlier pass lays the locals out as a block, which is kept only if that pass shared a base register.
fn local_block(func: &Function) -> Option<String> {
    let locals = || {
        func.frame
            .objects()
            .filter(|object| object.is_on_stack())
            .filter_map(|object| Some((object, local_offset(object)?)))
    };
    let align = locals().map(|(object, _)| object.align).max()?;
    let start = align_to(locals().map(|(object, _)| object.offset).min()?, align);
    let (moved, _) = locals().find(|(object, within)| object.offset != start + within)?;
    Some(format!(
        "MIR does not print whether the locals must stay together, at their `local-offset`s. They must if some \
         are addressed from another's address, and a compile then moves `{moved}`."
    ))
}
