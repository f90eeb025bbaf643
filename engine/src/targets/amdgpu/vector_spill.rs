//! Moves a vector register to or from a stack slot.
//!
//! A tuple goes in pieces: one dword at a time through a buffer, up to four through flat scratch. If
//! the last piece is out of reach, the slot's address goes in a free SGPR. If none is free, or the add
//! would overwrite a live SCC, it goes in a VGPR, which may itself have to be spilled.

use smol_str::format_smolstr;

use super::Amdgpu;
use super::memory::Memory;
use super::opcodes::{SpillPseudo, scalar, scalar_move, scratch, vector, vector_move};
use super::registers::{EXEC, Kind, dwords, join};
use super::saves::no_exec_copy;
use super::supply::Supply;
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::ids::{InstId, ObjectId};
use crate::mir::{Flags, Function, Inst, Operand, RegOperand, Traits};
use crate::regs::Reg;

/// The cache policy that marks the last use of some data.
const LAST_USE: i64 = 3;

pub(super) struct Transfer {
    pub(super) reg: Reg,
    pub(super) is_store: bool,
    pub(super) kills: bool,
    pub(super) slot: ObjectId,
    pub(super) base: Option<Reg>,
    pub(super) displacement: i64,
    pub(super) memory: Memory,
}

impl Transfer {
    pub(super) fn of_slot(
        func: &Function,
        reg: Reg,
        slot: ObjectId,
        base: Option<Reg>,
        is_store: bool,
    ) -> Self {
        Self {
            reg,
            is_store,
            kills: false,
            slot,
            base,
            displacement: 0,
            memory: Memory::of_slot(func, slot, is_store),
        }
    }

    /// The flags of an operand that is the moved value.
    fn flags(&self) -> Flags {
        if self.is_store { Flags::kill_if(self.kills) } else { Flags::DEF }
    }
}

/// The operands that add up to a slot's address.
struct Address {
    sgpr: Option<Reg>,
    /// The SGPR was scavenged, and dies with the last piece.
    is_temporary: bool,
    vgpr: Option<Reg>,
    offset: i64,
}

/// The dwords that one memory instruction moves.
struct Piece<'a> {
    dwords: &'a [Reg],
    /// The number of the first of them within the register.
    start: usize,
    is_first: bool,
    is_last: bool,
}

impl Amdgpu {
    /// Replaces a vector spill pseudo.
    pub(super) fn expand_vector_spill(
        &self,
        ed: &mut Editor,
        (id, pseudo): (InstId, SpillPseudo),
        slot: ObjectId,
        supply: &mut Supply<'_>,
    ) -> Result<()> {
        let (inst, spot, subtarget) = (&ed.code[id], Spot::replacing(ed, id), &self.subtarget);
        let (reg, flags) = inst.reg_at(0)?;
        if Kind::of(reg) == Kind::Sgpr {
            return Err(inst.malformed(0, "a vector register"));
        }
        if !(pseudo.is_store && flags.contains(Flags::UNDEF)) {
            let transfer = Transfer {
                kills: flags.contains(Flags::KILL),
                displacement: inst.offset_at(3)?,
                memory: Memory::of_pseudo(inst)?,
                ..Transfer::of_slot(ed, reg, slot, self.base_of(ed, slot), pseudo.is_store)
            };
            let exec_copy =
                pseudo.is_whole_wave.then(|| self.info.exec_copy.ok_or_else(no_exec_copy)).transpose()?;
            match exec_copy {
                Some(copy) if supply.is_scc_live(ed) => {
                    ed.emit(&spot, subtarget.move_mask(copy, Operand::kill(subtarget.exec())));
                    ed.emit(&spot, subtarget.set_exec(Operand::Imm(-1)));
                }
                Some(copy) => ed.emit_all(&spot, [subtarget.save_exec(copy, false)]),
                None => {}
            }
            self.transfer(ed, &spot, &transfer, supply)?;
            ed.emit_all(&spot, exec_copy.map(|copy| subtarget.set_exec(Operand::kill(copy))));
        }
        ed.remove(id);
        Ok(())
    }

    pub(super) fn transfer(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        transfer: &Transfer,
        supply: &mut Supply<'_>,
    ) -> Result<()> {
        let dwords = dwords(transfer.reg);
        if is_half(ed, transfer.reg)
            && !(self.subtarget.uses_flat_scratch() && Kind::of(transfer.reg) == Kind::Vgpr)
        {
            return Err(Error::undefined("16-bit spills use flat scratch"));
        }
        let width =
            if self.subtarget.uses_flat_scratch() && self.bridge_for(transfer.reg).is_none() { 4 } else { 1 };
        let count = dwords.len().div_ceil(width);
        let last_start = 4 * (dwords.len() - width.min(dwords.len())) as i64;
        let address = self.address(ed, spot, transfer, last_start, supply)?;
        for (at, dwords) in dwords.chunks(width).enumerate() {
            let piece = Piece { dwords, start: at * width, is_first: at == 0, is_last: at + 1 == count };
            let sheltered = self.move_sheltered(ed, spot, transfer, &piece);
            if sheltered < dwords.len() {
                self.move_to_memory(ed, spot, transfer, &address, &piece, sheltered)?;
            }
        }
        Ok(())
    }

