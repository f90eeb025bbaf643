//! The page's components. They draw a [`Session`] and send it actions, and decide nothing.
//!
//! Yew matches children by counting from the last, and an `Option` that is `None` is no child. So
//! an optional child goes in an `if` or through `unwrap_or_default`, or its siblings are rebuilt.

mod code;
mod code_line;
mod compare;
mod context;
mod controls;
mod editor;
mod files;
mod frame;
mod functions;
mod help;
mod keys;
mod lesson;
mod look;
mod problem;
mod prose;
mod registers;
mod request;
mod scrolling;
mod share;
mod strip;
mod switches;
mod text_box;
mod timeline;
mod toolbar;
mod verdict;

use gloo::timers::callback::{Interval, Timeout};
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::model::session::{Action, Session};
use crate::store::Store;
pub(crate) use look::{Look, Panels};
use prose::prose;

const PLAYBACK_MS: u32 = 1100;
/// Long enough for the browser to draw before a slow piece of work.
const FRAME_MS: u32 = 20;

/// A handler that sends one action, whatever the event.
fn sending<E>(store: &Store, action: impl Fn() -> Action + 'static) -> Callback<E> {
    let store = store.clone();
    Callback::from(move |_| store.dispatch(action()))
}

/// A handler that sends the options as `change` leaves them.
fn configuring<E>(store: &Store, change: impl Fn(&mut regscope_engine::Options, E) + 'static) -> Callback<E> {
    let store = store.clone();
    Callback::from(move |event| {
        let mut options = store.session().options.clone();
        change(&mut options, event);
        store.dispatch(Action::Configure(options));
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Dialog {
    Help,
    Lessons,
    Share,
}

/// What the user has opened or picked that is no part of the session.
#[derive(Clone, Copy, Default, PartialEq)]
struct Layout {
    editor: bool,
    /// None leaves it to the verdict.
    findings: Option<bool>,
    dialog: Option<Dialog>,
    /// None follows the system.
    dark: Option<bool>,
}

type UseLayout = UseStateHandle<Layout>;

fn arranging<E>(layout: &UseLayout, change: impl Fn(&mut Layout) + 'static) -> Callback<E> {
    let layout = layout.clone();
    Callback::from(move |_| {
        let mut next = *layout;
        change(&mut next);
        layout.set(next);
    })
}

#[derive(Properties, PartialEq)]
pub(crate) struct AppProps {
    pub(crate) store: Store,
    pub(crate) look: Look,
}

#[component]
pub(crate) fn App(AppProps { store, look }: &AppProps) -> Html {
    let (session, layout, root) =
        (store.session(), use_state(|| Layout { dark: look.dark, ..Layout::default() }), use_node_ref());
    let redraw = use_force_update();
    use_memo((), |()| store.watch(move |_| redraw.force_update()));
    use_effect_with((root.clone(), look.embedded), |(root, embedded)| {
        drop(root.cast::<HtmlElement>().filter(|_| !embedded).map(|root| root.focus()))
    });
    use_timers(&session, store);

    let panes = if session.rival.is_some() && session.scene.is_ok() {
        compare::pane(&session, store, look)
    } else {
        panes(&session, store, look, &layout)
    };
    let close = arranging(&layout, |layout| layout.dialog = None);
    let (ondragover, ondrop) = files::dropping(store, look);
    let theme = layout.dark.map(|dark| if dark { "dark" } else { "light" });
    html! {
        <div class={classes!("regscope", look.embedded.then_some("embedded"))} data-theme={theme} tabindex="-1" ref={root}
            onkeydown={keys::handler(store, &layout)} {ondragover} {ondrop}>
            { toolbar::bar(&session, store, look, &layout) }
            if let Some(notice) = &session.notice {
                <p class="notice" role="alert">
                    <span>{ prose(notice) }</span><button class="link" onclick={sending(store, || Action::Notice(None))}>{ "Dismiss" }</button>
                </p>
            }
            <@{look.landmark("main")} class="panes" aria-busy={session.work.is_some().to_string()}>{ panes }</@>
            if session.rival.is_none() { { timeline::footer(&session, store, look) } }
            if let Some(work) = session.work { <p class="working" role="status">{ session.awaited.map_or(work.label(), |_| "Loading the machine…") }</p> }
            { layout.dialog.map(|dialog| match dialog {
                Dialog::Help => help::dialog(close),
                Dialog::Lessons => lesson::catalogue(store, look, close),
                Dialog::Share => html! { <share::Share store={store.clone()} site={look.site.clone()} onshare={look.onshare.clone()} {close} /> },
            }).unwrap_or_default() }
            { prose::tips() }
        </div>
    }
}

#[hook]
fn use_timers(session: &Session, store: &Store) {
    use_effect_with((session.playing, store.clone()), |(playing, store)| {
        let store = store.clone();
        let timer = playing.then(|| Interval::new(PLAYBACK_MS, move || store.dispatch(Action::Tick)));
        || drop(timer)
    });
    let (work, store) = (session.work.filter(|_| session.awaited.is_none()), store.clone());
    use_effect(move || {
        let timer = work.map(|_| Timeout::new(FRAME_MS, move || store.dispatch(Action::Work)));
        || drop(timer)
    });
}

fn panes(session: &Session, store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let error = session.scene.as_ref().err().and_then(Option::as_ref);
    let editor = (layout.editor && !look.readonly).then(|| editor::pane(session, error, store));
    let (left, right) = match &session.scene {
        Ok(scene) => {
            // A question is answered in the grid, and a lesson talks about every pane.
            let panels = if session.course.is_some() { Panels::ALL } else { look.panels };
            let left = html! {
                <>
                    if panels.code { <code::Code report={strip::Checked(session.report.clone())} provenance={context::provenance(session, scene)} scene={scene.clone()} store={store.clone()} /> }
                    { verdict::pane(session, scene, store, layout) }
                </>
            };
            let right = html! {
                <>
                    if panels.registers { <registers::Registers feedback={lesson::feedback(session)} scene={scene.clone()} store={store.clone()} readonly={look.readonly || !session.is_replay()} /> }
                    if panels.request { { request::pane(scene, store) } }
                    if panels.frame { { frame::pane(session, scene, store, look) } }
                </>
            };
            (left, right)
        }
        Err(_) => (
            Html::default(),
            error.map(|error| problem::pane(error, session, look, layout)).unwrap_or_default(),
        ),
    };
    html! {
        <>
            <div class="column left">{ lesson::pane(session, store, look) }{ editor.unwrap_or_default() }{ context::pane(session, store, look) }{ left }</div>
            <div class="column right">{ right }</div>
        </>
    }
}
