//! What a trace's frame gets from the IR and the calling convention, which the pass itself never reads.

use rustc_hash::FxHashMap;
use smol_str::{SmolStr, ToSmolStr};

use crate::check;
use crate::input::Setup;
use crate::mir::Function;
use crate::trace::{ObjectUse, Trace, Variable};

/// The pass may renumber the fixed objects, so those go by their place.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Label(SmolStr),
    Place(i64),
}

pub(super) struct FrameFacts {
    variables: FxHashMap<Identity, Vec<Variable>>,
    pub(super) entry: i64,
    lent: i64,
}

impl FrameFacts {
    pub(super) fn of(func: &Function, setup: &Setup<'_>) -> Self {
        let (above, lent) = check::caller_area(setup, func);
        let objects = func.frame.objects().map(|object| {
            if object.fixed { Identity::Place(object.offset) } else { Identity::Label(object.to_smolstr()) }
        });
        Self { variables: objects.zip(setup.ir.variables(func)).collect(), entry: -above, lent }
    }

    pub(super) fn added_to(mut self, mut trace: Trace) -> Trace {
        (trace.frame.entry, trace.frame.lent) = (self.entry, self.lent);
        for object in &mut trace.frame.objects {
            let identity = if object.usage == ObjectUse::Fixed {
                Identity::Place(object.offset)
            } else {
                Identity::Label(object.label.clone())
            };
            object.variables = self.variables.remove(&identity).unwrap_or_default();
        }
        trace
    }
}
