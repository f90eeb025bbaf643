//! Lowers SP on AArch64, with a store to each page on the way if the function asks for probes.

use super::arithmetic::{self, Addition};
use super::registers::{FLAGS, SP, ZERO, x};
use super::{AArch64, STACK_ALIGN, Unwinding, scalable};
use crate::edit::{Aim, Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::unwind::cfi;
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Offset, Stage};
use crate::regs::Reg;
use crate::targets::probes::Interval;
use crate::trace::Role;

/// The bytes that a function may leave for its callees to probe.
const UNPROBED: i64 = 1024;
const UNROLLED: i64 = 4;
const NOT_EQUAL: i64 = 1;
const AT_MOST: i64 = 13;

/// One move of SP in a prologue.
pub(super) struct Allocation {
    pub(super) size: Offset,
    /// How far below the caller's SP it starts.
    pub(super) depth: Offset,
    /// SP is also rounded down to the frame's alignment.
    pub(super) rounds: bool,
    /// Another follows, which counts on SP's own page having been touched.
    pub(super) is_followed: bool,
}

impl AArch64 {
    pub(super) fn allocate(&self, ed: &mut Editor, spot: &Spot, allocation: Allocation) -> Result<()> {
        let Allocation { size, depth, rounds, is_followed } = allocation;
        let is_described = self.unwinding == Unwinding::AtAnyPoint && !self.has_fp;
        let most = scalable::at_most(size) + if rounds { ed.frame.max_align - STACK_ALIGN } else { 0 };
        let lower = |ed: &mut Editor, sum: Reg, result: Reg| {
            Addition::new(sum, SP, -size).described(is_described, depth).emit(ed, spot);
            let mask = arithmetic::mask(ed.frame.max_align);
            ed.emit_all(spot, rounds.then(|| Inst::new("ANDXri").def(result).kill(sum).imm(mask)));
        };
        match self.probes {
            _ if size == Offset::ZERO => {}
            Some(interval) if size.scalable == 0 && !rounds => {
                descend(ed, spot, interval, size.fixed, is_described.then_some(depth))?;
                ed.emit_all(spot, is_followed.then(probe));
            }
            Some(interval) if most > interval.0 => {
                let goal = scratch_register(ed, spot)?;
                lower(ed, goal, goal);
                descend_to(ed, spot, interval, goal);
                is_described.then(|| cfi(ed, spot, format_args!("def_cfa_register $wsp")));
            }
            probes => {
                // AND cannot read SP, so its new value passes through another register.
                let sum = if rounds { scratch_register(ed, spot)? } else { SP };
                lower(ed, sum, SP);
                ed.emit_all(spot, probes.filter(|_| is_followed || most > UNPROBED).map(|_| probe()));
            }
        }
        Ok(())
    }

    pub(super) fn allocate_for_call(&self, ed: &mut Editor, spot: &Spot, bytes: i64) -> Result<()> {
        let Some(interval) = self.probes.filter(|_| bytes >= UNPROBED) else {
            Addition::of_sp(-bytes).emit(ed, spot);
            return Ok(());
        };
        descend(ed, &spot.located(Default::default()).staged(Stage::Setup), interval, bytes, None)
    }
}

/// By a known amount. `depth` is given if each step is to be described.
fn descend(
    ed: &mut Editor,
    spot: &Spot,
    interval: Interval,
    bytes: i64,
    depth: Option<Offset>,
) -> Result<()> {
    let (descent, is_described) = (interval.descent(bytes, UNROLLED), depth.is_some());
    if spot.role == Role::CallFrame {
        descent.require_no_loop()?;
    }
    let mut depth = depth.unwrap_or_default();
    if descent.looped != 0 {
        let goal = scratch_register(ed, spot)?;
        Addition::new(goal, SP, -descent.looped).described(is_described, depth).emit(ed, spot);
        let body = |ed: &mut Editor| {
            Addition::of_sp(-interval.0).emit(ed, spot);
            ed.emit_all(spot, [probe(), compare_sp(goal)]);
        };
        let part = ed.loop_part(spot, body, branch_if(NOT_EQUAL), Aim::Start);
        ed.add_loop([part]);
        is_described.then(|| cfi(ed, spot, format_args!("def_cfa_register $wsp")));
        depth = depth + descent.looped;
    }
    for step in descent.steps {
        Addition::of_sp(-step).described(is_described, depth).emit(ed, spot);
        ed.emit_all(spot, (step == interval.0 || step > UNPROBED).then(probe));
        depth = depth + step;
    }
    Ok(())
}

/// To an address that only the running program knows. SP passes it, and then comes back up.
fn descend_to(ed: &mut Editor, spot: &Spot, interval: Interval, goal: Reg) {
    let step = |ed: &mut Editor| {
        Addition::of_sp(-interval.0).emit(ed, spot);
        ed.emit(spot, compare_sp(goal));
    };
    let test = ed.loop_part(spot, step, branch_if(AT_MOST), Aim::Exit);
    let body = ed.loop_part(spot, |ed| ed.emit_all(spot, [probe()]), Inst::new("B"), Aim::Start);
    ed.add_loop([test, body]);
    Addition::new(SP, goal, 0).emit(ed, spot);
    ed.emit(spot, Inst::new("LDRXui").def(ZERO).read(SP).imm(0));
}

fn probe() -> Inst {
    Inst::new("STRXui").read(ZERO).read(SP).imm(0)
}

fn compare_sp(other: Reg) -> Inst {
    const UNEXTENDED: i64 = 24;
    Inst::new("SUBSXrx64").def(ZERO).read(SP).read(other).imm(UNEXTENDED).implicit(FLAGS, Flags::DEF)
}

fn branch_if(condition: i64) -> Inst {
    Inst::new("Bcc").imm(condition).implicit(FLAGS, Flags::empty())
}

fn scratch_register(func: &Function, spot: &Spot) -> Result<Reg> {
    let block = func.code.block_at(spot.at);
    let live = liveness::live_in(func, block);
    let is_free = |reg: &Reg| {
        !func.is_reserved(*reg) && !func.callee_saved.contains(reg) && !live.overlaps(func.regs().units(*reg))
    };
    let free = [9].into_iter().chain(0..29).map(x).find(|reg| block == func.code.entry() || is_free(reg));
    free.ok_or_else(|| Error::undefined("the save point has a free register"))
}
