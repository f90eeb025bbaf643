//! Machine descriptions: one's own, bad ones, and opcodes that one lacks.

mod common;

use common::{case, options, run, trace};
use regscope_engine::check::{Kind, Verdict};
use regscope_engine::{ErrorKind, Link, Machine, Module, Options, WarningKind, explain};

const RISCV: &str = include_str!("../machines/riscv.json");

fn far() -> String {
    include_str!("../../web/examples/riscv-spill.mir").into()
}

fn with(description: &str) -> Options {
    options(|options| options.machine = Some(Machine::read(description).unwrap()))
}

#[test]
fn a_misspelt_opcode_is_named_and_the_run_is_neither_llvms_nor_sound() {
    let mir = far().replace("PseudoRET", "PseudoRet");
    let trace = trace(&mir, &Options::default());
    let [warning] = &trace.warnings[..] else { panic!("{:?}", trace.warnings) };
    assert_eq!(warning.kind, WarningKind::UnknownOpcode);
    assert!(
        warning.message.ends_with("no opcode `PseudoRet`; the nearest is `PseudoRET`"),
        "{}",
        warning.message
    );
    assert!(mir.lines().nth(warning.location.unwrap().line as usize - 1).unwrap().contains("PseudoRet"));
    assert!(!explain::is_llvms(&trace) && !explain::provenance(&trace).contains("as in"));

    let report = Module::read(mir).unwrap().functions().next().unwrap().check(&Options::default()).unwrap();
    assert_eq!(report.verdict, Verdict::Unverified);
    assert!(report.findings.iter().any(|finding| finding.kind == Kind::UnknownOpcode));
}

#[test]
fn it_is_named_even_where_it_stops_the_run() {
    let module = Module::read(far().replace("SD $x10", "SDD $x10")).unwrap();
    let outcome = module.functions().next().unwrap().outcome(&Options::default());
    assert!(outcome.result.is_err());
    assert!(outcome.warnings[0].message.contains("`SDD`"));
}

#[test]
fn a_forks_own_return_gets_its_epilogue() {
    let fork = with(&RISCV.replace("PseudoRET", "ForkRET"));
    let expected = run(&far(), &Options::default()).unwrap().replace("PseudoRET", "ForkRET");
    let trace = trace(&far().replace("PseudoRET", "ForkRET"), &fork);
    assert_eq!((trace.outcome, trace.warnings), (Ok(expected), Vec::new()));
}

#[test]
fn a_forks_allocation_order_decides() {
    let mut fork: serde_json::Value = serde_json::from_str(RISCV).unwrap();
    let classes = fork["classes"].as_array_mut().unwrap();
    let order = &mut classes.iter_mut().find(|class| class["name"] == "GPR").unwrap()["order"];
    // `$x10` to `$x17` give way to `$x5` to `$x7`.
    order.as_array_mut().unwrap().swap(0, 1);
    let mir = &include_str!("../../web/examples/riscv-free.mir").replace("riscv32", "riscv64");
    let saved = format!("\u{feff}{}", serde_json::to_string_pretty(&fork).unwrap().replace('\n', "\r\n"));
    assert!(run(mir, &Options::default()).unwrap().contains("$x10 = LUI"));
    assert!(run(mir, &with(&saved)).unwrap().contains("$x5 = LUI"));
}

#[test]
fn a_link_carries_its_description() {
    let mut link = Link::default();
    link.options = with(&RISCV.replace("PseudoRET", "ForkRET"));
    assert_eq!(Link::from_fragment(&link.to_fragment().unwrap()).unwrap().options, link.options);
}

#[test]
fn a_description_of_another_machine_is_refused() {
    let error = run(&far(), &with(include_str!("../machines/xtensa.json"))).unwrap_err();
    assert_eq!(error.message, "this function is for riscv64, and the description is of xtensa in LLVM 22");
    let error = run(&far(), &with(&RISCV.replace("\"x31\"", "\"y31\""))).unwrap_err();
    assert!(error.message.contains("the register `x31`"), "{error}");
}

#[test]
fn a_bad_description_gets_a_located_error() {
    for (from, to, said) in [
        ("\"regscopeMachine\":1", "\"regscopeMachine\":2", "version 2"),
        ("\"name\":\"x8\",", "\"name\":8,", "expected a borrowed string"),
        (
            "\"name\":\"GPR\",\"order\":[",
            "\"name\":\"GPR\",\"order\":[[60000,2,1],",
            "`GPR` lists a register past",
        ),
        ("\"name\":\"x8\",", "\"name\":\"x8\"", "expected `,`"),
    ] {
        let text = RISCV.replacen(from, to, 1);
        let error = Machine::read(&text).unwrap_err();
        assert!(error.kind == ErrorKind::BadInput && error.message.contains(said), "{error}");
        assert!(text.lines().nth(error.location.unwrap().line as usize - 1).unwrap().contains(to), "{error}");
    }
    assert!(Machine::read(&" ".repeat(17 << 20)).unwrap_err().message.contains("limit"));
}

#[test]
fn no_change_to_a_number_leads_to_a_panic() {
    const SYSTEMZ: &str = include_str!("../machines/systemz.json");
    let (mir, mut random) = (case("failures/s390x-early-clobber.mir"), fastrand::Rng::with_seed(1));
    let facts = &SYSTEMZ[..SYSTEMZ.find("\"opcodes\"").unwrap()];
    let digits: Vec<usize> = facts.match_indices(|c: char| c.is_ascii_digit()).map(|(at, _)| at).collect();
    let mut taken = 0;
    for _ in 0..150 {
        let at = digits[random.usize(..digits.len())];
        let number = random.choice(["0", "-1", "7", "99", "65535"]).unwrap();
        if let Ok(machine) = Machine::read(&[&SYSTEMZ[..at], number, &SYSTEMZ[at + 1..]].concat()) {
            let module = Module::read(&mir).unwrap();
            drop(
                module.functions().next().unwrap().check(&options(|options| options.machine = Some(machine))),
            );
            taken += 1;
        }
    }
    assert!((30..150).contains(&taken), "{taken}");
}
