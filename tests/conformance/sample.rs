//! Rust's frames, for `builds` and `verdicts`: large arrays, drops, panics and generic code. It is never run.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::hint::black_box;

fn filled<const BYTES: usize>(at: usize) -> u8 {
    let mut buffer = [0; BYTES];
    black_box(&mut buffer);
    buffer[at]
}

pub fn buffers() -> [fn(usize) -> u8; 5] {
    [filled::<100>, filled::<4096>, filled::<9000>, filled::<40_000>, filled::<1_200_000>]
}

#[repr(align(256))]
pub struct Aligned([u64; 2000]);

pub fn aligned(at: usize) -> u64 {
    let mut words = Aligned([0; 2000]);
    black_box(&mut words).0[at]
}

pub fn commonest_words(text: &str) -> String {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for word in text.split_whitespace() {
        *counts.entry(word.to_lowercase()).or_default() += 1;
    }
    let ranked: BTreeMap<usize, String> = counts.into_iter().map(|(word, count)| (count, word)).collect();
    let mut report = String::new();
    for (count, word) in ranked.iter().rev().take(10) {
        writeln!(report, "{count:>6} {word}").unwrap();
    }
    report
}

pub fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}
