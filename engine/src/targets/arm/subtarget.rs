//! What an ARM triple, processor and features mean for the frame.

use super::opcodes::lists;
use super::registers::r;
use crate::error::{Error, Result};
use crate::input::Setup;
use crate::regs::Reg;

/// The instruction set that a function is written in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Arm,
    Thumb1,
    Thumb2,
}

impl Mode {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Arm => "ARM",
            Self::Thumb1 => "Thumb1",
            Self::Thumb2 => "Thumb2",
        }
    }
}

/// The steps in the architecture that matter to the frame. Each includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    #[default]
    V4,
    /// A pop into PC can return to either instruction set.
    V5T,
    V6,
    /// `movw` and `movt`.
    V8MBase,
    /// Thumb2 and `bfc`.
    V6T2,
}

struct Family {
    level: Level,
    is_m_profile: bool,
    /// As a triple spells them after `arm` or `thumb`. A feature is `arm` and one of these, with a dash.
    versions: &'static str,
    processors: &'static str,
    /// Other features that imply the level.
    features: &'static str,
}

const FAMILIES: &[Family] = &[
    Family {
        level: Level::V4,
        is_m_profile: false,
        versions: "v4 v4t",
        processors: "arm7tdmi arm7tdmi-s arm710t arm720t arm9 arm9tdmi arm920 arm920t arm922t arm940t strongarm",
        features: "v4t",
    },
    Family {
        level: Level::V5T,
        is_m_profile: false,
        versions: "v5 v5t v5e v5te v5tej",
        processors: "arm10tdmi arm1020t arm9e arm946e-s arm966e-s arm968e-s arm10e arm1020e arm1022e arm926ej-s",
        features: "v5t v5te",
    },
    Family {
        level: Level::V6,
        is_m_profile: false,
        versions: "v6 v6k v6kz",
        processors: "arm1136j-s arm1136jf-s arm1176jz-s arm1176jzf-s mpcore mpcorenovfp",
        features: "v6 v6k v6m",
    },
    Family {
        level: Level::V6,
        is_m_profile: true,
        versions: "v6m v6sm",
        processors: "cortex-m0 cortex-m0plus cortex-m1 sc000",
        features: "",
    },
    Family {
        level: Level::V8MBase,
        is_m_profile: true,
        versions: "v8m.base",
        processors: "cortex-m23",
        features: "",
    },
    Family {
        level: Level::V6T2,
        is_m_profile: true,
        versions: "v7m v7em v8m.main v8.1m.main",
        processors: "cortex-m3 cortex-m4 cortex-m7 cortex-m33 cortex-m35p cortex-m52 cortex-m55 cortex-m85 sc300 \
             star-mc1 star-mc3",
        features: "",
    },
    Family {
        level: Level::V6T2,
        is_m_profile: false,
        versions: "v6t2 v7 v7a v7r v7ve v8 v8a v8r v8.1a v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a v8.8a v8.9a v9a \
             v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a",
        processors: "arm1156t2-s arm1156t2f-s cortex-a5 cortex-a7 cortex-a8 cortex-a9 cortex-a12 cortex-a15 \
             cortex-a17 cortex-a32 cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a72 cortex-a73 cortex-a75 \
             cortex-a76 cortex-a77 cortex-a78 cortex-a710 cortex-r4 cortex-r4f cortex-r5 cortex-r7 cortex-r8 \
             cortex-r52 cortex-x1 krait neoverse-n1 neoverse-v1 cortex-a76ae cortex-a78ae cortex-a78c \
             cortex-a510 cortex-r52plus cortex-x1c exynos-m3 exynos-m4 exynos-m5 kryo neoverse-n2",
        features: "v6t2 v7 v8",
    },
];

/// The parts of a triple that leave it with ELF and the AAPCS. `android` may have a number after it.
const PLATFORMS: &str = "none unknown arm linux elf eabi eabihf gnueabi gnueabihf musleabi musleabihf android \
     androideabi";

/// Features that change nothing in frame lowering, whether on or off.
const HARMLESS: &str = "8msecext acquire-release aes atomics-32 bf16 crc crypto d32 db dfb dotprod dsp fp-armv8 \
     fp-armv8d16 fp-armv8d16sp fp-armv8sp fp16 fp16fml fp64 fpregs fpregs16 fpregs64 fullfp16 hwdiv hwdiv-arm i8mm \
     lob long-calls mp neon no-branch-predictor no-movt no-neg-immediates pacbti perfmon ras read-tp-tpidrprw \
     read-tp-tpidruro read-tp-tpidrurw sb sha2 soft-float strict-align trustzone v7clrex vfp2 vfp2sp vfp3 vfp3d16 \
     vfp3d16sp vfp3sp vfp4 vfp4d16 vfp4d16sp vfp4sp virtualization fix-cmse-cve-2021-35465";

/// Features that are harmless off, and harmless on where there is Thumb2 anyway.
const WITH_THUMB2: &str = "mve mve.fp cde cdecp0 cdecp1 cdecp2 cdecp3 cdecp4 cdecp5 cdecp6 cdecp7";

