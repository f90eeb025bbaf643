//! Text from reviews and chats, lit tests, fragments and the wrong thing.

mod common;

use common::{SAMPLE, assumption, case, instructions, options, result, run};
use regscope_engine::{Basis, ErrorKind, Form, Module, Options};

fn prefixed(prefix: &str, text: &str) -> String {
    text.lines().map(|line| format!("{}\n", format!("{prefix}{line}").trim_end())).collect()
}

fn wrappings(text: &str) -> Vec<String> {
    let unended = text.trim_end_matches("...\n");
    let other_file = "--- a/lib/A.cpp\n+++ b/lib/A.cpp\n@@ -5,2 +5,3 @@\n name: x\n+int a;\n";
    let (first, rest) = text.split_once('\n').unwrap();
    vec![
        prefixed("+", text),
        prefixed("+ ", text),
        prefixed("    ", text),
        prefixed("\t", text),
        prefixed("> ", text),
        prefixed("> +", text),
        prefixed("    ", text).trim_start().to_owned(),
        prefixed("\u{a0}\u{a0}", text),
        prefixed("+", text).replace('\n', "\r\n"),
        format!(
            "Add a test\n\n{other_file}--- /dev/null\n+++ b/a.mir\n@@ -0,0 +1,9 @@\n{}{other_file}",
            prefixed("+", text)
        ),
        format!("@@ -1,9 +1,9 @@\n-# old\n+{first}\n{}\\ No newline at end of file\n", prefixed(" ", rest)),
        format!("Note: it fails.\n```sh\nllc a.mir\n```\n```mir\n{unended}```\nversion: 22\n"),
        format!("~~~\n{text}~~~\n"),
        format!("```{}```", unended.trim_end()),
        prefixed("  ", &format!("```\n{text}```")),
        format!("{unended}\nDoes anyone know why?\nThanks\n"),
    ]
}

#[test]
fn wrapping_does_not_change_the_result() {
    for clean in [SAMPLE.to_owned(), case("riscv/compiled-varargs.mir")] {
        for (at, wrapped) in wrappings(&clean).iter().enumerate() {
            assert_eq!(run(wrapped, &Options::default()), Ok(result(&clean)), "wrapping {at}");
        }
    }
}

#[test]
fn locations_are_those_of_the_wrapped_text() {
    for (number, wrapped) in wrappings(&SAMPLE.replace("SW $x10", "SW $x99")).iter().enumerate() {
        let at = run(wrapped, &Options::default()).unwrap_err().location.unwrap();
        let line = wrapped.lines().nth(at.line as usize - 1).unwrap();
        let found: String = line.chars().skip(at.column as usize - 1).take(4).collect();
        assert_eq!(found, "$x99", "wrapping {number}");
    }
}

#[test]
fn missing_or_broken_lines_are_not_passed_over() {
    let gap = format!(
        "@@ -1,9 +1,9 @@\n{}",
        prefixed(" ", SAMPLE).replace("     PseudoRET", "@@ -40,2 +40,2 @@\n     PseudoRET")
    );
    assert!(run(&gap, &Options::default()).unwrap_err().message.contains("the diff leaves out lines"));
    let wrapped = SAMPLE.replace("%stack.0, 0", "%stack.0, 0,\nimplicit $x11");
    assert_eq!(run(&wrapped, &Options::default()).unwrap_err().kind, ErrorKind::BadInput);
    assert_eq!(result(&SAMPLE.replace("    PseudoRET", "PseudoRET")), result(SAMPLE));
}

const RUN_LINES: &str = "# RUN: llc -mtriple=x86_64 -run-pass=prologepilog %s -o - | FileCheck %s
# RUN: not --crash llc -mtriple riscv32 -mattr=+c \\
# RUN:   -start-before prologepilog %s -o - 2>&1 \\
# RUN:   | FileCheck -check-prefix=RV32 %s
# RUN: FileCheck %s < %t
# RUN: llc -march=riscv64 -mtriple=riscv32-unknown-elf -passes=prolog-epilog -frame-pointer=all < %s
";

#[test]
fn run_lines_are_listed_and_picked() {
    let text = format!("{RUN_LINES}{}", SAMPLE.split_once('\n').unwrap().1);
    let listed = Module::read(text.as_str()).unwrap().run_lines(&Options::default());
    let facts: Vec<_> = listed.iter().map(|run| (run.line, run.is_modelled, run.in_use)).collect();
    assert_eq!(facts, [(1, false, false), (2, true, true), (6, true, false)]);
    assert_eq!(listed[1].command, "llc -mtriple riscv32 -mattr=+c -start-before prologepilog %s -o - 2>&1");

    let picked = |at| run(&text, &options(|options| options.run_line = Some(at)));
    assert_eq!(picked(0).unwrap_err().kind, ErrorKind::Unsupported);
    assert_eq!(picked(1).unwrap(), result(SAMPLE));
    assert!(picked(2).unwrap().contains("SD killed $x8"));
    assert!(picked(3).unwrap_err().message.contains("no such RUN line"));
}

