//! An instruction of the input as it runs in the output: what it must find, and what it leaves.

use super::execute::Step;
use super::lanes::Mask;
use super::listing::Draft;
use super::machine::Machine;
use super::pairing::Pairing;
use super::value::{Node, Value};
use super::{Kind, Side};
use crate::check::semantics::{Effect, Term};
use crate::ids::InstId;
use crate::mir::{Flags, RegOperand, Register, Traits, VirtualId};
use crate::regs::{Reg, UnitSet};

impl Machine<'_> {
    pub(super) fn run_original(&mut self, before: InstId, id: InstId, pairing: &Pairing) {
        let inst = self.input.inst(before);
        if pairing.is_folded {
            self.run_inserted(id, &|_| false, &UnitSet::default());
        } else if self.run_on_both(before, id) {
            return;
        }
        self.check_address(before, id, pairing);
        self.check_early_clobbers(id, pairing);
        for &(operand, reg) in &pairing.operands {
            match operand.reg {
                Register::Virtual(name) => self.check_virtual(id, name, operand, reg),
                _ if self.must_agree(operand, reg, inst.is(Traits::RETURN)) => self.check_read(id, reg),
                _ => {}
            }
        }
        if inst.is(Traits::RETURN) {
            self.check_return(id, pairing);
        } else if inst.is(Traits::CALL) {
            self.check_call(id);
        }
        self.write_results(before, id, pairing);
    }

    /// Constants and single lanes are followed exactly, on both sides. An inserted constant can be
    /// the very image of the input's, and the prologue shares registers with the input lane by lane.
    fn run_on_both(&mut self, before: InstId, id: InstId) -> bool {
        let Some(effects) = self.semantics.effects(self.input.view(before)) else { return false };
        let inst = self.input.inst(before);
        let is_exact = match effects[..] {
            [Effect::SetLane(..)] | [Effect::Set(_, Term::Lane(..))] => true,
            [Effect::Set(reg, Term::Const(_))] => {
                self.abi.lanes.is_none()
                    && !self.is_pointer(reg)
                    && inst.regs().filter(|other| other.is_def()).count() == 1
            }
            _ => false,
        };
        if is_exact && inst.bundle.is_empty() {
            self.execute(&effects, Step { side: Side::Input, id: before, mask: Mask::Active }, &|_| false);
            self.execute(&effects, Step { side: Side::Output, id, mask: Mask::Active }, &|_| false);
        }
        is_exact && inst.bundle.is_empty()
    }

    /// The frame's pointers are the pass's to set, and so is what a return finds in a saved register.
    fn must_agree(&mut self, operand: RegOperand, reg: Reg, is_return: bool) -> bool {
        let func = self.input.func;
        let is_set_up =
            self.abi.is_kernel && self.abi.scratch.iter().any(|&other| self.regs.overlap(other, reg));
        let is_frame_pointer =
            Some(reg) == self.abi.sp || self.is_pointer(reg) && self.points_into_frame(reg);
        let is_restored = is_return
            && self.regs.units_of(func.callee_saved.iter().copied()).covers(self.regs.units(reg))
            && self.get(Side::Output, reg) == self.on_entry(reg);
        operand.reads() && !(is_set_up || is_frame_pointer || is_restored)
    }

    fn points_into_frame(&mut self, reg: Reg) -> bool {
        let value = self.get(Side::Output, reg);
        let address = self.address_in(value);
        self.input.func.is_reserved(reg) && self.layout.offset_of(address).is_some()
    }

    pub(super) fn reads_agree(&mut self, pairing: &Pairing) -> bool {
        let mut physical = pairing.operands.iter().filter(|(operand, _)| operand.physical().is_some());
        physical
            .all(|&(operand, reg)| self.disagreement(reg).is_none() || !self.must_agree(operand, reg, false))
    }

    fn check_virtual(&mut self, id: InstId, name: VirtualId, operand: RegOperand, reg: Reg) {
        let func = self.input.func;
        let virtual_reg = func.virtual_reg(name);
        let reserved = func.reserved.reasons().iter().find(|&&(other, _)| self.regs.overlap(other, reg));
        let class =
            virtual_reg.class.map(|class| self.regs.class(class)).filter(|class| !class.order.contains(&reg));
        if operand.is_def() && (reserved.is_some() || class.is_some()) {
            self.report(Draft::new(Kind::ForbiddenRegister).register(reg).writer(id), |m| {
                let fault = match reserved {
                    Some(&(other, why)) if other == reg => format!("is reserved {why}"),
                    Some(&(other, why)) => format!("contains `{}`, reserved {why}", m.output.name(other)),
                    None => format!("is not in the class {}", class.map_or("", |class| class.name)),
                };
                format!("`%{}` is given `{}`, which {fault}.", virtual_reg.name, m.output.name(reg))
            });
        }
        if !operand.reads() {
            return;
        }
        let have = self.get(Side::Output, reg);
        let draft = Draft::new(Kind::Overwritten).register(reg).writer(self.last_writer(reg)).reader(id);
        match self.virtuals.get(&name) {
            Some(&want) if self.values.agree_where_active(want, have) => {}
            Some(_) => self.report(draft, |m| {
                format!(
                    "`{}` does not hold `%{}` when {} reads it.",
                    m.output.name(reg),
                    virtual_reg.name,
                    m.output.quote(id)
                )
            }),
            None => self.report(Draft::new(Kind::Unmatched).reader(id), |_| {
                format!("`%{}` is read in a block that has not defined it.", virtual_reg.name)
            }),
        }
    }

    /// An inserted instruction may write no reserved register but those that are there for it.
    pub(super) fn check_temporary(&mut self, id: InstId, reg: Reg) {
        let reserved = &self.input.func.reserved;
        if !reserved.units().overlaps(self.regs.units(reg)) {
            return;
        }
        let is_lent =
            self.is_pointer(reg) || self.abi.scratch.iter().any(|&other| self.regs.overlap(other, reg));
        // An epilogue may give one back that the prologue saved along with others.
        let is_restored = self.output.func.frame.saves.iter().any(|save| save.reg == reg)
            && self.get(Side::Output, reg) == self.on_entry(reg);
        let (reserved, is_lent) = (
            &self.input.func.reserved,
            is_lent || is_restored || self.semantics.is_set_aside(self.input.func, reg),
        );
        let reason = reserved.reasons().iter().find(|&&(other, _)| !is_lent && self.regs.overlap(other, reg));
        if let Some(&(_, why)) = reason {
            self.report(Draft::new(Kind::ForbiddenRegister).register(reg).writer(id), |m| {
                format!("{} writes `{}`, which is reserved {why}.", m.output.quote(id), m.output.name(reg))
            });
        }
    }

    /// The first address that is not the input's, as the input's and the output's.
    pub(super) fn wrong_address(
        &mut self,
        before: InstId,
        id: InstId,
        pairing: &Pairing,
    ) -> Option<(usize, Value, Value)> {
        pairing.addresses.iter().enumerate().find_map(|(at, (old, new))| {
            let want = self.evaluate(old, Step { side: Side::Input, id: before, mask: Mask::Active });
            let have = self.evaluate(new, Step { side: Side::Output, id, mask: Mask::Active });
            let case = self.values.difference(want, have).filter(|case| case.active)?;
            Some((at, self.values.at(want, case), self.values.at(have, case)))
        })
    }

    pub(super) fn check_range(&mut self, id: InstId) {
        if !self.semantics.fits(self.output.view(id)) {
            self.report(Draft::new(Kind::OutOfRange).writer(id), |m| {
                format!("{} has an offset that its encoding cannot hold.", m.output.quote(id))
            });
        }
    }

    fn check_address(&mut self, before: InstId, id: InstId, pairing: &Pairing) {
        if !pairing.addresses.is_empty() {
            self.check_range(id);
        }
        let Some((at, want, have)) = self.wrong_address(before, id, pairing) else { return };
        let regs = pairing.address_regs.iter().copied();
        let reg = regs.max_by_key(|&reg| self.last_writer(reg));
        let draft =
            Draft::new(Kind::WrongAddress).register(reg).writer(reg.and_then(|reg| self.last_writer(reg)));
        self.report(draft.reader(id), |m| {
            let mut objects = m.input.inst(before).members().flat_map(|inst| inst.frame_operands());
            let object =
                objects.nth(at).map(|(_, object)| m.input.func.frame[object].to_string()).unwrap_or_default();
            let miss = match have.distance_from(want) {
                Some(bytes) if bytes < 0 => format!("is {} bytes too low", bytes.unsigned_abs()),
                Some(bytes) => format!("is {bytes} bytes too high"),
                None => match reg.and_then(|reg| Some((reg, m.last_writer(reg)?))) {
                    Some((reg, writer)) => {
                        format!(
                            "comes from `{}`, where {} has left something else",
                            m.output.name(reg),
                            m.output.quote(writer)
                        )
                    }
                    None => "is made from the wrong value".into(),
                },
            };
            format!("{} should address `{object}`, but its address {miss}.", m.output.quote(id))
        });
    }

    fn check_early_clobbers(&mut self, id: InstId, pairing: &Pairing) {
        let early = pairing
            .operands
            .iter()
            .filter(|(operand, _)| operand.flags.contains(Flags::EARLY_CLOBBER | Flags::DEF));
        for &(result, written) in early {
            let is_chosen = |read: &RegOperand| {
                read.reg != result.reg && (read.physical().is_none() || result.physical().is_none())
            };
            let chosen = pairing
                .operands
                .iter()
                .filter(|(read, _)| read.reads() && is_chosen(read))
                .map(|&(_, reg)| reg);
            let clash = chosen
                .chain(pairing.address_regs.iter().copied())
                .find(|&reg| self.regs.overlap(reg, written));
            if let Some(reg) = clash {
                let draft =
                    Draft::new(Kind::EarlyClobber).register(reg).writer(self.last_writer(reg).or(Some(id)));
                self.report(draft.reader(id), |m| {
                    format!(
                        "`{}` carries an operand of {}, which marks it `early-clobber` and so may overwrite it before reading it.",
                        m.output.name(reg),
                        m.output.quote(id)
                    )
                });
            }
        }
    }

    fn write_results(&mut self, before: InstId, id: InstId, pairing: &Pairing) {
        let (inst, reserved) = (self.input.inst(before), self.input.func.reserved.units());
        for mask in inst.members().flat_map(|member| member.masks()) {
            let clobbered = self.regs.mask(mask).clobbered.without(reserved);
            for cell in self.state.cells.iter_mut().filter(|cell| clobbered.contains(cell.unit)) {
                (cell.want, cell.have, cell.writer) = (Value::CLOBBERED, Value::CLOBBERED, None);
            }
        }
        for &(operand, reg) in pairing.operands.iter().filter(|(operand, _)| operand.is_def()) {
            // A callee gives SP back as it found it.
            if inst.is(Traits::CALL) && Some(reg) == self.abi.sp {
                continue;
            }
            let is_physical = operand.physical().is_some();
            if is_physical && self.abi.pointers.contains(&reg) && self.points_into_frame(reg) {
                self.history.lost_pointer.get_or_insert((id, reg));
            }
            for &unit in self.regs.units(reg) {
                let old = self.unit(Side::Output, unit);
                let is_untouched = is_physical && inst.opcode == "IMPLICIT_DEF";
                let new = if is_untouched { old } else { self.values.atom(Node::Written(id, unit)) };
                if let Some(cell) = self.state.cell_mut(unit) {
                    (cell.have, cell.writer) = (new, (!is_physical).then_some(id));
                    cell.want = if is_physical { new } else { cell.want };
                }
                if !is_physical {
                    self.note_destroyed(id, old, new);
                }
            }
            if let Register::Virtual(name) = operand.reg {
                let value = self.get(Side::Output, reg);
                self.virtuals.insert(name, value);
            }
            if self.abi.lanes.as_ref().is_some_and(|lanes| self.regs.overlap(lanes.mask, reg)) {
                for slot in &self.history.emergency_slots {
                    self.state
                        .memory
                        .get_mut(slot)
                        .into_iter()
                        .for_each(|stored| stored.outlived_mask = true);
                }
            }
        }
    }
}
