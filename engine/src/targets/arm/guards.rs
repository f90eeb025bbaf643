//! The M profile's two guards: a signed return address, and an entry from non-secure code.
//!
//! The signature is computed in r12 and pushed like a callee save. From ARMv8.1-M on, a secure entry first saves
//! its caller's floating-point context, which the return instruction restores.

use super::opcodes::always;
use super::registers::{IP, LR, SP};
use super::stack_ops::{cfi, entry_spot, exit_spot};
use super::subtarget::{Level, Subtarget};
use super::{Arm, WORD};
use crate::edit::{Editor, Spot};
use crate::ids::BlockId;
use crate::mir::ir::Signature;
use crate::mir::yaml::Node;
use crate::mir::{Flags, Inst, Object, ObjectKind, Stage};
use crate::regs::Reg;

pub(super) const ATTRIBUTES: &str = "sign-return-address sign-return-address-key branch-target-enforcement guarded-control-stack cmse_nonsecure_entry";
const CONTEXT: &str = "fpcxtns";

pub(super) struct Guards {
    /// Whether it signs at all, and if so, whether it does even with LR in no danger.
    pub(super) signs_leaves: Option<bool>,
    pub(super) is_secure_entry: bool,
    /// The bytes of floating-point context at the top of the frame.
    pub(super) context: i64,
}

impl Guards {
    pub(super) fn new(signature: &Signature, subtarget: &Subtarget) -> Self {
        let can_sign = subtarget.is_m_profile && subtarget.level == Level::V6T2;
        let is_secure_entry = signature.has("cmse_nonsecure_entry");
        Self {
            signs_leaves: signature
                .value("sign-return-address")
                .filter(|_| can_sign)
                .map(|scope| scope == "all"),
            is_secure_entry,
            context: if is_secure_entry && subtarget.has_v8_1m { WORD } else { 0 },
        }
    }

    pub(super) fn need_a_frame(&self) -> bool {
        self.signs_leaves == Some(true) || self.context != 0
    }

    pub(super) fn sign(&self, saved: &[Reg]) -> bool {
        self.signs_leaves.is_some_and(|always| always || saved.contains(&LR))
    }
}

impl Arm {
    /// Adds the guards' own saves to the others, which are in the order of the pushes.
    pub(super) fn with_guard_saves(&self, ed: &mut Editor, regs: &[Reg]) -> Vec<Reg> {
        if self.guards.context != 0 {
            let mut rest = Node::default();
            rest.set("callee-saved-register", Node::quoted(format_args!("${CONTEXT}")));
            rest.set("callee-saved-restored", Node::plain(false));
            let kind = ObjectKind::SpillSlot;
            ed.frame_mut().create(Object {
                fixed: true,
                kind,
                offset: -WORD,
                size: WORD,
                align: WORD,
                rest,
                ..Object::default()
            });
        }
        let is_above = |&reg: &Reg| if self.splits_push { self.is_in_first_push(reg) } else { reg == LR };
        let (above, below) = regs.split_at(regs.partition_point(is_above));
        above.iter().copied().chain(self.plan.signs.then_some(IP)).chain(below.iter().copied()).collect()
    }

    /// Goes above the rest of the prologue.
    pub(super) fn enter_guarded(&self, ed: &mut Editor, block: BlockId) {
        let spot = entry_spot(ed.code.start(block));
        if self.plan.signs {
            ed.emit(&spot, authenticating("t2PAC", Flags::DEF));
        }
        let named = |name| ed.regs().find(name).filter(|_| self.guards.context != 0);
        if let (Some(context), Some(status)) = (named(CONTEXT), named("fpscr")) {
            ed.block_mut(block).add_live_in(context);
            let store = always(Inst::new("VSTR_FPCXTNS_pre").def(SP).read(SP).imm(-WORD));
            ed.emit(&spot.staged(Stage::Body), store.implicit(status, Flags::empty()));
            cfi(ed, &spot, format_args!("def_cfa_offset {WORD}"));
        }
    }

    /// A secure entry's return does the check itself.
    pub(super) fn leave_guarded(&self, ed: &mut Editor, block: BlockId) {
        if self.plan.signs && !self.guards.is_secure_entry {
            let Spot { at, role, .. } = exit_spot(ed, block);
            ed.emit(&Spot::new(at, role), authenticating("t2AUT", Flags::empty()));
        }
    }
}

fn authenticating(opcode: &str, code: Flags) -> Inst {
    Inst::new(opcode).implicit(IP, code).implicit(LR, Flags::empty()).implicit(SP, Flags::empty())
}
