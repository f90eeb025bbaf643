//! Why a run failed, in the numbers that it recorded.

use std::fmt;

use super::words::{self, capitalised, count};
use crate::ErrorKind;
use crate::trace::failure::Cause;
use crate::trace::{
    Access, Event, InstId, ObjectId, ObjectUse, RegId, Request, RequestId, Role, SlotPlan, Trace,
};

/// An account of a failed run. Its `Display` form is fit for a bug report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The root.
    pub cause: Cause,
    /// The error that stopped the run: llc's own, if LLVM fails.
    pub message: String,
    /// The cause in one sentence.
    pub summary: String,
    /// Who wanted what, and the numbers behind the cause.
    pub details: Vec<String>,
    /// The instruction at the root of it.
    pub line: Option<InstId>,
    /// That instruction as MIR.
    pub instruction: Option<String>,
    /// The stack objects that have a part in it.
    pub objects: Vec<ObjectId>,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Stopped: {}\nCause: {}", self.message, self.summary)?;
        if let Some(instruction) = &self.instruction {
            writeln!(f, "At: {instruction}")?;
        }
        self.details.iter().try_for_each(|detail| writeln!(f, "- {detail}"))
    }
}

/// None if the run finished.
pub fn diagnose(trace: &Trace) -> Option<Diagnosis> {
    let error = trace.outcome.as_ref().err()?;
    let last = trace.last_step();
    let failing = trace.steps[last].request;
    let root = lineage(trace, failing).last();
    let line = root.map(|id| trace[id].asker).or(trace.steps[last].line);
    let mut diagnosis = Diagnosis {
        cause: Cause::Other,
        message: error.message.clone(),
        summary: capitalised(&format!("{}.", error.message.trim_end_matches(['.', '!']))),
        details: Vec::new(),
        line,
        instruction: line.map(|line| trace[line].versions[0].text.clone()),
        objects: Vec::new(),
    };
    if error.kind == ErrorKind::Fatal {
        Examiner { trace, diagnosis: &mut diagnosis }.examine(failing);
    }
    Some(diagnosis)
}

/// A request, then the one that it serves, and so on. Spill code serves the request that inserted it.
fn lineage(trace: &Trace, request: Option<RequestId>) -> impl Iterator<Item = RequestId> {
    std::iter::successors(request, |&id| {
        let asker = &trace[trace[id].asker];
        let inserter = trace.steps[asker.added_at()]
            .request
            .filter(|_| matches!(asker.role, Role::Spill | Role::Restore));
        trace[id].parent.or(inserter).filter(|&earlier| earlier < id)
    })
}

struct Examiner<'a> {
    trace: &'a Trace,
    diagnosis: &'a mut Diagnosis,
}

impl<'a> Examiner<'a> {
    fn examine(&mut self, failing: Option<RequestId>) {
        let trace = self.trace;
        let mut chain: Vec<RequestId> = lineage(trace, failing).collect();
        chain.reverse();
        chain.iter().for_each(|&id| self.describe(id));
        let request = failing.map(|id| &trace[id]);
        self.diagnosis.cause = trace.cause();
        match (trace.cause(), request) {
            (Cause::LiveFlag, _) => trace.flag_at_risk.into_iter().for_each(|flag| self.live_flag(flag)),
            (Cause::SlotOutOfReach, _) => {
                trace.far_slot().into_iter().for_each(|access| self.slot_out_of_reach(access))
            }
            (Cause::SpillForbidden, Some(request)) => self.spill_forbidden(request),
            (Cause::NoSlot | Cause::SlotsTaken | Cause::SlotsTooSmall, Some(request)) => {
                self.no_fitting_slot(request)
            }
            _ => {}
        }
    }

    fn conclude(&mut self, summary: String) {
        self.diagnosis.summary = capitalised(&summary);
    }

    fn note(&mut self, detail: String) {
        self.diagnosis.details.push(capitalised(&detail));
    }

    fn is_slot(&self, object: ObjectId) -> bool {
        matches!(self.trace[object].usage, ObjectUse::Emergency(_))
    }

