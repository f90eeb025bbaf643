//! Real miscompiles and damaged outputs, each of which the checker must catch for the reason in its header.

mod common;

use common::{case, cases_dir, options};
use regscope_engine::check::{Kind, Report, Rule, Severity, Verdict};
use regscope_engine::{Machine, Module, Options};

/// Each case, with the kind of its first finding and some of that finding's words.
const FAULTS: &[(&str, Kind, &str)] = &[
    ("aarch64-preserve-all-stp", Kind::OutOfRange, "has 64 where its encoding holds only -64 to 63"),
    ("aarch64-probe-clobbers-flags", Kind::Overwritten, "overwrites `$nzcv`"),
    ("aarch64-sve-offset-remainder", Kind::WrongAddress, "2 bytes times vscale too low"),
    ("aarch64-windows-preserve-all", Kind::StrayStore, "writes into `%stack.0.copy`"),
    ("amdgcn-add-folds-to-copy", Kind::OutOfRange, "copies a number"),
    ("amdgcn-alloca-epilogue", Kind::StackPointer, "is not where the caller left it"),
    ("amdgcn-two-literals", Kind::OutOfRange, "two literals"),
    ("arm-call-frame-leak", Kind::StackPointer, "drifts further with each trip"),
    ("constant-pool", Kind::ChangedTable, "`%const.0` is `double 1.0`"),
    ("mips-ipra-return-address", Kind::NotPreserved, "`$ra` no longer holds the caller's address"),
    ("mips64-float-cfi", Kind::Unwind, "`$d25_64` at CFA -4"),
    ("pac-auth-dropped", Kind::WrongReturn, "is signed"),
    ("pop-lr-not-pc", Kind::WrongReturn, "does not write PC"),
    ("ppc32-condition-field-cfi", Kind::Unwind, "`$cr3`"),
    ("ppc32-realign-setjmp", Kind::StackPointer, "depends on the alignment"),
    ("probes-dropped", Kind::Unprobed, "8192 bytes below the last probe"),
    ("restore-below-sp", Kind::StackPointer, "8 bytes below SP"),
    ("riscv32-zcmp-fp-offset", Kind::StrayStore, "writes into `%stack.0.a`"),
    ("riscv32-zcmp-varargs", Kind::StrayStore, "arguments that came in registers"),
    ("riscv32-zcmp-vector-slot", Kind::Layout, "can overlap"),
    ("riscv64-landing-pad-sp", Kind::StackPointer, "off by -32"),
    ("riscv64-probe-clobbers-t1", Kind::Overwritten, "overwrites `$x6`"),
    ("riscv64-probe-loop-cfi", Kind::Unwind, "2032 bytes too low"),
    ("riscv64-vector-probe-gap", Kind::Unprobed, "7104 bytes"),
    ("sp-misaligned-at-call", Kind::StackPointer, "is not aligned"),
    ("thumbv4t-low-mov", Kind::OutOfRange, "ARMv6"),
    ("thumbv6m-call-frame-cfi", Kind::Unwind, "1488 bytes too low"),
    ("thumbv6m-frame-chain-lr", Kind::Overwritten, "overwrites `$lr`"),
    ("thumbv7-unsaved-r7", Kind::NotPreserved, "`$r7`"),
    ("x86-64-far-index", Kind::WrongAddress, "`%stack.0.table`"),
    ("x86-64-interrupt-probe", Kind::WrongAddress, "72 bytes too high"),
    ("x86-64-probe-huge-frame", Kind::OutOfRange, "2999996416"),
    ("xtensa-realigned-argument", Kind::WrongAddress, "`%fixed-stack.0`"),
    ("xtensa-save-cfi", Kind::Unwind, "`$a0` at CFA -4"),
];

fn sides(name: &str) -> [String; 2] {
    let is_dump = cases_dir().join(format!("../miscompiles/{name}.before.log")).exists();
    ["before", "after"]
        .map(|side| case(&format!("../miscompiles/{name}.{side}.{}", if is_dump { "log" } else { "mir" })))
}

