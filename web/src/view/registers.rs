//! The register grid, and the answer to "why not this one?".

use regscope_engine::explain;
use regscope_engine::lesson::Ask;
use regscope_engine::trace::{Bank, RegId, Verdict};
use yew::prelude::*;

use super::controls::{self, link};
use super::prose::glossed;
use super::{configuring, keys, sending};
use crate::model::grid::{Grid, Status};
use crate::model::scene::{Scene, Spot};
use crate::model::session::Action;
use crate::store::Store;
use regscope_service::folds::Group;

#[derive(Properties, PartialEq)]
pub(super) struct RegistersProps {
    pub(super) scene: Scene,
    /// What a lesson makes of the selection.
    pub(super) feedback: Option<&'static str>,
    pub(super) readonly: bool,
    pub(super) store: Store,
}

#[component]
pub(super) fn Registers(RegistersProps { scene, feedback, readonly, store }: &RegistersProps) -> Html {
    // Each unfolded group, by its first register's name.
    let unfolded = use_state(Vec::<String>::new);
    let (trace, grid) = (scene.trace(), Grid::new(scene));
    let is_unfolded = |bank: &Bank, group: &Group| {
        !group.folds || unfolded.iter().any(|key| *key == trace[bank.cells[group.cells.start].0].name)
    };
    // Tab stops at one register, and the up and down keys lead to the others.
    let drawn = trace.banks.iter().zip(&scene.run.groups).flat_map(|(bank, groups)| {
        groups
            .iter()
            .filter(|group| is_unfolded(bank, group))
            .flat_map(|group| &bank.cells[group.cells.clone()])
    });
    let wanted = scene.selected.or(scene.register_in_question());
    let scroller = use_node_ref();
    use_effect_with((scroller.clone(), wanted, scene.run.clone()), |(scroller, ..)| _ = show_entry(scroller));
    let entry = drawn
        .map(|(reg, _)| *reg)
        .min_by_key(|&reg| !wanted.is_some_and(|wanted| trace.overlap(wanted, reg)));
    let label = |reg, own: &str| {
        if scene.is_assembly { scene.name(reg).trim_start_matches('%').into() } else { own.to_owned() }
    };
    let group = |bank: &Bank, group: &Group| {
        let cells = &bank.cells[group.cells.clone()];
        let key = trace[cells[0].0].name.to_string();
        if is_unfolded(bank, group) {
            return cells
                .iter()
                .map(|(reg, own)| cell(scene, &grid, (*reg, &label(*reg, own)), Some(*reg) == entry, store))
                .collect();
        }
        let (status, summary) = grid.summary(cells.iter().map(|(reg, _)| *reg));
        let unfolded = unfolded.clone();
        let onclick = move |_| unfolded.set(unfolded.iter().cloned().chain([key.clone()]).collect());
        html! {
            <button class="cell folded" data-status={status.map(Status::label)} title="Show each register" {onclick}>
                <b>{ format!("{}–{}", label(cells[0].0, &cells[0].1), label(cells[cells.len() - 1].0, &cells[cells.len() - 1].1)) }</b>{ " " }{ summary }
            </button>
        }
    };
    let legend = [Status::Free, Status::Live, Status::Pristine, Status::OnLoan, Status::Reserved];
    let legend = html! {
        <ul class="legend">
            for status in legend { <li data-status={status.label()}><i>{ status.glyph() }</i>{ glossed(status.label(), &mut Vec::new()) }</li> }
            <li data-status="chosen"><i>{ "★" }</i>{ "chosen" }</li>
        </ul>
    };
    let body = html! {
        <>
            <div class="scroller" ref={scroller} onmouseleave={sending(store, || Action::Point(None))} onkeydown={keys::among(".cell", ".cell")}>
                for (bank, groups) in trace.banks.iter().zip(&scene.run.groups) {
                    <div class="bank" role="group" aria-label={bank.name.to_string()}>
                        <h3>{ bank.name.as_str() }</h3>
                        <div class={classes!("cells", bank.cells.iter().any(|(reg, own)| label(*reg, own).len() > if scene.is_assembly { 4 } else { 3 }).then_some("wide"), (bank.columns == 4).then_some("fours"))}>
                            { for groups.iter().map(|each| group(bank, each)) }
                        </div>
                    </div>
                }
            </div>
            { why(scene, *feedback, *readonly, store) }
        </>
    };
    controls::pane("registers", "Registers".into(), legend, body)
}

