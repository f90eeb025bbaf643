//! The searchable list of a file's functions.

use std::rc::Rc;

use regscope_service::protocol::{Heading, Part, Request};
use regscope_service::survey::Mark;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::controls::{Modal, dismiss};
use crate::client;
use crate::model::session::{Action, Session};
use crate::store::Store;

/// How many functions are listed. The search finds the rest.
const LISTED: usize = 200;

pub(super) fn picker(session: &Session, store: &Store) -> Html {
    html! { if !session.functions.is_empty() { <Functions file={File(session.functions.clone())} chosen={session.function} store={store.clone()} /> } }
}

/// Equal only to itself.
#[derive(Clone)]
struct File(Rc<[Heading]>);

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Properties, PartialEq)]
struct FunctionsProps {
    file: File,
    chosen: usize,
    store: Store,
}

#[component]
fn Functions(FunctionsProps { file, chosen, store }: &FunctionsProps) -> Html {
    // The search text, while the list is open.
    let search = use_state(|| None::<String>);
    let marks = use_survey(store, search.is_some());
    let (functions, count, name) =
        (file.0.iter(), file.0.len(), file.0.get(*chosen).map_or("", |heading| &heading.name));
    let searching = Callback::from({
        let search = search.clone();
        move |text| search.set(text)
    });
    let list = search.as_ref().map(|search| {
        let search = search.trim_start_matches('@').to_ascii_lowercase();
        let entries = functions.enumerate().map(|(index, function)| (marks.get(index).copied().unwrap_or(Mark::Plain), index, function.name.as_str()));
        let mut found: Vec<_> = entries.filter(|(mark, _, name)| {
            let name = name.to_ascii_lowercase();
            search.split_whitespace().all(|part| name.contains(part) || mark.label().1.starts_with(part) && part.len() > 2)
        }).collect();
        // Sorting as the marks come in would move rows from under the pointer.
        if marks.len() == count {
            tiny_sort::stable::sort_by_key(&mut found, |&(mark, index, _)| (std::cmp::Reverse(mark), index));
        }
        let entry = |&(mark, index, name): &(Mark, usize, &str)| {
            let (store, (glyph, word)) = (store.clone(), mark.label());
            let onclick = move |event: MouseEvent| {
                dismiss(&event);
                store.dispatch(Action::Function(index));
            };
            html! {
                <button aria-current={(index == *chosen).to_string()} {onclick}>
                    <code>{ format!("@{name}") }</code><span data-mark={word}>{ format!(" {glyph} {word}") }</span>
                </button>
            }
        };
        let status = match found.len() {
            _ if marks.len() < count => format!("Running them all to mark them: {} of {count}…", marks.len()),
            shown if shown > LISTED => format!("The first {LISTED} of {shown}. Search to find the rest."),
            shown => format!("{shown} of {count}, with those that fail, spill or scavenge first."),
        };
        let oninput = searching.reform(|event: InputEvent| Some(event.target_unchecked_into::<HtmlInputElement>().value()));
        let (first, opener) = (found.first().map(|&(_, index, _)| index), store.clone());
        let onkeydown = move |event: KeyboardEvent| {
            if let Some(index) = first.filter(|_| event.key() == "Enter") {
                // Otherwise the key would go on to press the button that gets the focus back.
                event.prevent_default();
                dismiss(&event);
                opener.dispatch(Action::Function(index));
            }
        };
        html! {
            <Modal title="Functions" close={searching.reform(|()| None)}>
                <input type="text" aria-label="Search functions" placeholder="Search by name" autofocus=true {oninput} {onkeydown} />
                <p class="note" role="status">{ status }</p>
                <div class="listed functions">{ for found.iter().take(LISTED).map(entry) }</div>
            </Modal>
        }
    });
    html! {
        <>
            <button class="function" aria-label={format!("Function: @{name}")} title="Pick a function" onclick={searching.reform(|_| Some(String::new()))}>
                <span>{ format!("@{name}") }</span>if count > 1 { <small>{ format!("of {count}") }</small> }
            </button>
            { list.unwrap_or_default() }
        </>
    }
}

/// The marks of the first functions. More come in for as long as they are `wanted`.
#[hook]
fn use_survey(store: &Store, wanted: bool) -> Vec<Mark> {
    let (marks, redraw) = (use_mut_ref(Vec::new), use_force_update());
    use_memo(wanted, |_| {
        let (session, known) = (store.session(), marks.clone());
        known.take();
        let add = move |parts: Vec<Part>| {
            for part in parts {
                if let Part::Marks(more) = part {
                    known.borrow_mut().extend(more);
                }
            }
            redraw.force_update();
        };
        wanted.then(|| client::ask(&Request::Survey(session.subject()), session.texts(), add))
    });
    marks.borrow().clone()
}
