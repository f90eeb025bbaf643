//! One machine instruction and its operands.

use arcstr::ArcStr;
use bitflags::bitflags;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use thin_vec::ThinVec;

use crate::error::{Error, Location, Result};
use crate::ids::{BlockId, ObjectId};
use crate::machine::{Machine, Opcode, Traits};
use crate::regs::{MaskId, Reg};

/// Offsets and sizes are refused beyond this, so that sums of them cannot overflow.
pub(crate) const MAX_OFFSET: i64 = 1 << 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VirtualId(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Register {
    /// `$noreg`.
    None,
    Physical(Reg),
    Virtual(VirtualId),
}

impl From<Reg> for Register {
    fn from(reg: Reg) -> Self {
        Self::Physical(reg)
    }
}

impl From<Option<Reg>> for Register {
    fn from(reg: Option<Reg>) -> Self {
        reg.map_or(Self::None, Self::Physical)
    }
}

bitflags! {
    /// The flags of a register operand.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u16 {
        const DEF = 1;
        const IMPLICIT = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILL = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        /// The opcode ties this read to a result. MIR does not print that.
        const TIED = 1 << 8;
    }
}

impl Flags {
    pub(crate) fn kill_if(kill: bool) -> Self {
        if kill { Self::KILL } else { Self::empty() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RegOperand {
    pub(crate) reg: Register,
    pub(crate) flags: Flags,
    /// The operand that this one is tied to, where MIR spells that out.
    pub(crate) tied_def: Option<u8>,
}

impl RegOperand {
    pub(crate) fn physical(&self) -> Option<Reg> {
        match self.reg {
            Register::Physical(reg) => Some(reg),
            _ => None,
        }
    }

    pub(crate) fn is_def(&self) -> bool {
        self.flags.contains(Flags::DEF)
    }

    pub(crate) fn is_kill(&self) -> bool {
        self.flags.contains(Flags::KILL)
    }

    pub(crate) fn is_dead(&self) -> bool {
        self.flags.contains(Flags::DEAD)
    }

    pub(crate) fn is_implicit(&self) -> bool {
        self.flags.contains(Flags::IMPLICIT)
    }

    /// Whether the value that the register has before the instruction matters to it.
    pub(crate) fn reads(&self) -> bool {
        !self.flags.intersects(Flags::DEF | Flags::UNDEF | Flags::INTERNAL)
    }
}

/// Text is boxed, because most operands are registers and numbers, and a function has very many.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Reg(RegOperand),
    Imm(i64),
    /// An immediate that llc prints in another way: with a `/* comment */`, or as words.
    SpeltImm(Box<(i64, SmolStr)>),
    Frame(ObjectId),
    Block(BlockId),
    Mask(MaskId),
    /// Symbols, metadata and all else that the pass only carries along.
    Other(Box<SmolStr>),
}

impl Operand {
    pub(crate) fn reg(reg: impl Into<Register>, flags: Flags) -> Self {
        Self::Reg(RegOperand { reg: reg.into(), flags, tied_def: None })
    }

    pub(crate) fn read(reg: impl Into<Register>) -> Self {
        Self::reg(reg, Flags::empty())
    }

    pub(crate) fn kill(reg: impl Into<Register>) -> Self {
        Self::reg(reg, Flags::KILL)
    }

    pub(crate) fn spelt(value: i64, text: &str) -> Self {
        Self::SpeltImm(Box::new((value, text.into())))
    }

    pub(crate) fn text(text: impl Into<SmolStr>) -> Self {
        Self::Other(Box::new(text.into()))
    }

    pub(crate) fn as_reg(&self) -> Option<&RegOperand> {
        match self {
            Self::Reg(operand) => Some(operand),
            _ => None,
        }
    }

    pub(crate) fn physical(&self) -> Option<Reg> {
        self.as_reg()?.physical()
    }

    pub(crate) fn as_imm(&self) -> Option<i64> {
        match *self {
            Self::Imm(value) => Some(value),
            Self::SpeltImm(ref spelt) => Some(spelt.0),
            _ => None,
        }
    }

    pub(crate) fn as_frame(&self) -> Option<ObjectId> {
        match *self {
            Self::Frame(object) => Some(object),
            _ => None,
        }
    }

    pub(crate) fn as_block(&self) -> Option<BlockId> {
        if let Self::Block(block) = *self { Some(block) } else { None }
    }

    pub(crate) fn is_implicit(&self) -> bool {
        self.as_reg().is_some_and(RegOperand::is_implicit)
    }
}

/// Why an instruction is there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Role {
    /// It came with the input.
    #[default]
    Original,
    /// It computes a stack address.
    Address,
    /// It puts away the value of a scavenged register.
    Spill,
    /// It brings that value back.
    Restore,
    /// It sets up the frame.
    Prologue,
    /// It takes the frame down.
    Epilogue,
    /// It moves the stack pointer around a call.
    CallFrame,
    /// It is part of what an original instruction became.
    Expansion,
}

/// MIR's `frame-setup` and `frame-destroy` flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    Body,
    Setup,
    Destroy,
}

