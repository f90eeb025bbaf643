//! What every target does to get ready for a function.
//!
//! Attributes are checked against a list of those that are modelled or cannot matter. So one that
//! nobody thought of is declined, not ignored.

use crate::error::{Error, Result};
use crate::input::{Setup, attributes};
use crate::mir::ir::Signature;
use crate::mir::{Function, yaml::Node};
use crate::regs::Reg;

impl Setup<'_> {
    /// Whether register allocation across functions, where it is on, excuses this one from its saves.
    pub(super) fn has_only_known_callers(&self, func: &Function) -> bool {
        self.signature.is_local && self.signature.has("norecurse") && self.ir.is_only_called(&func.name)
    }

    /// Only a function with a personality gets anything from the unwinder.
    pub(super) fn set_exception_registers(&self, func: &mut Function, regs: [Reg; 2]) {
        func.set_by_unwinder.extend(regs.into_iter().filter(|_| self.signature.has_personality));
    }

    /// Declines any flag, convention or attribute that is neither generic nor the target's `own`.
    pub(crate) fn require_modelled(&self, conventions: &[&str], own: impl Fn(&str) -> bool) -> Result<()> {
        self.run_line.require_known_flags(self.flags)?;
        let Signature { convention, attributes, location, .. } = &self.signature;
        if !convention.is_empty() && !conventions.contains(&convention.as_str()) {
            return Err(
                Error::unsupported(format_args!("the calling convention `{convention}`")).at(*location)
            );
        }
        if self.signature.has_swift_parameter {
            return Err(Error::unsupported("`swifterror` and `swiftasync` parameters").at(*location));
        }
        if self.ir.module_flag("override-stack-alignment").is_some() {
            return Err(Error::unsupported("the module flag `override-stack-alignment`"));
        }
        let is_known = |name: &str| attributes::is_known(name) || own(name);
        attributes.iter().find(|attribute| !is_known(&attribute.name)).map_or(Ok(()), |attribute| {
            Err(Error::unsupported(format_args!("the function attribute `{}`", attribute.name))
                .at(attribute.location))
        })
    }

    pub(crate) fn unknown_cpu(&self) -> Error {
        Error::unsupported(format_args!("the processor `{}` for {}", self.cpu, self.architecture()))
    }
}

/// Declines Windows' way of unwinding: its codes, and funclets, each of which has a prologue of its own.
pub(crate) fn require_plain_unwinding(func: &Function) -> Result<()> {
    if let Some(block) = func.code.blocks().find(|&block| func.code[block].has_attribute("ehfunclet-entry")) {
        let location = func.code.insts(block).next().and_then(|id| func.code[id].location);
        return Err(Error::unsupported("funclets, such as this `ehfunclet-entry` block").at(location));
    }
    for (key, what) in [("hasEHFunclets", "funclets"), ("hasWinCFI", "Windows unwind codes")] {
        let value = func.header.get(key);
        if value.flag()? {
            return Err(Error::unsupported(format_args!("{what} (`{key}`)")).at(value.location));
        }
    }
    Ok(())
}

/// Declines stack objects that live anywhere but the ordinary stack or one of `known`.
pub(super) fn require_stack_ids(func: &Function, known: &[&str]) -> Result<()> {
    let exotic = func.frame.objects().find_map(|object| {
        Some((object, object.stack_id.as_ref().filter(|id| !known.contains(&id.as_str()))?))
    });
    exotic.map_or(Ok(()), |(object, id)| {
        Err(Error::unsupported(format_args!("`{object}`, which is on the `{id}` stack"))
            .at(object.rest.location))
    })
}

/// The callee-saved registers: the file's own list if it has one, else the convention's.
pub(super) fn set_callee_saved(func: &mut Function, by_convention: Vec<Reg>) -> Result<()> {
    let listed = func.header.get("calleeSavedRegisters");
    func.callee_saved = if listed.is_absent() {
        by_convention
    } else {
        listed.items()?.iter().map(|item| register_in(func, item)).collect::<Result<_>>()?
    };
    Ok(())
}

/// The physical register that a header value names.
pub(super) fn register_in(func: &Function, node: &Node) -> Result<Reg> {
    let reg = node.text().strip_prefix('$').and_then(|name| func.regs().find(name));
    reg.ok_or_else(|| node.expected("a register of this target"))
}
