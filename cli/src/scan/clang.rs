//! Takes a clang command apart: each of its compiles is made into bitcode once, for the code generator to run on.

use std::path::Path;

use super::Refusal;
use super::backend::{Backend, Driver};
use super::commands::{Invocation, command, without};
use crate::process;

/// The front end's flags that write a file, or read one that an earlier job would have written.
const FILES: &str = "-o -dependency-file -dependency-dot -module-dependency-dir -header-include-file -serialize-diagnostic-file \
    -diagnostic-log-file -split-dwarf-output -opt-record-file -stack-usage-file -coverage-notes-file -index-store-path \
    -stats-file -fmodule-output -fthin-link-bitcode -fcuda-include-gpubinary -fembed-offload-object";
/// And those that write one with no need of a value.
const SIDE_OUTPUTS: [&str; 4] = ["-save-temps", "-ftime-trace", "-ftest-coverage", "-femit-coverage-notes"];
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm-bc", "-emit-llvm"];

const LTO: &str = "with link-time optimisation, the pass runs in the linker. Link with `-fuse-ld=lld -Wl,--save-temps`, then \
    `regscope scan -- llc -O2 FILE` each `.precodegen.bc` file; or add `-fno-lto` to scan this file by itself";

pub(super) fn backends(
    invocation: &Invocation,
    scratch: &Path,
) -> Result<Vec<Result<Backend, Refusal>>, Refusal> {
    let mut words = without(&invocation.words, "-MJ -gen-cdb-fragment-path");
    words.retain(|word| !word.trim_start_matches('-').starts_with("save-temps"));
    let jobs = if words.get(1).is_some_and(|word| word == "-cc1") {
        vec![words.clone()]
    } else {
        let planned = process::run(command(&words, &invocation.directory).arg("-###"), scratch)?;
        if !planned.stderr.contains("clang") && !planned.stderr.contains("\"-cc1") {
            return Err(Refusal::new(format!(
                "`{}` is not clang, so it has no such pass; configure the build with `CC=clang`",
                words[0]
            )));
        } else if !planned.is_success() || planned.stderr.contains(": error: ") {
            return Err(Refusal::of_failure(&planned.stderr));
        }
        planned.stderr.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect()
    };
    let compiles = jobs.iter().filter(|job| {
        job.len() > 3 && job[1] == "-cc1" && job.iter().any(|word| ACTIONS.contains(&word.as_str()))
    });
    let bitcode = |at: usize| scratch.join(format!("{at}.bc"));
    let found: Vec<_> = compiles
        .enumerate()
        .map(|(at, job)| backend(job, &invocation.directory, &bitcode(at), scratch))
        .collect();
    if found.is_empty() && words.iter().any(|word| word.starts_with("-flto")) {
        return Err(Refusal::new(LTO));
    }
    Ok(if found.is_empty() {
        vec![Err(Refusal { status: super::Status::NoCode, why: "the command generates no code".into() })]
    } else {
        found
    })
}

fn backend(job: &[String], directory: &Path, bitcode: &Path, scratch: &Path) -> Result<Backend, Refusal> {
    let has = |flag: &str| job.iter().any(|word| word.starts_with(flag));
    let value = |flag: &str| job.iter().skip_while(|word| *word != flag).nth(1).map_or("", String::as_str);
    let is_device = has("-fcuda-is-device") || has("-fopenmp-is-target-device");
    if ["nvptx", "spir", "wasm", "dxil"].iter().any(|start| value("-triple").starts_with(start)) {
        return Err(Refusal {
            status: super::Status::NoCode,
            why: format!("`{}` has no registers to scavenge", value("-triple")),
        });
    } else if has("-flto") && !is_device {
        return Err(Refusal::new(LTO));
    }
    let mut words = without(job, FILES);
    words.retain(|word| {
        !ACTIONS.contains(&word.as_str())
            && !word.starts_with("-flto")
            && !SIDE_OUTPUTS.iter().any(|start| word.starts_with(start))
    });
    let mut front = command(&words, directory);
    // Without the order of each value's uses, the code generator might decide otherwise.
    let ended =
        process::run(front.args(["-w", "-emit-llvm-bc", "-emit-llvm-uselists", "-o"]).arg(bitcode), scratch)?;
    if !ended.is_success() {
        return Err(Refusal::of_failure(&ended.stderr));
    }
    let source = words.pop().unwrap_or_default();
    let mut words = without(&words, "-x -mlink-builtin-bitcode -mlink-bitcode-file -include-pch");
    words.extend(["-w", "-S", "-disable-llvm-passes"].map(String::from));
    let label = if is_device { format!("{source} for {}", value("-target-cpu")) } else { source };
    Ok(Backend { label, driver: Driver::Clang, words, directory: directory.into(), input: bitcode.into() })
}
