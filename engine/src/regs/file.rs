//! A target's registers, classes and call masks, as data.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::{SmolStr, ToSmolStr};

use super::{Unit, UnitSet};

/// A physical register. Within a class, numbers rise as LLVM's do, because the forward search
/// takes candidates in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(pub(crate) u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClassId(pub(crate) u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MaskId(u8);

#[derive(Clone)]
struct Description {
    name: SmolStr,
    units: Box<[Unit]>,
    /// For each unit, its bits in a live-in's lane mask. A unit with none is in every mask.
    lanes: &'static [i64],
}

#[derive(Clone)]
pub(crate) struct Class {
    /// As LLVM spells it in messages. MIR spells it in lower case.
    pub(crate) name: &'static str,
    /// The allocation order.
    pub(crate) order: Vec<Reg>,
    pub(crate) spill_size: i64,
    pub(crate) spill_align: i64,
}

/// What a call leaves alone.
#[derive(Clone)]
pub(crate) struct Mask {
    pub(crate) name: &'static str,
    pub(crate) clobbered: UnitSet,
    /// Registers that are lost although their units survive, as only a narrower alias is kept.
    truncated: Vec<Reg>,
}

/// Registers that the page draws together.
#[derive(Clone)]
pub(crate) struct Bank {
    pub(crate) name: &'static str,
    /// Registers that share no unit, each with its short label.
    pub(crate) cells: Vec<(Reg, SmolStr)>,
    pub(crate) columns: u16,
}

#[derive(Clone, Default)]
pub(crate) struct RegFile {
    /// Copies share these, which for a GPU are many.
    regs: Arc<Vec<Description>>,
    by_name: Arc<FxHashMap<SmolStr, Reg>>,
    unit_count: u16,
    classes: Vec<Class>,
    masks: Vec<Mask>,
    pub(crate) banks: Vec<Bank>,
}

impl RegFile {
    pub(crate) fn add_unit(&mut self) -> Unit {
        assert!(self.unit_count() < UnitSet::CAPACITY);
        self.unit_count += 1;
        Unit(self.unit_count - 1)
    }

    pub(crate) fn add(
        &mut self,
        name: impl Into<SmolStr>,
        units: impl IntoIterator<Item = Unit>,
        lanes: &'static [i64],
    ) -> Reg {
        let (reg, name) = (Reg(self.regs.len() as u16), name.into());
        Arc::make_mut(&mut self.by_name).insert(name.clone(), reg);
        Arc::make_mut(&mut self.regs).push(Description { name, units: units.into_iter().collect(), lanes });
        reg
    }

    pub(crate) fn add_class(&mut self, class: Class) {
        self.classes.push(class);
    }

    /// Call this after the last unit is added. Any of `all` that is not `kept` is lost, even if its units survive.
    pub(crate) fn add_mask(
        &mut self,
        name: &'static str,
        kept: impl Iterator<Item = Reg>,
        all: impl Iterator<Item = Reg>,
    ) {
        let kept: FxHashSet<Reg> = kept.collect();
        let surviving = self.units_of(kept.iter().copied());
        let truncated =
            all.filter(|&reg| surviving.covers(self.units(reg)) && !kept.contains(&reg)).collect();
        let clobbered = (0..self.unit_count).map(Unit).collect::<UnitSet>().without(&surviving);
        self.masks.push(Mask { name, clobbered, truncated });
    }

    /// A bank of registers that are labelled by their place in it.
    pub(crate) fn add_numbered_bank(
        &mut self,
        name: &'static str,
        regs: impl Iterator<Item = Reg>,
        columns: u16,
    ) {
        let cells = regs.enumerate().map(|(number, reg)| (reg, number.to_smolstr())).collect();
        self.banks.push(Bank { name, cells, columns });
    }

    /// A bank of one row, labelled by name.
    pub(crate) fn add_named_bank(&mut self, name: &'static str, regs: &[Reg]) {
        let cells = regs.iter().map(|&reg| (reg, self.name(reg).into())).collect();
        self.banks.push(Bank { name, cells, columns: regs.len() as u16 });
    }

