//! Hands a trace over in parts and forgets each, so that a long run can be told in the memory that it takes itself.
//!
//! A part has the steps since the last one, and all that their sentences name. It has no operands and no states.

use super::{Event, Line, Recorder, Request, Trace, Version};
use crate::mir::Function;

/// Each part costs a walk over all lines, so it has at least one step for so many of them.
const LINES_FOR_A_STEP: usize = 16;

pub(crate) type Follower = Box<dyn FnMut(&Trace)>;

impl Recorder {
    /// Called before each step. No later step changes a sentence from before a crossing outside any request.
    pub(super) fn hand_over_before(&mut self, func: &Function, event: &Event) {
        let is_settled = matches!(event, Event::Cross | Event::Copy)
            && self.open_requests.is_empty()
            && self.open_accesses.is_empty();
        let is_due = self.trace.steps.len() > self.trace.lines.len() / LINES_FOR_A_STEP;
        if let Some(mut follower) = self.follower.take_if(|_| is_settled && is_due) {
            self.sum_up(func);
            follower(&self.trace);
            self.follower = Some(follower);
            self.forget();
        }
    }

    fn forget(&mut self) {
        let now = self.now();
        let trace = &mut self.trace;
        trace.first_step = now;
        trace.steps.clear();
        trace.checkpoints.clear();
        trace.requests.iter_mut().for_each(|request| request.candidates = Vec::new());
        // Later sentences still name a line by its first opcode.
        for Line { versions, .. } in &mut trace.lines {
            if versions.last().is_some_and(|last| last.since < now) {
                versions.truncate(1);
                versions.shrink_to_fit();
                versions[0].text = String::new();
            }
        }
        self.bytes = self.function_bytes
            + size_of::<Request>() * trace.requests.len()
            + size_of::<Version>() * trace.lines.len();
    }
}
