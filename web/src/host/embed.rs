//! The inside of a `<reg-scope>` element. `element.js` is its outside.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use regscope_engine::Link;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;

use super::store::Store;
use crate::model::drafts::Drafts;
use crate::model::run::Move;
use crate::model::session::{Action, Origin, Session};
use crate::view::{App, AppProps, Look, Panels};

/// One instance. Its methods take the element's attributes as they are written.
#[wasm_bindgen]
pub struct Embed {
    store: Store,
    app: AppHandle<App>,
    site: String,
    /// The `step` attribute, which may change while a file is on its way.
    step: Rc<RefCell<Option<String>>>,
    /// The last `src` and its text, so that a change of settings shows at once.
    fetched: Rc<RefCell<Option<(String, String)>>>,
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
        let app = yew::Renderer::<App>::with_root_and_props(root, props).render();
        Self { store, app, site, step: Rc::default(), fetched: Rc::default() }
    }

    /// Applies `panels` and `readonly`.
    pub fn dress(&mut self, panels: Option<String>, readonly: bool) {
        self.forget_notice_about("`panels`");
        let panels = panels.as_deref().map_or(Ok(Panels::COMPACT), Panels::named).unwrap_or_else(|why| {
            self.store.dispatch(Action::Notice(Some(why)));
            Panels::COMPACT
        });
        let look =
            Look { embedded: true, readonly, panels, site: self.site.clone().into(), ..Look::default() };
        self.app.update(AppProps { store: self.store.clone(), look });
    }

    /// Shows a lesson, by name or URL.
    pub fn teach(&self, lesson: &str) {
        super::open_lesson(&self.store, &self.site, lesson);
    }

    /// Shows a share link's fragment, or else the file at `src`, or else `text`. `settings` has names and
    /// values in turn.
    pub fn show(
        &self,
        text: String,
        src: Option<String>,
        fragment: Option<String>,
        step: Option<String>,
        settings: Vec<String>,
    ) {
        self.step.replace(step);
        let step = self.step.clone();
        let show = move |store: &Store, link| show(store, link, &settings, step.borrow().clone());
        let fetched = self.fetched.clone();
        let known = fetched.borrow().clone().filter(|(url, _)| Some(url) == src.as_ref());
        match (fragment.map(|fragment| Link::from_fragment(&fragment)), known, src) {
            (Some(Ok(link)), ..) => show(&self.store, link),
            (Some(damaged), ..) => self.store.dispatch(super::opening(damaged)),
            (_, Some((_, text)), _) => show(&self.store, link_of(text)),
            (.., Some(url)) => super::fetch(&self.store, url.clone(), move |store, text| {
                fetched.replace(Some((url, text.clone())));
                show(store, link_of(text));
            }),
            _ => show(&self.store, link_of(text)),
        }
    }

    /// Moves as the `step` attribute says. None is the most telling step.
    pub fn go(&self, step: Option<String>) {
        self.forget_notice_about("`step`");
        self.step.replace(step.clone());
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

fn link_of(text: String) -> Link {
    let mut link = Link::default();
    link.text = text;
    link
}

fn show(store: &Store, mut link: Link, settings: &[String], step: Option<String>) {
    for [name, value] in settings.as_chunks().0 {
        match name.as_str() {
            "function" => (link.function, link.occurrence) = (Some(value.clone()), None),
            "select" => link.selected = Some(format!("${}", value.trim_start_matches('$'))),
            _ => {
                // A run that ignored a setting would show something else than the author meant.
                if let Err(error) = link.options.set(name, value) {
                    return store
                        .dispatch_all([Action::Clear, Action::Notice(Some(format!("{}.", error.message)))]);
                }
            }
        }
    }
    store.dispatch_all(
        [Action::Show(Box::new(link), Origin::Given)].into_iter().chain(step.as_deref().map(going)),
    );
}
