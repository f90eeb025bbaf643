//! What the text around a function offers, and what it leaves open.

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::trace::{Source, Trace};
use regscope_engine::{
    Assumption, Error, ErrorKind, LoggedResult, MachineFunction, Module, Options, RunCommand, Warning,
};

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Context {
    pub run_lines: Vec<RunCommand>,
    pub warnings: Vec<Warning>,
    pub assumptions: Vec<Assumption>,
    /// The assumption whose chosen value keeps the function from running.
    pub culprit: Option<String>,
    /// For a trace that is no replay, why there can be none.
    pub no_replay: Option<Error>,
    /// The log's own dump from after the pass, less its text.
    pub logged: Option<LoggedResult>,
}

impl Context {
    /// `shown` is the trace on show, or why there is none.
    pub(crate) fn new(
        module: &Module,
        function: MachineFunction<'_>,
        options: &Options,
        shown: Result<&Trace, Option<&Error>>,
    ) -> Self {
        let (error, other) =
            (shown.err().flatten(), shown.ok().filter(|trace| trace.source != Source::Replayed));
        let mut assumptions = function.assumptions(options);
        // Only a replay rests on the rest.
        assumptions.retain(|assumption| other.is_none() || assumption.name == "triple");
        let is_to_blame = |name: &&String| {
            let mut without = options.clone();
            without.assume.remove(*name);
            function.run(&without).err().as_ref() != error
        };
        Self {
            culprit: error.and_then(|_| options.assume.keys().find(is_to_blame)).cloned(),
            run_lines: module.run_lines(options),
            warnings: other.map_or_else(|| function.warnings(options), |trace| trace.warnings.clone()),
            assumptions,
            no_replay: other
                .and_then(|_| function.run(options).err())
                .filter(|error| error.kind != ErrorKind::Fatal),
            logged: function.logged_result(options).and_then(Result::ok).map(|mut logged| {
                logged.text.clear();
                logged
            }),
        }
    }

    /// Whether the replay is of the compile that printed the text, rather than of `llc -run-pass`.
    pub fn follows_compile(&self) -> bool {
        self.assumptions.iter().any(|row| row.name == "compile-state" && row.value == "kept")
    }

    pub fn open_assumptions(&self) -> usize {
        self.assumptions.iter().filter(|assumption| assumption.open).count()
    }
}
