//! How a lesson steers the session.

use regscope_engine::lesson::Lesson;
use regscope_engine::trace::RegId;
use regscope_engine::{Link, MachineFunction};

use super::{Origin, Session};
use crate::model::course::{self, Answer, Course};

impl Session {
    pub(super) fn teach(&mut self, file: &str) {
        match Lesson::read(file) {
            Ok(lesson) => {
                let warnings: Vec<String> = lesson.warnings.iter().map(course::located).collect();
                self.open_page(Course::new(file, lesson));
                if !warnings.is_empty() {
                    self.notice = Some(format!("This lesson has a mistake. {}", warnings.join(" ")));
                }
            }
            Err(error) => {
                self.notice = Some(format!("This lesson cannot be read. {}", course::located(&error)))
            }
        }
    }

    pub(super) fn turn(&mut self, index: usize) {
        if let Some(course) = self.course.take_if(|course| index < course.lesson.pages.len()) {
            self.open_page(Course { index, ..course });
        }
    }

    fn open_page(&mut self, course: Course) {
        let (mut link, page) = (Link::default(), course.page().clone());
        (link.text, link.options, link.selected, link.function) =
            (page.mir, page.options, page.select, page.function);
        self.show(&link, Origin::Given);
        self.course = Some(Course { cue: Ok(0), answer: Answer::Open, ..course });
    }

    /// Finds the page's event in a new run, which may have switches of the learner's own.
    pub(super) fn go_to_cue(&mut self) {
        let (Some(course), Ok(scene), Some(module)) = (&mut self.course, &mut self.scene, &self.module)
        else {
            return;
        };
        let page = course.page();
        let function =
            page.function.as_ref().and_then(|name| module.function(name).ok()).or(module.functions().next());
        let is_the_run = |function: MachineFunction<'_>| match page.options == self.options {
            true => function.name() == scene.trace().function,
            false => function.trace(&page.options).as_ref() == Ok(scene.trace()),
        };
        course.is_as_taught = function.is_some_and(is_the_run);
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
