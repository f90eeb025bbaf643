//! What the text around a function offers, and what it leaves open.

use regscope_engine::{Assumption, LoggedResult, MachineFunction, Module, Options, RunCommand, Warning};

pub(crate) struct Context {
    pub(crate) run_lines: Vec<RunCommand>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) assumptions: Vec<Assumption>,
    /// The log's own dump from after the pass.
    pub(crate) logged: Option<LoggedResult>,
}

impl Context {
    pub(crate) fn new(module: &Module, function: MachineFunction<'_>, options: &Options) -> Self {
        Self {
            run_lines: module.run_lines(options),
            warnings: function.warnings(options),
            assumptions: function.assumptions(options),
            logged: function.logged_result(options).and_then(Result::ok),
        }
    }

    pub(crate) fn open_assumptions(&self) -> usize {
        self.assumptions.iter().filter(|assumption| assumption.open).count()
    }
}
