//! AMDGPU as LLVM 10 lowered it, for functions that are called, on gfx6 to gfx9.
//!
//! In that release SP and FP still include the wave's own offset into scratch memory, so an address
//! starts with a subtraction. There is one emergency slot, and spill code never spills again.

mod elimination;
mod frame;
mod limits;
mod spill;

use smol_str::SmolStr;

use self::frame::FpHome;
use super::info::Info;
use super::registers::{self, Kind};
use super::subtarget::Subtarget;
use super::{LANES, STACK_ALIGN};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::layout;
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, PrologueEpilogue, Reporting, StackRules,
};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::input::dialect::Release;
use crate::mir::yaml::Node;
use crate::mir::{Function, Object, Quirks};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::targets::{lists, setup};
use crate::trace::{Role, SlotPlan};
use crate::{Direction, Pass, Switches};

pub(super) const RELEASE: Release = Release {
    number: 10,
    machine: "amdgpu-llvm10",
    switches: Switches {
        walk: Direction::Forward,
        scavenger: Direction::Forward,
        exclude_scavenged: false,
        ..Switches::LLVM_22
    },
};

const WAVE_SHIFT: i64 = 6;
const WAVE_SIZE: i64 = 1 << WAVE_SHIFT;

/// Attributes that are modelled or cannot matter.
const ATTRIBUTES: &str = "amdgpu-num-vgpr amdgpu-num-sgpr amdgpu-flat-work-group-size amdgpu-memory-bound \
    amdgpu-wave-limiter amdgpu-ieee amdgpu-dx10-clamp use-soft-float";

pub(super) struct Llvm10 {
    subtarget: Subtarget,
    info: Info,
    /// Where the wave's part of scratch memory starts.
    wave_offset: Reg,
    forces_fp: bool,
    forces_realignment: bool,
    /// Where the caller's FP is kept, if the function has an FP of its own.
    fp_home: Option<FpHome>,
}

fn declined(what: impl std::fmt::Display) -> Error {
    Error::unsupported(format_args!("{what} in MIR of LLVM 10"))
}

impl Llvm10 {
    pub(super) fn new(setup: &Setup<'_>, func: &mut Function) -> Result<Self> {
        let info = Info::read(func)?;
        if info.is_entry || setup.signature.convention.starts_with("amdgpu_") {
            return Err(declined("a kernel or shader"));
        }
        if setup.pass != Pass::PrologEpilog {
            return Err(declined(format_args!("the {} pass", setup.pass)));
        }
        setup.require_modelled(&["fastcc", "coldcc"], |name| lists(ATTRIBUTES, name))?;
        setup::require_stack_ids(func, &[LANES])?;
        // That release gives a dword one bit of a lane mask, where later ones give it two.
        if func.code.blocks().any(|block| func.code[block].live_ins.iter().any(|reg| reg.is_partial())) {
            return Err(declined("a live-in with a lane mask"));
        }
        let wave_offset = func.target_info().get("scratchWaveOffsetReg");
        if !wave_offset.text().starts_with("$sgpr") {
            return Err(declined("a wave offset that is not an SGPR").at(wave_offset.location));
        }
        let wave_offset = setup::register_in(func, wave_offset)?;
        let subtarget = Subtarget::new(setup)?;

        setup::set_callee_saved(func, registers::callee_saved_in_llvm_10())?;
        info.reserve(func, &limits::of(setup, &subtarget, info.preloaded)?);
        func.reserve([wave_offset], "as the wave's offset into scratch memory");
        super::normalise(func, &subtarget);
        func.quirks = Quirks { omits_saves_known: true, stays_live_past_calls: true };
        if func.code.all_insts().any(|id| func.code[id].is_call_frame()) {
            func.frame.adjusts_stack = true;
            func.frame.info.set("adjustsStack", Node::plain(true));
        }
        Ok(Self {
            subtarget,
            info,
            wave_offset,
            forces_fp: setup.forces_frame_pointer(func),
            forces_realignment: setup.forces_realignment(),
            fp_home: None,
        })
    }

