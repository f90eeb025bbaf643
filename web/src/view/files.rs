//! Files that the user opens or drops.

use gloo::file::callbacks::read_as_text;
use regscope_engine::limits::MAX_TEXT_BYTES;
use web_sys::{FileList, HtmlInputElement};
use yew::prelude::*;

use super::Look;
use crate::host::store::Store;
use crate::model::compare::Rival;
use crate::model::session::Action;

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

fn open(files: Option<FileList>, store: &Store, action: Use) {
    let files = files.map(gloo::file::FileList::from);
    let Some([file, others @ ..]) = files.as_deref() else { return };
    let (store, name) = (store.clone(), file.name());
    let others: Vec<String> = others.iter().map(|other| format!("`{}`", other.name())).collect();
    let left_out = (!others.is_empty()).then(|| {
        let advice = "To check a compiler's output, drop it on Compare, under \"Your llc's output\".";
        Action::Notice(Some(format!("Only `{name}` was opened, not {}. {advice}", others.join(", "))))
    });
    let refuse = move |why: &str| Action::Notice(Some(format!("`{name}` {why}.")));
    if file.size() > MAX_TEXT_BYTES as u64 {
        return store
            .dispatch(refuse(&format!("is larger than regscope's limit of {} MB", MAX_TEXT_BYTES >> 20)));
    }
    // Dropping the reader would cancel it.
    std::mem::forget(read_as_text(file, move |text| match text {
        Ok(text) => store.dispatch_all([action(text)].into_iter().chain(left_out)),
        Err(_) => store.dispatch(refuse("could not be read")),
    }));
}
