//! A session that views and hosts share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use regscope_service::practice::Exercise;
use regscope_service::protocol::{Part, Request};
use yew::Callback;

use crate::client::{self, Errand};
use crate::model::session::{Action, Session};

#[derive(Clone)]
pub(crate) struct Store(Rc<Shared>);

struct Shared {
    session: RefCell<Rc<Session>>,
    watchers: RefCell<Vec<Callback<Store>>>,
    /// Counts the user's choices of a text, so that a slow download cannot replace a later one.
    tickets: Cell<u32>,
    /// The work that the engine has in hand, and the session's count of requests when it was asked.
    asked: RefCell<(u32, Option<Errand>)>,
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Store {
    pub(crate) fn new(session: Session) -> Self {
        let session = RefCell::new(Rc::new(session));
        Self(Rc::new(Shared {
            session,
            watchers: RefCell::default(),
            tickets: Cell::new(0),
            asked: RefCell::default(),
        }))
    }

    pub(crate) fn session(&self) -> Rc<Session> {
        self.0.session.borrow().clone()
    }

    pub(crate) fn dispatch(&self, action: Action) {
        self.dispatch_all([action]);
    }

    /// The watchers see only the state after the last action.
    pub(crate) fn dispatch_all(&self, actions: impl IntoIterator<Item = Action>) {
        use Action::{Clear, Edit, Load, LoadPair, OpenDraft, OpenExample, Practise, Show, Teach};
        for action in actions {
            if matches!(
                action,
                Clear
                    | Edit(_)
                    | Load(_)
                    | LoadPair(..)
                    | OpenDraft(_)
                    | OpenExample(_)
                    | Show(..)
                    | Teach(_)
                    | Practise(..)
            ) {
                self.take_ticket();
            }
            Rc::make_mut(&mut self.0.session.borrow_mut()).apply(action);
        }
        self.ask_as_needed();
        // A watcher may dispatch in its turn.
        let watchers = self.0.watchers.borrow().clone();
        watchers.iter().for_each(|watcher| watcher.emit(self.clone()));
    }

    fn ask_as_needed(&self) {
        let (session, store) = (self.session(), self.clone());
        if self.0.asked.borrow().0 == session.requests {
            return;
        }
        let on_parts = move |parts: Vec<Part>| store.dispatch_all(parts.into_iter().map(Action::Hear));
        // The old work goes first, so that the new does not wait for it.
        self.0.asked.take();
        let errand =
            session.query().map(|query| client::ask(&Request::View(query.into()), session.texts(), on_parts));
        self.0.asked.replace((session.requests, errand));
    }

    /// Has the exercise made, and opens it unless the user has opened something else meanwhile.
    pub(crate) fn practise(&self, exercise: Exercise) {
        let (store, ticket) = (self.clone(), self.take_ticket());
        let open = move |part| match part {
            _ if !store.is_latest(ticket) => {}
            Part::Text(Some(file)) => store.dispatch(Action::Practise(exercise, file)),
            Part::Trouble(why) => store.dispatch(Action::Notice(Some(why))),
            _ => store.dispatch(Action::Notice(Some("That exercise could not be made.".into()))),
        };
        client::ask_once(&Request::Exercise(exercise.to_string()), ["", ""], open).let_finish();
    }

    /// Has `watcher` called after every action.
    pub(crate) fn watch(&self, watcher: impl Fn(Store) + 'static) {
        self.0.watchers.borrow_mut().push(watcher.into());
    }

    /// Lets go of the watchers, which may hold the store.
    pub(crate) fn close(&self) {
        self.take_ticket();
        self.0.watchers.take();
        self.0.asked.take();
    }

    pub(crate) fn take_ticket(&self) -> u32 {
        self.0.tickets.update(|count| count + 1);
        self.0.tickets.get()
    }

    pub(crate) fn is_latest(&self, ticket: u32) -> bool {
        self.0.tickets.get() == ticket
    }
}
