//! Gets the MIR on both sides of the pass. A function that crashes the compiler is emptied, and the rest tried again.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Refusal;
use super::backend::{Backend, Driver, Side};
use crate::files;
use crate::process::{self, Ended};

/// Each costs another run of the code generator.
const MOST_CRASHES: usize = 25;
const CRASH_MARKS: [&str; 4] = ["LLVM ERROR: ", "error in backend: ", "Assertion `", "UNREACHABLE executed"];
/// The first of the code generator's passes.
const FIRST_PASS: &str = "pre-isel-intrinsic-lowering";

pub(super) struct Crash {
    pub(super) function: String,
    pub(super) pass: String,
    pub(super) message: String,
    /// The module as it was then, if the crash is in the pass itself.
    pub(super) before: Option<Arc<String>>,
}

pub(super) struct Capture {
    pub(super) before: Arc<String>,
    /// None if the compiler could not be got past a crash.
    pub(super) after: Option<Arc<String>>,
    pub(super) crashes: Vec<Crash>,
}

struct Attempt<'a> {
    backend: &'a Backend,
    scratch: &'a Path,
    input: PathBuf,
    pass: &'static str,
    /// The input as text, once a function has had to be emptied.
    text: Option<String>,
}

pub(super) fn both_sides(backend: &Backend, scratch: &Path) -> Result<Capture, Refusal> {
    let mut attempt =
        Attempt { backend, scratch, input: backend.input.clone(), pass: "prologepilog", text: None };
    let mut crashes = Vec::new();
    loop {
        let (before, crash) = match attempt.stop(Side::Before)? {
            Err(crash) => (None, crash),
            Ok(before) => match attempt.stop(Side::After)? {
                Ok(after) => return Ok(Capture { before, after: Some(after), crashes }),
                Err(crash) => (Some(before), crash),
            },
        };
        let goes_on = crashes.len() < MOST_CRASHES && attempt.empty(&crash.function)?;
        let message =
            format!("the compiler crashes on @{}, in {}: {}", crash.function, crash.pass, crash.message);
        crashes.push(Crash { before: before.clone(), ..crash });
        if !goes_on {
            let refusal = Refusal { status: super::Status::Failed, why: message };
            return before.map(|before| Capture { before, after: None, crashes }).ok_or(refusal);
        }
    }
}

impl Attempt<'_> {
    fn run(&self, flags: &[&str]) -> Result<Result<String, Ended>, Refusal> {
        let output = self.scratch.join("output.mir");
        let ended = process::run(&mut self.backend.command(&self.input, flags, &output), self.scratch)?;
        Ok(if ended.is_success() {
            Ok(files::read(&output).map_err(|error| Refusal::new(format!("its MIR: {error}")))?)
        } else {
            Err(ended)
        })
    }

    fn stop(&mut self, side: Side) -> Result<Result<Arc<String>, Crash>, Refusal> {
        let flag = self.backend.stop(side, self.pass);
        let ended = match self.run(&[&flag])? {
            Ok(mir) if side == Side::Before => {
                return Ok(Ok((self.backend.heading(self.pass) + &mir).into()));
            }
            Ok(mir) => return Ok(Ok(mir.into())),
            Err(ended) => ended,
        };
        if ended.stderr.contains("not registered") && self.pass == "prologepilog" {
            self.pass = "prolog-epilog";
            return self.stop(side);
        }
        let said = ended.stderr.lines().find(|line| CRASH_MARKS.iter().any(|mark| line.contains(mark)));
        let is_killed = ended.code.is_none() || ended.stderr.contains("Stack dump");
        let message = said
            .or(is_killed.then_some("it dies without a message"))
            .ok_or_else(|| Refusal::of_failure(&ended.stderr))?;
        let log =
            self.run(&[&flag, "-debug-pass=Executions"])?.err().map(|ended| ended.stderr).unwrap_or_default();
        let running = |line: &str| {
            let (pass, function) = line.split_once("Executing Pass '")?.1.split_once("' on Function '")?;
            Some(Crash {
                function: function.strip_suffix("'...")?.into(),
                pass: pass.into(),
                message: message.into(),
                before: None,
            })
        };
        log.lines().rev().find_map(running).map(Err).ok_or_else(|| Refusal::of_failure(&ended.stderr))
    }

    /// False if that cannot be done.
    fn empty(&mut self, function: &str) -> Result<bool, Refusal> {
        let is_mir = self.backend.input.extension().is_some_and(|end| end == "mir");
        let text = match self.text.take() {
            _ if self.backend.driver == Driver::Rustc => None,
            None if is_mir => Some(files::read(&self.backend.directory.join(&self.input))?),
            None => self.run(&[&self.backend.stop(Side::Before, FIRST_PASS)])?.ok().map(|mir| ir_in(&mir)),
            known => known,
        };
        let emptied = if is_mir { without_machine_code } else { without_body };
        self.text = text.and_then(|text| emptied(&text, function).filter(|new| *new != text));
        let Some(text) = &self.text else { return Ok(false) };
        self.input = self.scratch.join(if is_mir { "rest.mir" } else { "rest.ll" });
        fs::write(&self.input, text)?;
        Ok(true)
    }
}

fn ir_in(mir: &str) -> String {
    let lines = mir.lines().skip(1).take_while(|line| *line != "...");
    lines.flat_map(|line| [line.strip_prefix("  ").unwrap_or(line), "\n"]).collect()
}

fn without_body(ir: &str, function: &str) -> Option<String> {
    let escaped: String = function
        .bytes()
        .map(|byte| {
            if (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte) {
                char::from(byte).into()
            } else {
                format!("\\{byte:02X}")
            }
        })
        .collect();
    let names = [format!(" @{function}("), format!(" @\"{escaped}\"(")];
    let heading = |(at, _)| {
        let end = at + 1 + ir[at + 1..].find('\n')?;
        names.iter().any(|name| ir[at..end].contains(name)).then_some(end)
    };
    let start = ir.match_indices("\ndefine ").find_map(heading)?;
    let end = start + ir[start..].find("\n}")?;
    Some([&ir[..start], "\n  unreachable", &ir[end..]].concat())
}

fn without_machine_code(mir: &str, function: &str) -> Option<String> {
    let is_named = |line: &&str| {
        line.strip_prefix("name:").is_some_and(|name| name.trim().trim_matches(['\'', '"']) == function)
    };
    let emptied = |document: &str| {
        document
            .lines()
            .find(is_named)
            .map_or_else(|| document.into(), |name| format!("\n{name}\nbody: |\n  bb.0:\n..."))
    };
    Some(mir.split("\n---").map(emptied).collect::<Vec<_>>().join("\n---"))
}
