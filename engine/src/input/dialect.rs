//! What reading a text takes of each target, and how to tell the target of a text that names none.

use super::{Basis, Draft};
use crate::error::{Error, Result};
use crate::mir::keys::Keys;
use crate::mir::yaml::Node;
use crate::{Options, Switches};

/// How a target shows in a text, and what a dump omits of its state.
pub(crate) struct Dialect {
    /// Whether the first part of a triple is this target's.
    pub(crate) serves: fn(&str) -> bool,
    /// The processor that such a first part names.
    pub(crate) processor_in: fn(&str) -> Option<String>,
    /// Configurations to offer in a picker, as triple and CPU.
    pub(crate) presets: &'static [(&'static str, &'static str)],
    /// The name of the description that ships for it.
    pub(crate) machine: &'static str,
    /// The flags of llc's that only this target has, and that the replay follows.
    pub(crate) flags: &'static str,
    /// What may stand under `machineFunctionInfo`, in any release.
    pub(crate) info_keys: &'static [Keys],
    /// An earlier release that is replayed too, with a key there that only its MIR has.
    pub(crate) earlier: Option<(&'static str, Release)>,
    /// Opcodes and registers that no other target has, as patterns for `Words::has`.
    pub(crate) marks: &'static str,
    /// Words that fit this target and others too. They count when no target's marks are there.
    pub(crate) hints: &'static str,
    /// The triples that the code could be for, the likeliest first, and the word that rules out the others.
    pub(crate) triples: for<'a> fn(&'a Draft<'_>) -> (&'static [&'static str], Option<&'a str>),
    /// Assumes the processor and its features, where the command line gives none.
    pub(crate) subtarget: fn(&mut Draft<'_>) -> Result<()>,
    pub(crate) frame_pointer: fn(&Draft<'_>) -> FramePointer,
    /// Assumes the rest: the calling convention, the ABI and `machineFunctionInfo`.
    pub(crate) complete: fn(&mut Draft<'_>) -> Result<()>,
    /// Where sizes do not tell, the first that fits is taken.
    pub(crate) masks: &'static [DumpedMask],
}

/// An LLVM release whose lowering is replayed.
#[derive(Clone, Copy)]
pub(crate) struct Release {
    pub(crate) number: u8,
    /// The name of the description that was exported from it.
    pub(crate) machine: &'static str,
    pub(crate) switches: Switches,
}

impl Release {
    pub(crate) const LATEST: u8 = 22;
}

impl Dialect {
    pub(crate) fn release(&self, header: &Node) -> Release {
        match self.earlier {
            Some((key, release)) if !header.get("machineFunctionInfo").get(key).is_absent() => release,
            _ => Release { number: Release::LATEST, machine: self.machine, switches: Switches::LLVM_22 },
        }
    }
}

/// How to tell whether a function keeps a frame pointer.
pub(crate) struct FramePointer {
    pub(crate) register: &'static str,
    /// A register that the allocator takes only after that one, if there is one.
    pub(crate) next: &'static str,
    /// clang's policy when it optimises.
    pub(crate) usual: &'static str,
}

/// A register mask as LLVM 22 dumps it.
pub(crate) struct DumpedMask {
    pub(crate) name: &'static str,
    /// How many registers it keeps.
    pub(crate) size: usize,
    /// Some of those that are listed before the cut.
    pub(crate) shows: &'static str,
}

/// Every target that a text may be for.
pub(crate) struct Registry {
    pub(crate) dialects: &'static [&'static Dialect],
    /// Those that have a description and no replay.
    pub(crate) others: &'static [&'static Dialect],
    pub(crate) unknown: &'static Dialect,
    /// By the number that a dump gives as `id=`.
    pub(crate) stack_ids: &'static [&'static str],
}

impl Registry {
    /// Any target that there is a description of, the user's own included.
    pub(crate) fn find_any(&self, triple: &str, options: &Options) -> Result<&'static Dialect> {
        let other = self.others.iter().copied().find(|dialect| (dialect.serves)(architecture(triple)));
        self.find(triple).or_else(|error| other.or(options.machine.map(|_| self.unknown)).ok_or(error))
    }

    /// A target that is replayed.
    pub(crate) fn find(&self, triple: &str) -> Result<&'static Dialect> {
        self.dialects.iter().copied().find(|dialect| (dialect.serves)(architecture(triple))).ok_or_else(
            || {
                let presets = self.dialects.iter().flat_map(|dialect| dialect.presets);
                let mut known: Vec<&str> = presets.map(|(triple, _)| architecture(triple)).collect();
                known.dedup();
                Error::unsupported(format_args!("the target `{triple}` (regscope has {})", known.join(", ")))
            },
        )
    }
}

pub(crate) fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// Settles the draft's triple, processor and features, and gives its target's dialect.
pub(super) fn choose(
    registry: &Registry,
    draft: &mut Draft<'_>,
    options: &Options,
) -> Result<&'static Dialect> {
    let chosen = [("triple", &options.triple), ("cpu", &options.cpu), ("features", &options.features)];
    let known =
        options.triple.clone().or(options.assume.get("triple").cloned()).or(draft.command.stated_triple());
    let processor_in = |triple: &str| (registry.find(triple).ok()?.processor_in)(architecture(triple));
    let cpu = draft.command.cpu.clone().or_else(|| processor_in(known.as_deref()?));
    let stated = [draft.command.stated_triple(), cpu, draft.command.features.clone()];
    for ((name, chosen), stated) in chosen.into_iter().zip(stated) {
        if let Some(value) = chosen.as_ref().or(options.assume.get(name).filter(|_| name == "cpu")) {
            draft.sheet.note(Basis::Chosen, name, value, &[], "It is set in the options.");
        } else if let Some(value) = stated {
            draft.sheet.infer(name, &value, &[], "The command line in the text gives it.");
        }
    }
    let dialect = match &known {
        Some(triple) => registry.find_any(triple, options),
        None => recognise(registry, draft),
    };
    let dialect = dialect.map_err(|error| error.at(draft.location))?;
    let (triples, proof) = (dialect.triples)(draft);
    let (basis, why) = match proof {
        Some(word) => (Basis::Inferred, format!("The text names no target, but it uses `{word}`.")),
        None => (
            Basis::Guessed,
            "The text names no target, and its registers and opcodes fit more than one.".into(),
        ),
    };
    let triple = draft.sheet.note(basis, "triple", triples[0], triples, &why);
    draft.command.set_triple(triple);
    (dialect.subtarget)(draft)?;
    draft.command.cpu = draft.sheet.value("cpu").filter(|cpu| !cpu.is_empty());
    draft.command.features = draft.sheet.value("features");
    Ok(dialect)
}

fn recognise(registry: &Registry, draft: &Draft<'_>) -> Result<&'static Dialect> {
    let dialects = || registry.dialects.iter().copied();
    for words in [&draft.words, draft.all_words] {
        let others = registry.others.iter().copied().filter(|dialect| !dialect.marks.is_empty());
        if let Some(dialect) = others.chain(dialects()).find(|dialect| words.has(dialect.marks)) {
            return Ok(dialect);
        }
    }
    dialects().find(|dialect| draft.all_words.has(dialect.hints)).ok_or_else(|| {
        Error::bad_input("the text names no target, and its code gives none away: choose one, or add a line such as `# RUN: llc -mtriple=riscv64`")
    })
}
