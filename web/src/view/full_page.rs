//! What only the full page has. Nothing else names these parts, so an embed does not download them.

use yew::prelude::*;

use super::{Dialog, Look, UseLayout, arranging, catalogue, files, reduce, share, toolbar, tour, welcome};
use crate::store::Store;

type Part = fn(&Store, &Look, &UseLayout) -> Html;

pub(crate) struct FullPage {
    pub(super) top: Part,
    pub(super) welcome: Part,
    pub(super) dialog: Part,
    /// The handlers for dragging over the page and dropping on it.
    pub(super) dropping: fn(&Store) -> (Callback<DragEvent>, Callback<DragEvent>),
}

/// There is only one.
impl PartialEq for FullPage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

pub(crate) static FULL_PAGE: FullPage =
    FullPage { top, welcome: welcome::screen, dialog, dropping: files::dropping };

fn top(store: &Store, look: &Look, layout: &UseLayout) -> Html {
    html! { <>{ toolbar::of_page(store, look, layout) }if let Some(stop) = layout.tour { <tour::Tour {stop} layout={layout.clone()} /> }</> }
}

fn dialog(store: &Store, look: &Look, layout: &UseLayout) -> Html {
    let (close, site) = (arranging(layout, |layout| layout.dialog = None), look.site.clone());
    match layout.dialog {
        Some(Dialog::Lessons) => catalogue::dialog(store, look, close),
        Some(Dialog::Reduce) => html! { <reduce::Reduce store={store.clone()} {site} {close} /> },
        Some(Dialog::Share) => {
            html! { <share::Share store={store.clone()} {site} onshare={look.onshare.clone()} {close} /> }
        }
        Some(Dialog::Help) | None => Html::default(),
    }
}
