//! What the calling convention demands at calls and returns.

use super::lanes::Mask;
use super::listing::Draft;
use super::machine::Machine;
use super::pairing::Pairing;
use super::state::Stored;
use super::value::{Node, Value};
use super::{Kind, Side};
use crate::Pass;
use crate::ids::InstId;
use crate::regs::Reg;

impl Machine<'_> {
    /// How far SP is past the last thing that it has to protect, in bytes, and whether that is the
    /// frame. It is something else once the input has moved SP itself.
    fn stack_depth(&mut self, sp: Reg) -> Option<(i64, bool)> {
        let (want, have) = (self.get(Side::Input, sp), self.get(Side::Output, sp));
        let address = self.address_in(have);
        let (distance, is_frame) = match address.distance_from(self.layout.end()) {
            Some(distance) => (distance, true),
            None if want == self.on_entry(sp) => return None,
            None => (have.distance_from(want)? >> self.abi.scale, false),
        };
        Some((if self.abi.grows_up { distance } else { distance.checked_neg()? }, is_frame))
    }

    /// The input's SP is the end of the frame. Saying so lets it merge with a path that moves SP.
    pub(super) fn note_stack_level(&mut self) {
        let Some(sp) = self.abi.sp.filter(|_| self.pass == Pass::PrologEpilog) else { return };
        if let Some((depth @ 0.., true)) = self.stack_depth(sp) {
            let back = if self.abi.grows_up { -depth } else { depth };
            let level = self.get(Side::Output, sp).plus(back << self.abi.scale);
            self.set(Side::Input, sp, level, Mask::ALL);
        }
    }

    pub(super) fn check_call(&mut self, id: InstId) {
        self.check_mask(id);
        let Some(sp) = self.abi.sp.filter(|_| self.pass == Pass::PrologEpilog) else { return };
        let draft = Draft::new(Kind::StackPointer).register(sp).writer(self.last_writer(sp)).reader(id);
        let Some((depth, is_frame)) = self.stack_depth(sp) else {
            // From its value on entry SP never gets lost, unless an inserted instruction spoils it.
            let is_plain = !self.input.func.frame.has_variable_sized;
            return self.report(if is_plain { draft } else { draft.unverified() }, |m| {
                format!(
                    "At {}, `{}` is at no known distance from the frame.",
                    m.output.quote(id),
                    m.output.name(sp)
                )
            });
        };
        let has_room = is_frame && !self.input.func.frame.has_variable_sized;
        let room = if has_room { self.layout.room_for_arguments() } else { 0 };
        let needed = if self.abi.pushes_arguments { (self.state.arguments - room).max(0) } else { 0 };
        if depth < needed {
            self.report(draft, |m| {
                format!(
                    "At {}, `{}` stops {} bytes short, so the call can overwrite this function's stack.",
                    m.output.quote(id),
                    m.output.name(sp),
                    needed.saturating_sub(depth)
                )
            });
        }
        self.forget_unprotected(id, sp);
    }

    pub(super) fn is_among_arguments(&mut self, address: Value) -> bool {
        let Some(sp) = self.abi.sp.filter(|_| self.abi.pushes_arguments) else { return false };
        let start = self.get(Side::Output, sp);
        address.distance_from(start).is_some_and(|distance| (0..self.state.arguments).contains(&distance))
    }

    /// The callee may use all that lies beyond SP, what the caller lends it, and its arguments.
    fn forget_unprotected(&mut self, id: InstId, sp: Reg) {
        let pointer = self.get(Side::Output, sp);
        let limit = self
            .address_in(pointer)
            .plus(self.abi.lent + if self.abi.grows_up { 0 } else { self.state.arguments });
        let garbage = self.values.atom(Node::Garbage(id, 0));
        let end = |offset| Value { offset, ..limit };
        let beyond = if self.abi.grows_up { limit..end(i64::MAX) } else { end(i64::MIN)..limit };
        for (address, stored) in self.state.stored_in(beyond).collect::<Vec<_>>() {
            self.state.memory.insert(address, Stored { value: garbage, ..stored });
        }
    }

    fn check_mask(&mut self, id: InstId) {
        if let Some(lanes) = &self.abi.lanes {
            self.check_read(id, lanes.mask);
        }
    }

    pub(super) fn check_return(&mut self, id: InstId, pairing: &Pairing) {
        if self.pass != Pass::PrologEpilog || self.abi.is_kernel || self.never_returns {
            return;
        }
        self.check_mask(id);
        let func = self.input.func;
        let results = pairing.operands.iter().filter(|(operand, _)| operand.reads()).map(|&(_, reg)| reg);
        let results = self.regs.units_of(results.filter(|&reg| Some(reg) != self.abi.sp));
        // What the user reserves is the user's to change, and so is what the function returns.
        let is_owed = |m: &Self, reg: Reg| {
            (!func.is_reserved(reg) || m.is_pointer(reg)) && !results.overlaps(m.regs.units(reg))
        };
        let pointers = self.abi.pointers.iter().filter(|&&reg| func.is_reserved(reg));
        let preserved = func.callee_saved.iter().filter(|_| !func.is_excused_from_saves);
        for &reg in self.abi.sp.iter().chain(pointers).chain(preserved) {
            let (entry, have) = (self.on_entry(reg), self.get(Side::Output, reg));
            if is_owed(self, reg) && !self.values.agree_where_active(entry, have) {
                self.report_not_preserved(id, reg, entry, have);
                // With SP astray every restore fails, and that is no news.
                if Some(reg) == self.abi.sp {
                    return;
                }
            }
        }
        self.check_inactive_lanes(id);
    }

    fn report_not_preserved(&mut self, id: InstId, reg: Reg, entry: Value, have: Value) {
        let is_sp = Some(reg) == self.abi.sp;
        let kind = if is_sp { Kind::StackPointer } else { Kind::NotPreserved };
        self.report(Draft::new(kind).register(reg).writer(self.last_writer(reg)).reader(id), |m| {
            let (name, exit) = (m.output.name(reg), m.output.quote(id));
            match have.distance_from(entry) {
                Some(distance) if is_sp => {
                    format!("At {exit}, `{name}` is off by {distance} from where the caller left it.")
                }
                _ => format!(
                    "The caller relies on `{name}`, but at {exit} it no longer has its value from entry."
                ),
            }
        });
    }

    /// A caller that runs on some lanes only keeps values in the others, in any vector register.
    fn check_inactive_lanes(&mut self, id: InstId) {
        let mut changed = Vec::new();
        for (cell, entry) in self.state.cells.iter().zip(&self.entry.cells) {
            let keeps = |value| {
                self.values.uniform(cell.have, Mask::Inactive) == self.values.uniform(value, Mask::Inactive)
            };
            if self.is_vector(cell.unit) && !keeps(cell.want) && !keeps(entry.have) {
                let written =
                    cell.writer.into_iter().flat_map(|writer| self.output.inst(writer).physical_regs());
                changed.extend(
                    written.map(|(reg, _)| reg).find(|&reg| self.regs.units(reg).contains(&cell.unit)),
                );
            }
        }
        changed.into_iter().for_each(|reg| self.report_inactive_lanes(id, reg));
    }
}
