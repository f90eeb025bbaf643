//! How much input regscope takes. Past a limit it refuses, before doing work in proportion.

use crate::error::{Error, Location, Result};

/// The most bytes in a text.
pub const MAX_TEXT_BYTES: usize = 128 << 20;
/// The most lines in a text.
pub const MAX_LINES: usize = 4_000_000;
/// The most bytes in a line of a function's body.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The most bytes of YAML in a function, its body aside.
pub const MAX_HEADER_BYTES: usize = 8 << 20;
/// The most functions in a text.
pub const MAX_FUNCTIONS: usize = 100_000;
/// The most `RUN:` lines that are read.
pub const MAX_RUN_LINES: usize = 1000;
/// The most lines in a function's body, blank lines and comments aside.
pub const MAX_INSTRUCTIONS: usize = 500_000;
/// The most operands in a function.
pub const MAX_OPERANDS: usize = 4_000_000;
/// The most blocks in a function.
pub const MAX_BLOCKS: usize = 100_000;
/// The most stack objects in a function.
pub const MAX_OBJECTS: usize = 30_000;
/// The most memory that a function and its trace may take.
pub const MAX_TRACE_BYTES: usize = 560 << 20;
/// How deep YAML may nest. MIR's own keys nest five deep.
pub const MAX_NESTING: usize = 32;
/// The most bytes in a machine description.
pub const MAX_MACHINE_BYTES: usize = 16 << 20;
/// The most bytes in a machine's semantics.
pub const MAX_SEMANTICS_BYTES: usize = 256 << 10;
/// The most registers in a machine description, tuples included.
pub const MAX_REGISTERS: usize = 65_000;
/// The most opcodes in a machine description.
pub const MAX_OPCODES: usize = 500_000;

/// `what` completes "more than 10 ...".
pub(crate) fn require(count: usize, limit: usize, what: &str, at: impl Into<Option<Location>>) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    Err(Error::bad_input(format!("too large: more than {limit} {what}, which is regscope's limit")).at(at))
}

pub(crate) fn require_few_functions(count: usize, line: u32) -> Result<()> {
    require(count, MAX_FUNCTIONS, "functions", Location::line_start(line))
}
