//! The llc flags on a test's `RUN:` lines, or on the command line that a log quotes.

use super::ir::Ir;
use super::scan::{lines, lines_with, lists};
use crate::error::{Error, Location, Result};
use crate::limits::MAX_RUN_LINES;
use crate::options::Pass;

/// Enough for a clang command with every target feature spelt out.
const MAX_COMMAND_BYTES: usize = 16 << 10;

/// Flags that cannot change the pass's result, which the `audit` suites try against llc. Any other must be
/// modelled or declined.
const HARMLESS: &str = "asm-verbose code-model data-sections debug debug-entry-values debug-only debugger-tune \
    disable-verify dwarf-version emit-call-site-info emulated-tls experimental-debug-variable-locations filetype \
    filter-print-funcs function-sections global-isel global-isel-abort mir-debug-loc o opaque-pointers simplify-mir \
    stats stop-after stop-before time-passes verify-coalescing verify-each verify-machineinstrs verify-regalloc x";

/// Flags whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "mtune",
    "O",
    "run-pass",
    "passes",
    "start-before",
    "start-after",
    "stop-after",
    "stop-before",
    "target-abi",
    "frame-pointer",
    "relocation-model",
    "code-model",
    "debug-only",
    "filetype",
    "x",
    "o",
];

/// clang's flags, with llc's for the same thing.
const CLANG_FLAGS: &[(&str, &str)] = &[
    ("-triple", "mtriple"),
    ("-target", "mtriple"),
    ("--target", "mtriple"),
    ("-target-cpu", "mcpu"),
    ("-mcpu", "mcpu"),
    ("-tune-cpu", "mtune"),
    ("-mrelocation-model", "relocation-model"),
    ("-target-feature", "mattr"),
    ("-target-abi", "target-abi"),
    ("-mabi", "target-abi"),
    ("-mframe-pointer", "frame-pointer"),
];

#[derive(Clone, Debug, Default)]
pub(crate) struct RunLine {
    pub(crate) location: Option<Location>,
    /// From `llc` to the end of its arguments.
    pub(crate) command: String,
    triple: Option<String>,
    architecture: Option<String>,
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) abi: Option<String>,
    pub(crate) frame_pointer: Option<String>,
    pub(crate) tuning: Option<String>,
    pub(crate) relocation_model: Option<String>,
    /// Whether it asks for more than `-O0`, if it gives a level.
    pub(crate) optimises: Option<bool>,
    /// What `-fast-isel` says, if it is there.
    pub(crate) fast_selector: Option<bool>,
    passes: Option<String>,
    /// It reads MIR, and so is no command that printed it.
    pub(crate) runs_pass_alone: bool,
    /// The flags that only a target can know, each with its dash and its value.
    others: Vec<(String, String)>,
}

impl RunLine {
    /// Each `RUN:` line that calls llc, joined with the lines that continue it.
    pub(crate) fn find_all(text: &str) -> Vec<Self> {
        let (mut found, mut open) = (Vec::new(), None);
        let (mut counted, mut number) = (0, 1);
        for (at, line) in lines_with(text, "RUN:").take(MAX_RUN_LINES) {
            number += lines(&text[counted..at]).count() as u32 - 1;
            counted = at;
            let part = line.split_once("RUN:").unwrap_or_default().1.trim();
            let (first_line, mut command) = open.take().unwrap_or((number, String::new()));
            command.extend([part[..part.floor_char_boundary(MAX_COMMAND_BYTES)].trim_end_matches('\\'), " "]);
            if part.ends_with('\\') {
                open = Some((first_line, command));
            } else {
                found.extend(Self::parse(&command, first_line));
            }
        }
        found.extend(open.and_then(|(first_line, command)| Self::parse(&command, first_line)));
        found
    }

    /// The command on a crash report's `Program arguments:` line, or after a shell's prompt. It ran
    /// a whole pipeline, so it names no pass.
    pub(crate) fn from_log(line: &str, number: u32) -> Option<Self> {
        let line = &line[..line.floor_char_boundary(MAX_COMMAND_BYTES)];
        let reported = line.split_once("Program arguments:").map(|(_, command)| command);
        let command = reported.or(line.strip_prefix("$ ")).or(line.starts_with("llc").then_some(line))?;
        let run = Self::parse(command, number).or_else(|| Self::parse_clang(command, number))?;
        Some(Self { passes: None, runs_pass_alone: false, ..run })
    }

    /// Takes only the flags that describe the target. `-march` means something else to clang.
    fn parse_clang(command: &str, line: u32) -> Option<Self> {
        let mut words = command.split_whitespace();
        words.next().filter(|program| program.contains("clang"))?;
        let mut run = Self { location: Some(Location::line_start(line)), ..Self::default() };
        while let Some(word) = words.next() {
            let (flag, value) =
                word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            if let Some((_, ours)) = CLANG_FLAGS.iter().find(|(theirs, _)| *theirs == flag) {
                run.apply(ours, value.or_else(|| words.next())?.into());
            } else if let Some(level) = word.strip_prefix("-O") {
                run.optimises = Some(level != "0");
            }
        }
        Some(run)
    }

