//! What the fuzz targets do with a text: everything that the page and the command line would.

use regscope_engine::trace::Trace;
use regscope_engine::{Direction, Form, MachineFunction, Module, Options, explain};

/// A file of many functions says no more than its first few.
const FUNCTIONS: usize = 3;

/// Options that vary with the input, so that a corpus file is still a plain text.
pub fn options_for(text: &str) -> Options {
    let bit = |at: u32| text.len() >> at & 1 == 1;
    let mut options = Options::default();
    options.walk = bit(0).then_some(Direction::Forward);
    options.scavenger = bit(1).then_some(Direction::Backward);
    options.exclude_scavenged = (bit(0) && bit(2)).then_some(false);
    options.carry_fallback = (bit(3) && bit(4)).then_some(false);
    options.reserve_super_regs = (bit(3) && bit(5)).then_some(false);
    options
}

/// Reads, runs, traces, explains and checks the text, if it has a form that is `wanted`.
pub fn exercise(text: &str, options: &Options, wanted: fn(Form) -> bool) {
    let Ok(module) = Module::read(text) else { return };
    if !wanted(module.form()) {
        return;
    }
    module.run_lines(options);
    for function in module.functions().take(FUNCTIONS) {
        let result = function.run(options);
        if let Some(at) = result.as_ref().err().and_then(|error| error.location) {
            let lines = text.split(['\n', '\r']).count();
            assert!((1..=lines).contains(&(at.line as usize)), "{result:?} is not in the text");
        }
        let Ok(trace) = function.trace(options) else { continue };
        assert_eq!(trace.outcome, result, "tracing changed the result");
        show(function, &trace, options);
        let (sender, told) = std::sync::mpsc::channel();
        let tell = move |part: &Trace| drop(sender.send(explain::transcript(part, true)));
        if let Some(Ok(rest)) = function.trace_in_parts(options, tell) {
            let told: String = told.iter().chain([explain::transcript(&rest, true)]).collect();
            assert_eq!(told, explain::transcript(&trace, true), "the parts tell another story");
        }
        drop(function.check(options));
        function.logged_result(options);
        // Each assumption costs several runs.
        if text.len().is_multiple_of(7) {
            function.assumptions(options);
            function.excerpt(None, options);
        } else if text.len().is_multiple_of(31) && text.len() < 2000 {
            drop(function.reduce(options, None));
        }
    }
}

/// Observes and checks an output.
pub fn exercise_pair(before: &str, after: &str, options: &Options) {
    let (Ok(before), Ok(after)) = (Module::read(before), Module::read(after)) else { return };
    for function in before.functions().take(FUNCTIONS) {
        drop(function.check_against(&after, options));
        function.view(Some(&after), options).iter().for_each(|trace| show(function, trace, options));
    }
}

fn show(function: MachineFunction<'_>, trace: &Trace, options: &Options) {
    explain::transcript(trace, true);
    explain::contents(trace);
    trace.state(trace.highlight());
    let notation = function.notation(trace, options);
    for version in trace.lines.iter().flat_map(|line| &line.versions).take(20) {
        notation.words(version);
    }
}
