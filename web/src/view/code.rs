//! The code pane: the listing with its cursor and lanes. Only the rows in view are drawn.

use regscope_engine::Direction;
use regscope_engine::lesson::Ask;
use regscope_engine::trace::{InstId, RegId, Row, Stretch};
use yew::prelude::*;

use super::scrolling::use_viewport;
use super::strip::{Findings, Strip};
use super::{code_line, controls, keys, prose, sending};
use crate::model::scene::{LANES, Scene};
use crate::model::session::Action;
use crate::model::tips;
use crate::store::Store;

#[derive(Properties, PartialEq)]
pub(super) struct CodeProps {
    pub(super) scene: Scene,
    pub(super) store: Store,
    /// What the run may be compared with.
    pub(super) provenance: Html,
    pub(super) checked: Findings,
}

#[component]
pub(super) fn Code(CodeProps { scene, store, provenance, checked }: &CodeProps) -> Html {
    let unfolded = use_state(Vec::<InstId>::new);
    let trace = scene.trace();
    let sheet = scene.run.listing.at(trace, scene.step);
    let row_of = |row: Row| sheet.position(row);
    let cursor = scene.now().cursor.and_then(|cursor| {
        Some((row_of(cursor.below.map_or(Row::Block(cursor.block), Row::Line))? + 1, cursor.direction))
    });
    let focus = scene
        .revealed
        .or(scene.posed.as_ref().and_then(|posed| posed.line))
        .or(scene.now().line)
        .and_then(|line| row_of(Row::Line(line)))
        .or(cursor.map(|(gap, _)| gap));
    let (viewport, window) =
        use_viewport(sheet.height(), focus, (scene.run.clone(), scene.step, scene.selected));
    let toggle_fold = {
        let unfolded = unfolded.clone();
        Callback::from(move |line| {
            let others = unfolded.iter().copied().filter(|&other| other != line);
            unfolded.set(others.chain((!unfolded.contains(&line)).then_some(line)).collect())
        })
    };

    let regs = scene.lanes();
    let lanes: Vec<Vec<Stretch>> = regs.iter().map(|&reg| sheet.lane(reg, window.clone())).collect();
    let searched = scene.request().and_then(|(_, request)| {
        Some(row_of(Row::Line(request.range.0))?..=row_of(Row::Line(request.range.1))?)
    });
    let draw = |(row, at): (Row, usize)| {
        let cells = (0..LANES)
            .map(|lane| lane_cell(scene, regs.get(lane).map(|&reg| (reg, lanes[lane][at - window.start]))));
        let cells = html! { <span class="lanes" aria-hidden="true">{ for cells }</span> };
        match row {
            Row::Block(block) => {
                html! { <div class="line block">{ cells }<span class="mark" /><span class="text">{ format!("{}:", trace[block].label) }</span></div> }
            }
            Row::Line(id) => {
                let look = code_line::Look {
                    searched: searched.as_ref().is_some_and(|range| range.contains(&at)),
                    unfolded: unfolded.contains(&id),
                };
                code_line::row(scene, id, look, cells, store, &toggle_fold)
            }
        }
    };
    let names = html! {
        <div class="lane-names" aria-hidden="true">
            for lane in 0..LANES { <span title={regs.get(lane).map(|&reg| trace[reg].name.to_string())}>{ regs.get(lane).map(|&reg| lane_name(&scene.name(reg))) }</span> }
            <small>{ if regs.is_empty() { "" } else { "← live ranges" } }</small>
        </div>
    };
    let blamed = scene
        .visible_blame()
        .and_then(|blame| Some((row_of(Row::Line(blame.writer?))?, row_of(Row::Line(blame.reader?))?)));
    let rows = html! {
        <>
            <>{ for sheet.rows(window.clone()).zip(window.clone()).map(draw) }</>
            if let Some((writer, reader)) = blamed.filter(|(writer, reader)| writer != reader) {
                <div class="blame" style={format!("--from: {}; --span: {}", writer.min(reader), writer.abs_diff(reader))} />
            }
            if let Some((gap, direction)) = cursor {
                <div class="cursor" data-direction={direction.to_string()} style={format!("--gap: {gap}")}>
                    <span role="img" aria-label={format!("cursor, walking {direction}")}>{ if direction == Direction::Backward { "▲" } else { "▼" } }</span>
                </div>
            }
        </>
    };
    let pressure = &scene.run.pressure;
    let place = scene.now().line.and_then(|line| pressure.row_of(line));
    let body = html! {
        <div class="beside" onkeydown={keys::among(".token", ".current .token")} onmouseleave={sending(store, || Action::Point(None))}>
            { viewport.draw(&window, names, rows) }
            if !pressure.rows.is_empty() && !scene.asks(Ask::Live) {
                <div class="strip" role="img" aria-label="Free registers over the whole function" style={format!("--rows: {}", pressure.rows.len())}>
                    <small>{ "free" }</small>
                    <div class="plot">
                        <Strip run={scene.run.clone()} checked={checked.clone()} store={store.clone()} />
                        if let Some(place) = place { <b style={format!("--at: {place}")} /> }
                    </div>
                </div>
            }
        </div>
    };
    let is_on = scene.is_assembly;
    let extras = html! {
        <>
            <button aria-pressed={is_on.to_string()} title="Show the code as an assembler has it, or as MIR" onclick={sending(store, move || Action::ShowAssembly(!is_on))}>{ "Assembly" }</button>
            { provenance.clone() }
        </>
    };
    let tip = tips::on(scene).filter(|tip| !tip.is_empty());
    let hint = html! { <span class="note">{ "Point at any word of the code, or tap it, to see what it means." }</span> };
    let tip = html! { <p class={classes!("meaning", tip.is_none().then_some("idle"))} aria-live="polite">{ tip.map_or(hint, |tip| prose(&tip)) }</p> };
    controls::pane("code", "Code".into(), extras, html! { <>{ body }{ tip }</> })
}

/// A tuple goes by its first register.
fn lane_name(name: &str) -> String {
    let name = name.trim_start_matches('$');
    name.split_once('_').filter(|_| name.len() > 6).map_or(name.into(), |(first, _)| format!("{first}…"))
}

fn lane_cell(scene: &Scene, lane: Option<(RegId, Stretch)>) -> Html {
    let Some((reg, stretch)) = lane else { return html! { <span class="lane" /> } };
    let borrowed = scene.state.loan_of(scene.trace(), reg).is_some() || scene.taken() == Some(reg);
    let flags = [
        (stretch.live_above, "above"),
        (stretch.live_below, "below"),
        (stretch.read, "read"),
        (stretch.written, "written"),
        (borrowed, "borrowed"),
        (scene.is_lit(reg), "lit"),
    ];
    let classes: Classes = flags.into_iter().filter_map(|(on, class)| on.then_some(class)).collect();
    html! { <span class={classes!("lane", classes)}><i /></span> }
}
