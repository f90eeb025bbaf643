//! The sentences for the steps of a request.

use super::words::{self, count};
use crate::Direction;
use crate::trace::{LoanRuling, Request, RequestId, Trace, Unconfirmed, Verdict};

pub(super) fn ask(trace: &Trace, id: RequestId) -> String {
    let Request { asker, class, purpose, parent, may_spill, .. } = &trace[id];
    let inside = parent.map(|parent| format!(", inside request {}", parent.number())).unwrap_or_default();
    let limit = if *may_spill { "" } else { " Only a free one will do." };
    format!(
        "Request {}{inside}: {} needs a register of class {class} for {purpose}.{limit}",
        id.number(),
        words::line(trace, *asker)
    )
}

pub(super) fn skip(trace: &Trace, id: RequestId) -> String {
    let sentences = trace[id].loans.iter().map(|(loan, ruling)| {
        let (reg, lender) = (words::reg(trace, loan.reg), loan.request.number());
        match ruling {
            LoanRuling::Excluded => format!("{reg} is skipped: request {lender} already scavenged it and is still using it."),
            LoanRuling::NoLongerInUse => format!("{reg} stays a candidate: request {lender} is done with it, and only its restore is still to come."),
            LoanRuling::Overlooked => format!("{reg} stays a candidate, although request {lender} is still using it: the exclusion is off."),
        }
    });
    sentences.collect::<Vec<_>>().join(" ")
}

pub(super) fn decide(trace: &Trace, id: RequestId) -> String {
    let request = &trace[id];
    let Some(winner) = request.winner.map(|reg| words::reg(trace, reg)) else {
        return match request.may_spill {
            false => format!(
                "No {} register is free and this request may not spill, so it gets none.",
                request.class
            ),
            true => format!(
                "Every {} register is reserved or needed right here, so none can even be spilled.",
                request.class
            ),
        };
    };
    if let Some(Unconfirmed { found, finds_free }) = request.unconfirmed {
        let how = if request.spill.is_some() { "spilled and took" } else { "took" };
        let search = match found.map(|reg| words::reg(trace, reg)) {
            Some(found) if finds_free => {
                format!("The scavenger's search would have taken {found}, which is free, so")
            }
            Some(found) => format!("The scavenger's search would have spilled {found}, so"),
            None => "The scavenger's search does not come to it, so".into(),
        };
        return format!(
            "The compiler {how} {winner}. {search} the target chose it, or knew something that the text does not show."
        );
    }
    let outlasts =
        request.candidates.iter().any(|candidate| matches!(candidate.verdict, Verdict::NeededSooner { .. }));
    match (request.free, request.search) {
        (0, _) if !outlasts => format!(
            "Nothing is free, so a live register must be spilled. The search has nothing to tell the candidates apart by, so it takes the first, {winner}."
        ),
        (0, Direction::Backward) => format!(
            "Nothing is free, so a live register must be spilled. Looking upward, {winner} is the first of those untouched for longest."
        ),
        (0, Direction::Forward) => format!(
            "Nothing is free, so a live register must be spilled. {winner} is the first of those whose next use is furthest away."
        ),
        (1, _) => format!("{winner} is the only free candidate, so it is taken without a spill."),
        (free, Direction::Backward) => format!(
            "{winner} is the first of {free} free candidates in allocation order, so it is taken without a spill."
        ),
        (free, Direction::Forward) => format!(
            "Of {free} free candidates, {winner} is the first of those whose next use is furthest away. It needs no spill."
        ),
    }
}

fn taken_and_home(trace: &Trace, id: RequestId) -> (String, String) {
    let request = &trace[id];
    let slot = request.spill.and_then(|spill| spill.slot);
    let home =
        slot.map_or("a register that the target keeps for this".into(), |slot| words::object(trace, slot));
    (request.taken().map(|reg| words::reg(trace, reg)).unwrap_or_default(), home)
}

pub(super) fn seize(trace: &Trace, id: RequestId) -> String {
    let (reg, home) = taken_and_home(trace, id);
    format!("The target takes {reg} anyway, and will keep its value in {home} while it is on loan.")
}

pub(super) fn spill(trace: &Trace, id: RequestId) -> String {
    let (reg, home) = taken_and_home(trace, id);
    format!("{reg} is live, so its value goes to {home} first.")
}

pub(super) fn restore(trace: &Trace, id: RequestId) -> String {
    let (reg, home) = taken_and_home(trace, id);
    let before = trace[id].spill.and_then(|spill| spill.restore_before);
    let place = before
        .map_or("at the end of the block".into(), |line| format!("just before {}", words::line(trace, line)));
    match trace[id].search {
        _ if trace.source == crate::trace::Source::Observed => {
            format!("{reg} gets its value back from {home}, {place}.")
        }
        Direction::Backward => {
            format!("{reg} gets its value back from {home} as soon as the temporary is done with, {place}.")
        }
        Direction::Forward => format!(
            "The restore of {reg} from {home} is put off for as long as the search looked ahead: it goes {place}."
        ),
    }
}

/// The funnel, then the losers grouped by reason.
pub(super) fn tally(trace: &Trace, id: RequestId) -> Vec<String> {
    let (request, funnel) = (&trace[id], trace[id].funnel());
    if request.unconfirmed.is_some() {
        return Vec::new();
    }
    let mut lines = vec![format!(
        "{} → {} allocatable → {} untouched here → {} not already scavenged → {} free",
        count(funnel.in_class, "register"),
        funnel.allocatable,
        funnel.untouched,
        funnel.unclaimed,
        funnel.free
    )];
    let mut groups: Vec<(&str, Vec<String>)> = Vec::new();
    for candidate in request.candidates.iter().filter(|candidate| candidate.verdict != Verdict::Chosen) {
        let (label, name) = (candidate.verdict.label(), words::reg(trace, candidate.reg));
        match groups.iter_mut().find(|(known, _)| *known == label) {
            Some((_, names)) => names.push(name),
            None => groups.push((label, vec![name])),
        }
    }
    lines.extend(groups.into_iter().map(|(label, names)| format!("{label}: {}", words::list(names))));
    lines
}
