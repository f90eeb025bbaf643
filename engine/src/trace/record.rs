//! Builds a trace while the pass runs.
//!
//! Changes to the code, liveness and loans pile up until the next step, which then shows them all.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, ToSmolStr, format_smolstr};

use super::failure;
use super::state::{CHECKPOINT_INTERVAL, Checkpoint};
use super::step::Mark;
use super::{
    Access, AccessId, Bank, Block, Cursor, Event, Follower, Frame, FrameObject, Holder, Loan, ObjectUse,
    Pointer, Register, Step, Trace,
};
use crate::error::Result;
use crate::ids::{BlockId, InstId, ObjectId, RegId, RequestId};
use crate::limits::{self, MAX_TRACE_BYTES};
use crate::liveness::{self, Position};
use crate::mir::{Function, ObjectKind};
use crate::regs::{Reg, RegFile, Unit, UnitSet};
use crate::{Direction, ErrorKind, Pass, Switches, Warning, WhatIf};

/// What the function itself takes once the pass has added to it, which is room that the trace cannot have.
const BYTES_FOR_AN_INSTRUCTION: usize = 800;

/// What a trace says about itself.
pub(crate) struct Heading {
    pub(crate) source: super::Source,
    pub(crate) target: SmolStr,
    pub(crate) pass: Pass,
    pub(crate) switches: Switches,
    pub(crate) releases: Option<&'static str>,
    pub(crate) lowering: SmolStr,
    pub(crate) what_if: WhatIf,
    pub(crate) stack_grows_up: bool,
    pub(crate) warnings: Vec<Warning>,
}

/// Why liveness changed.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    Enter,
    Cross(InstId),
    /// The register is marked live for this holder.
    Claim(Reg, Holder),
    /// Units were only removed, or the walk went back to where it had been.
    Other,
}

pub(crate) struct Recorder {
    pub(super) trace: Trace,
    pub(super) file: &'static RegFile,
    ids: FxHashMap<Reg, RegId>,
    position: Option<Position>,
    live: UnitSet,
    pub(super) holders: Vec<Holder>,
    /// Liveness as of the last step, and the units whose holder has changed since.
    shown: UnitSet,
    reheld: UnitSet,
    loans: Vec<Loan>,
    shown_loans: Vec<Loan>,
    pub(super) open_requests: Vec<RequestId>,
    /// One entry for each elimination in progress, with the address that it worked out last.
    pub(super) open_accesses: Vec<Option<AccessId>>,
    /// For each object, the first step that had it.
    objects_since: Vec<usize>,
    /// About what the trace takes. Past the limit, only what keeps the ids in step is recorded.
    pub(super) bytes: usize,
    pub(super) function_bytes: usize,
    pub(super) follower: Option<Follower>,
}

impl Recorder {
    pub(crate) fn new(func: &Function, heading: Heading, follower: Option<Follower>) -> Self {
        let block = |id: BlockId| Block {
            label: func.code[id].label.clone(),
            lines: Vec::new(),
            live_in: Vec::new(),
            live_out: Vec::new(),
            masks: Vec::new(),
            since: 0,
        };
        let trace = Trace {
            function: func.name.clone(),
            source: heading.source,
            capture: None,
            target: heading.target,
            pass: heading.pass,
            switches: heading.switches,
            releases: heading.releases.map(SmolStr::new_static),
            lowering: heading.lowering,
            what_if: heading.what_if,
            flag_at_risk: None,
            borrowed_bases: Vec::new(),
            cause: None,
            caveats: Vec::new(),
            warnings: heading.warnings,
            marks: Vec::new(),
            registers: Vec::new(),
            banks: Vec::new(),
            blocks: func.code.blocks().map(block).collect(),
            lines: Vec::new(),
            frame: Frame { grows_up: heading.stack_grows_up, ..Frame::default() },
            accesses: Vec::new(),
            requests: Vec::new(),
            steps: Vec::new(),
            first_step: 0,
            checkpoints: Vec::new(),
            outcome: Ok(String::new()),
        };
        let function_bytes = func.code.all_insts().count() * BYTES_FOR_AN_INSTRUCTION;
        let mut recorder = Self {
            trace,
            file: func.regs(),
            ids: FxHashMap::default(),
            position: None,
            live: UnitSet::default(),
            holders: vec![Holder::Boundary; func.regs().unit_count()],
            shown: UnitSet::default(),
            reheld: UnitSet::default(),
            loans: Vec::new(),
            shown_loans: Vec::new(),
            open_requests: Vec::new(),
            open_accesses: Vec::new(),
            objects_since: Vec::new(),
            bytes: function_bytes,
            function_bytes,
            follower,
        };
        for bank in &func.regs().banks {
            let cells = bank.cells.iter().map(|(reg, label)| (recorder.reg(*reg), label.clone())).collect();
            recorder.trace.banks.push(Bank { name: bank.name.into(), cells, columns: bank.columns });
        }
        func.code.all_insts().for_each(|id| recorder.added(func, id));
        let frame_indices = func.code.all_insts().map(|id| func.code[id].frame_operands().count()).sum();
        recorder.step(func, Event::Start { frame_indices }, None);
        recorder
    }

