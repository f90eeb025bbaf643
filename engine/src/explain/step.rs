//! The sentence for each step.

use super::words::{self, capitalised, count};
use super::{diagnose, request, written_for};
use crate::Direction;
use crate::trace::{AccessId, BlockId, Event, InstId, Role, SlotPlan, Source, Step, Trace};

/// What happened at a step, and why.
///
/// # Panics
/// If there is no such step.
pub fn sentence(trace: &Trace, index: usize) -> String {
    let step = trace.step(index);
    let line = step.line.map(|line| words::line(trace, line)).unwrap_or_default();
    capitalised(&match &step.event {
        Event::Start { frame_indices: 0 } => format!("`@{}` as it was read. It has no frame index.", trace.function),
        Event::Start { frame_indices } => format!("`@{}` as it was read, with {} to turn into addresses.", trace.function, count(*frame_indices, "frame index")),
        Event::CallFrames { largest, in_frame, lowered } => call_frames(*largest, *in_frame, *lowered),
        Event::CalleeSaves { saved } if saved.is_empty() => "No callee-saved register is saved, so all of them stay pristine: they hold the caller's values throughout.".into(),
        Event::CalleeSaves { saved } => {
            let saved = words::list(saved.iter().map(|&reg| words::reg(trace, reg)));
            format!("The function must give {saved} back to its caller unchanged, so the prologue will save and the epilogue restore.")
        }
        Event::Slots { plan } if trace.what_if.emergency_slots.is_some() => format!("What-if: the frame gets {}, whatever the target would choose.", count(plan.count, "emergency slot")),
        Event::Slots { plan } if trace.frame.scalable.size != 0 => {
            let spare = trace.frame.spare.map(|spare| format!(" It counts on {}, which is saved and never used.", words::reg(trace, spare)));
            format!("The frame has scalable objects, so an address may need a temporary whatever its size. The target sets aside {}.{}", emergency_slots(plan.count), spare.unwrap_or_default())
        }
        Event::Slots { plan } if let Some(spare) = trace.frame.spare => {
            format!("The frame is estimated at {}, so an address may need a temporary. {} is saved and never used, so the target counts on it and sets aside no emergency slot.", count(plan.estimate, "byte"), words::reg(trace, spare))
        }
        Event::Slots { plan } => slots(*plan),
        Event::Layout if trace.frame.scalable.size != 0 => format!("Every stack object gets its offset, and the frame comes to {} + {} × vscale bytes. Only the running program knows vscale, which grows with the length of a vector.", trace.frame.size, trace.frame.scalable.size),
        Event::Layout => format!("Every stack object gets its offset, and the frame comes to {}.", count(trace.frame.size, "byte")),
        Event::Prologue { inserted: 0 } => "This function needs no prologue or epilogue.".into(),
        Event::Prologue { inserted } if let Some(block) = trace.blocks.iter().find(|block| block.since == index) => {
            format!("The prologue and epilogue go in: {} in all. The loop at `{}` touches each page of the frame in turn, so that SP cannot jump the guard page below the stack.", count(*inserted, "instruction"), block.label)
        }
        Event::Prologue { inserted } => format!("The prologue and epilogue go in: {} in all.", count(*inserted, "instruction")),
        Event::Merge { count: stores, bytes } => format!("The locals have their places, so {} can become this shorter code, which untags {}.", count(*stores, "store of a memory tag"), count(*bytes, "byte")),
        Event::Walk => match trace.switches.walk {
            Direction::Backward => "The walk begins. It goes up each block, so a register is live if something below reads it.".into(),
            Direction::Forward => "The walk begins. It goes down each block, so a register is live from its write until a kill flag.".into(),
        },
        Event::Round { block, virtuals, .. } if trace.source == Source::Observed => {
            format!("The inserted code in `{}` has {}, shown as virtual. The scavenger's search is run on each, to see whether it explains the compiler's choice.", trace[*block].label, count(*virtuals, "temporary register"))
        }
        Event::Round { block, round: 1, virtuals } => {
            format!("`{}` has {} left, so the scavenger walks it to find real ones.", trace[*block].label, count(*virtuals, "virtual register"))
        }
        Event::Round { block, virtuals, .. } => {
            format!("The spill code itself needs {}, so `{}` gets its second and last round.", count(*virtuals, "virtual register"), trace[*block].label)
        }
        Event::Enter { block, sp_adjust } => enter(trace, step, *block, *sp_adjust),
        Event::Cross => cross(trace, step, &line),
        Event::CallFrame { sp_adjust: 0 } => format!("{line} is lowered. Past it, SP is in its usual place."),
        Event::CallFrame { sp_adjust } => format!("{line} is lowered. Past it, SP has moved {sp_adjust} bytes, which every offset from SP must make up for."),
        Event::Copy => match trace.switches.scavenger {
            Direction::Backward => format!("{line} has to become real moves. A register counts as live here if the code below reads it before writing it."),
            Direction::Forward => format!("{line} has to become real moves. A register counts as live here if the code above wrote it and did not kill it."),
        },
        &Event::Relay { from, through, to, refused } => {
            let refusal = refused.map(|reg| format!(" The target turns down {}, as so high a register could leave room for fewer threads.", words::reg(trace, reg)));
            let kind = if trace[through].reserved.is_some() { "reserved" } else { "scavenged" };
            let [from, through, to] = [from, through, to].map(|reg| words::reg(trace, reg));
            format!("No instruction moves {from} straight to {to}, so the value goes through the {kind} {through}.{}", refusal.unwrap_or_default())
        }
        Event::Changed { object } => changed(trace, index, step, *object),
        Event::FrameIndex { object, class, free: 0 } => format!("{line} names {}, and no {class} register is free across it. If its offset does not fit, one must be spilled, which is fatal without an emergency slot.", words::object(trace, *object)),
        Event::FrameIndex { object, class, free } => format!("{line} names {}. If its offset does not fit, {free} {class} {} free for the address.", words::object(trace, *object), if *free == 1 { "register is" } else { "registers are" }),
        Event::OutOfReach { access } => out_of_reach(trace, *access),
        Event::Rewrite { access } => rewrite(trace, index, step.line, *access),
        Event::Ask { request } => request::ask(trace, *request),
        Event::Skip { request } => request::skip(trace, *request),
        Event::Decide { request } => request::decide(trace, *request),
        Event::Seize { request } => request::seize(trace, *request),
        Event::Spill { request } => request::spill(trace, *request),
        Event::Restore { request } => request::restore(trace, *request),
        Event::Assign { request, name } => {
            let winner = trace[*request].winner.map(|reg| words::reg(trace, reg)).unwrap_or_default();
            format!("`{name}` becomes {winner} from its first write to its last use.")
        }
        Event::Release { loan } => {
            let slot = loan.slot.map(|slot| format!(", and {} is free again", words::object(trace, slot))).unwrap_or_default();
            format!("Past {line}, request {}'s loan of {} is over{slot}.", loan.request.number(), words::reg(trace, loan.reg))
        }
        Event::Done if trace.source == Source::Observed => {
            let spills = trace.requests.iter().filter(|request| request.spill.is_some()).count();
            let confirmed = trace.requests.iter().filter(|request| request.unconfirmed.is_none()).count();
            let share = if trace.requests.is_empty() { String::new() } else { format!(" The scavenger's search explains {confirmed} of them.") };
            format!("This is the compiler's output, with {} and {}.{share}", count(spills, "emergency spill"), count(trace.requests.len(), "temporary register"))
        }
        Event::Done => {
            let spills = trace.requests.iter().filter(|request| request.spill.is_some()).count();
            format!("Done, with {} to the scavenger and {}.", count(trace.requests.len(), "request"), count(spills, "emergency spill"))
        }
        Event::Fail => diagnose(trace).map(|diagnosis| diagnosis.summary).unwrap_or_default(),
    })
}

