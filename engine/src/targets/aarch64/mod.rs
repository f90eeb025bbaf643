//! AArch64 on ELF systems and on Darwin.

mod arithmetic;
mod dialect;
mod elimination;
mod frame;
mod limits;
mod opcodes;
mod probing;
mod registers;
mod return_address;
mod saves;
mod scalable;
mod subtarget;
mod tag_stores;
mod tagging;

use smol_str::SmolStr;

use self::elimination::Preference;
use self::opcodes::{Form, UNSCALED};
use self::registers::{BP, FP, Kind, SP, ZERO, x};
use self::return_address::Signing;
use self::saves::SaveArea;
use self::subtarget::Subtarget;
use self::tagging::Tags;
use super::local_block::{self, Addresses, SPILL_ALLOWANCE};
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
/// What LLVM allows for the saves when it judges, before register allocation, how far a local will be from FP.
const SAVE_ALLOWANCE: i64 = 320;
const ATTRIBUTES: &str = "sign-return-address sign-return-address-key branch-target-enforcement \
    guarded-control-stack fmv-features shadowcallstack sanitize_memtag";

/// Where unwinders must be able to find the caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unwinding {
    Never,
    AtCalls,
    AtAnyPoint,
}

struct AArch64 {
    subtarget: Subtarget,
    realigns: bool,
    has_fp: bool,
    /// Whether it needs BP even with no scalable objects.
    needs_bp: bool,
    /// With SVE, BP may be saved and reserved and then never set.
    reserves_bp: bool,
    /// False for a function with no saves and a few locals, whose prologue is simpler.
    has_frame: bool,
    allows_red_zone: bool,
    optimises_layout: bool,
    saves_pairs: bool,
    /// A compile would give it the SVE convention, and this run does not.
    has_lost_convention: bool,
    unwinding: Unwinding,
    signing: Signing,
    has_shadow_stack: bool,
    is_tagged: bool,
    /// A sanitizer's reports place each object from FP.
    locates_by_fp: bool,
    orders_tagged: bool,
    merges_tag_stores: bool,
    tags: Tags,
    probes: Option<Interval>,
    area: SaveArea,
    slots: SlotPlan,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    let is_own = |name: &str| lists(ATTRIBUTES, name) || lists(probes::ATTRIBUTES, name);
    setup.require_modelled(registers::CONVENTIONS, is_own)?;
    setup::require_stack_ids(func, &scalable::STACK_IDS)?;
    let subtarget = Subtarget::new(setup)?;
    // Where llc cannot read the file back, the compile is the only reference.
    let is_unreadable = lost_layout::has_oversized_access(func);
    func.frame.follows_compile |= is_unreadable;
    let convention = convention(setup, func.frame.follows_compile);
    if subtarget.is_darwin && convention == registers::SVE_CONVENTION {
        return Err(Error::unsupported("the SVE calling convention on Darwin"));
    }
    let by_convention = registers::callee_saved(convention, subtarget.is_darwin);
    setup::set_callee_saved(func, by_convention.clone())?;
    limits::require_modelled(func, &by_convention)?;
    let target = AArch64::new(setup, func, subtarget)?;
    let size = func.frame.local_block_size();
    let is_far_access =
        |inst: &Inst, addresses: &Addresses| target.is_far_access(inst, addresses, size).is_some();
    // Only the fast selector's code is unreadable, and that leaves no doubt.
    func.frame.keeps_local_block = is_unreadable.then(|| local_block::has_base_register(func, is_far_access));
    let may_be_far = func.frame.has_variable_sized || size + SPILL_ALLOWANCE > opcodes::ADDITION.max;
    local_block::guess(setup, func, may_be_far, is_far_access)?;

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

/// Instruction selection gives the SVE convention to a function that passes scalable vectors, and MIR does not say so.
fn convention<'a>(setup: &'a Setup<'_>, follows_compile: bool) -> &'a str {
    match setup.signature.convention.as_str() {
        "" | "fastcc" | "coldcc" | "swiftcc" if follows_compile && setup.signature.has_scalable_type => {
            registers::SVE_CONVENTION
        }
        stated => stated,
    }
}

impl AArch64 {
    fn has_bp(&self, func: &Function) -> bool {
        self.needs_bp || func.frame.has_variable_sized && func.frame.scalable.size != 0
    }

    /// `size` is that of the local block.
    fn is_far_access(&self, inst: &Inst, addresses: &Addresses, size: i64) -> Option<()> {
        let at = inst.operands.iter().position(|operand| operand.as_imm().is_some())?;
        let base = addresses.in_operand(inst.operands[..at].last()?)?;
        let Form::Offset(field) = Form::of(&inst.opcode)? else { return None };
        let position = base + inst.offset_at(at).ok()? * field.reach.multiple;
        let is_near = field.holds(position + size + SPILL_ALLOWANCE)
            || self.has_fp && field.holds(position - SAVE_ALLOWANCE);
        (!is_near && !field.is_scalable).then_some(())
    }

