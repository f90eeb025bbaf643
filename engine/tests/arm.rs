//! The ARM family: Thumb1, Thumb2 and ARM.

mod common;

use common::{case, instructions, options, run, trace};
use regscope_engine::check::{Kind, Verdict};
use regscope_engine::explain::transcript;
use regscope_engine::{Direction, ErrorKind, Module, Options};

const EXAMPLES: [&str; 2] =
    [include_str!("../../web/examples/arm-spill.mir"), include_str!("../../web/examples/thumb2-spill.mir")];

/// The verdict on regscope's result, with the kind of its first finding.
fn check(mir: &str) -> (Verdict, Option<Kind>) {
    let report = Module::read(mir).unwrap().functions().next().unwrap().check(&Options::default()).unwrap();
    (report.verdict, report.findings.first().map(|finding| finding.kind))
}

fn pool(mir: &str) -> Vec<&str> {
    let values = mir.lines().filter_map(|line| line.split_once("value:"));
    values.map(|(_, value)| value.split(',').next().unwrap().trim_matches([' ', '\''])).collect()
}

#[test]
fn the_pool_order_follows_the_walk() {
    let mir = case("patches/backward-walk.mir");
    let llvm_16 = options(|options| {
        (options.walk, options.scavenger) = (Some(Direction::Forward), Some(Direction::Backward));
    });
    for (options, release, order) in
        [(Options::default(), 22, ["i32 5120", "i32 4100"]), (llvm_16, 16, ["i32 4100", "i32 5120"])]
    {
        let ours = run(&mir, &options).unwrap();
        let theirs = case(&format!("patches/recorded/backward-walk.llvm{release}.mir"));
        assert_eq!(instructions(&ours), instructions(&theirs), "LLVM {release}");
        assert_eq!(pool(&ours), pool(&theirs), "LLVM {release}");
        // The prologue's and the epilogue's words come first.
        assert_eq!(pool(&ours)[2..], order);
    }
}

#[test]
fn the_checker_finds_what_llc_gets_wrong_around_calls() {
    for (name, kind) in
        [("arm-spill-in-call-sequence", Kind::StrayStore), ("arm-callee-pops-nothing", Kind::StackPointer)]
    {
        assert_eq!(check(&case(&format!("failures/{name}.mir"))), (Verdict::Wrong, Some(kind)), "{name}");
    }
}

#[test]
fn the_checker_follows_split_and_folded_pushes() {
    for name in ["split-push", "folded-push"] {
        assert_eq!(check(&case(&format!("arm/{name}.mir"))).0, Verdict::Sound, "{name}");
    }
}

#[test]
fn each_example_spills_once_and_soundly() {
    for mir in EXAMPLES {
        let trace = trace(mir, &Options::default());
        assert_eq!(trace.requests.iter().map(|request| request.spill.is_some()).collect::<Vec<_>>(), [true]);
        assert_eq!(check(mir).0, Verdict::Sound);
    }
}

/// `NAME.compile.mir` is from `llc -stop-after=prologepilog`, on the IR that the case was made from.
#[test]
fn a_caveat_comes_exactly_where_the_compile_differs() {
    for (name, words) in [
        ("variadic", Some("12 bytes")),
        ("stack-argument", Some("moves SP by 4 less")),
        ("wide-result", Some("takes 4 of r0 to r3")),
        ("protector", Some("stack protector")),
        ("split-push", None),
        ("folded-push", None),
    ] {
        let trace = trace(&case(&format!("arm/{name}.mir")), &Options::default());
        let compiled = instructions(&case(&format!("arm/recorded/{name}.compile.mir")));
        assert_eq!(instructions(trace.outcome.as_ref().unwrap()) != compiled, words.is_some(), "{name}");
        assert_eq!(trace.caveats.len(), usize::from(words.is_some()), "{name}");
        assert!(words.is_none_or(|words| transcript(&trace, false).contains(words)), "{name}");
    }
}

#[test]
fn what_is_not_modelled_is_declined_by_name() {
    for (old, new, name) in [
        ("armv7a-none-eabi", "armv7-apple-ios", "armv7-apple-ios"),
        ("armv7a-none-eabi", "thumbv7-windows-msvc", "thumbv7-windows-msvc"),
        ("-run-pass", "-mcpu=swift -run-pass", "swift"),
        ("-run-pass", "-mattr=-v6t2 -run-pass", "-v6t2"),
        ("-run-pass", "-target-abi=apcs-gnu -run-pass", "apcs-gnu"),
        ("nounwind", "\"split-stack\"", "split-stack"),
        ("define void", "define tailcc void", "tailcc"),
        ("STRi12", "t2STRi12", "t2STRi12 in ARM code"),
    ] {
        let error = run(&EXAMPLES[0].replace(old, new), &Options::default()).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{error}");
        assert!(error.message.contains(name), "{error}");
    }
}

#[test]
fn a_file_that_llc_cannot_read_back_gets_the_result_of_its_compile() {
    for name in ["arm-variadic", "thumb2-stack-argument", "thumb1-variadic", "thumb1-protector"] {
        let trace = trace(&case(&format!("arm/unreadable/{name}.mir")), &Options::default());
        let compiled = instructions(&case(&format!("arm/recorded/{name}.compile.mir")));
        assert_eq!(instructions(trace.outcome.as_ref().unwrap()), compiled, "{name}");
        assert_eq!(trace.caveats, [""; 0], "{name}");
    }
}

#[test]
fn such_a_file_is_declined_if_its_locals_may_lie_in_a_block() {
    let readable = EXAMPLES[0]
        .replace("stack:", "frameInfo: { localFrameSize: 608 }\nstack:")
        .replace("size: 8, alignment: 4", "size: 8, alignment: 8, local-offset: -608")
        .replace("size: 600,", "size: 600, local-offset: -600,");
    assert!(trace(&readable, &Options::default()).caveats[0].contains("base register"));
    let carry = "$r0 = ADCri $r0, 0, 14, $noreg, $noreg, implicit undef $cpsr\n    STRi12";
    let error = run(&readable.replace("STRi12", carry), &Options::default()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
    assert!(error.message.contains("cannot read back"), "{error}");
}