/// The report on the function that has the most findings.
fn judge(sides: [String; 2], options: &Options) -> Report {
    let [before, after] = sides.map(|text| Module::read(text).unwrap());
    let reports = before.functions().map(|function| function.check_against(&after, options).unwrap());
    reports.max_by_key(|report| report.findings.len()).unwrap()
}

fn check(name: &str) -> Report {
    let dumped = options(|options| {
        (options.triple, options.features) = (Some("riscv32".into()), Some("+zcmp".into()))
    });
    let sides = sides(name);
    let options = if sides[0].contains("IR Dump") { dumped } else { Options::default() };
    judge(sides, &options)
}

/// The report once `from` has become `to` in the output.
fn damaged(name: &str, from: &str, to: &str) -> Report {
    let [before, after] = sides(name);
    assert!(after.contains(from), "{name} has no {from}");
    judge([before, after.replacen(from, to, 1)], &Options::default())
}

#[track_caller]
fn assert_first(report: &Report, severity: Severity, kind: Kind, words: &str) {
    let first =
        report.findings.first().map(|first| (first.severity, first.kind, first.message.contains(words)));
    assert_eq!(first, Some((severity, kind, true)), "{words}: {:#?}", report.findings);
}

#[test]
fn each_fault_is_wrong_for_its_own_reason() {
    for &(name, kind, words) in FAULTS {
        assert_first(&check(name), Severity::Wrong, kind, words);
    }
}

#[test]
fn what_harms_only_between_calls_or_after_an_exception_is_a_caution() {
    assert_first(&check("riscv64-cfi-two-step"), Severity::Caution, Kind::Unwind, "2048 bytes too low");
    assert_first(&check("riscv64-landing-pad-leak"), Severity::Caution, Kind::StackPointer, "16 bytes lower");
}

#[test]
fn correct_output_of_any_release_is_sound() {
    let files =
        cases_dir().join("../miscompiles").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let fixed =
        files.filter_map(|file| Some(format!("{}.fixed", file.to_str()?.strip_suffix(".fixed.after.mir")?)));
    let names: Vec<String> =
        fixed.chain(["riscv32-zcmp-llvm17-correct".into(), "riscv64-llvm14-default-abi".into()]).collect();
    assert!(names.len() > 10);
    for name in names {
        let report = check(&name);
        assert_eq!(report.verdict, Verdict::Sound, "{name}: {:#?}", report.findings);
    }
}

#[test]
fn the_cfi_must_be_true_at_a_call() {
    let name = "riscv64-landing-pad-sp.fixed";
    assert_first(
        &damaged(name, "def_cfa $x8, 0", "def_cfa $x8, 16"),
        Severity::Wrong,
        Kind::Unwind,
        "16 bytes too high",
    );
    assert_first(
        &damaged(name, "offset $x1, -8", "offset $x1, -16"),
        Severity::Wrong,
        Kind::Unwind,
        "`$x1` at CFA -16",
    );
}

#[test]
fn a_loop_of_probes_must_reach_its_bound() {
    let report = damaged("x86-64-probe-huge-frame.fixed", "SUB64ri32 $rsp, 4096", "SUB64ri32 $rsp, 4088");
    assert_first(&report, Severity::Wrong, Kind::StackPointer, "never does");
}

#[test]
fn what_is_left_out_is_said() {
    let rules = |report: Report| Vec::from_iter(report.skipped.iter().map(|skipped| skipped.rule));
    assert_eq!(rules(check("riscv32-zcmp-vector-slot")), [Rule::Unwinding]);
    assert_eq!(rules(check("riscv64-landing-pad-sp.fixed")), []);
}

const GUARDED: &str = "# RUN: llc -mtriple=riscv64
name: f
frameInfo: { stackProtector: '%stack.0', isFrameAddressTaken: true }
stack:
  - { id: 0, size: 8, alignment: 8 }
  - { id: 1, size: 8, alignment: 8 }
