//! What compilers print is read, and nothing in it that matters is passed over.
//!
//! `recorded.rs` compares the instructions of `tests/cases/inputs` with llc's. This has the rest.

mod common;

use common::{SAMPLE, case, instructions, options, result, run, trace};
use regscope_engine::check::{Judged, Kind, Report, Verdict};
use regscope_engine::{ErrorKind, Module, Options, Warning, WarningKind, explain};

fn input(name: &str) -> String {
    case(&format!("inputs/{name}.mir"))
}

fn by_llc(name: &str) -> String {
    case(&format!("inputs/recorded/{name}.llvm22.mir"))
}

fn captured(name: &str) -> String {
    case(&format!("../logs/{name}"))
}

fn warnings(text: &str) -> Vec<Warning> {
    Module::read(text).unwrap().functions().next().unwrap().warnings(&Options::default())
}

fn check(before: &str, after: Option<&str>) -> Report {
    let (module, options) = (Module::read(before).unwrap(), Options::default());
    let function = module.functions().next().unwrap();
    let against = |after| function.check_against(&Module::read(after).unwrap(), &options);
    after.map_or_else(|| function.check(&options), against).unwrap()
}

#[test]
fn the_header_says_what_llcs_does() {
    for (name, words) in [
        ("call-sites", "{ bb: 0, offset: 5,"),
        ("call-sites", "{ arg: 0, reg: '$x10' }"),
        ("call-sites-offset", "{ bb: 0, offset: 5"),
        ("escaped-name", "name:            \"\\x01_x\""),
        ("amdgcn-function-liveins", "  - { reg: '$sgpr0_sgpr1_sgpr2_sgpr3' }\n"),
        ("amdgcn-function-liveins", "  - { reg: '$sgpr4' }\n"),
    ] {
        assert!(by_llc(name).contains(words), "llc, {name}: {words}");
        assert!(result(&input(name)).contains(words), "{name}: {words}");
    }
}

#[test]
fn a_call_site_is_found_by_its_blocks_number_and_printed_by_its_position() {
    let renumbered = input("call-sites").replace("bb: 0", "bb: 7").replace("bb.0", "bb.7");
    assert!(result(&renumbered).contains("{ bb: 0, offset: 5,"));
}

#[test]
fn whole_captures_run_and_are_sound() {
    for name in ["aarch64-debug.mir", "clang-16.mir", "llc-19.mir", "names.mir"] {
        for function in Module::read(captured(name)).unwrap().functions() {
            assert_eq!(function.check(&Options::default()).unwrap().verdict, Verdict::Sound, "{name}");
        }
    }
    assert_eq!(check(&captured("llc-19.mir"), Some(&captured("llc-19-after.mir"))).verdict, Verdict::Sound);
}

#[test]
fn names_that_llc_cannot_read_are_left_out() {
    let out = result(&captured("names.mir"));
    assert!(out.contains("\n  bb.1:\n") && !out.contains("%stack.0.a"), "{out}");
}

#[test]
fn llvm_23s_spellings_mean_what_llvm_22s_do() {
    let triple = input("amdgcn-plain").replace(
        "amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=prologepilog",
        "amdgpu9.00-amd-amdhsa -run-pass=prolog-epilog",
    );
    assert_eq!(instructions(&result(&triple)), instructions(&by_llc("amdgcn-plain")));
    for (architecture, name) in
        [("amdgpu9.0a", "gfx90a"), ("amdgpu10.3", "gfx10-3-generic"), ("amdgpu8", "gfx801")]
    {
        assert_eq!(trace(&triple.replace("amdgpu9.00", architecture), &Options::default()).target, name);
    }

    let policy = input("frame-pointer-flag")
        .replace(" -frame-pointer=all", "")
        .replace("\nstack:", "\nframeInfo:\n  framePointerPolicy: all\nstack:");
    assert_eq!(instructions(&result(&policy)), instructions(&by_llc("frame-pointer-flag")));

    let out = result(&input("other/llvm23-syntax"));
    assert!(
        out.contains("= lr-split COPY")
            && out.contains("&nop, sideeffect attdialect, regdef:GPRNoX0, def $x10")
    );
}

