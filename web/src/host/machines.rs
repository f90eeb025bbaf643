//! Brings in the machine descriptions that ship with the site, each when it is first needed.

use std::cell::Cell;

use regscope_engine::Machine;
use wasm_bindgen::prelude::*;

use crate::model::session::Action;
use crate::store::Store;

#[wasm_bindgen(raw_module = "./loader.js")]
extern "C" {
    /// Calls [`supply_machine`], once for all the views of a document.
    #[wasm_bindgen(js_name = loadMachine)]
    fn load_machine(name: &str) -> js_sys::Promise;
}

/// Takes the text of `machines/NAME.json`.
#[wasm_bindgen(js_name = supplyMachine)]
pub fn supply_machine(name: &str, text: String) -> Result<(), JsError> {
    Ok(Machine::supply(name, text)?)
}

pub(super) fn fetch_as_needed(store: &Store) {
    let asked = Cell::new(None);
    store.watch(move |store| {
        let awaited = store.session().awaited;
        let is_new = asked.replace(awaited) != awaited;
        let Some(name) = awaited.filter(|_| is_new) else { return };
        yew::platform::spawn_local(async move {
            let has_loaded = load_machine(name).await.is_ok();
            if store.session().awaited == awaited {
                store.dispatch(if has_loaded { Action::Work } else { Action::GiveUpWaiting });
            }
        });
    });
}
