//! The viewer for the full page.

use wasm_bindgen::prelude::*;
use web_sys::Element;

fn main() {}

#[wasm_bindgen(js_name = startPage)]
pub fn start_page(
    root: Element,
    site: String,
    lesson: Option<String>,
    practice: Option<String>,
    is_reload: bool,
) {
    regscope_web::start_page(root, site, lesson, practice, is_reload);
}

#[wasm_bindgen(js_name = exampleLinks)]
pub fn example_links() -> Vec<String> {
    regscope_web::example_links()
}
