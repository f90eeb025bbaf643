//! Errors on standard error, and the exit code that they add up to.

use std::path::Path;
use std::sync::Arc;

use regscope_engine::trace::Trace;
use regscope_engine::{Error, ErrorKind, MachineFunction, Options, explain};

pub(crate) const BAD_INPUT: u8 = 2;

/// Prints errors as they come, and keeps the exit code.
pub(crate) struct Report {
    pub(crate) file: String,
    pub(crate) text: Arc<String>,
    /// Where each line of the text starts, once an error has needed one.
    line_starts: Vec<usize>,
    /// The lowest failing code: a real failure of LLVM matters more than a function that was skipped.
    pub(crate) code: Option<u8>,
}

impl Report {
    pub(crate) fn new(path: &Path) -> Self {
        let file = if path.as_os_str() == "-" { "<stdin>".into() } else { path.display().to_string() };
        Self { file, text: Arc::default(), line_starts: Vec::new(), code: None }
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

    pub(crate) fn trace(&mut self, function: MachineFunction<'_>, options: &Options) -> Result<Trace, Error> {
        let trace = function.trace(options).inspect_err(|error| self.add(Some(function.name()), error))?;
        if let Err(error) = &trace.outcome {
            let mut error = error.clone();
            if error.kind == ErrorKind::Fatal {
                eprintln!("LLVM ERROR: {}", error.message);
                error.message =
                    explain::diagnose(&trace).map(|diagnosis| diagnosis.summary).unwrap_or_default();
            }
            self.add(Some(function.name()), &error);
        }
        Ok(trace)
    }

    pub(crate) fn add(&mut self, function: Option<&str>, error: &Error) {
        let code = match error.kind {
            ErrorKind::Fatal => 1,
            ErrorKind::BadInput => BAD_INPUT,
            ErrorKind::Unsupported => 3,
        };
        self.fail(code);
        let place = error.location.map(|at| format!(":{}:{}", at.line, at.column)).unwrap_or_default();
        let function =
            function.filter(|name| !name.is_empty()).map(|name| format!("in @{name}: ")).unwrap_or_default();
        eprintln!("{}{place}: error: {function}{}", self.file, error.message);
        if let Some(at) = error.location
            && let Some(line) = self.line(at.line)
        {
            let skipped = (at.column as usize).saturating_sub(60);
            let excerpt: String = line.chars().skip(skipped).take(120).collect();
            eprintln!("  {excerpt}\n  {:>1$}", "^", at.column as usize - skipped);
        }
    }
}
