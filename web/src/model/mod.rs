//! What the page shows, as plain data that is tested without a browser.

#[cfg(test)]
mod agreement;
pub(crate) mod bookmark;
pub(crate) mod bug_report;
pub(crate) mod course;
pub(crate) mod drafts;
pub(crate) mod frame;
pub(crate) mod glossary;
pub(crate) mod grid;
pub(crate) mod overrides;
pub(crate) mod phases;
pub(crate) mod progress;
pub(crate) mod remarks;
pub(crate) mod run;
pub(crate) mod scene;
pub(crate) mod session;
pub(crate) mod snippets;
pub(crate) mod tips;
