//! Answers that are made ahead of time, so that a view can open without the engine.
//!
//! A recording is a JSON object that has each answer's messages, in base64, under the key of its request.

use std::hash::Hasher;

use base64::prelude::{BASE64_STANDARD, Engine};
use regscope_engine::Link;
use regscope_engine::lesson::{Lesson, Page};
use serde_json::{Map, Value};

use crate::protocol::{Query, Request};
use crate::{Missing, Service};

/// A recording from any other build is passed over, since the parts may have changed. A test keeps this current.
const WIRE: &str = "4a071c52095fc441";
/// The reader of a larger text is better served by the engine.
const LARGEST_TEXT: usize = 300_000;

/// `request` is in JSON. None if it is too large to have been recorded.
pub fn key(request: &str, [text, after]: [&str; 2]) -> Option<String> {
    (text.len() + after.len() <= LARGEST_TEXT).then_some(())?;
    let mut hasher = fnv::FnvHasher::default();
    // HTML does not keep the line breaks at the end of a block.
    for part in [env!("CARGO_PKG_VERSION"), WIRE, request, text.trim_end(), after.trim_end()] {
        hasher.write(part.as_bytes());
        hasher.write(&[0]);
    }
    Some(format!("{:016x}", hasher.finish()))
}

/// The view that a lesson's page opens.
pub fn link_of(page: &Page) -> Link {
    let (mut link, page) = (Link::default(), page.clone());
    (link.text, link.options, link.selected, link.function) =
        (page.mir, page.options, page.select, page.function);
    (link.observes, link.after) = (!page.after.is_empty(), page.after);
    link
}

/// The views that some links open, and a lesson with its pages.
///
/// # Errors
/// As for [`Service::answer`].
pub fn record(links: &[Link], lesson: Option<&str>) -> Result<String, Missing> {
    let (mut service, mut answers) = (Service::default(), Map::new());
    let pages: Vec<Link> = lesson
        .iter()
        .flat_map(|file| Lesson::read(file))
        .flat_map(|lesson| lesson.pages)
        .map(|page| link_of(&page))
        .collect();
    let views = links
        .iter()
        .chain(&pages)
        .map(|link| (Request::View(Query::opening(link).into()), [link.text.as_str(), &link.after]));
    for (request, texts) in views.chain(lesson.map(|file| (Request::Lesson, [file, ""]))) {
        let Some(key) = serde_json::to_string(&request).ok().and_then(|json| key(&json, texts)) else {
            continue;
        };
        let mut messages = Vec::new();
        service.answer(&request, texts, &mut |message| messages.push(BASE64_STANDARD.encode(message)))?;
        answers.insert(key, messages.into());
    }
    Ok(Value::from(answers).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_change_when_the_messages_do() {
        let mut link = Link::default();
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/examples/riscv-spill.mir");
        link.text = std::fs::read_to_string(file).unwrap();
        let request = Request::View(Query::opening(&link).into());
        let mut hasher = fnv::FnvHasher::default();
        Service::default().answer(&request, [&link.text, ""], &mut |message| hasher.write(message)).unwrap();
        assert_eq!(format!("{:016x}", hasher.finish()), WIRE, "set WIRE to the new hash");
    }
}