/// The parts that most instructions lack take one word each.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inst {
    pub(crate) opcode: Opcode,
    /// Those of its opcode and, for a bundle, the control flow of its members.
    pub(crate) traits: Traits,
    pub(crate) stage: Stage,
    /// Other flags before the opcode, each followed by a space.
    pub(crate) modifiers: ArcStr,
    pub(crate) operands: Vec<Operand>,
    /// What stands between the operands and the debug location, such as `debug-instr-number 2`.
    pub(crate) annotations: ArcStr,
    pub(crate) debug_location: SmolStr,
    /// The text after `::`.
    pub(crate) memory: ArcStr,
    /// The instructions bundled behind this one.
    pub(crate) bundle: ThinVec<Inst>,
    /// Where it was read, unless the pass inserted it.
    pub(crate) location: Option<Location>,
    pub(crate) role: Role,
}

/// Building.
impl Inst {
    pub(crate) fn new(opcode: impl Into<Opcode>) -> Self {
        Self { opcode: opcode.into(), ..Self::default() }
    }

    /// Looks its opcode up in `machine`, unless that has been done.
    pub(crate) fn intern(&mut self, machine: Machine) {
        if !self.opcode.is_described() {
            self.opcode = machine.opcode(&self.opcode);
        }
        self.traits =
            self.opcode.traits() | self.bundle.iter().map(|member| member.traits & Traits::CONTROL).collect();
    }

    /// Appends an operand. Explicit ones go before the implicit ones, whenever those were added.
    pub(crate) fn with(mut self, operand: Operand) -> Self {
        let implicit = self.operands.iter().rev().take_while(|other| other.is_implicit());
        let skipped = if operand.is_implicit() { 0 } else { implicit.count() };
        self.operands.insert(self.operands.len() - skipped, operand);
        self
    }

    pub(crate) fn reg(self, reg: impl Into<Register>, flags: Flags) -> Self {
        self.with(Operand::reg(reg, flags))
    }

    pub(crate) fn def(self, reg: impl Into<Register>) -> Self {
        self.reg(reg, Flags::DEF)
    }

    pub(crate) fn read(self, reg: impl Into<Register>) -> Self {
        self.with(Operand::read(reg))
    }

    pub(crate) fn kill(self, reg: impl Into<Register>) -> Self {
        self.with(Operand::kill(reg))
    }

    pub(crate) fn implicit(self, reg: Reg, flags: Flags) -> Self {
        self.reg(reg, flags | Flags::IMPLICIT)
    }

    pub(crate) fn imm(self, value: i64) -> Self {
        self.with(Operand::Imm(value))
    }

    pub(crate) fn frame(self, object: ObjectId) -> Self {
        self.with(Operand::Frame(object))
    }

    pub(crate) fn text(self, operand: impl Into<SmolStr>) -> Self {
        self.with(Operand::text(operand))
    }

    pub(crate) fn memory(self, memory: impl AsRef<str>) -> Self {
        Self { memory: memory.as_ref().into(), ..self }
    }
}

/// Inspecting.
impl Inst {
    pub(crate) fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub(crate) fn is_call_frame(&self) -> bool {
        self.is(Traits::CALL_FRAME_SETUP | Traits::CALL_FRAME_DESTROY)
    }

    pub(crate) fn is_inline_asm(&self) -> bool {
        self.is(Traits::INLINE_ASM)
    }

    pub(crate) fn regs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(Operand::as_reg)
    }

    pub(crate) fn regs_mut(&mut self) -> impl Iterator<Item = &mut RegOperand> {
        self.operands.iter_mut().filter_map(|operand| match operand {
            Operand::Reg(operand) => Some(operand),
            _ => None,
        })
    }

    pub(crate) fn physical_regs(&self) -> impl Iterator<Item = (Reg, &RegOperand)> {
        self.regs().filter_map(|operand| Some((operand.physical()?, operand)))
    }

    pub(crate) fn virtual_regs(&self) -> impl Iterator<Item = (VirtualId, &RegOperand)> {
        self.regs().filter_map(|operand| match operand.reg {
            Register::Virtual(id) => Some((id, operand)),
            _ => None,
        })
    }

    pub(crate) fn masks(&self) -> impl Iterator<Item = MaskId> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Mask(mask) => Some(*mask),
            _ => None,
        })
    }

    /// Each frame index with its operand number.
    pub(crate) fn frame_operands(&self) -> impl Iterator<Item = (usize, ObjectId)> {
        self.operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.as_frame()?)))
    }

    /// This instruction and those bundled behind it.
    pub(crate) fn members(&self) -> impl Iterator<Item = &Inst> {
        std::iter::once(self).chain(&self.bundle)
    }

    /// The immediate that must be operand `at`, small enough to add to an offset.
    pub(crate) fn offset_at(&self, at: usize) -> Result<i64> {
        let value = self.operands.get(at).and_then(Operand::as_imm);
        let value = value.filter(|value| (-MAX_OFFSET..=MAX_OFFSET).contains(value));
        value.ok_or_else(|| self.malformed(at, "an immediate of at most 40 bits"))
    }

    /// The physical register that must be operand `at`, with its flags.
    pub(crate) fn reg_at(&self, at: usize) -> Result<(Reg, Flags)> {
        let operand = self.operands.get(at).and_then(Operand::as_reg);
        let found = operand.and_then(|operand| Some((operand.physical()?, operand.flags)));
        found.ok_or_else(|| self.malformed(at, "a register"))
    }

    pub(crate) fn malformed(&self, at: usize, expected: &str) -> Error {
        let message = format!("operand {at} of {} should be {expected}", self.opcode);
        Error::bad_input(message).at(self.location)
    }
}
