//! Controls that several panes use.

use web_sys::{Element, HtmlDialogElement, HtmlSelectElement};
use yew::prelude::*;

#[derive(Properties, PartialEq)]
pub(super) struct PickerProps {
    pub(super) label: &'static str,
    pub(super) chosen: Option<usize>,
    pub(super) onchoose: Callback<Option<usize>>,
    /// Options whose value is an index, or empty for none.
    pub(super) children: Html,
}

/// A `<select>` keeps its own choice once the user has touched it, so the value is set after each render.
#[component]
pub(super) fn Picker(props: &PickerProps) -> Html {
    let node = use_node_ref();
    let (select, value) = (node.clone(), props.chosen.map(|index| index.to_string()).unwrap_or_default());
    use_effect(move || {
        select.cast::<HtmlSelectElement>().into_iter().for_each(|select| select.set_value(&value))
    });
    let onchange = props
        .onchoose
        .reform(|event: Event| event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok());
    html! { <select ref={node} aria-label={props.label} title={props.label} {onchange}>{ props.children.clone() }</select> }
}

pub(super) fn choice(index: usize, label: &str) -> Html {
    html! { <option value={index.to_string()}>{ label }</option> }
}

/// A button that looks like a link.
pub(super) fn link(label: &str, onclick: Callback<MouseEvent>) -> Html {
    html! { <>{ " " }<button class="link" {onclick}>{ label }</button></> }
}

/// A pane with its heading, and with `extras` beside that.
pub(super) fn pane(class: &'static str, title: Html, extras: Html, body: Html) -> Html {
    html! { <div class={classes!("pane", class)} role="group" aria-label={class}><div class="head"><h2>{ title }</h2>{ extras }</div>{ body }</div> }
}

#[derive(Properties, PartialEq)]
pub(super) struct ModalProps {
    pub(super) title: &'static str,
    pub(super) close: Callback<()>,
    pub(super) children: Html,
}

/// The browser keeps the focus inside it, and gives the focus back once it is [dismissed](dismiss).
#[component]
pub(super) fn Modal(ModalProps { title, close, children }: &ModalProps) -> Html {
    let node = use_node_ref();
    use_effect_with(node.clone(), |node| {
        drop(node.cast::<HtmlDialogElement>().map(|dialog| dialog.show_modal()))
    });
    html! {
        <dialog ref={node} aria-label={*title} closedby="any" onclose={close.reform(drop)}>
            <div class="head"><h2>{ *title }</h2><button onclick={|event: MouseEvent| dismiss(&event)}>{ "Close" }</button></div>
            { children.clone() }
        </dialog>
    }
}

/// Closes the dialog in which an event happened.
pub(super) fn dismiss(event: &Event) {
    if let Ok(Some(dialog)) = event.target_unchecked_into::<Element>().closest("dialog") {
        wasm_bindgen::JsCast::unchecked_into::<HtmlDialogElement>(dialog).close();
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct CopyProps {
    pub(super) label: AttrValue,
    pub(super) text: Callback<(), String>,
}

#[component]
pub(super) fn CopyButton(CopyProps { label, text }: &CopyProps) -> Html {
    let outcome = use_state(|| None);
    let (shown, text) = (*outcome, text.clone());
    let onblur = {
        let outcome = outcome.clone();
        move |_| outcome.set(None)
    };
    let onclick = move |_| {
        let (outcome, text) = (outcome.clone(), text.emit(()));
        yew::platform::spawn_local(async move {
            // A page served over plain HTTP has no clipboard.
            let clipboard = gloo::utils::window().navigator().clipboard();
            let copied = !clipboard.is_undefined() && clipboard.write_text(&text).await.is_ok();
            outcome.set(Some(if copied { "Copied" } else { "Not allowed" }));
        });
    };
    html! { <button {onclick} {onblur}>{ shown.unwrap_or(label) }</button> }
}
