//! `regscope scan`: runs someone's own compile commands up to both sides of the pass, and judges what it did.

mod backend;
mod capture;
mod clang;
mod commands;
mod judge;
mod summary;

use std::io::{self, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use regscope_engine::Options;

use self::commands::Invocation;
use self::summary::{Finding, Status, Summary};
use crate::arguments::Scan;
use crate::process::{self, INTERRUPTED};
use crate::report::BAD_INPUT;
use crate::terminal::{self, Kind};
use crate::{files, parallel};

pub(crate) fn run(arguments: &Scan) -> io::Result<u8> {
    let invocations = match &arguments.database {
        Some(path) => commands::from_database(path)?,
        None => vec![Invocation::here(arguments.command.clone())],
    };
    let mut options = Options::default();
    options.follows_captures = true;
    if let Some(path) = &arguments.machine {
        let Some(machine) = files::read_machine(path) else { return Ok(BAD_INPUT) };
        options.machine = Some(machine);
    }
    let (workspace, threads) =
        (process::workspace()?, arguments.jobs.map_or_else(parallel::cores, usize::from));
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} files, {elapsed}").map_err(io::Error::other)?;
    let progress = ProgressBar::new(invocations.len() as u64).with_style(style);
    progress.tick();
    let parts = parallel::map(&invocations, threads, Invocation::weight, |invocation| {
        let part = scan(invocation, workspace.path(), &options, (threads / invocations.len()).max(1));
        progress.inc(1);
        part
    });
    progress.finish_and_clear();
    if process::is_interrupted() {
        return Ok(INTERRUPTED);
    }
    let mut summary = Summary::default();
    parts.into_iter().try_for_each(|part| part.map(|part| summary.absorb(part)))?;
    summary.findings.retain(|finding| arguments.cautions || finding.status != Status::Caution);
    summary.keep_files(arguments.keep.as_deref(), arguments.machine.as_deref())?;
    let mut out = terminal::stdout(if arguments.json { Kind::Json } else { Kind::Prose });
    summary.print(arguments.json, &mut out)?;
    out.flush().map(|()| summary.exit_code())
}

fn scan(invocation: &Invocation, workspace: &Path, options: &Options, threads: usize) -> io::Result<Summary> {
    let mut summary = Summary::default();
    if process::is_interrupted() {
        return Ok(summary);
    }
    let scratch = tempfile::tempdir_in(workspace)?;
    let backends = backend::all_in(invocation, scratch.path()).unwrap_or_else(|refusal| vec![Err(refusal)]);
    for backend in backends {
        let captured =
            backend.and_then(|backend| Ok((capture::both_sides(&backend, scratch.path())?, backend)));
        match captured {
            Ok((capture, backend)) => {
                summary.absorb(judge::all(&backend, capture, (options, threads), workspace)?)
            }
            Err(refusal) => summary.add(Finding::on_file(&invocation.label(), refusal.status, refusal.why)),
        }
    }
    Ok(summary)
}

/// Why some of a command's code was not seen, and what to do about that.
struct Refusal {
    status: Status,
    why: String,
}

impl Refusal {
    fn new(why: impl Into<String>) -> Self {
        Self { status: Status::NotCaptured, why: why.into() }
    }

    /// The command fails for a reason of its own, such as a syntax error.
    fn of_failure(stderr: &str) -> Self {
        let errors = stderr.lines().filter(|line| line.to_lowercase().contains("error")).take(3);
        let said = Some(errors.collect::<Vec<_>>().join("\n")).filter(|said| !said.is_empty());
        let said = said.unwrap_or_else(|| stderr.lines().next().unwrap_or("it says nothing").into());
        Self {
            status: Status::BadCommand,
            why: format!("the command fails before it gets to the pass:\n{said}"),
        }
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self { status: Status::BadCommand, why: error.to_string() }
    }
}
