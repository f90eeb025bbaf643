//! The checker's verdicts on known faults, its warnings, and what it refuses to vouch for.

mod common;

use common::{all_cases, case, cases_dir, forward, options, run};
use regscope_engine::check::{Finding, Kind, Report, Severity, Side, Verdict};
use regscope_engine::{Direction, Module, Options};

fn check(mir: &str, options: &Options) -> Report {
    Module::read(mir).unwrap().functions().next().unwrap().check(options).unwrap()
}

fn check_against(before: &str, after: &str) -> Report {
    let (before, after) = (Module::read(before).unwrap(), Module::read(after).unwrap());
    before.functions().next().unwrap().check_against(&after, &Options::default()).unwrap()
}

/// Each finding of one severity, as its kind and register.
fn found(report: &Report, severity: Severity) -> Vec<(Kind, &str)> {
    let chosen = report.findings.iter().filter(|finding| finding.severity == severity);
    chosen.map(|finding| (finding.kind, finding.register.as_deref().unwrap_or_default())).collect()
}

/// The finding that makes a verdict wrong on account of `register`.
#[track_caller]
fn fault<'a>(report: &'a Report, kind: Kind, register: &str) -> &'a Finding {
    assert_eq!(report.verdict, Verdict::Wrong, "{:#?}", report.findings);
    let is_it = |finding: &&Finding| finding.kind == kind && finding.register.as_deref() == Some(register);
    report.findings.iter().find(is_it).unwrap_or_else(|| panic!("{:#?}", report.findings))
}

#[track_caller]
fn assert_links(finding: &Finding, writer: &str, reader: &str) {
    assert!(finding.writer.as_ref().unwrap().text.contains(writer), "{finding:#?}");
    assert!(finding.reader.as_ref().unwrap().text.contains(reader), "{finding:#?}");
}

#[test]
fn scc_is_overwritten_under_the_instruction_that_reads_it() {
    let report = check(&case("failures/amdgcn-scc-read-by-user.mir"), &Options::default());
    assert_links(fault(&report, Kind::Overwritten, "$scc"), "S_LSHR_B32", "S_CSELECT_B32");
}

#[test]
fn an_address_is_put_in_an_early_clobber_result() {
    let report = check(&case("failures/s390x-early-clobber.mir"), &Options::default());
    assert_links(fault(&report, Kind::EarlyClobber, "$r1d"), "$r1d = ", "INLINEASM");
}

#[test]
fn sp_moves_between_an_emergency_store_and_its_reload() {
    let report = check(&case("failures/riscv64-spill-across-sp-adjust.mir"), &Options::default());
    assert_links(fault(&report, Kind::Overwritten, "$x11"), "$x11 = ", "PseudoRET");
}

#[test]
fn only_the_forward_walk_believes_a_stale_kill() {
    let mir = case("failures/amdgcn-stale-kill.mir");
    assert_links(fault(&check(&mir, &forward()), Kind::Overwritten, "$vgpr0"), "V_LSHRREV", "S_SETPC_B64");
    let backward = check(&mir, &Options::default());
    assert_eq!(backward.verdict, Verdict::Sound);
    assert_eq!(found(&backward, Severity::Warning), [(Kind::StaleFlag, "$vgpr0")]);
    assert_links(&backward.findings[0], "S_NOP", "S_SETPC_B64");
    assert_eq!(backward.findings[0].writer.as_ref().unwrap().side, Side::Input);
}

#[test]
fn a_missing_kill_is_a_warning_where_it_costs_a_spill_or_on_request() {
    let mir = case("failures/amdgcn-missing-kill.mir");
    assert_eq!(check(&mir, &Options::default()).findings, []);
    for options in [forward(), options(|options| options.warns_of_all = true)] {
        let report = check(&mir, &options);
        assert_eq!(report.verdict, Verdict::Sound);
        assert_eq!(found(&report, Severity::Warning), [(Kind::MissingKill, "$vgpr0")]);
    }
}

fn nested_spill(release: u32) -> Report {
    let after = case(&format!("patches/recorded/exclude-scavenged.llvm{release}.mir"));
    check_against(&case("patches/exclude-scavenged.mir"), &after)
}

