//! What AMDGPU dumps show and omit. They omit all of `machineFunctionInfo`.

use crate::error::Result;
use crate::input::dialect::{Dialect, DumpedMask, FramePointer};
use crate::input::{Basis, Draft, YES_NO, invalid};
use crate::mir::scan::{lines, lines_with};
use crate::mir::yaml::Node;
use crate::targets::lists;

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| architecture == "amdgcn" || architecture.starts_with("amdgpu"),
    presets: &[
        (super::TRIPLE, "fiji"),
        (super::TRIPLE, "gfx900"),
        (super::TRIPLE, "gfx908"),
        (super::TRIPLE, "gfx90a"),
        (super::TRIPLE, "gfx942"),
        (super::TRIPLE, "gfx1030"),
        (super::TRIPLE, "gfx1100"),
    ],
    machine: "amdgpu",
    flags: "-enable-ipra -amdgpu-spill-vgpr-to-agpr -amdgpu-spill-sgpr-to-vgpr",
    info_keys: super::info::KEYS,
    processor_in: super::subtarget::processor_in,
    earlier: Some(("scratchWaveOffsetReg", super::llvm10::RELEASE)),
    marks: "$sgpr* $vgpr* $agpr* $exec S_ENDPGM SI_RETURN",
    hints: "S_NOP",
    triples: |draft| (&[super::TRIPLE], draft.all_words.find(DIALECT.marks)),
    subtarget,
    frame_pointer: |_| FramePointer { register: "$sgpr33", next: "", usual: "none" },
    complete,
    masks: &[
        DumpedMask { name: "csr_amdgpu_gfx90ainsts", size: 4428, shows: "$agpr32" },
        DumpedMask { name: "csr_amdgpu", size: 956, shows: "$sgpr30 $sgpr33" },
    ],
};

/// A key of `machineFunctionInfo` that MIR does not have: the first free lane in the last of `spillPhysVGPRs`.
pub(super) const FREE_LANE: &str = "firstFreeLane";

const RESOURCE: &str = "$sgpr0_sgpr1_sgpr2_sgpr3";

/// One processor for each way to build a frame, the commonest first, with the VGPRs that a function
/// gets by default.
const PROCESSORS: [(&str, u16); 8] = [
    ("gfx900", 64),
    ("gfx942", 64),
    ("gfx1100", 192),
    ("gfx90a", 64),
    ("gfx908", 64),
    ("gfx1030", 128),
    ("gfx1200", 192),
    ("fiji", 64),
];

/// Words, and the processors that they leave.
const EVIDENCE: &[(&str, &str)] = &[
    ("SCRATCH_*", "gfx942 gfx1100 gfx1200"),
    ("$agpr*", "gfx908 gfx90a gfx942"),
    ("$exec_lo", "gfx1030 gfx1100 gfx1200"),
    (
        "S_AND_SAVEEXEC_B64 S_OR_B64_term S_XOR_B64_term S_MOV_B64_term S_ANDN2_B64_term",
        "gfx900 gfx942 gfx90a gfx908 fiji",
    ),
    ("V_LSHL_ADD_U64_e64 V_MOV_B64_e32", "gfx942"),
    ("V_PK_MOV_B32 V_PK_ADD_F32 V_PK_MUL_F32", "gfx90a gfx942"),
    ("*_fake16_e64 *_t16_e64", "gfx1100 gfx1200"),
    ("GLOBAL_* V_ADD_U32_e*2 V_ADD_U32_e64", "gfx900 gfx942 gfx1100 gfx90a gfx908 gfx1030 gfx1200"),
];

