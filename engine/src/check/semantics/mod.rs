//! What the instructions that the pass inserts mean, for the checker.
//!
//! This is written from the instruction sets and their ABIs. It uses nothing of the replay's
//! lowerings, and finds registers by name, so that a mistake there is not repeated here.

mod aarch64;
mod amdgpu;
mod arm;
mod effect;
mod r600;
mod riscv;
mod systemz;
mod thumb1;

pub(crate) use effect::{Effect, SlotPart, Term, View};

use crate::input::Setup;
use crate::mir::{Function, Inst};
use crate::regs::{Reg, RegFile, UnitSet};

type Constructor = fn(&Setup<'_>, &Function) -> Option<Box<dyn Semantics>>;

/// By how the architecture's name starts.
const ARCHITECTURES: &[(&str, Constructor)] = &[
    ("aarch64", aarch64::new),
    ("arm64", aarch64::new),
    ("amdg", amdgpu::new),
    ("r600", r600::new),
    ("riscv", riscv::new),
    ("s390x", systemz::new),
    ("systemz", systemz::new),
    ("thumb", arm::new),
    ("arm", arm::new),
];

/// The semantics for a function, given as the pass left it.
pub(crate) fn find(setup: &Setup<'_>, after: &Function) -> Option<Box<dyn Semantics>> {
    let (_, new) = ARCHITECTURES.iter().find(|(prefix, _)| setup.architecture().starts_with(prefix))?;
    new(setup, after)
}

/// What a calling convention says about the stack.
#[derive(Default)]
pub(crate) struct Abi {
    /// The width of an address.
    pub(crate) bits: u32,
    pub(crate) sp: Option<Reg>,
    /// The registers that may serve as frame or base pointer.
    pub(crate) pointers: Vec<Reg>,
    /// Reserved registers that are set aside for inserted code.
    pub(crate) scratch: Vec<Reg>,
    pub(crate) grows_up: bool,
    /// What SP is aligned to on entry.
    pub(crate) align: i64,
    /// Whether objects that want more than that get it.
    pub(crate) realigns: bool,
    /// The bytes above SP that a caller lends to its callee. Object offsets count from their end.
    pub(crate) lent: i64,
    /// Whether, below objects of variable size, a call must make its own room for arguments.
    pub(crate) pushes_arguments: bool,
    /// SP counts in units of 2^`scale` bytes of each thread's stack.
    pub(crate) scale: u32,
    /// A register whose value SP includes and addresses do not.
    pub(crate) origin: Option<Reg>,
    /// The function has no caller: its stack starts at zero, and it preserves nothing.
    pub(crate) is_kernel: bool,
    pub(crate) lanes: Option<Lanes>,
}

/// Registers with a value for each thread, and the mask that says which threads run.
pub(crate) struct Lanes {
    pub(crate) mask: Reg,
    /// What people call the mask.
    pub(crate) name: &'static str,
    pub(crate) count: usize,
    pub(crate) units: UnitSet,
    /// Whether an opcode is how a prologue switches masks.
    pub(crate) is_prologue_switch: fn(&str) -> bool,
}

/// An instruction that uses a frame index, or what it became, with its addresses taken out.
pub(crate) struct Addressing<'a> {
    /// The same for all opcodes that differ only in how they form an address.
    pub(crate) family: &'a str,
    pub(crate) addresses: Vec<Term>,
    /// The operands that those are made of.
    pub(crate) operands: Vec<usize>,
}

impl<'a> Addressing<'a> {
    /// Each address takes `width` operands, from where `original` has a frame index.
    fn in_place(view: View<'a>, original: &Inst, width: impl Fn(usize) -> usize) -> Option<Self> {
        let mut found = Self { family: view.opcode(), addresses: Vec::new(), operands: Vec::new() };
        for (first, _) in original.frame_operands() {
            let span = first..first + width(first);
            found
                .addresses
                .push(span.clone().try_fold(Term::Const(0), |sum, at| Some(sum + view.term(at)?))?);
            found.operands.extend(span);
        }
        Some(found)
    }
}

pub(crate) trait Semantics {
    fn abi(&self) -> &Abi;

    /// What an instruction does, if that is known.
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>>;

    /// What an input instruction does, if the pass may put any code with that effect in its place.
    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>>;

    /// Takes apart `original`, which has a frame index, or an instruction that it may have become.
    fn addressing<'a>(&self, view: View<'a>, original: &Inst) -> Option<Addressing<'a>>;

    /// Whether an instruction of the output has immediates that its encoding can hold.
    fn fits(&self, _view: View<'_>) -> bool {
        true
    }

    /// Whether `before` names a register as one for inserted code, where the output may name another.
    fn is_set_aside(&self, _before: &Function, _reg: Reg) -> bool {
        false
    }

    /// A guess at which registers of `before` go by another name throughout the output.
    fn renamings(&self, _before: &Function) -> Vec<(Reg, Reg)> {
        Vec::new()
    }

    /// Whether `after` is the return `before` with some of the epilogue folded in.
    fn folds_return(&self, _before: &Inst, _after: &Inst) -> bool {
        false
    }
}

fn registers(file: &RegFile, names: &[&str]) -> Vec<Reg> {
    names.iter().filter_map(|name| file.find(name)).collect()
}

/// The members of a tuple that is named after them, or else the register itself.
pub(crate) fn members(file: &RegFile, reg: Reg) -> Vec<Reg> {
    let parts: Option<Vec<Reg>> = file.name(reg).split('_').map(|name| file.find(name)).collect();
    parts.unwrap_or_else(|| vec![reg])
}