#[test]
fn older_spellings_and_check_lines_are_read() {
    let old = "# RUN: llc -march=riscv32 -run-pass prologepilog -o - %s | FileCheck %s
--- |
  ; CHECK-LABEL: name: f
  define void @f(i32* %p, void (i8*)* %q) #0 { ret void }
# CHECK: stackSize
  attributes #0 = { nounwind readnone }
...
# CHECK: body: |
---
name:            f
tracksRegLiveness: false
registers:
frameInfo:
  savePoint:       ''
  maxCallFrameSize: 4294967295
fixedStack:
stack:
  # CHECK: offset: -4
  - { id: 0, name: '', type: default, offset: 0, size: 4, alignment: 4,
      stack-id: 0, callee-saved-register: '', di-variable: '' }
constants:
body:             |
  bb.0 (%ir-block.0):
    ; CHECK: SW $x10, $x2, 12
    SW $x10, %stack.0, 0 :: (store 4 into %stack.0) ; CHECK-NOT: ADD
# CHECK: PseudoRET
    PseudoRET
";
    let expected = [
        "$x2 = frame-setup ADDI $x2, -16",
        "SW $x10, $x2, 12 :: (store 4 into %stack.0)",
        "$x2 = frame-destroy ADDI $x2, 16",
        "PseudoRET",
    ];
    assert_eq!(instructions(&result(old)), expected);
}

#[test]
fn mir_with_no_target_has_one_inferred() {
    let text = SAMPLE.split_once('\n').unwrap().1.replace("SW", "SD");
    let triple = assumption(&text, &Options::default(), "triple");
    assert_eq!((triple.value.as_str(), triple.basis), ("riscv64", Basis::Inferred));
    assert!(result(&text).contains("SD $x10, $x2, 12"));
    let mute = run("name: f\nbody: |\n  bb.0:\n    KILL\n", &Options::default());
    assert!(mute.unwrap_err().message.contains("names no target"));
}

#[test]
fn a_fragment_runs_with_its_objects_assumed() {
    let forms = [
        "body: |\n  bb.0:\n    SD $x10, %stack.3, 0\n",
        "Is this right?\n\n  bb.0:\n    liveins: $x10\n    SD $x10, %stack.3, 0\n",
        "SD $x10, %stack.3, 0",
        "+    SD $x10, %stack.3, 0\n",
    ];
    for text in forms {
        assert_eq!(Module::read(text).unwrap().form(), Form::Fragment, "{text}");
        assert!(result(text).contains("SD $x10, $x2, 8"), "{text}");
        let object = assumption(text, &Options::default(), "stack.3");
        assert_eq!((object.value.as_str(), object.open), ("8, 8", true));
        let larger = options(|options| drop(options.assume.insert("stack.3".into(), "100, 4".into())));
        assert!(run(text, &larger).unwrap().contains("SD $x10, $x2, 12"), "{text}");
    }
    let declared =
        "stack:\n  - { id: 0, size: 48, alignment: 8 }\nbody: |\n  bb.0:\n    SD $x10, %stack.0, 0\n";
    assert!(result(declared).contains("stackSize:       48"));
}

#[test]
fn registers_that_outlive_a_fragment_are_not_scavenged() {
    let text = "SD $x1, %stack.0, 0\nSD $x1, %stack.1, 0";
    let with_live_out = |list: &str| {
        let chosen =
            [("stack.1", "9000"), ("live-out", list)].map(|(name, value)| (name.into(), value.into()));
        run(text, &options(|options| options.assume.extend(chosen))).unwrap()
    };
    assert!(with_live_out("").contains("SD $x1, killed $x10"));
    assert!(with_live_out("$x10, $x11").contains("SD $x1, killed $x12"));
}

#[test]
fn the_wrong_thing_is_named_with_its_capture_command() {
    let llc = "`llc -stop-before=prologepilog input.ll -o input.mir`";
    let clang = "`clang -O2 -S -mllvm -stop-before=prologepilog input.c -o input.mir`";
    let finished = format!("# RUN: llc -mtriple=riscv32\n{}", result(SAMPLE));
    let texts = [
        ("define i32 @f() {\n  %1 = alloca i32\n  ret i32 0\n}", "LLVM IR", llc),
        ("#include <stdio.h>\nint main() { return 0; }", "C or C++", clang),
        ("f:\n  addi sp, sp, -16\n  ret\n", "assembly", clang),
        (
            "fn f() -> () {\n    let mut _0: ();\n    bb0: {\n        return;\n    }\n}",
            "Rust's MIR",
            "`rustc -O --crate-type=lib -C link-dead-code --emit=llvm-ir",
        ),
        (
            "LLVM ERROR: Cannot scavenge\nStack dump:\n0.\tProgram arguments: llc a.ll",
            "crash log",
            "`-stop-before=prologepilog -o input.mir`",
        ),
        (&SAMPLE.replace("SW $x10", "SW %0:gpr"), "before register allocation", llc),
        (&finished, "after prologepilog", llc),
        ("", "no machine function", llc),
        ("Dear all,\nIt is OK now", "no machine function", llc),
    ];
    for (text, name, command) in texts {
        let error = run(text, &Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::BadInput);
        assert!(error.message.contains(name) && error.message.contains(command), "{text}: {error}");
    }
}
