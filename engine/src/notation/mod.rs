//! Instructions as an assembler has them, and in words. docs/assembly.md has the format of the tables.

mod form;
mod table;

use wildmatch::WildMatch;

pub use self::form::Piece;
use self::form::{Form, Speller};
use crate::trace::Version;

/// What there is to know about the opcodes and the registers of one trace.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
pub struct Notation {
    /// Each register's names in MIR and in assembly, sorted.
    names: Vec<(String, String)>,
    /// The first that applies is taken.
    forms: Vec<Form>,
    /// Patterns for mnemonics or opcodes, each with a sentence.
    words: Vec<(String, String)>,
    /// Patterns for registers, each with a phrase.
    roles: Vec<(String, String)>,
}

fn matches(patterns: &str, name: &str) -> bool {
    patterns.split([' ', ',']).any(|pattern| WildMatch::new(pattern).matches(name))
}

fn look_up<'a>(table: &'a [(String, String)], name: &str) -> Option<&'a str> {
    table.iter().find(|(patterns, _)| matches(patterns, name)).map(|(_, text)| text.as_str())
}

/// The flags that may stand before an operand or an opcode.
fn is_flag(word: &str) -> bool {
    ["killed", "dead", "undef", "renamable", "def", "early-clobber", "frame-setup", "frame-destroy"]
        .contains(&word)
}

impl Notation {
    /// A register's name in assembly, from its name in MIR.
    pub fn register(&self, name: &str) -> Option<&str> {
        Some(&self.names[self.names.binary_search_by_key(&name, |(own, _)| own).ok()?].1)
    }

    /// What the calling convention uses a register for, from its name in MIR.
    pub fn role(&self, name: &str) -> Option<&str> {
        look_up(&self.roles, self.register(name)?)
    }

    /// The instruction's text, in pieces. The first starts with the mnemonic. None if it is not known for sure.
    pub fn spell(&self, opcode: &str, operands: &[&str]) -> Option<Vec<Piece>> {
        Speller { notation: self, operands, pieces: Vec::new() }.spell(opcode)
    }

    /// As [`spell`](Self::spell). The pieces count only its explicit operands, which come first.
    pub fn spell_version(&self, version: &Version) -> Option<Vec<Piece>> {
        let explicit = version.operands.iter().take_while(|token| !token.is_implicit());
        let operands: Vec<&str> = explicit.map(|token| token.text.as_str()).collect();
        self.spell(&version.opcode, &operands).filter(|_| !version.text.contains('\n'))
    }

    /// The opcode's most general mnemonic. None if it has only special cases, which differ.
    pub fn mnemonic(&self, opcode: &str) -> Option<&str> {
        fn of(form: &Form) -> Option<&str> {
            form.text.split([' ', '<']).next().map(|word| word.trim_end_matches('.'))
        }
        let mut forms = self.forms.iter().filter(|form| form.name == opcode);
        let last = forms.next_back()?;
        of(last).filter(|_| last.when.is_empty() || forms.all(|form| of(form) == of(last)))
    }

    /// The mnemonic that an instruction is shown with.
    pub fn mnemonic_of(&self, version: &Version) -> Option<String> {
        let text: String = self.spell_version(version)?.into_iter().map(|piece| piece.text).collect();
        text.split(' ').next().map(String::from)
    }

    /// A sentence on what an instruction does.
    pub fn words(&self, version: &Version) -> Option<&str> {
        let names = [
            self.mnemonic_of(version),
            self.mnemonic(&version.opcode).map(String::from),
            Some(version.opcode.to_string()),
        ];
        names.iter().flatten().find_map(|name| look_up(&self.words, name))
    }

    /// A register, an opcode or a whole instruction that a sentence quotes from MIR.
    pub fn translate(&self, code: &str) -> Option<String> {
        if let Some(word) = self.register(code).or(self.mnemonic(code)) {
            return Some(word.into());
        }
        let words: Vec<&str> = code
            .split([' ', ','])
            .filter(|word| !word.is_empty() && *word != "=" && !is_flag(word))
            .collect();
        let mut operands: Vec<&str> =
            words.into_iter().take_while(|word| !word.starts_with("implicit") && *word != "::").collect();
        let opcode = operands.remove(operands.iter().position(|word| word.starts_with(char::is_alphabetic))?);
        let pieces = self.spell(opcode, &operands).filter(|_| !code.contains(['…', '/', '(']))?;
        Some(pieces.into_iter().map(|piece| piece.text).collect())
    }
}
