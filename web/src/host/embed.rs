//! The inside of a `<reg-scope>` element. `element.js` is its outside.

use std::cell::Cell;

use regscope_engine::Link;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;

use super::store::Store;
use crate::model::drafts::Drafts;
use crate::model::run::Move;
use crate::model::session::{Action, Session};
use crate::view::{App, AppProps, Look, Panels};

/// One instance. Its methods take the element's attributes as they are written.
#[wasm_bindgen]
pub struct Embed {
    store: Store,
    app: AppHandle<App>,
    site: String,
}

#[wasm_bindgen]
impl Embed {
    /// `site` is the folder of the build. `on_step` gets each new step, from 1, and the count of steps.
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, site: String, on_step: js_sys::Function) -> Self {
        let (store, told) = (Store::new(Session::new(Drafts::default())), Cell::new(None));
        store.watch(move |store| {
            let position =
                store.session().scene.as_ref().ok().map(|scene| (scene.step + 1, scene.trace().steps.len()));
            if let Some((step, steps)) = position.filter(|_| told.replace(position) != position) {
                let _ = on_step.call2(&JsValue::NULL, &step.into(), &steps.into());
            }
        });
        let props = AppProps { store: store.clone(), look: Look { embedded: true, ..Look::default() } };
        Self { store, app: yew::Renderer::<App>::with_root_and_props(root, props).render(), site }
    }

    /// Applies `panels` and `readonly`.
    pub fn dress(&mut self, panels: Option<String>, readonly: bool) {
        self.forget_notice_about("`panels`");
        let panels = panels.as_deref().map_or(Ok(Panels::COMPACT), Panels::named).unwrap_or_else(|why| {
            self.store.dispatch(Action::Notice(Some(why)));
            Panels::COMPACT
        });
        let look = Look { embedded: true, readonly, panels, site: self.site.clone().into() };
        self.app.update(AppProps { store: self.store.clone(), look });
    }

    /// Shows a lesson, by name or URL.
    pub fn teach(&self, lesson: &str) {
        super::open_lesson(&self.store, &self.site, lesson);
    }

    /// Shows a share link's fragment.
    pub fn open(&self, fragment: &str) {
        self.store.dispatch(super::opening(Link::from_fragment(fragment)));
    }

    /// Shows the file at `src`, or else `text`. `settings` has names and values in turn.
    pub fn show(&self, text: String, src: Option<String>, settings: Vec<String>) {
        let show = move |store: &Store, text| show(store, text, &settings);
        match src {
            Some(url) => super::fetch(&self.store, url, show),
            None => show(&self.store, text),
        }
    }

    /// Moves as the `step` attribute says. None is the most telling step.
    pub fn go(&self, step: Option<String>) {
        self.forget_notice_about("`step`");
        self.store.dispatch(step.map_or(Action::Go(Move::Highlight), |step| going(&step)));
    }

    /// Takes the view down.
    pub fn close(self) {
        self.store.close();
        self.app.destroy();
    }
}

impl Embed {
    /// An attribute's old fault is no longer true once it changes.
    fn forget_notice_about(&self, attribute: &str) {
        if self.store.session().notice.as_ref().is_some_and(|notice| notice.contains(attribute)) {
            self.store.dispatch(Action::Notice(None));
        }
    }
}

fn going(step: &str) -> Action {
    match (step, step.parse::<usize>()) {
        ("last", _) => Action::Go(Move::Last),
        ("first-spill", _) => Action::Go(Move::FirstSpill),
        (_, Ok(number)) => Action::Go(Move::To(number.saturating_sub(1))),
        _ => Action::Notice(Some(format!(
            "`step` cannot be `{step}`: expected a number, last or first-spill."
        ))),
    }
}

fn show(store: &Store, text: String, settings: &[String]) {
    let (mut link, mut then) = (Link::default(), Vec::new());
    link.text = text;
    for [name, value] in settings.as_chunks().0 {
        match name.as_str() {
            "function" => link.function = Some(value.clone()),
            "select" => link.selected = Some(format!("${}", value.trim_start_matches('$'))),
            "step" => then.push(going(value)),
            _ => {
                // A run that ignored a setting would show something else than the author meant.
                if let Err(error) = link.options.set(name, value) {
                    return store
                        .dispatch_all([Action::Clear, Action::Notice(Some(format!("{}.", error.message)))]);
                }
            }
        }
    }
    store.dispatch_all([Action::Show(Box::new(link))].into_iter().chain(then));
}
