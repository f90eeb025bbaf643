//! R600's tuples, and the switch that reserves them with their channels.

mod common;

use common::{case, instructions, options, run, trace};
use regscope_engine::trace::Verdict;
use regscope_engine::{ErrorKind, Options, Pass, explain};

const PAIR: &str = "patches/reserve-super-regs.mir";

#[test]
fn each_tuple_names_the_channel_that_reserves_it() {
    let trace = trace(&case(PAIR), &Options::default());
    let request = &trace.requests[0];
    assert_eq!(trace[request.winner.unwrap()].name, "$t4_xy");
    for (number, candidate) in request.candidates[..4].iter().enumerate() {
        let channel = format!("$t{number}_x");
        assert_eq!(trace[candidate.reg].name, format!("$t{number}_xy"));
        assert_eq!(candidate.verdict, Verdict::Reserved);
        assert_eq!(trace[candidate.through.unwrap()].name, channel);
        let reason = explain::why(&trace, request.decided_at, candidate.reg).text;
        assert!(reason.contains(&format!("`{channel}`")), "{reason}");
    }
}

#[test]
fn switched_off_the_pair_lands_on_the_stack() {
    let off = options(|options| options.reserve_super_regs = Some(false));
    assert_eq!(instructions(&run(&case(PAIR), &off).unwrap())[0], "$t0_xy = IMPLICIT_DEF");

    let trace = trace(&case(PAIR), &off);
    let winner = trace.requests[0].winner.unwrap();
    let cells = trace.banks.iter().flat_map(|bank| &bank.cells).map(|&(cell, _)| cell);
    let parts = cells.filter(|&cell| trace.overlap(cell, winner));
    let parts: Vec<_> =
        parts.map(|cell| (trace[cell].name.as_str(), trace[cell].reserved.is_some())).collect();
    assert_eq!(parts, [("$t0_x", true), ("$t0_y", false)]);
}

#[test]
fn each_channel_has_a_bank() {
    let trace = trace(&case(PAIR), &Options::default());
    let banks: Vec<_> = trace.banks.iter().map(|bank| (bank.name.as_str(), bank.cells.len())).collect();
    assert_eq!(banks, [("T.x", 128), ("T.y", 128), ("T.z", 128), ("T.w", 128)]);
}

#[test]
fn frame_code_is_declined() {
    let mir = case(PAIR).replace("%0:r600_reg64", "$t0_xy").replace("%0", "$t0_xy");
    let error = run(&mir, &options(|options| options.pass = Some(Pass::PrologEpilog))).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported, "{error}");
}
