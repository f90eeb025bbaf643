//! A trace is complete, agrees with the run, and explains every step.

mod common;

use common::{all_cases, case, forward, instructions, run, trace};
use regscope_engine::trace::{Event, Holder, Listing, Row, Trace, Verdict};
use regscope_engine::{Module, Options, explain};

fn traces() -> impl Iterator<Item = (String, Options, Trace)> {
    let runs =
        all_cases().into_iter().flat_map(|path| [(path.clone(), Options::default()), (path, forward())]);
    runs.filter_map(|(path, options)| {
        let trace = Module::read(case(&path)).unwrap().functions().next().unwrap().trace(&options).ok()?;
        Some((path, options, trace))
    })
}

#[test]
fn the_last_listing_is_the_untraced_result() {
    for (path, options, trace) in traces() {
        let module = Module::read(case(&path)).unwrap();
        assert_eq!(trace.outcome, module.functions().next().unwrap().run(&options), "{path}");
        let Ok(mir) = &trace.outcome else { continue };
        let last = trace.last_step();
        let listing = Listing::new(&trace);
        let sheet = listing.at(&trace, last);
        let lines = sheet.rows(0..sheet.height()).filter_map(|row| match row {
            Row::Line(id) if trace[id].exists_at(last) => Some(trace[id].at(last).text.as_str()),
            _ => None,
        });
        let listing = format!("\nbody:\n{}", lines.collect::<Vec<_>>().join("\n"));
        assert_eq!(
            instructions(&listing),
            instructions(&mir.replace(" {\n", "\n").replace("    }\n", "")),
            "{path}"
        );
    }
}

#[test]
fn every_step_and_verdict_has_a_sentence() {
    for (path, _, trace) in traces() {
        for step in 0..trace.steps.len() {
            let sentence = explain::sentence(&trace, step);
            assert!(
                sentence.ends_with('.')
                    && sentence.matches('`').count().is_multiple_of(2)
                    && !sentence.contains("  "),
                "{path}: {sentence}"
            );
        }
        for request in &trace.requests {
            let chosen = request.candidates.iter().find(|candidate| candidate.verdict == Verdict::Chosen);
            assert_eq!(chosen.map(|candidate| candidate.reg), request.winner, "{path}");
            for candidate in request.candidates.iter().take(16) {
                let reason = explain::why(&trace, request.decided_at, candidate.reg);
                assert!(reason.text.contains(trace[candidate.reg].name.as_str()), "{path}: {}", reason.text);
            }
        }
    }
}

#[test]
fn the_parts_of_a_trace_tell_what_the_whole_does() {
    let mut parts = 0;
    for (path, options, whole) in traces() {
        let module = Module::read(case(&path)).unwrap();
        let (sender, told) = std::sync::mpsc::channel();
        let tell = move |part: &Trace| sender.send(explain::transcript(part, true)).unwrap();
        let rest = module.functions().next().unwrap().trace_in_parts(&options, tell);
        assert_eq!(rest.is_some(), whole.outcome.is_ok(), "{path}");
        let Some(rest) = rest else { continue };
        let told: Vec<String> = told.iter().chain([explain::transcript(&rest.unwrap(), true)]).collect();
        assert_eq!(told.concat(), explain::transcript(&whole, true), "{path}");
        parts = parts.max(told.len());
    }
    assert!(parts > 10);
}

#[test]
fn json_gives_the_same_trace_back() {
    let original = trace(&case("failures/riscv32-slot-unreachable.mir"), &Options::default());
    assert_eq!(serde_json::from_str::<Trace>(&serde_json::to_string(&original).unwrap()).unwrap(), original);
}

#[test]
fn checkpoints_agree_with_replaying_every_change() {
    let body = "    $x5 = ADDI $x10, 1\n    $x10 = ADDI killed $x5, 1\n".repeat(200);
    let mir = case("failures/riscv64-spill-across-sp-adjust.mir")
        .replace("    SD $x10", &format!("{body}    SD $x10"));
    let trace = trace(&mir, &Options::default());
    let mut live = std::collections::BTreeSet::new();
    for (index, step) in trace.steps.iter().enumerate() {
        live.extend(step.gained.iter().copied());
        live.retain(|unit| !step.lost.contains(unit));
        let state = trace.state(index);
        for cell in trace.cells() {
            assert_eq!(
                state.holder(&trace, cell).is_some(),
                live.contains(&trace[cell].units[0]),
                "step {index}"
            );
        }
    }
    assert!(trace.steps.len() > 800);
}

#[test]
fn a_live_register_names_the_instruction_that_keeps_it_live() {
    let trace = trace(&case("riscv/virtual-registers.mir"), &Options::default());
    let request = &trace.requests[1];
    let verdict = |name: &str| {
        request.candidates.iter().find(|candidate| trace[candidate.reg].name == name).unwrap().verdict
    };
    let Verdict::Live { holder: Holder::Line(reader) } = verdict("$x11") else {
        panic!("{:?}", verdict("$x11"))
    };
    assert_eq!(trace[reader].versions[0].opcode, "PseudoRET");
    assert_eq!(
        (verdict("$x2"), verdict("$x12"), verdict("$x13")),
        (Verdict::Reserved, Verdict::Chosen, Verdict::LaterInOrder)
    );
}

#[test]
fn a_failing_run_keeps_its_steps() {
    let mir = case("failures/riscv32-slot-unreachable.mir");
    let trace = trace(&mir, &Options::default());
    assert_eq!(trace.outcome, run(&mir, &Options::default()));
    assert!(trace.steps.iter().any(|step| matches!(step.event, Event::Round { round: 2, .. })));
    assert_eq!(trace.steps[trace.highlight()].event, Event::Fail);
}

#[test]
fn any_window_of_a_long_listing_agrees_with_the_whole() {
    let body = "    SD $x10, %stack.0, 0\n    $x11 = ADDI killed $x11, 1\n".repeat(150)
        + &"    $x12 = ADDI $x0, 1\n".repeat(700);
    let mir = case("failures/riscv64-spill-across-sp-adjust.mir")
        .replace("    SD $x10", &format!("{body}    SD $x10"));
    let mut random = fastrand::Rng::with_seed(1);
    for options in [Options::default(), forward()] {
        let trace = trace(&mir, &options);
        let listing = Listing::new(&trace);
        for _ in 0..20 {
            let step = random.usize(..trace.steps.len());
            let sheet = listing.at(&trace, step);
            let whole: Vec<Row> = sheet.rows(0..usize::MAX).collect();
            let existing =
                trace.lines.iter().filter(|line| line.exists_at(step) || line.exists_at(step.max(1) - 1));
            assert_eq!(
                (sheet.height(), whole.len()),
                (existing.count() + trace.blocks.len(), sheet.height())
            );
            let start = random.usize(..whole.len() - 30);
            let window = start..start + 30;
            assert_eq!(sheet.rows(window.clone()).collect::<Vec<_>>(), whole[window.clone()]);
            assert_eq!(sheet.position(whole[start]), Some(start));
            for reg in trace.cells().take(14) {
                assert_eq!(sheet.lane(reg, window.clone()), sheet.lane(reg, 0..whole.len())[window.clone()]);
            }
        }
    }
}
