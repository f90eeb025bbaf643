//! The ARM family. Its three instruction sets share registers, base pointers and the choice of saves.
//! Thumb1 writes frame code of its own; ARM and Thumb2, the *wide* sets, differ only in detail.

mod bases;
mod dialect;
mod guards;
mod lost_state;
mod opcodes;
mod registers;
mod saves;
mod stack_ops;
mod subtarget;
mod thumb1;
mod wide;

use smol_str::SmolStr;

use self::guards::Guards;
use self::opcodes::{always, lists};
use self::registers::{BP, LR, PC, SP, r};
use self::saves::Plan;
use self::subtarget::{Level, Mode, Subtarget};
use self::thumb1::Thumb1;
use self::wide::Wide;
use super::{Target, local_block, setup};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, Lowering, PrologueEpilogue, Reporting, StackRules,
};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::mir::yaml::Node;
use crate::mir::{Function, Inst, InstSet, Save, Traits};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::SlotPlan;

pub(super) const TARGET: Target = Target {
    isa: |setup, machine| {
        // A subtarget that is not modelled is declined once the function is read.
        let mode = Subtarget::new(setup).map_or(Mode::Arm, |subtarget| subtarget.mode);
        Ok(InstSet {
            machine,
            is_lenient: false,
            regs: registers::file(machine, mode, setup.signature.has("minsize"))?,
        })
    },
    prepare,
    dialect: &dialect::DIALECT,
};

const WORD: i64 = 4;
const STACK_ALIGN: i64 = 8;

/// The instructions that build and use a frame, which differ between Thumb1 and the wide sets.
trait FrameCode {
    fn push_saves(&self, ed: &mut Editor, block: BlockId) -> Result<()>;

    fn pop_saves(&self, ed: &mut Editor, block: BlockId);

    /// Completes the prologue around the pushes.
    fn prologue(&self, ed: &mut Editor, block: BlockId) -> Result<()>;

    /// Completes an epilogue around the pops.
    fn epilogue(&self, ed: &mut Editor, block: BlockId) -> Result<()>;

    /// Emits code above `marker` that grows the stack by `bytes`, which may be negative.
    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()>;

    fn eliminate(&self, ed: &mut Editor, site: FrameUse) -> Result<()>;
}

struct Arm {
    subtarget: Subtarget,
    /// Whether r8 and up get a push of their own, so that r7 and LR stay side by side.
    splits_push: bool,
    guards: Guards,
    forces_fp: bool,
    wants_realignment: bool,
    /// Whether r6 was kept from the allocator. A large call frame that nobody had measured is too late for that.
    reserved_bp: bool,
    /// The size of the objects that the function had before register allocation.
    early_locals: i64,
    minimises_size: bool,
    /// It neither returns nor unwinds, so its caller's registers are of no interest.
    never_comes_back: bool,
    has_tail_call: bool,
    may_use_fast_selector: bool,
    reads_lr: bool,
    /// The function's own `liveins:`.
    arguments: Vec<Reg>,
    /// `llc -run-pass` has no answer, so only the compile's will do.
    is_unreadable: bool,
    follows_compile: bool,
    /// The bytes above the saves where register arguments are stored, as far as that is known.
    argument_area: i64,

