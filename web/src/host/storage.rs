//! What the full page keeps in the browser: drafts, progress and preferences for every tab, and a bookmark for each.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use regscope_service::protocol::{Part, Request};
use web_sys::Storage;

use crate::client;
use crate::model::bookmark::Bookmark;
use crate::model::drafts::{Drafts, Shortage};
use crate::model::progress::Progress;
use crate::model::session::Action;
use crate::store::Store;

const DRAFTS: &str = "regscope.drafts";
const THEME: &str = "regscope.theme";
const PROGRESS: &str = "regscope.progress";
/// It is written at every visit that gets past the first screen.
const NOTATION: &str = "regscope.notation";
const BOOKMARK: &str = "regscope.bookmark";
/// Stands in the bookmark's place until the first text has run.
const OPENING: &str = "opening";
/// A draft of this size takes long enough to pack that it is left to the engine.
const LARGE_DRAFT: usize = 300_000;

/// None where the browser denies it, as in some private windows.
fn shared() -> Option<Storage> {
    window().local_storage().ok()?
}

fn own() -> Option<Storage> {
    window().session_storage().ok()?
}

fn read(storage: Option<Storage>, key: &str) -> String {
    storage.and_then(|storage| storage.get_item(key).ok()?).unwrap_or_default()
}

/// Says whether there was room.
fn write(storage: Option<Storage>, key: &str, value: &str) -> bool {
    storage.is_some_and(|storage| storage.set_item(key, value).is_ok())
}

pub(super) fn drafts() -> Drafts {
    Drafts::from_stored(&read(shared(), DRAFTS))
}

/// None follows the system.
pub(super) fn is_dark() -> Option<bool> {
    let theme = read(shared(), THEME);
    ["light", "dark"].contains(&theme.as_str()).then(|| theme == "dark")
}

pub(super) fn keep_theme(is_dark: Option<bool>) {
    write(shared(), THEME, is_dark.map_or("", |dark| if dark { "dark" } else { "light" }));
}

pub(super) fn has_visited() -> bool {
    !read(shared(), NOTATION).is_empty()
}

/// It also takes in what other tabs have done.
fn save_progress(store: &Store) {
    let Some(mut stored) = Progress::from_stored(&read(shared(), PROGRESS)) else { return };
    store.session().progress.all().iter().for_each(|entry| stored.note(entry.clone()));
    if !stored.all().is_empty() {
        write(shared(), PROGRESS, &stored.to_stored());
    }
    store.dispatch(Action::Progress(stored));
}

fn keep_learning(store: &Store) {
    store.dispatch(Action::ShowAssembly(read(shared(), NOTATION) == "assembly"));
    save_progress(store);
    let (notation, progress) = (Cell::new(None), RefCell::new(store.session().progress.clone()));
    store.watch(move |store| {
        let session = store.session();
        if !session.is_blank() && notation.replace(Some(session.is_assembly)) != Some(session.is_assembly) {
            write(shared(), NOTATION, if session.is_assembly { "assembly" } else { "mir" });
        }
        if progress.replace(session.progress.clone()) != session.progress {
            save_progress(&store);
        }
    });
}

/// The tab's last load, as far as it tells this one what to show.
pub(super) enum LastLoad {
    LeftAt(Box<Bookmark>),
    /// Its first text never finished, and might crash the page on every load.
    Crashed,
    Unknown,
}

pub(super) fn begin_load() -> LastLoad {
    let last = read(own(), BOOKMARK);
    write(own(), BOOKMARK, OPENING);
    match serde_json::from_str(&last) {
        Ok(bookmark) => LastLoad::LeftAt(bookmark),
        Err(_) if last == OPENING => LastLoad::Crashed,
        Err(_) => LastLoad::Unknown,
    }
}

/// Saves drafts as they change, and everything as soon as the page may be about to go.
pub(super) fn keep(store: &Store) {
    keep_learning(store);
    let (is_leaving, has_opened, timer) = (Rc::new(Cell::new(false)), Cell::new(false), RefCell::new(None));
    store.watch({
        let is_leaving = is_leaving.clone();
        move |store| {
            let session = store.session();
            if session.work.is_none() && !session.is_blank() && !has_opened.replace(true) {
                write(own(), BOOKMARK, "");
            }
            if is_leaving.get() {
                // The editor passes on its last edit at this time too.
                leave(&store);
            } else if session.work.is_none() && session.drafts.has_unsaved() {
                match session.text.len() {
                    ..LARGE_DRAFT if session.options.machine.is_none() => save_drafts(&store),
                    _ => drop(timer.replace(Some(Timeout::new(1000, move || pack_and_save(store))))),
                }
            }
        }
    });
    for event in ["pagehide", "pageshow", "visibilitychange"] {
        let (store, is_leaving) = (store.clone(), is_leaving.clone());
        let listener = move |_: &_| {
            is_leaving.set(event == "pagehide" || document().hidden());
            if is_leaving.get() {
                leave(&store);
            }
        };
        EventListener::new(&window(), event, listener).forget();
    }
    let store = store.clone();
    EventListener::new(&window(), "storage", move |_| {
        save_drafts(&store);
        save_progress(&store);
    })
    .forget();
}

fn pack_and_save(store: Store) {
    let session = store.session();
    let Some((draft, link)) =
        session.drafts.unpacked().and_then(|draft| Some((draft.clone(), draft.link()?)))
    else {
        return save_drafts(&store);
    };
    let mut rest = link.clone();
    (rest.text, rest.after) = Default::default();
    let save = move |part| {
        if let Part::Packed(line) = part {
            draft.take_line(line);
        }
        save_drafts(&store);
    };
    client::ask_once(&Request::Pack(rest.into()), [&link.text, &link.after], save).let_finish();
}

fn leave(store: &Store) {
    if store.session().is_blank() {
        write(own(), BOOKMARK, "");
        return;
    }
    if store.session().drafts.has_unsaved() {
        save_drafts(store);
    }
    write(own(), BOOKMARK, &serde_json::to_string(&Bookmark::of(&store.session())).unwrap_or_default());
}

/// It also takes in what other tabs have saved.
fn save_drafts(store: &Store) {
    let (drafts, shortage) =
        store.session().drafts.save(&read(shared(), DRAFTS), |all| write(shared(), DRAFTS, all));
    let notice = shortage.map(|shortage| match shortage {
        Shortage::NoRoom => "This browser has no room to keep your text, so a reload will not bring it back.",
        Shortage::DroppedLarger => {
            "This browser's storage is full, so a larger draft has made way for this one."
        }
    });
    let notice = notice.map(|notice| Action::Notice(Some(notice.into())));
    store.dispatch_all([Action::Drafts(drafts)].into_iter().chain(notice));
}
