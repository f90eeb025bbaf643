//! Gathers what configures a target from the options, the `RUN:` line and the IR.

use smol_str::SmolStr;

use super::Basis;
use super::compile::Compile;
use super::dialect::{Dialect, Release, architecture};
use super::{Source, attributes};
use crate::error::{Error, Result};
use crate::mir::ir::{Ir, Signature};
use crate::mir::run_line::RunLine;
use crate::mir::{Function, yaml::Node};
use crate::options::{Options, Pass, Switches};

pub(crate) struct Setup<'a> {
    pub(crate) ir: Ir<'a>,
    pub(crate) signature: Signature,
    pub(crate) triple: String,
    pub(crate) cpu: String,
    /// Each `+feature` or `-feature` in order, with whether it is turned on.
    pub(crate) features: Vec<(bool, SmolStr)>,
    pub(crate) pass: Pass,
    pub(crate) switches: Switches,
    pub(crate) release: Release,
    /// When a frame pointer is kept although the frame needs none.
    pub(crate) frame_pointer_policy: &'static str,
    pub(crate) run_line: &'a RunLine,
    /// The target's own flags.
    pub(crate) flags: &'static str,
    /// Whether the level is above `-O0`, if a command gives it or it has been guessed.
    optimises: Option<bool>,
    /// Which register allocator the compile had, where its MIR shows that.
    allocator_optimised: Option<bool>,
    compile: Option<&'a Compile>,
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
        dialect: &Dialect,
        source: &'a Source<'_>,
        header: &Node,
    ) -> Result<Self> {
        let (triple, run_line, ir) = (source.triple(options), &*source.command, source.ir());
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
        let cpu = cpu.map(String::from).or_else(|| (dialect.processor_in)(architecture(&triple)));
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
        let release = dialect.release(header);
        let mut setup = Self {
            flags: dialect.flags,
            optimises: run_line.optimises,
            allocator_optimised: Some(header.get("tracksDebugUserValues"))
                .filter(|key| !key.is_absent() && ir.is_present() && !run_line.runs_pass_alone)
                .map(Node::flag)
                .transpose()?,
            compile: source.compile.as_ref(),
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
            switches: release.switches.overridden_by(options),
            release,
            frame_pointer_policy: frame_pointer_policy(header, &signature, run_line)?,
            signature,
            run_line,
        };
        if let Some(compile) = setup.followed_compile().filter(|_| setup.optimises.is_none()) {
            let (basis, likely, evidence) = match setup.allocator_optimised {
                Some(true) => (Basis::Inferred, true, "the optimising register allocator has run"),
                Some(false) => (Basis::Inferred, false, "the fast register allocator has run, as at `-O0`"),
                None if setup.may_be_unoptimised() => {
                    (Basis::Guessed, false, "this IR looks like that of `-O0`")
                }
                None => (Basis::Guessed, true, "nothing here shows it"),
            };
            let why = format!("MIR does not print the optimisation level, and {evidence}.");
            setup.optimises = Some(compile.whether(basis, "optimised", likely, &why)?);
        }
        Ok(setup)
    }

    pub(crate) fn followed_compile(&self) -> Option<&'a Compile> {
        self.compile.filter(|compile| compile.is_followed)
    }

    pub(crate) fn architecture(&self) -> &str {
        architecture(&self.triple)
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
        self.optimises != Some(false)
    }

    /// Whether the text looks like that of an `-O0` compile, and no command says how llc is to take it.
    pub(crate) fn may_be_unoptimised(&self) -> bool {
        let by_ir = || self.signature.has("optnone") || self.ir.looks_unoptimised();
        self.optimises.is_none() && self.allocator_optimised.map_or_else(by_ir, |optimised| !optimised)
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
}
