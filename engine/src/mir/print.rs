//! Prints a function as MIR that llc reads back.

use std::fmt::Write;

use super::yaml::Node;
use super::{Flags, Function, Inst, ObjectKind, Operand, RegOperand, Register, Stage};
use crate::ids::{BlockId, ObjectId};

/// The flags after `implicit` and `def`, in llc's order.
const FLAG_WORDS: [(Flags, &str); 6] = [
    (Flags::INTERNAL, "internal "),
    (Flags::DEAD, "dead "),
    (Flags::KILL, "killed "),
    (Flags::UNDEF, "undef "),
    (Flags::EARLY_CLOBBER, "early-clobber "),
    (Flags::RENAMABLE, "renamable "),
];

pub(crate) fn function(func: &Function) -> String {
    const USUAL_LINE: usize = 100;
    let mut out = String::with_capacity(USUAL_LINE * (func.code.all_insts().count() + 40));
    out.push_str("---\n");
    header(func).write_entries(&mut out, 0);
    out.push_str("body:             |\n");
    for block in func.code.blocks() {
        if block != func.code.entry() {
            out.push('\n');
        }
        write_block(&mut out, func, block);
    }
    out.push_str("...\n");
    out
}

fn header(func: &Function) -> Node {
    let (mut header, frame) = (func.header.clone(), &func.frame);
    let mut info = frame.info.clone();
    info.set("stackSize", Node::plain(frame.size));
    info.set("maxAlignment", Node::plain(frame.max_align));
    if frame.offset_adjustment != 0 {
        info.set("offsetAdjustment", Node::plain(frame.offset_adjustment));
    }
    if let Some(size) = frame.max_call_frame {
        info.set("maxCallFrameSize", Node::plain(size));
    }
    if frame.saves_known && !func.quirks.omits_saves_known {
        info.set("isCalleeSavedInfoValid", Node::plain(true));
    }
    header.set("frameInfo", info);
    header.take("registers");
    func.call_sites.write(func, &mut header);
    for (key, fixed) in [("fixedStack", true), ("stack", false)] {
        let ids = frame.ids().filter(|&id| frame[id].fixed == fixed && !frame[id].removed);
        header.set(key, Node::list(ids.map(|id| object(func, id))));
    }
    header
}

pub(crate) fn object(func: &Function, id: ObjectId) -> Node {
    let object = &func.frame[id];
    let mut node = Node::default();
    node.set("id", Node::plain(object.number));
    if !object.name.is_empty() {
        node.set("name", Node::quoted(&object.name));
    }
    for (_, word) in ObjectKind::SPELLINGS.iter().filter(|(kind, _)| *kind == object.kind) {
        node.set("type", Node::plain(word));
    }
    node.set("offset", Node::plain(object.offset));
    if object.kind != ObjectKind::VariableSized {
        node.set("size", Node::plain(object.size));
    }
    node.set("alignment", Node::plain(object.align));
    if let Some(stack_id) = &object.stack_id {
        node.set("stack-id", Node::plain(stack_id));
    }
    if let Some(save) = func.frame.saves.iter().find(|save| save.slot == id) {
        node.set("callee-saved-register", Node::quoted(format_args!("${}", func.regs().name(save.reg))));
        node.set("callee-saved-restored", Node::plain(save.restored));
    }
    for (key, value) in object.rest.entries().iter().filter(|(_, value)| !value.text().is_empty()) {
        node.set(key, value.clone());
    }
    node
}

fn write_block(out: &mut String, func: &Function, id: BlockId) {
    let block = &func.code[id];
    write_block_header(out, func, id, block.successors_text.as_deref());
    if !block.live_ins.is_empty() {
        out.push('\n');
    }
    func.code.insts(id).for_each(|inst| write_statement(out, func, &func.code[inst]));
}

