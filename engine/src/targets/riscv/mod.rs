//! RISC-V: RV32 and RV64, with integer, floating-point and vector registers.

mod arithmetic;
mod bulk;
mod dialect;
mod elimination;
mod frame;
mod opcodes;
mod probing;
mod registers;
mod scaling;
mod segments;
mod shadow_stack;
mod subtarget;
mod vector;

use smol_str::SmolStr;

use self::bulk::{Bulk, Means};
use self::registers::{BP, FP, RA, SP, ZERO, x};
use self::subtarget::{Has, Subtarget};
use self::vector::Group;
use super::local_block::{self, Addresses};
use super::probes::{self, Interval};
use super::{Target, lists, setup};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, Lowering, PrologueEpilogue, Reporting, StackRules,
};
use crate::frame::{layout, lost_layout};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::mir::{Flags, Function, Inst, InstSet, Operand, Save, Stage, Traits, align_to};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::{Role, SlotPlan};

pub(super) const TARGET: Target = Target {
    isa: |setup, machine| {
        Ok(InstSet {
            machine,
            is_lenient: false,
            regs: registers::file(machine, setup.architecture() == "riscv64")?,
        })
    },
    prepare,
    dialect: &dialect::DIALECT,
};

/// Half of what an immediate reaches, because the estimate can fall short.
const SLOT_THRESHOLD: i64 = 1024;
/// From this many bytes of code a branch may need a register to reach its target, and so a slot.
const FAR_BRANCH_SIZE: usize = 1 << 19;
const LARGEST_INSTRUCTION: usize = 44;
/// The most that LLVM adds for saves and spills when it guesses whether a local will be out of reach.
const SPILL_ALLOWANCE: i64 = 512;
const MOST_SAVES: i64 = 200;

struct RiscV {
    subtarget: Subtarget,
    forces_fp: bool,
    forces_realignment: bool,
    needs_cfi: bool,
    /// The bytes at the top of the frame where unnamed register arguments are stored. FP points below them.
    varargs_size: i64,
    /// How registers may be saved in bulk, and once the saves are chosen, how they are.
    bulk_means: Option<Means>,
    bulk: Option<Bulk>,
    probes: Option<Interval>,
    has_shadow_stack: bool,
    vector_align: i64,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    setup.require_modelled(&["fastcc", "coldcc", "preserve_mostcc", "riscv_vector_cc"], |name| {
        ["interrupt", shadow_stack::ATTRIBUTE].contains(&name) || lists(probes::ATTRIBUTES, name)
    })?;
    let subtarget = Subtarget::new(setup, func.regs())?;
    setup::require_stack_ids(
        func,
        if subtarget.has.contains(Has::VECTOR) { &[vector::STACK_ID] } else { &[] },
    )?;
    let forces_fp = setup.forces_frame_pointer(func);
    let varargs_size = func.target_info().get("varArgsSaveSize").amount()?;
    let returns_plainly = !func.frame.info.get("hasTailCall").flag()? && !setup.signature.has("interrupt");
    let bulk_means = match subtarget.has {
        _ if varargs_size != 0 => None,
        // A push puts RA and FP in the wrong order for a chain of frames.
        has if has.contains(Has::PUSH_POP) && !forces_fp => Some(Means::PushPop),
        has => (has.contains(Has::SAVE_RESTORE) && returns_plainly).then_some(Means::Library),
    };
    let target = RiscV {
        probes: Interval::read(|name| setup.signature.value(name), subtarget.stack_align)?,
        has_shadow_stack: setup.signature.has(shadow_stack::ATTRIBUTE),
        vector_align: 1,
        subtarget,
        forces_fp,
        forces_realignment: setup.forces_realignment(),
        needs_cfi: setup.needs_cfi(),
        varargs_size,
        bulk_means,
        bulk: None,
    };
    setup::set_callee_saved(func, target.subtarget.callee_saved.clone())?;
    setup.set_exception_registers(func, [x(10), x(11)]);
    let file = func.regs();
    func.reserve([ZERO], "as the constant zero");
    func.reserve([SP], "as the stack pointer");
    func.reserve([x(3)], "as the global pointer");
    func.reserve([x(4)], "as the thread pointer");
    func.reserve(registers::STATUS.iter().filter_map(|name| file.find(name)), "as a status register");
    func.reserve(
        (subtarget::register_count(target.subtarget.has)..32).map(x),
        "because the E extension lacks it",
    );
    func.reserve(target.subtarget.user_reserved.iter().copied(), "by a `reserve-x` feature");
    func.reserve(target.has_fp(func).then_some(FP), "as the frame pointer");
    func.reserve(target.has_bp(func).then_some(BP), "as the base pointer");
    let may_be_far = !opcodes::IMMEDIATE.contains(func.frame.local_block_size() + SPILL_ALLOWANCE);
    let size = func.frame.local_block_size();
    local_block::guess(setup, func, may_be_far, |inst, addresses| {
        let ends = |position| [position + size + local_block::SPILL_ALLOWANCE, position - MOST_SAVES];
        reached_local(inst, addresses)
            .is_some_and(|at| !ends(at).into_iter().all(|end| opcodes::IMMEDIATE.contains(end)))
    })?;
    Ok(Box::new(target))
}

