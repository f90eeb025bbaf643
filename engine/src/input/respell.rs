//! Rewrites the lines of a dump as MIR spells them. Each line stays in its place, and nearly always
//! each operand in its column.

use std::fmt::Write;

use super::log::without_slot_index;
use crate::mir::inline_asm;
use crate::mir::scan::{find_outer, leading_number};

pub(super) const MASK: &str = "<regmask";

/// The `<regmask ...>` in a line.
pub(super) fn mask_in(line: &str) -> Option<&str> {
    let rest = &line[line.find(MASK)?..];
    Some(&rest[..=rest.find('>')?])
}

/// Appends the line. `mask` is the name for its register mask.
pub(super) fn line(out: &mut String, line: &str, mask: Option<&str>) {
    let code = without_slot_index(line);
    let mut line = " ".repeat(line.len() - code.len()) + code;
    if let Some((listed, name)) = mask_in(code).zip(mask) {
        line = line.replacen(listed, &format!("{name:0$}", listed.len().min(u16::MAX.into())), 1);
    }
    if line.contains("INLINEASM") {
        line = inline_asm(&line).unwrap_or(line);
    }
    quote_symbols(out, &line);
    out.push('\n');
}

/// Turns `&nop [sideeffect] [attdialect], $0:[regdef:GPR], def $r0` into numbers with comments.
fn inline_asm(line: &str) -> Option<String> {
    let start = line.find('&')?;
    let start = start + find_outer(&line[start..], |rest| rest.starts_with(b" ["))?;
    let end = start
        + find_outer(&line[start..], |rest| matches!(rest[0], b',' | b';')).unwrap_or(line.len() - start);
    let properties = line[start..end].replace(['[', ']'], "");
    let bits = inline_asm::properties(&properties)?;
    let mut out = format!("{}, {bits} /*{properties} */", &line[..start]);

    let (operands, tail) = line[end..].split_at(
        find_outer(&line[end..], |rest| rest[0] == b';' || rest.starts_with(b" :: "))
            .unwrap_or(line.len() - end),
    );
    let operands: Vec<&str> = crate::mir::scan::split_outer(operands, b',').skip(1).collect();
    for (at, operand) in operands.iter().enumerate() {
        let Some(group) = asm_group(operand) else {
            out.extend([", ", operand]);
            continue;
        };
        let is_clobber = group.starts_with("clobber");
        let is_member = |operand: &&&str| {
            asm_group(operand).is_none()
                && !operand.starts_with(['!'])
                && !operand.starts_with("debug-")
                && (is_clobber
                    || !operand.starts_with("implicit")
                    || operand.starts_with("implicit-def") && group.starts_with("regdef"))
        };
        let most = if group.starts_with("reg") || is_clobber { 4 } else { 8 };
        let count = operands[at + 1..].iter().take(most).take_while(is_member).count() as u32;
        let _ = write!(out, ", {} /* {group} */", inline_asm::group(group, count)?);
    }
    Some(out + tail)
}

/// The text in the brackets of `$0:[regdef:GPR]`.
fn asm_group(operand: &str) -> Option<&str> {
    leading_number(operand.strip_prefix('$')?)?.1.strip_prefix(":[")?.strip_suffix(']')
}

/// Compiler Explorer demangles names in place, which leaves commas and `::` inside an operand.
fn quote_symbols(out: &mut String, mut line: &str) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte);
    while let Some(at) =
        find_outer(line, |rest| matches!(rest, [b'@' | b';', ..] | [b' ', b':', b':', b' ', ..]))
        && line[at..].starts_with('@')
    {
        let (before, rest) = line.split_at(at + 1);
        let name = if rest.starts_with('"') { "" } else { demangled_name(rest) };
        let quote = if name.bytes().all(is_plain) { "" } else { "\"" };
        out.extend([before, quote, name, quote]);
        line = &rest[name.len()..];
    }
    out.push_str(line);
}

fn demangled_name(text: &str) -> &str {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0usize, 0);
    while at < bytes.len() {
        match &bytes[at..] {
            // The brackets of `operator<<` or `operator->` pair with nothing.
            rest if rest.starts_with(b"operator") => {
                at += 7 + rest[8..].iter().take_while(|byte| b"<>=-,".contains(byte)).count();
            }
            [b'(' | b'<' | b'[', ..] => depth += 1,
            [b')' | b'>' | b']', ..] => depth = depth.saturating_sub(1),
            [b';' | b'"', ..] | [b' ', b':', b':', b' ', ..] => break,
            [b',', ..] | [b' ', b'+' | b'-', b' ', ..] if depth == 0 => break,
            _ => {}
        }
        at += 1;
    }
    text[..at].trim_end()
}