    /// The VGPR that `reg` has to pass through, if any.
    fn bridge_for(&self, reg: Reg) -> Option<Reg> {
        self.info.agpr_bridge.filter(|_| Kind::of(reg) == Kind::Agpr)
    }

    fn address(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        transfer: &Transfer,
        last_start: i64,
        supply: &mut Supply<'_>,
    ) -> Result<Address> {
        let (subtarget, base) = (&self.subtarget, transfer.base);
        let place = Place::new(transfer.slot, base, ed.frame[transfer.slot].offset);
        let (offset, reach, flat) =
            (place.offset + transfer.displacement, subtarget.stack_reach(), subtarget.uses_flat_scratch());
        if let Supply::Scavenger(_, asker) = supply {
            ed.note_access(*asker, place, transfer.displacement + last_start, Some(reach));
        }
        if reach.contains(offset + last_start) && (base.is_some() || !flat || subtarget.has_bare_scratch()) {
            return Ok(Address { sgpr: base, is_temporary: false, vgpr: None, offset });
        }

        let free_sgpr = supply.sgpr(ed);
        if let Some(sgpr) = free_sgpr.filter(|_| base.is_none() || !supply.is_scc_live(ed)) {
            let scaled = offset * subtarget.pointer_scale();
            let add = |base| scalar("S_ADD_I32", sgpr, Flags::DEAD).read(base).imm(scaled);
            ed.emit(spot, base.map_or_else(|| scalar_move(sgpr, Operand::Imm(scaled)), add));
            return Ok(Address { sgpr: Some(sgpr), is_temporary: true, vgpr: None, offset: 0 });
        }
        let purpose = match free_sgpr {
            Some(_) => "the slot's offset, since a scalar add would overwrite the live SCC",
            None => "the slot's offset",
        };
        let vgpr = supply.vgpr(ed, self, purpose)?;
        // A buffer instruction adds an SGPR and a VGPR. A flat one takes only one of them.
        match base.filter(|_| flat) {
            None => ed.emit(spot, vector_move(vgpr, Operand::Imm(offset))),
            Some(base) if subtarget.generation >= 10 => {
                ed.emit(spot, vector("V_ADD_U32_e64", vgpr).read(base).imm(offset).imm(0))
            }
            Some(base) => {
                ed.emit(spot, vector_move(vgpr, Operand::read(base)));
                ed.emit(spot, vector("V_ADD_U32_e32", vgpr).imm(offset).read(vgpr))
            }
        };
        Ok(Address { sgpr: base.filter(|_| !flat), is_temporary: false, vgpr: Some(vgpr), offset: 0 })
    }

    /// Moves the piece's last dwords, as far as registers stand in for the slot. Gives their number.
    fn move_sheltered(&self, ed: &mut Editor, spot: &Spot, transfer: &Transfer, piece: &Piece<'_>) -> usize {
        let is_part = !(piece.is_first && piece.is_last) || piece.dwords.len() > 1;
        let mut moved = 0;
        for (at, &dword) in piece.dwords.iter().enumerate().rev() {
            let Some(shelter) = self.shelters.register(transfer.slot, piece.start + at) else { break };
            let (result, source) = if transfer.is_store { (shelter, dword) } else { (dword, shelter) };
            let inst = match (Kind::of(result), Kind::of(source)) {
                (Kind::Agpr, Kind::Vgpr) => vector("V_ACCVGPR_WRITE_B32_e64", result),
                (Kind::Vgpr, Kind::Agpr) => vector("V_ACCVGPR_READ_B32_e64", result),
                _ => Inst::new("COPY").def(result),
            };
            let mut inst = inst.reg(source, Flags::kill_if(transfer.kills));
            // The very first move defines the whole tuple, and the very last one kills it.
            let (opens, closes) = (piece.is_first && moved == 0, piece.is_last && at == 0);
            if is_part && opens && transfer.is_store {
                inst = inst.implicit(transfer.reg, Flags::DEF);
            }
            if is_part && (piece.is_first || piece.is_last) {
                let applies = if transfer.is_store { closes } else { opens };
                inst = inst.implicit(transfer.reg, if applies { transfer.flags() } else { Flags::empty() });
            }
            ed.emit(spot, inst);
            moved += 1;
        }
        moved
    }

