//! Replaces the virtual registers that frame lowering left behind.
//!
//! Each lives inside one block, from a write that does not read it to its last use. Spilling for
//! one may create more, since the slot's address may need a register too. Those get a second round;
//! if that round creates more again, LLVM gives up.

use rustc_hash::FxHashMap;

use super::Elimination;
use super::{Ask, Scavenger};
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Point, RegOperand, Register, VirtualId};
use crate::regs::Reg;
use crate::trace::{Cause, Event};
use crate::{Direction, Switches};

pub(crate) fn assign_all(ed: &mut Editor, target: &dyn Elimination, switches: Switches) -> Result<()> {
    if ed.virtuals.is_empty() {
        return Ok(());
    }
    for block in ed.code.blocks() {
        for round in 1.. {
            let (known, mentions) = (ed.virtuals.len(), mentions_in(ed, block));
            if mentions.is_empty() {
                break;
            }
            if round > 2 {
                return Err(Error::fatal("Incomplete scavenging after 2nd pass"));
            }
            let scavenger = Scavenger::enter(ed, switches, block, switches.scavenger);
            ed.step(Event::Round { block, round, virtuals: mentions.len() }, None);
            let mut pass = Round { target, scavenger, mentions };
            match switches.scavenger {
                Direction::Backward => pass.backward(ed)?,
                Direction::Forward => pass.forward(ed)?,
            }
            if ed.virtuals.len() == known {
                pass.require_finished(ed)?;
            }
        }
    }
    Ok(())
}

/// For each virtual register, the instructions that name it, from the top.
type Mentions = FxHashMap<VirtualId, Vec<InstId>>;

fn mentions_in(func: &Function, block: BlockId) -> Mentions {
    let mut mentions = Mentions::default();
    for id in func.code.insts(block) {
        for (virt, _) in func.code[id].virtual_regs() {
            let list = mentions.entry(virt).or_default();
            if list.last() != Some(&id) {
                list.push(id);
            }
        }
    }
    mentions
}

struct Round<'a> {
    target: &'a dyn Elimination,
    scavenger: Scavenger,
    /// Of the registers that this round has yet to assign.
    mentions: Mentions,
}

impl Round<'_> {
    /// A register is assigned at its last use, once the cursor is above that use.
    fn backward(&mut self, ed: &mut Editor) -> Result<()> {
        while let Some(id) = self.scavenger.ahead(ed) {
            while let Some(virt) = self.pending(ed, id, RegOperand::is_def) {
                let reg = self.assign(ed, virt, id, false)?;
                flag_operands(ed, id, reg, Flags::DEAD);
            }
            // A restore for an unused result goes in below it, and is crossed first.
            while let Some(next) = self.scavenger.ahead(ed) {
                self.scavenger.cross(ed, next);
                if next == id {
                    break;
                }
            }
            while let Some(virt) = self.pending(ed, id, RegOperand::reads) {
                let reg = self.assign(ed, virt, id, true)?;
                flag_operands(ed, id, reg, Flags::KILL);
            }
        }
        Ok(())
    }

    /// A register is assigned at its first write, once the cursor is below that write.
    fn forward(&mut self, ed: &mut Editor) -> Result<()> {
        while let Some(id) = self.scavenger.ahead(ed) {
            let (position, live) = (self.scavenger.position, self.scavenger.live.clone());
            self.scavenger.cross(ed, id);
            while let Some(virt) = self.pending(ed, id, RegOperand::is_def) {
                let next = ed.code.below(ed.code.after(id)).next().unwrap_or(id);
                self.assign(ed, virt, next, true)?;
            }
            if position.ahead(&ed.code) != Some(id) {
                // A store went in above the write. Go back, so that the walk sees both in order.
                (self.scavenger.position, self.scavenger.live) = (position, live);
                self.scavenger.report(ed, Cause::Other);
                self.mentions.extend(nested_temporaries(ed, position.point(&ed.code), id));
            }
        }
        Ok(())
    }

    fn pending(&self, func: &Function, id: InstId, wanted: fn(&RegOperand) -> bool) -> Option<VirtualId> {
        let mut virtuals = func.code[id].virtual_regs();
        virtuals
            .find(|(virt, operand)| wanted(operand) && self.mentions.contains_key(virt))
            .map(|(virt, _)| virt)
    }

    fn assign(
        &mut self,
        ed: &mut Editor,
        virt: VirtualId,
        asker: InstId,
        restore_after: bool,
    ) -> Result<Reg> {
        let mentions = self.mentions.remove(&virt).unwrap_or_default();
        let (info, location) = (ed.virtual_reg(virt).clone(), ed.code[asker].location);
        let class = info.class.ok_or_else(|| {
            Error::unsupported(format_args!("the register class of %{}", info.name)).at(location)
        })?;
        let reads =
            |id: InstId| ed.code[id].virtual_regs().any(|(other, operand)| other == virt && operand.reads());
        let first_write = mentions.first().copied().filter(|&id| !reads(id));
        let first_write = first_write.ok_or_else(|| unwritten(ed, virt, asker))?;
        let purpose = info.purpose.unwrap_or("a virtual register");
        let ask = Ask { restore_after, ..Ask::new(class, asker, purpose).starting_at(first_write) };
        let reg = self.scavenger.take(ed, self.target, ask)?;
        for id in mentions {
            ed.update(id, |inst| {
                inst.regs_mut()
                    .filter(|operand| operand.reg == Register::Virtual(virt))
                    .for_each(|operand| operand.reg = reg.into());
            });
        }
        // Unless the value is never read, the cursor is inside its range.
        if restore_after {
            self.scavenger.claim(ed, reg);
        }
        if let Some(request) = self.scavenger.latest_request {
            ed.step(
                Event::Assign { request, name: smol_str::format_smolstr!("%{}", info.name) },
                Some(asker),
            );
        }
        Ok(reg)
    }

    fn require_finished(&self, func: &Function) -> Result<()> {
        let left = self.mentions.iter().min_by_key(|(_, mentions)| mentions[0]);
        left.map_or(Ok(()), |(&virt, mentions)| Err(unwritten(func, virt, mentions[0])))
    }
}

/// The temporaries of spill code between `start` and `end`, which the forward pass takes at once.
fn nested_temporaries(func: &Function, start: Point, end: InstId) -> Mentions {
    let spill_code: Vec<InstId> = func.code.below(start).take_while(|&id| id != end).collect();
    let mut mentions = mentions_in(func, func.code.block_of(end));
    mentions.retain(|_, list| spill_code.contains(&list[0]));
    mentions
}

fn unwritten(func: &Function, virt: VirtualId, user: InstId) -> Error {
    let name = &func.virtual_reg(virt).name;
    Error::bad_input(format!("%{name} must be written, and then read, within one block"))
        .at(func.code[user].location)
}

/// Flags every write of `reg` as dead, or its first read as a kill.
fn flag_operands(ed: &mut Editor, id: InstId, reg: Reg, flag: Flags) {
    ed.update(id, |inst| {
        let named = inst.regs_mut().filter(|operand| operand.physical() == Some(reg));
        if flag == Flags::DEAD {
            named.filter(|operand| operand.is_def()).for_each(|operand| operand.flags |= flag);
        } else {
            let first_read = named.filter(|operand| operand.reads()).take(1);
            first_read
                .filter(|operand| operand.tied_def.is_none() && !operand.flags.contains(Flags::TIED))
                .for_each(|operand| operand.flags |= flag);
        }
    });
}
