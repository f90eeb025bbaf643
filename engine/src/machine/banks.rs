//! Lays out the register grid for a machine that only its description knows.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, ToSmolStr};

use super::{Machine, Subtarget};
use crate::regs::{Bank, Class, Reg, RegFile, UnitSet};

const MOST_BANKS: usize = 5;
/// A class that fewer opcodes use is of system registers.
const FEWEST_USES: usize = 12;
/// A class outside this range is of one special register, or mixes several kinds.
const GENERAL_COUNT: std::ops::RangeInclusive<usize> = 4..=64;

impl Machine {
    /// The general registers come first. Then comes each class that is mostly new, the most used first.
    pub(super) fn banks(self, file: &RegFile, subtarget: &Subtarget<'_>) -> Vec<Bank> {
        let mut uses = FxHashMap::<&str, usize>::default();
        for group in &self.0.description.opcodes {
            let count = group.count();
            group.operands.split(' ').for_each(|class| *uses.entry(class).or_default() += count);
        }
        let uses = |class: &Class| uses.get(class.name).copied().unwrap_or(0);
        let peers = self.general_registers(file, subtarget);
        let is_general = |class: &Class| {
            class.spill_size == i64::from(subtarget.address_size)
                && 10 * class.order.iter().filter(|reg| peers.contains(reg)).count()
                    >= 9 * peers.len().max(class.order.len())
        };
        let mut classes: Vec<&Class> = file.classes().map(|(_, class)| class).collect();
        classes.sort_by_cached_key(|class| (!is_general(class), Reverse(uses(class))));

        let (mut drawn, mut banks) = (UnitSet::default(), Vec::new());
        for class in classes {
            let (mut with_it, mut cells) = (drawn.clone(), Vec::new());
            for &reg in &class.order {
                if !with_it.overlaps(file.units(reg)) {
                    with_it.insert(file.units(reg));
                    cells.push(reg);
                }
            }
            let is_wanted = banks.is_empty() || banks.len() < MOST_BANKS && uses(class) >= FEWEST_USES;
            if is_wanted && 4 * cells.len() > 3 * class.order.len() {
                banks.push(self.bank(file, subtarget, class.name, cells));
                drawn = with_it;
            }
        }
        banks
    }

    /// The largest class that has the stack pointer, or else a callee-saved register.
    fn general_registers(self, file: &RegFile, subtarget: &Subtarget<'_>) -> Vec<Reg> {
        let samples = subtarget.stack_pointer.into_iter().chain(subtarget.callee_saved.iter());
        let peers = samples.filter_map(|number| file.find(&self.register_name(number))).find_map(|reg| {
            let orders = file.classes().map(|(_, class)| &class.order);
            orders
                .filter(|order| order.contains(&reg) && GENERAL_COUNT.contains(&order.len()))
                .max_by_key(|order| order.len())
        });
        peers.cloned().unwrap_or_default()
    }

    /// A bank that is nearly one series goes by that series' letters, and its cells by their numbers.
    fn bank(
        self,
        file: &RegFile,
        subtarget: &Subtarget<'_>,
        class: &'static str,
        mut cells: Vec<Reg>,
    ) -> Bank {
        let entries =
            self.0.description.registers.iter().filter_map(|entry| Some((entry.name?, entry.dwarf)));
        let described: FxHashMap<&'static str, Option<u32>> = entries.collect();
        cells.sort_by_key(|&reg| {
            let dwarf = described.get(file.name(reg)).copied().flatten();
            (dwarf.is_none(), dwarf, parts(file.name(reg)))
        });
        let (stem, _, ending) = parts(file.name(cells[cells.len() / 2]));
        let number = |reg| {
            Some(parts(file.name(reg))).filter(|own| (own.0, own.2) == (stem, ending)).and_then(|own| own.1)
        };
        let series = cells.iter().filter(|&&reg| number(reg).is_some()).count();
        let sample =
            described.get_key_value(file.name(cells[cells.len() / 2])).map(|(name, _)| &name[..stem.len()]);
        let Some(name) = sample.filter(|_| 5 * series > 4 * cells.len()) else {
            return Bank {
                name: class.split('_').next().unwrap_or(class),
                cells: cells.iter().map(|&reg| (reg, file.name(reg).into())).collect(),
                columns: 8,
            };
        };
        // What is reserved and outside the series only stands for some other register.
        let stand_ins = subtarget.reserved.iter().filter(|&number| Some(number) != subtarget.stack_pointer);
        let stand_ins: Vec<SmolStr> = stand_ins.map(|number| self.register_name(number)).collect();
        cells.retain(|&reg| number(reg).is_some() || !stand_ins.iter().any(|name| name == file.name(reg)));
        let label = |reg| number(reg).map_or_else(|| file.name(reg).into(), |number| number.to_smolstr());
        Bank { name, cells: cells.iter().map(|&reg| (reg, label(reg))).collect(), columns: 8 }
    }
}

/// Letters, then a number, then whatever is left.
fn parts(name: &str) -> (&str, Option<u32>, &str) {
    let (stem, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let (digits, ending) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    (stem, digits.parse().ok(), ending)
}
