//! A text with machine functions in it, and the way from one of them to a result.

mod excerpt;
mod frame_facts;
mod judge;
mod reading;
mod shrink;
mod view;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::frame_facts::FrameFacts;
pub use self::shrink::{Compiler, Reduction};
use crate::edit::Editor;
use crate::error::Result;
use crate::frame::lowering::Lowering;
use crate::frame::{lost_layout, what_if};
use crate::input::compile::COMPILE_STATE;
use crate::input::{Entry, Input, Setup, Source, wrong};
use crate::mir::document::Span;
use crate::mir::yaml::Node;
use crate::mir::{Function, likeness, print};
use crate::notation::Notation;
use crate::targets::{self, Target};
use crate::trace::{Follower, Heading, Recorder, Trace};
use crate::{Assumption, Error, ErrorKind, Form, Machine, Options, Pass, Warning, WhatIf, frame};

/// A MIR file, a log with debug dumps, or a fragment. Its functions are parsed when they are run, so
/// a fault in one leaves the rest usable.
pub struct Module {
    input: Input,
}

/// A `RUN:` line that calls llc.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RunCommand {
    /// The line where it starts.
    pub line: u32,
    /// From `llc` to the end of its arguments.
    pub command: String,
    /// Whether regscope has its pass, its flags and its target.
    pub is_modelled: bool,
    /// Whether runs follow this one.
    pub in_use: bool,
}

impl Module {
    /// Finds the functions in a text, which may be wrapped in a diff, a quote or a Markdown fence.
    /// Every line and column that is reported later is one of this text.
    ///
    /// # Errors
    /// If the text is past a [limit](crate::limits), or has no machine function. Then the message
    /// says what it has, and how to capture the right thing.
    pub fn read(text: impl Into<String>) -> Result<Self, Error> {
        Self::read_shared(Arc::new(text.into()))
    }

    /// As [`read`](Self::read), for a caller that keeps the text too.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_shared(text: Arc<String>) -> Result<Self, Error> {
        Input::read(text, &targets::REGISTRY).map(|input| Self { input })
    }

    /// What kind of text it is.
    pub fn form(&self) -> Form {
        self.input.entries[0].form()
    }

    /// The `RUN:` lines that [`Options::run_line`] picks from.
    pub fn run_lines(&self, options: &Options) -> Vec<RunCommand> {
        let in_use = self.input.run_line(options).ok().flatten();
        let runs = self.input.run_lines.iter().enumerate();
        runs.map(|(at, run)| RunCommand {
            line: run.location.map_or(1, |at| at.line),
            command: run.command.clone(),
            is_modelled: self.input.is_modelled(run),
            in_use: in_use == Some(at),
        })
        .collect()
    }

    /// The functions, in the text's order. There is at least one.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = MachineFunction<'_>> {
        self.input.entries.iter().map(|entry| MachineFunction { input: &self.input, entry })
    }

    /// The function of this name, with or without its `@`.
    ///
    /// # Errors
    /// If there is none.
    pub fn function(&self, name: &str) -> Result<MachineFunction<'_>, Error> {
        let named = |name: &str| self.functions().find(|function| function.name() == name);
        named(name).or_else(|| named(name.strip_prefix('@')?)).ok_or_else(|| {
            let known: Vec<&str> = self.functions().take(20).map(MachineFunction::name).collect();
            let more = if self.functions().len() > known.len() { ", …" } else { "" };
            let name = name.trim_start_matches('@');
            Error::bad_input(format!("no function `{name}`; the file has {}{more}", known.join(", ")))
        })
    }

    /// The IR document, to print before the functions' results. Empty if the file has none.
    pub fn ir_document(&self) -> String {
        let document = |span: &Span| {
            let text = ["--- |", span.of(&self.input.text).trim_end(), "\n...\n"].concat();
            if memchr::memchr(b'\r', text.as_bytes()).is_some() { text.replace('\r', "") } else { text }
        };
        self.input.ir_span.as_ref().map(document).unwrap_or_default()
    }
}

/// One function of a [`Module`].
#[derive(Clone, Copy)]
pub struct MachineFunction<'a> {
    input: &'a Input,
    entry: &'a Entry,
}

/// A function that is read and has its target.
struct Job<'a> {
    editor: Editor,
    target: Box<dyn Lowering>,
    setup: Setup<'a>,
    family: &'static Target,
    /// What the text has that regscope cannot interpret.
    doubts: Vec<Warning>,
}

/// All that [`MachineFunction::outcome`] has to say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// As from [`MachineFunction::run`].
    pub result: Result<String, Error>,
    /// As from [`MachineFunction::warnings`].
    pub warnings: Vec<Warning>,
    /// As in [`Trace::caveats`], if there is a result.
    pub caveats: Vec<String>,
}

