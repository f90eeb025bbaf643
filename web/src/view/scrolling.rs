//! Long lists, of which only the rows in view are drawn.

use std::ops::Range;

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
    top: UseStateHandle<usize>,
    height: usize,
}

/// For a list of `height` rows, in which `focus` is brought into view whenever `moment` changes.
#[hook]
pub(super) fn use_viewport<M: PartialEq + 'static>(
    height: usize,
    focus: Option<usize>,
    moment: M,
) -> (Viewport, Range<usize>) {
    let viewport =
        Viewport { scroller: use_node_ref(), sheet: use_node_ref(), top: use_state_eq(|| 0), height };
    let following = viewport.clone();
    use_effect_with((moment, focus), move |(_, focus)| {
        focus.iter().for_each(|&row| following.keep_in_view(row))
    });
    let redraw = use_force_update();
    use_memo((), |()| EventListener::new(&window(), "resize", move |_| redraw.force_update()));
    let pixels = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or_default();
    let visible = LEAST_ROWS.max(((pixels - BARS_HEIGHT) / ROW_HEIGHT) as usize);
    if height <= SHORT_LIST {
        return (viewport, 0..height);
    }
    let top = (*viewport.top).min(height);
    (viewport, top.saturating_sub(STRIDE)..height.min(top + visible + STRIDE))
}

impl Viewport {
    /// `heading` stays at the top. `rows` are those of `window`, and anything laid over them.
    pub(super) fn draw(&self, window: &Range<usize>, heading: Html, rows: Html) -> Html {
        let viewport = self.clone();
        html! {
            <div class="scroller" tabindex="0" ref={&self.scroller} onscroll={move |_| viewport.note_top()}>
                { heading }
                <div class="sheet" ref={&self.sheet} style={format!("--rows: {}; --skipped: {}", self.height, window.start)}>{ rows }</div>
            </div>
        }
    }

    fn measure(&self) -> Option<(HtmlElement, f64)> {
        let row_height = f64::from(self.sheet.cast::<HtmlElement>()?.offset_height()) / self.height as f64;
        Some((self.scroller.cast()?, row_height.max(1.0)))
    }

    fn note_top(&self) {
        if let Some((scroller, row_height)) = self.measure() {
            self.top.set((f64::from(scroller.scroll_top()) / row_height) as usize / STRIDE * STRIDE);
        }
    }

    /// Scrolls only if the row is near an edge or beyond it, so that stepping rarely moves the list.
    fn keep_in_view(&self, row: usize) {
        let Some((scroller, row_height)) = self.measure() else { return };
        let (top, height) = (f64::from(scroller.scroll_top()), f64::from(scroller.client_height()));
        let y = row as f64 * row_height;
        if y < top + row_height || y > top + height - 3.5 * row_height {
            scroller.set_scroll_top((y - height / 2.0 + row_height) as i32);
            self.note_top();
        }
    }
}