fn call_frames(largest: i64, in_frame: bool, lowered: bool) -> String {
    let markers = if lowered {
        "The call markers go now."
    } else {
        "The call markers stay until the walk, which has to track SP through them."
    };
    match (largest, in_frame) {
        (0, _) => format!("No call passes arguments on the stack. {markers}"),
        (_, true) => format!(
            "The largest call passes {largest} bytes on the stack. The frame has room for them, so SP stays put. {markers}"
        ),
        (_, false) => format!(
            "The largest call passes {largest} bytes on the stack, and SP moves around each call. {markers}"
        ),
    }
}

fn emergency_slots(slots: usize) -> String {
    if slots == 0 { "no emergency slot".into() } else { count(slots, "emergency slot") }
}

fn slots(SlotPlan { count: slots, estimate, threshold }: SlotPlan) -> String {
    let set_aside = emergency_slots(slots);
    let relation = match threshold {
        Some(threshold) if slots == 0 && estimate < threshold => {
            format!(", under the threshold of {threshold}, so")
        }
        Some(threshold) if slots > 0 && estimate >= threshold => {
            format!(", which reaches the threshold of {threshold}, so")
        }
        _ => ", and".into(),
    };
    format!(
        "The frame is estimated at {}{relation} the target sets aside {set_aside}.",
        count(estimate, "byte")
    )
}

