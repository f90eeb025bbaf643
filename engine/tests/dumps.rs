//! Debug dumps, in the logs that `tests/logs/record` writes.

mod common;

use common::{assumption, instructions, log, options, run};
use regscope_engine::{Basis, ErrorKind, Form, Module, Options};

/// The first dump of a log, with its banner.
fn first_dump(log: &str) -> &str {
    &log[..log.find("# *** IR Dump After").unwrap()]
}

fn code(text: &str) -> Vec<String> {
    instructions(&run(text, &Options::default()).unwrap())
}

#[test]
fn each_target_is_recognised_and_gives_the_logs_own_result() {
    let logs = [
        ("riscv64", "riscv64", "none"),
        ("thumbv6m", "thumbv6m-none-eabi", "none"),
        ("aarch64", "aarch64-linux-gnu", "non-leaf"),
        ("gfx900", "amdgcn-amd-amdhsa", "none"),
        ("s390x", "s390x-linux-gnu", "none"),
    ];
    for (name, triple, frame_pointer) in logs {
        let module = Module::read(log(name)).unwrap();
        let options =
            options(|options| drop(options.assume.insert("frame-pointer".into(), frame_pointer.into())));
        assert_eq!(module.form(), Form::Dump);
        assert_eq!(module.functions().map(|function| function.name()).collect::<Vec<_>>(), ["far", "near"]);
        assert_eq!(assumption(&log(name), &options, "triple").value, triple);
        for function in module.functions() {
            assert_eq!(function.logged_result(&options).unwrap().unwrap().difference, None, "{name}");
        }
    }
}

#[test]
fn a_difference_from_the_log_has_its_line() {
    let text = log("riscv64");
    let module = Module::read(text.as_str()).unwrap();
    let options = options(|options| drop(options.assume.insert("frame-pointer".into(), "all".into())));
    let logged = module.functions().nth(1).unwrap().logged_result(&options).unwrap().unwrap();
    let difference = logged.difference.unwrap();
    assert_ne!(difference.logged, difference.computed);
    let opcode = difference.logged.split(' ').find(|word| word.starts_with(char::is_uppercase)).unwrap();
    assert!(text.lines().nth(difference.line.unwrap() as usize - 1).unwrap().contains(opcode));
    assert!(logged.text.starts_with("# Machine code for function near"));
    assert_eq!(text.lines().nth(logged.line as usize - 1), logged.text.lines().next());
}

#[test]
fn only_a_guess_that_changes_the_code_is_open() {
    let text = log("riscv64");
    let state = |options: &Options, name| {
        let row = assumption(&text, options, name);
        (row.value, row.basis, row.open)
    };
    let plain = Options::default();
    assert_eq!(state(&plain, "abi"), ("lp64d".into(), Basis::Inferred, false));
    assert_eq!(state(&plain, "frame-pointer"), ("none".into(), Basis::Inferred, false));
    let without_far = &text[text.rfind("# *** IR Dump Before").unwrap()..];
    assert!(assumption(without_far, &plain, "frame-pointer").open);
    assert_eq!(state(&plain, "attributes"), ("nounwind".into(), Basis::Guessed, false));

    let chosen = options(|options| drop(options.assume.insert("frame-pointer".into(), "all".into())));
    assert_eq!(state(&chosen, "frame-pointer"), ("all".into(), Basis::Chosen, false));
    assert!(run(&text, &chosen).unwrap().contains("$x8 = frame-setup ADDI $x2"));

    let bad = options(|options| drop(options.assume.insert("frame-pointer".into(), "yes".into())));
    assert!(run(&text, &bad).unwrap_err().message.contains("one of none, non-leaf, all"));
}

#[test]
fn what_surrounds_a_dump_does_not_matter() {
    let text = log("riscv64");
    let dump = first_dump(&text);
    let prefixed = |prefix: &dyn Fn(usize) -> String| {
        dump.lines().enumerate().map(|(at, line)| format!("{}{line}\n", prefix(at))).collect::<String>()
    };
    let forms = [
        dump.split_once('\n').unwrap().1.to_owned(),
        dump.replace('\n', "\r\n"),
        format!("It crashes here:\n```text\n{dump}```\nAny idea?"),
        format!(
            "{}LLVM ERROR: out of luck\nStack dump:\n #0 0x01 main\n",
            dump.split("# End").next().unwrap()
        ),
        dump.replace('\n', "\x1b[0m\n\x1b[1;32m"),
        prefixed(&|_| "> ".into()),
        prefixed(&|_| "# | ".into()),
        prefixed(&|at| format!("2026-01-05T10:00:{:02}.1Z ", at % 60)),
    ];
    for (at, form) in forms.iter().enumerate() {
        assert_eq!(code(form), code(dump), "form {at}");
    }
    assert!(assumption(&forms[3], &Options::default(), "complete").open);
}

