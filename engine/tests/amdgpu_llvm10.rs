//! AMDGPU MIR of LLVM 10, and the switch for an add whose carry-out finds no SGPRs.

mod common;

use common::{case, instructions, options, run, trace};
use regscope_engine::explain::{self, Cause};
use regscope_engine::{Direction, ErrorKind, Module, Options};

const CARRY: &str = "patches/carry-fallback.mir";

/// Each instruction of a function's result, up to its first operand.
fn outline(name: &str) -> Vec<String> {
    let result = Module::read(case(CARRY)).unwrap().function(name).unwrap().run(&Options::default()).unwrap();
    instructions(&result).iter().map(|line| line.split(' ').take(3).collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn with_no_sgpr_the_sum_is_done_in_place_and_undone() {
    let expected = [
        "$sgpr32 = S_SUB_U32",
        "$sgpr32 = S_LSHR_B32",
        "$sgpr32 = S_ADD_U32",
        "$vgpr0 = COPY",
        "$sgpr32 = S_SUB_U32",
        "$sgpr32 = S_LSHL_B32",
        "$sgpr32 = S_ADD_U32",
    ];
    assert_eq!(outline("no_sgpr")[..7], expected);

    let text = explain::transcript(&trace(&case(CARRY), &Options::default()), false);
    assert!(text.contains("in `$sgpr32` itself and then undone"), "{text}");
    assert_eq!(text.lines().filter(|line| line.trim().starts_with("+ ")).count(), expected.len(), "{text}");
}

#[test]
fn with_one_sgpr_nothing_needs_undoing() {
    let expected = ["$sgpr7 = S_SUB_U32", "$sgpr7 = S_LSHR_B32", "$sgpr7 = S_ADD_U32", "$vgpr0 = COPY"];
    assert_eq!(outline("one_sgpr").split_last().unwrap().1, expected);
}

#[test]
fn switched_off_both_functions_fail_for_want_of_a_pair() {
    let off = options(|options| options.carry_fallback = Some(false));
    for function in Module::read(case(CARRY)).unwrap().functions() {
        let error = function.run(&off).unwrap_err();
        assert_eq!(
            (error.kind, error.message.as_str()),
            (ErrorKind::Fatal, "failed to scavenge unused carry-out SGPR")
        );
        let diagnosis = explain::diagnose(&function.trace(&off).unwrap()).unwrap();
        assert_eq!(diagnosis.cause, Cause::SpillForbidden);
        assert!(diagnosis.summary.contains("carry-out"), "{diagnosis}");
    }
}

#[test]
fn the_defaults_are_those_of_llvm_10() {
    let trace = trace(&case(CARRY), &Options::default());
    let switches = trace.switches;
    assert_eq!((switches.walk, switches.scavenger), (Direction::Forward, Direction::Forward));
    assert!(!switches.exclude_scavenged);
    assert_eq!(explain::provenance(&trace), "as in LLVM 10");
    assert!(!trace.outcome.unwrap().contains("isCalleeSavedInfoValid"), "llc 10 cannot read that key");
}

#[test]
fn what_is_not_modelled_is_declined_by_name() {
    for (old, new, name) in [
        ("machineFunctionInfo:\n", "machineFunctionInfo:\n  isEntryFunction: true\n", "kernel"),
        ("-mcpu=fiji", "-mcpu=gfx1010", "gfx1010"),
        ("liveins: $sgpr4_sgpr5,", "liveins: $sgpr4_sgpr5:0x00000003,", "lane mask"),
        ("$vgpr0 = V_MOV_B32_e32", "$sgpr6 = S_MOV_B32", "S_MOV_B32"),
    ] {
        let error = run(&case(CARRY).replace(old, new), &Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{error}");
        assert!(error.message.contains(name), "{error}");
    }
}
