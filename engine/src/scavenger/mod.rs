//! Finds a register after register allocation is over.
//!
//! The scavenger rides along with a walk over one block and knows what is live in the walk's gap.
//! Asked for a register, it searches for a free one. Failing that it picks a live one, whose value
//! goes to an emergency slot until a restore brings it back: the register is then *on loan*. The
//! store and the reload have frame indices of their own, so the target may ask again from inside
//! the first request.

mod backward;
mod descent;
mod elimination;
mod field;
mod forward;
mod record;
mod spill;
pub(crate) mod virtuals;
mod witness;

pub(crate) use descent::Descent;
pub(crate) use elimination::{Elimination, FrameUse};
pub(crate) use field::{Field, Strike};
pub(crate) use witness::Answer;

use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::ids::{BlockId, InstId, ObjectId, RequestId};
use crate::liveness::{self, Position};
use crate::mir::{Function, Point};
use crate::regs::{ClassId, Reg, UnitSet};

use crate::trace::{Cause, Event, Holder, LoanRuling};
use crate::{Direction, Switches};

/// A request for a register.
#[derive(Clone, Copy)]
pub(crate) struct Ask {
    pub(crate) class: ClassId,
    /// The instruction that needs it.
    pub(crate) asker: InstId,
    /// The first instruction to write it: the asker, unless code above it does.
    pub(crate) first_write: InstId,
    /// A noun phrase, such as "the offset".
    pub(crate) purpose: &'static str,
    pub(crate) may_spill: bool,
    /// The asker is on the far side of the cursor, and a restore must come after it.
    restore_after: bool,
    pub(crate) sp_adjust: i64,
}

impl Ask {
    pub(crate) fn new(class: ClassId, asker: InstId, purpose: &'static str) -> Self {
        Self {
            class,
            asker,
            first_write: asker,
            purpose,
            may_spill: true,
            restore_after: false,
            sp_adjust: 0,
        }
    }