pub(super) struct Subtarget {
    pub(super) mode: Mode,
    pub(super) level: Level,
    pub(super) is_m_profile: bool,
    pub(super) has_v8_1m: bool,
    pub(super) fp: Reg,
    /// Code cannot be read as data, so there is no constant pool.
    pub(super) execute_only: bool,
    pub(super) reserves_r9: bool,
    /// FP is r11 even in Thumb code, and is always saved together with LR.
    pub(super) chains_frames: bool,
}

/// The features so far. LLVM applies the architecture's, then the processor's, then the listed ones.
#[derive(Default)]
struct Features {
    level: Level,
    is_m_profile: bool,
    is_thumb: bool,
    execute_only: bool,
    reserves_r9: bool,
    chains_frames: bool,
}

impl Features {
    fn include(&mut self, family: &Family) {
        self.level = self.level.max(family.level);
        self.is_m_profile |= family.is_m_profile;
        self.is_thumb |= family.is_m_profile;
    }

    fn apply(&mut self, on: bool, name: &str) -> Result<()> {
        let version = name.strip_prefix("arm").map(|version| version.replace('-', ""));
        let implies = |family: &&Family| {
            lists(family.features, name)
                || version.as_ref().is_some_and(|version| lists(family.versions, version))
        };
        match (name, FAMILIES.iter().find(implies)) {
            (_, Some(family)) if on => self.include(family),
            ("thumb-mode", _) if on || !self.is_m_profile => self.is_thumb = on,
            ("execute-only", _) => self.execute_only = on,
            ("reserve-r9", _) => self.reserves_r9 = on,
            ("aapcs-frame-chain", _) => self.chains_frames = on,
            ("thumb2", _) if on == (self.level == Level::V6T2) => {}
            _ if lists(HARMLESS, name) || lists(WITH_THUMB2, name) && (!on || self.level == Level::V6T2) => {}
            _ => {
                let sign = if on { '+' } else { '-' };
                return Err(Error::unsupported(format_args!("the ARM feature `{sign}{name}`")));
            }
        }
        Ok(())
    }
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self> {
        require_aapcs(setup)?;
        let architecture = setup.architecture();
        let mut features = Features { is_thumb: architecture.starts_with("thumb"), ..Features::default() };
        let version =
            architecture.trim_start_matches("thumb").trim_start_matches("arm").trim_start_matches("eb");
        let by_triple = FAMILIES.iter().find(|family| version.is_empty() || lists(family.versions, version));
        let by_triple =
            by_triple.ok_or_else(|| Error::unsupported(format_args!("the architecture `{architecture}`")))?;
        // A processor replaces the triple's version, but ARMv6-M stays a Thumb triple however it is spelt.
        features.is_thumb |= version == "v6m";
        features.include(match setup.cpu.as_str() {
            "" | "generic" => by_triple,
            cpu => FAMILIES
                .iter()
                .find(|family| lists(family.processors, cpu))
                .ok_or_else(|| setup.unknown_cpu())?,
        });
        setup.features.iter().try_for_each(|(on, name)| features.apply(*on, name))?;

        let Features { level, is_m_profile, is_thumb, execute_only, reserves_r9, chains_frames } = features;
        let mode = match (is_thumb, level) {
            (false, _) => Mode::Arm,
            (true, Level::V6T2) => Mode::Thumb2,
            (true, _) => Mode::Thumb1,
        };
        if mode == Mode::Thumb1 && chains_frames {
            return Err(Error::unsupported("the feature `+aapcs-frame-chain` in Thumb1 code"));
        }
        if execute_only && !is_m_profile && level < Level::V6T2 {
            return Err(Error::unsupported("the feature `+execute-only` before ARMv6T2"));
        }
        let fp = if is_thumb && !chains_frames { r(7) } else { r(11) };
        let implies_v8_1m = |name: &str| name.contains("v8.1m") || lists("armv8.1-m.main mve mve.fp", name);
        let has_v8_1m = match setup.cpu.as_str() {
            "" | "generic" => implies_v8_1m(version),
            cpu => lists("cortex-m52 cortex-m55 cortex-m85 star-mc3", cpu),
        } || setup.features.iter().any(|(on, name)| *on && implies_v8_1m(name));
        Ok(Self { mode, level, is_m_profile, has_v8_1m, fp, execute_only, reserves_r9, chains_frames })
    }

    pub(super) fn has_movt(&self) -> bool {
        self.level >= Level::V8MBase
    }

    /// With neither a pool nor `movw`, a constant is built from shifts and adds.
    pub(super) fn constants_set_flags(&self) -> bool {
        self.execute_only && !self.has_movt()
    }
}

fn require_aapcs(setup: &Setup<'_>) -> Result<()> {
    let is_known = |part: &str| lists(PLATFORMS, part.trim_end_matches(|c: char| c.is_ascii_digit()));
    if !setup.triple.split('-').skip(1).all(|part| part.is_empty() || is_known(part)) {
        return Err(Error::unsupported(format_args!("the frame conventions of `{}`", setup.triple)));
    }
    let other = setup.abi().filter(|abi| !matches!(*abi, "aapcs" | "aapcs-linux"));
    other.map_or(Ok(()), |abi| Err(Error::unsupported(format_args!("the ABI `{abi}`"))))
}
