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
                _ if self.must_agree(operand, reg, inst.is(Traits::RETURN)) => {
                    self.check_frame_pointer(id, operand, reg);
                    self.check_read(id, reg);
                }
                _ => {}
            }
        }
        let is_call = inst.is(Traits::CALL) && !inst.is(Traits::RETURN);
        if inst.is(Traits::RETURN) {
            self.check_return(id, pairing);
        } else if is_call {
            self.check_call(id);
        }
        self.write_results(before, id, pairing);
        if is_call {
            self.check_unwind_at_call(id);
            let code = &self.input.func.code;
            let may_throw = code[code.block_of(before)]
                .successors
                .iter()
                .any(|&next| code[next].has_attribute("landing-pad"));
            self.thrown = may_throw.then(|| self.state.clone());
        }
    }

    /// Constants and single lanes are followed exactly, on both sides. An inserted constant can be
    /// the very image of the input's, and the prologue shares registers with the input lane by lane.
    fn run_on_both(&mut self, before: InstId, id: InstId) -> bool {
        let Some(effects) = self.semantics.effects(self.input.view(before)) else { return false };
        let inst = self.input.inst(before);
        let is_exact = match effects[..] {
            [Effect::SetLane(..)] | [Effect::Set(_, Term::Lane(..))] => true,
            [Effect::Set(reg, ref term)] if term.as_constant().is_some() => {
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
        if !operand.reads() {
            return false;
        }
        let is_set_up =
            self.abi.is_kernel && self.abi.scratch.iter().any(|&other| self.regs.overlap(other, reg));
        let is_frame_pointer = self.abi.sp.is_some_and(|sp| self.regs.overlap(sp, reg))
            || self.is_pointer(reg) && self.points_into_frame(reg);
        let is_link = self.abi.link.is_some_and(|link| self.regs.overlap(link, reg));
        let is_signed = is_link && {
            let have = self.get(Side::Output, reg);
            self.values.unsigned(have) == self.get(Side::Input, reg)
        };
        let is_restored = is_return
            && (is_link && self.sp().is_some()
                || self.abi.kept.contains(&reg) && self.get(Side::Output, reg) == self.on_entry(reg));
        !(is_set_up || is_frame_pointer || is_signed || is_restored)
    }

    /// Whether the input has neither been given a value in a register nor put one there.
    fn is_left_to_pass(&mut self, reg: Reg) -> bool {
        let code = &self.input.func.code;
        self.get(Side::Input, reg) == self.on_entry(reg) && !code[code.entry()].has_live_in(reg)
    }

    fn check_frame_pointer(&mut self, id: InstId, operand: RegOperand, reg: Reg) {
        let is_asked_for =
            self.input.func.frame.address_taken && self.abi.pointers.contains(&reg) && !operand.is_implicit();
        if is_asked_for
            && self.sp().is_some()
            && self.abi.lanes.is_none()
            && self.is_left_to_pass(reg)
            && self.get(Side::Output, reg) != Value::UNKNOWN
        {
            self.report(
                Draft::new(Kind::WrongAddress).register(reg).writer(self.last_writer(reg)).reader(id),
                |m| {
                    format!(
                        "{} reads the frame pointer `{}`, but nothing has pointed that at this frame.",
                        m.output.quote(id),
                        m.output.name(reg)
                    )
                },
            );
        }
    }

    fn points_into_frame(&mut self, reg: Reg) -> bool {
        let value = self.get(Side::Output, reg);
        let address = self.address_in(value);
        (self.input.func.is_reserved(reg) || self.is_left_to_pass(reg))
            && self.layout.is_on_stack(address, &mut self.values)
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
        let mut lent = self.abi.scratch.iter().chain(&self.abi.link).chain(&self.abi.shadow_stack);
        let is_lent = self.is_pointer(reg) || lent.any(|&other| self.regs.overlap(other, reg));
        // An epilogue may give one back that the prologue saved along with others.
        let is_restored = self.get(Side::Output, reg) == self.on_entry(reg);
        let (reserved, is_lent) = (
            &self.input.func.reserved,
            is_lent || is_restored || self.semantics.special.is_set_aside(self.input.func, reg),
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
            self.note_sighting(want, have);
            let case = self.values.difference(want, have).filter(|case| case.active)?;
            Some((at, self.values.at(want, case), self.values.at(have, case)))
        })
    }

    fn check_address(&mut self, before: InstId, id: InstId, pairing: &Pairing) {
        if !pairing.addresses.is_empty() {
            let inst = self.input.inst(before);
            self.check_encoding(id, Some(inst));
            inst.frame_operands().for_each(|(_, object)| self.check_protected(id, object));
        }
        let Some((at, want, have)) = self.wrong_address(before, id, pairing) else { return };
        let gap = self.values.subtract(have, want);
        let (regs, vectors) = (pairing.address_regs.iter().copied(), self.values.in_vectors(gap));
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
                None if let Some(units) = vectors => {
                    format!(
                        "is {} bytes times vscale too {}",
                        units.unsigned_abs(),
                        if units < 0 { "low" } else { "high" }
                    )
                }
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

    /// The input may push a call's arguments by itself.
    fn follow_push(&mut self, id: InstId) {
        let Some(sp) = self.sp().filter(|_| self.state.arguments > 0) else { return };
        let inst = self.output.inst(id);
        if !inst
            .physical_regs()
            .any(|(reg, operand)| operand.is_def() && operand.is_implicit() && self.regs.overlap(reg, sp))
            || inst.is(Traits::CALL)
        {
            return;
        }
        let unknown = || (!inst.opcode.is_described()).then_some(Value::UNKNOWN);
        let Some(effects) = self.semantics.effects(self.output.view(id)) else {
            return unknown().into_iter().for_each(|value| self.set(Side::Output, sp, value, Mask::ALL));
        };
        for effect in effects {
            if let Effect::Set(reg, term) = effect
                && reg == sp
            {
                let moved = self.evaluate(&term, Step { side: Side::Output, id, mask: Mask::ALL });
                self.set(Side::Output, sp, moved, Mask::ALL);
            }
        }
    }

    fn write_results(&mut self, before: InstId, id: InstId, pairing: &Pairing) {
        let (inst, reserved) = (self.input.inst(before), self.input.func.reserved.units());
        self.follow_push(id);
        for mask in inst.members().flat_map(|member| member.masks()) {
            let mut clobbered = self.regs.mask(mask).clobbered.without(reserved);
            self.abi
                .sp
                .iter()
                .chain(&self.abi.shadow_stack)
                .for_each(|&reg| clobbered.remove(self.regs.units(reg)));
            for cell in self.state.cells.iter_mut().filter(|cell| clobbered.contains(cell.unit)) {
                (cell.want, cell.have, cell.writer) = (Value::CLOBBERED, Value::CLOBBERED, None);
            }
        }
        for &(operand, reg) in pairing.operands.iter().filter(|(operand, _)| operand.is_def()) {
            if self.abi.sp.is_some_and(|sp| self.regs.overlap(sp, reg)) {
                // A callee gives SP back as it found it, and so does any code that only mentions it.
                if operand.is_implicit() || inst.is_inline_asm() {
                    continue;
                }
                self.note_input_move(id);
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
