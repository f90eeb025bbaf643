//! Opcodes, each with what its machine says of it.

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use bitflags::bitflags;
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Machine;
use super::format::{Description, Opcodes};

bitflags! {
    /// What an opcode means for control flow and for the frame.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        const TERMINATOR = 1;
        /// Control never falls through it.
        const BARRIER = 1 << 1;
        const RETURN = 1 << 2;
        const CALL = 1 << 3;
        const CALL_FRAME_SETUP = 1 << 4;
        const CALL_FRAME_DESTROY = 1 << 5;
        const DEBUG = 1 << 6;
        const INLINE_ASM = 1 << 7;
        const PREDICABLE = 1 << 8;
        const LOAD = 1 << 9;
        const STORE = 1 << 10;

        const JUMP = Self::TERMINATOR.bits() | Self::BARRIER.bits();
        const EXIT = Self::JUMP.bits() | Self::RETURN.bits();
        const TAIL_CALL = Self::EXIT.bits() | Self::CALL.bits();
        /// Those that a bundle takes from its members.
        const CONTROL = Self::TAIL_CALL.bits() | Self::CALL_FRAME_SETUP.bits() | Self::CALL_FRAME_DESTROY.bits();
    }
}

const FLAGS: &[(&str, Traits)] = &[
    ("terminator", Traits::TERMINATOR),
    ("barrier", Traits::BARRIER),
    ("return", Traits::RETURN),
    ("call", Traits::CALL),
    ("predicable", Traits::PREDICABLE),
    ("load", Traits::LOAD),
    ("store", Traits::STORE),
];

/// Every target has these, and LLVM too knows them by number rather than by a flag.
const GENERIC: &[(&[&str], Traits)] = &[
    (&["DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"], Traits::DEBUG),
    (&["INLINEASM", "INLINEASM_BR"], Traits::INLINE_ASM),
];

#[derive(Debug)]
pub(crate) struct Facts {
    name: &'static str,
    traits: Traits,
    size: u8,
    operands: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) enum Opcode {
    /// Interned in a machine.
    Described(&'static Facts),
    /// One that the machine lacks, or one of an instruction that is still being built.
    Spelt(SmolStr),
}

impl Opcode {
    pub(crate) fn as_str(&self) -> &str {
        match self {
            Self::Described(facts) => facts.name,
            Self::Spelt(name) => name,
        }
    }

    pub(crate) fn is_described(&self) -> bool {
        matches!(self, Self::Described(_))
    }

    pub(crate) fn traits(&self) -> Traits {
        if let Self::Described(facts) = self { facts.traits } else { Traits::empty() }
    }

    /// The name of the register class of its operand `at`, if that has one.
    pub(crate) fn operand_class(&self, at: usize) -> Option<&'static str> {
        let Self::Described(facts) = self else { return None };
        facts.operands.split(' ').nth(at).filter(|class| !matches!(*class, "" | "-"))
    }

    /// Its bytes of machine code. Zero if it has none, or if they depend on its operands.
    pub(crate) fn size(&self) -> Option<i64> {
        if let Self::Described(facts) = self { Some(facts.size.into()) } else { None }
    }
}

impl Default for Opcode {
    fn default() -> Self {
        Self::Spelt(SmolStr::default())
    }
}

impl From<&str> for Opcode {
    fn from(name: &str) -> Self {
        Self::Spelt(name.into())
    }
}

impl From<SmolStr> for Opcode {
    fn from(name: SmolStr) -> Self {
        Self::Spelt(name)
    }
}

impl From<String> for Opcode {
    fn from(name: String) -> Self {
        Self::Spelt(name.into())
    }
}

impl From<&Opcode> for SmolStr {
    fn from(opcode: &Opcode) -> Self {
        match opcode {
            Opcode::Described(facts) => Self::new_static(facts.name),
            Opcode::Spelt(name) => name.clone(),
        }
    }
}

