//! The keyboard. Keys act only inside the widget, and do not reach the page around it.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::{Dialog, UseLayout, arranging};
use crate::model::run::Move;
use crate::model::session::Action;
use crate::store::Store;

pub(super) fn handler(store: &Store, layout: &UseLayout) -> Callback<KeyboardEvent> {
    let (store, help) = (store.clone(), arranging(layout, |layout| layout.dialog = Some(Dialog::Help)));
    let end_tour = arranging(layout, |layout| layout.tour = None);
    Callback::from(move |event: KeyboardEvent| {
        let target = event.target_dyn_into::<Element>();
        let within =
            |selector| target.as_ref().is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))));
        if event.ctrl_key() || event.meta_key() || event.alt_key() {
            return;
        }
        if event.key() == "Escape" && close_menus(&event) {
            return event.stop_propagation();
        }
        if event.key() == "Escape" && within(".tour") {
            return end_tour.emit(());
        }
        // Yew hears a key on its way down, so stopping it here would keep it from the editor, which stops it itself.
        if within(".cm-editor") {
            return;
        }
        // Up and down choose in a list, so the keys that step are free to do so.
        let is_choosing =
            within("select") && !matches!(event.key().as_str(), "ArrowLeft" | "ArrowRight" | "Home" | "End");
        // A host cannot see into the shadow root, so it would take typing for its own shortcuts.
        if is_choosing || within("textarea, input[type=text], dialog, .compare") {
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

/// Says whether the view in which an event happened had a menu open. The focus goes to the menu's button.
pub(super) fn close_menus(event: &Event) -> bool {
    let view = event.target_unchecked_into::<Element>().closest(".regscope").ok().flatten();
    let Some(menu) = view.and_then(|view| view.query_selector(".menu[open]").ok()?) else { return false };
    let _ = menu.remove_attribute("open");
    let _ = menu.first_element_child().map(|button| button.unchecked_into::<HtmlElement>().focus());
    true
}

/// The up and down keys move the focus among the `items` of a scroller, starting from the first that is `preferred`.
pub(super) fn among(items: &'static str, preferred: &'static str) -> impl Fn(KeyboardEvent) {
    move |event| {
        let shift = match event.key().as_str() {
            "ArrowUp" => -1,
            "ArrowDown" => 1,
            _ => return,
        };
        let focused = event.target_unchecked_into::<Element>();
        let Ok(Some(scroller)) = focused.closest(".scroller") else { return };
        let Ok(all) = scroller.query_selector_all(items) else { return };
        let next = match (0..all.length()).find(|&at| focused.is_same_node(all.get(at).as_ref())) {
            Some(at) => at.checked_add_signed(shift).and_then(|at| all.get(at)),
            None => scroller.query_selector(preferred).ok().flatten().map(Into::into).or(all.get(0)),
        };
        let _ = next.map(|next| next.unchecked_into::<HtmlElement>().focus());
        event.prevent_default();
        event.stop_propagation();
    }
}