fn subtarget(draft: &mut Draft<'_>) -> Result<()> {
    let has_line = |needle, with| lines_with(draft.body, needle).any(|(_, line)| line.contains(with));
    let in_code = [
        (
            has_line("BUFFER_", "%stack.") || has_line("SI_CALL", RESOURCE),
            "gfx900 gfx90a gfx908 gfx1030 fiji",
        ),
        (has_line("<regmask", "$agpr32"), "gfx90a gfx942"),
        (has_line("<regmask", "$sgpr33"), "gfx900 gfx1100 gfx908 gfx1030 gfx1200 fiji"),
    ];
    let in_words = EVIDENCE.iter().map(|&(words, left)| (draft.all_words.has(words), left));
    let mut candidates: Vec<&str> = PROCESSORS.iter().map(|(name, _)| *name).collect();
    for (_, left) in in_code.into_iter().chain(in_words).filter(|(seen, _)| *seen) {
        // Features can make any of these misleading, so none may rule out every processor.
        if candidates.iter().any(|name| lists(left, name)) {
            candidates.retain(|name| lists(left, name));
        }
    }
    let why = "The processors that fit its stack accesses, its wave size and its registers.";
    let cpu = draft.sheet.guess("cpu", candidates[0], &candidates, why);
    let is_buffered = !["gfx94", "gfx95", "gfx11", "gfx12"].iter().any(|family| cpu.starts_with(family));
    let features = [
        ("+enable-flat-scratch", is_buffered && draft.all_words.has("SCRATCH_*")),
        ("+wavefrontsize64", is_gfx10_or_later(&cpu) && draft.all_words.has(EVIDENCE[3].0)),
    ];
    let shown: Vec<&str> = features.iter().filter(|(_, shown)| *shown).map(|(name, _)| *name).collect();
    if !shown.is_empty() {
        draft.sheet.infer(
            "features",
            &shown.join(","),
            &[],
            "Its instructions need these on this processor.",
        );
    }
    Ok(())
}

fn is_gfx10_or_later(cpu: &str) -> bool {
    cpu.starts_with("gfx1")
}

fn complete(draft: &mut Draft<'_>) -> Result<()> {
    if !draft.header.get("machineFunctionInfo").is_absent() {
        return Ok(());
    }
    let (cpu, features) =
        (draft.sheet.value("cpu").unwrap_or_default(), draft.sheet.value("features").unwrap_or_default());
    let is_flat = features.contains("+enable-flat-scratch")
        || ["gfx94", "gfx95", "gfx11", "gfx12"].iter().any(|family| cpu.starts_with(family));
    let is_entry = assume_convention(draft);
    let has_fp = !is_entry
        || draft
            .header
            .get("stack")
            .items()?
            .iter()
            .any(|object| object.get("type").text() == "variable-sized")
        || draft.command.frame_pointer.as_deref() == Some("all");
    let resource = if is_flat { "$private_rsrc_reg" } else { resource_in(draft.body).unwrap_or(RESOURCE) };
    draft.set_target_info("isEntryFunction", Node::plain(is_entry));
    draft.set_target_info("scratchRSrcReg", Node::quoted(resource));
    draft.set_target_info("stackPtrOffsetReg", Node::quoted("$sgpr32"));
    draft.set_target_info("frameOffsetReg", Node::quoted(if has_fp { "$sgpr33" } else { "$fp_reg" }));
    draft.set_target_info("hasSpilledSGPRs", Node::plain(draft.words.has("SI_SPILL_S*")));
    draft.set_target_info(
        "hasSpilledVGPRs",
        Node::plain(draft.words.has("SI_SPILL_V* SI_SPILL_A* SI_SPILL_WWM*")),
    );
    assume_limit(draft, &cpu);
    assume_whole_wave(draft, is_gfx10_or_later(&cpu), features.contains("+wavefrontsize64"))?;
    if is_entry { assume_inputs(draft, is_flat) } else { assume_callers(draft) }
}

