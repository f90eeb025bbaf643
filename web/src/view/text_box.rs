//! A text box with line numbers, which holds a long text a part at a time.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use regscope_engine::Location;
use web_sys::{HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::model::excerpt::{Excerpt, PART};

/// A longer text is passed on only once the typing pauses.
const EAGER_BYTES: usize = 50_000;
const PAUSE_MS: u32 = 400;
/// The line numbers drawn: more than a tall screen shows.
const NUMBERS: usize = 90;
/// The lines that a part keeps above the one that it is turned to.
const CONTEXT: usize = 1;

/// Equal only to itself, since comparing megabytes would slow every step.
#[derive(Clone)]
pub(super) struct Text(pub(super) Arc<String>);

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Properties, PartialEq)]
pub(super) struct TextBoxProps {
    pub(super) label: &'static str,
    pub(super) text: Text,
    /// Set if the text has an error, with its place if it has one.
    pub(super) fault: Option<Option<Location>>,
    /// Where the function on show starts.
    #[prop_or_default]
    pub(super) function_line: Option<u32>,
    pub(super) onedit: Callback<Arc<String>>,
}

/// The box's element, and what it holds.
#[derive(Clone)]
struct Holder {
    input: NodeRef,
    gutter: NodeRef,
    excerpt: Rc<RefCell<Excerpt>>,
    /// Set while the box has an edit that the excerpt lacks.
    timer: Rc<RefCell<Option<Timeout>>>,
    redraw: UseForceUpdateHandle,
    onedit: Callback<Arc<String>>,
}

impl Holder {
    fn area(&self) -> Option<HtmlTextAreaElement> {
        self.input.cast()
    }

    fn whole(&self) -> Arc<String> {
        self.excerpt.borrow().whole.clone()
    }

    fn hold(&self, excerpt: Excerpt) {
        self.timer.take();
        if let Some(area) = self.area() {
            area.set_value(excerpt.text());
            area.set_scroll_top(0);
            // crash.js puts the text together again from these.
            for (name, text) in ["textAbove", "textBelow"].into_iter().zip(excerpt.around()) {
                let _ = js_sys::Reflect::set(&area, &name.into(), &text.into());
            }
        }
        self.excerpt.replace(excerpt);
        self.redraw.force_update();
    }

    fn pass_on_edit(&self) {
        let (Some(_spent), Some(area)) = (self.timer.take(), self.area()) else { return };
        let edited = self.excerpt.borrow().edited(&area.value());
        if edited.has_outgrown(&self.excerpt.replace(edited.clone())) {
            self.hold(Excerpt::starting_at(edited.whole.clone(), edited.lines.start));
        }
        self.onedit.emit(edited.whole);
    }

    /// None turns to the whole text.
    fn turn_to(&self, first: Option<usize>) {
        self.pass_on_edit();
        self.hold(match first {
            Some(first) => Excerpt::starting_at(self.whole(), first),
            None => Excerpt::all(self.whole()),
        });
    }

    /// Whoever selects all of a part, to copy or to replace it, means the whole text.
    fn widen_selection(&self) {
        let Some(area) = self.area().filter(|_| !self.excerpt.borrow().is_all()) else { return };
        let selection = (area.selection_start(), area.selection_end());
        if matches!(selection, (Ok(Some(0)), Ok(Some(end @ 1..))) if end == area.text_length()) {
            self.turn_to(None);
            area.select();
        }
    }

    /// The height of a line, which the style sheet keeps to whole pixels.
    fn leading(&self) -> i32 {
        let number = self.gutter.cast::<HtmlElement>().and_then(|gutter| gutter.first_element_child());
        number.map_or(1, |number| number.client_height().max(1))
    }

    fn select(&self, at: Location) {
        let line = at.line as usize - 1;
        self.pass_on_edit();
        if !self.excerpt.borrow().lines.contains(&line) {
            self.turn_to(Some(line.saturating_sub(PART / 2)));
        }
        let (Some(area), excerpt) = (self.area(), self.excerpt.borrow().clone()) else { return };
        let row = line.saturating_sub(excerpt.lines.start);
        // The box counts UTF-16 units, and has no carriage returns.
        let mut lines = excerpt.text().lines();
        let above: usize = lines.by_ref().take(row).map(|line| line.encode_utf16().count() + 1).sum();
        let line = lines.next().unwrap_or_default();
        let column: usize = line.chars().take(at.column as usize - 1).map(char::len_utf16).sum();
        let _ = area.focus();
        let _ =
            area.set_selection_range((above + column) as u32, (above + line.encode_utf16().count()) as u32);
        area.set_scroll_top(self.leading() * (row as i32 + 1) - area.client_height() / 2);
    }

