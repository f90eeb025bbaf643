//! The full page, which alone may touch the URL and the browser's storage.

use std::cell::RefCell;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::{history, window};
use regscope_engine::Link;
use wasm_bindgen::prelude::*;
use web_sys::{Element, Storage};

use super::store::Store;
use crate::model::drafts::Drafts;
use crate::model::session::{Action, Origin, Session};
use crate::view::{App, AppProps, Look};

const DRAFTS_KEY: &str = "regscope.drafts";
/// A draft of this size takes long enough to pack that it waits until the view is drawn.
const LARGE_DRAFT: usize = 300_000;

/// Draws the page in `root`. `site` is the folder of the build, and `lesson` is from the URL.
#[wasm_bindgen(js_name = startPage)]
pub fn start_page(root: Element, site: String, lesson: Option<String>) {
    let stored = storage().and_then(|storage| storage.get_item(DRAFTS_KEY).ok()?);
    let store = Store::new(Session::new(Drafts::from_stored(&stored.unwrap_or_default())));
    let link = fragment().map(|fragment| Link::from_fragment(&fragment));
    if !matches!(link, Some(Ok(_))) {
        store.dispatch(if store.session().drafts.get(0).is_some() {
            Action::OpenDraft(0)
        } else {
            Action::OpenExample(0)
        });
    }
    match (link, lesson) {
        (Some(link), _) => store.dispatch(super::opening(link)),
        (None, Some(lesson)) => super::open_lesson(&store, &site, &lesson),
        (None, None) => {}
    }
    follow_the_url(&store);
    keep_drafts(&store);
    let look = Look { site: site.into(), ..Look::default() };
    yew::Renderer::<App>::with_root_and_props(root, AppProps { store, look }).render();
}

/// None where the browser denies it, as in some private windows.
fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

fn fragment() -> Option<String> {
    window().location().hash().ok().filter(|hash| hash.len() > 1)
}

fn follow_the_url(store: &Store) {
    let on_change = store.clone();
    let open = move |_: &_| {
        fragment()
            .into_iter()
            .for_each(|fragment| on_change.dispatch(super::opening(Link::from_fragment(&fragment))))
    };
    EventListener::new(&window(), "hashchange", open).forget();

    // A link left in the address bar would, on reload, hide what the user has moved on to.
    let seen = RefCell::new(store.session());
    store.watch(move |store| {
        let (before, now) = (seen.replace(store.session()), store.session());
        let moved_on = now.origin != before.origin || now.drafts != before.drafts;
        if moved_on && now.origin != Origin::Given {
            let _ = history().replace_state_with_url(
                &JsValue::NULL,
                "",
                window().location().pathname().ok().as_deref(),
            );
        }
    });
}

fn keep_drafts(store: &Store) {
    let (saved, timer) = (RefCell::new(store.session().drafts.clone()), RefCell::new(None));
    store.watch(move |store| {
        let session = store.session();
        // A text is saved only once it has run, so that one that crashes the page cannot do so on every load.
        if session.work.is_some() || saved.replace(session.drafts.clone()) == session.drafts {
            return;
        }
        if session.text.len() < LARGE_DRAFT {
            save(&store);
        } else {
            timer.replace(Some(Timeout::new(1000, move || save(&store))));
        }
    });
}

fn save(store: &Store) {
    let stored = store.session().drafts.to_stored();
    if stored.zip(storage()).is_none_or(|(stored, storage)| storage.set_item(DRAFTS_KEY, &stored).is_err()) {
        let notice = "This browser has no room to keep your text, so a reload will not bring it back.";
        store.dispatch(Action::Notice(Some(notice.into())));
    }
}
