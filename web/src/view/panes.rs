//! Which panes are on show, and where.

use regscope_engine::lesson::Ask;
use regscope_engine::trace::Event;
use yew::prelude::*;

use super::{
    Look, Panels, UseLayout, arranging, code, context, controls, editor, frame, lesson, problem, question,
    registers, request, strip, verdict,
};
use crate::model::scene::Scene;
use crate::model::session::Session;
use crate::store::Store;

/// The lines of a text that give the C that it stands for start so, among its first comments.
const SOURCE_MARK: &str = "# |";

/// An embedded lesson has room for one of these at a time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tab {
    Registers,
    Request,
    Frame,
}

impl Tab {
    const ALL: [(Self, &str); 3] =
        [(Self::Registers, "Registers"), (Self::Request, "Request"), (Self::Frame, "Frame")];

    fn best_for(scene: &Scene) -> Self {
        match scene.now().event {
            _ if scene.asks(Ask::Fits) => Self::Frame,
            Event::Slots { .. }
            | Event::Layout
            | Event::OutOfReach { .. }
            | Event::Rewrite { .. }
            | Event::Spill { .. } => Self::Frame,
            Event::Fail => Self::Request,
            _ => Self::Registers,
        }
    }
}

pub(super) fn all(session: &Session, store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let error = session.scene.as_ref().err().and_then(Option::as_ref);
    let editor = (layout.editor && !look.readonly).then(|| editor::pane(session, error, store));
    let (left, right) = match &session.scene {
        Ok(scene) => of_scene(session, scene, store, look, layout),
        Err(_) => (
            Html::default(),
            error.map(|error| problem::pane(error, session, look, layout)).unwrap_or_default(),
        ),
    };
    // An embedded lesson's note has the whole width.
    let note = lesson::pane(session, store, look);
    let (above, beside) = if look.is_embedded() { (note, Html::default()) } else { (Html::default(), note) };
    html! {
        <>
            { above }
            <div class="column left">{ beside }{ editor.unwrap_or_default() }{ context::pane(session, store, look) }{ left }</div>
            <div class="column right">{ right }</div>
        </>
    }
}

fn of_scene(
    session: &Session,
    scene: &Scene,
    store: &Store,
    look: &Look,
    layout: &UseLayout,
) -> (Html, Html) {
    let page = session.course.as_ref().map(|course| course.index);
    let tab = page.filter(|_| look.is_embedded()).map(|page| {
        layout.tab.filter(|&(_, on)| on == page).map_or_else(|| Tab::best_for(scene), |(tab, _)| tab)
    });
    // A question is answered in the grid, and a lesson talks about every pane.
    let panels = match tab {
        Some(tab) => Panels {
            code: true,
            registers: tab == Tab::Registers,
            request: tab == Tab::Request,
            frame: tab == Tab::Frame,
        },
        None if page.is_some() => Panels::ALL,
        None => look.panels,
    };
    let request = if panels.request {
        request::pane(scene, store, verdict::reducing(look, layout))
    } else {
        Html::default()
    };
    let has_room =
        page.is_none() && !look.is_embedded() && !layout.editor && !verdict::is_open(session, layout);
    let (under_code, under_grid) =
        if has_room { (request, Html::default()) } else { (Html::default(), request) };
    let left = html! {
        <>
            if panels.code { <code::Code checked={strip::Findings(session.checked().cloned())} provenance={context::provenance(session, scene)} scene={scene.clone()} store={store.clone()} /> }
            { verdict::pane(session, scene, store, look, layout) }
            { under_code }
        </>
    };
    let right = html! {
        <>
            if let Some((tab, page)) = tab.zip(page) { { tabs(tab, page, layout) } }
            if has_room { { source(&session.text) } }
            if panels.registers { <registers::Registers feedback={question::feedback(session)} scene={scene.clone()} store={store.clone()} readonly={look.readonly || !session.is_replay()} /> }
            { under_grid }
            if panels.frame { { frame::pane(session, scene, store, look) } }
        </>
    };
    (left, right)
}

fn tabs(chosen: Tab, page: usize, layout: &UseLayout) -> Html {
    html! {
        <div class="segmented tabs" role="group" aria-label="Pane">
            for (tab, name) in Tab::ALL {
                <button aria-pressed={(tab == chosen).to_string()} onclick={arranging(layout, move |layout| layout.tab = Some((tab, page)))}>{ name }</button>
            }
        </div>
    }
}

fn source(text: &str) -> Html {
    let lines: Vec<&str> = text
        .lines()
        .take(30)
        .filter_map(|line| line.strip_prefix(SOURCE_MARK))
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect();
    if lines.is_empty() {
        return Html::default();
    }
    let note = html! { <span class="note">{ "what this function stands for" }</span> };
    controls::pane("in-c", "In C".into(), note, html! { <pre tabindex="0">{ lines.join("\n") }</pre> })
}
