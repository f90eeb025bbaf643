//! A description as its file has it, less the fields that nothing reads. docs/machines.md has the format.

use serde::Deserialize;

use crate::error::{Error, Location, Result};
use crate::limits::{self, MAX_MACHINE_BYTES, MAX_REGISTERS};

pub(super) const VERSION_KEY: &str = "regscopeMachine";
const VERSION: u32 = 1;
/// Far more than any of LLVM's machines has.
const MOST_MASKS: usize = 250;
const MOST_PARTS: usize = 64;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Description<'a> {
    #[serde(rename = "regscopeMachine")]
    _version: Version,
    pub(super) llvm: u32,
    #[serde(borrow)]
    pub(super) subtargets: Vec<Subtarget<'a>>,
    pub(super) registers: Vec<Registers<'a>>,
    pub(super) classes: Vec<Class<'a>>,
    pub(super) masks: Vec<Mask<'a>>,
    pub(super) opcodes: Vec<Opcodes<'a>>,
}

#[derive(Deserialize)]
#[serde(try_from = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        let later = || format!("it has version {version}, and this regscope reads version {VERSION}");
        (version == VERSION).then_some(Self).ok_or_else(later)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Subtarget<'a> {
    pub(crate) architecture: &'a str,
    pub(super) triple: &'a str,
    pub(crate) stack_pointer: Option<u16>,
    pub(crate) address_size: u8,
    pub(crate) stack_align: u16,
    pub(crate) grows_up: bool,
    pub(crate) scavenges: Scavenges,
    #[serde(deserialize_with = "small")]
    pub(crate) local_area: i64,
    pub(crate) reserved: Runs,
    pub(crate) callee_saved: Runs,
    pub(super) call_frame: Vec<&'a str>,
    /// Those that differ from the description's own.
    pub(super) classes: Vec<Class<'a>>,
}

/// When a target asks the scavenger for a register.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scavenges {
    Never,
    /// As it replaces each frame index, with the walk still below the instruction.
    InWalk,
    /// It leaves virtual registers, which a later round assigns.
    Afterwards,
}

fn small<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    i32::deserialize(deserializer).map(i64::from)
}

/// One register with a name, or a series of tuples.
#[derive(Deserialize)]
pub(super) struct Registers<'a> {
    pub(super) name: Option<&'a str>,
    #[serde(rename = "abiName")]
    pub(super) abi_name: Option<&'a str>,
    pub(super) dwarf: Option<u32>,
    #[serde(default)]
    pub(super) units: Vec<u16>,
    #[serde(default)]
    pub(super) lanes: Vec<i64>,
    #[serde(default)]
    pub(super) parts: Vec<u16>,
    #[serde(default)]
    pub(super) tuples: u16,
    #[serde(default)]
    pub(super) step: i16,
}

impl Registers<'_> {
    pub(super) fn count(&self) -> usize {
        if self.name.is_some() { 1 } else { self.tuples.into() }
    }

    /// What stands for `part` in the tuple at `index` of the series.
    pub(super) fn moved(&self, part: u16, index: u16) -> u16 {
        (i32::from(part) + i32::from(index) * i32::from(self.step)) as u16
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Class<'a> {
    pub(super) name: &'a str,
    pub(super) allocatable: bool,
    pub(super) order: Runs,
    pub(super) spill_size: u32,
    pub(super) spill_align: u32,
}

#[derive(Deserialize)]
pub(super) struct Mask<'a> {
    pub(super) name: &'a str,
    pub(super) kept: Runs,
}

/// Opcodes that differ only in name and mnemonic.
#[derive(Deserialize)]
pub(super) struct Opcodes<'a> {
    #[serde(borrow)]
    pub(super) flags: Vec<&'a str>,
    pub(super) size: u8,
    pub(super) operands: &'a str,
    names: &'a str,
}

impl<'a> Opcodes<'a> {
    /// The opcodes that have a mnemonic, with that.
    pub(super) fn mnemonics(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.names.split(' ').filter_map(|word| word.split_once(':'))
    }

    pub(super) fn count(&self) -> usize {
        1 + memchr::memchr_iter(b' ', self.names.as_bytes()).count()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.names;
        let mut start = 0;
        // Each name ends at a colon or a space, and its mnemonic at a space.
        memchr::memchr_iter(b' ', names.as_bytes()).chain([names.len()]).map(move |end| {
            let word = &names[std::mem::replace(&mut start, end + 1)..end];
            &word[..memchr::memchr(b':', word.as_bytes()).unwrap_or(word.len())]
        })
    }
}

/// Register numbers, as `[first, count, step]`.
#[derive(Deserialize)]
pub(crate) struct Runs(Vec<(u16, u16, i32)>);

