//! The Share dialog: a link, two snippets, and the result.

use gloo::file::{Blob, ObjectUrl};
use gloo::utils::history;
use wasm_bindgen::JsValue;
use yew::prelude::*;

use super::controls::{CopyButton, Modal};
use crate::host::store::Store;
use crate::model::snippets;

/// Chat programs and mail cut off longer links.
const SAFE_LINK: usize = 8_000;
/// A box shows only this much of its text. Its button copies all of it.
const SHOWN: usize = 100_000;

#[derive(Properties, PartialEq)]
pub(super) struct ShareProps {
    pub(super) store: Store,
    pub(super) site: AttrValue,
    pub(super) close: Callback<()>,
}

#[component]
pub(super) fn Share(ShareProps { store, site, close }: &ShareProps) -> Html {
    let content = use_memo((), |()| {
        let (session, page) = (store.session(), format!("{site}index.html"));
        let (link, result) = (session.link(), session.result());
        let file = result.as_deref().map(|result| ObjectUrl::from(Blob::new(result)));
        let links = match link.to_fragment() {
            Ok(fragment) => {
                let url = format!("{page}#{fragment}");
                let _ = history().replace_state_with_url(&JsValue::NULL, "", Some(&format!("#{fragment}")));
                let long = format!(" At {} kB, it is too long for some chat programs.", url.len() / 1000);
                let note = format!(
                    "It holds the input, switches, step and selection, and is never sent to a server.{}",
                    if url.len() > SAFE_LINK { &long } else { "" }
                );
                html! {
                    <>
                        { snippet("Link", &note, url) }
                        { snippet("Element", "For any page that can load a script.", snippets::element(&link, &format!("{site}regscope.js"))) }
                        { snippet("Iframe", "For pages that cannot.", snippets::iframe(&page, &fragment)) }
                    </>
                }
            }
            Err(error) => {
                html! { <p role="alert">{ format!("This view cannot be shared: {}.", error.message) }</p> }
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
        // The download's URL lives as long as `file`.
        (html! { <>{ links }{ export }</> }, file)
    });
    html! { <Modal title="Share" close={close.clone()}>{ content.0.clone() }</Modal> }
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
