//! Machine descriptions and their semantics, each with a function that uses it.
#![no_main]

use regscope_engine::{Machine, Options};
use regscope_fuzz::exercise_pair;

const DESCRIPTION: &str = include_str!("../../engine/machines/xtensa.json");
const BEFORE: &str = include_str!("../../web/examples/xtensa.mir");
const AFTER: &str = include_str!("../../web/examples/xtensa.after.mir");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (text, mut options) = (String::from_utf8_lossy(bytes), Options::default());
    let read = match Machine::is_description(&text) {
        true => Machine::read(&text),
        false => Machine::read(DESCRIPTION).and_then(|machine| machine.with_semantics(&text)),
    };
    if let Ok(machine) = read {
        options.machine = Some(machine);
        exercise_pair(BEFORE, AFTER, &options);
    }
});
