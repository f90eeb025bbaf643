//! Every exercise has an answer that the run confirms.

use regscope_engine::Module;
use regscope_engine::check::Verdict;
use regscope_engine::lesson::{Ask, Guess, Lesson, Quiz};
use regscope_engine::trace::Trace;
use regscope_service::practice::{Exercise, lesson};

fn posed(name: &str) -> (Trace, Quiz) {
    let file = lesson(name.parse().unwrap()).unwrap().unwrap_or_else(|| panic!("{name} has no function"));
    let page = Lesson::read(&file).unwrap().pages.remove(0);
    let module = Module::read(page.mir.clone()).unwrap();
    let (function, output) = (module.functions().next().unwrap(), Module::read(page.after.clone()).ok());
    assert_eq!(function.check(&page.options).unwrap().verdict, Verdict::Sound, "{name}");
    let trace = function.view(output.as_ref(), &page.options).unwrap();
    let report = output.map(|output| function.check_against(&output, &page.options).unwrap());
    let quiz = page.quiz(&trace, report.as_ref()).unwrap().unwrap();
    (trace, quiz)
}

/// Read off the text, with no help from the walk.
fn is_read_below(trace: &Trace, step: usize, name: &str) -> bool {
    let lines = trace.blocks[0].lines.iter().filter(|&&line| trace[line].exists_at(step));
    let below =
        lines.skip_while(|&&line| Some(line) != trace.steps[step].line).map(|&line| trace[line].at(step));
    let mut mentions = below.filter(|version| version.operands.iter().any(|token| token.text == name));
    mentions
        .next()
        .is_some_and(|first| first.operands[first.results..].iter().any(|token| token.text == name))
}

#[test]
fn a_thousand_exercises_mark_their_answers() {
    let (mut fitting, mut asked) = (0, 0);
    for count in 0..1000 {
        let exercise = Exercise {
            is_gpu: count % 2 == 1,
            level: (count / 2 % 3 + 1) as u8,
            seed: count / 30,
            number: count / 6 % 5 + 1,
        };
        let (trace, quiz) = posed(&exercise.to_string());
        assert_eq!(quiz.objection(&trace, &quiz.key), None, "{exercise}");
        assert!(!quiz.reason(&trace).is_empty(), "{exercise}");
        let wrong = match &quiz.key {
            Guess::Live(live) => {
                for reg in trace.cells().filter(|&reg| trace[reg].reserved.is_none()) {
                    assert_eq!(
                        live.contains(&reg),
                        is_read_below(&trace, quiz.asked_at, &trace[reg].name),
                        "{exercise}: {}",
                        trace[reg].name
                    );
                }
                Guess::Live(live[1..].to_vec())
            }
            &Guess::Fits(fits) => {
                (fitting, asked) = (fitting + usize::from(fits), asked + 1);
                assert_eq!(
                    fits,
                    trace.accesses[0].offset() < if exercise.is_gpu { 4096 } else { 2048 },
                    "{exercise}"
                );
                Guess::Fits(!fits)
            }
            &Guess::Register(taken) => Guess::Register(trace.cells().find(|&reg| reg != taken).unwrap()),
            &Guess::Line(line) => {
                assert!(
                    quiz.ask != Ask::Restore || trace[line].source_line.is_some(),
                    "{exercise}: the access is the last use"
                );
                Guess::Line(*trace.blocks[0].lines.last().unwrap())
            }
        };
        assert!(quiz.objection(&trace, &wrong).is_some_and(|why| why.len() > 10), "{exercise}");
    }
    assert!((asked / 3..2 * asked / 3).contains(&fitting), "{fitting} of {asked} fit");
}

#[test]
fn a_name_gives_the_same_exercise_in_every_release() {
    let (trace, _) = posed("riscv-1-4711");
    let texts: Vec<&str> = trace.lines[..2].iter().map(|line| line.versions[0].text.as_str()).collect();
    assert_eq!(texts, ["$x13 = ADDI $x0, 7", "$x12 = ADDI $x10, 1"]);
    assert!("riscv-4-1".parse::<Exercise>().is_err() && "riscv-1-1-0".parse::<Exercise>().is_err());
}
