//! What can be proved of places on the stack, whatever the vector length and however SP was aligned on entry.

use super::value::{Node, Value, Values};
use crate::input::Setup;

/// The one value of `vscale` that the attribute and RISC-V's flags leave, if they leave one.
pub(super) fn only_scale(setup: &Setup<'_>) -> Option<i64> {
    let range = setup.signature.value("vscale_range").unwrap_or_default();
    let end = |flag, stated: Option<&str>| match setup.run_line.value(flag) {
        Some(bits) => Some(bits.parse::<i64>().ok()? / 64),
        None => stated?.trim().parse().ok(),
    };
    let promised =
        setup.features.iter().filter(|(is_on, _)| *is_on).filter_map(|(_, name)| match name.as_str() {
            "v" => Some(2),
            name => Some(name.strip_prefix("zvl")?.strip_suffix('b')?.parse::<i64>().ok()? / 64),
        });
    let least = promised.chain(end("-riscv-v-vector-bits-min", range.split(',').next())).max()?;
    end("-riscv-v-vector-bits-max", range.rsplit(',').next())
        .filter(|&most| most == least && (1..=1024).contains(&most))
}

impl Values {
    pub(super) fn vector_scale(&mut self) -> Value {
        self.known_scale.map_or_else(|| self.atom(Node::VectorScale), Value::constant)
    }

    /// Whether a value is made of SP on entry, the vector length and constants alone.
    pub(super) fn is_framed(&self, value: Value) -> bool {
        self.terms(value).into_iter().all(|(node, _)| match *self.node(Value { node, offset: 0 }) {
            Node::Stack | Node::Origin | Node::VectorScale => true,
            Node::Floor(inner, _) => self.is_framed(inner),
            _ => false,
        })
    }

    pub(super) fn is_multiple(&self, value: Value, unit: i64) -> bool {
        // A machine on which half of a vector is too little for SP has no vectors that short.
        let least = |node| if *self.node(Value { node, offset: 0 }) == Node::VectorScale { 2 } else { 1 };
        value.offset % unit == 0
            && self.terms(value).into_iter().all(|(node, times)| times.wrapping_mul(least(node)) % unit == 0)
    }

    /// The least that `high` can be above `low`.
    pub(super) fn least_gap(&mut self, low: Value, high: Value) -> Option<i64> {
        if let Some(distance) = high.distance_from(low) {
            return Some(distance);
        }
        let gap = self.subtract(high, low);
        let Some(&(node, times)) = self.terms(gap).last() else { return Some(gap.offset) };
        let atom = Value { node, offset: 0 };
        let bound = match *self.node(atom) {
            Node::VectorScale if times > 0 => Value::constant(times),
            Node::Floor(inner, bits) if times.trailing_zeros() >= bits => {
                // The low bits of the constant are lost for certain, and those above them perhaps.
                let known = self.terms(inner).iter().map(|term| term.1.trailing_zeros()).fold(bits, u32::min);
                let most = Value { offset: inner.offset & -1 << known, ..inner };
                self.scale(
                    if times > 0 { most.plus((1 << known) - (1 << bits)) } else { most },
                    times >> bits,
                )
            }
            _ => return None,
        };
        let share = self.scale(atom, times);
        let rest = self.add(gap, bound);
        self.least_gap(share, rest)
    }

    pub(super) fn is_at_most(&mut self, low: Value, high: Value) -> bool {
        self.least_gap(low, high).is_some_and(|gap| gap >= 0)
    }

    /// The multiple of the vector length that a value is, if it is no more than that.
    pub(super) fn in_vectors(&self, value: Value) -> Option<i64> {
        match self.terms(value)[..] {
            [] if let Some(scale) = self.known_scale => Some(value.offset.div_euclid(scale)),
            _ if value.offset != 0 => None,
            [] => Some(0),
            [(node, times)] => (*self.node(Value { node, offset: 0 }) == Node::VectorScale).then_some(times),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_down_loses_no_more_than_the_known_alignment_allows() {
        let mut values = Values::new(64);
        let stack = values.atom(Node::Stack);
        let sp = values.scale(stack, 16);
        let aligned = values.and(sp.plus(-32), Value::constant(-64)).unwrap();
        assert_eq!(values.least_gap(aligned, sp), Some(32));
        assert_eq!(values.least_gap(sp, aligned), Some(-80));
    }
}
