//! Replaces a RISC-V frame index with a base register and a 12-bit offset.
//!
//! What does not fit is added to the base in a virtual register, which is scavenged after the walk.

use super::arithmetic::low_bits;
use super::registers::{BP, FP, GPR, SP};
use super::{RiscV, opcodes, segments, vector};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::ids::ObjectId;
use crate::mir::{Function, Offset, Operand};
use crate::scavenger::FrameUse;
use crate::trace::{Reach, Role};

impl RiscV {
    pub(super) fn place_of(&self, func: &Function, object: ObjectId) -> Place {
        let (frame, own) = (&func.frame, &func.frame[object]);
        let (size, vectors) = (frame.size, frame.scalable.size);
        let is_save = own.is_on_stack() && frame.saves.iter().any(|save| save.slot == object);
        let base = match self.realigns(func) && !own.fixed {
            _ if is_save && !own.fixed => SP,
            true if self.has_bp(func) => BP,
            false if self.has_fp(func) => FP,
            _ => SP,
        };
        let fixed = own.offset + frame.offset_adjustment;
        let offset = match (base, own.is_scalable()) {
            (FP, true) => Offset::new(self.varargs_size - size, own.offset),
            (FP, false) => (fixed + self.varargs_size).into(),
            (_, true) => Offset::new(self.below_vectors(func), vectors + own.offset),
            _ if own.fixed => Offset::new(fixed + self.padded_size(func), vectors),
            _ if is_save => (fixed + self.first_adjustment(func)).into(),
            _ => (fixed + size).into(),
        };
        Place::new(object, Some(base), offset)
    }

    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        let reach = opcodes::reach(&inst.opcode);
        if reach.is_none() && !vector::takes_bare_address(&inst.opcode) {
            return Err(Error::unsupported(format_args!("a frame index in {}", inst.opcode)));
        }
        let displacement = reach.map_or(Ok(0), |_| inst.offset_at(site.operand + 1))?;
        // An ADDI needs no temporary: its own result can take the address.
        let result = (inst.opcode == "ADDI").then(|| inst.reg_at(0)).transpose()?.map(|(reg, _)| reg);
        let place = self.place_of(ed, site.object);
        let (base, offset) = (place.base.unwrap_or(SP), place.whole_offset() + displacement);
        // With no field, only the base itself is in reach.
        ed.note_access(site.inst, place, displacement, reach.or(Some(Reach::unsigned(0))));

        let low = low_bits(offset.fixed);
        let folds = |reach: &Reach| reach.contains(offset.fixed) || result.is_none() && reach.contains(low);
        let folded = reach.filter(folds).map_or(0, |_| low);
        let address = if offset == folded.into() {
            Operand::read(base)
        } else {
            let address = result.map_or_else(|| ed.create_virtual(GPR, "the address"), Into::into);
            self.add(ed, &Spot::above(ed, site.inst, Role::Address), (address, base), offset - folded, 1)?;
            Operand::kill(address)
        };
        if segments::moves_tuple(&ed.code[site.inst].opcode) {
            return self.split_tuple(ed, site.inst, address);
        }
        if result.is_some() && address.physical() == result && folded == 0 {
            ed.remove(site.inst);
        } else {
            ed.update(site.inst, |inst| {
                inst.operands[site.operand] = address;
                if reach.is_some() {
                    inst.operands[site.operand + 1] = Operand::Imm(folded);
                }
            });
        }
        Ok(())
    }
}
