//! The account of an input that cannot run.

use regscope_engine::{Error, ErrorKind};
use yew::prelude::*;

use super::{Look, UseLayout, arranging, prose};
use crate::model::session::Session;

pub(super) fn pane(error: &Error, session: &Session, look: &Look, layout: &UseLayout) -> Html {
    let is_declined = error.kind == ErrorKind::Unsupported;
    let title = if is_declined { "regscope cannot model this" } else { "regscope cannot read this" };
    html! {
        <div class="pane problem" role="alert">
            <h2>{ title }</h2>
            { match &session.course {
                Some(course) => html! { <><p>{ "The fault is in the lesson file." }</p>{ located(&course.page().relocate(error.clone()), &course.file) }</> },
                None if error.in_output => html! { <><p>{ "The fault is in your compiler's output." }</p>{ located(error, &session.after) }</> },
                None => located(error, &session.text),
            } }
            if is_declined { <p class="note">{ "It declines rather than guess at what LLVM would do. Other functions in the file may still run." }</p> }
            if !layout.editor && !look.readonly {
                <p><button onclick={arranging(layout, |layout| layout.editor = true)}>{ "Show the input" }</button></p>
            }
        </div>
    }
}

/// The message, with the line of `text` that it is about.
pub(super) fn located(error: &Error, text: &str) -> Html {
    let excerpt = error.location.and_then(|at| {
        let line = text.lines().nth(at.line as usize - 1)?;
        let column = at.column as usize - 1;
        let part = |skip: usize, take: usize| line.chars().skip(skip).take(take).collect::<String>();
        let start = column.saturating_sub(60);
        Some(html! { <pre class="excerpt">{ part(start, column - start) }<mark>{ part(column, 1) }</mark>{ part(column + 1, 80) }</pre> })
    });
    html! {
        <>
            <p class="message">
                if let Some(at) = error.location { <strong>{ format!("Line {}, column {}: ", at.line, at.column) }</strong> }
                { prose(&error.message) }
            </p>
            { excerpt }
        </>
    }
}
