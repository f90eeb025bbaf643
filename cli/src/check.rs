//! `regscope check`: the checker's verdict on each function.

use std::io::{self, Write};
use std::path::Path;

use regscope_engine::check::{self, Finding, Judged, Severity, Side, Site, Verdict};
use regscope_engine::trace::{Source, Trace};
use regscope_engine::{Error, ErrorKind, Form, MachineFunction, Module, Options};
use serde::Serialize;

use crate::report::{FAULT, NOT_MODELLED, Report};
use crate::terminal::one_line;

/// A second file: someone's own llc's output, or another build.
pub(crate) struct After {
    pub(crate) module: Module,
    /// Errors in it are located in its own text.
    pub(crate) report: Report,
}

impl After {
    /// `None` once the file has been reported as malformed.
    pub(crate) fn read(path: &Path, before: &mut Report) -> io::Result<Option<Self>> {
        let mut report = Report::new(path);
        let module = report.read().inspect_err(|_| before.file.clone_from(&report.file))?;
        report.code.into_iter().for_each(|code| before.fail(code));
        Ok(module.map(|module| Self { module, report }))
    }
}

pub(crate) struct Checker<'a> {
    pub(crate) options: &'a Options,
    pub(crate) after: Option<After>,
    pub(crate) json: bool,
    pub(crate) report: &'a mut Report,
}

#[derive(Serialize)]
struct Entry<'a> {
    function: &'a str,
    #[serde(flatten)]
    result: &'a check::Report,
}

impl Checker<'_> {
    pub(crate) fn print(&mut self, function: MachineFunction<'_>, out: &mut impl Write) -> io::Result<()> {
        let Some(result) = self.check(function) else { return Ok(()) };
        match result.verdict {
            Verdict::Sound => {}
            Verdict::Wrong => self.report.fail(FAULT),
            Verdict::Unverified => self.report.fail(NOT_MODELLED),
        }
        if self.json {
            serde_json::to_writer(&mut *out, &Entry { function: function.name(), result: &result })?;
            return writeln!(out);
        }
        let after = self.after.as_ref().map(|after| after.report.file.as_str());
        let files = Files::new(result.judged, &self.report.file, after);
        writeln!(out, "@{}: {}\n  judged: {}", one_line(function.name()), result.verdict, files.subject)?;
        files.print_all(&result, out)
    }

    fn check(&mut self, function: MachineFunction<'_>) -> Option<check::Report> {
        let result = match &self.after {
            None => function.check(self.options),
            Some(after) => function.check_against(&after.module, self.options),
        };
        result.inspect_err(|error| self.refuse(function, error)).ok()
    }

    fn refuse(&mut self, function: MachineFunction<'_>, error: &Error) {
        match &mut self.after {
            Some(after) if error.in_output => {
                after.report.add(Some(function.name()), error);
                after.report.code.into_iter().for_each(|code| self.report.fail(code));
            }
            // Only a trace can say why LLVM fails.
            None if error.kind == ErrorKind::Fatal => drop(self.report.trace(function, self.options)),
            _ => self.report.add(Some(function.name()), error),
        }
    }
}

/// The end of `explain`: the verdict on the traced result, and on the log's own if there is one.
pub(crate) fn append_verdicts(
    function: MachineFunction<'_>,
    form: Form,
    trace: Trace,
    options: &Options,
    (file, after): (&str, Option<&After>),
    out: &mut impl Write,
) -> io::Result<()> {
    // The checker needs the room that the trace took.
    let result =
        Some(trace).filter(|trace| trace.source == Source::Replayed).and_then(|trace| trace.outcome.ok());
    let given = after.and_then(|after| function.check_against(&after.module, options).ok());
    let own = result.map(|mir| function.check_against(&Module::read(mir)?, options)).transpose();
    if let Err(error) = &own {
        writeln!(out, "\nThe checker cannot judge regscope's own result: {}.", error.message)?;
    }
    let own = own.ok().flatten();
    let logged = (form == Form::Dump && after.is_none()).then(|| function.check(options).ok()).flatten();
    let logged = logged.filter(|result| result.judged == Judged::Log);
    for (judged, result) in [(Judged::Given, given), (Judged::Replay, own), (Judged::Log, logged)] {
        let Some(result) = result else { continue };
        let files = Files::new(judged, file, after.map(|after| after.report.file.as_str()));
        writeln!(out, "\nThe checker finds {} {}.", files.subject, result.verdict)?;
        files.print_all(&result, out)?;
    }
    Ok(())
}

/// Where the two sides of a check are.
struct Files<'a> {
    input: &'a str,
    /// None for regscope's own result, which is in no file.
    output: Option<&'a str>,
    /// A noun phrase for the output.
    subject: String,
}

impl<'a> Files<'a> {
    fn new(judged: Judged, input: &'a str, after: Option<&'a str>) -> Self {
        let (output, subject) = match (judged, after) {
            (Judged::Log, _) => (Some(input), "the log's dump from after the pass".into()),
            (_, Some(after)) => (Some(after), format!("the result in {after}")),
            _ => (None, "regscope's own result".into()),
        };
        Self { input, output, subject }
    }

    fn print_all(&self, result: &check::Report, out: &mut impl Write) -> io::Result<()> {
        result.findings.iter().try_for_each(|finding| self.print(finding, out))?;
        result.skipped.iter().try_for_each(|skipped| writeln!(out, "  not checked: {skipped}"))
    }

    fn print(&self, finding: &Finding, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "  {}: {}", finding.severity, finding.message)?;
        let cause = if finding.severity == Severity::Warning { "flagged" } else { "cause" };
        for (role, site) in [(cause, &finding.writer), ("affects", &finding.reader)] {
            if let Some(site) = site {
                writeln!(out, "    {role:>7}  {}: {}", self.place(site), abridged(&site.text))?;
            }
        }
        Ok(())
    }

    fn place(&self, site: &Site) -> String {
        match (site.side, self.output, site.line) {
            (Side::Input, _, Some(line)) => format!("{}:{line}", self.input),
            (Side::Output, Some(output), Some(line)) => format!("{output}:{line}"),
            _ => format!("block {}, instruction {}", site.block, site.index + 1),
        }
    }
}

/// Lists of implicit operands run to thousands of characters.
pub(crate) fn abridged(text: &str) -> String {
    const WIDTH: usize = 100;
    let line = text.lines().next().unwrap_or_default();
    line.char_indices().nth(WIDTH).map_or_else(|| line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}
