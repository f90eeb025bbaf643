//! What R600 code shows of its target.

use crate::input::dialect::{Dialect, FramePointer};

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| architecture == "r600",
    presets: &[("r600", "redwood")],
    machine: "r600",
    flags: "",
    info_keys: &[],
    processor_in: |_| None,
    earlier: None,
    marks: "$t*_x $t*_y $t*_xy $t*_xyzw r600_* $pred_sel_off",
    hints: "RETURN",
    triples: |draft| (&["r600"], draft.all_words.find(DIALECT.marks)),
    subtarget: |_| Ok(()),
    frame_pointer: |_| FramePointer { register: "", next: "", usual: "none" },
    complete: |_| Ok(()),
    masks: &[],
};
