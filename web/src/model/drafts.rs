//! The user's own texts, which outlive examples, links and reloads.
//!
//! Every tab writes to one list. So a tab never writes the list as it knows it: it reads the list again, takes
//! out the line that it is replacing, and puts its new one first.

use std::cell::{Cell, OnceCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use regscope_engine::Link;

/// Only the oldest of this many goes.
const KEPT: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Unsaved,
    Stored,
    /// There was no room for it.
    Refused,
}

/// One state of one text. It is stored as a link's fragment, and packed or unpacked only when that is needed.
#[derive(Clone, Debug)]
pub(crate) struct Draft(Rc<Content>);

#[derive(Debug)]
struct Content {
    link: OnceCell<Option<Link>>,
    line: OnceCell<Option<Rc<str>>>,
    /// The stored line of an earlier state.
    replaces: Option<Rc<str>>,
    state: Cell<State>,
}

impl PartialEq for Draft {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Draft {
    fn stored(line: &str) -> Self {
        let line = Some(line.into()).into();
        Self(Rc::new(Content { link: OnceCell::new(), line, replaces: None, state: State::Stored.into() }))
    }

    /// None if it is damaged, or from a later release.
    pub(crate) fn link(&self) -> Option<&Link> {
        self.0.link.get_or_init(|| Link::from_fragment(self.0.line.get()?.as_ref()?).ok()).as_ref()
    }

    /// None if it is too large for a link.
    fn line(&self) -> Option<&Rc<str>> {
        self.0.line.get_or_init(|| Some(self.link()?.to_fragment().ok()?.into())).as_ref()
    }

    /// For a line that was made elsewhere, since that takes a while.
    pub(crate) fn take_line(&self, line: Option<String>) {
        self.0.line.get_or_init(|| line.map(Into::into));
    }

    /// Its line in the storage, or that of the last state that got there.
    fn stored_line(&self) -> Option<&Rc<str>> {
        if self.0.state.get() == State::Stored { self.line() } else { self.0.replaces.as_ref() }
    }

    /// What to find it by after a reload.
    pub(crate) fn key(&self) -> Option<u64> {
        self.stored_line().map(|line| rustc_hash::FxBuildHasher.hash_one(line))
    }
}

/// What the user should be told about a save.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shortage {
    NoRoom,
    DroppedLarger,
}

/// The latest first.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Drafts(Vec<Draft>);

impl Drafts {
    /// One fragment to a line. A line that this release cannot read is kept as it is.
    pub(crate) fn from_stored(stored: &str) -> Self {
        Self(stored.lines().map(Draft::stored).collect())
    }

    pub(crate) fn all(&self) -> &[Draft] {
        &self.0
    }

    pub(crate) fn has_unsaved(&self) -> bool {
        self.0.iter().any(|draft| draft.0.state.get() == State::Unsaved)
    }

    /// The latest that has yet to be made into a line.
    pub(crate) fn unpacked(&self) -> Option<&Draft> {
        self.0.iter().find(|draft| draft.0.line.get().is_none())
    }

    /// Puts a draft first, in place of its earlier state or of one with the same text.
    pub(crate) fn keep(&mut self, link: Link, earlier: Option<&Draft>) -> Draft {
        let is_twin = |draft: &&Draft| {
            draft
                .0
                .link
                .get()
                .and_then(Option::as_ref)
                .is_some_and(|known| known.text == link.text && known.after == link.after)
        };
        let earlier = earlier.or_else(|| self.0.iter().find(is_twin)).cloned();
        let replaces = earlier.as_ref().and_then(Draft::stored_line).cloned();
        let content = Content {
            link: Some(link).into(),
            line: OnceCell::new(),
            replaces,
            state: State::Unsaved.into(),
        };
        self.0.retain(|draft| Some(draft) != earlier.as_ref());
        self.0.insert(0, Draft(Rc::new(content)));
        self.0.truncate(KEPT);
        self.0[0].clone()
    }

