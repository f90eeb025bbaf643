//! `regscope lesson`: plays each page of a lesson, and says what a reader would stumble on.

use std::io::{self, Write};

use regscope_engine::lesson::{Lesson, Page};
use regscope_engine::trace::Trace;
use regscope_engine::{Error, Module};

use crate::report::Report;
use crate::terminal::{self, Kind, one_line};

pub(crate) fn check(report: &mut Report) -> io::Result<()> {
    report.read_text()?;
    let Ok(lesson) = Lesson::read(&report.text).inspect_err(|error| report.add(None, error)) else {
        return Ok(());
    };
    lesson.warnings.iter().for_each(|warning| report.add(None, warning));
    let mut out = terminal::stdout(Kind::Prose);
    writeln!(out, "{}", one_line(&lesson.title))?;
    for (number, page) in (1..).zip(&lesson.pages) {
        match play(page) {
            Ok(account) => writeln!(out, "{number:>4}  {account}")?,
            Err(error) => {
                out.flush()?;
                report.add(None, &error);
            }
        }
    }
    out.flush()
}

/// Each error is located in the lesson file.
fn play(page: &Page) -> Result<String, Error> {
    let module = Module::read(page.mir.clone()).map_err(|error| page.relocate(error))?;
    let output = (!page.after.is_empty()).then(|| Module::read(page.after.clone())).transpose().map_err(
        |mut error| {
            error.in_output = true;
            page.relocate(error)
        },
    )?;
    let first = module.functions().next().map_or("", |function| function.name());
    let function =
        module.function(page.function.as_deref().unwrap_or(first)).map_err(|error| page.relocate(error))?;
    let trace: Trace = function.view(output.as_ref(), &page.options).map_err(|error| page.relocate(error))?;
    let step = page.step(&trace)?;
    page.unknown_selection(&trace).map_or(Ok(()), Err)?;
    let report = output.map_or_else(
        || function.check(&page.options),
        |output| function.check_against(&output, &page.options),
    );
    let answer =
        page.quiz(&trace, report.as_ref().ok())?.map(|quiz| format!("; the answer: {}", quiz.reason(&trace)));
    Ok(format!("step {} of {}{}", step + 1, trace.steps.len(), answer.unwrap_or_default()))
}
