//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use regscope_engine::{Direction, Options, Pass};

const EXIT_CODES: &str = "Exit codes: 0 fine; 1 LLVM fails here, or the code is wrong; 2 bad input; 3 not modelled, or unverified.";

const EXAMPLES: &str = "Examples:
  regscope scan -- clang --target=riscv64 -O2 -c file.c   check what your compiler does to a file
  regscope scan build/compile_commands.json               the same for a whole project
  regscope reduce file.mir > test.mir                     shrink a failure to a lit test
  regscope frame file.mir                                 see what takes the room in a frame
  regscope explain file.mir --function main               read each decision and its reason";

const SCAN_EXAMPLES: &str = "Examples:
  regscope scan -- clang --target=aarch64-linux-gnu -O2 -g -c file.c
  regscope scan -- llc -mtriple=thumbv6m-none-eabi file.ll
  regscope scan -- rustc -O --crate-type=lib lib.rs
  regscope scan build/compile_commands.json --json --keep findings";

const REDUCE_EXAMPLES: &str = "Examples:
  regscope reduce file.mir > test.mir
  regscope reduce file.mir --function parse --llc build/bin/llc";

const FRAME_EXAMPLES: &str = "Examples:
  clang --target=aarch64-linux-gnu -O2 -g -S -mllvm -stop-before=prologepilog file.c -o file.mir
  regscope frame file.mir
  regscope frame new.mir --function parse --against old.mir";

