//! The engine as the page sees it: requests, and answers that come in parts.
//!
//! The page is a viewer, built from this crate's types alone. The answers come from a worker that has the engine, or
//! from a recording of one. Nothing here is a stable API.

pub mod compare;
pub mod context;
mod errands;
pub mod folds;
pub mod practice;
pub mod pressure;
pub mod protocol;
pub mod recording;
mod service;
pub mod survey;
pub mod switches;
mod viewing;

pub use service::{Missing, Service};
