//! Logs with debug dumps.
#![no_main]

use regscope_engine::Form;
use regscope_fuzz::{exercise, options_for};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    exercise(&text, &options_for(&text), |form| form == Form::Dump);
});
