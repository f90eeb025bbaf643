//! What the calling convention demands at calls and returns.

use super::lanes::Mask;
use super::listing::Draft;
use super::machine::Machine;
use super::pairing::Pairing;
use super::value::{Node, Value};
use super::{Kind, Rule, Side};
use crate::Pass;
use crate::ids::InstId;
use crate::regs::Reg;

impl Machine<'_> {
    pub(super) fn check_call(&mut self, id: InstId) {
        self.check_mask(id);
        self.check_stack_at_call(id);
    }

    fn check_mask(&mut self, id: InstId) {
        if let Some(lanes) = &self.abi.lanes {
            self.check_read(id, lanes.mask);
        }
    }

    /// Whether a value is, or holds, what a register had on entry. A signature does not hide it.
    pub(super) fn is_from_entry(&mut self, reg: Reg, value: Value) -> bool {
        let (entry, value) = (self.on_entry(reg), self.values.unsigned(value));
        let pieces = self.values.pieces(value);
        self.values.agree_where_active(entry, value)
            || self.values.pieces(entry).iter().all(|piece| pieces.contains(piece))
    }

    /// Whether a register's way to its slot and back is one that the semantics leave unchecked.
    pub(super) fn is_opaque_save(&self, reg: Reg) -> bool {
        self.unchecked_units.overlaps(self.regs.units(reg))
    }

    pub(super) fn check_return(&mut self, id: InstId, pairing: &Pairing) {
        if self.semantics.special.stays(self.output.view(id)) {
            return self.report(Draft::new(Kind::WrongReturn).writer(id), |m| {
                format!(
                    "{} stands for the return but does not write PC, so the function runs on.",
                    m.output.quote(id)
                )
            });
        }
        if self.pass != Pass::PrologEpilog || self.abi.is_kernel || self.never_returns {
            return;
        } else if self.abi.return_restores || self.output.func.header.get("callsEHReturn").is_true() {
            return self.skip(Rule::Returns, "the return itself brings back SP and the caller's registers");
        }
        if self.abi.sp.is_none() && self.output.func.frame.saves.is_empty() {
            return self.skip(
                Rule::Returns,
                "with no semantics, the machine itself may save the caller's registers",
            );
        }
        self.check_mask(id);
        // With SP astray every restore fails, and that is no news.
        if !self.is_sp_back(id) {
            return;
        }
        self.check_link(id);
        let func = self.input.func;
        let results = pairing.operands.iter().filter(|(operand, _)| operand.reads()).map(|&(_, reg)| reg);
        let results = self.regs.units_of(results);
        let pointers =
            self.abi.pointers.iter().filter(|&&reg| func.is_reserved(reg) && self.abi.lanes.is_some());
        let preserved = self.abi.preserved.iter().filter(|_| !func.is_excused_from_saves);
        for &reg in pointers.chain(&self.abi.shadow_stack).chain(preserved) {
            // What the user reserves is the user's to change, and so is what the function returns.
            let is_ours =
                !func.is_reserved(reg) || self.is_pointer(reg) || self.abi.shadow_stack == Some(reg);
            let is_owed = is_ours && self.abi.sp != Some(reg) && !results.overlaps(self.regs.units(reg));
            if let Some(fault) = is_owed.then(|| self.loss_of(reg)).flatten() {
                self.report(
                    Draft::new(Kind::NotPreserved).register(reg).writer(self.last_writer(reg)).reader(id),
                    |m| {
                        format!(
                            "The caller relies on `{}`, but at {} {fault}.",
                            m.output.name(reg),
                            m.output.quote(id)
                        )
                    },
                );
            }
        }
        self.check_inactive_lanes(id);
    }

    fn loss_of(&mut self, reg: Reg) -> Option<String> {
        let (entry, have) = (self.on_entry(reg), self.get(Side::Output, reg));
        let saves = &self.output.func.frame.saves;
        // An instruction that is not understood may restore registers that it does not name.
        let may_be_back = self.state.is_murky
            && (saves.is_empty() || saves.iter().any(|save| self.regs.overlap(save.reg, reg)));
        if may_be_back || self.is_opaque_save(reg) && self.last_writer(reg).is_some() {
            return None;
        } else if !self.values.agree_where_active(entry, have) {
            return Some("it no longer has its value from entry".into());
        }
        let restore = self.output.inst(self.last_writer(reg)?);
        let is_alias = |other: Reg| self.regs.units(other) == self.regs.units(reg);
        let (loaded, _) =
            restore.physical_regs().find(|&(other, operand)| operand.is_def() && is_alias(other))?;
        let mut aliases =
            self.abi.kept.iter().copied().filter(|&other| other != loaded && is_alias(other)).peekable();
        let own = aliases.peek().and_then(|_| self.regs.size(loaded))?;
        let is_narrower = aliases.any(|other| self.regs.size(other).is_some_and(|size| size > own));
        is_narrower.then(|| format!("only the {own} bytes of `{}` are back", self.output.name(loaded)))
    }

    fn is_sp_back(&mut self, id: InstId) -> bool {
        let Some(sp) = self.abi.sp else { return true };
        let (entry, have) = (self.on_entry(sp), self.get(Side::Output, sp).plus(self.abi.return_pops));
        let distance = have.distance_from(entry);
        if self.values.agree_where_active(entry, have) {
            return true;
        } else if self.abi.pops_arguments && distance.is_some() {
            self.skip(
                Rule::Returns,
                "its convention has it pop its arguments, by an amount that MIR does not record",
            );
            return true;
        }
        self.report(
            Draft::new(Kind::StackPointer).register(sp).writer(self.last_writer(sp)).reader(id),
            |m| {
                let miss = match distance {
                    Some(distance) => format!("is off by {distance} from"),
                    None if m.values.is_framed(have) => {
                        "depends on the alignment or the vector length, and so is not always".into()
                    }
                    None => "is not".into(),
                };
                format!("At {}, `{}` {miss} where the caller left it.", m.output.quote(id), m.output.name(sp))
            },
        );
        false
    }

    fn check_link(&mut self, id: InstId) {
        let Some(link) = self.abi.link else { return };
        let (entry, have) = (self.on_entry(link), self.get(Side::Output, link));
        let draft = |kind| Draft::new(kind).register(link).writer(self.last_writer(link)).reader(id);
        let (unsigned, lost) = (draft(Kind::WrongReturn), draft(Kind::NotPreserved));
        if self.state.is_signed || matches!(self.values.bare(have), Some(Node::Signed(..))) {
            self.report(unsigned, |m| {
                format!(
                    "The return address is signed, but nothing has authenticated that signature by {}.",
                    m.output.quote(id)
                )
            });
        } else if !self.values.agree_where_active(entry, have) && !self.state.is_murky {
            self.report(lost, |m| {
                format!(
                    "At {}, `{}` no longer holds the caller's address, so the return goes elsewhere.",
                    m.output.quote(id),
                    m.output.name(link)
                )
            });
        }
    }

    /// A caller that runs on some lanes only keeps values in the others, in any vector register.
    fn check_inactive_lanes(&mut self, id: InstId) {
        let mut changed = Vec::new();
        for (cell, entry) in self.state.cells.iter().zip(&self.entry.cells) {
            let keeps = |value| {
                self.values.uniform(cell.have, Mask::Inactive) == self.values.uniform(value, Mask::Inactive)
            };
            if self.is_vector(cell.unit) && !keeps(cell.want) && !keeps(entry.have) {
                let written =
                    cell.writer.into_iter().flat_map(|writer| self.output.inst(writer).physical_regs());
                changed.extend(
                    written.map(|(reg, _)| reg).find(|&reg| self.regs.units(reg).contains(&cell.unit)),
                );
            }
        }
        changed.into_iter().for_each(|reg| self.report_inactive_lanes(id, reg));
    }
}
