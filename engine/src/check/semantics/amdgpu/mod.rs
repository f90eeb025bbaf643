//! AMDGPU. An address is a byte of one thread's own stack.

mod arithmetic;
mod memory;

use super::{Abi, Addressing, Effect, Lanes, Semantics, Setup, Term, View, registers};
use crate::mir::{Function, Inst};
use crate::regs::Reg;

/// The keys of `machineFunctionInfo` that name registers set aside for inserted code.
const SET_ASIDE: [&str; 7] = [
    "scratchRSrcReg",
    "scratchWaveOffsetReg",
    "vgprForAGPRCopy",
    "sgprForEXECCopy",
    "longBranchReservedReg",
    "wwmReservedRegs",
    "spillPhysVGPRs",
];

/// Opcodes that only compute with a frame index, so that the pass may rewrite them at will.
const FOLDABLE: [&str; 10] = [
    "V_MOV_B32_e32",
    "V_MOV_B32_e64",
    "S_MOV_B32",
    "S_ADD_I32",
    "S_ADD_U32",
    "V_ADD_U32_e32",
    "V_ADD_U32_e64",
    "V_ADD_CO_U32_e32",
    "V_ADD_CO_U32_e64",
    "COPY",
];

struct Amdgpu {
    abi: Abi,
    exec: Reg,
    vcc: Reg,
    scc: Reg,
    /// The offset in a scratch access is less than this.
    reach: i64,
    whole_wave: Vec<Reg>,
    descriptor: Vec<Reg>,
}

/// The registers under a key of `machineFunctionInfo`, in order.
fn listed(func: &Function, key: &str) -> Vec<Reg> {
    let node = func.target_info().get(key);
    let nodes = [node].into_iter().chain(node.items().unwrap_or_default());
    let mut regs: Vec<Reg> =
        nodes.filter_map(|node| func.regs().find(node.text().strip_prefix('$')?)).collect();
    regs.sort();
    regs
}

pub(super) fn new(setup: &Setup<'_>, func: &Function) -> Option<Box<dyn Semantics>> {
    let (regs, info) = (func.regs(), func.target_info());
    let has =
        |name| setup.features.iter().rfind(|feature| feature.1 == name).is_some_and(|feature| feature.0);
    // The last two characters of a name such as gfx90a tell models of one generation apart.
    let model = setup.cpu.strip_prefix("gfx").unwrap_or_default();
    let generation: u32 = model.get(..model.len().saturating_sub(2))?.parse().unwrap_or(0);
    let is_narrow = generation >= 10 && !has("wavefrontsize64");
    let is_flat = generation >= 11
        || model.starts_with("94")
        || model.starts_with("95")
        || generation >= 9 && has("enable-flat-scratch");
    let lanes: usize = if is_narrow { 32 } else { 64 };
    let exec = regs.find(if is_narrow { "exec_lo" } else { "exec" })?;

    let mut scratch: Vec<Reg> = SET_ASIDE.into_iter().flat_map(|key| listed(func, key)).collect();
    scratch.extend(registers(regs, &["exec", "flat_scr", "private_rsrc_reg"]));
    let mut pointers = registers(regs, if setup.release.number == 10 { &[] } else { &["sgpr34"] });
    pointers.extend(listed(func, "frameOffsetReg"));
    let vectors = ["vgpr", "agpr"].into_iter().flat_map(|bank| {
        (0..).map_while(move |number| regs.find(&smol_str::format_smolstr!("{bank}{number}")))
    });
    let abi = Abi {
        bits: 32,
        sp: listed(func, "stackPtrOffsetReg").pop(),
        pointers,
        scratch,
        grows_up: true,
        align: 16,
        realigns: true,
        scale: if is_flat { 0 } else { lanes.ilog2() },
        origin: listed(func, "scratchWaveOffsetReg").pop(),
        is_kernel: info.get("isEntryFunction").flag().ok()?,
        lanes: Some(Lanes {
            mask: exec,
            name: "EXEC",
            count: lanes,
            units: regs.units_of(vectors),
            is_prologue_switch: |opcode| opcode.contains("_SAVEEXEC_"),
        }),
        ..Abi::default()
    };
    let vcc = regs.find(if is_narrow { "vcc_lo" } else { "vcc" })?;
    let reach = if generation >= 12 { 1 << 23 } else { 1 << 12 };
    Some(Box::new(Amdgpu {
        abi,
        reach,
        whole_wave: listed(func, "wwmReservedRegs"),
        descriptor: listed(func, "scratchRSrcReg"),
        exec,
        vcc,
        scc: regs.find("scc")?,
    }))
}

impl Semantics for Amdgpu {
    fn abi(&self) -> &Abi {
        &self.abi
    }

    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        self.transfer(view).or_else(|| self.scalar(view)).or_else(|| self.vector(view))
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        if FOLDABLE.contains(&view.opcode()) { self.effects(view) } else { memory::spill(view) }
    }

    fn addressing<'a>(&self, view: View<'a>, original: &Inst) -> Option<Addressing<'a>> {
        self.access(view).or_else(|| Addressing::in_place(view, original, |_| 1))
    }

    fn is_set_aside(&self, before: &Function, reg: Reg) -> bool {
        listed(before, "vgprForAGPRCopy").contains(&reg)
    }

    /// Whole-wave registers, and a kernel's buffer descriptor, move down from the top of their files.
    fn renamings(&self, before: &Function) -> Vec<(Reg, Reg)> {
        let (regs, named) = (before.regs(), before.named_units());
        let is_unused = |reg: &Reg| !named.overlaps(regs.units(*reg));
        let old = listed(before, "wwmReservedRegs").into_iter().filter(|&reg| !regs.name(reg).contains('_'));
        let moved = old.rev().zip(self.whole_wave.iter().copied().filter(is_unused));
        let descriptor = listed(before, "scratchRSrcReg")
            .into_iter()
            .zip(self.descriptor.iter().copied().filter(is_unused));
        moved.take_while(|(old, new)| new < old).chain(descriptor.filter(|_| self.abi.is_kernel)).collect()
    }

    fn folds_return(&self, before: &Inst, after: &Inst) -> bool {
        before.opcode == "SI_RETURN" && after.opcode == "S_SETPC_B64_return"
    }

    fn fits(&self, view: View<'_>) -> bool {
        let offset = self.access(view).and_then(|access| view.imm(*access.operands.last()?));
        let least = if view.opcode().starts_with("BUFFER_") { 0 } else { -self.reach };
        offset.is_none_or(|offset| (least..self.reach).contains(&offset))
    }
}

/// An operand of 32 bits, whose immediate MIR may spell with or without a sign.
fn word(view: View<'_>, at: usize) -> Option<Term> {
    view.imm(at).map(|value| Term::Const((value as i32).into())).or_else(|| view.term(at))
}
