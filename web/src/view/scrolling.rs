//! Long lists, of which only the rows in view are drawn.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use gloo::events::EventListener;
use gloo::utils::window;
use web_sys::HtmlElement;
use yew::prelude::*;

/// Scrolling redraws once per this many rows, and as many are drawn beyond each edge.
const STRIDE: usize = 4;
/// Lower bounds in pixels, from which follows the most rows that the window can show.
const ROW_HEIGHT: f64 = 21.0;
const BARS_HEIGHT: f64 = 200.0;
/// An embed or a narrow page scrolls, so its list may be taller than the window.
const LEAST_ROWS: usize = 32;
/// A list of up to this many rows is drawn whole, so that the browser can search and print it.
const SHORT_LIST: usize = 80;

#[derive(Clone)]
pub(super) struct Viewport {
    scroller: NodeRef,
    sheet: NodeRef,
    /// The first row in view, rounded down to the stride.
    top: Rc<Cell<usize>>,
    redraw: UseForceUpdateHandle,
    height: usize,
}

/// For a list of `height` rows, in which `focus` is brought into view whenever `moment` changes.
#[hook]
pub(super) fn use_viewport<M: Clone + PartialEq + 'static>(
    height: usize,
    focus: Option<usize>,
    moment: M,
) -> (Viewport, Range<usize>) {
    let viewport = Viewport {
        scroller: use_node_ref(),
        sheet: use_node_ref(),
        top: use_memo((), |()| Cell::new(0)),
        redraw: use_force_update(),
        height,
    };
    // The rows of the new place are drawn before the list scrolls there, which saves drawing twice.
    use_memo((moment.clone(), focus), |&(_, focus)| {
        if let Some((offset, row_height)) = focus.and_then(|row| viewport.offset_to_show(row)) {
            viewport.top.set(first_row(offset, row_height));
        }
    });
    let following = viewport.clone();
    use_effect_with((moment, focus), move |&(_, focus)| following.follow(focus));
    let redraw = viewport.redraw.clone();
    use_memo((), |()| EventListener::new(&window(), "resize", move |_| redraw.force_update()));
    let pixels = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
    let visible = LEAST_ROWS.max(((pixels - BARS_HEIGHT) / ROW_HEIGHT) as usize);
    if height <= SHORT_LIST {
        return (viewport, 0..height);
    }
    let top = viewport.top.get().min(height);
    (viewport, top.saturating_sub(STRIDE)..height.min(top + visible + STRIDE))
}

impl Viewport {
    /// `heading` stays at the top. `rows` are those of `window`, and anything laid over them.
    pub(super) fn draw(&self, window: &Range<usize>, heading: Html, rows: Html) -> Html {
        let viewport = self.clone();
        html! {
            <div class="scroller" tabindex="0" ref={&self.scroller} onscroll={move |_| viewport.note_top()}>
                { heading }
                <div class="sheet" ref={&self.sheet} data-rows={self.height.to_string()} style={format!("--rows: {}; --skipped: {}", self.height, window.start)}>{ rows }</div>
            </div>
        }
    }

    fn measure(&self) -> Option<(HtmlElement, f64)> {
        let sheet = self.sheet.cast::<HtmlElement>()?;
        // The sheet may still be that of another step, with another count of rows.
        let rows: f64 = sheet.get_attribute("data-rows")?.parse::<u32>().ok()?.into();
        Some((self.scroller.cast()?, (f64::from(sheet.offset_height()) / rows).max(1.0)))
    }

    fn note_top(&self) {
        let top = self.measure().map(|(scroller, row_height)| first_row(scroller.scroll_top(), row_height));
        if top.is_some_and(|top| self.top.replace(top) != top) {
            self.redraw.force_update();
        }
    }

    /// Where to scroll for a row, with a row's height. None unless the row is near an edge or beyond
    /// it, so that stepping rarely moves the list.
    fn offset_to_show(&self, row: usize) -> Option<(i32, f64)> {
        let (scroller, row_height) = self.measure()?;
        let (top, height) = (f64::from(scroller.scroll_top()), f64::from(scroller.client_height()));
        let (y, furthest) = (row as f64 * row_height, (self.height + 2) as f64 * row_height - height);
        let is_astray = y < top + row_height || y > top + height - 3.5 * row_height;
        is_astray.then_some(((y - height / 2.0 + row_height).min(furthest).max(0.0) as i32, row_height))
    }

    fn follow(&self, focus: Option<usize>) {
        let offset = focus.and_then(|row| self.offset_to_show(row));
        if let (Some((offset, _)), Some(scroller)) = (offset, self.scroller.cast::<HtmlElement>()) {
            scroller.set_scroll_top(offset);
        }
        self.note_top();
    }
}

fn first_row(offset: i32, row_height: f64) -> usize {
    (f64::from(offset) / row_height) as usize / STRIDE * STRIDE
}
