//! Acts out what the pass did, in the order in which a replay shows it.

use rustc_hash::FxHashMap;

use super::Item;
use super::convention::assume_saves;
use super::script::{Script, write_scripts};
use super::temporaries::Temporary;
use crate::edit::{Editor, Spot};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::machine::{Scavenges, Subtarget};
use crate::mir::{Function, Inst, Object, Operand, Point, Register, Role, print};
use crate::scavenger::{Answer, Ask, Scavenger};
use crate::trace::{Event, Heading, Recorder, Trace};
use crate::{Direction, Pass, Switches};

/// Spill code may need a temporary, whose own spill code may need another.
const MOST_ROUNDS: u8 = 3;

/// `before` has its reserved and callee-saved registers, with its frame and base pointers if `knows_pointers`.
/// `entry` is the offset of SP on entry.
pub(crate) fn observe(
    before: &Function,
    mut after: Function,
    (subtarget, entry): (&Subtarget<'_>, i64),
    heading: Heading,
    knows_pointers: bool,
) -> crate::error::Result<Trace> {
    let result = print::function(&after);
    // The search that is run here is that of the elimination since LLVM 17. Another one's reasons are not known.
    let is_other_search = heading.pass == Pass::PostRaPseudos
        || subtarget.scavenges == Scavenges::InWalk && after.isa.machine.release() < 17;
    let scavenges = match subtarget.scavenges {
        _ if is_other_search => Scavenges::Never,
        _ if heading.pass == Pass::ScavengerTest => Scavenges::Afterwards,
        own => own,
    };
    let sp = subtarget
        .stack_pointer
        .and_then(|number| after.regs().find(&after.isa.machine.register_name(number)));
    (after.reserved, after.callee_saved) = (before.reserved.clone(), before.callee_saved.clone());
    after.set_by_unwinder.clone_from(&before.set_by_unwinder);
    after.share_virtuals_of(before);
    assume_saves(&mut after);
    let mut scripts = write_scripts(before, &mut after, sp, scavenges, knows_pointers);

    // A register that a target may have picked by rule counts as scavenged only if the search picks it too.
    if scripts.iter().flat_map(|script| &script.temporaries).any(|(value, _)| value.may_be_fixed) {
        let mut rehearsal = Player::new(before, &after, &scripts, heading.switches, scavenges);
        rehearsal.play();
        let mut unconfirmed = rehearsal.unconfirmed.into_iter();
        for (script, doubted) in scripts.iter_mut().zip(&mut unconfirmed) {
            let mut doubted = doubted.into_iter();
            script.temporaries.retain(|(value, _)| !(doubted.next() == Some(true) && value.may_be_fixed));
        }
    }
    let mut player = Player::new(before, &after, &scripts, heading.switches, scavenges);
    player.ed.recorder = Some(Recorder::new(&player.ed, heading, None));
    player.play();
    let recorder = player.ed.recorder.take().expect("attached above");
    let pointer =
        sp.zip(stack_pointer_offset(&after, subtarget, entry)).map(|(reg, offset)| ("SP", reg, offset));
    recorder.finish(&player.ed, pointer.as_slice(), Ok(result))
}

/// None if the frame's size and its objects do not settle it.
fn stack_pointer_offset(after: &Function, subtarget: &Subtarget<'_>, entry: i64) -> Option<i64> {
    let (frame, offset) = (&after.frame, entry - after.frame.size);
    let is_above = |object: &Object| object.removed || object.stack_id.is_none() && object.offset >= offset;
    (!subtarget.grows_up && !frame.info.get("stackSize").is_absent() && frame.objects().all(is_above))
        .then_some(offset)
}

struct Player<'a> {
    before: &'a Function,
    after: &'a Function,
    scripts: &'a [Script],
    switches: Switches,
    scavenges: Scavenges,
    ed: Editor,
    /// Each input object's place among the output's.
    objects: Vec<ObjectId>,
    /// By block and position, the items that are in the code by now.
    present: Vec<Vec<Option<InstId>>>,
    /// By block and position, the temporaries that an item names.
    named: Vec<FxHashMap<usize, Vec<usize>>>,
    /// By block, each temporary's virtual register, from when it is first written out until it is assigned.
    virtuals: Vec<Vec<Option<Register>>>,
    is_assigned: Vec<Vec<bool>>,
    unconfirmed: Vec<Vec<bool>>,
}