    // What the choice of saves decided.
    plan: Plan,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    let (subtarget, signature) = (Subtarget::new(setup)?, &setup.signature);
    setup.require_modelled(&["fastcc", "coldcc", "arm_aapcscc", "arm_aapcs_vfpcc"], |name| match name {
        "interrupt" | "probe-stack" => true,
        "alignstack" => signature.value(name) == Some("8"),
        _ => lists(guards::ATTRIBUTES, name),
    })?;
    require_ordinary(func)?;
    let forces_fp = setup.forces_frame_pointer(func);
    let reserves_fp = forces_fp || matches!(setup.frame_pointer_policy, "non-leaf" | "reserved");
    let forces_realignment = setup.forces_realignment() || signature.has("alignstack");
    let (info, live_ins) = (&func.frame.info, func.header.get("liveins").items()?.iter());
    let mut target = Arm {
        splits_push: subtarget.mode == Mode::Thumb1 || subtarget.fp == r(7) && reserves_fp,
        may_use_fast_selector: subtarget.mode == Mode::Arm
            && subtarget.level >= Level::V6
            && setup.run_line.fast_selector.unwrap_or(signature.has("optnone") || !setup.optimises_layout())
            && setup.triple.contains("-linux"),
        guards: Guards::new(signature, &subtarget),
        subtarget,
        forces_fp,
        wants_realignment: forces_realignment || func.frame.max_align > STACK_ALIGN,
        reserved_bp: true,
        early_locals: info.get("localFrameSize").amount()?,
        minimises_size: signature.has("minsize"),
        never_comes_back: signature.has("noreturn") && signature.has("nounwind") && !signature.has("uwtable"),
        has_tail_call: info.get("hasTailCall").flag()?,
        reads_lr: info.get("isReturnAddressTaken").flag()?,
        arguments: live_ins.map(|item| setup::register_in(func, item.get("reg"))).collect::<Result<_>>()?,
        is_unreadable: lost_state::is_unreadable(func)?,
        follows_compile: false,
        argument_area: 0,
        plan: Plan::default(),
    };
    if target.guards.signs_leaves.is_some() && target.subtarget.chains_frames {
        return Err(Error::unsupported("a signed return address with `+aapcs-frame-chain`"));
    }
    if target.is_unreadable || func.frame.follows_compile {
        target.rebuild_lost_state(func);
    }
    let may_be_far = target.may_have_far_locals(func);
    local_block::guess(setup, func, may_be_far, |inst, addresses| {
        may_be_far && lost_state::goes_through(inst, addresses)
    })?;
    if signature.has("alignstack") {
        func.frame.max_align = func.frame.max_align.max(STACK_ALIGN);
    }
    target.reserved_bp = target.has_bp(func);
    let interrupt = signature.value("interrupt").filter(|_| !target.subtarget.is_m_profile);
    target.set_callee_saved(func, interrupt)?;

    setup.set_exception_registers(func, [r(0), r(1)]);
    let keeps_fp = reserves_fp || target.has_fp(func);
    func.reserve([SP], "as the stack pointer");
    func.reserve([PC], "as the program counter");
    func.reserve(keeps_fp.then_some(target.subtarget.fp), "as the frame pointer");
    func.reserve(target.reserved_bp.then_some(BP), "as the base pointer");
    func.reserve(target.subtarget.reserves_r9.then_some(r(9)), "by the `reserve-r9` feature");
    let has_static_base =
        setup.run_line.relocation_model.as_ref().is_some_and(|model| model.contains("rwpi"));
    func.reserve(has_static_base.then_some(r(9)), "as the base of static data");
    Ok(Box::new(target))
}

fn require_ordinary(func: &Function) -> Result<()> {
    setup::require_stack_ids(func, &[])?;
    let live_ins = func.code.blocks().flat_map(|block| &func.code[block].live_ins);
    let mut partial = live_ins.filter(|live_in| live_in.is_partial());
    if partial.any(|live_in| registers::is_pair(func.regs(), live_in.reg)) {
        return Err(Error::unsupported("a lane mask on a pair of core registers"));
    }
    let pops_arguments = |inst: &&Inst| {
        (inst.is(Traits::CALL_FRAME_DESTROY)
            || matches!(inst.opcode.as_str(), "TCRETURNdi" | "TCRETURNri" | "TCRETURNrinotr12"))
            && inst.offset_at(1).is_ok_and(|bytes| !matches!(bytes, -1 | 0 | 0xffff_ffff))
    };
    let popper = func.code.all_insts().map(|id| &func.code[id]).find(pops_arguments);
    popper
        .map_or(Ok(()), |inst| Err(Error::unsupported("a callee that pops its arguments").at(inst.location)))
}

impl Arm {
    fn set_callee_saved(&self, func: &mut Function, interrupt: Option<&str>) -> Result<()> {
        if interrupt.is_some() && self.splits_push {
            return Err(Error::unsupported("an interrupt handler that splits its push at r7"));
        }
        let by_convention = match interrupt {
            Some(kind) => registers::saved_by_handler(kind),
            None => registers::callee_saved(self.splits_push),
        };
        setup::set_callee_saved(func, by_convention.clone())?;
        if func.callee_saved == by_convention {
            return Ok(());
        }
        let location = func.header.get("calleeSavedRegisters").location;
        Err(Error::unsupported("an ARM function with its own `calleeSavedRegisters`").at(location))
    }

    fn is(&self, mode: Mode) -> bool {
        self.subtarget.mode == mode
    }

    fn code(&self) -> Box<dyn FrameCode + '_> {
        if self.is(Mode::Thumb1) { Box::new(Thumb1(self)) } else { Box::new(Wide(self)) }
    }
}

