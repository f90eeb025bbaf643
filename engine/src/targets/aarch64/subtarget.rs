//! What an AArch64 triple, processor and features mean for the frame.

use super::registers::x;
use crate::error::{Error, Result};
use crate::input::Setup;
use crate::regs::Reg;
use crate::targets::{lists, look_up};

/// Each processor, by whether it has scalable vectors.
const PROCESSORS: &[(&str, bool)] = &[
    (
        "ampere1 ampere1a ampere1b apple-a10 apple-a11 apple-a12 apple-a13 apple-a14 apple-a15 apple-a16 \
         apple-a17 apple-a18 apple-a7 apple-a8 apple-a9 apple-m1 apple-m2 apple-m3 apple-m4 apple-m5 \
         apple-s4 apple-s5 apple-s6 apple-s7 apple-s8 apple-s9 apple-s10 \
         carmel cortex-a34 cortex-a35 cortex-a53 cortex-a55 cortex-a57 cortex-a65 \
         cortex-a65ae cortex-a72 cortex-a73 cortex-a75 cortex-a76 cortex-a76ae cortex-a77 cortex-a78 \
         cortex-a78ae cortex-a78c cortex-r82 cortex-r82ae cortex-x1 cortex-x1c cyclone exynos-m3 exynos-m4 \
         exynos-m5 falkor generic kryo neoverse-e1 neoverse-n1 oryon-1 saphira thunderx thunderx2t99 \
         thunderx3t110 thunderxt81 thunderxt83 thunderxt88 tsv110",
        false,
    ),
    (
        "a64fx ampere1c c1-nano c1-premium c1-pro c1-ultra cobalt-100 cortex-a320 cortex-a510 cortex-a520 \
         cortex-a520ae cortex-a710 cortex-a715 cortex-a720 cortex-a720ae cortex-a725 cortex-x2 cortex-x3 \
         cortex-x4 cortex-x925 fujitsu-monaka gb10 grace neoverse-512tvb neoverse-n2 neoverse-n3 \
         neoverse-v1 neoverse-v2 neoverse-v3 neoverse-v3ae olympus",
        true,
    ),
];

/// The features that cannot change frame code.
const HARMLESS: &str = "aes altnzcv am amvs bf16 brbe bti ccdp ccidx ccpp chk clrbhb cmpbr complxnum cpa crc crypto cssc \
    d128 dit dotprod ecv el2vmsa el3 ete execute-only faminmax fgt fix-cortex-a53-835769 flagm fmv \
    fp-armv8 fp16fml fpac fprcvt fptoint fullfp16 gcs hbc hcx i8mm ite jsconv lor ls64 lse lse128 lse2 \
    lsfe lsui lut mec mops mpam mte neon nmi no-bti-at-return-twice no-neg-immediates nv occmo \
    outline-atomics pan pan-rwv pauth pauth-lr pcdphint perfmon pops predres rand ras rasv2 rcpc \
    rcpc-immo rcpc3 rdm rme sb sel2 sha2 sha3 sm4 spe spe-eef specres2 specrestrict ssbs strict-align \
    tagged-globals the tlb-rmi tlbiw tracev8.4 trbe uaops vh wfxt xs";

/// How the names of other features start, by whether they may bring scalable vectors with them.
const FAMILIES: &[(&str, bool)] = &[
    ("v8 zcm- zcz- fuse- slow- tpidr harden-sls-", false),
    ("v9 sve ssve- sme fp8 f8f f16 f32mm f64mm", true),
];

const DARWIN: &str = "darwin macos ios tvos watchos xros visionos bridgeos driverkit";
/// The other systems that keep `$x18` for themselves.
const KEEP_X18: &str = "android fuchsia ohos";
const UNMODELLED_SYSTEMS: &str = "windows win32 mingw cygwin uefi coff macho gnu_ilp32";

pub(super) struct Subtarget {
    pub(super) is_darwin: bool,
    /// None if that depends on which features imply which, since nothing here tracks that.
    pub(super) has_sve: Option<bool>,
    pub(super) lacks_neon: bool,
    pub(super) moves_vector_pairs: bool,
    /// Never saved, even if the function changes them.
    pub(super) user_reserved: Vec<Reg>,
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self> {
        let is_for = |systems| setup.triple.split('-').skip(1).any(|part| starts_with_any(part, systems));
        if is_for(UNMODELLED_SYSTEMS) {
            return Err(Error::unsupported(format_args!(
                "the frames and unwind codes of `{}`",
                setup.triple
            )));
        }
        let cpu = if setup.cpu.is_empty() { "generic" } else { &setup.cpu };
        let mut subtarget = Self {
            is_darwin: is_for(DARWIN),
            has_sve: Some(look_up(PROCESSORS, cpu).ok_or_else(|| setup.unknown_cpu())?),
            lacks_neon: false,
            moves_vector_pairs: setup.features.iter().any(|(on, name)| *on && name.starts_with("sve2p")),
            user_reserved: Vec::new(),
        };
        setup.features.iter().try_for_each(|(on, name)| subtarget.apply(*on, name))?;
        subtarget.user_reserved.extend((is_for(DARWIN) || is_for(KEEP_X18)).then_some(x(18)));
        Ok(subtarget)
    }

    fn apply(&mut self, on: bool, name: &str) -> Result<()> {
        let number = name.strip_prefix("reserve-x").and_then(|number| number.parse().ok());
        let register = number.filter(|number| matches!(number, 1..=7 | 9..=15 | 18 | 20..=28)).map(x);
        match (register, on) {
            (Some(reg), true) => self.user_reserved.push(reg),
            (Some(reg), false) => self.user_reserved.retain(|&other| other != reg),
            _ if name == "sve" => self.has_sve = Some(on),
            (None, false) => {
                self.lacks_neon |= name == "neon";
                self.has_sve = self.has_sve.filter(|has| !(*has && lists("neon fp-armv8 fullfp16", name)));
            }
            (None, true) if lists(HARMLESS, name) => {}
            (None, true) => {
                let family = FAMILIES.iter().find(|(starts, _)| starts_with_any(name, starts));
                let unknown = || Error::unsupported(format_args!("the AArch64 feature `+{name}`"));
                let &(_, may_add_sve) = family.ok_or_else(unknown)?;
                self.has_sve = self.has_sve.filter(|has| *has || !may_add_sve);
            }
        }
        Ok(())
    }
}

fn starts_with_any(name: &str, starts: &str) -> bool {
    starts.split(' ').any(|start| name.starts_with(start))
}
