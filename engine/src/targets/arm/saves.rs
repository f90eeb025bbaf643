//! Chooses the callee saves and the emergency slots, which ARM trades against each other.
//!
//! A far stack access needs a register. One that is pushed although the function never uses it is
//! sure to be free, and costs no more than a slot. So slots only make up for what is lacking.

use super::registers::{self, ARGUMENTS, BP, HIGH, LR, PUSHABLE, is_core, is_low, r};
use super::subtarget::Mode;
use super::{Arm, WORD, thumb1, wide};
use crate::error::{Error, Result};
use crate::frame::layout;
use crate::frame::saves::Usage;
use crate::mir::{Function, Inst, Traits};
use crate::regs::Reg;
use crate::trace::SlotPlan;

/// LLVM's allowance for padding in its estimate.
const PADDING: i64 = 16;
/// The bytes that it takes Thumb1's loads and stores to cover, from SP and from a low register.
const SP_RANGE: i64 = 1024;
const LOW_RANGE: i64 = 128;

#[derive(Default)]
pub(super) struct Plan {
    /// Whether there is more to the frame than moving SP.
    pub(super) has_frame: bool,
    pub(super) signs: bool,
    pub(super) slots: SlotPlan,
    /// The idle save that takes the place of a slot.
    pub(super) stand_in: Option<Reg>,
    /// How many of r0 to r3 the result takes, if knowing that would have changed the saves.
    pub(super) overlooked_results: Option<usize>,
}

/// The saves so far.
struct Choice<'a> {
    arm: &'a Arm,
    func: &'a Function,
    usage: Usage,
    saved: Vec<Reg>,
    /// What could still go into the first push and into the second, from the top of the frame down.
    spare: Vec<Reg>,
    second_spare: Vec<Reg>,
    /// Whether there is a first push. LLVM overlooks one that is only there for r11 as FP.
    has_first_push: bool,
    /// LLVM's count of the core saves, in which a frame pointer that the body writes appears twice.
    count: usize,
    /// Those that could serve as temporaries, because the function leaves them alone.
    idle: Vec<Reg>,
}

impl<'a> Choice<'a> {
    fn new(arm: &'a Arm, func: &'a Function, saved: Vec<Reg>) -> Self {
        let unsaved = func.callee_saved.iter().filter(|&&reg| is_core(reg) && !saved.contains(&reg));
        let (spare, second_spare) = unsaved.partition(|&&reg| arm.is_in_first_push(reg));
        Self {
            arm,
            func,
            usage: Usage::of(func),
            spare,
            second_spare,
            has_first_push: saved.iter().any(|&reg| arm.is_in_first_push(reg)),
            count: saved.iter().filter(|&&reg| is_core(reg)).count(),
            saved,
            idle: Vec::new(),
        }
    }

    fn has(&self, reg: Reg) -> bool {
        self.saved.contains(&reg)
    }

    fn push(&mut self, reg: Reg) {
        self.saved.push(reg);
        self.spare.retain(|&spare| spare != reg);
        self.count += 1;
    }

    fn can_hold_address(&self, reg: Reg) -> bool {
        !self.func.is_reserved(reg) && (is_low(reg) || !self.arm.is(Mode::Thumb1))
    }

    fn note_if_idle(&mut self, reg: Reg) {
        if self.can_hold_address(reg) && !self.usage.uses(self.func, reg) {
            self.idle.push(reg);
        }
    }

    /// Pushes one more if the count is odd. It stays among the spares, so it may be counted again.
    fn even_out(&mut self, may_push_lr: bool) {
        let is_cheap = |reg: &&Reg| self.arm.is(Mode::Arm) || is_low(**reg) || **reg == LR && may_push_lr;
        let filler = if self.has_first_push && !self.spare.is_empty() {
            self.spare.iter().find(is_cheap)
        } else {
            self.second_spare.first().filter(|_| !self.arm.is(Mode::Thumb1))
        };
        if let Some(&reg) = filler.filter(|_| self.count % 2 == 1) {
            self.saved.push(reg);
            self.note_if_idle(reg);
        }
    }

    /// Pushes two more for the scavenger, or none: one would break SP's alignment.
    fn add_pair(&mut self) {
        let spares = self.spare.iter().rev().chain(self.second_spare.iter().rev());
        let mut usable = spares.filter(|&&reg| self.can_hold_address(reg));
        if let (Some(&first), Some(&second)) = (usable.next(), usable.next()) {
            for reg in [first, second] {
                self.saved.push(reg);
                self.note_if_idle(reg);
            }
        }
    }
}

impl Arm {
    pub(super) fn is_in_first_push(&self, reg: Reg) -> bool {
        is_core(reg) && (!self.splits_push || is_low(reg) || reg == LR)
    }

