//! Compares two results by the machine code that they stand for.

use serde::{Deserialize, Serialize};

use crate::mir::{Flags, Function, Inst, Operand, Traits, print};

/// What a log says that the pass made of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Two instructions that should be the same. One is empty if its function ends first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Difference {
    /// The log's instruction.
    pub logged: String,
    /// Its line in the log.
    pub line: Option<u32>,
    /// regscope's instruction.
    pub computed: String,
}

/// The instructions that reach the instruction stream, without what does not. Each has its line.
pub(crate) fn machine_code(func: &Function) -> impl Iterator<Item = (String, Option<u32>)> {
    let insts = func.code.all_insts().flat_map(|id| func.code[id].members());
    insts.filter(|inst| !inst.is(Traits::DEBUG) && inst.opcode != "CFI_INSTRUCTION").map(|inst| {
        let mut bare = Inst::new(inst.opcode.clone());
        bare.operands.extend(inst.operands.iter().filter_map(|operand| match operand {
            Operand::Reg(reg) if reg.is_implicit() => None,
            Operand::Reg(reg) => Some(Operand::reg(reg.reg, reg.flags & Flags::DEF)),
            _ => Some(operand.as_imm().map_or_else(|| operand.clone(), Operand::Imm)),
        }));
        let mut text = String::new();
        print::write_inst(&mut text, func, &bare);
        (text, inst.location.map(|at| at.line))
    })
}

pub(crate) fn first_difference(logged: &Function, computed: &Function) -> Option<Difference> {
    let (mut logged, mut computed) = (machine_code(logged), machine_code(computed));
    let mut pairs = std::iter::from_fn(|| match (logged.next(), computed.next()) {
        (None, None) => None,
        (logged, computed) => Some((logged.unwrap_or_default(), computed.unwrap_or_default().0)),
    });
    let ((logged, line), computed) = pairs.find(|((logged, _), computed)| logged != computed)?;
    Some(Difference { logged, line, computed })
}

/// How many instructions one has that the other lacks, wherever they stand.
pub(crate) fn distance(logged: &Function, computed: &Function) -> usize {
    let mut surplus = rustc_hash::FxHashMap::<String, isize>::default();
    for (func, sign) in [(logged, 1), (computed, -1)] {
        machine_code(func).for_each(|(text, _)| *surplus.entry(text).or_default() += sign);
    }
    surplus.values().map(|count| count.unsigned_abs()).sum()
}
