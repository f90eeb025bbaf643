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
mod bounds;
mod detour;
mod encoding;
mod execute;
mod flow;
mod groups;
mod inserted;
mod lanes;
mod layout;
mod listing;
mod loss;
mod machine;
mod numbering;
mod original;
mod pairing;
mod placement;
mod report;
mod semantics;
mod slots;
mod stack;
mod state;
mod store;
mod sweep;
mod tables;
mod unwind;
mod value;
mod walk;

pub use report::{
    Finding, Judged, Kind, Origin, Report, Rule, Severity, Side, Site, Skipped, Unwind, Verdict,
};

use self::groups::Groups;
use self::layout::Placement;
use self::listing::{Draft, Listing};
use self::machine::Machine;
use self::semantics::Semantics;
use self::value::Values;
use crate::input::Setup;
use crate::mir::Function;
use crate::regs::Reg;
use crate::{Direction, Pass};

/// More findings of one severity than this tell nobody anything new.
const MOST_FINDINGS: usize = 50;

/// `before` has its reserved registers set. With `warns_of_all`, it also warns of what has no bearing on the result.
pub(crate) fn compare(setup: &Setup<'_>, before: &Function, after: &Function, warns_of_all: bool) -> Report {
    let (input, output) = (Listing::new(before, Side::Input), Listing::new(after, Side::Output));
    let mut report = match Groups::new(before, after) {
        None => {
            let [blocks, given] = [before, after].map(|func| func.code.blocks().count());
            declined(&output, format!("The input has {blocks} blocks and the output has {given}."))
        }
        Some(groups) => best_report(setup, before, &output, &groups),
    };
    // A missing kill can only cost a spill, and only in a walk that believes kill flags.
    let has_spilled = report.origins.iter().flatten().any(|origin| origin.is_emergency_store);
    let minds_kills = warns_of_all || has_spilled && setup.switches.walk == Direction::Forward;
    report.findings.extend(
        flow::warnings(&input).into_iter().filter(|found| minds_kills || found.kind != Kind::MissingKill),
    );
    report
}

