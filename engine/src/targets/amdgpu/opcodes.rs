//! The AMDGPU opcodes that frame lowering has to know, and builders that add their implicit operands.

use smol_str::{SmolStr, format_smolstr};

use super::registers::{EXEC, FLAT_SCR, Kind, SCC};
use super::subtarget::Subtarget;
use crate::mir::{Flags, Inst, Opcode, Operand};
use crate::regs::Reg;
use crate::targets::lists;

/// The unit that runs an instruction. LLVM has this in flags of the target's own, which no description can export.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Scalar,
    Vector,
    Buffer,
    Scratch,
    Other,
}

impl Family {
    pub(super) fn of(opcode: &str) -> Self {
        let starts = [
            ("S_", Self::Scalar),
            ("V_", Self::Vector),
            ("BUFFER_", Self::Buffer),
            ("SCRATCH_", Self::Scratch),
        ];
        starts
            .into_iter()
            .find(|(start, _)| opcode.starts_with(start))
            .map_or(Self::Other, |(_, family)| family)
    }
}

/// One of the `SI_SPILL_*_SAVE` and `SI_SPILL_*_RESTORE` pseudos.
#[derive(Clone, Copy)]
pub(super) struct SpillPseudo {
    pub(super) is_store: bool,
    pub(super) is_scalar: bool,
    /// It moves the inactive lanes too.
    pub(super) is_whole_wave: bool,
}

impl SpillPseudo {
    pub(super) fn of(opcode: &str) -> Option<Self> {
        let (class, action) = opcode.strip_prefix("SI_SPILL_")?.rsplit_once('_')?;
        matches!(action, "SAVE" | "RESTORE").then(|| Self {
            is_store: action == "SAVE",
            is_scalar: class.starts_with('S'),
            is_whole_wave: class.starts_with("WWM_"),
        })
    }

    pub(super) fn opcode(kind: Kind, bits: i64, is_store: bool) -> SmolStr {
        let class = if kind == Kind::Sgpr { "S" } else { "AV" };
        format_smolstr!("SI_SPILL_{class}{bits}_{}", if is_store { "SAVE" } else { "RESTORE" })
    }
}

/// The part of a `BUFFER_` opcode before `_OFFEN`, if it has a twin that takes no address register.
pub(super) fn offset_only_stem(opcode: &str) -> Option<&str> {
    const DATA: &str = "DWORD DWORDX2 DWORDX3 DWORDX4 BYTE UBYTE SBYTE SHORT USHORT SSHORT";
    let stem = opcode.strip_suffix("_OFFEN")?;
    let data = stem.strip_prefix("BUFFER_LOAD_").or(stem.strip_prefix("BUFFER_STORE_"))?;
    let data = data.trim_end_matches("_HI").trim_end_matches("_D16");
    lists(DATA, data).then_some(stem)
}

/// A vector instruction, which works on the active lanes.
pub(super) fn vector(opcode: &'static str, result: Reg) -> Inst {
    Inst::new(opcode).def(result).implicit(EXEC, Flags::empty())
}

pub(super) fn vector_move(result: Reg, source: Operand) -> Inst {
    vector("V_MOV_B32_e32", result).with(source)
}

pub(super) fn scratch(opcode: SmolStr) -> Inst {
    Inst::new(opcode).implicit(EXEC, Flags::empty()).implicit(FLAT_SCR, Flags::empty())
}

/// A scalar instruction that writes SCC. `scc` is the flag on that write: dead, or none.
pub(super) fn scalar(opcode: impl Into<Opcode>, result: Reg, scc: Flags) -> Inst {
    Inst::new(opcode).def(result).implicit(SCC, Flags::DEF | scc)
}

pub(super) fn add_with_carry(result: Reg, scc: Flags) -> Inst {
    scalar("S_ADDC_U32", result, scc).implicit(SCC, Flags::empty())
}

pub(super) fn scalar_move(result: Reg, source: Operand) -> Inst {
    Inst::new("S_MOV_B32").def(result).with(source)
}

pub(super) fn copy(result: Reg, source: Operand) -> Inst {
    Inst::new("COPY").def(result).with(source)
}

/// Writes an SGPR into one lane of a VGPR. `others` says whether the other lanes are undefined.
pub(super) fn write_lane(vgpr: Reg, lane: i64, source: Operand, others: Flags) -> Inst {
    Inst::new("SI_SPILL_S32_TO_VGPR").def(vgpr).with(source).imm(lane).reg(vgpr, others | Flags::TIED)
}

pub(super) fn read_lane(result: Reg, vgpr: Operand, lane: i64) -> Inst {
    Inst::new("SI_RESTORE_S32_FROM_VGPR").def(result).with(vgpr).imm(lane)
}

/// Instructions on lane masks, which are as wide as the wave.
impl Subtarget {
    pub(super) fn move_mask(&self, result: Reg, source: Operand) -> Inst {
        Inst::new(format_smolstr!("S_MOV_B{}", self.wave_size())).def(result).with(source)
    }

    pub(super) fn set_exec(&self, source: Operand) -> Inst {
        self.move_mask(self.exec(), source)
    }

    pub(super) fn invert_exec(&self) -> Inst {
        scalar(format_smolstr!("S_NOT_B{}", self.wave_size()), self.exec(), Flags::DEAD).read(self.exec())
    }

    /// Copies EXEC, then turns on every lane, or just those that were off.
    pub(super) fn save_exec(&self, copy: Reg, only_inactive: bool) -> Inst {
        let operation = if only_inactive { "XOR" } else { "OR" };
        Inst::new(format_smolstr!("S_{operation}_SAVEEXEC_B{}", self.wave_size()))
            .def(copy)
            .imm(-1)
            .implicit(EXEC, Flags::DEF)
            .implicit(SCC, Flags::DEF | Flags::DEAD)
            .implicit(EXEC, Flags::empty())
    }
}
