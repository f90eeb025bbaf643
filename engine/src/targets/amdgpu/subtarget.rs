//! What an AMDGPU processor and its features mean for the frame.

use bitflags::bitflags;
use smol_str::SmolStr;

use super::registers::{EXEC, EXEC_LO, SGPR_32, SGPR_64, SREG_32_XM0, SREG_64};
use crate::error::{Error, Result};
use crate::input::Setup;
use crate::regs::{ClassId, Reg};
use crate::targets::look_up;
use crate::trace::Reach;

bitflags! {
    /// What sets a processor apart within its generation, and the features that may be switched.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct Has: u16 {
        const AGPRS = 1;
        /// VGPRs and AGPRs share one budget, and memory instructions take either.
        const UNIFIED_VECTORS = 1 << 1;
        /// The hardware sets up flat scratch, and there is no other way to the stack.
        const ARCHITECTED_SCRATCH = 1 << 2;
        /// The additions of gfx1030.
        const GFX10_3 = 1 << 3;
        const EXTRA_VGPRS = 1 << 4;
        const EXTRA_LDS = 1 << 5;
        /// A hardware bug fixes the number of SGPRs.
        const FIXED_SGPRS = 1 << 6;
        const XNACK = 1 << 7;
        const FLAT_SCRATCH = 1 << 8;
        const WAVE_32 = 1 << 9;
        const WAVE_64 = 1 << 10;
        const CU_MODE = 1 << 11;
        const TRAP_HANDLER = 1 << 12;
    }
}

const GFX908: Has = Has::XNACK.union(Has::AGPRS);
const GFX90A: Has = GFX908.union(Has::UNIFIED_VECTORS);
const GFX942: Has = GFX90A.union(Has::ARCHITECTED_SCRATCH);
const GFX11: Has = Has::GFX10_3.union(Has::ARCHITECTED_SCRATCH);

/// Processors by generation.
const PROCESSORS: &[(&str, (u8, Has))] = &[
    ("gfx600 gfx601 gfx602 tahiti pitcairn verde hainan oland", (6, Has::empty())),
    ("gfx700 gfx701 gfx702 gfx703 gfx704 gfx705 kaveri hawaii kabini mullins bonaire", (7, Has::empty())),
    ("gfx803 fiji polaris10 polaris11", (8, Has::empty())),
    ("gfx801 gfx810 carrizo stoney", (8, Has::XNACK)),
    ("gfx802 gfx805 iceland tonga tongapro", (8, Has::FIXED_SGPRS)),
    ("gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c gfx9-generic", (9, Has::XNACK)),
    ("gfx908", (9, GFX908)),
    ("gfx90a", (9, GFX90A)),
    ("gfx942 gfx9-4-generic", (9, GFX942)),
    ("gfx950", (9, GFX942.union(Has::EXTRA_LDS))),
    ("gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic", (10, Has::XNACK)),
    ("gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic", (10, Has::GFX10_3)),
    ("gfx1102 gfx1103 gfx1150 gfx1152 gfx1153 gfx11-generic", (11, GFX11)),
    ("gfx1100 gfx1101 gfx1151", (11, GFX11.union(Has::EXTRA_VGPRS))),
    ("gfx1200 gfx1201", (12, GFX11.union(Has::EXTRA_VGPRS))),
];

/// The features that may be turned on or off.
const SWITCHABLE: &[(&str, Has)] = &[
    ("enable-flat-scratch", Has::FLAT_SCRATCH),
    ("wavefrontsize32", Has::WAVE_32),
    ("wavefrontsize64", Has::WAVE_64),
    ("cumode", Has::CU_MODE),
    ("trap-handler", Has::TRAP_HANDLER),
    ("flat-for-global load-store-opt promote-alloca real-true16 sramecc unaligned-access-mode", Has::empty()),
];

/// Features that may only be turned on, by what the processor needs for that to change nothing.
/// Turning one off also turns off whatever implies it, which can be the processor's whole generation.
const ADDABLE: &[(&str, (u8, Has))] = &[
    (
        "16-bit-insts ashr-pk-insts atomic-buffer-pk-add-bf16-inst atomic-ds-pk-add-16-insts \
         atomic-flat-pk-add-16-insts atomic-fmin-fmax-global-f32 atomic-fmin-fmax-global-f64 \
         bf8-cvt-scale-insts bitop3-insts ci-insts cube-insts cvt-pknorm-vop2-insts dl-insts dot1-insts \
         dot2-insts dot3-insts dot4-insts dot5-insts dot6-insts dot7-insts dot8-insts dot9-insts dot10-insts \
         dot11-insts dot12-insts dot13-insts dpp f16bf16-to-fp6bf6-cvt-scale-insts \
         f32-to-f16bf16-cvt-sr-insts fp4-cvt-scale-insts fp6bf6-cvt-scale-insts fp8-conversion-insts \
         fp8-cvt-scale-insts fp8-insts gws image-insts lerp-inst permlane16-swap permlane32-swap prng-inst \
         qsad-insts s-memrealtime s-memtime-inst sad-insts vmem-to-lds-load-insts xf32-insts",
        (6, Has::empty()),
    ),
    // These bring flat addressing with them.
    (
        "atomic-buffer-global-pk-add-f16-insts atomic-fadd-rtn-insts atomic-global-pk-add-bf16-inst",
        (7, Has::empty()),
    ),
    ("gfx8-insts", (8, Has::empty())),
    ("gfx9-insts", (9, Has::empty())),
    ("mai-insts", (9, Has::AGPRS)),
    ("gfx90a-insts", (9, Has::UNIFIED_VECTORS)),
    ("gfx940-insts", (9, GFX942)),
    ("gfx950-insts", (9, Has::EXTRA_LDS)),
    ("architected-flat-scratch", (9, Has::ARCHITECTED_SCRATCH)),
    ("gfx10-insts", (10, Has::empty())),
    ("gfx10-3-insts", (10, Has::GFX10_3)),
    ("gfx11-insts", (11, Has::empty())),
    ("gfx12-insts", (12, Has::empty())),
];

