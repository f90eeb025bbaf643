//! Finds a trace for any function: the replay's, what its compiler did, or what its input shows.

use smol_str::SmolStr;

use super::frame_facts::FrameFacts;
use super::reading::Reading;
use super::{MachineFunction, Module};
use crate::edit::Editor;
use crate::error::Result;
use crate::machine::Subtarget;
use crate::mir::Function;
use crate::trace::{Heading, Source, Trace};
use crate::{Direction, Error, ErrorKind, Form, Options, Pass, Switches, Warning, WhatIf, frame, observe};

/// An input that is read with whatever its description lacks left opaque.
struct Described {
    func: Function,
    subtarget: &'static Subtarget<'static>,
    target: SmolStr,
    triple: String,
    pass: Pass,
    /// A replay has set its reserved registers.
    is_prepared: bool,
    facts: FrameFacts,
}

impl<'a> MachineFunction<'a> {
    /// The best trace that there is; [`Trace::source`] says which. With `after`, it is what the compiler made of
    /// the function there. Without, it is the replay, unless there is none or the text has another result of its
    /// own. With neither a replay nor a result, it is a walk over the input, whose outcome says what is missing.
    ///
    /// # Errors
    /// If the function is malformed, or no description serves its target. If `after` is malformed or lacks it,
    /// [`Error::in_output`] is set.
    pub fn view(self, after: Option<&Module>, options: &Options) -> Result<Trace, Error> {
        if let Some(after) = after {
            return self.with_counterpart(after, |output| self.observe(output, options))?;
        }
        let replay = self.trace(options);
        let is_declined = |error: &Error| error.kind == ErrorKind::Unsupported;
        let prefers_own = match &replay {
            Err(error) => is_declined(error),
            Ok(_) if options.prefers_replay || options.alter_the_pass() => false,
            Ok(trace) => {
                trace.outcome.is_err()
                    || self
                        .logged_result(options)
                        .is_none_or(|logged| !logged.is_ok_and(|logged| logged.difference.is_none()))
            }
        };
        let logged = self.entry.after().map(|(entry, _)| entry);
        let own = logged
            .as_ref()
            .map(|entry| MachineFunction { input: self.input, entry })
            .or_else(|| self.pasted_result());
        match (own.filter(|_| prefers_own), replay) {
            (Some(output), replay) => {
                self.observe(output, options).or_else(|error| replay.map_err(|_| error))
            }
            (None, Err(lack)) if is_declined(&lack) => self.walk_input(lack, options),
            (None, replay) => replay,
        }
    }

    /// Whether the text shows that the pass has already run on it.
    pub fn is_result(self) -> bool {
        self.entry.is_after_pass(&self.input.text)
    }

    /// The next function, if it is this one after the pass.
    pub(super) fn pasted_result(self) -> Option<Self> {
        let entry = self.input.entries.get(self.input.entries.element_offset(self.entry)? + 1)?;
        let next = Self { input: self.input, entry };
        (next.name() == self.name() && next.is_result() && !self.is_result()).then_some(next)
    }

    fn observe(self, output: MachineFunction<'_>, options: &Options) -> Result<Trace> {
        let input = self.describe(options)?;
        let for_output = Options { triple: Some(input.triple.clone()), ..Options::default() };
        let read = output
            .input
            .source(output.entry, &for_output)
            .and_then(|(source, header)| output.read_as(&source, header, input.func.isa, &input.triple));
        let is_apart = !std::ptr::eq(self.input, output.input);
        let mut after =
            read.map_err(|error| Error { in_output: is_apart, ..output.input.relocate(error) })?;
        if output.entry.form() == Form::Dump {
            let placed = after.frame.objects().filter(|object| object.is_on_stack() && !object.fixed);
            after.frame.size =
                placed.map(|object| object.offset.abs().max(object.offset + object.size)).fold(0, i64::max);
        }
        let mut warnings = self.opaque_parts(&input.func);
        let is_new = |warning: &Warning| warnings.iter().all(|known| known.message != warning.message);
        let more: Vec<_> = after.unknown_names().into_iter().filter(is_new).collect();
        warnings.extend(more.into_iter().map(|warning| Warning { location: None, ..warning }));
        let heading = input.heading(Source::Observed, warnings, options);
        let trace = observe::observe(
            &input.func,
            after,
            (input.subtarget, input.facts.entry),
            heading,
            input.is_prepared,
        )?;
        Ok(input.facts.added_to(trace))
    }

    fn walk_input(self, lack: Error, options: &Options) -> Result<Trace> {
        let input = self
            .describe(options)
            .map_err(|error| if error.kind == ErrorKind::BadInput { error } else { lack.clone() })?;
        let capture = match self.entry.form() {
            Form::Dump => "your compiler's command with `-mllvm -print-before=prologepilog -mllvm -print-after=prologepilog`".into(),
            _ => format!("`llc -mtriple={} -run-pass=prologepilog input.mir -o after.mir`", input.triple),
        };
        let heading = input.heading(Source::InputOnly, self.opaque_parts(&input.func), options);
        Ok(Trace {
            capture: Some(capture),
            ..input.facts.added_to(observe::walk(input.func, heading, lack)?)
        })
    }

    fn opaque_parts(self, func: &Function) -> Vec<Warning> {
        func.unknown_names().into_iter().map(|warning| self.input.relocate_warning(warning)).collect()
    }

    fn describe(self, options: &Options) -> Result<Described> {
        let options = &Options { what_if: WhatIf::default(), reserve_super_regs: None, ..options.clone() };
        self.with_reading(options, |Reading { mut func, setup, mut lowering, .. }| {
            func.isa.is_lenient = true;
            // The pass may move a register that the target's own keys set aside.
            let sets_aside =
                func.target_info().entries().iter().any(|(_, value)| value.text().starts_with('$'));
            if let Some(lowering) = lowering.as_mut().filter(|_| sets_aside) {
                let mut editor = Editor::new(func.clone());
                drop(frame::run(setup.pass, &mut editor, lowering.as_mut(), setup.ir, setup.switches));
                func.reserved.clone_from(&editor.reserved);
            }
            Ok(Described {
                facts: FrameFacts::of(&func, &setup),
                subtarget: func.isa.machine.subtarget_for(&setup.triple),
                func,
                target: lowering
                    .as_ref()
                    .map_or_else(|| setup.architecture().into(), |lowering| lowering.name()),
                pass: setup.pass,
                triple: setup.triple,
                is_prepared: lowering.is_some(),
            })
        })
    }
}

impl Described {
    fn heading(&self, source: Source, warnings: Vec<Warning>, options: &Options) -> Heading {
        Heading {
            source,
            target: self.target.clone(),
            pass: self.pass,
            switches: Switches { walk: options.walk.unwrap_or(Direction::Backward), ..Switches::LLVM_22 },
            releases: None,
            lowering: SmolStr::default(),
            what_if: WhatIf::default(),
            stack_grows_up: self.subtarget.grows_up,
            warnings,
        }
    }
}
