//! What ARM and Thumb dumps show and omit.

use crate::error::Result;
use crate::input::Draft;
use crate::input::dialect::{Dialect, DumpedMask, FramePointer};
use crate::mir::keys::Keys;

const THUMB2: &str = "t2*";
const THUMB: &str = "tBX_RET tBL tB tBcc tLDR* tSTR* tADD* tMOV* tCMP*";
const ARM: &str = "BX_RET MOVPCLR LDRi12 STRi12 ADDri MOVi MOVr CMPri";

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| {
        architecture.starts_with("thumb")
            || architecture.starts_with("arm") && !architecture.starts_with("arm64")
    },
    presets: &[("armv7a-none-eabi", ""), ("thumbv7m-none-eabi", ""), ("thumbv6m-none-eabi", "")],
    machine: "arm",
    flags: "",
    info_keys: &[Keys { parents: "machineFunctionInfo", names: "isLRSpilled" }],
    processor_in: |_| None,
    earlier: None,
    marks: "$cpsr t2* tBX_RET tBL tLDR* tSTR* tADD* BX_RET MOVPCLR LDRi12 STRi12 ADDri",
    hints: "$r0 $r1 $r2 $r3",
    triples,
    subtarget: |_| Ok(()),
    frame_pointer: |draft| match draft.sheet.value("triple") {
        Some(triple) if triple.starts_with("thumb") => {
            FramePointer { register: "$r7", next: "$r9", usual: "none" }
        }
        _ => FramePointer { register: "$r11", next: "", usual: "none" },
    },
    complete,
    masks: &[
        DumpedMask { name: "csr_aapcs_thisreturn", size: 69, shows: "$r0 $r4 $r9" },
        DumpedMask { name: "csr_aapcs", size: 68, shows: "$r4 $r9" },
    ],
};

/// The opcodes give the instruction set away, but seldom the version of the architecture.
fn triples<'a>(draft: &'a Draft<'_>) -> (&'static [&'static str], Option<&'a str>) {
    // ARMv8-M Baseline is Thumb1 with a few wide instructions.
    let is_baseline =
        |word: &str| ["t2MOVi16", "t2MOVTi16", "t2MOVi32imm", "t2SDIV", "t2UDIV", "t2B"].contains(&word);
    let is_thumb2 = draft.all_words.matching(THUMB2).any(|word| !is_baseline(word));
    let triples: &[&str] = if !draft.words.has(THUMB) && !draft.words.has(THUMB2) && draft.all_words.has(ARM)
    {
        &["armv7a-none-eabi", "armv6-none-eabi", "armv4t-none-eabi"]
    } else if is_thumb2 {
        &["thumbv7m-none-eabi", "thumbv7a-none-eabi"]
    } else if draft.all_words.has("tLDR* tSTR* tADD* tMOVi8 tCMP*") {
        &["thumbv6m-none-eabi", "thumbv8m.base-none-eabi", "thumbv4t-none-eabi"]
    } else {
        &["thumbv7m-none-eabi", "thumbv6m-none-eabi"]
    };
    (triples, None)
}

fn complete(draft: &mut Draft<'_>) -> Result<()> {
    draft.assume_local_frame_size()?;
    // Arguments that came in registers and are wanted in memory are stored just below SP.
    let is_below = draft.fixed_objects().any(|(offset, _)| offset < 0);
    draft.assume_variadic(is_below);
    Ok(())
}
