//! The terms that a newcomer may not know.

/// Each term with its meaning. No term is the start of another.
pub(crate) const GLOSSARY: &[(&str, &str)] = &[
    ("callee-saved", "A register that a function must hand back to its caller unchanged."),
    (
        "carry-out",
        "The overflow bit of an addition. Older AMDGPU chips must write it to a pair of scalar registers, wanted or not.",
    ),
    (
        "emergency slot",
        "A few bytes of stack, set aside in advance and close to a base register, where the scavenger can park a live register.",
    ),
    (
        "frame index",
        "A name for a stack object, such as `%stack.0`, that stands in for its address until the frame is laid out.",
    ),
    ("kill flag", "The word `killed` on an operand. It claims that nothing reads this value again."),
    ("live-in", "A register that holds a needed value when its block starts."),
    ("live-out", "A register whose value is still needed after its block ends."),
    (
        "pristine",
        "Callee-saved, but not saved by this function. It holds the caller's value throughout, so it is never free.",
    ),
    ("prologue", "The instructions that open a function: they move the stack pointer and save registers."),
    (
        "register unit",
        "The smallest piece of a register that can be live on its own. Two registers overlap when they share one.",
    ),
    ("reserved", "Never handed out, because it has a fixed job or lies beyond the function's limit."),
    ("SGPR", "An AMDGPU scalar register: one value for all the threads of a wave."),
    ("tuple", "One register made of several neighbours, such as a pair that holds 64 bits."),
    ("VGPR", "An AMDGPU vector register: one value for each thread, or lane, of a wave."),
    (
        "virtual register",
        "A placeholder such as `%0`, which must become a real register before the pass ends.",
    ),
];

/// Splits a text at the first use of each term. A piece that is a term comes with its index.
pub(crate) fn split<'a>(mut text: &'a str, seen: &mut Vec<usize>) -> Vec<(&'a str, Option<usize>)> {
    let mut pieces = Vec::new();
    loop {
        let unseen = GLOSSARY.iter().enumerate().filter(|(index, _)| !seen.contains(index));
        let Some((start, index)) =
            unseen.filter_map(|(index, (term, _))| Some((find_word(text, term)?, index))).min()
        else {
            pieces.push((text, None));
            return pieces;
        };
        let end = start + GLOSSARY[index].0.len();
        let end = end + usize::from(text[end..].starts_with('s'));
        pieces.extend([(&text[..start], None), (&text[start..end], Some(index))]);
        seen.push(index);
        text = &text[end..];
    }
}

/// Where a term stands as whole words, or their plural.
fn find_word(text: &str, term: &str) -> Option<usize> {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '-' || letter == '_';
    text.match_indices(term).map(|(at, _)| at).find(|&at| {
        let after = &text[at + term.len()..];
        !text[..at].ends_with(is_part) && !after.strip_prefix('s').unwrap_or(after).starts_with(is_part)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_term_is_marked_once_and_keeps_its_plural() {
        let pieces = super::split("Stale kill flags: a kill flag lies.", &mut Vec::new());
        assert_eq!(pieces, [("Stale ", None), ("kill flags", Some(4)), (": a kill flag lies.", None)]);
    }

    #[test]
    fn a_term_is_whole_words() {
        let text = "The preserved quintuple of a frame indexing scheme.";
        assert_eq!(super::split(text, &mut Vec::new()), [(text, None)]);
    }
}
