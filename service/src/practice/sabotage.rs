//! Puts into a sound result one of the faults that compilers really have.

use fastrand::Rng;
use regscope_engine::trace::{Line, Role, Trace};

use super::pick;

/// The text of the result, damaged. It may happen to be sound still.
pub(super) fn damaged(trace: &Trace, level: u8, rng: &mut Rng) -> Option<String> {
    let (last, request) = (trace.last_step(), trace.requests.first()?);
    let access = &trace[trace.accesses.first()?.line];
    let is_part =
        |line: &&Line| line.exists_at(last) && (line.role == Role::Address || std::ptr::eq(*line, access));
    let mut result = trace.outcome.clone().ok()?;
    let mut edit = |line: &Line, new: String| {
        result = result.replacen(&format!("    {}\n", line.at(last).text), &new, 1)
    };
    if request.spill.is_some() {
        // The value never comes back.
        edit(
            trace.lines.iter().find(|line| line.role == Role::Restore && line.exists_at(last))?,
            String::new(),
        );
    } else if level > 1 && rng.bool() {
        // The address is a few bytes out.
        let line = trace.lines.iter().filter(is_part).rfind(|line| {
            line.at(last)
                .operands
                .iter()
                .any(|token| token.text.parse::<i32>().is_ok_and(|value| value.abs() > 64))
        })?;
        let old = line
            .at(last)
            .operands
            .iter()
            .filter_map(|token| token.text.parse::<i32>().ok())
            .find(|value| value.abs() > 64)?;
        let new = old - pick(rng, &[4, 8, 16]);
        edit(
            line,
            format!("    {}\n", line.at(last).text.replacen(&format!(" {old}"), &format!(" {new}"), 1)),
        );
    } else {
        // The temporary is a register that was not free.
        let live = request.candidates.iter().filter(|candidate| candidate.verdict.label() == "live");
        let live: Vec<&str> = live.map(|candidate| trace[candidate.reg].name.as_str()).collect();
        let (taken, victim) =
            (trace[request.taken()?].name.as_str(), (!live.is_empty()).then(|| pick(rng, &live))?);
        for line in trace.lines.iter().filter(is_part) {
            edit(line, format!("    {}\n", line.at(last).text.replace("killed ", "").replace(taken, victim)));
        }
    }
    Some(result)
}
