//! The page's state, and what each action does to it.

mod action;
mod teaching;
#[cfg(test)]
mod tests;
mod work;

use std::rc::Rc;
use std::sync::Arc;

use regscope_engine::check::Report;
use regscope_engine::lesson::Ask;
use regscope_engine::trace::Source;
use regscope_engine::{Error, Link, Machine, Options};
use regscope_service::compare::{Comparison, Rival};
use regscope_service::context::Context;
use regscope_service::protocol::{Checked, Heading, Work};

use super::course::{self, Course};
use super::drafts::Drafts;
use super::progress::Progress;
use super::run::{Move, Run};
use super::scene::Scene;
pub(crate) use action::{Action, Origin};
use work::{Edit, Wish};

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) text: Arc<String>,
    pub(crate) origin: Origin,
    pub(crate) drafts: Drafts,
    pub(crate) progress: Progress,
    /// Empty unless the text has been read.
    pub(crate) functions: Rc<[Heading]>,
    pub(crate) function: usize,
    pub(crate) options: Options,
    /// The options came with the text, and say nothing about another function.
    options_are_borrowed: bool,
    /// The error is None until there has been a text to run.
    pub(crate) scene: Result<Scene, Option<Error>>,
    /// The checker's report on the scene's run.
    checked: Option<Rc<Checked>>,
    pub(crate) context: Option<Rc<Context>>,
    pub(crate) after: Arc<String>,
    /// Whether the steps are those observed in `after`.
    pub(crate) observes: bool,
    pub(crate) rival: Option<Rival>,
    pub(crate) comparison: Option<Result<Rc<Comparison>, Error>>,
    pub(crate) course: Option<Course>,
    /// The run that the lesson's page means, once it has been on show.
    taught: Option<Rc<Run>>,
    pub(crate) is_assembly: bool,
    pub(crate) playing: bool,
    /// Something that went wrong outside the input, such as a damaged link.
    pub(crate) notice: Option<String>,
    /// What is left to do before the view is up to date.
    pub(crate) work: Option<Work>,
    /// Counts the queries. A new one makes the last one's answer worthless.
    pub(crate) requests: u32,
    pub(crate) is_loading: bool,
    /// The draft is kept again once the work has settled its function and its options.
    is_drafting: bool,
    wish: Wish,
}

impl Session {
    pub(crate) fn new(drafts: Drafts) -> Self {
        Self {
            text: Arc::default(),
            origin: Origin::Given,
            drafts,
            progress: Progress::default(),
            functions: Rc::default(),
            function: 0,
            options: Options::default(),
            options_are_borrowed: false,
            scene: Err(None),
            checked: None,
            context: None,
            after: Arc::default(),
            observes: false,
            rival: None,
            comparison: None,
            course: None,
            taught: None,
            is_assembly: false,
            playing: false,
            notice: None,
            work: None,
            requests: 0,
            is_loading: false,
            is_drafting: false,
            wish: Wish::default(),
        }
    }

    pub(crate) fn heading(&self) -> Option<&Heading> {
        self.functions.get(self.function)
    }

    /// How many functions of the same name come before the one on show.
    fn occurrence(&self) -> Option<usize> {
        let name = &self.heading()?.name;
        Some(self.functions[..self.function].iter().filter(|other| other.name == *name).count())
    }

    pub(crate) fn texts(&self) -> [&str; 2] {
        [&self.text, &self.after]
    }

    /// None too while it would give an answer away.
    pub(crate) fn checked(&self) -> Option<&Rc<Checked>> {
        self.checked.as_ref().filter(|_| !self.keeps_verdict_back())
    }

    pub(crate) fn keeps_verdict_back(&self) -> bool {
        self.course.as_ref().and_then(Course::open_question).is_some_and(|quiz| quiz.ask == Ask::Fault)
    }

    pub(crate) fn report(&self) -> Option<&Report> {
        self.checked().map(|checked| &checked.report)
    }

    /// Whether nothing has been opened yet.
    pub(crate) fn is_blank(&self) -> bool {
        self.requests == 0
    }

