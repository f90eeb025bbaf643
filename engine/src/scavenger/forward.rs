//! The forward search, which LLVM used until release 17.
//!
//! It drops the asker's operands, and the registers that an earlier request has on loan and still
//! uses. Of the rest it prefers the free ones, and takes the one whose next use is furthest away.
//! If that one is live, its restore is put off until just before that use.

use super::{Ask, Field, Loan, Scavenger, Search, Strike};
use crate::ids::InstId;
use crate::liveness::{operand_units, touched_units};
use crate::mir::{Function, Point, Traits};
use crate::trace::LoanRuling;

/// How many instructions the search looks ahead.
const LOOKAHEAD: usize = 25;

impl Scavenger {
    pub(super) fn search_forward(&self, func: &Function, ask: &Ask) -> Search {
        let mut order = func.regs().class(ask.class).order.clone();
        order.sort();
        let mut field = Field::new(func, &order);
        // A virtual register is asked for once its first write is crossed, and searched from there.
        let start = if ask.restore_after { ask.asker } else { ask.first_write };
        field.strike(&operand_units(func, &func.code[start]), Strike::Operand(start));
        let loans = self
            .loans
            .iter()
            .filter_map(|loan| Some((*loan, self.rule_on(func, loan, &mut field)?)))
            .collect();

        let free = field.prefer_free(&self.live, ask.may_spill);
        let (bottom, restore) = look_ahead(func, &mut field, start);
        Search {
            winner: field.leader(),
            field,
            free,
            range: (start, bottom),
            loans,
            spill_span: (Point::Before(ask.first_write), restore),
        }
    }

    /// None if the loan has no bearing on the candidates.
    fn rule_on(&self, func: &Function, loan: &Loan, field: &mut Field) -> Option<LoanRuling> {
        let units = func.regs().units_of([loan.reg]);
        if field.count_in(&units) == 0 {
            None
        } else if !self.is_used(func, loan.reg) {
            Some(LoanRuling::NoLongerInUse)
        } else if self.switches.exclude_scavenged {
            field.strike(&units, Strike::OnLoan(*loan));
            Some(LoanRuling::Excluded)
        } else {
            Some(LoanRuling::Overlooked)
        }
    }
}

/// Narrows the field to those untouched for longest. Gives the last instruction that it looked at,
/// and the latest point for a restore.
fn look_ahead(func: &Function, field: &mut Field, start: InstId) -> (InstId, Point) {
    let code = &func.code;
    let end = code.before_terminators(code.block_of(start));
    let mut ahead = code
        .below(code.after(start))
        .take_while(|&id| Point::Before(id) != end)
        .filter(|&id| !code[id].is(Traits::DEBUG));
    let (mut bottom, mut restore) = (start, code.after(start));
    // A restore inside another temporary's range could undo that temporary, if it gets this register.
    let mut in_virtual_range = false;
    for id in ahead.by_ref().take(LOOKAHEAD) {
        bottom = id;
        if !in_virtual_range {
            restore = Point::Before(id);
        }
        let virtuals = || code[id].virtual_regs().map(|(_, operand)| operand);
        in_virtual_range = in_virtual_range && !virtuals().any(|operand| operand.is_kill())
            || virtuals().any(|operand| operand.is_def());
        if !field.outlast(&touched_units(func, &code[id]), id) {
            return (bottom, restore);
        }
    }
    let reached_end = ahead.next().is_none() && !code[start].is(Traits::TERMINATOR);
    (bottom, if reached_end { end } else { restore })
}
