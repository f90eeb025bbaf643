//! The ARM family. Of its three instruction sets, Thumb1 is modelled.

mod arithmetic;
mod constants;
mod elimination;
mod frame;
mod opcodes;
mod push_pop;
mod registers;
mod return_address;
mod saves;
mod size;
mod subtarget;

use smol_str::SmolStr;

use self::opcodes::always;
use self::push_pop::Pushes;
use self::registers::{BP, FP, LR, PC, SP, r};
use self::subtarget::Subtarget;
use super::{FrameUse, Lowering, Setup, StackRules, Target, setup};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::mir::yaml::Node;
use crate::mir::{Function, Inst, InstSet};
use crate::regs::Reg;
use crate::scavenger::Scavenger;
use crate::trace::{Role, SlotPlan};
use crate::{Direction, Pass, Switches};

pub(super) const TARGET: Target = Target {
    serves: |architecture| {
        architecture.starts_with("thumb")
            || architecture.starts_with("arm") && !architecture.starts_with("arm64")
    },
    presets: &[("thumbv6m-none-eabi", "")],
    isa: |_| InstSet { regs: &registers::FILE, traits: opcodes::traits },
    prepare,
};

const WORD: i64 = 4;
const STACK_ALIGN: i64 = 8;
/// Outgoing arguments of this size would take half of what SP reaches, so they get no room in the frame.
const LARGE_CALL_FRAME: i64 = 510;

struct Thumb1 {
    subtarget: Subtarget,
    forces_fp: bool,
    wants_realignment: bool,
    /// Whether r6 was kept from the allocator. A large call frame that nobody had measured is too late for that.
    reserved_bp: bool,
    minimises_size: bool,
    /// It neither returns nor unwinds, so its caller's registers are of no interest.
    never_comes_back: bool,
    has_tail_call: bool,
    reads_lr: bool,
    /// The function's own `liveins:`.
    arguments: Vec<Reg>,

    // What earlier phases decided.
    has_frame: bool,
    slots: SlotPlan,
    pushes: Pushes,
    restores_sp_from_fp: bool,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    let (subtarget, signature) = (Subtarget::new(setup)?, &setup.signature);
    setup.require_modelled(&["fastcc", "arm_aapcscc", "arm_aapcs_vfpcc"], |name| name == "use-soft-float")?;
    require_ordinary(func)?;
    let live_ins = func.header.get("liveins").items()?.iter();
    let mut target = Thumb1 {
        subtarget,
        forces_fp: setup.forces_frame_pointer(func),
        wants_realignment: setup.forces_realignment() || func.frame.max_align > STACK_ALIGN,
        reserved_bp: false,
        minimises_size: signature.has("minsize"),
        never_comes_back: signature.has("noreturn") && signature.has("nounwind") && !signature.has("uwtable"),
        has_tail_call: func.frame.info.get("hasTailCall").flag()?,
        reads_lr: func.frame.info.get("isReturnAddressTaken").flag()?,
        arguments: live_ins.map(|item| setup::register_in(func, item.get("reg"))).collect::<Result<_>>()?,
        has_frame: false,
        slots: SlotPlan { count: 0, estimate: 0, threshold: None },
        pushes: Pushes::default(),
        restores_sp_from_fp: false,
    };
    target.reserved_bp = target.has_bp(func);
    let keeps_fp = target.has_fp(func) || matches!(setup.frame_pointer_policy(), "non-leaf" | "reserved");
    func.reserve([SP], "as the stack pointer");
    func.reserve([PC], "as the program counter");
    func.reserve(keeps_fp.then_some(FP), "as the frame pointer");
    func.reserve(target.reserved_bp.then_some(BP), "as the base pointer");
    func.reserve(target.subtarget.reserves_r9.then_some(r(9)), "by the `reserve-r9` feature");
    Ok(Box::new(target))
}

