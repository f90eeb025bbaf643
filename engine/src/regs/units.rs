//! A bitset of register units.

use serde::{Deserialize, Serialize};

/// The smallest piece of a register file that can be live on its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Unit(pub(crate) u16);

impl Unit {
    /// The unit's number, from 0.
    pub fn index(self) -> usize {
        self.0.into()
    }
}

const WORDS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct UnitSet([u64; WORDS]);

impl UnitSet {
    pub(crate) const CAPACITY: usize = WORDS * 64;
    pub(crate) const ALL: Self = Self([u64::MAX; WORDS]);

    pub(crate) fn contains(&self, unit: Unit) -> bool {
        self.0[unit.index() / 64] >> (unit.0 % 64) & 1 != 0
    }

    pub(crate) fn overlaps(&self, units: &[Unit]) -> bool {
        units.iter().any(|&unit| self.contains(unit))
    }

    pub(crate) fn covers(&self, units: &[Unit]) -> bool {
        units.iter().all(|&unit| self.contains(unit))
    }

    pub(crate) fn insert(&mut self, units: &[Unit]) {
        for unit in units {
            self.0[unit.index() / 64] |= 1 << (unit.0 % 64);
        }
    }

    pub(crate) fn remove(&mut self, units: &[Unit]) {
        for unit in units {
            self.0[unit.index() / 64] &= !(1 << (unit.0 % 64));
        }
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(mine, theirs)| *mine |= theirs);
    }

    pub(crate) fn subtract(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(mine, theirs)| *mine &= !theirs);
    }

    pub(crate) fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.subtract(other);
        rest
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Unit> + '_ {
        (0u16..).step_by(64).zip(self.0).flat_map(|(base, mut word)| {
            std::iter::from_fn(move || {
                let bit = (word != 0).then(|| word.trailing_zeros() as u16)?;
                word &= word - 1;
                Some(Unit(base + bit))
            })
        })
    }
}

impl FromIterator<Unit> for UnitSet {
    fn from_iter<I: IntoIterator<Item = Unit>>(units: I) -> Self {
        let mut set = Self::default();
        units.into_iter().for_each(|unit| set.insert(&[unit]));
        set
    }
}
