//! AMDGPU, from gfx6 to gfx12.
//!
//! Each lane of a wave has a stack of its own, which grows upward. Only vector instructions reach it,
//! so an SGPR gets there through a VGPR. The target asks the scavenger directly, and spill code asks
//! again for its own needs: this is where requests nest.

mod adds;
mod buffer_address;
mod copies;
mod dialect;
mod elimination;
mod entry;
mod flat_address;
mod frame;
mod info;
mod limits;
mod llvm10;
mod lost_state;
mod memory;
mod opcodes;
mod operands;
mod registers;
mod renaming;
mod saves;
mod scalar_spill;
mod shelter;
mod subtarget;
mod supply;
mod vector_spill;

use self::opcodes::Family;
use smol_str::SmolStr;

use self::info::Info;
use self::limits::Limits;
use self::memory::Memory;
use self::opcodes::SpillPseudo;
use self::registers::{BP, Convention, EXEC, Kind, VCC, VCC_LO, vgpr};
use self::saves::Saves;
use self::shelter::Shelters;
use self::subtarget::{Has, Subtarget, System};
use super::{Target, lists, local_block, setup};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::copies::CopySite;
use crate::frame::layout;
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, Lowering, PrologueEpilogue, Reporting, StackRules,
};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::mir::yaml::Node;
use crate::mir::{Flags, Function, Inst, InstSet, Object};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::{Role, SlotPlan};
use crate::{Direction, Pass, Switches};

const TRIPLE: &str = "amdgcn-amd-amdhsa";

pub(super) use self::registers::file as register_file;

pub(super) const TARGET: Target = Target {
    isa: |_, machine| Ok(InstSet { machine, is_lenient: false, regs: registers::file(machine)? }),
    prepare,
    dialect: &dialect::DIALECT,
};

const STACK_ALIGN: i64 = 16;
/// The stack id of a slot that stands for lanes of a VGPR.
const LANES: &str = "sgpr-spill";

const CONVENTIONS: &[&str] = &[
    "fastcc",
    "coldcc",
    "amdgpu_gfx",
    "amdgpu_kernel",
    "amdgpu_cs",
    "amdgpu_vs",
    "amdgpu_ps",
    "amdgpu_gs",
    "amdgpu_hs",
    "amdgpu_es",
    "amdgpu_ls",
];

/// Attributes, after their `amdgpu-`, that are modelled or cannot matter. So are all that go on with `no-`.
const ATTRIBUTES: &str = "num-vgpr num-sgpr agpr-alloc flat-work-group-size waves-per-eu lds-size gds-size \
    max-num-workgroups cluster-dims implicitarg-num-bytes memory-bound wave-limiter ieee dx10-clamp \
    git-ptr-high 32bit-address-high-bits unsafe-fp-atomics calls stack-objects max-memory-cluster-dwords \
    unroll-threshold";
/// Allocation across functions, which is on here unless this flag turns it off.
const IPRA_FLAG: &str = "-enable-ipra";

struct Amdgpu {
    subtarget: Subtarget,
    info: Info,
    limits: Limits,
    convention: Convention,
    is_kernel: bool,
    /// Whether a kernel is given the address of flat scratch, to set it up by itself.
    sets_up_flat_scratch: bool,
    forces_fp: bool,
    forces_realignment: bool,
    may_shelter: bool,
    may_use_lanes: bool,
    saves: Saves,
    shelters: Shelters,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    if setup.release.number == llvm10::RELEASE.number {
        return Ok(Box::new(llvm10::Llvm10::new(setup, func)?));
    }
    Ok(Box::new(Amdgpu::new(setup, func)?))
}