/// Checks, replays and explains LLVM's frame-index elimination and register scavenging.
#[derive(Parser)]
#[command(name = "regscope", version, after_help = format!("{EXAMPLES}\n\n{EXIT_CODES}"))]
pub(crate) enum Command {
    /// Run your own compile commands, and check what the pass does in them
    #[command(after_help = format!("{SCAN_EXAMPLES}\n\n{EXIT_CODES}"))]
    Scan(Scan),
    #[command(flatten)]
    OnFile(FileCommand),
    /// Check a lesson file: that each page finds its event, and each question has an answer
    Lesson { file: PathBuf },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub(crate) struct Scan {
    /// A compile_commands.json, or the directory that has it
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    pub(crate) database: Option<PathBuf>,
    /// A clang, llc or rustc command
    #[arg(last = true)]
    pub(crate) command: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Also print the cautions: code that runs rightly, but has false unwind information between calls, say
    #[arg(long)]
    pub(crate) cautions: bool,
    /// Where to keep the MIR of each finding [default: a new temporary directory]
    #[arg(long, value_name = "DIR")]
    pub(crate) keep: Option<PathBuf>,
    /// How many compilers to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// A machine description to use, in place of the one that is built in
    #[arg(long, value_name = "FILE")]
    pub(crate) machine: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum FileCommand {
    /// Shrink a function that fails or is miscompiled, and print it as a lit test
    #[command(after_help = REDUCE_EXAMPLES)]
    Reduce {
        #[command(flatten)]
        input: Input,
        /// Let this llc judge each step, in place of the replay
        #[arg(long, value_name = "PATH")]
        llc: Option<PathBuf>,
    },
    /// List what is in a function's frame, or rank the frames of several
    #[command(after_help = FRAME_EXAMPLES)]
    Frame {
        #[command(flatten)]
        input: Input,
        /// Compare with another build: its MIR and, for a target with no replay, its output
        #[arg(long, value_name = "FILE", num_args = 1..=2)]
        against: Vec<PathBuf>,
        /// Rank every function, not only the first 20
        #[arg(long)]
        all: bool,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print the resulting MIR
    Run(Input),
    /// Print each decision and its reason, and the checker's findings
    Explain {
        #[command(flatten)]
        input: Input,
        /// Also print the steps that only cross an instruction or rewrite one in place
        #[arg(long)]
        all: bool,
    },
    /// Print what was found in the file: RUN lines, functions and assumptions
    List {
        #[command(flatten)]
        input: Input,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print the trace as JSON
    Trace(Input),
    /// Check that the result does what the input does
    Check {
        #[command(flatten)]
        input: Input,
        /// What your own llc made of FILE [default: a log's dump from after the pass, else regscope's result]
        after: Option<PathBuf>,
        /// Print one JSON object for each function
        #[arg(long)]
        json: bool,
        /// Also warn of flags in the input that have no bearing on the result
        #[arg(long)]
        all_warnings: bool,
    },
    /// Print the recording that lets an embed of the file open without the engine
    Record(Input),
    /// Print each instruction of the result beside its assembly, for the test against llc
    #[command(hide = true)]
    Assembly(Input),
    /// Print a URL that opens the file in the page
    Link {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        view: View,
    },
}

impl FileCommand {
    pub(crate) fn input(&self) -> &Input {
        let (Self::Run(input)
        | Self::Trace(input)
        | Self::Record(input)
        | Self::Assembly(input)
        | Self::Reduce { input, .. }
        | Self::Frame { input, .. }
        | Self::Explain { input, .. }
        | Self::List { input, .. }
        | Self::Check { input, .. }
        | Self::Link { input, .. }) = self;
        input
    }
}

#[derive(Args)]
pub(crate) struct View {
    /// Where the page is served
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8080/")]
    pub(crate) base: String,
    /// Open at this step, from 1 [default: the most telling one]
    #[arg(long, value_name = "N")]
    pub(crate) step: Option<NonZeroUsize>,
    /// Select this register
    #[arg(long, value_name = "REG")]
    pub(crate) select: Option<String>,
}

#[derive(Args)]
#[command(after_help = EXIT_CODES)]
pub(crate) struct Input {
    /// A MIR file, a log with debug dumps or a fragment, or - for standard input
    pub(crate) file: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    pub(crate) function: Option<String>,
    /// Your compiler's output, which is observed instead of a replay; for run and list, it settles the assumptions
    #[arg(long = "after", value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Target triple [default: from the RUN line, else the IR]
    #[arg(long)]
    triple: Option<String>,
    /// Processor
    #[arg(long)]
    cpu: Option<String>,
    /// Target features, such as +m,+c
    #[arg(long, allow_hyphen_values = true)]
    features: Option<String>,
    /// A machine description to use, in place of the one that is built in; a `.semantics` file beside it goes with it
    #[arg(long, value_name = "FILE")]
    pub(crate) machine: Option<PathBuf>,
    /// prologepilog, scavenger-test or postrapseudos [default: from the RUN line, else prologepilog]
    #[arg(long)]
    pass: Option<Pass>,
    /// Follow the file's Nth RUN line for llc, from 1 [default: the first that is modelled]
    #[arg(long, value_name = "N")]
    run_line: Option<NonZeroUsize>,
    /// Settle something that a dump or a fragment leaves out; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    assume: Vec<(String, String)>,
    /// Do not look for open assumptions, or compare with a log's own result
    #[arg(long, short)]
    pub(crate) quiet: bool,
    /// Direction of the elimination walk; also sets --scavenger
    #[arg(long, value_name = "backward|forward", help_heading = "Switches")]
    walk: Option<Direction>,
    /// Direction of the search and of the virtual-register pass
    #[arg(long, value_name = "backward|forward", help_heading = "Switches")]
    scavenger: Option<Direction>,
    /// The forward search drops registers that are on loan and still in use
    #[arg(long, value_parser = on_off(), value_name = "on|off", hide_possible_values = true, help_heading = "Switches")]
    exclude_scavenged: Option<bool>,
    /// Reserving a register reserves every tuple that contains it
    #[arg(long, value_parser = on_off(), value_name = "on|off", hide_possible_values = true, help_heading = "Switches")]
    reserve_super_regs: Option<bool>,
    /// Before gfx9, use the scalar unit when no SGPR pair can take a carry-out
    #[arg(long, value_parser = on_off(), value_name = "on|off", hide_possible_values = true, help_heading = "Switches")]
    carry_fallback: Option<bool>,
    /// Use this many emergency slots, whatever the target would choose
    #[arg(long, value_name = "N", help_heading = "What if")]
    emergency_slots: Option<u8>,
    /// Reserve this register; may be repeated
    #[arg(long, value_name = "REG", help_heading = "What if")]
    reserve: Vec<String>,
}

fn on_off() -> impl TypedValueParser<Value = bool> {
    PossibleValuesParser::new(["on", "off"]).map(|word| word == "on")
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("expected NAME=VALUE")
}

impl Input {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.triple.clone_from(&self.triple);
        options.cpu.clone_from(&self.cpu);
        options.features.clone_from(&self.features);
        options.pass = self.pass;
        options.run_line = self.run_line.map(|number| number.get() - 1);
        options.assume = self.assume.iter().cloned().collect();
        options.walk = self.walk;
        options.scavenger = self.scavenger;
        options.exclude_scavenged = self.exclude_scavenged;
        options.reserve_super_regs = self.reserve_super_regs;
        options.carry_fallback = self.carry_fallback;
        options.what_if.emergency_slots = self.emergency_slots;
        options.what_if.reserve.clone_from(&self.reserve);
        options
    }
}