    pub(crate) fn reg(&mut self, reg: Reg) -> RegId {
        *self.ids.entry(reg).or_insert_with(|| {
            let name = format_smolstr!("${}", self.file.name(reg));
            self.trace.registers.push(Register {
                name,
                units: self.file.units(reg).to_vec(),
                reserved: None,
            });
            RegId::new(self.trace.registers.len() - 1)
        })
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes > MAX_TRACE_BYTES
    }

    /// The index that the next step will have.
    pub(super) fn now(&self) -> usize {
        self.trace.first_step + self.trace.steps.len()
    }

    pub(crate) fn moved(&mut self, func: &Function, position: Position, live: &UnitSet, cause: Cause) {
        let live = live.without(func.reserved.units());
        match cause {
            Cause::Enter => {
                self.hold(&live, Holder::Boundary);
                self.hold(&liveness::pristine(func), Holder::Pristine);
            }
            Cause::Cross(id) => {
                let backward = position.direction() == Direction::Backward;
                let regs = func.code[id].physical_regs();
                let held =
                    regs.filter(|(_, operand)| if backward { operand.reads() } else { operand.is_def() });
                self.hold(&self.file.units_of(held.map(|(reg, _)| reg)), Holder::Line(id));
            }
            Cause::Claim(reg, holder) => self.hold(&self.file.units_of([reg]), holder),
            Cause::Other => {}
        }
        self.position = Some(position);
        self.live = live;
    }

    fn hold(&mut self, units: &UnitSet, holder: Holder) {
        units.iter().for_each(|unit| self.holders[unit.index()] = holder);
        self.reheld.add(units);
    }

    /// Gives every unit's holder at once, for a cursor that jumps.
    pub(crate) fn set_holders(&mut self, holders: &[Holder]) {
        for (unit, (old, &new)) in (0..).map(Unit).zip(self.holders.iter_mut().zip(holders)) {
            if std::mem::replace(old, new) != new {
                self.reheld.insert(&[unit]);
            }
        }
    }

    /// Leaves the walk: no cursor, nothing live.
    pub(crate) fn parked(&mut self) {
        self.position = None;
        self.live = UnitSet::default();
        self.loans.clear();
    }

    pub(crate) fn set_loans(&mut self, loans: Vec<Loan>) {
        self.loans = loans;
    }

    pub(crate) fn slot_of(&self, request: RequestId) -> Option<ObjectId> {
        self.loans.iter().find(|loan| loan.request == request)?.slot
    }

    pub(crate) fn marked(&mut self, reg: Reg, line: InstId, why: &'static str) {
        let mark = Mark { line, reg: self.reg(reg), why: SmolStr::new_static(why) };
        self.trace.marks.push(mark);
    }

    /// Notes that the coming failure is over a live flag.
    pub(crate) fn blame_flag(&mut self, flag: Reg) {
        (self.trace.flag_at_risk, self.trace.cause) = (Some(self.reg(flag)), Some(failure::Cause::LiveFlag));
    }

    /// Notes what the run will have failed of, if it fails. The first that is noted is the root.
    pub(crate) fn blame(&mut self, cause: failure::Cause) {
        self.trace.cause.get_or_insert(cause);
    }

