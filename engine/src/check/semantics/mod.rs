//! What the instructions that the pass inserts mean, for the checker.
//!
//! Most of it is data, in `engine/semantics`. Code remains for what that form cannot say: lists of registers, ARM's
//! immediates, and lanes. All is written from the instruction sets and their ABIs, and uses nothing of the replay.

mod abi;
mod amdgpu;
mod arm;
mod effect;
mod riscv;
mod rules;
mod systemz;
mod thumb1;

use std::hash::BuildHasher;
use std::sync::OnceLock;

pub(crate) use abi::{Abi, Lanes};
pub(crate) use effect::{Effect, SlotPart, Term, View, narrowed};
use rustc_hash::FxBuildHasher;

use self::rules::Rules;
use crate::input::Setup;
use crate::machine::semantics::Semantics as Table;
use crate::mir::{Function, Inst, Traits};
use crate::regs::{Reg, RegFile};

/// It may also complete the ABI.
type Constructor = fn(&Setup<'_>, &Function, &mut Abi) -> Option<Box<dyn Special>>;

struct Shipped {
    /// How its architectures' names start.
    starts: &'static str,
    text: &'static str,
    table: OnceLock<Table>,
    special: Constructor,
}

macro_rules! shipped {
    ($($name:literal $starts:literal $special:expr;)*) => {
        static SHIPPED: [Shipped; [$($name),*].len()] = [$(Shipped {
            starts: $starts,
            text: include_str!(concat!("../../../semantics/", $name, ".semantics")),
            table: OnceLock::new(),
            special: $special,
        }),*];
    };
}

const PLAIN: Constructor = |_, _, _| Some(Box::new(()));

shipped! {
    "common" "" PLAIN;
    "aarch64" "aarch64 arm64" PLAIN;
    "amdgpu" "amdg" amdgpu::new;
    "arm" "arm thumb" arm::new;
    "loongarch" "loongarch" PLAIN;
    "mips" "mips" PLAIN;
    "powerpc" "powerpc ppc" PLAIN;
    "riscv" "riscv" riscv::new;
    "systemz" "s390x systemz" systemz::new;
    "x86" "x86 amd64 i386 i486 i586 i686" PLAIN;
    "xtensa" "xtensa" PLAIN;
}

impl Shipped {
    fn table(&'static self) -> &'static Table {
        self.table.get_or_init(|| Table::read(self.text, 1).expect("each one that ships is tested"))
    }
}

/// All that the checker knows of one function's machine.
pub(crate) struct Semantics {
    pub(crate) abi: Abi,
    pub(crate) special: Box<dyn Special>,
    /// The user's come before the code's, and those that ship after it.
    own: Rules,
    shipped: Rules,
}

impl Semantics {
    pub(crate) fn new(setup: &Setup<'_>, before: &Function, after: &Function) -> Self {
        let serves =
            |each: &&Shipped| each.starts.split(' ').any(|start| setup.architecture().starts_with(start));
        let (found, own) = (SHIPPED[1..].iter().find(serves), after.isa.machine.semantics());
        let tables: Vec<_> = [&SHIPPED[0]].into_iter().chain(found).map(Shipped::table).collect();
        let mut abi =
            Abi::new(setup, (before, after), tables.iter().chain([&own]).flat_map(|table| &table.facts));
        // A description alone does not say whether a call uses the stack at all.
        abi.sp = abi.sp.filter(|_| found.is_some() || !own.is_empty());
        let special =
            found.and_then(|found| (found.special)(setup, after, &mut abi)).unwrap_or_else(|| Box::new(()));
        Self { special, own: Rules::new(vec![own], &abi), shipped: Rules::new(tables, &abi), abi }
    }

    /// What an instruction does, if that is known.
    pub(crate) fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        self.own.effects(view).or_else(|| self.special.effects(view)).or_else(|| self.shipped.effects(view))
    }

    /// What an input instruction does, if the pass may put any code with that effect in its place.
    pub(crate) fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let special = || self.special.replaceable(view).filter(|_| view.has_frame_index());
        self.own.replaceable(view).or_else(special).or_else(|| self.shipped.replaceable(view))
    }

    pub(crate) fn copied(&self, view: View<'_>) -> Option<Vec<Effect>> {
        self.special.replaceable(view).or_else(|| self.effects(view))
    }

    /// Takes apart `original`, which has a frame index, or an instruction that it may have become.
    pub(crate) fn addressing(&self, view: View<'_>, original: &Inst) -> Option<Addressing> {
        let special = || self.special.addressing(view, original);
        self.own
            .addressing(view, original)
            .or_else(special)
            .or_else(|| self.shipped.addressing(view, original))
    }

    /// Why an instruction of the output cannot be encoded, as words that follow its quotation.
    pub(crate) fn misfit(&self, view: View<'_>, original: Option<&Inst>) -> Option<String> {
        if view.opcode() == "COPY" && view.imm(1).is_some() {
            return Some(
                "copies a number, and a `COPY` can only copy a register, so nothing is emitted for it".into(),
            );
        }
        let special = || self.special.misfit(view).map(String::from);
        self.own.misfit(view, original).or_else(special).or_else(|| self.shipped.misfit(view, original))
    }

    /// Whether `after` is the return `before` with some of the epilogue folded in.
    pub(crate) fn folds_return(&self, before: &Inst, after: View<'_>) -> bool {
        let is_plain = before.traits & Traits::CONTROL == Traits::EXIT && after.inst.is(Traits::RETURN);
        is_plain && before.opcode != after.inst.opcode && self.effects(after).is_some()
    }
}

