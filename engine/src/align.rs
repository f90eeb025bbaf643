//! Lines up two results of one input.
//!
//! The checker finds which instruction of a result is which of the input's. Those that both results keep
//! are anchors, and what was inserted between two anchors is matched by opcode. Instructions are compared
//! as parsed, so block numbers, comments, flags and memory operands make no difference.

use serde::{Deserialize, Serialize};
use similar::algorithms::{Capture, Replace, myers};

use crate::Error;
use crate::check::Report;
use crate::check::{Side, Site};
use crate::ids::{BlockId, InstId};
use crate::mir::likeness::{self, Key};
use crate::mir::{Flags, Function, Inst, Operand, RegOperand, print};
use crate::trace::{Source, Trace};

/// The most lines between two anchors that are matched by anything but their order.
const MOST_MATCHED: usize = 10_000;

/// A result, ready to be lined up with another.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Listing {
    /// Each block's label and instructions. For a run that failed, as it left them.
    pub blocks: Vec<(String, Vec<Line>)>,
    /// The checker's report, or why the run has no result.
    pub report: Result<Report, Error>,
    /// Where the result starts in its text. None for regscope's own.
    pub start: Option<u32>,
}

/// One instruction of a result.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Line {
    /// As MIR, without comments, memory operands and the debug location.
    pub text: String,
    /// Its position in the input's block, unless it was inserted.
    pub input: Option<usize>,
    /// Its line in the result's text. None in regscope's own.
    pub number: Option<u32>,
    /// Whether it saves a borrowed register in an emergency slot.
    pub is_emergency_store: bool,
    #[cfg_attr(feature = "wire", borsh(skip))]
    key: Key,
    is_note: bool,
}

/// How the two sides of a [`Row`] compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub enum Likeness {
    /// The same instruction.
    Same,
    /// They differ, but are CFI or debug values, which are not machine code.
    OtherNote,
    /// Other machine code.
    OtherCode,
}

/// Two instructions that stand side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Row {
    /// Each one's position in its block. None where that side has nothing.
    pub at: [Option<usize>; 2],
    /// How they compare.
    pub likeness: Likeness,
}

/// What a log says that the pass made of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct LoggedResult {
    /// The dump from after the pass. [`Module::read`](crate::Module::read) takes it.
    pub text: String,
    /// Its first line in the log.
    pub line: u32,
    /// The first place where regscope's machine code is not the log's. Flags, memory operands, CFI
    /// and debug values are not compared.
    pub difference: Option<Difference>,
}

/// Two instructions that should be the same. One is empty if its side has nothing there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Difference {
    /// The log's instruction.
    pub logged: String,
    /// Its line in the log.
    pub line: Option<u32>,
    /// regscope's instruction.
    pub computed: String,
}

/// A clause, with code in backticks.
impl std::fmt::Display for Difference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [logged, computed] = [&self.logged, &self.computed]
            .map(|text| if text.is_empty() { "nothing".into() } else { format!("`{text}`") });
        write!(f, "after the pass the log has {logged} where regscope has {computed}")
    }
}

/// The line of a trace that the checker means.
#[doc(hidden)]
pub fn line_at(trace: &Trace, site: &Site) -> Option<InstId> {
    // An observed run has the output's blocks, which may be more than the input's.
    if site.side == Side::Input && trace.source == Source::Observed {
        let mut lines = trace.blocks.iter().flat_map(|block| &block.lines).copied();
        return lines.find(|&line| site.line.is_some() && trace[line].source_line == site.line);
    }
    let step = if site.side == Side::Input { 0 } else { trace.last_step() };
    let lines = trace.blocks.get(site.block)?.lines.iter().copied();
    lines.filter(|&line| trace[line].exists_at(step)).nth(site.index)
}

impl Listing {
    /// `start` is None if `func` is the input as the pass left it, so that its lines are the input's.
    pub(crate) fn new(func: &Function, report: Result<Report, Error>, start: Option<u32>) -> Self {
        let code = &func.code;
        let lines_of = |block: BlockId| {
            let origins = report.as_ref().ok().and_then(|report| report.origins.get(block.index()));
            let mut read = code.history(block).filter(|&id| code[id].location.is_some()).enumerate();
            let line = |(at, id): (usize, InstId)| {
                let (inst, origin) = (&code[id], origins.and_then(|origins| origins.get(at)));
                // With no report, the run itself knows which instructions it was given.
                let given =
                    inst.location.and_then(|_| read.find(|&(_, other)| other == id)).map(|(at, _)| at);
                Line {
                    text: bare_text(func, inst),
                    input: origin.map_or(given, |origin| origin.input),
                    number: start.and(inst.location).map(|at| at.line),
                    is_emergency_store: origin.is_some_and(|origin| origin.is_emergency_store),
                    key: Key::of(func, inst),
                    is_note: likeness::is_note(inst),
                }
            };
            (code[block].label.to_string(), code.insts(block).enumerate().map(line).collect())
        };
        Self { blocks: code.blocks().map(lines_of).collect(), report, start }
    }

    /// The instruction at a position of a block.
    pub fn line(&self, block: usize, at: Option<usize>) -> Option<&Line> {
        self.block(block).get(at?)
    }

    fn block(&self, block: usize) -> &[Line] {
        self.blocks.get(block).map_or(&[], |(_, lines)| lines)
    }

