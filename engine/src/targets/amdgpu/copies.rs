//! Lowers `COPY`, a dword or two at a time.
//!
//! gfx908 can write an AGPR only from a VGPR, so any other value has to pass through one. A reserved
//! VGPR is always there for that. To hide the wait between the two moves, neighbouring AGPRs take turns
//! among it and two more, which are scavenged if they are free.

use super::Amdgpu;
use super::opcodes::Family;
use super::opcodes::vector;
use super::registers::{self, Kind, SCC, VGPR_32, dwords, join};
use super::subtarget::Has;
use crate::edit::Editor;
use crate::error::{Error, Result};
use crate::frame::copies::CopySite;
use crate::ids::InstId;
use crate::mir::{Flags, Function, Inst, Operand};
use crate::regs::Reg;
use crate::scavenger::Ask;
use crate::trace::Event;

const READ_AGPR: &str = "V_ACCVGPR_READ_B32_e64";
const WRITE_AGPR: &str = "V_ACCVGPR_WRITE_B32_e64";

/// What each request is for. The first temporary is the reserved one.
const TURNS: [&str; 2] = [
    "the second of the three temporaries that copies to AGPRs take turns with",
    "the third of the three temporaries that copies to AGPRs take turns with",
];

/// Parts of the names of the other pseudos that this pass expands.
const OTHER_PSEUDOS: [&str; 9] = [
    "SUBREG_TO_REG",
    "PSEUDO",
    "_pseudo",
    "_STRICT_W",
    "_INDIRECT_REG_",
    "V_SET_INACTIVE",
    "SI_PC_ADD_REL_OFFSET",
    "_BVH_STACK_",
    "WWM_COPY",
];

/// One move of a copy.
#[derive(Clone, Copy)]
struct Part {
    to: Reg,
    from: Reg,
    /// The whole result, which the first of several moves defines.
    defines: Option<Reg>,
    /// The whole source, which each of several moves reads.
    reads: Option<Reg>,
    kill: Flags,
}

impl Part {
    /// The source of a move that stands alone carries the kill.
    fn source(self) -> Operand {
        Operand::reg(self.from, if self.reads.is_some() { Flags::empty() } else { self.kill })
    }

    fn defining(self, inst: Inst) -> Inst {
        self.defines.into_iter().fold(inst, |inst, whole| inst.implicit(whole, Flags::DEF))
    }

    fn reading(self, inst: Inst) -> Inst {
        self.reads.into_iter().fold(inst, |inst, whole| inst.implicit(whole, self.kill))
    }
}

/// Splits a copy into moves of up to `width` dwords, in an order that is safe if the registers overlap.
fn split(func: &Function, site: &CopySite<'_>, width: usize) -> Option<Vec<Part>> {
    let (to, from) = (dwords(site.to), dwords(site.from));
    if to.len() <= width {
        let kill = Flags::kill_if(site.kills);
        return Some(vec![Part { to: site.to, from: site.from, defines: None, reads: None, kill }]);
    }
    let part = |(to, from)| {
        let (to, from) = (join(to)?, join(from)?);
        Some(Part { to, from, defines: None, reads: Some(site.from), kill: Flags::empty() })
    };
    let mut parts: Vec<Part> = to.chunks(width).zip(from.chunks(width)).map(part).collect::<Option<_>>()?;
    if number(site.to) > number(site.from) {
        parts.reverse();
    }
    parts.first_mut()?.defines = Some(site.to);
    parts.last_mut()?.kill = Flags::kill_if(site.kills && !func.regs().overlap(site.to, site.from));
    Some(parts)
}

/// Where a register starts in its file. The named ones are encoded after the SGPRs.
fn number(reg: Reg) -> usize {
    let (first, file) = (dwords(reg).first().copied(), Kind::of(reg).all());
    file.take_while(|&dword| Some(dword) != first).count()
}

fn packed_move(part: Part) -> Inst {
    const HIGH_HALF: i64 = 8;
    const BOTH_HALVES: i64 = 12;
    let inst =
        vector("V_PK_MOV_B32", part.to).imm(HIGH_HALF).read(part.from).imm(BOTH_HALVES).read(part.from);
    let inst = [0; 5].into_iter().fold(inst, Inst::imm);
    part.defining(inst.implicit(part.reads.unwrap_or(part.from), part.kill))
}

