//! Applies the rules of a table to an instruction.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::{Abi, Addressing, Effect, Term, View};
use crate::machine::formula::{Formula, Statement};
use crate::machine::semantics::{Rule, Semantics as Table};
use crate::mir::{Inst, Operand};
use crate::regs::Reg;

pub(super) struct Rules {
    tables: Vec<&'static Table>,
    zero: Vec<Reg>,
    sp: Option<Reg>,
}

/// An instruction, with the operand that has or had a frame index.
#[derive(Clone, Copy)]
struct Scope<'a> {
    rules: &'a Rules,
    view: View<'a>,
    anchor: Option<usize>,
}

impl Rules {
    pub(super) fn new(tables: Vec<&'static Table>, abi: &Abi) -> Self {
        Self { tables, zero: abi.zero.clone(), sp: abi.sp }
    }

    /// The first rule that applies, with its effects.
    fn find(&self, view: View<'_>, anchor: Option<usize>) -> Option<(&'static Rule, Vec<Effect>)> {
        let scope = Scope { rules: self, view, anchor };
        let mut rules = self.tables.iter().flat_map(|table| table.rules_for(view.opcode()));
        rules.find_map(|rule| Some((rule, scope.effects(rule)?)))
    }

    pub(super) fn effects(&self, view: View<'_>) -> Option<Vec<Effect>> {
        Some(self.find(view, None)?.1)
    }

    /// One that only computes with a frame index needs no word that it may be replaced.
    pub(super) fn replaceable(&self, view: View<'_>) -> Option<Vec<Effect>> {
        let (rule, effects) = self.find(view, None)?;
        let only_computes =
            || formulas(rule).all(|part| !matches!(part, Formula::Memory(..) | Formula::Call(..)));
        (rule.contains(&Statement::Replaceable) || view.has_frame_index() && only_computes())
            .then_some(effects)
    }

    pub(super) fn addressing(&self, view: View<'_>, original: &Inst) -> Option<Addressing> {
        let (mut family, mut addresses, mut operands) = (FxHasher::default(), Vec::new(), Vec::new());
        for (anchor, _) in original.frame_operands() {
            let scope = Scope { rules: self, view, anchor: Some(anchor) };
            let mut rules = self.tables.iter().flat_map(|table| table.rules_for(view.opcode()));
            let (rule, address) = rules.find_map(|rule| {
                let mut addresses = formulas(rule).filter_map(|part| {
                    if let Formula::Memory(address, _) = part { Some(address) } else { None }
                });
                let address = addresses.find(|address| scope.operands(address).any(|at| at == anchor))?;
                scope.effects(rule).map(|_| (rule, address))
            })?;
            addresses.push(scope.term(address)?);
            operands.extend(scope.operands(address));
            hash_shape(rule, view, &mut family);
        }
        Some(Addressing { family: family.finish(), addresses, operands })
    }

    pub(super) fn misfit(&self, view: View<'_>, original: Option<&Inst>) -> Option<String> {
        let anchor = original.and_then(|inst| Some(inst.frame_operands().next()?.0));
        let scope = Scope { rules: self, view, anchor };
        self.find(view, anchor)?.0.iter().find_map(|statement| {
            let &Statement::Range { ref value, least, most, step } = statement else { return None };
            let is_spelt = scope.operands(value).all(|at| view.imm(at).is_some());
            let value = scope.term(value)?.as_constant().filter(|_| is_spelt)?;
            let steps = if step > 1 { format!(", in steps of {step}") } else { String::new() };
            (!(least..=most).contains(&value) || value % step != 0)
                .then(|| format!("has {value} where its encoding holds only {least} to {most}{steps}"))
        })
    }
}

/// Every part of what a rule reads and writes.
fn formulas(rule: &Rule) -> impl Iterator<Item = &Formula> {
    rule.iter().flat_map(|statement| match statement {
        Statement::Assign(place, value) => [place.parts(), value.parts()].concat(),
        Statement::Touch(memory) => memory.parts(),
        _ => Vec::new(),
    })
}

/// All of a rule but its addresses and limits. One that does not say what moves stands for its own opcode alone.
fn hash_shape(rule: &Rule, view: View<'_>, hasher: &mut FxHasher) {
    fn add(formula: &Formula, hasher: &mut FxHasher) {
        match formula {
            Formula::Memory(_, size) => ("[]", size).hash(hasher),
            Formula::Call(name, arguments) => {
                name.hash(hasher);
                arguments.iter().for_each(|argument| add(argument, hasher));
            }
            other => other.hash(hasher),
        }
    }
    for statement in rule {
        match statement {
            Statement::Assign(place, value) => [place, value].into_iter().for_each(|side| add(side, hasher)),
            Statement::Touch(_) => view.opcode().hash(hasher),
            _ => {}
        }
    }
}

