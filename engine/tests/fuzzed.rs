//! Faults that fuzzing found, and a seeded search for more of their kind.

mod common;

use common::{all_cases, case, forward, log, run};
use regscope_engine::{ErrorKind, Module, Options};

#[test]
fn yaml_that_ends_too_soon_is_located_in_the_text() {
    let error = run("name: f\nstack: []\nframeInfo", &Options::default()).unwrap_err();
    assert_eq!((error.kind, error.location.unwrap().line), (ErrorKind::BadInput, 3));
}

#[test]
fn a_very_long_slot_index_is_passed_over() {
    let text = format!("bb.0:\n{}16B\tSD $x1, %stack.0, 0", "0".repeat(70_000));
    assert!(run(&text, &Options::default()).unwrap().contains("SD $x1, $x2, 8"));
}

#[test]
fn extreme_numbers_never_panic() {
    let extremes = [
        0,
        1,
        -1,
        3,
        255,
        65_537,
        i64::from(i32::MAX),
        1 << 31,
        1 << 32,
        1 << 40,
        -(1 << 40),
        i64::MAX,
        i64::MIN,
    ];
    const ROUNDS: usize = 6;
    let logs = ["riscv64", "thumbv6m", "aarch64", "s390x"].map(log);
    let texts = all_cases()
        .iter()
        .map(|path| case(path))
        .filter(|text| text.len() < 6000)
        .chain(logs)
        .collect::<Vec<_>>();
    let (mut random, mut finished, mut panicked) = (fastrand::Rng::with_seed(1), 0, Vec::new());
    for text in &texts {
        let starts_number =
            |&at: &usize| text.as_bytes()[at].is_ascii_digit() && b" =".contains(&text.as_bytes()[at - 1]);
        let starts: Vec<usize> = (1..text.len()).filter(starts_number).collect();
        for round in 0..ROUNDS {
            let Some(&start) = random.choice(&starts) else { continue };
            let rest = text[start..].trim_start_matches(|c: char| c.is_ascii_digit());
            let changed = format!("{}{}{rest}", &text[..start], random.choice(extremes).unwrap());
            let options = if round % 4 == 0 { forward() } else { Options::default() };
            let count = || {
                Module::read(changed.as_str()).map_or(0, |module| {
                    module.functions().filter(|function| function.check(&options).is_ok()).count()
                })
            };
            match std::panic::catch_unwind(count) {
                Ok(count) => finished += count,
                Err(_) => panicked.push(changed),
            }
        }
    }
    assert!(panicked.is_empty(), "{} panics, the first on:\n{}", panicked.len(), panicked[0]);
    assert!(finished > texts.len());
}
