//! Replaces an AArch64 frame index with a base register and an offset.
//!
//! The instruction keeps as much of the offset as it can encode. The rest is added to the base in a
//! virtual register, which is scavenged after the walk.

use super::AArch64;
use super::arithmetic::Addition;
use super::limits::LARGEST_FRAME;
use super::opcodes::{ADDITION, Form, UNSCALED};
use super::registers::{BP, FP, GPR64, SP};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::ids::ObjectId;
use crate::mir::{Function, Operand};
use crate::scavenger::FrameUse;
use crate::trace::{Reach, Role};

impl AArch64 {
    /// `lowest` is the most negative offset from FP that is worth having.
    pub(super) fn place_of(&self, func: &Function, object: ObjectId, lowest: i64) -> Place {
        let (frame, offset) = (&func.frame, func.frame[object].offset);
        let (from_fp, from_sp) = (offset + self.area.size - self.area.record, offset + frame.size);
        let uses_fp = if !self.has_fp || frame[object].fixed {
            self.has_fp
        } else if self.realigns {
            // Padding of unknown size lies between the saves and the locals.
            offset >= -self.area.size
        } else {
            let has_no_other_base = frame.has_variable_sized && !self.has_bp;
            from_fp >= 0 || has_no_other_base || from_fp >= lowest && from_sp > -from_fp
        };
        let (base, offset) = match (uses_fp, self.has_bp) {
            (true, _) => (FP, from_fp),
            (false, true) => (BP, from_sp),
            (false, false) => (SP, from_sp - self.red_zone(func).unwrap_or(0)),
        };
        Place { object, base: Some(base), offset }
    }

    pub(super) fn rewrite(&self, ed: &mut Editor, site: FrameUse) -> Result<()> {
        let inst = &ed.code[site.inst];
        let form = Form::of(&inst.opcode)
            .ok_or_else(|| Error::unsupported(format_args!("a frame index in {}", inst.opcode)))?;
        let displacement = match &form {
            Form::Bare => 0,
            Form::Addition { .. } => inst.offset_at(site.operand + 1)?,
            Form::Offset { reach, .. } => inst.offset_at(site.operand + 1)? * reach.multiple,
        };
        let place = self.place_of(ed, site.object, UNSCALED.min);
        let (base, offset) = (place.base.unwrap_or(SP), place.offset + displacement);
        if offset.abs() >= LARGEST_FRAME {
            return Err(Error::unsupported("an offset of 8 GiB or more on AArch64"));
        }
        let (reach, opcode): (Option<Reach>, _) = match form {
            Form::Addition { sets_flags } => {
                let (result, _) = inst.reg_at(0)?;
                ed.note_access(site.inst, place, displacement, Some(ADDITION));
                Addition::new(result, base, offset)
                    .setting_flags(sets_flags)
                    .emit(ed, &Spot::replacing(ed, site.inst));
                ed.remove(site.inst);
                return Ok(());
            }
            Form::Offset { reach, unscaled: Some(twin) } if offset < 0 || offset % reach.multiple != 0 => {
                (Some(UNSCALED), twin.into())
            }
            Form::Offset { reach, .. } => (Some(reach), inst.opcode.clone()),
            Form::Bare => (None, inst.opcode.clone()),
        };
        ed.note_access(site.inst, place, displacement, reach);

        let field = reach.map(|reach| offset.clamp(reach.min, reach.max) / reach.multiple);
        let rest = reach.zip(field).map(|(reach, field)| offset - field * reach.multiple);
        let address = if rest == Some(0) {
            Operand::read(base)
        } else {
            let address = ed.create_virtual(GPR64, "the address");
            Addition::new(address, base, rest.unwrap_or(offset))
                .emit(ed, &Spot::above(ed, site.inst, Role::Address));
            Operand::kill(address)
        };
        ed.update(site.inst, |inst| {
            inst.opcode = opcode;
            inst.operands[site.operand] = address;
            if let Some(field) = field {
                inst.operands[site.operand + 1] = Operand::Imm(field);
            }
        });
        Ok(())
    }
}
