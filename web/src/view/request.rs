//! The request pane: who asked, how the candidates thinned out, and who won.

use regscope_engine::explain;
use regscope_engine::explain::Diagnosis;
use regscope_engine::lesson::Ask;
use regscope_engine::trace::{Candidate, ObjectUse, Request, RequestId, Source, Verdict};
use yew::prelude::*;

use super::code_line::short_name;
use super::controls::{self, link};
use super::{prose, sending};
use crate::model::run::Move;
use crate::model::scene::Scene;
use crate::model::session::Action;
use crate::store::Store;

/// How many registers a row of losers names.
const NAMED: usize = 5;
/// How many requests are listed between requests.
const LISTED: usize = 8;

/// `reduce` is offered beside a failure.
pub(super) fn pane(scene: &Scene, store: &Store, reduce: Html) -> Html {
    let trace = scene.trace();
    let (title, body) = match scene.request() {
        Some((id, request)) => (
            title(scene, id, store),
            html! {
                <>
                    <p class="ask">
                        <code>{ scene.name_of(&trace[request.asker].versions[0].opcode) }</code>{ " needs one " }<code>{ request.class.as_str() }</code>
                        { format!(" for {}. ", request.purpose) }
                        if request.unconfirmed.is_none() {
                            <span class="note">{ format!("Searching {}; {}.", request.search, if request.may_spill { "may spill" } else { "may not spill" }) }</span>
                        }
                    </p>
                    if request.unconfirmed.is_none() {
                        { funnel(scene, request) }
                        { losers(scene, request, store) }
                    } else if scene.step >= request.decided_at {
                        <p class="unconfirmed">{ prose(&scene.say(&explain::sentence(trace, request.decided_at))) }</p>
                    }
                </>
            },
        ),
        None if scene.asks(Ask::Fits) => (
            html! { "Request" },
            html! { <p class="note">{ "An offset that does not fit leads to one." }</p> },
        ),
        None => (html! { "Request" }, idle(scene, store)),
    };
    let body = html! { <div class="scroller" tabindex="0">{ scene.failure().map(|diagnosis| failure(scene, diagnosis)) }{ body }</div> };
    controls::pane("request", title, scene.failure().map(|_| reduce).unwrap_or_default(), body)
}

fn title(scene: &Scene, id: RequestId, store: &Store) -> Html {
    let trace = scene.trace();
    let parent = |parent: RequestId| {
        let step = trace[parent].decided_at;
        html! { <>{ ", inside" }{ link(&format!("request {}", parent.number()), sending(store, move || Action::Go(Move::To(step)))) }</> }
    };
    html! { <>{ format!("Request {}", id.number()) }{ for std::iter::successors(trace[id].parent, |&id| trace[id].parent).map(parent) }</> }
}

/// Between requests, the pane lists those around the step.
fn idle(scene: &Scene, store: &Store) -> Html {
    let trace = scene.trace();
    let done = trace.requests.partition_point(|request| request.asked_at <= scene.step);
    let text = match trace.requests.len() {
        0 if trace.source == Source::InputOnly => {
            "What the target would ask the scavenger for is not known without its output.".into()
        }
        0 => "Nothing in this run asks the scavenger for a register.".into(),
        count => format!("No request is open at this step. Made so far: {done} of {count}."),
    };
    let first = done.saturating_sub(LISTED / 2).min(trace.requests.len().saturating_sub(LISTED));
    let entry = |(index, request): (usize, &Request)| {
        let step = request.asked_at;
        let outcome = match (request.taken().map(|reg| short_name(&scene.name(reg))), request.spill) {
            _ if index >= done => String::new(),
            (Some(name), Some(_)) => format!("◆ `{name}`, spilled"),
            (Some(name), None) => format!("★ `{name}`"),
            (None, _) => "none".into(),
        };
        let asker = scene
            .run
            .notation
            .mnemonic_of(&trace[request.asker].versions[0])
            .filter(|_| scene.is_assembly)
            .unwrap_or(trace[request.asker].versions[0].opcode.to_string());
        html! {
            <li>
                { link(&format!("Request {}", index + 1), sending(store, move || Action::Go(Move::To(step)))) }
                <span>{ prose(&format!("`{asker}`, for {}", request.purpose)) }</span><span>{ prose(&outcome) }</span>
            </li>
        }
    };
    html! {
        <><p class="note">{ text }</p><ul class="requests">{ for trace.requests.iter().enumerate().skip(first).take(LISTED).map(entry) }</ul></>
    }
}

