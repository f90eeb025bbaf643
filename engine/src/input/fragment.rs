//! Blocks or instructions with no function around them.

use super::assume::invalid;
use super::log::without_slot_index;
use super::{Draft, Entry};
use crate::error::Result;
use crate::limits::{self, MAX_INSTRUCTIONS, MAX_OBJECTS};
use crate::mir::document::{FunctionText, Span};
use crate::mir::scan::{first_word, integer, leading_number, lines};
use crate::mir::yaml::Node;
use crate::mir::{Block, Flags, Function, LiveIn, Traits};
use crate::regs::UnitSet;

const NAME: &str = "fragment";

pub(super) fn unless_named(function: FunctionText) -> Entry {
    if function.is_named {
        Entry::Document(function)
    } else {
        Entry::Fragment(FunctionText { name: NAME.into(), ..function })
    }
}

/// The lines from the first to the last that look like machine code, if any is beyond doubt.
pub(super) fn find(text: &str) -> Option<Entry> {
    let (mut body, mut is_certain, mut count) = (None::<Span>, false, 0);
    for (number, (at, line)) in (1..).zip(lines(text)).filter(|(_, (_, line))| !line.is_empty()) {
        if let Some(certain) = resembles_code(without_slot_index(line).trim()) {
            body.get_or_insert(Span { bytes: at..at, first_line: number }).bytes.end = at + line.len();
            is_certain |= certain;
            count += 1;
        }
        // The reader will refuse this many.
        if is_certain && count > MAX_INSTRUCTIONS {
            break;
        }
    }
    is_certain.then(|| Entry::Fragment(FunctionText { name: NAME.into(), body, ..FunctionText::default() }))
}

/// Some if the line may be MIR, with whether it can be nothing else.
fn resembles_code(line: &str) -> Option<bool> {
    let is_opcode = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && word.bytes().skip(1).any(|byte| byte.is_ascii_uppercase())
    };
    if line.strip_prefix("bb.").and_then(leading_number).is_some() && line.contains(':') {
        return Some(true);
    }
    if line.starts_with("liveins: $") || line.starts_with("successors: %") || line == "}" {
        return Some(false);
    }
    let (word, rest) = first_word(line);
    let has_result =
        ["$", "%", "renamable", "dead", "early-clobber", "undef"].iter().any(|start| word.starts_with(start));
    match line.split_once(" = ") {
        Some((_, value)) if has_result => value.split(' ').take(4).any(is_opcode).then_some(true),
        _ if word.starts_with(|c: char| c.is_ascii_uppercase())
            && rest.contains("%stack.")
            && rest.contains(", ") =>
        {
            Some(true)
        }
        _ => (is_opcode(word)
            && (rest.is_empty()
                || rest.contains(['$', '%'])
                || integer(first_word(rest).0.trim_end_matches(',')).is_some()))
        .then_some(false),
    }
}

/// Declares each stack object that the code names and the header does not.
pub(super) fn declare_objects(draft: &mut Draft<'_>) -> Result<()> {
    for (key, table) in [("stack", "stack"), ("fixedStack", "fixed-stack")] {
        if !draft.header.get(key).is_absent() {
            continue;
        }
        let marker = format!("%{table}.");
        let mentions = draft.body.split(&marker).skip(1).filter_map(leading_number);
        let mut numbers: Vec<u32> = mentions.map(|(number, _)| number).collect();
        numbers.sort();
        numbers.dedup();
        limits::require(numbers.len(), MAX_OBJECTS, "stack objects", draft.location)?;
        for (at, number) in numbers.into_iter().enumerate() {
            let (default, form) = match table {
                "stack" => ("8, 8".to_owned(), "size, alignment"),
                _ => (format!("8, 8, {}", 8 * at), "size, alignment, offset"),
            };
            let name = format!("{table}.{number}");
            let value = draft.sheet.guess(
                &name,
                &default,
                &[],
                &format!("The text does not declare %{name}. The value is: {form}."),
            );
            let given: Option<Vec<i64>> = value.split(',').map(|part| integer(part.trim())).collect();
            let given = given
                .filter(|given| given.len() <= 3)
                .ok_or_else(|| invalid(&name, &value, &format!("`{form}`")))?;
            let mut object = Node::default().at(draft.location);
            object.set("id", Node::plain(number));
            object.set("alignment", Node::plain(8));
            ["size", "alignment", "offset"]
                .into_iter()
                .zip(given)
                .for_each(|(key, value)| object.set(key, Node::plain(value)));
            draft.header.entry(key).push(object);
        }
    }
    Ok(())
}

/// Gives loose instructions the live-ins that they read, and a block after them that has `live_out`.
pub(super) fn bound_liveness(func: &mut Function, live_out: &str) -> Result<()> {
    let (file, entry) = (func.regs(), func.code.entry());
    if func.code[entry].live_ins.is_empty() {
        let (mut known, mut read_first) = (UnitSet::default(), Vec::new());
        for inst in func.code.insts(entry).map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG)) {
            for (reg, _) in inst.physical_regs().filter(|(_, operand)| operand.reads()) {
                if !known.overlaps(file.units(reg)) && !read_first.contains(&reg) {
                    read_first.push(reg);
                }
            }
            let written = inst.physical_regs().filter(|(_, operand)| operand.flags.contains(Flags::DEF));
            written.for_each(|(reg, _)| known.insert(file.units(reg)));
        }
        func.code[entry].live_ins.extend(read_first.into_iter().map(LiveIn::whole));
    }
    let mut next = Block::labelled("bb.1");
    for name in live_out.split([',', ' ']).filter(|name| !name.is_empty()) {
        let reg = file.find(name.trim_start_matches('$'));
        next.add_live_in(reg.ok_or_else(|| invalid("live-out", name, "registers of this target"))?);
    }
    if !next.live_ins.is_empty() {
        let next = func.code.add_block(next);
        func.code[entry].successors.push(next);
    }
    Ok(())
}