impl Deref for Opcode {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Opcode {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<&str> for Opcode {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

type Index = FxHashMap<&'static str, Facts>;

/// The pseudo-instructions, then the rest. Each is indexed when first needed: on AMDGPU the rest is three
/// quarters of all, and MIR has next to none of it.
#[derive(Default)]
pub(super) struct OpcodeTable([OnceLock<Index>; 2]);

fn index(description: &Description<'static>, of_pseudos: bool) -> Index {
    let groups =
        || description.opcodes.iter().filter(move |group| group.flags.contains(&"pseudo") == of_pseudos);
    let mut index = Index::with_capacity_and_hasher(groups().map(Opcodes::count).sum(), Default::default());
    for group in groups() {
        let set = FLAGS.iter().filter(|(flag, _)| group.flags.contains(flag));
        let traits = set.map(|&(_, traits)| traits).collect();
        index.extend(
            group
                .names()
                .map(|name| (name, Facts { name, traits, size: group.size, operands: group.operands })),
        );
    }
    let generic = GENERIC.iter().flat_map(|&(names, traits)| names.iter().zip(std::iter::repeat(traits)));
    let markers = description
        .subtargets
        .iter()
        .flat_map(|each| each.call_frame.iter().zip([Traits::CALL_FRAME_SETUP, Traits::CALL_FRAME_DESTROY]));
    for (name, traits) in generic.chain(markers) {
        index.entry(name).and_modify(|facts| facts.traits |= traits);
    }
    index
}

impl Machine {
    fn indices(self) -> impl Iterator<Item = &'static Index> {
        let parts = self.0.opcodes.0.iter().zip([true, false]);
        parts.map(move |(part, of_pseudos)| part.get_or_init(|| index(&self.0.description, of_pseudos)))
    }

    pub(crate) fn opcode(self, name: &str) -> Opcode {
        self.indices().find_map(|index| index.get(name)).map_or_else(|| name.into(), Opcode::Described)
    }

    /// The opcode that a misspelt or renamed one most likely stands for.
    pub(crate) fn nearest_opcode(self, name: &str) -> Option<&'static str> {
        // There are too many to take each one's edit distance, so their common ends pick a few.
        const SHORTLIST: usize = 40;
        let name = &name[..name.floor_char_boundary(100)];
        let is_same = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
        let unlikeness = |other: &str| {
            let start = name.bytes().zip(other.bytes()).take_while(is_same).count();
            let end = name.bytes().rev().zip(other.bytes().rev()).take_while(is_same).count();
            name.len().max(other.len()) - (start + end).min(name.len()).min(other.len())
        };
        let mut all: Vec<_> =
            self.indices().flat_map(Index::keys).map(|&other| (unlikeness(other), other)).collect();
        if all.len() > SHORTLIST {
            all.select_nth_unstable(SHORTLIST);
        }
        let distance = |other: &str| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
        all.into_iter().take(SHORTLIST).map(|(_, other)| other).min_by_key(|&other| (distance(other), other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opcode_has_its_machines_flags() {
        let riscv = Machine::shipped("riscv").unwrap();
        for (name, traits) in [
            ("PseudoRET", Traits::EXIT),
            ("PseudoTAIL", Traits::TAIL_CALL),
            ("ADJCALLSTACKDOWN", Traits::CALL_FRAME_SETUP),
            ("DBG_VALUE", Traits::DEBUG),
            ("INLINEASM", Traits::INLINE_ASM),
            ("PseudoRet", Traits::empty()),
        ] {
            assert_eq!(riscv.opcode(name).traits(), traits, "{name}");
        }
    }

    #[test]
    fn a_slip_leads_to_the_nearest_name() {
        let riscv = Machine::shipped("riscv").unwrap();
        for (slip, name) in [
            ("PseudoRet", "PseudoRET"),
            ("PsuedoCALL", "PseudoCALL"),
            ("ADJCALLSTACKDWN", "ADJCALLSTACKDOWN"),
        ] {
            assert_eq!(riscv.nearest_opcode(slip), Some(name));
        }
    }
}
