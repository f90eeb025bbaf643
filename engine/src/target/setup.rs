//! Gathers what configures a target from the options, the `RUN:` line and the IR.
//!
//! Attributes are checked against a list of those that are modelled or cannot matter. So one that
//! nobody thought of is declined, not ignored.

use smol_str::SmolStr;

use super::attributes;
use crate::error::{Error, Result};
use crate::mir::ir::{Ir, Signature};
use crate::mir::run_line::RunLine;
use crate::mir::{Function, yaml::Node};
use crate::options::{Direction, Options, Pass, Switches};
use crate::regs::Reg;

pub(crate) struct Setup<'a> {
    pub(crate) ir: Ir<'a>,
    pub(crate) signature: Signature,
    pub(crate) triple: String,
    pub(crate) cpu: String,
    /// Each `+feature` or `-feature` in order, with whether it is turned on.
    pub(crate) features: Vec<(bool, SmolStr)>,
    pub(crate) pass: Pass,
    pub(crate) switches: Switches,
    /// The file is AMDGPU MIR of LLVM 10, the one release besides 22 that is modelled.
    pub(crate) is_llvm_10: bool,
    /// When a frame pointer is kept although the frame needs none.
    pub(crate) frame_pointer_policy: &'static str,
    pub(super) run_line: &'a RunLine,
}

pub(crate) fn is_llvm_10(header: &Node) -> bool {
    !header.get("machineFunctionInfo").get("scratchWaveOffsetReg").is_absent()
}

/// From LLVM 23 on the frame has a copy of the attribute, and that is what the pass reads.
fn frame_pointer_policy(header: &Node, signature: &Signature, run_line: &RunLine) -> Result<&'static str> {
    const POLICIES: [&str; 5] = ["none", "non-leaf", "non-leaf-no-reserve", "reserved", "all"];
    let key = header.get("frameInfo").get("framePointerPolicy");
    let given = Some(key.text()).filter(|text| !matches!(*text, "" | "none"));
    let (policy, location) = match (given, signature.attribute("frame-pointer")) {
        (Some(policy), _) => (policy, key.location),
        (None, Some(attribute)) => (attribute.value.as_str(), Some(attribute.location)),
        (None, None) => (run_line.frame_pointer.as_deref().unwrap_or("none"), run_line.location),
    };
    let known = POLICIES.into_iter().find(|known| *known == policy);
    known.ok_or_else(|| Error::unsupported(format_args!("the frame-pointer policy `{policy}`")).at(location))
}

impl<'a> Setup<'a> {
    pub(crate) fn new(
        options: &Options,
        triple: String,
        run_line: &'a RunLine,
        ir: Ir<'a>,
        header: &Node,
    ) -> Result<Self> {
        let name = header.get("name");
        let mut signature = match ir.signature(name.text()) {
            None if ir.is_present() => {
                return Err(Error::bad_input(format!(
                    "the IR does not define the function `{}`",
                    name.text()
                ))
                .at(name.location));
            }
            signature => signature.unwrap_or_default(),
        };
        attributes::inherit_protections(ir, &mut signature);
        // As in llc, -mcpu is only the default for functions that name no processor.
        let cpu = options.cpu.as_deref().or(signature.value("target-cpu")).or(run_line.cpu.as_deref());
        let cpu = cpu.map(String::from).or_else(|| super::processor_in(&triple));
        let lists = [
            signature.value("target-features"),
            options.features.as_deref().or(run_line.features.as_deref()),
        ];
        let features = lists
            .into_iter()
            .flatten()
            .flat_map(|list| list.split([',']))
            .map(str::trim_ascii)
            .filter(|word| !word.is_empty());
        let is_llvm_10 = is_llvm_10(header);
        let defaults = if is_llvm_10 {
            Switches {
                walk: Direction::Forward,
                scavenger: Direction::Forward,
                exclude_scavenged: false,
                ..Switches::LLVM_22
            }
        } else {
            Switches::LLVM_22
        };
        Ok(Self {
            ir,
            triple,
            cpu: cpu.unwrap_or_default(),
            features: features
                .map(|word| (!word.starts_with('-'), word.strip_prefix(['+', '-']).unwrap_or(word).into()))
                .collect(),
            pass: match options.pass {
                Some(pass) => pass,
                None => run_line.pass()?.unwrap_or(Pass::PrologEpilog),
            },
            switches: defaults.overridden_by(options),
            is_llvm_10,
            frame_pointer_policy: frame_pointer_policy(header, &signature, run_line)?,
            signature,
            run_line,
        })
    }

    pub(crate) fn architecture(&self) -> &str {
        super::architecture(&self.triple)
    }

    pub(crate) fn release(&self) -> &'static str {
        if self.is_llvm_10 { "LLVM 10" } else { "LLVM 22" }
    }

    pub(crate) fn abi(&self) -> Option<&str> {
        self.run_line.abi.as_deref().or(self.ir.module_flag("target-abi"))
    }

    /// Whether the function must keep a frame pointer whatever its frame looks like.
    pub(crate) fn forces_frame_pointer(&self, func: &Function) -> bool {
        match self.frame_pointer_policy {
            "all" => true,
            "non-leaf" | "non-leaf-no-reserve" => func.frame.has_calls,
            _ => false,
        }
    }

    /// Whether layout may reorder objects and fill gaps. Only llc's `-O0` stops that; `optnone` does not.
    pub(crate) fn optimises_layout(&self) -> bool {
        self.run_line.optimises != Some(false)
    }

    /// Whether the IR looks like that of an `-O0` compile, and no command says how llc is to take it.
    pub(crate) fn may_be_unoptimised(&self) -> bool {
        self.run_line.optimises.is_none() && (self.signature.has("optnone") || self.ir.looks_unoptimised())
    }

    /// Whether register allocation across functions, where it is on, excuses this one from its saves.
    pub(super) fn has_only_known_callers(&self, func: &Function) -> bool {
        self.signature.is_local && self.signature.has("norecurse") && self.ir.is_only_called(&func.name)
    }

    /// Only a function with a personality gets anything from the unwinder.
    pub(super) fn set_exception_registers(&self, func: &mut Function, regs: [Reg; 2]) {
        func.set_by_unwinder.extend(regs.into_iter().filter(|_| self.signature.has_personality));
    }

    pub(crate) fn forces_realignment(&self) -> bool {
        self.signature.has("stackrealign")
    }

    /// Whether the prologue must describe itself to unwinders and debuggers.
    pub(crate) fn needs_cfi(&self) -> bool {
        let signature = &self.signature;
        signature.has("uwtable")
            || !signature.has("nounwind")
            || signature.has_personality
            || self.ir.has_debug_info()
    }

    /// Declines any flag, convention or attribute that is neither generic nor the target's `own`.
    pub(crate) fn require_modelled(&self, conventions: &[&str], own: impl Fn(&str) -> bool) -> Result<()> {
        self.run_line.require_known_flags(&own)?;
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
