//! Applies the user's what-ifs to a function.

use crate::WhatIf;
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::mir::Function;
use crate::regs::ClassId;

pub(crate) fn apply(what_if: &WhatIf, func: &mut Function) -> Result<()> {
    func.frame.forced_slot_count = what_if.emergency_slots.map(usize::from);
    for name in &what_if.reserve {
        let reg = func.regs().find(name.trim_start_matches('$'));
        let reg = reg.ok_or_else(|| {
            Error::bad_input(format!("cannot reserve `{name}`: this target has no such register"))
        })?;
        func.reserve([reg], "by a what-if");
    }
    Ok(())
}

/// Adds or drops emergency slots after the target has made its own choice.
pub(super) fn force_slot_count(ed: &mut Editor) {
    let Some(wanted) = ed.frame.forced_slot_count else { return };
    let class = ed.regs().class(ClassId(0));
    let frame = ed.frame_mut();
    // A new slot is like the target's own, or else fits the register class that it lists first.
    let model = frame.emergency_slots.first().map(|&slot| (frame[slot].size, frame[slot].align));
    let (size, align) = model.unwrap_or((class.spill_size, class.spill_align));
    while frame.emergency_slots.len() < wanted {
        let slot = frame.create_spill_slot(size, align);
        frame.emergency_slots.push(slot);
    }
    // A dropped slot stays as an ordinary object, since a target may also address it by itself.
    frame.emergency_slots.truncate(wanted);
}
