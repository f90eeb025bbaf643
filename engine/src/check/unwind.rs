//! The unwind table: whether the CFI gives the true CFA, and the true place of each saved register.
//!
//! The rules follow the control flow rather than the order of the blocks, because a later pass repairs the
//! difference between the two.

use std::rc::Rc;

use super::listing::Draft;
use super::machine::Machine;
use super::value::Value;
use super::{Kind, Rule, Side, Unwind};
use crate::check::semantics::Abi;
use crate::ids::InstId;
use crate::mir::scan::integer;
use crate::mir::{Function, Inst, Operand, Stage, Traits};
use crate::regs::Reg;

/// DWARF's opcodes, as an escape has them.
const CFA_EXPRESSION: i64 = 0x0f;
const ARGUMENTS_SIZE: i64 = 0x2e;
/// A caution names so many instructions.
const MOST_NAMED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    /// So far from the CFA.
    At(i64),
    In(Reg),
    Nowhere,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Rules {
    /// None while it is an expression.
    cfa: Option<Reg>,
    cfa_offset: i64,
    places: Vec<(Reg, Place)>,
    remembered: Option<Rc<Rules>>,
    /// An unwinder takes a call's arguments off the stack on the way to a landing pad.
    pub(super) pops_arguments: bool,
    /// Some register's place is an expression.
    has_expressions: bool,
}

pub(super) fn is_directive(inst: &Inst) -> bool {
    inst.opcode == "CFI_INSTRUCTION"
}

impl Rules {
    pub(super) fn on_entry(sp: Option<Reg>, cfa_offset: i64) -> Self {
        Self { cfa: sp, cfa_offset, ..Self::default() }
    }

    /// None for a directive that is not understood.
    fn apply(&mut self, func: &Function, abi: &Abi, inst: &Inst) -> Option<()> {
        let texts = inst
            .operands
            .iter()
            .filter_map(|operand| if let Operand::Other(text) = operand { Some(text) } else { None });
        let words: Vec<&str> = texts
            .flat_map(|text| text.split_whitespace())
            .filter(|word| *word != "<mcsymbol" && !word.ends_with('>'))
            .collect();
        let reg = |at: usize| func.regs().find(words.get(at)?.strip_prefix('$')?);
        let number = |at: usize| integer(words.get(at)?).filter(|number| number.unsigned_abs() < 1 << 48);
        let byte = |at: usize| i64::from_str_radix(words.get(at)?.strip_prefix("0x")?, 16).ok();
        // DWARF has one number for all the widths of a register.
        let whole = |part: Reg| {
            let cells = func.regs().banks.iter().flat_map(|bank| &bank.cells).map(|cell| cell.0);
            abi.sp
                .into_iter()
                .chain(abi.pointers.iter().copied())
                .chain(cells)
                .find(|&cell| func.regs().overlap(cell, part))
                .or(Some(part))
        };
        let mut set = |place: Option<Place>| {
            // What is no register of the machine, such as a signature, is none that a caller relies on.
            let Some(reg) = reg(1) else { return };
            self.places.retain(|&(other, _)| !func.regs().overlap(other, reg));
            self.places.extend(place.map(|place| (reg, place)));
        };
        match *words.first()? {
            "offset" => set(Some(Place::At(number(2)?))),
            "rel_offset" => set(Some(Place::At(number(2)? - self.cfa_offset))),
            "register" => set(Some(Place::In(reg(2)?))),
            "undefined" => set(Some(Place::Nowhere)),
            "restore" | "same_value" => set(None),
            "def_cfa" => (self.cfa, self.cfa_offset) = (whole(reg(1)?), number(2)?),
            "def_cfa_register" => self.cfa = whole(reg(1)?),
            "def_cfa_offset" => self.cfa_offset = number(1)?,
            "adjust_cfa_offset" => self.cfa_offset = self.cfa_offset.wrapping_add(number(1)?),
            "remember_state" => self.remembered = Some(Rc::new(Self { remembered: None, ..self.clone() })),
            "restore_state" => *self = Rc::unwrap_or_clone(self.remembered.take()?),
            // MIR cannot spell the size of the arguments.
            "<unserializable" => self.pops_arguments = true,
            "escape" => match byte(1)? {
                CFA_EXPRESSION => self.cfa = None,
                ARGUMENTS_SIZE => self.pops_arguments = true,
                _ => self.has_expressions = true,
            },
            word => word.starts_with("negate_ra_sign_state").then_some(())?,
        }
        Some(())
    }

    pub(super) fn published(&self, func: &Function) -> Unwind {
        let name = |reg| format!("${}", func.regs().name(reg));
        let saved = self.places.iter().filter_map(|&(reg, place)| {
            if let Place::At(offset) = place { Some((name(reg), offset)) } else { None }
        });
        Unwind { cfa: self.cfa.map(|reg| (name(reg), self.cfa_offset)), saved: saved.collect() }
    }
}

