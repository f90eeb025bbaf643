//! Symbolic values: a constant plus a sum of multiples of opaque atoms.
//!
//! Values are interned in a normal form, so two are known to be equal exactly when they are `==`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::check::semantics::narrowed;
use crate::ids::{BlockId, InstId, ObjectId};
use crate::regs::Unit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Value {
    pub(super) node: NodeId,
    pub(super) offset: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Node {
    Zero,
    /// The input gives it no meaning, so any value will do.
    Undefined,
    /// What a call leaves behind. Any value will do here too, but not once it merges with another.
    Clobbered,
    /// What an instruction that is not understood leaves behind. It may be any value that is wanted.
    Unknown,
    /// The length of a scalable vector, in its least length.
    VectorScale,
    /// The address of an object, while that is still to be found.
    Place(ObjectId),
    /// How often a loop that the pass has added goes round.
    Trips(InstId),
    /// A pointer, and what its signature depends on.
    Signed(Value, Value),
    /// Where the stack stands on entry, over its alignment.
    Stack,
    /// What SP includes and addresses do not, over the same.
    Origin,
    Entry(Unit),
    /// What an instruction of the input writes to a unit.
    Written(InstId, Unit),
    /// An inserted instruction's by-product.
    Garbage(InstId, u32),
    /// One of the values that depend on the way into a block.
    Merged(BlockId, u32),
    /// What was at an address before any inserted store.
    Initial(Value),
    Sum(Box<[(NodeId, i64)]>),
    /// A right shift that may lose bits.
    Floor(Value, u32),
    Carry(Value),
    Not(Value),
    /// A flag as 0 or 1.
    Bit(Value),
    /// One of so many units' shares of a value.
    Part(Value, usize, usize),
    /// The value of a register whose units were written separately.
    Whole(Box<[Value]>),
    /// One lane of a value that differs from lane to lane.
    LaneOf(Value, usize),
    /// For each lane, its value if it is active and if it is not. The last entry repeats.
    Lanes(Box<[[Value; 2]]>),
}

impl Value {
    pub(super) const UNDEFINED: Self = Self { node: NodeId(1), offset: 0 };
    pub(super) const CLOBBERED: Self = Self { node: NodeId(2), offset: 0 };
    pub(super) const UNKNOWN: Self = Self { node: NodeId(3), offset: 0 };

    pub(super) const fn constant(offset: i64) -> Self {
        Self { node: NodeId(0), offset }
    }

    pub(super) fn as_constant(self) -> Option<i64> {
        self.distance_from(Self::constant(0))
    }

    pub(super) fn distance_from(self, base: Self) -> Option<i64> {
        (self.node == base.node).then(|| self.offset.wrapping_sub(base.offset))
    }

    /// Whether anything made from it is the same again.
    pub(super) fn absorbs(self) -> bool {
        self == Self::UNDEFINED || self == Self::UNKNOWN
    }

    pub(super) fn plus(self, amount: i64) -> Self {
        if self.absorbs() { self } else { Self { offset: self.offset.wrapping_add(amount), ..self } }
    }
}

pub(super) struct Values {
    nodes: Vec<Node>,
    ids: FxHashMap<Node, NodeId>,
    /// The width at which arithmetic wraps.
    bits: u32,
    /// Set where the function is compiled for one vector length.
    pub(super) known_scale: Option<i64>,
}

impl Values {
    pub(super) fn new(bits: u32) -> Self {
        let mut values = Self { nodes: Vec::new(), ids: FxHashMap::default(), bits, known_scale: None };
        values.atom(Node::Zero);
        values.atom(Node::Undefined);
        values.atom(Node::Clobbered);
        values.atom(Node::Unknown);
        values
    }

    pub(super) fn atom(&mut self, node: Node) -> Value {
        let node = *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            NodeId(self.nodes.len() as u32 - 1)
        });
        Value { node, offset: 0 }
    }

    /// The value without its constant.
    pub(super) fn node(&self, value: Value) -> &Node {
        &self.nodes[value.node.0 as usize]
    }

    /// The node, if the value is no more than that.
    pub(super) fn bare(&self, value: Value) -> Option<&Node> {
        (value.offset == 0).then(|| self.node(value))
    }

    /// The multiples that a value is the sum of, besides its constant.
    pub(super) fn terms(&self, value: Value) -> Vec<(NodeId, i64)> {
        match self.node(value) {
            Node::Zero => Vec::new(),
            Node::Sum(terms) => terms.to_vec(),
            _ => vec![(value.node, 1)],
        }
    }

    fn sum(&mut self, terms: Vec<(NodeId, i64)>, offset: i64) -> Value {
        if let Some(absorbing) =
            terms.iter().map(|&(node, _)| Value { node, offset: 0 }).find(|term| term.absorbs())
        {
            return absorbing;
        }
        let mut totals = BTreeMap::default();
        for (node, times) in terms {
            let total: &mut i64 = totals.entry(node).or_default();
            *total = total.wrapping_add(times);
        }
        let mut terms = Vec::from_iter(totals);
        terms.retain(|term| term.1 != 0);
        let node = match terms[..] {
            [] => NodeId(0),
            [(only, 1)] => only,
            _ => self.atom(Node::Sum(terms.into())).node,
        };
        let unused = 64 - self.bits;
        Value { node, offset: offset << unused >> unused }
    }

    pub(super) fn add(&mut self, a: Value, b: Value) -> Value {
        self.sum([self.terms(a), self.terms(b)].concat(), a.offset.wrapping_add(b.offset))
    }

    pub(super) fn subtract(&mut self, a: Value, b: Value) -> Value {
        let negated = self.scale(b, -1);
        self.add(a, negated)
    }

    pub(super) fn scale(&mut self, value: Value, factor: i64) -> Value {
        let terms = self.terms(value).into_iter().map(|(node, times)| (node, times.wrapping_mul(factor)));
        self.sum(terms.collect(), value.offset.wrapping_mul(factor))
    }

    /// Exact where the multiples allow it, because addresses on the stack do not wrap.
    pub(super) fn shift_right(&mut self, value: Value, bits: u32) -> Value {
        if let Some(constant) = value.as_constant() {
            let unsigned = constant.cast_unsigned() & u64::MAX >> (64 - self.bits);
            return self.sum(Vec::new(), (unsigned >> bits).cast_signed());
        }
        let divides = |number: i64| number.trailing_zeros() >= bits;
        let (exact, rest): (Vec<_>, Vec<_>) = self.terms(value).into_iter().partition(|term| divides(term.1));
        let is_lost = match rest[..] {
            [] => true,
            [(node, 1)] => matches!(self.nodes[node.0 as usize], Node::Bit(_)) && divides(value.offset),
            _ => false,
        };
        if is_lost {
            self.sum(
                exact.into_iter().map(|(node, times)| (node, times >> bits)).collect(),
                value.offset >> bits,
            )
        } else {
            self.atom(Node::Floor(value, bits))
        }
    }

    /// Only constants, and masks of the low or the high bits, have a result that is known.
    pub(super) fn and(&mut self, a: Value, b: Value) -> Option<Value> {
        let (value, mask) =
            b.as_constant().map(|mask| (a, mask)).or(a.as_constant().map(|mask| (b, mask)))?;
        let unused = 64 - self.bits;
        let mask = mask << unused >> unused;
        if let Some(constant) = value.as_constant() {
            return Some(Value::constant(constant & mask));
        }
        let bits = mask.trailing_zeros().max(mask.trailing_ones());
        (bits < 63 && (mask >> bits == 0 || mask >> bits == -1)).then_some(())?;
        let high = self.shift_right(value, bits);
        let high = self.scale(high, 1 << bits);
        Some(if mask < 0 { high } else { self.subtract(value, high) })
    }

    pub(super) fn or(&mut self, a: Value, b: Value) -> Option<Value> {
        match (a.as_constant(), b.as_constant()) {
            (Some(a), Some(b)) => Some(self.sum(Vec::new(), a | b)),
            (Some(0), _) => Some(b),
            (_, other) => (other == Some(0) || a == b).then_some(a),
        }
    }

    pub(super) fn narrowed(&mut self, value: Value, bits: u32, signed: bool) -> Option<Value> {
        if bits >= self.bits {
            return Some(self.add(value, Value::constant(0)));
        }
        Some(Value::constant(narrowed(value.as_constant()?, bits, signed)))
    }

    pub(super) fn unsigned(&self, value: Value) -> Value {
        if let Some(&Node::Signed(pointer, _)) = self.bare(value) { pointer } else { value }
    }

    pub(super) fn not(&mut self, value: Value) -> Value {
        match (value.as_constant(), self.bare(value)) {
            (Some(constant), _) => Value::constant(!constant),
            (_, Some(&Node::Not(inner))) => inner,
            _ => self.atom(Node::Not(value)),
        }
    }

    /// The value of a register, from those of its units.
    pub(super) fn compose(&mut self, parts: &[Value]) -> Value {
        if let [only] = parts {
            return *only;
        }
        if let Some(&absorbing) = parts.iter().find(|part| part.absorbs()) {
            return absorbing;
        }
        if let Some(&Node::Part(whole, ..)) = parts.first().and_then(|&first| self.bare(first))
            && (0..parts.len()).all(|at| self.bare(parts[at]) == Some(&Node::Part(whole, at, parts.len())))
        {
            return whole;
        }
        self.atom(Node::Whole(parts.into()))
    }

    /// The values of the units that a value was first read from.
    pub(super) fn pieces(&self, value: Value) -> Vec<Value> {
        match self.bare(value) {
            Some(Node::Whole(parts)) => parts.to_vec(),
            Some(&Node::Part(whole, ..)) => vec![value, whole],
            _ => vec![value],
        }
    }

    /// What unit `at` of `count` gets when a register is written.
    pub(super) fn part(&mut self, whole: Value, at: usize, count: usize) -> Value {
        match self.bare(whole) {
            _ if count == 1 || whole.absorbs() => whole,
            Some(Node::Whole(parts)) if parts.len() == count => parts[at],
            _ => self.atom(Node::Part(whole, at, count)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_is_the_same_in_any_order_and_cancels() {
        let mut values = Values::new(32);
        let [sp, origin] = [Node::Stack, Node::Origin].map(|node| values.atom(node));
        let sum = values.add(sp.plus(8), origin);
        assert_eq!(values.add(origin.plus(8), sp), sum);
        assert_eq!(values.subtract(sum, origin), sp.plus(8));
    }

    #[test]
    fn a_shift_undoes_a_scale_only_if_it_loses_nothing() {
        let mut values = Values::new(32);
        let sp = values.atom(Node::Stack);
        let scaled = values.scale(sp.plus(2), 64);
        assert_eq!(values.shift_right(scaled, 6), sp.plus(2));
        let floor = values.shift_right(scaled, 7);
        assert_eq!(values.bare(floor), Some(&Node::Floor(scaled, 7)));
    }
}
