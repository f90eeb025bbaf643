//! SystemZ's two slots, and the half of the exclusion rule that keeps a register in the running.

mod common;

use common::{case, forward, instructions, options, run, trace};
use regscope_engine::trace::{LoanRuling, ObjectUse};
use regscope_engine::{Direction, ErrorKind, Options};

const DEFERRED_RESTORE: &str = "systemz/deferred-restore.mir";

#[test]
fn a_loan_that_is_no_longer_in_use_stays_a_candidate() {
    let trace = trace(&case(DEFERRED_RESTORE), &forward());
    let [first, second] = trace.requests.as_slice() else { panic!("{} requests", trace.requests.len()) };
    assert_eq!(trace[first.winner.unwrap()].name, "$r1d");
    assert!(first.spill.is_some());

    let [(loan, ruling)] = second.loans[..] else { panic!("{:?}", second.loans) };
    assert_eq!((Some(loan.reg), ruling), (first.winner, LoanRuling::NoLongerInUse));
    assert_eq!((second.parent, second.winner, second.spill), (None, first.winner, None));
}

#[test]
fn both_searches_share_one_spill_as_llvm_16_does() {
    let theirs = instructions(&case("systemz/recorded/deferred-restore.llvm16.mir"));
    for search in [Direction::Forward, Direction::Backward] {
        let options =
            options(|options| (options.walk, options.scavenger) = (Some(Direction::Forward), Some(search)));
        assert_eq!(instructions(&run(&case(DEFERRED_RESTORE), &options).unwrap()), theirs, "{search}");
    }
}

#[test]
fn two_addresses_in_one_instruction_take_both_slots() {
    for options in [Options::default(), forward()] {
        let trace = trace(&case("failures/s390x-two-spills.mir"), &options);
        let slots = trace.requests.iter().map(|request| trace[request.spill.unwrap().slot.unwrap()].usage);
        assert_eq!(slots.collect::<Vec<_>>(), [ObjectUse::Emergency(1), ObjectUse::Emergency(2)]);
        assert_ne!(trace.requests[0].winner, trace.requests[1].winner);
    }
}

#[test]
fn a_variadic_function_has_a_caveat() {
    let caveats = |path| trace(&case(path), &Options::default()).caveats;
    assert!(caveats("systemz/packed-variadic.mir")[0].contains("named arguments"));
    assert!(caveats(DEFERRED_RESTORE).is_empty());
}

#[test]
fn what_is_not_modelled_is_named() {
    let mir = case("systemz/packed-variadic.mir");
    for (from, to, named) in [
        ("linux-gnu", "ibm-zos", "z/OS"),
        ("z13", "z99", "z99"),
        ("\"packed-stack\"", "\"split-stack\"", "split-stack"),
        ("i64 %named", "ptr swifterror %named", "swifterror"),
    ] {
        let error = run(&mir.replace(from, to), &Options::default()).unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(named), "{error}");
    }
}