    fn has_fp(&self, func: &Function) -> bool {
        let frame = &func.frame;
        frame.has_calls && frame.size != 0
            || super::frame::moves_sp(func)
            || frame.address_taken
            || self.realigns(func)
            || self.forces_fp
    }

    fn frame_base(&self, func: &Function) -> Reg {
        if self.has_fp(func) { self.info.fp } else { self.info.sp }
    }
}

impl Reporting for Llvm10 {
    fn name(&self) -> SmolStr {
        self.subtarget.name.clone()
    }

    fn releases(&self, _: Pass, switches: Switches) -> Option<&'static str> {
        let is_forward = switches.walk == Direction::Forward && switches.scavenger == Direction::Forward;
        (is_forward && !switches.exclude_scavenged && switches.reserve_super_regs && switches.carry_fallback)
            .then_some("LLVM 10")
    }

    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)> {
        if self.has_fp(func) {
            vec![("SP", self.info.sp, func.frame.size), ("FP", self.info.fp, 0)]
        } else {
            vec![("SP", self.info.sp, 0)]
        }
    }
}

impl CallFrames for Llvm10 {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: false, align: STACK_ALIGN, leaf_align: 1, local_area: 0 }
    }

    fn reserves_call_frame(&self, func: &Function) -> bool {
        !self.has_fp(func)
    }

    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()> {
        ed.emit(&Spot::above(ed, marker, Role::CallFrame), self.move_sp(bytes));
        Ok(())
    }
}

impl CalleeSaves for Llvm10 {
    fn choose_saves(&mut self, ed: &mut Editor, mut modified: Vec<Reg>) -> Result<Vec<Reg>> {
        // An earlier pass has saved the SGPRs.
        modified.retain(|&reg| Kind::of(reg) == Kind::Vgpr);
        let will_have_frame = !modified.is_empty() || ed.frame.has_objects();
        if ed.frame.has_calls && will_have_frame || self.has_fp(ed) {
            self.fp_home = Some(FpHome::choose(ed)?);
        }
        Ok(modified)
    }

    fn spill_size(&self, _: Reg) -> i64 {
        4
    }
}

impl FrameLayout for Llvm10 {
    fn realigns(&self, func: &Function) -> bool {
        self.forces_realignment || func.frame.max_align > STACK_ALIGN
    }

    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan> {
        let frame = ed.frame_mut();
        let lane_slot = self.fp_home.and_then(FpHome::lane_slot);
        frame.ids().filter(|&id| Some(id) != lane_slot).for_each(|id| frame[id].stack_id = None);
        if frame.has_objects() {
            let slot = frame.create(Object { size: 4, align: 4, ..Object::default() });
            frame.emergency_slots.push(slot);
        }
        let estimate = layout::estimate_size(ed, self);
        Ok(SlotPlan { count: ed.frame.emergency_slots.len(), estimate, threshold: None })
    }

    fn keeps_slots_near_entry(&self, func: &Function) -> bool {
        self.has_fp(func) && !self.realigns(func)
    }

    fn after_layout(&mut self, ed: &mut Editor) -> Result<()> {
        super::require_addressable(ed, WAVE_SIZE)
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        Place::new(object, Some(self.frame_base(func)), func.frame[object].offset)
    }
}

impl PrologueEpilogue for Llvm10 {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.fp_home.map_or(Ok(()), |home| self.emit_prologue(ed, block, home))
    }

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        self.fp_home.map_or(Ok(()), |home| self.emit_epilogue(ed, block, home))
    }
}

impl Elimination for Llvm10 {
    fn eliminate(&self, ed: &mut Editor, scavenger: &mut Scavenger, site: FrameUse) -> Result<()> {
        elimination::Rewrite::new(self, ed, scavenger, site).run()
    }

    fn store(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        self.spill_to_slot(ed, spot, reg, slot, true)
    }

    fn load(&self, ed: &mut Editor, spot: &Spot, reg: Reg, slot: ObjectId) -> Result<InstId> {
        self.spill_to_slot(ed, spot, reg, slot, false)
    }
}

impl CopyLowering for Llvm10 {}