impl Machine<'_> {
    pub(super) fn run_directive(&mut self, id: InstId) {
        self.last_falsehood = None;
        let rules = Rc::make_mut(&mut self.state.unwind);
        if rules.apply(self.output.func, self.abi, self.output.inst(id)).is_none() {
            (rules.cfa, rules.has_expressions) = (None, true);
        }
        if rules.cfa.is_none() || rules.has_expressions {
            self.skip(Rule::Unwinding, "some of it is given by DWARF expressions, which are not evaluated");
        }
    }

    /// Why the rules are false here, if they are. Across a call, what has no rule must still be in its register.
    fn falsehood(&mut self, is_across_call: bool) -> Option<String> {
        let (rules, cfa) = (Rc::clone(&self.state.unwind), self.layout.origin());
        if let Some(reg) = rules.cfa {
            let said = self.get(Side::Output, reg).plus(rules.cfa_offset);
            if said != cfa && said != Value::UNKNOWN {
                let miss = said.distance_from(cfa).map_or("not where it is".into(), |gap| {
                    format!("{} bytes too {}", gap.unsigned_abs(), if gap < 0 { "low" } else { "high" })
                });
                return Some(format!(
                    "it puts the CFA at `{}` + {}, which is {miss}",
                    self.output.name(reg),
                    rules.cfa_offset
                ));
            }
        }
        for reg in self.abi.link.iter().chain(&self.abi.preserved).copied() {
            let place = rules.places.iter().find(|&&(other, _)| self.regs.overlap(other, reg));
            let is_there = match place {
                Some(&(_, Place::Nowhere)) => true,
                Some(&(_, Place::In(other))) => {
                    let value = self.get(Side::Output, other);
                    self.is_from_entry(reg, value)
                }
                Some(&(_, Place::At(offset))) => {
                    let near = self.state.overlapping(cfa.plus(offset), 1).into_iter();
                    let is_part = place
                        .is_some_and(|&(named, _)| self.regs.units(named).len() < self.regs.units(reg).len());
                    let value = near
                        .filter(|&at| is_part || at == cfa.plus(offset))
                        .map(|at| self.state.memory[&at].value)
                        .next();
                    self.state.is_murky
                        || self.is_opaque_save(reg)
                        || value.is_some_and(|value| self.is_from_entry(reg, value))
                }
                None if !is_across_call
                    || self.state.is_murky
                    || rules.has_expressions
                    || !self.is_unwound(reg) =>
                {
                    true
                }
                None => {
                    let value = self.get(Side::Output, reg);
                    self.is_from_entry(reg, value)
                }
            };
            if !is_there {
                return Some(match place {
                    Some((_, Place::At(offset))) => format!(
                        "it has `{}` at CFA {offset:+}, where the caller's value is not",
                        self.output.name(reg)
                    ),
                    _ => format!("it does not say where the caller's `{}` is", self.output.name(reg)),
                });
            }
        }
        None
    }

    /// Unwinders restore only what the C convention keeps, and the return address.
    fn is_unwound(&self, reg: Reg) -> bool {
        let is_plain = self.abi.link == Some(reg) || self.abi.unwound.overlaps(self.regs.units(reg));
        is_plain && !self.never_returns && !self.input.func.is_excused_from_saves
    }

    /// Call this just after the call has done its damage.
    pub(super) fn check_unwind_at_call(&mut self, id: InstId) {
        if let Some(why) = self
            .has_unwind_table
            .then(|| self.falsehood(true))
            .flatten()
            .filter(|_| !self.history.has_false_call)
        {
            self.history.has_false_call = true;
            self.report(Draft::new(Kind::Unwind).reader(id), |m| {
                format!("The unwind information is false at {}: {why}. An exception or a backtrace from the callee goes astray.", m.output.quote(id))
            });
        }
    }

    /// Call this before an instruction. Only a signal, a profiler or a debugger can stop here.
    pub(super) fn check_unwind_before(&mut self, id: InstId, is_original: bool) {
        let inst = self.output.inst(id);
        self.last_falsehood.take_if(|_| !is_original);
        let is_frame_code = !is_original || inst.is(Traits::RETURN) || inst.stage != Stage::Body;
        // A later pass makes one instruction of a pop and the return.
        let is_merged = inst.is(Traits::RETURN) && self.abi.hides_pushes;
        if self.has_unwind_table
            && self.is_reporting
            && !is_merged
            && (self.promises_exact_unwinding || !is_frame_code)
        {
            let why = self.last_falsehood.take().unwrap_or_else(|| self.falsehood(false));
            // The input's own instructions change nothing that counts here, unless they move a pointer.
            let moves = inst.physical_regs().any(|(reg, operand)| operand.is_def() && self.is_pointer(reg));
            self.last_falsehood = (is_original && !moves).then(|| why.clone());
            self.history.false_rules.extend(why.map(|why| (id, why)));
        }
    }

    pub(super) fn sum_up_unwinding(&mut self) {
        let mut places = std::mem::take(&mut self.history.false_rules);
        places.sort_by_key(|place| place.0);
        places.dedup_by_key(|place| place.0);
        let Some((first, why)) = places.first().filter(|_| !self.history.has_false_call) else { return };
        self.report(Draft::new(Kind::Unwind).caution().reader(*first), |m| {
            let named: Vec<String> =
                places[1..].iter().take(MOST_NAMED).map(|&(id, _)| m.output.quote(id)).collect();
            let rest = Some(places.len() - 1 - named.len())
                .filter(|&rest| rest > 0)
                .map(|rest| format!(" and {rest} more"));
            let also = if named.is_empty() {
                String::new()
            } else {
                format!(" So it is before {}{}.", named.join(", "), rest.unwrap_or_default())
            };
            format!(
                "The unwind information is false just before {}: {why}.{also} It is true at every call.",
                m.output.quote(*first)
            )
        });
    }
}
