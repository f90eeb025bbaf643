//! Replaces a RISC-V frame index with a base register and a 12-bit offset.
//!
//! What does not fit is added to the base in a virtual register, which is scavenged after the walk.

use super::arithmetic::low_bits;
use super::registers::{BP, FP, GPR, SP};
use super::{RiscV, opcodes};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::ids::ObjectId;
use crate::mir::{Function, Operand};
use crate::scavenger::FrameUse;
use crate::trace::Role;

impl RiscV {
    pub(super) fn place_of(&self, func: &Function, object: ObjectId) -> Place {
        let frame = &func.frame;
        let (base, base_to_entry) =
            if frame.saves.iter().any(|save| save.slot == object) && !frame[object].fixed {
                (SP, self.first_adjustment(func))
            } else if self.realigns(func) && !frame[object].fixed {
                (if self.has_bp(func) { BP } else { SP }, frame.size)
            } else if self.has_fp(func) {
                (FP, self.varargs_size)
            } else {
                (SP, frame.size)
            };
        Place {
            object,
            base: Some(base),
            offset: frame[object].offset + frame.offset_adjustment + base_to_entry,
        }
    }

    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        let reach = opcodes::reach(&inst.opcode)
            .ok_or_else(|| Error::unsupported(format_args!("a frame index in {}", inst.opcode)))?;
        let displacement = inst.offset_at(site.operand + 1)?;
        // An ADDI needs no temporary: its own result can take the address.
        let result = (inst.opcode == "ADDI").then(|| inst.reg_at(0)).transpose()?.map(|(reg, _)| reg);
        let place = self.place_of(ed, site.object);
        let (base, offset) = (place.base.unwrap_or(SP), place.offset + displacement);
        ed.note_access(site.inst, place, displacement, Some(reach));

        let folds = reach.contains(offset) || result.is_none() && reach.contains(low_bits(offset));
        let folded = if folds { low_bits(offset) } else { 0 };
        let address = if folded == offset {
            Operand::read(base)
        } else {
            let address = result.map_or_else(|| ed.create_virtual(GPR, "the address"), Into::into);
            self.add(ed, &Spot::above(ed, site.inst, Role::Address), (address, base), offset - folded, 1)?;
            Operand::kill(address)
        };
        if result.is_some() && address.physical() == result && folded == 0 {
            ed.remove(site.inst);
        } else {
            ed.update(site.inst, |inst| {
                inst.operands[site.operand] = address;
                inst.operands[site.operand + 1] = Operand::Imm(folded);
            });
        }
        Ok(())
    }
}