fn assume_callers(draft: &mut Draft<'_>) -> Result<()> {
    let why = "Whether it is `static`, not recursive and only ever called directly. Then it saves no register for its callers.";
    let basis = if draft.has_definition && !draft.is_local { Basis::Inferred } else { Basis::Guessed };
    let is_likely = draft.is_local && draft.attributes.contains("norecurse");
    draft.is_local =
        draft.sheet.pick(basis, "known-callers", if is_likely { "yes" } else { "no" }, YES_NO, why)? == "yes";
    if draft.is_local {
        draft.attributes += " norecurse";
    }
    Ok(())
}

/// Says whether it is an entry function.
fn assume_convention(draft: &mut Draft<'_>) -> bool {
    let choices: &[&str] = match draft.words.find("S_ENDPGM SI_RETURN_TO_EPILOG") {
        Some("S_ENDPGM") => &["amdgpu_kernel", "amdgpu_cs"],
        Some(_) => &["amdgpu_ps"],
        None => &["ccc", "amdgpu_gfx"],
    };
    draft.convention = if draft.has_definition {
        let stated = if draft.convention.is_empty() { "ccc" } else { &draft.convention };
        draft.sheet.infer("convention", stated, choices, "The log has the function's IR.")
    } else {
        draft.sheet.guess(
            "convention",
            choices[0],
            choices,
            "The calling conventions that fit the way it ends.",
        )
    };
    draft.convention.starts_with("amdgpu_") && draft.convention != "amdgpu_gfx"
}

/// The descriptor is the operand after the frame index.
fn resource_in(body: &str) -> Option<&str> {
    let mut accesses = lines_with(body, "BUFFER_")
        .filter_map(|(_, line)| line.split_once(", %stack.").or(line.split_once(" %stack.")));
    accesses.find_map(|(_, rest)| {
        rest.split(", ").nth(1).filter(|reg| reg.starts_with("$sgpr") && reg.matches('_').count() == 3)
    })
}

fn assume_limit(draft: &mut Draft<'_>, cpu: &str) {
    let default = PROCESSORS.iter().find(|(name, _)| *name == cpu).map_or(64, |(_, vgprs)| *vgprs);
    let numbers =
        draft.words.matching("$vgpr*").filter_map(|name| name.rsplit("vgpr").next()?.parse::<u16>().ok());
    let size = if numbers.max().is_some_and(|highest| highest >= default) { "256" } else { "1024" };
    let why = "The most work-items in a group. A smaller group leaves each more VGPRs.";
    let size = draft.sheet.guess("work-group-size", size, &["1024", "256"], why);
    draft.attributes += &format!(" \"amdgpu-flat-work-group-size\"=\"1,{size}\"");
}

