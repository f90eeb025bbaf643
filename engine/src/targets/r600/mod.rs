//! R600, for the `scavenger-test` pass.
//!
//! It has no stack in memory. Its objects live in the X channel of a run of temporaries, which are
//! reserved for that. So it has no frame code, and nowhere to spill.

mod dialect;
mod registers;

use smol_str::SmolStr;

use self::registers::{Channel, TEMPORARIES, t};
use super::{Target, lists, setup};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::frame::lowering::{
    CallFrames, CalleeSaves, CopyLowering, FrameLayout, Lowering, PrologueEpilogue, Reporting, StackRules,
};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::input::Setup;
use crate::mir::{Function, InstSet, align_to};
use crate::regs::{Reg, RegFile};
use crate::scavenger::Elimination;
use crate::scavenger::FrameUse;
use crate::scavenger::Scavenger;
use crate::trace::SlotPlan;
use crate::{Direction, Pass, Switches};

pub(super) use self::registers::file as register_file;

pub(super) const TARGET: Target = Target {
    isa: |_, machine| Ok(InstSet { machine, is_lenient: false, regs: registers::file(machine)? }),
    prepare,
    dialect: &dialect::DIALECT,
};

const PROCESSORS: &str =
    "r600 r630 rs880 rv670 rv710 rv730 rv770 cedar cypress juniper redwood sumo barts caicos cayman turks";
const CONVENTIONS: &[&str] = &["amdgpu_kernel", "amdgpu_cs", "amdgpu_gs", "amdgpu_ps", "amdgpu_vs"];

/// The bytes in a channel.
const WORD: i64 = 4;
/// The temporaries at the start of the stack that hold the work group's numbers.
const WORK_GROUP_WORDS: i64 = 2;

struct R600 {
    cpu: SmolStr,
    file: &'static RegFile,
}

fn prepare(setup: &Setup<'_>, func: &mut Function) -> Result<Box<dyn Lowering>> {
    if setup.pass != Pass::ScavengerTest {
        return Err(Error::unsupported(format_args!("the {} pass on R600, only scavenger-test", setup.pass)));
    }
    setup.require_modelled(CONVENTIONS, |_| false)?;
    setup::require_stack_ids(func, &[])?;
    let cpu = if setup.cpu.is_empty() { "r600" } else { &setup.cpu };
    if !lists(PROCESSORS, cpu) {
        return Err(setup.unknown_cpu());
    }
    if let Some((_, name)) = setup.features.iter().find(|(_, name)| !lists("fmaf fp64 promote-alloca", name))
    {
        return Err(Error::unsupported(format_args!("the R600 feature `{name}`")));
    }
    setup::set_callee_saved(func, Vec::new())?;
    let file = func.regs();
    for (names, why) in [
        (registers::CONSTANTS, "as a constant"),
        (registers::PREDICATES, "for predication"),
        (registers::ADDRESSING, "for indirect addressing"),
        (registers::FORWARDING, "for the previous result"),
    ] {
        func.reserve(names.split(' ').filter_map(|name| file.find(name)), why);
    }
    let relative = (0..TEMPORARIES).filter_map(|number| file.find(&format!("addr{number}_x")));
    func.reserve(relative, "for indirect addressing");
    let stack = stack_registers(func)?;
    func.reserve(stack, "for the stack, which is addressed indirectly");
    Ok(Box::new(R600 { cpu: cpu.into(), file: func.regs() }))
}

/// The stack starts above the arguments, and has one word to spare at its end.
fn stack_registers(func: &Function) -> Result<Vec<Reg>> {
    let frame = &func.frame;
    if frame.has_variable_sized || !frame.has_objects() {
        return Ok(Vec::new());
    }
    if frame.objects().any(|object| object.fixed) {
        return Err(Error::unsupported("fixed stack objects on R600"));
    }
    let x_channels = || (0..TEMPORARIES).map(|number| t(number, Channel::X));
    let mut first = 0;
    for argument in func.header.get("liveins").items()? {
        let reg = setup::register_in(func, argument.get("reg"))?;
        if func.regs().name(reg) == "ar_x" {
            return Err(Error::undefined("the stack fits in the temporaries"));
        }
        first = first.max(x_channels().position(|other| other == reg).map_or(0, |number| number + 1));
    }
    let place = |end, object: &crate::mir::Object| align_to(align_to(end, object.align) + object.size, WORD);
    let count = frame.objects().fold(WORK_GROUP_WORDS * WORD, place) / WORD + 1;
    if first as i64 + count > TEMPORARIES.into() {
        return Err(Error::undefined("the stack fits in the temporaries"));
    }
    Ok(x_channels().skip(first).take(count as usize).collect())
}

fn no_frame<T>() -> Result<T> {
    Err(Error::unsupported("frame code on R600, which has none"))
}

impl Reporting for R600 {
    fn name(&self) -> SmolStr {
        self.cpu.clone()
    }

    fn releases(&self, _: Pass, switches: Switches) -> Option<&'static str> {
        (switches.reserve_super_regs && switches.scavenger == Direction::Backward).then_some("LLVM 22")
    }

    fn pointers(&self, _: &Function) -> Vec<(&'static str, Reg, i64)> {
        Vec::new()
    }
}

impl CallFrames for R600 {
    fn stack(&self) -> StackRules {
        StackRules { grows_down: false, align: 16, leaf_align: 1, local_area: 0 }
    }

    fn reserves_call_frame(&self, _: &Function) -> bool {
        true
    }

    fn move_sp_for_call(&self, _: &mut Editor, _: InstId, _: i64) -> Result<()> {
        no_frame()
    }
}

impl CalleeSaves for R600 {
    fn choose_saves(&mut self, _: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>> {
        Ok(modified)
    }

    fn spill_size(&self, reg: Reg) -> i64 {
        WORD * self.file.units(reg).len() as i64
    }
}

impl FrameLayout for R600 {
    fn realigns(&self, _: &Function) -> bool {
        false
    }

    fn reserve_slots(&mut self, _: &mut Editor) -> Result<SlotPlan> {
        Ok(SlotPlan { count: 0, estimate: 0, threshold: None })
    }

    fn keeps_slots_near_entry(&self, _: &Function) -> bool {
        false
    }

    fn locate(&self, func: &Function, object: ObjectId) -> Place {
        Place::new(object, None, func.frame[object].offset)
    }
}

impl PrologueEpilogue for R600 {
    fn prologue(&mut self, _: &mut Editor, _: BlockId) -> Result<()> {
        no_frame()
    }

    fn epilogue(&mut self, _: &mut Editor, _: BlockId) -> Result<()> {
        no_frame()
    }
}

impl Elimination for R600 {
    fn eliminate(&self, _: &mut Editor, _: &mut Scavenger, _: FrameUse) -> Result<()> {
        no_frame()
    }

    fn store(&self, _: &mut Editor, _: &Spot, _: Reg, _: ObjectId) -> Result<InstId> {
        no_frame()
    }

    fn load(&self, _: &mut Editor, _: &Spot, _: Reg, _: ObjectId) -> Result<InstId> {
        no_frame()
    }
}

impl CopyLowering for R600 {}
