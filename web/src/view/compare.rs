//! Two results side by side.

use std::rc::Rc;

use regscope_engine::align::{Likeness, Line};
use regscope_engine::check::{self, Finding, Severity, Site, Verdict};
use yew::prelude::*;

use super::code_line::short_name;
use super::controls::{self, Picker, choice, link};
use super::scrolling::use_viewport;
use super::text_box::{Text, TextBox};
use super::{Look, files, problem, prose, sending, verdict};
use crate::model::remarks::Remark;
use crate::model::session::{Action, Session};
use crate::store::Store;
use regscope_service::compare::{Comparison, Pair, Rival, Side};

pub(super) fn pane(session: &Session, store: &Store, look: &Look) -> Html {
    let (Some(rival), Ok(scene)) = (session.rival, &session.scene) else { return Html::default() };
    let chooser = store.clone();
    let onchoose =
        move |index: Option<usize>| chooser.dispatch(Action::Compare(Rival::all().nth(index.unwrap_or(0))));
    let has_log =
        rival == Rival::Logged || session.context.as_ref().is_some_and(|context| context.logged.is_some());
    let offered = Rival::all().enumerate().filter(|&(_, other)| other != Rival::Logged || has_log);
    let is_editable = rival == Rival::Pasted && !look.readonly;
    let extras = html! {
        <>
            <Picker label="Compare with" chosen={Rival::all().position(|other| other == rival)} {onchoose}>
                { for offered.map(|(index, rival)| choice(index, &rival.titles(&scene.trace().switches)[1])) }
            </Picker>
            <span class="spacer" />
            if is_editable && !session.after.is_empty() { <button onclick={sending(store, || Action::Observe(None))}>{ "Step through it" }</button> }
            if is_editable { { files::picker("Open a file…", store, |text| Action::EditAfter(text.into())) } }
            <button onclick={sending(store, || Action::Compare(None))}>{ "Back to the steps" }</button>
        </>
    };
    let (comparison, error) = match &session.comparison {
        Some(comparison) => (comparison.as_ref().ok().cloned(), comparison.as_ref().err()),
        None => (None, None),
    };
    let fault = error.filter(|error| error.in_output).cloned();
    let body = html! {
        <>
            <Results output={is_editable.then(|| Text(session.after.clone()))} {fault} {comparison} store={store.clone()} />
            if let Some(error) = error {
                <div class="problem" role="alert">{ problem::located(error, if rival == Rival::Pasted && error.in_output { &session.after } else { &session.text }) }</div>
            } else if session.comparison.is_none() && session.work.is_none() {
                <p class="summary note">{ prose("Paste or drop what your own compiler makes of this input: the output of `llc -run-pass=prologepilog file.mir -o -`, or a log with `-print-after=prologepilog`. It is checked against the input, and lined up with regscope's result.") }</p>
            }
        </>
    };
    controls::pane("compare", "Compare with".into(), extras, body)
}

#[derive(Properties, PartialEq)]
struct ResultsProps {
    /// The user's own output, if it is to be edited here.
    output: Option<Text>,
    fault: Option<regscope_engine::Error>,
    comparison: Option<Rc<Comparison>>,
    store: Store,
}

#[component]
fn Results(ResultsProps { output, fault, comparison, store }: &ResultsProps) -> Html {
    let wanted = use_state(|| None::<(u32, usize)>);
    let given = comparison.as_ref().map(|comparison| &comparison.sides[1].listing);
    let findings =
        given.and_then(|listing| listing.report.as_ref().ok()).map_or(&[][..], |report| &report.findings);
    let mut remarks =
        Remark::of_findings(findings, |site| site.line.filter(|_| site.side == check::Side::Output));
    remarks.extend(fault.as_ref().and_then(Remark::of_error));
    let (editor, asked) = (store.clone(), wanted.clone());
    let online = Callback::from(move |line| asked.set(Some((line, asked.map_or(0, |(_, count)| count + 1)))));
    html! {
        <>
            if let Some(text) = output.clone() {
                <TextBox label="MIR output" {text} {remarks} fault={fault.as_ref().and_then(|error| error.location)} wanted={*wanted}
                    function_line={given.and_then(|listing| listing.start)} onedit={move |text| editor.dispatch(Action::EditAfter(text))} />
            }
            if let Some(comparison) = comparison.clone() { <Sides {comparison} {online} store={store.clone()} /> }
        </>
    }
}

#[derive(Properties, PartialEq)]
struct SidesProps {
    comparison: Rc<Comparison>,
    /// Shows a line of the given result's text.
    online: Callback<u32>,
    store: Store,
}

