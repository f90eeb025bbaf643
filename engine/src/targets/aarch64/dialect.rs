//! What AArch64 dumps show and omit.

use crate::error::Result;
use crate::input::Draft;
use crate::input::dialect::{Dialect, DumpedMask, FramePointer};
use crate::mir::keys::Keys;

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| matches!(architecture, "aarch64" | "aarch64_be" | "arm64"),
    presets: &[("aarch64", "")],
    machine: "aarch64",
    flags: "-aarch64-redzone -aarch64-order-frame-objects -stack-tagging-merge-settag",
    info_keys: &[Keys {
        parents: "machineFunctionInfo",
        names: "hasRedZone hasStackFrame hasStreamingModeChanges stackSizePPR stackSizeSVE stackSizeZPR",
    }],
    processor_in: |_| None,
    earlier: None,
    marks: "RET_ReallyLR $nzcv $xzr $wzr *Xui *Wui ADDXri $w0 aarch64-*",
    hints: "$fpcr",
    triples: |_| (&["aarch64-linux-gnu", "arm64-apple-macos"], None),
    subtarget: |_| Ok(()),
    frame_pointer: |_| FramePointer { register: "$fp", next: "", usual: "non-leaf" },
    complete,
    masks: &[
        DumpedMask { name: "csr_aarch64_aapcs", size: 125, shows: "$fp $d8" },
        DumpedMask { name: "csr_aarch64_aapcs_thisreturn", size: 128, shows: "$fp $d8" },
    ],
};

fn complete(draft: &mut Draft<'_>) -> Result<()> {
    const SIGNING: &[&str] = &["none", "non-leaf"];
    let why = "Whether the return address is signed, as `-mbranch-protection` asks.";
    let signing = draft.sheet.guess("sign-return-address", "none", SIGNING, why);
    draft.attributes += &format!(" \"sign-return-address\"=\"{signing}\"");
    draft.assume_local_frame_size()
}
