//! A short tour of the panes.

use web_sys::{Element, HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::{UseLayout, arranging, prose};

/// Each pane's class, with what to say of it.
const STOPS: [(&str, &str); 5] = [
    (
        "code",
        "This is the function. A name such as `%stack.0` stands for a place on the stack that has no address yet. Point at any word to see what it means.",
    ),
    (
        "frame",
        "This is the function's part of the stack. Once it is laid out, you see how far each load or store can reach.",
    ),
    (
        "registers",
        "These are the registers. A live one holds a value that is still needed, so only a free one can be taken at no cost.",
    ),
    (
        "request",
        "When an address needs a register, the search for one shows here: who asked, which were ruled out, and why.",
    ),
    ("timeline", "Each step has a sentence. Press the right arrow key or Play to begin."),
];

pub(super) fn subject(stop: usize) -> &'static str {
    STOPS[stop].0
}

#[derive(Properties, PartialEq)]
pub(super) struct TourProps {
    pub(super) stop: usize,
    pub(super) layout: UseLayout,
}

#[component]
pub(super) fn Tour(TourProps { stop, layout }: &TourProps) -> Html {
    let (stop, next) = (*stop, use_node_ref());
    use_effect_with((stop, next.clone()), |(stop, next)| _ = show(*stop, next));
    let onward = Some(stop + 1).filter(|&onward| onward < STOPS.len());
    html! {
        <div class="tour" role="region" aria-label="Tour">
            <p aria-live="polite"><b>{ format!("{} of {}", stop + 1, STOPS.len()) }</b>{ " " }{ prose(STOPS[stop].1) }</p>
            if onward.is_some() { <button onclick={arranging(layout, |layout| layout.tour = None)}>{ "Skip the tour" }</button> }
            <button class="primary" ref={next} onclick={arranging(layout, move |layout| layout.tour = onward)}>{ if onward.is_some() { "Next" } else { "Done" } }</button>
        </div>
    }
}

fn show(stop: usize, button: &NodeRef) -> Option<()> {
    let button = button.cast::<HtmlElement>()?;
    button.focus().ok()?;
    let pane: Element =
        button.closest(".regscope").ok()??.query_selector(&format!(".pane.{}", subject(stop))).ok()??;
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Center);
    pane.scroll_into_view_with_scroll_into_view_options(&options);
    Some(())
}
