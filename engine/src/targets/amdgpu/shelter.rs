//! Keeps vector spills out of memory where the other vector file has room.
//!
//! On processors with AGPRs, each dword of a spill slot may get a *shelter*: an unused AGPR for a VGPR,
//! or the other way round. A slot that is wholly sheltered is dropped from the frame.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Amdgpu;
use super::opcodes::SpillPseudo;
use super::registers::Kind;
use super::renaming::unused;
use super::saves::make_live_throughout;
use super::subtarget::Has;
use super::supply::Supply;
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::liveness;
use crate::mir::{Function, Inst, Operand, Point, Register, Traits};
use crate::regs::Reg;

/// For each slot, the shelters of its last dwords, from the last one back, and its number of dwords.
#[derive(Default)]
pub(super) struct Shelters(FxHashMap<ObjectId, (Vec<Reg>, usize)>);

impl Shelters {
    pub(super) fn register(&self, slot: ObjectId, dword: usize) -> Option<Reg> {
        let (shelters, dwords) = self.0.get(&slot)?;
        shelters.get(dwords.checked_sub(dword + 1)?).copied()
    }

    fn cover(&self, slot: ObjectId) -> bool {
        self.0.get(&slot).is_some_and(|(shelters, dwords)| shelters.len() == *dwords)
    }
}

fn vector_spill(inst: &Inst) -> Option<(SpillPseudo, ObjectId)> {
    let pseudo = SpillPseudo::of(&inst.opcode).filter(|pseudo| !pseudo.is_scalar)?;
    Some((pseudo, inst.operands.get(1)?.as_frame()?))
}

impl Amdgpu {
    pub(super) fn shelter_spills(&mut self, ed: &mut Editor) -> Result<()> {
        if !self.may_shelter
            || !self.subtarget.has(Has::AGPRS)
            || !ed.target_info().get("hasSpilledVGPRs").flag()?
        {
            return Ok(());
        }
        let taken = self.assign_shelters(ed)?;
        ed.reserve(taken.iter().copied(), "to hold a spilled vector register");
        ed.code.blocks().try_for_each(|block| self.expand_sheltered(ed, block))?;
        make_live_throughout(ed, taken);

        let dropped: FxHashSet<ObjectId> = ed.frame.ids().filter(|&slot| self.shelters.cover(slot)).collect();
        dropped.iter().for_each(|&slot| ed.frame_mut()[slot].removed = true);
        for id in ed.code.all_insts().collect::<Vec<InstId>>() {
            let inst = &ed.code[id];
            let shares = |(_, slot): &(usize, ObjectId)| self.shelters.register(*slot, 0).is_some();
            let Some((at, _)) = inst.frame_operands().find(shares) else { continue };
            if !inst.is(Traits::DEBUG) {
                return Err(Error::unsupported(
                    "a slot that is shared by a spill to registers and other code",
                )
                .at(inst.location));
            }
            ed.update(id, |inst| inst.operands[at] = Operand::read(Register::None));
        }
        Ok(())
    }

    /// Serves the slots in the order of their first spills. Gives the registers that it took.
    fn assign_shelters(&mut self, func: &Function) -> Result<Vec<Reg>> {
        let kept = self.convention.callee_saved(self.subtarget.has(Has::UNIFIED_VECTORS));
        let spare = |kind: Kind| unused(func, kind.all().filter(|reg| !kept.contains(reg)));
        let (mut vgprs, mut agprs, mut taken) = (spare(Kind::Vgpr), spare(Kind::Agpr), Vec::new());
        for inst in func.code.all_insts().map(|id| &func.code[id]) {
            let Some((_, slot)) = vector_spill(inst).filter(|(_, slot)| !self.shelters.0.contains_key(slot))
            else {
                continue;
            };
            if func.frame[slot].fixed || func.frame[slot].size < 4 {
                return Err(
                    Error::undefined("a vector register is spilled to a spill slot").at(inst.location)
                );
            }
            let dwords = func.frame[slot].size as usize / 4;
            let other_file = if Kind::of(inst.reg_at(0)?.0) == Kind::Agpr { &mut vgprs } else { &mut agprs };
            let shelters: Vec<Reg> = other_file.take(dwords).collect();
            taken.extend(&shelters);
            self.shelters.0.insert(slot, (shelters, dwords));
        }
        Ok(taken)
    }

    fn expand_sheltered(&self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let mut live = liveness::live_out(ed, block);
        for id in ed.code.above(Point::End(block)).collect::<Vec<InstId>>() {
            if let Some((pseudo, slot)) =
                vector_spill(&ed.code[id]).filter(|&(_, slot)| self.shelters.cover(slot))
            {
                let expanded = self.expand_vector_spill(ed, (id, pseudo), slot, &mut Supply::Free(&live));
                expanded.map_err(|error| error.at(ed.code[id].location))?;
            }
            liveness::step_backward(ed, &mut live, &ed.code[id]);
        }
        Ok(())
    }
}
