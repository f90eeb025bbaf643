//! Two results of one input, side by side.

mod align;
mod decisions;

use std::rc::Rc;

use regscope_engine::check::{Report, Verdict};
use regscope_engine::trace::Trace;
use regscope_engine::{Direction, Error, MachineFunction, Module, Options, Switches};

pub(crate) use align::{Entry, Pair};
pub(crate) use decisions::Divergence;

use super::run;
use super::switches::{self, SWITCHES, Switch};

/// What the run on show is compared with.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rival {
    /// The same run with the walk and the scavenger turned round together.
    Walk,
    /// The same run with this switch turned.
    Switch(&'static Switch),
    /// The run with no switch or what-if.
    Defaults,
    /// The output of the user's own llc.
    Pasted,
}

impl Rival {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let switches = SWITCHES.iter().filter(|switch| switch.key != Self::Walk.key()).map(Self::Switch);
        [Self::Walk].into_iter().chain(switches).chain([Self::Defaults, Self::Pasted])
    }

    pub(crate) fn named(key: &str) -> Option<Self> {
        Self::all().find(|rival| rival.key() == key)
    }

    /// Its name in a link.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Walk => "walk",
            Self::Switch(switch) => switch.key,
            Self::Defaults => "defaults",
            Self::Pasted => "pasted",
        }
    }

    /// The names of the run on show and of this rival.
    pub(crate) fn titles(self, now: &Switches) -> [String; 2] {
        match self {
            Self::Walk if now.walk == Direction::Backward => ["Backward walk".into(), "Forward walk".into()],
            Self::Walk => ["Forward walk".into(), "Backward walk".into()],
            Self::Switch(switch) => {
                let is_on = (switch.is_on)(now);
                [is_on, !is_on].map(|on| match switch.name.strip_prefix("Backward") {
                    Some(noun) => format!("{}{noun}", if on { "Backward" } else { "Forward" }),
                    None => format!("{}: {}", switch.name, if on { "on" } else { "off" }),
                })
            }
            Self::Defaults => ["This run".into(), "LLVM's defaults".into()],
            Self::Pasted => ["regscope".into(), "Your llc's output".into()],
        }
    }

    fn options(self, mut options: Options, now: &Switches) -> Option<Options> {
        match self {
            Self::Walk if now.walk == Direction::Backward => {
                switches::set_walk(&mut options, Direction::Forward)
            }
            Self::Walk => switches::set_walk(&mut options, Direction::Backward),
            Self::Switch(switch) => (switch.set)(&mut options, now, !(switch.is_on)(now)),
            Self::Defaults => switches::reset(&mut options),
            Self::Pasted => return None,
        }
        Some(options)
    }
}

/// One of the two results.
pub(crate) struct Side {
    pub(crate) title: String,
    /// What gives this run. None for a pasted result.
    pub(crate) options: Option<Options>,
    /// The checker's report, or why the run has no result.
    pub(crate) report: Result<Rc<Report>, Error>,
    pub(crate) spills: usize,
    pub(crate) inserted: usize,
}

impl Side {
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.report.as_ref().ok().map(|report| report.verdict)
    }
}

pub(crate) struct Comparison {
    pub(crate) sides: [Side; 2],
    pub(crate) pairs: Vec<Pair>,
    /// The first pair of each stretch that differs.
    pub(crate) differences: Vec<usize>,
    pub(crate) divergence: Option<Divergence>,
}

/// A comparison equals only itself.
impl PartialEq for Comparison {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Comparison {
    /// `trace` is the run of `function` under `options`, and `report` is the checker's on it, if it has one.
    pub(crate) fn new(
        function: MachineFunction<'_>,
        options: &Options,
        (trace, report): (&Trace, Option<Rc<Report>>),
        rival: Rival,
        pasted: &str,
    ) -> Result<Self, Error> {
        let [own_title, rival_title] = rival.titles(&trace.switches);
        let rival_options = rival.options(options.clone(), &trace.switches);
        let rival_trace = rival_options.as_ref().map(|options| function.trace(options)).transpose()?;
        let report = report.map_or_else(|| run::check(function, options, trace).map(Rc::new), Ok);
        let rival_report = match rival_options.as_ref().zip(rival_trace.as_ref()) {
            Some((options, trace)) => run::check(function, options, trace).map(Rc::new),
            None => Ok(Rc::new(function.check_against(&Module::read(pasted)?, options)?)),
        };
        let side = |title, options, report: Result<Rc<Report>, Error>, trace: Option<&Trace>| {
            let blocks = match (&report, trace) {
                (Ok(report), _) => align::of_report(report),
                (_, trace) => trace.map(align::of_trace).unwrap_or_default(),
            };
            let count =
                |wanted: fn(&Entry) -> bool| blocks.iter().flatten().filter(|entry| wanted(entry)).count();
            let spills = match trace {
                Some(trace) => trace.requests.iter().filter(|request| request.spill.is_some()).count(),
                None => count(|entry| entry.is_spill),
            };
            (Side { title, options, report, spills, inserted: count(|entry| entry.input.is_none()) }, blocks)
        };
        let (own, own_blocks) = side(own_title, Some(options.clone()), report, Some(trace));
        let (other, other_blocks) = side(rival_title, rival_options, rival_report, rival_trace.as_ref());
        let pairs = align::pair(trace, own_blocks, other_blocks);
        let starts_a_difference = |&at: &usize| pairs[at].differs() && (at == 0 || !pairs[at - 1].differs());
        Ok(Self {
            sides: [own, other],
            differences: (0..pairs.len()).filter(starts_a_difference).collect(),
            divergence: rival_trace.and_then(|other| decisions::first_difference([trace, &other])),
            pairs,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPILL: &str = include_str!("../../../examples/riscv-spill.mir");

    fn compare(options: &Options, rival: Rival, pasted: &str) -> Comparison {
        let module = Module::read(SPILL).unwrap();
        let function = module.functions().next().unwrap();
        Comparison::new(function, options, (&function.trace(options).unwrap(), None), rival, pasted).unwrap()
    }

    #[test]
    fn a_switch_with_no_effect_leaves_no_difference() {
        let comparison = compare(&Options::default(), Rival::named("carry-fallback").unwrap(), "");
        assert!(comparison.differences.is_empty() && comparison.divergence.is_none());
        assert_eq!(comparison.sides.map(|side| side.spills), [1, 1]);
    }

    #[test]
    fn a_what_if_differs_first_in_its_choice() {
        let mut options = Options::default();
        options.set("reserve", "x8").unwrap();
        let divergence = compare(&options, Rival::Defaults, "").divergence.unwrap();
        assert_eq!(divergence.choices.map(|choice| choice.words), ["spills `$x9`", "spills `$x8`"]);
    }

    #[test]
    fn a_dropped_restore_is_one_difference_and_wrong() {
        let result =
            Module::read(SPILL).unwrap().functions().next().unwrap().run(&Options::default()).unwrap();
        let pasted: String = result.split_inclusive('\n').filter(|line| !line.contains("$x8 = LD")).collect();
        let comparison = compare(&Options::default(), Rival::Pasted, &pasted);
        assert_eq!(comparison.differences.len(), 1);
        assert_eq!(comparison.sides.map(|side| side.verdict()), [Some(Verdict::Sound), Some(Verdict::Wrong)]);
    }
}
