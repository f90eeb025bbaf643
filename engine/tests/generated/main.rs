//! Generated functions go through both walks, and the checker judges the results.

mod functions;

use std::sync::LazyLock;

use fastrand::Rng;
use functions::MACHINES;
use regscope_engine::check::{Report, Severity, Side, Verdict};
use regscope_engine::{Direction, ErrorKind, Module, Options};

const SEEDS: u64 = 8;

static RUNS: LazyLock<Vec<(&str, Vec<Run>)>> = LazyLock::new(|| runs().collect());

struct Run {
    input: String,
    output: String,
    options: Options,
}

impl Run {
    fn check(&self, output: &str) -> Report {
        let (before, after) = (Module::read(&self.input).unwrap(), Module::read(output).unwrap());
        before.function("f").unwrap().check_against(&after, &self.options).unwrap()
    }
}

/// The runs that LLVM would finish, for one machine after another.
fn runs() -> impl Iterator<Item = (&'static str, Vec<Run>)> {
    MACHINES.iter().map(|machine| {
        let run = |seed, walk| {
            let (input, mut options) = (machine.function(&mut Rng::with_seed(seed)), Options::default());
            options.walk = Some(walk);
            match Module::read(&input).unwrap().function("f").unwrap().run(&options) {
                Ok(output) => Some(Run { input, output, options }),
                Err(error) if error.kind == ErrorKind::Fatal => None,
                Err(error) => panic!("{}\n{input}", error.message),
            }
        };
        let both = |seed| [Direction::Backward, Direction::Forward].map(|walk| run(seed, walk));
        let finished: Vec<Run> = (0..SEEDS).flat_map(both).flatten().collect();
        assert!(finished.len() as u64 > SEEDS, "most runs fail with {}", machine.flags);
        (machine.flags, finished)
    })
}

#[test]
fn both_walks_give_sound_code() {
    for run in RUNS.iter().flat_map(|(_, runs)| runs) {
        let report = run.check(&run.output);
        let faults: Vec<_> =
            report.findings.iter().filter(|found| found.severity < Severity::Caution).collect();
        assert_eq!(
            report.verdict,
            Verdict::Sound,
            "{:?}\n{faults:#?}\n{}{}",
            run.options.walk,
            run.input,
            run.output
        );
    }
}

#[test]
fn every_instruction_of_the_input_has_one_counterpart() {
    for run in RUNS.iter().flat_map(|(_, runs)| runs) {
        let blocks = run.input.split("\n  bb.").skip(1);
        for (block, origins) in blocks.zip(run.check(&run.output).origins) {
            let count = block.lines().skip(1).filter(|line| !line.contains("liveins")).count();
            let found: Vec<usize> = origins.iter().filter_map(|origin| origin.input).collect();
            assert_eq!(found, (0..count).collect::<Vec<_>>(), "{origins:#?}\n{block}");
        }
    }
}

#[test]
fn a_register_that_is_borrowed_without_its_save_is_missed() {
    for (flags, runs) in RUNS.iter() {
        let mut mutants = 0;
        for run in runs {
            let origins = run.check(&run.output).origins.concat();
            let Some(save) = origins.iter().find(|origin| origin.is_emergency_store) else { continue };
            // All that read alike go, so that none makes up for another.
            let report = run.check(&run.output.replace(&save.text, ""));
            assert_eq!(report.verdict, Verdict::Wrong, "without {}\n{}", save.text, run.output);
            let first = &report.findings[0];
            assert!(save.text.contains(first.register.as_ref().unwrap()), "{first:#?} for {}", save.text);
            assert_eq!(first.reader.as_ref().map(|site| site.side), Some(Side::Output));
            mutants += 1;
        }
        assert!(mutants > 0, "nothing is spilled with {flags}");
    }
}
