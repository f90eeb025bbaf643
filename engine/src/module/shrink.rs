//! Reduces a function to a test, with the replay or a compiler as the judge.

use serde::{Deserialize, Serialize};

use super::{MachineFunction, Module};
use crate::check::{Kind, Report, Severity};
use crate::error::{Error, ErrorKind, Result};
use crate::explain::{self, Cause};
use crate::input::compile::COMPILE_STATE;
use crate::reduce::{self, Case, Judge};
use crate::{Form, Options};

/// How much text a reduction may put before its judge, so that it always ends soon.
const MOST_JUDGED_BYTES: usize = 150 << 20;
/// What starting a compiler counts for.
const BYTES_FOR_A_PROCESS: usize = 30 << 10;
const COMMENT_WIDTH: usize = 100;

/// Runs llc with some arguments on a MIR file. It gives the output, or else what llc said on standard error; or
/// None to end the reduction where it has got to.
pub type Compiler<'a> = dyn FnMut(&[String], &str) -> Option<Result<String, String>> + 'a;

/// A small test that has the fault of a larger function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reduction {
    /// A MIR file, with a `RUN:` line and the diagnosis in a comment.
    pub test: String,
    /// The fault in a few sentences, with code in backticks.
    pub diagnosis: String,
}

/// What must stay the same.
#[derive(Clone, PartialEq)]
enum Symptom {
    /// The message, and what the replay finds behind it.
    Fatal(String, Option<Cause>),
    /// The gravest finding, and its register.
    Finding(Kind, Severity, Option<String>),
}

struct Fault {
    symptom: Symptom,
    diagnosis: String,
}

impl Fault {
    fn all_in(report: Report) -> Vec<Self> {
        let harmful = report
            .findings
            .into_iter()
            .filter(|finding| matches!(finding.severity, Severity::Wrong | Severity::Caution));
        harmful
            .map(|finding| Self {
                diagnosis: format!("Wrong code: {}", finding.message),
                symptom: Symptom::Finding(finding.kind, finding.severity, finding.register),
            })
            .collect()
    }

    /// None if llc refused its input or its flags.
    fn of_crash(stderr: &str) -> Option<Self> {
        let says = |marks: &[&str]| stderr.lines().find(|line| marks.iter().any(|mark| line.contains(mark)));
        let line = says(&["LLVM ERROR: ", "Assertion `", "UNREACHABLE executed", "error: "])
            .or(says(&["Running pass '"]).map(|_| "llc crashes"))?;
        let is_refusal = says(&["Bad machine code", "<stdin>:", "llc: error: "]).is_some();
        (!is_refusal).then(|| Self { symptom: Symptom::Fatal(line.into(), None), diagnosis: line.into() })
    }
}

struct Bench<'a, 'b> {
    options: Options,
    compiler: Option<&'a mut Compiler<'b>>,
    wanted: Option<Symptom>,
    /// That of the last case that had the fault.
    diagnosis: String,
    /// The release that the keys are of, which must not change as they go.
    release: u8,
    judged_bytes: usize,
    /// What the compiler first said against a case.
    refusal: Option<String>,
    has_taken_one: bool,
}

fn replayed_faults(function: MachineFunction<'_>, options: &Options) -> Result<Vec<Fault>> {
    match function.run(options) {
        Ok(mir) => function.check_against(&Module::read(mir)?, options).map(Fault::all_in),
        Err(error) if error.kind == ErrorKind::Fatal => {
            let fault = |found: explain::Diagnosis| Fault {
                diagnosis: format!(
                    "LLVM ERROR: {}\n{} {}",
                    found.message,
                    found.summary,
                    found.details.join(" ")
                ),
                symptom: Symptom::Fatal(found.message, Some(found.cause)),
            };
            Ok(explain::diagnose(&function.trace(options)?).map(fault).into_iter().collect())
        }
        Err(error) => Err(error),
    }
}

impl Bench<'_, '_> {
    fn faults(&mut self, function: MachineFunction<'_>, case: &Case, text: &str) -> Result<Vec<Fault>> {
        let Some(compiler) = &mut self.compiler else { return replayed_faults(function, &self.options) };
        self.judged_bytes += BYTES_FOR_A_PROCESS;
        match compiler(&case.context.arguments(), text) {
            Some(Ok(output)) => {
                function.check_against(&Module::read(output)?, &self.options).map(Fault::all_in)
            }
            Some(Err(stderr)) => {
                Fault::of_crash(&stderr).map(|fault| vec![fault]).ok_or(Error::bad_input(stderr))
            }
            None => {
                self.judged_bytes = MOST_JUDGED_BYTES;
                Ok(Vec::new())
            }
        }
    }

