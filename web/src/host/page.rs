//! The full page, which alone may touch the URL and the browser's storage.

use std::cell::RefCell;

use gloo::events::EventListener;
use gloo::utils::{history, window};
use regscope_engine::Link;
use wasm_bindgen::prelude::*;
use web_sys::Element;

use super::storage::{self, LastLoad};
use crate::examples::EXAMPLES;
use crate::model::session::{Action, Origin, Session};
use crate::store::Store;
use crate::view::{App, AppProps, FULL_PAGE, Look};

/// Draws the page in `root`. `site` is the folder of the build, and `lesson` and `practice` are from the URL.
pub fn start_page(
    root: Element,
    site: String,
    lesson: Option<String>,
    practice: Option<String>,
    is_reload: bool,
) {
    let store = Store::new(Session::new(storage::drafts()));
    let last_load = storage::begin_load();
    storage::keep(&store);
    open_first_view(&store, &site, (lesson, practice), if is_reload { last_load } else { LastLoad::Unknown });
    follow_the_url(&store);
    let look = Look {
        page: Some(&FULL_PAGE),
        onlesson: super::lesson_opener(&store, &site),
        onshare: (|fragment| replace_address(&format!("#{fragment}"))).into(),
        site: site.into(),
        dark: storage::is_dark(),
        ontheme: storage::keep_theme.into(),
        ..Look::default()
    };
    yew::Renderer::<App>::with_root_and_props(root, AppProps { store, look }).render();
}

/// Each example's fragment, for the build to record.
pub fn example_links() -> Vec<String> {
    EXAMPLES.iter().filter_map(|example| example.link().to_fragment().ok()).collect()
}

fn open_first_view(
    store: &Store,
    site: &str,
    (lesson, practice): (Option<String>, Option<String>),
    last_load: LastLoad,
) {
    let (link, drafts) =
        (fragment().map(|fragment| Link::from_fragment(&fragment)), store.session().drafts.clone());
    match last_load {
        LastLoad::LeftAt(bookmark) => {
            if let Some(action) =
                bookmark.reopening(&drafts, link.as_ref().and_then(|link| link.as_ref().ok()))
            {
                return store.dispatch(action);
            }
        }
        LastLoad::Crashed => {
            let notice = "The last text did not finish opening, so this is an example. Your drafts are in the Examples menu.";
            return store.dispatch_all([Action::example(0), Action::Notice(Some(notice.into()))]);
        }
        LastLoad::Unknown => {}
    }
    if !matches!(link, Some(Ok(_))) {
        let has_draft = drafts.all().first().is_some_and(|draft| draft.link().is_some());
        let first = if has_draft { Action::OpenDraft(0) } else { Action::example(0) };
        // A newcomer gets the first screen instead.
        store.dispatch_all((has_draft || storage::has_visited() || link.is_some()).then_some(first));
    }
    match (link, lesson) {
        (Some(link), _) => store.dispatch(super::opening(link)),
        (None, Some(lesson)) => super::open_lesson(store, site, &lesson),
        (None, None) => practice.into_iter().for_each(|name| super::open_practice(store, &name)),
    }
}

fn fragment() -> Option<String> {
    window().location().hash().ok().filter(|hash| hash.len() > 1)
}

fn replace_address(url: &str) {
    let _ = history().replace_state_with_url(&JsValue::NULL, "", Some(url));
}

fn follow_the_url(store: &Store) {
    let on_change = store.clone();
    let open = move |_: &_| {
        fragment()
            .into_iter()
            .for_each(|fragment| on_change.dispatch(super::opening(Link::from_fragment(&fragment))))
    };
    EventListener::new(&window(), "hashchange", open).forget();

    // A link left in the address bar would be copied in place of what the user has moved on to.
    let seen = RefCell::new(store.session().origin.clone());
    store.watch(move |store| {
        let now = store.session().origin.clone();
        if seen.replace(now.clone()) != now && now != Origin::Given {
            window().location().pathname().iter().for_each(|path| replace_address(path));
        }
    });
}
