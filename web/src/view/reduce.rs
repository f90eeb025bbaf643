//! The Reduce dialog: a fault as a small test, and as a bug report.

use regscope_engine::Link;
use regscope_service::protocol::{BugReport, Part, Request};
use yew::prelude::*;

use super::controls::{CopyButton, Modal, dismiss};
use super::prose;
use crate::client;
use crate::model::bug_report;
use crate::model::session::{Action, Session};
use crate::store::Store;

const SHOWN: usize = 100_000;

#[derive(Properties, PartialEq)]
pub(super) struct ReduceProps {
    pub(super) store: Store,
    pub(super) site: AttrValue,
    pub(super) close: Callback<()>,
}

#[component]
pub(super) fn Reduce(ReduceProps { store, site, close }: &ReduceProps) -> Html {
    let outcome = use_state(|| None);
    use_memo((), |()| {
        let (session, outcome) = (store.session(), outcome.clone());
        client::ask_once(&Request::Reduce(session.subject()), session.texts(), move |part| {
            outcome.set(Some(match part {
                Part::Reduced(Some(report)) => Ok(report),
                Part::Trouble(why) => Err(why),
                _ => Err("This run has no fault to reduce.".to_owned()),
            }))
        })
    });
    let body = match &*outcome {
        None => html! { <p role="status">{ "Cutting away all that the fault does not need…" }</p> },
        Some(Err(why)) => html! { <p role="alert">{ why }</p> },
        Some(Ok(report)) => result(report, store, site),
    };
    html! { <Modal title="Reduce" close={close.clone()}>{ body }</Modal> }
}

/// A reduced test has its target in its `RUN:` line, and needs only the switches.
fn link_to(report: &BugReport, session: &Session) -> Link {
    let mut link = Link::default();
    (link.text, link.after, link.observes, link.options) =
        (report.test.clone(), report.after.clone(), !report.after.is_empty(), session.options.clone());
    if report.why_whole.is_none() {
        let options = &mut link.options;
        (
            options.triple,
            options.cpu,
            options.features,
            options.pass,
            options.run_line,
            options.assume,
            options.follows_captures,
        ) = Default::default();
    }
    link
}

fn result(report: &BugReport, store: &Store, site: &str) -> Html {
    let (session, lines) = (store.session(), report.test.lines().count());
    let fragment = link_to(report, &session).to_fragment().unwrap_or_default();
    let (markdown, test) =
        (bug_report::markdown(report, &format!("{site}index.html#{fragment}")), report.test.clone());
    let note = match &report.why_whole {
        None => format!(
            "From {} lines to {lines}, with the same fault. It is a lit test, which llc runs as it is.",
            session.text.lines().count()
        ),
        Some(why) => format!(
            "This is the whole function, since {why}. `regscope reduce FILE --llc PATH` asks your compiler."
        ),
    };
    let store = store.clone();
    let open = move |event: MouseEvent| {
        dismiss(&event);
        store.dispatch(Action::Load(fragment.clone()));
    };
    html! {
        <>
            <p role="status">{ prose(&note) }</p>
            <textarea class="test" aria-label="Test" readonly=true spellcheck="false" wrap="off" rows="18" value={test[..test.floor_char_boundary(SHOWN)].to_owned()} />
            <div class="head">
                <CopyButton label="Copy bug report" text={move |()| markdown.clone()} />
                <CopyButton label="Copy test" text={move |()| test.clone()} />
                <button onclick={open}>{ "Step through the test" }</button>
            </div>
        </>
    }
}