    /// Whether the steps on show can be run again with other switches.
    pub(crate) fn is_replay(&self) -> bool {
        self.scene.as_ref().map_or(true, |scene| scene.trace().source == Source::Replayed)
    }

    pub(crate) fn function_name(&self) -> Option<String> {
        self.heading().map(|heading| heading.name.clone())
    }

    /// The whole view but for its texts.
    pub(crate) fn view(&self) -> Link {
        let (mut link, scene) = (Link::default(), self.scene.as_ref().ok());
        link.options = self.options.clone();
        if self.work == Some(Work::Read) {
            (link.function, link.occurrence) = (self.wish.function.clone(), self.wish.occurrence);
        } else if self.function > 0 {
            (link.function, link.occurrence) =
                (self.function_name(), self.occurrence().filter(|&earlier| earlier > 0));
        }
        (link.step, link.selected) = match self.wish.step {
            _ if self.work < Some(Work::Run) => {
                (scene.map(|scene| scene.step + 1), scene.and_then(Scene::selected_name))
            }
            Some(Move::To(step)) => (Some(step + 1), self.wish.selected.clone()),
            _ => (None, self.wish.selected.clone()),
        };
        link.assembly = self.is_assembly;
        link.practice =
            self.course.as_ref().and_then(|course| course.exercise).map(|exercise| exercise.to_string());
        link.compare = self.rival.map(|rival| rival.key().into());
        link.observes = self.observes;
        link.lesson = self.course.as_ref().map(|course| course.file.to_string());
        link.page = self.course.as_ref().map(|course| course.index + 1);
        link
    }

    /// The whole view, and nothing that is not on show.
    pub(crate) fn link(&self) -> Link {
        let mut link = self.view();
        link.text = self.text.to_string();
        link.options.follows_captures &= self.context.as_deref().is_none_or(Context::follows_compile);
        if self.rival == Some(Rival::Pasted) || self.observes {
            link.after = self.after.to_string();
        }
        link
    }

    /// Where a move leads, unless it leads nowhere new.
    pub(crate) fn destination(&self, to: Move) -> Option<usize> {
        let scene = self.scene.as_ref().ok()?;
        scene.run.destination(scene.step, to).filter(|&step| step != scene.step)
    }

    pub(crate) fn apply(&mut self, action: Action) {
        let is_drafting = matches!(
            action,
            Action::Edit(_)
                | Action::EditAfter(_)
                | Action::Load(_)
                | Action::LoadPair(..)
                | Action::Observe(_)
        ) || matches!(
            (&action, &self.origin),
            (
                Action::Configure(_)
                    | Action::Describe(_)
                    | Action::AddSemantics(_)
                    | Action::Replay
                    | Action::Function(_),
                Origin::Draft(_)
            )
        );
        self.react(action);
        self.is_drafting |= is_drafting;
        if is_drafting || self.is_drafting && self.work < Some(Work::Run) {
            self.keep_draft();
        }
        self.dress_scene();
    }