/// The place in the local block that a load or store reaches through a register.
fn reached_local(inst: &Inst, addresses: &Addresses) -> Option<i64> {
    opcodes::reach(&inst.opcode).filter(|_| inst.is(Traits::LOAD | Traits::STORE))?;
    Some(addresses.in_operand(inst.operands.get(1)?)? + inst.offset_at(2).ok()?)
}

impl RiscV {
    fn word(&self) -> opcodes::Transfer {
        opcodes::transfer(RA, self.subtarget.is_64_bit)
    }
}

impl Reporting for RiscV {
    fn name(&self) -> SmolStr {
        if self.subtarget.is_64_bit { "riscv64" } else { "riscv32" }.into()
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let fp = self.has_fp(func).then_some(("FP", FP, -self.varargs_size));
        let bp = self.has_bp(func).then_some(("BP", BP, -func.frame.size));
        [("SP", SP, -func.frame.size)].into_iter().chain(fp).chain(bp).collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        let frame = &func.frame;
        let early_slots = frame.emergency_slots.iter().filter(|_| self.keeps_slots_near_entry(func));
        let slots = early_slots.chain(frame.saves.iter().map(|save| &save.slot)).map(|&slot| &frame[slot]);
        let above = slots.chain(frame.objects().filter(|object| object.fixed));
        let depth = above.map(|object| -object.offset).fold(0, i64::max);
        let may_be_far = !opcodes::IMMEDIATE.contains(frame.size + SPILL_ALLOWANCE);
        let block = || lost_layout::local_block(func, depth).filter(|_| may_be_far);
        let probe = "MIR does not print that a variable-sized object is probed. A compile knows, and adds a probe \
            each time that it lowers SP.";
        let lacks_probe = self.probes.is_some() && frame.has_variable_sized && !frame.follows_compile;
        lost_layout::protector(func)
            .or_else(block)
            .into_iter()
            .chain(lacks_probe.then(|| probe.into()))
            .collect()
    }
}

impl CallFrames for RiscV {
    fn stack(&self) -> StackRules {
        let align = self.subtarget.stack_align;
        StackRules { grows_down: true, align, leaf_align: align, local_area: 0 }
    }

    /// With vectors LLVM assumes that the frame may have a part of unknown size.
    fn reserves_call_frame(&self, func: &Function) -> bool {
        !(func.frame.has_variable_sized || self.subtarget.has.contains(Has::VECTOR) && self.has_fp(func))
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        let spot = Spot::above(ed, marker, Role::CallFrame);
        match self.probes {
            Some(interval) if bytes >= interval.0 => {
                self.allocate(ed, &spot.located(SmolStr::default()), bytes, None)
            }
            _ => self.move_sp(ed, &spot, -bytes),
        }
    }
}

impl CalleeSaves for RiscV {
    fn choose_saves(&mut self, ed: &mut Editor, mut saved: Vec<Reg>) -> Result<Vec<Reg>> {
        saved.retain(|&reg| Group::of(ed.regs(), reg).is_none());
        saved.extend(vector::choose_saves(ed));
        saved.extend([RA, FP].into_iter().filter(|_| self.has_fp(ed)));
        saved.extend(self.has_bp(ed).then_some(BP));
        // No push ends at s10.
        saved.extend((self.bulk_means == Some(Means::PushPop) && saved.contains(&x(26))).then_some(x(27)));
        saved.retain(|reg| !self.subtarget.user_reserved.contains(reg));
        Ok(saved)
    }

    fn spill_size(&self, reg: Reg) -> i64 {
        opcodes::transfer(reg, self.subtarget.is_64_bit).size
    }