/// An instruction that uses a frame index, or what it became, with its addresses taken out.
pub(crate) struct Addressing {
    /// The same for all opcodes that differ only in how they form an address.
    pub(crate) family: u64,
    pub(crate) addresses: Vec<Term>,
    /// The operands that those are made of.
    pub(crate) operands: Vec<usize>,
}

impl Addressing {
    fn of(family: &str, addresses: Vec<Term>, operands: Vec<usize>) -> Self {
        Self { family: FxBuildHasher.hash_one(family), addresses, operands }
    }
}

const TOO_FAR: &str = "has an offset that its encoding cannot hold";

/// What only code can say of a machine. Each method is as [`Semantics`] has it.
pub(crate) trait Special {
    fn effects(&self, _view: View<'_>) -> Option<Vec<Effect>> {
        None
    }

    fn replaceable(&self, _view: View<'_>) -> Option<Vec<Effect>> {
        None
    }

    fn addressing(&self, _view: View<'_>, _original: &Inst) -> Option<Addressing> {
        None
    }

    fn misfit(&self, _view: View<'_>) -> Option<&'static str> {
        None
    }

    /// Whether an instruction that is flagged as a return fails to leave the function.
    fn stays(&self, _view: View<'_>) -> bool {
        false
    }

    /// Whether `before` names a register as one for inserted code, where the output may name another.
    fn is_set_aside(&self, _before: &Function, _reg: Reg) -> bool {
        false
    }

    /// A guess at which registers of `before` go by another name throughout the output.
    fn renamings(&self, _before: &Function) -> Vec<(Reg, Reg)> {
        Vec::new()
    }
}

impl Special for () {}

fn registers(file: &RegFile, names: &[&str]) -> Vec<Reg> {
    names.iter().filter_map(|name| file.find(name)).collect()
}

/// The members of a tuple that is named after them, or else the register itself.
pub(crate) fn members(file: &RegFile, reg: Reg) -> Vec<Reg> {
    let parts: Option<Vec<Reg>> = file.name(reg).split('_').map(|name| file.find(name)).collect();
    parts.unwrap_or_else(|| vec![reg])
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_table_that_ships_is_well_formed() {
        super::SHIPPED.iter().for_each(|each| drop(super::Table::read(each.text, 1).unwrap()));
    }
}
