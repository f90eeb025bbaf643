//! Reads one instruction line.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::scan::{
    find_outer, first_word, integer, leading_number, name_length, offset_in, split_outer, word_length,
};
use super::{Flags, Inst, InstSet, Operand, RegOperand, Register, Stage, Virtual, VirtualId, inline_asm};
use crate::error::{Error, Location, Result};
use crate::ids::{BlockId, ObjectId};
use crate::limits;
use crate::regs::Reg;

/// For texts that are copied each time they grow.
pub(super) const MAX_PREFIX_BYTES: usize = 1000;

const MODIFIERS: &[&str] = &[
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "nofpexcept",
    "nomerge",
    "unpredictable",
    "noconvergent",
    "nneg",
    "disjoint",
    "nusw",
    "samesign",
    "inbounds",
    "lr-split",
];
const ANNOTATIONS: &[&str] = &[
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
];
/// Operands that start with a letter and are not register masks.
const KEYWORDS: &[&str] = &[
    "target-flags",
    "target-index",
    "blockaddress",
    "intrinsic",
    "intpred",
    "floatpred",
    "shufflemask",
    "liveout",
    "lanemask",
    "dbg-instr-ref",
    "half",
    "bfloat",
    "float",
    "double",
    "fp128",
    "x86_fp80",
    "ppc_fp128",
    "distinct",
];

/// A line of the body, for pointing at its parts.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub(super) number: u32,
    pub(super) text: &'a str,
}

impl Line<'_> {
    pub(super) fn locate(self, part: &str) -> Location {
        Location::within(self.number, self.text, offset_in(self.text, part))
    }

    pub(super) fn error(self, part: &str, message: impl Into<String>) -> Error {
        Error::bad_input(message).at(self.locate(part))
    }
}

/// What the names in a body refer to.
pub(super) struct Names {
    pub(super) isa: InstSet,
    pub(super) blocks: FxHashMap<u32, BlockId>,
    /// By whether the object is fixed, and its number.
    pub(super) objects: FxHashMap<(bool, u32), ObjectId>,
    pub(super) virtuals: Vec<Virtual>,
    virtual_ids: FxHashMap<SmolStr, VirtualId>,
    /// Room to collect an instruction's operands in, so that each gets a list of the exact size.
    operands: Vec<Operand>,
}

impl Names {
    pub(super) fn new(isa: InstSet) -> Self {
        Self {
            isa,
            blocks: FxHashMap::default(),
            objects: FxHashMap::default(),
            virtuals: Vec::new(),
            virtual_ids: FxHashMap::default(),
            operands: Vec::new(),
        }
    }

    pub(super) fn is_opaque(&self, text: &str) -> bool {
        self.isa.is_lenient && text.strip_prefix('$').is_some_and(|name| self.isa.regs.find(name).is_none())
    }

    pub(super) fn physical(&self, text: &str) -> Result<Reg> {
        let reg = text.strip_prefix('$').and_then(|name| self.isa.regs.find(name));
        reg.ok_or_else(|| match text.strip_prefix('$') {
            Some(name) if self.isa.machine.register_names().any(|known| known == name) => {
                Error::unsupported(format_args!("the register `{text}`"))
            }
            _ => Error::bad_input(format!("`{text}` is not a register of this target")),
        })
    }

    pub(super) fn block(&self, text: &str) -> Result<BlockId> {
        let found = text
            .strip_prefix("%bb.")
            .and_then(leading_number)
            .and_then(|(number, _)| self.blocks.get(&number));
        found.copied().ok_or_else(|| Error::bad_input(format!("`{text}` is not a block of this function")))
    }

    pub(super) fn object(&self, text: &str) -> Result<ObjectId> {
        let fixed = text.starts_with("%fixed-stack.");
        let number = text.split_once("stack.").and_then(|(_, rest)| leading_number(rest));
        number.and_then(|(number, _)| self.objects.get(&(fixed, number))).copied().ok_or_else(|| {
            let table = if fixed { "fixedStack" } else { "stack" };
            Error::bad_input(format!("`{text}` is not declared under `{table}:`"))
        })
    }

