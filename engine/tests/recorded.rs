//! Every case gives what a real llc gave for it. `tests/conformance/record` writes those answers.

mod common;

use common::{all_cases, cases_dir, instructions, run};
use regscope_engine::{ErrorKind, Options};

fn stack_sizes(mir: &str) -> Vec<&str> {
    let sizes = mir.lines().filter_map(|line| line.trim().strip_prefix("stackSize:")).map(str::trim);
    sizes.filter(|size| *size != "0").collect()
}

#[test]
fn every_case_matches_llc() {
    for path in all_cases() {
        let mir = common::case(&path);
        let (folder, name) = path.trim_end_matches(".mir").split_once('/').unwrap();
        let release = if mir.contains("scratchWaveOffsetReg") { 10 } else { 22 };
        let recorded = |kind| {
            std::fs::read_to_string(
                cases_dir().join(format!("{folder}/recorded/{name}.llvm{release}.{kind}")),
            )
        };
        match (run(&mir, &Options::default()), recorded("mir"), recorded("fatal")) {
            (Ok(ours), Ok(theirs), _) => {
                assert_eq!(instructions(&ours), instructions(&theirs), "{path}");
                assert_eq!(stack_sizes(&ours), stack_sizes(&theirs), "{path}");
            }
            (Err(ours), _, Ok(theirs)) => {
                assert_eq!((ours.kind, ours.message.as_str()), (ErrorKind::Fatal, theirs.trim()), "{path}")
            }
            (ours, mir, fatal) => {
                panic!("{path}: regscope gave {ours:?}; llc's MIR: {}; its error: {fatal:?}", mir.is_ok())
            }
        }
    }
}
