//! A session that views and hosts share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use regscope_engine::lesson::Lesson;
use regscope_engine::{Error, Link};
use regscope_service::practice::Exercise;
use regscope_service::protocol::{Part, Request};
use yew::Callback;

use crate::client::{self, Errand};
use crate::model::course::Course;
use crate::model::session::{self, Action, Session};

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
        use Action::{Clear, Edit, Load, LoadPair, Open, OpenDraft, Show, Teach};
        for action in actions {
            if matches!(action, Clear | Edit(_) | Load(_) | LoadPair(..) | OpenDraft(_) | Open(..) | Show(..))
            {
                self.take_ticket();
            }
            match &action {
                Teach(file) => self.open_lesson(&Request::Lesson, file, |file, lesson| {
                    Some(Action::Learn(file, lesson, None))
                }),
                Show(link, _) => self.resume_lesson(link),
                Load(text) => session::link_in(text).iter().for_each(|link| self.resume_lesson(link)),
                _ => {}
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
        let on_parts = move |parts: Vec<Part>| {
            store.dispatch_all(parts.into_iter().map(|part| Action::Hear(part.into())))
        };
        // The old work goes first, so that the new does not wait for it.
        self.0.asked.take();
        let errand =
            session.query().map(|query| client::ask(&Request::View(query.into()), session.texts(), on_parts));
        self.0.asked.replace((session.requests, errand));
    }

    /// Acts on a lesson once the engine has read or made it, unless the user has opened something else meanwhile.
    fn open_lesson(
        &self,
        request: &Request,
        file: &str,
        action: impl FnOnce(String, Result<Lesson, Error>) -> Option<Action> + 'static,
    ) {
        let (store, ticket) = (self.clone(), self.take_ticket());
        let open = move |part| match part {
            _ if !store.is_latest(ticket) => {}
            Part::Lesson(file, lesson) => store.dispatch_all(action(file, lesson)),
            Part::Trouble(why) => store.dispatch(Action::Notice(Some(why))),
            _ => {}
        };
        client::ask_once(request, [file, ""], open).let_finish();
    }

    fn resume_lesson(&self, link: &Link) {
        let (Some(file), Some(index)) = (&link.lesson, link.page.and_then(|page| page.checked_sub(1))) else {
            return;
        };
        let exercise = link.practice.as_ref().and_then(|name| name.parse().ok());
        self.open_lesson(&Request::Lesson, file, move |file, lesson| {
            let lesson = lesson.ok().filter(|lesson| index < lesson.pages.len())?;
            Some(Action::Resume(Course { index, exercise, ..Course::new(&file, lesson) }.into()))
        });
    }

    pub(crate) fn practise(&self, exercise: Exercise) {
        self.open_lesson(&Request::Exercise(exercise.to_string()), "", move |file, lesson| {
            Some(Action::Learn(file, lesson, Some(exercise)))
        });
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
