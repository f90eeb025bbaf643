//! Two results side by side.

use std::rc::Rc;

use regscope_engine::check::Verdict;
use yew::prelude::*;

use super::code_line::short_name;
use super::controls::{self, Picker, choice, link};
use super::scrolling::use_viewport;
use super::text_box::{Text, TextBox};
use super::{files, problem, prose, sending, verdict};
use crate::host::store::Store;
use crate::model::compare::{Comparison, Entry, Pair, Rival, Side};
use crate::model::session::{Action, Session};

pub(super) fn pane(session: &Session, store: &Store) -> Html {
    let (Some(rival), Ok(scene)) = (session.rival, &session.scene) else { return Html::default() };
    let chooser = store.clone();
    let onchoose =
        move |index: Option<usize>| chooser.dispatch(Action::Compare(Rival::all().nth(index.unwrap_or(0))));
    let extras = html! {
        <>
            <Picker label="Compare with" chosen={Rival::all().position(|other| other == rival)} {onchoose}>
                { for Rival::all().enumerate().map(|(index, rival)| choice(index, &rival.titles(&scene.trace().switches)[1])) }
            </Picker>
            <span class="spacer" />
            if rival == Rival::Pasted { { files::picker("Open a file…", store, |text| Action::EditAfter(text.into())) } }
            <button onclick={sending(store, || Action::Compare(None))}>{ "Back to the steps" }</button>
        </>
    };
    let error = session.comparison.as_ref().and_then(|comparison| comparison.as_ref().err());
    let editor = store.clone();
    let body = html! {
        <>
            if rival == Rival::Pasted {
                <TextBox label="MIR output" text={Text(session.after.clone())} fault={error.map(|error| error.location)}
                    onedit={move |text| editor.dispatch(Action::EditAfter(text))} />
            }
            { match &session.comparison {
                Some(Ok(comparison)) => html! { <Sides comparison={comparison.clone()} store={store.clone()} /> },
                Some(Err(error)) => html! {
                    <div class="problem" role="alert">{ problem::located(error, if rival == Rival::Pasted { &session.after } else { &session.text }) }</div>
                },
                None if session.work.is_some() => Html::default(),
                None => html! {
                    <p class="summary note">{ prose("Paste what your own llc makes of this input, from `llc -run-pass=prologepilog file.mir -o -`. It is checked against the input, and lined up with regscope's result.") }</p>
                },
            } }
        </>
    };
    controls::pane("compare", "Compare with".into(), extras, body)
}

#[derive(Properties, PartialEq)]
struct SidesProps {
    comparison: Rc<Comparison>,
    store: Store,
}

#[component]
fn Sides(SidesProps { comparison, store }: &SidesProps) -> Html {
    // How many times the user has asked for the next difference, and in which comparison.
    let hops = use_state(|| (comparison.clone(), 0));
    let hopped = if hops.0 == *comparison { hops.1 } else { 0 };
    let Comparison { sides, pairs, differences, .. } = &**comparison;
    let current = hopped % differences.len().max(1);
    let focus = differences.get(current).copied();
    let (viewport, window) = use_viewport(pairs.len(), focus, (comparison.clone(), hopped));
    let next = {
        let comparison = comparison.clone();
        move |_| hops.set((comparison.clone(), hopped + 1))
    };
    let rows = window.clone().map(|at| row(&pairs[at], focus == Some(at))).collect();
    html! {
        <>
            <div class="summary">
                <p>{ summary(comparison, store) }</p>
                if differences.len() > 1 { <button onclick={next}>{ "Next difference" }<small>{ format!("{} of {}", current + 1, differences.len()) }</small></button> }
            </div>
            <div class="pair titles">{ for sides.iter().map(title) }</div>
            { viewport.draw(&window, Html::default(), rows) }
        </>
    }
}

fn summary(comparison: &Comparison, store: &Store) -> Html {
    let Some(divergence) = &comparison.divergence else {
        let same_decisions =
            if comparison.sides[1].options.is_some() { ", though the scavenger decides alike" } else { "" };
        return match comparison.differences.len() {
            0 => "The two results are the same, kill flags aside.".into(),
            1 => format!("The results differ in one place{same_decisions}.").into(),
            count => format!("The results differ in {count} places{same_decisions}.").into(),
        };
    };
    let [left, right] = &divergence.choices;
    let sentence = format!(
        "The first decision that differs is for {}: the left run {}, and the right run {}.",
        divergence.instruction, left.words, right.words
    );
    let inspect = |side: usize, label| {
        divergence.choices[side].step.map(|_| link(label, sending(store, move || Action::Inspect(side))))
    };
    html! { <>{ prose(&sentence) }{ inspect(0, "Step to the left one") }{ inspect(1, "Step to the right one") }</> }
}

fn title(side: &Side) -> Html {
    let (glyph, word) = verdict::words(side.verdict());
    let counts = format!(
        "{} spill{}, {} inserted",
        side.spills,
        if side.spills == 1 { "" } else { "s" },
        side.inserted
    );
    html! {
        <div>
            <h3>{ &side.title }</h3>
            <span class="verdict" data-verdict={word}>{ format!("{glyph} {word}") }</span>
            <span class="note">{ counts }</span>
            { match &side.report {
                Ok(report) if report.verdict == Verdict::Sound => Html::default(),
                Ok(report) => html! { <div class="remarks" tabindex="0">{ verdict::findings(report, None, &|_, _| Html::default()) }</div> },
                Err(error) => html! { <p class="remarks" tabindex="0">{ prose(&error.message) }</p> },
            } }
        </div>
    }
}

fn row(pair: &Pair, current: bool) -> Html {
    match pair {
        Pair::Block(label) => {
            html! { <div class="pair block"><div>{ format!("{label}:") }</div><div>{ format!("{label}:") }</div></div> }
        }
        Pair::Lines { entries: [left, right], differ } => html! {
            <div class={classes!("pair", differ.then_some("differs"), current.then_some("current"))}>
                { cell(left.as_ref(), right.as_ref(), *differ) }{ cell(right.as_ref(), left.as_ref(), *differ) }
            </div>
        },
    }
}

/// Marks the words that the other side lacks.
fn cell(entry: Option<&Entry>, other: Option<&Entry>, differs: bool) -> Html {
    let Some(entry) = entry else { return html! { <div class="absent" /> } };
    let word = |word: &str| {
        let bare = word.trim_end_matches([' ', ',']);
        let text = short_name(bare);
        let is_new =
            differs && other.is_some_and(|other| !other.text.split([' ', ',']).any(|known| known == bare));
        html! { <>if is_new { <mark>{ text }</mark> } else { { text } }{ &word[bare.len()..] }</> }
    };
    let sign = if differs {
        "≠"
    } else if entry.input.is_none() {
        "+"
    } else {
        " "
    };
    html! {
        <div class={classes!(entry.input.is_none().then_some("inserted"))} title={entry.text.clone()}>
            <i>{ sign }</i>{ for entry.text.split_inclusive(' ').take(40).map(word) }
        </div>
    }
}