    /// Declares the virtual register if it is new, and its class if one is given.
    pub(super) fn virtual_reg(&mut self, name: &str, class: &str) -> Result<VirtualId> {
        let id = *self.virtual_ids.entry(name.into()).or_insert_with(|| {
            self.virtuals.push(Virtual { name: name.into(), class: None, purpose: None });
            VirtualId(self.virtuals.len() as u32 - 1)
        });
        let known = &mut self.virtuals[id.0 as usize].class;
        *known = known.or(self.isa.regs.find_class(class));
        Ok(id)
    }
}

/// Reads `text`, a part of `line` with no comment or bundle brace.
pub(super) fn read_inst(names: &mut Names, line: Line<'_>, text: &str) -> Result<Inst> {
    let mut inst = Inst { location: Some(line.locate(text)), ..Inst::default() };
    inst.operands = std::mem::take(&mut names.operands);
    let (first, _) = first_word(text);
    let mut rest = text;
    if text.starts_with(['$', '%', '_']) || register_flag(first).is_some() {
        let equals = find_outer(text, |rest| rest[0] == b'=');
        let equals = equals.ok_or_else(|| {
            line.error(text, "expected `=` after the registers that the instruction defines")
        })?;
        for def in split_outer(&text[..equals], b',') {
            let operand =
                read_register(names, def, Flags::DEF).map_err(|error| error.at(line.locate(def)))?;
            inst.operands.push(operand.ok_or_else(|| line.error(def, "expected a register"))?);
        }
        rest = text[equals + 1..].trim_ascii_start();
    }
    rest = read_opcode(&mut inst, names, line, rest)?;

    let is_cfi = inst.opcode == "CFI_INSTRUCTION";
    while !rest.is_empty() {
        if let Some((operand, next)) = plain_operand(names, rest).filter(|_| !is_cfi) {
            inst.operands.push(operand);
            rest = next;
            continue;
        }
        let end = find_outer(rest, |rest| matches!(rest, [b',', ..] | [b':', b':', ..]));
        let (part, tail) = rest.split_at(end.unwrap_or(rest.len()));
        if !part.is_empty() || tail.starts_with(',') {
            read_argument(names, &mut inst, part.trim_ascii_end())
                .map_err(|error| error.at(line.locate(part)))?;
        }
        match tail.strip_prefix(',').map(str::trim_ascii_start) {
            Some(next) => rest = next,
            None => {
                inst.memory = tail.trim_start_matches(':').trim_ascii_start().into();
                break;
            }
        }
    }
    let exact = inst.operands.drain(..).collect();
    names.operands = std::mem::replace(&mut inst.operands, exact);
    Ok(inst)
}

/// A shortcut for nearly all operands: a number or a physical register, spelled as llc prints it.
/// Gives the text from the next operand on.
fn plain_operand<'a>(names: &Names, mut text: &'a str) -> Option<(Operand, &'a str)> {
    let mut flags = Flags::empty();
    loop {
        let (word, rest) = text.split_at(word_length(text));
        let operand = match word.as_bytes().first()? {
            b'$' => Operand::reg(names.isa.regs.find(&word[1..])?, flags),
            b'0'..=b'9' | b'-' if flags.is_empty() => Operand::Imm(word.parse().ok()?),
            _ => {
                flags |= register_flag(word).filter(|flag| !flag.is_empty())?;
                text = rest.strip_prefix(' ')?;
                continue;
            }
        };
        return match rest.as_bytes() {
            [] => Some((operand, rest)),
            [b',', b' ', next, ..] if !next.is_ascii_whitespace() && *next != b':' => {
                Some((operand, &rest[2..]))
            }
            _ => None,
        };
    }
}