impl Amdgpu {
    pub(super) fn expand_copy(&self, ed: &mut Editor, site: &mut CopySite<'_>) -> Result<()> {
        let (file, to, from) = (ed.regs(), site.to, site.from);
        let declined =
            || Error::unsupported(format_args!("a copy from ${} to ${}", file.name(from), file.name(to)));
        let (width, kinds) = (dwords(to).len(), (Kind::of(to), Kind::of(from)));
        let is_half = |reg| ["_lo16", "_hi16"].iter().any(|half| file.name(reg).ends_with(half));
        let lacks_agprs = !self.subtarget.has(Has::AGPRS) && (kinds.0 == Kind::Agpr || kinds.1 == Kind::Agpr);
        if is_half(to) || is_half(from) || lacks_agprs {
            return Err(declined());
        }
        if to == SCC || from == SCC {
            site.emit(ed, self.copy_scc(site).ok_or_else(declined)?);
            return Ok(());
        }
        if width == 0 || width != dwords(from).len() {
            return Err(declined());
        }

        let unified = self.subtarget.has(Has::UNIFIED_VECTORS);
        let is_paired = |reg| number(reg).is_multiple_of(2);
        let moves_pairs = unified && width.is_multiple_of(2) && is_paired(to) && is_paired(from);
        let (opcode, width) = match kinds {
            (Kind::Sgpr, Kind::Sgpr) => ("S_MOV", 2),
            (Kind::Sgpr, _) => return Err(declined()),
            (Kind::Vgpr, Kind::Agpr) => (READ_AGPR, 1),
            (Kind::Vgpr, _) if moves_pairs && self.subtarget.has(Has::ARCHITECTED_SCRATCH) => {
                ("V_MOV_B64_e32", 2)
            }
            (Kind::Vgpr, _) if moves_pairs => ("V_PK_MOV_B32", 2),
            (Kind::Vgpr, _) => ("V_MOV_B32_e32", 1),
            (Kind::Agpr, Kind::Agpr) if unified => ("V_ACCVGPR_MOV_B32", 1),
            (Kind::Agpr, _) => (WRITE_AGPR, 1),
        };
        for extra in site.extras.iter_mut().filter(|_| kinds.0 != Kind::Sgpr) {
            // No source of a vector instruction may be renamed.
            if let Operand::Reg(operand) = extra
                && !operand.is_def()
            {
                operand.flags -= Flags::RENAMABLE;
            }
        }
        for part in split(ed, site, width).ok_or_else(declined)? {
            let inst = match (opcode, self.info.agpr_bridge) {
                ("S_MOV", _) => {
                    let opcode = if dwords(part.to).len() == 2 { "S_MOV_B64" } else { "S_MOV_B32" };
                    part.defining(part.reading(Inst::new(opcode).def(part.to).with(part.source())))
                }
                ("V_PK_MOV_B32", _) => packed_move(part),
                (WRITE_AGPR, Some(bridge)) if kinds.1 != Kind::Vgpr => {
                    match earlier_source(ed, site, part.from) {
                        Some(source) => part.reading(part.defining(vector(opcode, part.to).with(source))),
                        None => {
                            self.relay(ed, site, part, bridge)?;
                            continue;
                        }
                    }
                }
                _ => part.reading(part.defining(vector(opcode, part.to).with(part.source()))),
            };
            site.emit(ed, inst);
        }
        Ok(())
    }

    fn copy_scc(&self, site: &CopySite<'_>) -> Option<Inst> {
        let other = Some(if site.to == SCC { site.from } else { site.to });
        let width = dwords(other.filter(|&reg| Kind::of(reg) == Kind::Sgpr)?).len();
        let (select, compare) = match width {
            1 => ("S_CSELECT_B32", Some("S_CMP_LG_U32")),
            2 => ("S_CSELECT_B64", Some("S_CMP_LG_U64").filter(|_| self.subtarget.generation >= 8)),
            _ => return None,
        };
        Some(if site.to == SCC {
            Inst::new(compare?).reg(site.from, Flags::kill_if(site.kills)).imm(0).implicit(SCC, Flags::DEF)
        } else {
            Inst::new(select).def(site.to).imm(1).imm(0).implicit(SCC, Flags::empty())
        })
    }

