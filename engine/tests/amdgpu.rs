//! AMDGPU's nested requests, and the switches that decide them.

mod common;

use common::{case, forward, instructions, options, run, trace};
use regscope_engine::trace::{ObjectUse, Request, Trace, Verdict};
use regscope_engine::{Direction, ErrorKind, Options};

const NESTED: &str = "patches/exclude-scavenged.mir";
const CARRY_OUT: &str = "amdgpu/carry-out.mir";

fn code(path: &str, options: &Options) -> Vec<String> {
    instructions(&run(&case(path), options).unwrap())
}

/// The instructions that an earlier llc recorded, in LLVM 22's spelling.
fn respelled(path: &str) -> Vec<String> {
    let mir = case(path)
        .replace("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR")
        .replace("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR")
        .replace(", 0, implicit $exec ::", ", implicit $exec ::");
    instructions(&mir)
}

/// The first request that spills from inside another.
fn nested_spill(trace: &Trace) -> &Request {
    trace.requests.iter().find(|request| request.parent.is_some() && request.spill.is_some()).unwrap()
}

#[test]
fn the_forward_walk_gives_the_code_of_llvm_15() {
    assert_eq!(code(NESTED, &forward()), respelled("patches/recorded/exclude-scavenged.llvm15.mir"));
}

#[test]
fn a_nested_request_skips_the_vgpr_on_loan_and_takes_the_second_slot() {
    let trace = trace(&case(NESTED), &forward());
    let inner = nested_spill(&trace);
    assert_eq!(trace[inner.winner.unwrap()].name, "$vgpr1");
    assert_eq!(trace[inner.spill.unwrap().slot.unwrap()].usage, ObjectUse::Emergency(2));

    let first = inner.candidates[0];
    let Verdict::AlreadyScavenged { request, slot } = first.verdict else { panic!("{first:?}") };
    assert_eq!((trace[first.reg].name.as_str(), Some(request)), ("$vgpr0", inner.parent));
    assert_eq!(trace[slot.unwrap()].usage, ObjectUse::Emergency(1));
}

#[test]
fn without_the_exclusion_the_offset_overwrites_the_spilled_sgpr() {
    let off = options(|options| {
        (options.walk, options.exclude_scavenged) = (Some(Direction::Forward), Some(false))
    });
    let trace = trace(&case(NESTED), &off);
    assert_eq!(trace[nested_spill(&trace).winner.unwrap()].name, "$vgpr0");
    let stores_the_offset =
        |line: &String| line.starts_with("BUFFER_STORE_DWORD_OFFEN killed $vgpr0, killed $vgpr0,");
    assert!(code(NESTED, &off).iter().any(stores_the_offset));
}

#[test]
fn only_the_forward_walk_trusts_a_stale_kill_flag() {
    for (options, taken) in [(Options::default(), "$vgpr3"), (forward(), "$vgpr0")] {
        let trace = trace(&case("failures/amdgcn-stale-kill.mir"), &options);
        assert_eq!(trace[trace.requests[0].winner.unwrap()].name, taken);
    }
}

#[test]
fn only_the_forward_walk_spills_for_a_missing_kill_flag() {
    let path = "failures/amdgcn-missing-kill.mir";
    assert!(trace(&case(path), &Options::default()).requests[0].spill.is_none());
    assert_eq!(code(path, &forward()), respelled("failures/recorded/amdgcn-missing-kill.llvm15.mir"));
}

#[test]
fn without_the_fallback_a_carry_out_that_has_no_home_is_fatal() {
    for path in [CARRY_OUT, "patches/carry-fallback.mir"] {
        let error = run(&case(path), &options(|options| options.carry_fallback = Some(false))).unwrap_err();
        assert_eq!(
            (error.kind, error.message.as_str()),
            (ErrorKind::Fatal, "failed to scavenge unused carry-out SGPR")
        );
    }
}

#[test]
fn the_fallback_does_not_matter_while_vcc_is_free() {
    let mir = case(CARRY_OUT).replace(", implicit $vcc", "");
    let off = options(|options| options.carry_fallback = Some(false));
    assert_eq!(run(&mir, &off).unwrap(), run(&mir, &Options::default()).unwrap());
}

#[test]
fn a_live_scc_is_blamed_for_an_sgpr_that_cannot_be_spilled() {
    let trace = trace(&case("failures/amdgcn-no-sgpr-live-scc.mir"), &Options::default());
    assert_eq!(trace[trace.flag_at_risk.unwrap()].name, "$scc");
}

#[test]
fn a_frame_pointer_that_a_compile_would_put_in_a_free_lane_has_a_caveat() {
    let caveats = |mir: &str| trace(mir, &Options::default()).caveats;
    let mir = case("amdgpu/whole-wave.mir");
    let [caveat] = &caveats(&mir)[..] else { panic!("{:?}", caveats(&mir)) };
    assert!(caveat.contains("`$sgpr33` in lane 2") && caveat.contains("takes `$vgpr41`"), "{caveat}");
    // With its last lane in use, a compile needs another VGPR too.
    assert!(caveats(&mir.replace("$sgpr31, 1,", "$sgpr31, 31,")).is_empty());
    assert!(caveats(&case("amdgpu/kernel.mir")).is_empty());
}

#[test]
fn locals_that_left_their_block_have_a_caveat() {
    let with_block = |second: u32| {
        let mir = case("amdgpu/adds.mir").replace("size: 100,", "size: 100, local-offset: 0,");
        trace(&mir.replace("size: 64,", &format!("size: 64, local-offset: {second},")), &Options::default())
            .caveats
    };
    assert!(with_block(100).is_empty());
    assert!(with_block(104)[0].contains("`%stack.1`"));
}

#[test]
fn saves_from_an_earlier_pass_do_not_make_a_function_finished() {
    let mir = case("amdgpu/whole-wave.mir")
        .replace("hasCalls: true", "hasCalls: true\n  isCalleeSavedInfoValid: true")
        .replace("V_MOV_B32_e32 %stack.0", "V_MOV_B32_e32 0");
    let result = run(&mir, &Options::default()).unwrap();
    assert!(result.contains("frame-setup"));
}

#[test]
fn what_is_not_modelled_is_named() {
    let mir = case("amdgpu/kernel.mir");
    for (from, to, named) in [
        ("gfx900", "gfx1250", "gfx1250"),
        ("gfx900", "gfx900 -mattr=+gfx90a-insts", "+gfx90a-insts"),
        ("gfx900", "gfx900 -mattr=+wavefrontsize32", "wavefront"),
        ("gfx900", "gfx900 -mattr=-wavefrontsize64", "-wavefrontsize64"),
        ("gfx900", "gfx900 -mattr=-dpp", "-dpp"),
        ("gfx900", "gfx1101 -mattr=-atomic-fmin-fmax-global-f32", "-atomic-fmin-fmax-global-f32"),
        ("gfx900", "gfx600 -mattr=+atomic-fadd-rtn-insts", "+atomic-fadd-rtn-insts"),
        ("amd-amdhsa", "amd-amdpal", "AMDPAL"),
        ("amdgpu_kernel", "amdgpu_cs_chain", "amdgpu_cs_chain"),
        ("nounwind", "\"amdgpu-dynamic-vgpr-block-size\"=\"16\"", "dynamic-vgpr"),
        ("V_MOV_B32_e32", "V_CVT_F64_F32_e32", "V_CVT_F64_F32_e32"),
    ] {
        let error = run(&mir.replace(from, to), &Options::default()).unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(named), "{error}");
    }
}
