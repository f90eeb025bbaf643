//! Links open whole, or say what is wrong with them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use regscope_engine::{Link, Options};

fn sample() -> Link {
    let mut link = Link::default();
    link.text = "name: é\r\nbody: |\n  </script>".into();
    for (name, value) in
        [("walk", "forward"), ("carry-fallback", "off"), ("emergency-slots", "2"), ("reserve", "x5 $x6")]
    {
        link.options.set(name, value).unwrap();
    }
    (link.function, link.step, link.selected) = (Some("é".into()), Some(7), Some("$x5".into()));
    (link.compare, link.after) = (Some("pasted".into()), "name: é".into());
    link
}

#[test]
fn a_link_gives_its_view_back() {
    let fragment = sample().to_fragment().unwrap();
    assert!(fragment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)));
    assert_eq!(Link::from_fragment(&format!("#{fragment}")), Ok(sample()));
}

/// Made with Python's json, zlib and base64, from docs/links.md.
#[test]
fn format_1_still_opens() {
    assert_eq!(Link::from_fragment(include_str!("link-v1.txt").trim()), Ok(sample()));
}

#[test]
fn every_cut_and_every_changed_character_is_noticed() {
    let fragment = sample().to_fragment().unwrap();
    for at in 0..fragment.len() {
        assert!(Link::from_fragment(&fragment[..at]).unwrap_err().message.contains("cut short"), "{at}");
        let other = if &fragment[at..=at] == "A" { "g" } else { "A" };
        let changed = Link::from_fragment(&format!("{}{other}{}", &fragment[..at], &fragment[at + 1..]));
        assert!(changed.is_err() || changed == Ok(sample()), "{at}");
    }
}

#[test]
fn a_later_format_and_a_bomb_are_named() {
    assert!(Link::from_fragment("v2.AAAA").unwrap_err().message.contains("format 2"));
    let bomb = miniz_oxide::deflate::compress_to_vec_zlib(&vec![b' '; 65 << 20], 1);
    let error = Link::from_fragment(&format!("v1.{}", URL_SAFE_NO_PAD.encode(bomb))).unwrap_err();
    assert_eq!(error.message, "a link holds at most 64 MB of text");
}

#[test]
fn options_are_spelled_as_they_are_read() {
    let mut again = Options::default();
    sample().options.given().for_each(|(name, value)| again.set(name, &value).unwrap());
    assert_eq!(again, sample().options);
    assert_eq!(
        again.set("walk", "up").unwrap_err().message,
        "`walk` cannot be `up`: expected one of backward, forward"
    );
}
