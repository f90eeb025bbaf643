//! The Lessons dialog: the course, practice, and how far the learner has come in each.

use regscope_service::practice::Exercise;
use yew::prelude::*;

use super::controls::{Modal, dismiss};
use super::{Look, files};
use crate::model::course::COURSE;
use crate::model::progress::Entry;
use crate::model::session::Action;
use crate::store::Store;

const LEVELS: [&str; 3] = ["First steps", "Longer code", "No hints, no free register"];
/// How many sets are offered for going on with.
const RECENT: usize = 3;

pub(super) fn dialog(store: &Store, look: &Look, close: Callback<()>) -> Html {
    let session = store.session();
    let lesson = |(index, &(name, title)): (usize, &(&'static str, &'static str))| {
        let open = look.onlesson.clone();
        let onclick = move |event: MouseEvent| {
            dismiss(&event);
            open.emit(name);
        };
        let progress = session.progress.of(name).map(|Entry { reached, count, .. }| match reached >= count {
            true => html! { <span class="done">{ " ✓ done" }</span> },
            false => html! { <span class="note">{ format!(" {reached} of {count}") }</span> },
        });
        html! { <button {onclick}><b>{ index + 1 }</b>{ " " }<span class="title">{ title }</span>{ progress }</button> }
    };
    let opening = |exercise: Exercise| {
        let store = store.clone();
        move |event: MouseEvent| {
            dismiss(&event);
            store.practise(exercise);
        }
    };
    let fresh =
        |is_gpu, level| Exercise { is_gpu, level, seed: (js_sys::Math::random() * 1e5) as u32, number: 1 };
    let sets = session
        .progress
        .all()
        .iter()
        .rev()
        .filter_map(|entry| Some((entry.name.parse::<Exercise>().ok()?, entry)));
    html! {
        <Modal title="Lessons" {close}>
            <p>{ "A short course for anyone who knows what a register is. Each lesson takes a few minutes, and your own MIR is kept meanwhile." }</p>
            <div class="listed course">{ for COURSE.iter().enumerate().map(lesson) }</div>
            <h3>{ "Practice" }</h3>
            <p>{ "Endless small exercises, marked by the run: what is live, whether an offset fits, which register is taken, where the restore goes, and what is wrong." }</p>
            for is_gpu in [false, true] {
                <div class="levels" role="group" aria-label={fresh(is_gpu, 1).machine()}>
                    <span>{ fresh(is_gpu, 1).machine() }</span>
                    for (level, words) in (1..).zip(LEVELS) { <button title={words} onclick={opening(fresh(is_gpu, level))}>{ format!("Level {level}") }</button> }
                </div>
            }
            <div class="listed">
                for (set, entry) in sets.take(RECENT) {
                    <button onclick={opening(Exercise { number: entry.reached.saturating_add(1), ..set })}>
                        <span class="title">{ format!("Go on with {}, level {}", set.machine(), set.level) }</span>
                        <span class="note">{ format!(" {} of {} right at the first try", entry.count, entry.reached) }</span>
                    </button>
                }
            </div>
            <p>{ files::picker("Open a lesson file…", store, Action::Teach) }</p>
        </Modal>
    }
}
