//! A function's `machineFunctionInfo`: the registers that earlier passes set aside for the frame.

use super::limits::Limits;
use super::registers::{self, EXEC, FLAT_SCR, Kind, M0};
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::ObjectId;
use crate::mir::Function;
use crate::mir::keys::Keys;
use crate::mir::yaml::Node;
use crate::regs::Reg;
use crate::targets::setup::register_in;

pub(super) const KEYS: &[Keys] = &[
    Keys {
        parents: "machineFunctionInfo",
        names: "explicitKernArgSize maxKernArgAlign ldsSize gdsSize dynLDSAlign isEntryFunction isChainFunction \
            noSignedZerosFPMath memoryBound waveLimiter hasSpilledSGPRs hasSpilledVGPRs numWaveDispatchSGPRs \
            numWaveDispatchVGPRs scratchRSrcReg scratchWaveOffsetReg frameOffsetReg stackPtrOffsetReg \
            bytesInStackArgArea returnsVoid argumentInfo psInputAddr psInputEnable maxMemoryClusterDWords mode \
            highBitsOf32BitAddress occupancy spillPhysVGPRs wwmReservedRegs scavengeFI vgprForAGPRCopy \
            sgprForEXECCopy longBranchReservedReg hasInitWholeWave dynamicVGPRBlockSize \
            scratchReservedForDynamicVGPRs numKernargPreloadSGPRs isWholeWaveFunction minNumAGPRs",
    },
    Keys { parents: "argumentInfo", names: ARGUMENTS },
    Keys { parents: ARGUMENTS, names: "reg offset mask" },
    Keys {
        parents: "mode",
        names: "ieee dx10-clamp fp32-denormals fp64-fp16-denormals fp32-input-denormals fp32-output-denormals \
            fp64-fp16-input-denormals fp64-fp16-output-denormals",
    },
];

const ARGUMENTS: &str = "privateSegmentBuffer dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit \
    privateSegmentSize firstKernArgPreloadReg workGroupIDX workGroupIDY workGroupIDZ workGroupInfo LDSKernelId \
    privateSegmentWaveByteOffset implicitArgPtr implicitBufferPtr workItemIDX workItemIDY workItemIDZ";

/// Keys that must be false or zero, with what they stand for.
const DECLINED: [(&str, &str); 3] = [
    ("isChainFunction", "chain functions"),
    ("isWholeWaveFunction", "whole-wave functions"),
    ("dynamicVGPRBlockSize", "dynamic VGPR allocation"),
];

/// The arguments that count as preloaded, by their number of SGPRs.
const PRELOADS: [(&str, u32); 3] = [
    ("privateSegmentBuffer", 4),
    ("dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit implicitBufferPtr", 2),
    ("LDSKernelId workGroupIDX workGroupIDY workGroupIDZ workGroupInfo privateSegmentWaveByteOffset", 1),
];

pub(super) struct Info {
    /// A kernel or shader: its frame starts at address zero, and it saves nothing.
    pub(super) is_entry: bool,
    /// The four SGPRs that describe the stack's buffer.
    pub(super) resource: Reg,
    pub(super) sp: Reg,
    pub(super) fp: Reg,
    /// VGPRs whose inactive lanes matter too, such as those that hold spilled SGPRs.
    pub(super) whole_wave: Vec<Reg>,
    /// Keeps EXEC while a whole-wave register is spilled.
    pub(super) exec_copy: Option<Reg>,
    /// The VGPR that AGPRs pass through on gfx908.
    pub(super) agpr_bridge: Option<Reg>,
    pub(super) long_branch: Option<Reg>,
    /// The first emergency slot.
    pub(super) scavenge_slot: Option<ObjectId>,
    /// How many SGPRs arrive with arguments.
    pub(super) preloaded: u32,
}

