//! A session that views and hosts share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use yew::Callback;

use crate::model::session::{Action, Session};

#[derive(Clone)]
pub(crate) struct Store(Rc<Shared>);

struct Shared {
    session: RefCell<Rc<Session>>,
    watchers: RefCell<Vec<Callback<Store>>>,
    /// Counts the user's choices of a text, so that a slow download cannot replace a later one.
    tickets: Cell<u32>,
}

impl PartialEq for Store {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Store {
    pub(crate) fn new(session: Session) -> Self {
        let session = RefCell::new(Rc::new(session));
        Self(Rc::new(Shared { session, watchers: RefCell::default(), tickets: Cell::new(0) }))
    }

    pub(crate) fn session(&self) -> Rc<Session> {
        self.0.session.borrow().clone()
    }

    pub(crate) fn dispatch(&self, action: Action) {
        self.dispatch_all([action]);
    }

    /// The watchers see only the state after the last action.
    pub(crate) fn dispatch_all(&self, actions: impl IntoIterator<Item = Action>) {
        use Action::{Clear, Edit, Load, LoadPair, OpenDraft, OpenExample, Show, Teach};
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
            ) {
                self.take_ticket();
            }
            Rc::make_mut(&mut self.0.session.borrow_mut()).apply(action);
        }
        // A watcher may dispatch in its turn.
        let watchers = self.0.watchers.borrow().clone();
        watchers.iter().for_each(|watcher| watcher.emit(self.clone()));
    }

    /// Has `watcher` called after every action.
    pub(crate) fn watch(&self, watcher: impl Fn(Store) + 'static) {
        self.0.watchers.borrow_mut().push(watcher.into());
    }

    /// Lets go of the watchers, which may hold the store.
    pub(crate) fn close(&self) {
        self.take_ticket();
        self.0.watchers.take();
    }

    pub(crate) fn take_ticket(&self) -> u32 {
        self.0.tickets.update(|count| count + 1);
        self.0.tickets.get()
    }

    pub(crate) fn is_latest(&self, ticket: u32) -> bool {
        self.0.tickets.get() == ticket
    }
}
