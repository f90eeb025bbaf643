//! A lesson in progress.

use std::rc::Rc;

use regscope_engine::lesson::{Lesson, Page};
use regscope_engine::trace::{RegId, Request, Trace};
use regscope_engine::{Error, explain};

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
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Answer {
    Open,
    /// With the reason that the scavenger passed this register over.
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
    pub(crate) answer: Answer,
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
            answer: Answer::Open,
            is_as_taught: true,
        }
    }

    /// None if there is no such lesson or page.
    pub(crate) fn resume(file: &str, index: usize) -> Option<Self> {
        let lesson = Lesson::read(file).ok().filter(|lesson| index < lesson.pages.len())?;
        Some(Self { index, ..Self::new(file, lesson) })
    }

    pub(crate) fn page(&self) -> &Page {
        &self.lesson.pages[self.index]
    }

    /// The request that the page asks about, until the question is settled.
    pub(crate) fn open_question<'a>(&self, trace: &'a Trace) -> Option<&'a Request> {
        self.page()
            .question
            .as_ref()
            .filter(|_| self.is_as_taught && matches!(self.answer, Answer::Open | Answer::Wrong(_)))?;
        Some(&trace[trace.steps[*self.cue.as_ref().ok()?].request?])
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

pub(crate) fn judge(trace: &Trace, request: &Request, pick: RegId) -> Answer {
    if request.taken().is_some_and(|taken| trace.overlap(taken, pick)) {
        Answer::Right
    } else {
        Answer::Wrong(explain::why(trace, request.decided_at, pick).text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::session::{Action, Session};

    #[test]
    fn every_lesson_plays_to_its_end_and_has_a_question() {
        for (name, title) in COURSE {
            let path = format!("{}/lessons/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
            let mut session = Session::default();
            session.apply(Action::Teach(std::fs::read_to_string(path).unwrap()));
            let lesson = session
                .course
                .as_ref()
                .unwrap_or_else(|| panic!("{name}: {:?}", session.notice))
                .lesson
                .clone();
            assert_eq!(lesson.title, *title);
            assert!(lesson.pages.iter().any(|page| page.question.is_some()), "{name}");
            for index in 0..lesson.pages.len() {
                session.apply(Action::Turn(index));
                let scene = session.scene.clone().unwrap_or_else(|error| panic!("{name} {index}: {error:?}"));
                let course = session.course.clone().unwrap();
                assert_eq!(course.cue, Ok(scene.step), "{name} {index}");
                assert_eq!(scene.selected_name(), course.page().select, "{name} {index}");
                let Some(request) = course.open_question(scene.trace()) else { continue };
                let loser = request
                    .candidates
                    .iter()
                    .find(|each| !scene.trace().overlap(each.reg, request.taken().unwrap()));
                session.apply(Action::Select(loser.unwrap().reg));
                assert!(
                    matches!(session.course.as_ref().unwrap().answer, Answer::Wrong(_)),
                    "{name} {index}"
                );
                session.apply(Action::Select(request.taken().unwrap()));
                assert_eq!(session.course.as_ref().unwrap().answer, Answer::Right, "{name} {index}");
            }
        }
    }
}
