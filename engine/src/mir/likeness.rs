//! When two instructions are the same machine code, however each was spelt.

use smol_str::SmolStr;

use super::{Function, Inst, Operand, Register, Traits};

/// An operand without its flags, comments, quotes and numbering.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Token {
    Register(Register),
    Number(i64),
    /// By its position.
    Block(usize),
    /// Only a debug instruction keeps one after the pass, and llc renumbers them.
    Object,
    Mask(&'static str),
    Metadata,
    Text(SmolStr),
}

impl Token {
    pub(crate) fn of(func: &Function, inst: &Inst, operand: &Operand) -> Self {
        match operand {
            Operand::Reg(reg) => Self::Register(reg.reg),
            // Of the number that opens a group of operands, only the kind is in every spelling.
            Operand::Imm(_) | Operand::SpeltImm(_) if opens_group(inst, operand) => {
                Self::Number(operand.as_imm().unwrap_or(0) & 7)
            }
            Operand::SpeltImm(spelt) => Self::Number(spelt.0),
            Operand::Imm(value) => Self::Number(*value),
            Operand::Block(block) => Self::Block(block.index()),
            Operand::Frame(_) => Self::Object,
            Operand::Mask(mask) => Self::Mask(func.regs().mask(*mask).name),
            Operand::Other(text) if text.starts_with('!') => Self::Metadata,
            Operand::Other(text) => Self::Text(text.chars().filter(|c| !matches!(c, '"' | ' ')).collect()),
        }
    }
}

/// Whether an operand is one of the immediates that divide an `INLINEASM`'s operands into groups.
fn opens_group(inst: &Inst, operand: &Operand) -> bool {
    let Some(at) = inst.operands.element_offset(operand).filter(|&at| at >= 2 && inst.is_inline_asm()) else {
        return false;
    };
    // A hand-written one has no comment, but says how many operands to skip.
    let next =
        |&start: &usize| Some(start + 1 + (inst.operands.get(start)?.as_imm()? >> 3 & 0x1fff) as usize);
    matches!(operand, Operand::SpeltImm(_)) || std::iter::successors(Some(2), next).any(|start| start == at)
}

/// What an instruction, or a bundle, puts in the instruction stream.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key(Vec<Token>);

impl Key {
    pub(crate) fn of(func: &Function, inst: &Inst) -> Self {
        let mut tokens = Vec::new();
        for member in inst.members() {
            let explicit = member.operands.iter().filter(|operand| !operand.is_implicit());
            tokens.push(Token::Text((&member.opcode).into()));
            tokens.extend(explicit.map(|operand| Token::of(func, member, operand)));
        }
        Self(tokens)
    }

    pub(crate) fn opcode(&self) -> &Token {
        &self.0[0]
    }
}

/// Whether it only describes the code, to a debugger or an unwinder.
pub(crate) fn is_note(inst: &Inst) -> bool {
    inst.is(Traits::DEBUG) || inst.opcode == "CFI_INSTRUCTION"
}

pub(crate) fn machine_code(func: &Function) -> Vec<Key> {
    let insts = func.code.all_insts().map(|id| &func.code[id]);
    insts.filter(|inst| !is_note(inst)).map(|inst| Key::of(func, inst)).collect()
}

/// How many instructions one has that the other lacks, wherever they stand.
pub(crate) fn distance(left: &Function, right: &Function) -> usize {
    let mut surplus = rustc_hash::FxHashMap::<Key, isize>::default();
    for (func, sign) in [(left, 1), (right, -1)] {
        machine_code(func).into_iter().for_each(|key| *surplus.entry(key).or_default() += sign);
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}
