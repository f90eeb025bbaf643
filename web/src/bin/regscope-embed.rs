//! The viewer for embeds. It is the library's exports alone, so the linker leaves out all that only the full page has.

use regscope_web as _;

fn main() {}