impl Amdgpu {
    fn new(setup: &Setup<'_>, func: &mut Function) -> Result<Self> {
        let is_known = |name: &str| name.starts_with("no-") || lists(ATTRIBUTES, name);
        setup.require_modelled(CONVENTIONS, |name| name.strip_prefix("amdgpu-").is_some_and(is_known))?;
        setup::require_stack_ids(func, &[LANES])?;
        let (subtarget, mut info, signature) = (Subtarget::new(setup)?, Info::read(func)?, &setup.signature);
        let convention = match signature.convention.strip_prefix("amdgpu_") {
            None => Convention::C,
            Some("gfx") => Convention::Graphics,
            Some(_) => Convention::Entry,
        };
        let is_kernel = signature.convention == "amdgpu_kernel";
        let is_hosted_kernel = is_kernel && matches!(subtarget.system, System::Hsa | System::Mesa);
        let sets_up_flat_scratch = convention == Convention::Entry
            && subtarget.generation >= 7
            && !subtarget.has(Has::ARCHITECTED_SCRATCH)
            && (subtarget.uses_flat_scratch()
                || is_hosted_kernel && !signature.has("amdgpu-no-flat-scratch-init"));
        let limits = Limits::new(&subtarget, signature, info.preloaded, sets_up_flat_scratch)?;
        let last_vgpr = vgpr(limits.vgprs.saturating_sub(1) as u16);
        info.agpr_bridge = subtarget.has_isolated_agprs().then(|| info.agpr_bridge.unwrap_or(last_vgpr));

        setup::set_callee_saved(func, convention.callee_saved(subtarget.has(Has::UNIFIED_VECTORS)))?;
        func.is_excused_from_saves =
            setup.run_line.switch(IPRA_FLAG).unwrap_or(true) && setup.has_only_known_callers(func);
        info.reserve(func, &limits);
        normalise(func, &subtarget);
        let target = Self {
            subtarget,
            info,
            limits,
            convention,
            is_kernel,
            sets_up_flat_scratch,
            forces_fp: setup.forces_frame_pointer(func),
            forces_realignment: setup.forces_realignment(),
            may_shelter: setup.run_line.switch("-amdgpu-spill-vgpr-to-agpr").unwrap_or(true),
            may_use_lanes: setup.run_line.switch("-amdgpu-spill-sgpr-to-vgpr").unwrap_or(true),
            saves: Saves::default(),
            shelters: Shelters::default(),
        };
        func.reserve(target.realigns(func).then_some(BP), "as the base pointer");
        local_block::guess(setup, func, true, |inst, addresses| target.is_far_access(inst, addresses))?;
        Ok(target)
    }

    /// Emits a spill pseudo for a whole slot.
    fn spill_pseudo(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId, is_store: bool) -> InstId {
        let (kind, size) = (Kind::of(reg), self.spill_size(reg));
        let pseudo = Inst::new(SpillPseudo::opcode(kind, 8 * size, is_store))
            .reg(reg, if is_store { Flags::KILL } else { Flags::DEF })
            .frame(slot)
            .implicit(EXEC, Flags::empty())
            .memory(Memory::of_slot(ed, slot, is_store).part(0, size, ed.frame[slot].align));
        let (pseudo, key) = match kind {
            Kind::Sgpr => (pseudo.implicit(self.info.sp, Flags::empty()), "hasSpilledSGPRs"),
            Kind::Vgpr | Kind::Agpr => (pseudo.read(self.info.sp).imm(0), "hasSpilledVGPRs"),
        };
        ed.set_target_info(key, Node::plain(true));
        ed.emit(&spot.located(ed.code.debug_location_at(spot.at)), pseudo)
    }
}

/// Declines a frame that overflows SP, which counts `scale` for each byte.
fn require_addressable(func: &Function, scale: i64) -> Result<()> {
    if func.frame.size.saturating_add(func.frame.max_align).saturating_mul(scale) > i32::MAX.into() {
        return Err(Error::unsupported("a frame of more than 2 GiB for each wave"));
    }
    Ok(())
}

/// Makes the changes that llc makes as it reads a file.
fn normalise(func: &mut Function, subtarget: &Subtarget) {
    let is_narrow = subtarget.is_wave_32() && !func.frame.follows_compile;
    for id in func.code.all_insts().collect::<Vec<_>>() {
        let inst = &mut func.code[id];
        let (is_vector, narrows_vcc) =
            (Family::of(&inst.opcode) == Family::Vector, is_narrow && !inst.is_inline_asm());
        for operand in inst.regs_mut() {
            if narrows_vcc && operand.is_implicit() && operand.physical() == Some(VCC) {
                operand.reg = VCC_LO.into();
                operand.flags -= Flags::RENAMABLE;
            }
            if is_vector && !operand.is_def() {
                operand.flags -= Flags::RENAMABLE;
            }
        }
    }
}

impl Reporting for Amdgpu {
    fn name(&self) -> SmolStr {
        self.subtarget.name.clone()
    }

