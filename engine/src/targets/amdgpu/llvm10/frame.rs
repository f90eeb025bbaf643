//! LLVM 10's prologue and epilogue. A function without an FP has neither.

use smol_str::{SmolStr, format_smolstr};

use super::spill::Buffer;
use super::{Llvm10, WAVE_SIZE};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::FrameLayout;
use crate::frame::saves::Usage;
use crate::ids::{BlockId, ObjectId};
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Object, ObjectKind, Operand, Stage};
use crate::regs::{ClassId, Reg, UnitSet};
use crate::targets::amdgpu::LANES;
use crate::targets::amdgpu::frame::mask_immediate;
use crate::targets::amdgpu::memory::Memory;
use crate::targets::amdgpu::opcodes::{copy, scalar, vector_move};
use crate::targets::amdgpu::registers::{EXEC, SCC, SREG_32_XM0, SREG_64, VGPR_32};
use crate::targets::amdgpu::saves::make_live_throughout;
use crate::targets::amdgpu::supply::first_free;
use crate::trace::Role;

#[derive(Clone, Copy)]
pub(super) enum FpHome {
    Sgpr(Reg),
    /// The first lane of `vgpr`, which `slot` stands for. A callee-saved VGPR is itself kept in `save`.
    Lane {
        vgpr: Reg,
        slot: ObjectId,
        save: Option<ObjectId>,
    },
}

impl FpHome {
    /// An SGPR that the function never touches, or else such a VGPR.
    pub(super) fn choose(ed: &mut Editor) -> Result<Self> {
        let usage = Usage::of(ed);
        let unused = |class| {
            let order = ed.regs().class(class).order.iter().copied();
            order.filter(|&reg| !ed.is_reserved(reg) && !usage.uses(ed, reg))
        };
        if let Some(sgpr) = unused(SREG_32_XM0).find(|reg| !ed.callee_saved.contains(reg)) {
            return Ok(Self::Sgpr(sgpr));
        }
        let vgpr = unused(VGPR_32).next().ok_or_else(|| Error::undefined("some register can keep FP"))?;
        let (kind, stack_id) = (ObjectKind::SpillSlot, Some(LANES.into()));
        let slot = ed.frame_mut().create(Object { kind, size: 4, align: 4, stack_id, ..Object::default() });
        let save = ed.callee_saved.contains(&vgpr).then(|| ed.frame_mut().create_spill_slot(4, 4));
        make_live_throughout(ed, [vgpr]);
        Ok(Self::Lane { vgpr, slot, save })
    }

    pub(super) fn lane_slot(self) -> Option<ObjectId> {
        match self {
            Self::Sgpr(_) => None,
            Self::Lane { slot, .. } => Some(slot),
        }
    }
}

/// The first register of `class` that is not `live`, and that the caller does not expect back.
fn temporary(func: &Function, live: &UnitSet, class: ClassId) -> Result<Reg> {
    let mut taken = func.regs().units_of(func.callee_saved.iter().copied());
    taken.add(live);
    first_free(func, &taken, class).ok_or_else(|| Error::fatal("failed to find free scratch register"))
}

impl Llvm10 {
    pub(super) fn move_sp(&self, bytes: i64) -> Inst {
        let opcode = if bytes < 0 { "S_SUB_U32" } else { "S_ADD_U32" };
        scalar(opcode, self.info.sp, Flags::empty()).read(self.info.sp).imm(bytes.abs() * WAVE_SIZE)
    }

    /// The frame's size with room to realign it.
    fn extent(&self, func: &Function) -> i64 {
        func.frame.size + if self.realigns(func) { func.frame.max_align } else { 0 }
    }

    /// That release names these opcodes after their encoding.
    fn lane_opcode(&self, verb: &str) -> SmolStr {
        let encoding = if self.subtarget.generation >= 8 { "vi" } else { "gfx6_gfx7" };
        format_smolstr!("V_{verb}LANE_B32_{encoding}")
    }

