//! Replaces an AMDGPU frame index. Spills and adds have files of their own, and so has the address as a
//! value. This one chooses between them, and handles the loads and stores of the input.

use super::opcodes::Family;
use smol_str::format_smolstr;

use super::Amdgpu;
use super::opcodes::{SpillPseudo, offset_only_stem, vector_move};
use super::registers::{EXEC, M0, SCC, VGPR_32};
use super::supply::Supply;
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::ids::InstId;
use crate::mir::{Flags, Inst, Operand};
use crate::regs::{ClassId, Reg};
use crate::scavenger::FrameUse;
use crate::scavenger::{Ask, Scavenger};
use crate::trace::{Reach, Role};

pub(super) const ADDRESS: &str = "the address";

/// The replacement of one frame index.
pub(super) struct Rewrite<'a> {
    pub(super) target: &'a Amdgpu,
    pub(super) ed: &'a mut Editor,
    pub(super) scavenger: &'a mut Scavenger,
    pub(super) site: FrameUse,
    /// The register that points at the frame. None: the frame is at address zero.
    pub(super) base: Option<Reg>,
    /// From the base to the object, in one lane's bytes.
    pub(super) offset: i64,
}

/// What every kind of replacement needs.
impl<'a> Rewrite<'a> {
    pub(super) fn new(
        target: &'a Amdgpu,
        ed: &'a mut Editor,
        scavenger: &'a mut Scavenger,
        site: FrameUse,
    ) -> Self {
        let (base, offset) = (target.base_of(ed, site.object), ed.frame[site.object].offset);
        Self { target, ed, scavenger, site, base, offset }
    }

    pub(super) fn inst(&self) -> &Inst {
        &self.ed.code[self.site.inst]
    }

    /// Emits address code above the instruction.
    pub(super) fn emit(&mut self, inst: Inst) -> InstId {
        self.ed.emit(&Spot::above(self.ed, self.site.inst, Role::Address), inst)
    }

    pub(super) fn set(&mut self, at: usize, operand: Operand) {
        self.ed.update(self.site.inst, |inst| inst.operands[at] = operand);
    }

    /// Puts `operand` in the frame index's place.
    pub(super) fn resolve(&mut self, operand: Operand) {
        self.set(self.site.operand, operand);
    }

    /// Puts `new` in the instruction's place. Only the locations carry over.
    pub(super) fn rebuild(&mut self, new: Inst) {
        self.ed.update(self.site.inst, |inst| {
            *inst = Inst { debug_location: inst.debug_location.clone(), location: inst.location, ..new };
        });
    }

    pub(super) fn take(&mut self, class: ClassId, purpose: &'static str) -> Result<Reg> {
        self.scavenger.take(self.ed, self.target, Ask::new(class, self.site.inst, purpose))
    }

    pub(super) fn take_free(&mut self, class: ClassId, purpose: &'static str) -> Option<Reg> {
        self.scavenger.take_free(self.ed, Ask::new(class, self.site.inst, purpose))
    }

    pub(super) fn note_access(&mut self, displacement: i64, reach: Option<Reach>) {
        let place = Place::new(self.site.object, self.base, self.offset);
        self.ed.note_access(self.site.inst, place, displacement, reach);
    }

    /// Whether SCC holds a value across the instruction. LLVM misses one that the instruction reads last.
    pub(super) fn scc_passes_through(&self) -> bool {
        let writes_scc = self.inst().physical_regs().any(|(reg, operand)| reg == SCC && operand.is_def());
        self.scavenger.is_used(self.ed, SCC) && !writes_scc
    }

    pub(super) fn declined(&self) -> Error {
        Error::unsupported(format_args!(
            "a frame index as operand {} of {}",
            self.site.operand,
            self.inst().opcode
        ))
    }
}