pub(crate) fn write_block_header(out: &mut String, func: &Function, id: BlockId, successors: Option<&str>) {
    let block = &func.code[id];
    let mut attributes = block.attributes.clone();
    if block.call_frame_size != 0 {
        attributes.push(smol_str::format_smolstr!("call-frame-size {}", block.call_frame_size));
    }
    out.extend(["  ", &block.label]);
    if !attributes.is_empty() {
        let _ = write!(out, " ({})", attributes.join(", "));
    }
    out.push_str(":\n");
    if let Some(successors) = successors {
        out.extend(["    successors:", if successors.is_empty() { "" } else { " " }, successors, "\n"]);
    }
    for (at, live_in) in block.live_ins.iter().enumerate() {
        out.extend([if at == 0 { "    liveins: $" } else { ", $" }, func.regs().name(live_in.reg)]);
        if live_in.is_partial() {
            // Padding by a width goes one character at a time.
            let zeros = (live_in.lanes | 1).leading_zeros() as usize / 4;
            let _ = write!(out, "{}{:X}", &":0x000000000000000"[..3 + zeros], live_in.lanes);
        }
    }
    if !block.live_ins.is_empty() {
        out.push('\n');
    }
}

/// An instruction's line, or a bundle's lines.
pub(crate) fn write_statement(out: &mut String, func: &Function, inst: &Inst) {
    out.push_str("    ");
    write_inst(out, func, inst);
    if !inst.bundle.is_empty() {
        out.push_str(" {\n");
        for member in &inst.bundle {
            out.push_str("      ");
            write_inst(out, func, member);
            out.push('\n');
        }
        out.push_str("    }");
    }
    out.push('\n');
}

/// How many operands stand left of the `=`.
pub(crate) fn result_count(inst: &Inst) -> usize {
    let is_result =
        |operand: &&Operand| operand.as_reg().is_some_and(|reg| reg.is_def() && !reg.is_implicit());
    inst.operands.iter().take_while(is_result).count()
}

/// The flags that stand before the opcode, each with a space after it.
pub(crate) fn write_modifiers(out: &mut String, inst: &Inst) {
    out.push_str(match inst.stage {
        Stage::Body => "",
        Stage::Setup => "frame-setup ",
        Stage::Destroy => "frame-destroy ",
    });
    out.push_str(&inst.modifiers);
}

pub(crate) fn write_inst(out: &mut String, func: &Function, inst: &Inst) {
    let (results, arguments) = inst.operands.split_at(result_count(inst));
    for (at, result) in results.iter().enumerate() {
        write_flags(out, result, true);
        write_value(out, func, result);
        out.push_str(if at + 1 == results.len() { " = " } else { ", " });
    }
    write_modifiers(out, inst);
    out.push_str(&inst.opcode);
    let mut separator = " ";
    for argument in arguments {
        out.push_str(std::mem::replace(&mut separator, ", "));
        write_flags(out, argument, false);
        write_value(out, func, argument);
    }
    for (keyword, text) in [("", inst.annotations.as_str()), ("debug-location ", &inst.debug_location)] {
        if !text.is_empty() {
            out.extend([std::mem::replace(&mut separator, ", "), keyword, text]);
        }
    }
    if !inst.memory.is_empty() {
        out.extend([" :: ", &inst.memory]);
    }
}

pub(crate) fn write_flags(out: &mut String, operand: &Operand, is_result: bool) {
    let Some(operand) = operand.as_reg() else { return };
    out.push_str(match (operand.is_implicit(), operand.is_def()) {
        (true, true) => "implicit-def ",
        (true, false) => "implicit ",
        (false, true) if !is_result => "def ",
        (false, _) => "",
    });
    out.extend(FLAG_WORDS.iter().filter(|(flag, _)| operand.flags.contains(*flag)).map(|(_, word)| *word));
}

/// An operand without its flags.
pub(crate) fn write_value(out: &mut String, func: &Function, operand: &Operand) {
    let _ = match operand {
        Operand::Reg(RegOperand { reg, tied_def, .. }) => {
            out.extend(match *reg {
                Register::None => ["$", "noreg"],
                Register::Physical(reg) => ["$", func.regs().name(reg)],
                Register::Virtual(id) => ["%", &func.virtual_reg(id).name],
            });
            tied_def.map_or(Ok(()), |def| write!(out, "(tied-def {def})"))
        }
        Operand::Imm(value) => out.write_str(itoa::Buffer::new().format(*value)),
        Operand::SpeltImm(spelt) => out.write_str(&spelt.1),
        Operand::Frame(id) => write!(out, "{}", func.frame[*id]),
        Operand::Block(id) => {
            out.push_str("%bb.");
            out.write_str(func.code[*id].number())
        }
        Operand::Mask(id) => out.write_str(func.regs().mask(*id).name),
        Operand::Other(text) => out.write_str(text),
    };
}