    pub(super) fn emit_prologue(&self, ed: &mut Editor, block: BlockId, home: FpHome) -> Result<()> {
        let (sp, fp) = (self.info.sp, self.info.fp);
        let spot = Spot::new(ed.code.start(block), Role::Prologue);
        let setup = spot.staged(Stage::Setup);
        let mut live = liveness::live_in(ed, block);
        match home {
            FpHome::Sgpr(sgpr) => {
                ed.emit(&setup, copy(sgpr, Operand::read(fp)));
                live.insert(ed.regs().units(sgpr));
            }
            FpHome::Lane { vgpr, save, .. } => {
                if let Some(save) = save {
                    let exec_copy = self.transfer_all_lanes(ed, &spot, &live, (vgpr, save), true)?;
                    live.insert(ed.regs().units(exec_copy));
                }
                let write = Inst::new(self.lane_opcode("WRITE")).def(vgpr).read(fp).imm(0);
                ed.emit(&spot, write.reg(vgpr, Flags::UNDEF | Flags::TIED));
            }
        }
        if self.realigns(ed) {
            let (align, raised) = (ed.frame.max_align, temporary(ed, &live, SREG_32_XM0)?);
            ed.emit(
                &setup,
                scalar("S_ADD_U32", raised, Flags::empty()).read(sp).imm((align - 1) * WAVE_SIZE),
            );
            let mask = mask_immediate(align * WAVE_SIZE);
            ed.emit(&setup, scalar("S_AND_B32", fp, Flags::empty()).kill(raised).imm(mask));
        } else {
            ed.emit(&setup, copy(fp, Operand::read(sp)));
        }
        if self.extent(ed) != 0 {
            ed.emit(&setup, self.move_sp(self.extent(ed)));
        }
        Ok(())
    }

    pub(super) fn emit_epilogue(&self, ed: &mut Editor, block: BlockId, home: FpHome) -> Result<()> {
        let spot = Spot::new(ed.code.before_terminators(block), Role::Epilogue);
        if self.extent(ed) != 0 {
            ed.emit(&spot.staged(Stage::Destroy), self.move_sp(-self.extent(ed)));
        }
        match home {
            FpHome::Sgpr(sgpr) => {
                // LLVM 10 does flag this one as `frame-setup`.
                ed.emit(&spot.staged(Stage::Setup), copy(self.info.fp, Operand::read(sgpr)));
            }
            FpHome::Lane { vgpr, save, .. } => {
                ed.emit(&spot, Inst::new(self.lane_opcode("READ")).def(self.info.fp).read(vgpr).imm(0));
                let mut live = liveness::live_out(ed, block);
                if let Some(exit) = ed.code.below(spot.at).next() {
                    liveness::step_backward(ed, &mut live, &ed.code[exit]);
                }
                if let Some(save) = save {
                    self.transfer_all_lanes(ed, &spot, &live, (vgpr, save), false)?;
                }
            }
        }
        Ok(())
    }

    /// Saves or restores a VGPR with every lane turned on. Gives the SGPRs that kept EXEC meanwhile.
    fn transfer_all_lanes(
        &self,
        ed: &mut Editor,
        spot: &Spot,
        live: &UnitSet,
        (vgpr, slot): (Reg, ObjectId),
        is_store: bool,
    ) -> Result<Reg> {
        let exec_copy = temporary(ed, live, SREG_64)?;
        let all_on = Inst::new("S_OR_SAVEEXEC_B64").def(exec_copy).imm(-1).implicit(EXEC, Flags::DEF);
        ed.emit(spot, all_on.implicit(SCC, Flags::DEF).implicit(EXEC, Flags::empty()));
        let mut buffer = Buffer {
            data: Operand::reg(vgpr, if is_store { Flags::KILL } else { Flags::DEF }),
            address: None,
            resource: self.info.resource,
            base: Operand::read(self.info.sp),
            offset: ed.frame[slot].offset,
        };
        if !self.subtarget.buffer_reach().contains(buffer.offset) {
            let address = temporary(ed, live, VGPR_32)?;
            ed.emit(spot, vector_move(address, Operand::Imm(std::mem::take(&mut buffer.offset))));
            buffer.address = Some(address);
        }
        ed.emit(spot, buffer.dword().memory(Memory::of_slot(ed, slot, is_store).dword_in_llvm_10(0, 4)));
        ed.emit(spot, self.subtarget.set_exec(Operand::kill(exec_copy)));
        Ok(exec_copy)
    }
}