fn require_ordinary(func: &mut Function) -> Result<()> {
    setup::require_stack_ids(func, &[])?;
    setup::set_callee_saved(func, registers::callee_saved())?;
    if func.callee_saved != registers::callee_saved() {
        let location = func.header.get("calleeSavedRegisters").location;
        return Err(Error::unsupported("a Thumb1 function with its own `calleeSavedRegisters`").at(location));
    }
    let unknown = func.target_info().entries().iter().find(|(key, _)| key != "isLRSpilled");
    unknown.map_or(Ok(()), |(key, value)| {
        Err(Error::unsupported(format_args!("`{key}` in Thumb1's machineFunctionInfo")).at(value.location))
    })
}

impl Lowering for Thumb1 {
    fn name(&self) -> SmolStr {
        if self.subtarget.has_movt { "thumbv8m.base" } else { "thumbv6m" }.into()
    }

    fn releases(&self, _: Pass, switches: Switches) -> Option<&'static str> {
        match (switches.walk, switches.scavenger) {
            _ if !switches.reserve_super_regs => None,
            (Direction::Backward, Direction::Backward) => Some("LLVM 22"),
            (Direction::Forward, Direction::Backward) => Some("LLVM 16"),
            (_, Direction::Forward) => None,
        }
    }

    fn stack(&self) -> StackRules {
        StackRules { grows_down: true, align: STACK_ALIGN, leaf_align: WORD, local_area: 0 }
    }

    fn realigns(&self, func: &Function) -> bool {
        self.is_realigned(func)
    }

    fn reserves_call_frame(&self, func: &Function) -> bool {
        func.frame.max_call_frame.unwrap_or(0) < LARGE_CALL_FRAME && !func.frame.has_variable_sized
    }

    fn lowers_call_frames_early(&self, func: &Function) -> bool {
        self.reserves_call_frame(func) || func.frame.has_variable_sized
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        self.add(ed, &Spot::above(ed, marker, Role::CallFrame), (SP, SP), -bytes)
    }

    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        let plan = self.plan(ed, modified)?;
        for _ in 0..plan.slots.count {
            let slot = ed.func.frame.create_spill_slot(WORD, WORD);
            ed.func.frame.emergency_slots.push(slot);
        }
        ed.func.set_target_info("isLRSpilled", Node::plain(plan.saved.contains(&LR)));
        (self.has_frame, self.slots) = (plan.has_frame, plan.slots);
        Ok(plan.saved)
    }

    fn spill_size(&self, _: Reg) -> i64 {
        WORD
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.pushes = self.push_saves(ed, block)?;
        ed.func.frame.saves.iter_mut().for_each(|save| save.restored = save.reg != LR);
        Ok(())
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.pop_saves(ed, block);
        Ok(())
    }

    /// They were made along with the choice of saves.
    fn reserve_slots(&mut self, _: &mut Editor) -> Result<SlotPlan> {
        Ok(self.slots)
    }

    fn keeps_slots_near_entry(&self, _: &Function) -> bool {
        false
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        i32::try_from(ed.frame.size)
            .map(drop)
            .map_err(|_| Error::unsupported("Thumb1 frames of 2 GiB or more"))
    }

    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_prologue(ed, block)
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_epilogue(ed, block)
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let fp = self.has_fp(func).then_some(("FP", FP, frame::fp_offset(func)));
        let bp = self.has_bp(func).then_some(("BP", BP, -func.frame.size));
        [("SP", SP, -func.frame.size)].into_iter().chain(fp).chain(bp).collect()
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        self.place_of(func, object)
    }

    fn eliminate(&self, ed: &mut Editor, _: &mut Scavenger, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let store = always(Inst::new("tSTRspi").kill(reg).frame(slot).imm(0)).memory(ed.frame.store_of(slot));
        Ok(ed.emit(&located_here(ed, spot), store))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        let load = always(Inst::new("tLDRspi").def(reg).frame(slot).imm(0)).memory(ed.frame.load_of(slot));
        Ok(ed.emit(&located_here(ed, spot), load))
    }
}

/// Spill code takes the debug location of the instruction below it.
fn located_here(func: &Function, spot: &Spot) -> Spot {
    let below = func.code.below(spot.at).next();
    spot.located(below.map(|id| func.code[id].debug_location.clone()).unwrap_or_default())
}
