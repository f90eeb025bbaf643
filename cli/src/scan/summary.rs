//! What a scan found, and how that is told.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::frame::Frame;
use crate::report::{BAD_INPUT, FAULT, NOT_MODELLED};
use crate::terminal::one_line;

const FORMAT_VERSION: u32 = 1;
const LARGEST_FRAMES: usize = 5;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Failed,
    Wrong,
    Unverified,
    /// The code is sound, but not all is well with it.
    Caution,
    BadCommand,
    NotCaptured,
    NoCode,
}

impl Status {
    fn word_and_code(self) -> (&'static str, Option<u8>) {
        match self {
            Self::Failed => ("failed", Some(FAULT)),
            Self::Wrong => ("wrong", Some(FAULT)),
            Self::Unverified => ("unverified", Some(NOT_MODELLED)),
            Self::Caution => ("caution", None),
            Self::BadCommand => ("error", Some(BAD_INPUT)),
            Self::NotCaptured => ("not captured", Some(NOT_MODELLED)),
            Self::NoCode => ("note", None),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Finding {
    pub(super) file: String,
    pub(super) function: Option<String>,
    pub(super) status: Status,
    pub(super) message: String,
    pub(super) details: Vec<String>,
    pub(super) before: Option<PathBuf>,
    pub(super) after: Option<PathBuf>,
    /// The llc to reduce it with, where the replay will not do.
    #[serde(skip)]
    pub(super) llc: Option<String>,
    pub(super) open: Option<String>,
    pub(super) reduce: Option<String>,
}

impl Finding {
    pub(super) fn on_file(file: &str, status: Status, message: String) -> Self {
        let file = file.into();
        Self {
            file,
            function: None,
            status,
            message,
            details: Vec::new(),
            before: None,
            after: None,
            llc: None,
            open: None,
            reduce: None,
        }
    }

    fn command(&self, verb: &str, more: &[(&str, Option<String>)]) -> Option<String> {
        let before = self.before.as_ref()?.display().to_string();
        let function = [("--function", self.function.clone())];
        let options =
            more.iter().chain(&function).filter_map(|(flag, value)| Some([*flag, value.as_deref()?]));
        shlex::try_join(["regscope", verb, &before].into_iter().chain(options.flatten())).ok()
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Totals {
    functions: usize,
    sound: usize,
    /// The sound ones to which some rule could not be applied.
    pub(super) checked_in_part: usize,
    /// And those with a caution.
    cautions: usize,
    wrong: usize,
    unverified: usize,
    failed: usize,
    pub(super) emergency_spills: usize,
}

#[derive(Serialize)]
pub(super) struct Ranked {
    file: String,
    function: String,
    size: i64,
    #[serde(skip)]
    sum: String,
}

impl From<(String, Frame)> for Ranked {
    fn from((file, frame): (String, Frame)) -> Self {
        Self { file, sum: frame.sum(), size: frame.size, function: frame.function }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary {
    pub(super) findings: Vec<Finding>,
    pub(super) totals: Totals,
    pub(super) largest_frames: Vec<Ranked>,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Summary {
    pub(super) fn add(&mut self, finding: Finding) {
        self.totals.cautions += usize::from(finding.status == Status::Caution);
        self.findings.push(finding);
    }

    pub(super) fn count(&mut self, status: Status) {
        let totals = &mut self.totals;
        totals.functions += 1;
        *match status {
            Status::Failed => &mut totals.failed,
            Status::Wrong => &mut totals.wrong,
            Status::Unverified => &mut totals.unverified,
            _ => &mut totals.sound,
        } += 1;
    }

    pub(super) fn absorb(&mut self, Self { findings, totals: more, largest_frames }: Self) {
        let totals = &mut self.totals;
        totals.functions += more.functions;
        totals.sound += more.sound;
        totals.checked_in_part += more.checked_in_part;
        totals.cautions += more.cautions;
        totals.wrong += more.wrong;
        totals.unverified += more.unverified;
        totals.failed += more.failed;
        totals.emergency_spills += more.emergency_spills;
        self.findings.extend(findings);
        self.largest_frames.extend(largest_frames.into_iter().filter(|frame| frame.size > 0));
        self.largest_frames.sort_by_key(|frame| -frame.size);
        self.largest_frames.truncate(LARGEST_FRAMES);
    }

    pub(super) fn exit_code(&self) -> u8 {
        self.findings.iter().filter_map(|finding| finding.status.word_and_code().1).min().unwrap_or(0)
    }

    /// Copies each finding's MIR to where it will stay, and writes the commands that use it.
    pub(super) fn keep_files(&mut self, chosen: Option<&Path>, machine: Option<&Path>) -> io::Result<()> {
        if self.findings.iter().all(|finding| finding.before.is_none()) {
            return Ok(());
        }
        let directory = match chosen {
            Some(path) => fs::create_dir_all(path).map(|()| path.into())?,
            None => tempfile::TempDir::with_prefix("regscope-findings-")?.keep(),
        };
        let mut numbers = HashMap::new();
        for finding in &mut self.findings {
            let Some(before) = finding.before.clone() else { continue };
            let next = numbers.len() + 1;
            let number = *numbers.entry(before).or_insert(next);
            let stem = finding
                .file
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
            for (path, side) in [(&mut finding.before, "before"), (&mut finding.after, "after")] {
                let Some(path) = path else { continue };
                let old = std::mem::replace(path, directory.join(format!("{number}-{stem}.{side}.mir")));
                if number == next {
                    fs::copy(old, path)?;
                }
            }
            let text = |path: Option<&Path>| path.map(|path| path.display().to_string());
            let machine = ("--machine", text(machine));
            finding.open =
                finding.command("link", &[("--after", text(finding.after.as_deref())), machine.clone()]);
            finding.reduce = finding
                .command("reduce", &[("--llc", finding.llc.clone()), machine])
                .filter(|_| finding.status != Status::Unverified);
        }
        Ok(())
    }

    pub(super) fn print(&self, is_json: bool, out: &mut impl Write) -> io::Result<()> {
        if is_json {
            let mut json = serde_json::to_value(self)?;
            json["version"] = FORMAT_VERSION.into();
            return writeln!(out, "{json}");
        }
        for Finding { file, function, status, message, details, open, reduce, .. } in &self.findings {
            let function = function.as_ref().map(|name| format!("@{}: ", one_line(name))).unwrap_or_default();
            writeln!(
                out,
                "{}: {function}{}: {}",
                one_line(file),
                status.word_and_code().0,
                message.replace('\n', "\n  ")
            )?;
            details.iter().try_for_each(|detail| writeln!(out, "  {detail}"))?;
            for (label, command) in [("open", open), ("reduce", reduce)] {
                command.iter().try_for_each(|command| writeln!(out, "  {label}: {}", one_line(command)))?;
            }
            writeln!(out)?;
        }
        let Totals {
            functions,
            sound,
            checked_in_part,
            cautions,
            wrong,
            unverified,
            failed,
            emergency_spills,
        } = self.totals;
        let notes = [
            (checked_in_part, "with a rule left out"),
            (cautions, "with a caution, which `--cautions` shows"),
        ];
        let notes: Vec<_> = notes
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        let in_part = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
        let (functions, spills) =
            (counted(functions, "function"), counted(emergency_spills, "emergency spill"));
        writeln!(
            out,
            "{functions}: {sound} sound{in_part}, {wrong} wrong, {unverified} unverified, {failed} failed; {spills}"
        )?;
        if !self.largest_frames.is_empty() {
            writeln!(out, "Largest frames, in bytes:")?;
        }
        self.largest_frames.iter().try_for_each(|Ranked { file, function, size, sum }| {
            writeln!(out, "{size:>8}  {}: @{}: {sum}", one_line(file), one_line(function))
        })
    }
}
