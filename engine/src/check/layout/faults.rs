//! Objects that overlap, stray from the frame, or lack their alignment.

use super::{Layout, Owner};
use crate::check::value::Values;
use crate::ids::ObjectId;
use crate::mir::{Object, ObjectKind};

const USUAL_ALIGNMENT: i64 = 16;

impl Layout<'_> {
    /// A sentence for each object of the input that is misplaced. Unless the prologue `is_understood`, it may realign.
    pub(in crate::check) fn faults(&self, is_understood: bool, values: &mut Values) -> Vec<String> {
        let (mut faults, frame) = (Vec::new(), &self.before.frame);
        for (at, area) in self.areas.iter().enumerate() {
            let mut furthest: Option<(i64, &Object)> = None;
            for &(start, end, owner) in &area.extents {
                let Owner::Input(id) = owner else { continue };
                let (object, Some(address)) = (&frame[id], self.address(id)) else { continue };
                if let Some((_, other)) =
                    furthest.filter(|&(reach, other)| reach > start && !(other.fixed && object.fixed))
                {
                    faults.push(format!("`{object}` and `{other}` overlap in the frame."));
                }
                furthest = furthest.filter(|&(reach, _)| reach > end).or(Some((end, object)));
                if is_understood && !self.is_in_frame(address, address.plus(end - start), values) {
                    faults.push(format!(
                        "`{object}` lies outside the frame's {} bytes.",
                        self.after.frame.size
                    ));
                }
                let align = self.counterpart(id).map_or(1, |id| self.after.frame[id].align).max(1);
                // A GPU rounds an SP that is scaled, and a kernel's stack starts at zero.
                let is_start_aligned = self.abi.is_kernel
                    || self.abi.grows_up && self.realigned.is_some_and(|(_, to)| to >= align);
                // A dump does not name its system, and so not how that aligns SP.
                let is_usual = self.is_dumped() && align <= USUAL_ALIGNMENT && start % align == 0;
                let is_known = values.is_multiple(address, align)
                    || is_start_aligned && address.offset % align == 0
                    || is_usual;
                if is_understood && !is_known && !area.region.is_scalable() {
                    faults.push(format!("`{object}` does not get the alignment that it asks for."));
                }
            }
            let earlier = self.areas[..at].iter().filter_map(|other| other.hull.zip(area.hull));
            for (one, other) in earlier.filter(|_| !self.abi.grows_up) {
                if !values.is_at_most(one.1, other.0) && !values.is_at_most(other.1, one.0) {
                    faults.push(format!(
                        "The objects around `{}` and those around `{}` can overlap.",
                        frame[one.2], frame[other.2]
                    ));
                }
            }
        }
        faults.extend(self.exposed_protector());
        faults
    }

    /// An overflow runs upward, so it must meet the protector before the saves.
    fn exposed_protector(&self) -> Option<String> {
        let (frame, protector) = (&self.before.frame, self.before.frame.protector?);
        let guard = self.address(protector).filter(|_| !self.abi.grows_up)?;
        let is_above = |&id: &ObjectId| {
            let is_local = !frame[id].fixed && frame[id].kind == ObjectKind::Default && frame[id].size > 0;
            is_local
                && self
                    .address(id)
                    .and_then(|address| address.distance_from(guard))
                    .is_some_and(|gap| gap > 0)
        };
        let exposed = frame.ids().find(is_above)?;
        Some(format!(
            "`{}` lies above the protector `{}`, so an overflow of it reaches the saves unnoticed.",
            frame[exposed], frame[protector]
        ))
    }
}
