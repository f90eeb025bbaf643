//! Warnings where the input's flags and live-in lists disagree with its data flow.
//!
//! The forward walk believes kill flags and the backward walk believes the successors' live-ins, so
//! these are the places where the two can part.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::listing::{Draft, Listing};
use super::{Finding, Kind, MOST_FINDINGS};
use crate::ids::{BlockId, InstId};
use crate::mir::{Function, Inst, Traits};
use crate::regs::{Reg, Unit, UnitSet};

pub(super) fn warnings(input: &Listing<'_>) -> Vec<Finding> {
    let func = input.func;
    if !func.header.get("tracksRegLiveness").flag().unwrap_or(false) {
        return Vec::new();
    }
    let needs = needs_on_entry(input);
    let mut findings = Vec::new();
    for block in func.code.blocks() {
        let mut scan = Scan {
            input,
            needed: needs_on_exit(func, block, &needs),
            unlisted: unlisted_on_exit(func, block),
            readers: FxHashMap::default(),
            before_access: UnitSet::default(),
            findings: Vec::new(),
        };
        input.block(block).iter().rev().for_each(|&id| scan.cross(id));
        scan.check_live_ins(block);
        findings.extend(scan.findings.into_iter().rev());
        if findings.len() > 4 * MOST_FINDINGS {
            break;
        }
    }
    let (mild, grave): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|found| found.kind == Kind::MissingKill);
    grave.into_iter().chain(mild).take(MOST_FINDINGS).collect()
}

fn reads(inst: &Inst) -> impl Iterator<Item = Reg> {
    let operands = inst.members().filter(|member| !member.is(Traits::DEBUG)).flat_map(Inst::physical_regs);
    operands.filter(|(_, operand)| operand.reads()).map(|(reg, _)| reg)
}

fn written(func: &Function, inst: &Inst) -> UnitSet {
    let defs = inst.members().flat_map(Inst::physical_regs).filter(|(_, operand)| operand.is_def());
    let mut units = func.regs().units_of(defs.map(|(reg, _)| reg));
    inst.members().flat_map(Inst::masks).for_each(|mask| units.add(&func.regs().mask(mask).clobbered));
    units
}

fn needs_on_exit(func: &Function, block: BlockId, needs: &[UnitSet]) -> UnitSet {
    let mut needed = UnitSet::default();
    func.code[block].successors.iter().for_each(|successor| needed.add(&needs[successor.index()]));
    needed
}

fn unlisted_on_exit(func: &Function, block: BlockId) -> UnitSet {
    let live_ins = func.code[block].successors.iter().flat_map(|&successor| &func.code[successor].live_ins);
    let listed = live_ins.flat_map(|live_in| live_in.units(func.regs()));
    UnitSet::ALL.without(&listed.collect())
}

/// For each block, the units that some path from its start reads before writing.
fn needs_on_entry(input: &Listing<'_>) -> Vec<UnitSet> {
    let func = input.func;
    let mut needs = vec![UnitSet::default(); func.code.blocks().count()];
    let (mut writes, mut predecessors) = (needs.clone(), vec![Vec::new(); needs.len()]);
    for block in func.code.blocks() {
        for inst in input.block(block).iter().map(|&id| input.inst(id)) {
            needs[block.index()].add(&func.regs().units_of(reads(inst)).without(&writes[block.index()]));
            writes[block.index()].add(&written(func, inst));
        }
        func.code[block].successors.iter().for_each(|successor| predecessors[successor.index()].push(block));
    }
    let mut waiting: BinaryHeap<BlockId> = func.code.blocks().collect();
    while let Some(block) = waiting.pop() {
        let mut needed = needs_on_exit(func, block, &needs).without(&writes[block.index()]);
        needed.add(&needs[block.index()]);
        if needed != needs[block.index()] {
            needs[block.index()] = needed;
            waiting.extend(&predecessors[block.index()]);
        }
    }
    needs
}

/// A pass up one block.
struct Scan<'a> {
    input: &'a Listing<'a>,
    needed: UnitSet,
    /// The units whose next use, if any, is in a block that does not list them. That block either
    /// reads a tuple that is only partly defined, or gets a warning of its own.
    unlisted: UnitSet,
    /// Each unit's next read in this block, and the register that it is read as.
    readers: FxHashMap<Unit, (InstId, Reg)>,
    /// The units that nothing mentions between here and the next frame access.
    before_access: UnitSet,
    findings: Vec<Finding>,
}

