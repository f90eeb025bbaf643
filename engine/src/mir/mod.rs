//! Machine IR: its data structures, its reader and its printer.
//!
//! Only what the pass reads or changes is parsed. Everything else is kept as text.

mod call_sites;
mod code;
pub(crate) mod document;
mod function;
pub(crate) mod inline_asm;
mod inst;
pub(crate) mod ir;
pub(crate) mod keys;
mod known_lines;
pub(crate) mod likeness;
mod offset;
pub(crate) mod print;
mod read_body;
mod read_function;
mod read_inst;
pub(crate) mod run_line;
pub(crate) mod scan;
mod stack;
mod tidy;
mod unknown_names;
pub(crate) mod yaml;

pub(crate) use code::{Block, Code, LiveIn, Point};
pub(crate) use function::{Function, InstSet, Quirks, Virtual};
pub use inst::Role;
pub(crate) use inst::{Flags, Inst, Operand, RegOperand, Register, Stage, VirtualId};
pub(crate) use offset::Offset;
pub(crate) use read_body::require_readable_size;
pub(crate) use read_function::read_function;
pub use stack::ScalableArea;
pub(crate) use stack::{Frame, Object, ObjectKind, Save, align_to};

pub(crate) use crate::machine::{Opcode, Traits};
