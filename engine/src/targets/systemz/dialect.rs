//! What SystemZ dumps show and omit.

use super::SAVE_AREA;
use crate::error::Result;
use crate::input::dialect::{Dialect, DumpedMask, FramePointer};
use crate::input::{Basis, Draft};
use crate::mir::align_to;
use crate::mir::scan::leading_number;
use crate::mir::yaml::Node;

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| matches!(architecture, "s390x" | "systemz"),
    presets: &[("s390x-linux-gnu", "")],
    machine: "systemz",
    flags: "",
    info_keys: &[],
    processor_in: |_| None,
    earlier: None,
    marks: "$r*d $r*l $r1*h CallBRASL CallJG $fpc",
    hints: "Return $cc MVC MVGHI MVHI",
    triples: |draft| {
        (&["s390x-linux-gnu"], draft.all_words.find(DIALECT.marks).or(draft.all_words.find(DIALECT.hints)))
    },
    subtarget,
    frame_pointer: |_| FramePointer { register: "$r11d", next: "$r10d", usual: "none" },
    complete,
    masks: &[DumpedMask { name: "csr_systemz_elf", size: 63, shows: "$f8d $r6d" }],
};

fn subtarget(draft: &mut Draft<'_>) -> Result<()> {
    match draft.all_words.find("$v* VL* VST*") {
        Some(word) => {
            draft.sheet.infer("cpu", "z13", &["z13"], &format!("`{word}` needs the vector facility."))
        }
        None => draft.sheet.guess(
            "cpu",
            "z13",
            &["z10", "z13"],
            "Only the vector facility, from z13 on, changes frame code.",
        ),
    };
    Ok(())
}

fn complete(draft: &mut Draft<'_>) -> Result<()> {
    const LAYOUTS: &[&str] = &["standard", "backchain", "packed-stack"];
    let why = "The function attribute, if any, that changes the save area. Linux kernel code has `backchain packed-stack`.";
    let layout = draft.sheet.guess("save-area", "standard", LAYOUTS, why);
    draft
        .attributes
        .extend(layout.split_whitespace().filter(|&word| word != "standard").flat_map(|word| [" ", word]));

    // No marker is left around a call, so its arguments show only as displacements from SP.
    let displacements =
        draft.body.split("$r15d, ").skip(1).filter_map(|rest| Some(i64::from(leading_number(rest)?.0)));
    let end =
        displacements.filter(|&at| at >= SAVE_AREA).max().map_or(0, |last| align_to(last + 1, 8) - SAVE_AREA);
    let why = "The bytes of arguments that its calls pass on the stack, as far as the stores to them show.";
    let size = draft.sheet.amount(Basis::Inferred, "call-frame-size", end, &[], why)?;
    draft.header.entry("frameInfo").set("maxCallFrameSize", Node::plain(size));

    let has_register_area = draft.fixed_objects().any(|(offset, size)| offset < 0 && size == 1);
    draft.assume_variadic(has_register_area);
    Ok(())
}
