//! Tells a target from its code, for texts that name none.

use super::{TARGETS, find, processor_in};
use crate::Options;
use crate::error::{Error, Result};
use crate::input::{Basis, Draft};

/// How a target shows in a dump, and what a dump omits of its state.
pub(crate) struct Dialect {
    /// Opcodes and registers that no other target has, as patterns for `Words::has`.
    pub(super) marks: &'static str,
    /// Words that fit this target and others too. They count when no target's marks are there.
    pub(super) hints: &'static str,
    /// The triples that the code could be for, the likeliest first, and the word that rules out the others.
    pub(super) triples: for<'a> fn(&'a Draft<'_>) -> (&'static [&'static str], Option<&'a str>),
    /// Assumes the processor and its features, where the command line gives none.
    pub(super) subtarget: fn(&mut Draft<'_>) -> Result<()>,
    pub(crate) frame_pointer: fn(&Draft<'_>) -> FramePointer,
    /// Assumes the rest: the calling convention, the ABI and `machineFunctionInfo`.
    pub(crate) complete: fn(&mut Draft<'_>) -> Result<()>,
    /// Where sizes do not tell, the first that fits is taken.
    pub(crate) masks: &'static [DumpedMask],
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

/// Targets that are not modelled, so that a refusal can name them.
const OTHERS: &[(&str, &str)] = &[
    ("x86_64", "$rsp $rax $rdi $rip RET64 $edi"),
    ("i386", "$eflags $esp $eax"),
    ("powerpc64", "$lr8 BLR8"),
    ("powerpc", "$rm $carry"),
    ("mips", "RetRA $ra $zero $zero_64"),
    ("hexagon", "J2_* L2_* PS_jmpret"),
    ("sparc", "$i0 $o0 RETL"),
    ("avr", "$sreg $r25r24"),
    ("loongarch64", "ADDI_D ADDI_W ST_D ST_W"),
];

/// Settles the draft's triple, processor and features, and gives its target's dialect.
pub(crate) fn choose(draft: &mut Draft<'_>, options: &Options) -> Result<&'static Dialect> {
    let chosen = [("triple", &options.triple), ("cpu", &options.cpu), ("features", &options.features)];
    let known =
        options.triple.clone().or(options.assume.get("triple").cloned()).or(draft.command.stated_triple());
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
        Some(triple) => of_triple(triple),
        None => recognise(draft),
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

fn of_triple(triple: &str) -> Result<&'static Dialect> {
    find(triple).map(|target| target.dialect)
}

fn recognise(draft: &Draft<'_>) -> Result<&'static Dialect> {
    let dialects = || TARGETS.iter().map(|target| target.dialect);
    for words in [&draft.words, draft.all_words] {
        if let Some((triple, _)) = OTHERS.iter().find(|(_, marks)| words.has(marks)) {
            return of_triple(triple);
        }
        if let Some(dialect) = dialects().find(|dialect| words.has(dialect.marks)) {
            return Ok(dialect);
        }
    }
    dialects().find(|dialect| draft.all_words.has(dialect.hints)).ok_or_else(|| {
        Error::bad_input("the text names no target, and its code gives none away: choose one, or add a line such as `# RUN: llc -mtriple=riscv64`")
    })
}
