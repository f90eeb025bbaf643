//! An instruction that the pass has added.

use super::execute::{Deed, Step};
use super::lanes::Mask;
use super::machine::Machine;
use super::unwind::is_directive;
use super::value::Value;
use super::walk::is_inert;
use super::{Rule, Side};
use crate::check::semantics::Effect;
use crate::ids::{InstId, ObjectId};
use crate::mir::Traits;
use crate::regs::UnitSet;

impl Machine<'_> {
    /// For one that replaces nothing of the input.
    pub(super) fn run_added(&mut self, id: InstId) {
        if is_directive(self.output.inst(id)) {
            self.run_directive(id);
        } else if !is_inert(self.output.inst(id)) {
            self.run_inserted(id, &|_| false, &UnitSet::default());
        }
    }

    /// `spills` and `results` are the objects and registers that the replaced instructions about here write.
    pub(super) fn run_inserted(
        &mut self,
        id: InstId,
        spills: &dyn Fn(ObjectId) -> bool,
        results: &UnitSet,
    ) -> Vec<Deed> {
        let view = self.output.view(id);
        let effects = match view.inst.opcode.as_str() {
            "KILL" | "IMPLICIT_DEF" => return Vec::new(),
            _ => self.semantics.effects(view).filter(|_| view.inst.bundle.is_empty()),
        };
        // What has no effect emits no code.
        if effects.as_ref().is_none_or(|effects| !effects.is_empty()) {
            self.check_unwind_before(id, false);
        }
        self.check_encoding(id, None);
        let Some(effects) = effects else {
            self.run_unknown(id);
            return Vec::new();
        };
        if effects.iter().any(|effect| matches!(effect, Effect::Unchecked(_))) {
            self.unchecked_units.add(
                &self.regs.units_of(
                    view.inst
                        .physical_regs()
                        .map(|(reg, _)| reg)
                        .filter(|&reg| !self.is_pointer(reg) && self.abi.link != Some(reg)),
                ),
            );
        }
        let mask = self.mask().unwrap_or_else(|| {
            self.lose_track(
                id,
                &format!("runs under an {} mask that the checker cannot follow", self.mask_name()),
            );
            Mask::Active
        });
        let for_input = self.sp().filter(|&sp| results.overlaps(self.regs.units(sp)));
        let old = for_input.map(|sp| (sp, self.get(Side::Output, sp)));
        let deeds = self.execute(&effects, Step { side: Side::Output, id, mask }, spills);
        old.into_iter().for_each(|(sp, old)| self.adopt_move(id, sp, old));
        for reg in deeds.iter().filter_map(Deed::register) {
            if !results.covers(self.regs.units(reg)) {
                self.check_temporary(id, reg);
            }
        }
        deeds
    }

    /// All that can be said from its operands: what it writes may now be anything.
    fn run_unknown(&mut self, id: InstId) {
        let (inst, why) =
            (self.output.inst(id), "is not in the input, and the checker does not know what it does");
        if inst.is(Traits::TERMINATOR) && !inst.is(Traits::RETURN) || self.abi.lanes.is_some() {
            return self.lose_track(id, why);
        }
        self.give_up(id, why);
        for rule in [Rule::Values, Rule::StackPointer] {
            self.skip(rule, "nothing that depends on an unknown instruction is followed");
        }
        let reaches_memory = inst.is(Traits::LOAD | Traits::STORE | Traits::CALL)
            || inst.regs().all(|operand| !operand.is_def());
        let is_blank = |m: &Self, reg| {
            m.input.func.is_reserved(reg)
                || m.last_writer(reg).is_some_and(|writer| m.history.blind.contains(&writer))
        };
        if !reaches_memory
            && inst.physical_regs().all(|(reg, operand)| !operand.reads() || is_blank(self, reg))
        {
            self.history.blind.insert(id);
        }
        self.state.is_murky |= reaches_memory;
        self.descent.excuse();
        let written =
            inst.members().flat_map(|member| member.physical_regs()).filter(|(_, operand)| operand.is_def());
        // It may move SP without saying so.
        let units =
            self.regs.units_of(written.map(|(reg, _)| reg).chain(self.abi.sp.filter(|_| reaches_memory)));
        for cell in self.state.cells.iter_mut().filter(|cell| units.contains(cell.unit)) {
            (cell.have, cell.writer) = (Value::UNKNOWN, Some(id));
        }
    }
}
