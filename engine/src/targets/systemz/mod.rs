//! SystemZ with the ELF ABI.

mod dialect;
mod elimination;
mod frame;
mod opcodes;
mod registers;
mod subtarget;

use std::cmp::Ordering;

use smol_str::SmolStr;

use self::opcodes::{Field, Form, SHORT};
use self::registers::{FP, RA, SP, is_general, r};
use self::subtarget::Subtarget;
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
use crate::mir::{Flags, Function, Inst, InstSet, Object, ObjectKind, Register, Save, Traits};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::SlotPlan;

pub(super) const TARGET: Target = Target {
    isa: |_, machine| Ok(InstSet { machine, is_lenient: false, regs: registers::file(machine)? }),
    prepare,
    dialect: &dialect::DIALECT,
};

const STACK_ALIGN: i64 = 8;
/// The bytes at the bottom of a frame that belong to the functions it calls.
const SAVE_AREA: i64 = 160;

struct SystemZ {
    subtarget: Subtarget,
    /// FP is a copy of SP from the end of the prologue, so both see the same offsets.
    has_fp: bool,
    is_variadic: bool,
    orders_objects: bool,
    probes: Option<Interval>,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    setup.require_modelled(&["fastcc", "coldcc"], |name| {
        lists(subtarget::ATTRIBUTES, name) || lists(probes::ATTRIBUTES, name)
    })?;
    setup::require_stack_ids(func, &[])?;
    if func.frame.save_point.is_some() {
        return Err(Error::undefined("SystemZ does not shrink-wrap"));
    }
    let target = SystemZ {
        subtarget: Subtarget::new(setup)?,
        has_fp: setup.forces_frame_pointer(func) || func.frame.has_variable_sized,
        is_variadic: setup.signature.variadic,
        orders_objects: setup.optimises_layout(),
        probes: Interval::read(|name| setup.signature.value(name), STACK_ALIGN)?,
    };
    setup::set_callee_saved(func, registers::callee_saved())?;
    if func.callee_saved != registers::callee_saved() {
        return Err(Error::unsupported("a `calleeSavedRegisters` list that is not the ELF ABI's"));
    }
    func.frame.limit_alignment(STACK_ALIGN);
    setup.set_exception_registers(func, [r(6), r(7)]);
    let file = func.regs();
    func.reserve([SP], "as the stack pointer");
    func.reserve(target.has_fp.then_some(FP), "as the frame pointer");
    func.reserve(["a0", "a1"].iter().filter_map(|name| file.find(name)), "as the thread pointer");
    func.reserve(file.find("fpc"), "as a status register");
    Ok(Box::new(target))
}

impl SystemZ {
    fn base(&self) -> Reg {
        if self.has_fp { FP } else { SP }
    }

    /// The operands that loading and storing a register share.
    fn transfer(ed: &mut Editor, spot: &Spot, start: Inst, slot: ObjectId) -> InstId {
        ed.emit(&frame::at_own_location(ed, spot), start.frame(slot).imm(0).read(Register::None))
    }
}

impl Reporting for SystemZ {
    fn name(&self) -> SmolStr {
        "s390x".into()
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let bottom = -func.frame.size - SAVE_AREA;
        [("SP", SP, bottom)].into_iter().chain(self.has_fp.then_some(("FP", FP, bottom))).collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        let code = &func.code;
        let has_landing_pad = code.blocks().any(|block| code[block].has_attribute("landing-pad"));
        let arguments = "MIR does not print how many registers the named arguments take. So all of `$r2d` to `$r6d` \
            are stored here, where a compile stores only those that can carry unnamed ones.";
        let unwinder = "Reading MIR does not list the landing pads. A compile does, and saves `$r6d` and `$r7d`, \
            which the unwinder overwrites.";
        let saves_both = [r(6), r(7)].iter().all(|&reg| func.frame.saves.iter().any(|save| save.reg == reg));
        let own =
            [self.is_variadic.then_some(arguments), (has_landing_pad && !saves_both).then_some(unwinder)];
        own.into_iter().flatten().map(String::from).chain(lost_layout::protector(func)).collect()
    }
}

impl CallFrames for SystemZ {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: true, align: STACK_ALIGN, leaf_align: STACK_ALIGN, local_area: 0 }
    }

    fn reserves_call_frame(&self, _: &Function) -> bool {
        true
    }

    fn marks_calls(&self) -> bool {
        false
    }

    fn move_sp_for_call(&self, _: &mut Editor, _: InstId, _: i64) -> Result<()> {
        Ok(())
    }
}

impl CalleeSaves for SystemZ {
    fn choose_saves(&mut self, ed: &mut Editor, mut saved: Vec<Reg>) -> Result<Vec<Reg>> {
        saved.extend(self.unnamed_arguments());
        let has_landing_pad = ed.code.blocks().any(|block| ed.code[block].has_attribute("landing-pad"));
        saved.extend([r(6), r(7)].into_iter().filter(|_| has_landing_pad && ed.frame.follows_compile));
        saved.extend(self.has_fp.then_some(FP));
        saved.extend(ed.frame.has_calls.then_some(RA));
        if saved.iter().filter(|&&reg| is_general(reg)).eq([&SP]) {
            return Err(Error::undefined("SP is not the only general register to save"));
        }
        // With SP among them, the LMG that restores the others also frees the frame.
        saved.extend(saved.iter().any(|&reg| is_general(reg)).then_some(SP));
        Ok(saved)
    }

