//! Every way in which the session can change.

use std::sync::Arc;

use regscope_engine::lesson::{Guess, Lesson};
use regscope_engine::trace::{InstId, RegId};
use regscope_engine::{Error, Link, Options};
use regscope_service::compare::Rival;
use regscope_service::practice::Exercise;
use regscope_service::protocol::Part;

use crate::examples::EXAMPLES;
use crate::model::course::Course;
use crate::model::drafts::{Draft, Drafts};
use crate::model::progress::Progress;
use crate::model::run::Move;
use crate::model::scene::Spot;

/// Where the text on show comes from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    Example(usize),
    Draft(Draft),
    /// A link, a lesson or the page around an embed.
    Given,
}

pub(crate) enum Action {
    Edit(Arc<String>),
    /// A file's text, which starts a new draft. It may be a view that was too large for a link.
    Load(String),
    /// The text of a machine description, which stays in force for the texts that follow.
    Describe(String),
    /// The text of semantics for the description that is in force.
    AddSemantics(String),
    /// Two files that came together: an input, and its compiler's output.
    LoadPair(String, String),
    /// Steps through this output of the user's compiler, or through the one that Compare has.
    Observe(Option<String>),
    /// Leaves a compiler's output for the replay.
    Replay,
    /// As `Show`, but in the notation that the user has chosen.
    Open(Box<Link>, Origin),
    OpenDraft(usize),
    Show(Box<Link>, Origin),
    /// The list as the storage has it now.
    Drafts(Drafts),
    /// Shows nothing.
    Clear,
    Function(usize),
    Configure(Options),
    Compare(Option<Rival>),
    /// A change to the output of the user's own llc.
    EditAfter(Arc<String>),
    /// Leaves the comparison for the step where this side makes the first decision that differs.
    Inspect(usize),
    Go(Move),
    /// The next step of playback.
    Tick,
    TogglePlay,
    Select(RegId),
    /// Brings an instruction into view.
    Reveal(InstId),
    /// Brings one of a finding's two instructions into view.
    RevealFinding {
        index: usize,
        reader: bool,
    },
    /// A lesson file's text, which the store has the engine read.
    Teach(String),
    /// A lesson with its file, and the exercise that it is.
    Learn(String, Result<Lesson, Error>, Option<Exercise>),
    /// Takes up a lesson at a page, in the view that is on show.
    Resume(Box<Course>),
    /// To a page of the lesson.
    Turn(usize),
    ShowAnswer,
    LeaveLesson,
    Guess(Guess),
    /// What another tab or an earlier visit has done.
    Progress(Progress),
    Point(Option<Spot>),
    ShowAssembly(bool),
    /// Some of the engine's answer to the latest query.
    Hear(Box<Part>),
    Notice(Option<String>),
}

impl Action {
    pub(crate) fn example(index: usize) -> Self {
        Self::Open(EXAMPLES[index].link().into(), Origin::Example(index))
    }
}