#[test]
fn only_a_function_whose_callers_are_all_known_skips_its_saves() {
    let text = input("amdgcn-ipra");
    let with_user = |user: &str| text.replace("  }\n", &format!("  }}\n  {user}\n"));
    let with_caller = |call: &str| with_user(&format!("define void @g() {{\n    {call}\n    ret void\n  }}"));
    // The audit suites try each of these against llc.
    for (text, saves) in [
        (with_caller("call void @f()"), false),
        (with_user("@text = global [2 x i8] c\"@f\" ; @f"), false),
        (with_caller("tail call void @f()"), true),
        (with_caller("call void @f(i16 1)"), true),
        (with_caller("store ptr @f, ptr null"), true),
        (with_user("@table = global ptr @f"), true),
        (text.replace("internal ", ""), true),
        (text.replace(" norecurse", ""), true),
        (text.replace("-mcpu", "-enable-ipra=0 -mcpu"), true),
    ] {
        assert_eq!(result(&text).contains("BUFFER_STORE"), saves, "{text}");
    }
    let unsaved = by_llc("amdgcn-ipra");
    assert_eq!(check(&text, Some(&unsaved)).verdict, Verdict::Sound);
    assert_eq!(check(&text.replace("internal ", ""), Some(&unsaved)).verdict, Verdict::Wrong);
}

#[test]
fn what_is_not_modelled_is_declined_by_name() {
    let with_key = |key: &str| SAMPLE.replace("stack:\n", &format!("{key}\nstack:\n"));
    let streaming = "machineFunctionInfo: { hasStreamingModeChanges: true }\nbody:";
    for (text, name) in [
        (input("other/funclet-entry"), "ehfunclet-entry"),
        (with_key("hasEHFunclets: true"), "hasEHFunclets"),
        (with_key("hasWinCFI: yes"), "hasWinCFI"),
        (SAMPLE.replace("bb.0:", "bb.0 (of-a-fork):"), "of-a-fork"),
        (SAMPLE.replace("SW ", "of-a-fork SW "), "of-a-fork"),
        (SAMPLE.replace("name: f", "name: ''"), "only a number"),
        (input("aarch64-signing-flag").replace("body:", streaming), "streaming mode"),
        (input("amdgcn-plain").replace("$vgpr3", "$vgpr300"), "$vgpr300"),
    ] {
        let error = run(&text, &Options::default()).unwrap_err();
        assert!(error.kind == ErrorKind::Unsupported && error.message.contains(name), "{name}: {error}");
    }
}

#[test]
fn a_stray_key_is_located_and_takes_away_every_claim() {
    let gpu = input("amdgcn-plain");
    for (text, place, words) in [
        (
            SAMPLE.replace("size:", "sise:"),
            (5, 14),
            "no key `sise` under `stack`, so it is ignored; the nearest is `size`",
        ),
        (SAMPLE.replace("stack:\n", "hasCalls: true\nstack:\n"), (4, 1), "it belongs under `frameInfo`"),
        (SAMPLE.replace("size: 4", "size: 4, size: 3000"), (5, 23), "`size` is given twice"),
        (SAMPLE.replace("\n...", "\nname2: g\n..."), (11, 1), "the nearest is `name`"),
        (gpu.replace("  frameOff", "  isEntryFuntion: true\n  frameOff"), (10, 3), "is `isEntryFunction`"),
    ] {
        let [warning] = &warnings(&text)[..] else { panic!("{words}: {:?}", warnings(&text)) };
        assert_eq!(
            (warning.kind, warning.location.map(|at| (at.line, at.column))),
            (WarningKind::StrayKey, Some(place))
        );
        assert!(warning.message.contains(words), "{}", warning.message);

        let trace = trace(&text, &Options::default());
        assert!(trace.outcome.is_ok() && !explain::transcript(&trace, false).contains("as in LLVM"));
        let report = check(&text, None);
        assert_eq!((report.verdict, report.findings[0].kind), (Verdict::Unverified, Kind::StrayKey));
    }
    let output = result(SAMPLE).replace("stackSize", "stackSise: 1\n  stackSize");
    assert!(check(SAMPLE, Some(&output)).findings[0].message.starts_with("In the output, line"));
    assert!(warnings(&SAMPLE.replace("stack:\n", "stak:\n"))[0].message.contains("`stack`"));
}

