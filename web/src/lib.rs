//! The regscope page, the `<reg-scope>` element's inside, and the JavaScript API.
//!
//! `model` is the state and knows no browser. `view` draws it. `host` ties both to a document.

mod examples;
mod host;
mod model;
mod store;
mod view;

pub use host::api::Job;
pub use host::embed::Embed;
pub use host::machines::supply_machine;
pub use host::page::start_page;
pub use host::{on_panic, styles};