    pub(crate) fn starting_at(self, first_write: InstId) -> Self {
        Self { first_write, ..self }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Loan {
    pub(crate) reg: Reg,
    pub(crate) slot: Option<ObjectId>,
    /// Only traced runs number their requests.
    pub(crate) request: Option<RequestId>,
    /// The loan is over once the walk has crossed this. Unknown while its code is being written.
    ends_at: Option<InstId>,
}

/// What a search found, and why.
pub(crate) struct Search {
    pub(crate) field: Field,
    pub(crate) winner: Option<Reg>,
    /// How many candidates needed no spill. If none did, the winner is live.
    pub(crate) free: usize,
    /// The top and bottom instructions that it looked at.
    pub(crate) range: (InstId, InstId),
    pub(crate) loans: Vec<(Loan, LoanRuling)>,
    /// Where the store and the reload go, should the winner be live.
    spill_span: (Point, Point),
}

#[derive(Clone)]
pub(crate) struct Scavenger {
    pub(crate) switches: Switches,
    position: Position,
    live: UnitSet,
    loans: Vec<Loan>,
    latest_request: Option<RequestId>,
}

/// Following the walk.
impl Scavenger {
    pub(crate) fn enter(ed: &mut Editor, switches: Switches, block: BlockId, direction: Direction) -> Self {
        let live = match direction {
            Direction::Backward => liveness::live_out(ed, block),
            Direction::Forward => liveness::live_in(ed, block),
        };
        let scavenger = Self::at(switches, Position::entering(block, direction), live);
        scavenger.report(ed, Cause::Enter);
        scavenger
    }

    fn at(switches: Switches, position: Position, live: UnitSet) -> Self {
        Self { switches, position, live, loans: Vec::new(), latest_request: None }
    }

    /// Shows this scavenger's state again, after a clone of it was at work.
    pub(crate) fn resume(&self, ed: &mut Editor) {
        self.report(ed, Cause::Other);
    }

    /// The instruction that the walk crosses next.
    pub(crate) fn ahead(&self, func: &Function) -> Option<InstId> {
        self.position.ahead(&func.code)
    }

    /// Crosses `id`, which is the instruction ahead.
    pub(crate) fn cross(&mut self, ed: &mut Editor, id: InstId) {
        match self.position.direction() {
            Direction::Backward => liveness::step_backward(ed, &mut self.live, &ed.code[id]),
            Direction::Forward => liveness::step_forward(ed, &mut self.live, &ed.code[id]),
        }
        self.position = self.position.past(id);
        self.report(ed, Cause::Cross(id));
        ed.step(Event::Cross, Some(id));
        while let Some(at) = self.loans.iter().position(|loan| loan.ends_at == Some(id)) {
            let ended = self.loans.remove(at);
            self.report(ed, Cause::Other);
            if let Some(loan) = ed.record(|recorder, _| ended.recorded(recorder)).flatten() {
                ed.step(Event::Release { loan }, Some(id));
            }
        }
    }

    /// Whether a register is live in the gap, or reserved.
    pub(crate) fn is_used(&self, func: &Function, reg: Reg) -> bool {
        func.is_reserved(reg) || self.live.overlaps(func.regs().units(reg))
    }

    /// Marks the answer to the latest request as live, so that the next does not get it too.
    pub(crate) fn claim(&mut self, ed: &mut Editor, reg: Reg) {
        self.hold(ed, reg, self.latest_request.map_or(Holder::Boundary, Holder::Request));
    }

    /// Keeps a register from being handed out, whatever the walk has found. The name of `line` completes `why`.
    pub(crate) fn mark_live(&mut self, ed: &mut Editor, reg: Reg, line: InstId, why: &'static str) {
        ed.record(|recorder, _| recorder.marked(reg, line, why));
        self.hold(ed, reg, Holder::Line(line));
    }

    fn hold(&mut self, ed: &mut Editor, reg: Reg, holder: Holder) {
        self.live.insert(ed.regs().units(reg));
        self.report(ed, Cause::Claim(reg, holder));
    }

    fn report(&self, ed: &mut Editor, cause: Cause) {
        ed.record(|recorder, func| {
            recorder.moved(func, self.position, &self.live, cause);
            let loans = self.loans.iter().filter_map(|loan| loan.recorded(recorder)).collect();
            recorder.set_loans(loans);
        });
    }
}

/// Answering requests.
impl Scavenger {
    /// A register that is free, if there is one.
    pub(crate) fn take_free(&mut self, ed: &mut Editor, ask: Ask) -> Option<Reg> {
        let search = self.search(ed, &Ask { may_spill: false, ..ask });
        ed.record(|recorder, _| recorder.close_request());
        search.winner
    }

    /// A register, even if a live one has to be spilled for it.
    pub(crate) fn take(&mut self, ed: &mut Editor, target: &dyn Elimination, ask: Ask) -> Result<Reg> {
        let search = self.search(ed, &ask);
        let request = self.latest_request;
        let location = ed.code[ask.asker].location;
        let reg = search
            .winner
            .ok_or_else(|| Error::undefined("some register is left to scavenge").at(location))?;
        if search.free == 0 {
            self.spill(ed, target, &ask, reg, search.spill_span).map_err(|error| error.at(location))?;
        }
        self.latest_request = request;
        ed.record(|recorder, _| recorder.close_request());
        Ok(reg)
    }

    fn search(&mut self, ed: &mut Editor, ask: &Ask) -> Search {
        let direction = self.switches.scavenger;
        let search = match direction {
            Direction::Backward => self.search_backward(ed, ask),
            Direction::Forward => self.search_forward(ed, ask),
        };
        self.latest_request = ed.record(|recorder, func| {
            let request = search.request(recorder, func, ask, direction, &self.live);
            recorder.open_request(func, request)
        });
        search
    }
}
