//! The code pane: the listing with its cursor and lanes. Only the rows in view are drawn.

use std::collections::BTreeSet;
use std::ops::Range;

use regscope_engine::trace::{InstId, RegId, Row, Stretch};
use regscope_engine::{Direction, explain};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::{PaneProps, code_line};
use crate::model::scene::{LANES, Scene};

/// The rows drawn around the first visible one: more than a tall screen shows.
const ABOVE: usize = 40;
const BELOW: usize = 120;
/// Scrolling redraws once per this many rows.
const STRIDE: usize = 20;

#[component]
pub(super) fn Code(PaneProps { scene, send }: &PaneProps) -> Html {
    let (scroller, sheet) = (use_node_ref(), use_node_ref());
    let top_row = use_state_eq(|| 0usize);
    let unfolded = use_state(BTreeSet::<InstId>::new);
    let trace = scene.trace();
    let rows: Vec<Row> = trace.listing(scene.step).collect();
    let row_of = |row: Row| rows.iter().position(|other| *other == row);
    let cursor = scene.now().cursor.and_then(|cursor| {
        Some((row_of(cursor.below.map_or(Row::Block(cursor.block), Row::Line))? + 1, cursor.direction))
    });
    let focus = scene
        .revealed
        .or(scene.now().line)
        .and_then(|line| row_of(Row::Line(line)))
        .or(cursor.map(|(gap, _)| gap));

    let row_height = {
        let (sheet, count) = (sheet.clone(), rows.len());
        move || {
            sheet.cast::<HtmlElement>().map_or(1.0, |sheet| f64::from(sheet.offset_height()) / count as f64)
        }
    };
    use_effect_with((scene.clone(), focus), {
        let (scroller, row_height) = (scroller.clone(), row_height.clone());
        move |(_, focus)| {
            scroller
                .cast::<HtmlElement>()
                .zip(*focus)
                .into_iter()
                .for_each(|(scroller, row)| keep_in_view(&scroller, row, row_height()))
        }
    });
    let onscroll = {
        let top_row = top_row.clone();
        move |event: Event| {
            top_row.set(
                (f64::from(event.target_unchecked_into::<HtmlElement>().scroll_top()) / row_height())
                    as usize
                    / STRIDE
                    * STRIDE,
            )
        }
    };
    let toggle_fold = {
        let unfolded = unfolded.clone();
        Callback::from(move |line| {
            unfolded.set(unfolded.symmetric_difference(&BTreeSet::from([line])).copied().collect())
        })
    };

    let top = (*top_row).min(rows.len());
    let window = top.saturating_sub(ABOVE)..rows.len().min(top + BELOW);
    let regs = scene.lanes();
    let blocks = whole_blocks(&rows, &window);
    let lanes: Vec<Vec<Stretch>> =
        regs.iter().map(|&reg| trace.lane(scene.step, reg, &rows[blocks.clone()])).collect();
    let searched = scene.request().and_then(|(_, request)| {
        Some(row_of(Row::Line(request.range.0))?..=row_of(Row::Line(request.range.1))?)
    });
    let draw = |at: usize| {
        let cells = (0..LANES)
            .map(|lane| lane_cell(scene, regs.get(lane).map(|&reg| (reg, lanes[lane][at - blocks.start]))));
        let cells = html! { <span class="lanes" aria-hidden="true">{ for cells }</span> };
        match rows[at] {
            Row::Block(block) => {
                html! { <div class="line block">{ cells }<span class="mark" /><span class="text">{ format!("{}:", trace[block].label) }</span></div> }
            }
            Row::Line(id) => {
                let look = code_line::Look {
                    searched: searched.as_ref().is_some_and(|range| range.contains(&at)),
                    unfolded: unfolded.contains(&id),
                };
                code_line::row(scene, id, look, cells, send, &toggle_fold)
            }
        }
    };
    html! {
        <section class="pane code" aria-label="Code">
            <header>
                <h2>{ "Code" }</h2>
                <span class={classes!("provenance", trace.releases.is_none().then_some("what-if"))}>{ explain::provenance(trace) }</span>
            </header>
            <div class="scroller" tabindex="0" ref={scroller} {onscroll}>
                <div class="lane-names" aria-hidden="true">
                    for lane in 0..LANES { <span title={regs.get(lane).map(|&reg| trace[reg].name.to_string())}>{ regs.get(lane).map(|&reg| lane_name(&trace[reg].name)) }</span> }
                    <small>{ if regs.is_empty() { "" } else { "← live ranges" } }</small>
                </div>
                <div class="sheet" ref={sheet} style={format!("--rows: {}; --skipped: {}", rows.len(), window.start)}>
                    { for window.clone().map(draw) }
                    if let Some((gap, direction)) = cursor {
                        <div class="cursor" data-direction={direction.to_string()} style={format!("--gap: {gap}")}>
                            <span role="img" aria-label={format!("cursor, walking {direction}")}>{ if direction == Direction::Backward { "▲" } else { "▼" } }</span>
                        </div>
                    }
                </div>
            </div>
        </section>
    }
}

/// Widens a window to block boundaries, where liveness is known.
fn whole_blocks(rows: &[Row], window: &Range<usize>) -> Range<usize> {
    let is_header = |row: &Row| matches!(row, Row::Block(_));
    let start = rows[..rows.len().min(window.start + 1)].iter().rposition(is_header).unwrap_or(0);
    start..rows[window.end..].iter().position(is_header).map_or(rows.len(), |ahead| window.end + ahead)
}

/// Scrolls only if the row is near an edge or beyond it, so that stepping rarely moves the code.
fn keep_in_view(scroller: &HtmlElement, row: usize, row_height: f64) {
    let (top, height, y) =
        (f64::from(scroller.scroll_top()), f64::from(scroller.client_height()), row as f64 * row_height);
    if y < top + row_height || y > top + height - 3.5 * row_height {
        scroller.set_scroll_top((y - height / 2.0 + row_height) as i32);
    }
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
    ];
    let classes: Classes = flags.into_iter().filter_map(|(on, class)| on.then_some(class)).collect();
    html! { <span class={classes!("lane", classes)}><i /></span> }
}
