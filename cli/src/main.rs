//! The `regscope` command: a thin shell over the engine.

mod arguments;
mod check;
mod found;

use std::io::{self, BufWriter, Read, Write};
use std::panic::resume_unwind;
use std::path::Path;
use std::process::ExitCode;
use std::thread;

use clap::Parser;
use regscope_engine::limits::MAX_TEXT_BYTES;
use regscope_engine::trace::{FORMAT_VERSION, Trace};
use regscope_engine::{Error, ErrorKind, Link, MachineFunction, Module, Options, explain};
use serde::Serialize;

use crate::arguments::{Command, Input};

const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let command = Command::parse();
    let (Command::Run(input)
    | Command::Explain { input, .. }
    | Command::List { input, .. }
    | Command::Trace(input)
    | Command::Check { input, .. }
    | Command::Link { input, .. }) = &command;
    let mut report = Report::new(&input.file);
    match execute(&command, input, &mut report) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("regscope: {}: {error}", report.file);
            ExitCode::from(BAD_INPUT)
        }
        _ => ExitCode::from(report.code.unwrap_or(0)),
    }
}

fn execute(command: &Command, input: &Input, report: &mut Report) -> io::Result<()> {
    report.text = read(&input.file)?;
    let module = match Module::read(report.text.as_str()) {
        Ok(module) => module,
        Err(error) => {
            report.add(None, &error);
            return Ok(());
        }
    };
    let functions = match &input.function {
        Some(name) => vec![module.function(name).map_err(io::Error::other)?],
        None => module.functions().collect(),
    };
    let (options, mut out) = (input.options(), BufWriter::new(io::stdout().lock()));
    if !input.quiet && !matches!(command, Command::List { .. }) {
        found::require_known_names(&functions, &options)?;
        functions.iter().for_each(|&function| found::warn(&report.file, function, &options));
    }
    match command {
        Command::List { json: false, .. } => found::list(&module, &functions, &options, &mut out)?,
        Command::List { .. } => found::list_as_json(&module, &functions, &options, &mut out)?,
        Command::Run(_) => run(&module, &functions, &options, &mut out, report)?,
        Command::Explain { all, .. } => {
            for trace in functions.iter().filter_map(|&function| report.trace(function, &options).ok()) {
                writeln!(out, "{}", explain::transcript(&trace, *all))?;
            }
        }
        Command::Trace(_) => {
            let entry = |&function: &MachineFunction<'_>| match report.trace(function, &options) {
                Ok(trace) => Entry::Ran(Box::new(trace)),
                Err(error) => Entry::Refused { function: function.name().into(), error },
            };
            serde_json::to_writer(
                &mut out,
                &TraceFile { version: FORMAT_VERSION, functions: functions.iter().map(entry).collect() },
            )?;
            writeln!(out)?;
        }
        Command::Check { after, json, .. } => {
            let after = match after.as_deref().map(|path| check::After::read(path, report)).transpose()? {
                Some(None) => return Ok(()),
                read => read.flatten(),
            };
            let mut checker = check::Checker { options: &options, after, json: *json, report };
            functions.iter().try_for_each(|&function| checker.print(function, &mut out))?;
        }
        Command::Link { base, step, select, .. } => {
            let mut link = Link::default();
            (link.text, link.options, link.step) = (report.text.clone(), options, step.map(usize::from));
            link.function = input.function.as_ref().map(|_| functions[0].name().into());
            link.selected = select.as_ref().map(|name| format!("${}", name.trim_start_matches('$')));
            let page = base.split('#').next().unwrap_or_default();
            writeln!(out, "{page}#{}", link.to_fragment().map_err(io::Error::other)?)?;
        }
    }
    out.flush()
}

fn read(path: &Path) -> io::Result<String> {
    let (mut bytes, most) = (Vec::new(), MAX_TEXT_BYTES as u64 + 1);
    if path.as_os_str() == "-" {
        io::stdin().take(most).read_to_end(&mut bytes)?;
    } else {
        let file = std::fs::File::open(path)?;
        bytes.reserve(file.metadata()?.len().min(most) as usize);
        file.take(most).read_to_end(&mut bytes)?;
    }
    let is_cut = bytes.len() > MAX_TEXT_BYTES;
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|other| encoding_rs::UTF_8.decode(other.as_bytes()).0.into_owned());
    if is_cut || text.len() > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!(
            "too large: more than {MAX_TEXT_BYTES} bytes of text, which is regscope's limit"
        )));
    }
    Ok(text)
}

fn run(
    module: &Module,
    functions: &[MachineFunction<'_>],
    options: &Options,
    out: &mut impl Write,
    report: &mut Report,
) -> io::Result<()> {
    // The IR is printed with the first result, so that a run with none prints nothing.
    let mut ir = Some(module.ir_document());
    for (&function, result) in functions.iter().zip(run_side_by_side(functions, options)) {
        match result {
            Ok(mir) => [ir.take().unwrap_or_default(), mir]
                .iter()
                .try_for_each(|text| out.write_all(text.as_bytes()))?,
            // Only a trace can say why LLVM fails.
            Err(error) if error.kind == ErrorKind::Fatal => drop(report.trace(function, options)),
            Err(error) => report.add(Some(function.name()), &error),
        }
    }
    Ok(())
}

/// Functions do not depend on each other, so a long list is shared among a few threads.
fn run_side_by_side(functions: &[MachineFunction<'_>], options: &Options) -> Vec<Result<String, Error>> {
    const MOST_THREADS: usize = 4;
    const SMALLEST_SHARE: usize = 16;
    let threads = thread::available_parallelism().map_or(1, |count| count.get().min(MOST_THREADS));
    let mut shares = functions.chunks(functions.len().div_ceil(threads).max(SMALLEST_SHARE));
    let run_all = |share: &[MachineFunction<'_>]| {
        share.iter().map(|function| function.run(options)).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares.map(|share| scope.spawn(move || run_all(share))).collect();
        let joined =
            others.into_iter().flat_map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)));
        run_all(own).into_iter().chain(joined).collect()
    })
}

#[derive(Serialize)]
struct TraceFile {
    version: u32,
    functions: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Ran(Box<Trace>),
    Refused { function: String, error: Error },
}

/// Prints errors as they come, and keeps the exit code.
struct Report {
    file: String,
    text: String,
    /// Where each line of the text starts, once an error has needed one.
    line_starts: Vec<usize>,
    /// The lowest failing code: a real failure of LLVM matters more than a function that was skipped.
    code: Option<u8>,
}

impl Report {
    fn new(path: &Path) -> Self {
        let file = if path.as_os_str() == "-" { "<stdin>".into() } else { path.display().to_string() };
        Self { file, text: String::new(), line_starts: Vec::new(), code: None }
    }

    fn line(&mut self, number: u32) -> Option<&str> {
        if self.line_starts.is_empty() {
            self.line_starts =
                [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        }
        self.text[*self.line_starts.get((number as usize).checked_sub(1)?)?..].lines().next()
    }

    fn fail(&mut self, code: u8) {
        self.code = Some(self.code.map_or(code, |known| known.min(code)));
    }

    fn trace(&mut self, function: MachineFunction<'_>, options: &Options) -> Result<Trace, Error> {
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

    fn add(&mut self, function: Option<&str>, error: &Error) {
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
