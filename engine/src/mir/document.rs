//! Cuts a MIR file into its IR module and its functions.
//!
//! Each function is read on its own and on demand, so a fault in one does not stop the others.

use std::ops::Range;

use smol_str::SmolStr;

use super::scan::lines;
use super::yaml;
use crate::error::{Error, Location, Result};
use crate::limits::MAX_LINE_BYTES;
use crate::limits::require_few_functions;

/// Keys that open a function even with no `---` above them.
const OPENING_KEYS: &[&str] =
    &["name", "body", "stack", "fixedStack", "frameInfo", "tracksRegLiveness", "machineFunctionInfo"];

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
    /// Whether it has a `name:` key.
    pub(crate) is_named: bool,
    /// The line where a diff skips some of it.
    pub(crate) gap: Option<u32>,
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
    /// After a sentence that follows a body with no `...`.
    Remark,
}

pub(crate) fn split(text: &str) -> Result<Documents> {
    let mut documents = Documents::default();
    let mut section = Section::Outside;
    for (number, (at, line)) in (1..).zip(lines(text)) {
        let end = at + line.len();
        let at_margin = !line.is_empty() && !line.starts_with([' ', '\t', '#']);
        if let Some(rest) = line.strip_prefix("---").filter(|_| at_margin) {
            section = if rest.trim_ascii_start().starts_with('|') { Section::Ir } else { Section::Outside };
            if section == Section::Ir {
                documents.ir = Some(Span::starting(end, number));
            } else if !documents.has_just_opened() {
                documents.open(number)?;
            }
            continue;
        }
        if line.trim_ascii_end() == "..." {
            section = Section::Outside;
        } else if line.starts_with("@@ ") {
            let cut =
                documents.functions.last_mut().filter(|_| matches!(section, Section::Header | Section::Body));
            cut.into_iter().for_each(|function| function.gap = Some(number));
            section = Section::Outside;
        } else if section == Section::Remark && line.starts_with(' ') && line.contains(['$', '%']) {
            // The sentence was part of the body after all, and the reader will point at it.
            section = Section::Body;
        } else if at_margin {
            section = documents.enter_key(section, line, Span::starting(at, number))?;
        }
        let function = documents.functions.last_mut();
        let open = match section {
            Section::Outside | Section::Remark => None,
            Section::Ir => documents.ir.as_mut(),
            Section::Header => function.and_then(|function| function.header.last_mut()),
            Section::Body => function.and_then(|function| function.body.as_mut()),
        };
        if let Some(span) = open {
            span.bytes.end = end;
        }
    }
    documents.functions.retain(|function| function.is_named || function.body.is_some());
    Ok(documents)
}

impl Documents {
    fn open(&mut self, line: u32) -> Result<()> {
        self.functions.push(FunctionText::default());
        require_few_functions(self.functions.len(), line)
    }

    fn has_just_opened(&self) -> bool {
        self.functions.last().is_some_and(|last| last.header.is_empty() && last.body.is_none())
    }

    /// Handles a line that starts at the margin, and says which section it opens or continues.
    fn enter_key(&mut self, section: Section, line: &str, here: Span) -> Result<Section> {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let key = key.trim_ascii_end();
        if section == Section::Ir {
            let message = "expected indented IR, or `...` to end the IR document";
            return Err(Error::bad_input(message).at(Location::line_start(here.first_line)));
        }
        let is_key =
            line.contains(':') && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let starts_lower = key.starts_with(|c: char| c.is_ascii_lowercase());
        if matches!(section, Section::Body | Section::Remark)
            && !(is_key && starts_lower && !value.starts_with("//"))
        {
            // A line that an editor wrapped is no sentence, and must not end the function unnoticed.
            let is_code = line.contains('$') && !line.contains('`')
                || line.starts_with("bb.")
                || !line.contains(' ')
                    && line.ends_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
                    && !line.contains('/');
            return Ok(if is_code { Section::Body } else { Section::Remark });
        }
        // Two functions that were pasted one after the other may have nothing between them.
        let is_second = key == "name" && self.functions.last().is_some_and(|last| last.is_named);
        if matches!(section, Section::Outside | Section::Remark) || is_second {
            let just_opened = self.has_just_opened();
            if !(is_key && (just_opened && starts_lower || OPENING_KEYS.contains(&key))) {
                return Ok(section);
            }
            if !just_opened {
                self.open(here.first_line)?;
            }
        }
        let Some(function) = self.functions.last_mut() else { return Ok(Section::Outside) };
        if key == "name" {
            function.is_named = true;
            function.name = yaml::parse(&line[..line.floor_char_boundary(MAX_LINE_BYTES)], here.first_line)
                .map(|node| node.get("name").text().into())
                .unwrap_or_default();
        }
        if key == "body" && value.trim_ascii_start().starts_with('|') {
            function.body = Some(Span::starting(here.bytes.start + line.len(), here.first_line));
            return Ok(Section::Body);
        }
        if section != Section::Header || function.header.is_empty() {
            function.header.push(here);
        }
        Ok(Section::Header)
    }
}
