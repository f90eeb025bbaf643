//! Reads one function document: its YAML header, then its body.

use super::call_sites::CallSites;
use super::document::FunctionText;
use super::read_body::read_body;
use super::read_inst::Names;
use super::tidy::tidy;
use super::yaml::{self, Node};
use super::{Frame, Function, InstSet, Object, ObjectKind, Save};
use crate::error::{Error, Location, Result};
use crate::ids::BlockId;
use crate::limits::{self, MAX_HEADER_BYTES, MAX_OBJECTS};
use crate::regs::Reserved;

/// How MIR writes a call frame size that nobody has measured yet.
const UNMEASURED: i64 = u32::MAX as i64;

impl FunctionText {
    pub(crate) fn read_header(&self, text: &str) -> Result<Node> {
        if let Some(line) = self.gap {
            let message = "the diff leaves out lines of this function: paste the whole file";
            return Err(Error::bad_input(message).at(Location::line_start(line)));
        }
        let bytes = self.header.iter().map(|span| span.bytes.len()).sum();
        limits::require(bytes, MAX_HEADER_BYTES, "bytes of YAML in a function", self.location())?;
        let mut header = Node::default();
        for span in &self.header {
            let part = yaml::parse(span.of(text), span.first_line)?;
            if part.entries().is_empty() {
                return Err(part.expected("`key: value` lines").at(self.location()));
            }
            header.append(part);
        }
        let name = header.get("name");
        if self.is_named && name.text().is_empty() {
            if !name.is_absent() {
                return Err(
                    Error::unsupported("a function that has only a number in the IR").at(name.location)
                );
            }
            return Err(Error::bad_input("expected a name after `name:`").at(self.location()));
        }
        Ok(header)
    }
}

pub(crate) fn read_function(
    text: &str,
    source: &FunctionText,
    mut header: Node,
    isa: InstSet,
) -> Result<Function> {
    let mut names = Names::new(isa);
    let mut frame = read_frame_info(header.get("frameInfo").require_map()?)?;
    header.get("machineFunctionInfo").require_map()?;
    for (key, fixed) in [("fixedStack", true), ("stack", false)] {
        for item in std::mem::take(header.entry(key)).into_items()? {
            limits::require(names.objects.len() + 1, MAX_OBJECTS, "stack objects", item.location)?;
            read_object(item, fixed, &mut frame, &mut names)?;
        }
    }
    for item in header.get("registers").items()? {
        names.virtual_reg(item.get("id").text(), item.get("class").text())?;
    }

    let missing = || {
        Error::bad_input("expected `body: |` and the function's blocks")
            .at(header.get("body").location)
            .at(source.location())
    };
    let body = source.body.as_ref().ok_or_else(missing)?;
    let code = read_body(&mut names, &tidy(body.of(text), &frame), body.first_line)?;

    let protector = frame.info.get("stackProtector");
    if !protector.text().is_empty() {
        frame.protector = Some(names.object(protector.text()).map_err(|error| error.at(protector.location))?);
    }
    frame.save_point = read_point(&frame.info.take("savePoint"), &names)?;
    frame.restore_point = read_point(&frame.info.take("restorePoint"), &names)?;
    if frame.save_point.is_some() != frame.restore_point.is_some() {
        return Err(frame.info.expected("`savePoint` and `restorePoint` together"));
    }
    Ok(Function {
        name: header.get("name").text().into(),
        isa,
        call_sites: CallSites::read(&header, &code),
        code,
        frame,
        virtuals: names.virtuals,
        reserved: Reserved::default(),
        callee_saved: Vec::new(),
        is_excused_from_saves: false,
        set_by_unwinder: Vec::new(),
        quirks: super::Quirks::default(),
        header,
    })
}

fn read_frame_info(info: &Node) -> Result<Frame> {
    let mut frame = Frame::default();
    frame.size = info.get("stackSize").amount()?;
    frame.offset_adjustment = info.get("offsetAdjustment").number()?.unwrap_or(0);
    frame.max_align = read_alignment(info.get("maxAlignment"), Node::amount)?;
    frame.adjusts_stack = info.get("adjustsStack").flag()?;
    frame.has_calls = info.get("hasCalls").flag()?;
    frame.address_taken = info.get("isFrameAddressTaken").flag()?;
    frame.max_call_frame = info.get("maxCallFrameSize").number()?.filter(|&size| size != UNMEASURED);
    frame.saves_known = info.get("isCalleeSavedInfoValid").flag()?;
    frame.info = info.clone();
    Ok(frame)
}

/// An object's alignment is the one number that llc reads in base ten, whatever its prefix.
fn decimal(node: &Node) -> Result<i64> {
    node.text().parse::<u32>().map_or_else(|_| node.amount(), |value| Ok(value.into()))
}

/// As in llc, zero means that none was given.
fn read_alignment(node: &Node, number: fn(&Node) -> Result<i64>) -> Result<i64> {
    let align = number(node)?.max(1);
    let valid = align.count_ones() == 1 && align <= 1 << 32;
    if valid { Ok(align) } else { Err(node.expected("an alignment that is a power of two, at most 2^32")) }
}

fn read_object(mut item: Node, fixed: bool, frame: &mut Frame, names: &mut Names) -> Result<()> {
    let id = item.take("id");
    let number = id.number()?.and_then(|number| i32::try_from(number).ok()?.try_into().ok());
    let number = number.ok_or_else(|| id.expected("an `id:` from 0 to 2^31").at(item.location))?;
    let kind = item.take("type");
    let spelled = ObjectKind::SPELLINGS.iter().find(|(_, word)| kind.is_absent() || kind.text() == *word);
    let (kind, _) = *spelled.ok_or_else(|| kind.expected("default, spill-slot or variable-sized"))?;
    let (saved, restored) = (item.take("callee-saved-register"), item.take("callee-saved-restored"));
    let location = item.location;
    let object = Object {
        fixed,
        number,
        name: item.take("name").text().into(),
        kind,
        offset: item.take("offset").number()?.unwrap_or(0),
        size: item.take("size").amount()?,
        align: read_alignment(&item.take("alignment"), decimal)?,
        stack_id: Some(item.take("stack-id").text().into())
            .filter(|id: &smol_str::SmolStr| !matches!(id.as_str(), "" | "0" | "default")),
        removed: false,
        rest: item,
    };
    let label = object.to_string();
    let slot = frame.add(object);
    if names.objects.insert((fixed, number), slot).is_some() {
        return Err(Error::bad_input(format!("`{label}` is declared twice")).at(location));
    }
    if !saved.text().is_empty() && !names.is_opaque(saved.text()) {
        let reg = names.physical(saved.text()).map_err(|error| error.at(saved.location))?;
        frame.saves.push(Save { reg, slot, restored: restored.is_absent() || restored.flag()? });
        frame.saves_known = true;
    }
    Ok(())
}

/// A save or restore point: a block, or since LLVM 22 a list of `point:` entries.
fn read_point(node: &Node, names: &Names) -> Result<Option<BlockId>> {
    let point = match node.items() {
        Ok([]) => return Ok(None),
        Ok([only]) => only.get("point"),
        Ok(_) => return Err(Error::unsupported("several save or restore points").at(node.location)),
        Err(_) => node,
    };
    let block = Some(point.text()).filter(|text| !text.is_empty()).map(|text| names.block(text));
    block.transpose().map_err(|error| error.at(point.location))
}