/// The VGPRs that hold spilled SGPRs, and the SGPRs that keep EXEC while those are spilled in turn.
fn assume_whole_wave(draft: &mut Draft<'_>, is_gfx10: bool, is_wave_64: bool) -> Result<()> {
    let spills = lines_with(draft.body, "SI_SPILL_").map(|(_, line)| line);
    let mut holders: Vec<&str> = Vec::new();
    for line in spills.filter(|line| line.contains("S32_TO_VGPR") || line.contains("_WWM_")) {
        let holder = line.split([' ', ',']).find(|word| word.starts_with("$vgpr") && word.len() < 9);
        holders.extend(holder.filter(|holder| holders.len() < 256 && !holders.contains(holder)));
    }
    let why = "The VGPRs whose inactive lanes matter. Those that hold spilled SGPRs show; others do not.";
    let basis =
        if draft.words.has("ENTER_STRICT_W* V_SET_INACTIVE_*") { Basis::Guessed } else { Basis::Inferred };
    let holders = draft.sheet.note(basis, "whole-wave-registers", &holders.join(","), &[], why);
    let holders: Vec<&str> = holders.split([',', ' ']).filter(|name| !name.is_empty()).collect();
    // The holders of callee-saved SGPRs are live from the entry. The allocator chose the others.
    let live_ins =
        lines(draft.body).map(|(_, line)| line).find(|line| line.contains("liveins:")).unwrap_or_default();
    let is_live_in = |name: &&&str| live_ins.split([' ', ',']).any(|word| word == **name);
    let from_entry: Vec<&&str> = holders.iter().filter(is_live_in).collect();
    if from_entry.len() < holders.len() {
        let highest = match (is_gfx10, is_wave_64) {
            (true, false) => "$sgpr105",
            (true, true) => "$sgpr104_sgpr105",
            (false, _) => "$sgpr100_sgpr101",
        };
        let why = "The SGPRs that keep EXEC while a whole-wave register is spilled: the highest that the function may use.";
        let copy = draft.sheet.infer("exec-copy", highest, &[], why);
        draft.set_target_info("sgprForEXECCopy", Node::quoted(copy));
    }
    if let Some(last) = from_entry.last()
        && draft.keeps_compile_state()?
    {
        let write = format!("{last} = SI_SPILL_S32_TO_VGPR");
        let lanes = lines_with(draft.body, &write)
            .filter_map(|(_, line)| line.split(", ").nth(1)?.parse::<u8>().ok());
        let free = lanes.max().map_or(0, |lane| i64::from(lane) + 1);
        draft.set_target_info(FREE_LANE, Node::plain(free));
    }
    draft.set_target_info("spillPhysVGPRs", Node::list(from_entry.into_iter().map(Node::quoted)));
    draft.set_target_info("wwmReservedRegs", Node::list(holders.iter().map(Node::quoted)));
    Ok(())
}

/// What may arrive in SGPRs, in order, with how many each takes.
const INPUTS: &[(&str, usize)] = &[
    ("privateSegmentBuffer", 4),
    ("dispatchPtr", 2),
    ("queuePtr", 2),
    ("kernargSegmentPtr", 2),
    ("dispatchID", 2),
    ("flatScratchInit", 2),
    ("LDSKernelId", 1),
    ("workGroupIDX", 1),
    ("workGroupIDY", 1),
    ("workGroupIDZ", 1),
    ("privateSegmentWaveByteOffset", 1),
];

fn assume_inputs(draft: &mut Draft<'_>, is_flat: bool) -> Result<()> {
    const FEW: &str = "kernargSegmentPtr,workGroupIDX";
    const ALL: &str =
        "dispatchPtr,queuePtr,kernargSegmentPtr,dispatchID,workGroupIDX,workGroupIDY,workGroupIDZ";
    let lists_of_inputs = match is_flat {
        true => [FEW, ALL].map(String::from),
        false => [FEW.into(), format!("{ALL},flatScratchInit")]
            .map(|list: String| format!("privateSegmentBuffer,{list},privateSegmentWaveByteOffset")),
    };
    let choices = lists_of_inputs.each_ref().map(String::as_str);
    let why = "What the kernel is given in SGPRs, by the names in MIR's `argumentInfo`. A dump shows only what it reads.";
    let chosen =
        draft.sheet.guess("kernel-inputs", choices[usize::from(draft.words.has("SI_CALL"))], &choices, why);
    let chosen = chosen.replace(',', " ");
    if let Some(unknown) =
        chosen.split_whitespace().find(|name| INPUTS.iter().all(|(known, _)| known != name))
    {
        return Err(invalid("kernel-inputs", unknown, "names from `argumentInfo`"));
    }
    let (mut arguments, mut next) = (Node::default(), 0);
    for &(name, size) in INPUTS.iter().filter(|(name, _)| lists(&chosen, name)) {
        let parts: Vec<String> = (next..next + size).map(|number| format!("sgpr{number}")).collect();
        arguments.entry(name).set("reg", Node::quoted(format_args!("${}", parts.join("_"))));
        next += size;
    }
    draft.set_target_info("argumentInfo", arguments);
    if !lists(&chosen, "flatScratchInit") {
        draft.attributes += " \"amdgpu-no-flat-scratch-init\"";
    }
    Ok(())
}