/// Reads what stands between two commas.
fn read_argument(names: &mut Names, inst: &mut Inst, text: &str) -> Result<()> {
    let (word, value) = first_word(text);
    if word == "debug-location" {
        inst.debug_location = value.into();
    } else if !value.is_empty() && ANNOTATIONS.contains(&word) {
        limits::require(inst.annotations.len(), MAX_PREFIX_BYTES, "bytes of annotations", None)?;
        let comma = if inst.annotations.is_empty() { "" } else { ", " };
        inst.annotations = [&inst.annotations, comma, text].concat().into();
    } else if inst.opcode == "CFI_INSTRUCTION" {
        inst.operands.push(Operand::text(text));
    } else if let Some(value) = asm_words(inst, text) {
        inst.operands.push(Operand::spelt(value.into(), text));
    } else {
        inst.operands.push(read_operand(names, text)?);
    }
    Ok(())
}

/// The immediate of an `INLINEASM` that `text` spells as words, less a group's size.
fn asm_words(inst: &Inst, text: &str) -> Option<u32> {
    match inst.operands.len() {
        _ if !inst.is_inline_asm() || text.is_empty() => None,
        1 => inline_asm::properties(text),
        _ => inline_asm::group(text, 0),
    }
}

fn read_opcode<'a>(inst: &mut Inst, names: &Names, line: Line<'_>, mut text: &'a str) -> Result<&'a str> {
    loop {
        let (word, rest) = text.split_at(name_length(text));
        let rest = rest.trim_ascii_start();
        match word {
            "frame-setup" => inst.stage = Stage::Setup,
            "frame-destroy" => inst.stage = Stage::Destroy,
            _ if is_opcode(word) => {
                inst.opcode = names.isa.machine.opcode(word);
                inst.traits = inst.opcode.traits();
                return Ok(rest);
            }
            _ if MODIFIERS.contains(&word) => {
                limits::require(inst.modifiers.len(), MAX_PREFIX_BYTES, "bytes of flags", inst.location)?;
                inst.modifiers = [&inst.modifiers, word, " "].concat().into()
            }
            _ if text.is_empty() => return Err(line.error(text, "expected an opcode")),
            _ if word.starts_with(|c: char| c.is_ascii_lowercase()) && is_opcode(first_word(rest).0) => {
                let what = format_args!("the instruction flag `{word}`");
                return Err(Error::unsupported(what).at(line.locate(text)));
            }
            _ => return Err(line.error(text, format!("expected an opcode, found `{}`", first_word(text).0))),
        }
        text = rest;
    }
}

/// Every opcode has a capital, but for one of ARM's with `__` in it.
fn is_opcode(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && (word.bytes().any(|byte| byte.is_ascii_uppercase()) || word.contains("__"))
}

fn register_flag(word: &str) -> Option<Flags> {
    Some(match word {
        "implicit" => Flags::IMPLICIT,
        "implicit-def" => Flags::IMPLICIT | Flags::DEF,
        "def" => Flags::DEF,
        "dead" => Flags::DEAD,
        "killed" => Flags::KILL,
        "undef" => Flags::UNDEF,
        "internal" => Flags::INTERNAL,
        "early-clobber" => Flags::EARLY_CLOBBER,
        "renamable" => Flags::RENAMABLE,
        "debug-use" => Flags::empty(),
        _ => return None,
    })
}