impl Scan<'_> {
    fn cross(&mut self, id: InstId) {
        let (func, inst) = (self.input.func, self.input.inst(id));
        if inst.is(Traits::DEBUG) {
            return;
        }
        let (regs, written) = (func.regs(), written(func, inst));
        let killed =
            regs.units_of(inst.physical_regs().filter(|(_, operand)| operand.is_kill()).map(|(reg, _)| reg));
        let kept = inst.physical_regs().filter(|(_, operand)| operand.is_def() && !operand.is_dead());
        let kept = regs.units_of(kept.map(|(reg, _)| reg));
        for (reg, operand) in inst.physical_regs().filter(|&(reg, _)| !func.is_reserved(reg)) {
            let units = regs.units(reg);
            let renewed = if operand.is_def() { &kept } else { &written };
            let lasting = units.iter().find(|&&unit| {
                self.needed.contains(unit) && !self.unlisted.contains(unit) && !renewed.contains(unit)
            });
            if let Some(unit) = lasting.filter(|_| operand.is_kill() && operand.reads() || operand.is_dead())
            {
                self.stale_flag(id, reg, *unit, if operand.is_def() { "dead" } else { "killed" });
            }
            let ends_unmarked =
                !self.needed.overlaps(units) && !killed.overlaps(units) && !written.overlaps(units);
            if operand.reads() && ends_unmarked && self.before_access.covers(units) {
                self.warn(Draft::new(Kind::MissingKill).register(reg).writer(id), |input| {
                    format!(
                        "{} is the last to read `{}` but does not mark it `killed`, so at the next frame access only a backward walk finds it free.",
                        input.quote(id),
                        input.name(reg)
                    )
                });
            }
        }
        self.needed.subtract(&written);
        if inst.frame_operands().next().is_some() {
            self.before_access = UnitSet::ALL;
        }
        self.before_access.subtract(&written);
        for reg in reads(inst) {
            self.needed.insert(regs.units(reg));
            self.unlisted.remove(regs.units(reg));
            self.before_access.remove(regs.units(reg));
            self.readers.extend(regs.units(reg).iter().map(|&unit| (unit, (id, reg))));
        }
    }

    fn warn(&mut self, draft: Draft, message: impl FnOnce(&Listing<'_>) -> String) {
        if self.findings.len() < 4 * MOST_FINDINGS {
            self.findings.push(self.input.cite(draft, message(self.input)));
        }
    }

    fn stale_flag(&mut self, id: InstId, reg: Reg, unit: Unit, flag: &str) {
        let reader = self.readers.get(&unit).map(|&(reader, _)| reader);
        self.warn(Draft::new(Kind::StaleFlag).register(reg).writer(id).reader(reader), |input| {
            format!(
                "{} marks `{}` as `{flag}`, but {} still reads it. A forward walk believes the flag and takes the register for free.",
                input.quote(id),
                input.name(reg),
                reader.map_or("a later block".into(), |reader| input.quote(reader))
            )
        });
    }

    fn check_live_ins(&mut self, block: BlockId) {
        let func = self.input.func;
        let listed = |block: BlockId| {
            func.regs().units_of(func.code[block].live_ins.iter().map(|live_in| live_in.reg))
        };
        let mut known = listed(block);
        known.add(func.reserved.units());
        let passed_on =
            func.code[block].successors.iter().flat_map(|&successor| &func.code[successor].live_ins);
        let passed_on: Vec<Reg> = passed_on.map(|live_in| live_in.reg).collect();
        let mut defined = UnitSet::default();
        self.input.block(block).iter().for_each(|&id| defined.add(&written(func, self.input.inst(id))));
        let fresh = defined.without(&self.needed);
        for unit in self.needed.without(&known).without(&self.unlisted).iter() {
            let read = self.readers.get(&unit).copied();
            let onward = || passed_on.iter().copied().find(|&reg| func.regs().units(reg).contains(&unit));
            // A register may be read with only some of it defined.
            let Some(reg) = read.map(|(_, reg)| reg).or_else(onward).filter(|&reg| {
                !known.overlaps(func.regs().units(reg)) && !fresh.overlaps(func.regs().units(reg))
            }) else {
                continue;
            };
            known.insert(func.regs().units(reg));
            self.warn(Draft::new(Kind::MissingLiveIn).register(reg).reader(read.map(|(id, _)| id)), |input| {
                format!(
                    "`{}` needs `{}` on entry, but its `liveins` leave it out, so the scavenger may take it for free.",
                    func.code[block].label,
                    input.name(reg)
                )
            });
        }
    }
}