    fn spill_size(&self, _: Reg) -> i64 {
        8
    }

    fn place_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        self.assign_homes(ed, regs)
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_saves(ed, block)
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_restores(ed, block)
    }
}

impl FrameLayout for SystemZ {
    fn realigns(&self, _: &Function) -> bool {
        false
    }

    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        let Subtarget { packs_stack, has_back_chain, is_soft_float, .. } = self.subtarget;
        if packs_stack && has_back_chain && !is_soft_float {
            return Err(Error::fatal("packed-stack + backchain + hard-float is unsupported."));
        }
        // An object at the bottom of the caller's save area keeps layout out of it.
        // A compile that took the frame's address has made it already.
        let is_it = |object: &Object| {
            object.fixed && (object.offset, object.size) == (self.back_chain_home() - SAVE_AREA, 8)
        };
        if (!packs_stack || has_back_chain) && !(ed.frame.follows_compile && ed.frame.objects().any(is_it)) {
            frame::create_word(ed, ObjectKind::Default, self.back_chain_home());
        }
        keep_argument_alive(ed);
        let arguments = ed.frame.objects().filter(|object| object.fixed && object.offset >= 0);
        let arguments_end = arguments.map(|object| object.offset + object.size).fold(0, i64::max);
        let estimate = layout::estimate_size(ed, self) + SAVE_AREA + arguments_end;
        if !SHORT.contains(estimate) {
            // One for each address of a memory-to-memory instruction.
            for _ in 0..2 {
                let slot = ed.frame_mut().create_spill_slot(8, 8);
                ed.frame_mut().emergency_slots.push(slot);
            }
        }
        Ok(SlotPlan { count: ed.frame.emergency_slots.len(), estimate, threshold: Some(SHORT.max + 1) })
    }

    fn keeps_slots_near_entry(&self, _: &Function) -> bool {
        false
    }

    /// The objects with most short displacements per byte go last, where SP is nearest.
    fn optimises_layout(&self) -> bool {
        self.orders_objects
    }

    fn order_objects(&self, func: &Function, objects: &mut [ObjectId]) {
        if !self.orders_objects {
            return;
        }
        let mut uses = vec![(0, 0); func.frame.ids().count()];
        for inst in func.code.all_insts().map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG)) {
            for (_, object) in inst.frame_operands() {
                let (field, (short, paired)) = (Form::of(&inst.opcode).field, &mut uses[object.index()]);
                *short += i128::from(field == Field::Short);
                *paired += i128::from(field == Field::Paired);
            }
        }
        // Densities, compared without dividing.
        let weighed = |id: ObjectId, other: ObjectId| {
            let ((short, paired), size) = (uses[id.index()], i128::from(func.frame[other].size));
            (short * size, paired * size)
        };
        objects.sort_by(|&a, &b| match (func.frame[a].size, func.frame[b].size) {
            (0, 0) => Ordering::Equal,
            (0, _) => Ordering::Greater,
            (_, 0) => Ordering::Less,
            _ => weighed(a, b).cmp(&weighed(b, a)),
        });
    }

    /// Layout counted the caller's save area. A function with objects or calls needs one of its own instead.
    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        if !ed.frame.has_calls && ed.frame.objects().all(|object| object.fixed) {
            ed.frame_mut().size = (ed.frame.size - SAVE_AREA).max(0);
        }
        Ok(())
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        let frame = &func.frame;
        let offset = frame[object].offset + frame.offset_adjustment + frame.size + SAVE_AREA;
        Place::new(object, Some(self.base()), offset)
    }
}

impl PrologueEpilogue for SystemZ {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_prologue(ed, block)
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_epilogue(ed, block)
    }
}

impl Elimination for SystemZ {
    fn eliminate(&self, ed: &mut Editor, _: &mut Scavenger, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let store = Inst::new(if is_general(reg) { "STG" } else { "STD" }).memory(ed.frame.store_of(slot));
        Ok(Self::transfer(ed, spot, store.kill(reg), slot))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let load = Inst::new(if is_general(reg) { "LG" } else { "LD" }).memory(ed.frame.load_of(slot));
        Ok(Self::transfer(ed, spot, load.def(reg), slot))
    }
}

impl CopyLowering for SystemZ {}

/// `$r6d` is both an argument and callee-saved. Unless it is restored, the caller still needs its value.
fn keep_argument_alive(ed: &mut Editor) {
    let argument = r(6);
    if !ed.code[ed.code.entry()].has_live_in(argument)
        || ed.frame.saves.iter().any(|save| save.reg == argument)
    {
        return;
    }
    let kills =
        |id: &InstId| ed.code[*id].physical_regs().any(|(reg, use_)| reg == argument && use_.is_kill());
    for id in ed.code.all_insts().filter(kills).collect::<Vec<_>>() {
        ed.update(id, |inst| {
            let uses = inst.regs_mut().filter(|operand| operand.physical() == Some(argument));
            uses.for_each(|operand| operand.flags -= Flags::KILL);
        });
    }
}
