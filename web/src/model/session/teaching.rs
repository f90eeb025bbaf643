//! How a lesson steers the session.

use std::rc::Rc;

use regscope_engine::Link;
use regscope_engine::lesson::Lesson;
use regscope_engine::trace::RegId;

use super::{Origin, Session};
use crate::model::course::{self, Answer, Course};

impl Session {
    pub(super) fn teach(&mut self, file: &str) {
        match Lesson::read(file) {
            Ok(lesson) => self.open_page(Rc::new(lesson), 0),
            Err(error) => {
                let place = error.location.map(|at| format!(" Line {}, column {}:", at.line, at.column));
                self.notice = Some(format!(
                    "This lesson cannot be read.{} {}.",
                    place.unwrap_or_default(),
                    error.message
                ));
            }
        }
    }

    pub(super) fn turn(&mut self, index: usize) {
        if let Some(course) = self.course.take_if(|course| index < course.lesson.pages.len()) {
            self.open_page(course.lesson, index);
        }
    }

    fn open_page(&mut self, lesson: Rc<Lesson>, index: usize) {
        let (mut link, page) = (Link::default(), lesson.pages[index].clone());
        (link.text, link.options, link.selected) = (page.mir, page.options, page.select);
        self.show(&link, Origin::Given);
        self.course = Some(Course { lesson, index, cue: Ok(0), answer: Answer::Open });
    }

    /// Finds the page's event in a new run, which may have switches of the learner's own.
    pub(super) fn go_to_cue(&mut self) {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return };
        (course.cue, course.answer) = (course.page().step(scene.trace()), Answer::Open);
        course.cue.iter().for_each(|&step| scene.go(step));
    }

    /// Takes a click on a register as the answer, if a question is waiting for one at this step.
    pub(super) fn answer(&mut self, pick: RegId) -> bool {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return false };
        let question = course.open_question(scene.trace()).filter(|_| course.cue == Ok(scene.step));
        let Some(request) = question else { return false };
        let decided_at = request.decided_at;
        course.answer = course::judge(scene.trace(), request, pick);
        scene.selected = Some(pick);
        if course.answer == Answer::Right {
            scene.go(decided_at);
        }
        true
    }

    pub(super) fn show_answer(&mut self) {
        let (Some(course), Ok(scene)) = (&mut self.course, &mut self.scene) else { return };
        let Some(request) = course.open_question(scene.trace()) else { return };
        let (decided_at, taken) = (request.decided_at, request.taken());
        (course.answer, scene.selected) = (Answer::Shown, taken);
        scene.go(decided_at);
    }
}
