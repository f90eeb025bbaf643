//! The page's state, and every way in which the user can change it.

use std::rc::Rc;

use regscope_engine::trace::{Event, InstId, RegId};
use regscope_engine::{Error, Module, Options, WhatIf};

use super::scene::{Run, Scene};
use crate::examples::EXAMPLES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Move {
    To(usize),
    First,
    Previous,
    Next,
    Last,
    PreviousDecision,
    NextDecision,
    NextSpill,
}

pub(crate) enum Action {
    Edit(String),
    /// An example by its index, or the user's own text again.
    Open(Option<usize>),
    Function(usize),
    Configure(Options),
    Go(Move),
    /// The next step of playback.
    Tick,
    TogglePlay,
    Select(RegId),
    /// Brings an instruction into view.
    Reveal(InstId),
}

#[derive(Clone)]
pub(crate) struct Session {
    pub(crate) text: Rc<str>,
    /// The example on show, while it is unedited.
    pub(crate) example: Option<usize>,
    /// The user's own text, kept while an example is on show.
    pub(crate) draft: Option<Rc<str>>,
    module: Result<Rc<Module>, Error>,
    pub(crate) function: usize,
    pub(crate) options: Options,
    /// The options came with an example, and say nothing about another function.
    options_are_borrowed: bool,
    pub(crate) scene: Result<Scene, Error>,
    pub(crate) playing: bool,
}

impl Default for Session {
    fn default() -> Self {
        Self::showing(EXAMPLES[0].text.into(), EXAMPLES[0].options(), Some(0), None)
    }
}

impl Session {
    fn showing(text: Rc<str>, options: Options, example: Option<usize>, draft: Option<Rc<str>>) -> Self {
        let module = Module::read(&*text).map(Rc::new);
        let scene = open(&module, 0, &options);
        Self {
            text,
            example,
            draft,
            module,
            function: 0,
            options,
            options_are_borrowed: example.is_some(),
            scene,
            playing: false,
        }
    }

    pub(crate) fn function_names(&self) -> Vec<&str> {
        self.module.iter().flat_map(|module| module.functions()).map(|function| function.name()).collect()
    }

    /// The finished function with the file's IR, as llc would read it.
    pub(crate) fn result(&self) -> Option<String> {
        let mir = self.scene.as_ref().ok()?.trace().outcome.as_ref().ok()?;
        Some(self.module.as_ref().ok()?.ir_document() + mir)
    }

    pub(crate) fn apply(&mut self, action: Action) {
        match action {
            Action::Edit(text) => self.edit(text.into()),
            Action::Open(Some(index)) => {
                let example = &EXAMPLES[index];
                *self = Self::showing(example.text.into(), example.options(), Some(index), self.draft.take());
            }
            Action::Open(None) => {
                *self = Self::showing(
                    self.draft.clone().unwrap_or_default(),
                    Options::default(),
                    None,
                    self.draft.take(),
                )
            }
            Action::Function(index) => {
                self.function = index;
                self.rerun();
            }
            Action::Configure(options) => {
                (self.options, self.options_are_borrowed) = (options, false);
                self.rerun();
            }
            Action::Go(to) => {
                self.playing = false;
                self.go(to);
            }
            Action::Tick => self.playing &= self.go(Move::Next) && self.destination(Move::Next).is_some(),
            Action::TogglePlay => {
                self.playing =
                    !self.playing && (self.destination(Move::Next).is_some() || self.go(Move::First));
            }
            Action::Select(reg) => self
                .scene
                .iter_mut()
                .for_each(|scene| scene.selected = Some(reg).filter(|_| scene.selected != Some(reg))),
            Action::Reveal(line) => self.scene.iter_mut().for_each(|scene| scene.revealed = Some(line)),
        }
    }

    fn edit(&mut self, text: Rc<str>) {
        let name = self.function_names().get(self.function).map(ToString::to_string);
        self.module = Module::read(&*text).map(Rc::new);
        (self.text, self.draft, self.example) = (text.clone(), Some(text), None);
        let same_function = self.function_names().iter().position(|other| Some(*other) == name.as_deref());
        self.function = same_function.unwrap_or(0);
        if same_function.is_none() {
            self.options.what_if = WhatIf::default();
            if self.options_are_borrowed {
                self.options = Options::default();
            }
        }
        self.rerun();
    }

