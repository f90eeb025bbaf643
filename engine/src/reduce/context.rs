//! What stands around a case's function: llc's flags, and its IR or a stub for that.

use std::fmt::Write;
use std::rc::Rc;

use smol_str::SmolStr;

use super::case::object_number;
use super::{Case, Picker};
use crate::input::Setup;
use crate::mir::Operand;
use crate::mir::ir::Attribute;
use crate::mir::scan::{is_plain_name, lists, offset_in, sigils, split_outer};

/// The attributes that become flags, and those that need a place of their own in a heading or say nothing to llc.
const LEFT_OUT: &str =
    "target-cpu target-features addrspace allockind allocsize comdat local_unnamed_addr memory unnamed_addr";

#[derive(Clone)]
pub(crate) struct Context {
    /// As llc spells it, which changed with LLVM 23.
    pub(crate) pass: String,
    triple: String,
    /// llc's other flags.
    pub(crate) flags: Vec<String>,
    /// The function's own IR, for as long as its text refers to that.
    attached: Option<Rc<str>>,
    cpu: String,
    features: Vec<(bool, SmolStr)>,
    /// For the stub's heading: the words before its type, and those after its parameters.
    convention: SmolStr,
    is_variadic: bool,
    attributes: Vec<String>,
}

fn spelt(Attribute { name, value, is_quoted, .. }: &Attribute) -> String {
    match (is_quoted, value.is_empty()) {
        (true, true) => format!("\"{name}\""),
        (true, false) => format!("\"{name}\"=\"{value}\""),
        // One is not valid without the other.
        (false, true) if name == "optnone" => "noinline optnone".into(),
        (false, true) => name.to_string(),
        (false, false) => format!("{name}({value})"),
    }
}

impl Context {
    pub(super) fn new(setup: &Setup<'_>, ir: String) -> Self {
        let signature = &setup.signature;
        // Debug information asks for CFI just as the lack of `nounwind` does.
        let is_kept = |each: &&Attribute| {
            !(lists(LEFT_OUT, &each.name) || each.name == "nounwind" && setup.ir.has_debug_info())
        };
        let attributes = signature.attributes.iter().filter(is_kept).map(spelt);
        let abi = setup.abi().map(|abi| format!("-target-abi={abi}"));
        Self {
            pass: setup.pass.to_string(),
            triple: setup.triple.clone(),
            flags: abi.into_iter().chain(setup.run_line.code_flags()).collect(),
            attached: Some(ir.into()),
            cpu: setup.cpu.clone(),
            features: setup.features.clone(),
            convention: signature.convention.clone(),
            is_variadic: signature.variadic,
            attributes: attributes
                .chain(signature.has_personality.then(|| "personality i8 0".into()))
                .collect(),
        }
    }

    /// All that llc needs but its input and its output.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let features: Vec<_> = self
            .features
            .iter()
            .map(|(is_on, name)| format!("{}{name}", if *is_on { '+' } else { '-' }))
            .collect();
        let named =
            [("mtriple", self.triple.clone()), ("mcpu", self.cpu.clone()), ("mattr", features.join(","))];
        let named = named
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| format!("-{name}={value}"));
        named.chain(self.flags.iter().cloned()).chain([format!("-run-pass={}", self.pass)]).collect()
    }

    pub(super) fn run_line(&self) -> String {
        // lit hands the line to a shell.
        let quoted = |word: String| {
            let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-+=,._".contains(&byte));
            if is_plain {
                word
            } else {
                shlex::try_quote(&word.replace(char::is_control, "")).unwrap_or_default().into()
            }
        };
        let words: Vec<String> = self.arguments().into_iter().map(quoted).collect();
        format!("# RUN: llc {} %s -o -", words.join(" "))
    }

    pub(super) fn ir(&self, name: &str) -> String {
        if let Some(ir) = &self.attached {
            return ir.to_string();
        }
        if self.convention.is_empty() && !self.is_variadic && self.attributes.is_empty() {
            return String::new();
        }
        let mut escaped = String::new();
        for byte in name.bytes() {
            let _ = if byte.is_ascii_graphic() && !b"\"\\".contains(&byte) {
                escaped.write_char(byte.into())
            } else {
                write!(escaped, "\\{byte:02X}")
            };
        }
        let quote =
            if is_plain_name(name) && !name.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "\"" };
        let heading = format!("void @{quote}{escaped}{quote}({})", if self.is_variadic { "..." } else { "" });
        let words = ["define", &self.convention, &heading]
            .into_iter()
            .chain(self.attributes.iter().map(String::as_str));
        format!(
            "--- |\n  {} {{ ret void }}\n...\n",
            words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        )
    }
}

