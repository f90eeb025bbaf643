//! The text boxes.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use regscope_engine::{Error, Location};
use web_sys::{HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::{controls, files};
use crate::host::store::Store;
use crate::model::session::{Action, Session};

/// A longer text is passed on only once the typing pauses.
const EAGER_BYTES: usize = 50_000;
const PAUSE_MS: u32 = 400;
/// The line numbers drawn: more than a tall screen shows.
const NUMBERS: usize = 90;

pub(super) fn pane(session: &Session, error: Option<&Error>, store: &Store) -> Html {
    let extras = html! {
        <><span class="note">{ "Paste MIR, a debug dump or a lit test. It never leaves your browser." }</span>{ files::picker("Open a file…", store, Action::Load) }</>
    };
    let store = store.clone();
    let onedit = move |text| store.dispatch(Action::Edit(text));
    let body = html! { <TextBox label="MIR input" text={Text(session.text.clone())} fault={error.map(|error| error.location)} {onedit} /> };
    controls::pane("input", "Input".into(), extras, body)
}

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
    pub(super) onedit: Callback<Arc<String>>,
}

#[component]
pub(super) fn TextBox(TextBoxProps { label, text, fault, onedit }: &TextBoxProps) -> Html {
    let (input, gutter, first_line) = (use_node_ref(), use_node_ref(), use_state_eq(|| 0usize));
    let (typed, timer) = (use_mut_ref(|| None::<Text>), use_mut_ref(|| None::<Timeout>));
    let line_count = *use_memo(text.clone(), |text| text.0.split('\n').count());
    // The box already has what was typed into it, and perhaps more.
    use_effect_with(text.clone(), {
        let (input, typed, timer) = (input.clone(), typed.clone(), timer.clone());
        move |text| {
            if typed.borrow().as_ref() != Some(text) {
                timer.take();
                input.cast::<HtmlTextAreaElement>().into_iter().for_each(|input| input.set_value(&text.0));
            }
        }
    });
    let pass_on = {
        let (input, onedit, timer) = (input.clone(), onedit.clone(), timer.clone());
        move || {
            let _spent = timer.take();
            let Some(input) = input.cast::<HtmlTextAreaElement>() else { return };
            let text: Arc<String> = input.value().into();
            typed.replace(Some(Text(text.clone())));
            onedit.emit(text);
        }
    };
    let oninput = {
        let (pass_on, timer) = (pass_on.clone(), timer.clone());
        let delay = if text.0.len() > EAGER_BYTES { PAUSE_MS } else { 0 };
        // One insertion can raise an event for each of its lines, so even a short text waits its turn.
        move |_| drop(timer.replace(Some(Timeout::new(delay, pass_on.clone()))))
    };
    let onblur = move |_| {
        if timer.borrow().is_some() {
            pass_on();
        }
    };
    let onscroll = {
        let (gutter, first_line) = (gutter.clone(), first_line.clone());
        move |event: Event| {
            let Some(gutter) = gutter.cast::<HtmlElement>() else { return };
            let (top, leading) =
                (event.target_unchecked_into::<HtmlElement>().scroll_top(), leading(&gutter));
            first_line.set((top / leading) as usize);
            let _ = gutter.set_attribute("style", &format!("margin-top: -{}px", top % leading));
        }
    };
    let location = fault.flatten();
    let jump = location.map(|at| {
        let (input, gutter, text) = (input.clone(), gutter.clone(), text.0.clone());
        let onclick = move |_| {
            input
                .cast()
                .zip(gutter.cast())
                .into_iter()
                .for_each(|(input, gutter)| select(&input, &text, at, leading(&gutter)))
        };
        html! { <button class="jump" {onclick}>{ format!("Go to line {}", at.line) }</button> }
    });
    let numbers = *first_line + 1..=line_count.min(*first_line + NUMBERS);
    html! {
        <div class="text-box" style={format!("--digits: {}", line_count.to_string().len().max(2))}>
            <div class="gutter" aria-hidden="true">
                <div ref={gutter}>
                    for number in numbers { <div class={classes!(location.filter(|at| at.line as usize == number).map(|_| "fault"))}>{ number }</div> }
                </div>
            </div>
            <textarea aria-label={*label} aria-invalid={fault.is_some().to_string()} spellcheck="false" autocapitalize="off" wrap="off"
                ref={input} {oninput} {onblur} {onscroll} />
            { jump.unwrap_or_default() }
        </div>
    }
}

/// The height of a line, which the style sheet keeps to whole pixels.
fn leading(gutter: &HtmlElement) -> i32 {
    gutter.first_element_child().map_or(1, |number| number.client_height().max(1))
}

fn select(input: &HtmlTextAreaElement, text: &str, at: Location, leading: i32) {
    // The box counts UTF-16 units, and has no carriage returns.
    let mut lines = text.lines();
    let above: usize =
        lines.by_ref().take(at.line as usize - 1).map(|line| line.encode_utf16().count() + 1).sum();
    let line = lines.next().unwrap_or_default();
    let column: usize = line.chars().take(at.column as usize - 1).map(char::len_utf16).sum();
    let _ = input.focus();
    let _ = input.set_selection_range((above + column) as u32, (above + line.encode_utf16().count()) as u32);
    input.set_scroll_top(leading * at.line as i32 - input.client_height() / 2);
}
