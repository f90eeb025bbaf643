//! The pane with the user's input.

use regscope_engine::Error;
use yew::prelude::*;

use super::text_box::{Text, TextBox};
use super::{controls, files};
use crate::model::remarks;
use crate::model::session::{Action, Session};
use crate::store::Store;

pub(super) fn pane(session: &Session, error: Option<&Error>, store: &Store) -> Html {
    let extras = html! {
        <><span class="note">{ "Paste MIR, a debug dump or a lit test. It never leaves your browser." }</span>{ files::picker("Open a file…", store, Action::Load) }</>
    };
    let store = store.clone();
    let onedit = move |text| store.dispatch(Action::Edit(text));
    let function_line = session.heading().map(|heading| heading.line);
    let body = html! {
        <TextBox label="MIR input" text={Text(session.text.clone())} remarks={remarks::on_input(session)} fault={error.filter(|error| !error.in_output).and_then(|error| error.location)} {function_line} {onedit} />
    };
    controls::pane("input", "Input".into(), extras, body)
}