#[test]
fn another_release_is_named() {
    let (old, current) = (captured("clang-16.mir"), captured("aarch64-debug.mir"));
    let log = captured("riscv64.log");
    for (text, expected) in [
        (old.clone(), Some("LLVM 16 (it has `clang version 16.0.6`)")),
        (old.replace("clang version", "a front end"), Some("LLVM 16 (so its YAML keys suggest)")),
        (captured("llc-19.mir"), Some("LLVM 19")),
        (input("other/llvm23-syntax"), Some("LLVM 23")),
        (log.replace("(prologepilog)", "(prolog-epilog)"), Some("LLVM 23")),
        (format!("{log}\nUbuntu clang version 18.1.3\n"), Some("LLVM 18")),
        // llc 22 printed it, whoever made the IR.
        (current.replace("clang version 22", "clang version 16"), None),
        (format!("# Fixed in clang version 16.\n{SAMPLE}"), None),
        (current, None),
        (log, None),
        (case("amdgpu/llvm10-call.mir"), None),
    ] {
        let messages: Vec<String> = warnings(&text).into_iter().map(|warning| warning.message).collect();
        assert_eq!(messages.len(), usize::from(expected.is_some()), "{expected:?}: {messages:?}");
        assert!(
            messages.iter().all(|text| text.contains(expected.unwrap()) && text.contains("is LLVM 22's")),
            "{messages:?}"
        );
    }
}

#[test]
fn a_logs_own_result_is_the_one_judged() {
    let log = captured("riscv64.log");
    let damaged = log.replacen("$x1 = frame-destroy LD $x2, ", "$x1 = frame-destroy LD $x2, -", 1);
    for (text, verdict) in [(&log, Verdict::Sound), (&damaged, Verdict::Wrong)] {
        let (alone, twice) = (check(text, None), check(text, Some(text)));
        assert_eq!(
            [(alone.verdict, alone.judged), (twice.verdict, twice.judged)],
            [(verdict, Judged::Log), (verdict, Judged::Given)]
        );
    }
    let module = Module::read(damaged).unwrap();
    let function = module.functions().next().unwrap();
    let what_if = function.check(&options(|options| options.what_if.reserve = vec!["x31".into()])).unwrap();
    assert_eq!((what_if.verdict, what_if.judged), (Verdict::Sound, Judged::Replay));

    let before = Module::read(log.split("# *** IR Dump After").next().unwrap()).unwrap();
    let error = function.check_against(&before, &Options::default()).unwrap_err();
    assert!(error.in_output && error.message.contains("before the pass"), "{error}");
}

#[test]
fn a_guess_does_not_make_a_logs_result_wrong() {
    let dump = |side: &str, code: &str| {
        format!(
            "# *** IR Dump {side} Prologue/Epilogue Insertion & Frame Finalization (prologepilog) ***:\n\
             # Machine code for function f: NoVRegs, TracksLiveness\n\nbb.0:\n{code}  SI_RETURN\n\n\
             # End machine code for function f.\n\n"
        )
    };
    let write = "  $vgpr40 = V_MOV_B32_e32 1, implicit $exec\n";
    let report = check(&(dump("Before", write) + &dump("After", write)), None);
    assert_eq!((report.verdict, report.findings[0].kind), (Verdict::Unverified, Kind::OpenAssumption));
    assert!(report.findings[0].message.contains("`known-callers=yes`"), "{report:?}");
}

#[test]
fn ir_from_an_unoptimised_compile_has_a_caveat_until_a_level_is_given() {
    let text = input("systemz-opt-level")
        .replace("---\n", "--- |\n  define void @f() noinline optnone { ret void }\n...\n---\n");
    let caveats = |text: &str| trace(text, &Options::default()).caveats;
    assert!(caveats(&text.replace(" -O=0", ""))[0].contains("optimisation level"));
    assert_eq!((caveats(&text), caveats(&text.replace("-O=0", "-O2"))), (vec![], vec![]));
}
