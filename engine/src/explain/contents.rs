//! What a frame's bytes are for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::trace::{FrameObject, ObjectId, ObjectUse, Trace};

/// What some bytes of a frame are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Purpose {
    /// Local variables, and the compiler's temporaries.
    Variables,
    /// Values that the register allocator spilled.
    Spills,
    /// The caller's registers.
    Saves,
    /// The scavenger's slots.
    Emergency,
    /// The stack protector's canary.
    Protector,
    /// Incoming arguments, and other objects that the ABI places.
    Fixed,
    /// Room for the arguments of calls.
    Outgoing,
    /// Bytes that nothing uses.
    Padding,
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Variables => "variables",
            Self::Spills => "spills",
            Self::Saves => "saves",
            Self::Emergency => "emergency slots",
            Self::Protector => "stack protector",
            Self::Fixed => "fixed objects",
            Self::Outgoing => "outgoing arguments",
            Self::Padding => "padding",
        })
    }
}

/// A stretch of the stack with one purpose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// What it is for.
    pub purpose: Purpose,
    /// Its lowest address, from the stack pointer on entry.
    pub offset: i64,
    /// In bytes.
    pub size: i64,
    /// The object that it is, if it is one.
    pub object: Option<ObjectId>,
    /// Its variables, its register or else its label. Empty if it is no object.
    pub name: String,
}

/// A frame, taken apart.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contents {
    /// From the caller's side on. Their sizes add up to the frame's.
    pub parts: Vec<Part>,
    /// The objects whose sizes and offsets are multiplied by `vscale`.
    pub scalable: Vec<Part>,
    /// The objects that the frame's size does not count: in the caller's frame, in a red zone, or made at run time.
    pub outside: Vec<Part>,
}

impl Contents {
    /// The bytes for each purpose that has any, the most first.
    pub fn totals(&self) -> Vec<(Purpose, i64)> {
        let mut totals: Vec<(Purpose, i64)> = Vec::new();
        for part in &self.parts {
            match totals.iter_mut().find(|(purpose, _)| *purpose == part.purpose) {
                Some((_, size)) => *size += part.size,
                None => totals.push((part.purpose, part.size)),
            }
        }
        tiny_sort::stable::sort_by_key(&mut totals, |&(purpose, size)| (-size, purpose));
        totals
    }
}

fn part(trace: &Trace, id: ObjectId, object: &FrameObject) -> Part {
    let variables: Vec<String> = object.variables.iter().map(ToString::to_string).collect();
    let mut name = if variables.is_empty() { object.label.to_string() } else { variables.join(", ") };
    let purpose = match object.usage {
        _ if trace.frame.protector == Some(id) => Purpose::Protector,
        ObjectUse::Spill => Purpose::Spills,
        ObjectUse::Fixed => Purpose::Fixed,
        ObjectUse::Emergency(_) => Purpose::Emergency,
        ObjectUse::CalleeSave(reg) => {
            name = trace[reg].name.to_string();
            Purpose::Saves
        }
        _ => Purpose::Variables,
    };
    Part { purpose, offset: object.offset, size: object.size, object: Some(id), name }
}

/// None if the run does not get as far as giving the objects their places.
pub fn contents(trace: &Trace) -> Option<Contents> {
    let frame = &trace.frame;
    frame.laid_out_at?;
    let (extent, mut contents, mut inside) = (frame.extent(), Contents::default(), Vec::new());
    for (at, object) in frame.objects.iter().enumerate() {
        let part = part(trace, ObjectId::new(at), object);
        match object.usage {
            ObjectUse::Scalable => contents.scalable.push(part),
            ObjectUse::VariableSized => contents.outside.push(part),
            _ if object.usage == ObjectUse::Absent || object.size == 0 => {}
            _ if part.offset < extent.end && part.offset + part.size > extent.start => inside.push(part),
            _ => contents.outside.push(part),
        }
    }
    tiny_sort::stable::sort_by_key(&mut inside, |part| (part.offset, part.purpose));
    // With objects of variable size, each call makes its own room.
    let is_dynamic = frame.objects.iter().any(|object| object.usage == ObjectUse::VariableSized);
    let outgoing = if is_dynamic { 0 } else { frame.outgoing } + frame.lent;
    let gap = |parts: &mut Vec<Part>, start: i64, end: i64| {
        let is_far_end = if frame.grows_up { end == extent.end } else { start == extent.start };
        let room = if is_far_end { outgoing.min(end - start) } else { 0 };
        let mut stretches = [(Purpose::Outgoing, room), (Purpose::Padding, end - start - room)];
        stretches.rotate_left(frame.grows_up.into());
        let mut offset = start;
        for (purpose, size) in stretches.into_iter().filter(|&(_, size)| size > 0) {
            parts.push(Part { purpose, offset, size, object: None, name: String::new() });
            offset += size;
        }
    };
    let mut reached = extent.start;
    for part in inside {
        let whole = part.offset..part.offset + part.size;
        let overhangs = [whole.start..extent.start, extent.end..whole.end]
            .into_iter()
            .filter(|beyond| !beyond.is_empty());
        contents.outside.extend(overhangs.map(|beyond| Part {
            offset: beyond.start,
            size: beyond.end - beyond.start,
            ..part.clone()
        }));
        // Fixed objects may overlap each other, and the frame's ends.
        let (offset, end) = (part.offset.max(reached), (part.offset + part.size).min(extent.end));
        if offset < end {
            gap(&mut contents.parts, reached, offset);
            contents.parts.push(Part { offset, size: end - offset, ..part });
            reached = end;
        }
    }
    gap(&mut contents.parts, reached, extent.end);
    contents.parts.iter_mut().chain(&mut contents.outside).for_each(|part| part.offset -= frame.entry);
    if !frame.grows_up {
        contents.parts.reverse();
    }
    Some(contents)
}
