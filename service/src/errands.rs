//! The requests that leave the view as it is.

use regscope_engine::check::Severity;
use regscope_engine::trace::Source;
use regscope_engine::{Error, Module, explain};

use crate::protocol::{BugReport, Part, Shared, Subject};
use crate::service::{Missing, Outbox, Texts};
use crate::survey::Mark;
use crate::viewing;

/// How much text is surveyed for each message.
const SURVEYED_BYTES: usize = 200_000;

pub(crate) fn survey(texts: Texts<'_>, subject: &Subject, out: &mut Outbox<'_>) -> Result<(), Missing> {
    texts.function(subject)?;
    let (mut marks, mut bytes) = (Vec::new(), 0);
    for function in texts.input.iter().flat_map(Module::functions) {
        marks.push(Mark::of(function, texts.observed(subject).unwrap_or(None), &subject.options));
        bytes += function.text_len() + 500;
        if bytes > SURVEYED_BYTES {
            out.add(Part::Marks(std::mem::take(&mut marks)));
            out.flush();
            bytes = 0;
        }
    }
    out.add(Part::Marks(marks));
    Ok(())
}

pub(crate) fn share(texts: Texts<'_>, subject: &Subject) -> Result<Shared, Missing> {
    let (Some(function), Ok(output)) = (texts.function(subject)?, texts.observed(subject)) else {
        return Ok(Shared::default());
    };
    let has_others = texts
        .input
        .iter()
        .flat_map(Module::functions)
        .any(|other| other.line() != function.line() && !other.is_result());
    let result = texts.view(function, subject).and_then(|trace| trace.outcome).ok();
    Ok(Shared {
        excerpt: has_others.then(|| function.excerpt(output, &subject.options)).flatten(),
        result: result.map(|mir| function.ir_document() + &mir),
    })
}

/// None if the view has no fault.
pub(crate) fn reduce(texts: Texts<'_>, subject: &Subject) -> Result<Option<BugReport>, Missing> {
    let Some(function) = texts.function(subject)? else { return Ok(None) };
    let Ok(trace) = texts.view(function, subject) else { return Ok(None) };
    let reduced = match trace.source {
        Source::Replayed => function.reduce(&subject.options, None).map_err(|Error { message, .. }| message),
        _ => Err("only your own compiler can say whether a smaller function still has this fault".into()),
    };
    if let Ok(Some(reduction)) = reduced {
        return Ok(Some(BugReport {
            diagnosis: reduction.diagnosis,
            test: reduction.test,
            after: String::new(),
            why_whole: None,
        }));
    }
    let finding = || {
        let findings = viewing::check(texts, function, subject, &trace).ok()?.findings;
        findings
            .into_iter()
            .find(|finding| finding.severity == Severity::Wrong)
            .map(|finding| format!("Wrong code: {}", finding.message))
    };
    let diagnosis = explain::diagnose(&trace).map(|diagnosis| diagnosis.to_string()).or_else(finding);
    let whole = || (texts.raw[0].into(), if subject.observes { texts.raw[1].into() } else { String::new() });
    let (test, after) =
        function.excerpt(texts.observed(subject).unwrap_or(None), &subject.options).unwrap_or_else(whole);
    Ok(diagnosis.map(|diagnosis| BugReport { diagnosis, test, after, why_whole: reduced.err() }))
}

pub(crate) fn results(texts: Texts<'_>) -> [Vec<String>; 2] {
    [texts.input, texts.output].map(|module| {
        let results = module.iter().flat_map(Module::functions).filter(|function| function.is_result());
        results.map(|function| function.name().into()).collect()
    })
}
