//! Reads the blocks under `body: |`.

use rustc_hash::FxHashSet;

use super::known_lines::KnownLines;
use super::read_inst::{Line, MAX_PREFIX_BYTES, Names, read_inst};
use super::scan::{find_outer, integer, leading_number, lines, split_outer, word_length};
use super::{Block, Code, LiveIn, Operand, Point, Traits};
use crate::error::{Error, Location, Result};
use crate::ids::{BlockId, InstId};
use crate::limits::{self, MAX_BLOCKS, MAX_INSTRUCTIONS, MAX_LINE_BYTES, MAX_OPERANDS};

/// Each statement, with its line.
fn statements(body: &str, first_line: u32) -> impl Iterator<Item = (Line<'_>, &str)> {
    let mut marks = memchr::memchr2_iter(b';', b'{', body.as_bytes()).peekable();
    (first_line..).zip(lines(body)).flat_map(move |(number, (start, text))| {
        let is_plain = std::iter::from_fn(|| marks.next_if(|&at| at < start + text.len())).count() == 0;
        let comment = if is_plain { None } else { find_outer(text, |rest| rest[0] == b';') };
        let mut rest = text[..comment.unwrap_or(text.len())].trim_ascii();
        std::iter::from_fn(move || {
            let end = match rest.as_bytes() {
                [] | [b'#', ..] => return None,
                // Another statement may follow a block's header, or a brace.
                [b'b', b'b', b'.', ..] => find_outer(rest, |rest| rest[0] == b':'),
                [b'}', ..] => Some(0),
                _ if is_plain => None,
                _ => find_outer(rest, |rest| rest.starts_with(b"{ ")),
            };
            let (statement, more) = rest.split_at(end.map_or(rest.len(), |at| at + 1));
            rest = more.trim_ascii_start();
            Some((Line { number, text }, statement))
        })
    })
}

/// What follows `keyword:`.
fn list_after<'a>(keyword: &str, text: &'a str) -> Option<&'a str> {
    text.strip_prefix(keyword)?.trim_ascii_start().strip_prefix(':')
}

pub(super) fn read_body(names: &mut Names, body: &str, first_line: u32) -> Result<Code> {
    // Headers first, since a branch may name a later block.
    require_readable_size(body, first_line)?;
    let statements: Vec<_> = statements(body, first_line).collect();
    let mut code = Code::with_capacity(statements.len() + statements.len() / 4);
    for &(line, text) in statements.iter().filter(|(_, text)| text.starts_with("bb.")) {
        let (number, block) = read_header(line, text)?;
        if names.blocks.insert(number, code.add_block(block)).is_some() {
            return Err(line.error(text, format!("bb.{number} is defined twice")));
        }
    }
    if names.blocks.is_empty() && statements.is_empty() {
        return Err(Error::bad_input("the body has no blocks").at(Location::line_start(first_line)));
    }

    let mut blocks = code.blocks();
    let mut current = None;
    let mut open_bundle: Option<InstId> = None;
    let mut known = KnownLines::for_lines(statements.len());
    for (line, text) in statements {
        if text.starts_with("bb.") {
            require_closed(&code, open_bundle)?;
            current = blocks.next();
            continue;
        }
        let block = current.ok_or_else(|| line.error(text, "expected a block header such as `bb.0:`"))?;
        if let Some(list) = list_after("liveins", text) {
            known.add_live_ins(&mut code, block, list, |block| read_live_ins(names, line, list, block))?;
        } else if let Some(list) = list_after("successors", text) {
            read_successors(names, line, list, &mut code[block])?;
        } else if text == "}" {
            open_bundle.take().ok_or_else(|| line.error(text, "this `}` closes no bundle"))?;
        } else if let Some(head) = open_bundle {
            let member = read_inst(names, line, text)?;
            code[head].traits |= member.traits & Traits::CONTROL;
            code[head].bundle.push(member);
        } else if let Some(head) = text.strip_suffix('{') {
            open_bundle =
                Some(code.insert(Point::End(block), read_inst(names, line, head.trim_ascii_end())?));
        } else {
            known.add_inst(&mut code, block, line, text, || read_inst(names, line, text))?;
        }
    }
    require_closed(&code, open_bundle)?;
    imply_successors(&mut code);
    Ok(code)
}

pub(crate) fn require_readable_size(body: &str, first_line: u32) -> Result<()> {
    let count = |byte| memchr::memchr_iter(byte, body.as_bytes()).count();
    // Bounds that are quick to find clear nearly every body.
    let is_small = body.len() < MAX_BLOCKS * "bb.0:".len()
        || count(b'\n') < MAX_BLOCKS
            && count(b',') <= MAX_OPERANDS
            && lines(body).all(|(_, line)| line.len() <= MAX_LINE_BYTES);
    if is_small {
        return Ok(());
    }
    let (mut blocks, mut operands) = (0, 0);
    for (count, (line, text)) in (1..).zip(statements(body, first_line)) {
        let at = Location::line_start(line.number);
        blocks += usize::from(text.starts_with("bb."));
        operands += memchr::memchr_iter(b',', text.as_bytes()).count();
        limits::require(text.len(), MAX_LINE_BYTES, "bytes in a line", at)?;
        limits::require(count, MAX_INSTRUCTIONS, "instructions in a function", at)?;
        limits::require(blocks, MAX_BLOCKS, "blocks in a function", at)?;
        limits::require(operands, MAX_OPERANDS, "operands in a function", at)?;
    }
    Ok(())
}

