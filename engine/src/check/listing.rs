//! A function's instructions by position, and how findings cite them.

use super::{Finding, Kind, Severity, Side, Site};
use crate::check::semantics::View;
use crate::ids::{BlockId, InstId};
use crate::mir::{Flags, Function, Inst, Operand, Stage, print};
use crate::regs::Reg;

/// A quotation names this many operands in full.
const QUOTED_OPERANDS: usize = 5;

pub(super) struct Listing<'a> {
    pub(super) func: &'a Function,
    side: Side,
    blocks: Vec<Vec<InstId>>,
}

impl<'a> Listing<'a> {
    pub(super) fn new(func: &'a Function, side: Side) -> Self {
        Self {
            func,
            side,
            blocks: func.code.blocks().map(|block| func.code.insts(block).collect()).collect(),
        }
    }

    pub(super) fn block(&self, block: BlockId) -> &[InstId] {
        &self.blocks[block.index()]
    }

    pub(super) fn inst(&self, id: InstId) -> &'a Inst {
        &self.func.code[id]
    }

    pub(super) fn view(&self, id: InstId) -> View<'a> {
        View { func: self.func, inst: self.inst(id) }
    }

    /// The reader numbers instructions in order, so a block's are sorted.
    pub(super) fn position(&self, id: InstId) -> usize {
        self.block(self.func.code.block_of(id)).partition_point(|&other| other < id)
    }

    pub(super) fn text(&self, id: InstId) -> String {
        let mut text = String::new();
        print::write_inst(&mut text, self.func, self.inst(id));
        text
    }

    pub(super) fn site(&self, id: InstId) -> Site {
        Site {
            side: self.side,
            block: self.func.code.block_of(id).index(),
            index: self.position(id),
            line: self.inst(id).location.map(|location| location.line),
            text: self.text(id),
        }
    }

    /// The instruction in backticks, cut down to what identifies it in a sentence.
    pub(super) fn quote(&self, id: InstId) -> String {
        let inst = self.inst(id);
        let bare = |operand: &Operand| match operand {
            Operand::Reg(reg) if reg.is_implicit() => None,
            Operand::Reg(reg) => Some(Operand::reg(reg.reg, reg.flags & Flags::DEF)),
            Operand::Mask(_) => None,
            other => Some(other.as_imm().map_or_else(|| other.clone(), Operand::Imm)),
        };
        let mut operands: Vec<Operand> = inst.operands.iter().filter_map(bare).collect();
        let is_cut = operands.len() > QUOTED_OPERANDS || inst.is_inline_asm();
        if is_cut {
            operands.truncate(print::result_count(inst).max(if inst.is_inline_asm() { 0 } else { 2 }));
        }
        let short = Inst { operands, stage: Stage::Body, ..Inst::new(inst.opcode.clone()) };
        let mut text = String::from("`");
        print::write_inst(&mut text, self.func, &short);
        text + if is_cut { " …`" } else { "`" }
    }

    pub(super) fn name(&self, reg: Reg) -> String {
        format!("${}", self.func.regs().name(reg))
    }

    pub(super) fn cite(&self, draft: Draft, message: String) -> Finding {
        Finding {
            kind: draft.kind,
            severity: draft.severity,
            register: draft.register.map(|reg| self.name(reg)),
            writer: draft.writer.map(|id| self.site(id)),
            reader: draft.reader.map(|id| self.site(id)),
            message,
        }
    }
}

/// A finding before it has its words.
#[derive(Clone, Copy)]
pub(super) struct Draft {
    kind: Kind,
    severity: Severity,
    register: Option<Reg>,
    writer: Option<InstId>,
    reader: Option<InstId>,
}

impl Draft {
    pub(super) fn new(kind: Kind) -> Self {
        let severity = match kind {
            Kind::UnknownInstruction | Kind::Unmatched => Severity::Unverified,
            Kind::InactiveLanes => Severity::Caution,
            Kind::StaleFlag | Kind::MissingKill | Kind::MissingLiveIn => Severity::Warning,
            _ => Severity::Wrong,
        };
        Self { kind, severity, register: None, writer: None, reader: None }
    }

    pub(super) fn severity(self) -> Severity {
        self.severity
    }

    pub(super) fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(super) fn unverified(self) -> Self {
        self.with_severity(Severity::Unverified)
    }

    pub(super) fn caution(self) -> Self {
        self.with_severity(Severity::Caution)
    }

    pub(super) fn register(self, register: impl Into<Option<Reg>>) -> Self {
        Self { register: register.into(), ..self }
    }

    pub(super) fn writer(self, writer: impl Into<Option<InstId>>) -> Self {
        Self { writer: writer.into(), ..self }
    }

    pub(super) fn reader(self, reader: impl Into<Option<InstId>>) -> Self {
        Self { reader: reader.into(), ..self }
    }
}
