//! Lessons: a function with notes that are tied to events of its trace. docs/lessons.md has the format.

mod cue;
mod quiz;

use self::cue::Cue;
#[doc(hidden)]
pub use self::quiz::{Ask, Guess, Quiz};
use crate::error::Result;
use crate::mir::yaml::{self, Node};
use crate::trace::Trace;
use crate::{Error, Location, Options};

/// Version 2 adds the keys `ask`, `after` and `assembly`, and the event `access`.
const VERSIONS: [i64; 2] = [1, 2];
const OPTIONS: &str = "names with values, such as `{ walk: forward }`";

/// A lesson file.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Lesson {
    /// Its heading.
    pub title: String,
    /// Never empty.
    pub pages: Vec<Page>,
    /// Mistakes that do not stop the lesson, since what they concern is ignored.
    pub warnings: Vec<Error>,
}

/// One note, with the run and the moment that it is about.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Page {
    /// The note. Code stands between backticks, and a line break parts paragraphs.
    pub say: String,
    /// The input: the page's own, or else the lesson's.
    pub mir: String,
    /// The lesson's options, overridden by the page's.
    pub options: Options,
    /// The function to show. None: the first.
    pub function: Option<String>,
    /// A register to select, with its `$`.
    pub select: Option<String>,
    /// A question, by default on which register the request at this step will take.
    pub question: Option<String>,
    /// What to say once the question is answered.
    pub then: String,
    /// A compiler's output for the input, which is then observed. Empty for a replay.
    pub after: String,
    /// Whether to show the code as assembly. None leaves that as it is.
    pub assembly: Option<bool>,
    ask: Ask,
    cue: Cue,
    /// Where the texts of the input and the output start, and where `select` is.
    mir_location: Option<Location>,
    after_location: Option<Location>,
    select_location: Option<Location>,
}

impl Lesson {
    /// Reads a lesson file.
    ///
    /// # Errors
    /// If it is not a lesson, with the place in the file.
    pub fn read(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let file = yaml::parse_standard(text).map_err(|error| with_advice(error, text))?;
        check_keys(&file, &["version", "title", "mir", "after", "assembly", "options", "pages"])?;
        if !file.get("version").number()?.is_some_and(|version| VERSIONS.contains(&version)) {
            let error = Error::bad_input("a lesson must say `version: 1` or `version: 2`");
            return Err(error.at(file.get("version").location).at(file.location));
        }
        let listed = file.get("pages").items()?;
        let pages = listed.iter().map(|page| Page::read(page, &file)).collect::<Result<Vec<_>>>()?;
        if pages.is_empty() {
            return Err(file.expected("at least one entry under `pages`"));
        }
        let warnings = [&file].into_iter().chain(listed).flat_map(ignored_parts).collect();
        Ok(Self { title: required(&file, "title")?, pages, warnings })
    }
}

impl Page {
    fn read(page: &Node, lesson: &Node) -> Result<Self> {
        check_keys(
            page,
            &["at", "on", "say", "mir", "after", "assembly", "options", "select", "question", "ask", "then"],
        )?;
        let optional = |key| required(page, key).ok();
        let (cue, question) = (Cue::read(page)?, optional("question"));
        let (ask, event) = Ask::read(page.get("ask"))?;
        if question.is_some() && cue.kind != event {
            let what =
                optional("ask").map_or("a question".into(), |ask| format!("a question with `ask: {ask}`"));
            return Err(Error::bad_input(format!("{what} must stand `at: {event}`")).at(cue.location));
        }
        let assembly =
            [page, lesson].map(|map| map.get("assembly")).into_iter().find(|value| !value.is_absent());
        let has_mir = if optional("mir").is_some() { page } else { lesson };
        let (mut options, mut function) = (Options::default(), None);
        for map in [lesson, page] {
            read_options(map, &mut options, &mut function)?;
        }
        Ok(Self {
            say: required(page, "say")?,
            mir: required(has_mir, "mir")?,
            mir_location: has_mir.get("mir").location,
            after_location: has_mir.get("after").location,
            select_location: page.get("select").location,
            options,
            function,
            select: optional("select").map(|name| format!("${}", name.trim_start_matches('$'))),
            question,
            then: optional("then").unwrap_or_default(),
            after: has_mir.get("after").text().into(),
            assembly: assembly.map(Node::flag).transpose()?,
            ask,
            cue,
        })
    }

