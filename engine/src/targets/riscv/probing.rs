//! Lowers SP on RISC-V, with a store to each page on the way if the function asks for probes.

use super::RiscV;
use super::registers::{SP, ZERO, x};
use super::scaling::read_length;
use super::vector::REGISTER_BYTES;
use crate::edit::{Aim, Editor, Spot};
use crate::error::Result;
use crate::mir::{Inst, Offset};
use crate::regs::Reg;
use crate::targets::probes::Interval;
use crate::trace::Role;

const UNROLLED: i64 = 4;
/// A loop takes these without asking whether they are free.
const GOAL: Reg = x(6);
const STEP: Reg = x(7);

impl RiscV {
    /// `depth` is where the CFA will be from SP, if unwinders are to be told.
    pub(super) fn allocate(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        bytes: i64,
        depth: Option<i64>,
    ) -> Result<()> {
        let describe = |ed: &mut Editor, left: i64| {
            depth.inspect(|depth| self.cfi(ed, spot, format_args!("def_cfa_offset {}", depth - left)));
        };
        let Some(interval) = self.probes.filter(|interval| bytes > interval.0) else {
            self.move_sp(ed, spot, -bytes)?;
            describe(ed, 0);
            self.probe_before_alloca(ed, spot);
            return Ok(());
        };
        let descent = interval.descent(bytes, UNROLLED);
        if spot.role == Role::CallFrame {
            descent.require_no_loop()?;
        }
        if descent.looped != 0 {
            self.add(ed, spot, (GOAL.into(), SP), -descent.looped, self.subtarget.stack_align)?;
            let until = Inst::new("BNE").read(SP).read(GOAL);
            self.descend(ed, spot, interval, depth.map(|_| descent.looped), (None, until))?;
            if let [rest] = descent.steps[..] {
                self.move_sp(ed, spot, -rest)?;
                self.probe_before_alloca(ed, spot);
            }
            // LLVM leaves out what SP had come down by before.
            depth.inspect(|depth| describe(ed, *depth - bytes));
            return Ok(());
        }
        let mut left = bytes;
        for step in descent.steps {
            self.move_sp(ed, spot, -step)?;
            left -= step;
            if step == interval.0 {
                self.probe(ed, spot);
                describe(ed, left);
            } else {
                describe(ed, left);
                self.probe_before_alloca(ed, spot);
            }
        }
        Ok(())
    }

    pub(super) fn allocate_vectors(&self, ed: &mut Editor, spot: &Spot) -> Result<()> {
        let bytes = ed.frame.scalable.size;
        let Some(interval) = self.probes else { return self.move_sp(ed, spot, Offset::scalable(-bytes)) };
        ed.emit(spot, read_length(GOAL.into()));
        self.multiply(ed, spot, GOAL.into(), bytes / REGISTER_BYTES)?;
        let (count_down, until) = (lower(GOAL, STEP), Inst::new("BGE").read(GOAL).read(STEP));
        self.descend(ed, spot, interval, (!self.has_fp(ed)).then_some(-bytes), (Some(count_down), until))?;
        ed.emit(spot, lower(SP, GOAL));
        self.probe_before_alloca(ed, spot);
        Ok(())
    }

    /// The loop. While it runs, unwinders are told that the CFA is `from_goal` away.
    fn descend(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        interval: Interval,
        from_goal: Option<i64>,
        (count_down, branch): (Option<Inst>, Inst),
    ) -> Result<()> {
        from_goal.inspect(|offset| self.cfi(ed, spot, format_args!("def_cfa $x6, {offset}")));
        self.set(ed, spot, STEP.into(), interval.0)?;
        let body = |ed: &mut Editor| {
            ed.emit(spot, lower(SP, STEP));
            self.probe(ed, spot);
            ed.emit_all(spot, count_down);
        };
        let part = ed.loop_part(spot, body, branch, Aim::Start);
        ed.add_loop([part]);
        from_goal.inspect(|_| self.cfi(ed, spot, format_args!("def_cfa_register $x2")));
        Ok(())
    }

    /// Rounding SP down may take it past a page that `unprobed` bytes alone do not.
    pub(super) fn probe_after_realignment(&self, ed: &mut Editor, spot: &Spot, unprobed: i64) {
        let reach = unprobed + 1..=unprobed + ed.frame.max_align;
        if self.probes.is_some_and(|interval| reach.contains(&interval.0)) && ed.frame.scalable.size == 0 {
            self.probe(ed, spot);
        }
    }

    /// The code of a variable-sized object counts on SP's own page having been touched.
    fn probe_before_alloca(&self, ed: &mut Editor, spot: &Spot) {
        if self.probes.is_some() && ed.frame.has_variable_sized && ed.frame.follows_compile {
            self.probe(ed, spot);
        }
    }

    fn probe(&self, ed: &mut Editor, spot: &Spot) {
        ed.emit(spot, Inst::new(self.word().store).read(ZERO).read(SP).imm(0));
    }
}

fn lower(reg: Reg, by: Reg) -> Inst {
    Inst::new("SUB").def(reg).read(reg).read(by)
}
