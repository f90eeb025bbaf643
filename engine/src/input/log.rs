//! Finds the debug dumps in a log, and for each function the one that enters the pass.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Entry;
use crate::error::Result;
use crate::limits::require_few_functions;
use crate::mir::document::Span;
use crate::mir::ir;
use crate::mir::run_line::RunLine;
use crate::mir::scan::{leading_number, lines, lines_with, offset_in};

pub(super) const HEADING: &str = "# Machine code for function ";
const CLOSING: &str = "# End machine code for function ";
/// The first words of what a crash prints, perhaps in the middle of a dump.
const CRASH: &[&str] = &["LLVM ERROR", "PLEASE submit", "Stack dump:", "*** Bad machine code", "fatal error"];

/// Where a dump stands in the pipeline, from the least to the most certain to be the pass's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    /// The pass has run.
    Finalised,
    /// Its banner names some other pass.
    Elsewhere,
    Unlabelled,
    Entering,
}

#[derive(Clone)]
pub(crate) struct Dump {
    pub(super) name: SmolStr,
    pub(super) stage: Stage,
    pub(super) whole: Span,
    /// From the first block on.
    pub(super) body: Span,
    /// Whether it has its `# End machine code` line.
    pub(super) closed: bool,
}

/// What a log says besides its dumps.
#[derive(Default)]
pub(super) struct Log {
    pub(super) command: Option<RunLine>,
    /// By name, a function's `define` line and the `; Function Attrs:` above it.
    pub(super) definitions: FxHashMap<SmolStr, (Range<usize>, Range<usize>)>,
}

/// The functions so far, each with its best dump and the one after the pass.
#[derive(Default)]
struct Choices {
    functions: Vec<(Dump, Option<Dump>)>,
    by_name: FxHashMap<SmolStr, usize>,
}

impl Choices {
    /// `starts_over` is for a second compilation in the same log.
    fn offer(&mut self, dump: Dump, starts_over: bool) -> Result<()> {
        let known = self.by_name.get(&dump.name).map(|&at| &mut self.functions[at]);
        match known.filter(|(best, _)| !(starts_over && best.stage == Stage::Entering)) {
            None => {
                require_few_functions(self.functions.len() + 1, dump.whole.first_line)?;
                self.by_name.insert(dump.name.clone(), self.functions.len());
                self.functions.push((dump, None));
            }
            Some((_, Some(_))) => {}
            Some((best, after)) if dump.stage == Stage::Finalised && best.stage != Stage::Finalised => {
                *after = Some(dump);
            }
            Some((best, _)) if matches!(best.stage, Stage::Entering | Stage::Finalised) => {}
            Some((best, _)) => *best = dump,
        }
        Ok(())
    }
}

pub(super) fn read(text: &str) -> Result<(Vec<Entry>, Log)> {
    if !lines_with(text, HEADING).any(|(_, line)| line.starts_with(HEADING)) {
        return Ok(Default::default());
    }
    let (mut choices, mut log) = (Choices::default(), Log::default());
    let (mut banner, mut attributes) = ("", 0..0);
    let mut rest = (1..).zip(lines(text)).peekable();
    while let Some((number, (at, line))) = rest.next() {
        if let Some(heading) = line.strip_prefix(HEADING) {
            let mut dump = Dump::opening(heading, at..at + line.len(), number, stage_of(banner));
            while let Some((number, (at, line))) =
                rest.next_if(|(_, (_, line))| !dump.closed && !interrupts(line))
            {
                dump.extend(line, at, number);
            }
            if dump.stage != Stage::Entering && has_frame_code(dump.body.of(text)) {
                dump.stage = Stage::Finalised;
            }
            let starts_over = dump.stage == Stage::Entering || heading.contains("IsSSA");
            choices.offer(dump, starts_over)?;
            banner = "";
        } else if line.contains("*** IR Dump ") || line.starts_with("# After ") {
            banner = line;
        } else if let Some(list) = line.strip_prefix("; Function Attrs:") {
            attributes = offset_in(text, list)..at + line.len();
        } else if line.starts_with("define ") && log.definitions.len() < crate::limits::MAX_FUNCTIONS {
            let place = (at..at + line.len(), std::mem::take(&mut attributes));
            log.definitions.extend(ir::defined_name(line).map(|name| (name, place)));
        } else if log.command.is_none() {
            log.command = RunLine::from_log(line, number);
        }
    }
    let entries = choices.functions.into_iter().map(|(dump, after)| Entry::Dump { dump, after });
    Ok((entries.collect(), log))
}

fn interrupts(line: &str) -> bool {
    !line.starts_with(' ')
        && (line.starts_with(HEADING)
            || line.contains("*** IR Dump ")
            || CRASH.iter().any(|start| line.starts_with(start)))
}

fn stage_of(banner: &str) -> Stage {
    let is_ours = banner.contains("Prologue/Epilogue Insertion") || banner.contains("PrologEpilogInserter");
    match (is_ours, banner.contains("Dump Before")) {
        (true, true) => Stage::Entering,
        (true, false) => Stage::Finalised,
        _ if banner.is_empty() => Stage::Unlabelled,
        _ => Stage::Elsewhere,
    }
}

fn has_frame_code(body: &str) -> bool {
    lines_with(body, "frame-setup ").chain(lines_with(body, "CFI_INSTRUCTION ")).next().is_some()
}

/// A line without the slot index, such as `128B`, that some passes print before it.
pub(super) fn without_slot_index(line: &str) -> &str {
    leading_number(line).and_then(|(_, rest)| rest.strip_prefix('B')).unwrap_or(line)
}

impl Dump {
    fn opening(heading: &str, bytes: Range<usize>, first_line: u32, stage: Stage) -> Self {
        // A demangled name has colons of its own, but none before a space.
        let name =
            heading.rsplit_once(": ").map_or(heading.trim_end().trim_end_matches(':'), |(name, _)| name);
        let body = Span { bytes: bytes.end..bytes.end, first_line };
        Self { name: name.into(), stage, whole: Span { bytes, first_line }, body, closed: false }
    }

    fn extend(&mut self, line: &str, at: usize, number: u32) {
        let end = at + line.len();
        self.whole.bytes.end = end;
        if line.starts_with(CLOSING) {
            self.closed = true;
        } else if !self.body.bytes.is_empty() {
            self.body.bytes.end = end;
        } else if without_slot_index(line).trim_start().starts_with("bb.") {
            self.body = Span { bytes: at..end, first_line: number };
        } else {
            self.body = Span { bytes: end..end, first_line: number };
        }
    }

    /// The heading and the tables under it.
    pub(super) fn preamble(&self) -> Span {
        Span { bytes: self.whole.bytes.start..self.body.bytes.start, first_line: self.whole.first_line }
    }
}
