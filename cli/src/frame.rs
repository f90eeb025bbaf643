//! `regscope frame`: what is in a frame, which frames are largest, and what changed between two builds.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use regscope_engine::explain::{self, Contents, Part, Purpose};
use regscope_engine::trace::{Source, Trace};
use regscope_engine::{MachineFunction, Options};
use serde::Serialize;

use crate::arguments::Input;
use crate::check::After;
use crate::report::Report;
use crate::terminal::one_line;

const RANKED: usize = 20;

#[derive(Serialize)]
pub(crate) struct Frame {
    pub(crate) function: String,
    pub(crate) size: i64,
    source: Source,
    totals: BTreeMap<Purpose, i64>,
    #[serde(flatten)]
    contents: Contents,
}

impl Frame {
    pub(crate) fn of(trace: &Trace) -> Option<Self> {
        let contents = explain::contents(trace)?;
        let totals = contents.totals().into_iter().collect();
        Some(Self {
            function: trace.function.to_string(),
            size: trace.frame.size,
            source: trace.source,
            totals,
            contents,
        })
    }

    /// Such as `2108 variables + 32 saves + 4 padding`.
    pub(crate) fn sum(&self) -> String {
        let terms: Vec<_> =
            self.contents.totals().iter().map(|(purpose, size)| format!("{size} {purpose}")).collect();
        terms.join(" + ")
    }

    fn list(&self, out: &mut impl Write) -> io::Result<()> {
        let name = one_line(&self.function);
        match self.size {
            0 => writeln!(out, "@{name}: 0 bytes")?,
            size => {
                writeln!(out, "@{name}: {size} bytes = {}\n\n  offset    size  from SP on entry", self.sum())?
            }
        }
        let Contents { parts, scalable, outside, .. } = &self.contents;
        let sections = [
            ("", parts),
            ("\nBeside those, in bytes that are multiplied by `vscale`:\n", scalable),
            ("\nNot counted, being in the caller's frame or a red zone, or made at run time:\n", outside),
        ];
        for (heading, parts) in sections.into_iter().filter(|(_, parts)| !parts.is_empty()) {
            write!(out, "{heading}")?;
            for Part { offset, size, purpose, name, .. } in parts {
                writeln!(
                    out,
                    "{}",
                    format!("{offset:>8}{size:>8}  {purpose:<16} {}", one_line(name)).trim_end()
                )?;
            }
        }
        Ok(())
    }

    /// Numbers and lines shift between builds, so a variable goes by its name and the rest by their purpose.
    fn shares(&self) -> BTreeMap<String, i64> {
        let mut shares = BTreeMap::new();
        for Part { purpose, name, size, .. } in &self.contents.parts {
            let label = match name.split_once(" (") {
                Some((variable, _)) if *purpose == Purpose::Variables => format!("`{variable}`"),
                _ if *purpose == Purpose::Variables => "unnamed variables".into(),
                _ => purpose.to_string(),
            };
            *shares.entry(label).or_default() += size;
        }
        shares
    }
}

pub(crate) fn measure(
    functions: &[MachineFunction<'_>],
    mut after: Option<&mut After>,
    options: &Options,
    report: &mut Report,
) -> Vec<Frame> {
    let mut measure = |function: MachineFunction<'_>| {
        let trace = report.view(function, after.as_deref_mut(), options).ok()?;
        if let Some(capture) = &trace.capture {
            report.print(
                "note",
                Some(function.name()),
                None,
                &format!("give `--after` the output of {capture}"),
            );
        }
        Frame::of(&trace)
    };
    crate::inputs(functions).filter_map(&mut measure).collect()
}

/// None once a file has been reported as malformed.
pub(crate) fn of_build(
    (file, output): (&PathBuf, Option<&PathBuf>),
    input: &Input,
    options: &Options,
    report: &mut Report,
) -> io::Result<Option<Vec<Frame>>> {
    let Some(mut build) = After::read(file, report)? else { return Ok(None) };
    let mut after = match output.map(|path| After::read(path, report)).transpose()? {
        Some(None) => return Ok(None),
        read => read.flatten(),
    };
    let functions = match &input.function {
        Some(name) => Vec::from_iter(build.module.function(name).ok()),
        None => build.module.functions().collect(),
    };
    let frames = measure(&functions, after.as_mut(), options, &mut build.report);
    build.report.code.into_iter().for_each(|code| report.fail(code));
    Ok(Some(frames))
}

#[derive(Serialize)]
pub(crate) struct Table {
    #[serde(rename = "functions")]
    pub(crate) frames: Vec<Frame>,
    #[serde(rename = "against", skip_serializing_if = "Option::is_none")]
    pub(crate) other: Option<Vec<Frame>>,
    #[serde(skip)]
    pub(crate) shows_all: bool,
}

impl Table {
    pub(crate) fn print(mut self, is_json: bool, out: &mut impl Write) -> io::Result<()> {
        self.frames.sort_by_key(|frame| -frame.size);
        if is_json {
            serde_json::to_writer(&mut *out, &self)?;
            return writeln!(out);
        }
        let sizes = |frames: &[Frame]| {
            frames.iter().map(|frame| (format!("@{}", frame.function), frame.size)).collect()
        };
        match (self.frames.as_slice(), self.other.as_deref()) {
            ([], _) => Ok(()),
            ([only], None) => only.list(out),
            (_, None) => self.rank(out),
            ([new], Some([old])) => {
                writeln!(
                    out,
                    "@{}: {} bytes, against {} in the other build\n",
                    one_line(&new.function),
                    new.size,
                    old.size
                )?;
                self.compare(&old.shares(), &new.shares(), out)
            }
            (new, Some(old)) => self.compare(&sizes(old), &sizes(new), out),
        }
    }

    fn most(&self) -> usize {
        if self.shows_all { usize::MAX } else { RANKED }
    }

    fn rank(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "   bytes  function")?;
        for frame in self.frames.iter().take(self.most()) {
            let sum = if frame.size == 0 { String::new() } else { format!(": {}", frame.sum()) };
            writeln!(out, "{:>8}  @{}{sum}", frame.size, one_line(&frame.function))?;
        }
        self.say_rest(self.frames.len(), out)?;
        writeln!(out, "\n`--function NAME` lists one frame by variable.")
    }

    fn say_rest(&self, count: usize, out: &mut impl Write) -> io::Result<()> {
        match count.saturating_sub(self.most()) {
            0 => Ok(()),
            rest => writeln!(out, "and {rest} more, which `--all` shows"),
        }
    }

    fn compare(
        &self,
        old: &BTreeMap<String, i64>,
        new: &BTreeMap<String, i64>,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let change = |name: &String| new.get(name).unwrap_or(&0) - old.get(name).unwrap_or(&0);
        let names: BTreeSet<_> = old.keys().chain(new.keys()).collect();
        let mut changed: Vec<_> = names.iter().filter(|name| change(name) != 0).collect();
        changed.sort_by_key(|name| -change(name).abs());
        writeln!(out, "   other    this  change")?;
        for name in changed.iter().take(self.most()) {
            let [was, is] = [old, new].map(|sizes| sizes.get(**name).map_or("-".into(), i64::to_string));
            writeln!(out, "{was:>8}{is:>8}{:>+8}  {}", change(name), one_line(name))?;
        }
        self.say_rest(changed.len(), out)?;
        let [was, is] = [old, new].map(|sizes| sizes.values().sum::<i64>());
        writeln!(
            out,
            "{was:>8}{is:>8}{:>+8}  in all, with {} unchanged",
            is - was,
            names.len() - changed.len()
        )
    }
}
