//! Errors on standard error, and the exit code that they add up to.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use regscope_engine::trace::Trace;
use regscope_engine::{
    Error, ErrorKind, Location, MachineFunction, Module, Options, Warning, WarningKind, explain, preload,
};

use crate::check::After;
use crate::files;
use crate::terminal::{self, Kind, complain, one_line};

pub(crate) const FAULT: u8 = 1;
pub(crate) const BAD_INPUT: u8 = 2;
pub(crate) const NOT_MODELLED: u8 = 3;

/// Prints errors as they come, and keeps the exit code.
pub(crate) struct Report {
    path: PathBuf,
    pub(crate) file: String,
    pub(crate) text: Arc<String>,
    /// Where each line of the text starts, once an error has needed one.
    line_starts: Vec<usize>,
    /// The lowest failing code: a real failure of LLVM matters more than a function that was skipped.
    pub(crate) code: Option<u8>,
    /// The warnings about the whole file that have been given, since every function has them.
    general: Vec<WarningKind>,
}

impl Report {
    pub(crate) fn new(path: &Path) -> Self {
        let file = if path.as_os_str() == "-" { "<stdin>".into() } else { path.display().to_string() };
        Self {
            path: path.into(),
            file,
            text: Arc::default(),
            line_starts: Vec::new(),
            code: None,
            general: Vec::new(),
        }
    }

    pub(crate) fn read_text(&mut self) -> io::Result<()> {
        files::read(&self.path).map(|text| self.text = text.into())
    }

    /// None once the file has been reported as malformed.
    pub(crate) fn read(&mut self) -> io::Result<Option<Module>> {
        let load_machine = |start: String| drop(thread::Builder::new().spawn(move || preload(&start)));
        self.text = files::read_showing_start(&self.path, load_machine)?.into();
        Ok(Module::read_shared(self.text.clone()).inspect_err(|error| self.add(None, error)).ok())
    }

    fn line(&mut self, number: u32) -> Option<&str> {
        if self.line_starts.is_empty() {
            self.line_starts =
                [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        }
        self.text[*self.line_starts.get((number as usize).checked_sub(1)?)?..].lines().next()
    }

    pub(crate) fn fail(&mut self, code: u8) {
        self.code = Some(self.code.map_or(code, |known| known.min(code)));
    }

    /// The replay or, where there is none or there is an output, whatever else can be stepped through.
    pub(crate) fn view(
        &mut self,
        function: MachineFunction<'_>,
        after: Option<&mut After>,
        options: &Options,
    ) -> Result<Trace, Error> {
        let mut options = options.clone();
        options.prefers_replay = true;
        let view = function.view(after.as_deref().map(|after| &after.module), &options);
        match (view, after) {
            (Err(error), Some(after)) if error.in_output => {
                after.report.add(Some(function.name()), &error);
                after.report.code.into_iter().for_each(|code| self.fail(code));
                Err(error)
            }
            (view, _) => {
                let own = view
                    .as_ref()
                    .map_or_else(|_| function.warnings(&options), |trace| trace.warnings.clone());
                self.warn(function.name(), &own);
                self.note(function, view)
            }
        }
    }

    /// As [`view`](Self::view), but it may print the start of the transcript, and give only what is left of the trace.
    pub(crate) fn tell(
        &mut self,
        function: MachineFunction<'_>,
        after: Option<&mut After>,
        options: &Options,
        all: bool,
    ) -> Result<Trace, Error> {
        let mut out = terminal::stdout(Kind::Prose);
        // A write that fails here fails again for the last part.
        let print = move |part: &Trace| drop(out.write_all(explain::transcript(part, all).as_bytes()));
        match after.is_none().then(|| function.trace_in_parts(options, print)).flatten() {
            Some(rest) => {
                rest.iter().for_each(|rest| self.warn(function.name(), &rest.warnings));
                self.note(function, rest)
            }
            None => self.view(function, after, options),
        }
    }

    pub(crate) fn trace(&mut self, function: MachineFunction<'_>, options: &Options) -> Result<Trace, Error> {
        self.note(function, function.trace(options))
    }

    fn note(&mut self, function: MachineFunction<'_>, trace: Result<Trace, Error>) -> Result<Trace, Error> {
        let trace = trace.inspect_err(|error| self.add(Some(function.name()), error))?;
        if let Err(error) = &trace.outcome {
            let mut error = error.clone();
            if error.kind == ErrorKind::Fatal {
                complain(format_args!("LLVM ERROR: {}", error.message));
                error.message =
                    explain::diagnose(&trace).map(|diagnosis| diagnosis.summary).unwrap_or_default();
            }
            self.add(Some(function.name()), &error);
        }
        Ok(trace)
    }

    pub(crate) fn add(&mut self, function: Option<&str>, error: &Error) {
        let code = match error.kind {
            ErrorKind::Fatal => FAULT,
            ErrorKind::BadInput => BAD_INPUT,
            ErrorKind::Unsupported => NOT_MODELLED,
        };
        self.fail(code);
        self.print("error", function, error.location, &error.message);
        self.point_at(error.location);
    }

    pub(crate) fn warn(&mut self, function: &str, warnings: &[Warning]) {
        for Warning { kind, message, location, .. } in warnings {
            if !matches!(kind, WarningKind::OtherRelease | WarningKind::LaterPasses) {
                self.print("warning", Some(function), *location, message);
                self.point_at(*location);
            } else if !self.general.contains(kind) {
                self.general.push(*kind);
                self.print("warning", None, *location, message);
            }
        }
    }

    pub(crate) fn print(
        &self,
        level: &str,
        function: Option<&str>,
        location: Option<Location>,
        message: &str,
    ) {
        let place = location.map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
        let function = function.filter(|name| !name.is_empty());
        let function = function.map(|name| format!("in @{}: ", one_line(name))).unwrap_or_default();
        complain(format_args!("{}{place}: {level}: {function}{message}", self.file));
    }

    fn point_at(&mut self, location: Option<Location>) {
        if let Some(at) = location
            && let Some(line) = self.line(at.line)
        {
            let skipped = (at.column as usize).saturating_sub(60);
            let excerpt: String = line.chars().skip(skipped).take(120).collect();
            complain(format_args!("  {excerpt}\n  {:>1$}", "^", at.column as usize - skipped));
        }
    }
}
