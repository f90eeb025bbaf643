//! Whether a MIR file is replayed as the compile that printed it, and the guesses that this takes.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::assume::YES_NO;
use super::{Assumption, Basis, Sheet};
use crate::Options;
use crate::error::Result;

pub(crate) const COMPILE_STATE: &str = "compile-state";
pub(super) const STATES: &[&str] = &["kept", "dropped"];

/// The assumptions about a compile. Most can only be made once the function is read.
pub(crate) struct Compile {
    pub(crate) is_followed: bool,
    chosen: BTreeMap<String, String>,
    rows: RefCell<Vec<Assumption>>,
}

impl Compile {
    /// None where nobody has raised the question, so that `llc -run-pass` is the reference.
    pub(super) fn new(options: &Options, is_capture: bool) -> Result<Option<Self>> {
        let by_default = is_capture && options.follows_captures;
        if !by_default && !options.assume.contains_key(COMPILE_STATE) {
            return Ok(None);
        }
        let why = "A compile knows things that MIR does not print. `kept` rebuilds them, and gives the compile's code. \
            `dropped` gives that of `llc -run-pass`.";
        let mut sheet = Sheet::new(&options.assume);
        let is_followed = sheet.pick(Basis::Inferred, COMPILE_STATE, "kept", STATES, why)? == "kept";
        Ok(Some(Self { is_followed, chosen: options.assume.clone(), rows: sheet.rows.into() }))
    }

    pub(crate) fn pick(
        &self,
        basis: Basis,
        name: &str,
        value: &str,
        choices: &[&str],
        why: &str,
    ) -> Result<String> {
        let mut sheet = Sheet::new(&self.chosen);
        let value = sheet.pick(basis, name, value, choices, why);
        self.rows.borrow_mut().retain(|row| row.name != name);
        self.rows.borrow_mut().extend(sheet.rows);
        value
    }

    pub(crate) fn whether(&self, basis: Basis, name: &str, likely: bool, why: &str) -> Result<bool> {
        Ok(self.pick(basis, name, YES_NO[usize::from(!likely)], YES_NO, why)? == YES_NO[0])
    }

    pub(crate) fn assumptions(&self) -> Vec<Assumption> {
        self.rows.borrow().clone()
    }
}
