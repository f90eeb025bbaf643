//! The prologue of a kernel or shader.
//!
//! Its frame is at address zero of the wave's own part of scratch memory. The prologue adds the wave's
//! offset to the buffer descriptor and to flat scratch, and sets SP if anything will need it.

use super::Amdgpu;
use super::frame::moves_sp;
use super::info::argument;
use super::opcodes::{add_with_carry, copy, scalar, scalar_move};
use super::registers::{Convention, FILE, FLAT_SCR, FLAT_SCR_HI, FLAT_SCR_LO, Kind, dwords, join, sgpr};
use super::renaming::{rename, unused};
use super::subtarget::{Has, System};
use crate::edit::{Editor, Spot};
use crate::error::{Error, Result};
use crate::frame::saves::Usage;
use crate::ids::BlockId;
use crate::mir::yaml::Node;
use crate::mir::{Flags, Function, Inst, Operand, Register};
use crate::regs::Reg;
use crate::trace::Role;

/// The operands of `S_SETREG_B32` for the two halves of flat scratch.
const FLAT_SCRATCH_SELECTORS: [i64; 2] = [-2028, -2027];

/// Lists a register that only the prologue reads as live into its block, and into the function.
pub(super) fn receive(ed: &mut Editor, block: BlockId, reg: Reg) -> Result<()> {
    ed.block_mut(block).add_live_in(reg);
    let name = format!("${}", FILE.name(reg));
    let listed = ed.header_mut().entry("liveins");
    if !listed.items()?.iter().any(|item| item.get("reg").text() == name) {
        let mut item = Node::default();
        item.set("reg", Node::quoted(name));
        listed.push(item);
    }
    Ok(())
}

impl Amdgpu {
    pub(super) fn entry_needs_sp(&self, func: &Function) -> bool {
        func.frame.has_calls || moves_sp(func)
    }

    pub(super) fn emit_entry_prologue(&mut self, ed: &mut Editor, block: BlockId) -> Result<()> {
        let flat = self.subtarget.uses_flat_scratch();
        let (usage, has_objects) = (Usage::of(ed), ed.frame.objects().any(|object| !object.removed));
        let needs_resource = !flat && (has_objects || usage.uses(ed, self.info.resource));
        let needs_flat_scratch = self.sets_up_flat_scratch
            && (usage.uses(ed, FLAT_SCR) || ed.frame.has_calls || flat && has_objects);
        if self.subtarget.system == System::Pal && (needs_resource || needs_flat_scratch) {
            return Err(Error::unsupported("the scratch set-up of AMDPAL shaders"));
        }
        let spot = Spot::new(ed.code.start(block), Role::Prologue);
        let arriving_offset = argument(ed, "privateSegmentWaveByteOffset")?;
        let mut wave_offset = arriving_offset;
        if needs_resource {
            self.lower_resource(ed);
            if let Some(arriving) = arriving_offset.filter(|&reg| FILE.overlap(reg, self.info.resource)) {
                wave_offset = Some(self.move_aside(ed, &spot, arriving)?);
            }
        }
        if self.has_fp(ed) {
            ed.emit(&spot, scalar_move(self.info.fp, Operand::Imm(0)));
        }
        if self.entry_needs_sp(ed) {
            ed.emit(
                &spot,
                scalar_move(self.info.sp, Operand::Imm(ed.frame.size * self.subtarget.pointer_scale())),
            );
        }
        if let Some(arriving) = arriving_offset.filter(|_| needs_resource || needs_flat_scratch) {
            receive(ed, block, arriving)?;
        }
        if needs_flat_scratch {
            self.set_up_flat_scratch(ed, &spot, wave_offset.into())?;
        }
        if needs_resource {
            self.set_up_resource(ed, &spot, wave_offset.into())?;
        }
        Ok(())
    }

    /// Moves the descriptor down from the last four SGPRs, if that is where it is.
    fn lower_resource(&mut self, ed: &mut Editor) {
        let sgprs: Vec<Reg> = Kind::Sgpr.all().take(self.limits.sgprs).collect();
        let quads: Vec<Reg> = sgprs.chunks_exact(4).filter_map(join).collect();
        if quads.last() != Some(&self.info.resource) || self.subtarget.has(Has::FIXED_SGPRS) {
            return;
        }
        let lowest = unused(ed, quads.into_iter().skip(self.info.preloaded.div_ceil(4) as usize)).next();
        if let Some(lowest) = lowest {
            rename(ed, &[(self.info.resource, lowest)]);
            self.info.resource = lowest;
            ed.reserve([lowest], "as the descriptor of the stack's buffer");
        }
    }

