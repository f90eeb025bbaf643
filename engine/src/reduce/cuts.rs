//! The ways to make a case smaller.

use smol_str::format_smolstr;

use super::case::object_number;
use super::context::{self, object_name, renamed};
use super::{Case, Cut, Picker, flow, values};
use crate::mir::yaml::Node;
use crate::mir::{Flags, Inst, ObjectKind, Operand, Traits, align_to};

/// Those that take most away come first.
pub(super) const ALL: &[Cut] = &[
    context::drop_ir,
    flow::straighten,
    flow::join,
    flow::end_early,
    summarise,
    delete,
    drop_objects,
    merge_objects,
    drop_keys,
    context::drop_settings,
    drop_implicit_operands,
    drop_live_ins,
    drop_trimmings,
];

/// Offers each instruction but the branches. The end of a call sequence goes with its start.
fn take_insts(insts: &[Inst], picker: &mut Picker) -> Vec<bool> {
    let mut taken: Vec<bool> =
        insts.iter().map(|inst| !inst.is(Traits::TERMINATOR) && picker.takes()).collect();
    let mut opening = None;
    for (at, inst) in insts.iter().enumerate().filter(|(_, inst)| inst.is_call_frame()) {
        let is_taken = std::mem::take(&mut taken[at]);
        if inst.is(Traits::CALL_FRAME_SETUP) {
            opening = is_taken.then_some(at);
        } else if let Some(start) = opening.take() {
            (taken[start], taken[at]) = (true, true);
        }
    }
    taken
}

fn summarise(Case { func, pieces, .. }: &mut Case, picker: &mut Picker) {
    for piece in pieces {
        let taken = take_insts(&piece.insts, picker);
        let (mut insts, mut rest) = (Vec::new(), piece.insts.as_slice());
        for stretch in taken.chunk_by(|a, b| a == b) {
            let run = rest.split_off(..stretch.len()).unwrap_or_default();
            if stretch[0] && run.len() > 1 {
                insts.push(values::summarise(func, run))
            } else {
                insts.extend_from_slice(run)
            }
        }
        piece.insts = insts;
    }
}

fn delete(case: &mut Case, picker: &mut Picker) {
    for piece in &mut case.pieces {
        let mut taken = take_insts(&piece.insts, picker).into_iter();
        piece.insts.retain(|_| taken.next() == Some(false));
    }
}

fn drop_objects(case: &mut Case, picker: &mut Picker) {
    let (named, frame) = (case.named_objects(), &mut case.func.frame);
    for id in frame.ids().filter(|id| !named[id.index()]) {
        frame[id].removed = frame[id].removed || picker.takes();
    }
}

/// Objects that nothing names may still be needed for the room that they take, and one can take it all.
fn merge_objects(case: &mut Case, picker: &mut Picker) {
    let (named, frame) = (case.named_objects(), &mut case.func.frame);
    let mut first = None;
    for id in frame.ids() {
        let object = frame[id].clone();
        if !object.is_on_stack()
            || object.fixed
            || object.kind == ObjectKind::VariableSized
            || named[id.index()]
        {
            continue;
        }
        if picker.takes() && *first.get_or_insert(id) != id {
            let whole = &mut frame[first.unwrap_or(id)];
            (whole.size, whole.align) =
                (align_to(whole.size, object.align) + object.size, whole.align.max(object.align));
            frame[id].removed = true;
        }
    }
}

fn drop_keys(case: &mut Case, picker: &mut Picker) {
    let calls = case.insts().any(|inst| inst.is_call_frame() || inst.is(Traits::CALL));
    let is_needed = |key: &str, value: &Node| match key {
        "name" | "tracksRegLiveness" | "jumpTable" | "constants" | "machineMetadataNodes" => true,
        "adjustsStack" | "hasCalls" => calls && value.is_true(),
        // Without these the target would be left with placeholders for its pointers.
        _ => key.ends_with("Reg") && value.text().starts_with('$') && !value.text().ends_with("_reg"),
    };
    let header = &mut case.func.header;
    for map in ["frameInfo", "machineFunctionInfo"] {
        let keys = header.entry(map);
        keys.retain(|key, value| is_needed(key, value) || key == "restorePoint" || !picker.takes());
        if keys.get("savePoint").is_absent() {
            keys.take("restorePoint");
        }
    }
    header.retain(|key, value| match key {
        "frameInfo" | "machineFunctionInfo" => !value.entries().is_empty(),
        _ => !value.is_absent() && (is_needed(key, value) || !picker.takes()),
    });
}

/// An opcode's own implicit operands must stay, and those are few.
fn drop_implicit_operands(case: &mut Case, picker: &mut Picker) {
    const MOST_OF_AN_OPCODE: usize = 4;
    case.edit_insts(|inst| {
        let is_free = values::is_summary(inst) || inst.is(Traits::CALL);
        let is_long =
            inst.operands.iter().filter(|operand| operand.is_implicit()).count() > MOST_OF_AN_OPCODE;
        let reads_freely = inst.is(Traits::RETURN)
            || is_long
                && !inst.is(Traits::LOAD | Traits::STORE | Traits::INLINE_ASM)
                && !inst.regs().any(|each| each.is_def());
        let may_go = |operand: &Operand| {
            operand
                .as_reg()
                .is_some_and(|each| each.is_implicit() && (is_free || reads_freely && !each.is_def()))
        };
        if inst.bundle.is_empty() {
            inst.operands.retain(|operand| !(may_go(operand) && picker.takes()));
        }
    });
}

fn drop_live_ins(Case { func, pieces, .. }: &mut Case, picker: &mut Picker) {
    pieces.iter().for_each(|piece| func.code[piece.id].live_ins.retain(|_| !picker.takes()));
}

fn drop_trimmings(case: &mut Case, picker: &mut Picker) {
    if picker.takes() {
        case.edit_insts(|inst| inst.regs_mut().for_each(|each| each.flags -= Flags::RENAMABLE));
    }
    if picker.takes() {
        case.edit_insts(|inst| inst.modifiers = Default::default());
    }
    for piece in &case.pieces {
        case.func.code[piece.id]
            .attributes
            .retain(|attribute| !(attribute.starts_with("align") && picker.takes()));
    }
}

/// Closes the gaps in the numbers of objects and blocks.
pub(super) fn renumber(case: &mut Case) {
    let func = &mut case.func;
    let (mut objects, mut blocks) = (rustc_hash::FxHashMap::default(), rustc_hash::FxHashMap::default());
    for fixed in [false, true] {
        let ids: Vec<_> =
            func.frame.ids().filter(|&id| func.frame[id].fixed == fixed && !func.frame[id].removed).collect();
        for (number, id) in (0..).zip(ids) {
            objects.insert(
                (fixed, std::mem::replace(&mut func.frame[id].number, number)),
                object_name(fixed, number),
            );
        }
    }
    for (number, piece) in case.pieces.iter().enumerate() {
        let block = &mut func.code[piece.id];
        blocks.insert(block.number().to_owned(), format!("%bb.{number}"));
        block.label = format_smolstr!("bb.{number}");
    }
    let new = |name: &str| match name.strip_prefix("%bb.") {
        Some(block) => blocks.get(block.split('.').next()?).cloned(),
        None => objects.get(&object_number(name)?).cloned(),
    };
    func.header.edit_texts(&mut |text| renamed(text, new));
    case.edit_insts(|inst| inst.memory = renamed(&inst.memory, new).as_str().into());
}
