//! Which of SP, FP and the base pointer a function has, and which of them addresses an object.

use super::Arm;
use super::opcodes::{FROM_SP, THUMB2_BELOW};
use super::registers::{BP, SP};
use super::subtarget::Mode;
use crate::edit::Place;
use crate::ids::ObjectId;
use crate::mir::Function;

/// From this size of locals, LLVM doubts that Thumb2 reaches them all below FP.
const LARGE_LOCALS: i64 = 128;

impl Arm {
    /// Outgoing arguments get no room in the frame if they would take half of what SP reaches.
    pub(super) fn moves_sp(&self, func: &Function) -> bool {
        let large = if self.is(Mode::Thumb1) { 510 } else { 2047 };
        func.frame.max_call_frame.unwrap_or(0) >= large || func.frame.has_variable_sized
    }

    pub(super) fn has_fp(&self, func: &Function) -> bool {
        self.forces_fp || self.is_realigned(func) || func.frame.has_variable_sized || func.frame.address_taken
    }

    /// FP stands in for an SP that moves, unless realignment or a lack of negative offsets prevents that.
    pub(super) fn has_bp(&self, func: &Function) -> bool {
        let fp_falls_short = match self.subtarget.mode {
            Mode::Arm => false,
            Mode::Thumb1 => true,
            Mode::Thumb2 => func.frame.has_variable_sized && self.early_locals >= LARGE_LOCALS,
        };
        self.moves_sp(func) && (fp_falls_short || self.is_realigned(func))
    }

    /// LLVM gives up on realigning if it finds only now that it would need r6 for that.
    pub(super) fn is_realigned(&self, func: &Function) -> bool {
        self.wants_realignment && (self.reserved_bp || !self.moves_sp(func))
    }

    /// Emergency slots go next to the register that will address them.
    pub(super) fn has_slots_near_fp(&self, func: &Function) -> bool {
        !self.is(Mode::Thumb1) && self.has_fp(func) && !self.is_realigned(func)
    }

    /// Where FP points, from SP on entry: at its own old value.
    pub(super) fn fp_offset(&self, func: &Function) -> i64 {
        let save = func.frame.saves.iter().find(|save| save.reg == self.subtarget.fp);
        save.map_or(0, |save| func.frame[save.slot].offset)
    }

    pub(super) fn place_of(&self, func: &Function, id: ObjectId, sp_adjust: i64) -> Place {
        let object = &func.frame[id];
        let (from_bp, from_fp) = (object.offset + func.frame.size, object.offset - self.fp_offset(func));
        let from_sp = from_bp + sp_adjust;
        let near_fp = self.is(Mode::Thumb2) && (-THUMB2_BELOW..0).contains(&from_fp);
        let takes_fp = match self.subtarget.mode {
            _ if object.fixed => true,
            _ if self.is_realigned(func) => false,
            _ if self.moves_sp(func) => near_fp || !self.has_bp(func),
            Mode::Arm => from_sp > from_fp.abs(),
            // What SP reaches with a 16-bit instruction stays with SP.
            Mode::Thumb1 | Mode::Thumb2 => near_fp && !FROM_SP.contains(from_sp),
        };
        let (base, offset) = if takes_fp && self.has_fp(func) {
            (self.subtarget.fp, from_fp)
        } else if self.has_bp(func) {
            (BP, from_bp)
        } else {
            (SP, from_sp)
        };
        Place::new(id, Some(base), offset)
    }
}
