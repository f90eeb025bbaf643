//! Shows a value on its way between a register and its slot.

use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::prelude::*;

use crate::model::session::Session;

#[wasm_bindgen(raw_module = "./journey.js")]
extern "C" {
    fn travel(view: &Element, from: &str, to: &str, label: &str) -> js_sys::Function;
}

#[hook]
pub(super) fn use_journey(session: &Session, root: &NodeRef) {
    let scene = session.scene.as_ref().ok();
    let journey = scene.and_then(|scene| {
        let (reg, slot, is_spill) = scene.journey()?;
        let cell = scene.trace().cells().find(|&cell| scene.trace().overlap(cell, reg))?;
        let mut ends = [
            format!(".cell[data-reg='{}']", scene.trace()[cell].name),
            format!(".box[data-object='{slot}']"),
        ];
        ends.rotate_left(usize::from(!is_spill));
        Some((ends, scene.name(reg)))
    });
    let root = root.clone();
    use_effect_with(journey, move |journey| {
        let stop = journey
            .as_ref()
            .zip(root.cast::<Element>())
            .map(|(([from, to], label), view)| travel(&view, from, to, label));
        move || drop(stop.map(|stop| stop.call0(&JsValue::NULL)))
    });
}
