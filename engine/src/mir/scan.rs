//! Small text tools that MIR's and IR's line syntaxes share.

use std::iter::from_fn;

/// The lines of `text` without their line ends, each with its byte offset.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]).map(move |end| {
        let (at, line) = (start, &text[start..end]);
        start = end + 1;
        (at, line.strip_suffix('\r').unwrap_or(line))
    })
}

/// The lines that contain `needle`, each with its byte offset. It skips the others at memory speed.
pub(crate) fn lines_with<'a>(text: &'a str, needle: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    let (bytes, mut from) = (text.as_bytes(), 0);
    let finder = memchr::memmem::Finder::new(needle);
    from_fn(move || {
        let hit = from + finder.find(&bytes[from..])?;
        let start = memchr::memrchr(b'\n', &bytes[..hit]).map_or(0, |end| end + 1);
        from = memchr::memchr(b'\n', &bytes[hit..]).map_or(text.len(), |end| hit + end);
        Some((start, text[start..from].trim_end_matches('\r')))
    })
}

/// The byte offset of `part` within `whole`, of which it is a slice.
pub(crate) fn offset_in(whole: &str, part: &str) -> usize {
    (part.as_ptr() as usize).saturating_sub(whole.as_ptr() as usize)
}

/// The bytes that names and numbers are made of, which no search stops at.
const IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.' | b'-');
        byte += 1;
    }
    table
};

/// How many bytes at the start of `text` belong to a name or a number.
pub(crate) fn word_length(text: &str) -> usize {
    text.bytes().position(|byte| !IN_WORD[usize::from(byte)]).unwrap_or(text.len())
}

/// How many bytes at the start of `text` llc's lexer takes as a name without quotes.
pub(crate) fn name_length(text: &str) -> usize {
    text.bytes().position(|byte| !IN_WORD[usize::from(byte)] || byte == b'%').unwrap_or(text.len())
}

pub(crate) fn is_plain_name(name: &str) -> bool {
    name_length(name) == name.len()
}

/// The first punctuation that `wanted` accepts outside all quotes, brackets and `/* comments */`.
pub(crate) fn find_outer(text: &str, wanted: impl Fn(&[u8]) -> bool) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0usize);
    loop {
        at += bytes[at..].iter().position(|&byte| !IN_WORD[usize::from(byte)])?;
        let rest = &bytes[at..];
        if depth == 0 && wanted(rest) {
            return Some(at);
        }
        match rest {
            [b'"', tail @ ..] => at += 1 + memchr::memchr(b'"', tail)?,
            [b'/', b'*', tail @ ..] => at += 3 + memchr::memmem::find(tail, b"*/")?,
            [b'(' | b'[', ..] => depth += 1,
            [b')' | b']', ..] => depth = depth.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
}

/// Splits at each `separator` outside quotes and brackets, and trims the pieces.
pub(crate) fn split_outer(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text.trim_ascii()).filter(|text| !text.is_empty());
    from_fn(move || {
        let text = rest.take()?;
        let Some(at) = find_outer(text, |bytes| bytes[0] == separator) else { return Some(text) };
        rest = Some(text[at + 1..].trim_ascii_start());
        Some(text[..at].trim_ascii_end())
    })
}

/// Splits off the first word. The rest has no leading space.
pub(crate) fn first_word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte == b' ' || byte == b'\t').unwrap_or(text.len());
    (&text[..end], text[end..].trim_ascii_start())
}

/// Splits off a leading decimal number.
pub(crate) fn leading_number(text: &str) -> Option<(u32, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// A decimal or `0x` integer. Values up to `u64::MAX` wrap, as llc's immediates do.
pub(crate) fn integer(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
        None => text.parse().ok().or_else(|| text.parse().ok().map(u64::cast_signed)),
    }
}

/// Whether a list of names, separated by spaces, has this one.
pub(crate) fn lists(names: &str, name: &str) -> bool {
    // A search rules out most lists far sooner than a split.
    names.contains(name) && names.as_bytes().split(|&byte| byte == b' ').any(|word| word == name.as_bytes())
}

/// Each name that starts with `@`, `%`, `!`, `#` or `$`, outside strings and `;` comments.
pub(crate) fn sigils(mut text: &str) -> impl Iterator<Item = &str> {
    let past_quote = |text: &str| Some(text[1..].find('"')? + 2);
    from_fn(move || {
        loop {
            let rest = &text[text.find(['@', '%', '!', '#', '$', '"', ';'])?..];
            let length = match rest.as_bytes() {
                [b';', ..] => rest.find('\n')?,
                [b'"', ..] => past_quote(rest)?,
                [_, b'"', ..] => 1 + past_quote(&rest[1..])?,
                _ => 1 + name_length(&rest[1..]),
            };
            text = &rest[length..];
            if !rest.starts_with([';', '"']) {
                return Some(&rest[..length]);
            }
        }
    })
}