    /// Emits a move into a VGPR and a move out of it.
    fn relay(&self, ed: &mut Editor, site: &mut CopySite<'_>, part: Part, bridge: Reg) -> Result<()> {
        let (mut temporary, mut refused, mut scavenger) = (bridge, None, site.scavenger.clone());
        let limit = self.vgprs_at_least_occupancy(ed)?;
        for purpose in &TURNS[..number(part.to) % 3] {
            let Some(found) = scavenger.take_free(ed, Ask::new(VGPR_32, site.inst, purpose)) else { break };
            if number(found) >= limit {
                refused = Some(found);
                break;
            }
            scavenger.claim(ed, found);
            temporary = found;
        }
        site.scavenger.resume(ed);
        // The input may have left the choice of the reserved VGPR to the target.
        self.info.write(ed);
        let opcode = if Kind::of(part.from) == Kind::Agpr { READ_AGPR } else { "V_MOV_B32_e32" };
        site.emit(ed, part.reading(vector(opcode, temporary).reg(part.from, part.kill)));
        site.emit(ed, part.defining(vector(WRITE_AGPR, part.to).kill(temporary)));
        ed.record(|recorder, func| {
            let [from, through, to] = [part.from, temporary, part.to].map(|reg| recorder.reg(reg));
            let refused = refused.map(|reg| recorder.reg(reg));
            recorder.step(func, Event::Relay { from, through, to, refused }, Some(site.inst));
        });
        Ok(())
    }

    /// How many VGPRs a wave on gfx908 can have at no cost, as other limits keep more waves out anyway.
    fn vgprs_at_least_occupancy(&self, func: &Function) -> Result<usize> {
        const UNITS: u32 = 4;
        const SLOTS: u32 = 10 * UNITS;
        let lds = func.target_info().get("ldsSize").amount()?.clamp(1, 1 << 20) as u32;
        let groups =
            |waves: u32| ((64 << 10) / lds).min(if waves == 1 { SLOTS } else { (SLOTS / waves).min(16) });
        let (smallest, largest) = self.limits.group_waves;
        let (of_smallest, of_largest) = (groups(smallest) * smallest, groups(largest) * largest);
        let waves = if of_largest >= of_smallest {
            of_smallest
        } else {
            // Groups a little smaller than the largest are no more numerous, and so have fewer waves.
            groups(largest) * SLOTS.div_ceil(groups(largest) + 1).clamp(smallest, largest)
        };
        Ok((256 / (waves / UNITS).max(1) / 4 * 4) as usize)
    }

    /// Handles any instruction but a `COPY`.
    pub(super) fn expand_other(ed: &mut Editor, id: InstId) -> Result<()> {
        let inst = &ed.code[id];
        let opcode = inst.opcode.clone();
        let real = match opcode.as_str() {
            "SI_SPILL_S32_TO_VGPR" => "V_WRITELANE_B32",
            "SI_RESTORE_S32_FROM_VGPR" => "V_READLANE_B32",
            "SI_RETURN" => "S_SETPC_B64_return",
            _ if OTHER_PSEUDOS.iter().any(|part| opcode.contains(part)) => {
                return Err(Error::unsupported(format_args!("the expansion of {opcode}")));
            }
            scalar if Family::of(scalar) == Family::Scalar => scalar.trim_end_matches("_term"),
            other => other,
        };
        if opcode != real {
            let return_address = join(&[registers::sgpr(30), registers::sgpr(31)]);
            ed.update(id, |inst| {
                inst.opcode = real.into();
                if opcode == "SI_RETURN" {
                    inst.operands.insert(0, Operand::reg(return_address, Flags::UNDEF));
                }
            });
        }
        Ok(())
    }
}

/// What `agpr` was written from, if that is still to be had. The copy then needs no temporary.
fn earlier_source(ed: &mut Editor, site: &mut CopySite<'_>, agpr: Reg) -> Option<Operand> {
    let write = site.last_write(ed, agpr).filter(|_| !ed.regs().overlap(site.to, site.from))?;
    let writer = &ed.code[write.1];
    let [result, source, ..] = writer.operands.as_slice() else { return None };
    if writer.opcode != WRITE_AGPR || result.physical() != Some(agpr) {
        return None;
    }
    if let Some(vgpr) = source.physical() {
        if site.last_write(ed, vgpr) >= Some(write) {
            return None;
        }
        site.keep_alive(ed, vgpr);
    }
    Some(ed.code[write.1].operands[1].clone())
}
