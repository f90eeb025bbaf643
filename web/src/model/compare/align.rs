//! Lines two results up on the input's instructions.

use regscope_engine::check::Report;
use regscope_engine::trace::{Role, Trace};
use similar::algorithms::{Capture, Replace, myers};

/// One instruction of a result.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    /// Without its memory operands and debug location.
    pub(crate) text: String,
    /// Its place in the input's block, unless it is inserted.
    pub(crate) input: Option<usize>,
    pub(crate) is_spill: bool,
}

impl Entry {
    fn new(text: &str, input: Option<usize>, is_spill: bool) -> Self {
        let line = text.lines().next().unwrap_or_default();
        let end = [" :: ", " debug-location "]
            .iter()
            .filter_map(|tail| line.find(tail))
            .min()
            .unwrap_or(line.len());
        Self { text: line[..end].trim().trim_end_matches(',').replace("renamable ", ""), input, is_spill }
    }

    /// With its modifiers, which tell a prologue from an epilogue.
    fn opcode(&self) -> &str {
        let text = self.text.split_once(" = ").map_or(&*self.text, |(_, rest)| rest);
        let start = text.find(|letter: char| letter.is_ascii_uppercase()).unwrap_or(0);
        &text[..text[start..].find(' ').map_or(text.len(), |length| start + length)]
    }

    /// Liveness flags differ between the walks without changing what the code does.
    fn essence(&self) -> String {
        self.text.replace("killed ", "").replace("dead ", "")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pair {
    Block(String),
    Lines { entries: [Option<Entry>; 2], differ: bool },
}

impl Pair {
    pub(crate) fn differs(&self) -> bool {
        matches!(self, Self::Lines { differ: true, .. })
    }
}

type Blocks = Vec<Vec<Entry>>;

pub(super) fn of_report(report: &Report) -> Blocks {
    let blocks = report.origins.iter().map(|block| block.iter());
    blocks
        .map(|block| block.map(|each| Entry::new(&each.text, each.input, each.is_emergency_store)).collect())
        .collect()
}

/// The code as a failing run leaves it.
pub(super) fn of_trace(trace: &Trace) -> Blocks {
    let last = trace.last_step();
    let entries = |lines: &[_]| {
        let mut inputs = 0..;
        let entry = |&id: &regscope_engine::trace::InstId| {
            let line = &trace[id];
            let input = line.exists_at(0).then(|| inputs.next()).flatten();
            line.exists_at(last).then(|| Entry::new(&line.at(last).text, input, line.role == Role::Spill))
        };
        lines.iter().filter_map(entry).collect()
    };
    trace.blocks.iter().map(|block| entries(&block.lines)).collect()
}

pub(super) fn pair(trace: &Trace, left: Blocks, right: Blocks) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for index in 0..left.len().max(right.len()) {
        pairs.push(Pair::Block(trace.blocks.get(index).map_or("new block", |block| &block.label).into()));
        let [left, right] = [&left, &right].map(|blocks| blocks.get(index).map_or(&[][..], Vec::as_slice));
        let mut from = (0, 0);
        for (at_left, at_right) in anchors(left, right) {
            pair_inserted(&left[from.0..at_left], &right[from.1..at_right], &mut pairs);
            pairs.push(lines(left.get(at_left), right.get(at_right)));
            from = (at_left + 1, at_right + 1);
        }
        pair_inserted(&left[from.0..], &right[from.1..], &mut pairs);
    }
    pairs
}

/// The places of the input's instructions that both sides still have.
fn anchors(left: &[Entry], right: &[Entry]) -> Vec<(usize, usize)> {
    let mut ahead = (0..right.len()).filter(|&at| right[at].input.is_some()).peekable();
    let partner = |(at, entry): (usize, &Entry)| {
        while ahead.next_if(|&other| right[other].input < entry.input).is_some() {}
        Some((at, ahead.next_if(|&other| right[other].input == entry.input)?))
    };
    left.iter().enumerate().filter_map(partner).collect()
}

fn pair_inserted(left: &[Entry], right: &[Entry], pairs: &mut Vec<Pair>) {
    let [old, new] = [left, right].map(|side| side.iter().map(Entry::opcode).collect::<Vec<_>>());
    let mut diff = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut diff, &old, 0..old.len(), &new, 0..new.len());
    for operation in diff.into_inner().into_ops() {
        let (left, right) = (&left[operation.old_range()], &right[operation.new_range()]);
        pairs.extend((0..left.len().max(right.len())).map(|at| lines(left.get(at), right.get(at))));
    }
}

fn lines(left: Option<&Entry>, right: Option<&Entry>) -> Pair {
    let differ = left.map(Entry::essence) != right.map(Entry::essence);
    Pair::Lines { entries: [left.cloned(), right.cloned()], differ }
}
