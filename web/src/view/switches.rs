//! The Switches menu: one entry for each LLVM patch that can be taken back.

use regscope_engine::Pass;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::controls::{Picker, choice};
use super::{configuring, keys};
use crate::model::session::Session;
use crate::store::Store;
use regscope_service::switches::{self, SWITCHES, Switch};

const PASSES: [Pass; 3] = [Pass::PrologEpilog, Pass::ScavengerTest, Pass::PostRaPseudos];

pub(super) fn menu(session: &Session, store: &Store) -> Html {
    let now = session.scene.as_ref().ok().map(|scene| scene.trace().switches);
    let entry = |switch: &'static Switch| {
        let now = now?;
        let onchange = configuring(store, move |options, event: Event| {
            (switch.set)(options, &now, event.target_unchecked_into::<HtmlInputElement>().checked())
        });
        Some(html! {
            <label class="switch">
                <input type="checkbox" checked={(switch.is_on)(&now)} {onchange} />
                <span><strong>{ switch.name }</strong><small>{ switch.effect }</small></span>
            </label>
        })
    };
    let choose_pass =
        configuring(store, |options, index: Option<usize>| options.pass = index.map(|index| PASSES[index]));
    let reset = configuring(store, |options, _| {
        switches::reset(options);
        options.pass = None;
    });
    html! {
        <details class="menu">
            <summary class="button">{ "Switches" }</summary>
            <div class="backdrop" onclick={|event: MouseEvent| _ = keys::close_menus(&event)} />
            <div class="popover">
                if session.is_replay() {
                    <p>{ "Each is an LLVM patch. Turn one off to see why it was needed." }</p>
                    { for SWITCHES.iter().filter_map(entry) }
                } else {
                    <p>{ "Switches and what-ifs run the pass again in another way, which takes a replay. These steps are not one." }</p>
                }
                <div class="row">
                    <Picker label="Pass" chosen={PASSES.iter().position(|pass| Some(*pass) == session.options.pass)} onchoose={choose_pass}>
                        <option value="">{ "The file's pass" }</option>
                        { for PASSES.iter().enumerate().map(|(index, pass)| choice(index, &pass.to_string())) }
                    </Picker>
                    <button title="The walk keeps its direction" onclick={reset}>{ "Reset all" }</button>
                </div>
            </div>
        </details>
    }
}
