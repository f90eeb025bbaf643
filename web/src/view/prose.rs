//! Sentences, with their code set as code and their terms explained.

use yew::prelude::*;

use crate::model::glossary::{self, GLOSSARY};

/// What stands between backticks is code.
pub(super) fn prose(text: &str) -> Html {
    set(text, |words| words.into())
}

/// As [`prose`], with a tip on the first use of each glossary term that is not yet `seen`.
pub(super) fn glossed(text: &str, seen: &mut Vec<usize>) -> Html {
    set(text, |words| {
        let piece = |(words, term): (&str, Option<usize>)| match term {
            Some(index) => html! {
                <button class="term" popovertarget={format!("term-{index}")} title={GLOSSARY[index].1.replace('`', "")}>{ words }</button>
            },
            None => words.into(),
        };
        glossary::split(words, seen).into_iter().map(piece).collect()
    })
}

fn set(text: &str, mut words: impl FnMut(&str) -> Html) -> Html {
    let piece = |(at, piece): (usize, &str)| {
        if at % 2 == 1 {
            html! { <code>{ piece }</code> }
        } else {
            words(piece)
        }
    };
    text.split('`').enumerate().map(piece).collect()
}

/// The tips that terms open.
pub(super) fn tips() -> Html {
    html! { <Tips /> }
}

#[component]
fn Tips() -> Html {
    html! {
        for (index, (term, meaning)) in GLOSSARY.iter().enumerate() {
            <p class="tip" popover="auto" role="note" id={format!("term-{index}")}><strong>{ *term }</strong>{ prose(meaning) }</p>
        }
    }
}
