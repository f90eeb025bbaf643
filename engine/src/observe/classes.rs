//! The class that a register was most likely asked for.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::mir::Function;
use crate::regs::{ClassId, Reg, UnitSet};

/// Remembers its answers, since a function asks the same few questions again and again.
#[derive(Default)]
pub(super) struct Classes(FxHashMap<(Option<Reg>, Vec<&'static str>), Option<ClassId>>);

impl Classes {
    /// The largest class that has `member` and fits the operand classes named in `needs`.
    pub(super) fn largest(
        &mut self,
        func: &Function,
        member: Option<Reg>,
        mut needs: Vec<&'static str>,
    ) -> Option<ClassId> {
        needs.sort_unstable();
        needs.dedup();
        *self.0.entry((member, needs)).or_insert_with_key(|(_, needs)| {
            let (file, machine) = (func.regs(), func.isa.machine);
            let needed: Vec<_> = needs.iter().filter_map(|name| machine.class_units(file, name)).collect();
            // Failing that, it is no class that spans two kinds of register.
            let banks = file.banks.iter().map(|bank| file.units_of(bank.cells.iter().map(|&(cell, _)| cell)));
            let own_bank = banks.filter(|units| member.is_some_and(|reg| units.overlaps(file.units(reg))));
            let largest_within = |limits: &[UnitSet]| {
                let fits = |&reg: &Reg| {
                    func.is_reserved(reg) || limits.iter().all(|units| units.covers(file.units(reg)))
                };
                let holding =
                    file.classes().filter(|(_, class)| member.is_none_or(|reg| class.order.contains(&reg)));
                let fitting = holding.filter(|(_, class)| class.order.iter().all(fits));
                fitting.min_by_key(|(_, class)| (Reverse(class.order.len()), !needs.contains(&class.name)))
            };
            let best = if needed.is_empty() { None } else { largest_within(&needed) };
            let best = best.or_else(|| largest_within(&Vec::from_iter(own_bank.take(1))));
            best.or_else(|| largest_within(&[])).map(|(id, _)| id)
        })
    }
}
