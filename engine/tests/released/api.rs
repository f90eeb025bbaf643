//! Uses all of the Rust API that commit 04e99e1 released, as its rustdoc listed it. It only has to compile.
//! Add to it at each release, and never change a line.
#![allow(dead_code)]

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::str::FromStr;

use regscope_engine::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

fn any<T>() -> T {
    unreachable!("nothing here runs")
}

fn yields<T>(_: impl Iterator<Item = T>) {}

fn counted<T>(_: impl ExactSizeIterator<Item = T>) {}

macro_rules! is {
    ($type:ty: $($bounds:tt)*) => {{
        fn holds<T: $($bounds)*>() {}
        holds::<$type>();
    }};
}

macro_rules! fields {
    ($type:ty; $($name:ident: $field:ty),*) => {
        $(let _: &mut $field = &mut any::<&mut $type>().$name;)*
    };
}

fn check_api() {
    fields!(check::Finding; kind: check::Kind, severity: check::Severity, register: Option<String>, writer:
        Option<check::Site>, reader: Option<check::Site>, message: String);
    is!(check::Finding: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [
        check::Kind::Overwritten,
        check::Kind::LostLanes,
        check::Kind::InactiveLanes,
        check::Kind::WrongAddress,
        check::Kind::OutOfRange,
        check::Kind::StrayStore,
        check::Kind::Layout,
        check::Kind::StackPointer,
        check::Kind::NotPreserved,
        check::Kind::ForbiddenRegister,
        check::Kind::EarlyClobber,
        check::Kind::UnknownInstruction,
        check::Kind::Unmatched,
        check::Kind::StaleFlag,
        check::Kind::MissingKill,
        check::Kind::MissingLiveIn,
    ];
    is!(check::Kind: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + PartialEq + Send + Serialize +
        Sync);
    fields!(check::Origin; text: String, input: Option<usize>, is_emergency_store: bool);
    is!(check::Origin: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(check::Report; verdict: check::Verdict, findings: Vec<check::Finding>, origins:
        Vec<Vec<check::Origin>>);
    is!(check::Report: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [
        check::Severity::Wrong,
        check::Severity::Unverified,
        check::Severity::Caution,
        check::Severity::Warning,
    ];
    let (check::Severity::Wrong
    | check::Severity::Unverified
    | check::Severity::Caution
    | check::Severity::Warning) = any::<check::Severity>();
    is!(check::Severity: Clone + Copy + Debug + DeserializeOwned + Display + Eq + Ord + PartialEq + PartialOrd
        + Send + Serialize + Sync);
    let _ = [check::Side::Input, check::Side::Output];
    let (check::Side::Input | check::Side::Output) = any::<check::Side>();
    is!(check::Side: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(check::Site; side: check::Side, block: usize, index: usize, line: Option<u32>, text: String);
    is!(check::Site: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [check::Verdict::Sound, check::Verdict::Wrong, check::Verdict::Unverified];
    let (check::Verdict::Sound | check::Verdict::Wrong | check::Verdict::Unverified) =
        any::<check::Verdict>();
    is!(check::Verdict: Clone + Copy + Debug + DeserializeOwned + Display + Eq + PartialEq + Send + Serialize
        + Sync);
}

fn explain_api() {
    let _ = [
        explain::Cause::NoSlot,
        explain::Cause::SlotsTaken,
        explain::Cause::SlotsTooSmall,
        explain::Cause::SlotOutOfReach,
        explain::Cause::SpillForbidden,
        explain::Cause::LiveFlag,
        explain::Cause::Other,
    ];
    is!(explain::Cause: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    fields!(explain::Diagnosis; cause: explain::Cause, message: String, summary: String, details: Vec<String>,
        line: Option<trace::InstId>, instruction: Option<String>, objects: Vec<trace::ObjectId>);
    is!(explain::Diagnosis: Clone + Debug + Display + Eq + PartialEq + Send + Sync);
    let _: Option<explain::Diagnosis> = explain::diagnose(any::<&trace::Trace>());
    fields!(explain::Reason; text: String, line: Option<trace::InstId>);
    is!(explain::Reason: Clone + Debug + Eq + PartialEq + Send + Sync);
    let _: explain::Reason = explain::why(any::<&trace::Trace>(), any::<usize>(), any::<trace::RegId>());
    let _: String = explain::sentence(any::<&trace::Trace>(), any::<usize>());
    let _: &str = explain::CAVEAT_HEADING;
    let _: String = explain::provenance(any::<&trace::Trace>());
    let _: String = explain::transcript(any::<&trace::Trace>(), any::<bool>());
}

fn lesson_api() {
    fields!(lesson::Lesson; title: String, pages: Vec<lesson::Page>);
    let _: Result<lesson::Lesson, Error> = lesson::Lesson::read(any::<&str>());
    is!(lesson::Lesson: Clone + Debug + PartialEq + Send + Sync);
    fields!(lesson::Page; say: String, mir: String, options: Options, select: Option<String>, question:
        Option<String>, then: String);
    let _: Result<usize, Error> = lesson::Page::step(any::<&lesson::Page>(), any::<&trace::Trace>());
    is!(lesson::Page: Clone + Debug + PartialEq + Send + Sync);
}

fn limits_api() {
    let _: usize = limits::MAX_TEXT_BYTES;
    let _: usize = limits::MAX_LINES;
    let _: usize = limits::MAX_LINE_BYTES;
    let _: usize = limits::MAX_HEADER_BYTES;
    let _: usize = limits::MAX_FUNCTIONS;
    let _: usize = limits::MAX_RUN_LINES;
    let _: usize = limits::MAX_INSTRUCTIONS;
    let _: usize = limits::MAX_OPERANDS;
    let _: usize = limits::MAX_BLOCKS;
    let _: usize = limits::MAX_OBJECTS;
    let _: usize = limits::MAX_NESTING;
}

fn trace_api() {
    let _: usize = trace::AccessId::index(any::<trace::AccessId>());
    is!(trace::AccessId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::BlockId::index(any::<trace::BlockId>());
    is!(trace::BlockId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::InstId::index(any::<trace::InstId>());
    is!(trace::InstId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::ObjectId::index(any::<trace::ObjectId>());
    is!(trace::ObjectId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::RegId::index(any::<trace::RegId>());
    is!(trace::RegId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::RequestId::index(any::<trace::RequestId>());
    let _: usize = trace::RequestId::number(any::<trace::RequestId>());
    is!(trace::RequestId: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd +
        Send + Serialize + Sync);
    let _: usize = trace::Unit::index(any::<trace::Unit>());
    is!(trace::Unit: Clone + Copy + Debug + DeserializeOwned + Eq + Hash + Ord + PartialEq + PartialOrd + Send
        + Serialize + Sync);
    fields!(trace::Stretch; live_above: bool, live_below: bool, read: bool, written: bool);
    is!(trace::Stretch: Clone + Copy + Debug + Default + Eq + PartialEq + Send + Sync);
    fields!(trace::Block; label: smol_str::SmolStr, lines: Vec<trace::InstId>, live_in: Vec<trace::Unit>,
        live_out: Vec<trace::Unit>, masks: Vec<Vec<trace::Unit>>);
    is!(trace::Block: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _ = [trace::Effect::Read, trace::Effect::Kill, trace::Effect::Write, trace::Effect::Dead];
    let (trace::Effect::Read | trace::Effect::Kill | trace::Effect::Write | trace::Effect::Dead) =
        any::<trace::Effect>();
    is!(trace::Effect: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Line; block: trace::BlockId, role: trace::Role, source_line: Option<u32>, versions:
        Vec<trace::Version>, removed_at: Option<usize>);
    let _: usize = trace::Line::added_at(any::<&trace::Line>());
    let _: bool = trace::Line::exists_at(any::<&trace::Line>(), any::<usize>());
    let _: &trace::Version = trace::Line::at(any::<&trace::Line>(), any::<usize>());
    is!(trace::Line: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _ = [
        trace::Role::Original,
        trace::Role::Address,
        trace::Role::Spill,
        trace::Role::Restore,
        trace::Role::Prologue,
        trace::Role::Epilogue,
        trace::Role::CallFrame,
        trace::Role::Expansion,
    ];
    is!(trace::Role: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize +
        Sync);
    fields!(trace::Token; flags: smol_str::SmolStr, text: smol_str::SmolStr, reg: Option<trace::RegId>,
        effect: Option<trace::Effect>, was: Option<smol_str::SmolStr>);
    let _: bool = trace::Token::is_implicit(any::<&trace::Token>());
    is!(trace::Token: Clone + Debug + Default + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::Version; since: usize, modifiers: smol_str::SmolStr, opcode: smol_str::SmolStr, results:
        usize, operands: Vec<trace::Token>, mask: Option<usize>, text: String);
    is!(trace::Version: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _: trace::Listing = trace::Listing::new(any::<&trace::Trace>());
    let _: trace::Sheet<'_> =
        trace::Listing::at(any::<&trace::Listing>(), any::<&trace::Trace>(), any::<usize>());
    is!(trace::Listing: Debug + Send + Sync);
    let _ = [trace::Row::Block(any::<trace::BlockId>()), trace::Row::Line(any::<trace::InstId>())];
    let (trace::Row::Block(..) | trace::Row::Line(..)) = any::<trace::Row>();
    is!(trace::Row: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    let _: Vec<trace::Stretch> = trace::Sheet::lane(
        any::<&trace::Sheet<'_>>(),
        any::<trace::RegId>(),
        any::<std::ops::Range<usize>>(),
    );
    let _: usize = trace::Sheet::height(any::<&trace::Sheet<'_>>());
    let _: Option<usize> = trace::Sheet::position(any::<&trace::Sheet<'_>>(), any::<trace::Row>());
    yields::<trace::Row>(trace::Sheet::rows(any::<&trace::Sheet<'_>>(), any::<std::ops::Range<usize>>()));
    is!(trace::Sheet<'_>: Debug + Send + Sync);
    fields!(trace::Candidate; reg: trace::RegId, verdict: trace::Verdict, through: Option<trace::RegId>);
    is!(trace::Candidate: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Funnel; in_class: usize, allocatable: usize, untouched: usize, unclaimed: usize, free:
        usize);
    is!(trace::Funnel: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
    fields!(trace::Loan; reg: trace::RegId, slot: Option<trace::ObjectId>, request: trace::RequestId);
    is!(trace::Loan: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [trace::LoanRuling::Excluded, trace::LoanRuling::NoLongerInUse, trace::LoanRuling::Overlooked];
    let (trace::LoanRuling::Excluded | trace::LoanRuling::NoLongerInUse | trace::LoanRuling::Overlooked) =
        any::<trace::LoanRuling>();
    is!(trace::LoanRuling: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize +
        Sync);
    fields!(trace::Request; parent: Option<trace::RequestId>, asker: trace::InstId, purpose:
        smol_str::SmolStr, class: smol_str::SmolStr, may_spill: bool, search: Direction, range:
        (trace::InstId, trace::InstId), candidates: Vec<trace::Candidate>, loans: Vec<(trace::Loan,
        trace::LoanRuling)>, free: usize, winner: Option<trace::RegId>, seized: Option<trace::RegId>,
        spill: Option<trace::Spill>, asked_at: usize, decided_at: usize);
    let _: trace::Funnel = trace::Request::funnel(any::<&trace::Request>());
    let _: bool = trace::Request::reveals(any::<&trace::Request>(), any::<trace::Verdict>(), any::<usize>());
    let _: Option<&trace::Candidate> = trace::Request::candidate_over(
        any::<&trace::Request>(),
        any::<&trace::Trace>(),
        any::<trace::RegId>(),
    );
    let _: Option<trace::RegId> = trace::Request::taken(any::<&trace::Request>());
    is!(trace::Request: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::Spill; slot: Option<trace::ObjectId>, restore_before: Option<trace::InstId>);
    is!(trace::Spill: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [
        trace::Verdict::Chosen,
        trace::Verdict::Reserved,
        trace::Verdict::Operand { line: any::<trace::InstId>() },
        trace::Verdict::UsedInRange { line: any::<trace::InstId>() },
        trace::Verdict::AlreadyScavenged {
            request: any::<trace::RequestId>(),
            slot: any::<Option<trace::ObjectId>>(),
        },
        trace::Verdict::Live { holder: any::<trace::Holder>() },
        trace::Verdict::NeededSooner { line: any::<trace::InstId>() },
        trace::Verdict::LaterInOrder,
    ];
    let _: &'static str = trace::Verdict::label(any::<trace::Verdict>());
    is!(trace::Verdict: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Access; line: trace::InstId, object: trace::ObjectId, base: Option<trace::RegId>,
        object_offset: i64, displacement: i64, reach: Option<trace::Reach>);
    let _: i64 = trace::Access::offset(any::<&trace::Access>());
    let _: bool = trace::Access::fits(any::<&trace::Access>());
    is!(trace::Access: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Frame; objects: Vec<trace::FrameObject>, pointers: Vec<trace::Pointer>, size: i64,
        outgoing: i64, spare: Option<trace::RegId>, laid_out_at: Option<usize>);
    is!(trace::Frame: Clone + Debug + Default + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::FrameObject; label: smol_str::SmolStr, offset: i64, size: i64, usage: trace::ObjectUse,
        since: usize);
    is!(trace::FrameObject: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _ = [
        trace::ObjectUse::Local,
        trace::ObjectUse::Spill,
        trace::ObjectUse::Fixed,
        trace::ObjectUse::CalleeSave(any::<trace::RegId>()),
        trace::ObjectUse::Emergency(any::<usize>()),
        trace::ObjectUse::VariableSized,
        trace::ObjectUse::Absent,
    ];
    is!(trace::ObjectUse: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Pointer; label: smol_str::SmolStr, reg: trace::RegId, offset: i64);
    is!(trace::Pointer: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::Reach; min: i64, max: i64, multiple: i64);
    let _: bool = trace::Reach::contains(any::<trace::Reach>(), any::<i64>());
    is!(trace::Reach: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::SlotPlan; count: usize, estimate: i64, threshold: Option<i64>);
    is!(trace::SlotPlan: Clone + Copy + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize
        + Sync);
    let _: Option<trace::Holder> =
        trace::State::holder(any::<&trace::State>(), any::<&trace::Trace>(), any::<trace::RegId>());
    let _: &[trace::Loan] = trace::State::loans(any::<&trace::State>());
    let _: Option<trace::Loan> =
        trace::State::loan_of(any::<&trace::State>(), any::<&trace::Trace>(), any::<trace::RegId>());
    is!(trace::State: Clone + Debug + PartialEq + Send + Sync);
    fields!(trace::Cursor; block: trace::BlockId, below: Option<trace::InstId>, direction: Direction);
    is!(trace::Cursor: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [
        trace::Event::Start { frame_indices: any::<usize>() },
        trace::Event::CallFrames { largest: any::<i64>(), in_frame: any::<bool>(), lowered: any::<bool>() },
        trace::Event::CalleeSaves { saved: any::<Vec<trace::RegId>>() },
        trace::Event::Slots { plan: any::<trace::SlotPlan>() },
        trace::Event::Layout,
        trace::Event::Prologue { inserted: any::<usize>() },
        trace::Event::Walk,
        trace::Event::Round { block: any::<trace::BlockId>(), round: any::<u8>(), virtuals: any::<usize>() },
        trace::Event::Enter { block: any::<trace::BlockId>(), sp_adjust: any::<i64>() },
        trace::Event::Cross,
        trace::Event::CallFrame { sp_adjust: any::<i64>() },
        trace::Event::Copy,
        trace::Event::Relay {
            from: any::<trace::RegId>(),
            through: any::<trace::RegId>(),
            to: any::<trace::RegId>(),
            refused: any::<Option<trace::RegId>>(),
        },
        trace::Event::OutOfReach { access: any::<trace::AccessId>() },
        trace::Event::Rewrite { access: any::<Option<trace::AccessId>>() },
        trace::Event::Ask { request: any::<trace::RequestId>() },
        trace::Event::Skip { request: any::<trace::RequestId>() },
        trace::Event::Decide { request: any::<trace::RequestId>() },
        trace::Event::Seize { request: any::<trace::RequestId>() },
        trace::Event::Spill { request: any::<trace::RequestId>() },
        trace::Event::Restore { request: any::<trace::RequestId>() },
        trace::Event::Assign { request: any::<trace::RequestId>(), name: any::<smol_str::SmolStr>() },
        trace::Event::Release { loan: any::<trace::Loan>() },
        trace::Event::Done,
        trace::Event::Fail,
    ];
    let _: bool = trace::Event::is_decision(any::<&trace::Event>());
    let _: bool = trace::Event::is_spill(any::<&trace::Event>());
    is!(trace::Event: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _ = [
        trace::Holder::Pristine,
        trace::Holder::Boundary,
        trace::Holder::Line(any::<trace::InstId>()),
        trace::Holder::Request(any::<trace::RequestId>()),
    ];
    let (trace::Holder::Pristine
    | trace::Holder::Boundary
    | trace::Holder::Line(..)
    | trace::Holder::Request(..)) = any::<trace::Holder>();
    is!(trace::Holder: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(trace::Step; event: trace::Event, cursor: Option<trace::Cursor>, line: Option<trace::InstId>,
        request: Option<trace::RequestId>, access: Option<trace::AccessId>, gained: Vec<trace::Unit>,
        lost: Vec<trace::Unit>);
    is!(trace::Step: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    let _: u32 = trace::FORMAT_VERSION;
    fields!(trace::Register; name: smol_str::SmolStr, units: Vec<trace::Unit>, reserved:
        Option<smol_str::SmolStr>);
    is!(trace::Register: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::Bank; name: smol_str::SmolStr, cells: Vec<(trace::RegId, smol_str::SmolStr)>, columns:
        u16);
    is!(trace::Bank: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
    fields!(trace::Trace; function: smol_str::SmolStr, target: smol_str::SmolStr, pass: Pass, switches:
        Switches, releases: Option<smol_str::SmolStr>, lowering: smol_str::SmolStr, what_if: WhatIf,
        registers: Vec<trace::Register>, banks: Vec<trace::Bank>, blocks: Vec<trace::Block>, lines:
        Vec<trace::Line>, frame: trace::Frame, accesses: Vec<trace::Access>, requests:
        Vec<trace::Request>, steps: Vec<trace::Step>, flag_at_risk: Option<trace::RegId>, caveats:
        Vec<String>, outcome: Result<String, Error>);
    let _: trace::State = trace::Trace::state(any::<&trace::Trace>(), any::<usize>());
    let _: usize = trace::Trace::last_step(any::<&trace::Trace>());
    yields::<trace::RegId>(trace::Trace::cells(any::<&trace::Trace>()));
    let _: bool = trace::Trace::overlap(any::<&trace::Trace>(), any::<trace::RegId>(), any::<trace::RegId>());
    let _: usize = trace::Trace::highlight(any::<&trace::Trace>());
    let _: &trace::Register = &any::<&trace::Trace>()[any::<trace::RegId>()];
    let _: &trace::Block = &any::<&trace::Trace>()[any::<trace::BlockId>()];
    let _: &trace::Line = &any::<&trace::Trace>()[any::<trace::InstId>()];
    let _: &trace::FrameObject = &any::<&trace::Trace>()[any::<trace::ObjectId>()];
    let _: &trace::Access = &any::<&trace::Trace>()[any::<trace::AccessId>()];
    let _: &trace::Request = &any::<&trace::Trace>()[any::<trace::RequestId>()];
    is!(trace::Trace: Clone + Debug + DeserializeOwned + PartialEq + Send + Serialize + Sync);
}

fn root_api() {
    fields!(Error; kind: ErrorKind, message: String, location: Option<Location>, in_output: bool);
    is!(Error: Clone + Debug + DeserializeOwned + Display + Eq + PartialEq + Send + Serialize + Sync +
        std::error::Error);
    let _ = [ErrorKind::Fatal, ErrorKind::BadInput, ErrorKind::Unsupported];
    let (ErrorKind::Fatal | ErrorKind::BadInput | ErrorKind::Unsupported) = any::<ErrorKind>();
    is!(ErrorKind: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = Location { line: any::<u32>(), column: any::<u32>() };
    is!(Location: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(Assumption; name: String, value: String, choices: Vec<String>, why: String, basis: Basis, open:
        bool);
    is!(Assumption: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [Basis::Chosen, Basis::Inferred, Basis::Guessed];
    let (Basis::Chosen | Basis::Inferred | Basis::Guessed) = any::<Basis>();
    is!(Basis: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(Difference; logged: String, line: Option<u32>, computed: String);
    is!(Difference: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [Form::Mir, Form::Dump, Form::Fragment];
    let (Form::Mir | Form::Dump | Form::Fragment) = any::<Form>();
    is!(Form: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(LoggedResult; text: String, line: u32, difference: Option<Difference>);
    is!(LoggedResult: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(Link; text: String, options: Options, function: Option<String>, step: Option<usize>, selected:
        Option<String>, compare: Option<String>, after: String);
    let _: Result<String, Error> = Link::to_fragment(any::<&Link>());
    let _: Result<Link, Error> = Link::from_fragment(any::<&str>());
    is!(Link: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _: &str = MachineFunction::name(any::<MachineFunction<'_>>());
    let _: u32 = MachineFunction::line(any::<MachineFunction<'_>>());
    let _: usize = MachineFunction::text_len(any::<MachineFunction<'_>>());
    let _: Result<String, Error> = MachineFunction::run(any::<MachineFunction<'_>>(), any::<&Options>());
    let _: Result<trace::Trace, Error> =
        MachineFunction::trace(any::<MachineFunction<'_>>(), any::<&Options>());
    let _: Result<check::Report, Error> =
        MachineFunction::check(any::<MachineFunction<'_>>(), any::<&Options>());
    let _: Result<check::Report, Error> =
        MachineFunction::check_against(any::<MachineFunction<'_>>(), any::<&Module>(), any::<&Options>());
    let _: Vec<Assumption> = MachineFunction::assumptions(any::<MachineFunction<'_>>(), any::<&Options>());
    let _: Option<Result<LoggedResult, Error>> =
        MachineFunction::logged_result(any::<MachineFunction<'_>>(), any::<&Options>());
    is!(MachineFunction<'_>: Clone + Copy + Send + Sync);
    let _: Result<Module, Error> = Module::read(any::<String>());
    let _: Result<Module, Error> = Module::read_shared(any::<std::sync::Arc<String>>());
    let _: Form = Module::form(any::<&Module>());
    let _: Vec<RunCommand> = Module::run_lines(any::<&Module>(), any::<&Options>());
    counted::<MachineFunction<'_>>(Module::functions(any::<&Module>()));
    let _: Result<MachineFunction<'_>, Error> = Module::function(any::<&Module>(), any::<&str>());
    let _: String = Module::ir_document(any::<&Module>());
    is!(Module: Send + Sync);
    fields!(RunCommand; line: u32, command: String, is_modelled: bool, in_use: bool);
    is!(RunCommand: Clone + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [Direction::Backward, Direction::Forward];
    let (Direction::Backward | Direction::Forward) = any::<Direction>();
    is!(Direction: Clone + Copy + Debug + DeserializeOwned + Display + Eq + FromStr + PartialEq + Send +
        Serialize + Sync);
    fields!(Options; triple: Option<String>, cpu: Option<String>, features: Option<String>, pass:
        Option<Pass>, run_line: Option<usize>, assume: std::collections::BTreeMap<String, String>, walk:
        Option<Direction>, scavenger: Option<Direction>, exclude_scavenged: Option<bool>,
        reserve_super_regs: Option<bool>, carry_fallback: Option<bool>, what_if: WhatIf);
    let _: Result<(), Error> = Options::set(any::<&mut Options>(), any::<&str>(), any::<&str>());
    yields::<(&'static str, String)>(Options::given(any::<&Options>()));
    is!(Options: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    let _ = [Pass::PrologEpilog, Pass::ScavengerTest, Pass::PostRaPseudos];
    is!(Pass: Clone + Copy + Debug + DeserializeOwned + Display + Eq + FromStr + PartialEq + Send + Serialize
        + Sync);
    fields!(Switches; walk: Direction, scavenger: Direction, exclude_scavenged: bool, reserve_super_regs:
        bool, carry_fallback: bool);
    is!(Switches: Clone + Copy + Debug + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(WhatIf; emergency_slots: Option<u8>, reserve: Vec<String>);
    is!(WhatIf: Clone + Debug + Default + DeserializeOwned + Eq + PartialEq + Send + Serialize + Sync);
    fields!(Preset; triple: &'static str, cpu: &'static str);
    yields::<Preset>(Preset::all());
    let _: &'static str = Preset::name(any::<Preset>());
    is!(Preset: Clone + Copy + Debug + Eq + PartialEq + Send + Sync);
}