fn require_closed(code: &Code, open_bundle: Option<InstId>) -> Result<()> {
    open_bundle.map_or(Ok(()), |head| {
        Err(Error::bad_input("this bundle has no closing `}`").at(code[head].location))
    })
}

fn read_header(line: Line<'_>, text: &str) -> Result<(u32, Block)> {
    let header = text
        .strip_suffix(':')
        .ok_or_else(|| line.error(&text[text.len()..], "expected `:` at the end of the block header"))?;
    let (label, attributes) =
        header.split_at(find_outer(header, |rest| rest[0] == b'(').unwrap_or(header.len()));
    let (number, _) = leading_number(&label["bb.".len()..])
        .ok_or_else(|| line.error(text, "expected a block number after `bb.`"))?;
    let mut block = Block::labelled(label.trim_ascii_end());
    let attributes = attributes.trim_ascii_end().strip_prefix('(').and_then(|list| list.strip_suffix(')'));
    for attribute in split_outer(attributes.unwrap_or_default(), b',') {
        match attribute.strip_prefix("call-frame-size") {
            Some(size) => {
                block.call_frame_size =
                    size.trim_ascii().parse::<u32>().map_err(|_| line.error(size, "expected a size"))?.into()
            }
            None if Block::is_attribute(attribute) => block.attributes.push(attribute.into()),
            None => {
                let what = format_args!("the block attribute `{attribute}`");
                return Err(Error::unsupported(what).at(line.locate(attribute)));
            }
        }
    }
    Ok((number, block))
}

fn read_live_ins(names: &Names, line: Line<'_>, list: &str, block: &mut Block) -> Result<()> {
    block.live_ins.reserve(memchr::memchr_iter(b'$', list.as_bytes()).count());
    let mut list = list.trim_ascii();
    // Lists run to hundreds of plain registers, which need no care for quotes or brackets.
    while let Some((name, rest)) = list.strip_prefix('$').map(|text| text.split_at(word_length(text)))
        && let Some((lanes, rest)) = printed_lanes(rest)
        && let Some(rest) = rest.strip_prefix(", ")
        && let Some(reg) = names.isa.regs.find(name)
    {
        block.live_ins.push(LiveIn { reg, lanes });
        list = rest;
    }
    for item in split_outer(list, b',') {
        let (name, lanes) = item.split_once([':']).map_or((item, None), |(name, lanes)| (name, Some(lanes)));
        if names.is_opaque(name.trim_ascii_end()) {
            continue;
        }
        let reg = names.physical(name.trim_ascii_end()).map_err(|error| error.at(line.locate(item)))?;
        let lanes = lanes.map(|lanes| {
            integer(lanes.trim_ascii()).ok_or_else(|| line.error(lanes, "expected a lane mask"))
        });
        let lanes = lanes.transpose()?.map_or(u64::MAX, i64::cast_unsigned);
        block.live_ins.push(LiveIn { reg, lanes });
    }
    Ok(())
}

/// Splits off a lane mask as llc prints it. With none, all lanes are live.
fn printed_lanes(text: &str) -> Option<(u64, &str)> {
    let Some(digits) = text.strip_prefix(":0x") else { return Some((u64::MAX, text)) };
    let (digits, rest) = digits.split_at_checked(16)?;
    Some((u64::from_str_radix(digits, 16).ok()?, rest))
}

fn read_successors(names: &Names, line: Line<'_>, list: &str, block: &mut Block) -> Result<()> {
    for item in split_outer(list, b',') {
        block.successors.push(names.block(item).map_err(|error| error.at(line.locate(item)))?);
    }
    let earlier = block.successors_text.take().filter(|text| !text.is_empty());
    let earlier_bytes = earlier.as_ref().map_or(0, |text| text.len());
    limits::require(
        earlier_bytes,
        MAX_PREFIX_BYTES,
        "bytes on a block's earlier `successors:` lines",
        Location::line_start(line.number),
    )?;
    block.successors_text = Some(
        earlier.map_or(list.trim_ascii().into(), |earlier| smol_str::format_smolstr!("{earlier},{list}")),
    );
    Ok(())
}

/// A block with no `successors:` line leads to the blocks that it names, and to the next one unless
/// it ends in a barrier.
fn imply_successors(code: &mut Code) {
    let count = code.blocks().count();
    for block in code.blocks() {
        if code[block].successors_text.is_some() {
            continue;
        }
        let operands = code.insts(block).flat_map(|id| &code[id].operands);
        let named = operands.filter_map(|operand| match operand {
            Operand::Block(target) => Some(*target),
            _ => None,
        });
        let falls_through = !code.last_non_debug(block).is_some_and(|id| code[id].is(Traits::BARRIER));
        let next = (falls_through && block.index() + 1 < count).then(|| BlockId::new(block.index() + 1));
        let mut seen = FxHashSet::default();
        code[block].successors = named.chain(next).filter(|&target| seen.insert(target)).collect();
    }
}
