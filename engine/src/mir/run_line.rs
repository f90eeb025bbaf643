//! The llc flags on a file's `RUN:` line.

use super::scan::lines;
use crate::error::{Error, Location, Result};
use crate::options::Pass;

/// Flags that cannot change the pass's result. Any other must be modelled or declined.
const HARMLESS: &[&str] = &[
    "verify-machineinstrs",
    "simplify-mir",
    "debug",
    "debug-only",
    "stats",
    "x",
    "o",
    "filetype",
    "mtune",
    "relocation-model",
    "code-model",
    "stop-after",
    "stop-before",
    "verify-each",
    "print-after-all",
    "asm-verbose",
];

/// Flags whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "mtune",
    "run-pass",
    "passes",
    "start-before",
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

#[derive(Clone, Debug, Default)]
pub(crate) struct RunLine {
    pub(crate) location: Option<Location>,
    pub(crate) triple: Option<String>,
    pub(crate) cpu: Option<String>,
    pub(crate) features: Option<String>,
    pub(crate) abi: Option<String>,
    pub(crate) frame_pointer: Option<String>,
    pub(crate) unoptimised: bool,
    passes: Option<String>,
    /// The first flag that regscope does not know.
    unknown: Option<String>,
}

impl RunLine {
    /// The first `RUN:` line that calls llc, among the comments that open the file.
    pub(crate) fn find(text: &str) -> Self {
        let preamble = (1..)
            .zip(lines(text))
            .take_while(|(_, (_, line))| !line.starts_with("name:") && !line.starts_with("--- |"));
        let mut commands =
            preamble.filter_map(|(number, (_, line))| Self::parse(line.split_once("RUN:")?.1, number));
        commands.next().unwrap_or_default()
    }

    fn parse(command: &str, line: u32) -> Option<Self> {
        let is_llc = |word: &str| {
            word.rsplit('/').next().is_some_and(|name| name == "llc" || name.starts_with("llc-"))
        };
        let mut words =
            shlex::Shlex::new(command).skip_while(|word| !is_llc(word)).take_while(|word| word != "|");
        words.next()?;
        let mut run = Self { location: Some(Location::line_start(line)), ..Self::default() };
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
            "march" => self.triple = self.triple.take().or(Some(value)),
            "mcpu" => self.cpu = Some(value),
            "mattr" => append(&mut self.features),
            "target-abi" => self.abi = Some(value),
            "frame-pointer" => self.frame_pointer = Some(value),
            "run-pass" | "passes" | "start-before" => append(&mut self.passes),
            "O0" | "O1" | "O2" | "O3" => self.unoptimised = flag == "O0",
            _ if HARMLESS.contains(&flag) => {}
            _ => self.unknown = self.unknown.take().or(Some(flag.into())),
        }
    }

    /// The pass that the line names, if it names one.
    pub(crate) fn pass(&self) -> Result<Option<Pass>> {
        let Some(passes) = &self.passes else { return Ok(None) };
        let pass = passes.replace("prolog-epilog", "prologepilog").parse();
        pass.map(Some).map_err(|known| {
            Error::unsupported(format_args!("the pass list `{passes}` ({known})")).at(self.location)
        })
    }

    pub(crate) fn require_known_flags(&self) -> Result<()> {
        self.unknown.as_ref().map_or(Ok(()), |flag| {
            Err(Error::unsupported(format_args!("the llc flag -{flag}")).at(self.location))
        })
    }
}
