//! Cuts a MIR file into its IR module and its functions.
//!
//! Each function is read on its own and on demand, so a fault in one does not stop the others.

use std::ops::Range;

use smol_str::SmolStr;

use super::scan::lines;
use super::yaml;
use crate::error::{Error, Location, Result};

/// A run of whole lines.
#[derive(Clone, Debug, Default)]
pub(crate) struct Span {
    pub(crate) bytes: Range<usize>,
    pub(crate) first_line: u32,
}

impl Span {
    fn starting(at: usize, first_line: u32) -> Self {
        Self { bytes: at..at, first_line }
    }

    pub(crate) fn of<'a>(&self, text: &'a str) -> &'a str {
        &text[self.bytes.clone()]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionText {
    pub(crate) name: SmolStr,
    /// The keys above `body`, then any that follow it.
    pub(crate) header: Vec<Span>,
    /// The lines under `body: |`.
    pub(crate) body: Option<Span>,
}

impl FunctionText {
    pub(crate) fn location(&self) -> Option<Location> {
        self.header.first().map(|span| Location::line_start(span.first_line))
    }
}

#[derive(Default)]
pub(crate) struct Documents {
    /// The lines under `--- |`.
    pub(crate) ir: Option<Span>,
    pub(crate) functions: Vec<FunctionText>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    /// Between documents, where a title or a stray remark does no harm.
    Outside,
    Ir,
    Header,
    Body,
}

pub(crate) fn split(text: &str) -> Result<Documents> {
    let mut documents = Documents::default();
    let mut section = Section::Outside;
    for (number, (at, line)) in (1..).zip(lines(text)) {
        let end = at + line.len();
        let at_margin = !line.is_empty() && !line.starts_with([' ', '\t', '#']);
        if let Some(rest) = line.strip_prefix("---").filter(|_| at_margin) {
            section = if rest.trim_start().starts_with('|') { Section::Ir } else { Section::Outside };
            if section == Section::Ir {
                documents.ir = Some(Span::starting(end, number));
            } else {
                documents.functions.push(FunctionText::default());
            }
            continue;
        }
        if line.trim_end() == "..." {
            section = Section::Outside;
        } else if at_margin {
            section = documents.enter_key(section, line, Span::starting(at, number))?;
        }
        let function = documents.functions.last_mut();
        let open = match section {
            Section::Outside => None,
            Section::Ir => documents.ir.as_mut(),
            Section::Header => function.and_then(|function| function.header.last_mut()),
            Section::Body => function.and_then(|function| function.body.as_mut()),
        };
        if let Some(span) = open {
            span.bytes.end = end;
        }
    }
    documents.functions.retain(|function| !function.header.is_empty() || function.body.is_some());
    if documents.functions.is_empty() {
        let message = "no machine function here: expected a YAML document with `name:` and `body: |`";
        return Err(Error::bad_input(message).at(Location::line_start(1)));
    }
    Ok(documents)
}

impl Documents {
    /// Handles a line that starts at the margin, and says which section it opens or continues.
    fn enter_key(&mut self, section: Section, line: &str, here: Span) -> Result<Section> {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let key = key.trim_end();
        if section == Section::Ir {
            let message = "expected indented IR, or `...` to end the IR document";
            return Err(Error::bad_input(message).at(Location::line_start(here.first_line)));
        }
        if section == Section::Outside {
            let just_opened =
                self.functions.last().is_some_and(|last| last.header.is_empty() && last.body.is_none());
            let is_key = line.contains(':') && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
            if !(just_opened && is_key || key == "name") {
                return Ok(Section::Outside);
            }
            if !just_opened {
                self.functions.push(FunctionText::default());
            }
        }
        let Some(function) = self.functions.last_mut() else { return Ok(Section::Outside) };
        if key == "name" {
            function.name = yaml::parse(line, here.first_line)
                .map(|node| node.get("name").text().into())
                .unwrap_or_default();
        }
        if key == "body" && value.trim_start().starts_with('|') {
            function.body = Some(Span::starting(here.bytes.start + line.len(), here.first_line));
            return Ok(Section::Body);
        }
        if section != Section::Header {
            function.header.push(here);
        }
        Ok(Section::Header)
    }
}