/// Any numbering and placement of the objects under which all holds is a proof.
fn best_report(setup: &Setup<'_>, before: &Function, output: &Listing<'_>, groups: &Groups) -> Report {
    let semantics = Semantics::new(setup, before, output.func);
    let renamed = renamed(before, &semantics.special.renamings(before));
    let input = Listing::new(renamed.as_ref().unwrap_or(before), Side::Input);
    let mut reports = Vec::new();
    for numbering in numbering::numberings(before, output.func) {
        let machine = |placement, values| {
            Machine::new((&input, output, groups), &semantics, setup, (numbering.clone(), placement), values)
        };
        let mut values = Values::new(semantics.abi.bits);
        values.known_scale = bounds::only_scale(setup);
        let mut stated = machine(Placement::Stated, values);
        let report = run(&mut stated, setup);
        let is_uneven = stated.history.has_uneven_frame
            && (stated.layout.realigned.is_none()
                || stated.layout.is_dumped()
                || stated.layout.has_local_by_saves());
        let is_scalable = before
            .frame
            .objects()
            .any(|object| object.stack_id.as_ref().is_some_and(|id| id.starts_with("scalable")));
        if is_scalable || report.verdict != Verdict::Sound && (is_uneven || semantics.abi.hides_pushes) {
            let mut seeker = machine(Placement::Sought, stated.values);
            seeker.run();
            reports.push(run(&mut machine(seeker.found_placement(), seeker.values), setup));
        }
        reports.extend((!is_scalable).then_some(report));
        if reports.iter().any(|report| report.verdict == Verdict::Sound) {
            break;
        }
    }
    let best = reports.into_iter().rev().min_by_key(|report| {
        let is_lost = report.findings.iter().any(|finding| finding.kind == Kind::Unmatched);
        (report.verdict != Verdict::Sound, is_lost, report.findings.len())
    });
    best.expect("there is always a numbering")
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

fn run(machine: &mut Machine<'_>, setup: &Setup<'_>) -> Report {
    let origins = machine.run();
    let skipped = left_out(machine, setup);
    let mut findings = std::mem::take(&mut machine.findings);
    if machine.pass == Pass::PrologEpilog {
        let is_understood = findings.iter().all(|finding| finding.kind != Kind::UnknownInstruction);
        let faults =
            machine.layout.faults(is_understood, &mut machine.values).into_iter().take(MOST_FINDINGS);
        findings.extend(faults.map(|fault| machine.output.cite(Draft::new(Kind::Layout), fault)));
    }
    let changes = tables::changes(machine.input.func, machine.output.func, machine.groups);
    findings.extend(
        changes.into_iter().take(MOST_FINDINGS).map(|(draft, message)| machine.output.cite(draft, message)),
    );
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
    Report { verdict, judged: Judged::Given, findings, skipped, origins }
}

fn left_out(machine: &mut Machine<'_>, setup: &Setup<'_>) -> Vec<Skipped> {
    let (mut skipped, after) = (std::mem::take(&mut machine.skipped), machine.output.func);
    let mut skip = |rule, why: &str| skipped.push(Skipped { rule, why: why.into() });
    if machine.pass == Pass::PrologEpilog && !machine.abi.is_kernel {
        if machine.abi.sp.is_none() {
            skip(Rule::StackPointer, "this machine has no semantics that name one");
        }
        machine.abi.doubt.iter().for_each(|doubt| skip(Rule::Returns, doubt));
        if machine.abi.has_windows_unwinding {
            skip(Rule::Unwinding, "Windows' unwind codes are not read");
        } else if !machine.has_unwind_table
            && setup.needs_cfi()
            && after.frame.size > 0
            && machine.abi.lanes.is_none()
        {
            skip(Rule::Unwinding, "the output has no CFI that the checker can follow");
        }
    }
    skipped.sort_by_key(|each| each.rule);
    skipped
}

/// The gravest come first, and then the earliest, since later faults are often its effects.
fn rank(finding: &Finding) -> impl Ord + use<> {
    let place = finding.reader.as_ref().or(finding.writer.as_ref()).map(|site| (site.block, site.index));
    let is_cause = matches!(finding.kind, Kind::OutOfRange | Kind::StrayStore);
    (
        finding.severity,
        !is_cause,
        matches!(finding.kind, Kind::LostLanes | Kind::Unwind),
        place.is_none(),
        place,
    )
}

fn declined(output: &Listing<'_>, message: String) -> Report {
    let findings = vec![output.cite(Draft::new(Kind::Unmatched), message)];
    let blank = |&id| Origin { text: output.text(id), input: None, is_emergency_store: false, unwind: None };
    let origins = output.func.code.blocks().map(|block| output.block(block).iter().map(blank).collect());
    Report {
        verdict: Verdict::Unverified,
        judged: Judged::Given,
        findings,
        skipped: Vec::new(),
        origins: origins.collect(),
    }
}

/// The least size of a frame that holds a function's objects, for a dump, which does not print it.
pub(crate) fn least_frame_size(setup: &Setup<'_>, before: &Function, after: &Function) -> i64 {
    let abi = Semantics::new(setup, before, after).abi;
    let placed =
        after.frame.objects().filter(|object| object.is_on_stack() && object.size > 0 && !object.fixed);
    let reach = placed.map(|object| {
        if abi.grows_up { object.offset + object.size } else { -object.offset - abi.offsets_from }
    });
    reach.fold(0, i64::max)
}

/// How far above SP on entry the objects' offsets count from, and how much of that the caller lends.
pub(crate) fn caller_area(setup: &Setup<'_>, func: &Function) -> (i64, i64) {
    let abi = Semantics::new(setup, func, func).abi;
    (abi.offsets_from, abi.lent.min(abi.offsets_from))
}
