//! Lesson files, with each page's run and question.
#![no_main]

use regscope_engine::Module;
use regscope_engine::lesson::{Guess, Lesson};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(lesson) = Lesson::read(&String::from_utf8_lossy(bytes)) else { return };
    for page in lesson.pages.iter().filter(|page| page.question.is_some()).take(2) {
        let Ok(module) = Module::read(page.mir.clone()).map_err(|error| page.relocate(error)) else { return };
        let (function, after) = (module.functions().next().unwrap(), Module::read(page.after.clone()).ok());
        let Ok(trace) = function.view(after.as_ref(), &page.options) else { return };
        let Ok(Some(quiz)) = page.quiz(&trace, function.check(&page.options).ok().as_ref()) else { continue };
        assert_eq!(quiz.objection(&trace, &quiz.key), None, "the key is marked wrong");
        quiz.reason(&trace);
        for &line in trace.blocks.iter().flat_map(|block| &block.lines).take(20) {
            quiz.objection(&trace, &Guess::Line(line));
        }
    }
});
