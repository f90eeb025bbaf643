//! The branches and loops that the pass adds inside one block of the input.

use super::execute::Step;
use super::lanes::Mask;
use super::listing::Draft;
use super::machine::Machine;
use super::state::Meeting;
use super::state::State;
use super::value::{Node, Value};
use super::{Kind, Side};
use crate::check::semantics::Effect;
use crate::ids::{BlockId, InstId};
use crate::machine::formula::Relation;
use crate::mir::Traits;
use crate::regs::UnitSet;

/// The output's instructions for one block of the input.
pub(super) struct Course {
    pub(super) insts: Vec<InstId>,
    /// Each added branch, and where it goes.
    jumps: Vec<(usize, usize)>,
    /// The states that have gone ahead by a branch, each with where it lands.
    ahead: Vec<(usize, State)>,
    /// The last instruction does not fall through.
    is_cut: bool,
}

impl Course {
    pub(super) fn new(machine: &Machine<'_>, block: BlockId) -> Self {
        let (mut insts, mut starts) = (Vec::new(), Vec::new());
        for part in machine.groups.of(block) {
            starts.push((part, insts.len()));
            insts.extend(machine.output.block(part));
        }
        let target = |(at, &id): (usize, &InstId)| {
            let inst = Some(machine.output.inst(id)).filter(|inst| inst.is(Traits::TERMINATOR))?;
            let to = inst.operands.iter().find_map(crate::mir::Operand::as_block)?;
            Some((at, starts.iter().find(|start| start.0 == to)?.1))
        };
        let last = starts.last().map_or(0, |start| start.1);
        let jumps = insts[..last].iter().enumerate().filter_map(target).collect();
        Self { insts, jumps, ahead: Vec::new(), is_cut: false }
    }

    /// Whether every way through the block passes here.
    pub(super) fn is_on_all_paths(&self) -> bool {
        self.ahead.is_empty()
    }

    fn target(&self, at: usize) -> Option<usize> {
        self.jumps.iter().find(|jump| jump.0 == at).map(|jump| jump.1)
    }

    /// The branch that closes the loop which starts here.
    fn loop_end(&self, head: usize) -> Option<usize> {
        self.jumps.iter().rfind(|&&(from, to)| to == head && from >= head).map(|jump| jump.0)
    }
}

/// A loop's test: it leaves for `to` when `difference` compares so with zero.
struct Exit {
    id: InstId,
    relation: Relation,
    difference: Value,
    to: usize,
    state: State,
}

