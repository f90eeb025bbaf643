//! Whether a compile keeps the locals as one block, at their `local-offset`s.
//!
//! It does if an earlier pass gave far locals a base register. MIR does not print that, but the code mostly shows
//! it: instruction selection folds a local's address into the load or store that uses it, so a far access through
//! a register that holds such an address is that pass's work.

use crate::Basis;
use crate::error::Result;
use crate::frame::lost_layout::local_offset;
use crate::ids::ObjectId;
use crate::input::Setup;
use crate::mir::{Function, Inst, ObjectKind, Operand, Traits};
use crate::regs::Reg;

/// What that pass allows for spill slots when it judges how far a local will be from SP.
pub(super) const SPILL_ALLOWANCE: i64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Register(Reg),
    Slot(ObjectId),
}

/// The places that surely hold an address in the block, each with its `local-offset`.
#[derive(Clone, Default)]
pub(super) struct Addresses(Vec<(Holder, i64)>);

/// More are hardly ever alive at once, and the oldest are the likeliest to be base registers.
const MOST_ADDRESSES: usize = 64;

impl Addresses {
    pub(super) fn in_operand(&self, operand: &Operand) -> Option<i64> {
        self.of(Holder::Register(operand.physical()?))
    }

    fn of(&self, holder: Holder) -> Option<i64> {
        self.0.iter().find(|(known, _)| *known == holder).map(|&(_, position)| position)
    }

    fn step(&mut self, func: &Function, inst: &Inst) {
        let first = inst.operands.first().and_then(Operand::physical).map(Holder::Register);
        let object = inst.frame_operands().next();
        let slot = object.map(|(_, id)| id).filter(|&id| func.frame[id].kind == ObjectKind::SpillSlot);
        let (holder, position) = match (slot.map(Holder::Slot), object) {
            (Some(slot), _) if inst.is(Traits::STORE) => (Some(slot), first.and_then(|reg| self.of(reg))),
            (Some(slot), _) => (first, self.of(slot)),
            (None, Some((at, id))) if !inst.is(Traits::LOAD | Traits::STORE) => {
                let addend = inst.offset_at(at + 1).unwrap_or(0);
                (first, local_offset(&func.frame[id]).map(|position| position + addend))
            }
            _ if inst.opcode == "COPY" => {
                (first, inst.operands.get(1).and_then(|from| self.in_operand(from)))
            }
            _ => (None, None),
        };
        let file = func.regs();
        self.0.retain(|&(known, _)| match known {
            Holder::Slot(_) => Some(known) != holder,
            Holder::Register(held) => {
                !inst.physical_regs().any(|(reg, operand)| operand.is_def() && file.overlap(reg, held))
                    && !inst.masks().any(|mask| file.clobbers(mask, held))
            }
        });
        if self.0.len() < MOST_ADDRESSES {
            self.0.extend(holder.zip(position));
        }
    }
}

/// `is_far_access` says whether an instruction reaches a local through one of the addresses, and would have been
/// out of reach without it.
pub(super) fn has_base_register(func: &Function, is_far_access: impl Fn(&Inst, &Addresses) -> bool) -> bool {
    let code = &func.code;
    let insts = |block| code.insts(block).map(|id| &code[id]).filter(|inst| !inst.is(Traits::DEBUG));
    let mut on_entry: Vec<Option<Addresses>> = vec![None; code.blocks().count()];
    on_entry[0] = Some(Addresses::default());
    let mut pending = std::collections::BTreeSet::from([code.entry()]);
    while let Some(block) = pending.pop_first() {
        let mut addresses = on_entry[block.index()].clone().unwrap_or_default();
        insts(block).for_each(|inst| addresses.step(func, inst));
        for &next in &code[block].successors {
            let count = on_entry[next.index()].as_ref().map(|known| known.0.len());
            let known = on_entry[next.index()].get_or_insert_with(|| addresses.clone());
            known.0.retain(|each| addresses.0.contains(each));
            pending.extend((count != Some(known.0.len())).then_some(next));
        }
    }
    code.blocks().zip(on_entry).any(|(block, addresses)| {
        let mut addresses = addresses.unwrap_or_default();
        insts(block).any(|inst| {
            let is_evidence = is_far_access(inst, &addresses);
            addresses.step(func, inst);
            is_evidence
        })
    })
}

/// Settles it for a run that follows the compile. If no local `may_be_far`, it is no guess.
pub(super) fn guess(
    setup: &Setup<'_>,
    func: &mut Function,
    may_be_far: bool,
    is_far_access: impl Fn(&Inst, &Addresses) -> bool,
) -> Result<()> {
    let Some(compile) = setup.followed_compile() else { return Ok(()) };
    let likely = has_base_register(func, is_far_access);
    let why = format!(
        "The locals stay together, at their `local-offset`s, if far ones share a base register. The code shows {}.",
        if likely { "one" } else { "none" }
    );
    let is_in_doubt =
        (likely || may_be_far) && func.frame.objects().any(|object| local_offset(object).is_some());
    func.frame.keeps_local_block =
        Some(is_in_doubt && compile.whether(Basis::Guessed, "local-block", likely, &why)?);
    Ok(())
}
