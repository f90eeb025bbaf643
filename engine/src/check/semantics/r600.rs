//! R600, where the pass only gives virtual registers their places and inserts nothing.

use super::{Abi, Addressing, Effect, Semantics, Setup, View};
use crate::mir::{Function, Inst};

struct R600(Abi);

pub(super) fn new(_: &Setup<'_>, _: &Function) -> Option<Box<dyn Semantics>> {
    Some(Box::new(R600(Abi { bits: 32, align: 4, grows_up: true, is_kernel: true, ..Abi::default() })))
}

impl Semantics for R600 {
    fn abi(&self) -> &Abi {
        &self.0
    }

    fn effects(&self, _: View<'_>) -> Option<Vec<Effect>> {
        None
    }

    fn replaceable(&self, _: View<'_>) -> Option<Vec<Effect>> {
        None
    }

    fn addressing<'a>(&self, _: View<'a>, _: &Inst) -> Option<Addressing<'a>> {
        None
    }
}
