//! The keyboard. Keys act only inside the widget, and do not reach the page around it.

use web_sys::Element;
use yew::prelude::*;

use super::{Dialog, UseLayout, arranging};
use crate::host::store::Store;
use crate::model::run::Move;
use crate::model::session::Action;

pub(super) fn handler(store: &Store, layout: &UseLayout) -> Callback<KeyboardEvent> {
    let (store, help) = (store.clone(), arranging(layout, |layout| layout.dialog = Some(Dialog::Help)));
    Callback::from(move |event: KeyboardEvent| {
        let target = event.target_dyn_into::<Element>();
        let within =
            |selector| target.as_ref().is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))));
        if event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        // A host cannot see into the shadow root, so it would take typing for its own shortcuts.
        if within("textarea, select, input[type=text], dialog, .compare") {
            return event.stop_propagation();
        }
        let go = |to| store.dispatch(Action::Go(to));
        match (event.key().as_str(), event.shift_key()) {
            ("ArrowLeft", false) => go(Move::Previous),
            ("ArrowRight", false) => go(Move::Next),
            ("ArrowLeft", true) => go(Move::PreviousDecision),
            ("ArrowRight", true) => go(Move::NextDecision),
            ("Home", _) => go(Move::First),
            ("End", _) => go(Move::Last),
            (" ", _) if !within("button, a, summary, input:not([type=range])") => {
                store.dispatch(Action::TogglePlay)
            }
            ("?", _) => help.emit(()),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    })
}