    fn objects(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.trace.frame.objects.len()).map(ObjectId::new)
    }

    fn describe(&mut self, id: RequestId) {
        let (request, funnel) = (&self.trace[id], self.trace[id].funnel());
        self.note(format!(
            "Request {}: {} wants a register of class {} for {}. Of {} allocatable, {} free.",
            id.number(),
            words::line(self.trace, request.asker),
            request.class,
            request.purpose,
            funnel.allocatable,
            match funnel.free {
                0 => "none is".into(),
                1 => "1 is".into(),
                free => format!("{free} are"),
            },
        ));
    }

    /// The frame index that made a request necessary.
    fn access_of(&self, request: &Request) -> Option<&'a Access> {
        self.trace.accesses.iter().rfind(|access| access.line == request.asker && !access.fits())
    }

    fn overflow(&mut self, access: &Access) {
        let trace = self.trace;
        let (object, address) = (words::object(trace, access.object), words::address(trace, access));
        self.diagnosis.objects.push(access.object);
        self.note(match access.reach {
            Some(reach) if reach.min == reach.max => format!("The access to {object} is at {address}, and the instruction has no offset field."),
            Some(reach) if access.scalable != 0 || access.has_scalable_field => {
                format!("The access to {object} is at {address}, and the offset field holds {}.", words::field(access, reach))
            }
            Some(reach) => format!(
                "The access to {object} is at {address} ({} to the object, {} from the instruction), and the offset field holds {}.",
                access.object_offset, access.displacement, words::reach(reach)
            ),
            None => format!("The address of {object}, {address}, is needed as a value."),
        });
        let size = trace[access.object].size;
        if size > 0 && !(0..size).contains(&access.displacement) {
            let side = if access.displacement < 0 { "before the start" } else { "past the end" };
            self.note(format!("The displacement {} lies {side} of {object}, which has only {}, so no estimate of the frame could foresee it.", access.displacement, count(size, "byte")));
        }
    }

    fn no_fitting_slot(&mut self, request: &Request) {
        let trace = self.trace;
        let victim = request.winner.map(|reg| words::reg(trace, reg)).unwrap_or_default();
        if let Some(access) = self.access_of(request) {
            self.overflow(access);
        }
        let slots: Vec<ObjectId> = self.objects().filter(|&object| self.is_slot(object)).collect();
        let state = trace.state(trace.last_step());
        let tenant = |slot: ObjectId| state.loans().iter().find(|loan| loan.slot == Some(slot));
        for &slot in &slots {
            self.note(match tenant(slot) {
                Some(loan) => format!(
                    "{} holds {} for request {}.",
                    words::object(trace, slot),
                    words::reg(trace, loan.reg),
                    loan.request.number()
                ),
                None => format!(
                    "{} is free, but has only {}.",
                    words::object(trace, slot),
                    count(trace[slot].size, "byte")
                ),
            });
        }
        self.diagnosis.objects.extend(&slots);
        let obstacle = match (self.diagnosis.cause, slots.len()) {
            (Cause::NoSlot, _) => format!("no emergency slot was reserved{}", self.why_no_slot()),
            (Cause::SlotsTaken, 1) => "the only emergency slot is taken".into(),
            (Cause::SlotsTaken, count) => format!("all {count} emergency slots are taken"),
            _ => format!("no free emergency slot is large and aligned enough for class {}", request.class),
        };
        self.conclude(format!("{victim} must be spilled, but {obstacle}."));
    }

    fn why_no_slot(&self) -> String {
        let plan = self.trace.steps.iter().find_map(|step| match step.event {
            Event::Slots { plan } => Some(plan),
            _ => None,
        });
        match plan {
            _ if self.trace.what_if.emergency_slots.is_some() => ", as the what-if asks".into(),
            _ if let Some(spare) = self.trace.frame.spare => {
                format!(
                    ": the target saved {} instead, and counted on that being free",
                    words::reg(self.trace, spare)
                )
            }
            Some(SlotPlan { estimate, threshold: Some(threshold), .. }) if estimate < threshold => {
                format!(
                    ": the frame was estimated at {}, under the threshold of {threshold}",
                    count(estimate, "byte")
                )
            }
            _ => String::new(),
        }
    }

    fn slot_out_of_reach(&mut self, access: &Access) {
        let trace = self.trace;
        let (slot, address) = (words::object(trace, access.object), words::address(trace, access));
        let reach = access
            .reach
            .map(|reach| format!(", beyond the {} that a store can encode", words::reach(reach)))
            .unwrap_or_default();
        self.conclude(format!(
            "{slot} is itself out of reach: it is at {address}{reach}, so each spill needs one more register."
        ));

        if access.scalable != 0 {
            self.note("The scalable objects lie between the base register and the slot.".into());
            return self.diagnosis.objects.push(access.object);
        }
        let target = &trace[access.object];
        let base = target.offset - access.object_offset;
        let span = if base < target.offset { base..target.offset } else { target.offset + target.size..base };
        let lies_between = |&object: &ObjectId| {
            !matches!(trace[object].usage, ObjectUse::Absent | ObjectUse::Scalable)
                && trace[object].size > 0
                && span.contains(&trace[object].offset)
        };
        let between: Vec<ObjectId> = self.objects().filter(lies_between).collect();
        let mut parts: Vec<String> = between
            .iter()
            .map(|&object| {
                format!("{} ({})", words::object(trace, object), count(trace[object].size, "byte"))
            })
            .collect();
        let mut rest = span.end - span.start - between.iter().map(|&object| trace[object].size).sum::<i64>();
        let outgoing = trace.frame.outgoing.min(rest);
        if outgoing > 0 && base < target.offset {
            parts.push(format!("{} of outgoing call arguments", count(outgoing, "byte")));
            rest -= outgoing;
        }
        parts.extend((rest > 0).then(|| format!("{} of padding or moved SP", count(rest, "byte"))));
        self.note(format!("Between the base register and the slot lie {}.", words::list(parts)));
        self.diagnosis.objects.extend(between.into_iter().chain([access.object]));
    }

    fn spill_forbidden(&mut self, request: &Request) {
        if let Some(access) = self.access_of(request) {
            self.overflow(access);
        }
        self.conclude(format!(
            "No {} register is free for {}, and LLVM does not allow a spill for it.",
            request.class, request.purpose
        ));
    }

    fn live_flag(&mut self, flag: RegId) {
        let trace = self.trace;
        self.note(super::reason::state(trace, trace.last_step(), flag).text);
        self.conclude(format!(
            "No register is free, and spilling one would overwrite {}, which is live.",
            words::reg(trace, flag)
        ));
    }
}
