//! The help dialog.

use yew::prelude::*;

use super::controls::Modal;
use super::{UseLayout, arranging, prose};
use crate::model::glossary::GLOSSARY;

const INTRODUCTION: &str = "Late in code generation, LLVM replaces each `%stack.N` with a real address. A far address needs a \
    temporary register, but allocation is over, so the register scavenger finds a free one or spills one to an emergency slot. \
    This page replays that, one decision at a time.";

const KEYS: [(&str, &str); 6] = [
    ("← →", "Previous or next step"),
    ("Shift + ← →", "Previous or next decision"),
    ("Home, End", "First or last step"),
    ("Space", "Play or pause"),
    ("↑ ↓", "Previous or next register in the grid, or word in the code"),
    ("?", "This help"),
];

const MARKS: [(&str, &str); 7] = [
    (
        "▲ ▼",
        "The cursor, and the way that it walks. It sits between instructions, because liveness belongs to the gaps.",
    ),
    ("┃ ● ○", "A lane beside the code: where a register is live, where it is written, and where it is read."),
    ("+ −", "A register that just became live, or just died."),
    ("◐", "Pristine: callee-saved and not saved here, so it holds the caller's value throughout."),
    ("◆", "Scavenged: on loan to a request, with its own value in an emergency slot if it had one."),
    ("╱", "Struck out of the open request. Click it for the reason."),
    ("⎵", "A tuple: one register made of the cells above the bracket."),
];

pub(super) fn dialog(layout: &UseLayout, has_tour: bool, close: Callback<()>) -> Html {
    let table = |rows: &[(&'static str, &'static str)]| {
        html! {
            <dl class="help">for (term, meaning) in rows { <div><dt><kbd>{ *term }</kbd></dt><dd>{ prose(meaning) }</dd></div> }</dl>
        }
    };
    html! {
        <Modal title="How to read this page" {close}>
            <p>{ prose(INTRODUCTION) }</p>
            <p>{ prose("To see your own code, run `llc -stop-before=prologepilog file.ll -o file.mir` and paste the file under Edit MIR. From LLVM 23 on, the pass is named `prolog-epilog`.") }</p>
            if has_tour { <p><button onclick={arranging(layout, |layout| (layout.tour, layout.dialog) = (Some(0), None))}>{ "Take the tour" }</button></p> }
            <h3>{ "Marks" }</h3>
            { table(&MARKS) }
            <h3>{ "Keys" }</h3>
            { table(&KEYS) }
            <h3>{ "Terms" }</h3>
            { table(GLOSSARY) }
        </Modal>
    }
}