impl Rewrite<'_> {
    pub(super) fn run(mut self) -> Result<()> {
        let (opcode, site) = (self.inst().opcode.clone(), self.site);
        let flat = self.target.subtarget.uses_flat_scratch();
        match (SpillPseudo::of(&opcode), opcode.as_str()) {
            (Some(_), _) if site.operand != 1 => Err(self.declined()),
            (Some(pseudo), _) if pseudo.is_scalar => {
                self.target.expand_scalar_spill(self.ed, self.scavenger, site, pseudo.is_store)
            }
            (Some(pseudo), _) => {
                let supply = &mut Supply::Scavenger(self.scavenger, site.inst);
                self.target.expand_vector_spill(self.ed, (site.inst, pseudo), site.object, supply)
            }
            (_, "V_ADD_U32_e32" | "V_ADD_U32_e64" | "V_ADD_CO_U32_e32" | "V_ADD_CO_U32_e64") => {
                self.fold_into_vector_add()
            }
            (_, "S_ADD_I32" | "S_ADD_U32") => self.fold_into_scalar_add(),
            _ if flat && Family::of(&opcode) == Family::Scratch => self.scratch_access(),
            _ if !flat && Family::of(&opcode) == Family::Buffer => self.buffer_access(),
            _ => self.materialise(),
        }
    }

    /// For an instruction that wants the address as a value.
    pub(super) fn materialise(&mut self) -> Result<()> {
        let (subtarget, at) = (&self.target.subtarget, self.site.operand);
        let constant = Operand::Imm(self.offset);
        let encodes_constant = subtarget.encodes(self.inst(), at, &constant)?;
        let flat = subtarget.uses_flat_scratch();
        // In a kernel, buffer addresses do not depend on FP, even if there is one.
        self.base = self.base.filter(|_| flat || !self.target.info.is_entry);
        if self.base.is_none() && encodes_constant {
            self.note_access(0, Some(Reach::signed(32)));
            self.resolve(constant);
            return Ok(());
        }
        self.note_access(0, None);
        match self.base {
            _ if flat => self.flat_address(subtarget.accepts(self.inst(), at, &Operand::read(M0))?),
            Some(base) => self.buffer_address(base),
            None => {
                let vgpr = self.take(VGPR_32, ADDRESS)?;
                self.emit(vector_move(vgpr, constant));
                self.resolve(Operand::kill(vgpr));
                Ok(())
            }
        }
    }

    /// The frame index is the VGPR address. The operands after it are the descriptor, an SGPR and the offset.
    fn buffer_access(&mut self) -> Result<()> {
        let (at, reach) = (self.site.operand, self.target.subtarget.buffer_reach());
        if !self.inst().opcode.contains("_OFFEN") || self.inst().reg_at(at + 1).is_err() {
            return Err(self.declined());
        }
        let displacement = self.inst().offset_at(at + 3)?;
        let stem = offset_only_stem(&self.inst().opcode)
            .filter(|_| at == 1)
            .map(|stem| format_smolstr!("{stem}_OFFSET"));
        self.note_access(displacement, stem.is_some().then_some(reach));
        if let Some(base) = self.base {
            self.set(at + 2, Operand::read(base));
        }
        let offset = self.offset + displacement;
        let Some(opcode) = stem.filter(|_| reach.contains(offset)) else {
            let vgpr = self.take(VGPR_32, "the offset")?;
            self.emit(vector_move(vgpr, Operand::Imm(self.offset)));
            self.resolve(Operand::kill(vgpr));
            return Ok(());
        };
        // LLVM builds the twin anew, and so loses the cache policy and any further implicit operands.
        let old = &self.inst().operands;
        let twin = Inst::new(opcode).with(old[0].clone()).with(old[2].clone()).with(old[3].clone());
        let kept_half = old.get(7).filter(|operand| operand.as_reg().is_some_and(|reg| !reg.is_implicit()));
        let twin = kept_half.cloned().into_iter().fold(twin.imm(offset).imm(0).imm(0), Inst::with);
        self.rebuild(twin.implicit(EXEC, Flags::empty()).memory(self.inst().memory.clone()));
        Ok(())
    }

    /// The frame index is the SGPR address, and the offset follows it.
    fn scratch_access(&mut self) -> Result<()> {
        let (at, subtarget) = (self.site.operand, &self.target.subtarget);
        let opcode = self.inst().opcode.clone();
        // Without its SGPR, an `_SVS` form has just a VGPR, and an `_SADDR` form nothing.
        let without_sgpr = match opcode.split_once("_SVS").or(opcode.split_once("_SADDR")) {
            Some((stem, rest)) if opcode.contains("_SVS") => Some(format_smolstr!("{stem}{rest}")),
            Some((stem, rest)) => subtarget.has_bare_scratch().then(|| format_smolstr!("{stem}_ST{rest}")),
            None => return Err(self.declined()),
        };
        let (displacement, reach) = (self.inst().offset_at(at + 1)?, subtarget.stack_reach());
        let offset = self.offset + displacement;
        if offset < 0 && offset % 4 != 0 && subtarget.generation >= 10 {
            return Err(Error::unsupported("a negative, unaligned scratch offset"));
        }
        self.note_access(displacement, Some(reach));
        if reach.contains(offset) {
            self.set(at + 1, Operand::Imm(offset));
            self.offset = 0;
        }
        match (self.base, without_sgpr) {
            (Some(base), _) if reach.contains(offset) => self.resolve(Operand::read(base)),
            (_, Some(opcode)) if self.offset == 0 => self.ed.update(self.site.inst, |inst| {
                inst.opcode = opcode.into();
                inst.operands.remove(at);
            }),
            _ => return self.flat_address(true),
        }
        Ok(())
    }
}
