//! The parts of an AArch64 function's state that regscope declines.

use super::opcodes::Form;
use crate::error::{Error, Result};
use crate::mir::{Function, Inst, Offset, Traits};
use crate::regs::Reg;

/// The bytes from which a frame is declined. Each 16 MiB of an offset takes an instruction of its own.
pub(super) const LARGEST_FRAME: i64 = 1 << 33;

/// The same for scalable bytes, of which an instruction adds 512.
pub(super) const LARGEST_SCALABLE: i64 = 1 << 18;

/// What is declined about an access, if anything.
pub(super) fn excess(offset: Offset, displacement: i64, form: &Form) -> Option<&'static str> {
    let is_scaled = matches!(form, Form::Offset(field) if field.is_scalable);
    match offset + if is_scaled { Offset::scalable(displacement) } else { displacement.into() } {
        Offset { fixed, .. } if fixed.abs() >= LARGEST_FRAME => Some("an offset of 8 GiB or more on AArch64"),
        Offset { scalable, .. } if scalable.abs() >= LARGEST_SCALABLE => {
            Some("an offset of 16,384 vectors or more")
        }
        _ => None,
    }
}

pub(super) fn require_modelled(func: &Function, by_convention: &[Reg]) -> Result<()> {
    let live_ins = || func.code.blocks().flat_map(|block| &func.code[block].live_ins);
    let faults = [
        (func.callee_saved != by_convention, "a `calleeSavedRegisters` list of its own"),
        (!matches!(func.target_info().get("stackSizePPR").text(), "" | "0"), "an area for predicates alone"),
        (
            func.frame.objects().any(|object| object.fixed && object.offset < 0),
            "a fixed object below the stack pointer on entry",
        ),
        (func.target_info().get("hasStreamingModeChanges").flag()?, "changes of streaming mode"),
        (live_ins().any(|live_in| live_in.is_partial()), "live-ins with lane masks on AArch64"),
    ];
    if let Some((_, what)) = faults.iter().find(|(applies, _)| *applies) {
        return Err(Error::unsupported(what));
    }
    let mut insts = func.code.all_insts().map(|id| &func.code[id]);
    let popper = insts.find(|inst| pops_arguments(inst));
    popper.map_or(Ok(()), |inst| {
        Err(Error::unsupported("a callee that pops its own arguments").at(inst.location))
    })
}

fn pops_arguments(inst: &Inst) -> bool {
    let pops = inst.operands.get(1).and_then(|operand| operand.as_imm()).is_some_and(|bytes| bytes != 0);
    pops && (inst.traits.contains(Traits::TAIL_CALL) || inst.is(Traits::CALL_FRAME_DESTROY))
}
