//! The commands, their output and their exit codes.

use std::io::Write;
use std::process::{Command, Stdio};

struct Outcome {
    code: i32,
    out: String,
    err: String,
}

fn regscope(arguments: &[&str], input: &[u8]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_regscope"));
    command.args(arguments).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases"));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let done = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
}

const FAR: &str = include_str!("../../tests/cases/failures/riscv64-spill-across-sp-adjust.mir");
const NO_SLOT: &str = "failures/riscv64-no-slot-offset-past-object.mir";

#[test]
fn run_reads_standard_input_in_utf_8_or_utf_16() {
    let plain = regscope(&["run", "-"], FAR.as_bytes());
    assert_eq!(plain.code, 0);
    assert!(plain.out.contains("stackSize:       8208"), "{}", plain.out);
    let wide: Vec<u8> = format!("\u{feff}{FAR}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(regscope(&["run", "-"], &wide).out, plain.out);
}

#[test]
fn a_fatal_error_exits_1_with_llcs_message_then_ours() {
    let Outcome { code, out, err } = regscope(&["run", NO_SLOT], b"");
    assert_eq!((code, out.as_str()), (1, ""));
    assert!(err.starts_with("LLVM ERROR: Error while trying to spill X11 from class GPR"), "{err}");
    assert!(err.contains("estimated at 80 bytes, under the threshold of 1024"), "{err}");
}

#[test]
fn a_result_that_outgrows_a_limit_is_said_to_be_unchecked() {
    // The emergency slot is one object too many.
    let objects: String =
        (0..regscope_engine::limits::MAX_OBJECTS).map(|id| format!("- {{id: {id}, size: 8}}\n")).collect();
    let mir =
        format!("# RUN: llc -mtriple=riscv64\nname: f\nstack:\n{objects}body: |\n  bb.0:\n    PseudoRET\n");
    let checked = regscope(&["check", "-"], mir.as_bytes());
    assert_eq!(checked.code, 2);
    assert!(
        checked.err.starts_with("<stdin>: error: in @f: its result cannot be checked: too large"),
        "{}",
        checked.err
    );
    let told = regscope(&["explain", "-"], mir.as_bytes()).out;
    assert!(told.contains("The checker cannot judge regscope's own result: too large"), "{told}");
}

#[test]
fn bad_input_exits_2() {
    let broken = regscope(&["run", "-"], FAR.replace("SD $x10", "SD $x99").as_bytes());
    assert_eq!(broken.code, 2);
    assert!(broken.err.starts_with("<stdin>:12:8: error:"), "{}", broken.err);
    assert_eq!(regscope(&["run", "no-such-file.mir"], b"").code, 2);
    assert_eq!(regscope(&["run", NO_SLOT, "--function", "absent"], b"").code, 2);
    assert_eq!(regscope(&["run", NO_SLOT, "--reserve", "x99"], b"").code, 2);
}

#[test]
fn a_declined_function_exits_3_and_the_rest_still_run() {
    let both = FAR.replace("size: 8192,", "size: 8, stack-id: scalable-vector,")
        + &FAR.replace("name: riscv64_", "name: second_");
    let Outcome { code, out, err } = regscope(&["run", "-"], both.as_bytes());
    assert_eq!((code, out.matches("name:").count()), (3, 1));
    assert!(out.contains("second_") && err.contains("scalable-vector"), "{err}");
    assert_eq!(
        regscope(&["run", "-", "--function", "second_spill_across_sp_adjust"], both.as_bytes()).code,
        0
    );
}

#[test]
fn explain_gives_decisions_and_the_diagnosis() {
    let Outcome { code, out, .. } = regscope(&["explain", NO_SLOT], b"");
    assert_eq!(code, 1);
    for words in ["an operand: `$x10`", "At: SD $x10, %stack.0, 2040", "past the end of `%stack.0`"] {
        assert!(out.contains(words), "{out}");
    }
}

#[test]
fn trace_is_versioned_json() {
    let json: serde_json::Value =
        serde_json::from_str(&regscope(&["trace", "-", "--walk", "forward"], FAR.as_bytes()).out).unwrap();
    assert_eq!(json["version"], 1);
    assert_eq!(json["functions"][0]["switches"]["scavenger"], "forward");
    assert_eq!(json["functions"][0]["steps"][0]["event"]["kind"], "start");
}

#[test]
fn link_holds_the_input_and_the_options() {
    let arguments = [
        "link",
        "-",
        "--base",
        "https://example.org/r/#old",
        "--walk",
        "forward",
        "--step",
        "9",
        "--select",
        "x5",
    ];
    let out = regscope(&arguments, FAR.as_bytes()).out;
    let link =
        regscope_engine::Link::from_fragment(out.trim().strip_prefix("https://example.org/r/#").unwrap())
            .unwrap();
    assert_eq!((link.text.as_str(), link.step, link.selected.as_deref()), (FAR, Some(9), Some("$x5")));
    assert_eq!(link.options.given().collect::<Vec<_>>(), [("walk", "forward".to_owned())]);
}

#[test]
fn a_dump_warns_of_open_assumptions_until_they_are_settled() {
    let near = ["run", "../logs/s390x.log", "--function", "near"];
    let open = regscope(&near, b"");
    assert_eq!(open.code, 0);
    assert!(open.err.contains("warning: in @near: assumed frame-pointer=`none`"), "{}", open.err);
    assert!(open.err.contains("the same as in the log's dump"), "{}", open.err);
    assert_eq!(regscope(&[&near[..], &["--quiet"]].concat(), b"").err, "");

    let settled = regscope(&[&near[..], &["--assume", "frame-pointer=all"]].concat(), b"");
    assert!(!settled.err.contains("assumed frame-pointer"), "{}", settled.err);
    assert!(settled.err.contains("after the pass the log has"), "{}", settled.err);

    let misspelt = regscope(&[&near[..], &["--assume", "frame-ponter=all"]].concat(), b"");
    assert_eq!(misspelt.code, 2);
    assert!(misspelt.err.contains("nothing named `frame-ponter`"), "{}", misspelt.err);
}

#[test]
fn list_shows_run_lines_and_assumptions() {
    let text = b"# RUN: llc -mtriple=riscv32\n# RUN: llc -mtriple=riscv64\nSW $x10, %stack.0, 0\n";
    let listed = regscope(&["list", "-", "--run-line", "2"], text).out;
    for line in [
        "RUN 2, line 2: llc -mtriple=riscv64 (in use)",
        "@fragment, line 3",
        "  stack.0=8, 8 (guessed, open)",
    ] {
        assert!(listed.contains(line), "{listed}");
    }
}

#[test]
fn check_exits_with_its_verdict() {
    const INPUT: &str = "failures/s390x-two-spills.mir";
    let output = regscope(&["run", INPUT], b"").out;
    let rows = [
        (output.clone(), 0, "sound"),
        (output.replace("= LG $r15d, ", "= LG $r15d, 1"), 1, "wrong"),
        (output.replace("= LG $r15d", "= LRVG $r15d"), 3, "unverified"),
    ];
    for (after, expected, verdict) in rows {
        let Outcome { code, out, .. } = regscope(&["check", INPUT, "-"], after.as_bytes());
        assert_eq!(code, expected, "{out}");
        assert!(out.lines().next().unwrap().ends_with(verdict), "{out}");
        let json = regscope(&["check", "--json", INPUT, "-"], after.as_bytes()).out;
        assert!(json.contains(&format!(r#""verdict":"{verdict}""#)), "{json}");
    }
    let malformed = regscope(&["check", INPUT, "-"], output.replace("$r15d", "$r99d").as_bytes());
    assert_eq!(malformed.code, 2);
    assert!(malformed.err.starts_with("<stdin>:"), "{}", malformed.err);
    let renamed =
        regscope(&["check", INPUT, "-"], output.replace("name:            ", "name: other_").as_bytes());
    assert!(renamed.code == 2 && renamed.err.starts_with("<stdin>: error"), "{}", renamed.err);
}

#[test]
fn check_says_whose_result_it_judged() {
    const LOG: &str = "../logs/riscv64.log";
    for (arguments, whose, word) in [
        (&["failures/s390x-two-spills.mir"][..], "regscope's own result", "replay"),
        (&[LOG], "the log's dump from after the pass", "log"),
        (&[LOG, LOG], "the result in ../logs/riscv64.log", "given"),
    ] {
        let Outcome { code, out, .. } = regscope(&[&["check"], arguments].concat(), b"");
        assert_eq!((code, out.lines().nth(1)), (0, Some(&*format!("  judged: {whose}"))));
        let json = regscope(&[&["check", "--json"], arguments].concat(), b"").out;
        assert!(json.contains(&format!(r#""judged":"{word}""#)), "{json}");
    }
}

#[test]
fn run_gives_caveats_and_warnings_on_standard_error() {
    let variadic = regscope(&["run", "arm/variadic.mir"], b"");
    assert!(variadic.code == 0 && variadic.err.contains("variadic or `byval`"), "{}", variadic.err);

    let old = regscope(&["run", "../logs/clang-16.mir"], b"");
    assert_eq!((old.code, old.err.matches("seems to be from LLVM 16").count()), (0, 1), "{}", old.err);

    let misspelt = FAR.replace("size: 8192", "sise: 8192");
    for (command, code) in [("run", 0), ("explain", 0), ("trace", 0), ("check", 3)] {
        let done = regscope(&[command, "-"], misspelt.as_bytes());
        assert!(done.code == code && done.err.contains(": warning: in @riscv64_"), "{command}: {}", done.err);
    }
}

#[test]
fn explain_ends_with_the_checkers_findings() {
    let out = regscope(&["explain", "failures/s390x-early-clobber.mir"], b"").out;
    assert!(out.contains("The checker finds regscope's own result wrong.\n  wrong: "), "{out}");
    let out = regscope(&["explain", "../logs/riscv64.log"], b"").out;
    assert!(out.contains("The checker finds the log's dump from after the pass sound."), "{out}");
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let text =
        include_str!("../../tests/cases/inputs/other/terminal-escapes.mir").replace("\\a", "\\a\\x9b\\n");
    let in_body = text.replace("@g,", "@\"g\u{7}\u{9b}\",");
    let broken = text.replace("LW", "LW \u{7}\u{9b}");
    for command in [&["run"][..], &["explain"], &["list"], &["check"], &["trace"], &["check", "--json"]] {
        for text in [&in_body, &broken] {
            let Outcome { out, err, .. } = regscope(&[command, &["-"]].concat(), text.as_bytes());
            let all = out + &err;
            assert!(
                all.contains("]0;T") && !all.contains(|c: char| c.is_control() && c != '\n'),
                "{command:?}: {all:?}"
            );
        }
    }
    let json = regscope(&["check", "--json", "-"], in_body.as_bytes()).out;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["function"], "f\u{1b}]0;T\u{7}\u{9b}\n");
}

#[test]
fn the_exit_code_survives_readers_that_have_left() {
    let sound = include_str!("../../tests/cases/inputs/systemz-opt-level.mir");
    let wrong = include_str!("../../tests/cases/failures/s390x-early-clobber.mir");
    // Enough to fill the buffer of standard output, and an error for standard error.
    let text = sound.repeat(500) + &sound.replace("%stack.0", "%stack.9") + wrong;
    let closed = || std::io::pipe().unwrap().1;
    let mut command = Command::new(env!("CARGO_BIN_EXE_regscope"));
    let mut child =
        command.args(["check", "-"]).stdin(Stdio::piped()).stdout(closed()).stderr(closed()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_description_of_ones_own_is_used_or_located() {
    let fork = include_str!("../../engine/machines/riscv.json").replace("PseudoRET", "ForkRET");
    let arguments = ["run", "--machine", "-", "failures/riscv64-spill-across-sp-adjust.mir"];
    let Outcome { code, err, .. } = regscope(&arguments, fork.as_bytes());
    assert!(code == 0 && err.contains("no opcode `PseudoRET`; the nearest is"), "{err}");
    let Outcome { code, out, err } = regscope(&arguments, b"{\n  \"regscopeMachine\": 1,\n  \"llvm\": x");
    assert_eq!((code, out.as_str()), (2, ""));
    assert!(err.starts_with("<stdin>:3:11: error: this machine description cannot be read"), "{err}");
}
