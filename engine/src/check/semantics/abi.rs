//! The calling convention of one function, from its machine's description and facts, its masks and its IR.

use smol_str::{SmolStr, format_smolstr};

use super::members;
use crate::input::Setup;
use crate::machine::semantics::Fact;
use crate::mir::{Function, Inst, Operand, Stage, Traits};
use crate::regs::{Reg, UnitSet};

/// Conventions that preserve what C does.
const LIKE_C: [&str; 6] = ["", "ccc", "fastcc", "tailcc", "swiftcc", "swifttailcc"];

#[derive(Default)]
pub(crate) struct Abi {
    /// The width of an address.
    pub(crate) bits: u32,
    pub(crate) sp: Option<Reg>,
    /// The registers that may serve as frame or base pointer.
    pub(crate) pointers: Vec<Reg>,
    /// What the input writes for those, until the pass has chosen them.
    pub(crate) placeholders: Vec<Reg>,
    /// It holds the return address.
    pub(crate) link: Option<Reg>,
    pub(super) zero: Vec<Reg>,
    /// Reserved registers that are set aside for inserted code.
    pub(crate) scratch: Vec<Reg>,
    pub(crate) shadow_stack: Option<Reg>,
    pub(crate) grows_up: bool,
    /// What SP is aligned to at a call.
    pub(crate) align: i64,
    /// Objects' offsets, and the CFA, count from so far above SP on entry.
    pub(crate) offsets_from: i64,
    /// The arguments on the stack lie so much lower than their offsets say.
    pub(crate) arguments_lower: i64,
    /// The bytes above SP that a caller lends to its callee.
    pub(crate) lent: i64,
    /// The first of those, which the callee leaves alone.
    pub(crate) chain: i64,
    /// The bytes below SP that nothing else writes.
    pub(crate) red_zone: i64,
    /// Whether, below objects of variable size, a call must make its own room for arguments.
    pub(crate) pushes_arguments: bool,
    /// The size of the guard page, if the function must touch each.
    pub(crate) guard: Option<i64>,
    /// The return instruction itself brings back SP and the caller's registers.
    pub(crate) return_restores: bool,
    /// The bytes that the return instruction takes off the stack, besides any return address.
    pub(crate) return_pops: i64,
    pub(crate) has_windows_unwinding: bool,
    /// The function pops its own arguments, by an amount that MIR does not have.
    pub(crate) pops_arguments: bool,
    /// `llc -run-pass` does not know that arguments from registers need room below the caller's.
    pub(crate) forgets_argument_area: bool,
    /// Some releases leave pushed bytes out of the objects' offsets.
    pub(crate) hides_pushes: bool,
    /// The registers that the caller relies on.
    pub(crate) preserved: Vec<Reg>,
    /// Every name for any part of those.
    pub(crate) kept: Vec<Reg>,
    /// What the C convention keeps.
    pub(crate) unwound: UnitSet,
    /// Why there may be more of them.
    pub(crate) doubt: Option<String>,
    /// SP counts in units of 2^`scale` bytes of each thread's stack.
    pub(crate) scale: u32,
    /// A register whose value SP includes and addresses do not.
    pub(crate) origin: Option<Reg>,
    /// The function has no caller: its stack starts at zero, and it preserves nothing.
    pub(crate) is_kernel: bool,
    pub(crate) lanes: Option<Lanes>,
}

/// Registers with a value for each thread, and the mask that says which threads run.
pub(crate) struct Lanes {
    pub(crate) mask: Reg,
    /// What people call the mask.
    pub(crate) name: &'static str,
    pub(crate) count: usize,
    pub(crate) units: UnitSet,
    /// Whether an opcode is how a prologue switches masks.
    pub(crate) is_prologue_switch: fn(&str) -> bool,
}

