//! Keeps `DBG_VALUE`s true as the frame takes shape.

use smol_str::format_smolstr;

use super::lowering::Lowering;
use crate::edit::Editor;
use crate::error::Result;
use crate::ids::{BlockId, InstId};
use crate::mir::ir::Ir;
use crate::mir::{Function, Inst, Operand, Register, Traits};
use crate::scavenger::FrameUse;

const STACK_VALUE: &str = "DW_OP_stack_value";
const FRAGMENT: &str = "DW_OP_LLVM_fragment";
const ARGUMENT: &str = "DW_OP_LLVM_arg";

/// The operators and operands of a `!DIExpression`.
struct Expression(Vec<String>);

impl Expression {
    fn read(text: &str) -> Option<Self> {
        let list = text.strip_prefix("!DIExpression(")?.strip_suffix(')')?;
        Some(Self(
            list.split(',').map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect(),
        ))
    }

    fn position(&self, operator: &str) -> Option<usize> {
        self.0.iter().position(|word| word == operator)
    }

    /// Whether it computes anything, rather than just naming a part of the variable.
    fn computes(&self) -> bool {
        self.0.iter().any(|word| {
            word.starts_with("DW_OP_")
                && ![FRAGMENT, ARGUMENT, "DW_OP_LLVM_tag_offset"].contains(&word.as_str())
        })
    }

    /// The bits of the variable that it describes.
    fn fragment(&self) -> std::ops::Range<u64> {
        let number = |at: usize| self.0.get(at)?.parse::<u32>().ok().map(u64::from);
        let part =
            self.position(FRAGMENT).and_then(|at| Some(number(at + 1)?..number(at + 1)? + number(at + 2)?));
        part.unwrap_or(0..u64::MAX)
    }

    fn prepend(&mut self, words: Vec<String>, as_value: bool) {
        if as_value && !words.is_empty() && self.position(STACK_VALUE).is_none() {
            self.0.insert(self.position(FRAGMENT).unwrap_or(self.0.len()), STACK_VALUE.into());
        }
        self.0.splice(..0, words);
    }

    fn apply_to_argument(&mut self, argument: usize, words: Vec<String>) {
        if self.position(ARGUMENT).is_none() {
            return self.prepend(words, false);
        }
        for end in (2..=self.0.len()).rev() {
            if self.0[end - 2] == ARGUMENT && self.0[end - 1] == argument.to_string() {
                self.0.splice(end..end, words.iter().cloned());
            }
        }
    }
}

/// The variable of a debug value, and its expression with that one's operand number.
fn describe<'a>(inst: &'a Inst, ir: Ir<'a>) -> Option<(&'a str, usize, Expression)> {
    let at = match inst.opcode.as_str() {
        "DBG_VALUE" => 3,
        "DBG_VALUE_LIST" => 1,
        _ => return None,
    };
    match inst.operands.get(at - 1..=at)? {
        [Operand::Other(variable), Operand::Other(expression)] => {
            Some((variable, at, Expression::read(ir.metadata(expression))?))
        }
        _ => None,
    }
}

/// The debug values at the top of `block` that place a parameter in something other than the frame.
pub(super) fn entry_parameters(func: &Function, ir: Ir<'_>, block: BlockId) -> Vec<InstId> {
    let (mut parameters, mut in_frame) = (Vec::new(), Vec::new());
    for id in func.code.insts(block).take_while(|&id| func.code[id].is(Traits::DEBUG)) {
        let described =
            describe(&func.code[id], ir).filter(|(variable, ..)| ir.metadata(variable).contains("arg: "));
        let Some((variable, _, expression)) = described else { continue };
        let bits = expression.fragment();
        // Hoisting a value above an earlier one for the same bits would change which of them wins.
        let overtakes = |(other, theirs): &(&str, std::ops::Range<u64>)| {
            *other == variable && theirs.start < bits.end && bits.start < theirs.end
        };
        if func.code[id].frame_operands().next().is_some() {
            in_frame.push((variable, bits));
        } else if !in_frame.iter().any(overtakes) {
            parameters.push(id);
        }
    }
    parameters
}

/// Replaces a debug value's frame index with the base register, and folds the offset into its expression.
pub(super) fn relocate(ed: &mut Editor, ir: Ir<'_>, site: FrameUse, target: &dyn Lowering) -> Result<()> {
    let place = target.locate(ed, site.object);
    let inst = &ed.code[site.inst];
    let (_, at, mut expression) = describe(inst, ir)
        .ok_or_else(|| inst.malformed(site.operand, "the location of a variable with a !DIExpression"))?;
    let mut offset = match place.offset {
        0 => Vec::new(),
        1.. => vec!["DW_OP_plus_uconst".into(), place.offset.to_string()],
        _ => vec!["DW_OP_constu".into(), (-place.offset).to_string(), "DW_OP_minus".into()],
    };
    if let Some((register, unit)) = target.length_register().filter(|_| place.scalable != 0) {
        let (count, sign) =
            ((place.scalable / unit).abs(), if place.scalable < 0 { "minus" } else { "plus" });
        let words = format!("DW_OP_constu {count} DW_OP_bregx {register} 0 DW_OP_mul DW_OP_{sign}");
        offset.extend(words.split(' ').map(String::from));
    }
    let mut now_direct = false;
    if inst.opcode == "DBG_VALUE" {
        let indirect = inst.operands[1].as_imm().is_some();
        // The variable is the address itself, and must not turn into the memory at that address.
        let is_address = !indirect && !expression.computes();
        now_direct = indirect && expression.position(STACK_VALUE).is_some();
        if now_direct {
            expression.prepend(vec!["DW_OP_deref_size".into(), ed.frame[site.object].size.to_string()], true);
        }
        expression.prepend(offset, is_address);
    } else {
        expression.apply_to_argument(site.operand.saturating_sub(2), offset);
    }
    ed.update(site.inst, |inst| {
        inst.operands[site.operand] = Operand::read(place.base);
        inst.operands[at] = Operand::text(format_smolstr!("!DIExpression({})", expression.0.join(", ")));
        if now_direct {
            inst.operands[1] = Operand::read(Register::None);
        }
    });
    Ok(())
}
