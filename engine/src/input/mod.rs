//! From whatever was pasted to functions that the MIR reader can take.
//!
//! [`unwrap`] takes off what a review or a chat put around the text, and keeps every line in its
//! place. What is left is MIR documents, debug dumps ([`log`]), a [`fragment`], or the [`wrong`]
//! thing. The middle two lack a header and IR, so a [`Draft`] makes those up and lists each guess.

mod assume;
pub(crate) mod attributes;
pub(crate) mod compile;
pub(crate) mod dialect;
mod draft;
mod fragment;
mod frame_table;
mod log;
mod release;
mod respell;
mod setup;
mod source;
mod unwrap;
mod words;
pub(crate) mod wrong;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

pub use assume::{Assumption, Basis};
pub(crate) use assume::{Sheet, YES_NO, invalid};
pub(crate) use draft::Draft;
pub(crate) use setup::Setup;
pub(crate) use source::Source;
pub(crate) use words::Words;

use self::dialect::{Dialect, Registry};
use self::log::{Dump, Log};
use self::unwrap::Margins;
use crate::error::{Error, Location, Result};
use crate::limits::{self, MAX_LINES, MAX_TEXT_BYTES};
use crate::mir::document::{self, FunctionText, Span};
use crate::mir::ir::{Ir, IrIndex};
use crate::mir::keys;
use crate::mir::run_line::RunLine;
use crate::mir::yaml::Node;
use crate::warning::Warning;

/// What kind of text a [`Module`](crate::Module) was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// MIR's YAML documents.
    Mir,
    /// What `-print-before` and its kin print.
    Dump,
    /// Blocks or instructions of no named function.
    Fragment,
}

/// Where one function is in the text.
#[derive(Clone)]
pub(crate) enum Entry {
    Document(FunctionText),
    Fragment(FunctionText),
    Dump { dump: Dump, after: Option<Dump> },
}

impl Entry {
    pub(crate) fn name(&self) -> &SmolStr {
        match self {
            Self::Document(function) | Self::Fragment(function) => &function.name,
            Self::Dump { dump, .. } => &dump.name,
        }
    }

    pub(crate) fn form(&self) -> Form {
        match self {
            Self::Document(_) => Form::Mir,
            Self::Fragment(_) => Form::Fragment,
            Self::Dump { .. } => Form::Dump,
        }
    }

    pub(crate) fn line(&self) -> u32 {
        match self {
            Self::Document(function) | Self::Fragment(function) => {
                function.header.first().or(function.body.as_ref()).map_or(1, |span| span.first_line)
            }
            Self::Dump { dump, .. } => dump.whole.first_line,
        }
    }

    /// The dump that the log has of it from after the pass.
    pub(crate) fn after(&self) -> Option<(Self, &Span)> {
        let Self::Dump { after: Some(after), .. } = self else { return None };
        Some((Self::Dump { dump: after.clone(), after: None }, &after.whole))
    }

    /// Whether it is a dump whose banner says that the pass is yet to run.
    pub(crate) fn is_before_pass(&self) -> bool {
        matches!(self, Self::Dump { dump, .. } if dump.stage == log::Stage::Entering)
    }

    /// Whether its banner, its header or its code says that the pass has run.
    pub(crate) fn is_after_pass(&self, text: &str) -> bool {
        match self {
            Self::Dump { dump, .. } => dump.stage == log::Stage::Finalised,
            Self::Document(function) | Self::Fragment(function) => {
                function.read_header(text).is_ok_and(|header| {
                    let frame = header.get("frameInfo");
                    let is_measured = frame
                        .get("maxCallFrameSize")
                        .number()
                        .is_ok_and(|size| size.is_some_and(|size| size < i64::from(u32::MAX)));
                    frame.get("stackSize").amount().is_ok_and(|size| size > 0)
                        || is_measured && frame.get("isCalleeSavedInfoValid").is_true()
                })
            }
        }
    }

