//! The checker's verdict, and its findings.

use regscope_engine::ErrorKind;
use regscope_engine::check::{Finding, Report, Severity, Site, Verdict};
use yew::prelude::*;

use super::controls::{self, link};
use super::{Dialog, Look, UseLayout, arranging, prose, sending};
use crate::model::course::Course;
use crate::model::run::Move;
use crate::model::scene::Scene;
use crate::model::session::{Action, Session};
use crate::store::Store;

/// How many findings are listed. One fault tends to cause the rest.
const LISTED: usize = 30;

const SOUND: &str = "A checker that shares no logic with the pass has followed every path: each instruction reads the value \
    that it read before, each frame access hits its object, SP and the callee-saved registers come back intact, \
    and any unwind information is true at each call.";

/// The verdict's glyph and word. None is a run that LLVM cannot finish.
pub(super) fn words(verdict: Option<Verdict>) -> (&'static str, &'static str) {
    match verdict {
        Some(Verdict::Sound) => ("✓", "sound"),
        Some(Verdict::Wrong) => ("✕", "wrong"),
        Some(Verdict::Unverified) => ("?", "unverified"),
        None => ("✕", "no result"),
    }
}

/// A lesson keeps a wrong result for its ending.
fn opens_by_itself(session: &Session, report: &Report) -> bool {
    let is_ending = |course: &Course| course.quiz.is_none() && session.destination(Move::Last).is_none();
    report.verdict == Verdict::Wrong && session.course.as_ref().is_none_or(is_ending)
}

pub(super) fn is_open(session: &Session, layout: &UseLayout) -> bool {
    session.report().is_some_and(|report| layout.findings.unwrap_or(opens_by_itself(session, report)))
}

/// The button beside a fault.
pub(super) fn reducing(look: &Look, layout: &UseLayout) -> Html {
    let onclick = arranging(layout, |layout| layout.dialog = Some(Dialog::Reduce));
    html! { if !look.is_embedded() { <button class="reduce" title="Make a small test and a bug report" {onclick}>{ "Reduce" }</button> } }
}

pub(super) fn badge(session: &Session, layout: &UseLayout) -> Html {
    let Some(report) = session.report() else {
        let error = session.scene.as_ref().ok().and_then(|scene| scene.trace().outcome.as_ref().err());
        let unchecked = (!session.is_replay() && session.work.is_none() && !session.keeps_verdict_back())
            .then_some(("unverified", "? not checked"));
        let badge = error
            .map(|error| match error.kind {
                ErrorKind::Fatal => ("wrong", "✕ LLVM fails"),
                ErrorKind::BadInput => ("unverified", "? bad input"),
                ErrorKind::Unsupported => ("unverified", "? not modelled"),
            })
            .or(unchecked);
        return html! { if let Some((verdict, words)) = badge { <span class="button verdict" data-verdict={verdict}>{ words }</span> } };
    };
    let ((glyph, word), open) = (words(Some(report.verdict)), is_open(session, layout));
    let notes = report.findings.len() + report.skipped.len();
    // Back to None when that gives the same, so that the next wrong run opens by itself.
    let next = Some(!open).filter(|&next| next != opens_by_itself(session, report));
    html! {
        <button class="verdict" data-verdict={word} aria-expanded={open.to_string()} title="The checker's verdict"
            onclick={arranging(layout, move |layout| layout.findings = next)}>
            { format!("{glyph} {word}") }
            if report.verdict == Verdict::Sound && notes > 0 { <small>{ format!("{notes} note{}", if notes == 1 { "" } else { "s" }) }</small> }
        </button>
    }
}

pub(super) fn pane(session: &Session, scene: &Scene, store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let Some(report) = session.report().filter(|_| is_open(session, layout)) else {
        return Html::default();
    };
    let sites = |index: usize, finding: &Finding| {
        let site = |site: &Option<Site>, reader: bool, label: &str| {
            site.as_ref()
                .map(|_| link(label, sending(store, move || Action::RevealFinding { index, reader })))
        };
        let cause = if finding.severity == Severity::Warning { "Show the flag" } else { "Show the cause" };
        html! { <>{ site(&finding.writer, false, cause) }{ site(&finding.reader, true, "Show the reader") }</> }
    };
    let body = html! {
        <div class="scroller" tabindex="0">
            if report.verdict == Verdict::Sound { <p>{ SOUND }{ if report.skipped.is_empty() { "" } else { " That holds only for what it checked." } }</p> }
            { findings(report, scene.blame.map(|blame| blame.finding), &|text| scene.say(text), &sites) }
        </div>
    };
    controls::pane(
        "findings",
        format!("The result is {}", report.verdict).into(),
        if report.verdict == Verdict::Wrong { reducing(look, layout) } else { Html::default() },
        body,
    )
}

/// `say` words each message, and `sites` draws what follows it.
pub(super) fn findings(
    report: &Report,
    marked: Option<usize>,
    say: &dyn Fn(&str) -> String,
    sites: &dyn Fn(usize, &Finding) -> Html,
) -> Html {
    let mut distinct: Vec<_> = report.findings.iter().enumerate().collect();
    distinct.dedup_by_key(|(_, finding)| &finding.message);
    let more = distinct.len().saturating_sub(LISTED);
    html! {
        <ul class="finding-list">
            for (index, finding) in distinct.into_iter().take(LISTED) {
                <li data-severity={finding.severity.to_string()} aria-current={(marked == Some(index)).to_string()}>
                    <strong>{ finding.severity.to_string() }</strong><span>{ prose(&say(&finding.message)) }{ sites(index, finding) }</span>
                </li>
            }
            if more > 0 { <li class="note">{ format!("and {more} more") }</li> }
            for skipped in &report.skipped {
                <li data-severity="warning"><strong>{ "not checked" }</strong><span>{ prose(&skipped.to_string()) }</span></li>
            }
        </ul>
    }
}
