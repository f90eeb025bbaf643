//! LLVM's guess at a function's size, which decides whether its branches may need `bl`, and so LR.

use crate::error::{Error, Result};
use crate::mir::{Function, Inst, Operand, Traits, ir};

/// From this many bytes a plain branch may not reach.
const FAR_BRANCH_SIZE: i64 = 2048;
/// What LLVM counts for each statement of inline assembly.
const STATEMENT_SIZE: i64 = 6;
/// A bound on the size of any opcode that is not listed.
const LARGEST: i64 = 16;

/// The exceptions to two bytes for `t…` and four for `t2…`.
const SIZES: &[(&str, i64)] = &[
    (
        "BUNDLE CFI_INSTRUCTION COPY EH_LABEL FAKE_USE IMPLICIT_DEF KILL LIFETIME_END LIFETIME_START MEMBARRIER \
         MEMCPY TCRETURNdi TCRETURNri TCRETURNrinotr12 tADDframe tBLXNS_CALL tCMP_SWAP_8 tCMP_SWAP_16 \
         tCMP_SWAP_32 tLDRpci_pic tMOVCCr_pseudo",
        0,
    ),
    (
        "tBL tBL_PUSHLR tBLXi tBX_CALL tBfar tLDRConstPool tLDR_postidx tTAILJMPd tTAILJMPdND tTAILJMPr tTPsoft",
        4,
    ),
    ("tLDRLIT_ga_abs", 6),
    ("tLDRLIT_ga_pcrel t2MOVi32imm", 8),
    ("tInt_eh_sjlj_longjmp t2MOV_ga_pcrel", 10),
    ("tInt_eh_sjlj_setjmp", 12),
    ("tMOVi32imm", 16),
];

pub(in crate::target::arm) fn has_far_branches(func: &Function) -> Result<bool> {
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
    let listed = SIZES.iter().find(|(names, _)| names.split(' ').any(|name| name == inst.opcode));
    match (inst.opcode.as_str(), inst.operands.first()) {
        _ if inst.is(Traits::DEBUG) || inst.is_call_frame() => Some(0),
        _ if listed.is_some() => listed.map(|&(_, size)| size),
        ("SPACE", _) => inst.offset_at(1).ok(),
        (_, Some(Operand::Other(text))) if inst.is_inline_asm() => {
            Some(assembly_size(&ir::unescape(text.trim_start_matches('&'))))
        }
        (opcode, _) if opcode.starts_with("t2") => Some(4),
        (opcode, _) => opcode.starts_with('t').then_some(2),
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
