//! Requests to the scavenger, and its ruling on every register.

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use super::{Holder, InstId, ObjectId, RegId, RequestId, Trace};
use crate::Direction;

/// A register whose own value waits somewhere while the register does other work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Loan {
    /// The borrowed register.
    pub reg: RegId,
    /// The emergency slot that has its value. None: the target keeps it elsewhere.
    pub slot: Option<ObjectId>,
    /// The request that borrowed it.
    pub request: RequestId,
}

/// What the forward search made of an earlier loan in its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "kebab-case")]
pub enum LoanRuling {
    /// The borrower still uses the register, so it is no candidate.
    Excluded,
    /// Only its restore is outstanding, so it stays a candidate.
    NoLongerInUse,
    /// The borrower still uses it, but the exclusion is switched off.
    Overlooked,
}

/// The first reason that ruled a register out, or that it won.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's sentence names its fields")]
pub enum Verdict {
    /// It won.
    Chosen,
    /// It may never be allocated.
    Reserved,
    /// It is an operand of `line`, the instruction that needs the temporary.
    Operand { line: InstId },
    /// Another instruction, `line`, touches it while the temporary is needed.
    UsedInRange { line: InstId },
    /// An earlier `request` has it, and its own value is in `slot` if it had one.
    AlreadyScavenged { request: RequestId, slot: Option<ObjectId> },
    /// It holds a value for `holder`, which may be the caller.
    Live { holder: Holder },
    /// The search, looking ahead, met it at `line`, while another register stayed untouched.
    NeededSooner { line: InstId },
    /// Nothing is wrong with it, but the winner comes first in the order.
    LaterInOrder,
}

/// One register of the requested class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Candidate {
    /// The register.
    pub reg: RegId,
    /// The ruling.
    pub verdict: Verdict,
    /// The overlapping register that the ruling is really about, if it is not `reg` itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<RegId>,
}

/// Where a winner's own value goes and when it comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Spill {
    /// None: the target keeps the value elsewhere, or there is no slot and the run fails.
    pub slot: Option<ObjectId>,
    /// The reload goes just above this instruction. None: at the end of the block.
    pub restore_before: Option<InstId>,
}

/// One call to the scavenger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Request {
    /// The request whose spill code made this one.
    pub parent: Option<RequestId>,
    /// The instruction that needs the register.
    pub asker: InstId,
    /// What the register is for, as a noun phrase.
    pub purpose: SmolStr,
    /// The register class, as LLVM spells it.
    pub class: SmolStr,
    /// Whether a live register may be spilled for it.
    pub may_spill: bool,
    /// The kind of search.
    pub search: Direction,
    /// The top and bottom instructions that the search looked at.
    pub range: (InstId, InstId),
    /// The whole class, in the order of preference.
    pub candidates: Vec<Candidate>,
    /// Earlier loans that bear on the class.
    pub loans: Vec<(Loan, LoanRuling)>,
    /// How many candidates needed no spill.
    pub free: usize,
    /// The register that the search found.
    pub winner: Option<RegId>,
    /// The register that the target took by itself, after the search found none.
    pub seized: Option<RegId>,
    /// Set if that register was live.
    pub spill: Option<Spill>,
    /// The step that asks.
    pub asked_at: usize,
    /// The step that answers.
    pub decided_at: usize,
    /// In an observed trace, set if the search does not come to the compiler's answer. Then `candidates` has
    /// only the winner, since no reason is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unconfirmed: Option<Unconfirmed>,
}

/// What the scavenger's search makes of a request that a compiler answered otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Unconfirmed {
    /// The register that it takes. None: it finds none, or cannot be run here.
    pub found: Option<RegId>,
    /// Whether that one needs no spill.
    pub finds_free: bool,
}

/// How many registers are left after each of a request's filters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Funnel {
    /// The whole class.
    pub in_class: usize,
    /// Less the reserved ones.
    pub allocatable: usize,
    /// Less the operands, and those used within the range.
    pub untouched: usize,
    /// Less those already scavenged.
    pub unclaimed: usize,
    /// Less the live ones.
    pub free: usize,
}

impl Request {
    /// Counts the verdicts.
    pub fn funnel(&self) -> Funnel {
        let count = |kind: fn(&Verdict) -> bool| self.candidates.iter().filter(|c| kind(&c.verdict)).count();
        let in_class = self.candidates.len();
        let allocatable = in_class - count(|v| matches!(v, Verdict::Reserved));
        let untouched =
            allocatable - count(|v| matches!(v, Verdict::Operand { .. } | Verdict::UsedInRange { .. }));
        let unclaimed = untouched - count(|v| matches!(v, Verdict::AlreadyScavenged { .. }));
        Funnel { in_class, allocatable, untouched, unclaimed, free: self.free }
    }

    /// Whether a step is far enough into the request to show a verdict. The filters come first, so
    /// that the step that asks gives nothing away.
    pub fn reveals(&self, verdict: Verdict, step: usize) -> bool {
        let is_filter = matches!(
            verdict,
            Verdict::Reserved
                | Verdict::Operand { .. }
                | Verdict::UsedInRange { .. }
                | Verdict::AlreadyScavenged { .. }
        );
        step >= self.decided_at || is_filter && step > self.asked_at
    }

    /// The candidate that has some part of `reg`: the winner if it does, else the first.
    pub fn candidate_over(&self, trace: &Trace, reg: RegId) -> Option<&Candidate> {
        let over = self.candidates.iter().filter(|candidate| trace.overlap(candidate.reg, reg));
        over.min_by_key(|candidate| candidate.verdict != Verdict::Chosen)
    }

    /// The register that the asker ends up with.
    pub fn taken(&self) -> Option<RegId> {
        self.winner.or(self.seized)
    }
}

impl RequestId {
    /// The number that people see, from 1.
    pub fn number(self) -> usize {
        self.index() + 1
    }
}
