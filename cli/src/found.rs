//! Tells what was found in the input, and what had to be assumed.

use std::io::{self, Write};

use regscope_engine::{Assumption, Basis, MachineFunction, Module, Options};
use serde_json::json;

use crate::terminal::{complain, one_line};

pub(crate) fn list(
    module: &Module,
    functions: &[MachineFunction<'_>],
    options: &Options,
    settled: impl Fn(MachineFunction<'_>) -> Options,
    out: &mut impl Write,
) -> io::Result<()> {
    for (number, run) in (1..).zip(module.run_lines(options)) {
        let note = if run.in_use {
            " (in use)"
        } else if run.is_modelled {
            ""
        } else {
            " (not modelled)"
        };
        writeln!(out, "RUN {number}, line {}: {}{note}", run.line, run.command)?;
    }
    for function in functions {
        writeln!(out, "@{}, line {}", one_line(function.name()), function.line())?;
        for Assumption { name, value, why, basis, open, .. } in function.assumptions(&settled(*function)) {
            let state = match basis {
                Basis::Chosen => "chosen",
                Basis::Inferred => "inferred",
                Basis::Guessed if open => "guessed, open",
                Basis::Guessed => "guessed, no effect",
            };
            writeln!(out, "  {name}={value} ({state}): {why}")?;
        }
    }
    Ok(())
}

pub(crate) fn list_as_json(
    module: &Module,
    functions: &[MachineFunction<'_>],
    options: &Options,
    settled: impl Fn(MachineFunction<'_>) -> Options,
    out: &mut impl Write,
) -> io::Result<()> {
    let describe = |function: &MachineFunction<'_>| json!({ "name": function.name(), "line": function.line(), "assumptions": function.assumptions(&settled(*function)) });
    let functions: Vec<_> = functions.iter().map(describe).collect();
    writeln!(
        out,
        "{}",
        json!({ "form": module.form(), "runLines": module.run_lines(options), "functions": functions })
    )
}

/// Says on standard error why a result may not be llc's, and whether it is the log's.
pub(crate) fn warn(file: &str, function: MachineFunction<'_>, options: &Options) {
    let (name, line) = (one_line(function.name()), function.line());
    for open in function.assumptions(options).iter().filter(|assumption| assumption.open) {
        let others: Vec<String> = open
            .choices
            .iter()
            .filter(|&choice| *choice != open.value)
            .map(|choice| format!("`{choice}`"))
            .collect();
        let others = if others.is_empty() { String::new() } else { format!(" (or {})", others.join(", ")) };
        complain(format_args!(
            "{file}:{line}: warning: in @{name}: assumed {0}=`{1}`{others}, so llc's result may differ; settle it with --assume {0}=VALUE",
            open.name, open.value
        ));
    }
    let Some(Ok(logged)) = function.logged_result(options) else { return };
    match logged.difference {
        None => complain(format_args!(
            "{file}:{}: note: in @{name}: the machine code is the same as in the log's dump from after the pass",
            logged.line
        )),
        Some(difference) => complain(format_args!(
            "{file}:{}: warning: in @{name}: {difference}",
            difference.line.unwrap_or(logged.line)
        )),
    }
}

/// A misspelt `--assume` would otherwise pass unnoticed.
pub(crate) fn require_known_names(functions: &[MachineFunction<'_>], options: &Options) -> io::Result<()> {
    let is_known = |name: &&String| {
        functions.iter().any(|function| {
            let rows = function.assumptions(options);
            rows.iter().any(|row| row.name == **name) || function.run(options).is_err()
        })
    };
    options.assume.keys().find(|name| !is_known(name)).map_or(Ok(()), |name| {
        Err(io::Error::other(format!(
            "nothing named `{name}` is assumed here; `regscope list` shows what is"
        )))
    })
}