impl Runs {
    pub(crate) fn iter(&self) -> impl Iterator<Item = u16> {
        let run = |&(first, count, step): &(u16, u16, i32)| {
            (0..i32::from(count)).map(move |at| (i32::from(first) + at * step) as u16)
        };
        self.0.iter().flat_map(run)
    }

    fn are_below(&self, limit: usize) -> bool {
        let total: usize = self.0.iter().map(|&(_, count, _)| usize::from(count)).sum();
        total <= 2 * limit
            && self.0.iter().all(|&(first, count, step)| stays_below(first, count, step, limit))
    }
}

fn stays_below(first: u16, count: u16, step: i32, limit: usize) -> bool {
    let last = i64::from(first) + i64::from(count.saturating_sub(1)) * i64::from(step);
    usize::from(first) < limit && (0..limit as i64).contains(&last)
}

impl<'a> Description<'a> {
    /// Every number in the result is that of a register.
    /// Also gives what follows the JSON.
    pub(super) fn read(text: &'a str) -> Result<(Self, &'a str)> {
        limits::require(text.len(), MAX_MACHINE_BYTES, "bytes in a machine description", None)?;
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Self>();
        let first = values.next().ok_or_else(|| invalid("it is empty").at(Location::line_start(1)))?;
        let description = first.map_err(|error| {
            let at = Location { line: error.line().max(1) as u32, column: error.column().max(1) as u32 };
            let message = error.to_string();
            invalid(message.rsplit_once(" at line ").map_or(&message, |(what, _)| what)).at(at)
        })?;
        description.validate(text).map(|()| (description, &text[values.byte_offset()..]))
    }

    fn validate(&self, text: &str) -> Result<()> {
        let count = self.registers.iter().map(Registers::count).sum();
        limits::require(count, MAX_REGISTERS, "registers", None)?;
        limits::require(self.masks.len(), MOST_MASKS, "register masks", None)?;
        if self.subtargets.is_empty() {
            return Err(invalid("it has no subtarget").at(Location::line_start(1)));
        }
        self.validate_registers(text, count)?;

        let classes = self.classes.iter().chain(self.subtargets.iter().flat_map(|each| &each.classes));
        let mut lists =
            classes
                .map(|class| (class.name, &class.order))
                .chain(self.masks.iter().map(|mask| (mask.name, &mask.kept)))
                .chain(self.subtargets.iter().flat_map(|each| {
                    [&each.callee_saved, &each.reserved].map(|runs| (each.architecture, runs))
                }));
        if let Some(each) =
            self.subtargets.iter().find(|each| each.stack_pointer.is_some_and(|sp| usize::from(sp) >= count))
        {
            return Err(
                invalid("`stackPointer` is past the last register").at(place(text, each.architecture))
            );
        }
        lists.find(|(_, runs)| !runs.are_below(count)).map_or(Ok(()), |(name, _)| {
            Err(invalid(&format!("`{name}` lists a register past the last, {}", count.saturating_sub(1)))
                .at(place(text, name)))
        })
    }

    fn validate_registers(&self, text: &str, count: usize) -> Result<()> {
        let mut has_name: Vec<bool> = Vec::with_capacity(count);
        let mut near = &text[..0];
        for (index, entry) in self.registers.iter().enumerate() {
            near = entry.name.unwrap_or(near);
            let is_named = |&part: &u16| {
                stays_below(part, entry.tuples, entry.step.into(), has_name.len())
                    && (0..entry.tuples).all(|at| has_name[usize::from(entry.moved(part, at))])
            };
            let fault = match entry.name {
                _ if entry.parts.len().max(entry.units.len()) > 4 * MOST_PARTS => Some("has too many parts"),
                Some(_) if entry.units.is_empty() => Some("has no `units`"),
                None if entry.tuples == 0 || entry.parts.is_empty() => {
                    Some("needs a `name`, or `tuples` and `parts`")
                }
                None if entry.parts.len() > MOST_PARTS => Some("has too many parts"),
                None if !entry.parts.iter().all(is_named) => {
                    Some("has a part that is no earlier register with a name")
                }
                _ => None,
            };
            if let Some(fault) = fault {
                return Err(invalid(&format!("entry {index} of `registers` {fault}")).at(place(text, near)));
            }
            has_name.extend(std::iter::repeat_n(entry.name.is_some(), entry.count()));
        }
        Ok(())
    }
}

fn invalid(what: &str) -> Error {
    Error::bad_input(format!("this machine description cannot be read: {what}"))
}

/// Where `part`, a slice of `text`, starts.
fn place(text: &str, part: &str) -> Location {
    let before = &text[..part.as_ptr().addr() - text.as_ptr().addr()];
    let line = before.rsplit('\n').next().unwrap_or_default();
    Location::within(before.matches('\n').count() as u32 + 1, line, line.len())
}