    fn doing<E>(&self, action: impl Fn(&Self) + 'static) -> Callback<E> {
        let holder = self.clone();
        Callback::from(move |_| action(&holder))
    }
}

#[component]
pub(super) fn TextBox(TextBoxProps { label, text, fault, function_line, onedit }: &TextBoxProps) -> Html {
    let holder = Holder {
        input: use_node_ref(),
        gutter: use_node_ref(),
        excerpt: use_mut_ref(Excerpt::default),
        timer: use_mut_ref(|| None),
        redraw: use_force_update(),
        onedit: onedit.clone(),
    };
    let scrolled = use_state_eq(|| 0usize);
    let function_start = function_line.map(|line| (line as usize).saturating_sub(1 + CONTEXT));
    // The box already has what was typed into it, and perhaps more.
    use_effect_with(text.clone(), {
        let holder = holder.clone();
        move |text| {
            if Text(holder.whole()) != *text {
                holder.hold(Excerpt::starting_at(text.0.clone(), function_start.unwrap_or(0)));
            }
        }
    });
    use_effect_with((), {
        let holder = holder.clone();
        move |()| {
            let listeners = ["beforeinput", "copy", "cut"].map(|event| {
                let widen = holder.doing(Holder::widen_selection);
                holder.area().map(|area| EventListener::new(&area, event, move |_| widen.emit(())))
            });
            || drop(listeners)
        }
    });
    let delay = if text.0.len() > EAGER_BYTES { PAUSE_MS } else { 0 };
    // One insertion can raise an event for each of its lines, so even a short text waits its turn.
    let oninput = holder.doing(move |holder| {
        let later = holder.clone();
        holder.timer.replace(Some(Timeout::new(delay, move || later.pass_on_edit())));
    });
    let onscroll = holder.doing({
        let scrolled = scrolled.clone();
        move |holder| {
            let (Some(area), Some(gutter)) = (holder.area(), holder.gutter.cast::<HtmlElement>()) else {
                return;
            };
            let (top, leading) = (area.scroll_top(), holder.leading());
            scrolled.set((top / leading) as usize);
            let _ = gutter.set_attribute("style", &format!("margin-top: -{}px", top % leading));
        }
    });
    let (excerpt, location) = (holder.excerpt.borrow().clone(), fault.flatten());
    let top = excerpt.lines.start + *scrolled;
    html! {
        <>
            if !excerpt.is_all() { { pager(&holder, &excerpt, function_start) } }
            <div class="text-box" style={format!("--digits: {}", excerpt.line_count.to_string().len().max(2))}>
                <div class="gutter" aria-hidden="true">
                    <div ref={&holder.gutter}>
                        for number in top + 1..=excerpt.lines.end.min(top + NUMBERS) {
                            <div class={classes!(location.filter(|at| at.line as usize == number).map(|_| "fault"))}>{ number }</div>
                        }
                    </div>
                </div>
                <textarea aria-label={*label} aria-invalid={fault.is_some().to_string()} spellcheck="false" autocapitalize="off" wrap="off"
                    ref={&holder.input} {oninput} {onscroll} onblur={holder.doing(Holder::pass_on_edit)} />
                if let Some(at) = location {
                    <button class="jump" onclick={holder.doing(move |holder| holder.select(at))}>{ format!("Go to line {}", at.line) }</button>
                }
            </div>
        </>
    }
}

fn pager(holder: &Holder, excerpt: &Excerpt, function_start: Option<usize>) -> Html {
    let (lines, count) = (&excerpt.lines, excerpt.line_count);
    let button = |label: &'static str, is_useful: bool, first: Option<usize>| {
        html! { <button disabled={!is_useful} onclick={holder.doing(move |holder| holder.turn_to(first))}>{ label }</button> }
    };
    html! {
        <div class="head pager">
            <span class="note" title="A long text is edited in parts, to keep typing quick.">{ format!("Lines {}–{} of {count}", lines.start + 1, lines.end) }</span>
            { button("Earlier", lines.start > 0, Some(lines.start.saturating_sub(PART))) }
            { button("Later", lines.end < count, Some(lines.end)) }
            if function_start.is_some() { { button("This function", true, function_start) } }
            { button("Show all", true, None) }
        </div>
    }
}
