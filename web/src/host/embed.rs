//! The inside of a `<reg-scope>` element. `element.js` is its outside.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use regscope_engine::{Link, Machine};
use regscope_service::protocol::Work;
use wasm_bindgen::prelude::*;
use web_sys::Element;
use yew::AppHandle;

use crate::model::course::located;
use crate::model::drafts::Drafts;
use crate::model::run::Move;
use crate::model::session::{Action, Origin, Session};
use crate::store::Store;
use crate::view::{App, AppProps, Look, Panels};

/// One instance. Its methods take the element's attributes as they are written.
#[wasm_bindgen]
pub struct Embed {
    store: Store,
    app: AppHandle<App>,
    site: String,
    /// The `step` attribute, which may change while a file is on its way.
    step: Rc<RefCell<Option<String>>>,
    panels_fault: Option<String>,
    source: LastFile,
    output: LastFile,
    description: LastFile,
}

/// The last URL that an attribute had, and its text, so that a change of another attribute shows at once.
#[derive(Clone, Default)]
struct LastFile(Rc<RefCell<Option<(String, String)>>>);

impl LastFile {
    /// Calls `then` with the text at `url`, if there is a URL.
    fn with(&self, store: &Store, url: Option<String>, then: impl FnOnce(&Store, Option<String>) + 'static) {
        let Some(url) = url else { return then(store, None) };
        let (last, known) = (self.clone(), self.0.borrow().clone().filter(|(known, _)| *known == url));
        match known {
            Some((_, text)) => then(store, Some(text)),
            None => super::fetch(store, url.clone(), move |store, text| {
                last.0.replace(Some((url, text.clone())));
                then(store, Some(text));
            }),
        }
    }
}

#[wasm_bindgen]
impl Embed {
    /// `site` is the folder of the build. `on_step` gets each new step, from 1, and the count of steps.
    #[wasm_bindgen(constructor)]
    pub fn new(root: Element, site: String, on_step: js_sys::Function) -> Self {
        let (store, told) = (Store::new(Session::new(Drafts::default())), Cell::new(None));
        store.watch(move |store| {
            let session = store.session();
            let settled = session.scene.as_ref().ok().filter(|_| session.work < Some(Work::Run));
            let position = settled.map(|scene| (scene.step + 1, scene.trace().steps.len()));
            if let Some((step, steps)) = position.filter(|_| told.replace(position) != position) {
                let _ = on_step.call2(&JsValue::NULL, &step.into(), &steps.into());
            }
        });
        let props = AppProps { store: store.clone(), look: Look::default() };
        let app = yew::Renderer::<App>::with_root_and_props(root, props).render();
        Self {
            store,
            app,
            site,
            step: Rc::default(),
            panels_fault: None,
            source: LastFile::default(),
            output: LastFile::default(),
            description: LastFile::default(),
        }
    }

    /// Applies `panels` and `readonly`.
    pub fn dress(&mut self, panels: Option<String>, readonly: bool) {
        let old_fault = self.panels_fault.take();
        self.take_back(old_fault);
        let panels = panels.as_deref().map_or(Ok(Panels::COMPACT), Panels::named).unwrap_or_else(|why| {
            self.panels_fault = Some(why.clone());
            self.store.dispatch(Action::Notice(Some(why)));
            Panels::COMPACT
        });
        let look = Look { readonly, panels, site: self.site.clone().into(), ..Look::default() };
        self.app.update(AppProps { store: self.store.clone(), look });
    }

    /// Applies `assembly`.
    #[wasm_bindgen(js_name = showAssembly)]
    pub fn show_assembly(&self, is_on: bool) {
        self.store.dispatch(Action::ShowAssembly(is_on));
    }

    /// Shows a set of exercises, by name.
    pub fn practise(&self, name: &str) {
        super::open_practice(&self.store, name);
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
        let (step, description, output) = (self.step.clone(), self.description.clone(), self.output.clone());
        let url = |wanted: &str| {
            let found = settings.as_chunks().0.iter().find(|[name, url]| name == wanted && !url.is_empty());
            found.map(|[_, url]| url.clone())
        };
        let (machine, after) = (url("machine"), url("after"));
        let show = move |store: &Store, mut link: Link| {
            output.with(store, after, move |store, after| {
                after.into_iter().for_each(|after| (link.after, link.observes) = (after, true));
                description.with(store, machine, move |store, description| {
                    show(store, link, description, &settings, step.borrow().clone())
                })
            })
        };
        match fragment.map(|fragment| Link::from_fragment(&fragment)) {
            Some(Ok(link)) => show(&self.store, link),
            Some(damaged) => self.store.dispatch(super::opening(damaged)),
            None => {
                self.source.with(&self.store, src, |store, file| show(store, link_of(file.unwrap_or(text))))
            }
        }
    }

    /// Moves as the `step` attribute says. None is the most telling step.
    pub fn go(&self, step: Option<String>) {
        self.take_back(self.step.replace(step.clone()).and_then(|old| move_named(&old).err()));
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
    fn take_back(&self, fault: Option<String>) {
        if fault.is_some() && self.store.session().notice == fault {
            self.store.dispatch(Action::Notice(None));
        }
    }
}

fn move_named(step: &str) -> Result<Move, String> {
    match (step, step.parse::<usize>()) {
        ("last", _) => Ok(Move::Last),
        ("first-spill", _) => Ok(Move::FirstSpill),
        (_, Ok(number)) => Ok(Move::To(number.saturating_sub(1))),
        _ => Err(format!("`step` cannot be `{step}`: expected a number, last or first-spill.")),
    }
}

fn going(step: &str) -> Action {
    move_named(step).map_or_else(|fault| Action::Notice(Some(fault)), Action::Go)
}

fn link_of(text: String) -> Link {
    let mut link = Link::default();
    link.text = text;
    link
}

fn show(
    store: &Store,
    mut link: Link,
    description: Option<String>,
    settings: &[String],
    step: Option<String>,
) {
    match description.as_deref().map(Machine::read).transpose() {
        Ok(machine) => link.options.machine = machine.or(link.options.machine),
        Err(error) => return store.dispatch_all([Action::Clear, Action::Notice(Some(located(&error)))]),
    }
    for [name, value] in settings.as_chunks().0 {
        match name.as_str() {
            "machine" | "after" => {}
            "assembly" => link.assembly = true,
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
