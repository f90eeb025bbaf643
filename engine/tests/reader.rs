//! The reader takes files as people save them, and says where a bad one goes wrong.

mod common;

use common::{SAMPLE, case, instructions, result, run};
use regscope_engine::{ErrorKind, Module, Options};

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    for clean in [SAMPLE.to_owned(), case("riscv/compiled-varargs.mir")] {
        let variants = [
            clean.replace('\n', "\r\n"),
            format!("\u{feff}{clean}"),
            format!("\n\n{clean}\n\n"),
            format!("Crash in the scavenger: reduced\n\n{clean}"),
            clean.replace('\n', "  \n"),
            clean.trim_end_matches("...\n").trim_end().to_owned(),
        ];
        for (at, variant) in variants.iter().enumerate() {
            assert_eq!(result(variant), result(&clean), "variant {at}");
        }
    }
}

#[test]
fn errors_have_their_line_and_column() {
    use ErrorKind::{BadInput, Unsupported};
    let faults = [
        ("SW $x10", "SW $x99", BadInput, (9, 8), "`$x99` is not a register"),
        ("%stack.0, 0", "%stack.7, 0", BadInput, (9, 14), "not declared under `stack:`"),
        ("%stack.0, 0", "%stack.0", BadInput, (9, 5), "operand 2 of SW"),
        ("%stack.0, 0", "%stack.0, 9223372036854775807", BadInput, (9, 5), "at most 40 bits"),
        ("$x10, %", "$x10 %", BadInput, (9, 8), "expected `,`"),
        ("SW $x10", "SW %0", BadInput, (9, 5), "after register allocation"),
        ("PseudoRET", "PseudoBR %bb.3", BadInput, (10, 14), "not a block"),
        ("bb.0:", "bb.0", BadInput, (7, 7), "expected `:`"),
        ("alignment: 4", "alignment: 3", BadInput, (5, 34), "power of two"),
        ("size: 4", "size: -4", BadInput, (5, 20), "not negative"),
        ("size: 4", "size: *big", BadInput, (5, 20), "anchor"),
        ("SW $x10", "SLTI $x10", Unsupported, (9, 5), "a frame index in SLTI"),
        ("riscv32", "x86_64", Unsupported, (3, 7), "the target `x86_64`"),
        ("riscv32", "riscv32 -mattr=+xqccmp", Unsupported, (3, 7), "`+xqccmp`"),
        ("riscv32", "riscv32 -enable-ipra", Unsupported, (1, 1), "-enable-ipra"),
    ];
    for (old, new, kind, place, words) in faults {
        let error = run(&SAMPLE.replacen(old, new, 1), &Options::default()).unwrap_err();
        assert_eq!(
            (error.kind, error.location.map(|at| (at.line, at.column))),
            (kind, Some(place)),
            "{new}: {error}"
        );
        assert!(error.message.contains(words), "{new}: {error}");
    }
}

#[test]
fn an_unknown_attribute_is_declined() {
    let with_ir =
        SAMPLE.replace("---\n", "--- |\n  define void @f() \"split-stack\" { ret void }\n...\n---\n");
    assert_eq!(
        run(&with_ir, &Options::default()).unwrap_err().message,
        "not modelled: the function attribute `split-stack`"
    );
}

#[test]
fn a_bad_function_leaves_the_others_usable() {
    let module =
        Module::read(SAMPLE.replace("size: 4,", "size: [4,") + &SAMPLE.replace("name: f", "name: g"))
            .unwrap();
    let outcomes: Vec<_> = module
        .functions()
        .map(|function| (function.name(), function.run(&Options::default()).is_ok()))
        .collect();
    assert_eq!(outcomes, [("f", false), ("g", true)]);
}

#[test]
fn unknown_opcodes_and_bundles_pass_through() {
    let bundle = [
        "BUNDLE implicit-def $x11, implicit $x10 {",
        "$x11 = nsw FUTURE_OP $x10, 7 /* a, b */, &\"x;y\"",
        "}",
    ];
    let out =
        result(&SAMPLE.replace("    PseudoRET", &format!("    {}\n    PseudoRET", bundle.join("\n    "))));
    assert!(bundle.iter().all(|line| out.contains(line)), "{out}");
    assert!(instructions(&out).contains(&"SW $x10, $x2, 12".to_owned()));
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let scraps = [
        "",
        ",",
        "=",
        "(",
        ")",
        "\"",
        "{",
        "}",
        ":",
        "::",
        "\n",
        " ",
        "é",
        "%0",
        "$noreg",
        "-1",
        "99999999999",
        "%stack.0",
        "bb.0",
        "0",
    ];
    let (mut accepted, mut refused) = (0, 0);
    for text in common::all_cases().iter().map(|path| case(path)).filter(|text| text.len() < 4000) {
        for _ in 0..30 {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..12));
            let damaged =
                format!("{}{}{}", &text[..start], scraps[random.usize(..scraps.len())], &text[end..]);
            let trace = Module::read(damaged)
                .and_then(|module| module.functions().next().unwrap().trace(&Options::default()));
            *(if trace.is_ok() { &mut accepted } else { &mut refused }) += 1;
        }
    }
    assert!(accepted > 50 && refused > 50, "{accepted} accepted, {refused} refused");
}

#[test]
fn a_repeated_line_is_read_like_its_first_and_keeps_its_own_place() {
    let text = |second: &str| {
        let (header, _) = SAMPLE.split_once("  bb.0:").unwrap();
        format!(
            "{header}  bb.0:\n    liveins: $x9\n    liveins: $x10, $x11\n    SW $x10, %stack.0, 0\n  \
             bb.1:\n    liveins: $x10,{second}$x11\n      SW $x10,{second}%stack.0, 0\n    PseudoRET\n"
        )
    };
    assert_eq!(result(&text(" ")), result(&text("  ")));
    let trace = common::trace(&text(" "), &Options::default());
    let lines: Vec<_> = trace.lines.iter().filter_map(|line| line.source_line).collect();
    assert_eq!(lines, [10, 13, 14]);
}
