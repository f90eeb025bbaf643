//! From a text to a checked run, stage by stage.

use regscope_engine::check::Report;
use regscope_engine::trace::{Bulk, Line, Source, Trace};
use regscope_engine::{Error, MachineFunction, Module};

use crate::compare::{Comparison, Rival};
use crate::context::Context;
use crate::pressure::Pressure;
use crate::protocol::{Checked, Heading, Index, Part, Query, Subject, Traced, Work};
use crate::service::{Missing, Outbox, Texts};
use crate::{folds, survey};

/// Work on less text than this, or on fewer instructions, is over within a blink.
const LIGHT_BYTES: usize = 100_000;
const LIGHT_LINES: usize = 1_000;
/// One fault tends to cause the rest.
const MOST_FINDINGS: usize = 1_000;

pub(crate) fn answer(texts: Texts<'_>, query: &Query, out: &mut Outbox<'_>) -> Result<(), Missing> {
    let (mut subject, mut seeks) = (query.subject.clone(), query.seeks);
    if query.from == Work::Read {
        let index =
            texts.input.as_ref().map(|module| index(module, query.wanted.as_ref())).map_err(Error::clone);
        let found = index.as_ref().ok().and_then(|index| index.found);
        if let Some(options) = query.otherwise.clone().filter(|_| found.is_none()) {
            subject.options = options;
        }
        (subject.function, seeks) = (found.unwrap_or(0), seeks && found.is_none());
        out.add(Part::Read(index));
    }
    let (Ok(module), Some(mut function)) = (texts.input, texts.function(&subject)?) else { return Ok(()) };
    if seeks {
        subject.function =
            survey::most_telling(module, texts.observed(&subject).unwrap_or(None), &subject.options);
        function = texts.function(&subject)?.unwrap_or(function);
    }
    if function.text_len() > LIGHT_BYTES {
        out.flush();
    }
    if let Some(output) = texts.output.as_ref().ok().filter(|_| !subject.observes && query.from >= Work::Run)
    {
        subject.options = function.settled_by(output, &subject.options);
    }
    let mut viewed = texts.view(function, &subject);
    if query.from >= Work::Run {
        send(viewed.as_mut().map_err(|error| &*error), function, &subject, out);
    }
    if query.from >= Work::Check {
        let context = Context::new(module, function, &subject.options, viewed.as_ref().map_err(Some));
        let report = viewed.as_ref().ok().and_then(|trace| check(texts, function, &subject, trace).ok());
        out.add(Part::Checked(context, report.map(abridged)));
    }
    let rival = query
        .rival
        .as_deref()
        .and_then(Rival::named)
        .filter(|&rival| rival != Rival::Pasted || !texts.raw[1].trim().is_empty());
    if rival.is_some() && function.text_len() > LIGHT_BYTES {
        out.flush();
    }
    let compare = |rival| {
        let given = if rival == Rival::Pasted { texts.given()? } else { module };
        Comparison::new(function, &subject.options, &function.trace(&subject.options)?, rival, given)
    };
    out.add(Part::Compared(rival.filter(|_| viewed.is_ok()).map(compare)));
    Ok(())
}

fn index(module: &Module, wanted: Option<&(String, usize)>) -> Index {
    let found = wanted.and_then(|(name, earlier)| {
        let namesakes = module
            .functions()
            .enumerate()
            .filter(|(_, function)| function.name() == name.trim_start_matches('@'));
        namesakes.take(earlier.saturating_add(1)).last().map(|(at, _)| at)
    });
    let heading =
        |function: MachineFunction<'_>| Heading { name: function.name().into(), line: function.line() };
    Index { functions: module.functions().map(heading).collect(), found }
}

/// It leaves the trace with its outcome, but without its long tables.
fn send(
    viewed: Result<&mut Trace, &Error>,
    function: MachineFunction<'_>,
    subject: &Subject,
    out: &mut Outbox<'_>,
) {
    let mut is_heavy = false;
    let traced = viewed.map_err(Error::clone).map(|whole| {
        let (groups, pressure, notation) =
            (folds::groups(whole), Pressure::new(whole), function.notation(whole, &subject.options));
        let is_directive = |line: &&Line| line.versions[0].opcode == "CFI_INSTRUCTION";
        let unwinds_from = whole.lines.iter().filter(is_directive).map(Line::added_at).min();
        is_heavy = whole.lines.len() > LIGHT_LINES;
        for bulk in Bulk::take(whole) {
            out.add(Part::Bulk(bulk));
            if is_heavy {
                out.flush();
            }
        }
        let mut trace = whole.clone();
        trace.outcome.iter_mut().for_each(String::clear);
        Traced { trace, groups, pressure, notation, unwinds_from }
    });
    out.add(Part::Ran(subject.clone(), traced));
    if is_heavy {
        out.flush();
    }
}

pub(crate) fn check(
    texts: Texts<'_>,
    function: MachineFunction<'_>,
    subject: &Subject,
    trace: &Trace,
) -> Result<Report, Error> {
    match texts.observed(subject)? {
        Some(output) => function.check_against(output, &subject.options),
        None if trace.source == Source::Observed => function.check(&subject.options),
        None => function.check_against(&Module::read(trace.outcome.clone()?)?, &subject.options),
    }
}

fn abridged(mut report: Report) -> Checked {
    report.findings.truncate(MOST_FINDINGS);
    let blocks = std::mem::take(&mut report.origins).into_iter().enumerate();
    let unwinds = blocks.flat_map(|(block, origins)| {
        origins.into_iter().enumerate().filter_map(move |(at, origin)| Some(((block, at), origin.unwind?)))
    });
    Checked { unwinds: unwinds.collect(), report }
}