#[component]
fn Sides(SidesProps { comparison, online, store }: &SidesProps) -> Html {
    // The pair that the user went to, in which comparison, and after how many moves.
    let visit = use_state(|| (comparison.clone(), None, 0));
    let Comparison { pairs, differences, .. } = &**comparison;
    let focus = visit.1.filter(|_| visit.0 == *comparison).or(differences.first().copied());
    let (viewport, window) = use_viewport(pairs.len(), focus, (comparison.clone(), visit.2));
    let go = {
        let comparison = comparison.clone();
        Callback::from(move |at: usize| visit.set((comparison.clone(), Some(at), visit.2 + 1)))
    };
    let passed = differences.partition_point(|&at| Some(at) <= focus);
    let next = differences.get(passed).or(differences.first()).copied().unwrap_or(0);
    let rows = window.clone().map(|at| row(comparison, pairs[at], focus == Some(at))).collect();
    html! {
        <>
            <div class="summary">
                <p>{ summary(comparison, store) }</p>
                if differences.len() > 1 { <button onclick={go.reform(move |_| next)}>{ "Next difference" }<small>{ format!("{} of {}", passed.max(1), differences.len()) }</small></button> }
            </div>
            <div class="pair titles">{ for [0, 1].map(|side| title(comparison, side, &go, online)) }</div>
            { viewport.draw(&window, Html::default(), rows) }
        </>
    }
}

fn summary(comparison: &Comparison, store: &Store) -> Html {
    let Some(divergence) = &comparison.divergence else {
        let same_decisions =
            if comparison.sides[1].options.is_some() { ", though the scavenger decides alike" } else { "" };
        return match comparison.differences.len() {
            0 if comparison.has_other_notes => {
                "The machine code is the same. CFI or debug values differ, marked ≈.".into()
            }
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

fn title(comparison: &Comparison, index: usize, go: &Callback<usize>, online: &Callback<u32>) -> Html {
    let side = &comparison.sides[index];
    let site = |site: &Option<Site>, role: &str| {
        let site = site.as_ref()?;
        let line = site.line.filter(|_| site.side == check::Side::Output && side.listing.start.is_some());
        let (at, go, online) = (comparison.pair_at(index, site)?, go.clone(), online.clone());
        let onclick = Callback::from(move |_| {
            go.emit(at);
            line.into_iter().for_each(|line| online.emit(line));
        });
        Some(link(
            &line.map_or(format!("Show the {role}"), |line| format!("Show the {role}, line {line}")),
            onclick,
        ))
    };
    let sites = |_, finding: &Finding| {
        let cause = if finding.severity == Severity::Warning { "flag" } else { "cause" };
        html! { <>{ site(&finding.writer, cause) }{ site(&finding.reader, "reader") }</> }
    };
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
            { match &side.listing.report {
                Ok(report) if report.verdict == Verdict::Sound => Html::default(),
                Ok(report) => html! { <div class="remarks" tabindex="0">{ verdict::findings(report, None, &str::to_owned, &sites) }</div> },
                Err(error) => html! { <p class="remarks" tabindex="0">{ prose(&error.message) }</p> },
            } }
        </div>
    }
}

fn row(comparison: &Comparison, pair: Pair, current: bool) -> Html {
    let Some(row) = pair.row else {
        let label = |side: &Side| {
            html! { <div>{ side.listing.blocks.get(pair.block).map(|(label, _)| format!("{label}:")) }</div> }
        };
        return html! { <div class="pair block">{ for comparison.sides.iter().map(label) }</div> };
    };
    let [left, right] = [0, 1].map(|side| comparison.line(side, pair));
    html! {
        <div class={classes!("pair", (row.likeness == Likeness::OtherCode).then_some("differs"), current.then_some("current"))}>
            { cell(left, right, row.likeness) }{ cell(right, left, row.likeness) }
        </div>
    }
}

/// Marks the words that the other side lacks.
fn cell(entry: Option<&Line>, other: Option<&Line>, likeness: Likeness) -> Html {
    let Some(entry) = entry else { return html! { <div class="absent" /> } };
    let word = |word: &str| {
        let bare = word.trim_end_matches([' ', ',']);
        let text = short_name(bare);
        let is_new = likeness == Likeness::OtherCode
            && other.is_some_and(|other| !other.text.split([' ', ',']).any(|known| known == bare));
        html! { <>if is_new { <mark>{ text }</mark> } else { { text } }{ &word[bare.len()..] }</> }
    };
    let sign = match likeness {
        Likeness::OtherCode => "≠",
        Likeness::OtherNote => "≈",
        _ if entry.input.is_none() => "+",
        _ => " ",
    };
    html! {
        <div class={classes!(entry.input.is_none().then_some("inserted"))} title={entry.text.clone()}>
            <i>{ sign }</i>{ for entry.text.split_inclusive(' ').take(40).map(word) }
        </div>
    }
}
