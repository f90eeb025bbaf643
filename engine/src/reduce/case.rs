//! A function in a form that is easy to cut, and its text as a lit test.

use std::fmt::Write;

use super::context::Context;
use crate::ids::{BlockId, ObjectId};
use crate::input::Setup;
use crate::mir::scan::{leading_number, sigils};
use crate::mir::yaml::Node;
use crate::mir::{Function, Inst, Operand, Traits, print};

/// The keys that name instructions by their place, or that only a debugger reads.
const DROPPED_KEYS: [&str; 5] =
    ["callSites", "calledGlobals", "debugValueSubstitutions", "entry_values", "registers"];
/// An object's keys, each with the value that goes without saying.
const OBJECT_DEFAULTS: [(&str, &str); 5] = [
    ("type", "default"),
    ("offset", "0"),
    ("isImmutable", "false"),
    ("isAliased", "false"),
    ("callee-saved-restored", "true"),
];

/// A block that is still there. Its label, live-ins and successors stay in the function's own table.
#[derive(Clone)]
pub(super) struct Piece {
    pub(super) id: BlockId,
    pub(super) insts: Vec<Inst>,
    /// The successor that it reaches without a branch, which must stay just below it.
    pub(super) falls_to: Option<BlockId>,
}

#[derive(Clone)]
pub(crate) struct Case {
    /// Its blocks are empty.
    pub(super) func: Function,
    pub(super) pieces: Vec<Piece>,
    pub(crate) context: Context,
    /// One of the function's returns, to end a block that has lost its branches.
    pub(super) exit: Option<Inst>,
    /// Not every machine has call markers that llc's verifier knows.
    pub(super) has_call_markers: bool,
}

impl Case {
    /// `ir` is the IR document that the function's text refers to.
    pub(crate) fn new(func: &Function, setup: &Setup<'_>, ir: String) -> Self {
        let code = &func.code;
        let piece = |id: BlockId| {
            let insts = code.insts(id).map(|inst| &code[inst]).filter(|inst| !inst.is(Traits::DEBUG));
            let falls = !code.last_non_debug(id).is_some_and(|last| code[last].is(Traits::BARRIER));
            let next =
                Some(BlockId::new(id.index() + 1)).filter(|next| falls && code[id].successors.contains(next));
            Piece {
                id,
                insts: insts.cloned().collect(),
                falls_to: next.filter(|&next| !code[next].has_attribute("landing-pad")),
            }
        };
        let mut own = Function { code: code.emptied(), header: func.header.clone(), ..func.without_code() };
        DROPPED_KEYS.iter().for_each(|key| drop(own.header.take(key)));
        own.virtuals
            .iter_mut()
            .zip(0..)
            .for_each(|(each, number)| each.name = smol_str::format_smolstr!("{number}"));
        let is_exit = |inst: &&Inst| inst.traits.contains(Traits::EXIT) && !inst.is(Traits::CALL);
        let exit = code.all_insts().map(|id| &code[id]).find(is_exit).cloned();
        Self {
            func: own,
            pieces: code.blocks().map(piece).collect(),
            context: Context::new(setup, ir),
            exit,
            has_call_markers: code.all_insts().any(|id| code[id].is_call_frame()),
        }
    }

