//! The register grid, and the answer to "why not this one?".

use std::collections::BTreeSet;

use regscope_engine::trace::{Bank, RegId, Verdict};
use regscope_engine::{Options, explain};
use yew::prelude::*;

use super::{Send, prose, sending};
use crate::model::grid::{Grid, Group, Status};
use crate::model::scene::Scene;
use crate::model::session::Action;

#[derive(Properties, PartialEq)]
pub(super) struct RegistersProps {
    pub(super) scene: Scene,
    pub(super) options: Options,
    pub(super) send: Send,
}

#[component]
pub(super) fn Registers(RegistersProps { scene, options, send }: &RegistersProps) -> Html {
    // Each unfolded group, by its first register's name.
    let unfolded = use_state(BTreeSet::<String>::new);
    let (trace, grid) = (scene.trace(), Grid::new(scene));
    let group = |bank: &Bank, group: &Group| {
        let cells = &bank.cells[group.cells.clone()];
        let key = trace[cells[0].0].name.to_string();
        if !group.folds || unfolded.contains(&key) {
            return cells.iter().map(|(reg, label)| cell(scene, &grid, *reg, label, send)).collect();
        }
        let (status, summary) = grid.summary(cells.iter().map(|(reg, _)| *reg));
        let unfolded = unfolded.clone();
        let onclick = move |_| unfolded.set(unfolded.iter().cloned().chain([key.clone()]).collect());
        html! {
            <button class="cell folded" data-status={status.map(Status::label)} title="Show each register" {onclick}>
                <b>{ format!("{}–{}", cells[0].1, cells[cells.len() - 1].1) }</b>{ " " }{ summary }
            </button>
        }
    };
    let legend = [Status::Free, Status::Live, Status::Pristine, Status::OnLoan, Status::Reserved];
    html! {
        <section class="pane registers" aria-label="Registers">
            <header>
                <h2>{ "Registers" }</h2>
                <ul class="legend">
                    for status in legend { <li data-status={status.label()}><i>{ status.glyph() }</i>{ status.label() }</li> }
                    <li data-status="chosen"><i>{ "★" }</i>{ "chosen" }</li>
                </ul>
            </header>
            <div class="scroller">
                for (bank, groups) in trace.banks.iter().zip(&scene.run.groups) {
                    <div class="bank" role="group" aria-label={bank.name.to_string()}>
                        <h3>{ bank.name.as_str() }</h3>
                        <div class={classes!("cells", bank.cells.iter().any(|(_, label)| label.len() > 4).then_some("wide"), (bank.columns == 4).then_some("fours"))}>
                            { for groups.iter().map(|each| group(bank, each)) }
                        </div>
                    </div>
                }
            </div>
            { why(scene, options, send) }
        </section>
    }
}

fn cell(scene: &Scene, grid: &Grid<'_>, reg: RegId, label: &str, send: &Send) -> Html {
    let (trace, cell) = (scene.trace(), grid.cell(reg));
    let name = trace[reg].name.to_string();
    let verdict = cell.verdict.map(Verdict::label);
    let struck = match cell.verdict {
        Some(Verdict::Operand { .. } | Verdict::UsedInRange { .. } | Verdict::AlreadyScavenged { .. }) => {
            true
        }
        Some(Verdict::Reserved) => cell.status != Status::Reserved,
        _ => false,
    };
    let change = cell.change.map(|gained| if gained { "just became live" } else { "just died" });
    let notes =
        [Some(cell.status.label()), change, verdict.filter(|verdict| *verdict != cell.status.label())];
    let description = format!("{name}: {}", notes.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let selected = scene.selected.is_some_and(|selected| trace.overlap(selected, reg));
    let bracket = cell.bracket.map(|bracket| html! {
        <span class={classes!("bracket", bracket.opens.then_some("opens"), bracket.closes.then_some("closes"))} title={trace[bracket.tuple].name.to_string()} />
    });
    html! {
        <button class={classes!("cell", struck.then_some("struck"), cell.taken.then_some("taken"))}
            data-reg={name} data-status={cell.status.label()} data-verdict={verdict}
            aria-label={description.clone()} title={description} aria-pressed={selected.to_string()}
            onclick={sending(send, move || Action::Select(reg))}>
            <span class="label">{ label }</span>
            <i>{ if cell.taken { "★" } else { cell.status.glyph() } }</i>
            if let Some(gained) = cell.change { <em class={if gained { "gained" } else { "lost" }}>{ if gained { "+" } else { "−" } }</em> }
            { bracket }
        </button>
    }
}

fn why(scene: &Scene, options: &Options, send: &Send) -> Html {
    let Some(reg) = scene.selected else {
        return html! { <p class="why note">{ "Why not this one? Click any register to ask." }</p> };
    };
    let trace = scene.trace();
    let reason = explain::why(trace, scene.step, reg);
    let name = trace[reg].name.to_string();
    let ours = options.what_if.reserve.contains(&name);
    let mut toggled = options.clone();
    toggled.what_if.reserve.retain(|other| *other != name);
    toggled.what_if.reserve.extend((!ours).then_some(name));
    html! {
        <p class="why" role="status">
            { prose(&reason.text) }
            if let Some(line) = reason.line.filter(|&line| trace[line].exists_at(scene.step)) {
                <button class="link" onclick={sending(send, move || Action::Reveal(line))}>{ "Show the instruction" }</button>
            }
            if ours || trace[reg].reserved.is_none() {
                <button class="link" onclick={sending(send, move || Action::Configure(toggled.clone()))}>{ if ours { "Stop reserving it" } else { "What if it were reserved?" } }</button>
            }
        </p>
    }
}
