//! The `regscope` command: a thin shell over the engine.

mod arguments;
mod check;
mod colour;
mod files;
mod found;
mod frame;
mod lesson;
mod link;
mod parallel;
mod process;
mod reduce;
mod report;
mod run;
mod scan;
mod terminal;
mod trace;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use regscope_engine::{MachineFunction, explain};

use crate::arguments::{Command, FileCommand};
use crate::check::After;
use crate::report::{BAD_INPUT, Report};
use crate::terminal::{Kind, complain};

fn main() -> ExitCode {
    let done = match Command::parse() {
        Command::OnFile(command) => {
            let mut report = Report::new(&command.input().file);
            let done = execute(&command, &mut report);
            done.map(|()| report.code.unwrap_or(0)).map_err(|error| format!("{}: {error}", report.file))
        }
        Command::Lesson { file } => {
            let mut report = Report::new(&file);
            lesson::check(&mut report)
                .map(|()| report.code.unwrap_or(0))
                .map_err(|error| format!("{}: {error}", report.file))
        }
        Command::Scan(arguments) => scan::run(&arguments).map_err(|error| error.to_string()),
        Command::Completions { shell } => {
            clap_complete::generate(
                shell,
                &mut Command::command(),
                "regscope",
                &mut terminal::stdout(Kind::Mir),
            );
            Ok(0)
        }
    };
    ExitCode::from(done.unwrap_or_else(|message| {
        complain(format_args!("regscope: {message}"));
        BAD_INPUT
    }))
}

fn execute(command: &FileCommand, report: &mut Report) -> io::Result<()> {
    use FileCommand::{Assembly, Check, Explain, Frame, Link, List, Record, Reduce, Run, Trace};
    let input = command.input();
    let Some(module) = report.read()? else { return Ok(()) };
    let functions = match &input.function {
        Some(name) => vec![module.function(name).map_err(io::Error::other)?],
        None => module.functions().collect(),
    };
    let mut out = terminal::stdout(match command {
        Trace(_)
        | Record(_)
        | Assembly(_)
        | List { json: true, .. }
        | Check { json: true, .. }
        | Frame { json: true, .. } => Kind::Json,
        Run(_) | Reduce { .. } | Link { .. } => Kind::Mir,
        _ => Kind::Prose,
    });
    let mut options = input.options();
    options.follows_captures = matches!(command, Frame { .. } | Reduce { .. });
    if let Some(path) = &input.machine {
        options.machine = files::read_machine(path);
        if options.machine.is_none() {
            report.fail(BAD_INPUT);
            return Ok(());
        }
    }
    let given = match command {
        Check { after: Some(path), .. } => Some(path),
        _ => input.output.as_ref(),
    };
    let mut after = match given.map(|path| After::read(path, report)).transpose()? {
        Some(None) => return Ok(()),
        read => read.flatten(),
    };
    // The others find the warnings as they go, and so read each function once.
    if matches!(command, List { .. } | Check { .. } | Link { .. }) {
        functions.iter().for_each(|function| report.warn(function.name(), &function.warnings(&options)));
    }
    let settled = |function: MachineFunction<'_>| match &after {
        Some(after) => function.settled_by(&after.module, &options),
        None => options.clone(),
    };
    let observes = input.output.is_some() && !matches!(command, Run(_));
    if !input.quiet && !observes && !matches!(command, List { .. } | Reduce { .. } | Record(_)) {
        found::require_known_names(&functions, &options)?;
        functions.iter().for_each(|&function| found::warn(&report.file, function, &settled(function)));
    }
    match command {
        List { json: false, .. } => found::list(&module, &functions, &options, settled, &mut out)?,
        List { .. } => found::list_as_json(&module, &functions, &options, settled, &mut out)?,
        Run(_) => {
            let ir =
                || if input.function.is_some() { functions[0].ir_document() } else { module.ir_document() };
            run::print(ir, &functions, settled, &mut out, report)?;
        }
        Explain { all, .. } => {
            for &function in &functions {
                out.flush()?;
                let Ok(trace) = report.tell(function, after.as_mut(), &options, *all) else { continue };
                write!(out, "{}", explain::transcript(&trace, *all))?;
                let files = (report.file.as_str(), after.as_ref());
                check::append_verdicts(function, module.form(), trace, &options, files, &mut out)?;
                writeln!(out)?;
            }
        }
        Trace(_) => {
            trace::print(&functions, |function| report.view(function, after.as_mut(), &options), &mut out)?
        }
        Check { json, all_warnings, .. } => {
            options.warns_of_all = *all_warnings;
            let mut checker = check::Checker { options: &options, after, json: *json, report };
            inputs(&functions).try_for_each(|function| checker.print(function, &mut out))?;
        }
        Link { view, .. } => {
            let chosen = input.function.as_ref().map(|_| functions[0]);
            link::print(view, chosen, after.as_ref(), options, report, &mut out)?;
        }
        Record(_) => link::record(input.function.clone(), after.as_ref(), options, report, &mut out)?,
        Assembly(_) => {
            for &function in &functions {
                let Ok(trace) = report.view(function, after.as_mut(), &options) else { continue };
                trace::print_assembly(&trace, &function.notation(&trace, &options), &mut out)?;
            }
        }
        Reduce { llc, .. } => reduce::print(inputs(&functions), llc.as_deref(), &options, report, &mut out)?,
        Frame { against, all, json, .. } => {
            let frames = frame::measure(&functions, after.as_mut(), &options, report);
            let other = match against.split_first() {
                Some((file, after)) => frame::of_build((file, after.first()), input, &options, report)?,
                None => None,
            };
            frame::Table { frames, other, shows_all: *all }.print(*json, &mut out)?;
        }
    }
    out.flush()
}

/// A result that is pasted below its input goes with that.
fn inputs<'a>(functions: &[MachineFunction<'a>]) -> impl Iterator<Item = MachineFunction<'a>> {
    functions.iter().copied().filter(|function| !function.is_result() || function.occurrence() == 0)
}
