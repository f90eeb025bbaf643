//! An inserted store: whose place it lands in, and what it is for.

use super::Kind;
use super::execute::Step;
use super::lanes::{Case, Mask};
use super::layout::Owner;
use super::listing::Draft;
use super::machine::Machine;
use super::state::{Purpose, Stored};
use super::value::{Node, Value};
use crate::Pass;
use crate::check::semantics::SlotPart;
use crate::ids::ObjectId;
use crate::mir::Stage;

impl Machine<'_> {
    /// Gives the address, if it is on the stack.
    pub(super) fn store(
        &mut self,
        address: Option<Value>,
        size: i64,
        value: Value,
        step: Step,
        spills: &dyn Fn(ObjectId) -> bool,
    ) -> Option<Value> {
        let id = step.id;
        self.descent.touch();
        if address == Some(Value::UNKNOWN) {
            self.state.is_murky = true;
            return None;
        }
        let shadow = self.abi.shadow_stack.map(|reg| self.on_entry(reg));
        let owner = match address {
            Some(address) if shadow.and_then(|top| address.distance_from(top)) == Some(0) => Owner::Save,
            // The other passes lay out no frame.
            Some(_) if self.pass != Pass::PrologEpilog => Owner::Added,
            Some(address) => self.layout.owner(address, size, &mut self.values),
            None => Owner::Outside,
        };
        let (stray, top) = (Draft::new(Kind::StrayStore).writer(id), self.stack_top());
        let is_probe = address.is_some_and(|address| self.is_probe(address, value, step));
        if let Some(bytes) = address.filter(|_| !is_probe).and_then(|address| self.exposure(address, top)) {
            self.report_exposed(id, "puts a value", bytes);
        }
        match owner {
            Owner::Input(_) if is_probe && !self.is_spill_of(owner, spills) => return None,
            _ if is_probe => {}
            Owner::Input(object) if !spills(object) => self.report(stray, |m| {
                format!(
                    "{} writes into `{}`, which belongs to the input.",
                    m.output.quote(id),
                    m.input.func.frame[object]
                )
            }),
            Owner::Outside => {
                self.report(stray, |m| {
                    format!("{} writes outside this function's frame.", m.output.quote(id))
                });
            }
            Owner::Padding
                if self.output.inst(id).stage != Stage::Setup
                    && address.is_some_and(|address| self.is_among_arguments(address)) =>
            {
                self.report(stray, |m| format!("{} writes where a call's arguments go.", m.output.quote(id)));
            }
            _ => {}
        }
        if let Some(object) = address.and_then(|address| self.layout.argument_area_at(address, size)) {
            let is_excused = self.abi.forgets_argument_area;
            // The CFI counts on that room too.
            self.history.has_false_call |= is_excused;
            let excuse = " A whole compile makes room for them first, but MIR does not record that it must.";
            self.report(if is_excused { stray.unverified() } else { stray }, |m| {
                format!(
                    "{} writes into `{}`, where the input keeps arguments that came in registers.{}",
                    m.output.quote(id),
                    m.input.func.frame[object],
                    if is_excused { excuse } else { "" }
                )
            });
        }
        let address = address?;
        let mut old = self.values.atom(Node::Initial(address));
        for at in self.state.overlapping(address, size) {
            let garbage = self.values.atom(Node::Garbage(id, u32::MAX));
            let stored = self.state.memory.get_mut(&at)?;
            let lost = std::mem::replace(&mut stored.value, garbage);
            old = if at == address && stored.size == size { lost } else { garbage };
            let kept = self.values.select(step.mask, value, old);
            self.note_destroyed(id, lost, kept);
        }
        let purpose = match owner {
            Owner::Input(_) => Purpose::Spill,
            _ if owner == Owner::Save || is_probe || self.is_frame_save(value, step) => Purpose::Save,
            _ => Purpose::Emergency,
        };
        let value = self.values.select(step.mask, value, old);
        if let Owner::Input(object) = owner {
            self.note_spill(object, address, value);
        }
        self.state.memory.insert(address, Stored { value, size, writer: id, purpose, outlived_mask: false });
        if purpose == Purpose::Emergency {
            self.history.emergency_stores.insert(id, step.mask);
            self.history.emergency_slots.insert(address);
        }
        Some(address)
    }

    fn is_spill_of(&self, owner: Owner, spills: &dyn Fn(ObjectId) -> bool) -> bool {
        matches!(owner, Owner::Input(object) if spills(object))
    }

    /// Whether a store only touches, or links, room that SP has just taken. That holds nothing yet.
    fn is_probe(&mut self, address: Value, value: Value, step: Step) -> bool {
        let is_filler = self.output.inst(step.id).regs().any(|operand| !operand.is_def() && !operand.reads());
        let is_link = self.abi.chain > 0 || self.abi.lent > 0;
        let is_empty = is_filler
            || value.as_constant().is_some()
            || is_link && self.layout.is_on_stack(value, &mut self.values);
        self.descent.has_moved && is_empty && !self.abi.grows_up && self.stack_top() == Some(address)
    }

    /// Remembers who is to blame if `stored` is not what the input saves at this address.
    fn note_spill(&mut self, object: ObjectId, address: Value, stored: Value) {
        let Some(offset) = self.layout.address(object).and_then(|start| address.distance_from(start)) else {
            return;
        };
        let key = |lane| (SlotPart { object, offset, lane }, Value::UNDEFINED);
        for (&(part, _), &want) in self.state.slots.range(key(0)..key(usize::MAX)) {
            let case = Case { lane: part.lane, active: true };
            let (want, have) = (self.values.at(want, case), self.values.at(stored, case));
            for piece in self.values.pieces(want) {
                match self.history.destroyed.get(&piece).filter(|_| want != have) {
                    Some(&id) => self.history.culprits.insert(piece, id),
                    None => self.history.culprits.remove(&piece),
                };
            }
        }
    }

    /// Whether a store is the prologue's, although the output does not list its slot as a save.
    fn is_frame_save(&mut self, value: Value, step: Step) -> bool {
        let Some(lanes) = &self.abi.lanes else {
            let unlisted = self.abi.preserved.iter().filter(|_| self.output.func.frame.saves.is_empty());
            let mut saved = self.abi.link.iter().chain(&self.abi.pointers).chain(unlisted);
            return self.output.inst(step.id).stage == Stage::Setup
                || self.descent.has_moved && saved.any(|&reg| self.on_entry(reg) == value);
        };
        let is_switch = |id| (lanes.is_prologue_switch)(&self.output.inst(id).opcode);
        let from_caller = match self.values.bare(self.values.at(value, Case::FIRST)) {
            Some(&Node::Entry(unit)) => Some(unit),
            _ => None,
        };
        let follows_switch = match step.mask {
            Mask::Active => false,
            // The prologue may go on from its first mask to all lanes, while the copy of EXEC waits.
            Mask::ALL if from_caller.is_some() => {
                self.state.cells.iter().filter_map(|cell| cell.writer).any(is_switch)
            }
            _ => self.last_writer(lanes.mask).is_some_and(is_switch),
        };
        // The input spills no reserved register, so only the prologue stores one.
        let is_reserved = from_caller
            .is_some_and(|unit| self.input.func.reserved.units().contains(unit) && !self.is_vector(unit));
        let value = self.values.at(value, Case::FIRST);
        follows_switch || is_reserved || self.abi.pointers.iter().any(|&reg| self.on_entry(reg) == value)
    }
}
