//! LLVM's guess at a function's size, which decides whether its branches may need `bl`, and so LR.

use crate::error::{Error, Result};
use crate::mir::{Function, Inst, Operand, ir};

/// From this many bytes a plain branch may not reach.
const FAR_BRANCH_SIZE: i64 = 2048;
/// What LLVM counts for each statement of inline assembly.
const STATEMENT_SIZE: i64 = 6;
/// A bound on the size of any opcode that the machine lacks.
const LARGEST: i64 = 16;

pub(in crate::targets::arm) fn has_far_branches(func: &Function) -> Result<bool> {
    let mut words = func.header.get("constants").items()?.len();
    for table in func.header.get("jumpTable").get("entries").items()? {
        words += table.get("blocks").items()?.len();
    }
    let (mut known, mut unknown) = (4 * words as i64, Vec::new());
    for inst in func.code.all_insts().flat_map(|id| func.code[id].members()) {
        match size_of(inst) {
            Some(size) => known = known.saturating_add(size),
            None => unknown.push(inst),
        }
    }
    let in_doubt = (FAR_BRANCH_SIZE - LARGEST * unknown.len() as i64..FAR_BRANCH_SIZE).contains(&known);
    match unknown.first().filter(|_| in_doubt) {
        Some(inst) => {
            let what = format!("the size of {}, which decides whether LR is saved", inst.opcode);
            Err(Error::unsupported(what).at(inst.location))
        }
        None => Ok(known >= FAR_BRANCH_SIZE),
    }
}

fn size_of(inst: &Inst) -> Option<i64> {
    match (inst.opcode.as_str(), inst.operands.first()) {
        ("SPACE", _) => inst.offset_at(1).ok(),
        (_, Some(Operand::Other(text))) if inst.is_inline_asm() => {
            Some(assembly_size(&ir::unescape(text.trim_start_matches('&'))))
        }
        _ => inst.opcode.size(),
    }
}

/// A `;` counts as the statement that it starts, even in a comment.
fn assembly_size(text: &str) -> i64 {
    let line_size = |line: &str| {
        let line = line.trim_start();
        let code = line.split('@').next().unwrap_or(line).trim_end();
        let space = code.strip_prefix(".space").and_then(|size| size.trim().parse::<i32>().ok());
        let first = match space {
            Some(size) => size.max(0).into(),
            None if code.is_empty() || code.starts_with(';') => 0,
            None => STATEMENT_SIZE,
        };
        first + STATEMENT_SIZE * line.matches(';').count() as i64
    };
    text.split('\n').map(line_size).sum()
}