    /// Notes that the open access makes its sum in the base register, and undoes it afterwards.
    pub(crate) fn borrowed_base(&mut self) {
        if let Some(access) = self.open_accesses.last().copied().flatten()
            && let Err(at) = self.trace.borrowed_bases.binary_search(&access)
        {
            self.trace.borrowed_bases.insert(at, access);
        }
    }

    pub(crate) fn begin_elimination(&mut self) {
        self.open_accesses.push(None);
    }

    /// Ends the innermost elimination, with a step of its own if `shown`.
    pub(crate) fn end_elimination(&mut self, func: &Function, line: InstId, shown: bool) {
        if shown {
            let access = self.open_accesses.last().copied().flatten();
            self.step(func, Event::Rewrite { access }, Some(line));
        }
        self.open_accesses.pop();
    }

    pub(crate) fn access(&mut self, func: &Function, access: Access) {
        let id = AccessId::new(self.trace.accesses.len());
        self.trace.accesses.push(access);
        if let Some(open) = self.open_accesses.last_mut() {
            *open = Some(id);
        }
        if !access.fits() {
            if func.frame.emergency_slots.contains(&access.object) {
                self.blame(failure::Cause::SlotOutOfReach);
            }
            self.step(func, Event::OutOfReach { access: id }, Some(access.line));
        }
    }

    pub(crate) fn step(&mut self, func: &Function, event: Event, line: Option<InstId>) {
        let now = self.now();
        if self.is_full() {
            return;
        }
        if now.is_multiple_of(CHECKPOINT_INTERVAL) {
            // A holder that changed since the last step is set again by this one.
            let live: Vec<_> = self.shown.iter().map(|unit| (unit, self.holders[unit.index()])).collect();
            self.bytes += size_of_val(live.as_slice());
            self.trace.checkpoints.push(Checkpoint { live, loans: self.shown_loans.clone() });
        }
        if event == Event::Layout {
            self.trace.frame.laid_out_at = Some(now);
        }
        self.objects_since.resize(func.frame.ids().count(), now);
        self.hand_over_before(func, &event);

        let gained = self.live.without(&self.shown);
        let mut held = std::mem::take(&mut self.reheld);
        held.add(&gained);
        let held = held.iter().filter(|&unit| self.live.contains(unit));
        let request = match event {
            Event::Assign { request, .. } => Some(request),
            Event::Rewrite { .. } => self.open_requests.last().copied().or(self.last_request_of(line)),
            _ => self.open_requests.last().copied(),
        };
        let cursor = self.position.map(|position| {
            let point = position.point(&func.code);
            Cursor {
                block: func.code.block_at(point),
                below: func.code.above(point).next(),
                direction: position.direction(),
            }
        });
        let step = self.trace.steps.push_mut(Step {
            event,
            cursor,
            line,
            request,
            access: self.open_accesses.iter().rev().find_map(|access| *access),
            gained: gained.iter().collect(),
            lost: self.shown.without(&self.live).iter().collect(),
            held: held.map(|unit| (unit, self.holders[unit.index()])).collect(),
            loans: (self.loans != self.shown_loans).then(|| self.loans.clone()),
        });
        step.held.shrink_to_fit();
        self.bytes += size_of::<Step>()
            + size_of_val(step.held.as_slice())
            + size_of::<Unit>() * (step.gained.len() + step.lost.len());
        self.shown = self.live.clone();
        self.shown_loans.clone_from(&self.loans);
    }

    /// Keeps a finished request in view while the instruction that asked is rewritten.
    fn last_request_of(&self, line: Option<InstId>) -> Option<RequestId> {
        let last = self.trace.steps.last()?.request?;
        std::iter::successors(Some(last), |&id| self.trace[id].parent)
            .find(|&id| Some(self.trace[id].asker) == line)
    }

    /// Shows liveness and loans as an earlier step had them.
    fn go_back_to(&mut self, step: usize) {
        let state = self.trace.state(step);
        self.parked();
        for (unit, holder) in state.live_units() {
            self.live.insert(&[unit]);
            self.holders[unit.index()] = holder;
        }
        self.reheld.add(&self.live);
        self.loans = state.loans().to_vec();
    }

