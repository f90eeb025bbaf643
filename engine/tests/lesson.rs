//! Lesson files find their steps in the live trace, and say where they are wrong.

mod common;

use common::{case, trace};
use regscope_engine::Direction;
use regscope_engine::lesson::Lesson;
use regscope_engine::trace::Event;

fn file() -> String {
    let mir = case("patches/exclude-scavenged.mir").replace('\n', "\n  ");
    format!(
        "version: 1
title: Nested
options: {{ walk: forward }}
pages:
  - at: ask 2
    on: S32_RESTORE
    say: One.
    question: Which?
  - {{ at: end, say: Two., select: vgpr0, options: {{ reserve: [vgpr1, vgpr2] }} }}
mir: |
  {mir}"
    )
}

#[test]
fn a_cue_counts_events_on_its_instruction() {
    let lesson = Lesson::read(&file()).unwrap();
    let [first, second] = &lesson.pages[..] else { panic!("{lesson:?}") };
    let trace = trace(&first.mir, &first.options);
    let Event::Ask { request } = trace.steps[first.step(&trace).unwrap()].event else { panic!() };
    assert_eq!((request.number(), second.step(&trace)), (6, Ok(trace.last_step())));
    assert_eq!((second.options.walk, second.select.as_deref()), (Some(Direction::Forward), Some("$vgpr0")));
    assert_eq!(second.options.what_if.reserve, ["vgpr1", "vgpr2"]);
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    assert_eq!(Lesson::read(&format!("\u{feff}{}", file().replace('\n', "\r\n"))), Lesson::read(&file()));
}

#[test]
fn faults_have_their_line() {
    let faults = [
        ("version: 1", "version: 3", 1, "`version: 1`"),
        ("walk: forward", "walk: up", 3, "`walk` cannot be `up`"),
        ("at: ask 2", "at: asks", 5, "one of these events"),
        ("at: ask 2", "at: ask 0", 5, "a count from 1"),
        ("at: ask 2", "at: spill", 5, "a question must stand"),
        ("say: One.", "say: `x` is one.", 7, "cannot start with a backtick"),
        ("say: One.", "say: Note: one.", 7, "a colon inside a value"),
        ("say: One.", "says: One.", 7, "unknown key `says`"),
    ];
    for (old, new, line, words) in faults {
        let error = Lesson::read(&file().replace(old, new)).unwrap_err();
        assert!(error.location.unwrap().line == line && error.message.contains(words), "{new}: {error}");
    }
    let page = &Lesson::read(&file().replace("ask 2", "ask 9")).unwrap().pages[0];
    let error = page.step(&trace(&page.mir, &page.options)).unwrap_err();
    assert_eq!(error.to_string(), "5:9: this run has no `ask 9` on `S32_RESTORE`");
}

#[test]
fn what_is_said_in_vain_is_pointed_out() {
    let mistakes = [
        ("options: { walk: forward }", "options: [walk, forward]", 3, "because it is a list"),
        ("question: Which?", "then: So.", 8, "has no `question`"),
        ("question: Which?", "say: Again.", 8, "`say` is given twice"),
    ];
    assert_eq!(Lesson::read(&file()).unwrap().warnings, []);
    for (old, new, line, words) in mistakes {
        let [warning] = &Lesson::read(&file().replace(old, new)).unwrap().warnings[..] else {
            panic!("{new}")
        };
        assert!(
            warning.location.unwrap().line == line && warning.message.contains(words),
            "{new}: {warning}"
        );
    }
}

#[test]
fn a_fault_of_the_run_has_its_place_in_the_lesson() {
    let text = file().replace("select: vgpr0", "select: vgpr999");
    let page = &Lesson::read(&text).unwrap().pages[1];
    let error = page.unknown_selection(&trace(&page.mir, &page.options)).unwrap();
    assert_eq!(error.to_string(), "9:35: `$vgpr999` is not a register of this run");

    let text = file().replace("S_CMP_EQ_U32 $sgpr11", "S_CMP_EQ_U32 $nonsense");
    let page = &Lesson::read(&text).unwrap().pages[0];
    let at = page.relocate(common::run(&page.mir, &page.options).unwrap_err()).location.unwrap();
    let line = text.lines().nth(at.line as usize - 1).unwrap();
    assert_eq!(line.find("$nonsense"), Some(at.column as usize - 1), "{line}");
}

#[test]
fn a_function_is_an_option() {
    let lesson = Lesson::read(&file().replace("walk: forward", "function: other")).unwrap();
    assert_eq!(lesson.pages[1].function.as_deref(), Some("other"));
}

#[test]
fn a_flag_takes_any_of_yamls_spellings() {
    let read = |word| Lesson::read(&file().replace("version: 1", &format!("version: 2\nassembly: {word}")));
    assert_eq!(read("TRUE").unwrap().pages[0].assembly, Some(true));
    assert!(read("perhaps").unwrap_err().message.contains("true or false"));
}
