//! Once the locals have their places, the stores that untag neighbouring ones become one run or one loop.

use smol_str::{SmolStr, format_smolstr};

use super::arithmetic::Addition;
use super::elimination::Preference;
use super::registers::{FLAGS, GPR64, SP};
use super::tagging::GRANULE;
use super::{AArch64, Unwinding};
use crate::edit::{Editor, Spot};
use crate::ids::{InstId, ObjectId};
use crate::liveness;
use crate::mir::{Flags, Function, Inst, Offset, Point, Register, Stage, Traits};
use crate::regs::Reg;
use crate::targets::lists;
use crate::trace::{Event, Reach, Role};

pub(super) const REACH: Reach = Reach::signed(9).scaled(GRANULE);
/// From this many bytes a loop is the shorter code.
const LOOP_BYTES: i64 = 176;
/// How many other instructions may stand among the stores.
const MOST_BETWEEN: usize = 10;
const HIDDEN_EFFECTS: &str = "BRK DMB DSB HINT IRG IRGstack ISB MRS MSR";
const TRANSIENT: &str =
    "COPY KILL IMPLICIT_DEF CFI_INSTRUCTION EH_LABEL LIFETIME_START LIFETIME_END FAKE_USE";

pub(super) fn is_loop(opcode: &str) -> bool {
    matches!(opcode, "STGloop" | "STZGloop")
}

fn is_tag_store(inst: &Inst) -> bool {
    is_loop(&inst.opcode) || lists("STGi STZGi ST2Gi STZ2Gi", &inst.opcode)
}

pub(super) fn object_of(inst: &Inst) -> Option<ObjectId> {
    Some(inst.frame_operands().next().filter(|_| is_tag_store(inst))?.1)
}

fn has_effects(inst: &Inst) -> bool {
    inst.is(Traits::LOAD | Traits::STORE | Traits::CALL | Traits::INLINE_ASM)
        || lists(HIDDEN_EFFECTS, &inst.opcode)
}

fn is_transient(inst: &Inst) -> bool {
    inst.is(Traits::DEBUG) || lists(TRANSIENT, &inst.opcode)
}

pub(super) fn stands_above(func: &Function, at: Point) -> bool {
    func.code.above(at).map(|id| &func.code[id]).find(|inst| !is_transient(inst)).is_some_and(is_tag_store)
}

/// A store that gives some bytes of the frame SP's own tag.
#[derive(Clone, Copy)]
struct Store {
    id: InstId,
    offset: i64,
    size: i64,
    zeroes: bool,
}

impl Store {
    fn of(func: &Function, id: InstId) -> Option<Self> {
        let inst = &func.code[id];
        let start = func.frame[object_of(inst)?].offset;
        let (offset, size) = if is_loop(&inst.opcode) {
            inst.regs().take(2).all(|result| result.is_dead()).then_some((start, inst.offset_at(2).ok()?))?
        } else {
            let size = if inst.opcode.contains('2') { 2 * GRANULE } else { GRANULE };
            (inst.operands[0].physical() == Some(SP))
                .then_some((start + GRANULE * inst.offset_at(2).ok()?, size))?
        };
        Some(Self { id, offset, size, zeroes: inst.opcode.starts_with("STZ") })
    }

    fn end(self) -> i64 {
        self.offset + self.size
    }
}

/// The stores from `first` on that nothing keeps apart.
fn gather(func: &Function, first: Store) -> Vec<Store> {
    let (mut stores, mut between) = (vec![first], 0);
    for id in func.code.below(func.code.after(first.id)) {
        let inst = &func.code[id];
        match Store::of(func, id) {
            _ if between == MOST_BETWEEN => break,
            Some(store) if store.zeroes == first.zeroes => stores.push(store),
            _ if inst.stage != Stage::Body || has_effects(inst) => break,
            _ => between += usize::from(!is_transient(inst)),
        }
    }
    stores
}

fn are_flags_live(func: &Function, at: Point) -> bool {
    let mut real = func.code.below(at).map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG));
    let verdict = real.find_map(|inst| {
        let named = inst.physical_regs().filter(|(reg, _)| *reg == FLAGS).map(|(_, operand)| operand.reads());
        named.chain(inst.masks().map(|_| false)).max()
    });
    verdict.unwrap_or_else(|| {
        liveness::live_out(func, func.code.block_at(at)).overlaps(func.regs().units(FLAGS))
    })
}

/// What an instruction adds to `reg` in place.
fn added_to(inst: &Inst, reg: Reg) -> Option<i64> {
    let sign = [("ADDXri", 1), ("SUBXri", -1)].into_iter().find(|(opcode, _)| inst.opcode == *opcode)?.1;
    let is_in_place = inst.operands.iter().take(2).all(|operand| operand.physical() == Some(reg));
    is_in_place.then_some(sign * (inst.offset_at(2).ok()? << (inst.offset_at(3).ok()? & 12)))
}

/// The code for the bytes of several stores.
struct Merged {
    spot: Spot,
    size: i64,
    /// `Z` if the bytes are zeroed too.
    zero: &'static str,
    memory: SmolStr,
}

