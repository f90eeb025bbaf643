//! Blanks out the parts of a body that mean nothing and would mislead the line reader. Everything else keeps
//! its line and column.
//!
//! Those are `/* comments */` in odd places, and IR names with spaces or punctuation, which LLVM prints
//! after a block's or an object's number without quoting them.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::scan::{is_plain_name, leading_number, lines_with, name_length, offset_in};
use super::{Block, Frame};

pub(super) fn tidy<'a>(body: &'a str, frame: &Frame) -> Cow<'a, str> {
    let mut body = Cow::Borrowed(body);
    // A name may hold a quote or a `;`, which would hide a comment.
    blank(&mut body, |body| object_names(body, frame));
    blank(&mut body, block_names);
    blank(&mut body, comments);
    body
}

fn blank(body: &mut Cow<'_, str>, find: impl Fn(&str) -> Vec<Range<usize>>) {
    let ranges = find(body);
    if ranges.is_empty() {
        return;
    }
    let (mut out, mut done) = (String::with_capacity(body.len()), 0);
    for range in ranges {
        let start = range.start.max(done);
        out.push_str(&body[done..start]);
        done = range.end.max(done);
        out.extend(body[start..done].chars().map(|c| if c == '\n' { c } else { ' ' }));
    }
    *body = Cow::Owned(out + &body[done..]);
}

fn object_names(body: &str, frame: &Frame) -> Vec<Range<usize>> {
    const PREFIX: &str = "%stack.";
    let odd = frame.objects().filter(|object| !object.fixed && !is_plain_name(&object.name));
    let odd: FxHashMap<u32, &str> = odd.map(|object| (object.number, object.name.as_str())).collect();
    if odd.is_empty() {
        return Vec::new();
    }
    let name_at = |at: usize| {
        let (number, rest) = leading_number(&body[at + PREFIX.len()..])?;
        let after = rest.strip_prefix('.')?.strip_prefix(odd.get(&number)?)?;
        Some(offset_in(body, rest)..offset_in(body, after))
    };
    memmem::find_iter(body.as_bytes(), PREFIX).filter_map(name_at).collect()
}

fn block_names(body: &str) -> Vec<Range<usize>> {
    let name_in = |line: &str| {
        let (_, rest) = leading_number(line.trim_ascii().strip_prefix("bb.")?)?;
        let header = rest.strip_suffix(':').filter(|_| rest.starts_with('.'))?;
        let tail = header[name_length(header)..].trim_ascii_start();
        if tail.is_empty() || tail.starts_with(": ") || Block::opens_attributes(tail) {
            return None;
        }
        let mut spaces = header.match_indices(' ').map(|(at, _)| at);
        let end = spaces.find(|&at| Block::opens_attributes(&header[at + 1..])).unwrap_or(header.len());
        Some(offset_in(body, header)..offset_in(body, header) + end)
    };
    lines_with(body, "bb.").filter_map(|(_, line)| name_in(line)).collect()
}

/// Those after an immediate stay, because llc prints them there.
fn comments(body: &str) -> Vec<Range<usize>> {
    let follows_immediate = |at: usize| {
        let Some(before) = body[..at].strip_suffix(' ') else { return false };
        let rest = before.trim_end_matches(|c: char| c.is_ascii_digit());
        rest.len() < before.len() && rest.ends_with([' ', '-'])
    };
    if memmem::find_iter(body.as_bytes(), "/*").all(follows_immediate) {
        return Vec::new();
    }
    let (bytes, mut found, mut at) = (body.as_bytes(), Vec::new(), 0);
    while let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr3(b'/', b'"', b';', rest)) {
        at += skipped;
        let length = match &bytes[at..] {
            [b'"', rest @ ..] => memchr::memchr2(b'"', b'\n', rest).map(|end| end + 2),
            [b';', rest @ ..] => memchr::memchr(b'\n', rest).map(|end| end + 1),
            [b'/', b'*', rest @ ..] => memmem::find(rest, b"*/").map(|end| end + 4),
            _ => Some(1),
        };
        let Some(length) = length else { break };
        if length > 1 && bytes[at] == b'/' && !follows_immediate(at) {
            found.push(at..at + length);
        }
        at += length;
    }
    found
}
