//! From the text to a checked run, in pieces, so that the page can draw between the slow ones.

use std::rc::Rc;

use regscope_engine::check::Verdict;
use regscope_engine::{Module, Options};

use super::Session;
use crate::model::compare::{Comparison, Rival};
use crate::model::context::Context;
use crate::model::run::{self, Move, Run};
use crate::model::scene::Scene;

/// Work on less text than this, or on fewer instructions, is over within a blink.
const LIGHT_BYTES: usize = 300_000;
const LIGHT_LINES: usize = 3_000;

/// Each piece makes all the lesser ones necessary.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Work {
    Compare,
    Check,
    Run,
    Read,
}

impl Work {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Read => "Reading…",
            Self::Run => "Running…",
            Self::Check => "Checking…",
            Self::Compare => "Comparing…",
        }
    }
}

/// What to show once the work is done.
#[derive(Clone, Default)]
pub(super) struct Wish {
    pub(super) function: Option<String>,
    pub(super) step: Option<Move>,
    pub(super) selected: Option<String>,
    /// The function was there before an edit, which may have removed it.
    pub(super) is_edit: bool,
}

impl Session {
    pub(super) fn need(&mut self, work: Work) {
        if self.work < Some(work) {
            self.work = Some(work);
        }
    }

    pub(super) fn do_light_work(&mut self) {
        let is_light = |session: &Self, work| match work {
            Work::Read => session.text.len() < LIGHT_BYTES,
            Work::Run => session.machine_function().is_none_or(|function| function.text_len() < LIGHT_BYTES),
            Work::Compare if session.rival.is_none() => true,
            _ => session.scene.as_ref().map_or(0, |scene| scene.trace().lines.len()) < LIGHT_LINES,
        };
        while self.work.is_some_and(|work| is_light(self, work)) {
            self.do_work();
        }
    }

    pub(super) fn do_work(&mut self) {
        self.work = match self.work {
            Some(Work::Read) => {
                self.read();
                Some(Work::Run)
            }
            Some(Work::Run) => {
                self.run();
                Some(Work::Check)
            }
            Some(Work::Check) => {
                self.check();
                Some(Work::Compare)
            }
            Some(Work::Compare) => {
                self.compare();
                None
            }
            None => None,
        };
    }

    fn read(&mut self) {
        self.context = None;
        let module = Module::read_shared(self.text.clone()).map(Rc::new);
        self.module = module.map_err(|error| self.scene = Err(Some(error))).ok();
        let Some(module) = &self.module else { return };
        let wished = self.wish.function.as_deref().map(|name| name.trim_start_matches('@'));
        let found = module.functions().position(|function| Some(function.name()) == wished);
        self.function = found.unwrap_or(0);
        match (found, wished) {
            (None, _) if self.wish.is_edit && self.options_are_borrowed => self.options = Options::default(),
            (None, _) if self.wish.is_edit => {
                (self.options.what_if, self.options.assume, self.options.run_line) = Default::default();
            }
            (None, Some(name)) => {
                self.notice = Some(format!("There is no function `@{name}`, so this is the first."))
            }
            _ => {}
        }
    }

    fn run(&mut self) {
        (self.playing, self.report, self.comparison) = (false, None, None);
        let Some(function) = self.machine_function() else { return };
        self.scene = function.trace(&self.options).map(|trace| Scene::new(Run::new(trace))).map_err(Some);
        let wish = std::mem::take(&mut self.wish);
        self.scene.iter_mut().for_each(|scene| scene.select(wish.selected.as_deref()));
        self.go_to_cue();
        wish.step.map(|to| self.go(to));
    }

    fn check(&mut self) {
        let source = self.module.as_ref().zip(self.machine_function());
        self.context =
            source.map(|(module, function)| Rc::new(Context::new(module, function, &self.options)));
        let traced = self.machine_function().zip(self.scene.as_ref().ok());
        let report = traced.map(|(function, scene)| run::check(function, &self.options, scene.trace()));
        self.report = report.and_then(Result::ok).map(Rc::new);
        if let (Ok(scene), Some(report)) = (&mut self.scene, &self.report)
            && report.verdict == Verdict::Wrong
            && (self.course.is_none() || scene.step == scene.trace().last_step())
        {
            scene.mark(report, 0);
        }
    }

    fn compare(&mut self) {
        let rival = self.rival.filter(|&rival| rival != Rival::Pasted || !self.after.trim().is_empty());
        let compare = |rival| {
            let (function, trace) = (self.machine_function()?, self.scene.as_ref().ok()?.trace());
            Some(
                Comparison::new(function, &self.options, (trace, self.report.clone()), rival, &self.after)
                    .map(Rc::new),
            )
        };
        self.comparison = rival.and_then(compare);
    }
}