fn funnel(scene: &Scene, request: &Request) -> Html {
    let (trace, funnel) = (scene.trace(), request.funnel());
    let (filtered, decided) = (scene.step > request.asked_at, scene.step >= request.decided_at);
    let stages = [
        (funnel.in_class, "in class", true),
        (funnel.allocatable, "allocatable", filtered),
        (funnel.untouched, "untouched here", filtered),
        (funnel.unclaimed, "not already scavenged", filtered),
        (funnel.free, "free", decided),
    ];
    let slot = request.spill.and_then(|spill| spill.slot).map(|slot| trace[slot].usage);
    let (winner, fate) = match (scene.taken(), slot) {
        (Some(reg), Some(ObjectUse::Emergency(number))) => {
            (short_name(&scene.name(reg)), format!("spilled to slot {number}"))
        }
        (Some(reg), _) if request.spill.is_some() => (short_name(&scene.name(reg)), "must be spilled".into()),
        (Some(reg), _) => (short_name(&scene.name(reg)), "no spill".into()),
        (None, _) => (if decided { "none" } else { "?" }.into(), "result".into()),
    };
    html! {
        <ol class="funnel" aria-label="Candidates left">
            for (count, label, known) in stages {
                <li class={classes!((!known).then_some("pending"))}><b>{ if known { count.to_string() } else { "?".into() } }</b>{ " " }<small>{ label }</small></li>
            }
            <li class={if scene.taken().is_some() { "winner" } else { "pending" }}>
                <b>{ scene.taken().map(|_| "★ ") }{ winner }</b>{ " " }<small>{ fate }</small>
            </li>
        </ol>
    }
}

fn losers(scene: &Scene, request: &Request, store: &Store) -> Html {
    let rank = |verdict: Verdict| match verdict {
        Verdict::AlreadyScavenged { .. } => 0,
        Verdict::Operand { .. } | Verdict::UsedInRange { .. } => 1,
        Verdict::LaterInOrder => 3,
        Verdict::Reserved => 4,
        _ => 2,
    };
    let is_loser = |candidate: &&Candidate| {
        candidate.verdict != Verdict::Chosen && request.reveals(candidate.verdict, scene.step)
    };
    let mut losers: Vec<&Candidate> = request.candidates.iter().filter(is_loser).collect();
    tiny_sort::stable::sort_by_key(&mut losers, |candidate| {
        (rank(candidate.verdict), candidate.verdict.label())
    });
    let chip = |candidate: &&Candidate| {
        let reg = candidate.reg;
        html! {
            <button class="chip" aria-pressed={(scene.selected == Some(reg)).to_string()} onclick={sending(store, move || Action::Select(reg))}>
                { short_name(&scene.name(reg)) }
                if let Some(through) = candidate.through { <small>{ format!(" via {}", short_name(&scene.name(through))) }</small> }
            </button>
        }
    };
    html! {
        <dl class="losers">
            for group in losers.chunk_by(|a, b| a.verdict.label() == b.verdict.label()) {
                <div data-verdict={group[0].verdict.label()}>
                    <dt>{ group[0].verdict.label() }</dt>
                    <dd>{ for group.iter().take(NAMED).map(chip) }if group.len() > NAMED { <span class="note">{ format!("+{}", group.len() - NAMED) }</span> }</dd>
                </div>
            }
        </dl>
    }
}

fn failure(scene: &Scene, diagnosis: &Diagnosis) -> Html {
    html! {
        <div class="failure">
            <p><strong>{ "✕ " }{ prose(&diagnosis.message) }</strong></p>
            <ul>for detail in &diagnosis.details { <li>{ prose(&scene.say(detail)) }</li> }</ul>
        </div>
    }
}
