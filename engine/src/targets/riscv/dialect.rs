//! What RISC-V dumps show and omit.

use crate::error::Result;
use crate::input::dialect::{Dialect, DumpedMask, FramePointer};
use crate::input::{Basis, Draft};
use crate::mir::keys::Keys;
use crate::mir::yaml::Node;

pub(super) const DIALECT: Dialect = Dialect {
    serves: |architecture| matches!(architecture, "riscv32" | "riscv64"),
    presets: &[("riscv32", ""), ("riscv64", "")],
    machine: "riscv",
    flags: "-riscv-v-vector-bits-min -riscv-v-vector-bits-max",
    info_keys: &[Keys { parents: "machineFunctionInfo", names: "varArgsFrameIndex varArgsSaveSize" }],
    processor_in: |_| None,
    earlier: None,
    marks: "riscv-* $f*_f $f1*_d $frm $vtype PseudoBRIND PseudoMovAddr PseudoLLA ADDIW SLLI SRLI LUI",
    hints: "$x* PseudoRET",
    triples: |draft| {
        let is_long = draft.all_words.find("LD SD LWU ADDIW ADDW SUBW SLLIW SRLIW SRAIW MULW");
        // Pointers are loaded whole, and the short-word instructions would show a 64-bit target.
        let is_short = draft.all_words.find("LW SW").filter(|_| draft.all_words.len() > 100);
        match is_long {
            Some(_) => (&["riscv64"], is_long),
            None if draft.all_words.has("LW SW") => (&["riscv32", "riscv64"], is_short),
            None => (&["riscv64", "riscv32"], None),
        }
    },
    subtarget,
    frame_pointer: |_| FramePointer { register: "$x8", next: "$x9", usual: "none" },
    complete,
    masks: &[
        DumpedMask { name: "csr_ilp32d_lp64d", size: 85, shows: "$x8 $f8_d" },
        DumpedMask { name: "csr_ilp32f_lp64f", size: 73, shows: "$x8 $f8_f" },
        DumpedMask { name: "csr_ilp32_lp64", size: 49, shows: "$x8 $x18" },
        DumpedMask { name: "csr_ilp32e_lp64e", size: 14, shows: "$x8 $x8_x9" },
    ],
};

/// Each feature that changes frame code, with the words that only it brings.
const EXTENSIONS: &[(&str, &str)] =
    &[("+f", "$f*_f"), ("+d", "$f*_d"), ("+zba", "SH1ADD SH2ADD SH3ADD ADD_UW"), ("+v", "$vtype $vl")];

const HANDLER_RETURNS: &[(&str, &str)] = &[("MRET", "machine"), ("SRET", "supervisor"), ("MNRET", "rnmi")];

fn subtarget(draft: &mut Draft<'_>) -> Result<()> {
    if draft.sheet.value("cpu").is_some() {
        return Ok(());
    }
    // The registers that calls keep show the floating-point ABI, which needs its extension.
    let is_kept = |feature: &str| {
        ["+f", "+d"].contains(&feature) && draft.body.contains(&format!(" $f8_{} ", &feature[1..]))
    };
    let shown = EXTENSIONS
        .iter()
        .filter(|(feature, words)| draft.all_words.has(words) || is_kept(feature))
        .map(|(feature, _)| *feature);
    let is_embedded = draft.body.contains(" $x9_w $x8_x9>") && !draft.all_words.has("$x16 $x17 $x18 $x28");
    let base =
        ["+m"].into_iter().chain(shown).chain(is_embedded.then_some("+e")).collect::<Vec<_>>().join(",");
    let choices = [",+c", "", ",+c,+zba", ",+c,+v", ",+c,+zcmp", ",+c,+save-restore", ",+c,+e"]
        .map(|more| format!("{base}{more}"));
    let why = "The extensions that the code uses, and compressed instructions, which change how SP is moved and do not show in a dump.";
    draft.sheet.guess("features", &choices[0], &choices.each_ref().map(String::as_str), why);
    Ok(())
}

fn complete(draft: &mut Draft<'_>) -> Result<()> {
    let is_64_bit = draft.sheet.value("triple").is_some_and(|triple| triple.starts_with("riscv64"));
    let abis =
        if is_64_bit { ["lp64d", "lp64f", "lp64", "lp64e"] } else { ["ilp32d", "ilp32f", "ilp32", "ilp32e"] };
    let masked = DIALECT.masks.iter().position(|mask| draft.masks.contains(&mask.name));
    let abi = match (&draft.command.abi, masked) {
        (Some(abi), _) => draft.sheet.infer("abi", abi, &abis, "The command line in the text gives it."),
        (None, Some(at)) => draft.sheet.infer("abi", abis[at], &abis, "The registers that its calls keep show the ABI."),
        (None, None) => draft.sheet.guess("abi", abis[0], &abis, "The ABI says which floating-point registers are saved. One that the features cannot provide gives way to the default."),
    };
    draft.command.abi = Some(abi);

    if let Some((_, kind)) = HANDLER_RETURNS.iter().find(|(opcode, _)| draft.words.has(opcode)) {
        let kind =
            draft.sheet.infer("interrupt", kind, &[], "Only an interrupt handler returns in this way.");
        draft.attributes += &format!(" \"interrupt\"=\"{kind}\"");
    }

    // Only the unnamed arguments that came in registers lie below SP on entry.
    let below = draft.fixed_objects().map(|(offset, _)| -offset).fold(0, i64::max);
    if below > 0 {
        let why = "The bytes where unnamed register arguments are stored: the fixed objects below SP.";
        let size = draft.sheet.amount(Basis::Inferred, "varargs-size", below, &[], why)?;
        draft.set_target_info("varArgsSaveSize", Node::plain(size));
        draft.variadic = true;
    }
    Ok(())
}