fn is_from_ir(name: &str) -> bool {
    name.starts_with(['@', '!']) || name.starts_with("%ir")
}

/// `text`, with each of its names replaced where `new` gives another.
pub(super) fn renamed(text: &str, new: impl Fn(&str) -> Option<String>) -> SmolStr {
    let (mut out, mut copied) = (String::new(), 0);
    for (old, new) in sigils(text).filter_map(|old| Some((old, new(old)?))) {
        out.extend([&text[copied..offset_in(text, old)], &new]);
        copied = offset_in(text, old) + old.len();
    }
    (out + &text[copied..]).into()
}

pub(super) fn object_name(fixed: bool, number: u32) -> String {
    format!("%{}stack.{number}", if fixed { "fixed-" } else { "" })
}

impl Case {
    /// Has it stand without its IR. Globals become plain symbols.
    pub(crate) fn detach(&mut self) {
        self.context.attached = None;
        let nameless = |name: &str| object_number(name).map(|(fixed, number)| object_name(fixed, number));
        let symbol = |name: &str| {
            name.strip_prefix('@').map(|name| {
                if name.starts_with(|c: char| c.is_ascii_digit()) {
                    format!("&global{name}")
                } else {
                    format!("&{name}")
                }
            })
        };
        self.edit_insts(|inst| {
            let accesses = split_outer(&inst.memory, b',').filter(|access| !sigils(access).any(is_from_ir));
            inst.memory = renamed(&accesses.collect::<Vec<_>>().join(", "), nameless).as_str().into();
            (inst.annotations, inst.debug_location) = Default::default();
            // Inline assembly ends with the place where it was written.
            if inst.is_inline_asm() {
                inst.operands
                    .retain(|operand| !matches!(operand, Operand::Other(text) if text.starts_with('!')));
            }
            for operand in &mut inst.operands {
                if let Operand::Other(text) = operand
                    && !text.contains("blockaddress")
                {
                    **text = renamed(text, symbol);
                }
            }
        });
        let func = &mut self.func;
        for id in func.frame.ids() {
            let object = &mut func.frame[id];
            object.name = SmolStr::default();
            for key in ["debug-info-variable", "debug-info-expression", "debug-info-location", "local-offset"]
            {
                object.rest.take(key);
            }
        }
        for id in func.code.blocks() {
            let block = &mut func.code[id];
            block.label = smol_str::format_smolstr!("bb.{}", block.number());
            block.attributes.retain(|attribute| !attribute.contains("%ir-block"));
        }
        func.header.take("machineMetadataNodes");
        func.header.edit_texts(&mut |text| renamed(text, nameless));
    }

    pub(super) fn refers_to_missing_ir(&self) -> bool {
        self.context.attached.is_none()
            && self.texts().chain([self.keys().as_str()]).flat_map(sigils).any(is_from_ir)
    }
}

pub(super) fn drop_ir(case: &mut Case, picker: &mut Picker) {
    if case.context.attached.is_some() && picker.takes() {
        case.detach();
    }
}

pub(super) fn drop_settings(Case { context, .. }: &mut Case, picker: &mut Picker) {
    context.flags.retain(|_| !picker.takes());
    // An instruction may need a feature that is on.
    context.features.retain(|(is_on, _)| *is_on || !picker.takes());
    if context.attached.is_none() {
        context.attributes.retain(|_| !picker.takes());
        context.is_variadic &= !(context.is_variadic && picker.takes());
        if !context.convention.is_empty() && picker.takes() {
            context.convention = SmolStr::default();
        }
    }
}
