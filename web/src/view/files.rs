//! Files that the user opens or drops.

use gloo::file::File;
use gloo::file::callbacks::read_as_text;
use regscope_engine::Machine;
use regscope_engine::limits::MAX_TEXT_BYTES;
use web_sys::{FileList, HtmlInputElement};
use yew::prelude::*;

use super::Look;
use crate::model::compare::Rival;
use crate::model::session::Action;
use crate::store::Store;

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

/// Handlers for dragging over the page and dropping on it. An embed leaves drops to its host.
pub(super) fn dropping(
    store: &Store,
    look: &Look,
) -> (Option<Callback<DragEvent>>, Option<Callback<DragEvent>>) {
    let store = store.clone();
    let over = Callback::from(|event: DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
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
    (!look.embedded).then_some((over, drop)).unzip()
}

/// Opens the first file, and any machine description that comes with it.
fn open(files: Option<FileList>, store: &Store, action: Use) {
    let Some(files) = files.map(gloo::file::FileList::from) else { return };
    let (descriptions, texts): (Vec<&File>, _) =
        files.iter().partition(|file| file.name().ends_with(".json"));
    let (opened, others): (Vec<&File>, Vec<&File>) = (
        descriptions.iter().take(1).chain(texts.first()).copied().collect(),
        descriptions.iter().skip(1).chain(texts.iter().skip(1)).copied().collect(),
    );
    let names = |files: &[&File]| files.iter().map(|file| format!("`{}`", file.name())).collect::<Vec<_>>();
    let advice = "To check a compiler's output, drop it on Compare, under \"Your llc's output\".";
    let left_out = (!others.is_empty()).then(|| {
        format!("Opened only {}, not {}. {advice}", names(&opened).join(" and "), names(&others).join(", "))
    });
    for file in opened {
        read(file, store.clone(), action, left_out.clone());
    }
}

fn read(file: &File, store: Store, action: Use, notice: Option<String>) {
    let name = file.name();
    let refuse = move |why: &str| Action::Notice(Some(format!("`{name}` {why}.")));
    if file.size() > MAX_TEXT_BYTES as u64 {
        return store
            .dispatch(refuse(&format!("is larger than regscope's limit of {} MB", MAX_TEXT_BYTES >> 20)));
    }
    // Dropping the reader would cancel it.
    std::mem::forget(read_as_text(file, move |text| match text {
        Ok(text) => {
            let action = if Machine::is_description(&text) { Action::Describe(text) } else { action(text) };
            store.dispatch_all([action].into_iter().chain(notice.map(|notice| Action::Notice(Some(notice)))))
        }
        Err(_) => store.dispatch(refuse("could not be read")),
    }));
}
