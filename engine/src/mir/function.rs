//! A machine function.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::call_sites::CallSites;
use super::yaml::Node;
use super::{Code, Frame, Inst, Register, VirtualId};
use crate::machine::Machine;
use crate::regs::{ClassId, Reg, RegFile, Reserved, UnitSet};

/// What the reader must know of a target.
#[derive(Clone, Copy)]
pub(crate) struct InstSet {
    pub(crate) machine: Machine,
    /// It may leave out registers that no modelled processor has.
    pub(crate) regs: &'static RegFile,
    /// A register or a mask that is not known is read as opaque text, rather than refused.
    pub(crate) is_lenient: bool,
}

#[derive(Clone)]
pub(crate) struct Virtual {
    /// Without its `%`.
    pub(crate) name: SmolStr,
    pub(crate) class: Option<ClassId>,
    /// What it holds, as a noun phrase. None if it came with the input.
    pub(crate) purpose: Option<&'static str>,
}

/// Where the release that a file is for differs from LLVM 22, whatever the target.
#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks {
    /// Its MIR has no `isCalleeSavedInfoValid`.
    pub(crate) omits_saves_known: bool,
    /// Its forward walk does not free the registers that a call clobbers.
    pub(crate) stays_live_past_calls: bool,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub(crate) name: SmolStr,
    pub(crate) isa: InstSet,
    pub(crate) code: Code,
    pub(crate) frame: Frame,
    pub(crate) virtuals: Vec<Virtual>,
    pub(crate) reserved: Reserved,
    /// The registers that the calling convention has it preserve.
    pub(crate) callee_saved: Vec<Reg>,
    /// Every caller is compiled with knowledge of what it overwrites, so it preserves none of those after all.
    pub(crate) is_excused_from_saves: bool,
    /// The registers in which a landing pad gets its exception. No block passes them on to it.
    pub(crate) set_by_unwinder: Vec<Reg>,
    pub(crate) call_sites: CallSites,
    pub(crate) quirks: Quirks,
    /// The document's keys, with the target's `machineFunctionInfo` among them.
    pub(crate) header: Node,
}

impl Function {
    pub(crate) fn regs(&self) -> &'static RegFile {
        self.isa.regs
    }

    /// A copy of all but its blocks and instructions.
    pub(crate) fn without_code(&self) -> Self {
        Self {
            name: self.name.clone(),
            code: Code::default(),
            frame: self.frame.clone(),
            virtuals: self.virtuals.clone(),
            reserved: self.reserved.clone(),
            callee_saved: self.callee_saved.clone(),
            set_by_unwinder: self.set_by_unwinder.clone(),
            call_sites: CallSites::default(),
            header: Node::default(),
            ..*self
        }
    }

    pub(crate) fn is_reserved(&self, reg: Reg) -> bool {
        self.reserved.contains(self.regs(), reg)
    }

    pub(crate) fn reserve(&mut self, regs: impl IntoIterator<Item = Reg>, why: &'static str) {
        self.reserved.reserve(self.isa.regs, regs, why);
    }

    /// The units of every register that is an operand somewhere.
    pub(crate) fn named_units(&self) -> UnitSet {
        let insts = self.code.all_insts().flat_map(|id| self.code[id].members());
        self.regs().units_of(insts.flat_map(Inst::physical_regs).map(|(reg, _)| reg))
    }

    pub(crate) fn target_info(&self) -> &Node {
        self.header.get("machineFunctionInfo")
    }

    pub(crate) fn set_target_info(&mut self, key: &str, value: Node) {
        self.header.entry("machineFunctionInfo").set(key, value);
    }

    pub(crate) fn create_virtual(&mut self, class: ClassId, purpose: &'static str) -> Register {
        // The input's own numbers need not be dense, so a name can be taken.
        let taken = |name: &SmolStr| {
            self.virtuals.iter().take_while(|v| v.purpose.is_none()).any(|v| v.name == *name)
        };
        let mut name = smol_str::format_smolstr!("{}", self.virtuals.len());
        while taken(&name) {
            name = smol_str::format_smolstr!("t{name}");
        }
        self.virtuals.push(Virtual { name, class: Some(class), purpose: Some(purpose) });
        Register::Virtual(VirtualId(self.virtuals.len() as u32 - 1))
    }

    /// Renumbers its virtual registers to go on from another function's, so that the instructions of both can mix.
    pub(crate) fn share_virtuals_of(&mut self, other: &Self) {
        let known: FxHashMap<_, _> = other.virtuals.iter().map(|virt| &virt.name).zip(0..).collect();
        let own = std::mem::replace(&mut self.virtuals, other.virtuals.clone());
        let place = |virt: Virtual| {
            known.get(&virt.name).copied().unwrap_or_else(|| {
                self.virtuals.push(virt);
                self.virtuals.len() as u32 - 1
            })
        };
        let places: Vec<u32> = own.into_iter().map(place).collect();
        let renumber = |inst: &mut Inst| {
            for operand in inst.regs_mut() {
                if let Register::Virtual(id) = &mut operand.reg {
                    id.0 = places[id.0 as usize];
                }
            }
        };
        for id in self.code.all_insts().collect::<Vec<_>>() {
            renumber(&mut self.code[id]);
            self.code[id].bundle.iter_mut().for_each(renumber);
        }
    }

    pub(crate) fn virtual_reg(&self, id: VirtualId) -> &Virtual {
        &self.virtuals[id.0 as usize]
    }
}
