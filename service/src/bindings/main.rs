//! The engine's WebAssembly module. `web/js/engine.js` is its outside.

pub mod api;

use std::cell::{OnceCell, RefCell};

use regscope_engine::{Link, Machine};
use regscope_service::{Missing, Service, recording};
use wasm_bindgen::prelude::*;

fn main() {}

/// Has `report` called with the message if the module panics. It is unusable after that.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: js_sys::Function) {
    thread_local!(static REPORT: OnceCell<js_sys::Function> = const { OnceCell::new() });
    REPORT.with(|cell| drop(cell.set(report)));
    std::panic::set_hook(Box::new(|panic| {
        REPORT.with(|cell| cell.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
}

/// Takes the text of `machines/NAME.json`.
#[wasm_bindgen(js_name = supplyMachine)]
pub fn supply_machine(name: &str, text: String) -> Result<(), JsError> {
    Ok(Machine::supply(name, text)?)
}

/// Gives each message to `send`, and then the name of any description that it lacks.
#[wasm_bindgen]
pub fn answer(
    request: &str,
    text: &[u8],
    after: &[u8],
    send: &js_sys::Function,
) -> Result<Option<String>, JsError> {
    thread_local!(static SERVICE: RefCell<Service> = RefCell::default());
    let (request, texts) = (serde_json::from_str(request)?, [str::from_utf8(text)?, str::from_utf8(after)?]);
    let mut send = |message: &[u8]| drop(send.call1(&JsValue::NULL, &js_sys::Uint8Array::from(message)));
    Ok(SERVICE
        .with_borrow_mut(|service| service.answer(&request, texts, &mut send))
        .err()
        .map(|Missing(name)| name.into()))
}

/// Records the view of each link's fragment, and a lesson file.
#[wasm_bindgen]
pub fn record(fragments: Vec<String>, lesson: Option<String>) -> Result<String, JsError> {
    let links: Vec<Link> =
        fragments.iter().map(|fragment| Link::from_fragment(fragment)).collect::<Result<_, _>>()?;
    recording::record(&links, lesson.as_deref())
        .map_err(|Missing(name)| JsError::new(&format!("supply the machine `{name}` first")))
}
