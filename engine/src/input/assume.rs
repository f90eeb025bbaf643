//! The facts that a text leaves out, and what was taken for each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::mir::scan::integer;

pub(crate) const YES_NO: &[&str] = &["yes", "no"];

/// Where an [`Assumption`]'s value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The user chose it.
    Chosen,
    /// It follows from the text.
    Inferred,
    /// It is only the likeliest value.
    Guessed,
}

/// A fact that the pass needs and that a dump or a fragment does not state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Assumption {
    /// Its key in [`Options::assume`](crate::Options::assume).
    pub name: String,
    /// The value in force.
    pub value: String,
    /// Values worth offering. Others may be valid too. Empty: there is no short list.
    pub choices: Vec<String>,
    /// A sentence on what it is and how the value was reached.
    pub why: String,
    /// Where the value comes from.
    pub basis: Basis,
    /// For a guess: one of the choices gives other machine code, or there are none to try.
    /// While any assumption is open, the result may not be llc's.
    pub open: bool,
}

/// Collects the assumptions of one run, and answers with the user's value where there is one.
pub(crate) struct Sheet<'a> {
    pub(super) chosen: &'a BTreeMap<String, String>,
    pub(super) rows: Vec<Assumption>,
}

impl<'a> Sheet<'a> {
    pub(super) fn new(chosen: &'a BTreeMap<String, String>) -> Self {
        Self { chosen, rows: Vec::new() }
    }

    /// The value for `name`. Only the first word on a name counts, so evidence goes before guesses.
    pub(crate) fn note(
        &mut self,
        basis: Basis,
        name: &str,
        value: &str,
        choices: &[&str],
        why: &str,
    ) -> String {
        // Stack objects can be many, and each is asked about once.
        if let Some(row) = self.rows.iter().take(64).find(|row| row.name == name) {
            return row.value.clone();
        }
        let mut choices: Vec<String> = choices.iter().map(|&choice| choice.into()).collect();
        if !choices.is_empty() && !choices.iter().any(|choice| choice == value) {
            choices.insert(0, value.into());
        }
        let (basis, value) =
            self.chosen.get(name).map_or((basis, value), |value| (Basis::Chosen, value.trim()));
        let (name, why, open) = (name.into(), why.into(), basis == Basis::Guessed);
        self.rows.push(Assumption { name, value: value.into(), choices, why, basis, open });
        value.into()
    }

    /// The value of an assumption that has been noted.
    pub(crate) fn value(&self, name: &str) -> Option<String> {
        let noted = self.rows.iter().find(|row| row.name == name).map(|row| &row.value);
        noted.cloned()
    }

    pub(crate) fn infer(&mut self, name: &str, value: &str, choices: &[&str], why: &str) -> String {
        self.note(Basis::Inferred, name, value, choices, why)
    }

    pub(crate) fn guess(&mut self, name: &str, value: &str, choices: &[&str], why: &str) -> String {
        self.note(Basis::Guessed, name, value, choices, why)
    }

    /// Like [`note`](Self::note), where nothing but one of `choices` will do.
    pub(crate) fn pick(
        &mut self,
        basis: Basis,
        name: &str,
        value: &str,
        choices: &[&str],
        why: &str,
    ) -> Result<String> {
        let value = self.note(basis, name, value, choices, why);
        if choices.contains(&value.as_str()) {
            Ok(value)
        } else {
            Err(invalid(name, &value, &format!("one of {}", choices.join(", "))))
        }
    }

    /// A number of bytes.
    pub(crate) fn amount(
        &mut self,
        basis: Basis,
        name: &str,
        value: i64,
        choices: &[&str],
        why: &str,
    ) -> Result<i64> {
        let value = self.note(basis, name, &value.to_string(), choices, why);
        let bytes = integer(&value).filter(|bytes| (0..=i64::from(u32::MAX)).contains(bytes));
        bytes.ok_or_else(|| invalid(name, &value, "a number of bytes"))
    }
}

pub(crate) fn invalid(name: &str, value: &str, expected: &str) -> Error {
    Error::bad_input(format!("the assumption `{name}` should be {expected}, not `{value}`"))
}
