//! The bar along the top: what to look at, and how to run it.

use std::rc::Rc;

use gloo::file::{Blob, ObjectUrl};
use regscope_engine::{Direction, Preset};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::{Panels, Send, configuring, switches, toggling};
use crate::examples::EXAMPLES;
use crate::model::session::{Action, Session};

pub(super) fn bar(session: &Session, send: &Send, panels: &Panels) -> Html {
    let dark = panels.dark.clone();
    let cycle_theme = Callback::from(move |_| {
        dark.set(match *dark {
            None => Some(true),
            Some(true) => Some(false),
            Some(false) => None,
        });
    });
    let (theme, glyph) =
        panels.dark.map_or(("system", "◐"), |dark| if dark { ("dark", "☾") } else { ("light", "☀") });
    html! {
        <header class="toolbar">
            <h1>{ "reg" }<span>{ "scope" }</span></h1>
            { examples(session, send) }
            <button aria-pressed={panels.editor.to_string()} onclick={toggling(&panels.editor)}>{ "Edit MIR" }</button>
            { targets(session, send) }
            { functions(session, send) }
            { walk(session, send) }
            { switches::menu(session, send) }
            <span class="spacer" />
            <Export result={session.result().map(Rc::from)} name={session.function_names().get(session.function).map(|name| AttrValue::from(name.to_string()))} />
            <button class="icon" aria-label={format!("Theme: {theme}")} title={format!("Theme: {theme}")} onclick={cycle_theme}>{ glyph }</button>
            <button class="icon" aria-label="Help" title="Help (?)" onclick={toggling(&panels.help)}>{ "?" }</button>
        </header>
    }
}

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

fn examples(session: &Session, send: &Send) -> Html {
    let send = send.clone();
    let numbered: Vec<_> = EXAMPLES.iter().enumerate().collect();
    html! {
        <Picker label="Examples" chosen={session.example} onchoose={move |index| send.dispatch(Action::Open(index))}>
            if session.draft.is_some() { <option value="">{ "Your MIR" }</option> }
            for group in numbered.chunk_by(|(_, a), (_, b)| a.group == b.group) {
                <optgroup label={group[0].1.group}>
                    for (index, example) in group { <option value={index.to_string()}>{ example.title }</option> }
                </optgroup>
            }
        </Picker>
    }
}

fn targets(session: &Session, send: &Send) -> Html {
    let options = &session.options;
    let is_chosen = |preset: Preset| {
        options.triple.as_deref() == Some(preset.triple)
            && options.cpu.as_deref().unwrap_or_default() == preset.cpu
    };
    let chosen = Preset::all().position(is_chosen);
    let onchoose = configuring(session, send, |options, index: Option<usize>| {
        let preset = index.and_then(|index| Preset::all().nth(index));
        options.triple = preset.map(|preset| preset.triple.into());
        options.cpu = preset.filter(|preset| !preset.cpu.is_empty()).map(|preset| preset.cpu.into());
    });
    let own = session.scene.as_ref().ok().filter(|_| chosen.is_none());
    html! {
        <Picker label="Target" {chosen} {onchoose}>
            <option value="">{ own.map_or("Target (auto)".into(), |scene| format!("{} (auto)", scene.trace().target)) }</option>
            for (index, preset) in Preset::all().enumerate() { <option value={index.to_string()}>{ preset.name() }</option> }
        </Picker>
    }
}

fn functions(session: &Session, send: &Send) -> Html {
    let (send, names) = (send.clone(), session.function_names());
    let onchoose = move |index: Option<usize>| send.dispatch(Action::Function(index.unwrap_or(0)));
    html! {
        if !names.is_empty() {
            <Picker label="Function" chosen={session.function} {onchoose}>
                for (index, name) in names.iter().enumerate() { <option value={index.to_string()}>{ format!("@{name}") }</option> }
            </Picker>
        }
    }
}

fn walk(session: &Session, send: &Send) -> Html {
    let current =
        session.scene.as_ref().map_or(session.options.walk, |scene| Some(scene.trace().switches.walk));
    let choice = |direction: Direction, arrow: &'static str| {
        let onclick = configuring(session, send, move |options, _| {
            (options.walk, options.scavenger) = (Some(direction), None)
        });
        html! {
            <button aria-pressed={(current == Some(direction)).to_string()} {onclick}>
                <span aria-hidden="true">{ arrow }</span>{ direction.to_string() }
            </button>
        }
    };
    html! {
        <div class="segmented" role="group" aria-label="Walk">
            { choice(Direction::Backward, "▲ ") }{ choice(Direction::Forward, "▼ ") }
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct ExportProps {
    result: Option<Rc<str>>,
    name: Option<AttrValue>,
}

#[component]
fn Export(ExportProps { result, name }: &ExportProps) -> Html {
    let url = use_memo(result.clone(), |result| {
        result.as_ref().map(|result| ObjectUrl::from(Blob::new(&**result)))
    });
    let copied = use_state(|| None);
    let (Some(result), Some(url)) = (result.clone(), &*url) else { return Html::default() };
    let label = if copied.as_ref() == Some(&result) { "Copied" } else { "Copy result" };
    let copy = Callback::from(move |_| {
        let (copied, result) = (copied.clone(), result.clone());
        yew::platform::spawn_local(async move {
            if gloo::utils::window().navigator().clipboard().write_text(&result).await.is_ok() {
                copied.set(Some(result));
            }
        });
    });
    html! {
        <div class="segmented" role="group" aria-label="Result">
            <button onclick={copy}>{ label }</button>
            <a class="button" href={url.to_string()} download={format!("{}.after.mir", name.as_deref().unwrap_or("result"))}>{ "Download" }</a>
        </div>
    }
}
