//! The values that inserted code keeps in a register for a moment.

use super::Item;
use super::roles::Detour;
use crate::ids::BlockId;
use crate::liveness;
use crate::machine::Scavenges;
use crate::mir::{Function, Inst, Role, Traits};
use crate::regs::Reg;

pub(super) struct Temporary {
    pub(super) reg: Reg,
    /// The positions of the item that first writes it, and of those that go on to read it.
    pub(super) first_write: usize,
    pub(super) readers: Vec<usize>,
    /// The spill that made room for it.
    pub(super) detour: Option<Detour>,
    /// Some operand names a part of it, or more than it, so no virtual register can stand for it.
    pub(super) is_mixed: bool,
    /// Targets often pick such a register by a fixed rule: in frame code, or the result of the instruction served.
    pub(super) may_be_fixed: bool,
    /// The reads at `first_write` are of an earlier value; those of a later writer are its own.
    pub(super) rewriters: Vec<usize>,
    is_dead: bool,
}

impl Temporary {
    pub(super) fn last_use(&self) -> usize {
        self.readers.last().copied().unwrap_or(self.first_write)
    }

    /// The positions between which its register is not its owner's.
    pub(super) fn span(&self) -> (usize, usize) {
        self.detour.map_or((self.first_write, self.last_use()), |detour| (detour.store, detour.reload))
    }
}

pub(super) fn find(
    (before, after): (&Function, &Function),
    block: BlockId,
    items: &[Item],
    detours: &[Detour],
    scavenges: Scavenges,
) -> Vec<Temporary> {
    let regs = after.regs();
    let (mut open, mut found) = (Vec::<Temporary>::new(), Vec::new());
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.old.is_none() || item.new.is_some()) {
        let Some(inst) =
            item.new.map(|id| &after.code[id]).filter(|_| !open.is_empty() || !item.is_unchanged)
        else {
            continue;
        };
        if crate::mir::likeness::is_note(inst) {
            continue;
        }
        let served = item.old.or(item.owner.and_then(|owner| items[owner].old)).map(|id| &before.code[id]);
        let input_has = |reg, is_def: bool| {
            let mut operands = served.into_iter().flat_map(Inst::physical_regs);
            operands.any(|(own, operand)| {
                regs.overlap(own, reg) && if is_def { operand.is_def() } else { operand.reads() }
            })
        };
        for (reg, operand) in inst.physical_regs().filter(|(_, operand)| operand.reads()) {
            // What the input's own code reads is a result, and what a call takes is where its convention wants it.
            let is_bound = input_has(reg, false) || inst.is(Traits::CALL) && operand.is_implicit();
            open.retain(|value| !regs.overlap(value.reg, reg) || !is_bound);
            for value in open.iter_mut().filter(|value| regs.overlap(value.reg, reg)) {
                value.is_mixed |= value.reg != reg && !operand.is_implicit();
                value.readers.extend(Some(at).filter(|at| value.readers.last() != Some(at)));
            }
        }
        let clobbered = |reg| inst.masks().any(|mask| regs.clobbers(mask, reg));
        found.extend(open.extract_if(.., |value| clobbered(value.reg)));
        for (reg, operand) in inst.physical_regs().filter(|(_, operand)| operand.is_def()) {
            let is_new = item.role != Role::Restore && item.old.is_none();
            if let Some(value) =
                open.iter_mut().find(|value| is_new && value.reg == reg && carries_on(inst, reg, scavenges))
            {
                value.rewriters.push(at);
                continue;
            }
            found
                .extend(open.extract_if(.., |value| regs.overlap(value.reg, reg) && value.first_write != at));
            if is_new && item.role != Role::Spill && !operand.is_implicit() && !after.is_reserved(reg) {
                open.push(Temporary {
                    reg,
                    first_write: at,
                    readers: Vec::new(),
                    rewriters: Vec::new(),
                    detour: None,
                    is_mixed: false,
                    may_be_fixed: matches!(item.role, Role::Prologue | Role::Epilogue)
                        || input_has(reg, true),
                    is_dead: operand.is_dead(),
                });
            }
        }
    }
    let live_out = liveness::live_out(after, block);
    found.extend(open.into_iter().filter(|value| !live_out.overlaps(regs.units(value.reg))));
    // A value whose last reader also changes it is on its way to being something else.
    found.retain(|value| {
        value.is_dead && value.readers.is_empty() || value.readers.last() > value.rewriters.last()
    });
    found.sort_by_key(|value| value.first_write);
    for detour in detours {
        let inside = found.partition_point(|value| value.first_write < detour.store)
            ..found.partition_point(|value| value.first_write < detour.reload);
        let mut borrowers = found[inside]
            .iter_mut()
            .filter(|value| regs.overlap(value.reg, detour.reg) && value.detour.is_none());
        let first_to_ask =
            if scavenges == Scavenges::Afterwards { borrowers.next_back() } else { borrowers.next() };
        if let Some(value) = first_to_ask {
            (value.detour, value.may_be_fixed) = (Some(*detour), false);
        }
    }
    found
}

/// Whether an instruction changes the value in `reg`, rather than make a new one of it and something else.
fn carries_on(inst: &Inst, reg: Reg, scavenges: Scavenges) -> bool {
    let reads = || inst.physical_regs().filter(|(_, operand)| operand.reads() && !operand.is_implicit());
    reads().any(|(read, operand)| {
        read == reg && (scavenges != Scavenges::Afterwards || !operand.is_kill() || reads().count() == 1)
    })
}