/// Scrolls the grid, and nothing around it, to the register that the step is about.
fn show_entry(scroller: &NodeRef) -> Option<()> {
    let scroller = scroller.cast::<web_sys::Element>()?;
    let (cell, view) = (
        scroller.query_selector(".cell[tabindex='0']").ok()??.get_bounding_client_rect(),
        scroller.get_bounding_client_rect(),
    );
    let shift =
        (cell.bottom() + cell.height() / 4.0 - view.bottom()).max(0.0) + (cell.top() - view.top()).min(0.0);
    scroller.set_scroll_top(scroller.scroll_top() + shift as i32);
    Some(())
}

fn cell(scene: &Scene, grid: &Grid<'_>, (reg, label): (RegId, &str), is_entry: bool, store: &Store) -> Html {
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
    let description =
        format!("{}: {}", scene.name(reg), notes.into_iter().flatten().collect::<Vec<_>>().join(", "));
    let selected = if scene.asks(Ask::Live) {
        cell.status == Status::Live
    } else {
        scene.selected.is_some_and(|selected| trace.overlap(selected, reg))
    };
    let bracket = cell.bracket.map(|bracket| html! {
        <span class={classes!("bracket", bracket.opens.then_some("opens"), bracket.closes.then_some("closes"))} title={trace[bracket.tuple].name.to_string()} />
    });
    html! {
        <button class={classes!("cell", struck.then_some("struck"), cell.is_starred().then_some("taken"), scene.is_lit(reg).then_some("lit"), (label.len() > 3).then_some("long"))}
            tabindex={if is_entry { "0" } else { "-1" }} data-reg={name} data-status={cell.status.label()} data-verdict={verdict}
            aria-label={description.clone()} title={description} aria-pressed={selected.to_string()}
            onmouseenter={sending(store, move || Action::Point(Some(Spot::Register(reg))))} onclick={sending(store, move || Action::Select(reg))}>
            <span class="label">{ label }</span>
            <i>{ cell.glyph() }</i>
            if let Some(gained) = cell.change { <em class={if gained { "gained" } else { "lost" }}>{ if gained { "+" } else { "−" } }</em> }
            { bracket.unwrap_or_default() }
        </button>
    }
}

fn why(scene: &Scene, feedback: Option<&str>, readonly: bool, store: &Store) -> Html {
    if scene.asks(Ask::Live) {
        return html! { <p class="why note">{ "Click a register to mark it as live, and again to take that back." }</p> };
    }
    let Some(reg) = scene.selected else {
        return html! { <p class="why note">{ "Why not this one? Click any register to ask." }</p> };
    };
    let trace = scene.trace();
    let reason = explain::why(trace, scene.step, reg);
    let name = trace[reg].name.to_string();
    let ours = trace
        .what_if
        .reserve
        .iter()
        .position(|other| name.trim_start_matches('$') == other.trim_start_matches('$'));
    let toggle = configuring(store, move |options, _| match ours {
        Some(index) => drop(options.what_if.reserve.remove(index)),
        None => options.what_if.reserve.push(name.clone()),
    });
    html! {
        <p class="why" role="status">
            <b>{ feedback }</b>{ glossed(&scene.say(&reason.text), &mut Vec::new()) }
            if let Some(line) = reason.line.filter(|&line| trace[line].exists_at(scene.step)) {
                { link("Show the instruction", sending(store, move || Action::Reveal(line))) }
            }
            if !readonly && (ours.is_some() || trace[reg].reserved.is_none()) {
                { link(if ours.is_some() { "Stop reserving it" } else { "What if it were reserved?" }, toggle) }
            }
        </p>
    }
}
