//! Files that the user opens or drops.

use gloo::file::File;
use regscope_engine::Machine;
use regscope_engine::limits::MAX_TEXT_BYTES;
use regscope_service::protocol::{Part, Query, Request};
use wasm_bindgen::prelude::*;
use web_sys::{FileList, HtmlInputElement};
use yew::prelude::*;

use crate::client;
use crate::examples::COMPILER_OUTPUT;
use crate::model::session::Action;
use crate::store::Store;
use regscope_service::compare::Rival;

#[wasm_bindgen(raw_module = "./files.js")]
extern "C" {
    #[wasm_bindgen(js_name = utf8Of)]
    fn utf8_of(file: &web_sys::Blob) -> js_sys::Promise;
}

type Use = fn(String) -> Action;

/// A button that asks for a file.
pub(super) fn picker(label: &'static str, store: &Store, action: Use) -> Html {
    let store = store.clone();
    let onchange = move |event: Event| {
        let input = event.target_unchecked_into::<HtmlInputElement>();
        open(input.files(), &store, action);
        // Otherwise the same file, once changed, could not be opened again.
        input.set_value("");
        super::controls::dismiss(&event);
    };
    html! { <label class="button file">{ label }<input type="file" {onchange} /></label> }
}

/// Handlers for dragging over the page and dropping on it.
pub(super) fn dropping(store: &Store) -> (Callback<DragEvent>, Callback<DragEvent>) {
    let store = store.clone();
    let over = Callback::from(|event: DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
            if client::warm_up() {
                rehearse();
            }
        }
    });
    let drop = Callback::from(move |event: DragEvent| {
        if let Some(files) =
            event.data_transfer().and_then(|data| data.files()).filter(|files| files.length() > 0)
        {
            event.prevent_default();
            let is_output = store.session().rival == Some(Rival::Pasted) && store.session().scene.is_ok();
            open(
                Some(files),
                &store,
                if is_output { |text| Action::EditAfter(text.into()) } else { Action::Load },
            );
        }
    });
    (over, drop)
}

/// A browser compiles each function at its first call, so the engine runs an example while the file is in the air.
fn rehearse() {
    let link = COMPILER_OUTPUT.link();
    // A file's query, which no recording answers.
    let query = Query { seeks: true, ..Query::opening(&link) };
    client::ask(&Request::View(query.into()), [&link.text, ""], drop).let_finish();
}

/// Opens a text, or two as an input and its output, and any machine description that comes with them.
fn open(files: Option<FileList>, store: &Store, action: Use) {
    let Some(files) = files.map(gloo::file::FileList::from) else { return };
    let ending = |end: &str| Vec::from_iter(files.iter().filter(|file| file.name().ends_with(end)).cloned());
    let (mut descriptions, mut semantics) = (ending(".json"), ending(".semantics"));
    let is_text = |file: &&File| ![".json", ".semantics"].iter().any(|end| file.name().ends_with(end));
    let mut texts = Vec::from_iter(files.iter().filter(is_text).cloned());
    let others = descriptions
        .split_off(descriptions.len().min(1))
        .into_iter()
        .chain(semantics.split_off(semantics.len().min(1)))
        .chain(texts.split_off(texts.len().min(2)));
    let others: Vec<String> = others.map(|file| format!("`{}`", file.name())).collect();
    let notice = (!others.is_empty()).then(|| {
        Action::Notice(Some(format!(
            "regscope takes an input, its output and a description at a time, so it left out {}.",
            others.join(", ")
        )))
    });
    let has_semantics = !semantics.is_empty();
    descriptions.extend(texts.into_iter().chain(semantics));
    let store = store.clone();
    yew::platform::spawn_local(async move {
        let mut texts = match read_all(descriptions).await {
            Ok(texts) => texts,
            Err(why) => return store.dispatch(Action::Notice(Some(why))),
        };
        let semantics = texts.pop_if(|_| has_semantics).map(Action::AddSemantics);
        let (descriptions, mut texts): (Vec<String>, Vec<String>) =
            texts.into_iter().partition(|text| Machine::is_description(text));
        let rest = descriptions.into_iter().map(Action::Describe).chain(semantics).chain(notice).collect();
        open_texts(&store, (texts.pop(), texts.pop()), action, rest);
    });
}

/// Only the engine can tell an input from an output.
fn open_texts(store: &Store, texts: (Option<String>, Option<String>), action: Use, rest: Vec<Action>) {
    let (last, first) = match texts {
        (Some(last), first) if first.is_some() || store.session().is_input_alone() => (last, first),
        (only, _) => return store.dispatch_all(only.map(action).into_iter().chain(rest)),
    };
    let (store, ticket, copies) = (store.clone(), store.take_ticket(), (last.clone(), first.clone()));
    let open = move |part| {
        let [in_last, in_first] =
            if let Part::Results(results) = part { results } else { Default::default() };
        let opening = match copies {
            (last, Some(first)) if in_last.is_empty() && !in_first.is_empty() => {
                Action::LoadPair(last, first)
            }
            (last, Some(first)) => Action::LoadPair(first, last),
            (only, None) => match action(only) {
                Action::Load(text) if store.session().awaits(&in_last) => Action::Observe(Some(text)),
                other => other,
            },
        };
        if store.is_latest(ticket) {
            store.dispatch_all([opening].into_iter().chain(rest));
        }
    };
    client::ask_once(&Request::Results, [&last, &first.unwrap_or_default()], open).let_finish();
}

async fn read_all(files: Vec<File>) -> Result<Vec<String>, String> {
    let mut texts = Vec::new();
    for file in files {
        let name = file.name();
        if file.size() > MAX_TEXT_BYTES as u64 {
            return Err(format!("`{name}` is larger than regscope's limit of {} MB.", MAX_TEXT_BYTES >> 20));
        }
        let bytes =
            utf8_of(file.as_ref()).await.map(|bytes| bytes.unchecked_into::<js_sys::Uint8Array>().to_vec());
        let text = bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok());
        texts.push(text.ok_or_else(|| format!("`{name}` could not be read."))?);
    }
    Ok(texts)
}