impl Machine<'_> {
    /// Runs the loop or the added branch at `at`, if there is one, and says where to go on.
    pub(super) fn follow(&mut self, course: &mut Course, at: usize) -> Option<usize> {
        for (_, state) in course.ahead.extract_if(.., |(lands, _)| *lands <= at).collect::<Vec<_>>() {
            let name = BlockId::new(
                self.input.func.code.blocks().count() + course.insts.get(at).map_or(0, |id| id.index()),
            );
            let is_only = std::mem::take(&mut course.is_cut);
            let meeting = Meeting { block: name, is_repeated: true, is_one_sided: &|_| false };
            self.state = if is_only {
                state
            } else {
                std::mem::take(&mut self.state).merged(&state, &meeting, &mut self.values)
            };
        }
        if let Some(end) = course.loop_end(at) {
            let to = self.run_loop(course, at, end).unwrap_or_else(|| {
                self.lose_track(course.insts[end], "closes a loop that the checker cannot follow");
                end + 1
            });
            return Some(self.jump(course, end, to));
        }
        let (to, id) = (course.target(at)?, course.insts[at]);
        let Some((relation, difference)) = self.run_branch(id).filter(|_| to > at) else {
            self.lose_track(id, "is a branch that the checker cannot follow");
            return Some(at + 1);
        };
        // A loop that goes round an unknown number of times may as well go round never.
        let only_guards = course.loop_end(at + 1).is_some_and(|end| end + 1 == to);
        match difference.as_constant() {
            Some(known) if relation.holds(known) => return Some(self.jump(course, at, to)),
            None if !only_guards => {
                let onward = self.state.clone();
                if relation == Relation::Equal {
                    self.equate_sp(difference);
                }
                course.ahead.push((to, std::mem::replace(&mut self.state, onward)));
            }
            _ => {}
        }
        Some(at + 1)
    }

    /// Where SP is found equal to a rounded address, that is the better name for it.
    fn equate_sp(&mut self, difference: Value) {
        let Some((sp, top)) = self.sp().zip(self.stack_top()) else { return };
        for other in [self.values.add(top, difference), self.values.subtract(top, difference)] {
            if self.values.terms(other).len() == 1 && other.node != top.node {
                self.set(Side::Output, sp, other, Mask::ALL);
            }
        }
    }

    fn jump(&mut self, course: &mut Course, from: usize, to: usize) -> usize {
        let nearest =
            course.ahead.iter().map(|(lands, _)| *lands).filter(|&lands| lands > from).fold(to, usize::min);
        course.ahead.push((to, self.state.clone()));
        course.is_cut = true;
        nearest
    }

    fn run_branch(&mut self, id: InstId) -> Option<(Relation, Value)> {
        let effects = self.semantics.effects(self.output.view(id))?;
        let (relation, term) = effects.iter().find_map(|effect| {
            if let Effect::Branch(relation, term) = effect { Some((*relation, term)) } else { None }
        })?;
        let difference = self.evaluate(term, Step { side: Side::Output, id, mask: Mask::ALL });
        self.run_inserted(id, &|_| false, &UnitSet::default());
        Some((relation, difference))
    }

    /// Goes round once, as if the test never fired.
    fn go_round(&mut self, course: &Course, head: usize, end: usize) -> Option<Exit> {
        let mut exits = Vec::new();
        for at in head..=end {
            let id = course.insts[at];
            let Some(to) = course.target(at) else {
                self.run_added(id);
                continue;
            };
            let (relation, difference) = self.run_branch(id)?;
            let (relation, to) = if at == end { (relation.negated(), end + 1) } else { (relation, to) };
            if to <= end {
                return None;
            } else if !self.output.inst(id).is(Traits::BARRIER) {
                exits.push(Exit { id, relation, difference, to, state: self.state.clone() });
            }
        }
        exits.pop().filter(|_| exits.is_empty())
    }

    /// Two trips show what each one adds to every register, and that gives the state for the last.
    fn run_loop(&mut self, course: &Course, head: usize, end: usize) -> Option<usize> {
        let first = self.go_round(course, head, end)?;
        let once = self.state.clone();
        let second = self.go_round(course, head, end)?;
        let stride = second.difference.distance_from(first.difference).filter(|&stride| stride != 0)?;
        let more = match first.difference.as_constant() {
            Some(start) if first.relation.holds(start) => {
                self.state = first.state;
                return Some(first.to);
            }
            Some(start) => {
                let near = start.checked_div(stride)?.checked_neg()?;
                let ends = |&trips: &i64| {
                    trips > 0 && first.relation.holds(start.wrapping_add(trips.wrapping_mul(stride)))
                };
                let Some(trips) = [near, near.saturating_add(1)].into_iter().find(ends) else {
                    self.report(Draft::new(Kind::StackPointer).writer(first.id), |m| {
                        format!("The loop that {} should end never does: it starts {start} from its bound, and moves by {stride}.", m.output.quote(first.id))
                    });
                    self.abi
                        .sp
                        .into_iter()
                        .for_each(|sp| self.set(Side::Output, sp, Value::UNKNOWN, Mask::ALL));
                    return Some(first.to);
                };
                Value::constant(trips)
            }
            None if first.relation == Relation::Equal => return None,
            None => self.values.atom(Node::Trips(first.id)),
        };
        let twice = std::mem::replace(&mut self.state, once);
        let ends = |state: &State, reg| {
            self.regs.units(reg).iter().filter_map(|&unit| Some(state.cell(unit)?.have)).collect::<Vec<_>>()
        };
        let written = course.insts[head..=end].iter().flat_map(|&id| self.output.inst(id).physical_regs());
        let moved: Vec<_> = written
            .filter(|(_, operand)| operand.is_def())
            .map(|(reg, _)| (reg, ends(&self.state, reg), ends(&twice, reg)))
            .collect();
        for (reg, once, twice) in moved {
            let [once, twice] = [once, twice].map(|parts| self.values.compose(&parts));
            let gain = twice.distance_from(once).map(|gain| self.values.scale(more.plus(-1), gain));
            let value = gain.map(|gain| self.values.add(once, gain));
            let value = value.unwrap_or_else(|| self.values.atom(Node::Garbage(first.id, u32::MAX)));
            self.set(Side::Output, reg, value, Mask::ALL);
        }
        self.state = self.go_round(course, head, end)?.state;
        Some(first.to)
    }
}
