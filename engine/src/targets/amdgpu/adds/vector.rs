//! An add on the vector unit, whose encoding limits what each source may be.

use super::{BASE, Terms, renamable};
use crate::error::Result;
use crate::mir::{Flags, Inst, Operand, print};
use crate::regs::Reg;
use crate::targets::amdgpu::elimination::Rewrite;
use crate::targets::amdgpu::opcodes::{copy, vector, vector_move};
use crate::targets::amdgpu::operands::Encoding;
use crate::targets::amdgpu::registers::{EXEC, Kind, VCC, VGPR_32};
use crate::trace::Reach;

struct VectorAdd<'r, 'a> {
    rewrite: &'r mut Rewrite<'a>,
    terms: Terms,
    is_long: bool,
    /// It does not clamp, and nobody reads its carry.
    only_adds: bool,
    /// The one VGPR that it scavenges serves each need in turn.
    temporary: Option<Reg>,
}

impl Rewrite<'_> {
    pub(in crate::targets::amdgpu) fn fold_into_vector_add(&mut self) -> Result<()> {
        let mut add = VectorAdd::new(self)?;
        if !add.has_room_for_constant() {
            return self.materialise();
        }
        add.merge_constants();
        let base = add.base_in_lane_bytes()?;
        let adds_nothing = add.other().as_imm() == Some(0);
        match base.filter(|_| !adds_nothing) {
            Some(base) => add.add_base_above(base)?,
            // LLVM also comes here if the constant cancels the offset, and then loses the base.
            None if add.rewrite.offset == 0 && add.only_adds => {
                add.become_move();
                return Ok(());
            }
            None => {}
        }
        add.rewrite.resolve(Operand::Imm(add.rewrite.offset));
        add.make_encodable()?;
        add.drop_zero();
        Ok(())
    }
}

impl<'r, 'a> VectorAdd<'r, 'a> {
    fn new(rewrite: &'r mut Rewrite<'a>) -> Result<Self> {
        let (terms, inst) = (Terms::of(rewrite)?, rewrite.inst());
        let is_long = Encoding::of(inst)? == Encoding::Long;
        let carry = match inst.opcode.as_str() {
            "V_ADD_CO_U32_e64" => Some(inst.reg_at(1)?.1),
            "V_ADD_CO_U32_e32" => Some(inst.reg_at(3)?.1),
            _ => None,
        };
        let clamps = is_long && inst.offset_at(terms.second() + 1)? != 0;
        let only_adds = !clamps && carry.is_none_or(|flags| flags.contains(Flags::DEAD));
        Ok(Self { rewrite, terms, is_long, only_adds, temporary: None })
    }

    fn operand(&self, at: usize) -> Operand {
        self.rewrite.inst().operands[at].clone()
    }

    fn other(&self) -> Operand {
        self.operand(self.terms.other)
    }

    fn temporary(&mut self, purpose: &'static str) -> Result<Reg> {
        match self.temporary {
            Some(vgpr) => Ok(vgpr),
            None => Ok(*self.temporary.insert(self.rewrite.take(VGPR_32, purpose)?)),
        }
    }

    /// Before gfx10 the long encoding has no literal.
    fn has_room_for_constant(&self) -> bool {
        let takes_literal = !self.is_long || self.rewrite.target.subtarget.generation >= 10;
        takes_literal
            || self
                .terms
                .constant
                .is_none_or(|constant| (-16..=64).contains(&(constant + self.rewrite.offset)))
    }

    fn merge_constants(&mut self) {
        self.rewrite.note_access(self.terms.constant.unwrap_or(0), Some(Reach::signed(32)));
        if let Some(constant) = self.terms.constant {
            let offset = std::mem::take(&mut self.rewrite.offset);
            self.rewrite.set(self.terms.other, Operand::Imm(constant + offset));
        }
    }