jumpTable: { kind: custom32, entries: [{ id: 0, blocks: ['%bb.1', '%bb.2'] }] }
body: |
  bb.0:
    successors: %bb.1, %bb.2
    $x10 = COPY $x8
    PseudoBRIND $x11, 0
  bb.1:
    PseudoRET implicit $x10
  bb.2:
    PseudoRET
";

#[test]
fn the_protector_the_frame_pointer_and_the_jump_table_are_held_in_place() {
    let result = common::result(GUARDED);
    let changed = |from: &str, to: &str| {
        assert!(result.contains(from), "{result}");
        judge([GUARDED.into(), result.replacen(from, to, 1)], &Options::default())
    };
    assert_eq!(changed("bb.0", "bb.0").verdict, Verdict::Sound);
    assert_first(
        &changed("offset: -24", "offset: -40"),
        Severity::Wrong,
        Kind::Layout,
        "above the protector",
    );
    assert_first(&changed("'%bb.2'", "'%bb.1'"), Severity::Wrong, Kind::ChangedTable, "other blocks");
    let unset = changed("$x8 = frame-setup ADDI $x2", "$x5 = frame-setup ADDI $x2");
    assert_first(&unset, Severity::Wrong, Kind::WrongAddress, "reads the frame pointer");
}

/// The PowerPC example, as if it were for a machine that regscope has never heard of.
fn on_own_machine(semantics: &str, from: &str, to: &str) -> Report {
    let texts = [
        include_str!("../../web/examples/powerpc.mir"),
        include_str!("../../web/examples/powerpc.after.mir"),
    ];
    let [before, after] = texts.map(|text| text.replace("powerpc64le-linux-gnu", "mine64"));
    let machine =
        Machine::read(include_str!("../machines/powerpc.json")).unwrap().with_semantics(semantics).unwrap();
    judge([before, after.replace(from, to)], &options(|options| options.machine = Some(machine)))
}

#[test]
fn a_few_lines_give_a_new_machine_its_meaning() {
    let semantics = "\u{feff}chain 8\r
        LIS8: $0 = s16($1) << 16\r
        ORI8: $0 = $1 | $2; $2 in 0..65535
        STD STDX: [$1 + $2]:8 = $0
        LD: $0 = [$1 + $2]:8  # the chain
        STDUX: [$2 + $3]:8 = $1; $0 = $2 + $3";
    assert_eq!(on_own_machine(semantics, "", "").findings, []);
    assert_first(
        &on_own_machine(semantics, "40040", "40032"),
        Severity::Wrong,
        Kind::WrongAddress,
        "8 bytes too low",
    );
}

#[test]
fn with_no_semantics_operands_and_layout_still_tell() {
    assert_eq!(on_own_machine("", "", "").verdict, Verdict::Unverified);
    assert_first(
        &on_own_machine("", "$x11", "$x10"),
        Severity::Wrong,
        Kind::Overwritten,
        "overwrites `$x10`",
    );
    assert_first(
        &on_own_machine("", "offset: -8,", "offset: -16,"),
        Severity::Wrong,
        Kind::Layout,
        "overlap",
    );
}

#[test]
fn bad_semantics_get_their_line() {
    let machine = Machine::read(include_str!("../machines/xtensa.json")).unwrap();
    for (text, words) in [
        ("\nADD: $0 = $1 +", "expected a value"),
        ("\nred-zone many", "one number"),
        ("\nlinks a0", "no rule"),
    ] {
        let error = machine.with_semantics(text).unwrap_err();
        assert_eq!((error.location.unwrap().line, error.message.contains(words)), (2, true), "{error:?}");
    }
}

#[test]
fn a_log_of_a_target_with_no_replay_is_judged() {
    for name in ["powerpc64le", "x86_64-both"] {
        let module = Module::read(common::log(name)).unwrap();
        for function in module.functions() {
            let report = function.check(&Options::default()).unwrap();
            assert_eq!(report.verdict, Verdict::Sound, "{name} @{}: {:#?}", function.name(), report.findings);
        }
    }
}
