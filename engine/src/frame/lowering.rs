//! What the pass asks of a target, phase by phase.

use smol_str::SmolStr;

use super::copies::CopySite;
use super::{lost_layout, saves};
use crate::edit::{Editor, Place, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId, ObjectId};
use crate::mir::{Function, Save};
use crate::regs::Reg;
use crate::scavenger::Elimination;
use crate::trace::{Role, SlotPlan};
use crate::{Direction, Pass, Switches};

#[derive(Clone, Copy)]
pub(crate) struct StackRules {
    pub(crate) grows_down: bool,
    /// What SP is aligned to at a call.
    pub(crate) align: i64,
    /// What it is aligned to at all times.
    pub(crate) leaf_align: i64,
    /// How far from offset zero the function's own part of the stack starts, in the direction of growth.
    pub(crate) local_area: i64,
}

/// A target's frame lowering for one function.
pub(crate) trait Lowering:
    Reporting + CallFrames + CalleeSaves + FrameLayout + PrologueEpilogue + CopyLowering
{
}

impl<T: Reporting + CallFrames + CalleeSaves + FrameLayout + PrologueEpilogue + CopyLowering> Lowering for T {}

/// What the trace says of the target.
pub(crate) trait Reporting {
    /// The name that people know the processor by.
    fn name(&self) -> SmolStr;

    /// The releases that had these switches here, if any did.
    fn releases(&self, _pass: Pass, switches: Switches) -> Option<&'static str> {
        match (switches.walk, switches.scavenger) {
            _ if !switches.reserve_super_regs => None,
            (Direction::Backward, Direction::Backward) => Some("LLVM 22"),
            (Direction::Forward, Direction::Backward) => Some("LLVM 16"),
            (_, Direction::Forward) => None,
        }
    }

    /// Each base register's label, and where it points on the scale of the objects' offsets.
    fn pointers(&self, func: &Function) -> Vec<(&'static str, Reg, i64)>;

    /// A sentence for each piece of state that MIR does not print and that matters to this function.
    /// It is asked for once the run has ended, if that was after layout.
    fn caveats(&self, func: &Function) -> Vec<String> {
        lost_layout::protector(func).into_iter().collect()
    }
}

/// How SP moves around calls.
pub(crate) trait CallFrames {
    fn stack(&self) -> StackRules;

    /// Whether outgoing arguments have room in the frame, so that SP stays put around calls.
    fn reserves_call_frame(&self, func: &Function) -> bool;

    /// Whether calls have markers. If not, the input's own `maxCallFrameSize` stands.
    fn marks_calls(&self) -> bool {
        true
    }

    /// Whether no address depends on where SP is inside a call sequence.
    fn lowers_call_frames_early(&self, _func: &Function) -> bool {
        true
    }

    /// Emits code above `marker` that grows the stack by `bytes`, which may be negative.
    fn move_sp_for_call(&self, ed: &mut Editor, marker: InstId, bytes: i64) -> Result<()>;
}

/// Which registers the function keeps for its caller, and where.
pub(crate) trait CalleeSaves: CallFrames + Elimination {
    /// The registers to save, given the callee-saved ones that the function modifies.
    fn choose_saves(&mut self, ed: &mut Editor, modified: Vec<Reg>) -> Result<Vec<Reg>>;

    /// The size of a register in memory, which is also its alignment there.
    fn spill_size(&self, reg: Reg) -> i64;

    fn place_saves(&mut self, ed: &mut Editor, regs: &[Reg]) -> Vec<Save> {
        saves::give_slots(ed, self, regs)
    }

    fn save_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = Spot::new(ed.code.start(block), Role::Prologue);
        ed.frame
            .saves
            .clone()
            .iter()
            .try_for_each(|save| self.store(ed, &spot, save.reg, save.slot).map(drop))
    }

    fn restore_registers(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let spot = Spot::new(ed.code.before_terminators(block), Role::Epilogue);
        ed.frame
            .saves
            .clone()
            .iter()
            .rev()
            .try_for_each(|save| self.load(ed, &spot, save.reg, save.slot).map(drop))
    }
}

/// Where each object goes.
pub(crate) trait FrameLayout {
    /// Whether the prologue has to align SP beyond what the caller did.
    fn realigns(&self, func: &Function) -> bool;

    /// Makes the last changes to the frame's objects, the emergency slots among them.
    fn reserve_slots(&mut self, ed: &mut Editor) -> Result<SlotPlan>;

    /// Whether the emergency slots go at the start of the frame rather than at its end.
    fn keeps_slots_near_entry(&self, func: &Function) -> bool;

    /// Whether small objects may go in the padding between callee saves.
    fn fills_gaps(&self) -> bool {
        false
    }

    /// Whether layout does anything that it would not at `-O0`.
    fn optimises_layout(&self) -> bool {
        false
    }

    /// Sorts the ordinary objects into the order of layout.
    fn order_objects(&self, _func: &Function, _objects: &mut [ObjectId]) {}

    fn after_layout(&mut self, _ed: &mut Editor) -> Result<()> {
        Ok(())
    }

    /// Where an object is, outside any call sequence.
    fn locate(&self, func: &Function, object: ObjectId) -> Place;

    /// The same for a statepoint, which some targets describe from SP wherever they can.
    fn locate_for_collector(&self, func: &Function, object: ObjectId) -> Place {
        self.locate(func, object)
    }

    /// The DWARF number of the register that tells the vector length, and the scalable bytes that it amounts to.
    fn length_register(&self) -> Option<(u16, i64)> {
        None
    }
}

/// The code that makes the frame and takes it down.
pub(crate) trait PrologueEpilogue {
    fn prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()>;

    fn epilogue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()>;

    fn before_walk(&mut self, _ed: &mut Editor) -> Result<()> {
        Ok(())
    }
}

/// The `postrapseudos` pass.
pub(crate) trait CopyLowering: Reporting {
    /// Replaces a `COPY` with real instructions, for the `postrapseudos` pass.
    fn lower_copy(&self, _ed: &mut Editor, _site: &mut CopySite<'_>) -> Result<()> {
        Err(Error::unsupported(format_args!("the postrapseudos pass on {}", self.name())))
    }

    /// Does what that pass does to any other instruction, which is mostly nothing.
    fn expand_pseudo(&self, _ed: &mut Editor, _inst: InstId) -> Result<()> {
        Err(Error::unsupported(format_args!("the postrapseudos pass on {}", self.name())))
    }
}