impl AArch64 {
    pub(super) fn merge_tag_stores(&self, ed: &mut Editor) {
        for block in ed.code.blocks() {
            let mut at = ed.code.start(block);
            loop {
                let Some(first) = ed.code.below(at).find_map(|id| Store::of(ed, id)) else { break };
                let mut stores = gather(ed, first);
                at = ed.code.after(stores[stores.len() - 1].id);
                stores.sort_by_key(|store| store.offset);
                if !are_flags_live(ed, at) && stores.is_sorted_by(|lower, upper| lower.end() <= upper.offset)
                {
                    let mut runs = stores.chunk_by(|lower, upper| lower.end() == upper.offset).peekable();
                    while let Some(run) = runs.next() {
                        // No unwind rule can follow SP round a loop.
                        self.merge(
                            ed,
                            run,
                            at,
                            runs.peek().is_none() && self.unwinding != Unwinding::AtAnyPoint,
                        );
                    }
                }
            }
        }
    }

    fn merge(&self, ed: &mut Editor, run: &[Store], at: Point, may_move_base: bool) {
        let (first, size) = (run[0], run[run.len() - 1].end() - run[0].offset);
        let (base, start) = self.resolve(ed, first.offset, false, Preference::NearFp);
        let next = ed.code.below(at).next().filter(|_| may_move_base && size >= LOOP_BYTES);
        let rest = |id| Some((id, added_to(&ed.code[id], base)? - start.fixed - size));
        let update = next
            .and_then(rest)
            .filter(|(_, rest)| (-4095..=REACH.max - GRANULE).contains(rest) && rest % GRANULE == 0);
        if run.len() < 2 && update.is_none() {
            return;
        }
        let accesses: Vec<&str> = run.iter().map(|store| ed.code[store.id].memory.as_str()).collect();
        let merged = Merged {
            spot: Spot::new(at, Role::Expansion).located(ed.code[first.id].debug_location.clone()),
            size,
            zero: if first.zeroes { "Z" } else { "" },
            memory: if accesses.contains(&"") { SmolStr::default() } else { accesses.join(", ").into() },
        };
        if size < LOOP_BYTES {
            merged.write_out(ed, base, start.fixed);
        } else {
            merged.write_loop(ed, base, start, update);
        }
        let last = ed.code.above(at).next();
        run.iter().map(|store| store.id).chain(update.map(|(id, _)| id)).for_each(|id| ed.remove(id));
        ed.step(Event::Merge { count: run.len(), bytes: size }, last);
    }
}

impl Merged {
    fn write_out(&self, ed: &mut Editor, base: Reg, mut start: i64) {
        let mut address = Register::from(base);
        if ![start, start + self.size / 32 * 32].into_iter().all(|offset| REACH.contains(offset)) {
            address = ed.create_virtual(GPR64, "the address");
            Addition::new(address, base, std::mem::take(&mut start))
                .emit(ed, &self.spot.in_role(Role::Address));
        }
        let mut offsets: Vec<i64> = (start..start + self.size).step_by(32).collect();
        // A later pass may fold a move of SP into the store at the base itself.
        offsets.sort_by_key(|&offset| offset == 0);
        for offset in offsets {
            let two = if start + self.size - offset > GRANULE { "2" } else { "" };
            let store = Inst::new(format_smolstr!("ST{}{two}Gi", self.zero)).read(SP).read(address);
            ed.emit(&self.spot, store.imm(offset / GRANULE).memory(self.memory.clone()));
        }
    }

    /// `update` is an instruction that moves the base, with how much further it takes it than the loop does.
    fn write_loop(&self, ed: &mut Editor, base: Reg, start: Offset, update: Option<(InstId, i64)>) {
        let address = if update.is_some() { base.into() } else { ed.create_virtual(GPR64, "the address") };
        let count = ed.create_virtual(GPR64, "the bytes that are left");
        Addition::new(address, base, start).emit(ed, &self.spot.in_role(Role::Address));
        let (spot, rest) =
            update.map_or((self.spot.clone(), 0), |(id, rest)| (self.spot.staged(ed.code[id].stage), rest));
        let odd = if update.is_some() && start.fixed + self.size + rest != 0 { self.size % 32 } else { 0 };
        let writing = |opcode: SmolStr, result| {
            Inst::new(opcode).reg(result, Flags::DEF | Flags::EARLY_CLOBBER).memory(self.memory.clone())
        };
        let repeat = writing(format_smolstr!("ST{}Gloop_wback", self.zero), count)
            .reg(address, Flags::DEF | Flags::EARLY_CLOBBER);
        ed.emit(&spot, repeat.imm(self.size - odd).reg(address, Flags::TIED).implicit(FLAGS, Flags::DEF));
        if odd == 0 {
            Addition::new(address, address, rest).emit(ed, &spot);
        } else {
            let last = writing(format_smolstr!("ST{}GPostIndex", self.zero), address);
            ed.emit(&spot, last.read(address).reg(address, Flags::TIED).imm(rest / GRANULE + 1));
        }
    }
}
