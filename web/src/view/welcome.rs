//! The first screen, for someone who has never been here.

use yew::prelude::*;

use super::{Look, UseLayout, arranging, prose};
use crate::client;
use crate::model::course::COURSE;
use crate::model::session::Action;
use crate::store::Store;

const PROBLEM: &str = "When a variable lies too far up the stack for a load or a store to reach, the compiler needs a spare \
    register to hold its address, and by then it has given them all away. regscope shows how LLVM finds or borrows \
    one, step by step, and checks that the code still does what it did.";

pub(super) fn screen(store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let explore = {
        let (store, tour) = (store.clone(), arranging(layout, |layout| layout.tour = Some(0)));
        move |_| {
            store.dispatch_all([
                Action::ShowAssembly(true),
                Action::example(0),
                Action::Go(crate::model::run::Move::First),
            ]);
            tour.emit(());
        }
    };
    let paste = arranging(layout, |layout| {
        client::warm_up();
        layout.editor = true;
    });
    let way = |title: &str, words: &str, onclick: Callback<MouseEvent>| html! { <button class="way" {onclick}><strong>{ title }</strong>{ " " }<span>{ words }</span></button> };
    html! {
        <div class="welcome">
            <h2>{ "What does a compiler do when it runs out of registers?" }</h2>
            <p>{ PROBLEM }</p>
            <div class="teaser" role="img" aria-label="A store with an offset that is too large becomes five instructions, which borrow a register and give it back.">
                <div><small>{ "It wants" }</small><code>{ "sd  a0, 3016(sp)" }</code><small class="misses">{ "✕ 3016 does not fit in 12 bits" }</small></div>
                <span>{ "→" }</span>
                <div>
                    <small>{ "It writes" }</small>
                    for (role, code, note) in [("spill", "sd  s0, 0(sp)", "put s0 away"), ("address", "lui s0, 1", "4096"), ("address", "add s0, sp, s0", "sp + 4096"), ("", "sd  a0, -1080(s0)", "sp + 3016"), ("spill", "ld  s0, 0(sp)", "bring s0 back")] {
                        <code data-role={role}>{ format!("{code:19}") }<i>{ format!("# {note}") }</i></code>
                    }
                </div>
            </div>
            <div class="ways">
                { way("Take the course", "Short lessons with questions. You need only a first course in assembly.", look.onlesson.reform(|_| COURSE[0].0)) }
                { way("Explore an example", "Step through the store above, after a tour of the page.", explore.into()) }
                { way("Paste your own", "MIR, a debug dump or a crash log from your compiler. It stays in your browser.", paste) }
            </div>
            <p class="note">{ prose("To capture your own: `clang -O2 -S -mllvm -stop-before=prologepilog file.c -o file.mir`. ") }<a href={format!("{}manual/index.html", look.site)}>{ "Read the manual" }</a></p>
        </div>
    }
}