    /// Moves all but the last `sheltered` dwords of the piece.
    fn move_to_memory(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        transfer: &Transfer,
        address: &Address,
        piece: &Piece<'_>,
        sheltered: usize,
    ) -> Result<()> {
        let (whole, is_store) = (transfer.reg, transfer.is_store);
        let is_split = !(piece.is_first && piece.is_last);
        let dwords = &piece.dwords[..piece.dwords.len() - sheltered];
        let part = if is_split || sheltered > 0 { join(dwords) } else { Some(whole) };
        let part = part.ok_or_else(|| Error::undefined("a spilled register splits into pieces"))?;
        let bridge = self.bridge_for(whole);

        let size = if is_half(ed, part) { 2 } else { 4 * dwords.len() as i64 };
        let data = Operand::reg(bridge.unwrap_or(part), transfer.flags());
        let memory = transfer.memory.part(4 * piece.start as i64, size, ed.frame[transfer.slot].align);
        let mut inst = self.memory_instruction(transfer, address, piece, data, size).memory(memory);

        // A store starts by defining the whole tuple, in case some of it was never written.
        let defines_whole = is_split && is_store && piece.is_first && sheltered == 0;
        let names_whole = (is_split || sheltered > 0) && (piece.is_first || piece.is_last);
        let with_whole =
            |inst: Inst, shown: bool, flags| if shown { inst.implicit(whole, flags) } else { inst };
        match bridge {
            Some(bridge) if is_store => {
                let read = vector("V_ACCVGPR_READ_B32_e64", bridge).reg(part, transfer.flags());
                ed.emit(
                    spot,
                    with_whole(with_whole(read, defines_whole, Flags::DEF), names_whole, Flags::empty()),
                );
            }
            Some(bridge) => {
                ed.emit(spot, inst);
                inst = vector("V_ACCVGPR_WRITE_B32_e64", part).kill(bridge);
            }
            None => inst = with_whole(inst, defines_whole, Flags::DEF),
        }
        if is_store {
            inst = with_whole(inst, names_whole, Flags::kill_if(transfer.kills && piece.is_last));
        } else {
            inst = with_whole(inst, names_whole && piece.is_first, Flags::DEF);
            inst = with_whole(inst, names_whole && piece.is_first && sheltered > 0, Flags::empty());
            // Only inactive lanes come back in an epilogue. The active ones may be the function's result.
            if is_returned(ed, spot, part) {
                inst.operands.push(Operand::Reg(RegOperand {
                    reg: part.into(),
                    flags: Flags::IMPLICIT,
                    tied_def: Some(0),
                }));
            }
        }
        ed.emit(spot, inst);
        Ok(())
    }

    fn memory_instruction(
        &self,
        transfer: &Transfer,
        address: &Address,
        piece: &Piece<'_>,
        data: Operand,
        size: i64,
    ) -> Inst {
        let action = if transfer.is_store { "STORE" } else { "LOAD" };
        let kills_vgpr = piece.is_last && self.bridge_for(transfer.reg).is_none();
        let vgpr = address.vgpr.map(|vgpr| Operand::reg(vgpr, Flags::kill_if(kills_vgpr)));
        let sgpr = address
            .sgpr
            .map(|sgpr| Operand::reg(sgpr, Flags::kill_if(address.is_temporary && piece.is_last)));
        let (offset, policy) = (
            address.offset + 4 * piece.start as i64,
            if transfer.memory.is_last_use() { LAST_USE } else { 0 },
        );
        let start = |inst: Inst| vgpr.iter().cloned().fold(inst.with(data), Inst::with);
        if !self.subtarget.uses_flat_scratch() {
            let mode = if vgpr.is_some() { "OFFEN" } else { "OFFSET" };
            let inst =
                start(Inst::new(format_smolstr!("BUFFER_{action}_DWORD_{mode}"))).read(self.info.resource);
            return inst
                .with(sgpr.unwrap_or(Operand::Imm(0)))
                .imm(offset)
                .imm(policy)
                .imm(0)
                .implicit(EXEC, Flags::empty());
        }
        let mode = match (&vgpr, &sgpr) {
            (Some(_), _) => "",
            (None, Some(_)) => "_SADDR",
            (None, None) => "_ST",
        };
        let opcode = match size {
            2 if transfer.is_store => format_smolstr!("SCRATCH_STORE_SHORT{mode}_t16"),
            2 => format_smolstr!("SCRATCH_LOAD_SHORT_D16{mode}_t16"),
            4 => format_smolstr!("SCRATCH_{action}_DWORD{mode}"),
            _ => format_smolstr!("SCRATCH_{action}_DWORDX{}{mode}", size / 4),
        };
        sgpr.into_iter().fold(start(scratch(opcode)), Inst::with).imm(offset).imm(policy)
    }
}

fn is_half(func: &Function, reg: Reg) -> bool {
    ["_lo16", "_hi16"].iter().any(|half| func.regs().name(reg).ends_with(half))
}

/// Whether a return follows `spot` and reads `reg`.
fn is_returned(func: &Function, spot: &Spot, reg: Reg) -> bool {
    let next =
        func.code.below(spot.at).next().map(|id| &func.code[id]).filter(|inst| inst.is(Traits::RETURN));
    next.is_some_and(|inst| {
        inst.physical_regs().any(|(read, operand)| !operand.is_def() && func.regs().overlap(read, reg))
    })
}
