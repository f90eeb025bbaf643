//! Takes from a machine's table what one trace needs.

use std::collections::BTreeSet;

use super::form::Form;
use super::{Notation, matches};
use crate::machine::{Machine, Traits};
use crate::trace::Trace;

const COMMON: &str = include_str!("../../assembly/common.txt");
const TABLES: [(&str, &str); 6] = [
    ("aarch64", include_str!("../../assembly/aarch64.txt")),
    ("amdgpu", include_str!("../../assembly/amdgpu.txt")),
    ("arm", include_str!("../../assembly/arm.txt")),
    ("riscv", include_str!("../../assembly/riscv.txt")),
    ("systemz", include_str!("../../assembly/systemz.txt")),
    ("x86", include_str!("../../assembly/x86.txt")),
];

/// What a description's flags say of an opcode that no table has.
const BY_TRAITS: [(Traits, &str); 6] = [
    (Traits::CALL, "Calls a function."),
    (Traits::RETURN, "Returns to the caller."),
    (Traits::TERMINATOR, "Ends its block, and may jump."),
    (Traits::LOAD.union(Traits::STORE), "It may read and write memory."),
    (Traits::LOAD, "It may read memory."),
    (Traits::STORE, "It may write memory."),
];

impl Notation {
    /// `family` is the name of the machine's shipped description.
    pub(crate) fn new(trace: &Trace, machine: Machine, family: &str) -> Self {
        let opcodes: BTreeSet<&str> = trace
            .lines
            .iter()
            .flat_map(|line| &line.versions)
            .map(|version| version.opcode.as_str())
            .collect();
        let mnemonics = machine.mnemonics(|opcode| opcodes.contains(opcode));
        let table = TABLES.iter().find(|(name, _)| *name == family).map_or("", |(_, table)| table);
        let (mut notation, mut applies, mut series) = (Self::default(), true, "");
        for line in table.lines().chain(COMMON.lines()).filter(|line| !line.starts_with('#')) {
            let columns: Vec<&str> = line.split('|').map(str::trim).collect();
            match (columns[0].split_once(' '), &columns[1..]) {
                _ if line.starts_with('[') => applies = matches(line.trim_matches(['[', ']']), &trace.target),
                (Some(("is", patterns)), &[text]) => notation.words.push((patterns.into(), text.into())),
                (Some(("role", patterns)), &[text]) => notation.roles.push((patterns.into(), text.into())),
                (_, &[stems]) => series = stems,
                (_, &[when, text]) if applies => {
                    let parts = columns[0].split(' ').filter(|name| name.starts_with('.'));
                    for name in
                        parts.chain(opcodes.iter().copied().filter(|opcode| matches(columns[0], opcode)))
                    {
                        let text = named(text, name, mnemonics.get(name).copied());
                        notation.forms.extend(text.map(|text| Form {
                            name: name.into(),
                            when: when.into(),
                            text,
                        }));
                    }
                }
                _ => {}
            }
        }
        for (traits, text) in BY_TRAITS {
            let having: Vec<&str> = opcodes
                .iter()
                .copied()
                .filter(|opcode| machine.opcode(opcode).traits().contains(traits))
                .collect();
            notation.words.push((having.join(" "), text.into()));
        }
        let abi_names = machine.abi_names();
        for register in &trace.registers {
            let name = register.name.trim_start_matches('$');
            let own = abi_names.get(name).map(|name| name.to_string()).or_else(|| in_series(name, series));
            notation.names.push((register.name.to_string(), own.unwrap_or_else(|| name.into())));
        }
        notation.names.sort();
        notation
    }
}

/// `text`, with the opcode's name wherever it asks for that. None if it wants a mnemonic that is not described.
fn named(text: &str, opcode: &str, mnemonic: Option<&str>) -> Option<String> {
    let low = opcode.to_ascii_lowercase();
    let text =
        text.replace("<low>", &low).replace("<stem>", low.rsplit_once('_').map_or(&low, |(stem, _)| stem));
    if text.contains("<op>") { Some(text.replace("<op>", mnemonic?)) } else { Some(text) }
}

/// `vgpr4` is `v4`, and `vgpr4_vgpr5` is `v[4:5]`.
fn in_series(name: &str, series: &str) -> Option<String> {
    let (stem, letter) =
        series.split(' ').filter_map(|pair| pair.split_once('=')).find(|(stem, _)| name.starts_with(stem))?;
    let numbers: Vec<u16> =
        name.split('_').map(|part| part.strip_prefix(stem)?.parse().ok()).collect::<Option<_>>()?;
    Some(match numbers[..] {
        [first, .., last] => format!("{letter}[{first}:{last}]"),
        _ => format!("{letter}{}", numbers[0]),
    })
}