/// The operating system, which decides what a kernel finds in its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Hsa,
    Mesa,
    Pal,
    Other,
}

pub(super) struct Subtarget {
    pub(super) name: SmolStr,
    /// The number after `gfx`, less its last two digits.
    pub(super) generation: u8,
    pub(super) system: System,
    has: Has,
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self> {
        let systems = [("-amdhsa", System::Hsa), ("-mesa3d", System::Mesa), ("-amdpal", System::Pal)];
        let system = systems.into_iter().find(|(name, _)| setup.triple.contains(name));
        let system = system.map_or(System::Other, |(_, system)| system);
        let name = match setup.cpu.as_str() {
            "" if system == System::Hsa => "gfx700",
            "" => "gfx600",
            name => name,
        };
        let (generation, built_in) = look_up(PROCESSORS, name).ok_or_else(|| setup.unknown_cpu())?;
        let mut has = built_in;
        has.set(Has::TRAP_HANDLER, system == System::Hsa);
        for (on, feature) in &setup.features {
            let is_idle = |(since, needs)| *on && generation >= since && built_in.contains(needs);
            // Before gfx10, the generation implies wave64 and would go with it.
            let drops_generation = !*on && feature == "wavefrontsize64" && generation < 10;
            if feature == "xnack" {
                has.set(Has::XNACK, *on && built_in.contains(Has::XNACK));
            } else if let Some(switched) = look_up(SWITCHABLE, feature).filter(|_| !drops_generation) {
                has.set(switched, *on);
            } else if !look_up(ADDABLE, feature).is_some_and(is_idle) {
                let sign = if *on { '+' } else { '-' };
                return Err(Error::unsupported(format_args!("the feature `{sign}{feature}` on {name}")));
            }
        }
        if has.contains(Has::WAVE_32) && (generation < 10 || has.contains(Has::WAVE_64)) {
            return Err(Error::unsupported(format_args!("this choice of wavefront sizes on {name}")));
        }
        Ok(Self { name: name.into(), generation, system, has })
    }

    pub(super) fn has(&self, feature: Has) -> bool {
        self.has.contains(feature)
    }

    pub(super) fn is_wave_32(&self) -> bool {
        self.generation >= 10 && !self.has(Has::WAVE_64)
    }

    pub(super) fn wave_size(&self) -> i64 {
        if self.is_wave_32() { 32 } else { 64 }
    }

    pub(super) fn wave_shift(&self) -> i64 {
        self.wave_size().trailing_zeros().into()
    }

    pub(super) fn exec(&self) -> Reg {
        if self.is_wave_32() { EXEC_LO } else { EXEC }
    }

    /// The SGPRs, or pairs of them, that hold a bit for each lane.
    pub(super) fn sgpr_masks(&self) -> ClassId {
        if self.is_wave_32() { SGPR_32 } else { SGPR_64 }
    }

    /// Those, and VCC.
    pub(super) fn lane_masks(&self) -> ClassId {
        if self.is_wave_32() { SREG_32_XM0 } else { SREG_64 }
    }

    /// Whether the stack is reached by `SCRATCH_` instructions rather than `BUFFER_` ones.
    pub(super) fn uses_flat_scratch(&self) -> bool {
        self.has(Has::ARCHITECTED_SCRATCH) || self.generation >= 9 && self.has(Has::FLAT_SCRATCH)
    }

    /// Whether a `SCRATCH_` instruction can do without any address register.
    pub(super) fn has_bare_scratch(&self) -> bool {
        self.has.intersects(Has::ARCHITECTED_SCRATCH | Has::GFX10_3)
    }

    /// For buffers, SP and FP count the bytes of the whole wave. Objects' offsets count one lane's.
    pub(super) fn pointer_scale(&self) -> i64 {
        if self.uses_flat_scratch() { 1 } else { self.wave_size() }
    }

    pub(super) fn buffer_reach(&self) -> Reach {
        Reach::unsigned(if self.generation >= 12 { 23 } else { 12 })
    }

    /// The reach of the instructions that spill.
    pub(super) fn stack_reach(&self) -> Reach {
        match self.generation {
            _ if !self.uses_flat_scratch() => self.buffer_reach(),
            // A hardware bug rules out negative offsets.
            9 => Reach::unsigned(12),
            10 => Reach::signed(12),
            12 => Reach::signed(24),
            _ => Reach::signed(13),
        }
    }

    /// Only gfx908 has AGPRs that must pass through a VGPR on their way to memory or to each other.
    pub(super) fn has_isolated_agprs(&self) -> bool {
        self.has(Has::AGPRS) && !self.has(Has::UNIFIED_VECTORS)
    }

    pub(super) fn has_carryless_add(&self) -> bool {
        self.generation >= 9
    }
}

/// LLVM 23 spells gfx90a as `amdgpu9.0a`, and a family such as gfx10-3-generic as `amdgpu10.3`.
pub(super) fn processor_in(architecture: &str) -> Option<String> {
    let version = architecture.strip_prefix("amdgpu").filter(|version| !version.is_empty())?;
    Some(match version.split_once('.') {
        Some((major, minor)) if minor.len() == 2 => format!("gfx{major}{minor}"),
        None if version == "8" => "gfx801".into(),
        None if version == "6" || version == "7" => format!("gfx{version}00"),
        _ => format!("gfx{}-generic", version.replace('.', "-")),
    })
}
