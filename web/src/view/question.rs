//! A lesson's question, and the verdict on the learner's answer.

use regscope_engine::lesson::{Ask, Guess};
use yew::prelude::*;

use super::controls::link;
use super::prose::glossed;
use super::{prose, sending};
use crate::model::course::{Answer, Course};
use crate::model::scene::Scene;
use crate::model::session::{Action, Session};
use crate::store::Store;

/// The verdict on the learner's pick, for showing beside the grid too.
pub(super) fn feedback(session: &Session) -> Option<&'static str> {
    let (course, scene) = (session.course.as_ref()?, session.scene.as_ref().ok()?);
    course.quiz.as_ref().filter(|quiz| quiz.ask == Ask::Register)?;
    let is_picked =
        scene.taken().zip(scene.selected).is_some_and(|(taken, pick)| scene.trace().overlap(taken, pick));
    match &course.answer {
        Answer::Wrong(_) if course.cue == Ok(scene.step) => Some("✕ Not that one. "),
        Answer::Right if is_picked => Some("✓ Right. "),
        _ => None,
    }
}

pub(super) fn block(course: &Course, scene: &Scene, store: &Store, seen: &mut Vec<usize>) -> Option<Html> {
    let (page, quiz) = (course.page(), course.quiz.as_deref());
    let question = scene.say(page.question.as_ref()?);
    let guessing = |label: &str, guess: Guess| html! { <>{ " " }<button onclick={sending(store, move || Action::Guess(guess.clone()))}>{ label }</button></> };
    let (how, controls) = match quiz.map(|quiz| quiz.ask) {
        Some(Ask::Live) => (
            "Click each in the register grid, and then check.",
            guessing("Check", Guess::Live(course.marked.clone())),
        ),
        Some(Ask::Fits) => (
            "",
            html! { <>{ guessing("It fits", Guess::Fits(true)) }{ guessing("It does not", Guess::Fits(false)) }</> },
        ),
        Some(Ask::Register) => ("Click it in the register grid.", Html::default()),
        _ => ("Pick it in the code.", Html::default()),
    };
    let controls = html! { <>{ controls }{ link("Show me", sending(store, || Action::ShowAnswer)) }</> };
    let settled = || {
        scene.say(
            &quiz
                .filter(|_| page.then.is_empty())
                .map_or_else(|| page.then.clone(), |quiz| quiz.reason(scene.trace())),
        )
    };
    let is_of_one = quiz.is_some_and(|quiz| !matches!(quiz.ask, Ask::Live | Ask::Fits));
    let (class, lead, rest) = match &course.answer {
        _ if !course.is_as_taught => ("open", "", "It waits until the run is the note's again.".into()),
        _ if quiz.is_none() => ("open", "", Html::default()),
        Answer::Open => ("open", "", html! { <>{ how }{ controls }</> }),
        Answer::Wrong(why) => (
            "wrong",
            if is_of_one { "✕ Not that one. " } else { "✕ Not quite. " },
            html! { <>{ glossed(&scene.say(why), seen) }{ controls }</> },
        ),
        Answer::Right => ("right", "✓ Right. ", glossed(&settled(), seen)),
        Answer::Shown => ("right", "★ ", glossed(&settled(), seen)),
    };
    let facts = quiz
        .filter(|quiz| course.is_as_taught && !quiz.facts.is_empty())
        .map(|quiz| prose(&scene.say(&format!("{} ", quiz.facts))));
    Some(
        html! { <div class="question" data-answer={class}><p>{ facts }<strong>{ prose(&question) }</strong></p><p><b>{ lead }</b>{ rest }</p></div> },
    )
}
