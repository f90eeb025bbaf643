//! Asks the engine, wherever that is. `client.js` finds a recording, a worker, or this thread.

use regscope_service::protocol::{Part, Reader, Request};
use regscope_service::recording;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./client.js")]
extern "C" {
    #[wasm_bindgen(js_name = ask)]
    fn send(
        request: &str,
        key: Option<String>,
        text: &[u8],
        after: &[u8],
        on_message: JsValue,
    ) -> js_sys::Function;

    /// Starts to load the engine, for someone who is about to need it. Says whether that was still to do.
    #[wasm_bindgen(js_name = warmUp)]
    pub(crate) fn warm_up() -> bool;
}

/// A request on its way. Dropping this cancels it.
pub(crate) struct Errand(Option<js_sys::Function>);

impl Errand {
    pub(crate) fn let_finish(mut self) {
        self.0 = None;
    }
}

impl Drop for Errand {
    fn drop(&mut self) {
        self.0.iter().for_each(|cancel| drop(cancel.call0(&JsValue::NULL)));
    }
}

/// `on_parts` is never called before this returns.
pub(crate) fn ask(
    request: &Request,
    texts: [&str; 2],
    mut on_parts: impl FnMut(Vec<Part>) + 'static,
) -> Errand {
    let (json, mut reader) = (serde_json::to_string(request).unwrap_or_default(), Reader::default());
    let key = recording::key(&json, texts).filter(|_| matches!(request, Request::View(_) | Request::Lesson));
    let on_message = Closure::<dyn FnMut(JsValue)>::new(move |message: JsValue| {
        let parts = match (message.as_bool(), message.as_string()) {
            (Some(is_loading), _) => vec![Part::Loading(is_loading)],
            (_, Some(why)) => vec![Part::Trouble(why)],
            _ => reader.read(&message.unchecked_into::<js_sys::Uint8Array>().to_vec()),
        };
        Some(parts).filter(|parts| !parts.is_empty()).into_iter().for_each(&mut on_parts);
    });
    Errand(Some(send(&json, key, texts[0].as_bytes(), texts[1].as_bytes(), on_message.into_js_value())))
}

/// For a request that has one part for an answer, unless that is trouble.
pub(crate) fn ask_once(request: &Request, texts: [&str; 2], then: impl FnOnce(Part) + 'static) -> Errand {
    let mut then = Some(then);
    ask(request, texts, move |mut parts| {
        if let Some(part) = parts.pop().filter(|part| !matches!(part, Part::Loading(_))) {
            then.take().into_iter().zip([part]).for_each(|(then, part)| then(part));
        }
    })
}
