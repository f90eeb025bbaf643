//! The text box, and the account of an input that cannot run.

use std::rc::Rc;

use regscope_engine::{Error, ErrorKind, Location};
use web_sys::{HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::{Send, UseToggle, prose, toggling};
use crate::model::session::Action;

#[derive(Properties, PartialEq)]
pub(super) struct EditorProps {
    pub(super) text: Rc<str>,
    pub(super) error: Option<Error>,
    pub(super) send: Send,
}

#[component]
pub(super) fn Editor(EditorProps { text, error, send }: &EditorProps) -> Html {
    let (input, gutter) = (use_node_ref(), use_node_ref());
    let line_count = text.split('\n').count();
    let numbers = use_memo(line_count, |&count| {
        AttrValue::from((1..=count).map(|number| number.to_string() + "\n").collect::<String>())
    });
    let location = error.as_ref().and_then(|error| error.location);
    let send = send.clone();
    let oninput = move |event: InputEvent| {
        send.dispatch(Action::Edit(event.target_unchecked_into::<HtmlTextAreaElement>().value()))
    };
    let onscroll = {
        let gutter = gutter.clone();
        move |event: Event| {
            let top = event.target_unchecked_into::<HtmlElement>().scroll_top();
            gutter.cast::<HtmlElement>().into_iter().for_each(|gutter| gutter.set_scroll_top(top));
        }
    };
    let jump = location.map(|at| {
        let (input, text) = (input.clone(), text.clone());
        let onclick = move |_| {
            input
                .cast::<HtmlTextAreaElement>()
                .into_iter()
                .for_each(|input| select(&input, &text, at, line_count))
        };
        html! { <button class="link" {onclick}>{ format!("Go to line {}", at.line) }</button> }
    });
    html! {
        <section class="pane editor">
            <header><h2>{ "Input" }</h2><span class="note">{ "Paste MIR. It runs as you type, and never leaves your browser." }</span>{ jump }</header>
            <div class="text-box">
                <pre class="gutter" aria-hidden="true" ref={gutter}>
                    if let Some(at) = location { <mark style={format!("--at: {}", at.line - 1)} /> }
                    { (*numbers).clone() }
                </pre>
                <textarea aria-label="MIR input" aria-invalid={error.is_some().to_string()} spellcheck="false" autocapitalize="off" wrap="off"
                    ref={input} value={AttrValue::Rc(text.clone())} {oninput} {onscroll} />
            </div>
        </section>
    }
}

fn select(input: &HtmlTextAreaElement, text: &str, at: Location, line_count: usize) {
    let mut lines = text.split('\n');
    let above: usize =
        lines.by_ref().take(at.line as usize - 1).map(|line| line.encode_utf16().count() + 1).sum();
    let line = lines.next().unwrap_or_default();
    let column: usize = line.chars().take(at.column as usize - 1).map(char::len_utf16).sum();
    let _ = input.focus();
    let _ = input.set_selection_range((above + column) as u32, (above + line.encode_utf16().count()) as u32);
    let line_height = f64::from(input.scroll_height()) / line_count as f64;
    input.set_scroll_top((line_height * f64::from(at.line)) as i32 - input.client_height() / 2);
}

pub(super) fn problem(error: &Error, text: &str, editor: &UseToggle) -> Html {
    let (title, advice) = match error.kind {
        ErrorKind::Unsupported => (
            "regscope cannot model this",
            "It declines rather than guess at what LLVM would do. Other functions in the file may still run.",
        ),
        _ => (
            "This is not valid input",
            "`llc -stop-before=prologepilog file.ll -o file.mir` prints the MIR that regscope takes.",
        ),
    };
    let excerpt = error.location.and_then(|at| {
        let line = text.lines().nth(at.line as usize - 1)?;
        let column = at.column as usize - 1;
        let part = |skip: usize, take: usize| line.chars().skip(skip).take(take).collect::<String>();
        let start = column.saturating_sub(60);
        Some(html! { <pre class="excerpt">{ part(start, column - start) }<mark>{ part(column, 1) }</mark>{ part(column + 1, 80) }</pre> })
    });
    html! {
        <section class="pane problem" role="alert">
            <h2>{ title }</h2>
            <p>
                if let Some(at) = error.location { <strong>{ format!("Line {}, column {}: ", at.line, at.column) }</strong> }
                { prose(&error.message) }
            </p>
            { excerpt }
            <p class="note">{ prose(advice) }</p>
            if !**editor { <p><button onclick={toggling(editor)}>{ "Show the input" }</button></p> }
        </section>
    }
}
