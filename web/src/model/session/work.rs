//! What the session asks of the engine, and what it makes of the answer.

use std::rc::Rc;

use regscope_engine::check::Verdict;
use regscope_engine::{Error, Options};
use regscope_service::protocol::{Index, Part, Query, Subject, Traced, Work};

use super::Session;
use crate::model::overrides;
use crate::model::run::{Move, Run};
use crate::model::scene::Scene;

/// What to show once the work is done.
#[derive(Clone, Default)]
pub(super) struct Wish {
    pub(super) function: Option<String>,
    pub(super) occurrence: Option<usize>,
    pub(super) step: Option<Move>,
    pub(super) selected: Option<String>,
    /// Set if the function was there before an edit, which may have removed it.
    pub(super) edit: Option<Edit>,
    /// The text is new, so unless it has the function wished for, its most telling one is shown.
    pub(super) seeks: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edit {
    Change,
    /// Most of the text is new.
    Replacement,
}

impl Session {
    pub(super) fn need(&mut self, work: Work) {
        if self.work < Some(work) {
            self.work = Some(work);
        }
        if self.work == Some(Work::Compare) && self.rival.is_none() {
            (self.work, self.comparison) = (None, None);
        }
        self.requests += 1;
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject { function: self.function, options: self.options.clone(), observes: self.observes }
    }

    /// What is left to ask for.
    pub(crate) fn query(&self) -> Option<Query> {
        let (from, rival) = (self.work?, self.rival.map(|rival| rival.key().into()));
        let mut query = Query {
            from,
            subject: self.subject(),
            wanted: None,
            otherwise: None,
            seeks: self.wish.seeks,
            rival,
        };
        if from == Work::Read {
            query.wanted = self.wish.function.clone().map(|name| (name, self.wish.occurrence.unwrap_or(0)));
            (query.subject.function, query.otherwise) = (0, self.options_for_another());
        }
        Some(query)
    }

    pub(crate) fn work_label(&self) -> Option<&'static str> {
        Some(match self.work? {
            _ if self.is_loading => "Loading the engine…",
            Work::Read => "Reading…",
            Work::Run => "Running…",
            Work::Check => "Checking…",
            Work::Compare => "Comparing…",
        })
    }

    /// The options, if an edit has taken away the function that they were chosen for.
    fn options_for_another(&self) -> Option<Options> {
        let mut options = self.options.clone();
        match self.wish.edit? {
            _ if self.options_are_borrowed => {
                options = Options::default();
                (options.machine, options.follows_captures) = (self.options.machine, true);
            }
            Edit::Replacement => overrides::clear(&mut options),
            Edit::Change => (options.what_if, options.assume, options.run_line) = Default::default(),
        }
        Some(options)
    }

    pub(super) fn hear(&mut self, part: Part) {
        self.is_loading = matches!(part, Part::Loading(true));
        match part {
            Part::Trouble(why) => {
                if self.work >= Some(Work::Run) {
                    self.lose_scene(None);
                }
                (self.work, self.notice) = (None, Some(why));
            }
            // It comes again if the engine had to stop for a machine description.
            Part::Read(index) if self.work == Some(Work::Read) => self.take_index(index),
            Part::Ran(subject, traced) => {
                (self.function, self.options, self.work) =
                    (subject.function, subject.options, Some(Work::Check));
                self.take_run(traced);
            }
            Part::Checked(context, checked) => {
                (self.context, self.checked, self.work) =
                    (Some(context.into()), checked.map(Rc::from), Some(Work::Compare));
                self.pose_question();
                self.mark_fault();
            }
            Part::Compared(comparison) => {
                (self.comparison, self.work) = (comparison.map(|done| done.map(Rc::from)), None)
            }
            _ => {}
        }
    }

    fn lose_scene(&mut self, why: Option<Error>) {
        (self.scene, self.checked, self.context, self.comparison, self.playing) =
            (Err(why), None, None, None, false);
    }

    fn take_index(&mut self, index: Result<Index, Error>) {
        let found = index.as_ref().ok().and_then(|index| index.found);
        // A slip while typing must not cost the choices that were made.
        if found.is_none() && (index.is_ok() || self.wish.edit == Some(Edit::Replacement)) {
            self.options = self.options_for_another().unwrap_or(self.options.clone());
        }
        if let Some(name) = self
            .wish
            .function
            .as_ref()
            .filter(|_| index.is_ok() && found.is_none() && self.wish.edit.is_none())
        {
            self.notice = Some(format!(
                "There is no function `@{}`, so this is the first.",
                name.trim_start_matches('@')
            ));
        }
        (self.function, self.wish.seeks) = (found.unwrap_or(0), self.wish.seeks && found.is_none());
        match index {
            Ok(index) => (self.functions, self.work) = (index.functions.into(), Some(Work::Run)),
            Err(error) => {
                (self.functions, self.work) = (Rc::default(), None);
                self.lose_scene(Some(error));
            }
        }
    }

    fn take_run(&mut self, traced: Result<Traced, Error>) {
        self.lose_scene(None);
        self.scene = traced.map(|traced| Scene::new(Run::new(traced))).map_err(Some);
        let wish = std::mem::take(&mut self.wish);
        self.scene.iter_mut().for_each(|scene| scene.select(wish.selected.as_deref()));
        self.go_to_cue();
        wish.step.map(|to| self.go(to));
    }

    fn mark_fault(&mut self) {
        if let (Ok(scene), Some(checked)) = (&mut self.scene, &self.checked)
            && checked.report.verdict == Verdict::Wrong
            && (self.course.is_none() || scene.step == scene.trace().last_step())
        {
            scene.mark(&checked.report, 0);
        }
    }
}
