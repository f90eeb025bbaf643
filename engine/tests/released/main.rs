//! What was written with, or against, the release at commit 04e99e1. That build wrote `tests/released`.

mod api;

use regscope_engine::explain::{self, Cause};
use regscope_engine::lesson::Lesson;
use regscope_engine::trace::Trace;
use regscope_engine::{Direction, Link, Module, Options};
use serde_json::Value;

fn stored(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../tests/released/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn trace_of(mir: &str, options: &Options) -> Trace {
    Module::read(mir).unwrap().functions().next().unwrap().trace(options).unwrap()
}

#[test]
fn a_link_opens_whole() {
    let link = Link::from_fragment(stored("link.txt").trim()).unwrap();
    assert_eq!((link.options.walk, link.options.exclude_scavenged), (Some(Direction::Forward), Some(false)));
    assert_eq!((link.step, link.selected.as_deref()), (Some(7), Some("$vgpr1")));
    assert!(trace_of(&link.text, &link.options).outcome.is_ok());
}

#[test]
fn a_lesson_finds_each_of_its_steps() {
    let lesson = Lesson::read(&stored("lesson.yaml")).unwrap();
    assert_eq!((lesson.pages.len(), lesson.warnings.len()), (7, 0));
    let steps = lesson.pages.iter().map(|page| page.step(&trace_of(&page.mir, &page.options)).unwrap());
    assert!(steps.is_sorted());
}

fn stored_trace(name: &str) -> Trace {
    let json = serde_json::from_str::<Value>(&stored(name)).unwrap()["functions"][0].take();
    let trace: Trace = serde_json::from_value(json.clone()).unwrap();
    assert!(is_within(&json, &serde_json::to_value(&trace).unwrap()), "{name} lost something");
    trace
}

/// Whether `new` has all that `old` has. Fields may have been added.
fn is_within(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => {
            old.iter().all(|(key, value)| new.get(key).is_some_and(|new| is_within(value, new)))
        }
        (Value::Array(old), Value::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
        }
        _ => old == new,
    }
}

#[test]
fn a_trace_opens_whole_and_is_explained() {
    let told = explain::transcript(&stored_trace("trace-spill.json"), true);
    assert!(told.contains("`$x8` gets its value back from emergency slot 1"), "{told}");
    let diagnosis = explain::diagnose(&stored_trace("trace-no-slot.json")).unwrap();
    assert_eq!(diagnosis.cause, Cause::NoSlot);
}
