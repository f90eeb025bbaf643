//! What a compile knows about an AMDGPU function and `llc -run-pass` does not, where it changes the result.

use super::Amdgpu;
use super::opcodes::Family;
use super::saves::Home;
use crate::frame::lost_layout::local_offset;
use crate::frame::lowering::FrameLayout;
use crate::mir::{Function, Inst, Operand, align_to};
use crate::regs::Reg;
use crate::targets::local_block::Addresses;
use crate::targets::setup::register_in;

impl Amdgpu {
    pub(super) fn lost_state(&self, func: &Function) -> Vec<String> {
        let caveats =
            [self.free_lanes(func), local_block(func), self.argument_alignment(func), self.second_slot(func)];
        caveats.into_iter().flatten().filter(|_| !func.frame.follows_compile).collect()
    }

    fn second_slot(&self, func: &Function) -> Option<String> {
        let text = "MIR does not print the slots of SGPRs that went to lanes. A compile counts them, and sets aside a \
            second emergency slot.";
        let would_add = func.frame.emergency_slots.len() == 1 && self.keeps_slots_near_entry(func);
        (would_add && has_dead_sgpr_slots(func)).then(|| text.into())
    }

    /// Whether a load or store reaches a local through a register, where its own field would not.
    pub(super) fn is_far_access(&self, inst: &Inst, addresses: &Addresses) -> bool {
        let is_access = matches!(Family::of(&inst.opcode), Family::Buffer | Family::Scratch);
        let base = inst.operands.get(1).filter(|_| is_access).and_then(|base| addresses.in_operand(base));
        let displacement = inst.operands.iter().find_map(Operand::as_imm).unwrap_or(0);
        base.is_some_and(|base| !self.subtarget.stack_reach().contains(base.saturating_add(displacement)))
    }

    /// The count of lanes in use starts again at zero, so the first SGPR to need one takes another VGPR.
    fn free_lanes(&self, func: &Function) -> Option<String> {
        let (holder, free) = first_free_lane(func)?;
        let (saved, home) = self.saves.scalars.iter().find(|(_, home)| !matches!(home, Home::Sgpr(_)))?;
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
        let (align, on_stack) =
            (frame.own_alignment()?, || frame.objects().filter(|object| object.is_on_stack()));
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

/// The last VGPR that holds spilled SGPRs, and the lane after those that the code writes.
pub(super) fn first_free_lane(func: &Function) -> Option<(Reg, i64)> {
    let holder = register_in(func, func.target_info().get("spillPhysVGPRs").items().ok()?.last()?).ok()?;
    let writes = func.code.all_insts().map(|id| &func.code[id]).filter(|inst| {
        inst.opcode == "SI_SPILL_S32_TO_VGPR" && inst.reg_at(0).is_ok_and(|(reg, _)| reg == holder)
    });
    Some((holder, writes.filter_map(|inst| inst.offset_at(2).ok()).max()? + 1))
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

/// A slot whose SGPR went to a lane is gone from MIR. A compile still counts it as one that goes to memory.
pub(super) fn has_dead_sgpr_slots(func: &Function) -> bool {
    func.target_info().get("hasSpilledSGPRs").is_true()
}
