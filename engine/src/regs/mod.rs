//! Registers as sets of register units.
//!
//! A unit is the smallest piece of the register file that can be live on its own. Two registers
//! alias exactly when they share a unit, so tuples and sub-registers need no further tables.

mod file;
mod reserved;
mod units;

pub(crate) use file::{Bank, Class, ClassId, MaskId, Reg, RegFile};
pub(crate) use reserved::Reserved;
pub use units::Unit;
pub(crate) use units::UnitSet;