impl<'a> Player<'a> {
    /// Starts from the input's instructions, in the output's blocks and frame.
    fn new(
        before: &'a Function,
        after: &'a Function,
        scripts: &'a [Script],
        switches: Switches,
        scavenges: Scavenges,
    ) -> Self {
        let mut func = Function { code: after.code.emptied(), ..after.without_code() };
        let identity = |object: &Object| {
            if object.fixed { (None, object.offset, object.size) } else { (Some(object.number), 0, 0) }
        };
        let known: FxHashMap<_, _> = after
            .frame
            .ids()
            .filter(|&id| !after.frame[id].removed)
            .map(|id| (identity(&after.frame[id]), id))
            .collect();
        let counterpart = |object: &Object| {
            known
                .get(&identity(object))
                .copied()
                .unwrap_or_else(|| func.frame.add(Object { removed: true, ..object.clone() }))
        };
        let objects: Vec<ObjectId> = before.frame.objects().map(counterpart).collect();
        let mut present = Vec::new();
        for (block, script) in after.code.blocks().zip(scripts) {
            let place = |item: &Item| {
                let mut inst = before.code[item.old?].clone();
                let new = item.new.map(|id| &after.code[id]);
                for (at, operand) in inst.operands.iter_mut().enumerate() {
                    match operand {
                        Operand::Frame(object) => *object = objects[object.index()],
                        Operand::Block(_) => {
                            let renumbered = new
                                .and_then(|new| new.operands.get(at))
                                .filter(|new| matches!(new, Operand::Block(_)));
                            *operand = renumbered.cloned().unwrap_or(Operand::Block(block));
                        }
                        _ => {}
                    }
                }
                inst.bundle = new.map(|new| new.bundle.clone()).unwrap_or_default();
                Some(func.code.insert(Point::End(block), inst))
            };
            present.push(script.items.iter().map(place).collect());
        }
        let names = |script: &Script| {
            let mut named = FxHashMap::<usize, Vec<usize>>::default();
            for (index, (value, _)) in script.temporaries.iter().enumerate() {
                value
                    .readers
                    .iter()
                    .chain([&value.first_write])
                    .for_each(|&at| named.entry(at).or_default().push(index));
            }
            named
        };
        let flags: Vec<Vec<bool>> =
            scripts.iter().map(|script| vec![false; script.temporaries.len()]).collect();
        Self {
            before,
            after,
            scripts,
            switches,
            scavenges,
            ed: Editor::new(func),
            objects,
            present,
            named: scripts.iter().map(names).collect(),
            virtuals: scripts.iter().map(|script| vec![None; script.temporaries.len()]).collect(),
            is_assigned: flags.clone(),
            unconfirmed: flags,
        }
    }

    fn play(&mut self) {
        self.ed.step(Event::Layout, None);
        let inserted = self.after.code.blocks().map(|block| self.insert_frame_code(block)).sum();
        self.ed.step(Event::Prologue { inserted }, None);
        self.ed.step(Event::Walk, None);
        self.after.code.blocks().for_each(|block| self.walk(block));
        for block in self.after.code.blocks() {
            (1..=MOST_ROUNDS).for_each(|round| self.assign_all(block, round));
        }
    }

