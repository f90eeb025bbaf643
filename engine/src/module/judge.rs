//! Finds the result that is to be judged, and hands it to the checker.

use super::reading::Reading;
use super::{MachineFunction, Module};
use crate::align::Listing;
use crate::check::{self, Judged, Kind, Report, Verdict};
use crate::error::{Location, Result};
use crate::mir::{Function, likeness, print};
use crate::{Basis, Error, Form, LoggedResult, Options, Warning, WarningKind};

impl MachineFunction<'_> {
    /// Checks the text's own result, in a log or pasted below the input, if it has one and the options do not alter the
    /// pass. Otherwise it runs the pass and checks its result, as printed. [`Report::judged`] says which.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn check(self, options: &Options) -> Result<Report, Error> {
        if !options.alter_the_pass()
            && let Some(judged) = self.judge_log(options)
        {
            return judged.map(|(_, report)| report);
        }
        if let Some(pasted) = self.pasted_result().filter(|_| !options.alter_the_pass()) {
            let (_, report) = self.judge(pasted, options)?.map_err(|error| self.input.relocate(error))?;
            return Ok(Report { judged: Judged::Log, ..report });
        }
        self.check_own(self.run(options)?, options)
    }

    fn check_own(self, result: String, options: &Options) -> Result<Report> {
        // The result is in no file, so a place in it would mislead.
        let unreadable = |error: Error| {
            let message = format!("its result cannot be checked: {}", error.message);
            Error { message, location: None, in_output: false, ..error }
        };
        let result = Module::read(result).map_err(unreadable)?;
        let report = self
            .check_against(&result, options)
            .map_err(|error| if error.in_output { unreadable(error) } else { error })?;
        Ok(Report { judged: Judged::Replay, ..report })
    }

    fn judge_log(self, options: &Options) -> Option<Result<(Function, Report)>> {
        let (entry, _) = self.entry.after()?;
        let judged = self.judge(MachineFunction { input: self.input, entry: &entry }, options);
        let judged = judged.and_then(|judged| judged.map_err(|error| self.input.relocate(error)));
        Some(judged.map(|(result, report)| (result, Report { judged: Judged::Log, ..report })))
    }

    /// Checks the function of the same name in `after`, which some llc made of this one's text. The
    /// target and the pass are this function's, so `after` needs no `RUN:` line. Of a log with both dumps
    /// it takes the one from after the pass.
    ///
    /// # Errors
    /// If this function is malformed or not modelled, or if `after` is malformed or lacks it.
    /// Then [`Error::in_output`] is set, and the location is in the text of `after`.
    pub fn check_against(self, after: &Module, options: &Options) -> Result<Report, Error> {
        self.judge_in(after, options).map(|(_, report, _)| report)
    }

    /// Runs the pass, and gives its result for [lining up](Listing::beside) with another.
    ///
    /// # Errors
    /// As for [`trace`](Self::trace).
    pub fn listing(self, options: &Options) -> Result<Listing, Error> {
        self.with_job(options, |mut job| {
            let result =
                job.run().map(|editor| print::function(editor)).map_err(|error| self.input.relocate(error));
            Ok(Listing::new(&job.editor, result.and_then(|result| self.check_own(result, options)), None))
        })
    }

    /// The same for the result that [`check_against`](Self::check_against) finds in `after`.
    ///
    /// # Errors
    /// As for [`check_against`](Self::check_against).
    pub fn listing_in(self, after: &Module, options: &Options) -> Result<Listing, Error> {
        self.judge_in(after, options)
            .map(|(result, report, line)| Listing::new(&result, Ok(report), Some(line)))
    }

    /// The result, the report on it, and its first line.
    fn judge_in(self, after: &Module, options: &Options) -> Result<(Function, Report, u32)> {
        self.with_counterpart(after, |output| {
            let judged = self.judge(output, options)?;
            let (result, report) =
                judged.map_err(|error| Error { in_output: true, ..after.input.relocate(error) })?;
            Ok((result, report, output.line()))
        })?
    }

    /// Does `work` on this function as `after` has it.
    pub(super) fn with_counterpart<T>(
        self,
        after: &Module,
        work: impl FnOnce(MachineFunction<'_>) -> T,
    ) -> Result<T> {
        let in_output = |error| Error { in_output: true, ..after.input.relocate(error) };
        // A fragment has no name to go by.
        let is_lone_fragment =
            after.functions().len() == 1 && [after.form(), self.entry.form()].contains(&Form::Fragment);
        let name = if is_lone_fragment { after.input.entries[0].name() } else { self.name() };
        let first = after.function(name).map_err(in_output)?;
        let mut namesakes = after.functions().filter(|other| other.name() == first.name()).skip(1).peekable();
        let nth = namesakes.peek().and_then(|_| self.occurrence().checked_sub(1));
        let after = nth.and_then(|nth| namesakes.nth(nth)).unwrap_or(first);
        let later = after.entry.after().map(|(entry, _)| entry);
        let entry = later.as_ref().unwrap_or(after.entry);
        if entry.is_before_pass() {
            let message =
                "this dump is from before the pass; add `-print-after=prologepilog` to get its result";
            return Err(in_output(Error::bad_input(message).at(Location::line_start(entry.line()))));
        }
        Ok(work(MachineFunction { input: after.input, entry }))
    }

    /// The inner error is in `after`.
    fn judge(self, after: MachineFunction<'_>, options: &Options) -> Result<Result<(Function, Report)>> {
        let mut judged = self.compare(after, options)?;
        if let Ok((_, report)) = &mut judged
            && report.verdict == Verdict::Wrong
            && let Some(doubt) = self.better_guess(after, options)
        {
            report.retract(doubt);
        }
        Ok(judged)
    }

    /// `options`, with each guess settled, if some values for them give the machine code that `after` has.
    #[must_use]
    pub fn settled_by(self, after: &Module, options: &Options) -> Options {
        let closest = self.with_counterpart(after, |output| self.closest_to(output, options));
        let Ok(Some((0, mut settled))) = closest else { return options.clone() };
        let open = self.assumptions(&settled).into_iter().filter(|row| row.open && !row.choices.is_empty());
        settled.assume.extend(open.map(|row| (row.name, row.value)).collect::<Vec<_>>());
        settled
    }

    /// The values for the input's guesses that bring the replay closest to `after`, and how close that is.
    fn closest_to(self, after: MachineFunction<'_>, options: &Options) -> Option<(usize, Options)> {
        let distance = |options: &Options| {
            let result = self.with_reading(options, |input| Ok(after.read_as_result_of(&input)?.0)).ok()?;
            self.with_job(options, |mut job| Ok(likeness::distance(&result, job.run()?))).ok()
        };
        let mut guesses = self.assumed(options);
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
        Some((least, best))
    }

    /// A sentence on other values for the input's guesses, if they fit `after` better and make it sound.
    fn better_guess(self, after: MachineFunction<'_>, options: &Options) -> Option<String> {
        let (_, best) = self.closest_to(after, options)?;
        let changed = best.assume.iter().filter(|(name, _)| !options.assume.contains_key(*name));
        let changed: Vec<String> = changed.map(|(name, value)| format!("`{name}={value}`")).collect();
        let is_sound =
            !changed.is_empty() && self.compare(after, &best).ok()?.ok()?.1.verdict == Verdict::Sound;
        is_sound.then(|| {
            format!(
                "It looks wrong under regscope's guesses, but is sound under {}, which it fits better. Settle the \
                 assumptions to get a verdict.",
                changed.join(" and ")
            )
        })
    }

    fn compare(self, after: MachineFunction<'_>, options: &Options) -> Result<Result<(Function, Report)>> {
        self.with_reading(options, |job| {
            Ok(after.read_as_result_of(&job).map(|(result, strays)| {
                let mut report = check::compare(&job.setup, &job.func, &result, options.warns_of_all);
                job.doubts.iter().for_each(|stray| doubt(&mut report, "input", stray));
                // regscope's own result repeats the input's.
                let is_new = |stray: &&Warning| job.doubts.iter().all(|known| known.message != stray.message);
                strays.iter().filter(is_new).for_each(|stray| doubt(&mut report, "output", stray));
                (result, report)
            }))
        })
    }

    /// The log's dump of this function from after the pass, compared with regscope's result. None if
    /// the text has no such dump.
    ///
    /// # Errors
    /// As for [`run`](Self::run), or if that dump is malformed.
    pub fn logged_result(self, options: &Options) -> Option<Result<LoggedResult, Error>> {
        let (_, span) = self.entry.after()?;
        Some(self.judge_log(options)?.and_then(|(result, report)| {
            let (logged, computed) =
                (Listing::new(&result, Ok(report), Some(span.first_line)), self.listing(options)?);
            let difference = logged.first_difference(&computed);
            computed.report?;
            Ok(LoggedResult { text: span.of(&self.input.text).into(), line: span.first_line, difference })
        }))
    }

    /// The function, and the warnings about its keys and opcodes.
    fn read_as_result_of(self, job: &Reading<'_>) -> Result<(Function, Vec<Warning>)> {
        let options = Options { triple: Some(job.setup.triple.clone()), ..Options::default() };
        let (source, header) = self.input.source(self.entry, &options)?;
        let mut strays = self.input.stray_keys(self.entry, &header, job.dialect);
        let mut result = self.read_as(&source, header, job.func.isa, &job.setup.triple)?;
        strays.extend(result.unknown_names());
        if self.entry.form() == Form::Dump {
            result.frame.size = check::least_frame_size(&job.setup, &job.func, &result);
        }
        Ok((result, strays))
    }
}

/// A key that was ignored or an opcode that is unknown may mean anything.
fn doubt(report: &mut Report, side: &str, stray: &Warning) {
    let line = stray.location.map(|at| format!(", line {}", at.line)).unwrap_or_default();
    let kind = if stray.kind == WarningKind::StrayKey { Kind::StrayKey } else { Kind::UnknownOpcode };
    report.doubt(kind, format!("In the {side}{line}: {}.", stray.message));
}
