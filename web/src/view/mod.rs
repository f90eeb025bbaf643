//! The page's components. They draw a [`Session`] and send it actions, and decide nothing.

mod code;
mod code_line;
mod editor;
mod frame;
mod help;
mod registers;
mod request;
mod switches;
mod timeline;
mod toolbar;

use std::rc::Rc;

use gloo::timers::callback::Interval;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::model::scene::Scene;
use crate::model::session::{Action, Move, Session};

const PLAYBACK_MS: u32 = 1100;

impl Reducible for Session {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let mut next = Rc::unwrap_or_clone(self);
        next.apply(action);
        Rc::new(next)
    }
}

type Send = UseReducerDispatcher<Session>;

#[derive(Properties, PartialEq)]
struct PaneProps {
    scene: Scene,
    send: Send,
}

/// A handler that sends one action, whatever the event.
fn sending<E>(send: &Send, action: impl Fn() -> Action + 'static) -> Callback<E> {
    let send = send.clone();
    Callback::from(move |_| send.dispatch(action()))
}

/// A handler that sends the options as `change` leaves them.
fn configuring<E>(
    session: &Session,
    send: &Send,
    change: impl Fn(&mut regscope_engine::Options, E) + 'static,
) -> Callback<E> {
    let (send, options) = (send.clone(), session.options.clone());
    Callback::from(move |event| {
        let mut options = options.clone();
        change(&mut options, event);
        send.dispatch(Action::Configure(options));
    })
}

/// The engine's prose, with what stands between backticks set as code.
fn prose(text: &str) -> Html {
    let piece = |(at, piece): (usize, &str)| {
        if at % 2 == 1 {
            html! { <code>{ piece }</code> }
        } else {
            html! { { piece } }
        }
    };
    text.split('`').enumerate().map(piece).collect()
}

/// The panels that open over or beside the panes.
#[derive(Clone, PartialEq)]
struct Panels {
    editor: UseToggle,
    help: UseToggle,
    /// None follows the system.
    dark: UseStateHandle<Option<bool>>,
}

type UseToggle = UseStateHandle<bool>;

fn toggling<E>(state: &UseToggle) -> Callback<E> {
    let state = state.clone();
    Callback::from(move |_| state.set(!*state))
}

#[component]
pub(crate) fn App() -> Html {
    let session = use_reducer(Session::default);
    let send = session.dispatcher();
    let panels = Panels { editor: use_state(|| false), help: use_state(|| false), dark: use_state(|| None) };
    let root = use_node_ref();
    use_effect_with(root.clone(), |root| drop(root.cast::<HtmlElement>().map(|root| root.focus())));
    use_effect_with((session.playing, send.clone()), |(playing, send)| {
        let send = send.clone();
        let timer = playing.then(|| Interval::new(PLAYBACK_MS, move || send.dispatch(Action::Tick)));
        || drop(timer)
    });

    let editor = (*panels.editor).then(|| html! {
        <editor::Editor text={session.text.clone()} error={session.scene.as_ref().err().cloned()} send={send.clone()} />
    });
    let (left, right) = match &session.scene {
        Ok(scene) => (
            html! { <code::Code scene={scene.clone()} send={send.clone()} /> },
            html! {
                <>
                    <registers::Registers scene={scene.clone()} options={session.options.clone()} send={send.clone()} />
                    { request::pane(scene, &send) }
                    { frame::pane(&session, scene, &send) }
                </>
            },
        ),
        Err(error) => (Html::default(), editor::problem(error, &session.text, &panels.editor)),
    };
    let theme = panels.dark.map(|dark| if dark { "dark" } else { "light" });
    html! {
        <div class="regscope" data-theme={theme} tabindex="-1" ref={root} onkeydown={keys(&send, &panels)}>
            { toolbar::bar(&session, &send, &panels) }
            <main class={classes!("panes", (session.scene.is_err() && editor.is_none()).then_some("alone"))}>
                <div class="column left">{ editor }{ left }</div>
                <div class="column right">{ right }</div>
            </main>
            { timeline::footer(&session, &send) }
            if *panels.help { { help::dialog(toggling(&panels.help)) } }
        </div>
    }
}

/// Keys act only inside the widget, and those that it takes do not reach the page around it.
fn keys(send: &Send, panels: &Panels) -> Callback<KeyboardEvent> {
    let (send, help) = (send.clone(), panels.help.clone());
    Callback::from(move |event: KeyboardEvent| {
        let focus_is = |selector| {
            event.target_dyn_into::<Element>().is_some_and(|target| target.matches(selector).unwrap_or(false))
        };
        if event.ctrl_key()
            || event.meta_key()
            || event.alt_key()
            || focus_is("textarea, select, input[type=text]")
        {
            return;
        }
        let go = |to| send.dispatch(Action::Go(to));
        match (event.key().as_str(), event.shift_key()) {
            ("ArrowLeft", false) => go(Move::Previous),
            ("ArrowRight", false) => go(Move::Next),
            ("ArrowLeft", true) => go(Move::PreviousDecision),
            ("ArrowRight", true) => go(Move::NextDecision),
            ("Home", _) => go(Move::First),
            ("End", _) => go(Move::Last),
            (" ", _) if !focus_is("button, a, summary, input[type=checkbox], input[type=radio]") => {
                send.dispatch(Action::TogglePlay)
            }
            ("?", _) => help.set(!*help),
            ("Escape", _) if *help => help.set(false),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    })
}