    /// Adds the unsaved drafts to what is `stored` now, and gives the list that results. `write` says whether
    /// there was room.
    pub(crate) fn save(&self, stored: &str, mut write: impl FnMut(&str) -> bool) -> (Self, Option<Shortage>) {
        let (mut lines, mut shortage): (Vec<&str>, _) = (stored.lines().collect(), None);
        for draft in self.0.iter().rev().filter(|draft| draft.0.state.get() == State::Unsaved) {
            let others = lines.iter().copied().filter(|&line| Some(line) != draft.0.replaces.as_deref());
            let written = draft.line().and_then(|line| write_first(line, others, &mut write));
            draft.0.state.set(if written.is_some() { State::Stored } else { State::Refused });
            match written {
                Some((all, has_dropped)) => {
                    (lines, shortage) = (all, has_dropped.then_some(Shortage::DroppedLarger))
                }
                None => shortage = Some(Shortage::NoRoom),
            }
        }
        let is_refused = |draft: &Draft| draft.0.state.get() == State::Refused;
        let draft_of = |line: &str| {
            let known = self
                .0
                .iter()
                .find(|draft| !is_refused(draft) && draft.line().is_some_and(|own| **own == *line));
            known.cloned().unwrap_or_else(|| Draft::stored(line))
        };
        let mut drafts: Vec<Draft> = lines.into_iter().map(draft_of).collect();
        for (at, draft) in self.0.iter().enumerate().filter(|(_, draft)| is_refused(draft)) {
            drafts.insert(at.min(drafts.len()), draft.clone());
        }
        (Self(drafts), shortage)
    }
}

/// Gives the lines that were written, and whether any had to go. Only a larger one makes way for `first`,
/// since a large text most likely came from a file.
fn write_first<'a>(
    first: &'a str,
    others: impl Iterator<Item = &'a str>,
    write: &mut impl FnMut(&str) -> bool,
) -> Option<(Vec<&'a str>, bool)> {
    let mut lines: Vec<&str> =
        [first].into_iter().chain(others.filter(|&line| line != first)).take(KEPT).collect();
    let count = lines.len();
    while !write(&lines.join("\n")) {
        let largest = (1..lines.len()).max_by_key(|&at| lines[at].len())?;
        (lines.remove(largest).len() > first.len()).then_some(())?;
    }
    let has_dropped = lines.len() < count;
    Some((lines, has_dropped))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(text: &str) -> Link {
        let mut link = Link::default();
        link.text = text.into();
        link
    }

    fn noise(length: usize) -> String {
        (0..length as u64).map(|at| format!("{:x}", rustc_hash::FxBuildHasher.hash_one(at * at))).collect()
    }

    /// Saves to a storage of `room` bytes.
    fn save(drafts: &mut Drafts, storage: &mut String, room: usize) -> Option<Shortage> {
        let (saved, shortage) = drafts.save(&storage.clone(), |text| {
            text.len() <= room && {
                *storage = text.into();
                true
            }
        });
        *drafts = saved;
        shortage
    }

    fn texts(storage: &str) -> Vec<String> {
        Drafts::from_stored(storage).all().iter().map(|draft| draft.link().unwrap().text.clone()).collect()
    }

    #[test]
    fn two_tabs_keep_each_others_drafts() {
        let mut storage = link("shared").to_fragment().unwrap();
        let mut tabs = [Drafts::from_stored(&storage), Drafts::from_stored(&storage)];
        for (tab, text) in tabs.iter_mut().zip(["one", "two"]) {
            let shared = tab.all()[0].clone();
            let unsaved = tab.keep(link("half typed"), Some(&shared));
            tab.keep(link(text), Some(&unsaved));
            assert_eq!(save(tab, &mut storage, 1000), None);
        }
        assert_eq!(texts(&storage), ["two", "one"]);
    }

    #[test]
    fn a_draft_that_does_not_fit_costs_no_other() {
        let (mut drafts, mut storage) = (Drafts::default(), String::new());
        for (text, shortage) in
            [("first".into(), None), (noise(500), Some(Shortage::NoRoom)), ("last".into(), None)]
        {
            drafts.keep(link(&text), None);
            assert_eq!(save(&mut drafts, &mut storage, 1000), shortage);
        }
        assert_eq!((texts(&storage), drafts.all().len()), (vec!["last".into(), "first".into()], 3));
    }

    #[test]
    fn a_full_storage_gives_up_a_larger_draft() {
        let mut storage = link(&noise(100)).to_fragment().unwrap();
        let (mut drafts, room) = (Drafts::from_stored(&storage), storage.len());
        drafts.keep(link("small"), None);
        assert_eq!(save(&mut drafts, &mut storage, room), Some(Shortage::DroppedLarger));
        assert_eq!(texts(&storage), ["small"]);
    }

    #[test]
    fn a_draft_from_a_later_release_is_kept() {
        let (mut drafts, mut storage) = (Drafts::from_stored("v9.later"), "v9.later".to_owned());
        drafts.keep(link("mine"), None);
        save(&mut drafts, &mut storage, 1000);
        assert!(storage.ends_with("\nv9.later") && drafts.all()[1].link().is_none());
    }
}
