//! What stands between the text and llc's answer: warnings, RUN lines, assumptions and caveats.

use regscope_engine::{Assumption, Basis, Error, LoggedResult, Options, RunCommand, Warning, explain};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::controls::{Picker, choice, link};
use super::{Look, configuring, files, prose, sending};
use crate::model::overrides;
use crate::model::scene::Scene;
use crate::model::session::{Action, Session};
use crate::store::Store;
use regscope_engine::trace::{Event, Source, Trace};
use regscope_service::compare::Rival;
use regscope_service::context::Context;

/// A fragment has an assumption for each stack object.
const LISTED: usize = 100;

/// The run's claim to be LLVM's, which an open assumption takes away.
pub(super) fn provenance(session: &Session, scene: &Scene) -> Html {
    let (text, is_llvms) = match session.context.as_deref().map(Context::open_assumptions) {
        None => return Html::default(),
        _ if session.course.as_ref().is_some_and(|course| course.exercise.is_some())
            && !session.is_replay() =>
        {
            ("damaged on purpose".into(), false)
        }
        _ if !session.is_replay() => (explain::provenance(scene.trace()), true),
        Some(0) => (explain::provenance(scene.trace()), explain::is_llvms(scene.trace())),
        Some(_) => ("rests on open assumptions".into(), false),
    };
    html! { <span class={classes!("provenance", (!is_llvms).then_some("what-if"))}>{ text }</span> }
}

pub(super) fn pane(session: &Session, store: &Store, look: &Look) -> Html {
    let Some(context) = &session.context else { return Html::default() };
    let error = session.scene.as_ref().err().and_then(Option::as_ref);
    let caveats = session.scene.as_ref().map_or(&[][..], |scene| &scene.trace().caveats);
    let parts = [
        session.scene.as_ref().ok().and_then(|scene| source(scene.trace(), context, store, look)),
        // A lesson's or an author's choices are part of what they show.
        overridden(&session.options, store)
            .filter(|_| session.course.is_none() && !look.readonly && !look.is_embedded()),
        (!context.warnings.is_empty()).then(|| context.warnings.iter().map(warning).collect()),
        (context.run_lines.len() > 1 && !look.readonly).then(|| run_lines(&context.run_lines, store)),
        context.logged.as_ref().map(|logged| log(logged, session, store, look)),
        (!context.assumptions.is_empty()).then(|| assumptions(context, error, store, look)),
        (!caveats.is_empty()).then(|| {
            html! {
                <details>
                    <summary><strong>{ "Caveat. " }</strong>{ prose(explain::CAVEAT_HEADING) }</summary>
                    <ul>for caveat in caveats { <li>{ prose(caveat) }</li> }</ul>
                </details>
            }
        }),
    ];
    html! {
        if parts.iter().any(Option::is_some) { <div class="pane context" role="group" aria-label="context">{ for parts.map(Option::unwrap_or_default) }</div> }
    }
}

/// What the steps are made from, unless they are a replay.
fn source(trace: &Trace, context: &Context, store: &Store, look: &Look) -> Option<Html> {
    if let Some(capture) = &trace.capture {
        let lack = trace.outcome.as_ref().err().map_or("", |error| error.message.as_str());
        let is_crowded =
            trace.steps.iter().any(|step| matches!(step.event, Event::FrameIndex { free: 0, .. }));
        return Some(html! {
            <p class="source">
                <strong>{ "The input alone. " }</strong>{ prose(&format!("There is no replay, since this is {lack}. To see what your compiler does, capture its output with {capture}, and drop that here.")) }
                if is_crowded { { " If it stops with a fatal error instead, look at the frame indices marked ✕, where nothing is free." } }
                if !look.readonly { { " " }{ files::picker("Open its output…", store, |text| Action::Observe(Some(text))) } }
            </p>
        });
    }
    (trace.source == Source::Observed && !look.readonly && store.session().course.is_none()).then(|| html! {
        <p class="source">
            <strong>{ "Observed. " }</strong>{ "These steps are worked out from your compiler's input and output." }
            if context.no_replay.is_none() { { link("Replay it instead", sending(store, || Action::Replay)) } }
        </p>
    })
}

fn warning(Warning { message, location, .. }: &Warning) -> Html {
    let line = location.map(|at| format!(", line {}", at.line)).unwrap_or_default();
    html! { <p class="warning"><strong>{ format!("⚠ Warning{line}: ") }</strong>{ prose(message) }{ "." }</p> }
}

