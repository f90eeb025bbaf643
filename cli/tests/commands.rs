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