    /// All of its lines.
    pub(crate) fn whole<'a>(&self, text: &'a str) -> &'a str {
        match self {
            Self::Document(function) | Self::Fragment(function) => {
                let ends = function
                    .header
                    .iter()
                    .chain(&function.body)
                    .flat_map(|span| [span.bytes.start, span.bytes.end]);
                &text[ends.clone().min().unwrap_or(0)..ends.max().unwrap_or(0)]
            }
            Self::Dump { dump, .. } => dump.whole.of(text),
        }
    }

    pub(crate) fn body<'a>(&self, text: &'a str) -> &'a str {
        match self {
            Self::Document(function) | Self::Fragment(function) => {
                function.body.as_ref().map_or("", |body| body.of(text))
            }
            Self::Dump { dump, .. } => dump.body.of(text),
        }
    }
}

/// A text, with its parts found but not yet parsed.
pub(crate) struct Input {
    pub(crate) registry: &'static Registry,
    /// Has the lines of the user's text, less their margins.
    pub(crate) text: Arc<String>,
    pub(crate) run_lines: Vec<RunLine>,
    pub(crate) ir_span: Option<Span>,
    pub(crate) entries: Vec<Entry>,
    margins: Margins,
    ir: IrIndex,
    log: Log,
    words: OnceLock<Words>,
    other_release: OnceLock<Option<Warning>>,
}

impl Input {
    pub(crate) fn read(text: Arc<String>, registry: &'static Registry) -> Result<Self> {
        limits::require(text.len(), MAX_TEXT_BYTES, "bytes of text", None)?;
        let count = |end| memchr::memchr_iter(end, text.as_bytes()).count();
        let lines = Some(count(b'\n')).filter(|&lines| lines > 0).unwrap_or_else(|| count(b'\r'));
        limits::require(lines, MAX_LINES, "lines of text", None)?;
        let (text, margins) = unwrap::unwrap(text);
        let mut input = Self {
            registry,
            text,
            margins,
            run_lines: Vec::new(),
            ir_span: None,
            entries: Vec::new(),
            ir: IrIndex::default(),
            log: Log::default(),
            words: OnceLock::new(),
            other_release: OnceLock::new(),
        };
        input.find_entries().map_err(|error| input.relocate(error))?;
        input.run_lines = RunLine::find_all(&input.text);
        Ok(input)
    }

    fn find_entries(&mut self) -> Result<()> {
        let text = &self.text;
        // A lit test may quote a dump in its CHECK lines, but never at the margin.
        (self.entries, self.log) = log::read(text)?;
        if self.entries.is_empty() {
            let document::Documents { ir, functions } = document::split(text)?;
            self.ir = ir.as_ref().map(|span| IrIndex::build(text, span)).unwrap_or_default();
            self.ir_span = ir;
            self.entries = functions.into_iter().map(fragment::unless_named).collect();
        }
        if self.entries.is_empty() {
            self.entries.push(fragment::find(text).ok_or_else(|| wrong::identify(text))?);
        }
        Ok(())
    }

    pub(crate) fn ir(&self) -> Ir<'_> {
        Ir { text: &self.text, index: &self.ir }
    }

    /// Makes an error's column count the margin that was taken off its line.
    pub(crate) fn relocate(&self, error: Error) -> Error {
        Error { location: error.location.map(|at| self.with_margin(at)), ..error }
    }

    fn with_margin(&self, at: Location) -> Location {
        Location { column: at.column + self.margins.width(at.line), ..at }
    }

    /// The warnings about the keys of a function's header. A dump's header is regscope's own work.
    pub(crate) fn stray_keys(&self, entry: &Entry, header: &Node, dialect: &Dialect) -> Vec<Warning> {
        let of_target = (!dialect.presets.is_empty()).then_some(dialect.info_keys);
        let strays = if entry.form() == Form::Dump { Vec::new() } else { keys::strays(header, of_target) };
        strays.into_iter().map(|stray| self.relocate_warning(stray)).collect()
    }

    pub(crate) fn relocate_warning(&self, warning: Warning) -> Warning {
        Warning { location: warning.location.map(|at| self.with_margin(at)), ..warning }
    }

    /// The opcodes and registers of all the functions, which say more of the target than one's do.
    fn words(&self) -> &Words {
        let later = self.entries.iter().filter_map(|entry| Some(entry.after()?.0.body(&self.text)));
        let bodies = self.entries.iter().map(|entry| entry.body(&self.text)).chain(later);
        self.words.get_or_init(|| Words::of(bodies))
    }
}
