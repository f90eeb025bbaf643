//! The `postrapseudos` pass: goes down each block, and has the target lower each `COPY`.
//!
//! There is no walk of its own to ride along with. A forward search gets liveness from the lowered
//! code above the copy, and a backward one from the code below it, which is not lowered yet.

use rustc_hash::FxHashMap;

use super::lowering::Lowering;
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Operand, Point};
use crate::regs::{Reg, Unit};
use crate::scavenger::{Descent, Scavenger};
use crate::trace::Event;
use crate::{Direction, Switches};

/// One `COPY` between two different registers.
pub(crate) struct CopySite<'a> {
    pub(crate) inst: InstId,
    pub(crate) to: Reg,
    pub(crate) from: Reg,
    pub(crate) kills: bool,
    /// The copy's implicit operands, which go to the last of its moves.
    pub(crate) extras: &'a mut [Operand],
    pub(crate) scavenger: &'a mut Scavenger,
    direction: Direction,
    history: &'a mut History,
}

impl CopySite<'_> {
    pub(crate) fn emit(&mut self, ed: &mut Editor, inst: Inst) {
        let id = ed.emit(&Spot::replacing(ed, self.inst), inst);
        self.history.note(ed, id);
    }

    /// The nearest instruction above that changes any part of `reg`, and its rank from the top.
    pub(crate) fn last_write(&self, func: &Function, reg: Reg) -> Option<(usize, InstId)> {
        func.regs().units(reg).iter().filter_map(|unit| self.history.writes.get(unit).copied()).max()
    }

    /// Takes back the kills of `reg` since its last write, so that it can be read once more.
    pub(crate) fn keep_alive(&mut self, ed: &mut Editor, reg: Reg) {
        let file = ed.regs();
        for id in file.units(reg).iter().filter_map(|unit| self.history.kills.remove(unit)).flatten() {
            let mut revived = Vec::new();
            ed.update(id, |inst| {
                for operand in inst.regs_mut().filter(|operand| operand.is_kill()) {
                    if let Some(killed) = operand.physical().filter(|&killed| file.overlap(killed, reg)) {
                        operand.flags -= Flags::KILL;
                        revived.push(killed);
                    }
                }
            });
            for killed in revived.into_iter().filter(|_| self.direction == Direction::Forward) {
                self.scavenger.mark_live(
                    ed,
                    killed,
                    id,
                    "a copy will read it again, so the target has taken the kill flag off",
                );
            }
        }
    }
}

/// What the block has done to each unit so far.
#[derive(Default)]
struct History {
    length: usize,
    writes: FxHashMap<Unit, (usize, InstId)>,
    kills: FxHashMap<Unit, Vec<InstId>>,
}

impl History {
    fn note(&mut self, func: &Function, id: InstId) {
        let (file, inst) = (func.regs(), &func.code[id]);
        let having = |flag| {
            let operands = inst.physical_regs().filter(|(_, operand)| operand.flags.contains(flag));
            file.units_of(operands.map(|(reg, _)| reg))
        };
        having(Flags::KILL).iter().for_each(|unit| self.kills.entry(unit).or_default().push(id));
        let mut written = having(Flags::DEF);
        inst.masks().for_each(|mask| written.add(&file.mask(mask).clobbered));
        for unit in written.iter() {
            self.writes.insert(unit, (self.length, id));
            self.kills.remove(&unit);
        }
        self.length += 1;
    }
}

pub(super) fn lower_all(ed: &mut Editor, target: &dyn Lowering, switches: Switches) -> Result<()> {
    ed.code.blocks().try_for_each(|block| lower_block(ed, target, switches, block))
}

fn lower_block(ed: &mut Editor, target: &dyn Lowering, switches: Switches, block: BlockId) -> Result<()> {
    let direction = switches.scavenger;
    let mut descent = (direction == Direction::Backward).then(|| Descent::new(ed, block));
    let mut scavenger = Scavenger::enter(ed, switches, block, direction);
    if direction == Direction::Forward {
        ed.step(Event::Enter { block, sp_adjust: 0 }, None);
    }
    let mut history = History::default();
    for id in ed.code.insts(block).collect::<Vec<_>>() {
        let (location, next) = (ed.code[id].location, ed.code.after(id));
        descent.iter_mut().for_each(|descent| descent.pass(id));
        if ed.code[id].opcode == "COPY" {
            if let Some(descent) = &descent {
                scavenger = descent.scavenger(ed, switches, next);
            }
            ed.step(Event::Copy, Some(id));
            let lowered = lower(ed, target, id, (&mut scavenger, direction), &mut history);
            lowered.map_err(|error| error.at(location))?;
            ed.step(Event::Rewrite { access: None }, Some(id));
        } else {
            target.expand_pseudo(ed, id).map_err(|error| error.at(location))?;
        }
        if !ed.code.is_removed(id) {
            history.note(ed, id);
        }
        let end = ed.code.below(next).next();
        while let Some(ahead) = scavenger.ahead(ed).filter(|&ahead| descent.is_none() && Some(ahead) != end) {
            scavenger.cross(ed, ahead);
        }
    }
    Ok(())
}

fn lower(
    ed: &mut Editor,
    target: &dyn Lowering,
    id: InstId,
    (scavenger, direction): (&mut Scavenger, Direction),
    history: &mut History,
) -> Result<()> {
    let copy = ed.code[id].clone();
    if !copy.bundle.is_empty() || copy.virtual_regs().next().is_some() {
        return Err(Error::unsupported("a COPY that heads a bundle or has a virtual register"));
    }
    let ((to, _), (from, flags)) = (copy.reg_at(0)?, copy.reg_at(1)?);
    let extras = &mut copy.operands[2..].to_vec();
    let is_unused = copy.regs().all(|operand| !operand.is_def() || operand.is_dead());
    // Such a copy moves nothing, but its flags still say something about liveness.
    if is_unused || flags.contains(Flags::UNDEF) || to == from && !extras.is_empty() {
        ed.update(id, |inst| inst.opcode = "KILL".into());
        return Ok(());
    }
    if to != from {
        let kills = flags.contains(Flags::KILL);
        target.lower_copy(
            ed,
            &mut CopySite { inst: id, to, from, kills, extras, scavenger, direction, history },
        )?;
    }
    let last = ed.code.above(Point::Before(id)).next();
    if let Some(last) = last.filter(|_| !extras.is_empty()) {
        let file = ed.regs();
        // A kill of the result would now come after some of its parts are written.
        let carried = extras.iter().cloned().map(|mut extra| {
            if let Operand::Reg(operand) = &mut extra
                && operand.physical().is_some_and(|reg| file.overlap(reg, to))
            {
                operand.flags -= Flags::KILL;
            }
            extra
        });
        ed.update(last, |inst| inst.operands.extend(carried));
        history.note(ed, last);
    }
    ed.remove(id);
    Ok(())
}