    fn base_in_lane_bytes(&mut self) -> Result<Option<Reg>> {
        let subtarget = &self.rewrite.target.subtarget;
        let Some(base) = self.rewrite.base.filter(|_| !subtarget.uses_flat_scratch()) else {
            return Ok(self.rewrite.base);
        };
        let scaled = self.temporary(BASE)?;
        self.rewrite
            .emit(renamable(vector("V_LSHRREV_B32_e64", scaled).imm(subtarget.wave_shift()).read(base)));
        Ok(Some(scaled))
    }

    /// Emits `result = base + other`, in the same kind of add, and makes that the other source.
    fn add_base_above(&mut self, mut base: Reg) -> Result<()> {
        let (source, result) = (self.other(), self.terms.result);
        if Kind::of(base) != Kind::Vgpr && !self.accepts(self.terms.second(), &source)? {
            let copy = self.temporary("a copy of the frame's base")?;
            self.rewrite.emit(vector_move(copy, Operand::read(std::mem::replace(&mut base, copy))));
        }
        let inst = self.rewrite.inst();
        let mut add = Inst::new(inst.opcode.clone()).reg(result, Flags::DEF | Flags::RENAMABLE);
        add.operands.extend_from_slice(&inst.operands[1..print::result_count(inst).max(1)]);
        add = match Kind::of(base) {
            Kind::Vgpr => add.with(source).kill(base),
            _ => add.read(base).with(source),
        };
        add = match inst.opcode.as_str() {
            "V_ADD_CO_U32_e32" => add.implicit(VCC, Flags::DEF | Flags::DEAD),
            _ if self.is_long => add.imm(0),
            _ => add,
        };
        self.rewrite.emit(add.implicit(EXEC, Flags::empty()));
        self.rewrite.set(self.terms.other, Operand::kill(result));
        Ok(())
    }

    /// Swaps the sources if that helps, and moves one that still cannot be encoded into a VGPR.
    fn make_encodable(&mut self) -> Result<()> {
        let second = self.terms.second();
        if !self.accepts(second, &self.operand(second))? && self.first_may_go_second()? {
            let Terms { index, other, .. } = self.terms;
            self.rewrite.ed.update(self.rewrite.site.inst, |inst| inst.operands.swap(index, other));
            self.terms = Terms { index: other, other: index, ..self.terms };
        }
        for at in [self.terms.index, self.terms.other] {
            if !self.accepts(at, &self.operand(at))? {
                let vgpr = self.temporary("an operand that the add cannot encode")?;
                self.rewrite.emit(vector_move(vgpr, self.operand(at)));
                self.rewrite.set(at, Operand::kill(vgpr));
                break;
            }
        }
        Ok(())
    }

    fn accepts(&self, at: usize, operand: &Operand) -> Result<bool> {
        self.rewrite.target.subtarget.accepts(self.rewrite.inst(), at, operand)
    }

    /// A literal never does.
    fn first_may_go_second(&self) -> Result<bool> {
        let (subtarget, second) = (&self.rewrite.target.subtarget, self.terms.second());
        let first = self.operand(second - 1);
        Ok(first.as_imm().is_none_or(|value| subtarget.is_inline(value))
            && subtarget.encodes(self.rewrite.inst(), second, &first)?)
    }

    fn become_move(self) {
        let (source, id) = (self.other(), self.rewrite.site.inst);
        if source.physical() == Some(self.terms.result) {
            return self.rewrite.ed.remove(id);
        }
        self.rewrite.ed.update(id, |inst| {
            inst.opcode = "V_MOV_B32_e32".into();
            let last = inst.operands.len() - 1;
            inst.operands.splice(1..last, [source]);
        });
    }

    fn drop_zero(self) {
        if self.only_adds && self.operand(self.terms.index).as_imm() == Some(0) {
            let source = self.other();
            if source.physical().is_some_and(|source| source != self.terms.result) {
                self.rewrite.emit(copy(self.terms.result, source));
            }
            self.rewrite.ed.remove(self.rewrite.site.inst);
        }
    }
}