impl Scope<'_> {
    /// None if the rule does not apply.
    fn effects(self, rule: &Rule) -> Option<Vec<Effect>> {
        let is_lost = |&(reg, operand): &(Reg, &crate::mir::RegOperand)| {
            operand.is_def() && !self.rules.zero.contains(&reg) && !(operand.is_implicit() && self.is_sp(reg))
        };
        let mut stated = Vec::new();
        for statement in rule {
            match statement {
                Statement::Assign(place, value) => stated.push(self.assignment(place, self.term(value)?)?),
                Statement::Touch(memory) => stated.push(Effect::Touch(self.term(memory)?)),
                Statement::Guard(relation, difference) => {
                    self.term(difference)?.as_constant().filter(|&value| relation.holds(value))?;
                }
                Statement::Names(part) => {
                    let mut operands = self.view.inst.operands.iter();
                    operands.find(
                        |operand| matches!(operand, Operand::Other(text) if text.contains(part.as_str())),
                    )?;
                }
                &Statement::Branch(at, relation, ref difference) => {
                    self.view.inst.operands.get(at)?.as_block()?;
                    stated.push(Effect::Branch(relation, self.term(difference)?));
                }
                Statement::Probes => stated.push(Effect::Probes),
                Statement::Unchecked(what) => stated.push(Effect::Unchecked(what.clone())),
                Statement::Range { .. } | Statement::Replaceable => {}
            }
        }
        // Whatever else it writes is lost.
        let regs = self.view.func.regs();
        let is_stated = |reg| {
            stated.iter().any(|effect| matches!(*effect, Effect::Set(own, _) if regs.overlap(own, reg)))
        };
        let lost = self.view.inst.physical_regs().filter(is_lost).filter(|&(reg, _)| !is_stated(reg));
        let lost: Vec<Effect> = lost.map(|(reg, _)| Effect::Set(reg, Term::Garbage)).collect();
        Some([lost, stated].concat())
    }

    fn is_sp(self, reg: Reg) -> bool {
        self.rules.sp.is_some_and(|sp| self.view.func.regs().overlap(sp, reg))
    }

    fn assignment(self, place: &Formula, value: Term) -> Option<Effect> {
        let reg = match place {
            Formula::Memory(address, size) => {
                return Some(Effect::Store { address: self.term(address)?, size: *size, value });
            }
            Formula::Name(name) => self.register(name)?,
            _ => self.view.reg(self.position(place)?)?,
        };
        Some(if self.rules.zero.contains(&reg) { Effect::Touch(value) } else { Effect::Set(reg, value) })
    }

    fn register(self, name: &str) -> Option<Reg> {
        if name == "sp" { self.rules.sp } else { self.view.named(name) }
    }

    /// None for a place beside the frame index where the instruction has no operand.
    fn position(self, formula: &Formula) -> Option<usize> {
        match *formula {
            Formula::Operand(at) => Some(at),
            Formula::Beside(distance) => self.anchor?.checked_add_signed(distance as isize).filter(|&at| {
                at < self.view.explicit_count() || distance == 0 || self.view.inst.is_inline_asm()
            }),
            _ => None,
        }
    }

    fn operands(self, formula: &Formula) -> impl Iterator<Item = usize> {
        formula.parts().into_iter().filter_map(move |part| self.position(part))
    }

    fn term(self, formula: &Formula) -> Option<Term> {
        let value_of = |reg| if self.rules.zero.contains(&reg) { Term::Const(0) } else { Term::Reg(reg) };
        Some(match formula {
            &Formula::Number(number) => Term::Const(number),
            Formula::Operand(_) | Formula::Beside(_) => match self.position(formula) {
                Some(at) => self.view.reg(at).map(value_of).or_else(|| self.view.term(at))?,
                None => self.anchor.map(|_| Term::Const(0))?,
            },
            Formula::Name(name) if name == "vscale" => Term::VectorScale,
            Formula::Name(name) => value_of(self.register(name)?),
            Formula::Unknown => Term::Garbage,
            Formula::Memory(address, size) => self.term(address)?.load(*size),
            Formula::Binary(operator, sides) => {
                let (left, right) = (self.term(&sides[0])?, self.term(&sides[1])?);
                match *operator {
                    "+" => left + right,
                    "-" => left - right,
                    "*" => left.times(right),
                    "<<" => left.shifted_left(right.as_constant()?)?,
                    ">>" => left.shifted_right(right.as_constant()?)?,
                    "&" => Term::And(left.into(), right.into()),
                    _ => Term::Or(left.into(), right.into()),
                }
            }
            Formula::Call(name, arguments) => self.call(name, arguments)?,
        })
    }

    fn call(self, name: &str, arguments: &[Formula]) -> Option<Term> {
        let term = |at: usize| self.term(arguments.get(at)?).map(Box::new);
        let constant = |at: usize| term(at)?.as_constant();
        let narrow =
            |signed, bits: &str| Some(Term::Narrow { value: term(0)?, bits: bits.parse().ok()?, signed });
        Some(match name {
            "s8" | "s12" | "s16" | "s20" | "s32" => narrow(true, &name[1..])?,
            "u8" | "u16" | "u32" => narrow(false, &name[1..])?,
            "sign" => Term::Sign(term(0)?, term(1)?),
            "unsign" => Term::Unsign(term(0)?, term(1)?),
            "pool" => Term::Const(self.view.pooled(self.position(arguments.first()?)?)?),
            "ones" => {
                let (count, turns) = (constant(0).filter(|count| (1..=64).contains(count))?, constant(1)?);
                Term::Const((u64::MAX >> (64 - count)).rotate_right(turns as u32 % 64).cast_signed())
            }
            _ => Term::Opaque(term(0)?),
        })
    }
}
