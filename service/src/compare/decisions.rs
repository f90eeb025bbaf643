//! Finds the first decision in which two runs part.

use borsh::{BorshDeserialize, BorshSerialize};
use regscope_engine::trace::{InstId, Request, Trace};
use rustc_hash::FxHashMap;

/// What one run does where the two part.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Choice {
    /// Such as "spills `$x8`".
    pub words: String,
    /// None if it makes no request there.
    pub step: Option<usize>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Divergence {
    /// The instruction of the input that the decision serves.
    pub instruction: String,
    pub choices: [Choice; 2],
}

/// The walks ask in opposite orders, so requests are matched by the input's instruction that they serve.
type Served<'a> = FxHashMap<InstId, Vec<&'a Request>>;

/// The first in the order of the first run.
pub(super) fn first_difference(traces: [&Trace; 2]) -> Option<Divergence> {
    let served = traces.map(served);
    let part = |line: &InstId| {
        let requests = served.each_ref().map(|served| served.get(line).map_or(&[][..], Vec::as_slice));
        let choices = |nth: usize| [0, 1].map(|side| choice(traces[side], requests[side].get(nth).copied()));
        let mut all = (0..requests[0].len().max(requests[1].len())).map(choices);
        Some((*line, all.find(|[own, other]| own.words != other.words)?))
    };
    let parted = served.iter().flat_map(FxHashMap::keys).filter_map(part);
    let (line, choices) =
        parted.min_by_key(|(_, [own, other])| (own.step.is_none(), own.step, other.step))?;
    let line = &traces[0][line];
    let place = line.source_line.map(|number| format!(" (line {number})")).unwrap_or_default();
    Some(Divergence { instruction: format!("`{}`{place}", line.versions[0].opcode), choices })
}

fn served(trace: &Trace) -> Served<'_> {
    // An inserted instruction serves the next one of the input.
    let mut owners = vec![None; trace.lines.len()];
    for block in &trace.blocks {
        let mut owner = block.lines.iter().copied().rfind(|&line| trace[line].exists_at(0));
        for &line in block.lines.iter().rev() {
            owner = Some(line).filter(|&line| trace[line].exists_at(0)).or(owner);
            owners[line.index()] = owner;
        }
    }
    let mut served = Served::default();
    for request in &trace.requests {
        let root = std::iter::successors(Some(request), |request| request.parent.map(|id| &trace[id])).last();
        if let Some(owner) = root.and_then(|root| owners[root.asker.index()]) {
            served.entry(owner).or_default().push(request);
        }
    }
    served
}

fn choice(trace: &Trace, request: Option<&Request>) -> Choice {
    let Some(request) = request else { return Choice { words: "asks for nothing".into(), step: None } };
    let words = match (request.taken(), request.spill) {
        (Some(reg), Some(_)) => format!("spills `{}`", trace[reg].name),
        (Some(reg), None) => format!("takes the free `{}`", trace[reg].name),
        (None, _) => "finds no register".into(),
    };
    Choice { words, step: Some(request.decided_at) }
}
