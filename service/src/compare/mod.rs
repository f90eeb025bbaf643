//! Two results of one input, side by side.

mod decisions;

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::align::{Likeness, Line, Listing, Row};
use regscope_engine::check::{self, Site, Verdict};
use regscope_engine::trace::Trace;
use regscope_engine::{Direction, Error, MachineFunction, Module, Options, Switches};

pub use decisions::Divergence;

use crate::switches::{self, SWITCHES, Switch};

/// What the run on show is compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Rival {
    /// The same run with the walk and the scavenger turned round together.
    Walk,
    /// The same run with this switch turned.
    Switch(&'static Switch),
    /// The run with no switch or what-if.
    Defaults,
    /// The dump from after the pass, in the log that the input is in.
    Logged,
    /// The output of the user's own llc.
    Pasted,
}

impl Rival {
    pub fn all() -> impl Iterator<Item = Self> {
        let switches = SWITCHES.iter().filter(|switch| switch.key != Self::Walk.key()).map(Self::Switch);
        [Self::Walk].into_iter().chain(switches).chain([Self::Defaults, Self::Logged, Self::Pasted])
    }

    pub fn named(key: &str) -> Option<Self> {
        Self::all().find(|rival| rival.key() == key)
    }

    /// Its name in a link.
    pub fn key(self) -> &'static str {
        match self {
            Self::Walk => "walk",
            Self::Switch(switch) => switch.key,
            Self::Defaults => "defaults",
            Self::Logged => "logged",
            Self::Pasted => "pasted",
        }
    }

    /// The names of the run on show and of this rival.
    pub fn titles(self, now: &Switches) -> [String; 2] {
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
            Self::Logged => ["regscope".into(), "The log's result".into()],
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
            Self::Defaults => {
                switches::reset(&mut options);
                options.walk = None;
            }
            Self::Logged | Self::Pasted => return None,
        }
        Some(options)
    }
}

/// One of the two results.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Side {
    pub title: String,
    /// What gives this run. None for a result that was given.
    pub options: Option<Options>,
    pub listing: Listing,
    pub spills: usize,
    pub inserted: usize,
}

impl Side {
    fn new(title: String, listing: Listing, run: Option<(Options, &Trace)>) -> Self {
        let count = |wanted: fn(&&Line) -> bool| {
            listing.blocks.iter().flat_map(|(_, lines)| lines).filter(wanted).count()
        };
        let spills = match run {
            Some((_, trace)) => trace.requests.iter().filter(|request| request.spill.is_some()).count(),
            None => count(|line| line.is_emergency_store),
        };
        Self {
            title,
            options: run.map(|(options, _)| options),
            spills,
            inserted: count(|line| line.input.is_none()),
            listing,
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.listing.report.as_ref().ok().map(|report| report.verdict)
    }
}

/// A block's heading, or two of its instructions.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Pair {
    pub block: usize,
    pub row: Option<Row>,
}

impl Pair {
    fn is(self, likeness: Likeness) -> bool {
        self.row.is_some_and(|row| row.likeness == likeness)
    }
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Comparison {
    pub sides: [Side; 2],
    pub pairs: Vec<Pair>,
    /// The first pair of each stretch whose machine code differs.
    pub differences: Vec<usize>,
    /// Whether any CFI or debug values differ.
    pub has_other_notes: bool,
    pub divergence: Option<Divergence>,
}

/// A comparison equals only itself.
impl PartialEq for Comparison {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Comparison {
    /// `trace` is the run of `function` under `options`. `given` has the rival's result, if that is no run.
    pub(crate) fn new(
        function: MachineFunction<'_>,
        options: &Options,
        trace: &Trace,
        rival: Rival,
        given: &Module,
    ) -> Result<Self, Error> {
        let [own_title, rival_title] = rival.titles(&trace.switches);
        let own = Side::new(own_title, function.listing(options)?, Some((options.clone(), trace)));
        let (other, divergence) = match rival.options(options.clone(), &trace.switches) {
            None => (Side::new(rival_title, function.listing_in(given, options)?, None), None),
            Some(options) => {
                let (listing, other) = (function.listing(&options)?, function.trace(&options)?);
                (
                    Side::new(rival_title, listing, Some((options, &other))),
                    decisions::first_difference([trace, &other]),
                )
            }
        };
        let mut pairs = Vec::new();
        for (block, rows) in own.listing.beside(&other.listing).into_iter().enumerate() {
            pairs.extend([None].into_iter().chain(rows.into_iter().map(Some)).map(|row| Pair { block, row }));
        }
        // Each block starts with its heading, so every difference has a pair above it.
        let starts_a_difference =
            |&at: &usize| pairs[at].is(Likeness::OtherCode) && !pairs[at - 1].is(Likeness::OtherCode);
        Ok(Self {
            sides: [own, other],
            differences: (0..pairs.len()).filter(starts_a_difference).collect(),
            has_other_notes: pairs.iter().any(|pair| pair.is(Likeness::OtherNote)),
            divergence,
            pairs,
        })
    }

    pub fn line(&self, side: usize, pair: Pair) -> Option<&Line> {
        self.sides[side].listing.line(pair.block, pair.row?.at[side])
    }

    /// The pair that shows the instruction of one side's finding.
    pub fn pair_at(&self, side: usize, site: &Site) -> Option<usize> {
        let first = self.pairs.partition_point(|pair| pair.block < site.block);
        let is_it = |&at: &usize| match site.side {
            check::Side::Input => {
                self.line(side, self.pairs[at]).is_some_and(|line| line.input == Some(site.index))
            }
            check::Side::Output => self.pairs[at].row.is_some_and(|row| row.at[side] == Some(site.index)),
        };
        (first..self.pairs.len()).take_while(|&at| self.pairs[at].block == site.block).find(is_it)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPILL: &str = include_str!("../../../web/examples/riscv-spill.mir");

    fn compare(options: &Options, rival: Rival, pasted: &str) -> Comparison {
        let module = Module::read(SPILL).unwrap();
        let function = module.functions().next().unwrap();
        let given = Module::read(if pasted.is_empty() { SPILL } else { pasted }).unwrap();
        Comparison::new(function, options, &function.trace(options).unwrap(), rival, &given).unwrap()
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