    fn parse(command: &str, line: u32) -> Option<Self> {
        let is_llc = |word: &str| {
            let name = word.rsplit('/').next().unwrap_or(word).trim_end_matches(".exe");
            name.ends_with("llc") || name.starts_with("llc-")
        };
        let mut words = shlex::Shlex::new(command).skip_while(|word| !is_llc(word));
        words.next()?;
        let words: Vec<String> =
            words.take_while(|word| !["|", "|&", "&&", "||"].contains(&word.as_str())).collect();
        let command = format!("llc {}", words.join(" "));
        let mut words = words.into_iter();
        let mut run = Self { location: Some(Location::line_start(line)), command, ..Self::default() };
        while let Some(word) = words.next() {
            let flag = word.trim_start_matches('-');
            if flag.is_empty() || flag.len() == word.len() {
                continue;
            }
            match flag.split_once('=') {
                Some((name, value)) => run.apply(name, value.into()),
                None if TAKE_A_VALUE.contains(&flag) => run.apply(flag, words.next().unwrap_or_default()),
                None => run.apply(flag, String::new()),
            }
        }
        Some(run)
    }

    fn apply(&mut self, flag: &str, value: String) {
        let append = |list: &mut Option<String>| {
            *list = Some(list.take().map_or(value.clone(), |list| format!("{list},{value}")))
        };
        match flag {
            "mtriple" => self.triple = Some(value),
            "march" => self.architecture = Some(value),
            "mcpu" => self.cpu = Some(value),
            "mattr" => append(&mut self.features),
            "target-abi" => self.abi = Some(value),
            "frame-pointer" => self.frame_pointer = Some(value),
            "run-pass" | "passes" | "start-before" => {
                append(&mut self.passes);
                self.runs_pass_alone = true;
            }
            "start-after" => self.passes = Some(format!("whatever follows {value}")),
            "mtune" => self.tuning = Some(value),
            "relocation-model" => self.relocation_model = Some(value),
            "fast-isel" => self.fast_selector = Some(is_on(&value)),
            "O" | "O0" | "O1" | "O2" | "O3" => self.optimises = Some(flag != "O0" && value != "0"),
            _ if lists(HARMLESS, flag) || flag.starts_with("print-") || flag.starts_with("pass-remarks") => {}
            _ => self.others.push((format!("-{flag}"), value)),
        }
    }

    /// `-march` replaces the first part of the triple, wherever that comes from.
    pub(crate) fn triple(&self, ir: Ir<'_>) -> Option<String> {
        self.with_architecture(self.triple.as_deref().or(ir.triple()))
    }

    /// The triple that the command alone gives.
    pub(crate) fn stated_triple(&self) -> Option<String> {
        self.with_architecture(self.triple.as_deref())
    }

    fn with_architecture(&self, triple: Option<&str>) -> Option<String> {
        match (&self.architecture, triple) {
            (Some(wanted), Some(triple)) if !triple.starts_with(wanted) => {
                Some(format!("{wanted}{}", triple.find('-').map_or("", |at| &triple[at..])))
            }
            (wanted, triple) => triple.map(String::from).or(wanted.clone()),
        }
    }

    pub(crate) fn set_triple(&mut self, triple: String) {
        (self.triple, self.architecture) = (Some(triple), None);
    }

    /// Its flags that bear on the code, other than those for the processor, the ABI and the pass.
    pub(crate) fn code_flags(&self) -> impl Iterator<Item = String> {
        let named = [
            ("-frame-pointer", &self.frame_pointer),
            ("-mtune", &self.tuning),
            ("-relocation-model", &self.relocation_model),
        ];
        let named = named.into_iter().filter_map(|(flag, value)| Some(format!("{flag}={}", value.as_ref()?)));
        let own = self
            .others
            .iter()
            .map(|(flag, value)| if value.is_empty() { flag.clone() } else { format!("{flag}={value}") });
        let level = (self.optimises == Some(false)).then(|| "-O0".into());
        named.chain(own).chain(level).chain(self.fast_selector.map(|is_on| format!("-fast-isel={is_on}")))
    }

    /// Whether regscope has its pass and its flags, given those that its target knows.
    pub(crate) fn is_understood(&self, own_flags: &str) -> bool {
        self.pass().is_ok() && self.require_known_flags(own_flags).is_ok()
    }

    /// The pass that the line names, if it names one.
    pub(crate) fn pass(&self) -> Result<Option<Pass>> {
        let Some(passes) = &self.passes else { return Ok(None) };
        if self.later_passes().is_some() {
            return Ok(Some(Pass::PrologEpilog));
        }
        passes.parse().map(Some).map_err(|known| {
            Error::unsupported(format_args!("the pass list `{passes}` ({known})")).at(self.location)
        })
    }

    /// The rest of a list that starts with `prologepilog`.
    pub(crate) fn later_passes(&self) -> Option<&str> {
        let (first, rest) = self.passes.as_ref()?.split_once(',')?;
        (first.parse() == Ok(Pass::PrologEpilog)).then_some(rest)
    }

    /// Whether a target's own flag, named with its dash, is on. None if the line does not have it.
    pub(crate) fn switch(&self, flag: &str) -> Option<bool> {
        self.value(flag).map(is_on)
    }

    pub(crate) fn value(&self, flag: &str) -> Option<&str> {
        self.others.iter().rfind(|(name, _)| name == flag).map(|(_, value)| value.as_str())
    }

    pub(crate) fn require_known_flags(&self, own_flags: &str) -> Result<()> {
        self.others.iter().find(|(flag, _)| !lists(own_flags, flag)).map_or(Ok(()), |(flag, _)| {
            Err(Error::unsupported(format_args!("the llc flag {flag}")).at(self.location))
        })
    }
}

fn is_on(value: &str) -> bool {
    !matches!(value.to_ascii_lowercase().as_str(), "0" | "false")
}
