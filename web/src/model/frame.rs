//! Scales a frame so that a 4-byte slot and a 2 MB buffer can both be read.

use std::ops::Range;

use regscope_engine::trace::{FrameObject, ObjectUse, Trace};

/// With more objects than this, neighbours of one kind share a box.
const MOST_BOXES: usize = 9;

/// A stretch of the frame, drawn as one box.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Segment {
    pub(crate) start: i64,
    pub(crate) end: i64,
    /// Indices into the frame's objects. Empty for padding and outgoing arguments.
    pub(crate) objects: Vec<usize>,
    /// Its share of the picture's width, in percent.
    pub(crate) width: f64,
}

/// Addresses rise from left to right. A scalable part is drawn at its smallest.
pub(crate) struct Picture {
    pub(crate) segments: Vec<Segment>,
}

impl Picture {
    /// `focus` lists the objects that keep a box of their own, and `extra` an address that must be in view.
    pub(crate) fn new(trace: &Trace, focus: &[usize], extra: Option<i64>) -> Self {
        let (frame, objects) = (&trace.frame, &trace.frame.objects);
        let mut order: Vec<usize> = (0..objects.len())
            .filter(|&at| frame.place(&objects[at]).is_some() && objects[at].size > 0)
            .collect();
        let place = |at: usize| frame.place(&objects[at]).unwrap_or(0);
        tiny_sort::stable::sort_by_key(&mut order, |&at| place(at));
        let crowded = order.len() > MOST_BOXES;
        let stands_alone =
            |at: usize| focus.contains(&at) || matches!(objects[at].usage, ObjectUse::Emergency(_));
        let merges = |a: usize, b: usize| {
            let both_saves = kind(&objects[a]) == "save" && kind(&objects[b]) == "save";
            let alike = kind(&objects[a]) == kind(&objects[b])
                || [a, b].iter().all(|&at| matches!(kind(&objects[at]), "local" | "spill"));
            !stands_alone(a)
                && !stands_alone(b)
                && (crowded && alike || both_saves && order.len() > MOST_BOXES / 2)
        };

        let marks: Vec<i64> = frame.pointers.iter().map(|pointer| frame.aim(pointer)).chain(extra).collect();
        let mut reached = marks.iter().copied().chain(order.first().map(|&at| place(at))).min().unwrap_or(0);
        let mut segments: Vec<Segment> = Vec::new();
        let own = own_part(trace);
        let mut add = |start: i64, end: i64, objects: &[usize]| {
            // A gap is cut where the frame ends, since what lies beyond is someone else's.
            let cuts = [own.start, own.end]
                .map(|cut| if objects.is_empty() { cut.clamp(start.min(end), end) } else { end });
            for (start, end) in [(start, cuts[0]), (cuts[0], cuts[1]), (cuts[1], end)] {
                if start < end {
                    segments.push(Segment { start, end, objects: objects.to_vec(), width: 0.0 });
                }
            }
        };
        for group in order.chunk_by(|&a, &b| merges(a, b)) {
            let start = place(group[0]).max(reached);
            let end = group.iter().map(|&at| place(at) + objects[at].size).fold(start, i64::max);
            add(reached, start, &[]);
            add(start, end, group);
            reached = end;
        }
        add(reached, marks.into_iter().fold(reached, i64::max), &[]);

        let weight = |segment: &Segment| {
            let bits = ((segment.end - segment.start) as f64).log2();
            match segment.objects.first().map(|&at| objects[at].usage) {
                None => 0.5 + bits * bits / 12.0,
                // It has a tenant's name to show.
                Some(ObjectUse::Emergency(_)) => 11.0,
                Some(_) => 7.0 + bits * bits / 10.0,
            }
        };
        let total: f64 = segments.iter().map(weight).sum();
        segments.iter_mut().for_each(|segment| segment.width = 100.0 * weight(segment) / total);
        Self { segments }
    }

    /// Where an address is drawn, in percent of the width.
    pub(crate) fn position(&self, address: i64) -> f64 {
        let covered = |segment: &Segment| {
            ((address - segment.start) as f64 / (segment.end - segment.start) as f64).clamp(0.0, 1.0)
        };
        self.segments.iter().map(|segment| segment.width * covered(segment)).sum()
    }
}

/// The addresses that the prologue takes.
fn own_part(trace: &Trace) -> Range<i64> {
    let frame = &trace.frame;
    frame.extent().start - frame.scalable.size..frame.extent().end
}

/// What a stretch with no object in it is.
pub(crate) fn gap(trace: &Trace, segment: &Segment) -> &'static str {
    let (frame, own) = (&trace.frame, own_part(trace));
    let holds_arguments =
        frame.outgoing > 0 && segment.start == own.start && segment.end - segment.start >= frame.outgoing;
    match (segment.end <= own.start, segment.start >= own.end) {
        (false, false) if holds_arguments && !frame.grows_up => "outgoing arguments",
        (false, false) => "padding",
        (is_below, _) if is_below == frame.grows_up => "caller's stack",
        _ => "past the frame",
    }
}

/// The style class of an object.
pub(crate) fn kind(object: &FrameObject) -> &'static str {
    match object.usage {
        ObjectUse::Emergency(_) => "emergency",
        ObjectUse::CalleeSave(_) => "save",
        ObjectUse::Spill => "spill",
        ObjectUse::Fixed => "fixed",
        ObjectUse::Scalable => "scalable",
        _ => "local",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::session::Session;

    #[test]
    fn a_small_slot_stays_readable_beside_a_large_buffer() {
        let scene = Session::default().scene.unwrap();
        let picture = Picture::new(scene.trace(), &[], None);
        let boxes: Vec<&Segment> =
            picture.segments.iter().filter(|segment| !segment.objects.is_empty()).collect();
        assert_eq!(boxes.iter().map(|segment| segment.end - segment.start).collect::<Vec<_>>(), [8, 3000, 8]);
        assert!(boxes[0].width > 15.0 && boxes[1].width > 1.5 * boxes[0].width);
        assert!((picture.position(i64::from(i32::MAX)) - 100.0).abs() < 1e-9);
    }
}
