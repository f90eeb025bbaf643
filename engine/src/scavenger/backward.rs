//! The backward search.
//!
//! The temporary lives from its first write down to the cursor. Any register that is dead at the
//! cursor and untouched over that range will do, and the first in allocation order wins. If all are
//! live, the search goes on upward and spills the one that stays untouched for longest. It hoists
//! the store above any other virtual registers on the way, so that they can share the one spill.

use super::{Ask, Field, Scavenger, Search, Strike};
use crate::Direction;
use crate::ids::InstId;
use crate::liveness::touched_units;
use crate::mir::{Function, Point, Stage};

/// How many instructions the search looks at past the last virtual register.
const LOOKBEHIND: usize = 25;

impl Scavenger {
    pub(super) fn search_backward(&self, func: &Function, ask: &Ask) -> Search {
        let code = &func.code;
        let range_end = match self.position.direction() {
            Direction::Backward => self.position.point(code),
            Direction::Forward => code.after(ask.asker),
        };
        let bottom = code.above(range_end).next().unwrap_or(ask.asker);
        let mut field = Field::new(func, &func.regs().class(ask.class).order);
        for id in code.above(range_end) {
            let why = if id == ask.asker { Strike::Operand(id) } else { Strike::UsedInRange(id) };
            field.strike(&touched_units(func, &code[id]), why);
            if id == ask.first_write {
                break;
            }
        }

        let free = field.prefer_free(&self.live, ask.may_spill);
        let mut search = Search {
            winner: field.leader(),
            field,
            free,
            range: (ask.first_write, if ask.restore_after { ask.asker } else { bottom }),
            loans: Vec::new(),
            spill_span: (Point::Before(ask.first_write), range_end),
        };
        if free == 0 && ask.may_spill {
            if ask.restore_after {
                search.field.strike(&touched_units(func, &code[ask.asker]), Strike::Operand(ask.asker));
                search.spill_span.1 = code.after(ask.asker);
            }
            choose_victim(func, &mut search, bottom);
        }
        search
    }
}

fn choose_victim(func: &Function, search: &mut Search, bottom: InstId) {
    let code = &func.code;
    // Code in the body may not spill from inside the prologue, where its slot does not exist yet.
    let enters_prologue = |id: InstId| code[id].stage == Stage::Setup && code[bottom].stage != Stage::Setup;
    let mut budget = LOOKBEHIND;
    search.winner = None;
    for id in code.above(code.after(search.range.0)) {
        if enters_prologue(id) || !search.field.outlast(&touched_units(func, &code[id]), id) {
            break;
        }
        search.winner = search.field.leader();
        search.range.0 = id;
        budget -= 1;
        if budget == 0 {
            break;
        }
        if code[id].virtual_regs().next().is_some() {
            budget = LOOKBEHIND;
            search.spill_span.0 = Point::Before(id);
        }
    }
}