    fn new(setup: &Setup<'_>, func: &Function, subtarget: Subtarget) -> Result<Self> {
        let (frame, signature) = (&func.frame, &setup.signature);
        let realigns = setup.forces_realignment() || frame.max_align > STACK_ALIGN;
        let is_patched = frame.info.get("hasStackMap").flag()? || frame.info.get("hasPatchPoint").flag()?;
        // Above big outgoing arguments, SP might not reach an emergency slot.
        let has_big_calls = calls::largest_frame(func)? > UNSCALED.max;
        let needs_fp =
            frame.has_variable_sized || frame.address_taken || realigns || is_patched || has_big_calls;
        let outgrows_fp = frame.local_block_size() >= -UNSCALED.min;
        let needs_bp = frame.has_variable_sized && (realigns || outgrows_fp);
        // Until layout shows that there is no scalable part, LLVM plans for a base pointer to get past one.
        let expects_scalable =
            frame.has_variable_sized && func.target_info().get("stackSizeZPR").text() != "0";
        let unknown =
            || Error::unsupported("variable-sized objects, with features that may or may not imply SVE");
        let reserves_bp = needs_bp || expects_scalable && subtarget.has_sve.ok_or_else(unknown)?;
        let allows_red_zone =
            setup.run_line.switch("-aarch64-redzone") == Some(true) && !signature.has("noredzone");
        if allows_red_zone && subtarget.lacks_neon {
            return Err(Error::unsupported("the red zone without NEON"));
        }
        let probes =
            Interval::read(|name| signature.value(name).or(setup.ir.module_flag(name)), STACK_ALIGN)?;
        let is_tagged = signature.has(tagging::ATTRIBUTE);
        Ok(Self {
            saves_pairs: subtarget.is_darwin,
            has_lost_convention: convention(setup, true) != convention(setup, frame.follows_compile),
            has_shadow_stack: signature.has("shadowcallstack"),
            is_tagged,
            locates_by_fp: is_tagged || signature.has("sanitize_hwaddress"),
            orders_tagged: setup.run_line.switch("-aarch64-order-frame-objects").unwrap_or(true),
            merges_tag_stores: setup.run_line.switch("-stack-tagging-merge-settag").unwrap_or(true),
            tags: Tags::rebuild(setup, func)?,
            probes,
            subtarget,
            realigns,
            has_fp: needs_fp || setup.forces_frame_pointer(func),
            needs_bp,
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
        [("SP", SP, bottom)]
            .into_iter()
            .chain(fp)
            .chain(self.has_bp(func).then_some(("BP", BP, bottom)))
            .collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        let frame = &func.frame;
        let early_slots = frame.emergency_slots.iter().filter(|_| self.keeps_slots_near_entry(func));
        let above = early_slots.map(|&slot| -frame[slot].offset).fold(self.area.size, i64::max);
        let may_be_far = frame.has_variable_sized || frame.size + SPILL_ALLOWANCE > opcodes::ADDITION.max;
        let block = || lost_layout::local_block(func, above).filter(|_| may_be_far);
        let convention = "MIR does not print that a function which passes scalable vectors has the SVE convention. A \
            compile preserves `$z8` to `$z23` and `$p4` to `$p15`.";
        let tags =
            "MIR does not print which local the tagged base points to, or which accesses go unchecked.";
        let own = [self.has_lost_convention.then_some(convention), self.tags.is_lost.then_some(tags)];
        lost_layout::protector(func)
            .or_else(block)
            .into_iter()
            .chain(own.into_iter().flatten().map(String::from))
            .collect()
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
        self.allocate_for_call(ed, &Spot::above(ed, marker, Role::CallFrame), bytes)
    }
}

impl CalleeSaves for AArch64 {
    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        let saved = self.plan_saves(ed, &modified);
        let has_pair =
            |number| [number, number + 1].iter().all(|&each| saved.contains(&Kind::Vector.reg(each)));
        if self.subtarget.moves_vector_pairs && (8..24).step_by(2).any(has_pair) {
            return Err(Error::unsupported("SVE2.1's saves of two vectors at once"));
        }
        Ok(saved)
    }

    fn spill_size(&self, reg: Reg) -> i64 {
        Kind::of(reg).0.size()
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

    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        scalable::lay_out(ed)?;
        Ok(self.slots)
    }

    fn keeps_slots_near_entry(&self, func: &Function) -> bool {
        self.has_fp && !self.realigns && func.frame.scalable.size == 0
    }

    fn fills_gaps(&self) -> bool {
        self.optimises_layout && self.area.has_gap
    }

    fn optimises_layout(&self) -> bool {
        self.optimises_layout
    }

    fn order_objects(&self, func: &Function, objects: &mut [ObjectId]) {
        if self.optimises_layout && self.orders_tagged {
            self.tags.order(func, objects);
        }
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        let vectors = ed.frame.scalable.size;
        if ed.frame.size >= limits::LARGEST_FRAME || vectors >= limits::LARGEST_SCALABLE {
            return Err(Error::unsupported("a frame of 8 GiB or of 16,384 vectors or more on AArch64"));
        }
        ed.frame_mut().scalable.top = if vectors == 0 { 0 } else { -self.area.size };
        let in_red_zone = !self.has_frame && self.red_zone(ed).is_some_and(|bytes| bytes > 0);
        ed.set_target_info("hasRedZone", Node::plain(in_red_zone));
        ed.set_target_info("stackSizeZPR", Node::plain(vectors));
        ed.set_target_info("stackSizePPR", Node::plain(0));
        if self.has_frame {
            ed.set_target_info("hasStackFrame", Node::plain(true));
        }
        Ok(())
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        self.place_of(func, object, if self.locates_by_fp { Preference::Fp } else { Preference::Nearer })
    }

    fn locate_for_collector(&self, func: &Function, object: ObjectId) -> Place {
        match func.frame.has_variable_sized || func.frame.scalable.size != 0 || self.realigns {
            true => self.locate(func, object),
            false => Place::new(object, Some(SP), func.frame[object].offset + func.frame.size),
        }
    }

    fn length_register(&self) -> Option<(u16, i64)> {
        Some((scalable::DWARF_VG, scalable::PREDICATE_BYTES))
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
        if self.merges_tag_stores {
            self.merge_tag_stores(ed);
        }
        if self.signing == Signing::Always {
            return_address::sign_everywhere(ed);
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
