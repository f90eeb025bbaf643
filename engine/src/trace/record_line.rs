//! Records the life of each instruction.

use super::{Block, Effect, Line, Recorder, Token, Version};
use crate::ids::{BlockId, InstId};
use crate::mir::{Function, Operand, Traits, print};

impl Recorder {
    pub(crate) fn added(&mut self, func: &Function, id: InstId) {
        let inst = &func.code[id];
        let versions = if self.is_full() { Vec::new() } else { vec![self.version(func, id)] };
        debug_assert_eq!(id.index(), self.trace.lines.len());
        self.trace.lines.push(Line {
            block: func.code.block_of(id),
            role: inst.role,
            is_debug: inst.is(Traits::DEBUG),
            source_line: inst.location.map(|location| location.line),
            versions,
            removed_at: None,
        });
    }

    pub(crate) fn changed(&mut self, func: &Function, id: InstId) {
        if self.is_full() {
            return;
        }
        let mut version = self.version(func, id);
        let versions = &mut self.trace.lines[id.index()].versions;
        versions.pop_if(|last| last.since == version.since);
        // Where operands came or went, positions no longer say which one became which.
        if let Some(last) = versions.last().filter(|last| last.operands.len() == version.operands.len()) {
            for (old, new) in last.operands.iter().zip(&mut version.operands) {
                new.was =
                    Some(old.was.as_ref().unwrap_or(&old.text)).filter(|first| **first != new.text).cloned();
            }
        }
        versions.reserve_exact(1);
        versions.push(version);
    }

    /// No step so far may name a block, since those below the new one have other ids now.
    pub(crate) fn split(&mut self, func: &Function, head: BlockId, tail: BlockId) {
        debug_assert!(self.trace.steps.iter().all(|step| step.cursor.is_none()));
        let (label, since) = (func.code[tail].label.clone(), self.now());
        let block = Block { label, since, ..self.trace.blocks[head.index()].clone() };
        self.trace.blocks.insert(tail.index(), block);
        for (at, line) in self.trace.lines.iter_mut().enumerate() {
            line.block = func.code.block_of(InstId::new(at));
        }
    }

    pub(crate) fn removed(&mut self, id: InstId) {
        self.trace.lines[id.index()].removed_at = Some(self.now());
    }

    fn version(&mut self, func: &Function, id: InstId) -> Version {
        let inst = &func.code[id];
        let results = print::result_count(inst);
        let (mut modifiers, mut text) = (String::new(), String::new());
        print::write_modifiers(&mut modifiers, inst);
        for member in inst.members() {
            print::write_inst(&mut text, func, member);
            text.push('\n');
        }
        text.pop();
        text.shrink_to_fit();
        let is_real = !inst.is(Traits::DEBUG);
        let operands = if self.follower.is_some() { &[] } else { &inst.operands[..] }.iter().enumerate();
        let operands: Vec<Token> =
            operands.map(|(at, operand)| self.token(func, operand, at < results, is_real)).collect();
        let mask = inst.masks().next().map(|mask| {
            let clobbered: Vec<_> = self.file.mask(mask).clobbered.iter().collect();
            let masks = &mut self.trace.blocks[func.code.block_of(id).index()].masks;
            masks.iter().position(|known| *known == clobbered).unwrap_or_else(|| {
                masks.push(clobbered);
                masks.len() - 1
            })
        });
        self.bytes += size_of::<Version>() + text.len() + size_of_val(operands.as_slice());
        Version {
            since: self.now(),
            modifiers: modifiers.into(),
            opcode: (&inst.opcode).into(),
            results,
            operands,
            mask,
            text,
        }
    }

    fn token(&mut self, func: &Function, operand: &Operand, is_result: bool, is_real: bool) -> Token {
        let (mut flags, mut text) = (String::new(), String::new());
        print::write_flags(&mut flags, operand, is_result);
        match operand {
            Operand::SpeltImm(spelt) if spelt.1.ends_with("*/") => text = spelt.0.to_string(),
            _ => print::write_value(&mut text, func, operand),
        }
        let effect = operand.as_reg().filter(|_| is_real).and_then(|reg| match reg {
            _ if reg.is_def() => Some(if reg.is_dead() { Effect::Dead } else { Effect::Write }),
            _ => reg.reads().then_some(if reg.is_kill() { Effect::Kill } else { Effect::Read }),
        });
        Token {
            flags: flags.into(),
            text: text.into(),
            reg: operand.physical().map(|reg| self.reg(reg)),
            effect,
            was: None,
        }
    }
}
