//! The long tables of a trace, apart from it, so that it can be sent in parts that are each quick to read.

use super::state::Checkpoint;
use super::{Access, Line, Request, Step, Trace};

/// Some of the entries of each table.
#[derive(Debug, Default)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Bulk {
    lines: Vec<Line>,
    steps: Vec<Step>,
    accesses: Vec<Access>,
    requests: Vec<Request>,
    checkpoints: Vec<Checkpoint>,
}

impl Bulk {
    /// Empties a trace's tables, and gives them in order.
    pub fn take(trace: &mut Trace) -> impl Iterator<Item = Self> + use<> {
        fn parts<T>(table: &mut Vec<T>, size: usize) -> impl FnMut() -> Vec<T> + use<T> {
            let mut entries = std::mem::take(table).into_iter();
            move || entries.by_ref().take(size).collect()
        }
        let (mut lines, mut steps, mut accesses) =
            (parts(&mut trace.lines, 250), parts(&mut trace.steps, 500), parts(&mut trace.accesses, 250));
        let (mut requests, mut checkpoints) =
            (parts(&mut trace.requests, 20), parts(&mut trace.checkpoints, 4));
        let next = move || Self {
            lines: lines(),
            steps: steps(),
            accesses: accesses(),
            requests: requests(),
            checkpoints: checkpoints(),
        };
        std::iter::repeat_with(next).take_while(|part| {
            part.lines.len()
                + part.steps.len()
                + part.accesses.len()
                + part.requests.len()
                + part.checkpoints.len()
                > 0
        })
    }

    /// Adds the next part.
    pub fn append(&mut self, next: Self) {
        self.lines.extend(next.lines);
        self.steps.extend(next.steps);
        self.accesses.extend(next.accesses);
        self.requests.extend(next.requests);
        self.checkpoints.extend(next.checkpoints);
    }

    /// Gives a trace back all that was taken from it.
    pub fn restore(self, trace: &mut Trace) {
        (trace.lines, trace.steps, trace.accesses) = (self.lines, self.steps, self.accesses);
        (trace.requests, trace.checkpoints) = (self.requests, self.checkpoints);
    }
}
