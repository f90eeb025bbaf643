//! Lessons: a function with notes that are tied to events of its trace. docs/lessons.md has the format.

use crate::error::Result;
use crate::mir::yaml::{self, Node};
use crate::trace::{Event, InstId, Trace};
use crate::{Error, Location, Options};

const VERSION: i64 = 1;
const OPTIONS: &str = "names with values, such as `{ walk: forward }`";

/// A lesson file.
#[derive(Clone, Debug, PartialEq)]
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
    /// Asks which register the request at this step will take.
    pub question: Option<String>,
    /// What to say once the question is answered.
    pub then: String,
    cue: Cue,
    /// Where the input's text starts, and where `select` is.
    mir_location: Option<Location>,
    select_location: Option<Location>,
}

/// The `nth` event of a kind, among those whose instruction has the text `on`.
#[derive(Clone, Debug, PartialEq)]
struct Cue {
    kind: String,
    nth: usize,
    on: String,
    location: Option<Location>,
}

type IsKind = fn(&Event) -> bool;

macro_rules! kinds {
    ($($name:literal => $pattern:pat),* $(,)?) => {
        &[$(($name, |event| matches!(event, $pattern))),*]
    };
}

const KINDS: &[(&str, IsKind)] = kinds! {
    "start" => Event::Start { .. },
    "callee-saves" => Event::CalleeSaves { .. },
    "slots" => Event::Slots { .. },
    "layout" => Event::Layout,
    "prologue" => Event::Prologue { .. },
    "walk" => Event::Walk,
    "round" => Event::Round { .. },
    "enter" => Event::Enter { .. },
    "cross" => Event::Cross,
    "call-frame" => Event::CallFrame { .. },
    "out-of-reach" => Event::OutOfReach { .. },
    "rewrite" => Event::Rewrite { .. },
    "ask" => Event::Ask { .. },
    "skip" => Event::Skip { .. },
    "decide" => Event::Decide { .. },
    "spill" => Event::Spill { .. } | Event::Seize { .. },
    "restore" => Event::Restore { .. },
    "assign" => Event::Assign { .. },
    "release" => Event::Release { .. },
    "end" => Event::Done | Event::Fail,
};

impl Lesson {
    /// Reads a lesson file.
    ///
    /// # Errors
    /// If it is not a lesson, with the place in the file.
    pub fn read(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}');
        let file = yaml::parse_standard(text).map_err(|error| with_advice(error, text))?;
        check_keys(&file, &["version", "title", "mir", "options", "pages"])?;
        if file.get("version").number()? != Some(VERSION) {
            let error = Error::bad_input(format!("a lesson must say `version: {VERSION}`"));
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
        check_keys(page, &["at", "on", "say", "mir", "options", "select", "question", "then"])?;
        let optional = |key| required(page, key).ok();
        let (cue, question) = (Cue::read(page)?, optional("question"));
        if question.is_some() && cue.kind != "ask" {
            return Err(Error::bad_input("a question must stand `at: ask`").at(cue.location));
        }
        let has_mir = if optional("mir").is_some() { page } else { lesson };
        let (mut options, mut function) = (Options::default(), None);
        for map in [lesson, page] {
            read_options(map, &mut options, &mut function)?;
        }
        Ok(Self {
            say: required(page, "say")?,
            mir: required(has_mir, "mir")?,
            mir_location: has_mir.get("mir").location,
            select_location: page.get("select").location,
            options,
            function,
            select: optional("select").map(|name| format!("${}", name.trim_start_matches('$'))),
            question,
            then: optional("then").unwrap_or_default(),
            cue,
        })
    }

    /// Turns the place of an error in the page's input into its place in the lesson file.
    pub fn relocate(&self, error: Error) -> Error {
        let within = |start: Location| {
            let Location { line, column } = error.location.unwrap_or(Location::line_start(1));
            Location { line: start.line + line - 1, column: start.column + column - 1 }
        };
        Error { location: self.mir_location.map(within), ..error }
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
        let Cue { kind, nth, on, location } = &self.cue;
        let is_kind = |event| KINDS.iter().any(|(name, is_kind)| name == kind && is_kind(event));
        let matching = trace.steps.iter().enumerate().filter(|(_, step)| {
            let has_text =
                |line: InstId| trace[line].versions.iter().any(|version| version.text.contains(on.as_str()));
            is_kind(&step.event) && (on.is_empty() || step.line.is_some_and(has_text))
        });
        matching.map(|(index, _)| index).nth(nth - 1).ok_or_else(|| {
            let on = if on.is_empty() { String::new() } else { format!(" on `{on}`") };
            Error::bad_input(format!("this run has no `{kind} {nth}`{on}")).at(*location)
        })
    }
}

impl Cue {
    fn read(page: &Node) -> Result<Self> {
        let (words, at) = (required(page, "at")?, page.get("at"));
        let (kind, nth) = words.split_once(' ').unwrap_or((&words, "1"));
        if !KINDS.iter().any(|(name, _)| *name == kind) {
            let names: Vec<&str> = KINDS.iter().map(|(name, _)| *name).collect();
            return Err(at.expected(&format!("one of these events: {}", names.join(", "))));
        }
        let nth = nth.trim().parse().ok().filter(|&nth| nth > 0);
        let nth = nth.ok_or_else(|| at.expected("an event and a count from 1, such as `ask 2`"))?;
        Ok(Self { kind: kind.into(), nth, on: page.get("on").text().into(), location: at.location })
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
    if !map.get("then").is_absent() && map.get("question").is_absent() {
        warn("`then` is never shown, because this page has no `question`".into(), map.get("then"));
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