#[test]
fn a_log_of_many_passes_gives_the_last_dump_before_the_pass() {
    let text = log("passes");
    let module = Module::read(text.as_str()).unwrap();
    let [function] = module.functions().collect::<Vec<_>>()[..] else { panic!("one function") };
    assert!(text.lines().nth(function.line() as usize - 2).unwrap().contains("After Shrink Wrap"));
    assert_eq!(function.logged_result(&Options::default()).unwrap().unwrap().difference, None);
    assert_eq!(assumption(&text, &Options::default(), "attributes").basis, Basis::Inferred);
}

#[test]
fn a_crash_log_gives_its_command_and_fails_as_llc_did() {
    let text = log("crash");
    assert_eq!(
        assumption(&text, &Options::default(), "triple").why,
        "The command line in the text gives it."
    );
    let error = run(&text, &Options::default()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Fatal);
    assert!(text.contains(&format!("LLVM ERROR: {}", error.message)));
}

#[test]
fn clangs_arguments_settle_the_target() {
    let command = "0.\tProgram arguments: /bin/clang -cc1 -triple riscv64-unknown-elf -mframe-pointer=all \
                   -target-feature +d -target-abi lp64d -O2 two.c";
    let text = format!("{}{command}\n", first_dump(&log("riscv64")));
    let module = Module::read(text.as_str()).unwrap();
    let assumptions = module.functions().next().unwrap().assumptions(&Options::default());
    assert!(assumptions.iter().all(|row| !row.open), "{assumptions:?}");
    assert_eq!(assumption(&text, &Options::default(), "frame-pointer").value, "all");
}

#[test]
fn demangled_names_stay_whole() {
    let text = log("riscv64");
    for name in [
        "ns::use(std::pair<int, char>&, int)",
        "operator<<(A&, int)",
        "(anonymous namespace)::A::operator->() const",
    ] {
        let dump = first_dump(&text)
            .replace("@use", &format!("@{name}"))
            .replace("function far", "function a::far(int, ...)");
        assert_eq!(
            Module::read(dump.as_str()).unwrap().functions().next().unwrap().name(),
            "a::far(int, ...)"
        );
        let expected: Vec<String> = code(first_dump(&text))
            .iter()
            .map(|line| line.replace("@use", &format!("@\"{name}\"")))
            .collect();
        assert_eq!(code(&dump), expected);
    }
}

#[test]
fn inline_assembly_gets_the_flags_that_mir_gives_it() {
    let out = run(first_dump(&log("riscv64")), &Options::default()).unwrap();
    assert!(out.contains("&nop, 1 /* sideeffect attdialect */, 10 /* regdef:GPRNoX0 */"), "{out}");
    assert!(out.contains("2147483657 /* reguse tiedto:$0 */"), "{out}");
}

#[test]
fn an_error_is_located_in_the_log() {
    let text = log("riscv64").replacen("implicit-def dead $x1,", "implicit-def dead $x99,", 1);
    let at = run(&text, &Options::default()).unwrap_err().location.unwrap();
    let line = text.lines().nth(at.line as usize - 1).unwrap();
    assert!(line[at.column as usize - 1..].starts_with("implicit-def dead $x99"));
}

#[test]
fn a_dump_from_the_wrong_place_says_so() {
    let text = log("passes");
    let refusal = |text: &str| run(text, &Options::default()).unwrap_err().message;
    let banner = |pass: &str| text.find(&format!("# *** IR Dump After {pass}")).unwrap();
    assert!(refusal(&text[..banner("Virtual")]).contains("before register allocation"));
    assert!(refusal(&text[banner("Prologue")..]).contains("after prologepilog"));
    assert!(assumption(&text[..banner("Shrink")], &Options::default(), "enters-pass").open);
    assert!(refusal(&log("x86_64")).contains("the target `x86_64` (regscope has riscv32, riscv64"));
}

#[test]
fn a_logs_own_result_is_sound_although_it_has_no_frame_size() {
    for name in ["riscv64", "thumbv6m", "aarch64", "gfx900", "s390x"] {
        let (module, options) = (Module::read(log(name)).unwrap(), Options::default());
        for function in module.functions() {
            let after = Module::read(function.logged_result(&options).unwrap().unwrap().text).unwrap();
            let report = function.check_against(&after, &options).unwrap();
            assert_eq!(
                report.verdict,
                regscope_engine::check::Verdict::Sound,
                "{name}: {:?}",
                report.findings
            );
        }
    }
}