    fn rerun(&mut self) {
        let selected =
            self.scene.as_ref().ok().and_then(|scene| Some(scene.trace()[scene.selected?].name.clone()));
        self.playing = false;
        self.scene = open(&self.module, self.function, &self.options);
        if let Ok(scene) = &mut self.scene {
            let trace = scene.trace();
            let same_register = trace.cells().find(|&cell| Some(&trace[cell].name) == selected.as_ref());
            scene.selected = same_register;
        }
    }

    /// Where a move leads, unless it leads nowhere new.
    pub(crate) fn destination(&self, to: Move) -> Option<usize> {
        let scene = self.scene.as_ref().ok()?;
        let (steps, now) = (&scene.trace().steps, scene.step);
        let next = |wanted: fn(&Event) -> bool| (now + 1..steps.len()).find(|&at| wanted(&steps[at].event));
        let step = match to {
            Move::To(step) => step,
            Move::First => 0,
            Move::Previous => now.checked_sub(1)?,
            Move::Next => now + 1,
            Move::Last => steps.len() - 1,
            Move::PreviousDecision => steps[..now].iter().rposition(|step| step.event.is_decision())?,
            Move::NextDecision => next(Event::is_decision)?,
            Move::NextSpill => next(Event::is_spill)?,
        };
        (step != now && step < steps.len()).then_some(step)
    }

    fn go(&mut self, to: Move) -> bool {
        let (Some(step), Ok(scene)) = (self.destination(to), &mut self.scene) else { return false };
        *scene = scene.at(step);
        true
    }
}

fn open(module: &Result<Rc<Module>, Error>, function: usize, options: &Options) -> Result<Scene, Error> {
    let module = module.as_ref().map_err(Clone::clone)?;
    let function = module.functions().take(function + 1).last().expect("a module has a function");
    Ok(Scene::new(Run::new(function.trace(options)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(session: &Session) -> usize {
        session.scene.as_ref().unwrap().step
    }

    #[test]
    fn opens_on_a_finished_run_with_a_spill() {
        let session = Session::default();
        let trace = session.scene.as_ref().unwrap().trace();
        assert!(trace.outcome.is_ok());
        assert!(matches!(trace.steps[step(&session)].event, Event::Restore { .. }));
    }

    #[test]
    fn every_example_has_a_trace_with_a_decision() {
        for (index, example) in EXAMPLES.iter().enumerate() {
            let mut session = Session::default();
            session.apply(Action::Open(Some(index)));
            let scene = session.scene.unwrap_or_else(|error| panic!("{}: {error}", example.title));
            assert!(scene.trace().steps.iter().any(|step| step.event.is_decision()), "{}", example.title);
        }
    }

    #[test]
    fn an_example_does_not_lose_the_users_text() {
        let mut session = Session::default();
        session.apply(Action::Edit("not MIR".into()));
        assert!(session.scene.is_err());
        session.apply(Action::Open(Some(1)));
        session.apply(Action::Open(None));
        assert_eq!(&*session.text, "not MIR");
    }

    #[test]
    fn pasted_text_does_not_inherit_an_examples_walk() {
        let mut session = Session::default();
        session.apply(Action::Open(EXAMPLES.iter().position(|example| example.options().walk.is_some())));
        session.apply(Action::Edit(EXAMPLES[0].text.into()));
        assert_eq!(session.options, Options::default());
    }

    #[test]
    fn playback_starts_over_at_the_end_and_stops_there() {
        let mut session = Session::default();
        session.apply(Action::Go(Move::Last));
        let last = step(&session);
        session.apply(Action::TogglePlay);
        assert_eq!((step(&session), session.playing), (0, true));
        (0..last).for_each(|_| session.apply(Action::Tick));
        assert_eq!((step(&session), session.playing), (last, false));
    }
}
