//! What a compile knows about an ARM function and `llc -run-pass` does not, where it changes the result.
//!
//! Usually regscope follows `llc -run-pass` and says so in a caveat. But llc cannot read back all the ARM
//! MIR that it prints. For such a file only the compile has an answer, so its state is rebuilt, as it is for any
//! file under `compile-state=kept`.

use super::registers::{ARGUMENTS, CPSR};
use super::subtarget::Mode;
use super::{Arm, STACK_ALIGN, WORD};
use crate::error::Result;
use crate::frame::lost_layout;
use crate::mir::yaml::Node;
use crate::mir::{Function, Inst, align_to};
use crate::targets::lists;
use crate::targets::local_block::{Addresses, SPILL_ALLOWANCE};

/// Whether llc's reader rejects the function: for a global in its pool, a carry that sets no flags, or
/// the size of an access.
pub(super) fn is_unreadable(func: &Function) -> Result<bool> {
    let is_symbolic = |entry: &Node| {
        entry.get("isTargetSpecific").is_true() || entry.get("value").text().starts_with("ptr @")
    };
    let lacks_flags = |inst: &Inst| {
        ["ADC", "SBC", "RSC"].iter().any(|stem| inst.opcode.trim_start_matches("t2").starts_with(stem))
            && !inst.physical_regs().any(|(reg, operand)| reg == CPSR && operand.is_def())
    };
    Ok(func.header.get("constants").items()?.iter().any(is_symbolic)
        || func.code.all_insts().any(|id| lacks_flags(&func.code[id]))
        || lost_layout::has_oversized_access(func))
}

impl Arm {
    pub(super) fn rebuild_lost_state(&mut self, func: &mut Function) {
        func.frame.follow_compile();
        let bytes = spilled_arguments(func);
        self.argument_area =
            if bytes % WORD == 0 && bytes / WORD <= ARGUMENTS.len() as i64 { bytes } else { 0 };
        self.follows_compile = true;
    }

    pub(super) fn lost_state(&self, func: &Function) -> Vec<String> {
        let fast_selector = (self.may_use_fast_selector && !self.has_fp(func)).then(|| {
            "MIR does not record the instruction selector. At `-O0` on Linux it is the fast one, which makes \
             ARM code keep a frame pointer."
                .into()
        });
        let results = self.plan.overlooked_results.map(|count| {
            format!(
                "MIR does not print that the result takes {count} of r0 to r3. A compile knows, and may push other \
                 low registers to carry r8 to r11."
            )
        });
        let area = argument_area(func).filter(|_| self.is(Mode::Thumb1) || !func.frame.saves.is_empty());
        let rebuildable =
            [area, self.argument_alignment(func), results].into_iter().filter(|_| !self.follows_compile);
        rebuildable.chain([self.order_of_locals(func), fast_selector]).flatten().collect()
    }

    /// Reading MIR raises the frame's alignment to that of its stack arguments, which a compile leaves out.
    fn argument_alignment(&self, func: &Function) -> Option<String> {
        let frame = &func.frame;
        let own = || frame.ids().filter(|&id| !frame[id].fixed && frame[id].is_on_stack());
        let align = frame.own_alignment()?;
        let is_leaf = !frame.adjusts_stack && !frame.has_variable_sized && !self.is_realigned(func);
        let has_aligned_argument = frame.objects().any(|object| object.fixed && object.align >= STACK_ALIGN);
        let used = own()
            .map(|id| &frame[id])
            .fold(spilled_arguments(func), |used, object| align_to(used + object.size, object.align));
        let unpadded = align_to(used, WORD);
        (is_leaf && has_aligned_argument && align < STACK_ALIGN && unpadded % STACK_ALIGN != 0).then(|| {
            format!(
                "Reading MIR counts a stack argument's alignment of 8 as the frame's, which pads the frame to {} \
                 bytes. A compile does not, and moves SP by 4 less.",
                frame.size
            )
        })
    }

    pub(super) fn order_of_locals(&self, func: &Function) -> Option<String> {
        let frame = &func.frame;
        let early_slots = frame.emergency_slots.iter().filter(|_| self.has_slots_near_fp(func));
        let above = frame.saves.iter().map(|save| &save.slot).chain(early_slots);
        let above = above.map(|&id| -frame[id].offset).fold(spilled_arguments(func), i64::max);
        let block = || lost_layout::local_block(func, above).filter(|_| self.may_have_far_locals(func));
        lost_layout::protector(func).or_else(block)
    }

    pub(super) fn may_have_far_locals(&self, func: &Function) -> bool {
        let shortest_reach = if self.is(Mode::Arm) { 255 } else { 1020 };
        func.frame.has_variable_sized || self.early_locals + SPILL_ALLOWANCE > shortest_reach
    }
}

/// Whether it is one of the loads and stores that may be given a base register, and has a local's address in its own.
pub(super) fn goes_through(inst: &Inst, addresses: &Addresses) -> bool {
    const OPCODES: &str = "LDRi12 LDRH LDRBi12 STRi12 STRH STRBi12 t2LDRi12 t2LDRi8 t2STRi12 t2STRi8 VLDRS VLDRD VSTRS \
        VSTRD tLDRi tSTRi";
    let is_based = |base| addresses.in_operand(base).is_some();
    inst.operands.get(1).is_some_and(is_based) && lists(OPCODES, &inst.opcode)
}

/// The bytes of register arguments that are stored just below those on the stack.
fn spilled_arguments(func: &Function) -> i64 {
    func.frame.objects().filter(|object| object.fixed).map(|object| -object.offset).fold(0, i64::max)
}

fn argument_area(func: &Function) -> Option<String> {
    let bytes = spilled_arguments(func);
    (bytes > 0).then(|| {
        format!(
            "MIR does not print the {bytes} bytes where variadic or `byval` register arguments are stored. A \
             compile lowers SP by that much before it pushes. Without that step, any push lands on those bytes."
        )
    })
}