fn read_operand(names: &mut Names, text: &str) -> Result<Operand> {
    if let Ok(value) = text.parse() {
        return Ok(Operand::Imm(value));
    }
    if text.starts_with("%stack.") || text.starts_with("%fixed-stack.") {
        return names.object(alone(text)?).map(Operand::Frame);
    }
    if text.starts_with("%bb.") {
        return names.block(alone(text)?).map(Operand::Block);
    }
    if text.starts_with("<regmask") {
        let mask = names.isa.machine.dumped_mask(text).and_then(|name| names.isa.regs.find_mask(name));
        let lenient = names.isa.is_lenient.then(|| mask.map_or_else(|| Operand::text(text), Operand::Mask));
        return lenient.ok_or_else(|| Error::unsupported("this register mask"));
    }
    let is_table = |table| text.strip_prefix('%').is_some_and(|rest| rest.starts_with(table));
    if text.starts_with(['@', '&', '!', '<'])
        || ["const.", "jump-table.", "subreg.", "ir.", "ir-block."].into_iter().any(is_table)
    {
        return Ok(Operand::text(without_needless_quotes(text)));
    }
    if let Some(operand) = read_register(names, text, Flags::empty())? {
        return Ok(operand);
    }
    let (word, rest) = first_word(text);
    let keyword = word.split('(').next().unwrap_or(word);
    match integer(word) {
        Some(value) if rest.starts_with("/*") && rest.ends_with("*/") => Ok(Operand::spelt(value, text)),
        Some(value) => alone(text).map(|_| Operand::Imm(value)),
        None if KEYWORDS.contains(&keyword)
            || word.strip_prefix(['i', 's', 'p']).and_then(leading_number).is_some() =>
        {
            Ok(Operand::text(text))
        }
        None if names.isa.is_lenient && !text.is_empty() && names.isa.regs.find_mask(text).is_none() => {
            Ok(Operand::text(text))
        }
        None => names.isa.regs.find_mask(text).map(Operand::Mask).ok_or_else(|| match text {
            "" => Error::bad_input("expected an operand"),
            _ if text.starts_with("csr_") || keyword == "CustomRegMask" => {
                Error::unsupported(format_args!("the register mask `{keyword}`"))
            }
            _ => Error::bad_input(format!("expected an operand, found `{text}`")),
        }),
    }
}

/// llc prints `&"nop"` as `&nop`, and likewise a global.
fn without_needless_quotes(text: &str) -> smol_str::SmolStr {
    let is_plain = |name: &str| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
    };
    match text.splitn(3, '"').collect::<Vec<_>>()[..] {
        [sigil @ ("&" | "@"), name, rest] if is_plain(name) => {
            smol_str::format_smolstr!("{sigil}{name}{rest}")
        }
        _ => text.into(),
    }
}

/// Refuses a second word where one operand should have ended.
fn alone(text: &str) -> Result<&str> {
    match first_word(text) {
        (_, rest) if rest.is_empty() || text.ends_with('"') => Ok(text),
        (word, _) => Err(Error::bad_input(format!("expected `,` after `{word}`"))),
    }
}

/// None if `text` is some other kind of operand.
fn read_register(names: &mut Names, mut text: &str, mut flags: Flags) -> Result<Option<Operand>> {
    let whole = text;
    while !text.starts_with('$')
        && let (word, rest) = first_word(text)
        && let Some(flag) = register_flag(word)
    {
        flags |= flag;
        text = rest;
    }
    if !text.starts_with(['$', '%']) && text != "_" {
        let expected = || Error::bad_input(format!("expected a register after the flags in `{whole}`"));
        return if text.len() == whole.len() { Ok(None) } else { Err(expected()) };
    }
    if let Some(reg) = text.strip_prefix('$').and_then(|name| names.isa.regs.find(name)) {
        return Ok(Some(Operand::reg(reg, flags)));
    }
    let (name, suffix) = text.split_once('(').unwrap_or((text, ""));
    let name = alone(name.trim_ascii_end())?;
    let tied_def =
        suffix.strip_prefix("tied-def ").and_then(leading_number).and_then(|(at, _)| at.try_into().ok());
    let reg = match name.strip_prefix('%') {
        None if name == "$noreg" || name == "_" => Register::None,
        None if names.is_opaque(name) => {
            let is_plain_result =
                flags.contains(Flags::DEF) && !flags.contains(Flags::IMPLICIT) && !whole.starts_with("def ");
            return Ok(Some(Operand::text(smol_str::format_smolstr!(
                "{}{whole}",
                if is_plain_result { "def " } else { "" }
            ))));
        }
        None => Register::Physical(names.physical(name)?),
        Some(name) => {
            let (name, class) = name.split_once(':').unwrap_or((name, ""));
            if name.contains('.') {
                return Err(Error::unsupported("sub-registers of virtual registers"));
            }
            Register::Virtual(names.virtual_reg(name, class)?)
        }
    };
    Ok(Some(Operand::Reg(RegOperand { reg, flags, tied_def })))
}