    pub(crate) fn finish(
        mut self,
        func: &Function,
        pointers: &[(&str, Reg, i64)],
        outcome: Result<String>,
    ) -> Result<Trace> {
        limits::require(
            self.bytes,
            MAX_TRACE_BYTES,
            "bytes of trace (`regscope run` and `check` need none)",
            None,
        )?;
        self.blame(failure::Cause::Other);
        if outcome.is_ok() {
            self.trace.cause = None;
            self.parked();
            self.step(func, Event::Done, None);
        } else {
            let last =
                self.trace.steps.last().filter(|last| last.cursor.is_some() && last.event != Event::Cross);
            let (line, request) = last.map_or((None, None), |last| (last.line, last.request));
            // A round that leaves work behind fails at its end, but the last spill is to blame.
            let last_spill = self.trace.requests.iter().rposition(|request| request.spill.is_some());
            let is_fatal = outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Fatal);
            let request = request
                .or(last_spill.filter(|_| is_fatal && self.trace.flag_at_risk.is_none()).map(RequestId::new));
            let bygone = request
                .filter(|&request| self.trace.steps.last().and_then(|last| last.request) != Some(request));
            if self.open_requests.is_empty() {
                self.open_requests.extend(request);
            }
            let asker = self.open_requests.last().map(|&id| self.trace[id].asker);
            let moment = bygone.map(|request| self.trace[request].decided_at);
            moment.into_iter().for_each(|step| self.go_back_to(step));
            self.step(func, Event::Fail, asker.or(line));
            if let Some(step) = moment {
                let (cursor, last) = (self.trace.steps[step].cursor, self.trace.last_step());
                self.trace.steps[last].cursor = cursor;
            }
        }
        self.trace.outcome = outcome;
        let pointer = |&(label, reg, offset): &(&str, Reg, i64)| Pointer {
            label: label.into(),
            reg: self.reg(reg),
            offset,
        };
        self.trace.frame.pointers = pointers.iter().map(pointer).collect();
        self.sum_up(func);
        for (id, block) in func.code.blocks().zip(&mut self.trace.blocks) {
            block.live_in = liveness::live_in(func, id).iter().collect();
            block.live_out = liveness::live_out(func, id).iter().collect();
        }
        Ok(self.trace)
    }

    /// Records the frame, the order of the lines and the reserved registers as they are now.
    pub(super) fn sum_up(&mut self, func: &Function) {
        (self.trace.frame.size, self.trace.frame.scalable) = (func.frame.size, func.frame.scalable);
        self.trace.frame.spare = func.frame.spare_save.map(|reg| self.reg(reg));
        self.trace.frame.protector = func.frame.protector;
        self.trace.frame.outgoing = func.frame.max_call_frame.unwrap_or(0);
        self.trace.frame.objects = func.frame.ids().map(|id| self.frame_object(func, id)).collect();
        for (id, block) in func.code.blocks().zip(&mut self.trace.blocks) {
            block.lines = func.code.history(id).collect();
        }
        for (&reg, &id) in self.ids.iter().filter(|(reg, _)| func.is_reserved(**reg)) {
            let reason = func.reserved.reasons().iter().find(|(other, _)| self.file.overlap(reg, *other));
            self.trace.registers[id.index()].reserved = reason.map(|(_, why)| SmolStr::new_static(why));
        }
    }

    fn frame_object(&mut self, func: &Function, id: ObjectId) -> FrameObject {
        let (frame, object) = (&func.frame, &func.frame[id]);
        let usage = if object.is_scalable() {
            ObjectUse::Scalable
        } else if !object.is_on_stack() {
            ObjectUse::Absent
        } else if let Some(at) = frame.emergency_slots.iter().position(|&slot| slot == id) {
            ObjectUse::Emergency(at + 1)
        } else if let Some(save) = frame.saves.iter().find(|save| save.slot == id) {
            ObjectUse::CalleeSave(self.reg(save.reg))
        } else {
            match object.kind {
                _ if object.fixed => ObjectUse::Fixed,
                ObjectKind::Default => ObjectUse::Local,
                ObjectKind::SpillSlot => ObjectUse::Spill,
                ObjectKind::VariableSized => ObjectUse::VariableSized,
            }
        };
        FrameObject {
            label: object.to_smolstr(),
            offset: object.offset,
            size: object.size,
            usage,
            since: self.objects_since[id.index()],
            variables: Vec::new(),
        }
    }
}
