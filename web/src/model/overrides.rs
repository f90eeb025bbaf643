//! The options that make a run other than what its text says, and that no control keeps in view.

use regscope_engine::Options;

const NAMES: [&str; 6] = ["triple", "cpu", "features", "pass", "emergency-slots", "reserve"];

/// Each as on the command line.
pub(crate) fn in_force(options: &Options) -> Vec<String> {
    let overrides = options.given().filter(|(name, _)| NAMES.contains(name));
    let machine = options.machine.map(|machine| format!("machine {machine}"));
    overrides.map(|(name, value)| format!("{name} {value}")).chain(machine).collect()
}

/// Also forgets what was settled about the text. A machine description is the user's compiler's, and stays.
pub(crate) fn clear(options: &mut Options) {
    let machine = options.machine;
    take_back(options);
    (options.assume, options.run_line, options.machine) = (Default::default(), None, machine);
}

pub(crate) fn take_back(options: &mut Options) {
    (options.triple, options.cpu, options.features, options.pass, options.what_if) = Default::default();
    (options.machine, options.prefers_replay) = (None, false);
}
