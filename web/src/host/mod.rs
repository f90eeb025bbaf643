//! Ties a session to the document that holds it: the full page, an embed, or a script.

pub(crate) mod embed;
pub(crate) mod page;
mod storage;

use regscope_engine::{Error, Link};
use wasm_bindgen::prelude::*;
use web_sys::Response;

use crate::model::course::COURSE;
use crate::model::session::{Action, Origin};
use crate::store::Store;

/// Has `report` called with the message if the module panics. It is unusable after that.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: js_sys::Function) {
    thread_local!(static REPORT: std::cell::OnceCell<js_sys::Function> = const { std::cell::OnceCell::new() });
    REPORT.with(|cell| drop(cell.set(report)));
    yew::set_custom_panic_hook(Box::new(|panic| {
        REPORT.with(|cell| cell.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
}

/// Fetches a file, and acts on its text unless the user has opened something else meanwhile.
fn fetch(store: &Store, url: String, then: impl FnOnce(&Store, String) + 'static) {
    let (store, ticket) = (store.clone(), store.take_ticket());
    yew::platform::spawn_local(async move {
        let text = fetch_text(&url).await;
        if store.is_latest(ticket) {
            match text {
                Ok(text) => then(&store, text),
                Err(why) => {
                    store.dispatch(Action::Notice(Some(format!("`{url}` could not be loaded: {why}."))))
                }
            }
        }
    });
}

async fn fetch_text(url: &str) -> Result<String, String> {
    let unreachable = |_| "its server did not answer, or does not allow this page to read it".to_owned();
    let response: Response =
        gloo::utils::window().fetch_with_str(url).await.map_err(unreachable)?.unchecked_into();
    if !response.ok() {
        return Err(format!("its server answered {}", response.status()));
    }
    Ok(response.text().map_err(unreachable)?.await.map_err(unreachable)?.as_string().unwrap_or_default())
}

/// Opens a built-in lesson by its name, or any other by its URL. `site` is the folder of the build.
fn open_lesson(store: &Store, site: &str, lesson: &str) {
    let names: Vec<&str> = COURSE.iter().map(|(name, _)| *name).collect();
    let url = if lesson.contains(['.', '/']) {
        lesson.into()
    } else if names.contains(&lesson) {
        format!("{site}lessons/{lesson}.yaml")
    } else {
        let notice = format!("There is no built-in lesson `{lesson}`. These are: {}.", names.join(", "));
        return store.dispatch(Action::Notice(Some(notice)));
    };
    fetch(store, url, |store, file| store.dispatch(Action::Teach(file)));
}

fn lesson_opener(store: &Store, site: &str) -> yew::Callback<&'static str> {
    let (store, site) = (store.clone(), site.to_owned());
    (move |name| open_lesson(&store, &site, name)).into()
}

fn open_practice(store: &Store, name: &str) {
    match name.parse() {
        Ok(exercise) => store.practise(exercise),
        Err(()) => store.dispatch(Action::Notice(Some(format!(
            "`{name}` is no set of exercises. One is named like `riscv-2-4711`."
        )))),
    }
}

/// What to do with a link that has been read.
fn opening(link: Result<Link, Error>) -> Action {
    match link {
        Ok(link) => Action::Show(Box::new(link), Origin::Given),
        Err(error) => Action::Notice(Some(format!("The link cannot be opened: {}.", error.message))),
    }
}
