//! A lesson in progress.

use std::rc::Rc;

use regscope_engine::Error;
use regscope_engine::lesson::{Lesson, Page, Quiz};
use regscope_engine::trace::RegId;
use regscope_service::practice::Exercise;

/// The built-in course: each lesson's file under `lessons/`, and its title.
pub(crate) const COURSE: &[(&str, &str)] = &[
    ("far-slot", "Why a far stack slot needs a register"),
    ("first-spill", "Liveness and the first emergency spill"),
    ("kill-flags", "Kill flags against live-outs"),
    ("exclude-scavenged", "Already scavenged"),
    ("two-slots", "Two slots in sequence"),
    ("reserve-super-regs", "Reserving a register's tuples"),
    ("backward-walk", "Walking backward"),
    ("backward-scavenger", "Searching backward"),
    ("carry-fallback", "No register for the carry"),
    ("call-sequence", "A call sequence that moves SP"),
    ("failure", "Reading a real failure"),
    ("own-output", "Reading your own compiler's output"),
    ("miscompile", "A real miscompile"),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Open,
    /// With the reason.
    Wrong(String),
    Right,
    /// The learner asked for it.
    Shown,
}

#[derive(Clone)]
pub(crate) struct Course {
    pub(crate) file: Rc<str>,
    pub(crate) lesson: Rc<Lesson>,
    pub(crate) index: usize,
    /// The page's step in the run on show.
    pub(crate) cue: Result<usize, Error>,
    pub(crate) quiz: Option<Rc<Quiz>>,
    pub(crate) answer: Answer,
    /// The registers that the learner has marked as live.
    pub(crate) marked: Vec<RegId>,
    /// Set if the lesson was made for practice.
    pub(crate) exercise: Option<Exercise>,
    /// False once the learner has made the run another than the page's.
    pub(crate) is_as_taught: bool,
}

impl Course {
    pub(crate) fn new(file: &str, lesson: Lesson) -> Self {
        Self {
            file: file.into(),
            lesson: Rc::new(lesson),
            index: 0,
            cue: Ok(0),
            quiz: None,
            answer: Answer::Open,
            marked: Vec::new(),
            exercise: None,
            is_as_taught: true,
        }
    }

    pub(crate) fn page(&self) -> &Page {
        &self.lesson.pages[self.index]
    }

    /// The page's question, until it is settled.
    pub(crate) fn open_question(&self) -> Option<&Quiz> {
        self.quiz
            .as_deref()
            .filter(|_| self.is_as_taught && matches!(self.answer, Answer::Open | Answer::Wrong(_)))
    }

    /// Its file's name, if it is built in.
    pub(crate) fn name(&self) -> Option<&'static str> {
        COURSE.iter().find(|(_, title)| *title == self.lesson.title).map(|(name, _)| *name)
    }

    /// The built-in lesson that follows this one.
    pub(crate) fn sequel(&self) -> Option<(&'static str, &'static str)> {
        COURSE.iter().skip_while(|(_, title)| *title != self.lesson.title).nth(1).copied()
    }
}

/// A sentence on a fault in a lesson file.
pub(crate) fn located(error: &Error) -> String {
    let place = error.location.map(|at| format!("Line {}, column {}: ", at.line, at.column));
    format!("{}{}.", place.unwrap_or_default(), error.message)
}

#[cfg(test)]
mod tests {
    use regscope_engine::lesson::Guess;

    use super::*;
    use crate::model::session::{Action, Session};

    #[test]
    fn every_lesson_plays_to_its_end_and_has_a_question() {
        for (name, title) in COURSE {
            let path = format!("{}/lessons/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
            let mut session = Session::default();
            let file = std::fs::read_to_string(path).unwrap();
            session.act(Action::Learn(file.clone(), Lesson::read(&file), None));
            let lesson = session
                .course
                .as_ref()
                .unwrap_or_else(|| panic!("{name}: {:?}", session.notice))
                .lesson
                .clone();
            assert_eq!((lesson.title.as_str(), &lesson.warnings), (*title, &Vec::new()));
            assert!(lesson.pages.iter().any(|page| page.question.is_some()), "{name}");
            for index in 0..lesson.pages.len() {
                session.act(Action::Turn(index));
                let scene = session.scene.clone().unwrap_or_else(|error| panic!("{name} {index}: {error:?}"));
                let course = session.course.clone().unwrap();
                assert_eq!(course.cue, Ok(scene.step), "{name} {index}");
                assert_eq!(scene.selected_name(), course.page().select, "{name} {index}");
                assert_eq!(
                    course.open_question().is_some(),
                    course.page().question.is_some(),
                    "{name} {index}"
                );
                let Some(quiz) = course.open_question() else { continue };
                let wrong = match quiz.key {
                    Guess::Register(taken) => Guess::Register(
                        scene.trace().cells().find(|&reg| !scene.trace().overlap(reg, taken)).unwrap(),
                    ),
                    Guess::Line(_) => Guess::Line(scene.trace().blocks[0].lines[0]),
                    Guess::Fits(fits) => Guess::Fits(!fits),
                    Guess::Live(_) => Guess::Live(Vec::new()),
                };
                session.act(Action::Guess(wrong));
                assert!(
                    matches!(session.course.as_ref().unwrap().answer, Answer::Wrong(_)),
                    "{name} {index}"
                );
                session.act(Action::Guess(quiz.key.clone()));
                assert_eq!(session.course.as_ref().unwrap().answer, Answer::Right, "{name} {index}");
            }
            assert_eq!(session.progress.of(name).unwrap().reached as usize, lesson.pages.len());
        }
    }
}
