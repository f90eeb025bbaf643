//! An independent check that the pass's output does what its input does.
//!
//! Both functions run side by side on symbolic values, to a fixpoint over the blocks. Each register
//! unit has the value that the input *wants* there and the one that the output *has*.
//!
//! - An instruction of the input that is still in the output is opaque. What it reads must agree,
//!   its frame indices must have become the right addresses, and what it writes agrees afresh.
//! - One that the pass replaces outright, such as a spill pseudo, runs on the wanted values alone.
//! - An inserted one runs on the output's values alone, by the target's semantics.
//!
//! No kill flag or live-in list is believed, and nothing here knows how the pass decides.
//! `docs/checker.md` has the limits.

mod boundary;
mod execute;
mod flow;
mod lanes;
mod layout;
mod listing;
mod loss;
mod machine;
mod original;
mod pairing;
mod report;
mod semantics;
mod slots;
mod state;
mod sweep;
mod value;
mod walk;

pub use report::{Finding, Judged, Kind, Origin, Report, Severity, Side, Site, Verdict};

use self::listing::{Draft, Listing};
use self::machine::Machine;
use crate::Pass;
use crate::input::Setup;
use crate::mir::Function;
use crate::regs::Reg;

/// More findings of one severity than this tell nobody anything new.
const MOST_FINDINGS: usize = 50;

/// `before` has its reserved and callee-saved registers set.
pub(crate) fn compare(setup: &Setup<'_>, before: &Function, after: &Function) -> Report {
    let (input, output) = (Listing::new(before, Side::Input), Listing::new(after, Side::Output));
    let (blocks, given) = (before.code.blocks().count(), after.code.blocks().count());
    let mut report = match semantics::find(setup, after) {
        None => declined(&output, format!("The checker does not know {}.", setup.architecture())),
        Some(_) if blocks != given => {
            declined(&output, format!("The input has {blocks} blocks and the output has {given}."))
        }
        Some(semantics) => {
            let renamed = renamed(before, &semantics.renamings(before));
            let input = Listing::new(renamed.as_ref().unwrap_or(before), Side::Input);
            let attempt =
                |numbering| run(Machine::new((&input, &output), semantics.as_ref(), setup, numbering));
            let reports = layout::numberings(before, after).into_iter().map(attempt);
            let best = reports.min_by_key(|report| (report.verdict != Verdict::Sound, report.findings.len()));
            best.expect("there is always a numbering")
        }
    };
    report.findings.extend(flow::warnings(&input));
    report
}

/// It changes no behaviour to move a register to one that is otherwise unused.
fn renamed(func: &Function, pairs: &[(Reg, Reg)]) -> Option<Function> {
    let mut renamed = (!pairs.is_empty()).then(|| func.clone())?;
    for id in func.code.all_insts() {
        for operand in renamed.code[id].regs_mut() {
            if let Some(&(_, new)) = pairs.iter().find(|&&(old, _)| operand.physical() == Some(old)) {
                operand.reg = new.into();
            }
        }
    }
    Some(renamed)
}

fn run(mut machine: Machine<'_>) -> Report {
    let origins = machine.run();
    let mut findings = std::mem::take(&mut machine.findings);
    if machine.pass == Pass::PrologEpilog {
        let faults = machine.layout.faults().into_iter().take(MOST_FINDINGS);
        findings.extend(faults.map(|fault| machine.output.cite(Draft::new(Kind::Layout), fault)));
    }
    // Past an instruction that was not understood, what looks wrong may well be right.
    if machine.is_lost {
        findings.retain(|finding| finding.severity == Severity::Unverified);
    }
    findings.sort_by_key(rank);
    // Lanes go astray in the same way at each spill, and once is enough to say so.
    findings.dedup_by(|a, b| a.kind == Kind::LostLanes && a.message == b.message);
    if let Some(first) = findings.first_mut().filter(|first| first.kind == Kind::LostLanes) {
        first.message += " Only such lanes are lost: every scalar register and flag survives.";
    }
    let is_astray = |finding: &Finding| {
        matches!(finding.kind, Kind::WrongAddress | Kind::StrayStore | Kind::StackPointer)
    };
    if let Some((id, reg)) = machine.history.lost_pointer.filter(|_| findings.iter().any(is_astray)) {
        let output = machine.output;
        let message = format!(
            "The input's own {} overwrites `{}`, which this frame needs as a pointer.",
            output.quote(id),
            output.name(reg)
        );
        findings
            .insert(0, output.cite(Draft::new(Kind::ForbiddenRegister).register(reg).writer(id), message));
    }
    let verdict = match findings.first().map(|finding| finding.severity) {
        Some(Severity::Wrong) => Verdict::Wrong,
        Some(Severity::Unverified) => Verdict::Unverified,
        _ => Verdict::Sound,
    };
    Report { verdict, judged: Judged::Given, findings, origins }
}

/// The gravest come first, and then the earliest.
fn rank(finding: &Finding) -> impl Ord + use<> {
    let place = finding.reader.as_ref().or(finding.writer.as_ref()).map(|site| (site.block, site.index));
    (finding.severity, finding.kind == Kind::LostLanes, finding.register.is_none(), place)
}

fn declined(output: &Listing<'_>, message: String) -> Report {
    let findings = vec![output.cite(Draft::new(Kind::Unmatched), message)];
    let blank = |&id| Origin { text: output.text(id), input: None, is_emergency_store: false };
    let origins = output.func.code.blocks().map(|block| output.block(block).iter().map(blank).collect());
    Report { verdict: Verdict::Unverified, judged: Judged::Given, findings, origins: origins.collect() }
}

/// The least size of a frame that holds a function's objects, for a dump, which does not print it.
pub(crate) fn least_frame_size(setup: &Setup<'_>, after: &Function) -> i64 {
    let Some(semantics) = semantics::find(setup, after) else { return 0 };
    let abi = semantics.abi();
    let placed =
        after.frame.objects().filter(|object| object.is_on_stack() && object.size > 0 && !object.fixed);
    let reach = placed
        .map(|object| if abi.grows_up { object.offset + object.size } else { -object.offset - abi.lent });
    reach.fold(0, i64::max)
}
