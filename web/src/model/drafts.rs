//! The user's own texts, which outlive examples, links and reloads.

use std::cell::OnceCell;
use std::rc::Rc;

use regscope_engine::Link;

/// Editing an example or a link starts a new draft, and only the oldest of this many goes.
const KEPT: usize = 5;

/// A draft is stored as a link's fragment, and packed or unpacked only when that is needed.
struct Draft {
    link: OnceCell<Option<Link>>,
    fragment: OnceCell<Option<String>>,
}

/// The latest first.
#[derive(Clone, Default)]
pub(crate) struct Drafts(Vec<Rc<Draft>>);

impl PartialEq for Drafts {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(Rc::as_ptr).eq(other.0.iter().map(Rc::as_ptr))
    }
}

impl Drafts {
    /// A line that this release cannot read is kept as it is.
    pub(crate) fn from_stored(stored: &str) -> Self {
        let draft = |line: &str| Rc::new(Draft { link: OnceCell::new(), fragment: Some(line.into()).into() });
        Self(stored.lines().map(draft).collect())
    }

    /// One fragment to a line. None if a draft is too large for one.
    pub(crate) fn to_stored(&self) -> Option<String> {
        let lines = self.0.iter().map(|draft| {
            draft.fragment.get_or_init(|| draft.link.get()?.as_ref()?.to_fragment().ok()).as_deref()
        });
        Some(lines.collect::<Option<Vec<_>>>()?.join("\n"))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn get(&self, index: usize) -> Option<&Link> {
        let draft = self.0.get(index)?;
        draft.link.get_or_init(|| Link::from_fragment(draft.fragment.get()?.as_ref()?).ok()).as_ref()
    }

    /// Puts a draft first, in place of its earlier state if it had one.
    pub(crate) fn keep(&mut self, link: Link, replacing: Option<usize>) {
        if let Some(index) = replacing {
            self.0.remove(index);
        }
        self.0.insert(0, Rc::new(Draft { link: Some(link).into(), fragment: OnceCell::new() }));
        self.0.truncate(KEPT);
    }
}
