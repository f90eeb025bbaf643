//! The Switches menu: one entry for each LLVM patch that can be taken back.

use regscope_engine::{Direction, Options, Pass, Switches, WhatIf};
use web_sys::{HtmlDetailsElement, HtmlInputElement};
use yew::prelude::*;

use super::toolbar::Picker;
use super::{Send, configuring};
use crate::model::session::Session;

struct Switch {
    name: &'static str,
    effect: &'static str,
    is_on: fn(&Switches) -> bool,
    set: fn(&mut Options, &Switches, bool),
}

fn direction(backward: bool) -> Option<Direction> {
    Some(if backward { Direction::Backward } else { Direction::Forward })
}

const SWITCHES: [Switch; 5] = [
    Switch {
        name: "Backward walk",
        effect: "Liveness comes from live-outs. Off, it comes from kill flags.",
        is_on: |now| now.walk == Direction::Backward,
        set: |options, now, on| (options.walk, options.scavenger) = (direction(on), Some(now.scavenger)),
    },
    Switch {
        name: "Backward scavenger",
        effect: "Takes the first register that is free over the range. Off, the one whose next use is furthest away.",
        is_on: |now| now.scavenger == Direction::Backward,
        set: |options, _, on| options.scavenger = direction(on),
    },
    Switch {
        name: "Exclude scavenged registers",
        effect: "The forward search skips a register that is on loan and still in use.",
        is_on: |now| now.exclude_scavenged,
        set: |options, _, on| options.exclude_scavenged = Some(on),
    },
    Switch {
        name: "Reserve super-registers",
        effect: "Reserving a register reserves every tuple that contains it.",
        is_on: |now| now.reserve_super_regs,
        set: |options, _, on| options.reserve_super_regs = Some(on),
    },
    Switch {
        name: "Carry fallback",
        effect: "Before gfx9, with no SGPR pair for a carry-out, the address is computed on the scalar unit.",
        is_on: |now| now.carry_fallback,
        set: |options, _, on| options.carry_fallback = Some(on),
    },
];

const PASSES: [Pass; 3] = [Pass::PrologEpilog, Pass::ScavengerTest, Pass::PostRaPseudos];

pub(super) fn menu(session: &Session, send: &Send) -> Html {
    let now = session.scene.as_ref().ok().map(|scene| scene.trace().switches);
    let entry = |switch: &'static Switch| {
        let now = now?;
        let onchange = configuring(session, send, move |options, event: Event| {
            (switch.set)(options, &now, event.target_unchecked_into::<HtmlInputElement>().checked())
        });
        Some(html! {
            <label class="switch">
                <input type="checkbox" checked={(switch.is_on)(&now)} {onchange} />
                <span><strong>{ switch.name }</strong><small>{ switch.effect }</small></span>
            </label>
        })
    };
    let choose_pass = configuring(session, send, |options, index: Option<usize>| {
        options.pass = index.map(|index| PASSES[index])
    });
    let reset = configuring(session, send, |options, _| {
        (options.walk, options.scavenger, options.pass) = (None, None, None);
        (options.exclude_scavenged, options.reserve_super_regs, options.carry_fallback) = (None, None, None);
        options.what_if = WhatIf::default();
    });
    let close = |event: MouseEvent| {
        let menu = event.target_unchecked_into::<web_sys::Element>().parent_element();
        menu.into_iter().for_each(|menu| {
            wasm_bindgen::JsCast::unchecked_into::<HtmlDetailsElement>(menu).set_open(false)
        });
    };
    html! {
        <details class="menu">
            <summary class="button">{ "Switches" }</summary>
            <div class="backdrop clear" onclick={close} />
            <div class="popover">
                <p>{ "Each is an LLVM patch. Turn one off to see why it was needed." }</p>
                { for SWITCHES.iter().filter_map(entry) }
                <div class="row">
                    <Picker label="Pass" chosen={PASSES.iter().position(|pass| Some(*pass) == session.options.pass)} onchoose={choose_pass}>
                        <option value="">{ "The file's pass" }</option>
                        for (index, pass) in PASSES.iter().enumerate() { <option value={index.to_string()}>{ pass.to_string() }</option> }
                    </Picker>
                    <button onclick={reset}>{ "Reset all" }</button>
                </div>
            </div>
        </details>
    }
}
