//! A model of LLVM's frame-index elimination and register scavenging that explains itself.
//!
//! ```
//! use regscope_engine::{Module, Options};
//!
//! let module = Module::read(
//!     "# RUN: llc -mtriple=riscv32
//! name: far
//! stack:
//!   - { id: 0, size: 4, alignment: 4 }
//!   - { id: 1, size: 8000, alignment: 4 }
//! body: |
//!   bb.0:
//!     SW $x10, %stack.0, 0
//!     PseudoRET
//! ",
//! )?;
//! for function in module.functions() {
//!     assert!(function.run(&Options::default())?.contains("SW $x10, killed $x11, -180"));
//! }
//! # Ok::<(), regscope_engine::Error>(())
//! ```
//!
//! What these pages do not show serves regscope's own page, and may change in any release.
#![warn(missing_docs)]

pub mod align;
pub mod check;
mod edit;
mod error;
pub mod explain;
mod frame;
mod ids;
mod input;
pub mod lesson;
pub mod limits;
mod link;
mod liveness;
mod machine;
mod mir;
mod module;
#[doc(hidden)]
pub mod notation;
mod observe;
mod option_words;
mod options;
mod reduce;
mod regs;
mod scavenger;
mod targets;
pub mod trace;
mod warning;
#[cfg(feature = "wire")]
mod wire;

pub use align::{Difference, LoggedResult};
pub use error::{Error, ErrorKind, Location};
pub use input::{Assumption, Basis, Form};
pub use link::Link;
pub use machine::Machine;
pub use module::{Compiler, MachineFunction, Module, Outcome, Reduction, RunCommand};
pub use options::{Direction, Options, Pass, Switches, WhatIf};
pub use targets::{Preset, preload};
pub use warning::{Warning, WarningKind};