    /// Turns the place of an error in the page's input or output into its place in the lesson file.
    pub fn relocate(&self, error: Error) -> Error {
        let within = |start: Location| {
            let Location { line, column } = error.location.unwrap_or(Location::line_start(1));
            Location { line: start.line + line - 1, column: start.column + column - 1 }
        };
        let start = if error.in_output { self.after_location } else { self.mir_location };
        Error { location: start.map(within), ..error }
    }

    /// Says so, with the place in the lesson file, if `select` names no register of the run.
    pub fn unknown_selection(&self, trace: &Trace) -> Option<Error> {
        let name = self.select.as_ref().filter(|&name| trace.registers.iter().all(|reg| reg.name != name))?;
        Some(Error::bad_input(format!("`{name}` is not a register of this run")).at(self.select_location))
    }

    /// The step that the note belongs to.
    ///
    /// # Errors
    /// If the run has no such event. The location is in the lesson file.
    pub fn step(&self, trace: &Trace) -> Result<usize, Error> {
        self.cue.step(trace)
    }
}

fn required(map: &Node, key: &str) -> Result<String> {
    let text = map.get(key).text().trim_end();
    if text.is_empty() { Err(map.expected(&format!("text under `{key}`"))) } else { Ok(text.into()) }
}

fn check_keys(map: &Node, known: &[&str]) -> Result<()> {
    match map.entries().iter().find(|(key, _)| !known.contains(&key.as_str())) {
        Some((key, value)) => {
            Err(Error::bad_input(format!("unknown key `{key}`; expected {}", known.join(", ")))
                .at(value.key_location))
        }
        None => Ok(()),
    }
}

fn read_options(map: &Node, options: &mut Options, function: &mut Option<String>) -> Result<()> {
    let given = map.get("options");
    if !given.text().is_empty() {
        return Err(given.expected(OPTIONS));
    }
    for (name, value) in given.entries() {
        let items: Vec<&str> = value.items().unwrap_or_default().iter().map(Node::text).collect();
        if name == "function" {
            *function = Some(value.text().into());
        } else {
            options.set(name, &(items.join(" ") + value.text())).map_err(|error| error.at(value.location))?;
        }
    }
    Ok(())
}

/// What a lesson or a page says in vain.
fn ignored_parts(map: &Node) -> Vec<Error> {
    let mut found = Vec::new();
    let mut warn =
        |message: String, value: &Node| found.push(Error::bad_input(message).at(value.key_location));
    let options = map.get("options");
    for (entries, winner) in [(map.entries(), "first"), (options.entries(), "last")] {
        for (at, (key, value)) in entries.iter().enumerate() {
            if entries[..at].iter().any(|(earlier, _)| earlier == key) {
                warn(format!("`{key}` is given twice, and only the {winner} counts"), value);
            }
        }
    }
    if options.items().is_ok_and(|items| !items.is_empty()) {
        warn(format!("`options` is ignored, because it is a list: it takes {OPTIONS}"), options);
    }
    for (key, fate, needed) in
        [("then", "never shown", "question"), ("ask", "ignored", "question"), ("after", "ignored", "mir")]
    {
        if !map.get(key).is_absent() && map.get(needed).is_absent() {
            warn(format!("`{key}` is {fate}, because this page has no `{needed}`"), map.get(key));
        }
    }
    found
}

/// The parser's own words mean little to someone who only wrote a sentence.
fn with_advice(error: Error, text: &str) -> Error {
    let found = error
        .location
        .and_then(|at| text.lines().nth(at.line as usize - 1)?.chars().nth(at.column as usize - 1));
    let fault = match found {
        Some('`') => "a value cannot start with a backtick",
        Some('%' | '@') => "a value cannot start with this character",
        Some(':') => "a colon inside a value would start a new key",
        _ => return error,
    };
    Error { message: format!("{fault}. Put the text in quotes, or on the lines under `>`"), ..error }
}
