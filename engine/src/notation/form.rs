//! Fills in one line of a table with an instruction's operands.

use super::{Notation, matches};

/// One way to write an opcode.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub(super) struct Form {
    /// The opcode, or a dot and the name of a part that several share.
    pub(super) name: String,
    /// Tests of its operands, which must all hold.
    pub(super) when: String,
    pub(super) text: String,
}

/// A stretch of an instruction's text.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Piece {
    /// As the assembler has it.
    pub text: String,
    /// The operand that it stands for, if it does.
    pub operand: Option<usize>,
}

pub(super) struct Speller<'a> {
    pub(super) notation: &'a Notation,
    pub(super) operands: &'a [&'a str],
    pub(super) pieces: Vec<Piece>,
}

fn split_number(text: &str) -> Option<(usize, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    Some((digits.parse().ok()?, rest))
}

impl Speller<'_> {
    pub(super) fn spell(mut self, opcode: &str) -> Option<Vec<Piece>> {
        self.expand(opcode, 0).map(|()| self.pieces)
    }

    /// The form counts its operands from `first`.
    fn expand(&mut self, name: &str, first: usize) -> Option<()> {
        let (notation, done) = (self.notation, self.pieces.len());
        for form in notation.forms.iter().filter(|form| form.name == name) {
            if form.when.split_whitespace().all(|test| self.holds(test, first) == Some(true)) {
                (form.text != "-").then_some(())?;
                if self.fill(&form.text, first).is_some() {
                    return Some(());
                }
                self.pieces.truncate(done);
            }
        }
        None
    }

    fn holds(&self, test: &str, first: usize) -> Option<bool> {
        let (at, rest) = split_number(test)?;
        let (operand, (relation, wanted)) = (*self.operands.get(first + at)?, rest.split_at_checked(1)?);
        let numbers = || Some(operand.parse::<i64>().ok()?.cmp(&wanted.parse().ok()?));
        Some(match relation {
            "=" => operand == wanted,
            "<" => numbers()?.is_lt(),
            ">" => numbers()?.is_gt(),
            _ => matches(wanted, operand),
        })
    }

    fn fill(&mut self, text: &str, first: usize) -> Option<()> {
        for (at, part) in text.split(['<', '>']).enumerate() {
            match part {
                "" => {}
                _ if at % 2 == 0 => self.push(part, None),
                "_" => self.push(" ", None),
                _ => split_number(part).and_then(|(at, how)| self.operand(first + at, how))?,
            }
        }
        Some(())
    }

    fn push(&mut self, text: impl Into<String>, operand: Option<usize>) {
        self.pieces.push(Piece { text: text.into(), operand });
    }

    fn operand(&mut self, at: usize, how: &str) -> Option<()> {
        let operand = *self.operands.get(at)?;
        let text = match how.split_at_checked(1) {
            Some((":", part)) => return self.expand(&format!(".{part}"), at),
            Some((".", _)) => {
                return (at..self.operands.len()).try_for_each(|each| {
                    self.push(if each == at { "" } else { ", " }, None);
                    self.operand(each, "")
                });
            }
            Some(("@", flags)) => symbol(operand, flags)?.into(),
            Some(_) => computed(operand.parse().ok()?, how)?,
            None if operand.starts_with('$') => self.notation.register(operand)?.into(),
            None if operand.starts_with("%bb.") => operand[1..].into(),
            None if is_placeholder(operand) || operand.parse::<i64>().is_ok() => operand.into(),
            None => return None,
        };
        // A choice among words is part of the mnemonic, or of the syntax.
        self.push(text, Some(at).filter(|_| !how.contains('?')));
        Some(())
    }
}

/// A frame index or a virtual register, which no assembler has.
fn is_placeholder(operand: &str) -> bool {
    operand.starts_with("%stack.")
        || operand.starts_with("%fixed-stack.")
        || operand.starts_with('%') && !operand.contains('.')
}

fn symbol<'a>(operand: &'a str, flags: &str) -> Option<&'a str> {
    let bare =
        if flags.is_empty() { operand } else { operand.strip_prefix(&format!("target-flags({flags}) "))? };
    bare.strip_prefix(['@', '&'])
        .filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !name.contains(' '))
}

fn computed(value: i64, how: &str) -> Option<String> {
    let Some((sign, rest)) = how.split_at_checked(1) else { return Some(value.to_string()) };
    match (sign, split_number(rest).map(|(number, rest)| (number as i64, rest))) {
        ("?", _) => rest.split(',').nth(usize::try_from(value).ok()?).map(String::from),
        ("#", _) => Some(format!("{:#x}", value as u32)),
        ("*", Some((number, rest))) => computed(value.checked_mul(number)?, rest),
        ("/", Some((number, rest))) => computed(value / number, rest),
        ("%", Some((number, rest))) => computed(value % number, rest),
        _ => None,
    }
}
