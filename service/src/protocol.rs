//! What the page may ask, and what it hears back. Each request comes with two texts: the input, and a compiler's output.

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::check::{Report, Unwind};
use regscope_engine::lesson::Lesson;
use regscope_engine::notation::Notation;
use regscope_engine::trace::{Bulk, Trace};
use regscope_engine::{Error, Link, Options};
use serde::{Deserialize, Serialize};

use crate::compare::Comparison;
use crate::context::Context;
use crate::folds::Group;
use crate::pressure::Pressure;
use crate::survey::Mark;

/// The stages of a view. Each makes all the lesser ones necessary.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Work {
    Compare,
    Check,
    Run,
    Read,
}

/// A function of the input, and how to run it.
#[derive(Clone, Default, Serialize, Deserialize, BorshSerialize, BorshDeserialize)]
pub struct Subject {
    pub function: usize,
    pub options: Options,
    /// Whether the steps are those observed in the output.
    pub observes: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Query {
    pub from: Work,
    pub subject: Subject,
    /// For a text that is yet to be read: the function's name, and how many of that name come first.
    pub wanted: Option<(String, usize)>,
    /// The options to take instead, if there is no such function.
    pub otherwise: Option<Options>,
    /// Without such a function, it is for the most telling one.
    pub seeks: bool,
    /// The key of what to compare with.
    pub rival: Option<String>,
}

impl Query {
    /// What the page asks when it opens a link.
    pub fn opening(link: &Link) -> Self {
        let wanted = link.function.clone().map(|name| (name, link.occurrence.unwrap_or(0)));
        let subject = Subject { function: 0, options: link.options.clone(), observes: link.observes };
        Self { from: Work::Read, subject, wanted, otherwise: None, seeks: false, rival: link.compare.clone() }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    View(Box<Query>),
    /// What each function does with the scavenger.
    Survey(Subject),
    Share(Subject),
    Reduce(Subject),
    /// Which functions of each text have been through the pass.
    Results,
    /// The fragment of this link, with the two texts in it.
    Pack(Box<Link>),
    /// The first text is a lesson file.
    Lesson,
    /// The lesson of the exercise of this name.
    Exercise(String),
}

#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub struct Heading {
    pub name: String,
    pub line: u32,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Index {
    pub functions: Vec<Heading>,
    /// The one that was wanted.
    pub found: Option<usize>,
}

/// A trace without its result's text, and with what takes a pass over all of it.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Traced {
    pub trace: Trace,
    /// For each bank, its cells in groups that fold or do not.
    pub groups: Vec<Vec<Group>>,
    pub pressure: Pressure,
    pub notation: Notation,
    /// The step that brings the first CFI, if there is any.
    pub unwinds_from: Option<usize>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Checked {
    /// Without its origins.
    pub report: Report,
    /// Where the unwind rule changes, by block and instruction of the result.
    pub unwinds: Vec<((usize, usize), Unwind)>,
}

#[derive(Clone, Default, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct Shared {
    /// The two texts with this function alone, if there are others and it runs the same without them.
    pub excerpt: Option<(String, String)>,
    /// The finished function, as llc would read it.
    pub result: Option<String>,
}

#[derive(Clone, PartialEq, BorshSerialize, BorshDeserialize)]
pub struct BugReport {
    pub diagnosis: String,
    pub test: String,
    /// The compiler's output for it, if the replay does not have the fault.
    pub after: String,
    /// Why the test is the whole function, if it is.
    pub why_whole: Option<String>,
}

/// A message is a list of these.
#[derive(BorshSerialize, BorshDeserialize)]
#[allow(clippy::large_enum_variant, reason = "a message has only a few")]
pub enum Part {
    /// Whether the engine is still on its way. It never sends this itself.
    Loading(bool),
    /// The engine has crashed or cannot be had, so nothing more will come.
    Trouble(String),
    Read(Result<Index, Error>),
    /// Some of the trace that the next `Ran` has.
    Bulk(Bulk),
    Ran(Subject, Result<Traced, Error>),
    Checked(Context, Option<Checked>),
    Compared(Option<Result<Comparison, Error>>),
    /// For the next few functions.
    Marks(Vec<Mark>),
    Shared(Shared),
    Reduced(Option<BugReport>),
    Results([Vec<String>; 2]),
    /// With its file.
    Lesson(String, Result<Lesson, Error>),
    Packed(Option<String>),
}

/// Reads the messages of one answer.
#[derive(Default)]
pub struct Reader(Option<Bulk>);

impl Reader {
    /// It keeps each `Bulk` back, for the trace that follows.
    pub fn read(&mut self, message: &[u8]) -> Vec<Part> {
        let parts = borsh::from_slice(message).unwrap_or_else(|_| {
            vec![Part::Trouble("The engine is of another release. Reload the page.".into())]
        });
        let whole = |mut part| {
            match &mut part {
                Part::Bulk(more) => self.0.get_or_insert_default().append(std::mem::take(more)),
                Part::Ran(_, Ok(traced)) => {
                    self.0.take().into_iter().for_each(|bulk| bulk.restore(&mut traced.trace))
                }
                _ => {}
            }
            (!matches!(part, Part::Bulk(_))).then_some(part)
        };
        parts.into_iter().filter_map(whole).collect()
    }
}
