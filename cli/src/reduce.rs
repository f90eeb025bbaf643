//! `regscope reduce`: a small test for the first function that has a fault.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process::Command;

use regscope_engine::check::Verdict;
use regscope_engine::{Compiler, ErrorKind, MachineFunction, Options};

use crate::process::{self, INTERRUPTED};
use crate::report::{BAD_INPUT, Report};

/// The inner error is what llc said.
fn compile(
    llc: &Path,
    scratch: &Path,
    arguments: &[String],
    mir: &str,
) -> io::Result<Result<String, String>> {
    let (input, output) = (scratch.join("input.mir"), scratch.join("output.mir"));
    fs::write(&input, mir)?;
    let mut command = Command::new(llc);
    command.args(arguments).args(["-x", "mir", "-o"]).arg(&output).stdin(File::open(input)?);
    let ended = process::run(&mut command, scratch)?;
    Ok(if ended.is_success() { Ok(crate::files::read(&output)?) } else { Err(ended.stderr) })
}

pub(crate) fn print<'a>(
    functions: impl Iterator<Item = MachineFunction<'a>>,
    llc: Option<&Path>,
    options: &Options,
    report: &mut Report,
    out: &mut impl Write,
) -> io::Result<()> {
    let (mut functions, scratch) =
        (Vec::from_iter(functions), llc.map(|_| process::workspace()).transpose()?);
    if llc.is_some() {
        // The replay's suspects save starting llc on each of the rest.
        let is_suspect = |function: &MachineFunction<'_>| {
            function
                .check(options)
                .map_or_else(|error| error.kind == ErrorKind::Fatal, |found| found.verdict == Verdict::Wrong)
        };
        functions.sort_by_cached_key(|function| !is_suspect(function));
    }
    let mut refusals = Vec::new();
    for function in functions {
        let mut trouble = None;
        let noted = &mut trouble;
        let mut judge = llc.zip(scratch.as_ref()).map(|(llc, scratch)| {
            move |arguments: &[String], mir: &str| {
                compile(llc, scratch.path(), arguments, mir).map_err(|error| *noted = Some(error)).ok()
            }
        });
        let reduced = function.reduce(options, judge.as_mut().map(|judge| judge as &mut Compiler<'_>));
        if process::is_interrupted() {
            report.fail(INTERRUPTED);
            return Ok(());
        }
        trouble.map_or(Ok(()), Err)?;
        match reduced {
            Ok(Some(reduction)) => return out.write_all(reduction.test.as_bytes()),
            Ok(None) => {}
            Err(error) => refusals.push((function, error)),
        }
    }
    refusals.iter().for_each(|(function, error)| report.add(Some(function.name()), error));
    if refusals.is_empty() {
        report.fail(BAD_INPUT);
        report.print(
            "error",
            None,
            None,
            "nothing to reduce: the pass finishes, and the checker finds nothing wrong with its result",
        );
    } else if llc.is_none() && refusals.iter().any(|(_, error)| error.kind == ErrorKind::Unsupported) {
        report.print("note", None, None, "`--llc PATH` lets your own compiler judge, on any target");
    }
    Ok(())
}
