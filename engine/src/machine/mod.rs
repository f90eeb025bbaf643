//! What is fixed about a machine, as exported from an LLVM build. It knows nothing of functions.

mod banks;
mod format;
pub(crate) mod formula;
mod opcodes;
mod registers;
pub(crate) mod semantics;
mod shipped;

use std::fmt;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use format::{Scavenges, Subtarget};
pub(crate) use opcodes::{Opcode, Traits};

use self::format::{Description, Opcodes};
use self::opcodes::OpcodeTable;
use self::semantics::Semantics;
use crate::error::{Error, Result};
use crate::limits::{self, MAX_OPCODES};
use crate::regs::RegFile;

/// A machine description: one target's registers, classes, masks and opcodes.
///
/// It is a handle. Each distinct description is loaded once, and stays in memory until the program ends.
#[derive(Clone, Copy)]
pub struct Machine(&'static Loaded);

struct Loaded {
    text: &'static str,
    description: Description<'static>,
    /// The user's own, which follow the description in its text.
    semantics: Semantics,
    opcodes: OpcodeTable,
    /// The number of the first register of each of the description's entries.
    starts: Vec<u16>,
    files: Mutex<Vec<(&'static str, &'static RegFile)>>,
}

impl Machine {
    /// Loads what the exporter wrote, and any semantics that follow it.
    ///
    /// # Errors
    /// If it is malformed, of a later version, or past a [limit](crate::limits). The location is in `text`.
    pub fn read(text: &str) -> Result<Self, Error> {
        static READ: Mutex<Vec<Machine>> = Mutex::new(Vec::new());
        let (text, mut known) =
            (text.trim_start_matches('\u{feff}'), READ.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(&machine) = known.iter().find(|machine| machine.text() == text) {
            return Ok(machine);
        }
        // A bad one must not be kept.
        let opcodes = Self::parse(text)?.0.opcodes.iter().map(Opcodes::count).sum();
        limits::require(opcodes, MAX_OPCODES, "opcodes", None)?;
        Ok(*known.push_mut(Self::load(String::from(text).leak())?))
    }

    /// Whether a text is meant as a description, rather than as MIR. It may still be malformed.
    pub fn is_description(text: &str) -> bool {
        let start = text.trim_start_matches('\u{feff}').trim_start();
        start.starts_with('{') && start.contains(format::VERSION_KEY)
    }

    /// The same machine, with lines that tell the checker what its instructions do. They replace any that it had.
    ///
    /// # Errors
    /// If they are malformed. The location is in `semantics`.
    pub fn with_semantics(self, semantics: &str) -> Result<Self, Error> {
        Semantics::read(semantics, 1)?;
        let description = self.text().strip_suffix(Description::read(self.text())?.1).unwrap_or_default();
        Self::read(&[description, semantics.trim_start_matches('\u{feff}')].join("\n"))
    }

    pub(crate) fn semantics(self) -> &'static Semantics {
        &self.0.semantics
    }

    fn parse(text: &str) -> Result<(Description<'_>, Semantics)> {
        let (description, rest) = Description::read(text)?;
        let line = if rest.trim().is_empty() { 1 } else { text[..text.len() - rest.len()].lines().count() };
        Ok((description, Semantics::read(rest, line as u32)?))
    }

    fn load(text: &'static str) -> Result<Self> {
        let (description, semantics) = Self::parse(text)?;
        let (opcodes, starts) = (OpcodeTable::default(), registers::starts(&description));
        let loaded = Loaded { text, description, semantics, opcodes, starts, files: Mutex::default() };
        Ok(Self(Box::leak(Box::new(loaded))))
    }

    /// The major version of the LLVM that it was exported from.
    pub(crate) fn release(self) -> u32 {
        self.0.description.llvm
    }

    fn text(self) -> &'static str {
        self.0.text
    }

    /// By opcode, for those that are `wanted`.
    pub(crate) fn mnemonics(self, wanted: impl Fn(&str) -> bool) -> FxHashMap<&'static str, &'static str> {
        self.0
            .description
            .opcodes
            .iter()
            .flat_map(Opcodes::mnemonics)
            .filter(|(name, _)| wanted(name))
            .collect()
    }

    /// By a register's name in MIR, where its name in assembly differs.
    pub(crate) fn abi_names(self) -> FxHashMap<&'static str, &'static str> {
        self.0.description.registers.iter().filter_map(|entry| entry.name.zip(entry.abi_name)).collect()
    }

    /// The first subtarget that has one of these architectures, as LLVM names them.
    pub(crate) fn subtarget(self, architectures: &[&str]) -> Result<&'static Subtarget<'static>> {
        let mut subtargets = self.0.description.subtargets.iter();
        subtargets.find(|each| architectures.contains(&each.architecture)).ok_or_else(|| {
            Error::bad_input(format!(
                "this function is for {}, and the description is of {self}",
                architectures[0]
            ))
        })
    }

    /// The subtarget that is most like a triple: in its width, then its system, then its architecture.
    pub(crate) fn subtarget_for(self, triple: &str) -> &'static Subtarget<'static> {
        let is_wide = |name: &str| {
            name.split('-').next().is_some_and(|name| name.contains("64") || name.ends_with("v9"))
        };
        let likeness = |each: &&Subtarget<'_>| {
            let start =
                each.triple.bytes().zip(triple.bytes()).take_while(|&(a, b)| a == b && a != b'-').count();
            let words =
                each.triple.split('-').skip(1).filter(|word| *word != "unknown" && triple.contains(word));
            (is_wide(each.triple) == is_wide(triple), words.count(), start)
        };
        self.0
            .description
            .subtargets
            .iter()
            .rev()
            .max_by_key(likeness)
            .expect("a description has a subtarget")
    }

    /// The register file that `build` makes, which it does once for each `key`.
    pub(crate) fn reg_file(
        self,
        key: &'static str,
        build: impl FnOnce() -> Result<RegFile>,
    ) -> Result<&'static RegFile> {
        let mut files = self.0.files.lock().unwrap_or_else(PoisonError::into_inner);
        match files.iter().find(|(known, _)| *known == key) {
            Some((_, file)) => Ok(file),
            None => Ok(files.push_mut((key, Box::leak(Box::new(build()?)))).1),
        }
    }
}

/// Such as "riscv64 and riscv32 in LLVM 22".
impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names: Vec<&str> =
            self.0.description.subtargets.iter().map(|each| each.architecture).collect();
        names.dedup();
        write!(f, "{} in LLVM {}", names.join(" and "), self.0.description.llvm)
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Machine({self})")
    }
}

impl PartialEq for Machine {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Machine {}

/// As its text.
impl Serialize for Machine {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.text())
    }
}

impl<'de> Deserialize<'de> for Machine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