fn enter(trace: &Trace, step: &Step, block: BlockId, sp_adjust: i64) -> String {
    let (end, source) = match step.cursor.map(|cursor| cursor.direction) {
        Some(Direction::Forward) => ("top", "its live-ins"),
        _ => ("bottom", "what its successors or the caller need"),
    };
    let moved = if sp_adjust == 0 {
        String::new()
    } else {
        format!(" A call sequence is open, with SP moved by {sp_adjust} bytes.")
    };
    format!(
        "The walk enters `{}` at the {end}. Liveness starts from {source}, and the pristine registers.{moved}",
        trace[block].label
    )
}

fn cross(trace: &Trace, step: &Step, line: &str) -> String {
    let changes = if step.cursor.is_some_and(|cursor| cursor.direction == Direction::Forward) {
        [
            words::cells_that(
                trace,
                &step.gained,
                "is written and so becomes live",
                "are written and so become live",
            ),
            words::cells_that(trace, &step.lost, "is killed", "are killed"),
        ]
    } else {
        [
            words::cells_that(
                trace,
                &step.gained,
                "is read, so it is live above",
                "are read, so they are live above",
            ),
            words::cells_that(
                trace,
                &step.lost,
                "is overwritten, so it is free above",
                "are overwritten, so they are free above",
            ),
        ]
    };
    let changes: Vec<String> = changes.into_iter().flatten().collect();
    if changes.is_empty() {
        format!("{line} leaves liveness as it is.")
    } else {
        format!("At {line}, {}.", changes.join("; "))
    }
}

fn changed(trace: &Trace, index: usize, step: &Step, object: Option<crate::trace::ObjectId>) -> String {
    let Some(id) = step.line else { return String::new() };
    let (line, added) = (words::line(trace, id), super::inserted_at(trace, index).count());
    let new = count(added, "new instruction");
    let operands = trace[id].at(index).operands.iter().filter(|token| token.was.is_some());
    let became: Vec<String> = operands.map(|token| format!("`{}`", token.text)).collect();
    let help = if added == 0 { String::new() } else { format!(", with the help of {new}") };
    match (trace[id].exists_at(index), object.map(|object| words::object(trace, object))) {
        (false, _) if added == 0 => format!("The compiler removed {line}."),
        (false, _) => format!("The compiler replaced {line} by {new}."),
        (true, Some(object)) if !became.is_empty() => {
            format!("{line} reaches {object} through {}{help}.", words::list(became))
        }
        (true, Some(object)) => format!("{line} now reaches {object} without a frame index{help}."),
        (true, None) => format!("The compiler changed {line}{help}."),
    }
}

fn out_of_reach(trace: &Trace, access: AccessId) -> String {
    let access = &trace[access];
    let (line, object, address) =
        (words::line(trace, access.line), words::object(trace, access.object), words::address(trace, access));
    match access.reach {
        Some(reach) if reach.min == reach.max => {
            format!("{line} needs {object} at {address}, but it has no offset field.")
        }
        Some(reach) => format!(
            "{line} needs {object} at {address}, but its offset field holds only {}.",
            words::field(access, reach)
        ),
        None => {
            format!("{line} needs the address of {object}, {address}, as a value: it has no offset field.")
        }
    }
}

fn rewrite(trace: &Trace, step: usize, line: Option<InstId>, access: Option<AccessId>) -> String {
    let Some(id) = line else { return String::new() };
    let line = words::line(trace, id);
    let is_base_borrowed = access.is_some_and(|access| trace.borrowed_bases.binary_search(&access).is_ok());
    let Some(access) = access.map(|access| &trace[access]) else {
        return format!(
            "{line} {}.",
            if trace[id].is_debug {
                "now gives the variable's place as a register and an offset"
            } else {
                "is lowered"
            }
        );
    };
    let mut helpers = written_for(trace, step);
    helpers.retain(|&line| trace[line].role == Role::Address);
    let (added, address) = (helpers.len(), words::address(trace, access));
    if let Some(base) = access.base.filter(|_| is_base_borrowed) {
        format!(
            "With no register to spare for {line}, the work is done in {} itself and then undone.",
            words::reg(trace, base)
        )
    } else if !trace[id].exists_at(step) && added > 0 && access.reach.is_none() {
        format!("{line} is replaced by {} for the address.", count(added, "new instruction"))
    } else if !trace[id].exists_at(step) {
        format!("{line} is replaced by code that needs no frame index.")
    } else if access.fits() {
        format!(
            "{} is at {address}, which {line} can encode: no register is needed.",
            words::object(trace, access.object)
        )
    } else if added > 0 {
        format!("{line} now reaches {address} with the help of {}.", count(added, "new instruction"))
    } else {
        format!("{line} now has {address} in place of its frame index.")
    }
}
