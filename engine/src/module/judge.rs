//! Finds the result that is to be judged, and hands it to the checker.

use super::{Job, MachineFunction, Module};
use crate::check::{self, Judged, Kind, Report, Verdict};
use crate::error::{Location, Result};
use crate::input::compare;
use crate::mir::Function;
use crate::{Basis, Error, Form, LoggedResult, Options, Warning};

impl MachineFunction<'_> {
    /// Checks the log's dump from after the pass, if the text has one and the options do not alter the
    /// pass. Otherwise it runs the pass and checks its result, as printed. [`Report::judged`] says which.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn check(self, options: &Options) -> Result<Report, Error> {
        if let Some((entry, _)) = self.entry.after().filter(|_| !options.alter_the_pass()) {
            let logged = MachineFunction { input: self.input, entry: &entry };
            let report = self.judge(logged, options)?.map_err(|error| self.input.relocate(error))?;
            return Ok(Report { judged: Judged::Log, ..report });
        }
        let report = self.check_against(&Module::read(self.run(options)?)?, options)?;
        Ok(Report { judged: Judged::Replay, ..report })
    }

    /// Checks the function of the same name in `after`, which some llc made of this one's text. The
    /// target and the pass are this function's, so `after` needs no `RUN:` line. Of a log with both dumps
    /// it takes the one from after the pass.
    ///
    /// # Errors
    /// If this function is malformed or not modelled, or if `after` is malformed or lacks it.
    /// Then [`Error::in_output`] is set, and the location is in the text of `after`.
    pub fn check_against(self, after: &Module, options: &Options) -> Result<Report, Error> {
        let in_output = |error| Error { in_output: true, ..after.input.relocate(error) };
        // A fragment has no name to go by.
        let is_lone_fragment =
            after.functions().len() == 1 && [after.form(), self.entry.form()].contains(&Form::Fragment);
        let name = if is_lone_fragment { after.input.entries[0].name() } else { self.name() };
        let after = after.function(name).map_err(in_output)?;
        let later = after.entry.after().map(|(entry, _)| entry);
        let entry = later.as_ref().unwrap_or(after.entry);
        if entry.is_before_pass() {
            let message =
                "this dump is from before the pass; add `-print-after=prologepilog` to get its result";
            return Err(in_output(Error::bad_input(message).at(Location::line_start(entry.line()))));
        }
        self.judge(MachineFunction { input: after.input, entry }, options)?.map_err(in_output)
    }

    /// The inner error is in `after`.
    fn judge(self, after: MachineFunction<'_>, options: &Options) -> Result<Result<Report>> {
        let mut judged = self.compare(after, options)?;
        if let Ok(report) = &mut judged
            && report.verdict == Verdict::Wrong
            && let Some(doubt) = self.better_guess(after, options)
        {
            report.retract(doubt);
        }
        Ok(judged)
    }

    /// A sentence on the values for the input's guesses that bring the replay closest to `after`, if they make
    /// it sound.
    fn better_guess(self, after: MachineFunction<'_>, options: &Options) -> Option<String> {
        let distance = |options: &Options| {
            self.with_job(options, |mut job| {
                Ok(compare::distance(&after.read_as_result_of(&job)?.0, job.run()?))
            })
            .ok()
        };
        let mut guesses = self.input.assumptions(self.entry, options);
        guesses.retain(|row| row.basis == Basis::Guessed);
        let mut least = guesses.first().and_then(|_| distance(options))?;
        let mut best = options.clone();
        // Twice over, because one better value may only show once another is in place.
        for guess in guesses.iter().chain(&guesses) {
            for choice in &guess.choices {
                let other = best.assuming(&guess.name, choice);
                if let Some(closer) = distance(&other).filter(|&closer| closer < least) {
                    (least, best) = (closer, other);
                }
            }
        }
        let changed = best.assume.iter().filter(|(name, _)| !options.assume.contains_key(*name));
        let changed: Vec<String> = changed.map(|(name, value)| format!("`{name}={value}`")).collect();
        let is_sound =
            !changed.is_empty() && self.compare(after, &best).ok()?.ok()?.verdict == Verdict::Sound;
        is_sound.then(|| {
            format!(
                "It looks wrong under regscope's guesses, but is sound under {}, which it fits better. Settle the \
                 assumptions to get a verdict.",
                changed.join(" and ")
            )
        })
    }

    fn compare(self, after: MachineFunction<'_>, options: &Options) -> Result<Result<Report>> {
        self.with_job(options, |job| {
            Ok(after.read_as_result_of(&job).map(|(result, strays)| {
                let mut report = check::compare(&job.setup, &job.editor.func, &result);
                job.stray_keys.iter().for_each(|stray| doubt(&mut report, "input", stray));
                // regscope's own result repeats the input's.
                let is_new =
                    |stray: &&Warning| job.stray_keys.iter().all(|known| known.message != stray.message);
                strays.iter().filter(is_new).for_each(|stray| doubt(&mut report, "output", stray));
                report
            }))
        })
    }

    /// The log's dump of this function from after the pass, compared with regscope's result. None if
    /// the text has no such dump.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or if that dump is malformed.
    pub fn logged_result(self, options: &Options) -> Option<Result<LoggedResult, Error>> {
        let (entry, span) = self.entry.after()?;
        Some(self.with_job(options, |mut job| {
            let (logged, _) = MachineFunction { input: self.input, entry: &entry }.read_as_result_of(&job)?;
            let difference = compare::first_difference(&logged, job.run()?);
            Ok(LoggedResult { text: span.of(&self.input.text).into(), line: span.first_line, difference })
        }))
    }

    /// The function, and the warnings about its keys.
    fn read_as_result_of(self, job: &Job<'_>) -> Result<(Function, Vec<Warning>)> {
        let options = Options { triple: Some(job.setup.triple.clone()), ..Options::default() };
        let (source, header) = self.input.source(self.entry, &options)?;
        let strays = self.input.stray_keys(self.entry, &header, job.family);
        let mut result = source.read(header, job.editor.isa)?;
        if self.entry.form() == Form::Dump {
            result.frame.size = check::least_frame_size(&job.setup, &result);
        }
        Ok((result, strays))
    }
}

/// A key that was ignored may have said anything.
fn doubt(report: &mut Report, side: &str, stray: &Warning) {
    let line = stray.location.map(|at| format!(", line {}", at.line)).unwrap_or_default();
    report.doubt(Kind::StrayKey, format!("In the {side}{line}: {}.", stray.message));
}
