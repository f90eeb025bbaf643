//! The immediates of an `INLINEASM`, which dumps and LLVM 23 spell as words.

use super::scan::leading_number;

/// The bits of its second operand.
const PROPERTIES: &[(&str, u32)] = &[
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
    ("unwind", 64),
];
/// The kinds of its operand groups, numbered from 1.
const KINDS: &[&str] = &["reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func"];

/// The value of words such as `sideeffect attdialect`.
pub(crate) fn properties(words: &str) -> Option<u32> {
    let bit = |word| PROPERTIES.iter().find(|(name, _)| *name == word).map(|(_, bit)| bit);
    words.split_ascii_whitespace().try_fold(0, |bits, word| Some(bits | bit(word)?))
}

/// The value that opens a group of `count` operands, for words such as `regdef:GPR` or `reguse tiedto:$0`.
/// It leaves out the class, which the pass does not read.
pub(crate) fn group(words: &str, count: u32) -> Option<u32> {
    let kind = KINDS.iter().position(|kind| words.split([':', ' ']).next() == Some(kind))? as u32 + 1;
    let tied = words.split_once("tiedto:$").and_then(|(_, rest)| leading_number(rest));
    Some(tied.map_or(0, |(group, _)| 1 << 31 | (group & 0x7fff) << 16) | count << 3 | kind)
}
