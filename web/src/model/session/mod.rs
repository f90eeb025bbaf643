//! The page's state, and every way in which the user can change it.

mod teaching;
#[cfg(test)]
mod tests;
mod work;

use std::rc::Rc;
use std::sync::Arc;

use regscope_engine::check::Report;
use regscope_engine::trace::{InstId, RegId, Source};
use regscope_engine::{Error, Link, Machine, MachineFunction, Module, Options};

use super::compare::{Comparison, Rival};
use super::context::Context;
use super::course::{self, Course};
use super::drafts::{Draft, Drafts};
use super::run::Move;
use super::scene::Scene;
use crate::examples::EXAMPLES;
pub(crate) use work::Work;
use work::{Edit, Wish};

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
    /// Two files that came together: an input and its compiler's output, in either order.
    LoadPair(String, String),
    /// Steps through this output of the user's compiler, or through the one that Compare has.
    Observe(Option<String>),
    /// Leaves a compiler's output for the replay.
    Replay,
    OpenExample(usize),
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
    /// A lesson file's text.
    Teach(String),
    /// To a page of the lesson.
    Turn(usize),
    ShowAnswer,
    LeaveLesson,
    /// The machine description that the work waits for will not come.
    GiveUpWaiting,
    /// Does the next piece of outstanding work.
    Work,
    Notice(Option<String>),
}

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) text: Arc<String>,
    pub(crate) origin: Origin,
    pub(crate) drafts: Drafts,
    pub(crate) module: Option<Rc<Module>>,
    pub(crate) function: usize,
    pub(crate) options: Options,
    /// The options came with the text, and say nothing about another function.
    options_are_borrowed: bool,
    /// The error is None until there has been a text to run.
    pub(crate) scene: Result<Scene, Option<Error>>,
    /// The checker's report on the scene's run.
    pub(crate) report: Option<Rc<Report>>,
    pub(crate) context: Option<Rc<Context>>,
    pub(crate) after: Arc<String>,
    /// `after`, once it has been read.
    output: Option<Rc<Module>>,
    /// Whether the steps are those observed in `after`.
    pub(crate) observes: bool,
    pub(crate) rival: Option<Rival>,
    pub(crate) comparison: Option<Result<Rc<Comparison>, Error>>,
    pub(crate) course: Option<Course>,
    pub(crate) playing: bool,
    /// Something that went wrong outside the input, such as a damaged link.
    pub(crate) notice: Option<String>,
    /// What is left to do before the view is up to date.
    pub(crate) work: Option<Work>,
    /// The machine description that the host must bring in before the work can go on.
    pub(crate) awaited: Option<&'static str>,
    wish: Wish,
}

impl Session {
    pub(crate) fn new(drafts: Drafts) -> Self {
        Self {
            text: Arc::default(),
            origin: Origin::Given,
            drafts,
            module: None,
            function: 0,
            options: Options::default(),
            options_are_borrowed: false,
            scene: Err(None),
            report: None,
            context: None,
            after: Arc::default(),
            output: None,
            observes: false,
            rival: None,
            comparison: None,
            course: None,
            playing: false,
            notice: None,
            work: None,
            awaited: None,
            wish: Wish::default(),
        }
    }

