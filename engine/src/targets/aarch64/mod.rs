//! AArch64 on ELF systems and on Darwin, for frames with no scalable part.

mod arithmetic;
mod base_register;
mod dialect;
mod elimination;
mod frame;
mod limits;
mod opcodes;
mod registers;
mod saves;
mod subtarget;

use smol_str::SmolStr;

use self::arithmetic::Addition;
use self::opcodes::UNSCALED;
use self::registers::{BP, FP, SP, ZERO, x};
use self::saves::SaveArea;
use self::subtarget::Subtarget;
use super::probes::{self, Interval};
use super::{Target, lists, setup};
use crate::Pass;
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, Lowering, PrologueEpilogue, Reporting, StackRules,
};
use crate::frame::{calls, lost_layout};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::mir::yaml::Node;
use crate::mir::{Function, Inst, InstSet, Save};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::{Role, SlotPlan};

pub(super) const TARGET: Target = Target {
    isa: |_, machine| Ok(InstSet { machine, is_lenient: false, regs: registers::file(machine)? }),
    prepare,
    dialect: &dialect::DIALECT,
};

const WORD: i64 = 8;
const STACK_ALIGN: i64 = 16;
/// What LLVM allows for spill slots when it judges, before register allocation, how far a local will be.
const SPILL_ALLOWANCE: i64 = 128;
const RED_ZONE_FLAG: &str = "-aarch64-redzone";
const ATTRIBUTES: &str = "sign-return-address sign-return-address-key branch-target-enforcement \
    guarded-control-stack fmv-features";

/// Where unwinders must be able to find the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unwinding {
    Never,
    AtCalls,
    AtAnyPoint,
}

/// When the return address is signed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Signing {
    Never,
    WhenSaved,
    Always,
}

struct AArch64 {
    subtarget: Subtarget,
    realigns: bool,
    has_fp: bool,
    has_bp: bool,
    /// With SVE, BP may be saved and reserved and then never set.
    reserves_bp: bool,
    /// False for a function with no saves and a few locals, whose prologue is simpler.
    has_frame: bool,
    allows_red_zone: bool,
    optimises_layout: bool,
    /// Set where llc cannot read the file back, so that the compile is the only reference.
    follows_compile: bool,
    /// Whether that compile keeps the locals as a block, if the code tells.
    has_local_block: Option<bool>,
    unwinding: Unwinding,
    signing: Signing,
    probes: Option<Interval>,
    area: SaveArea,
    slots: SlotPlan,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    let is_own =
        |name: &str| name == RED_ZONE_FLAG || lists(ATTRIBUTES, name) || lists(probes::ATTRIBUTES, name);
    setup.require_modelled(&["fastcc", "coldcc"], is_own)?;
    setup::require_stack_ids(func, &[])?;
    let subtarget = Subtarget::new(setup)?;
    setup::set_callee_saved(func, registers::callee_saved(subtarget.is_darwin))?;
    limits::require_modelled(func, &subtarget)?;
    let target = AArch64::new(setup, func, subtarget)?;

    setup.set_exception_registers(func, [x(0), x(1)]);
    let file = func.regs();
    func.reserve([SP], "as the stack pointer");
    func.reserve([ZERO], "as the constant zero");
    func.reserve(registers::STATUS.iter().filter_map(|name| file.find(name)), "as a status register");
    func.reserve(target.subtarget.user_reserved.iter().copied(), "by the platform or a `reserve-x` feature");
    func.reserve(target.reserves_bp.then_some(BP), "as the base pointer");
    let keeps_chain =
        target.subtarget.is_darwin || matches!(setup.frame_pointer_policy, "reserved" | "non-leaf");
    // llc fixes the reserved set as it reads a file, and only prologepilog revises it.
    let is_undecided = func.frame.max_call_frame.is_none() && setup.pass != Pass::PrologEpilog;
    func.reserve((target.has_fp || keeps_chain || is_undecided).then_some(FP), "as the frame pointer");
    Ok(Box::new(target))
}

impl AArch64 {
    fn new(setup: &Setup<'_>, func: &Function, subtarget: Subtarget) -> Result<Self> {
        let (frame, signature) = (&func.frame, &setup.signature);
        let realigns = setup.forces_realignment() || frame.max_align > STACK_ALIGN;
        let is_patched = frame.info.get("hasStackMap").flag()? || frame.info.get("hasPatchPoint").flag()?;
        // Above big outgoing arguments, SP might not reach an emergency slot.
        let has_big_calls = calls::largest_frame(func)? > UNSCALED.max;
        let needs_fp =
            frame.has_variable_sized || frame.address_taken || realigns || is_patched || has_big_calls;
        let outgrows_fp = frame.info.get("localFrameSize").amount()? >= -UNSCALED.min;
        let has_bp = frame.has_variable_sized && (realigns || outgrows_fp);
        // Until layout shows that there is no scalable part, LLVM plans for a base pointer to get past one.
        let expects_scalable = frame.has_variable_sized && func.target_info().get("stackSizeZPR").is_absent();
        let unknown =
            || Error::unsupported("variable-sized objects, with features that may or may not imply SVE");
        let reserves_bp = has_bp || expects_scalable && subtarget.has_sve.ok_or_else(unknown)?;
        let allows_red_zone =
            setup.run_line.switch(RED_ZONE_FLAG) == Some(true) && !signature.has("noredzone");
        if allows_red_zone && subtarget.lacks_neon {
            return Err(Error::unsupported("the red zone without NEON"));
        }
        let probes =
            Interval::read(|name| signature.value(name).or(setup.ir.module_flag(name)), STACK_ALIGN)?;
        if probes.is_some() && (frame.has_variable_sized || frame.max_align > STACK_ALIGN) {
            return Err(Error::unsupported("`probe-stack` in a realigned or variable-sized frame"));
        }
        let follows_compile = lost_layout::has_oversized_access(func);
        Ok(Self {
            follows_compile,
            has_local_block: follows_compile.then(|| base_register::is_present(func)).flatten(),
            probes,
            subtarget,
            realigns,
            has_fp: needs_fp || setup.forces_frame_pointer(func),
            has_bp,
            reserves_bp,
            has_frame: func.target_info().get("hasStackFrame").flag()?,
            allows_red_zone,
            optimises_layout: setup.optimises_layout(),
            unwinding: match signature.value("uwtable") {
                Some("" | "async") if !signature.has("minsize") => Unwinding::AtAnyPoint,
                _ if setup.needs_cfi() => Unwinding::AtCalls,
                _ => Unwinding::Never,
            },
            signing: match signature.value("sign-return-address") {
                Some("all") => Signing::Always,
                Some("non-leaf") => Signing::WhenSaved,
                _ => Signing::Never,
            },
            area: SaveArea::default(),
            slots: SlotPlan { count: 0, estimate: 0, threshold: None },
        })
    }
}

