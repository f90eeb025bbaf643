//! Judges each function of a capture.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use regscope_engine::check::{Severity, Verdict};
use regscope_engine::{ErrorKind, MachineFunction, Module, Options, explain};

use super::backend::{Backend, Driver};
use super::capture::{Capture, Crash};
use super::summary::{Finding, Status, Summary};
use crate::check::abridged;
use crate::frame::Frame;
use crate::{parallel, process};

/// A fault in a prologue shows at every access.
const MOST_DETAILS: usize = 3;

/// The MIR that a finding is in goes to `workspace`, until the scan is over.
pub(super) fn all(
    backend: &Backend,
    capture: Capture,
    (options, threads): (&Options, usize),
    workspace: &Path,
) -> io::Result<Summary> {
    let mut summary = Summary::default();
    let save = |text: &Arc<String>| {
        let path = tempfile::NamedTempFile::new_in(workspace)?.keep()?.1;
        fs::write(&path, text.as_bytes()).map(|()| path)
    };
    for crash in &capture.crashes {
        let before = crash.before.as_ref().map(save).transpose()?;
        summary.count(Status::Failed);
        summary.add(Finding { before, ..crashed(backend, crash, options) });
    }
    // A file of data has no machine function, which would be an error in a paste.
    if !capture.before.contains("\n---\nname:") {
        return Ok(summary);
    }
    let modules = Module::read_shared(capture.before.clone())
        .and_then(|before| Ok((before, capture.after.clone().map(Module::read_shared).transpose()?)));
    let (before, after) = match modules {
        Ok(modules) => modules,
        Err(error) => {
            summary.add(Finding::on_file(
                &backend.label,
                Status::NotCaptured,
                format!("its MIR cannot be read: {}", error.message),
            ));
            return Ok(summary);
        }
    };
    let has_crashed = |function: &MachineFunction<'_>| {
        capture.crashes.iter().any(|crash| crash.function == function.name())
    };
    let functions: Vec<_> = before.functions().filter(|function| !has_crashed(function)).collect();
    let Some(after) = after else {
        functions.iter().for_each(|_| summary.count(Status::Unverified));
        let why = format!(
            "the compiler cannot be got past that crash, so {} other functions are unverified{}",
            functions.len(),
            if backend.driver == Driver::Rustc {
                ". Have rustc `--emit=llvm-bc`, and scan `llc` on that"
            } else {
                ""
            }
        );
        summary.add(Finding::on_file(&backend.label, Status::NotCaptured, why));
        return Ok(summary);
    };
    let parts = parallel::map(
        &functions,
        threads,
        |function| function.text_len(),
        |&function| checked(backend, function, &after, options),
    );
    let mut rest = Summary::default();
    parts.into_iter().for_each(|part| rest.absorb(part));
    if !rest.findings.is_empty() {
        let files = (Some(save(&capture.before)?), capture.after.as_ref().map(save).transpose()?);
        rest.findings.iter_mut().for_each(|finding| (finding.before, finding.after) = files.clone());
    }
    summary.absorb(rest);
    Ok(summary)
}

fn finding(backend: &Backend, function: &str, status: Status, message: String) -> Finding {
    Finding { function: Some(function.into()), ..Finding::on_file(&backend.label, status, message) }
}

/// What `reduce` needs, where the replay does not have the fault.
fn own_llc(backend: &Backend) -> String {
    if matches!(backend.driver, Driver::Llc | Driver::LlcPasses(_)) {
        backend.words[0].clone()
    } else {
        "llc".into()
    }
}

fn crashed(backend: &Backend, crash: &Crash, options: &Options) -> Finding {
    let mut found = finding(backend, &crash.function, Status::Failed, crash.message.clone());
    let Some(before) = &crash.before else {
        found.details.push(format!("That is in `{}`, before the pass that regscope explains.", crash.pass));
        return found;
    };
    let trace = Module::read_shared(before.clone())
        .and_then(|module| module.function(&crash.function)?.trace(options));
    let diagnosis = trace
        .as_ref()
        .ok()
        .filter(|trace| trace.outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Fatal))
        .and_then(explain::diagnose);
    found.llc = diagnosis.is_none().then(|| own_llc(backend));
    found.details = match (diagnosis, trace.and_then(|trace| trace.outcome)) {
        (Some(diagnosis), _) => [diagnosis.summary].into_iter().chain(diagnosis.details).collect(),
        (None, Ok(_)) => {
            vec!["regscope's replay of LLVM 22 does not fail here, so it cannot say why.".into()]
        }
        (None, Err(error)) => vec![format!("regscope cannot say why: {}.", error.message)],
    };
    found
}

fn checked(backend: &Backend, function: MachineFunction<'_>, after: &Module, options: &Options) -> Summary {
    let mut summary = Summary::default();
    if process::is_interrupted() {
        return summary;
    }
    if let Ok(trace) = function.view(Some(after), options) {
        summary.totals.emergency_spills = trace.steps.iter().filter(|step| step.event.is_spill()).count();
        summary.largest_frames.extend(Frame::of(&trace).map(|frame| (backend.label.clone(), frame).into()));
    }
    let report = match function.check_against(after, options) {
        Ok(report) => report,
        Err(error) => {
            summary.count(Status::Unverified);
            summary.add(finding(backend, function.name(), Status::Unverified, error.message));
            return summary;
        }
    };
    let (status, severity) = match report.verdict {
        Verdict::Wrong => (Status::Wrong, Severity::Wrong),
        Verdict::Unverified => (Status::Unverified, Severity::Unverified),
        Verdict::Sound => (Status::Caution, Severity::Caution),
    };
    summary.count(status);
    summary.totals.checked_in_part =
        usize::from(report.verdict == Verdict::Sound && !report.skipped.is_empty());
    let mut causes = report.findings.iter().filter(|each| each.severity == severity);
    let Some(first) = causes.next() else { return summary };
    let mut found = finding(backend, function.name(), status, first.message.clone());
    let sites = [("cause", &first.writer), ("affects", &first.reader)];
    found.details.extend(
        sites.iter().filter_map(|(role, site)| Some(format!("{role}: {}", abridged(&site.as_ref()?.text)))),
    );
    found.details.extend(causes.take(MOST_DETAILS - 1).map(|other| format!("also: {}", other.message)));
    let is_replayed =
        function.check(options).is_ok_and(|own| own.findings.iter().any(|each| each.kind == first.kind));
    found.llc = (!is_replayed).then(|| own_llc(backend));
    summary.add(found);
    summary
}
