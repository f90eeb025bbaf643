//! Traces that are no replay: of a compiler's output, and of an input alone.

mod common;

use common::{all_cases, case, cases_dir, log, options};
use regscope_engine::trace::{Event, Request, Role, Source, Trace};
use regscope_engine::{ErrorKind, Machine, Module, Options, WarningKind, explain};

const POWERPC: &str = include_str!("../../web/examples/powerpc.mir");
const POWERPC_AFTER: &str = include_str!("../../web/examples/powerpc.after.mir");

fn view(before: &str, after: Option<&str>, options: &Options) -> Trace {
    let after = after.map(|text| Module::read(text).unwrap());
    Module::read(before).unwrap().functions().next().unwrap().view(after.as_ref(), options).unwrap()
}

fn answers(trace: &Trace) -> Vec<(String, bool)> {
    let answer =
        |request: &Request| Some((trace[request.taken()?].name.to_string(), request.spill.is_some()));
    let mut answers: Vec<_> = trace.requests.iter().filter_map(answer).collect();
    answers.sort();
    answers
}

#[test]
fn llcs_output_shows_the_replays_spills() {
    let mut spills = 0;
    // In that case llc's two spills overlap in one slot, which is the fault that it shows.
    let is_plain =
        |path: &&String| !["amd", "patches", "across-sp-adjust"].iter().any(|part| path.contains(part));
    for path in all_cases().iter().filter(is_plain) {
        let recording = cases_dir().join(path.replace('/', "/recorded/").replace(".mir", ".llvm22.mir"));
        let Ok(after) = std::fs::read_to_string(recording) else { continue };
        let [replay, seen] =
            [None, Some(after.as_str())].map(|after| view(&case(path), after, &Options::default()));
        let [wanted, found] = [&replay, &seen]
            .map(|trace| Vec::from_iter(answers(trace).into_iter().filter(|answer| answer.1)));
        assert_eq!((seen.source, &found), (Source::Observed, &wanted), "{path}");
        (0..seen.steps.len()).for_each(|step| assert!(!explain::sentence(&seen, step).is_empty(), "{path}"));
        spills += wanted.len();
    }
    assert!(spills > 2, "{spills}");
}

#[test]
fn a_target_with_no_replay_gets_roles_and_reasons() {
    let trace = view(POWERPC, Some(POWERPC_AFTER), &Options::default());
    let count = |role| trace.lines.iter().filter(|line| line.role == role).count();
    assert_eq!([Role::Prologue, Role::Address, Role::Epilogue].map(count), [3, 2, 1]);
    assert_eq!(answers(&trace), [("$x11".to_owned(), false)]);
    assert!(trace.requests[0].unconfirmed.is_none() && trace.requests[0].candidates.len() > 30);
    assert_eq!((trace.banks[0].name.as_str(), trace.banks[0].cells.len()), ("x", 32));
}

#[test]
fn a_choice_that_the_search_does_not_make_gets_no_reasons() {
    let trace = view(POWERPC, Some(&POWERPC_AFTER.replace("$x11", "$x12")), &Options::default());
    let request = &trace.requests[0];
    assert_eq!(request.candidates.len(), 1);
    let said = explain::sentence(&trace, request.decided_at);
    assert!(said.contains("took `$x12`") && said.contains("would have taken `$x11`"), "{said}");
}

#[test]
fn what_the_description_lacks_is_opaque() {
    let fork = |text: &str| text.replace("$x3 = ADD8 killed $x3, $x4", "$acc9, $x3 = FORK killed $x3, $acc8");
    let trace = view(&fork(POWERPC), Some(&fork(POWERPC_AFTER)), &Options::default());
    let kinds: Vec<_> = trace.warnings.iter().map(|warning| warning.kind).collect();
    assert_eq!(
        kinds,
        [WarningKind::UnknownOpcode, WarningKind::UnknownRegister, WarningKind::UnknownRegister]
    );
    assert_eq!(trace.requests.len(), 1);
}

#[test]
fn a_target_of_ones_own_needs_only_its_description() {
    let mir = POWERPC.replace("powerpc64le-linux-gnu", "mine64");
    let module = Module::read(&mir).unwrap();
    let error = module.functions().next().unwrap().view(None, &Options::default()).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
    let own =
        options(|options| options.machine = Machine::read(include_str!("../machines/powerpc.json")).ok());
    assert_eq!(answers(&view(&mir, Some(POWERPC_AFTER), &own)), [("$x11".to_owned(), false)]);
}

#[test]
fn a_log_or_two_sides_in_a_row_bring_their_own_output() {
    let bare: String = log("powerpc64le")
        .lines()
        .filter(|line| !line.contains("*** IR Dump"))
        .flat_map(|line| [line, "\n"])
        .collect();
    for text in [log("powerpc64le"), bare, [POWERPC, POWERPC_AFTER].concat()] {
        let trace = view(&text, None, &Options::default());
        assert_eq!((trace.source, trace.warnings), (Source::Observed, Vec::new()), "{text}");
    }
}

#[test]
fn an_input_alone_opens_where_nothing_is_free() {
    let trace = view(&case("../logs/powerpc-fatal.mir"), None, &Options::default());
    assert_eq!(trace.source, Source::InputOnly);
    assert!(matches!(trace.steps[trace.highlight()].event, Event::FrameIndex { free: 0, .. }));
    assert!(trace.capture.unwrap().contains("llc -mtriple=powerpc64le-linux-gnu -run-pass=prologepilog"));
    assert_eq!(trace.outcome.unwrap_err().kind, ErrorKind::Unsupported);
}

#[test]
fn a_virtual_register_that_a_compiler_left_keeps_its_name() {
    let after = POWERPC_AFTER
        .replace("$x3 = ADD8 killed $x3, $x4", "%left:g8rc = LI8 1\n    $x3 = ADD8 killed $x3, %left");
    let trace = view(POWERPC, Some(&after), &Options::default());
    let last = |line: &regscope_engine::trace::Line| line.at(trace.last_step()).text.to_string();
    assert_eq!(trace.lines.iter().map(last).filter(|text| text.contains("%left")).count(), 2);
}
