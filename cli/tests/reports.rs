//! `reduce`, `frame` and `lesson`, and what needs no compiler of `scan`. tests/conformance/scans has the rest.

use std::process::{Command, Output};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn regscope(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_regscope"));
    command.args(arguments).current_dir(ROOT).env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE");
    command
}

fn said(command: &mut Command) -> (i32, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    (status.code().unwrap(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

fn saved(folder: &tempfile::TempDir, name: &str, text: &str) -> String {
    std::fs::write(folder.path().join(name), text).unwrap();
    folder.path().join(name).display().to_string()
}

#[test]
fn a_reduced_test_is_short_and_keeps_its_fault() {
    let folder = tempfile::tempdir().unwrap();
    for (file, fault) in [
        ("tests/cases/failures/riscv64-no-slot-offset-past-object.mir", "Cannot scavenge register"),
        ("tests/miscompiles/riscv64-probe-clobbers-t1.before.mir", "overwrites `$x6`"),
    ] {
        let (code, test) = said(&mut regscope(&["reduce", file]));
        assert!(code == 0 && test.starts_with("# RUN: llc ") && test.lines().count() <= 20, "{test}");
        let (code, again) = said(&mut regscope(&["check", &saved(&folder, "test.mir", &test)]));
        assert!(code == 1 && again.contains(fault), "{again}");
    }
    let (code, text) = said(&mut regscope(&["reduce", "web/examples/riscv-free.mir"]));
    assert!(code == 2 && text.contains("nothing to reduce"), "{text}");
}

#[test]
fn a_frame_is_listed_by_variable_and_adds_up() {
    let (_, text) = said(&mut regscope(&["frame", "tests/logs/aarch64-relay.mir"]));
    assert!(text.starts_with("@relay: 2144 bytes = 2108 variables + 32 saves + 4 padding"), "{text}");
    assert!(text.contains("700  variables        plain (relay.c:5, in stage inlined at line 13)"), "{text}");
    let (_, text) = said(&mut regscope(&[
        "frame",
        "web/examples/x86-64.mir",
        "--after",
        "web/examples/x86-64.after.mir",
    ]));
    assert!(text.contains("4024 bytes = 4008 variables + 8 saves + 8 padding"), "{text}");
    let (_, text) = said(&mut regscope(&[
        "frame",
        "web/examples/riscv-spill.mir",
        "--against",
        "web/examples/riscv-free.mir",
    ]));
    assert!(text.contains("3008    3024     +16  in all"), "{text}");
}

#[test]
fn a_lesson_is_checked_at_its_lines() {
    let (folder, file) = (tempfile::tempdir().unwrap(), "web/lessons/miscompile.yaml");
    let (code, text) = said(&mut regscope(&["lesson", file]));
    assert!(code == 0 && text.contains("the answer: `$x6 = SUB"), "{text}");
    let lesson =
        std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap().replace("size: 40000", "size: 40");
    let (code, text) = said(&mut regscope(&["lesson", &saved(&folder, "sound.yaml", &lesson)]));
    let line = lesson.lines().position(|line| line.contains("at: end")).unwrap() + 1;
    assert!(code == 2 && text.contains(&format!(":{line}:9: error: the question has no answer")), "{text}");
}

#[test]
fn scan_says_what_to_do_with_what_it_cannot_run() {
    let (code, text) = said(&mut regscope(&["scan", "--", "make", "all"]));
    assert!(code == 3 && text.contains("compile_commands.json"), "{text}");
    let (code, text) = said(&mut regscope(&["scan", "Cargo.toml"]));
    assert!(code == 2 && text.contains("not a compilation database"), "{text}");
}

#[test]
fn colour_changes_no_word() {
    let check = || regscope(&["check", "web/examples/s390x-early-clobber.mir"]);
    let (plain, coloured) = (said(&mut check()).1, said(check().env("CLICOLOR_FORCE", "1")).1);
    assert!(coloured.contains("\x1b[31mwrong") && !plain.contains('\x1b'), "{coloured}");
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert_eq!(said(check().env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")).1, plain);
    assert!(said(&mut regscope(&["completions", "bash"])).1.contains("--against"));
}
