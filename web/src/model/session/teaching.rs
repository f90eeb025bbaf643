//! How a lesson steers the session.

use std::rc::Rc;

use regscope_engine::Error;
use regscope_engine::lesson::{Ask, Guess, Lesson};
use regscope_engine::trace::RegId;
use regscope_service::practice::Exercise;
use regscope_service::protocol::Work;
use regscope_service::recording::link_of;

use super::{Origin, Session};
use crate::model::course::{self, Answer, Course};
use crate::model::progress::Entry;
use crate::model::run::Move;
use crate::model::scene::Posed;

impl Session {
    pub(super) fn teach(&mut self, file: &str, lesson: Result<Lesson, Error>, exercise: Option<Exercise>) {
        match lesson {
            Ok(lesson) => {
                let warnings: Vec<String> = lesson.warnings.iter().map(course::located).collect();
                // A set opens in assembly, and then stays as the learner has it.
                self.is_assembly |=
                    exercise.is_some() && self.course.as_ref().is_none_or(|course| course.exercise.is_none());
                self.open_page(Course { exercise, ..Course::new(file, lesson) }, None);
                if !warnings.is_empty() {
                    self.notice = Some(format!("This lesson has a mistake. {}", warnings.join(" ")));
                }
            }
            Err(error) => {
                self.notice = Some(format!("This lesson cannot be read. {}", course::located(&error)))
            }
        }
    }

    /// The lesson may come before the run, or after it.
    pub(super) fn resume(&mut self, course: Course) {
        self.course = Some(course);
        if let Some(step) =
            self.scene.as_ref().ok().map(|scene| scene.step).filter(|_| self.work < Some(Work::Run))
        {
            self.go_to_cue();
            self.go(Move::To(step));
            self.pose_question();
        }
    }

    pub(super) fn turn(&mut self, index: usize) {
        if let Some(course) = self.course.take_if(|course| index < course.lesson.pages.len()) {
            let notation = course.page().assembly;
            self.open_page(Course { index, ..course }, notation);
        }
    }

    /// The learner's own choice of notation holds until a page asks for another than the `last` did.
    fn open_page(&mut self, course: Course, last: Option<bool>) {
        self.is_assembly =
            course.page().assembly.filter(|&wanted| Some(wanted) != last).unwrap_or(self.is_assembly);
        self.show(&link_of(course.page()), Origin::Given);
        if let Some(name) = course.name() {
            self.progress.note(Entry {
                name: name.into(),
                reached: course.index as u32 + 1,
                count: course.lesson.pages.len() as u32,
            });
        }
        self.course = Some(Course {
            cue: Ok(0),
            quiz: None,
            answer: Answer::Open,
            marked: Vec::new(),
            is_as_taught: true,
            ..course
        });
    }

    /// Finds the page's event in a new run, which may have switches of the learner's own.
    pub(super) fn go_to_cue(&mut self) {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return };
        let page = course.page();
        let is_its_function = page
            .function
            .as_ref()
            .map_or(self.function == 0, |name| name.trim_start_matches('@') == scene.trace().function);
        if is_its_function && page.options == self.options && page.after.is_empty() != self.observes {
            self.taught = Some(scene.run.clone());
        }
        let quiz = page.quiz(scene.trace(), None).ok().flatten();
        course.is_as_taught =
            self.taught.as_ref().is_some_and(|taught| *taught == scene.run || taught.trace == *scene.trace());
        course.cue = quiz.map_or_else(|| course.page().step(scene.trace()), |quiz| Ok(quiz.asked_at));
        (course.quiz, course.answer, course.marked) = (None, Answer::Open, Vec::new());
        course.cue.iter().for_each(|&step| scene.go(step));
    }

    pub(super) fn pose_question(&mut self) {
        let (Some(course), Ok(scene)) = (&mut self.course, &self.scene) else { return };
        match course.page().quiz(scene.trace(), self.checked.as_ref().map(|checked| &checked.report)) {
            Ok(quiz) => course.quiz = quiz.map(Rc::new),
            Err(error) => course.cue = Err(error),
        }
    }

    /// Tells the scene what the session has for it.
    pub(super) fn dress_scene(&mut self) {
        let Ok(scene) = &mut self.scene else { return };
        let pose = |course: &Course| {
            let quiz = course.open_question().filter(|quiz| quiz.asked_at == scene.step)?;
            Some(Posed { ask: quiz.ask, marked: course.marked.clone(), line: quiz.line })
        };
        (scene.posed, scene.is_assembly) = (self.course.as_ref().and_then(pose), self.is_assembly);
    }

    /// Takes a click on a register as the answer or a part of it, if a question is waiting for that.
    pub(super) fn answer(&mut self, pick: RegId) -> bool {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return false };
        if scene.asks(Ask::Live) {
            match course.marked.iter().position(|&reg| reg == pick) {
                Some(at) => drop(course.marked.remove(at)),
                None => course.marked.extend(
                    scene
                        .trace()
                        .cells()
                        .find(|&cell| cell == pick && scene.trace()[cell].reserved.is_none()),
                ),
            }
            return true;
        }
        let is_asked = scene.asks(Ask::Register);
        if is_asked {
            scene.selected = Some(pick);
            self.guess(&Guess::Register(pick));
        }
        is_asked
    }

    pub(super) fn guess(&mut self, guess: &Guess) {
        let (Some(course), Ok(scene)) = (&self.course, &self.scene) else { return };
        let Some(quiz) = course.open_question().filter(|_| self.work < Some(Work::Run)) else { return };
        self.settle(quiz.objection(scene.trace(), guess).map_or(Answer::Right, Answer::Wrong));
    }

    pub(super) fn show_answer(&mut self) {
        let (Some(course), Ok(scene)) = (&self.course, &mut self.scene) else { return };
        let Some(quiz) = course.open_question() else { return };
        if let Guess::Register(taken) = quiz.key {
            scene.selected = Some(taken);
        }
        self.settle(Answer::Shown);
    }

    fn settle(&mut self, answer: Answer) {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return };
        // Only the first try counts.
        if let Some(exercise) = course.exercise {
            let earlier = self.progress.of(&exercise.set()).map_or(0, |entry| entry.count);
            self.progress.note(Entry {
                name: exercise.set(),
                reached: exercise.number,
                count: earlier + u32::from(answer == Answer::Right),
            });
        }
        if let Some(quiz) = course.quiz.as_ref().filter(|_| !matches!(answer, Answer::Wrong(_))) {
            scene.go(quiz.settled_at);
        }
        course.answer = answer;
    }
}
