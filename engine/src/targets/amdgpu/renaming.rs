//! Moves registers that were set aside before allocation down to the lowest unused ones.
//!
//! They start at the top of their files, to stay out of the allocator's way. A wave is charged for
//! the highest register that it uses, so they do not stay there.

use std::cell::LazyCell;

use super::Amdgpu;
use super::registers::{Kind, SGPR_64, dwords};
use crate::edit::Editor;
use crate::frame::saves::Usage;
use crate::mir::yaml::Node;
use crate::mir::{Flags, Function, Inst};
use crate::regs::Reg;

/// Those of `order` that are not reserved, and that no instruction names or clobbers.
pub(super) fn unused<I: IntoIterator<Item = Reg>>(func: &Function, order: I) -> impl Iterator<Item = Reg> {
    let usage = LazyCell::new(|| Usage::of(func));
    order.into_iter().filter(move |&reg| !func.is_reserved(reg) && !usage.uses(func, reg))
}

/// Replaces the first register of each pair with the second, wherever it is an operand by itself.
pub(super) fn rename(ed: &mut Editor, pairs: &[(Reg, Reg)]) {
    if pairs.is_empty() {
        return;
    }
    let new_name = |reg: Reg| pairs.iter().find(|(old, _)| *old == reg).map(|&(_, new)| new);
    let rename_in = |inst: &mut Inst| {
        for operand in inst.regs_mut() {
            if let Some(new) = operand.physical().and_then(new_name) {
                operand.reg = new.into();
                operand.flags -= Flags::RENAMABLE;
            }
        }
    };
    let is_affected = |inst: &Inst| inst.physical_regs().any(|(reg, _)| new_name(reg).is_some());
    let affected: Vec<_> = ed.code.all_insts().filter(|&id| ed.code[id].members().any(is_affected)).collect();
    for id in affected {
        ed.update(id, |inst| {
            rename_in(inst);
            inst.bundle.iter_mut().for_each(rename_in);
        });
    }
}

impl Amdgpu {
    /// Gives the VGPRs that it vacated.
    pub(super) fn lower_whole_wave_registers(&mut self, ed: &mut Editor) -> Vec<Reg> {
        let mut highest_first: Vec<Reg> =
            self.info.whole_wave.iter().copied().filter(|&reg| dwords(reg) == [reg]).collect();
        highest_first.sort_by(|a, b| b.cmp(a));
        let moves = highest_first.into_iter().zip(unused(ed, Kind::Vgpr.all()));
        let moves: Vec<(Reg, Reg)> = moves.take_while(|(old, new)| new < old).collect();
        rename(ed, &moves);
        let file = ed.regs();
        let mut lane_holders = ed.target_info().get("spillPhysVGPRs").items().unwrap_or_default().to_vec();
        for &(old, new) in &moves {
            self.info.whole_wave.retain(|&reg| reg != old);
            self.info.whole_wave.push(new);
            ed.reserve([new], "for whole-wave use");
            for block in ed.code.blocks() {
                ed.block_mut(block).live_ins.retain(|live_in| live_in.reg != old);
            }
            for item in
                lane_holders.iter_mut().filter(|item| item.text().strip_prefix('$') == Some(file.name(old)))
            {
                *item = Node::quoted(format_args!("${}", file.name(new)));
            }
        }
        if !lane_holders.is_empty() {
            ed.set_target_info("spillPhysVGPRs", Node::list(lane_holders));
        }
        moves.into_iter().map(|(old, _)| old).collect()
    }

    /// For the registers that only later passes write.
    pub(super) fn lower_helper_registers(&mut self, ed: &mut Editor) {
        if let Some(bridge) = &mut self.info.agpr_bridge {
            *bridge = unused(ed, Kind::Vgpr.all()).next().map_or(*bridge, |lowest| lowest.min(*bridge));
            ed.reserve([*bridge], "for copies between AGPRs");
        }
        if let Some(pair) = &mut self.info.long_branch {
            *pair = unused(ed, ed.regs().class(SGPR_64).order.iter().copied()).next().unwrap_or(*pair);
            ed.reserve([*pair], "for long branches");
        }
    }
}
