//! The step's sentence, and the controls that move through the steps.

use std::rc::Rc;

use regscope_engine::explain;
use regscope_engine::lesson::Ask;
use regscope_engine::trace::Event as TraceEvent;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{Look, prose, sending};
use crate::model::run::{Move, Run};
use crate::model::scene::Scene;
use crate::model::session::{Action, Session};
use crate::store::Store;

/// Marks that fall in the same one of this many parts of a phase are drawn as one.
const MARK_PLACES: usize = 50;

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
    let sentence = match scene.posed.as_ref().map(|posed| posed.ask) {
        Some(Ask::Live | Ask::Fits | Ask::Fault) => "This step waits for your answer.".into(),
        _ => scene.say(&explain::sentence(trace, scene.step)),
    };
    let point = {
        let (store, run) = (store.clone(), scene.run.clone());
        Callback::from(move |event: PointerEvent| {
            store.dispatch_all(step_under(&event, &run).map(|step| Action::Go(Move::To(step))))
        })
    };
    let position = format!("{} / {}", scene.step + 1, trace.steps.len());
    html! {
        <@{look.landmark("footer")} class="timeline">
            <p class={classes!("sentence", scene.failure().map(|_| "failed"))} aria-live="polite" tabindex="0">{ prose(&sentence) }</p>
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
                <div class="track" onpointerdown={point.clone()} onpointermove={point}>
                    <div class="phases" aria-hidden="true">{ for (0..scene.run.phases.len()).map(|index| phase(scene, index)) }</div>
                    <input type="range" aria-label="Step" aria-valuetext={format!("{position}, {}", scene.run.phases.iter().find(|phase| phase.steps.contains(&scene.step)).map_or("", |phase| phase.name))} min="0" max={trace.last_step().to_string()} value={scene.step.to_string()} oninput={scrub} />
                </div>
                <span class="position">{ position }</span>
            </div>
        </@>
    }
}

/// A short phase has room for its name, so the track's scale differs from one to the next.
fn step_under(event: &PointerEvent, run: &Run) -> Option<usize> {
    let track =
        event.target_dyn_into::<Element>().filter(|_| event.buttons() == 1)?.closest(".track").ok()??;
    track.set_pointer_capture(event.pointer_id()).ok()?;
    let (drawn, x) = (track.first_element_child()?.children(), f64::from(event.client_x()));
    let mut boxes = (0..)
        .zip(&run.phases)
        .filter_map(|(at, phase)| Some((drawn.item(at)?.get_bounding_client_rect(), &phase.steps)));
    let found = boxes.find(|(rect, _)| x < rect.right());
    Some(found.map_or(run.trace.last_step(), |(rect, steps)| {
        steps.start + ((x - rect.left()) / rect.width() * steps.len() as f64) as usize
    }))
}

fn phase(scene: &Scene, index: usize) -> Html {
    let phase = &scene.run.phases[index];
    let (count, is_current) = (phase.steps.len() as f64, phase.steps.contains(&scene.step));
    let passed = ((scene.step as f64 + 0.5 - phase.steps.start as f64) / count).clamp(0.0, 1.0);
    html! {
        <div class={classes!("phase", is_current.then_some("current"))} title={phase.name} style={format!("flex-grow: {}; --passed: {:.2}%", phase.steps.len(), 100.0 * passed)}>
            <small>{ phase.name }</small><div class="bar"><Marks run={scene.run.clone()} {index} /></div>
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct MarksProps {
    run: Rc<Run>,
    /// That of the phase.
    index: usize,
}

#[component]
fn Marks(MarksProps { run, index }: &MarksProps) -> Html {
    let steps = &run.trace.steps[run.phases[*index].steps.clone()];
    let mut marks = [None; MARK_PLACES];
    for (step, event) in steps.iter().map(|step| &step.event).enumerate() {
        let mark = match event {
            TraceEvent::Fail => (2, "failure", "✕"),
            _ if event.is_spill() => (1, "spill", "◆"),
            _ if event.is_decision() => (0, "decision", "★"),
            _ => continue,
        };
        let place = &mut marks[step * MARK_PLACES / steps.len()];
        *place = Some((mark, step)).max(*place);
    }
    html! {
        for ((_, class, glyph), step) in marks.into_iter().flatten() {
            <i {class} style={format!("left: {:.2}%", 100.0 * (step as f64 + 0.5) / steps.len() as f64)}>{ glyph }</i>
        }
    }
}