#[test]
fn llvm_14_overwrites_scc_to_reach_a_far_slot() {
    assert_eq!(found(&nested_spill(14), Severity::Wrong), [(Kind::Overwritten, "$scc")]);
}

#[test]
fn later_releases_lose_only_the_lanes_of_the_second_register() {
    for release in [15, 22] {
        let report = nested_spill(release);
        let faults = found(&report, Severity::Wrong);
        assert!(faults.iter().all(|&fault| fault == (Kind::LostLanes, "$vgpr1")), "{faults:?}");
        assert!(fault(&report, Kind::LostLanes, "$vgpr1").message.contains("EXEC is 1"));
        assert!(report.findings[0].message.ends_with("every scalar register and flag survives."));
    }
}

#[test]
fn a_register_that_is_scavenged_twice_loses_the_spilled_value() {
    let off = options(|options| {
        (options.walk, options.exclude_scavenged) = (Some(Direction::Forward), Some(false));
    });
    let report = check(&case("patches/exclude-scavenged.mir"), &off);
    assert_links(fault(&report, Kind::Overwritten, "$sgpr10"), "$vgpr0 = V_MOV_B32", "S_SETPC_B64");
    let on = check(&case("patches/exclude-scavenged.mir"), &forward());
    assert!(found(&on, Severity::Wrong).iter().all(|fault| fault.0 == Kind::LostLanes), "{:#?}", on.findings);
}

#[test]
fn a_tuple_may_not_contain_a_reserved_register() {
    let mir = case("patches/reserve-super-regs.mir");
    assert_eq!(check(&mir, &Options::default()).verdict, Verdict::Sound);
    let report = check(&mir, &options(|options| options.reserve_super_regs = Some(false)));
    assert!(fault(&report, Kind::ForbiddenRegister, "$t0_xy").message.contains("$t0_x`"));
}

#[test]
fn one_emergency_slot_makes_a_fatal_run_sound() {
    let mir = case("failures/riscv64-no-slot-offset-past-object.mir");
    let report = check(&mir, &options(|options| options.what_if.emergency_slots = Some(1)));
    assert_eq!(report.verdict, Verdict::Sound, "{:#?}", report.findings);
}

