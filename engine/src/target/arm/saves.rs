//! Chooses the callee saves and the emergency slots, which Thumb1 trades against each other.
//!
//! A far stack access needs a low register. One that is pushed although the function never uses it
//! is sure to be free, and costs no more than a slot. So slots only make up for what is lacking.

use super::registers::{ARGUMENTS, BP, FP, HIGH, LR, PUSHABLE, is_low, r};
use super::{Thumb1, WORD, size};
use crate::error::{Error, Result};
use crate::frame::layout;
use crate::frame::saves::Usage;
use crate::mir::Function;
use crate::regs::Reg;
use crate::trace::SlotPlan;

/// The most that one instruction moves SP by.
pub(super) const SP_STEP: i64 = 508;
/// LLVM's allowance for padding in its estimate.
const PADDING: i64 = 16;
/// The bytes that it takes loads and stores to cover, from SP and from a low register.
const SP_RANGE: i64 = 1024;
const LOW_RANGE: i64 = 128;
/// The saved FP and LR, which lie between FP and the arguments.
const FRAME_RECORD: i64 = 8;

pub(super) struct Plan {
    pub(super) saved: Vec<Reg>,
    /// Whether there is more to the frame than moving SP.
    pub(super) has_frame: bool,
    pub(super) slots: SlotPlan,
}

/// The saves so far.
struct Choice<'a> {
    func: &'a Function,
    usage: Usage,
    saved: Vec<Reg>,
    /// What could still be pushed, from LR down to r4.
    spare: Vec<Reg>,
    /// LLVM's count of the saves, in which a frame pointer that the body writes appears twice.
    count: usize,
    /// How many are low registers that the function leaves alone.
    idle: usize,
}

impl<'a> Choice<'a> {
    fn new(func: &'a Function, saved: Vec<Reg>) -> Self {
        let spare = PUSHABLE.into_iter().filter(|reg| !saved.contains(reg)).collect();
        Self { func, usage: Usage::of(func), count: saved.len(), saved, spare, idle: 0 }
    }

    fn has(&self, reg: Reg) -> bool {
        self.saved.contains(&reg)
    }

    fn push(&mut self, reg: Reg) {
        self.saved.push(reg);
        self.spare.retain(|&spare| spare != reg);
        self.count += 1;
    }

    fn note_if_idle(&mut self, reg: Reg) {
        let is_idle = is_low(reg) && !self.func.is_reserved(reg) && !self.usage.uses(self.func, reg);
        self.idle += usize::from(is_idle);
    }

    /// Pushes one more if the count is odd. It stays among the spares, so it may be counted again.
    fn even_out(&mut self, may_push_lr: bool) {
        let filler = self.spare.iter().copied().find(|&reg| may_push_lr || reg != LR);
        if let Some(reg) = filler.filter(|_| self.count % 2 == 1) {
            self.saved.push(reg);
            self.note_if_idle(reg);
        }
    }

    /// Pushes two more for the scavenger, or none: one would break SP's alignment.
    fn add_pair(&mut self) {
        let mut usable = self.spare.iter().rev().filter(|&&reg| is_low(reg) && !self.func.is_reserved(reg));
        if let (Some(&first), Some(&second)) = (usable.next(), usable.next()) {
            for reg in [first, second] {
                self.saved.push(reg);
                self.note_if_idle(reg);
            }
        }
    }
}

impl Thumb1 {
    pub(super) fn plan(&self, func: &Function, modified: Vec<Reg>) -> Result<Plan> {
        let objects = layout::estimate_size(func, self);
        let mut choice = Choice::new(func, self.required_saves(func, modified, objects)?);
        let far_branches = !choice.has(LR) && size::has_far_branches(func)?;

        let fixed = func.frame.objects().filter(|object| object.fixed);
        let arguments = fixed.map(|object| object.offset + object.size).fold(0, i64::max);
        let has_fp = self.has_fp(func);
        let estimate = objects + WORD * choice.count as i64 + PADDING + if has_fp { 0 } else { arguments };
        let limit = if self.has_bp(func) { LOW_RANGE } else { SP_RANGE };
        let far_accesses = estimate > limit || has_fp && arguments + FRAME_RECORD > LOW_RANGE;
        // Building an offset without a pool overwrites the flags, which a second register keeps.
        let keeps_flags = self.subtarget.constants_set_flags();
        let temporaries = if far_accesses { 1 + usize::from(keeps_flags) } else { 0 };

        let has_frame = far_accesses || far_branches || has_fp || choice.count > 0;
        if has_frame {
            self.complete(&mut choice, temporaries);
        }
        choice.saved.extend(far_branches.then_some(LR));
        let count = temporaries.saturating_sub(choice.idle);
        let decided_by_size = (count > 0) == (estimate > limit);
        let slots = SlotPlan { count, estimate, threshold: decided_by_size.then_some(limit + 1) };
        Ok(Plan { saved: choice.saved, has_frame, slots })
    }

    fn required_saves(&self, func: &Function, modified: Vec<Reg>, objects: i64) -> Result<Vec<Reg>> {
        let mut saved = if self.never_comes_back { Vec::new() } else { modified };
        if let Some(&reg) = saved.iter().find(|&&reg| reg > LR) {
            return Err(Error::unsupported(format_args!("saving ${} in Thumb1 code", func.regs().name(reg))));
        }
        let needs_scratch = func.frame.has_variable_sized || self.is_realigned(func) || objects > SP_STEP;
        saved.extend(needs_scratch.then_some(r(4)));
        saved.extend(self.has_bp(func).then_some(BP));
        saved.sort_unstable();
        saved.dedup();
        Ok(saved)
    }

    /// Adds the saves that make the frame cheaper or easier to work in.
    fn complete(&self, choice: &mut Choice<'_>, temporaries: usize) {
        if self.has_fp(choice.func) {
            choice.push(FP);
            if self.forces_fp && !choice.has(LR) {
                choice.push(LR);
            }
        }
        self.add_carriers(choice);
        if PUSHABLE.into_iter().any(|reg| choice.has(reg)) {
            // With LR pushed, the pop is also the return. Before a tail call it would be a detour.
            if !choice.has(LR) && !self.has_tail_call {
                choice.push(LR);
            }
            choice.even_out(!self.has_tail_call);
        }
        if choice.idle < temporaries {
            choice.add_pair();
        }
    }

    /// Pushes enough low registers to carry all the high ones in one more push.
    fn add_carriers(&self, choice: &mut Choice<'_>) {
        let free_arguments = ARGUMENTS.iter().filter(|reg| !self.arguments.contains(reg)).count();
        let lr_helps = free_arguments < ARGUMENTS.len() && !(self.reads_lr && self.arguments.contains(&LR));
        let can_carry = |reg: &Reg| match *reg {
            LR => lr_helps,
            FP => !self.has_fp(choice.func),
            _ => true,
        };
        let (pushed, unpushed): (Vec<Reg>, Vec<Reg>) =
            PUSHABLE.into_iter().filter(can_carry).partition(|&reg| choice.has(reg));
        let high = HIGH.into_iter().filter(|&reg| choice.has(reg)).count();
        for reg in unpushed.into_iter().take(high.saturating_sub(free_arguments + pushed.len())) {
            choice.push(reg);
            choice.note_if_idle(reg);
        }
    }
}
