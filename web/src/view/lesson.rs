//! The lesson on show, and the list of them all.

use regscope_engine::Error;
use yew::prelude::*;

use super::controls::{self, Modal, dismiss, link};
use super::prose::glossed;
use super::{Look, files, prose, sending};
use crate::model::course::{Answer, COURSE, Course};
use crate::model::run::Move;
use crate::model::session::{Action, Session};
use crate::store::Store;

pub(super) fn catalogue(store: &Store, look: &Look, close: Callback<()>) -> Html {
    let entry = |(index, (name, title)): (usize, &(&'static str, &'static str))| {
        let (open, name) = (look.onlesson.clone(), *name);
        let onclick = move |event: MouseEvent| {
            dismiss(&event);
            open.emit(name);
        };
        html! { <button {onclick}><b>{ index + 1 }</b>{ " " }{ *title }</button> }
    };
    html! {
        <Modal title="Lessons" {close}>
            <p>{ "A short course for anyone who knows what a register is. Each lesson takes a few minutes, and your own MIR is kept meanwhile." }</p>
            <div class="listed">{ for COURSE.iter().enumerate().map(entry) }</div>
            <p>{ files::picker("Open a lesson file…", store, Action::Teach) }</p>
        </Modal>
    }
}

pub(super) fn pane(session: &Session, store: &Store, look: &Look) -> Html {
    let Some(course) = &session.course else { return Html::default() };
    let (index, count) = (course.index, course.lesson.pages.len());
    let (label, onclick) = match course.sequel().filter(|_| !look.embedded) {
        _ if index + 1 < count => ("Continue", sending(store, move || Action::Turn(index + 1))),
        Some((name, _)) => ("Next lesson", look.onlesson.reform(move |_| name)),
        None if look.embedded => ("Start again", sending(store, || Action::Turn(0))),
        None => ("Finish", sending(store, || Action::LeaveLesson)),
    };
    let extras = html! {
        <>
            <span class="note progress">{ format!("{} of {count}", index + 1) }</span>
            <span class="turning">
                <button aria-disabled={(index == 0).to_string()} onclick={sending(store, move || Action::Turn(index.saturating_sub(1)))}>{ "Back" }</button>
                <button class="primary" {onclick}>{ label }</button>
                if !look.embedded { <button class="icon" aria-label="Leave the lesson" title="Leave the lesson" onclick={sending(store, || Action::LeaveLesson)}>{ "✕" }</button> }
            </span>
        </>
    };
    let mut seen = Vec::new();
    let notes: Html = course
        .page()
        .say
        .lines()
        .map(|paragraph| html! { <p>{ glossed(paragraph, &mut seen) }</p> })
        .collect();
    let body = html! {
        <div class="scroller" tabindex="0" key={index}>
            { notes }
            <Question answer={course.answer.clone()}>{ question(course, store, &mut seen) }</Question>
            { strayed(session, course, store).unwrap_or_default() }
        </div>
    };
    controls::pane("lesson", course.lesson.title.as_str().into(), extras, body)
}

#[derive(Properties, PartialEq)]
struct QuestionProps {
    answer: Answer,
    children: Html,
}

/// Scrolls the notes to each answer, which may lie below a long one.
#[component]
fn Question(QuestionProps { answer, children }: &QuestionProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), answer.clone()), |(node, answer)| {
        let notes = node.cast::<web_sys::Element>().and_then(|question| question.parent_element());
        notes
            .filter(|_| *answer != Answer::Open)
            .into_iter()
            .for_each(|notes| notes.set_scroll_top(notes.scroll_height()));
    });
    html! { <div role="status" ref={node}>{ children.clone() }</div> }
}

/// The verdict on the learner's pick, for showing beside the grid too.
pub(super) fn feedback(session: &Session) -> Option<&'static str> {
    let course = session.course.as_ref()?;
    let scene = session.scene.as_ref().ok()?;
    match &course.answer {
        Answer::Wrong(_) if course.cue == Ok(scene.step) => Some("✕ Not that one. "),
        Answer::Right
            if scene
                .taken()
                .zip(scene.selected)
                .is_some_and(|(taken, pick)| scene.trace().overlap(taken, pick)) =>
        {
            Some("✓ Right. ")
        }
        _ => None,
    }
}

fn question(course: &Course, store: &Store, seen: &mut Vec<usize>) -> Option<Html> {
    let page = course.page();
    let give_up = link("Show me", sending(store, || Action::ShowAnswer));
    let (class, lead, rest) = match &course.answer {
        _ if !course.is_as_taught => ("open", "", "It waits until the run is the note's again.".into()),
        Answer::Open => ("open", "", html! { <>{ "Click it in the register grid." }{ give_up }</> }),
        Answer::Wrong(why) => ("wrong", "✕ Not that one. ", html! { <>{ glossed(why, seen) }{ give_up }</> }),
        Answer::Right => ("right", "✓ Right. ", glossed(&page.then, seen)),
        Answer::Shown => ("right", "★ ", glossed(&page.then, seen)),
    };
    Some(html! {
        <div class="question" data-answer={class}><p><strong>{ prose(page.question.as_ref()?) }</strong></p><p><b>{ lead }</b>{ rest }</p></div>
    })
}

/// The way back, for a learner who has stepped or switched away from the note.
fn strayed(session: &Session, course: &Course, store: &Store) -> Option<Html> {
    let (scene, index) = (session.scene.as_ref().ok()?, course.index);
    let mistake = |error: &Error| {
        Some(
            html! { <p class="note" role="alert">{ prose(&format!("The lesson's line {}: {}.", error.location?.line, error.message)) }</p> },
        )
    };
    let settled = matches!(course.answer, Answer::Right | Answer::Shown);
    let (text, back) = match &course.cue {
        _ if !course.is_as_taught => (
            "The note is about another run than this one.".into(),
            sending(store, move || Action::Turn(index)),
        ),
        Err(error) => return mistake(error),
        _ if let Some(error) = course.page().unknown_selection(scene.trace()) => return mistake(&error),
        &Ok(cue) if cue != scene.step && !settled => (
            format!("The note is about step {}.", cue + 1),
            sending(store, move || Action::Go(Move::To(cue))),
        ),
        Ok(_) => return None,
    };
    Some(html! { <p class="note">{ text }{ link("Go back to it", back) }</p> })
}