impl Abi {
    /// Of the facts of one name that apply, the last counts.
    pub(super) fn new<'a>(
        setup: &Setup<'_>,
        (before, after): (&Function, &Function),
        facts: impl Iterator<Item = &'a Fact>,
    ) -> Self {
        let (regs, machine, signature) = (after.regs(), after.isa.machine, &setup.signature);
        let (subtarget, words) = (machine.subtarget_for(&setup.triple), describe(setup, after));
        let facts: Vec<&Fact> =
            facts.filter(|fact| fact.conditions.iter().all(|each| holds(each, &words))).collect();
        let fact = |name| facts.iter().rfind(|fact| fact.name == name);
        let number = |name| fact(name).and_then(|fact| fact.words[0].parse::<i64>().ok());
        let listed = |name| {
            Vec::from_iter(
                fact(name).into_iter().flat_map(|fact| &fact.words).filter_map(|word| regs.find(word)),
            )
        };
        let named = |number| regs.find(&machine.register_name(number));
        let stated_align =
            setup.ir.module_flag("override-stack-alignment").and_then(|text| text.parse().ok());
        let page = signature.value("stack-probe-size").and_then(|text| text.parse().ok()).unwrap_or(4096);
        let mut abi = Self {
            bits: (8 * u32::from(subtarget.address_size)).clamp(8, 64),
            sp: listed("stack-pointer").pop().or(subtarget.stack_pointer.and_then(named)),
            pointers: listed("pointers"),
            placeholders: listed("placeholders"),
            link: listed("link").pop(),
            zero: listed("zero"),
            scratch: listed("scratch"),
            shadow_stack: listed("shadow-stack")
                .into_iter()
                .find(|&reg| is_pushed_to(after, reg, listed("link").pop())),
            grows_up: subtarget.grows_up,
            align: stated_align.or(number("align")).unwrap_or(subtarget.stack_align.into()).clamp(1, 1 << 16),
            offsets_from: number("offsets-from").unwrap_or(-subtarget.local_area),
            arguments_lower: number("arguments-lower").unwrap_or(0),
            lent: number("lent").unwrap_or(0),
            chain: number("chain").unwrap_or(0),
            red_zone: number("red-zone").unwrap_or(0),
            pushes_arguments: fact("calls-keep-room").is_none() && !subtarget.grows_up,
            guard: (signature.has("probe-stack") || fact("always-probes").is_some()).then_some(page),
            has_windows_unwinding: after.code.all_insts().any(|id| after.code[id].opcode.starts_with("SEH_")),
            return_pops: number("return-pops").unwrap_or(0),
            return_restores: fact("return-restores").is_some(),
            pops_arguments: matches!(signature.convention.as_str(), "tailcc" | "swifttailcc"),
            unwound: regs.units_of(subtarget.callee_saved.iter().filter_map(named)),
            ..Self::default()
        };
        let listed_saves = after.frame.saves.iter().map(|save| save.reg);
        let own_list = before.header.get("calleeSavedRegisters");
        let convention = signature.convention.as_str();
        let is_known = |fact: &&&Fact| {
            LIKE_C.contains(&convention)
                || fact
                    .conditions
                    .iter()
                    .any(|each| holds(each, &[convention.into()]) && !each.starts_with('!'))
        };
        abi.kept = match fact("preserved") {
            _ if !own_list.is_absent() => {
                let names = own_list.items().unwrap_or_default().iter();
                names.filter_map(|name| regs.find(name.text().trim_start_matches('$'))).collect()
            }
            Some(fact) if is_known(&fact) => abi.by_masks(before, &fact.words),
            None if LIKE_C.contains(&convention) || subtarget.grows_up => before.callee_saved.clone(),
            _ => {
                abi.doubt = Some(format!(
                    "the checker does not know what `{convention}` preserves, so it follows only the output's own saves"
                ));
                listed_saves.collect()
            }
        };
        abi.preserved = widest(after, &abi.kept, &before.callee_saved);
        abi.preserved.retain(|&reg| abi.link.is_none_or(|link| !regs.overlap(link, reg)));
        abi
    }

    /// `names` are the masks that may be the function's own, from the one that keeps least. A call with one settles it.
    fn by_masks(&mut self, func: &Function, names: &[SmolStr]) -> Vec<Reg> {
        let regs = func.regs();
        let masks: Vec<_> = names.iter().filter_map(|name| regs.find_mask(name)).collect();
        let used = func.code.all_insts().flat_map(|id| func.code[id].members()).flat_map(Inst::masks);
        let used = used.filter_map(|mask| masks.iter().position(|&known| known == mask)).min();
        let (Some(&own), Some(&most)) = (masks.get(used.unwrap_or(0)), masks.last()) else {
            return Vec::new();
        };
        let disputed = regs.mask(own).clobbered.without(&regs.mask(most).clobbered);
        if used.is_none() && func.named_units().iter().any(|unit| disputed.contains(unit)) {
            self.doubt = Some(format!(
                "nothing here says whether it must keep all that `{}` does",
                regs.mask(most).name
            ));
        }
        regs.all().filter(|&reg| !regs.clobbers(own, reg) && !regs.units(reg).is_empty()).collect()
    }
}

