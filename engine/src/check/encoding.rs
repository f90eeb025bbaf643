//! Whether an instruction that the pass has inserted or rewritten can be encoded.

use super::Kind;
use super::listing::Draft;
use super::machine::Machine;
use crate::ids::InstId;
use crate::mir::{Inst, Traits};
use crate::regs::Reg;

impl Machine<'_> {
    /// `original` is the input's instruction, if this is one with a new address.
    pub(super) fn check_encoding(&mut self, id: InstId, original: Option<&Inst>) {
        if !self.is_reporting {
            return;
        }
        if let Some(why) = self.semantics.misfit(self.output.view(id), original) {
            self.report(Draft::new(Kind::OutOfRange).writer(id), |m| {
                format!("{} {why}.", m.output.quote(id))
            });
        } else if let Some((reg, class)) = self.stray_operand(self.output.inst(id), original) {
            self.report(Draft::new(Kind::OutOfRange).register(reg).writer(id), |m| {
                format!(
                    "{} has `{}` where its encoding takes only a register of {class}.",
                    m.output.quote(id),
                    m.output.name(reg)
                )
            });
        }
    }

    /// A description lists a class's allocatable registers, so it says nothing of the rest.
    fn stray_operand(&mut self, inst: &Inst, original: Option<&Inst>) -> Option<(Reg, &'static str)> {
        let (func, regs) = (self.input.func, self.regs);
        // Which of a GPU's registers can go to memory depends on the processor.
        (self.abi.lanes.is_none() || !inst.is(Traits::LOAD | Traits::STORE)).then_some(())?;
        inst.operands.iter().enumerate().filter(|(_, operand)| !operand.is_implicit()).find_map(
            |(at, operand)| {
                let (reg, class) = (operand.physical()?, inst.opcode.operand_class(at)?);
                let is_old = original
                    .is_some_and(|old| old.operands.get(at).and_then(|old| old.physical()) == Some(reg));
                (!is_old && !func.is_reserved(reg) && !self.is_pointer(reg) && self.abi.link != Some(reg))
                    .then_some(())?;
                let units =
                    self.classes.entry(class).or_insert_with(|| func.isa.machine.class_units(regs, class));
                (!units.as_ref()?.overlaps(regs.units(reg))).then_some((reg, class))
            },
        )
    }
}
