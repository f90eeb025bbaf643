//! AArch64's choice between a spare register and an emergency slot, and what it declines.

mod common;

use common::{case, instructions, run, trace};
use regscope_engine::explain::{self, Cause};
use regscope_engine::trace::{Event, ObjectUse};
use regscope_engine::{ErrorKind, Options};

#[test]
fn a_spare_register_takes_the_place_of_a_slot() {
    let trace = trace(&case("aarch64/spare-register.mir"), &Options::default());
    assert_eq!(trace[trace.frame.spare.unwrap()].name, "$fp");
    assert_eq!((trace.requests[0].winner, trace.requests[0].spill), (trace.frame.spare, None));

    let step = trace.steps.iter().position(|step| matches!(step.event, Event::Slots { .. })).unwrap();
    assert!(explain::sentence(&trace, step).contains("`$fp` is saved and never used"));
}

#[test]
fn with_none_to_spare_the_frame_gets_a_slot() {
    let trace = trace(include_str!("../../web/examples/aarch64-spill.mir"), &Options::default());
    let [request] = trace.requests.as_slice() else { panic!("{} requests", trace.requests.len()) };
    assert_eq!(trace.frame.spare, None);
    assert_eq!(trace[request.winner.unwrap()].name, "$x10");
    assert_eq!(trace[request.spill.unwrap().slot.unwrap()].usage, ObjectUse::Emergency(1));
}

#[test]
fn a_displacement_past_its_object_is_blamed_for_the_missing_slot() {
    let trace = trace(&case("failures/aarch64-no-slot-offset-past-object.mir"), &Options::default());
    let diagnosis = explain::diagnose(&trace).unwrap();
    assert_eq!(diagnosis.cause, Cause::NoSlot);
    let text = diagnosis.to_string();
    for fact in
        ["80 bytes, under the threshold of 256", "`$sp` + 4154", "0 to 4095", "4090 lies past the end"]
    {
        assert!(text.contains(fact), "{fact}: {text}");
    }
}

#[test]
fn what_is_not_modelled_is_named() {
    let mir = case("aarch64/gap-among-saves.mir");
    for (from, to, named) in [
        ("-mtriple=aarch64", "-mtriple=aarch64-pc-windows-msvc", "windows"),
        ("-mtriple=aarch64", "-mtriple=aarch64 -mattr=+call-saved-x9", "call-saved-x9"),
        ("-mtriple=aarch64", "-mtriple=aarch64 -homogeneous-prolog-epilog", "homogeneous"),
        ("uwtable", "\"split-stack\"", "split-stack"),
        ("uwtable", "\"aarch64_pstate_sm_body\"", "aarch64_pstate_sm_body"),
        ("size: 16,", "size: 16, stack-id: wasm-local,", "wasm-local"),
        ("size: 16,", "size: 1000000000000,", "8 GiB"),
        ("STRXui $xzr", "frame-destroy STRXui $xzr", "frame-destroy"),
        ("RET_ReallyLR", "TCRETURNdi &g, 16, csr_aarch64_aapcs", "pops"),
    ] {
        let error = run(&mir.replace(from, to), &Options::default()).unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(named), "{error}");
    }
}

/// `NAME.compile.mir` is from `llc -stop-after=prologepilog`, on the IR that the case was made from.
#[test]
fn a_file_that_llc_cannot_read_back_gets_the_result_of_its_compile() {
    for name in ["base-register", "base-register-in-later-block", "no-base-register", "protector"] {
        let trace = trace(&case(&format!("aarch64/unreadable/{name}.mir")), &Options::default());
        let compiled = instructions(&case(&format!("aarch64/recorded/{name}.compile.mir")));
        assert_eq!(instructions(trace.outcome.as_ref().unwrap()), compiled, "{name}");
        assert!(trace.caveats.iter().all(|caveat| caveat.contains("optimisation level")), "{name}");
    }
}

#[test]
fn a_base_register_is_found_without_memory_operands() {
    let unnamed = case("aarch64/unreadable/base-register-in-later-block.mir")
        .replace(" into %stack.0", "")
        .replace(" from %stack.0", "")
        .replace(" into %stack.1", "")
        .replace(" from %stack.1", "");
    let following = common::options(|options| options.follows_captures = true);
    assert_eq!(common::assumption(&unnamed, &following, "local-block").value, "yes");

    // One bit less than llc's limit, and `llc -run-pass` has an answer again.
    let readable = trace(&unnamed.replace("s320000", "s65535"), &Options::default());
    assert!(readable.outcome.is_ok() && readable.caveats[0].contains("base register"));
}