    fn place_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        self.assign_slots(ed, regs)
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = Spot::new(ed.code.start(block), Role::Prologue).staged(Stage::Setup);
        if let Some(bulk) = self.bulk {
            bulk.save(ed, &spot);
        }
        for save in [bulk::split_saves(ed).1, vector::saves(ed)].concat() {
            let id = self.store(ed, &spot, save.reg, save.slot)?;
            if ed.code[block].has_live_in(save.reg) {
                ed.update(id, |inst| inst.regs_mut().for_each(|operand| operand.flags -= Flags::KILL));
            }
        }
        Ok(())
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let at = ed.code.before_terminators(block);
        let spot =
            Spot::new(at, Role::Epilogue).staged(Stage::Destroy).located(ed.code.debug_location_at(at));
        for save in [vector::saves(ed), bulk::split_saves(ed).1].concat() {
            self.load(ed, &spot, save.reg, save.slot)?;
        }
        if let Some(bulk) = self.bulk {
            bulk.restore(ed, &spot);
        }
        Ok(())
    }
}

impl FrameLayout for RiscV {
    fn realigns(&self, func: &Function) -> bool {
        self.forces_realignment || func.frame.max_align > self.subtarget.stack_align
    }

    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        if self.subtarget.has.contains(Has::VECTOR) {
            self.lay_out_vectors(ed);
        }
        let estimate = layout::estimate_size(ed, self);
        let for_vectors = if self.subtarget.has.contains(Has::VECTOR) { vector::slots_wanted(ed) } else { 0 };
        for _ in 0..for_vectors.max((estimate >= SLOT_THRESHOLD || has_far_branches(ed)?).into()) {
            let word = self.word().size;
            let slot = ed.frame_mut().create_spill_slot(word, word);
            ed.frame_mut().emergency_slots.push(slot);
        }
        Ok(SlotPlan {
            count: ed.frame.emergency_slots.len(),
            estimate,
            threshold: (for_vectors == 0).then_some(SLOT_THRESHOLD),
        })
    }

    fn keeps_slots_near_entry(&self, func: &Function) -> bool {
        self.has_fp(func) && !self.realigns(func)
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        ed.frame_mut().size = align_to(ed.frame.size, self.subtarget.stack_align);
        if ed.frame.scalable.size != 0 {
            ed.frame_mut().scalable.top = self.vectors_top(ed);
        }
        Ok(())
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        self.place_of(func, object)
    }

    fn length_register(&self) -> Option<(u16, i64)> {
        Some((vector::DWARF_VLENB, vector::REGISTER_BYTES))
    }
}

impl PrologueEpilogue for RiscV {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_prologue(ed, block)
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_epilogue(ed, block)
    }
}

impl Elimination for RiscV {
    fn eliminate(&self, ed: &mut Editor, _: &mut Scavenger, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        if let Some(group) = Group::of(ed.regs(), reg) {
            let memory = vector::resized(&ed.frame.store_of(slot), group);
            return Ok(ed.emit(spot, group.store().kill(reg).frame(slot).memory(memory)));
        }
        let opcode = opcodes::transfer(reg, self.subtarget.is_64_bit).store;
        Ok(ed.emit(spot, Inst::new(opcode).kill(reg).frame(slot).imm(0).memory(ed.frame.store_of(slot))))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        if let Some(group) = Group::of(ed.regs(), reg) {
            let memory = vector::resized(&ed.frame.load_of(slot), group);
            return Ok(ed.emit(spot, group.load().def(reg).frame(slot).memory(memory)));
        }
        let opcode = opcodes::transfer(reg, self.subtarget.is_64_bit).load;
        Ok(ed.emit(spot, Inst::new(opcode).def(reg).frame(slot).imm(0).memory(ed.frame.load_of(slot))))
    }
}

impl CopyLowering for RiscV {}

/// LLVM adds up the encoded sizes, which are not modelled. Bounds on them settle nearly every case.
fn has_far_branches(func: &Function) -> Result<bool> {
    let (mut least, mut most) = (0, 0);
    for inst in func.code.all_insts().map(|id| &func.code[id]) {
        // An instruction may be compressed to two bytes.
        let size = inst.opcode.size().map(|size| size as usize);
        least += size.map_or(0, |size| size.min(2));
        most += match inst.operands.first() {
            Some(Operand::Other(text)) if inst.is_inline_asm() && text.contains(".space") => FAR_BRANCH_SIZE,
            Some(Operand::Other(text)) if inst.is_inline_asm() => 4 * text.len(),
            _ if inst.is(Traits::DEBUG) => 0,
            _ if inst.is(Traits::TERMINATOR) => 24,
            _ => size.map_or(LARGEST_INSTRUCTION, |size| size.max(4)),
        };
    }
    if least < FAR_BRANCH_SIZE && most >= FAR_BRANCH_SIZE {
        return Err(Error::unsupported(
            "instruction sizes, which decide whether a function of about 512 KiB gets an emergency slot",
        ));
    }
    Ok(least >= FAR_BRANCH_SIZE)
}
