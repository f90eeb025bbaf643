//! Says what a text is when it is not the pass's input, and how to capture the input.

use super::Entry;
use super::log::Stage;
use crate::error::{Error, Location, Result};
use crate::mir::scan::lines;
use crate::mir::{Function, Traits};

const FROM_IR: &str = "`llc -stop-before=prologepilog input.ll -o input.mir`";
const FROM_C: &str = "`clang -O2 -S -mllvm -stop-before=prologepilog input.c -o input.mir`, with your own target and flags but without `-flto`";
const FROM_RUST: &str = "`rustc -O --crate-type=lib -C link-dead-code --emit=llvm-ir input.rs`, with your own `--target`, then `llc -stop-before=prologepilog input.ll -o input.mir`";
const FROM_CRASH: &str = "the failing command plus `-stop-before=prologepilog -o input.mir` for llc, or plus `-S -mllvm -stop-before=prologepilog -o input.mir` for clang. If it is an `-flto` link, add `-Wl,--save-temps` and give llc the `.precodegen.bc` file";
const NEW_NAME: &str = "From LLVM 23 on, the pass is named `prolog-epilog`";

/// Telling lines come early, and the rest of a huge text is not worth the wait.
const SAMPLE_BYTES: usize = 1 << 20;

struct Kind {
    name: &'static str,
    /// A line that gives it away starts with the first part and has the second.
    signs: &'static [(&'static str, &'static str)],
    capture: &'static str,
}

/// A crash log may quote any of the others, and IR has lines that look like C's.
const KINDS: &[Kind] = &[
    Kind { name: "LLVM bitcode", signs: &[("BC\u{fffd}", "")], capture: FROM_IR },
    Kind { name: "an object file", signs: &[("\u{7f}ELF", "")], capture: FROM_C },
    Kind {
        name: "a crash log with no machine code in it",
        signs: &[
            ("", "LLVM ERROR:"),
            ("Stack dump:", ""),
            ("PLEASE submit", ""),
            ("", "error in backend"),
            ("", "Assertion `"),
            ("", "Running pass '"),
        ],
        capture: FROM_CRASH,
    },
    Kind {
        name: "Rust's MIR, which is unrelated to LLVM's",
        signs: &[("bb0: {", ""), ("let mut _0:", ""), ("// MIR for", "")],
        capture: FROM_RUST,
    },
    Kind {
        name: "LLVM IR",
        signs: &[
            ("define ", "@"),
            ("declare ", "@"),
            ("target triple", ""),
            ("; ModuleID", ""),
            ("%", " = alloca "),
        ],
        capture: FROM_IR,
    },
    Kind {
        name: "Rust source",
        signs: &[("fn ", "("), ("pub fn ", "("), ("use ", "::"), ("#![", "]")],
        capture: FROM_RUST,
    },
    Kind {
        name: "C or C++ source",
        signs: &[
            ("#include", ""),
            ("#define", ""),
            ("return", ";"),
            ("void ", "("),
            ("int ", "("),
            ("static ", "("),
            ("__global__", "("),
        ],
        capture: FROM_C,
    },
    Kind {
        name: "assembly, which comes after the pass",
        signs: &[
            (".text", ""),
            (".globl", ""),
            (".cfi_", ""),
            (".section", ""),
            (".p2align", ""),
            (".LBB", ":"),
            ("", " sp, "),
            ("", "\tsp, "),
            ("", "(sp)"),
            ("", "[sp"),
            ("", "(%r"),
            ("s_", " "),
            ("ret", ""),
            ("push", "{"),
        ],
        capture: FROM_C,
    },
];

/// The error for a text with no machine function.
pub(super) fn identify(text: &str) -> Error {
    let sample = &text[..text.floor_char_boundary(SAMPLE_BYTES)];
    let filled: Vec<(u32, &str)> = (1..)
        .zip(lines(sample))
        .map(|(number, (_, line))| (number, line.trim()))
        .filter(|(_, line)| !line.is_empty())
        .take(20_000)
        .collect();
    let known = KINDS.iter().find_map(|kind| {
        let tells = |line: &str| {
            kind.signs.iter().any(|(start, part)| line.starts_with(start) && line.contains(part))
        };
        let (number, _) = filled.iter().find(|(_, line)| tells(line))?;
        Some((format!("this is {}. Capture the pass's input with {}", kind.name, kind.capture), *number))
    });
    let (message, line) = known.unwrap_or_else(|| {
        let message = "no machine function here: expected MIR with `name:` and `body: |`, a `# Machine code for function` dump, or machine instructions";
        (format!("{message}. Capture MIR with {FROM_IR}"), 1)
    });
    Error::bad_input(format!("{message}. {NEW_NAME}")).at(Location::line_start(line))
}

/// Refuses a function from before register allocation or from after the pass.
pub(crate) fn require_entering(entry: &Entry, func: &Function) -> Result<()> {
    if let Some(inst) = real_insts(func).find(|inst| inst.virtual_regs().next().is_some()) {
        return refuse(
            "before register allocation: it has a virtual register, and prologepilog runs after register allocation",
            inst.location,
        );
    }
    require_unfinished(entry, func)
}

fn real_insts(func: &Function) -> impl Iterator<Item = &crate::mir::Inst> {
    func.code.all_insts().map(|id| &func.code[id]).filter(|inst| !inst.is(Traits::DEBUG))
}

fn refuse(what: &str, at: Option<Location>) -> Result<()> {
    Err(Error::bad_input(format!(
        "this is MIR from {what}. Capture the pass's input with {FROM_IR}. {NEW_NAME}"
    ))
    .at(at))
}

pub(crate) fn require_unfinished(entry: &Entry, func: &Function) -> Result<()> {
    let insts = || real_insts(func);
    let is_finalised = match entry {
        Entry::Dump { dump, .. } => dump.stage == Stage::Finalised,
        _ => {
            // An earlier pass may save some registers, but leaves the call frames unmeasured.
            func.frame.max_call_frame.is_some() && func.frame.info.get("isCalleeSavedInfoValid").is_true()
                || func.frame.size > 0 && insts().any(|inst| inst.stage == crate::mir::Stage::Setup)
        }
    };
    if is_finalised && insts().all(|inst| inst.frame_operands().next().is_none()) {
        return refuse(
            "after prologepilog: its frame is laid out and no frame index is left",
            Some(Location::line_start(entry.line())),
        );
    }
    Ok(())
}
