//! Takes the machine through the whole function, again and again until its loops have settled.
//!
//! Only a loop's head keeps its state from one sweep to the next. Every sweep reports, and the last
//! one's findings are those that count.

use std::rc::Rc;

use super::listing::Draft;
use super::machine::{History, Machine};
use super::slots::LiveSlots;
use super::state::{Meeting, State};
use super::{Kind, Origin, Rule};
use crate::ids::{BlockId, InstId};
use crate::mir::Code;

/// Real functions take a few sweeps more than their loops are deep.
const MOST_SWEEPS: usize = 40;

/// A funclet has a prologue and a stack of its own.
fn is_funclet(code: &Code, block: BlockId) -> bool {
    code[block].has_attribute("ehfunclet-entry")
}

/// The reachable blocks, each before its successors unless a loop forbids it.
fn reverse_postorder(code: &Code) -> Vec<BlockId> {
    let mut seen = vec![false; code.blocks().count()];
    let (mut order, mut path) = (Vec::new(), vec![(code.entry(), 0)]);
    seen[0] = true;
    while let Some((block, next)) = path.pop() {
        let Some(&successor) = code[block].successors.get(next) else {
            order.push(block);
            continue;
        };
        path.push((block, next + 1));
        if !is_funclet(code, successor) && !std::mem::replace(&mut seen[successor.index()], true) {
            path.push((successor, 0));
        }
    }
    order.reverse();
    order
}

#[derive(Clone, Default)]
struct Progress {
    /// Its place in the order, if it is reachable.
    rank: Option<usize>,
    is_loop_head: bool,
    entry: Option<Rc<State>>,
    /// The ranks of the blocks that have reached it in this sweep, in order.
    arrivals: Vec<usize>,
    /// For each instruction of the output, the input's that it is or replaces.
    inputs: Vec<Option<InstId>>,
}

impl Machine<'_> {
    pub(super) fn run(&mut self) -> Vec<Vec<Origin>> {
        let code = &self.input.func.code;
        let order = reverse_postorder(code);
        let mut blocks = vec![Progress::default(); code.blocks().count()];
        for (rank, &block) in order.iter().enumerate() {
            blocks[block.index()].rank = Some(rank);
            for successor in &code[block].successors {
                let successor = &mut blocks[successor.index()];
                successor.is_loop_head |= successor.rank.is_some();
            }
        }
        let live = LiveSlots::new(self);
        if !(0..MOST_SWEEPS).any(|_| self.sweep(&order, &mut blocks, &live)) {
            self.is_lost = true;
            self.report(Draft::new(Kind::Unmatched), |_| "The values in its loops do not settle.".into());
        }
        self.sum_up_unwinding();
        self.is_reporting = false;
        code.blocks().zip(blocks).flat_map(|(block, progress)| self.origins(block, progress)).collect()
    }

    /// Whether every loop's head already allowed for all that reached it.
    fn sweep(&mut self, order: &[BlockId], blocks: &mut [Progress], live: &LiveSlots) -> bool {
        (self.findings, self.history, self.is_lost) = (Vec::new(), History::default(), false);
        self.skipped.clear();
        let (code, realigned) = (&self.input.func.code, self.layout.realigned);
        let mut is_settled = true;
        blocks.iter_mut().for_each(|progress| progress.arrivals.clear());
        self.arrive((0, code.entry()), blocks, Rc::new(self.entry.clone()));
        for &block in order {
            let here = &mut blocks[block.index()];
            let entry = if here.is_loop_head { here.entry.clone() } else { here.entry.take() };
            self.state = Rc::unwrap_or_clone(entry.expect("a predecessor comes earlier in the order"));
            here.inputs = self.run_block(block);
            if self.layout.realigned != realigned {
                // The objects are not where they were thought to be.
                blocks.iter_mut().for_each(|progress| progress.entry = None);
                return false;
            }
            live.forget_dead(self, block);
            let (rank, exit) = (here.rank, Rc::new(std::mem::take(&mut self.state)));
            let thrown = self.thrown.take().map(|state| Rc::new(self.unwound(state, &exit)));
            for &successor in &code[block].successors {
                if is_funclet(code, successor) {
                    self.skip(Rule::Values, "funclets, and blocks that only they lead to, are not followed");
                    continue;
                }
                let there = &mut blocks[successor.index()];
                let state =
                    thrown.as_ref().filter(|_| code[successor].has_attribute("landing-pad")).unwrap_or(&exit);
                there
                    .entry
                    .iter()
                    .for_each(|known| self.check_levels((block, successor), known.level, state.level));
                let is_ahead = there.rank > rank;
                is_settled &=
                    !self.arrive((rank.unwrap_or(0), successor), blocks, Rc::clone(state)) || is_ahead;
            }
        }
        is_settled
    }

    /// The state in a landing pad, from that just after the call.
    fn unwound(&mut self, thrown: State, exit: &State) -> State {
        self.state = thrown;
        self.note_stack_level();
        if self.state.unwind.pops_arguments {
            self.raise_sp(exit.level.shift.distance_from(self.state.level.shift).unwrap_or(0));
            self.state.unwind = Rc::clone(&exit.unwind);
            self.note_stack_level();
        }
        if self.state.level.shift != exit.level.shift {
            // From here on SP is somewhere past the frame, as if the input had moved it.
            (self.state.level.is_thrown, self.state.level.at_move) = (true, Some(exit.level.shift));
        }
        State { arguments: 0, ..std::mem::take(&mut self.state) }
    }

    /// Whether `state` changes what is known on entry to the block.
    fn arrive(&mut self, (from, block): (usize, BlockId), blocks: &mut [Progress], state: Rc<State>) -> bool {
        let progress = &mut blocks[block.index()];
        let (known, is_loop_head, last) =
            (progress.entry.take(), progress.is_loop_head, progress.arrivals.last().copied());
        let (earlier, is_repeated) =
            (known.clone().filter(|_| is_loop_head), is_loop_head || progress.arrivals.len() > 1);
        progress.arrivals.push(from);
        // A state has no name from a block that comes later in the order, since a loop's head keeps none of those.
        let is_one_sided =
            |owner: BlockId| !is_loop_head && owner != block && blocks[owner.index()].rank > last;
        let meeting = Meeting { block, is_repeated, is_one_sided: &is_one_sided };
        let state = match known {
            Some(known) => Rc::new(Rc::unwrap_or_clone(known).merged(&state, &meeting, &mut self.values)),
            None => state,
        };
        let is_news = is_loop_head && earlier.as_ref() != Some(&state);
        blocks[block.index()].entry = Some(state);
        is_news
    }

    fn origins(&mut self, block: BlockId, mut progress: Progress) -> Vec<Vec<Origin>> {
        if progress.rank.is_none() {
            self.state = self.entry.clone();
            progress.inputs = self.run_block(block);
        }
        let mut inputs = progress.inputs.into_iter();
        let mut origin = |&id: &InstId| {
            let input = inputs.next().flatten();
            Origin {
                text: self.output.text(id),
                input: input.map(|input| self.input.position(input)),
                is_emergency_store: input.is_none() && self.history.emergency_stores.contains_key(&id),
                unwind: self.history.unwinding.get(&id).map(|rules| rules.published(self.output.func)),
            }
        };
        self.groups.of(block).map(|part| self.output.block(part).iter().map(&mut origin).collect()).collect()
    }
}
