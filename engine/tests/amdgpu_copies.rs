//! AMDGPU's copies, and the switch between the two searches that shows on them.

mod common;

use common::{case, forward, instructions, run, trace};
use regscope_engine::trace::{Event, Holder, Trace, Verdict};
use regscope_engine::{ErrorKind, Module, Options, explain};

const THREE: &str = "patches/backward-scavenger.mir";

/// The VGPR that each element passes through.
fn temporaries(trace: &Trace) -> Vec<&str> {
    let through = |event: &Event| match *event {
        Event::Relay { through, .. } => Some(trace[through].name.as_str()),
        _ => None,
    };
    trace.steps.iter().filter_map(|step| through(&step.event)).collect()
}

#[test]
fn backward_the_third_element_goes_through_vgpr1() {
    assert_eq!(temporaries(&trace(&case(THREE), &Options::default())), ["$vgpr255", "$vgpr0", "$vgpr1"]);
}

#[test]
fn forward_it_avoids_the_register_that_is_written_next() {
    let recorded = case("patches/recorded/backward-scavenger.llvm16.mir");
    assert_eq!(instructions(&run(&case(THREE), &forward()).unwrap()), instructions(&recorded));

    let trace = trace(&case(THREE), &forward());
    assert_eq!(temporaries(&trace), ["$vgpr255", "$vgpr0", "$vgpr2"]);
    assert_eq!(trace.releases.as_deref(), Some("LLVM 16"));
    let candidates = &trace.requests[2].candidates;
    assert!(matches!(candidates[0].verdict, Verdict::AlreadyScavenged { .. }));
    assert!(matches!(candidates[1].verdict, Verdict::NeededSooner { .. }));
}

#[test]
fn a_live_register_is_held_by_its_next_read_below_the_copy() {
    let read = "    S_NOP 0, implicit $vgpr0\n";
    let mir = case(THREE)
        .replace("liveins: $agpr1_agpr2_agpr3\n", &format!("liveins: $agpr1_agpr2_agpr3, $vgpr0\n{read}"))
        .replace("    S_ENDPGM", &format!("{read}{read}    S_ENDPGM"));
    let trace = trace(&mir, &Options::default());
    let request = &trace.requests[0];
    let Verdict::Live { holder: Holder::Line(line) } = request.candidates[0].verdict else {
        panic!("{:?}", request.candidates[0].verdict)
    };
    assert_eq!(trace[line].source_line, trace[request.asker].source_line.map(|copy| copy + 2));
}

#[test]
fn a_refused_register_is_explained() {
    let module = Module::read(case("amdgpu/copy-kinds.mir")).unwrap();
    let trace = module.function("too_high").unwrap().trace(&Options::default()).unwrap();
    let text = explain::transcript(&trace, false);
    assert!(text.contains("through the reserved `$vgpr63`. The target turns down `$vgpr36`"), "{text}");
}

#[test]
fn what_is_not_modelled_is_declined_by_name() {
    for (line, name) in [
        ("$sgpr4 = COPY $vgpr0", "$vgpr0 to $sgpr4"),
        ("$vgpr1_lo16 = COPY $vgpr0_hi16", "$vgpr0_hi16"),
        ("$vgpr2_vgpr3 = COPY $vgpr0", "$vgpr2_vgpr3"),
        ("$vgpr0_vgpr1 = V_MOV_B64_PSEUDO 0, implicit $exec", "V_MOV_B64_PSEUDO"),
    ] {
        let error = run(&case(THREE).replace("$vgpr1 = COPY $agpr1", line), &Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{error}");
        assert!(error.message.contains(name), "{error}");
    }
}
