//! `regscope run`: each function's result.

use std::io::{self, Write};
use std::thread;

use regscope_engine::{ErrorKind, Location, MachineFunction, Options, Outcome};

use crate::parallel;
use crate::report::Report;

const MOST_THREADS: usize = 4;

pub(crate) fn print(
    ir: impl FnOnce() -> String + Send,
    functions: &[MachineFunction<'_>],
    options_for: impl Fn(MachineFunction<'_>) -> Options + Sync,
    out: &mut impl Write,
    report: &mut Report,
) -> io::Result<()> {
    let threads = parallel::cores().min(MOST_THREADS);
    let run = |&function: &MachineFunction<'_>| function.outcome(&options_for(function));
    let mut document = String::new();
    let results = thread::scope(|scope| {
        scope.spawn(|| document = ir());
        parallel::map(functions, threads, |function| function.text_len(), run)
    });
    // The IR is printed with the first result, so that a run with none prints nothing.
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
                out.write_all(std::mem::take(&mut document).as_bytes())?;
                out.write_all(mir.as_bytes())?;
            }
            // Only a trace can say why LLVM fails.
            Err(error) if error.kind == ErrorKind::Fatal => {
                drop(report.trace(function, &options_for(function)))
            }
            Err(error) => report.add(Some(function.name()), &error),
        }
    }
    Ok(())
}