/// Whether the prologue's first use of a register is to step it, or to store the return address through it.
fn is_pushed_to(after: &Function, reg: Reg, link: Option<Reg>) -> bool {
    let names = |inst: &Inst, reg, is_def| {
        inst.physical_regs()
            .any(|(own, operand)| Some(own) == reg && operand.is_def() == is_def && !operand.is_implicit())
    };
    let mut prologue =
        after.code.all_insts().map(|id| &after.code[id]).filter(|inst| inst.stage == Stage::Setup);
    let first = prologue.find(|inst| inst.physical_regs().any(|(own, _)| own == reg));
    first.is_some_and(|inst| {
        names(inst, Some(reg), false) && (names(inst, Some(reg), true) || names(inst, link, false))
    })
}

/// Those of `kept` that are neither tuples nor part of another.
fn widest(func: &Function, kept: &[Reg], usual: &[Reg]) -> Vec<Reg> {
    let regs = func.regs();
    let mut sorted: Vec<Reg> = kept.iter().copied().filter(|&reg| members(regs, reg).len() == 1).collect();
    let is_drawn = |reg| regs.banks.iter().any(|bank| bank.cells.iter().any(|&(cell, _)| cell == reg));
    let is_saved = |reg| func.frame.saves.iter().any(|save| save.reg == reg);
    sorted.sort_by_cached_key(|&reg| {
        (!is_saved(reg), !usual.contains(&reg), !is_drawn(reg), std::cmp::Reverse(regs.units(reg).len()))
    });
    let mut covered = UnitSet::default();
    sorted.retain(|&reg| {
        let is_new = !covered.covers(regs.units(reg));
        covered.insert(regs.units(reg));
        is_new
    });
    sorted
}

/// The words by which a fact's conditions pick a function.
fn describe(setup: &Setup<'_>, after: &Function) -> Vec<SmolStr> {
    let mut words: Vec<SmolStr> = setup.triple.split('-').map(SmolStr::new).collect();
    let signature = &setup.signature;
    words.push(signature.convention.clone());
    words.extend(signature.has_swift_parameter.then(|| "swifterror".into()));
    for attribute in &signature.attributes {
        words.extend([attribute.name.clone(), format_smolstr!("{}={}", attribute.name, attribute.value)]);
    }
    words.extend(setup.abi().map(|abi| format_smolstr!("abi={abi}")));
    let is_on = |name: &SmolStr| {
        setup.features.iter().rfind(|feature| feature.1 == *name).is_some_and(|feature| feature.0)
    };
    words.extend(
        setup
            .features
            .iter()
            .filter(|(on, name)| *on && is_on(name))
            .map(|(_, name)| format_smolstr!("+{name}")),
    );
    words.extend(
        after.target_info().entries().iter().filter(|(_, value)| value.is_true()).map(|(key, _)| key.clone()),
    );
    // A dump has no IR, so a convention may show only in the first instruction or in a return.
    let code = &after.code;
    let exits = code.blocks().filter_map(|block| code.last(block)).filter(|&id| code[id].is(Traits::RETURN));
    for inst in code.insts(code.entry()).take(1).chain(exits).map(|id| &code[id]) {
        let number = inst
            .operands
            .first()
            .and_then(Operand::as_imm)
            .map(|number| format_smolstr!("{}={number}", inst.opcode));
        words.extend([inst.opcode.as_str().into()].into_iter().chain(number));
    }
    words.sort();
    words.dedup();
    words
}

/// A condition is `a`, `a*`, `a|b` or the denial of one, `!a`.
fn holds(condition: &str, words: &[SmolStr]) -> bool {
    let is_there = |wanted: &str| match wanted.strip_suffix('*') {
        Some(start) => words.iter().any(|word| word.starts_with(start)),
        None => words.iter().any(|word| word == wanted),
    };
    condition.trim_start_matches('!').split('|').any(is_there) != condition.starts_with('!')
}