    pub(super) fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.pieces.iter().flat_map(|piece| &piece.insts).flat_map(Inst::members)
    }

    pub(super) fn edit_insts(&mut self, mut edit: impl FnMut(&mut Inst)) {
        for inst in self.pieces.iter_mut().flat_map(|piece| &mut piece.insts).chain(&mut self.exit) {
            edit(inst);
            inst.bundle.iter_mut().for_each(&mut edit);
        }
    }

    /// The operands and other parts of its instructions that are only text.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.insts().flat_map(|inst| {
            let operands = inst.operands.iter().filter_map(|operand| {
                if let Operand::Other(text) = operand { Some(text.as_str()) } else { None }
            });
            operands.chain([inst.memory.as_str(), &inst.annotations, &inst.debug_location])
        })
    }

    /// The keys above the objects, as they are printed.
    pub(super) fn keys(&self) -> String {
        let mut out = String::new();
        self.func.header.write_entries(&mut out, 0);
        out
    }

    /// By object, whether anything names it.
    pub(super) fn named_objects(&self) -> Vec<bool> {
        let (frame, keys) = (&self.func.frame, self.keys());
        let spelt: rustc_hash::FxHashSet<_> =
            self.texts().chain([keys.as_str()]).flat_map(sigils).filter_map(object_number).collect();
        let mut named: Vec<bool> =
            frame.objects().map(|object| spelt.contains(&(object.fixed, object.number))).collect();
        self.insts().flat_map(Inst::frame_operands).for_each(|(_, id)| named[id.index()] = true);
        named
    }

    /// Makes it valid again after a cut. False if that cannot be done.
    pub(crate) fn mend(&mut self) -> bool {
        for (key, operand) in [("jumpTable", "%jump-table."), ("constants", "%const.")] {
            if !self.texts().any(|text| text.contains(operand)) {
                self.func.header.take(key);
            }
        }
        let is_whole = self.mend_flow() && !self.refers_to_missing_ir();
        is_whole && self.mend_values().is_some()
    }

    /// Whether every value that it reads is there, by its own flags and live-in lists.
    pub(crate) fn has_sound_liveness(&self) -> bool {
        self.clone().mend_values() == Some(false)
    }

    fn object(&self, id: ObjectId) -> Node {
        let mut node = print::object(&self.func, id);
        for (key, default) in OBJECT_DEFAULTS {
            if node.get(key).text() == default {
                node.take(key);
            }
        }
        node
    }

    /// The file, without its comments.
    pub(crate) fn text(&self) -> String {
        let (func, mut header) = (&self.func, self.func.header.clone());
        let mut used: Vec<_> = self.insts().flat_map(Inst::virtual_regs).map(|(id, _)| id.0).collect();
        used.sort_unstable();
        used.dedup();
        let register = |number: u32| {
            let (mut node, class) = (Node::default(), func.virtuals[number as usize].class?);
            node.set("id", Node::plain(number));
            node.set("class", Node::plain(func.regs().class(class).name.to_lowercase()));
            Some(node)
        };
        let objects = |fixed: bool| {
            let ids = func.frame.ids().filter(|&id| func.frame[id].fixed == fixed && !func.frame[id].removed);
            ids.map(|id| self.object(id)).collect::<Vec<_>>()
        };
        for (key, items) in [
            ("registers", used.into_iter().filter_map(register).collect()),
            ("fixedStack", objects(true)),
            ("stack", objects(false)),
        ] {
            header.take(key);
            if !items.is_empty() {
                header.set(key, Node::list(items));
            }
        }
        let mut out = format!("{}\n{}---\n", self.context.run_line(), self.context.ir(&func.name));
        header.write_entries(&mut out, 0);
        out.push_str("body: |\n");
        for piece in &self.pieces {
            print::write_block_header(&mut out, func, piece.id, self.successors(piece).as_deref());
            piece.insts.iter().for_each(|inst| print::write_statement(&mut out, func, inst));
        }
        out.push_str("...\n");
        out
    }

    /// None where llc would take them from the code.
    fn successors(&self, piece: &Piece) -> Option<String> {
        let code = &self.func.code;
        let mut implied: Vec<_> =
            piece.insts.iter().flat_map(|inst| &inst.operands).filter_map(Operand::as_block).collect();
        let is_last = self.pieces.last().is_some_and(|last| last.id == piece.id);
        let stops = is_last || piece.insts.last().is_some_and(|last| last.is(Traits::BARRIER));
        implied.extend(piece.falls_to);
        if implied == code[piece.id].successors && (stops || piece.falls_to.is_some()) {
            return None;
        }
        let mut list = String::new();
        for &next in &code[piece.id].successors {
            let _ = write!(list, "{}%bb.{}", if list.is_empty() { "" } else { ", " }, code[next].number());
        }
        Some(list)
    }
}

/// Whether a name such as `%stack.2.x` is that of a fixed object, and its number.
pub(super) fn object_number(name: &str) -> Option<(bool, u32)> {
    let (fixed, rest) = name
        .strip_prefix("%stack.")
        .map(|rest| (false, rest))
        .or(name.strip_prefix("%fixed-stack.").map(|rest| (true, rest)))?;
    Some((fixed, leading_number(rest)?.0))
}