impl Job<'_> {
    fn run(&mut self) -> Result<&Editor> {
        let Setup { pass, ir, switches, .. } = self.setup;
        frame::run(pass, &mut self.editor, self.target.as_mut(), ir, switches)?;
        Ok(&self.editor)
    }

    /// For a run that has got past layout.
    fn caveats(&self) -> Vec<String> {
        if self.setup.pass != Pass::PrologEpilog {
            return Vec::new();
        }
        let hangs_on_level = self.setup.may_be_unoptimised() && self.target.optimises_layout();
        let level = hangs_on_level.then(|| lost_layout::optimisation(&self.editor)).flatten();
        self.target.caveats(&self.editor).into_iter().chain(level).collect()
    }
}

impl<'a> MachineFunction<'a> {
    /// Its name, without the `@`.
    pub fn name(self) -> &'a str {
        self.entry.name()
    }

    /// The line where it starts.
    pub fn line(self) -> u32 {
        self.entry.line()
    }

    /// How many functions of the same name come before it, as in a log of two compilations.
    pub fn occurrence(self) -> usize {
        let earlier = self.input.entries.iter().take_while(|&entry| !std::ptr::eq(entry, self.entry));
        earlier.filter(|entry| entry.name() == self.name()).count()
    }

    /// The bytes of text in its body, which is a fair measure of the work that it takes.
    pub fn text_len(self) -> usize {
        self.entry.body(&self.input.text).len()
    }

    /// In a build without the `machines` feature, the description to [supply](Machine::supply) before it can run.
    pub fn missing_machine(self, options: &Options) -> Option<&'static str> {
        self.shipped_machine(options)
            .map(|(_, name)| name)
            .filter(|name| options.machine.is_none() && !Machine::is_at_hand(name))
    }

    /// The names of its target's description, and of that for its own release.
    fn shipped_machine(self, options: &Options) -> Option<(&'static str, &'static str)> {
        let (source, header) = self.input.source(self.entry, options).ok()?;
        let dialect = self.input.registry.find_any(&source.triple(options), options).ok()?;
        Some((dialect.machine, dialect.release(&header).machine))
    }

    /// For one of its traces.
    #[doc(hidden)]
    pub fn notation(self, trace: &Trace, options: &Options) -> Notation {
        let described = |(family, name)| {
            let machine = options.machine.or_else(|| Machine::shipped(name).ok())?;
            // The operands of an older release's instructions lie elsewhere.
            Some(Notation::new(trace, machine, if family == name { family } else { "" }))
        };
        self.shipped_machine(options).and_then(described).unwrap_or_default()
    }

    /// Runs the pass, and gives the result as a MIR document.
    ///
    /// # Errors
    /// If the function is malformed or not modelled, or if LLVM fails on it.
    pub fn run(self, options: &Options) -> Result<String, Error> {
        self.with_job(options, |mut job| Ok(print::function(job.run()?)))
    }

    /// Runs the pass, and gives the result with each reason why a compiler's own may differ.
    pub fn outcome(self, options: &Options) -> Outcome {
        let done = self.with_job(options, |mut job| {
            let mir = print::function(job.run()?);
            Ok(Outcome {
                result: Ok(mir),
                caveats: job.caveats(),
                warnings: self.with_general(job.doubts, options),
            })
        });
        done.unwrap_or_else(|error| Outcome {
            result: Err(error),
            warnings: self.warnings(options),
            caveats: Vec::new(),
        })
    }

    /// What is amiss in the text without stopping a run. It also has an answer where a misspelt key or opcode leads
    /// to an error further on.
    pub fn warnings(self, options: &Options) -> Vec<Warning> {
        let mut doubts = Vec::new();
        if let Ok((source, header)) = self.input.source(self.entry, options) {
            drop(self.read(&source, header, options, &mut doubts));
        }
        self.with_general(doubts, options)
    }

    /// Adds the warnings that hold for the whole text.
    fn with_general(self, doubts: Vec<Warning>, options: &Options) -> Vec<Warning> {
        self.input
            .other_release()
            .cloned()
            .into_iter()
            .chain(self.input.later_passes(options))
            .chain(doubts)
            .collect()
    }

    /// Runs the pass and records every step. A run that fails part-way still has its trace.
    ///
    /// # Errors
    /// If the pass cannot start, because the function is malformed or not modelled.
    pub fn trace(self, options: &Options) -> Result<Trace, Error> {
        self.record(options, None)
    }

    /// Gives `follow` all parts of the trace but the last, which it returns. A part serves only for its share of the
    /// [transcript](crate::explain::transcript). None if the run fails, since a diagnosis needs the whole.
    #[doc(hidden)]
    pub fn trace_in_parts(
        self,
        options: &Options,
        follow: impl FnMut(&Trace) + 'static,
    ) -> Option<Result<Trace, Error>> {
        self.with_job(options, |mut job| job.run().map(drop)).ok()?;
        Some(self.record(options, Some(Box::new(follow))))
    }

    fn record(self, options: &Options, follower: Option<Follower>) -> Result<Trace> {
        self.with_job(options, |mut job| {
            let Setup { pass, switches, .. } = job.setup;
            let heading = Heading {
                source: crate::trace::Source::Replayed,
                target: job.target.name(),
                pass,
                switches,
                releases: job
                    .target
                    .releases(pass, switches)
                    .filter(|_| options.what_if == WhatIf::default()),
                lowering: smol_str::format_smolstr!("LLVM {}", job.setup.release.number),
                what_if: options.what_if.clone(),
                stack_grows_up: !job.target.stack().grows_down,
                warnings: self.with_general(std::mem::take(&mut job.doubts), options),
            };
            let facts = FrameFacts::of(&job.editor, &job.setup);
            job.editor.recorder = Some(Recorder::new(&job.editor, heading, follower));
            let outcome =
                job.run().map(|editor| print::function(editor)).map_err(|error| self.input.relocate(error));
            let recorder = job.editor.recorder.take().expect("attached above");
            let mut trace = recorder.finish(&job.editor, &job.target.pointers(&job.editor), outcome)?;
            if trace.frame.laid_out_at.is_some() {
                trace.caveats = job.caveats();
            }
            Ok(facts.added_to(trace))
        })
    }

    /// What the text leaves out and what was taken for it. Empty for MIR that names its target, unless the
    /// options ask for the compile.
    ///
    /// To find which guesses are open it runs the pass once for each of their other choices.
    pub fn assumptions(self, options: &Options) -> Vec<Assumption> {
        let mut assumptions = self.assumed(options);
        let outcome =
            |options: &Options| self.with_job(options, |mut job| Ok(likeness::machine_code(job.run()?)));
        let mut own = None;
        for guess in assumptions.iter_mut().filter(|row| row.open && !row.choices.is_empty()) {
            let own = own.get_or_insert_with(|| outcome(options));
            guess.open = guess.choices.iter().filter(|&choice| *choice != guess.value).any(|choice| {
                let other = outcome(&options.assuming(&guess.name, choice));
                // A choice under which the text is not even valid cannot be the true one.
                other != *own && !other.is_err_and(|error| error.kind == ErrorKind::BadInput)
            });
        }
        assumptions
    }

    /// The assumptions, with every guess open.
    fn assumed(self, options: &Options) -> Vec<Assumption> {
        let mut assumptions = self.input.assumptions(self.entry, options);
        if (options.follows_captures || options.assume.contains_key(COMPILE_STATE))
            && let Ok((source, header)) = self.input.source(self.entry, options)
            && let Some(compile) = &source.compile
        {
            if compile.is_followed {
                drop(self.load(&source, header, options));
            }
            assumptions.extend(compile.assumptions());
        }
        assumptions
    }

    fn with_job<T>(self, options: &Options, work: impl FnOnce(Job<'_>) -> Result<T>) -> Result<T> {
        let source = self.input.source(self.entry, options);
        let done = source.and_then(|(source, header)| work(self.load(&source, header, options)?));
        done.map_err(|error| self.input.relocate(error))
    }

    /// Adds to `doubts` as it goes, so that an error leaves those found so far.
    fn read<'s>(
        self,
        source: &'s Source<'_>,
        header: Node,
        options: &Options,
        doubts: &mut Vec<Warning>,
    ) -> Result<(Setup<'s>, &'static Target, Function)> {
        let (location, triple) = (header.get("name").location, source.triple(options));
        let family = targets::find(&triple).map_err(|error| error.at(location))?;
        doubts.extend(self.input.stray_keys(self.entry, &header, family.dialect));
        let setup = Setup::new(options, family.dialect, source, &header)?;
        let machine = options.machine.map_or_else(|| Machine::shipped(setup.release.machine), Ok)?;
        let func = source.read(header, (family.isa)(&setup, machine).map_err(|error| error.at(location))?)?;
        doubts.extend(func.unknown_names().into_iter().map(|doubt| self.input.relocate_warning(doubt)));
        Ok((setup, family, func))
    }

    fn load<'s>(self, source: &'s Source<'_>, header: Node, options: &Options) -> Result<Job<'s>> {
        let (location, mut doubts) = (header.get("name").location, Vec::new());
        let (setup, family, mut func) = self.read(source, header, options, &mut doubts)?;
        if setup.pass == Pass::PrologEpilog {
            wrong::require_entering(self.entry, &func)?;
            targets::require_plain_unwinding(&func)?;
        }
        func.reserved.includes_super_regs = setup.switches.reserve_super_regs;
        let target = (family.prepare)(&setup, &mut func).map_err(|error| error.at(location))?;
        what_if::apply(&options.what_if, &mut func)?;
        Ok(Job { editor: Editor::new(func), target, setup, family, doubts })
    }
}
