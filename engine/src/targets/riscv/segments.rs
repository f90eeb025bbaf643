//! Spills and reloads of vector tuples, which no one instruction moves. Each becomes a run of whole groups.

use super::RiscV;
use super::registers::GPR;
use super::scaling::{read_length, shift};
use super::vector::{Group, resized};
use crate::edit::{Editor, Spot};
use crate::error::Result;
use crate::ids::InstId;
use crate::mir::{Flags, Inst, Operand};

pub(super) fn moves_tuple(opcode: &str) -> bool {
    opcode.starts_with("PseudoVSPILL") || opcode.starts_with("PseudoVRELOAD")
}

/// The largest aligned groups that make up a tuple.
fn groups(Group { mut first, count }: Group) -> impl Iterator<Item = Group> {
    let end = first + count;
    std::iter::from_fn(move || {
        let count = [8, 4, 2, 1].into_iter().find(|&count| first % count == 0 && first + count <= end)?;
        first += count;
        Some(Group { first: first - count, count })
    })
}

impl RiscV {
    /// `base` has the address of the first register.
    pub(super) fn split_tuple(&self, ed: &mut Editor, id: InstId, mut base: Operand) -> Result<()> {
        let (pseudo, spot, file) = (ed.code[id].clone(), Spot::replacing(ed, id), ed.regs());
        let (tuple, flags) = pseudo.reg_at(0)?;
        let malformed = || pseudo.malformed(0, "a tuple of vector registers");
        let groups: Vec<Group> = groups(Group::of(file, tuple).ok_or_else(malformed)?).collect();
        let next = ed.create_virtual(GPR, "the address of the next vector");
        // A step is the length times the size of the group before, and is made by shifting the last step.
        let mut length = None;
        for (at, group) in groups.iter().enumerate() {
            let is_last = at + 1 == groups.len();
            if let Some(passed) = groups[..at].last().map(|group| i64::from(group.count)) {
                let step = if let Some(bytes) = self.subtarget.vector_bytes() {
                    let step = ed.create_virtual(GPR, "the size of a vector");
                    self.set(ed, &spot, step, bytes * passed)?;
                    Operand::kill(step)
                } else {
                    let (step, places) = length.unwrap_or_else(|| {
                        let step = ed.create_virtual(GPR, "the vector length");
                        ed.emit(&spot, read_length(step));
                        (step, 0)
                    });
                    let wanted = i64::from(passed.ilog2());
                    ed.emit_all(&spot, (wanted != places).then(|| shift(step, wanted - places)));
                    length = Some((step, wanted));
                    Operand::reg(step, Flags::kill_if(is_last))
                };
                ed.emit(&spot, Inst::new("ADD").def(next).with(killed_if(true, &base)).with(step));
                base = Operand::read(next);
            }
            let reg = group.register(file).ok_or_else(malformed)?;
            let transfer = match flags.contains(Flags::DEF) {
                true => group.load().def(reg),
                false => group.store().read(reg).implicit(tuple, Flags::empty()),
            };
            ed.emit(&spot, transfer.with(killed_if(is_last, &base)).memory(resized(&pseudo.memory, *group)));
        }
        ed.remove(id);
        Ok(())
    }
}

fn killed_if(kill: bool, operand: &Operand) -> Operand {
    operand.as_reg().map_or_else(|| operand.clone(), |own| Operand::reg(own.reg, Flags::kill_if(kill)))
}