    fn releases(&self, pass: Pass, switches: Switches) -> Option<&'static str> {
        match (switches.walk, switches.scavenger) {
            _ if !switches.reserve_super_regs || !switches.carry_fallback => None,
            (Direction::Backward, Direction::Backward) => Some("LLVM 22"),
            (Direction::Forward, Direction::Forward) if pass == Pass::PostRaPseudos => Some("LLVM 16"),
            (Direction::Forward, Direction::Forward) if switches.exclude_scavenged => Some("LLVM 15"),
            (Direction::Forward, Direction::Forward) => Some("LLVM 14"),
            _ => None,
        }
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        let sp = match self.has_fp(func) {
            _ if self.info.is_entry => self.entry_needs_sp(func).then_some(func.frame.size),
            true => Some(func.frame.size),
            false => Some(0),
        };
        let fp = self.has_fp(func).then_some(("FP", self.info.fp, 0));
        let bp = self.realigns(func).then_some(("BP", BP, 0));
        sp.map(|offset| ("SP", self.info.sp, offset)).into_iter().chain(fp).chain(bp).collect()
    }

    fn caveats(&self, func: &Function) -> Vec<String> {
        self.lost_state(func)
    }
}

impl CallFrames for Amdgpu {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: false, align: STACK_ALIGN, leaf_align: 1, local_area: 0 }
    }

    fn reserves_call_frame(&self, func: &Function) -> bool {
        !self.has_fp(func)
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        self.raise_sp(ed, &Spot::above(ed, marker, Role::CallFrame), bytes);
        Ok(())
    }
}

impl CalleeSaves for Amdgpu {
    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        self.plan_saves(ed, modified)
    }

    fn spill_size(&self, reg: Reg) -> i64 {
        4 * registers::dwords(reg).len().max(1) as i64
    }
}

impl FrameLayout for Amdgpu {
    fn realigns(&self, func: &Function) -> bool {
        !self.info.is_entry && (self.forces_realignment || func.frame.max_align > STACK_ALIGN)
    }

    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        self.shelter_spills(ed)?;
        // The SGPR spills that are left got no lanes, and go to memory.
        let mut spills_sgprs = ed.frame.saves.iter().any(|save| Kind::of(save.reg) == Kind::Sgpr);
        spills_sgprs |= ed.frame.follows_compile && lost_state::has_dead_sgpr_slots(ed);
        for id in ed.frame.ids().filter(|id| !self.saves.lane_slots.contains(id)) {
            spills_sgprs |= ed.frame_mut()[id].stack_id.take().is_some();
        }
        if ed.frame.objects().any(|object| !object.removed) {
            let frame = ed.frame_mut();
            let word = Object { size: 4, align: 4, ..Object::default() };
            let slot = *self.info.scavenge_slot.get_or_insert_with(|| frame.create(word));
            frame.emergency_slots.push(slot);
            // One for the VGPR that carries an SGPR, and one for the VGPR that holds a far offset.
            if spills_sgprs && self.keeps_slots_near_entry(ed) {
                let slot = ed.frame_mut().create_spill_slot(4, 4);
                ed.frame_mut().emergency_slots.push(slot);
            }
        }
        let estimate = layout::estimate_size(ed, self);
        Ok(SlotPlan { count: ed.frame.emergency_slots.len(), estimate, threshold: None })
    }

    fn keeps_slots_near_entry(&self, func: &Function) -> bool {
        !self.subtarget.stack_reach().contains(layout::estimate_size(func, self) - 1)
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        require_addressable(ed, self.subtarget.pointer_scale())
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        Place::new(object, self.frame_base(func), func.frame[object].offset)
    }
}

impl PrologueEpilogue for Amdgpu {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        if self.info.is_entry { self.emit_entry_prologue(ed, block) } else { self.emit_prologue(ed, block) }
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        if self.info.is_entry { Ok(()) } else { self.emit_epilogue(ed, block) }
    }

    fn before_walk(&mut self, ed: &mut Editor) -> Result<()> {
        self.lower_helper_registers(ed);
        self.info.write(ed);
        Ok(())
    }
}

impl Elimination for Amdgpu {
    fn eliminate(&self, ed: &mut Editor, scavenger: &mut Scavenger, site: FrameUse) -> Result<()> {
        elimination::Rewrite::new(self, ed, scavenger, site).run()
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        Ok(self.spill_pseudo(ed, spot, reg, slot, true))
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        Ok(self.spill_pseudo(ed, spot, reg, slot, false))
    }
}

impl CopyLowering for Amdgpu {
    fn lower_copy(&self, ed: &mut Editor, site: &mut CopySite<'_>) -> Result<()> {
        self.expand_copy(ed, site)
    }

    fn expand_pseudo(&self, ed: &mut Editor, inst: InstId) -> Result<()> {
        Self::expand_other(ed, inst)
    }
}
