//! The `regscope` command: a thin shell over the engine.

mod arguments;
mod check;
mod found;
mod report;
mod run;
mod terminal;

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use regscope_engine::limits::MAX_TEXT_BYTES;
use regscope_engine::trace::{FORMAT_VERSION, Source, Trace};
use regscope_engine::{Error, Link, Machine, MachineFunction, Module, explain};
use serde::Serialize;

use crate::arguments::{Command, Input};
use crate::report::{BAD_INPUT, Report};
use crate::terminal::{Escapes, complain};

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
        Err(error) => {
            complain(format_args!("regscope: {}: {error}", report.file));
            ExitCode::from(BAD_INPUT)
        }
        Ok(()) => ExitCode::from(report.code.unwrap_or(0)),
    }
}

fn execute(command: &Command, input: &Input, report: &mut Report) -> io::Result<()> {
    report.text = read(&input.file)?.into();
    let module = match Module::read_shared(report.text.clone()) {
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
    let is_json = matches!(
        command,
        Command::Trace(_) | Command::List { json: true, .. } | Command::Check { json: true, .. }
    );
    let (mut options, mut out) =
        (input.options(), terminal::stdout(if is_json { Escapes::Json } else { Escapes::Llvm }));
    if let Some(path) = &input.machine {
        options.machine = read_machine(path);
        if options.machine.is_none() {
            report.fail(BAD_INPUT);
            return Ok(());
        }
    }
    let given = match command {
        Command::Check { after: Some(path), .. } => Some(path),
        _ => input.output.as_ref(),
    };
    let mut after = match given.map(|path| check::After::read(path, report)).transpose()? {
        Some(None) => return Ok(()),
        read => read.flatten(),
    };
    // The others find the warnings as they go, and so read each function once.
    if matches!(command, Command::List { .. } | Command::Check { .. } | Command::Link { .. }) {
        functions.iter().for_each(|function| report.warn(function.name(), &function.warnings(&options)));
    }
    let settled = |function: MachineFunction<'_>| match &after {
        Some(after) => function.settled_by(&after.module, &options),
        None => options.clone(),
    };
    let observes = input.output.is_some() && !matches!(command, Command::Run(_));
    if !input.quiet && !observes && !matches!(command, Command::List { .. }) {
        found::require_known_names(&functions, &options)?;
        functions.iter().for_each(|&function| found::warn(&report.file, function, &settled(function)));
    }
    match command {
        Command::List { json: false, .. } => found::list(&module, &functions, &options, settled, &mut out)?,
        Command::List { .. } => found::list_as_json(&module, &functions, &options, settled, &mut out)?,
        Command::Run(_) => run::print(&module, &functions, settled, &mut out, report)?,
        Command::Explain { all, .. } => {
            for &function in &functions {
                let Ok(trace) = report.view(function, after.as_mut(), &options) else { continue };
                write!(out, "{}", explain::transcript(&trace, *all))?;
                check::append_verdicts(
                    function,
                    module.form(),
                    &trace,
                    &options,
                    (&report.file, after.as_ref()),
                    &mut out,
                )?;
                writeln!(out)?;
            }
        }
        Command::Trace(_) => {
            let entry =
                |&function: &MachineFunction<'_>| match report.view(function, after.as_mut(), &options) {
                    Ok(trace) => Entry::Ran {
                        error: trace
                            .outcome
                            .as_ref()
                            .err()
                            .filter(|_| trace.source == Source::InputOnly)
                            .cloned(),
                        trace: Box::new(trace),
                    },
                    Err(error) => Entry::Refused { function: function.name().into(), error },
                };
            serde_json::to_writer(
                &mut out,
                &TraceFile { version: FORMAT_VERSION, functions: functions.iter().map(entry).collect() },
            )?;
            writeln!(out)?;
        }
        Command::Check { json, all_warnings, .. } => {
            options.warns_of_all = *all_warnings;
            let mut checker = check::Checker { options: &options, after, json: *json, report };
            // A result that is pasted below its input is judged with that.
            let mut inputs =
                functions.iter().filter(|function| !function.is_result() || function.occurrence() == 0);
            inputs.try_for_each(|&function| checker.print(function, &mut out))?;
        }
        Command::Link { base, step, select, .. } => {
            let mut link = Link::default();
            (link.text, link.options, link.step) = (report.text.to_string(), options, step.map(usize::from));
            (link.observes, link.after) =
                (after.is_some(), after.map(|after| after.report.text.to_string()).unwrap_or_default());
            link.function = input.function.as_ref().map(|_| functions[0].name().into());
            link.selected = select.as_ref().map(|name| format!("${}", name.trim_start_matches('$')));
            let page = base.split('#').next().unwrap_or_default();
            let url = format!("{page}#{}", link.to_fragment().map_err(io::Error::other)?);
            if url.len() > Link::LONGEST_URL {
                let advice = "browsers refuse a link this long; save it in a file, and drop that on the page";
                report.print("warning", None, None, advice);
            }
            writeln!(out, "{url}")?;
        }
    }
    out.flush()
}

/// Says why, if it gives none.
fn read_machine(path: &Path) -> Option<Machine> {
    fn load(path: &Path, parse: impl FnOnce(&str) -> Result<Machine, Error>) -> Option<Machine> {
        let report = Report::new(path);
        let text =
            read(path).inspect_err(|error| report.print("error", None, None, &error.to_string())).ok()?;
        parse(&text).inspect_err(|error| report.print("error", None, error.location, &error.message)).ok()
    }
    let (machine, beside) = (load(path, Machine::read)?, path.with_extension("semantics"));
    if beside.is_file() { load(&beside, |text| machine.with_semantics(text)) } else { Some(machine) }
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

#[derive(Serialize)]
struct TraceFile {
    version: u32,
    functions: Vec<Entry>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Ran {
        #[serde(flatten)]
        trace: Box<Trace>,
        /// Why a walk over the input is all that there is.
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
    },
    Refused {
        function: String,
        error: Error,
    },
}
