//! Each way of failing gets its true cause, in numbers.

mod common;

use common::{all_cases, case, options, trace};
use regscope_engine::check::Verdict;
use regscope_engine::explain::{Cause, Diagnosis, diagnose};
use regscope_engine::{Module, Options};

/// The file, its cause, the start of the instruction to blame, and facts that the account must have.
const FAILURES: &[(&str, Cause, &str, &[&str])] = &[
    (
        "aarch64-no-slot-offset-past-object",
        Cause::NoSlot,
        "STRBBui",
        &["80 bytes, under the threshold of 256", "`$sp` + 4154", "past the end of `%stack.0`"],
    ),
    (
        "aarch64-sve-no-slot",
        Cause::NoSlot,
        "$z0 = LD1W_IMM",
        &["64 bytes, under the threshold of 256", "times vscale"],
    ),
    (
        "amdgcn-flat-scratch-no-sgpr",
        Cause::SpillForbidden,
        "$vgpr1 = SCRATCH_LOAD",
        &["class SReg_32_XM0", "offset 8196", "none is free"],
    ),
    (
        "amdgcn-no-sgpr-live-scc",
        Cause::LiveFlag,
        "$sgpr5 = S_MUL_I32",
        &["would overwrite `$scc`", "`S_SETPC_B64` (line 22) reads it"],
    ),
    (
        "arm-no-slot-offset-past-object",
        Cause::NoSlot,
        "STRi12",
        &["estimated at 124 bytes", "4090 lies past the end of `%stack.0`"],
    ),
    (
        "riscv32-slot-unreachable",
        Cause::SlotOutOfReach,
        "SW $x10",
        &["`$x2` + 4000", "4000 bytes of outgoing call arguments"],
    ),
    (
        "riscv64-no-slot-offset-past-object",
        Cause::NoSlot,
        "SD $x10",
        &["80 bytes, under the threshold of 1024", "`$x2` + 2112", "past the end of `%stack.0`"],
    ),
    (
        "thumb1-no-slot-offset-past-object",
        Cause::NoSlot,
        "tSTRspi",
        &["estimated at 104 bytes", "1020 lies past the end of `%stack.0`"],
    ),
    ("thumb2-spare-not-low", Cause::NoSlot, "MVE_VSTRB32", &["saved `$lr` instead", "class tGPR"]),
];

fn diagnosis(mir: &str, options: &Options) -> Option<Diagnosis> {
    diagnose(&trace(mir, options))
}

fn slots(count: u8) -> Options {
    options(|options| options.what_if.emergency_slots = Some(count))
}

#[test]
fn every_fatal_case_has_its_cause() {
    let fails = |path: &String| {
        path.starts_with("failures/") && diagnosis(&case(path), &Options::default()).is_some()
    };
    let listed: Vec<String> = FAILURES.iter().map(|(name, ..)| format!("failures/{name}.mir")).collect();
    assert_eq!(all_cases().into_iter().filter(fails).collect::<Vec<_>>(), listed);
    for (path, (_, cause, instruction, facts)) in listed.iter().zip(FAILURES) {
        let found = diagnosis(&case(path), &Options::default()).unwrap();
        assert_eq!(found.cause, *cause, "{path}");
        assert!(found.instruction.as_ref().unwrap().starts_with(instruction), "{found}");
        assert!(facts.iter().all(|fact| found.to_string().contains(fact)), "{found}");
    }
}

#[test]
fn a_taken_slot_names_its_tenant() {
    let found = diagnosis(&case("failures/s390x-two-spills.mir"), &slots(1)).unwrap();
    assert_eq!(found.cause, Cause::SlotsTaken);
    assert!(found.details.contains(&"Emergency slot 1 holds `$r1d` for request 1.".into()), "{found}");
}

#[test]
fn a_slot_can_be_too_small() {
    let floats: Vec<String> = (0..32).map(|number| format!("$f{number}_d")).collect();
    let mir = format!(
        "# RUN: llc -mtriple=riscv32 -mattr=+d -run-pass=scavenger-test\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    \
        liveins: {}\n    %0:fpr64 = IMPLICIT_DEF\n    KILL %0\n    PseudoRET implicit {}\n",
        floats.join(", "),
        floats.join(", implicit ")
    );
    let found = diagnosis(&mir, &slots(1)).unwrap();
    assert_eq!(found.cause, Cause::SlotsTooSmall);
    assert!(found.to_string().contains("has only 4 bytes"), "{found}");
}

#[test]
fn one_more_slot_makes_the_run_sound() {
    let module = Module::read(case("failures/riscv64-no-slot-offset-past-object.mir")).unwrap();
    assert_eq!(module.functions().next().unwrap().check(&slots(1)).unwrap().verdict, Verdict::Sound);
}
