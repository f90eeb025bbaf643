//! The parts of an AArch64 function's state that regscope declines.

use super::registers::callee_saved;
use super::subtarget::Subtarget;
use crate::error::{Error, Result};
use crate::mir::{Function, Inst, Traits};
use crate::regs::Reg;

/// The bytes from which a frame is declined. Each 16 MiB of an offset takes an instruction of its own.
pub(super) const LARGEST_FRAME: i64 = 1 << 33;

pub(super) fn require_modelled(func: &Function, subtarget: &Subtarget) -> Result<()> {
    let live_ins = || func.code.blocks().flat_map(|block| &func.code[block].live_ins);
    let scalable_sizes =
        ["stackSizeZPR", "stackSizePPR", "stackSizeSVE"].map(|key| func.target_info().get(key));
    let faults = [
        (func.callee_saved != callee_saved(subtarget.is_darwin), "a `calleeSavedRegisters` list of its own"),
        (scalable_sizes.iter().any(|size| !matches!(size.text(), "" | "0")), "a scalable part of the frame"),
        (
            func.frame.objects().any(|object| object.fixed && object.offset < 0),
            "a fixed object below the stack pointer on entry",
        ),
        (func.target_info().get("hasStreamingModeChanges").flag()?, "changes of streaming mode"),
        (live_ins().any(|live_in| live_in.is_partial()), "live-ins with lane masks on AArch64"),
        (
            func.code[func.code.entry()].live_ins.iter().any(|live_in| is_scalable(func, live_in.reg)),
            "the SVE calling convention",
        ),
    ];
    if let Some((_, what)) = faults.iter().find(|(applies, _)| *applies) {
        return Err(Error::unsupported(what));
    }
    let mut insts = func.code.all_insts().map(|id| &func.code[id]);
    insts.try_for_each(|inst| {
        fault_in(func, inst).map_or(Ok(()), |what| Err(Error::unsupported(what).at(inst.location)))
    })
}

fn fault_in(func: &Function, inst: &Inst) -> Option<&'static str> {
    let is_tail_call = inst.traits.contains(Traits::TAIL_CALL);
    let pops = inst.operands.get(1).and_then(|operand| operand.as_imm()).is_some_and(|bytes| bytes != 0);
    if pops && (is_tail_call || inst.is(Traits::CALL_FRAME_DESTROY)) {
        Some("a callee that pops its own arguments")
    } else if inst.is(Traits::RETURN) && inst.physical_regs().any(|(reg, _)| is_scalable(func, reg)) {
        Some("the SVE calling convention")
    } else {
        let is_tag_store =
            ["STG", "STZG", "ST2G", "STZ2G"].iter().any(|start| inst.opcode.starts_with(start));
        is_tag_store.then_some("memory tagging")
    }
}

fn is_scalable(func: &Function, reg: Reg) -> bool {
    func.regs().name(reg).starts_with(['z', 'p'])
}