    pub(crate) fn count(&self) -> usize {
        self.regs.len()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Reg> + use<> {
        (0..self.regs.len() as u16).map(Reg)
    }

    pub(crate) fn unit_count(&self) -> usize {
        self.unit_count.into()
    }

    pub(crate) fn find(&self, name: &str) -> Option<Reg> {
        self.by_name.get(name).copied()
    }

    /// The name without its `$`.
    pub(crate) fn name(&self, reg: Reg) -> &str {
        &self.regs[usize::from(reg.0)].name
    }

    pub(crate) fn units(&self, reg: Reg) -> &[Unit] {
        &self.regs[usize::from(reg.0)].units
    }

    pub(crate) fn units_of(&self, regs: impl IntoIterator<Item = Reg>) -> UnitSet {
        regs.into_iter().flat_map(|reg| self.units(reg)).copied().collect()
    }

    /// The units of `reg` that a live-in's lane mask selects.
    pub(crate) fn units_in_lanes(&self, reg: Reg, selected: u64) -> impl Iterator<Item = Unit> {
        let Description { units, lanes, .. } = &self.regs[usize::from(reg.0)];
        let lanes = lanes.iter().map(|bits| bits.cast_unsigned()).chain(std::iter::repeat(0));
        units
            .iter()
            .zip(lanes)
            .filter(move |&(_, bits)| bits == 0 || bits & selected != 0)
            .map(|(&unit, _)| unit)
    }

    pub(crate) fn overlap(&self, a: Reg, b: Reg) -> bool {
        self.units(a).iter().any(|unit| self.units(b).contains(unit))
    }

    /// Those of `regs` that are no part of another.
    pub(crate) fn widest(&self, regs: &[Reg]) -> impl Iterator<Item = Reg> {
        // Views that have the same units differ only in size.
        let width = |reg| (self.units(reg).len(), self.size(reg));
        let is_part = move |part, whole| {
            self.units(part).iter().all(|unit| self.units(whole).contains(unit)) && width(part) < width(whole)
        };
        regs.iter().copied().filter(move |&reg| !regs.iter().any(|&other| is_part(reg, other)))
    }

    pub(crate) fn class(&self, id: ClassId) -> &Class {
        &self.classes[usize::from(id.0)]
    }

    pub(crate) fn classes(&self) -> impl Iterator<Item = (ClassId, &Class)> {
        (0..=u16::MAX).map(ClassId).zip(&self.classes)
    }

    /// The bytes that it takes to spill, if it is in a class.
    pub(crate) fn size(&self, reg: Reg) -> Option<i64> {
        self.classes.iter().filter(|class| class.order.contains(&reg)).map(|class| class.spill_size).min()
    }

    pub(crate) fn find_class(&self, name: &str) -> Option<ClassId> {
        let at = self.classes.iter().position(|class| class.name.eq_ignore_ascii_case(name))?;
        Some(ClassId(at as u16))
    }

    pub(crate) fn mask(&self, id: MaskId) -> &Mask {
        &self.masks[usize::from(id.0)]
    }

    pub(crate) fn find_mask(&self, name: &str) -> Option<MaskId> {
        Some(MaskId(self.masks.iter().position(|mask| mask.name == name)? as u8))
    }

    pub(crate) fn clobbers(&self, mask: MaskId, reg: Reg) -> bool {
        let mask = self.mask(mask);
        mask.clobbered.overlaps(self.units(reg)) || mask.truncated.contains(&reg)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_loses_a_wider_view_of_a_register_that_it_keeps() {
        let mut file = RegFile::default();
        let [shared, other] = [file.add_unit(), file.add_unit()];
        let all = [("single", shared), ("double", shared), ("other", other)]
            .map(|(name, unit)| file.add(name, [unit], &[]));
        file.add_mask("singles", [all[0]].into_iter(), all.into_iter());
        assert_eq!(all.map(|reg| file.clobbers(MaskId(0), reg)), [false, true, true]);
    }

    #[test]
    fn a_lane_mask_selects_units() {
        let mut file = RegFile::default();
        let units = [file.add_unit(), file.add_unit()];
        let pair = file.add("pair", units, &[0b0011, 0b1100]);
        assert_eq!(Vec::from_iter(file.units_in_lanes(pair, 0b0100)), [units[1]]);
    }
}
