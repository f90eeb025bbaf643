//! A MIR file, and the way from one of its functions to a result.

use crate::check::{self, Report};
use crate::edit::Editor;
use crate::error::Result;
use crate::frame::what_if;
use crate::mir::document::{self, FunctionText, Span};
use crate::mir::ir::{Ir, IrIndex};
use crate::mir::run_line::RunLine;
use crate::mir::{print, read_function};
use crate::target::{self, Lowering, Setup};
use crate::trace::{Heading, Recorder, Trace};
use crate::{Error, Options, WhatIf, frame};

/// A MIR file. Its functions are parsed when they are run, so a fault in one leaves the rest usable.
pub struct Module {
    text: String,
    run_line: RunLine,
    ir_span: Option<Span>,
    ir: IrIndex,
    functions: Vec<FunctionText>,
}

impl Module {
    /// Finds the IR and the functions in a file.
    ///
    /// # Errors
    /// If the text has no machine function.
    pub fn read(text: impl Into<String>) -> Result<Self, Error> {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        let document::Documents { ir: ir_span, functions } = document::split(&text)?;
        let ir = ir_span.as_ref().map(|span| IrIndex::build(&text, span)).unwrap_or_default();
        Ok(Self { run_line: RunLine::find(&text), text, ir_span, ir, functions })
    }

    /// The functions, in the file's order. There is at least one.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = MachineFunction<'_>> {
        self.functions.iter().map(|source| MachineFunction { module: self, source })
    }

    /// The IR document, to print before the functions' results. Empty if the file has none.
    pub fn ir_document(&self) -> String {
        let document =
            |span: &Span| format!("--- |{}\n...\n", span.of(&self.text).trim_end().replace('\r', ""));
        self.ir_span.as_ref().map(document).unwrap_or_default()
    }
}

/// One function of a [`Module`].
#[derive(Clone, Copy)]
pub struct MachineFunction<'a> {
    module: &'a Module,
    source: &'a FunctionText,
}

/// A function that is read and has its target.
struct Job<'a> {
    editor: Editor,
    target: Box<dyn Lowering>,
    setup: Setup<'a>,
}

impl Job<'_> {
    fn run(&mut self) -> Result<String> {
        let Setup { pass, ir, switches, .. } = self.setup;
        frame::run(pass, &mut self.editor, self.target.as_mut(), ir, switches)?;
        Ok(print::function(&self.editor))
    }
}

impl<'a> MachineFunction<'a> {
    /// How the message starts when [`check_against`](Self::check_against) cannot read the output.
    pub const IN_OUTPUT: &'static str = "in the output: ";

    /// Its name, without the `@`.
    pub fn name(self) -> &'a str {
        &self.source.name
    }

    /// Runs the pass, and gives the result as a MIR document.
    ///
    /// # Errors
    /// If the function is malformed or not modelled, or if LLVM fails on it.
    pub fn run(self, options: &Options) -> Result<String, Error> {
        self.load(options)?.run()
    }

    /// Runs the pass and records every step. A run that fails part-way still has its trace.
    ///
    /// # Errors
    /// If the pass cannot start, because the function is malformed or not modelled.
    pub fn trace(self, options: &Options) -> Result<Trace, Error> {
        let mut job = self.load(options)?;
        let Setup { pass, switches, .. } = job.setup;
        let heading = Heading {
            target: job.target.name(),
            pass,
            switches,
            releases: job.target.releases(pass, switches).filter(|_| options.what_if == WhatIf::default()),
            lowering: job.setup.release(),
            what_if: options.what_if.clone(),
        };
        job.editor.recorder = Some(Recorder::new(&job.editor, heading));
        let outcome = job.run();
        let Editor { func, recorder } = job.editor;
        Ok(recorder.expect("attached above").finish(&func, &job.target.pointers(&func), outcome))
    }

    /// Runs the pass and checks its result, as printed.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn check(self, options: &Options) -> Result<Report, Error> {
        let result = Module::read(self.run(options)?)?;
        self.check_against(MachineFunction { module: &result, source: &result.functions[0] }, options)
    }

    /// Checks `after`, which some llc made of this function. The target and the pass are this
    /// function's, so `after` needs no `RUN:` line.
    ///
    /// # Errors
    /// If this function is malformed or not modelled, or if `after` is malformed. In that last case
    /// the message starts with [`Self::IN_OUTPUT`], and the location is in the text of `after`.
    pub fn check_against(self, after: MachineFunction<'_>, options: &Options) -> Result<Report, Error> {
        let Job { editor, setup, .. } = self.load(options)?;
        let text = &after.module.text;
        let header = after.source.read_header(text);
        let result = header.and_then(|header| read_function(text, after.source, header, editor.func.isa));
        let result = result
            .map_err(|error| Error { message: format!("{}{}", Self::IN_OUTPUT, error.message), ..error })?;
        Ok(check::compare(&setup, &editor.func, &result))
    }

    fn load(self, options: &Options) -> Result<Job<'a>> {
        let Module { text, run_line, ir, .. } = self.module;
        let header = self.source.read_header(text)?;
        let location = header.get("name").location;
        let setup = Setup::new(options, run_line, Ir { text, index: ir }, &header)?;
        let family = target::find(&setup.triple).map_err(|error| error.at(location))?;
        let mut func = read_function(text, self.source, header, (family.isa)(&setup))?;
        func.reserved.includes_super_regs = setup.switches.reserve_super_regs;
        let target = (family.prepare)(&setup, &mut func).map_err(|error| error.at(location))?;
        what_if::apply(&options.what_if, &mut func)?;
        Ok(Job { editor: Editor { func, recorder: None }, target, setup })
    }
}