fn run_lines(runs: &[RunCommand], store: &Store) -> Html {
    let label = |run: &RunCommand| {
        format!("line {}{}: {}", run.line, if run.is_modelled { "" } else { " (not modelled)" }, run.command)
    };
    html! {
        <p class="run-line">
            <strong>{ format!("{} RUN lines", runs.len()) }</strong>
            <Picker label="RUN line" chosen={runs.iter().position(|run| run.in_use)} onchoose={configuring(store, |options, index| options.run_line = index)}>
                { for runs.iter().enumerate().map(|(index, run)| choice(index, &label(run))) }
            </Picker>
        </p>
    }
}

fn log(logged: &LoggedResult, session: &Session, store: &Store, look: &Look) -> Html {
    let text = match &logged.difference {
        None => {
            "The log also has this function from after the pass, with the same machine code as here.".into()
        }
        Some(difference) => format!("The results differ: {difference}."),
    };
    let compare = sending(store, || Action::Compare(Some(Rival::Logged)));
    let can_observe = session.is_replay() && session.options.prefers_replay && !look.readonly;
    html! {
        <p>
            { prose(&text) }if !look.is_embedded() { { link("Compare the two", compare) } }
            if can_observe { { link("Step through the log's", sending(store, || Action::Observe(None))) } }
        </p>
    }
}

/// A choice that was made for one text must not colour the next one unseen.
fn overridden(options: &Options, store: &Store) -> Option<Html> {
    let in_force: Vec<String> = overrides::in_force(options).iter().map(|each| format!("`{each}`")).collect();
    let undo = link("Run it as it is", configuring(store, |options, _| overrides::take_back(options)));
    (!in_force.is_empty()).then(|| html! { <p class="overrides"><strong>{ "Not as in the file: " }</strong>{ prose(&in_force.join(", ")) }{ "." }{ undo }</p> })
}

fn assumptions(context: &Context, error: Option<&Error>, store: &Store, look: &Look) -> Html {
    let (count, open) = (context.assumptions.len(), context.open_assumptions());
    let state = match open {
        0 => "None is open.".into(),
        _ => format!("Until you settle the {open} marked open, llc's result may differ."),
    };
    let is_unfolded = open > 0 || context.assumptions.iter().any(|each| each.basis == Basis::Chosen);
    html! {
        <details open={is_unfolded}>
            <summary><strong>{ format!("{count} assumption{}. ", if count == 1 { "" } else { "s" }) }</strong>
                if context.follows_compile() { { "This replays the compile that printed the text. " } }
                { state }
            </summary>
            { for context.assumptions.iter().take(LISTED).enumerate().map(|(index, each)| assumption(index, each, error.filter(|_| context.culprit.as_ref() == Some(&each.name)), store, look)) }
        </details>
    }
}

fn assumption(
    index: usize,
    assumption: &Assumption,
    fault: Option<&Error>,
    store: &Store,
    look: &Look,
) -> Html {
    let Assumption { name, value, choices, why, basis, open, .. } = assumption;
    let key = name.clone();
    let settle = configuring(store, move |options, value: Option<String>| match value {
        Some(value) => drop(options.assume.insert(key.clone(), value)),
        None => drop(options.assume.remove(&key)),
    });
    let onchange =
        settle.reform(|event: yew::Event| Some(event.target_unchecked_into::<HtmlInputElement>().value()));
    let (list, same) = (format!("choices-{index}"), value.clone());
    let others = choices.iter().filter(|&other| other != value).take(4).map(|other| {
        let picked = other.clone();
        link(
            &format!("Use {}", if other.is_empty() { "none" } else { other }),
            settle.reform(move |_| Some(picked.clone())),
        )
    });
    html! {
        <div class="assumption">
            <span><code>{ name }</code>if *open { <span class="open">{ "open" }</span> }</span>
            <input type="text" aria-label={name.clone()} aria-invalid={fault.is_some().to_string()} list={list.clone()} readonly={look.readonly} spellcheck="false" value={value.clone()} {onchange} />
            <datalist id={list}>for each in choices { <option value={each.clone()} /> }</datalist>
            if let Some(error) = fault { <p class="fault">{ "✕ " }{ prose(&error.message) }</p> }
            <p class="note">
                { prose(why) }
                if !look.readonly {
                    if *open { { link("It is right", settle.reform(move |_| Some(same.clone()))) }<>{ for others }</> }
                    if *basis == Basis::Chosen { { link("Undo", settle.reform(|_| None)) } }
                }
            </p>
        </div>
    }
}
