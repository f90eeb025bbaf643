//! The page's components. They draw a [`Session`] and send it actions, and decide nothing.
//!
//! Yew matches children by counting from the last, and an `Option` that is `None` is no child. So
//! an optional child goes in an `if` or through `unwrap_or_default`, or its siblings are rebuilt.

mod catalogue;
mod code;
mod code_line;
mod compare;
mod context;
mod controls;
mod editor;
mod files;
mod frame;
mod full_page;
mod functions;
mod help;
mod journey;
mod keys;
mod lesson;
mod look;
mod panes;
mod problem;
mod prose;
mod question;
mod reduce;
mod registers;
mod request;
mod scrolling;
mod share;
mod strip;
mod switches;
mod text_box;
mod timeline;
mod toolbar;
mod tour;
mod verdict;
mod welcome;

use gloo::timers::callback::Interval;
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::model::session::{Action, Session};
use crate::store::Store;
pub(crate) use full_page::FULL_PAGE;
pub(crate) use look::{Look, Panels};
use prose::prose;

const PLAYBACK_MS: u32 = 1100;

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
    Reduce,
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
    /// A narrow toolbar shows all its controls.
    is_unfolded: bool,
    /// The stop that the tour is at.
    tour: Option<usize>,
    /// The pane that was picked in an embedded lesson, and on which of its pages.
    tab: Option<(panes::Tab, usize)>,
}

impl Layout {
    fn is_welcome(&self, session: &Session) -> bool {
        session.is_blank() && !self.editor
    }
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
    use_effect_with((root.clone(), look.is_embedded()), |(root, embedded)| {
        drop(root.cast::<HtmlElement>().filter(|_| !embedded).map(|root| root.focus()))
    });
    use_playback(&session, store);
    journey::use_journey(&session, &root);

    let panes = if let Some(page) = look.page.filter(|_| layout.is_welcome(&session)) {
        (page.welcome)(store, look, &layout)
    } else if session.rival.is_some() && session.scene.is_ok() {
        compare::pane(&session, store, look)
    } else {
        panes::all(&session, store, look, &layout)
    };
    let close = arranging(&layout, |layout| layout.dialog = None);
    let (ondragover, ondrop) = look.page.map(|page| (page.dropping)(store)).unzip();
    let theme = layout.dark.map(|dark| if dark { "dark" } else { "light" });
    html! {
        <div class={classes!("regscope", look.is_embedded().then_some("embedded"))} data-theme={theme} data-tour={layout.tour.map(tour::subject)} tabindex="-1" ref={root}
            onkeydown={keys::handler(store, &layout)} {ondragover} {ondrop}>
            { look.page.map_or_else(|| toolbar::of_embed(store, look, &layout), |page| (page.top)(store, look, &layout)) }
            if let Some(notice) = &session.notice {
                <p class="notice" role="alert">
                    <span>{ prose(notice) }</span><button class="link" onclick={sending(store, || Action::Notice(None))}>{ "Dismiss" }</button>
                </p>
            }
            <@{look.landmark("main")} class="panes" aria-busy={session.work.is_some().to_string()}>{ panes }</@>
            if session.rival.is_none() { { timeline::footer(&session, store, look) } }
            if let Some(label) = session.work_label() { <p class="working" role="status">{ label }</p> }
            if layout.dialog == Some(Dialog::Help) { { help::dialog(&layout, !look.is_embedded(), close) } }
            { look.page.map(|page| (page.dialog)(store, look, &layout)).unwrap_or_default() }
            <span class="traveller" aria-hidden="true" />
            { prose::tips() }
        </div>
    }
}

#[hook]
fn use_playback(session: &Session, store: &Store) {
    use_effect_with((session.playing, store.clone()), |(playing, store)| {
        let store = store.clone();
        let timer = playing.then(|| Interval::new(PLAYBACK_MS, move || store.dispatch(Action::Tick)));
        || drop(timer)
    });
}
