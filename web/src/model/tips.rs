//! What each word of an instruction means.

use regscope_engine::trace::{Role, Token};

use super::scene::{Part, Scene, Spot};

const FLAGS: [(&str, &str); 9] = [
    ("killed", "nothing reads this value again, so its register is free below"),
    ("dead", "the value that is written is never read"),
    ("undef", "the value does not matter, so the register need not be live"),
    ("implicit", "the instruction reads this register without naming it in assembly"),
    ("implicit-def", "the instruction writes this register without naming it in assembly"),
    ("def", "the instruction writes this register"),
    (
        "early-clobber",
        "it is written before the other operands are read, so it may share a register with none of them",
    ),
    ("internal", "the value comes from earlier in the same bundle"),
    ("debug-use", "only debug information names it"),
];

/// A sentence or two on the word that is pointed at.
pub(crate) fn on(scene: &Scene) -> Option<String> {
    let Spot::Token(line, part) = scene.pointed? else { return None };
    let (role, version) = (scene.trace()[line].role, scene.trace()[line].at(scene.step));
    Some(match part {
        Part::Opcode => {
            let notation = &scene.run.notation;
            let names = match notation.mnemonic_of(version) {
                Some(mnemonic) if scene.is_assembly => format!("`{mnemonic}` (`{}` in MIR)", version.opcode),
                Some(mnemonic) => format!("`{}` (`{mnemonic}` in assembly)", version.opcode),
                None => format!("`{}`", version.opcode),
            };
            format!(
                "{names}. {}{}",
                notation.words(version).unwrap_or("regscope has no words for this opcode."),
                reason(role)
            )
        }
        Part::Flags(at) => {
            let words = version.operands.get(at)?.flags.split(' ');
            let meanings = words.filter_map(|word| FLAGS.iter().find(|(flag, _)| *flag == word));
            meanings.map(|(flag, meaning)| format!("`{flag}`: {meaning}. ")).collect()
        }
        Part::Operand(at) => {
            let token = version.operands.get(at)?;
            let was = token.was.as_ref().map(|was| format!(" In the input it was `{}`.", scene.name_of(was)));
            operand(scene, token) + &was.unwrap_or_default()
        }
    })
}

fn reason(role: Role) -> &'static str {
    match role {
        Role::Address => " The pass added it, to work out an address.",
        Role::Spill => " The scavenger added it, to put a live value away.",
        Role::Restore => " The scavenger added it, to bring a spilled value back.",
        Role::Prologue => " It is part of the prologue, which sets the frame up.",
        Role::Epilogue => " It is part of the epilogue, which takes the frame down.",
        _ => "",
    }
}

fn operand(scene: &Scene, token: &Token) -> String {
    let (text, notation) = (token.text.as_str(), &scene.run.notation);
    if let Some(reg) = token.reg {
        let names = match notation.register(text).filter(|name| **name != text[1..]) {
            Some(name) if scene.is_assembly => format!("`{name}` (`{text}` in MIR)"),
            Some(name) => format!("`{text}` (`{name}` in assembly)"),
            None => format!("`{}`", scene.name_of(text)),
        };
        let reserved = scene.trace()[reg].reserved.as_ref().map(|why| format!(" It is reserved {why}."));
        return format!(
            "Register {names}{}.{}",
            notation.role(text).map(|role| format!(": {role}")).unwrap_or_default(),
            reserved.unwrap_or_default()
        );
    }
    if let Some(object) = scene.object_named(text).map(|at| &scene.trace().frame.objects[at]) {
        let variable = object.variables.first().map(|variable| format!(", which holds `{}`", variable.name));
        return format!(
            "`{text}` is a frame index: it stands for the address of {} bytes of the stack{}.",
            object.size,
            variable.unwrap_or_default()
        );
    }
    let meaning = match text.as_bytes() {
        b"$noreg" => "means that this operand has no register",
        [b'%', b'b', b'b', b'.', ..] => "is a block of this function",
        [b'%', ..] if !text.contains('.') => {
            "is a virtual register: a placeholder, until the scavenger finds a real one"
        }
        [b'@' | b'&', ..] => "is a name from outside the function, or a piece of text",
        _ if text.starts_with("csr_") || text.starts_with("CustomRegMask") => {
            "is the call's mask: the registers that it leaves unchanged"
        }
        _ if text.parse::<i64>().is_ok() => "is a constant in the instruction",
        _ => "is an operand that the pass leaves alone",
    };
    format!("`{text}` {meaning}.")
}
