//! Helpers that the engine's test files share.
#![allow(dead_code, reason = "each test file uses some of them")]

use std::path::{Path, PathBuf};

use regscope_engine::trace::Trace;
use regscope_engine::{Assumption, Direction, Error, Module, Options};

/// The least that a file with a frame index has.
pub(crate) const SAMPLE: &str = "# RUN: llc -mtriple=riscv32 -run-pass=prologepilog %s -o -
---
name: f
stack:
  - { id: 0, size: 4, alignment: 4 }
body: |
  bb.0:
    liveins: $x10
    SW $x10, %stack.0, 0
    PseudoRET
...
";

/// The results of a file that runs under its own options.
pub(crate) fn result(mir: &str) -> String {
    run(mir, &Options::default()).unwrap()
}

pub(crate) fn cases_dir() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/cases")
}

/// The text of a file under `tests/cases`.
pub(crate) fn case(path: &str) -> String {
    std::fs::read_to_string(cases_dir().join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The text of a log under `tests/logs`.
pub(crate) fn log(name: &str) -> String {
    case(&format!("../logs/{name}.log"))
}

/// One assumption about a text's first function.
pub(crate) fn assumption(text: &str, options: &Options, name: &str) -> Assumption {
    let all = Module::read(text).unwrap().functions().next().unwrap().assumptions(options);
    all.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("no `{name}` in {all:?}")).clone()
}

/// Every input under `tests/cases`, as a path from there.
pub(crate) fn all_cases() -> Vec<String> {
    let names =
        |dir: &Path| dir.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let in_folder =
        |folder: String| names(&cases_dir().join(&folder)).map(move |name| format!("{folder}/{name}"));
    let mut paths: Vec<String> =
        names(&cases_dir()).flat_map(in_folder).filter(|path| path.ends_with(".mir")).collect();
    paths.sort();
    paths
}

pub(crate) fn options(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

pub(crate) fn forward() -> Options {
    options(|options| options.walk = Some(Direction::Forward))
}

/// The results of all the functions in a file.
pub(crate) fn run(mir: &str, options: &Options) -> Result<String, Error> {
    Module::read(mir)?.functions().map(|function| function.run(options)).collect()
}

/// The trace of a file's first function.
pub(crate) fn trace(mir: &str, options: &Options) -> Trace {
    Module::read(mir).unwrap().functions().next().unwrap().trace(options).unwrap()
}

/// The instructions of a MIR file, without comments and with metadata unnumbered.
pub(crate) fn instructions(mir: &str) -> Vec<String> {
    let bodies = mir.split("\nbody:").skip(1).map(|rest| rest.split("\n...").next().unwrap());
    let lines = bodies.flat_map(|body| body.lines().skip(1)).map(str::trim);
    let is_instruction = |line: &&str| {
        !line.is_empty()
            && !["bb.", "liveins:", "successors:", ";"].iter().any(|start| line.starts_with(start))
    };
    lines.filter(is_instruction).map(normalise).collect()
}

fn normalise(line: &str) -> String {
    let bare: String =
        line.split(" /*").map(|part| part.split_once("*/").map_or(part, |(_, rest)| rest)).collect();
    let unnumber = |text: &str, marker: &str| {
        let mut parts = text.split(marker);
        let first = parts.next().unwrap();
        parts.fold(first.to_owned(), |all, part| {
            all + marker + part.trim_start_matches(|c: char| c.is_ascii_digit())
        })
    };
    // llc renumbers both when it reads a file.
    unnumber(&unnumber(&bare, "!"), "%fixed-stack.")
}