impl Reporting for AArch64 {
    fn name(&self) -> SmolStr {
        "aarch64".into()
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let bottom = self.red_zone(func).unwrap_or(0) - func.frame.size;
        let fp = self.has_fp.then_some(("FP", FP, self.area.record - self.area.size));
        [("SP", SP, bottom)].into_iter().chain(fp).chain(self.has_bp.then_some(("BP", BP, bottom))).collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        let frame = &func.frame;
        let early_slots = frame.emergency_slots.iter().filter(|_| self.keeps_slots_near_entry(func));
        let above = early_slots.map(|&slot| -frame[slot].offset).fold(self.area.size, i64::max);
        let may_be_far = frame.has_variable_sized || frame.size + SPILL_ALLOWANCE > opcodes::ADDITION.max;
        let may_have_block = may_be_far && self.has_local_block.is_none();
        let block = || lost_layout::local_block(func, above).filter(|_| may_have_block);
        lost_layout::protector(func).or_else(block).into_iter().collect()
    }
}

impl CallFrames for AArch64 {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: true, align: STACK_ALIGN, leaf_align: STACK_ALIGN, local_area: 0 }
    }

    fn reserves_call_frame(&self, func: &Function) -> bool {
        !func.frame.has_variable_sized
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        if bytes.abs() >= 1 << 24 {
            return Err(Error::undefined("a call's arguments take under 16 MiB").at(ed.code[marker].location));
        }
        Addition::of_sp(-bytes).emit(ed, &Spot::above(ed, marker, Role::CallFrame));
        Ok(())
    }
}

impl CalleeSaves for AArch64 {
    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        Ok(self.plan_saves(ed, &modified))
    }

    fn spill_size(&self, _: Reg) -> i64 {
        WORD
    }

    fn place_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        self.group_saves(ed, regs)
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_saves(ed, block);
        Ok(())
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_restores(ed, block);
        Ok(())
    }
}

impl FrameLayout for AArch64 {
    fn realigns(&self, _: &Function) -> bool {
        self.realigns
    }

    fn reserve_slots(&mut self, _: &mut Editor) -> Result<SlotPlan> {
        Ok(self.slots)
    }

    fn keeps_slots_near_entry(&self, _: &Function) -> bool {
        self.has_fp && !self.realigns
    }

    fn fills_gaps(&self) -> bool {
        self.optimises_layout
    }

    fn keeps_local_block(&self) -> bool {
        self.has_local_block == Some(true)
    }

    fn order_objects(&self, func: &Function, objects: &mut [ObjectId]) {
        if self.follows_compile {
            lost_layout::rebuild_order(func, objects);
        }
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        if ed.frame.size >= limits::LARGEST_FRAME {
            return Err(Error::unsupported("a frame of 8 GiB or more on AArch64"));
        }
        let in_red_zone = !self.has_frame && self.red_zone(ed).is_some_and(|bytes| bytes > 0);
        ed.set_target_info("hasRedZone", Node::plain(in_red_zone));
        ["stackSizeZPR", "stackSizePPR"].iter().for_each(|key| ed.set_target_info(key, Node::plain(0)));
        if self.has_frame {
            ed.set_target_info("hasStackFrame", Node::plain(true));
        }
        Ok(())
    }

    /// A debugger's offsets have no limit.
    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        self.place_of(func, object, i64::MIN)
    }
}

impl PrologueEpilogue for AArch64 {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_prologue(ed, block)
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.emit_epilogue(ed, block)
    }

    fn before_walk(&mut self, ed: &mut Editor) -> Result<()> {
        if self.signing == Signing::Always {
            frame::sign_everywhere(ed);
        }
        Ok(())
    }
}

impl Elimination for AArch64 {
    fn eliminate(&self, ed: &mut Editor, _: &mut Scavenger, site: FrameUse) -> Result<()> {
        self.rewrite(ed, site)
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        Ok(ed.emit(spot, Inst::new("STRXui").kill(reg).frame(slot).imm(0).memory(ed.frame.store_of(slot))))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        Ok(ed.emit(spot, Inst::new("LDRXui").def(reg).frame(slot).imm(0).memory(ed.frame.load_of(slot))))
    }
}

impl CopyLowering for AArch64 {}
