//! How to ask each kind of compiler to stop at a pass and print its MIR.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::commands::{Invocation, command, without};
use super::{Refusal, clang};

const LLC_OUTPUTS: &str = "-o --o -filetype --filetype -split-dwarf-output --split-dwarf-output -pass-remarks-output \
    --pass-remarks-output -info-output-file -stats-file -stop-before --stop-before -stop-after --stop-after -time-trace-file";
const LLC_INPUTS: [&str; 3] = ["ll", "bc", "mir"];

#[derive(Clone, PartialEq)]
pub(super) enum Driver {
    Clang,
    Llc,
    /// With `-run-pass`, and the passes that it names.
    LlcPasses(Vec<String>),
    /// It takes no IR, so one crash ends the capture.
    Rustc,
}

/// One run of a code generator, less its input and its output.
pub(super) struct Backend {
    /// The source file, and the device if it is compiled for one.
    pub(super) label: String,
    pub(super) driver: Driver,
    pub(super) words: Vec<String>,
    pub(super) directory: PathBuf,
    pub(super) input: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Before,
    After,
}

pub(super) fn all_in(
    invocation: &Invocation,
    scratch: &Path,
) -> Result<Vec<Result<Backend, Refusal>>, Refusal> {
    let name = invocation.program_name();
    if name.split('-').any(|part| part == "llc") {
        Ok(vec![llc(invocation)])
    } else if name.contains("rustc") {
        Ok(vec![rustc(invocation)])
    } else if ["clang", "cc", "++", "icx", "icpx"].iter().any(|part| name.contains(part)) {
        clang::backends(invocation, scratch)
    } else {
        Err(Refusal::new(format!(
            "`{name}` is not clang, llc or rustc. For a whole build, scan its compile_commands.json, which CMake writes with \
             `-DCMAKE_EXPORT_COMPILE_COMMANDS=ON` and `bear -- make` writes for any other; `cargo build -v` prints rustc's commands"
        )))
    }
}

fn llc(invocation: &Invocation) -> Result<Backend, Refusal> {
    let mut words = without(&invocation.words, LLC_OUTPUTS);
    let is_input = |word: &String| {
        !word.starts_with('-') && word.rsplit_once('.').is_some_and(|(_, end)| LLC_INPUTS.contains(&end))
    };
    let at = words
        .iter()
        .skip(1)
        .rposition(is_input)
        .ok_or(Refusal::new("name llc's input as a .ll, .bc or .mir file"))?;
    let input = words.remove(at + 1);
    let value = |(at, word): (usize, &String)| match word.trim_start_matches('-').strip_prefix("run-pass")? {
        "" => words.get(at + 1).cloned(),
        joined => joined.strip_prefix('=').map(String::from),
    };
    let lists: Vec<String> = words.iter().enumerate().filter_map(value).collect();
    let passes: Vec<String> = lists.iter().flat_map(|list| list.split(',')).map(String::from).collect();
    let driver = match passes.iter().position(|pass| pass.replace('-', "") == "prologepilog") {
        Some(at) => Driver::LlcPasses(passes[..at].into()),
        None if passes.is_empty() => Driver::Llc,
        None => {
            return Err(Refusal::new(
                "its `-run-pass` leaves out prologepilog; `regscope check BEFORE AFTER` takes the other passes",
            ));
        }
    };
    let words = without(&words, "-run-pass --run-pass");
    Ok(Backend {
        label: input.clone(),
        driver,
        words,
        directory: invocation.directory.clone(),
        input: input.into(),
    })
}

fn rustc(invocation: &Invocation) -> Result<Backend, Refusal> {
    let (mut words, listed) =
        (Vec::<String>::new(), without(&invocation.words, "-o --out-dir --emit --json --error-format"));
    for word in listed {
        let option = word.trim_start_matches("-C").trim_start_matches("--codegen=");
        if !["incremental=", "codegen-units=", "save-temps"].iter().any(|start| option.starts_with(start)) {
            words.push(word);
        } else if option == word {
            words.pop();
        }
    }
    let at = words
        .iter()
        .skip(1)
        .position(|word| word.ends_with(".rs"))
        .ok_or(Refusal::new("name rustc's input as a .rs file"))?;
    let input = words.remove(at + 1);
    Ok(Backend {
        label: input.clone(),
        driver: Driver::Rustc,
        words,
        directory: invocation.directory.clone(),
        input: input.into(),
    })
}

impl Backend {
    /// The flag that has it stop on one side of a pass.
    pub(super) fn stop(&self, side: Side, pass: &str) -> String {
        match (&self.driver, side) {
            (Driver::LlcPasses(earlier), Side::Before) if earlier.is_empty() => "-run-pass=none".into(),
            (Driver::LlcPasses(earlier), Side::Before) => format!("-run-pass={}", earlier.join(",")),
            (Driver::LlcPasses(earlier), Side::After) => {
                format!("-run-pass={}", [earlier.as_slice(), &[pass.into()]].concat().join(","))
            }
            (_, Side::Before) => format!("-stop-before={pass}"),
            (_, Side::After) => format!("-stop-after={pass}"),
        }
    }

    /// `flags` are LLVM's own.
    pub(super) fn command(&self, input: &Path, flags: &[&str], output: &Path) -> Command {
        let mut command = command(&self.words, &self.directory);
        match self.driver {
            Driver::Clang => command.args(flags.iter().flat_map(|flag| ["-mllvm", flag])).args(["-x", "ir"]),
            Driver::Llc | Driver::LlcPasses(_) => command.args(flags),
            Driver::Rustc => command.args(flags.iter().map(|flag| format!("-Cllvm-args={flag}"))).args([
                "-Ccodegen-units=1",
                "-Awarnings",
                "--emit=asm",
            ]),
        };
        command.arg(input).arg("-o").arg(output);
        command
    }

    /// llc's flags are in no MIR file, so they go on a line above it.
    pub(super) fn heading(&self, pass: &str) -> String {
        let flags = self.words[1..].iter().filter(|word| !word.contains(char::is_control));
        let flags = shlex::try_join(flags.map(String::as_str)).unwrap_or_default();
        match self.driver {
            Driver::Llc => format!("# RUN: llc {flags} -stop-before={pass}\n"),
            Driver::LlcPasses(_) => format!("# RUN: llc {flags} -run-pass={pass}\n"),
            Driver::Clang | Driver::Rustc => String::new(),
        }
    }
}