    pub(crate) fn machine_function(&self) -> Option<MachineFunction<'_>> {
        self.module.as_ref()?.functions().nth(self.function)
    }

    pub(crate) fn observed_output(&self) -> Option<Rc<Module>> {
        self.output.clone().filter(|_| self.observes)
    }

    /// Whether the steps on show can be run again with other switches.
    pub(crate) fn is_replay(&self) -> bool {
        self.scene.as_ref().map_or(true, |scene| scene.trace().source == Source::Replayed)
    }

    pub(crate) fn function_name(&self) -> Option<String> {
        self.machine_function().map(|function| function.name().into())
    }

    /// The finished function with the file's IR, as llc would read it.
    pub(crate) fn result(&self) -> Option<String> {
        let mir = self.scene.as_ref().ok()?.trace().outcome.as_ref().ok()?;
        Some(self.module.as_ref()?.ir_document() + mir)
    }

    /// The whole view but for its texts.
    pub(crate) fn view(&self) -> Link {
        let (mut link, scene) = (Link::default(), self.scene.as_ref().ok());
        link.options = self.options.clone();
        if self.work == Some(Work::Read) {
            (link.function, link.occurrence) = (self.wish.function.clone(), self.wish.occurrence);
        } else if let Some(function) = self.machine_function().filter(|_| self.function > 0) {
            link.function = Some(function.name().into());
            link.occurrence = Some(function.occurrence()).filter(|&earlier| earlier > 0);
        }
        link.step = scene.filter(|_| self.work < Some(Work::Run)).map(|scene| scene.step + 1);
        link.selected = scene.and_then(Scene::selected_name);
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
        self.awaited = None;
        self.react(action);
        self.do_light_work();
        if is_drafting {
            self.keep_draft();
        }
    }

    fn react(&mut self, action: Action) {
        match action {
            Action::Edit(text) => {
                // An edit that broke the whole text has left its wish behind.
                let function = self.function_name().or(self.wish.function.take());
                let is_another = is_another_text(&self.text, &text);
                let edit = Some(if is_another { Edit::Replacement } else { Edit::Change });
                let occurrence = self.machine_function().map(MachineFunction::occurrence);
                self.wish = Wish { function, occurrence, edit, seeks: is_another, ..self.same_selection() };
                if is_another {
                    // The text that was replaced keeps its draft.
                    (self.origin, self.after, self.output, self.observes) =
                        (Origin::Given, Arc::default(), None, false);
                }
                self.options.follows_captures |= is_another || self.text.trim().is_empty();
                (self.text, self.course, self.work) = (text, None, Some(Work::Read));
            }
            Action::Load(text) if self.is_awaited_output(&text) => self.react(Action::Observe(Some(text))),
            Action::LoadPair(first, second) => {
                let (input, output) =
                    if is_result(&first) && !is_result(&second) { (second, first) } else { (first, second) };
                let mut link = self.users_own(input);
                (link.after, link.observes) = (output, true);
                self.show(&link, Origin::Given);
                self.wish.seeks = true;
            }
            Action::Observe(output) => {
                output.into_iter().for_each(|output| (self.after, self.output) = (output.into(), None));
                (self.observes, self.options.prefers_replay, self.rival) =
                    (!self.after.is_empty(), false, None);
                self.rerun();
            }
            Action::Replay => {
                (self.observes, self.options.prefers_replay) = (false, true);
                self.rerun();
            }
            Action::Load(text) => {
                let fragment = text.trim().rsplit('#').next().filter(|_| !text.trim().contains('\n'));
                let link = fragment.and_then(|fragment| Link::from_fragment(fragment).ok());
                let link = link.unwrap_or_else(|| self.users_own(text));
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
            Action::OpenExample(index) => self.show(&EXAMPLES[index].link(), Origin::Example(index)),
            Action::OpenDraft(index) => {
                let draft = self.drafts.all().get(index).cloned();
                match draft.as_ref().and_then(|draft| Some((draft.link()?, draft))) {
                    Some((link, draft)) => self.show(link, Origin::Draft(draft.clone())),
                    None => {
                        self.notice = Some("That draft is damaged, or was saved by a later release.".into())
                    }
                }
            }
            Action::Show(link, origin) => self.show(&link, origin),
            Action::Drafts(drafts) => self.drafts = drafts,
            Action::Clear => *self = Self::new(std::mem::take(&mut self.drafts)),
            Action::Function(index) => {
                self.function = index;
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
                (self.after, self.output) = (text, None);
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
                if let (Ok(scene), Some(report)) = (&mut self.scene, &self.report) {
                    scene.show(report, index, reader);
                }
            }
            Action::Teach(file) => self.teach(&file),
            Action::Turn(index) => self.turn(index),
            Action::ShowAnswer => self.show_answer(),
            Action::LeaveLesson => self.course = None,
            Action::GiveUpWaiting => {
                (self.scene, self.work, self.report, self.context) = (Err(None), None, None, None);
                self.notice = Some(
                    "This target's machine description could not be loaded. Reload to try again.".into(),
                );
            }
            Action::Work => self.do_work(),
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

    fn show(&mut self, link: &Link, origin: Origin) {
        *self = Self {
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
            course: link.lesson.as_deref().and_then(|file| Course::resume(file, link.page?.checked_sub(1)?)),
            ..Self::new(std::mem::take(&mut self.drafts))
        };
    }

    /// Whether a file is the output that the view of an input alone has asked for.
    fn is_awaited_output(&self, text: &str) -> bool {
        let is_asked_for = self.scene.as_ref().is_ok_and(|scene| scene.trace().source == Source::InputOnly);
        let has_result = |name: String| {
            Module::read(text)
                .is_ok_and(|module| module.function(&name).is_ok_and(MachineFunction::is_result))
        };
        is_asked_for && self.function_name().is_some_and(has_result)
    }

    fn keep_draft(&mut self) {
        let mut link = self.view();
        (link.text, link.after) = (self.text.to_string(), self.after.to_string());
        (link.step, link.selected, link.lesson, link.page) = Default::default();
        let earlier = if let Origin::Draft(draft) = &self.origin { Some(draft) } else { None };
        self.origin = Origin::Draft(self.drafts.keep(link, earlier));
    }

    fn same_selection(&self) -> Wish {
        Wish { selected: self.scene.as_ref().ok().and_then(Scene::selected_name), ..Wish::default() }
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

fn is_result(text: &str) -> bool {
    Module::read(text).is_ok_and(|module| module.functions().any(MachineFunction::is_result))
}

/// Whether an edit leaves less than half of a text that was worth keeping.
fn is_another_text(old: &str, new: &str) -> bool {
    const WORTH_KEEPING: usize = 100;
    let same_start = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let same_end = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    old.len() >= WORTH_KEEPING && same_start + same_end < old.len() / 2
}
