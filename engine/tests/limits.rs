//! Too much input, and absurd numbers, are errors.

mod common;

use common::run;
use regscope_engine::limits::{
    MAX_BLOCKS, MAX_FUNCTIONS, MAX_INSTRUCTIONS, MAX_LINE_BYTES, MAX_LINES, MAX_NESTING, MAX_OBJECTS,
    MAX_TEXT_BYTES,
};
use regscope_engine::{ErrorKind, Options};

fn function(header: &str, body: &str) -> String {
    format!("# RUN: llc -mtriple=riscv64\nname: f\n{header}\nbody: |\n  bb.0:\n{body}\n    PseudoRET\n")
}

fn dump(objects: &str) -> String {
    format!("# Machine code for function f: NoVRegs\n{objects}\nbb.0:\n  SD $x1, %stack.0, 0\n")
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..=count).map(line).collect()
}

fn refusal(text: &str) -> String {
    let error = run(text, &Options::default()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::BadInput, "{error}");
    error.message
}

#[test]
fn each_limit_is_stated_when_it_is_passed() {
    let texts = [
        (" ".repeat(MAX_TEXT_BYTES + 1), MAX_TEXT_BYTES),
        ("\n".repeat(MAX_LINES + 1), MAX_LINES),
        ("name: f\n...\n".repeat(MAX_FUNCTIONS + 1), MAX_FUNCTIONS),
        (function("", &" A\n".repeat(MAX_INSTRUCTIONS)), MAX_INSTRUCTIONS),
        (function("", &numbered(MAX_BLOCKS, |at| format!(" bb.{at}:\n"))), MAX_BLOCKS),
        (function("", &format!(" KILL {}0", "0, ".repeat(MAX_LINE_BYTES))), MAX_LINE_BYTES),
        (function(&format!("a: {}{}", "[".repeat(99), "]".repeat(99)), ""), MAX_NESTING),
        (dump(&numbered(MAX_OBJECTS, |at| format!("fi#{at}: dead\n"))), MAX_OBJECTS),
    ];
    for (text, limit) in texts {
        let message = refusal(&text);
        assert!(message.starts_with(&format!("too large: more than {limit} ")), "{message}");
    }
}

#[test]
fn absurd_numbers_are_errors() {
    let object = |keys: &str| function(&format!("stack: [{{ {keys} }}]"), "");
    let texts = [
        (function("", "    KILL $x99999"), "not a register"),
        (object("id: 0, size: 9223372036854775808"), "at most 40 bits"),
        (object("id: 0, size: 4, alignment: 8589934592"), "power of two"),
        (object("id: 99999999999, size: 4"), "from 0 to 2^31"),
        (function("a: &a [1, 1]\nb: &b [*a, *a]\nc: [*b, *b]", ""), "aliases"),
        (dump("fi#0: size=18446744073709551616, align=8"), "at most 40 bits"),
        (dump("fi#0: size=8, align=0"), "expected a frame object"),
    ];
    for (text, words) in texts {
        assert!(refusal(&text).contains(words), "{text}: {}", refusal(&text));
    }
}

#[test]
fn a_high_id_costs_no_more_than_a_low_one() {
    let text =
        function("stack: [{ id: 1000000000, size: 8, alignment: 8 }]", "    SD $x1, %stack.1000000000, 0");
    assert!(run(&text, &Options::default()).unwrap().contains("SD $x1, $x2, 8"));
}
