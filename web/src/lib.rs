//! The regscope page, and the `<reg-scope>` element's inside. It is a viewer of traces, and has no engine.
//!
//! `client` asks the engine. `model` is the state and knows no browser. `view` draws it. `host` ties both to a document.

mod client;
mod examples;
mod host;
mod model;
mod store;
mod view;

pub use host::embed::Embed;
pub use host::on_panic;
pub use host::page::{example_links, start_page};
