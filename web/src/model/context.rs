//! What the text around a function offers, and what it leaves open.

use regscope_engine::{
    Assumption, Error, LoggedResult, MachineFunction, Module, Options, RunCommand, Warning,
};

pub(crate) struct Context {
    pub(crate) run_lines: Vec<RunCommand>,
    pub(crate) warnings: Vec<Warning>,
    pub(crate) assumptions: Vec<Assumption>,
    /// The assumption whose chosen value keeps the function from running.
    pub(crate) culprit: Option<String>,
    /// The log's own dump from after the pass.
    pub(crate) logged: Option<LoggedResult>,
}

impl Context {
    /// `error` is why the function cannot run.
    pub(crate) fn new(
        module: &Module,
        function: MachineFunction<'_>,
        options: &Options,
        error: Option<&Error>,
    ) -> Self {
        let is_to_blame = |name: &&String| {
            let mut without = options.clone();
            without.assume.remove(*name);
            function.run(&without).err().as_ref() != error
        };
        Self {
            culprit: error.and_then(|_| options.assume.keys().find(is_to_blame)).cloned(),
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
