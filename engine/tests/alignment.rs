//! regscope's result lines up with what real compilers printed, and differs only where the code does.

mod common;

use common::{all_cases, case, cases_dir, log};
use regscope_engine::align::{Likeness, Listing};
use regscope_engine::{Module, Options};

fn differing_rows(ours: &Listing, theirs: &Listing) -> usize {
    ours.beside(theirs).concat().iter().filter(|row| row.likeness == Likeness::OtherCode).count()
}

/// For each function of `input`, how many rows differ from its result in `output`.
fn differences(input: &str, output: &str) -> Vec<usize> {
    let (input, output, options) =
        (Module::read(input).unwrap(), Module::read(output).unwrap(), Options::default());
    let listings = input.functions().map(|each| (each.listing(&options), each.listing_in(&output, &options)));
    listings.map(|(ours, theirs)| differing_rows(&ours.unwrap(), &theirs.unwrap())).collect()
}

#[test]
fn no_output_of_llc_differs() {
    let mut compared = 0;
    for path in all_cases() {
        let recorded = path.replace('/', "/recorded/").replace(".mir", ".llvm22.mir");
        if let Ok(output) = std::fs::read_to_string(cases_dir().join(recorded)) {
            let counts = differences(&case(&path), &output);
            assert!(counts.iter().all(|&count| count == 0), "{path}: {counts:?}");
            compared += counts.len();
        }
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn no_log_differs_from_its_own_input() {
    for name in ["riscv64", "rv32e-handler", "thumbv6m", "aarch64", "gfx900", "s390x"] {
        let counts = differences(&log(name), &log(name));
        assert!(!counts.is_empty() && counts.iter().all(|&count| count == 0), "{name}: {counts:?}");
    }
}

#[test]
fn one_changed_or_missing_instruction_is_one_row() {
    let (input, output) =
        (case("patches/exclude-scavenged.mir"), case("patches/recorded/exclude-scavenged.llvm22.mir"));
    let store = output.lines().find(|line| line.contains("BUFFER_STORE")).unwrap();
    for damaged in [store.replace("$sgpr32", "$sgpr33"), String::new()] {
        assert_eq!(differences(&input, &output.replacen(store, &damaged, 1)), [1], "{damaged}");
    }
}