impl Info {
    pub(super) fn read(func: &Function) -> Result<Self> {
        let info = func.target_info();
        let is_set = |node: &Node| node.flag() != Ok(false) && node.number() != Ok(Some(0));
        if let Some((key, what)) = DECLINED.iter().find(|(key, _)| is_set(info.get(key))) {
            return Err(Error::unsupported(what).at(info.get(key).location));
        }
        let optional = |key| optional_register(func, info.get(key));
        let or_placeholder =
            |key, name| optional(key)?.map_or_else(|| register_in(func, &Node::plain(name)), Ok);
        let mut whole_wave = Vec::new();
        for item in info.get("wwmReservedRegs").items()? {
            let reg = register_in(func, item)?;
            if Kind::of(reg) == Kind::Sgpr {
                return Err(item.expected("a vector register"));
            }
            whole_wave.extend(Some(reg).filter(|reg| !whole_wave.contains(reg)));
        }
        let arguments = info.get("argumentInfo");
        let present =
            |keys: &str| keys.split(' ').filter(|key| !arguments.get(key).is_absent()).count() as u32;
        let kernel_arguments = info.get("numKernargPreloadSGPRs").amount()?.min(32) as u32;
        Ok(Self {
            is_entry: info.get("isEntryFunction").flag()?,
            resource: or_placeholder("scratchRSrcReg", "$private_rsrc_reg")?,
            sp: or_placeholder("stackPtrOffsetReg", "$sp_reg")?,
            fp: or_placeholder("frameOffsetReg", "$fp_reg")?,
            whole_wave,
            exec_copy: optional("sgprForEXECCopy")?,
            agpr_bridge: optional("vgprForAGPRCopy")?,
            long_branch: optional("longBranchReservedReg")?,
            scavenge_slot: read_slot(func, info.get("scavengeFI"))?,
            preloaded: PRELOADS.iter().map(|(keys, size)| present(keys) * size).sum::<u32>()
                + present("firstKernArgPreloadReg") * kernel_arguments,
        })
    }

    pub(super) fn reserve(&self, func: &mut Function, limits: &Limits) {
        func.reserve([self.resource], "as the descriptor of the stack's buffer");
        func.reserve([self.sp], "as the stack pointer");
        func.reserve([self.fp], "as the frame pointer");
        func.reserve([EXEC], "as the mask of active lanes");
        func.reserve([M0, FLAT_SCR].into_iter().chain(registers::always_reserved()), "for the hardware");
        func.reserve(self.whole_wave.iter().copied(), "for whole-wave use");
        func.reserve(self.exec_copy, "to keep EXEC during whole-wave spills");
        func.reserve(self.agpr_bridge, "for copies between AGPRs");
        func.reserve(self.long_branch, "for long branches");
        for (kind, limit) in
            [(Kind::Sgpr, limits.sgprs), (Kind::Vgpr, limits.vgprs), (Kind::Agpr, limits.agprs)]
        {
            let why =
                if limit == 0 { "as the function may use none" } else { "by the function's register limit" };
            func.reserve(kind.all().skip(limit), why);
        }
    }

    /// Writes back what the pass may have changed, so that llc can go on from the result.
    pub(super) fn write(&self, ed: &mut Editor) {
        let file = ed.regs();
        let name = |reg: Reg| Node::quoted(format_args!("${}", file.name(reg)));
        for (key, reg) in [
            ("scratchRSrcReg", Some(self.resource)),
            ("sgprForEXECCopy", self.exec_copy),
            ("vgprForAGPRCopy", self.agpr_bridge),
            ("longBranchReservedReg", self.long_branch),
        ] {
            if reg.is_some() || !ed.target_info().get(key).is_absent() {
                ed.set_target_info(key, reg.map_or(Node::quoted(""), name));
            }
        }
        if !self.whole_wave.is_empty() {
            ed.set_target_info("wwmReservedRegs", Node::list(self.whole_wave.iter().copied().map(name)));
        }
        if let Some(slot) = self.scavenge_slot {
            // llc finds this one by position, not by its `id`.
            let frame = &ed.frame;
            let position =
                frame.objects().take(slot.index()).filter(|other| !other.fixed && !other.removed).count();
            ed.set_target_info("scavengeFI", Node::quoted(format_args!("%stack.{position}")));
        }
    }
}

/// The register in which an argument arrives, if the file says.
pub(super) fn argument(func: &Function, name: &str) -> Result<Option<Reg>> {
    optional_register(func, func.target_info().get("argumentInfo").get(name).get("reg"))
}

fn optional_register(func: &Function, node: &Node) -> Result<Option<Reg>> {
    (!matches!(node.text(), "" | "$noreg")).then(|| register_in(func, node)).transpose()
}

fn read_slot(func: &Function, node: &Node) -> Result<Option<ObjectId>> {
    let find = || {
        let (table, position) = node.text().split_once('.')?;
        let mut peers = func.frame.ids().filter(|&id| func.frame[id].fixed == (table == "%fixed-stack"));
        peers.nth(position.parse().ok()?)
    };
    (!node.text().is_empty()).then(|| find().ok_or_else(|| node.expected("a stack object"))).transpose()
}