#[test]
fn recordings_of_llvm_22_are_sound_unless_their_case_says_otherwise() {
    let mut faults = Vec::new();
    // Tests above look into the one that is left out.
    for path in all_cases().iter().filter(|path| !path.contains("exclude-scavenged")) {
        let marks = [("# WRONG CODE", Verdict::Wrong), ("# UNVERIFIED", Verdict::Unverified)];
        let marked = marks.into_iter().find(|(mark, _)| case(path).contains(mark));
        let expected = marked.map_or(Verdict::Sound, |(_, verdict)| verdict);
        let recording = path.replace('/', "/recorded/").replace(".mir", ".llvm22.mir");
        let Ok(after) = std::fs::read_to_string(cases_dir().join(recording)) else { continue };
        let (before, after) = (Module::read(case(path)).unwrap(), Module::read(after).unwrap());
        for input in before.functions() {
            let report = input.check_against(&after, &Options::default()).unwrap();
            if report.verdict != expected {
                faults.push(format!("{path} @{}: {:?}", input.name(), report.findings.first()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// `$x10` is live round a loop that also stores far from SP.
const LOOP: &str = "# RUN: llc -mtriple=riscv32
name: f
tracksRegLiveness: true
stack:
  - { id: 0, size: 4, alignment: 4 }
  - { id: 1, size: 8000, alignment: 4 }
body: |
  bb.0:
    liveins: $x10, $x12
  bb.1:
    liveins: $x10, $x12
    $x12 = ADD $x12, $x10
    SW $x12, %stack.0, 0
    BNE $x12, $x0, %bb.1
  bb.2:
    PseudoRET
";

/// The verdict on `LOOP`'s result with each `from` turned into `to`.
fn tampered(from: &str, to: &str) -> Report {
    let result = run(LOOP, &Options::default()).unwrap();
    assert!(result.contains(from), "{result}");
    check_against(LOOP, &result.replace(from, to))
}

#[test]
fn a_loss_is_followed_round_a_loop() {
    assert_links(fault(&tampered("$x11", "$x10"), Kind::Overwritten, "$x10"), "$x10 = ", "ADD $x12, $x10");
}

#[test]
fn a_missing_live_in_is_a_warning_and_not_believed() {
    let report = check(
        &LOOP.replace("bb.1:\n    liveins: $x10, $x12", "bb.1:\n    liveins: $x12"),
        &Options::default(),
    );
    fault(&report, Kind::Overwritten, "$x10");
    assert_eq!(found(&report, Severity::Warning), [(Kind::MissingLiveIn, "$x10")]);
}

#[test]
fn each_rule_has_its_own_kind_of_finding() {
    let rows = [
        ("$x11, -180", "$x11, -184", Kind::WrongAddress),
        ("$x11, -180", "$x11, -4276", Kind::OutOfRange),
        ("$x11", "$x4", Kind::ForbiddenRegister),
        ("$x11", "$x18", Kind::NotPreserved),
        ("PseudoRET", "$x2 = ADDI $x2, 16\n    PseudoRET", Kind::StackPointer),
        ("BNE", "SW $x10, $x2, 100\n    BNE", Kind::StrayStore),
        ("offset: -8004", "offset: -8000", Kind::Layout),
    ];
    for (from, to, kind) in rows {
        let report = tampered(from, to);
        assert!(
            found(&report, Severity::Wrong).iter().any(|fault| fault.0 == kind),
            "{to}: {:#?}",
            report.findings
        );
    }
}

#[test]
fn what_is_not_understood_is_never_sound() {
    let unknown = tampered("BNE", "$x5 = DIV $x5, $x5\n    BNE");
    assert_eq!((unknown.verdict, unknown.findings[0].kind), (Verdict::Unverified, Kind::UnknownInstruction));
    let missing = tampered("$x12 = ADD $x12, $x10", "");
    assert_eq!(missing.verdict, Verdict::Unverified);
    assert!(found(&missing, Severity::Unverified).contains(&(Kind::Unmatched, "")));
}

#[test]
fn a_report_survives_json() {
    let report = tampered("$x11", "$x10");
    assert_eq!(serde_json::from_str::<Report>(&serde_json::to_string(&report).unwrap()).unwrap(), report);
}

#[test]
fn a_replacement_may_write_the_reserved_register_that_the_input_writes() {
    let mir = LOOP.replace("SW $x12, %stack.0, 0", "$x4 = ADDI %stack.0, 0");
    assert_eq!(check(&mir, &Options::default()).verdict, Verdict::Sound);
}

/// The far spill takes the first SGPR that `live_ins` leave free.
fn partly_defined(live_ins: &str, read: &str) -> Report {
    let mir = format!(
        "# RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
name: f
tracksRegLiveness: true
stack:
  - {{ id: 0, size: 8000, alignment: 4 }}
  - {{ id: 1, size: 4, alignment: 4 }}
machineFunctionInfo: {{ stackPtrOffsetReg: '$sgpr32', frameOffsetReg: '$sgpr33' }}
body: |
  bb.0:
    liveins: $vgpr0, $sgpr1
    SI_SPILL_V32_SAVE $vgpr0, %stack.1, $sgpr32, 0, implicit $exec :: (store (s32) into %stack.1, addrspace 5)
  bb.1:
    liveins: {live_ins}
    S_NOP 0, implicit {read}
    SI_RETURN
"
    );
    check(&mir, &Options::default())
}

#[test]
fn the_undefined_part_of_a_tuple_is_no_alarm() {
    let masked = "$sgpr0_sgpr1:0x000000000000000C";
    for (live_ins, read) in [("$sgpr1", "$sgpr0_sgpr1"), (masked, "$sgpr0")] {
        let report = partly_defined(live_ins, read);
        assert_eq!(report.verdict, Verdict::Unverified, "{:#?}", report.findings);
        assert_eq!(found(&report, Severity::Unverified), [(Kind::Overwritten, "$sgpr0")]);
    }
    assert_eq!(partly_defined("$sgpr0_sgpr1", "$sgpr0_sgpr1").verdict, Verdict::Sound);
    fault(&partly_defined("$sgpr1", "$sgpr0"), Kind::Overwritten, "$sgpr0");
}
