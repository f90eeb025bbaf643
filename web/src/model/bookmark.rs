//! Where a tab was, for going back there after a reload. docs/links.md has the format.

use regscope_engine::Link;
use serde::{Deserialize, Serialize};

use super::drafts::Drafts;
use super::session::{Action, Origin, Session};
use crate::examples::EXAMPLES;

const VERSION: u32 = 1;
/// A given text of more than this is found again in the address that gave it.
const LARGEST_TEXT: usize = 200_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Bookmark {
    version: u32,
    example: Option<String>,
    draft: Option<u64>,
    /// Without the texts, if they are kept elsewhere.
    view: Link,
}

impl Bookmark {
    pub(crate) fn of(session: &Session) -> Self {
        let is_kept_elsewhere = session.origin != Origin::Given || session.text.len() > LARGEST_TEXT;
        let (example, draft) = match &session.origin {
            Origin::Example(index) => (Some(EXAMPLES[*index].title.into()), None),
            Origin::Draft(draft) => (None, draft.key()),
            Origin::Given => (None, None),
        };
        Self {
            version: VERSION,
            example,
            draft,
            view: if is_kept_elsewhere { session.view() } else { session.link() },
        }
    }

    /// None if what it points to is gone. `address` is the link in the address bar.
    pub(crate) fn reopening(self, drafts: &Drafts, address: Option<&Link>) -> Option<Action> {
        let Self { version: VERSION, example, draft, mut view } = self else { return None };
        let (source, origin) = if let Some(title) = example {
            let index = EXAMPLES.iter().position(|example| example.title == title)?;
            (EXAMPLES[index].link(), Origin::Example(index))
        } else if draft.is_some() {
            let draft = drafts.all().iter().find(|known| known.key() == draft)?;
            (draft.link()?.clone(), Origin::Draft(draft.clone()))
        } else if view.text.is_empty() {
            (address?.clone(), Origin::Given)
        } else {
            (view.clone(), Origin::Given)
        };
        (view.text, view.after) = (source.text, source.after);
        Some(Action::Show(Box::new(view), origin))
    }
}
