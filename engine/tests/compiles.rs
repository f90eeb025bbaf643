//! Following the compile that printed a file. `tests/logs/record` writes both sides with clang.

mod common;

use common::{assumption, case, instructions, options, run, trace};
use regscope_engine::{Basis, Module, Options, WarningKind};

fn capture(name: &str) -> (String, String) {
    (case(&format!("../logs/{name}-before.mir")), case(&format!("../logs/{name}-after.mir")))
}

/// Without memory operands, whose objects llc renumbers.
fn code(mir: &str) -> Vec<String> {
    instructions(mir).iter().map(|line| line.split(" :: ").next().unwrap().into()).collect()
}

fn following() -> Options {
    options(|options| options.follows_captures = true)
}

#[test]
fn a_capture_gets_the_compiles_code_only_when_that_is_asked_for() {
    for name in ["gfx90a-calls", "aarch64-unoptimised"] {
        let (before, after) = capture(name);
        assert_eq!(code(&run(&before, &following()).unwrap()), code(&after), "{name}");
        assert_ne!(code(&run(&before, &Options::default()).unwrap()), code(&after), "{name}");
        assert_eq!(assumption(&before, &following(), "compile-state").value, "kept");
    }
}

#[test]
fn the_level_is_inferred_from_the_allocator() {
    let level =
        assumption(&capture("aarch64-unoptimised").0.replace(" optnone", ""), &following(), "optimised");
    assert_eq!((level.value.as_str(), level.basis), ("no", Basis::Inferred));
}

#[test]
fn an_output_settles_a_guess() {
    let module = Module::read(case("aarch64/unreadable/base-register-in-later-block.mir")).unwrap();
    let function = module.functions().next().unwrap();
    let assuming = |value: &str| {
        options(|options| {
            options.assume =
                [("compile-state", "kept"), ("local-block", value)].map(|(a, b)| (a.into(), b.into())).into()
        })
    };
    let mut guessing = assuming("");
    guessing.assume.remove("local-block");
    assert!(function.assumptions(&guessing).iter().any(|row| row.open));
    for value in ["yes", "no"] {
        let output = Module::read(function.run(&assuming(value)).unwrap()).unwrap();
        assert_eq!(function.settled_by(&output, &guessing).assume["local-block"], value);
    }
}

#[test]
fn a_list_of_passes_is_replayed_up_to_the_first() {
    let listed = common::SAMPLE.replace("=prologepilog", "=prologepilog,machine-cp");
    let trace = trace(&listed, &Options::default());
    assert_eq!(trace.outcome.unwrap(), common::result(common::SAMPLE));
    assert!(
        trace.warnings[0].kind == WarningKind::LaterPasses
            && trace.warnings[0].message.contains("machine-cp")
    );
}

#[test]
fn a_scalable_offset_has_both_parts_in_the_trace() {
    let trace = trace(&case("riscv/scalable.mir"), &Options::default());
    let access = trace.accesses.iter().find(|access| trace[access.object].label == "%stack.0").unwrap();
    assert_eq!((trace.frame.scalable.size, access.scalable), (24, 16));
}
