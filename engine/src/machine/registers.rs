//! Builds a register file from a description.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::format::{Description, Registers};
use super::{Machine, Subtarget};
use crate::error::{Error, Result};
use crate::limits;
use crate::regs::{Class, Reg, RegFile, UnitSet};

pub(super) fn starts(description: &Description<'_>) -> Vec<u16> {
    let mut next = 0;
    let start = |entry: &Registers<'_>| {
        next += entry.count();
        (next - entry.count()) as u16
    };
    description.registers.iter().map(start).collect()
}

impl Machine {
    /// A register's entry, and its place in that entry's series.
    fn entry(self, number: u16) -> (&'static Registers<'static>, u16) {
        let at = self.0.starts.partition_point(|&start| start <= number) - 1;
        (&self.0.description.registers[at], number - self.0.starts[at])
    }

    /// The registers with names that it is made of: itself, unless it is a tuple.
    fn parts(self, number: u16) -> Vec<&'static Registers<'static>> {
        match self.entry(number) {
            (entry @ Registers { name: Some(_), .. }, _) => vec![entry],
            (series, at) => series.parts.iter().map(|&part| self.entry(series.moved(part, at)).0).collect(),
        }
    }

    pub(crate) fn register_name(self, number: u16) -> SmolStr {
        match self.entry(number).0.name {
            Some(name) => SmolStr::new_static(name),
            None => {
                self.parts(number).iter().filter_map(|part| part.name).collect::<Vec<_>>().join("_").into()
            }
        }
    }

    /// In the order of their numbers.
    pub(crate) fn register_names(self) -> impl Iterator<Item = SmolStr> {
        let count: usize = self.0.description.registers.iter().map(Registers::count).sum();
        (0..count as u16).map(move |number| self.register_name(number))
    }

    /// The registers that `keeps` lets in. Those of `first` get the numbers from 0, so that a target's code can
    /// have constants for them whatever LLVM build the description is from.
    pub(crate) fn registers(
        self,
        first: impl IntoIterator<Item = SmolStr>,
        keeps: fn(&str) -> bool,
    ) -> Result<RegFile> {
        let names: Vec<SmolStr> = self.register_names().collect();
        let numbers: FxHashMap<&str, u16> = names.iter().map(SmolStr::as_str).zip(0..).collect();
        let number =
            |name: SmolStr| numbers.get(&*name).copied().ok_or_else(|| self.lacks("register", &name));
        let first = first.into_iter().map(number).collect::<Result<Vec<u16>>>()?;

        let (mut file, mut units) = (RegFile::default(), FxHashMap::default());
        for number in first.into_iter().chain(0..names.len() as u16) {
            let name = &names[usize::from(number)];
            if file.find(name).is_some() || !keeps(name) {
                continue;
            }
            let mut own = Vec::new();
            for unit in self.parts(number).into_iter().flat_map(|part| &part.units) {
                if !units.contains_key(unit) {
                    limits::require(units.len() + 1, UnitSet::CAPACITY, "register units", None)?;
                }
                own.push(*units.entry(unit).or_insert_with(|| file.add_unit()));
            }
            file.add(name.clone(), own, &self.entry(number).0.lanes);
        }
        Ok(file)
    }

    /// Adds these classes in this order, each with those of its registers that `file` has.
    pub(crate) fn add_classes(
        self,
        file: &mut RegFile,
        subtarget: &Subtarget<'static>,
        names: &[&str],
    ) -> Result<()> {
        for name in names {
            let mut classes = subtarget.classes.iter().chain(&self.0.description.classes);
            let class = classes.find(|class| class.name == *name).ok_or_else(|| self.lacks("class", name))?;
            file.add_class(Class {
                name: class.name,
                order: class
                    .order
                    .iter()
                    .filter_map(|number| file.find(&self.register_name(number)))
                    .collect(),
                spill_size: class.spill_size.into(),
                spill_align: class.spill_align.into(),
            });
        }
        Ok(())
    }

    pub(crate) fn add_masks(self, file: &mut RegFile) {
        let entries = self.0.description.registers.iter();
        let named: FxHashMap<u16, Reg> = (self.0.starts.iter().zip(entries))
            .filter_map(|(&number, entry)| Some((number, file.find(entry.name?)?)))
            .collect();
        for mask in &self.0.description.masks {
            let kept = mask.kept.iter().filter_map(|number| named.get(&number).copied());
            file.add_mask(mask.name, kept, named.values().copied());
        }
    }

    /// All its registers, allocatable classes and masks, in the description's own order.
    pub(crate) fn whole_file(self, subtarget: &'static Subtarget<'static>) -> Result<&'static RegFile> {
        self.reg_file(subtarget.triple, || {
            let mut file = self.registers([], |_| true)?;
            let classes = self.0.description.classes.iter().filter(|class| class.allocatable);
            self.add_classes(&mut file, subtarget, &classes.map(|class| class.name).collect::<Vec<_>>())?;
            self.add_masks(&mut file);
            file.banks = self.banks(&file, subtarget);
            Ok(file)
        })
    }

    /// The units that a class's registers have in `file`.
    pub(crate) fn class_units(self, file: &RegFile, name: &str) -> Option<UnitSet> {
        let class = self.0.description.classes.iter().find(|class| class.name == name)?;
        Some(file.units_of(class.order.iter().filter_map(|number| file.find(&self.register_name(number)))))
    }

    /// The mask that a dump shows as `<regmask $a $b and 30 more...>`: one that starts so, and is nearest in size.
    pub(crate) fn dumped_mask(self, text: &str) -> Option<&'static str> {
        let words = || text.trim_end_matches('>').split(' ');
        let listed: Vec<&str> = words().filter_map(|word| word.strip_prefix('$')).collect();
        let size = listed.len() + words().find_map(|word| word.parse::<u16>().ok()).map_or(0, usize::from);
        let fit = |mask: &&super::format::Mask<'_>| {
            let first = mask.kept.iter().take(listed.len()).map(|number| self.register_name(number));
            let strays = listed.len() - first.filter(|name| listed.contains(&name.as_str())).count();
            (strays, mask.kept.iter().count().abs_diff(size))
        };
        let best = self.0.description.masks.iter().min_by_key(fit);
        best.filter(|mask| 2 * fit(mask).0 <= listed.len()).map(|mask| mask.name)
    }

    /// For holding a rule against the description: a subtarget's callee saves, and a class's order.
    #[cfg(test)]
    pub(crate) fn exported(self, file: &RegFile, subtarget: usize, class: &str) -> [Vec<Reg>; 2] {
        let subtarget = &self.0.description.subtargets[subtarget];
        let mut classes = subtarget.classes.iter().chain(&self.0.description.classes);
        let order = &classes.find(|each| each.name == class).unwrap().order;
        [&subtarget.callee_saved, order]
            .map(|runs| runs.iter().map(|number| file.find(&self.register_name(number)).unwrap()).collect())
    }

    fn lacks(self, kind: &str, name: &str) -> Error {
        Error::bad_input(format!(
            "the replay needs the {kind} `{name}`, which the description of {self} lacks"
        ))
    }
}