    fn react(&mut self, action: Action) {
        match action {
            Action::Edit(text) => {
                // An edit that broke the whole text has left its wish behind.
                let function = self
                    .function_name()
                    .filter(|_| self.work < Some(Work::Read))
                    .or(self.wish.function.take());
                let is_unread = self.work == Some(Work::Read) && self.wish.edit == Some(Edit::Replacement);
                let is_another = is_another_text(&self.text, &text);
                let edit = Some(if is_another || is_unread { Edit::Replacement } else { Edit::Change });
                let occurrence = self.occurrence();
                self.wish = Wish {
                    function,
                    occurrence,
                    edit,
                    seeks: is_another || is_unread,
                    ..self.same_selection()
                };
                if is_another {
                    // The text that was replaced keeps its draft.
                    (self.origin, self.after, self.observes) = (Origin::Given, Arc::default(), false);
                }
                self.options.follows_captures |= is_another || self.text.trim().is_empty();
                (self.text, self.course) = (text, None);
                self.need(Work::Read);
            }
            Action::LoadPair(input, output) => {
                let mut link = self.users_own(input);
                (link.after, link.observes) = (output, true);
                self.show(&link, Origin::Given);
                self.wish.seeks = true;
            }
            Action::Observe(output) => {
                output.into_iter().for_each(|output| self.after = output.into());
                (self.observes, self.options.prefers_replay, self.rival) =
                    (!self.after.is_empty(), false, None);
                self.rerun();
            }
            Action::Replay => {
                (self.observes, self.options.prefers_replay) = (false, true);
                self.rerun();
            }
            Action::Load(text) => {
                let link = link_in(&text).unwrap_or_else(|| self.users_own(text));
                self.is_assembly |= link.assembly;
                self.show(&link, Origin::Given);
                self.wish.seeks = link.function.is_none() && link.step.is_none();
            }
            Action::Describe(text) => self.describe(Machine::read(&text)),
            Action::AddSemantics(text) => match self.options.machine {
                Some(machine) => self.describe(machine.with_semantics(&text)),
                None => {
                    self.notice =
                        Some("Semantics go with a machine description. Drop the two together.".into())
                }
            },
            Action::Open(link, origin) => self.show(&link, origin),
            Action::OpenDraft(index) => {
                let draft = self.drafts.all().get(index).cloned();
                match draft.as_ref().and_then(|draft| Some((draft.link()?, draft))) {
                    Some((link, draft)) => self.show(link, Origin::Draft(draft.clone())),
                    None => {
                        self.notice = Some("That draft is damaged, or was saved by a later release.".into())
                    }
                }
            }
            Action::Show(link, origin) => {
                self.is_assembly = link.assembly;
                self.show(&link, origin);
            }
            Action::Drafts(drafts) => self.drafts = drafts,
            Action::Clear => *self = self.emptied(),
            Action::Function(index) => {
                self.function = index;
                self.wish.seeks = false;
                self.rerun();
            }
            Action::Configure(options) => {
                (self.options, self.options_are_borrowed) = (options, false);
                self.rerun();
            }
            Action::Compare(rival) => {
                (self.rival, self.playing) = (rival, false);
                self.need(if self.may_settle() { Work::Run } else { Work::Compare });
            }
            Action::EditAfter(text) => {
                self.after = text;
                self.need(if self.observes || self.may_settle() { Work::Run } else { Work::Compare });
            }
            Action::Inspect(side) => self.inspect(side),
            Action::Go(to) if self.work >= Some(Work::Run) => self.wish.step = Some(to),
            Action::Go(to) => {
                self.playing = false;
                self.go(to);
            }
            Action::Tick => self.playing &= self.go(Move::Next) && self.destination(Move::Next).is_some(),
            Action::TogglePlay => {
                self.playing =
                    !self.playing && (self.destination(Move::Next).is_some() || self.go(Move::First));
            }
            Action::Select(reg) => {
                if let (false, Ok(scene)) = (self.answer(reg), &mut self.scene) {
                    scene.selected = Some(reg).filter(|_| scene.selected != Some(reg));
                }
            }
            Action::Reveal(line) => self.scene.iter_mut().for_each(|scene| scene.revealed = Some(line)),
            Action::RevealFinding { index, reader } => {
                if let (Ok(scene), Some(checked)) = (&mut self.scene, &self.checked) {
                    scene.show(&checked.report, index, reader);
                }
            }
            Action::Teach(_) => {}
            Action::Learn(file, lesson, exercise) => self.teach(&file, lesson, exercise),
            Action::Resume(course) => self.resume(*course),
            Action::Turn(index) => self.turn(index),
            Action::ShowAnswer => self.show_answer(),
            Action::LeaveLesson => self.course = None,
            Action::Guess(guess) => self.guess(&guess),
            Action::Progress(progress) => {
                progress.all().iter().for_each(|entry| self.progress.note(entry.clone()))
            }
            Action::Point(spot) => self.scene.iter_mut().for_each(|scene| scene.pointed = spot),
            Action::ShowAssembly(is_on) => self.is_assembly = is_on,
            Action::Hear(part) => self.hear(*part),
            Action::Notice(notice) => self.notice = notice,
        }
    }

    fn users_own(&self, text: String) -> Link {
        let mut link = Link::default();
        (link.text, link.options.machine, link.options.follows_captures) = (text, self.options.machine, true);
        link
    }