    /// For each block, this result's instructions beside the other's.
    pub fn beside(&self, other: &Self) -> Vec<Vec<Row>> {
        (0..self.blocks.len().max(other.blocks.len()))
            .map(|at| rows([self.block(at), other.block(at)]))
            .collect()
    }

    pub(crate) fn first_difference(&self, computed: &Self) -> Option<Difference> {
        self.beside(computed).iter().enumerate().find_map(|(block, rows)| {
            let Row { at: [ours, theirs], .. } =
                *rows.iter().find(|row| row.likeness == Likeness::OtherCode)?;
            let (logged, computed) = (self.line(block, ours), computed.line(block, theirs));
            let text = |line: Option<&Line>| line.map(|line| line.text.clone()).unwrap_or_default();
            Some(Difference {
                logged: text(logged),
                line: logged.and_then(|line| line.number),
                computed: text(computed),
            })
        })
    }
}

fn bare_text(func: &Function, inst: &Inst) -> String {
    let bare = |operand: &Operand| match operand {
        Operand::Reg(reg) => {
            Operand::Reg(RegOperand { flags: reg.flags - Flags::RENAMABLE, tied_def: None, ..*reg })
        }
        _ => operand.as_imm().map_or_else(|| operand.clone(), Operand::Imm),
    };
    let operands = inst.operands.iter().map(bare).collect();
    let mut text = String::new();
    print::write_inst(
        &mut text,
        func,
        &Inst { stage: inst.stage, operands, ..Inst::new(inst.opcode.clone()) },
    );
    text
}

/// The positions of some of a block's lines.
type Positions = Vec<usize>;

/// Lines up the machine code first, so that no note can make it look different. Notes fill the gaps.
fn rows(sides: [&[Line]; 2]) -> Vec<Row> {
    let [left, right] =
        sides.map(|lines| (0..lines.len()).filter(|&at| !lines[at].is_note).collect::<Positions>());
    let is_same = left.iter().map(|&at| &sides[0][at].key).eq(right.iter().map(|&at| &sides[1][at].key));
    let code = if is_same { side_by_side(&left, &right) } else { anchored(sides, &left, &right) };

    let (mut pairs, mut next) = (Vec::new(), [0, 0]);
    for pair in code.into_iter().map(Some).chain([None]) {
        let notes = [0, 1].map(|side| {
            let start = next[side];
            let end = pair.map_or(Some(sides[side].len()), |pair| pair[side]);
            next[side] = end.map_or(start, |end| end + 1);
            (start..end.unwrap_or(start)).collect::<Positions>()
        });
        pairs.extend(matched(sides, &notes[0], &notes[1], |line| &line.key));
        pairs.extend(pair);
    }
    let row = |at: [Option<usize>; 2]| {
        let [left, right] = [0, 1].map(|side| at[side].map(|at| &sides[side][at]));
        let likeness = match left.or(right) {
            _ if left.map(|line| &line.key) == right.map(|line| &line.key) => Likeness::Same,
            Some(line) if line.is_note => Likeness::OtherNote,
            _ => Likeness::OtherCode,
        };
        Row { at, likeness }
    };
    pairs.into_iter().map(row).collect()
}

fn anchored(sides: [&[Line]; 2], mut left: &[usize], mut right: &[usize]) -> Vec<[Option<usize>; 2]> {
    let (mut pairs, mut seen) = (Vec::new(), [0, 0]);
    while let (Some(&ours), Some(&theirs)) = (left.get(seen[0]), right.get(seen[1])) {
        // None, for an inserted instruction, is the least.
        match (sides[0][ours].input, sides[1][theirs].input) {
            (Some(a), Some(b)) if a == b => {
                pairs.extend(matched(sides, &left[..seen[0]], &right[..seen[1]], |line| line.key.opcode()));
                pairs.push([Some(ours), Some(theirs)]);
                (left, right, seen) = (&left[seen[0] + 1..], &right[seen[1] + 1..], [0, 0]);
            }
            (a, b) => seen[usize::from(a > b)] += 1,
        }
    }
    pairs.extend(matched(sides, left, right, |line| line.key.opcode()));
    pairs
}

/// Matches as many lines as it can by `feature`, and puts the rest side by side.
fn matched<T: PartialEq>(
    sides: [&[Line]; 2],
    left: &[usize],
    right: &[usize],
    feature: fn(&Line) -> &T,
) -> Vec<[Option<usize>; 2]> {
    let features = |side: usize, positions: &[usize]| {
        positions.iter().map(|&at| feature(&sides[side][at])).collect::<Vec<_>>()
    };
    let (old, new) = (features(0, left), features(1, right));
    // The search takes time in proportion to the square of the difference.
    if old.len().min(new.len()) == 0 || old.len() + new.len() > MOST_MATCHED {
        return side_by_side(left, right);
    }
    let mut diff = Replace::new(Capture::new());
    let Ok(()) = myers::diff(&mut diff, &old, 0..old.len(), &new, 0..new.len());
    let operations = diff.into_inner().into_ops().into_iter();
    operations
        .flat_map(|operation| side_by_side(&left[operation.old_range()], &right[operation.new_range()]))
        .collect()
}

fn side_by_side(left: &[usize], right: &[usize]) -> Vec<[Option<usize>; 2]> {
    (0..left.len().max(right.len())).map(|at| [left.get(at).copied(), right.get(at).copied()]).collect()
}
