//! The source variables that live in a function's stack objects.

use std::fmt;
use std::iter::successors;

use serde::{Deserialize, Serialize};

use super::{Ir, unescape};
use crate::mir::scan::split_outer;
use crate::mir::{Function, Operand};

/// Scopes and inlining nest less deeply than this, unless the metadata goes round in a circle.
const DEEPEST: usize = 64;
/// A spill slot may hold hundreds of variables in turn.
const MOST_IN_AN_OBJECT: usize = 16;

/// A variable of the source, as the debug information has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "wire", derive(borsh::BorshSerialize, borsh::BorshDeserialize))]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The file that declares it.
    pub file: String,
    /// The line there, or 0.
    pub line: u32,
    /// The inlined calls that brought it here, innermost first: the function that was called, and the call's line.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inlined: Vec<(String, u32)>,
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({}:{}",
            self.name,
            self.file.rsplit(['/', '\\']).next().unwrap_or_default(),
            self.line
        )?;
        self.inlined
            .iter()
            .try_for_each(|(callee, line)| write!(f, ", in {callee} inlined at line {line}"))?;
        f.write_str(")")
    }
}

impl<'a> Ir<'a> {
    fn field(self, node: &'a str, name: &str) -> Option<&'a str> {
        let fields = self.metadata(node).split_once('(')?.1.trim_ascii_end().strip_suffix(')')?;
        split_outer(fields, b',')
            .find_map(|field| Some(field.strip_prefix(name)?.strip_prefix(':')?.trim_ascii()))
    }

    fn variable(self, node: &'a str, location: &'a str) -> Option<Variable> {
        let text = |node, name| self.field(node, name).map(|text| unescape(text).to_string());
        let line = |node| self.field(node, "line").and_then(|line| line.parse().ok()).unwrap_or(0);
        let function = |location| {
            let mut scopes = successors(Some(location), |&node| self.field(node, "scope")).take(DEEPEST);
            text(scopes.find(|&scope| self.metadata(scope).contains("!DISubprogram("))?, "name")
        };
        let places: Vec<&str> =
            successors(Some(location), |&place| self.field(place, "inlinedAt")).take(DEEPEST).collect();
        Some(Variable {
            name: text(node, "name")?,
            file: self.field(node, "file").and_then(|file| text(file, "filename")).unwrap_or_default(),
            line: line(node),
            inlined: places
                .windows(2)
                .map(|pair| (function(pair[0]).unwrap_or_default(), line(pair[1])))
                .collect(),
        })
    }

    /// By object, for a function that the pass has yet to see.
    pub(crate) fn variables(self, func: &'a Function) -> Vec<Vec<Variable>> {
        let mut places: Vec<Vec<(&str, &str)>> = func
            .frame
            .objects()
            .map(|object| {
                vec![(
                    object.rest.get("debug-info-variable").text(),
                    object.rest.get("debug-info-location").text(),
                )]
            })
            .collect();
        for inst in func.code.all_insts().map(|id| &func.code[id]).filter(|inst| inst.opcode == "DBG_VALUE") {
            let [Operand::Frame(object), indirection, Operand::Other(node), Operand::Other(expression)] =
                &inst.operands[..]
            else {
                continue;
            };
            // Otherwise the variable is a pointer to the object.
            let expression = self.metadata(expression);
            let lives_there = indirection.as_imm().is_some()
                || expression.ends_with("DW_OP_deref)")
                || expression.contains("DW_OP_deref, DW_OP_LLVM_fragment");
            let (known, place) = (&mut places[object.index()], (node.as_str(), inst.debug_location.as_str()));
            if lives_there && known.len() <= MOST_IN_AN_OBJECT && !known.contains(&place) {
                known.push(place);
            }
        }
        let distinct = |places: Vec<(&'a str, &'a str)>| {
            let mut found = Vec::new();
            for variable in places.into_iter().filter_map(|(node, location)| self.variable(node, location)) {
                if !found.contains(&variable) {
                    found.push(variable);
                }
            }
            found
        };
        places.into_iter().map(distinct).collect()
    }
}
