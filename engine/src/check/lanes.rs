//! Values that differ between the threads of a wave.
//!
//! Which threads the input runs is unknown, so each lane is followed twice: for the case that the
//! input has it active, and for the case that it does not.

use super::value::{Node, Value, Values};

/// One of the cases in which a vector value is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Case {
    pub(super) lane: usize,
    pub(super) active: bool,
}

impl Case {
    pub(super) const FIRST: Self = Self { lane: 0, active: true };

    /// The cases of the first `width` lanes, the active ones first.
    pub(super) fn all(width: usize) -> impl Iterator<Item = Self> {
        [true, false].into_iter().flat_map(move |active| (0..width).map(move |lane| Self { lane, active }))
    }
}

/// The lanes that an instruction works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mask {
    /// Those that the input has active.
    Active,
    Inactive,
    /// A bit for each lane. In a narrow wave the last lane's bit repeats.
    Fixed(i64),
}

impl Mask {
    pub(super) const ALL: Self = Self::Fixed(-1);

    pub(super) fn covers(self, case: Case) -> bool {
        match self {
            Self::Active => case.active,
            Self::Inactive => !case.active,
            Self::Fixed(bits) => bits >> case.lane.min(63) & 1 != 0,
        }
    }

    /// How many lanes it takes to tell all cases apart.
    pub(super) fn width(self) -> usize {
        match self {
            Self::Fixed(bits) => 65 - bits.leading_zeros().max(bits.leading_ones()) as usize,
            _ => 1,
        }
    }

    pub(super) fn describe(self) -> String {
        match self {
            Self::Active => "the input's own mask".into(),
            Self::Inactive => "the inverse of the input's mask".into(),
            Self::Fixed(1) => "1 (thread 0 alone)".into(),
            Self::Fixed(bits) => bits.to_string(),
        }
    }
}

impl Values {
    pub(super) fn width(&self, value: Value) -> usize {
        if let Node::Lanes(lanes) = self.node(value) { lanes.len() } else { 1 }
    }

    pub(super) fn at(&self, value: Value, case: Case) -> Value {
        match self.node(value) {
            Node::Lanes(lanes) => lanes[case.lane.min(lanes.len() - 1)][usize::from(!case.active)],
            _ => value,
        }
    }

    fn vector(&mut self, width: usize, mut lane: impl FnMut(&mut Self, Case) -> Value) -> Value {
        let both = |at| [true, false].map(|active| lane(self, Case { lane: at, active }));
        let mut lanes: Vec<[Value; 2]> = (0..width).map(both).collect();
        while matches!(lanes[..], [.., a, b] if a == b) {
            lanes.pop();
        }
        match lanes[..] {
            [[a, b]] if a == b => a,
            _ => self.atom(Node::Lanes(lanes.into())),
        }
    }

    /// Applies a function of scalars lane by lane.
    pub(super) fn zip(
        &mut self,
        inputs: &[Value],
        mut apply: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        if !inputs.iter().any(|&input| matches!(self.node(input), Node::Lanes(_))) {
            return apply(self, inputs);
        }
        let width = inputs.iter().map(|&input| self.width(input)).max().unwrap_or(1);
        let mut scalars = inputs.to_vec();
        self.vector(width, |values, case| {
            scalars.iter_mut().zip(inputs).for_each(|(scalar, &input)| *scalar = values.at(input, case));
            apply(values, &scalars)
        })
    }

    /// `new` in the lanes of the mask, and `old` in the others.
    pub(super) fn select(&mut self, mask: Mask, new: Value, old: Value) -> Value {
        if mask == Mask::ALL {
            return new;
        }
        let width = mask.width().max(self.width(new)).max(self.width(old));
        self.vector(width, |values, case| values.at(if mask.covers(case) { new } else { old }, case))
    }

    /// The one value that all the lanes of the mask have, if there is one.
    pub(super) fn uniform(&self, value: Value, mask: Mask) -> Option<Value> {
        let cases = Case::all(mask.width().max(self.width(value))).filter(|&case| mask.covers(case));
        let mut found = cases.map(|case| self.at(value, case));
        let first = found.next()?;
        found.all(|other| other == first).then_some(first)
    }

    /// The first case in which `have` is not what is wanted.
    pub(super) fn difference(&self, want: Value, have: Value) -> Option<Case> {
        Case::all(self.width(want).max(self.width(have))).find(|&case| {
            let (wanted, had) = (self.at(want, case), self.at(have, case));
            let is_free = matches!(self.node(wanted), Node::Undefined | Node::Clobbered | Node::Unknown);
            !is_free && wanted != had && had != Value::UNKNOWN
        })
    }

    pub(super) fn agree_where_active(&self, want: Value, have: Value) -> bool {
        self.difference(want, have).is_none_or(|case| !case.active)
    }
}
