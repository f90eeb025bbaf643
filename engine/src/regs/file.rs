//! A target's registers, classes and call masks, as data.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::{Unit, UnitSet};

/// A physical register. Within a class, numbers rise as LLVM's do, because the forward search
/// takes candidates in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Reg(pub(crate) u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClassId(pub(crate) u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MaskId(u8);

struct Description {
    name: SmolStr,
    units: Box<[Unit]>,
}

pub(crate) struct Class {
    /// As LLVM spells it in messages. MIR spells it in lower case.
    pub(crate) name: &'static str,
    /// The allocation order.
    pub(crate) order: Vec<Reg>,
    pub(crate) spill_size: i64,
    pub(crate) spill_align: i64,
}

/// What a call leaves alone.
pub(crate) struct Mask {
    pub(crate) name: &'static str,
    pub(crate) clobbered: UnitSet,
    /// Registers that are lost although their units survive, as only a narrower alias is kept.
    truncated: Vec<Reg>,
}

/// Registers that the page draws together.
pub(crate) struct Bank {
    pub(crate) name: &'static str,
    /// Registers that share no unit, each with its short label.
    pub(crate) cells: Vec<(Reg, SmolStr)>,
    pub(crate) columns: u16,
}

#[derive(Default)]
pub(crate) struct RegFile {
    regs: Vec<Description>,
    by_name: FxHashMap<SmolStr, Reg>,
    /// For each unit, how many bits it takes in a lane mask. Zero: the target has no use for masks.
    lane_bits: Vec<u8>,
    classes: Vec<Class>,
    masks: Vec<Mask>,
    pub(crate) banks: Vec<Bank>,
}

impl RegFile {
    /// Adds a register that is a new unit.
    pub(crate) fn add_leaf(&mut self, name: impl Into<SmolStr>) -> Reg {
        let unit = self.add_unit(0);
        self.add(name, [unit])
    }

    pub(crate) fn add_unit(&mut self, lane_bits: u8) -> Unit {
        assert!(self.lane_bits.len() < UnitSet::CAPACITY);
        self.lane_bits.push(lane_bits);
        Unit(self.lane_bits.len() as u16 - 1)
    }

    pub(crate) fn add(&mut self, name: impl Into<SmolStr>, units: impl IntoIterator<Item = Unit>) -> Reg {
        let (reg, name) = (Reg(self.regs.len() as u16), name.into());
        self.by_name.insert(name.clone(), reg);
        self.regs.push(Description { name, units: units.into_iter().collect() });
        reg
    }

    /// Adds a register over the units of `parts`: a tuple, or another view of one register.
    pub(crate) fn add_over(&mut self, name: impl Into<SmolStr>, parts: impl IntoIterator<Item = Reg>) -> Reg {
        let units: Vec<Unit> = parts.into_iter().flat_map(|part| self.units(part)).copied().collect();
        self.add(name, units)
    }

    pub(crate) fn add_class(
        &mut self,
        name: &'static str,
        spill: (i64, i64),
        order: impl IntoIterator<Item = Reg>,
    ) -> ClassId {
        let (spill_size, spill_align) = spill;
        self.classes.push(Class { name, order: order.into_iter().collect(), spill_size, spill_align });
        ClassId(self.classes.len() as u8 - 1)
    }

    /// Call this after the last unit is added.
    pub(crate) fn add_mask(
        &mut self,
        name: &'static str,
        kept: impl IntoIterator<Item = Reg>,
        truncated: Vec<Reg>,
    ) {
        let all: UnitSet = (0..self.unit_count() as u16).map(Unit).collect();
        self.masks.push(Mask { name, clobbered: all.without(&self.units_of(kept)), truncated });
    }

    pub(crate) fn count(&self) -> usize {
        self.regs.len()
    }

    pub(crate) fn unit_count(&self) -> usize {
        self.lane_bits.len()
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
    pub(crate) fn units_in_lanes(&self, reg: Reg, mut lanes: u64) -> impl Iterator<Item = Unit> {
        self.units(reg).iter().copied().filter(move |unit| {
            let bits = self.lane_bits[unit.index()];
            let selected = bits == 0 || lanes & ((1 << bits) - 1) != 0;
            lanes >>= bits;
            selected
        })
    }

    pub(crate) fn overlap(&self, a: Reg, b: Reg) -> bool {
        self.units(a).iter().any(|unit| self.units(b).contains(unit))
    }

    pub(crate) fn class(&self, id: ClassId) -> &Class {
        &self.classes[usize::from(id.0)]
    }

    pub(crate) fn find_class(&self, name: &str) -> Option<ClassId> {
        let at = self.classes.iter().position(|class| class.name.eq_ignore_ascii_case(name))?;
        Some(ClassId(at as u8))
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
