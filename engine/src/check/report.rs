//! What the checker has to say.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The result of checking one function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Report {
    /// What the findings add up to.
    pub verdict: Verdict,
    /// Whose result was checked.
    #[serde(default)]
    pub judged: Judged,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// The rules that were not run in full. The verdict says nothing of those.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// For each block of the output, where each of its instructions comes from.
    pub origins: Vec<Vec<Origin>>,
}

/// A rule that was not run, or not on all of the function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Skipped {
    /// Which.
    pub rule: Rule,
    /// A clause, with code in backticks.
    pub why: String,
}

/// A group of the checker's rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// The input's instructions get the input's values and addresses.
    Values,
    /// SP is where it must be.
    StackPointer,
    /// The caller gets back SP, its registers and its address.
    Returns,
    /// The unwind information is true.
    Unwinding,
}

/// Whose result a [`Report`] is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Judged {
    /// regscope's own.
    #[default]
    Replay,
    /// The dump from after the pass, in the log that the input is in.
    Log,
    /// An output that was given beside the input.
    Given,
}

/// Whether the output does what the input does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// It does, on every path.
    Sound,
    /// On some path it does not.
    Wrong,
    /// The checker cannot tell.
    Unverified,
}

/// One thing that the checker noticed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Finding {
    /// What sort of thing.
    pub kind: Kind,
    /// What it means for the verdict.
    pub severity: Severity,
    /// The register concerned, with its `$`.
    pub register: Option<String>,
    /// The instruction to blame. In a warning, the one that carries the flag.
    pub writer: Option<Site>,
    /// The instruction that suffers.
    pub reader: Option<Site>,
    /// One or two sentences, with code in backticks.
    pub message: String,
}

/// What a [`Finding`] means for the verdict, gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The verdict is [`Verdict::Wrong`].
    Wrong,
    /// The verdict is at best [`Verdict::Unverified`].
    Unverified,
    /// The harm is only to lanes that are switched off, to an unwinder between calls, or to the room on the stack
    /// after an exception. The verdict stands.
    Caution,
    /// The input contradicts itself. The verdict stands, and the sites are the input's.
    Warning,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// An instruction of the input reads a register that does not hold the input's value.
    Overwritten,
    /// A vector register is saved under one EXEC mask and reloaded under another.
    LostLanes,
    /// Lanes that the input has switched off are changed.
    InactiveLanes,
    /// A frame access misses its object.
    WrongAddress,
    /// An instruction cannot be encoded: an offset is too large for it, or an operand is of the wrong kind.
    OutOfRange,
    /// An inserted store lands in one of the input's objects, or outside the frame.
    StrayStore,
    /// Objects overlap, lie outside the frame or are misaligned.
    Layout,
    /// SP does not protect the frame at a call, or is not back in place at a return.
    StackPointer,
    /// A register that the caller relies on has changed at a return.
    NotPreserved,
    /// A register is taken that is reserved, or not of the class asked for.
    ForbiddenRegister,
    /// An operand is put in a register that its instruction writes before reading.
    EarlyClobber,
    /// A return does not leave the function, or its address is signed and not authenticated.
    WrongReturn,
    /// SP can step over a guard page.
    Unprobed,
    /// The CFI gives a false CFA, or a false place for a register.
    Unwind,
    /// One of the input's constants or jump tables is not the same in the output.
    ChangedTable,
    /// The checker does not know what an inserted instruction does.
    UnknownInstruction,
    /// The output has no counterpart for some of the input.
    Unmatched,
    /// The input or the output has a YAML key that LLVM does not, so what it means is unknown.
    StrayKey,
    /// The input or the output has an opcode that the machine's description lacks.
    UnknownOpcode,
    /// The verdict hangs on something that the input leaves out.
    OpenAssumption,
    /// A `killed` or `dead` flag is on a value that is read again.
    StaleFlag,
    /// A last read has no `killed` flag, and a frame access follows.
    MissingKill,
    /// A block needs a register that its `liveins` leave out.
    MissingLiveIn,
}

/// Which of the two functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// Before the pass.
    Input,
    /// After the pass.
    Output,
}

/// An instruction.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Site {
    /// The output, except in warnings and for an instruction that the output lacks.
    pub side: Side,
    /// Its block's position in the function, from 0.
    pub block: usize,
    /// Its position in the block, from 0. A bundle counts once.
    pub index: usize,
    /// Its line, from 1. For regscope's own result, in the text that `run` gives for the function.
    pub line: Option<u32>,
    /// The instruction as MIR.
    pub text: String,
}

/// Where an instruction of the output comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Origin {
    /// The instruction as MIR.
    pub text: String,
    /// The position, in the same block of the input, of the instruction that it is or replaces. Of
    /// several that replace one, only the one that completes the work has this.
    pub input: Option<usize>,
    /// Whether it saves a borrowed register in an emergency slot.
    pub is_emergency_store: bool,
    /// What the CFI says just before it. None if that is as for the instruction above, or if there is no CFI.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unwind: Option<Unwind>,
}

/// What an unwinder is told at one place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Unwind {
    /// The CFA, as a register and an offset. None if it is an expression.
    pub cfa: Option<(String, i64)>,
    /// Each saved register, and its offset from the CFA.
    pub saved: Vec<(String, i64)>,
}

impl Report {
    /// Adds a reason why the output cannot be called sound.
    pub(crate) fn doubt(&mut self, kind: Kind, message: String) {
        let finding = Finding {
            kind,
            severity: Severity::Unverified,
            register: None,
            writer: None,
            reader: None,
            message,
        };
        let at = self.findings.partition_point(|other| other.severity <= Severity::Unverified);
        self.findings.insert(at, finding);
        if self.verdict == Verdict::Sound {
            self.verdict = Verdict::Unverified;
        }
    }

    /// Replaces the findings with the reason why they may be false.
    pub(crate) fn retract(&mut self, message: String) {
        self.findings.retain(|finding| finding.severity == Severity::Warning);
        self.verdict = Verdict::Unverified;
        self.doubt(Kind::OpenAssumption, message);
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Sound => "sound",
            Self::Wrong => "wrong",
            Self::Unverified => "unverified",
        })
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = match self.rule {
            Rule::Values => "Values and addresses",
            Rule::StackPointer => "The stack pointer",
            Rule::Returns => "What the caller gets back",
            Rule::Unwinding => "Unwind information",
        };
        write!(f, "{rule}: {}.", self.why)
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Wrong => "wrong",
            Self::Unverified => "unverified",
            Self::Caution => "caution",
            Self::Warning => "warning",
        })
    }
}
