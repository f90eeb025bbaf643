//! What the page shows, worked out with no DOM, so that it is tested natively.

pub(crate) mod frame;
pub(crate) mod grid;
pub(crate) mod scene;
pub(crate) mod session;
