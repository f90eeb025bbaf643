//! `regscope run`: each function's result.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use regscope_engine::{ErrorKind, Location, MachineFunction, Module, Options, Outcome};

use crate::report::Report;

const MOST_THREADS: usize = 4;

pub(crate) fn print(
    module: &Module,
    functions: &[MachineFunction<'_>],
    options_for: impl Fn(MachineFunction<'_>) -> Options + Sync,
    out: &mut impl Write,
    report: &mut Report,
) -> io::Result<()> {
    let results = side_by_side(functions, |function| function.outcome(&options_for(function)));
    // The IR is printed with the first result, so that a run with none prints nothing.
    let mut is_first = true;
    for (&function, Outcome { result, warnings, caveats, .. }) in functions.iter().zip(results) {
        report.warn(function.name(), &warnings);
        for caveat in caveats {
            let message =
                format!("this is the result of `llc -run-pass`, and the compile's may differ. {caveat}");
            report.print(
                "warning",
                Some(function.name()),
                Some(Location { line: function.line(), column: 1 }),
                &message,
            );
        }
        match result {
            Ok(mir) => {
                if std::mem::take(&mut is_first) {
                    out.write_all(module.ir_document().as_bytes())?;
                }
                out.write_all(mir.as_bytes())?;
            }
            // Only a trace can say why LLVM fails.
            Err(error) if error.kind == ErrorKind::Fatal => drop(report.trace(function, &options_for(function))),
            Err(error) => report.add(Some(function.name()), &error),
        }
    }
    Ok(())
}

/// Functions do not depend on each other, so a few threads share them, the longest first.
pub(crate) fn side_by_side<T: Send + Sync>(functions: &[MachineFunction<'_>], job: impl Fn(MachineFunction<'_>) -> T + Sync) -> Vec<T> {
    let results: Vec<_> = functions.iter().map(|_| OnceLock::new()).collect();
    let mut jobs: Vec<_> = functions.iter().zip(&results).collect();
    jobs.sort_by_key(|(function, _)| Reverse(function.text_len()));
    let taken = AtomicUsize::new(0);
    let work = || {
        while let Some((function, result)) = jobs.get(taken.fetch_add(1, Ordering::Relaxed)) {
            result.get_or_init(|| job(**function));
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS).min(jobs.len());
    thread::scope(|scope| {
        (1..threads).for_each(|_| drop(scope.spawn(work)));
        work();
    });
    results.into_iter().map(|result| result.into_inner().expect("every job is taken")).collect()
}
