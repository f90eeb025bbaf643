//! A distance on the stack that may depend on the length of the machine's vectors.

use std::ops::{Add, Neg, Sub};

/// `fixed + scalable × vscale` bytes, where only the running program knows `vscale`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Offset {
    pub(crate) fixed: i64,
    pub(crate) scalable: i64,
}

impl Offset {
    pub(crate) const ZERO: Self = Self::new(0, 0);

    pub(crate) const fn new(fixed: i64, scalable: i64) -> Self {
        Self { fixed, scalable }
    }

    pub(crate) const fn scalable(scalable: i64) -> Self {
        Self::new(0, scalable)
    }
}

impl From<i64> for Offset {
    fn from(fixed: i64) -> Self {
        Self::new(fixed, 0)
    }
}

impl Neg for Offset {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.fixed, -self.scalable)
    }
}

impl<T: Into<Self>> Add<T> for Offset {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::new(self.fixed + other.fixed, self.scalable + other.scalable)
    }
}

impl<T: Into<Self>> Sub<T> for Offset {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + -other.into()
    }
}
