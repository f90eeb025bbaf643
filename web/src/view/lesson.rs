//! The lesson on show.

use regscope_engine::Error;
use regscope_service::practice::Exercise;
use yew::prelude::*;

use super::controls::{self, CopyButton, link};
use super::prose::glossed;
use super::{Look, prose, question, sending};
use crate::model::course::{Answer, Course};
use crate::model::run::Move;
use crate::model::session::{Action, Session};
use crate::store::Store;

pub(super) fn pane(session: &Session, store: &Store, look: &Look) -> Html {
    let Some(course) = &session.course else { return Html::default() };
    let (index, count, scene) = (course.index, course.lesson.pages.len(), session.scene.as_ref().ok());
    let (label, onclick) = match course.sequel().filter(|_| !look.is_embedded()) {
        _ if let Some(exercise) = course.exercise => {
            let (store, next) =
                (store.clone(), Exercise { number: exercise.number.saturating_add(1), ..exercise });
            ("Next exercise", Callback::from(move |_| store.practise(next)))
        }
        _ if index + 1 < count => ("Continue", sending(store, move || Action::Turn(index + 1))),
        Some((name, _)) => ("Next lesson", look.onlesson.reform(move |_| name)),
        None if look.is_embedded() => ("Start again", sending(store, || Action::Turn(0))),
        None => ("Finish", sending(store, || Action::LeaveLesson)),
    };
    let place = course.exercise.map_or(format!("{} of {count}", index + 1), |exercise| {
        let score = session
            .progress
            .of(&exercise.set())
            .map(|entry| format!("; {} of {} right", entry.count, entry.reached));
        format!("Level {}{}", exercise.level, score.unwrap_or_default())
    });
    let set_link =
        course.exercise.map(|exercise| format!("{}index.html?practice={}", look.site, exercise.set()));
    let extras = html! {
        <>
            <span class="note progress">{ place }</span>
            <span class="turning">
                if let Some(url) = set_link { <CopyButton label="Copy link to this set" text={move |()| url.clone()} /> }
                else { <button aria-disabled={(index == 0).to_string()} onclick={sending(store, move || Action::Turn(index.saturating_sub(1)))}>{ "Back" }</button> }
                <button class="primary" {onclick}>{ label }</button>
                if !look.is_embedded() { <button class="icon" aria-label="Leave the lesson" title="Leave the lesson" onclick={sending(store, || Action::LeaveLesson)}>{ "✕" }</button> }
            </span>
        </>
    };
    let mut seen = Vec::new();
    let notes: Html = course
        .page()
        .say
        .lines()
        .map(|paragraph| html! { <p>{ glossed(&scene.map_or(paragraph.into(), |scene| scene.say(paragraph)), &mut seen) }</p> })
        .collect();
    let body = html! {
        <div class="scroller" tabindex="0" key={index}>
            { notes }
            <Question answer={course.answer.clone()}>{ scene.and_then(|scene| question::block(course, scene, store, &mut seen)) }</Question>
            { strayed(session, course, store).filter(|_| session.work.is_none()).unwrap_or_default() }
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
