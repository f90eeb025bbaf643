//! Names, lists and numbers as sentences need them.

use crate::trace::{Access, InstId, ObjectId, ObjectUse, Reach, RegId, Role, Trace, Unit};

pub(crate) fn reg(trace: &Trace, reg: RegId) -> String {
    format!("`{}`", trace[reg].name)
}

/// An instruction by its opcode, and by its line in the input or the reason for its insertion.
pub(crate) fn line(trace: &Trace, line: InstId) -> String {
    let opcode = &trace[line].versions[0].opcode;
    match (trace[line].source_line, trace[line].role) {
        (Some(number), _) => format!("`{opcode}` (line {number})"),
        (_, Role::Spill) => format!("the spill's `{opcode}`"),
        (_, Role::Restore) => format!("the restore's `{opcode}`"),
        (_, Role::Prologue) => format!("the prologue's `{opcode}`"),
        (_, Role::Epilogue) => format!("the epilogue's `{opcode}`"),
        _ => format!("the inserted `{opcode}`"),
    }
}

pub(crate) fn object(trace: &Trace, object: ObjectId) -> String {
    match trace[object].usage {
        ObjectUse::Emergency(number) => format!("emergency slot {number}"),
        _ => format!("`{}`", trace[object].label),
    }
}

pub(super) fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(0) {
        1 => format!("1 {noun}"),
        number => format!(
            "{number} {}",
            noun.strip_suffix("index").map_or(format!("{noun}s"), |rest| format!("{rest}indices"))
        ),
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters
        .next()
        .map(|first| [first.to_ascii_uppercase()].into_iter().chain(letters).collect())
        .unwrap_or_default()
}

/// "a, b and c", cut short after a few.
pub(crate) fn list(items: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 4;
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > SHOWN {
        let rest = items.split_off(SHOWN - 1).len();
        items.push(format!("{rest} more"));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The registers that have any of `units`, with the verb in the right number.
pub(super) fn cells_that(trace: &Trace, units: &[Unit], one: &str, many: &str) -> Option<String> {
    let cells: Vec<RegId> =
        trace.cells().filter(|&cell| trace[cell].units.iter().any(|unit| units.contains(unit))).collect();
    let verb = if cells.len() == 1 { one } else { many };
    (!cells.is_empty()).then(|| format!("{} {verb}", list(cells.iter().map(|&cell| reg(trace, cell)))))
}

/// Such as "`$x2` + 4104".
pub(crate) fn address(trace: &Trace, access: &Access) -> String {
    let offset = access.offset();
    let term = |bytes: i64| format!(" {} {}", if bytes < 0 { "−" } else { "+" }, bytes.abs());
    match access.base {
        Some(base) if access.scalable != 0 => {
            let fixed = if offset == 0 { String::new() } else { term(offset) };
            format!("{}{fixed}{} × vscale", reg(trace, base), term(access.scalable))
        }
        Some(base) => reg(trace, base) + &term(offset),
        None => format!("offset {offset}"),
    }
}

/// What the instruction of an access can add to its base.
pub(crate) fn field(access: &Access, reach: Reach) -> String {
    match access.has_scalable_field {
        true => format!("{}, times vscale", self::reach(reach)),
        false if access.scalable != 0 => format!("{}, and nothing that scales", self::reach(reach)),
        false => self::reach(reach),
    }
}

pub(super) fn reach(reach: Reach) -> String {
    let multiples =
        if reach.multiple == 1 { String::new() } else { format!("multiples of {} from ", reach.multiple) };
    format!("{multiples}{} to {}", reach.min, reach.max).replace('-', "−")
}