impl Reporting for Arm {
    fn name(&self) -> SmolStr {
        self.subtarget.mode.name().into()
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let fp = self.has_fp(func).then_some(("FP", self.subtarget.fp, self.fp_offset(func)));
        let bp = self.has_bp(func).then_some(("BP", BP, -func.frame.size));
        [("SP", SP, -func.frame.size)].into_iter().chain(fp).chain(bp).collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        self.lost_state(func)
    }
}

impl CallFrames for Arm {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: true, align: STACK_ALIGN, leaf_align: WORD, local_area: 0 }
    }

    fn reserves_call_frame(&self, func: &Function) -> bool {
        !self.moves_sp(func)
    }

    fn lowers_call_frames_early(&self, func: &Function) -> bool {
        !self.moves_sp(func) || func.frame.has_variable_sized
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        self.code().move_sp_for_call(ed, marker, bytes)
    }
}

impl CalleeSaves for Arm {
    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        let (saved, plan) = self.choose(ed, modified)?;
        for _ in 0..plan.slots.count {
            let slot = ed.frame_mut().create_spill_slot(WORD, WORD);
            ed.frame_mut().emergency_slots.push(slot);
        }
        ed.set_target_info("isLRSpilled", Node::plain(saved.contains(&LR)));
        ed.frame_mut().spare_save = plan.stand_in;
        self.plan = plan;
        Ok(saved)
    }

    fn spill_size(&self, reg: Reg) -> i64 {
        registers::size(reg)
    }

    fn place_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        let regs = self.with_guard_saves(ed, regs);
        crate::frame::saves::give_slots(ed, self, &regs)
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.code().push_saves(ed, block)
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.code().pop_saves(ed, block);
        Ok(())
    }
}

impl FrameLayout for Arm {
    fn realigns(&self, func: &Function) -> bool {
        self.is_realigned(func)
    }

    /// The slots were made along with the choice of saves. What remains is whether LR comes back.
    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        let needs_lr = |inst: &Inst| {
            inst.is(Traits::RETURN) && !matches!(inst.opcode.as_str(), "LDMIA_RET" | "t2LDMIA_RET")
        };
        let restored = !self.is(Mode::Thumb1) && ed.code.all_insts().any(|id| needs_lr(&ed.code[id]));
        ed.frame_mut()
            .saves
            .iter_mut()
            .filter(|save| save.reg == LR)
            .for_each(|save| save.restored = restored);
        Ok(self.plan.slots)
    }

    fn keeps_slots_near_entry(&self, func: &Function) -> bool {
        self.has_slots_near_fp(func)
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        if self.is_unreadable && self.order_of_locals(ed).is_some() {
            let what = "where a compile puts these locals, which MIR does not print, in a file that llc cannot read back";
            return Err(Error::unsupported(what));
        }
        i32::try_from(ed.frame.size).map(drop).map_err(|_| Error::unsupported("ARM frames of 2 GiB or more"))
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        self.place_of(func, object, 0)
    }
}

impl PrologueEpilogue for Arm {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        if self.has_fp(ed) {
            ed.frame_mut().offset_adjustment -= ed.frame.size + self.fp_offset(ed);
        }
        self.code().prologue(ed, block).map(|()| self.enter_guarded(ed, block))
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.code().epilogue(ed, block).map(|()| self.leave_guarded(ed, block))
    }
}

impl Elimination for Arm {
    fn eliminate(&self, ed: &mut Editor, _: &mut Scavenger, site: FrameUse) -> Result<()> {
        self.code().eliminate(ed, site)
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let store = Inst::new(opcodes::spill_pair(self.subtarget.mode).0).kill(reg).frame(slot).imm(0);
        let spot = if self.is(Mode::Arm) { spot.clone() } else { located_here(ed, spot) };
        Ok(ed.emit(&spot, always(store).memory(ed.frame.store_of(slot))))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let load = Inst::new(opcodes::spill_pair(self.subtarget.mode).1).def(reg).frame(slot).imm(0);
        Ok(ed.emit(&located_here(ed, spot), always(load).memory(ed.frame.load_of(slot))))
    }
}

impl CopyLowering for Arm {}

/// Spill code takes the debug location of the instruction below it.
fn located_here(func: &Function, spot: &Spot) -> Spot {
    let below = func.code.below(spot.at).next();
    spot.located(below.map(|id| func.code[id].debug_location.clone()).unwrap_or_default())
}