    fn script(&self, block: BlockId) -> &'a Script {
        &self.scripts[block.index()]
    }

    /// The output's instruction, with a virtual register for each temporary that has no real one yet.
    fn written_out(&mut self, block: BlockId, at: usize) -> Option<Inst> {
        let (script, b) = (self.script(block), block.index());
        let mut inst = self.after.code[script.items[at].new?].clone();
        for &index in self.named[b].get(&at).into_iter().flatten() {
            let (value, class) = &script.temporaries[index];
            if value.is_mixed || self.is_assigned[b][index] {
                continue;
            }
            let virt = *self.virtuals[b][index]
                .get_or_insert_with(|| self.ed.create_virtual(*class, purpose(script, value)));
            let writes = at == value.first_write || value.rewriters.contains(&at);
            for operand in inst.regs_mut().filter(|operand| operand.physical() == Some(value.reg)) {
                if if operand.reads() { at != value.first_write } else { writes } {
                    operand.reg = virt;
                }
            }
        }
        Some(inst)
    }

    /// Brings an item to its state in the output.
    fn reveal(&mut self, block: BlockId, at: usize) {
        let (role, b) = (self.script(block).items[at].role, block.index());
        match (self.present[b][at], self.written_out(block, at)) {
            (Some(id), Some(new)) => {
                self.ed.update(id, |inst| *inst = Inst { location: inst.location, role, ..new })
            }
            (Some(id), None) => {
                self.ed.remove(id);
                self.present[b][at] = None;
            }
            (None, Some(new)) => {
                let next = self.present[b][at..].iter().find_map(|&id| id);
                let spot = Spot::new(next.map_or(Point::End(block), Point::Before), role);
                let spot = spot.staged(new.stage).located(new.debug_location.clone());
                self.present[b][at] = Some(self.ed.insert(&spot, Inst { location: None, ..new }));
            }
            (None, None) => {}
        }
    }

    /// All that serves no frame index or call marker, and is no spill.
    fn insert_frame_code(&mut self, block: BlockId) -> usize {
        let is_due = |item: &Item| match item.old {
            Some(id) => !item.is_unchanged && self.before.code[id].is(crate::mir::Traits::RETURN),
            None => item.owner.is_none() && !matches!(item.role, Role::Spill | Role::Restore),
        };
        let items = &self.script(block).items;
        let due: Vec<usize> = (0..items.len()).rev().filter(|&at| is_due(&items[at])).collect();
        due.iter().for_each(|&at| self.reveal(block, at));
        due.iter().filter(|&&at| items[at].old.is_none()).count()
    }

    fn walk(&mut self, block: BlockId) {
        let items = &self.script(block).items;
        let mut helpers = FxHashMap::<usize, Vec<usize>>::default();
        (0..items.len()).rev().for_each(|at| {
            items[at].owner.into_iter().for_each(|owner| helpers.entry(owner).or_default().push(at))
        });
        let mut wants = FxHashMap::<usize, Vec<usize>>::default();
        for (index, (value, _)) in self.script(block).temporaries.iter().enumerate() {
            let owner = items[value.first_write].owner.filter(|_| self.scavenges == Scavenges::InWalk);
            owner.into_iter().for_each(|owner| wants.entry(owner).or_default().push(index));
        }
        let is_due = |item: &Item| {
            !item.is_unchanged
                && item.old.is_some_and(|id| !self.before.code[id].is(crate::mir::Traits::RETURN))
        };
        let due = (0..items.len()).filter(|&at| is_due(&items[at]));
        let mut due: FxHashMap<InstId, usize> =
            due.filter_map(|at| Some((self.present[block.index()][at]?, at))).collect();

        let mut scavenger = Scavenger::enter(&mut self.ed, self.switches, block, self.switches.walk);
        self.ed.step(Event::Enter { block, sp_adjust: 0 }, None);
        while let Some(id) = scavenger.ahead(&self.ed) {
            let Some(at) = due.remove(&id) else {
                scavenger.cross(&mut self.ed, id);
                continue;
            };
            let object = items[at].old.and_then(|old| self.before.code[old].frame_operands().next());
            let object = object.map(|(_, object)| self.objects[object.index()]);
            self.assign_in_walk(&mut scavenger, block, id, wants.remove(&at).unwrap_or_default());
            helpers.remove(&at).into_iter().flatten().chain([at]).for_each(|at| self.reveal(block, at));
            self.ed.step(Event::Changed { object }, Some(id));
        }
    }

    /// A target that asks during the walk does so before it writes any code, and marks each answer as taken.
    fn assign_in_walk(
        &mut self,
        scavenger: &mut Scavenger,
        block: BlockId,
        asker: InstId,
        mut due: Vec<usize>,
    ) {
        due.sort_by_key(|&index| self.script(block).temporaries[index].0.span());
        let mut held: Vec<&Temporary> = Vec::new();
        for index in due {
            let value = &self.script(block).temporaries[index].0;
            for over in held.extract_if(.., |other| other.span().1 < value.span().0) {
                scavenger.give_back(&mut self.ed, over.reg);
            }
            if held.iter().any(|other| other.reg == value.reg) {
                self.is_assigned[block.index()][index] = true;
                continue;
            }
            let (ask, answer) = self.question(block, index, asker);
            self.assign(scavenger, block, index, ask, Answer { can_be_searched: true, ..answer });
            if !scavenger.is_used(&self.ed, value.reg) {
                scavenger.claim(&mut self.ed, value.reg);
                held.push(value);
            }
        }
        held.into_iter().for_each(|value| scavenger.give_back(&mut self.ed, value.reg));
    }

    /// A temporary waits for a later round while spill code that names it is still to come.
    fn assign_all(&mut self, block: BlockId, round: u8) {
        let (script, b) = (self.script(block), block.index());
        let mut ending = FxHashMap::<InstId, Vec<usize>>::default();
        for (index, (value, _)) in
            script.temporaries.iter().enumerate().filter(|&(index, _)| !self.is_assigned[b][index])
        {
            let mentions: Vec<_> =
                value.readers.iter().chain([&value.first_write]).map(|&at| self.present[b][at]).collect();
            if round == MOST_ROUNDS || mentions.iter().all(Option::is_some) {
                let last = self.present[b][value.last_use()].or(self.present[b][value.first_write]);
                last.into_iter().for_each(|last| ending.entry(last).or_default().push(index));
            }
        }
        if ending.is_empty() {
            return;
        }
        let mut scavenger = Scavenger::enter(&mut self.ed, self.switches, block, Direction::Backward);
        self.ed.step(Event::Round { block, round, virtuals: ending.values().map(Vec::len).sum() }, None);
        while let Some(id) = scavenger.ahead(&self.ed) {
            let Some(mut due) = ending.remove(&id) else {
                scavenger.cross(&mut self.ed, id);
                continue;
            };
            let is_early = |index: &mut usize| script.temporaries[*index].0.readers.is_empty();
            for index in due.extract_if(.., is_early).collect::<Vec<_>>() {
                let (ask, answer) = self.question(block, index, id);
                self.assign(&mut scavenger, block, index, ask, answer);
            }
            while let Some(next) = scavenger.ahead(&self.ed) {
                scavenger.cross(&mut self.ed, next);
                if next == id {
                    break;
                }
            }
            for index in due {
                let (ask, answer) = self.question(block, index, id);
                self.assign(&mut scavenger, block, index, ask.past_asker(), answer);
            }
        }
    }

    fn question(&self, block: BlockId, index: usize, asker: InstId) -> (Ask, Answer) {
        let script = self.script(block);
        let (value, class) = &script.temporaries[index];
        let first_write = self.present[block.index()][value.first_write].unwrap_or(asker);
        let answer = Answer {
            reg: value.reg,
            is_spilled: value.detour.is_some(),
            can_be_searched: !value.is_mixed && self.scavenges == Scavenges::Afterwards,
        };
        (Ask::new(*class, asker, purpose(script, value)).starting_at(first_write), answer)
    }

    fn assign(&mut self, scavenger: &mut Scavenger, block: BlockId, index: usize, ask: Ask, answer: Answer) {
        let (value, b) = (&self.script(block).temporaries[index].0, block.index());
        // A target may put away a register that is free, for the lanes that are switched off. That is no loan.
        let is_needless = answer.can_be_searched && !scavenger.is_used(&self.ed, value.reg);
        let answer = Answer { is_spilled: answer.is_spilled && !is_needless, ..answer };
        self.unconfirmed[b][index] = !scavenger.witness(&mut self.ed, &ask, answer);
        if let Some(detour) = value.detour.filter(|_| !answer.is_spilled) {
            [detour.reload, detour.store].into_iter().for_each(|at| self.reveal(block, at));
        } else if let Some(detour) = value.detour {
            self.reveal(block, detour.store);
            let store = self.present[b][detour.store].expect("just revealed");
            let following = self.present[b][detour.reload..].iter().find_map(|&id| id);
            scavenger.witness_spill(&mut self.ed, detour.reg, detour.slot, store, following);
            self.reveal(block, detour.reload);
            scavenger.witness_restore(&mut self.ed, detour.reg, self.present[b][detour.reload]);
        }
        self.is_assigned[b][index] = true;
        let virt = self.virtuals[b][index];
        for id in value.readers.iter().chain([&value.first_write]).filter_map(|&at| self.present[b][at]) {
            self.ed.update(id, |inst| {
                inst.regs_mut()
                    .filter(|operand| Some(operand.reg) == virt)
                    .for_each(|operand| operand.reg = value.reg.into())
            });
        }
        scavenger.witness_assignment(&mut self.ed, &ask, value.reg, virt);
    }
}

fn purpose(script: &Script, value: &Temporary) -> &'static str {
    match script.items[value.first_write].role {
        Role::Prologue => "a value in the prologue",
        Role::Epilogue => "a value in the epilogue",
        Role::CallFrame => "the size of a call frame",
        _ if script.items[value.last_use()].old.is_some() => "a rewritten operand",
        _ => "a value in the inserted code",
    }
}
