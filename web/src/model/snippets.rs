//! The HTML that puts a view on another page.

use std::fmt::Write;

use html_escape::{encode_double_quoted_attribute as attribute, encode_text};
use regscope_engine::Link;

/// `script` is the URL of `regscope.js`.
pub(crate) fn element(link: &Link, fragment: &str, script: &str) -> String {
    let view = [
        ("function", link.function.clone()),
        ("step", link.step.map(|step| step.to_string())),
        ("select", link.selected.clone()),
        ("assembly", link.assembly.then(String::new)),
    ];
    let spelt_out =
        link.options.given().chain(view.into_iter().filter_map(|(name, value)| Some((name, value?))));
    // The other attributes cannot say these.
    let needs_link = link.lesson.is_some()
        || link.compare.is_some()
        || link.observes
        || link.options.prefers_replay
        || link.options.follows_captures
        || link.occurrence.is_some()
        || link.options.machine.is_some();
    let mut attributes = String::new();
    for (name, value) in if needs_link { vec![("link", fragment.into())] } else { spelt_out.collect() } {
        let _ = write!(attributes, " {name}=\"{}\"", attribute(&value));
    }
    // HTML drops a line break that follows `<pre>`, so the text's first line stays its first.
    format!(
        "<script type=\"module\" src=\"{}\"></script>\n<reg-scope{attributes}><pre>\n{}</pre></reg-scope>",
        attribute(script),
        encode_text(&link.text)
    )
}

pub(crate) fn iframe(page: &str, fragment: &str) -> String {
    format!(
        "<iframe src=\"{}?embed#{fragment}\" title=\"regscope\" width=\"700\" height=\"800\" loading=\"lazy\" style=\"max-width: 100%; border: 0\"></iframe>",
        attribute(page)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text() {
        let mut link = Link::default();
        (link.text, link.function) = ("</pre><script>&".into(), Some("\"><img>".into()));
        link.options.set("walk", "forward").unwrap();
        assert_eq!(
            element(&link, "", "r.js").lines().skip(1).collect::<String>(),
            "<reg-scope walk=\"forward\" function=\"&quot;&gt;&lt;img&gt;\"><pre>&lt;/pre&gt;&lt;script&gt;&amp;</pre></reg-scope>"
        );
    }
}