    fn diagnose(&mut self, case: &Case, text: &str) -> Option<Fault> {
        let module = Module::read(text).ok()?;
        let function = module.functions().next()?;
        let faults = self.faults(function, case, text);
        self.has_taken_one |= faults.is_ok();
        let faults = faults.map_err(|error| self.refusal.get_or_insert(error.message)).ok()?;
        let fault = faults
            .into_iter()
            .find(|fault| self.wanted.as_ref().is_none_or(|wanted| *wanted == fault.symptom))?;
        // A cut may have freed a reserved register, which must now be defined like any other.
        let is_valid = function.with_reading(&self.options, |read| {
            Ok(read.setup.release.number == self.release
                && Case::new(&read.func, &read.setup, String::new()).has_sound_liveness())
        });
        is_valid.ok()?.then_some(fault)
    }
}

impl Judge for Bench<'_, '_> {
    fn sees_fault(&mut self, case: &Case, text: &str) -> Option<bool> {
        self.judged_bytes += text.len();
        (self.judged_bytes < MOST_JUDGED_BYTES).then_some(())?;
        let fault = self.diagnose(case, text);
        Some(
            fault
                .map(|fault| (self.wanted, self.diagnosis) = (Some(fault.symptom), fault.diagnosis))
                .is_some(),
        )
    }
}

impl MachineFunction<'_> {
    /// Shrinks the function for as long as the same fatal error, or the same finding of the checker, remains. The
    /// judge is `compiler` if there is one, and otherwise the replay of `llc -run-pass`. None if it has no such fault.
    ///
    /// # Errors
    /// If the function is malformed, or if the judge does not take it.
    pub fn reduce(
        self,
        options: &Options,
        compiler: Option<&mut Compiler<'_>>,
    ) -> Result<Option<Reduction>, Error> {
        let mut given = Options { follows_captures: false, ..options.clone() };
        if self.entry.form() == Form::Mir {
            given.assume.remove(COMPILE_STATE);
        }
        let wanted = if compiler.is_some() {
            None
        } else {
            replayed_faults(self, options)?.into_iter().next().map(|fault| fault.symptom)
        };
        if compiler.is_none() && wanted.is_none() {
            return Ok(None);
        }
        let (attached, release) = self.with_reading(&given, |read| {
            Ok((Case::new(&read.func, &read.setup, self.ir_document()), read.setup.release.number))
        })?;
        // The test's own RUN line says the rest.
        let options = Options {
            triple: None,
            cpu: None,
            features: None,
            pass: None,
            run_line: None,
            assume: Default::default(),
            ..given
        };
        let mut bench = Bench {
            options,
            compiler,
            wanted,
            diagnosis: String::new(),
            release,
            judged_bytes: 0,
            refusal: None,
            has_taken_one: false,
        };
        let start =
            self.starting_cases(attached).find(|case| bench.sees_fault(case, &case.text()) == Some(true));
        let Some(start) = start else { return bench.why_not().map_or(Ok(None), Err) };
        let text = reduce::shrink(start, &mut bench).text();
        let (run_line, rest) = text.split_once('\n').unwrap_or_default();
        let mut diagnosis = bench.diagnosis.trim_end().to_owned();
        if bench.compiler.is_none() && bench.options.alter_the_pass() {
            diagnosis
                .push_str("\nThis was found with regscope's switches or what-ifs, which llc does not have.");
        }
        let style = textwrap::Options::new(COMMENT_WIDTH)
            .initial_indent("# ")
            .subsequent_indent("# ")
            .break_words(false);
        // lit would take the words for a command.
        let comment = textwrap::fill(&diagnosis.replace("RUN:", "RUN :"), style);
        Ok(Some(Reduction { test: format!("{run_line}\n{comment}\n{rest}"), diagnosis }))
    }

    /// The simplest first. MIR does not say whether the compile optimised, nor llc which name it has for the pass.
    fn starting_cases(self, attached: Case) -> impl Iterator<Item = Case> {
        let mut detached = attached.clone();
        detached.detach();
        let variants = |case: Case| {
            let (mut unoptimised, mut renamed) = (case.clone(), case.clone());
            unoptimised.context.flags.push("-O0".into());
            renamed.context.pass = renamed.context.pass.replace("prologepilog", "prolog-epilog");
            [case, unoptimised, renamed]
        };
        let forms = [Some(detached), (self.entry.form() == Form::Mir).then_some(attached)];
        forms.into_iter().flatten().filter_map(|mut case| case.mend().then_some(case)).flat_map(variants)
    }
}

impl Bench<'_, '_> {
    /// None if the compiler takes the function, and has no fault in it.
    fn why_not(&self) -> Option<Error> {
        if self.compiler.is_none() || self.judged_bytes == 0 {
            return Some(Error::unsupported(
                "a test for this fault. It goes away with `llc -run-pass` on valid MIR, so it comes from state that \
                 MIR does not print, or from `killed` flags or live-ins that are wrong before the pass",
            ));
        }
        let said = self
            .refusal
            .as_deref()
            .filter(|_| !self.has_taken_one)?
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or_default();
        Some(Error::bad_input(format!("that llc does not take the function: {said}")))
    }
}
