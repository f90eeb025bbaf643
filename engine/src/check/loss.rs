//! A read that finds another value than the input's, and who is to blame.

use super::lanes::Case;
use super::listing::Draft;
use super::machine::Machine;
use super::value::{Node, Value};
use super::{Kind, Side};
use crate::check::semantics::members;
use crate::ids::InstId;
use crate::mir::LiveIn;
use crate::regs::{Reg, Unit};

impl Machine<'_> {
    pub(super) fn disagreement(&self, reg: Reg) -> Option<(Unit, Case)> {
        let cells = self.regs.units(reg).iter().filter_map(|&unit| self.state.cell(unit));
        let differing = cells.filter(|cell| cell.want != cell.have);
        let found =
            differing.filter_map(|cell| Some((cell.unit, self.values.difference(cell.want, cell.have)?)));
        found.min_by_key(|(_, case)| !case.active)
    }

    pub(super) fn check_read(&mut self, reader: InstId, whole: Reg) {
        if self.disagreement(whole).is_none() {
            return self.check_blind_write(reader, whole);
        }
        for reg in members(self.regs, whole) {
            let Some((unit, case)) = self.disagreement(reg) else { continue };
            let want = self.unit(Side::Input, unit);
            match self
                .last_writer(reg)
                .filter(|&writer| self.is_left_undefined(unit, writer, reader, reg != whole))
            {
                Some(writer) if case.active => self.report_undefined_part(writer, reader, reg),
                _ => self.report_loss(reader, reg, self.values.at(want, case), case),
            }
            // One fault is reported once, not at every later read.
            for &unit in self.regs.units(reg) {
                self.state.cell_mut(unit).into_iter().for_each(|cell| cell.have = cell.want);
            }
        }
    }

    /// Whatever an instruction does, it cannot make one of the input's values from nothing.
    fn check_blind_write(&mut self, reader: InstId, reg: Reg) {
        let Some(writer) = self.last_writer(reg).filter(|writer| self.history.blind.contains(writer)) else {
            return;
        };
        let want = self.get(Side::Input, reg);
        let is_own = self
            .values
            .pieces(want)
            .iter()
            .all(|&piece| matches!(self.values.bare(piece), Some(Node::Entry(_) | Node::Written(..))));
        let is_ordinary = !self.input.func.is_reserved(reg)
            && !self.is_pointer(reg)
            && !self.abi.kept.contains(&reg)
            && self.regs.size(reg).is_some();
        if is_own && is_ordinary && self.get(Side::Output, reg) == Value::UNKNOWN {
            self.history.destroyed.insert(want, writer);
            self.report_loss(reader, reg, want, Case::FIRST);
        }
    }

    /// Valid MIR may use a tuple that is only partly defined. Then nothing but the live-in lists says
    /// which part has no value, and they are not believed.
    fn is_left_undefined(&self, unit: Unit, writer: InstId, reader: InstId, reads_tuple: bool) -> bool {
        let (func, block) = (self.output.func, self.output.func.code.block_of(writer));
        let is_local = block == self.output.func.code.block_of(reader) && writer < reader;
        let live_outs = func.code[block].successors.iter().flat_map(|&next| &func.code[next].live_ins);
        let mut naming = live_outs.filter(|live_in| self.regs.units(live_in.reg).contains(&unit)).peekable();
        let lists_it = |live_in: &LiveIn| live_in.units(self.regs).any(|other| other == unit);
        !is_local && (reads_tuple || naming.peek().is_some()) && !naming.any(lists_it)
    }

    fn report_undefined_part(&mut self, writer: InstId, reader: InstId, reg: Reg) {
        let draft = Draft::new(Kind::Overwritten).unverified().register(reg).writer(writer).reader(reader);
        self.report(draft, |m| {
            format!(
                "{} takes `{}`, part of a tuple that the live-in lists leave undefined there, and {} may read it. \
                 That is harmless if the lists are right.",
                m.output.quote(writer),
                m.output.name(reg),
                m.output.quote(reader)
            )
        });
    }

    fn report_loss(&mut self, reader: InstId, reg: Reg, want: Value, case: Case) {
        let last = self.last_writer(reg);
        let draft = |kind| Draft::new(kind).register(reg).reader(reader);
        let (culprit, mask) = (self.history.culprits.get(&want).copied(), self.mask_name());
        let masks = culprit.and_then(|id| Some((id, *self.history.mismatched_reloads.get(&id)?)));
        if let Some((reload, (saved, reloaded))) = masks.filter(|_| case.active) {
            return self.report(draft(Kind::LostLanes).writer(reload), |m| {
                format!(
                    "Some threads lose their `{}`: it is saved while {mask} is {}, but reloaded when {mask} is {}, \
                     so the threads that were not saved get whatever the slot held. The fault is in where the \
                     reload goes, and is separate from which register was chosen.",
                    m.output.name(reg),
                    saved.describe(),
                    reloaded.describe(),
                )
            });
        }
        if !case.active {
            return self.report_inactive_lanes(reader, reg);
        }
        let destroyer = culprit.or(self.history.destroyed.get(&want).copied());
        self.report(draft(Kind::Overwritten).writer(destroyer.or(last)), |m| {
            let (name, reader) = (m.output.name(reg), m.output.quote(reader));
            let writes_it = |id| m.output.inst(id).physical_regs().any(|(other, operand)| operand.is_def() && m.regs.overlap(other, reg));
            match (destroyer, last) {
                (Some(id), _) if writes_it(id) => {
                    format!("{} overwrites `{name}`, and its value is not back when {reader} reads it.", m.output.quote(id))
                }
                (Some(id), _) => format!(
                    "{} overwrites the copy of `{name}` that was put aside, so {reader} reads something else.",
                    m.output.quote(id)
                ),
                (None, Some(id)) => format!(
                    "{} leaves another value in `{name}` than the input has there when {reader} reads it.",
                    m.output.quote(id)
                ),
                (None, None) => format!("Nothing gives `{name}` the value that the input has there when {reader} reads it."),
            }
        });
    }

    pub(super) fn report_inactive_lanes(&mut self, reader: InstId, reg: Reg) {
        let draft =
            Draft::new(Kind::InactiveLanes).register(reg).writer(self.last_writer(reg)).reader(reader);
        self.report(draft, |m| {
            format!(
                "`{}` has changed in lanes that {} has switched off. That matters only if those threads need it later.",
                m.output.name(reg),
                m.mask_name()
            )
        });
    }
}