    /// Copies the wave's offset out of the registers that the descriptor is about to take.
    fn move_aside(&self, ed: &mut Editor, spot: &Spot, wave_offset: Reg) -> Result<Reg> {
        let aside = unused(ed, Kind::Sgpr.all().skip(self.info.preloaded as usize)).next();
        let aside = aside
            .ok_or_else(|| Error::fatal("could not find temporary scratch offset register in prolog"))?;
        ed.emit(spot, copy(aside, Operand::kill(wave_offset)));
        Ok(aside)
    }

    fn set_up_flat_scratch(&self, ed: &mut Editor, spot: &Spot, wave_offset: Register) -> Result<()> {
        let pair = argument(ed, "flatScratchInit")?;
        let (Some(pair), Some(&[low, high])) = (pair, pair.map(dwords).as_deref()) else {
            return Err(Error::bad_input("this kernel needs a `flatScratchInit` pair under `argumentInfo:`"));
        };
        let block = ed.code.block_at(spot.at);
        receive(ed, block, pair)?;
        let add = |to_low, to_high| {
            [
                scalar("S_ADD_U32", to_low, Flags::empty()).read(low).read(wave_offset),
                add_with_carry(to_high, Flags::DEAD).read(high).imm(0),
            ]
        };
        let code: Vec<Inst> = match self.subtarget.generation {
            // These take a size, and an offset in units of 256 bytes.
            ..9 => vec![
                copy(FLAT_SCR_LO, Operand::kill(high)),
                scalar("S_ADD_I32", low, Flags::empty()).read(low).read(wave_offset),
                scalar("S_LSHR_B32", FLAT_SCR_HI, Flags::DEAD).kill(low).imm(8),
            ],
            9 => add(FLAT_SCR_LO, FLAT_SCR_HI).into(),
            _ => {
                let mode = FILE.find("mode").expect("the register file has it");
                let set = |(half, selector)| {
                    Inst::new("S_SETREG_B32")
                        .read(half)
                        .imm(selector)
                        .implicit(mode, Flags::DEF)
                        .implicit(mode, Flags::empty())
                };
                add(low, high)
                    .into_iter()
                    .chain([low, high].into_iter().zip(FLAT_SCRATCH_SELECTORS).map(set))
                    .collect()
            }
        };
        ed.emit_all(spot, code);
        Ok(())
    }

    fn set_up_resource(&self, ed: &mut Editor, spot: &Spot, wave_offset: Register) -> Result<()> {
        let (resource, entry) = (self.info.resource, ed.code.block_at(spot.at));
        let words @ &[low, high, _, _] = &dwords(resource)[..] else {
            return Err(Error::bad_input("this kernel needs four SGPRs as `scratchRSrcReg`"));
        };
        for block in ed.code.blocks().filter(|&block| block != entry) {
            ed.block_mut(block).add_live_in(resource);
        }
        let whole = |inst: Inst| inst.implicit(resource, Flags::DEF);
        if let Some(arriving) = self.arriving_resource(ed)? {
            receive(ed, entry, arriving)?;
            if arriving != resource {
                ed.emit(spot, copy(resource, Operand::kill(arriving)));
            }
        } else {
            let symbol = |name: &str| Operand::text(name);
            let values = [
                symbol("&SCRATCH_RSRC_DWORD0"),
                symbol("&SCRATCH_RSRC_DWORD1"),
                Operand::Imm(u32::MAX.into()),
                Operand::Imm(self.resource_format()),
            ];
            ed.emit_all(spot, words.iter().zip(values).map(|(&word, value)| whole(scalar_move(word, value))));
        }
        ed.emit(spot, whole(scalar("S_ADD_U32", low, Flags::empty()).read(low).read(wave_offset)));
        ed.emit(spot, whole(add_with_carry(high, Flags::DEAD).read(high).imm(0)));
        Ok(())
    }

    /// Where the runtime passes a descriptor. None: the loader patches one into the code.
    fn arriving_resource(&self, func: &Function) -> Result<Option<Reg>> {
        let is_shader = self.convention == Convention::Entry && !self.is_kernel;
        let by_convention = join(&[0, 1, 2, 3].map(sgpr)).filter(|_| self.convention != Convention::Entry);
        match self.subtarget.system {
            System::Mesa if is_shader => Err(Error::unsupported("the scratch set-up of Mesa shaders")),
            System::Hsa | System::Mesa => Ok(argument(func, "privateSegmentBuffer")?.or(by_convention)),
            System::Pal | System::Other => Ok(None),
        }
    }

    /// The descriptor's last word: the data format, and that lanes are interleaved.
    fn resource_format(&self) -> i64 {
        let is_hsa = self.subtarget.system == System::Hsa;
        match self.subtarget.generation {
            ..8 if is_hsa => 0x01e8_f000,
            ..8 => 0x00e8_f000,
            8 if is_hsa => 0x11e8_0000,
            8 => 0x00e8_0000,
            9 => 0x00e0_0000,
            _ if self.subtarget.is_wave_32() => 0x31c1_6000,
            _ => 0x31e1_6000,
        }
    }
}