    /// Whether the compiler's output is at hand, and may settle what is open.
    fn may_settle(&self) -> bool {
        self.rival == Some(Rival::Pasted)
            && self.context.as_ref().is_some_and(|context| context.open_assumptions() > 0)
    }

    fn describe(&mut self, machine: Result<Machine, Error>) {
        match machine {
            Ok(machine) => {
                (self.options.machine, self.notice) = (Some(machine), None);
                self.rerun();
            }
            Err(error) => self.notice = Some(course::located(&error)),
        }
    }

    /// Only what belongs to the user, and to no text.
    fn emptied(&mut self) -> Self {
        let (progress, is_assembly, requests) =
            (std::mem::take(&mut self.progress), self.is_assembly, self.requests + 1);
        Self { progress, is_assembly, requests, ..Self::new(std::mem::take(&mut self.drafts)) }
    }

    fn show(&mut self, link: &Link, origin: Origin) {
        *self = Self {
            // The old picture stays until there is a new one, so that the page does not flash.
            scene: self.scene.clone().map_err(|_| None),
            checked: self.checked.take(),
            context: self.context.take(),
            functions: self.functions.clone(),
            function: self.function,
            text: link.text.clone().into(),
            options: link.options.clone(),
            options_are_borrowed: !matches!(origin, Origin::Draft(_)),
            origin,
            after: link.after.clone().into(),
            observes: link.observes,
            rival: link.compare.as_deref().and_then(Rival::named),
            work: Some(Work::Read),
            wish: Wish {
                function: link.function.clone(),
                occurrence: link.occurrence,
                step: link.step.map(|step| Move::To(step.saturating_sub(1))),
                selected: link.selected.clone(),
                edit: None,
                seeks: false,
            },
            ..self.emptied()
        };
    }

    /// Whether the view of an input alone has asked for the output that has these results.
    pub(crate) fn awaits(&self, results: &[String]) -> bool {
        self.is_input_alone() && self.function_name().is_some_and(|name| results.contains(&name))
    }

    pub(crate) fn is_input_alone(&self) -> bool {
        self.scene.as_ref().is_ok_and(|scene| scene.trace().source == Source::InputOnly)
    }

    fn keep_draft(&mut self) {
        let mut link = self.view();
        (link.text, link.after) = (self.text.to_string(), self.after.to_string());
        (link.step, link.selected, link.lesson, link.page, link.assembly, link.practice) = Default::default();
        self.is_drafting = self.work >= Some(Work::Run);
        let earlier = if let Origin::Draft(draft) = &self.origin { Some(draft) } else { None };
        self.origin = Origin::Draft(self.drafts.keep(link, earlier));
    }

    fn same_selection(&self) -> Wish {
        Wish { selected: self.view().selected, ..Wish::default() }
    }

    fn rerun(&mut self) {
        if self.work < Some(Work::Run) {
            self.wish = self.same_selection();
        }
        self.need(Work::Run);
    }

    fn inspect(&mut self, side: usize) {
        let Some(Ok(comparison)) = self.comparison.take() else { return };
        let step = comparison.divergence.as_ref().and_then(|divergence| divergence.choices[side].step);
        self.options = comparison.sides[side].options.clone().unwrap_or_default();
        (self.rival, self.wish) = (None, Wish { step: step.map(Move::To), ..Wish::default() });
        self.need(Work::Run);
    }

    fn go(&mut self, to: Move) -> bool {
        let (Some(step), Ok(scene)) = (self.destination(to), &mut self.scene) else { return false };
        scene.go(step);
        true
    }
}

/// A view that was too large for a link comes as a file.
pub(crate) fn link_in(text: &str) -> Option<Link> {
    let line = Some(text.trim()).filter(|text| !text.contains('\n'))?;
    Link::from_fragment(line.rsplit('#').next()?).ok()
}

/// Whether an edit leaves less than half of a text that was worth keeping.
fn is_another_text(old: &str, new: &str) -> bool {
    const WORTH_KEEPING: usize = 100;
    let same_start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    old.len() >= WORTH_KEEPING && same_start + same_end < old.len() / 2
}
