//! Keeps track of the requests to the scavenger.

use super::{Event, Holder, Recorder, Request, Spill};
use crate::ids::RequestId;
use crate::mir::Function;
use crate::regs::{Reg, Unit};

impl Recorder {
    /// Opens a request inside the one that is open, and adds the steps that ask, skip and decide.
    pub(crate) fn open_request(&mut self, func: &Function, mut request: Request) -> RequestId {
        request.candidates.truncate(if self.is_full() { 0 } else { usize::MAX });
        request.candidates.shrink_to_fit();
        self.bytes += size_of::<Request>() + size_of_val(request.candidates.as_slice());
        let (id, asker) = (RequestId::new(self.trace.requests.len()), request.asker);
        let events = [
            Some(Event::Ask { request: id }),
            (!request.loans.is_empty()).then_some(Event::Skip { request: id }),
            Some(Event::Decide { request: id }),
        ];
        self.trace.requests.push(Request {
            parent: self.open_requests.last().copied(),
            asked_at: self.now(),
            decided_at: self.now() + events.iter().flatten().count() - 1,
            ..request
        });
        self.open_requests.push(id);
        events.into_iter().flatten().for_each(|event| self.step(func, event, Some(asker)));
        id
    }

    /// Why a live unit is live.
    pub(crate) fn holder(&self, unit: Unit) -> Holder {
        self.holders[unit.index()]
    }

    pub(crate) fn spilled(&mut self, request: RequestId, spill: Spill) {
        self.trace.requests[request.index()].spill = Some(spill);
    }

    pub(crate) fn seized(&mut self, func: &Function, request: RequestId, reg: Reg) {
        self.trace.requests[request.index()].seized = Some(self.reg(reg));
        self.step(func, Event::Seize { request }, Some(self.trace[request].asker));
    }

    /// Makes later requests nest inside `request` again.
    pub(crate) fn reopen(&mut self, request: RequestId) {
        self.open_requests.push(request);
    }

    pub(crate) fn close_request(&mut self) {
        self.open_requests.pop();
    }
}
