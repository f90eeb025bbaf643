//! The step's sentence, and the controls that move through the steps.

use std::rc::Rc;

use regscope_engine::explain;
use regscope_engine::trace::Event as TraceEvent;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::{Look, prose, sending};
use crate::model::run::{Move, Run};
use crate::model::session::{Action, Session};
use crate::store::Store;

/// Marks that fall in the same one of this many parts of the track are drawn as one.
const MARK_PLACES: usize = 120;

pub(super) fn footer(session: &Session, store: &Store, look: &Look) -> Html {
    let Ok(scene) = &session.scene else { return Html::default() };
    let trace = scene.trace();
    // A disabled button would drop the focus, and the keys with it.
    let button = |to: Move, name: &'static str, keys: &str, content: Html| {
        html! {
            <button aria-label={name} title={format!("{name}{keys}")} aria-disabled={session.destination(to).is_none().to_string()}
                onclick={sending(store, move || Action::Go(to))}>{ content }</button>
        }
    };
    let icon =
        |path: &'static str| html! { <svg viewBox="0 0 16 16" aria-hidden="true"><path d={path} /></svg> };
    let scrub = {
        let store = store.clone();
        move |event: InputEvent| {
            store.dispatch(Action::Go(Move::To(
                event.target_unchecked_into::<HtmlInputElement>().value_as_number() as usize,
            )))
        }
    };
    let position = format!("{} / {}", scene.step + 1, trace.steps.len());
    html! {
        <@{look.landmark("footer")} class="timeline">
            <p class={classes!("sentence", scene.failure().map(|_| "failed"))} aria-live="polite" tabindex="0">{ prose(&explain::sentence(trace, scene.step)) }</p>
            <div class="controls">
                <div class="segmented">
                    { button(Move::First, "First step", " (Home)", icon("M3 3h2v10H3zM13 3v10L6 8z")) }
                    { button(Move::Previous, "Previous step", " (←)", icon("M10.500 2.500L5 8l5.500 5.500L12 12 8 8l4-4z")) }
                    { button(Move::Next, "Next step", " (→)", icon("M5.500 2.500L11 8l-5.500 5.500L4 12l4-4-4-4z")) }
                    { button(Move::Last, "Last step", " (End)", icon("M11 3h2v10h-2zM3 3v10l7-5z")) }
                </div>
                <button class="primary" title="Space" onclick={sending(store, || Action::TogglePlay)}>
                    { icon(if session.playing { "M4 3h3v10H4zM9 3h3v10H9z" } else { "M4 2.500v11L13 8z" }) }{ if session.playing { "Pause" } else { "Play" } }
                </button>
                <div class="segmented">
                    { button(Move::NextDecision, "Next decision", " (Shift+→)", html! { <><i class="decision">{ "★" }</i><span class="word">{ "Next decision" }</span></> }) }
                    { button(Move::NextSpill, "Next spill", "", html! { <><i class="spill">{ "◆" }</i><span class="word">{ "Next spill" }</span></> }) }
                </div>
                <div class="track">
                    <Marks run={scene.run.clone()} />
                    <input type="range" aria-label="Step" aria-valuetext={position.clone()} min="0" max={trace.last_step().to_string()} value={scene.step.to_string()} oninput={scrub} />
                </div>
                <span class="position">{ position }</span>
            </div>
        </@>
    }
}

#[derive(Properties, PartialEq)]
struct MarksProps {
    run: Rc<Run>,
}

#[component]
fn Marks(MarksProps { run }: &MarksProps) -> Html {
    let last = run.trace.last_step().max(1);
    let mut marks = [None; MARK_PLACES + 1];
    for (step, event) in run.trace.steps.iter().map(|step| &step.event).enumerate() {
        let mark = match event {
            TraceEvent::Fail => (2, "failure", "✕"),
            _ if event.is_spill() => (1, "spill", "◆"),
            _ if event.is_decision() => (0, "decision", "★"),
            _ => continue,
        };
        let place = &mut marks[step * MARK_PLACES / last];
        *place = Some((mark, step)).max(*place);
    }
    html! {
        <div class="marks" aria-hidden="true">
            for ((_, class, glyph), step) in marks.into_iter().flatten() {
                <i {class} style={format!("left: {:.2}%", 100.0 * step as f64 / last as f64)}>{ glyph }</i>
            }
        </div>
    }
}
