//! AMDGPU. An address is a byte of one thread's own stack.

mod arithmetic;
mod memory;

use super::{Abi, Addressing, Effect, Lanes, Setup, Special, TOO_FAR, Term, View, registers};
use crate::mir::{Function, Inst};
use crate::regs::{Reg, UnitSet};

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
    is_kernel: bool,
    scale: u32,
    origin: Option<Reg>,
    vectors: UnitSet,
    /// Whether a three-operand vector instruction has room for a literal.
    has_long_literals: bool,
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

pub(super) fn new(setup: &Setup<'_>, func: &Function, abi: &mut Abi) -> Option<Box<dyn Special>> {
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
    let vectors = regs.units_of(vectors);
    *abi = Abi {
        bits: 32,
        sp: listed(func, "stackPtrOffsetReg").pop(),
        pointers,
        scratch,
        scale: if is_flat { 0 } else { lanes.ilog2() },
        origin: listed(func, "scratchWaveOffsetReg").pop(),
        is_kernel: info.get("isEntryFunction").flag().ok()?,
        lanes: Some(Lanes {
            mask: exec,
            name: "EXEC",
            count: lanes,
            units: vectors.clone(),
            is_prologue_switch: |opcode| opcode.contains("_SAVEEXEC_"),
        }),
        ..std::mem::take(abi)
    };
    let vcc = regs.find(if is_narrow { "vcc_lo" } else { "vcc" })?;
    let reach = if generation >= 12 { 1 << 23 } else { 1 << 12 };
    Some(Box::new(Amdgpu {
        is_kernel: abi.is_kernel,
        scale: abi.scale,
        origin: abi.origin,
        vectors,
        has_long_literals: generation >= 10,
        reach,
        whole_wave: listed(func, "wwmReservedRegs"),
        descriptor: listed(func, "scratchRSrcReg"),
        exec,
        vcc,
        scc: regs.find("scc")?,
    }))
}

impl Special for Amdgpu {
    fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        self.transfer(view).or_else(|| self.scalar(view)).or_else(|| self.vector(view))
    }

    fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        if FOLDABLE.contains(&view.opcode()) { self.effects(view) } else { memory::spill(view) }
    }

    fn addressing(&self, view: View<'_>, _: &Inst) -> Option<Addressing> {
        self.access(view).map(|(family, address, operands)| Addressing::of(family, vec![address], operands))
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
        moved.take_while(|(old, new)| new < old).chain(descriptor.filter(|_| self.is_kernel)).collect()
    }

    fn misfit(&self, view: View<'_>) -> Option<&'static str> {
        if let Some((_, _, operands)) = self.access(view) {
            let least = if view.opcode().starts_with("BUFFER_") { 0 } else { -self.reach };
            return (!(least..self.reach).contains(&view.imm(*operands.last()?)?)).then_some(TOO_FAR);
        }
        let sources = (0..view.explicit_count())
            .filter_map(|at| Some((view.inst.opcode.operand_class(at)?, view.imm(at)?)));
        if sources.clone().any(|(class, _)| class.starts_with("VGPR_")) {
            return Some("has a number where its encoding takes only a VGPR");
        }
        let mut literals = sources.map(|(_, value)| value as i32).filter(|&value| !is_inline(value));
        let first = literals.next()?;
        if view.opcode().ends_with("_e64") && !self.has_long_literals {
            return Some("has a literal, which its encoding holds only from gfx10 on");
        }
        literals.any(|other| other != first).then_some("has two literals, and its encoding has room for one")
    }
}

/// Whether a constant has a code of its own, and so needs no literal.
fn is_inline(value: i32) -> bool {
    let float = f32::from_bits(value.cast_unsigned());
    (-16..=64).contains(&value) || [0.5, 1.0, 2.0, 4.0].contains(&float.abs()) || value == 0x3e22_f983
}

/// An operand of 32 bits, whose immediate MIR may spell with or without a sign.
fn word(view: View<'_>, at: usize) -> Option<Term> {
    view.imm(at).map(|value| Term::Const((value as i32).into())).or_else(|| view.term(at))
}