    pub(super) fn choose(&self, func: &Function, modified: Vec<Reg>) -> Result<(Vec<Reg>, Plan)> {
        let objects = layout::estimate_size(func, self);
        let mut choice = Choice::new(self, func, self.required_saves(func, modified, objects)?);
        let far_branches = self.is(Mode::Thumb1) && !choice.has(LR) && thumb1::has_far_branches(func)?;

        let fixed = func.frame.objects().filter(|object| object.fixed);
        let arguments = fixed.map(|object| object.offset + object.size).fold(0, i64::max);
        let saves: i64 = choice.saved.iter().copied().map(registers::size).sum();
        let has_fp = self.has_fp(func);
        let estimate = objects + saves + PADDING + if has_fp { 0 } else { arguments };
        let (limit, far_anyway) = self.limits(func, arguments)?;
        let far_accesses = estimate > limit || far_anyway;
        // Building an offset without a pool overwrites the flags, which a second register keeps.
        let keeps_flags = self.subtarget.constants_set_flags();
        let temporaries = if far_accesses { 1 + usize::from(keeps_flags) } else { 0 };

        let has_frame = far_accesses || far_branches || has_fp || saves > 0 || self.guards.need_a_frame();
        // MIR does not say how many registers the result takes, so `llc -run-pass` counts none.
        let results = result_count(func);
        let overlooked_results =
            (self.carriers(&choice, 0) != self.carriers(&choice, results)).then_some(results);
        if has_frame {
            self.complete(&mut choice, temporaries, if self.follows_compile { results } else { 0 });
        }
        choice.saved.extend(far_branches.then_some(LR));
        let count = temporaries.saturating_sub(choice.idle.len());
        let stand_in = choice.idle.first().copied().filter(|_| far_accesses && count == 0);
        let decided_by_size = (count > 0) == (estimate > limit);
        let slots = SlotPlan { count, estimate, threshold: decided_by_size.then_some(limit + 1) };
        let signs = self.guards.sign(&choice.saved);
        Ok((choice.saved, Plan { has_frame, signs, slots, stand_in, overlooked_results }))
    }

    /// The largest frame whose accesses all fit, and whether one may need a register whatever the size.
    fn limits(&self, func: &Function, arguments: i64) -> Result<(i64, bool)> {
        let is_far_from_fp =
            |saves: i64, limit| self.has_fp(func) && arguments + self.argument_area + saves * WORD > limit;
        if self.is(Mode::Thumb1) {
            return Ok((if self.has_bp(func) { LOW_RANGE } else { SP_RANGE }, is_far_from_fp(2, LOW_RANGE)));
        }
        let (limit, shuns_sp) = wide::shortest_reach(func, self.subtarget.mode)?;
        let sp_drifts = self.moves_sp(func) && (func.frame.has_variable_sized || func.frame.adjusts_stack);
        Ok((limit, shuns_sp || sp_drifts && !self.has_bp(func) || is_far_from_fp(8, limit)))
    }

    fn required_saves(&self, func: &Function, modified: Vec<Reg>, objects: i64) -> Result<Vec<Reg>> {
        let mut saved = if self.never_comes_back { Vec::new() } else { modified };
        if let Some(&reg) = saved.iter().find(|&&reg| self.is(Mode::Thumb1) && !is_core(reg)) {
            return Err(Error::unsupported(format_args!("saving ${} in Thumb1 code", func.regs().name(reg))));
        }
        // Thumb code realigns SP, and restores it from FP, by way of r4.
        let needs_scratch = !self.is(Mode::Arm) && (func.frame.has_variable_sized || self.is_realigned(func))
            || self.is(Mode::Thumb1) && objects > thumb1::SP_STEP;
        saved.extend(needs_scratch.then_some(r(4)));
        saved.extend((self.is(Mode::Thumb1) && self.argument_area > 0).then_some(LR));
        saved.extend(self.has_bp(func).then_some(BP));
        saved.sort();
        saved.dedup();
        Ok(saved)
    }

    /// Adds the saves that make the frame cheaper or easier to work in.
    fn complete(&self, choice: &mut Choice<'_>, temporaries: usize, results: usize) {
        if self.has_fp(choice.func) {
            choice.push(self.subtarget.fp);
            choice.has_first_push |= is_low(self.subtarget.fp);
            if (self.forces_fp || self.subtarget.chains_frames) && !choice.has(LR) {
                choice.push(LR);
            }
        }
        for reg in self.carriers(choice, results) {
            choice.push(reg);
            // LLVM counts on a carrier even if it is reserved.
            choice.idle.extend(Some(reg).filter(|&reg| is_low(reg) && !choice.usage.uses(choice.func, reg)));
            choice.has_first_push = true;
        }
        // With LR pushed, the pop is also the return. Before a Thumb1 tail call it would be a detour.
        let may_push_lr = !(self.is(Mode::Thumb1) && self.has_tail_call);
        if choice.has_first_push && !choice.has(LR) && may_push_lr {
            choice.push(LR);
            choice.note_if_idle(LR);
        }
        choice.even_out(may_push_lr);
        if choice.idle.len() < temporaries {
            choice.add_pair();
        }
    }

    /// The further pushes that it takes to carry all of Thumb1's high registers in one more.
    fn carriers(&self, choice: &Choice<'_>, results: usize) -> Vec<Reg> {
        let arguments = ARGUMENTS.iter().filter(|reg| self.arguments.contains(reg)).count();
        // LR can carry a register in, but not out.
        let lr_helps = arguments > results && !(self.reads_lr && self.arguments.contains(&LR));
        let can_carry = |&reg: &Reg| match reg {
            LR => lr_helps,
            _ => reg != self.subtarget.fp || !self.has_fp(choice.func),
        };
        let (pushed, unpushed): (Vec<Reg>, Vec<Reg>) =
            PUSHABLE.into_iter().filter(can_carry).partition(|&reg| choice.has(reg));
        let high = HIGH.into_iter().filter(|&reg| self.is(Mode::Thumb1) && choice.has(reg)).count();
        let free = ARGUMENTS.len().saturating_sub(arguments.max(results)) + pushed.len();
        unpushed.into_iter().take(high.saturating_sub(free)).collect()
    }
}

/// How many of r0 to r3 hold the function's result.
fn result_count(func: &Function) -> usize {
    let insts = func.code.all_insts().map(|id| &func.code[id]);
    let returns = insts.filter(|inst| inst.is(Traits::RETURN) && !inst.is(Traits::CALL));
    let results = |inst: &Inst| inst.physical_regs().filter(|(reg, _)| ARGUMENTS.contains(reg)).count();
    returns.map(results).max().unwrap_or(0)
}
