//! From the text to a checked run, in pieces, so that the page can draw between the slow ones.

use std::rc::Rc;

use regscope_engine::check::Verdict;
use regscope_engine::trace::Source;
use regscope_engine::{Error, Module};

use super::Session;
use crate::model::compare::{Comparison, Rival};
use crate::model::context::Context;
use crate::model::run::{self, Move, Run};
use crate::model::scene::Scene;
use crate::model::{overrides, survey};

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
    }

    pub(super) fn do_light_work(&mut self) {
        let is_light = |session: &Self, work| match work {
            Work::Read => session.text.len() < LIGHT_BYTES,
            Work::Run => session.machine_function().is_none_or(|function| function.text_len() < LIGHT_BYTES),
            Work::Compare if session.rival.is_none() => true,
            _ => session.scene.as_ref().map_or(0, |scene| scene.trace().lines.len()) < LIGHT_LINES,
        };
        while self.awaited.is_none() && self.work.is_some_and(|work| is_light(self, work)) {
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
                Some(if self.awaited.is_some() { Work::Run } else { Work::Check })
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
        let wished = self.wish.function.as_deref().map(|name| name.trim_start_matches('@'));
        let functions = self.module.iter().flat_map(|module| module.functions().enumerate());
        let namesakes = functions.filter(|(_, function)| Some(function.name()) == wished);
        let found =
            namesakes.take(self.wish.occurrence.unwrap_or(0).saturating_add(1)).last().map(|(at, _)| at);
        self.function = found.unwrap_or(0);
        self.wish.seeks &= found.is_none();
        match (self.wish.edit, wished) {
            _ if found.is_some() => {}
            (Some(Edit::Change), _) | (None, _) if self.module.is_none() => {}
            (Some(_), _) if self.options_are_borrowed => {
                let borrowed = std::mem::take(&mut self.options);
                (self.options.machine, self.options.follows_captures) = (borrowed.machine, true);
            }
            (Some(Edit::Replacement), _) => overrides::clear(&mut self.options),
            (Some(Edit::Change), _) => {
                (self.options.what_if, self.options.assume, self.options.run_line) = Default::default();
            }
            (None, Some(name)) => {
                self.notice = Some(format!("There is no function `@{name}`, so this is the first."))
            }
            (None, None) => {}
        }
    }

    fn run(&mut self) {
        (self.playing, self.report, self.comparison) = (false, None, None);
        let Some(function) = self.machine_function() else { return };
        if let Some(name) = function.missing_machine(&self.options) {
            self.awaited = Some(name);
            return;
        }
        if !self.observes
            && let Ok(after) = Module::read_shared(self.after.clone())
        {
            self.options = function.settled_by(&after, &self.options);
        }
        let view = self.read_output().and_then(|output| {
            self.seek(output.as_deref());
            let function = self.machine_function().expect("there is one, as above");
            function.view(output.as_deref(), &self.options)
        });
        self.scene = view.map(|trace| Scene::new(Run::new(trace))).map_err(Some);
        let wish = std::mem::take(&mut self.wish);
        self.scene.iter_mut().for_each(|scene| scene.select(wish.selected.as_deref()));
        self.go_to_cue();
        wish.step.map(|to| self.go(to));
    }

    fn read_output(&mut self) -> Result<Option<Rc<Module>>, Error> {
        if self.observes && self.output.is_none() {
            let read = Module::read_shared(self.after.clone()).map_err(|mut error| {
                error.in_output = true;
                error
            });
            self.output = Some(Rc::new(read?));
        }
        Ok(self.observed_output())
    }

    /// Moves to the most telling function of a new text.
    fn seek(&mut self, output: Option<&Module>) {
        if let Some(module) = self.module.as_ref().filter(|_| std::mem::take(&mut self.wish.seeks)) {
            self.function = survey::most_telling(module, output, &self.options);
        }
    }

    fn check(&mut self) {
        let source = self.module.as_ref().zip(self.machine_function());
        self.context = source.map(|(module, function)| {
            Rc::new(Context::new(
                module,
                function,
                &self.options,
                self.scene.as_ref().map(Scene::trace).map_err(Option::as_ref),
            ))
        });
        let traced = self.machine_function().zip(self.scene.as_ref().ok());
        let report = traced.map(|(function, scene)| match (scene.trace().source, &self.output) {
            (Source::Observed, Some(output)) if self.observes => {
                function.check_against(output, &self.options)
            }
            (Source::Observed, _) => function.check(&self.options),
            _ => run::check(function, &self.options, scene.trace()),
        });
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
            let (function, shown) = (self.machine_function()?, self.scene.as_ref().ok()?.trace());
            let replay =
                match (shown.source != Source::Replayed).then(|| function.trace(&self.options)).transpose() {
                    Ok(replay) => replay,
                    Err(error) => return Some(Err(error)),
                };
            let trace = replay.as_ref().unwrap_or(shown);
            let given = match rival {
                Rival::Pasted => Module::read_shared(self.after.clone()).map(Rc::new).map_err(|mut error| {
                    error.in_output = true;
                    error
                }),
                _ => Ok(self.module.clone()?),
            };
            Some(
                given
                    .and_then(|given| Comparison::new(function, &self.options, trace, rival, &given))
                    .map(Rc::new),
            )
        };
        self.comparison = rival.and_then(compare);
    }
}
