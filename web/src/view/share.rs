//! The Share dialog: a link, two snippets, and the result.

use gloo::file::{Blob, ObjectUrl};
use regscope_engine::Link;
use regscope_service::protocol::{Part, Request, Shared};
use yew::prelude::*;

use super::controls::{CopyButton, Modal};
use crate::client;
use crate::model::snippets;
use crate::store::Store;

/// Chat programs and mail cut off longer links.
const SAFE_LINK: usize = 8_000;
/// A box shows only this much of its text. Its button copies all of it.
const SHOWN: usize = 100_000;

#[derive(Properties, PartialEq)]
pub(super) struct ShareProps {
    pub(super) store: Store,
    pub(super) site: AttrValue,
    pub(super) onshare: Callback<String>,
    pub(super) close: Callback<()>,
}

#[component]
pub(super) fn Share(ShareProps { store, site, onshare, close }: &ShareProps) -> Html {
    let (shared, is_whole) = (use_state(|| None::<Shared>), use_state(|| false));
    use_memo((), |()| {
        let (session, shared) = (store.session(), shared.clone());
        let keep = move |part| {
            shared.set(Some(if let Part::Shared(found) = part { found } else { Shared::default() }))
        };
        client::ask_once(&Request::Share(session.subject()), session.texts(), keep)
    });
    let session = store.session();
    // A lesson or a comparison may be about the other functions too.
    let can_narrow = session.functions.len() > 1 && session.course.is_none() && session.rival.is_none();
    let excerpt = shared.as_ref().and_then(|shared| shared.excerpt.as_ref()).filter(|_| can_narrow);
    let content = use_memo((shared.is_some(), *is_whole), |_| {
        if can_narrow && shared.is_none() {
            return (
                html! { <p role="status">{ "Taking this function out of its file…" }</p> },
                [None, None],
            );
        }
        let (mut link, page) = (session.link(), format!("{site}index.html"));
        let excerpt = excerpt.filter(|_| !*is_whole);
        if let Some(texts) = excerpt {
            ((link.text, link.after), link.function, link.occurrence) = (texts.clone(), None, None);
        }
        let contents = |link: &Link| contents(link, excerpt.is_some());
        let result = shared.as_ref().and_then(|shared| shared.result.clone());
        let file = result.as_deref().map(|result| ObjectUrl::from(Blob::new(result)));
        let fragment = link.to_fragment();
        let url = fragment.as_ref().map(|fragment| format!("{page}#{fragment}"));
        let too_long = url
            .as_deref()
            .ok()
            .filter(|url| url.len() > Link::LONGEST_URL)
            .map(|url| ObjectUrl::from(Blob::new(url)));
        let links = match (&fragment, url) {
            (Ok(fragment), Ok(url)) => {
                let element = snippets::element(&link, fragment, &format!("{site}regscope.js"));
                let element = snippet("Element", "For any page that can load a script.", element);
                if let Some(file) = &too_long {
                    let note = format!(
                        "This view is too large for a link that browsers open, so it goes in a file to drop on the page. {}.",
                        contents(&link)
                    );
                    html! { <><div class="head"><h3>{ "File" }</h3><span class="note">{ note }</span><a class="button" href={file.to_string()} download="view.regscope">{ "Download the view" }</a></div>{ element }</> }
                } else {
                    onshare.emit(fragment.clone());
                    let long = format!(" At {} kB, it is too long for some chat programs.", url.len() / 1000);
                    let note = format!(
                        "{}, and is never sent to a server.{}",
                        contents(&link),
                        if url.len() > SAFE_LINK { &long } else { "" }
                    );
                    html! { <>{ snippet("Link", &note, url) }{ element }{ snippet("Iframe", "For pages that cannot.", snippets::iframe(&page, fragment)) }</> }
                }
            }
            (_, url) => {
                html! { <p role="alert">{ url.err().map(|error| format!("This view cannot be shared: {}.", error.message)) }</p> }
            }
        };
        let name = format!("{}.after.mir", session.function_name().unwrap_or_default());
        let export = result.zip(file.as_ref()).map(|(result, file)| html! {
            <div class="head">
                <h3>{ "Result" }</h3><span class="note">{ "The finished function, as MIR that llc reads." }</span>
                <CopyButton label="Copy result" text={move |()| result.clone()} />
                <a class="button" href={file.to_string()} download={name}>{ "Download" }</a>
            </div>
        });
        // A download's URL lives as long as its `ObjectUrl`.
        (html! { <>{ links }{ export }</> }, [file, too_long])
    });
    let (checked, onchange) = (*is_whole, move |_| is_whole.set(!*is_whole));
    html! {
        <Modal title="Share" close={close.clone()}>
            if excerpt.is_some() { <label class="switch"><input type="checkbox" {checked} {onchange} />{ "Share the whole file, with its other functions" }</label> }
            { content.0.clone() }
        </Modal>
    }
}

/// All that a link gives away.
fn contents(link: &Link, is_excerpt: bool) -> String {
    let more = [
        (link.options.machine.is_some(), ", your machine description"),
        (link.lesson.is_some(), ", the lesson"),
        (link.compare.is_some(), ", the comparison"),
        (!link.after.is_empty(), ", your llc's output"),
    ];
    let more: String = more.into_iter().filter_map(|(is_held, words)| is_held.then_some(words)).collect();
    let input = if is_excerpt { "this function with the IR that it needs" } else { "the whole input" };
    format!("It holds {input}{more}, the switches, the step and the selection")
}

fn snippet(name: &'static str, note: &str, text: String) -> Html {
    let shown = if text.len() > SHOWN {
        format!("{}…", &text[..text.floor_char_boundary(SHOWN)])
    } else {
        text.clone()
    };
    html! {
        <div class="snippet">
            <div class="head">
                <h3>{ name }</h3><span class="note">{ note }</span>
                <CopyButton label={format!("Copy {}", name.to_ascii_lowercase())} text={move |()| text.clone()} />
            </div>
            <textarea aria-label={name} readonly=true spellcheck="false" rows="3" value={shown} />
        </div>
    }
}
