//! Traces that need no model of a target: what a compiler did, told from its input and its output, and what an
//! input alone shows.
//!
//! [`pairing`] finds which instruction became which, [`roles`] what each inserted one is for, and [`temporaries`]
//! the registers that the inserted code borrowed. [`play`] then acts the pass out on the output's blocks: the
//! temporaries go in as virtual registers, and the scavenger's own search is asked about each.

mod classes;
mod convention;
mod input_only;
mod pairing;
mod play;
mod roles;
mod script;
mod share;
mod temporaries;

pub(crate) use convention::assume_convention;
pub(crate) use input_only::walk;
pub(crate) use play::observe;

use crate::ids::InstId;
use crate::mir::Role;

/// A place in a block of the output: an instruction that came, went or stayed.
#[derive(Clone, Copy)]
struct Item {
    /// In the input.
    old: Option<InstId>,
    /// In the output.
    new: Option<InstId>,
    /// It is in both, with the same operands.
    is_unchanged: bool,
    role: Role,
    /// The position of the changed instruction that an inserted one serves.
    owner: Option<usize>,
}
