//! Turns the tables at the top of a dump into the keys of a MIR header.

use crate::error::{Error, Location, Result};
use crate::limits::{self, MAX_HEADER_BYTES, MAX_OBJECTS};
use crate::mir::document::Span;
use crate::mir::scan::{integer, lines};
use crate::mir::yaml::Node;

/// A key that MIR does not have.
pub(super) const DEAD_OBJECTS: &str = "deadObjects";

pub(super) fn read(text: &str, preamble: &Span, stack_ids: &[&str]) -> Result<Node> {
    let start = Location::line_start(preamble.first_line);
    limits::require(preamble.bytes.len(), MAX_HEADER_BYTES, "bytes above a function's first block", start)?;
    let mut header = Node::default().at(start);
    // The code numbers fixed objects from the lowest index up, which is the order of the table.
    let (mut fixed_count, mut object_count, mut point) = (0, 0, None);
    for (number, (_, line)) in (preamble.first_line..).zip(lines(preamble.of(text))) {
        let (line, at) = (line.trim(), Location::line_start(number));
        if number == preamble.first_line {
            header.set("tracksRegLiveness", Node::plain(line.contains("TracksLiveness")));
        } else if let Some(entry) = line.strip_prefix("fi#") {
            object_count += 1;
            limits::require(object_count, MAX_OBJECTS, "stack objects", at)?;
            let is_fixed = entry.starts_with('-');
            let table = match is_fixed {
                _ if entry.ends_with(" dead") => DEAD_OBJECTS,
                true => "fixedStack",
                false => "stack",
            };
            header.entry(table).push(object(entry, is_fixed.then_some(fixed_count), stack_ids, at)?);
            fixed_count += u32::from(is_fixed);
        } else if let Some(entry) = line.strip_prefix("cp#") {
            header.entry("constants").push(constant(entry));
        } else if let Some(entry) = line.strip_prefix("%jump-table.") {
            let table = header.entry("jumpTable");
            table.set("kind", Node::plain("block-address"));
            table.entry("entries").push(jump_table(entry));
        } else if let Some(list) = line.strip_prefix("Function Live Ins:") {
            let live_in = |reg: &str| {
                map([("reg", Node::quoted(reg.split(" in ").next().unwrap_or(reg).trim()).at(at))])
            };
            header.set("liveins", Node::list(list.split(',').map(live_in)));
        } else if let Some(kind) =
            line.strip_suffix(" points:").filter(|kind| ["save", "restore"].contains(kind))
        {
            point = Some(format!("{kind}Point"));
        } else if let Some(key) = point.as_ref().filter(|_| line.starts_with("%bb.")) {
            header.entry("frameInfo").entry(key).push(map([("point", Node::quoted(line).at(at))]));
        }
    }
    Ok(header)
}

pub(super) fn map<const N: usize>(entries: [(&str, Node); N]) -> Node {
    let mut node = Node::default();
    entries.into_iter().for_each(|(key, value)| node.set(key, value));
    node
}

/// Reads `3: id=1 size=4, align=4, at location [SP+8]`.
fn object(entry: &str, fixed_number: Option<u32>, stack_ids: &[&str], at: Location) -> Result<Node> {
    let malformed = || Error::bad_input("expected a frame object such as `fi#0: size=4, align=4`").at(at);
    let (index, facts) = entry.split_once(':').ok_or_else(malformed)?;
    let mut object = Node::default().at(at);
    object.set("id", fixed_number.map_or(Node::plain(index), Node::plain).at(at));
    for fact in facts.split([',', ' ']) {
        match fact.split_once('=') {
            Some(("size", size)) => object.set("size", Node::plain(size).at(at)),
            Some(("align", "0")) => return Err(malformed()),
            Some(("align", align)) => object.set("alignment", Node::plain(align).at(at)),
            Some(("id", id)) => {
                let known = id.parse().ok().and_then(|id: usize| stack_ids.get(id));
                object.set("stack-id", Node::plain(known.unwrap_or(&id)));
            }
            _ if fact == "dead" => return Ok(object),
            _ if fact == "variable" => object.set("type", Node::plain("variable-sized")),
            _ => {
                if let Some(offset) = fact.strip_prefix("[SP").filter(|&offset| offset != "]") {
                    object.set("offset", Node::plain(offset.trim_matches(['+', ']'])).at(at));
                }
            }
        }
    }
    if object.get("alignment").is_absent() {
        return Err(malformed());
    }
    // An offset of -1 is the one that a dump leaves out.
    if fixed_number.is_some() && !facts.contains("[SP") {
        object.set("offset", Node::plain(-1));
    }
    Ok(object)
}

/// Reads `0: 1234, align=4`. A dump omits the type, which the alignment hints at.
fn constant(entry: &str) -> Node {
    let (id, rest) = entry.split_once(": ").unwrap_or((entry, ""));
    let (value, align) = rest.rsplit_once(", align=").unwrap_or((rest, "4"));
    let is_float = value.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    let kind = match (integer(value), align) {
        (Some(_), "8") => "i64 ",
        (Some(_), _) => "i32 ",
        _ if value.starts_with('@') => "ptr ",
        (None, "8") if is_float => "double ",
        _ if is_float => "float ",
        _ => "",
    };
    map([
        ("id", Node::plain(id)),
        ("value", Node::quoted(format_args!("{kind}{value}"))),
        ("alignment", Node::plain(align)),
    ])
}

fn jump_table(entry: &str) -> Node {
    let (id, blocks) = entry.split_once(':').unwrap_or((entry, ""));
    map([("id", Node::plain(id)), ("blocks", Node::list(blocks.split_whitespace().map(Node::quoted)))])
}
