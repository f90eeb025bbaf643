//! What an ARM triple, processor and features mean for the frame.

use crate::error::{Error, Result};
use crate::target::Setup;

/// Each modelled architecture with its processors, and whether it has `movw` and `movt`.
const ARCHITECTURES: &[(&str, &str, bool)] = &[
    ("thumbv6m armv6m thumbv6sm", "cortex-m0 cortex-m0plus cortex-m1 sc000", false),
    ("thumbv8m.base", "cortex-m23", true),
];

/// The parts of a triple that leave it with ELF and the AAPCS.
const PLATFORMS: &str = "none unknown arm linux elf eabi eabihf gnueabi gnueabihf musleabi musleabihf";

/// Features that every modelled architecture has, so that none may be turned off.
const ESSENTIAL: &str = "thumb-mode armv6-m mclass noarm v4t v5t v5te v6 v6m";
const ESSENTIAL_TO_V8: &str = "armv8-m.base v8m";
const HARMLESS: &str = "soft-float strict-align db hwdiv long-calls no-movt no-neg-immediates \
     no-branch-predictor acquire-release v7clrex 8msecext atomics-32";

fn lists(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

#[derive(Default)]
pub(super) struct Subtarget {
    pub(super) has_movt: bool,
    /// Code cannot be read as data, so there is no constant pool.
    pub(super) execute_only: bool,
    pub(super) reserves_r9: bool,
}

impl Subtarget {
    pub(super) fn new(setup: &Setup<'_>) -> Result<Self> {
        let architecture = setup.architecture();
        let known = ARCHITECTURES.iter().find(|(names, ..)| lists(names, architecture));
        let &(_, processors, has_movt) = known.ok_or_else(|| other_architecture(architecture))?;
        if !setup.triple.split('-').skip(1).all(|part| part.is_empty() || lists(PLATFORMS, part)) {
            return Err(Error::unsupported(format_args!("the frame conventions of `{}`", setup.triple)));
        }
        if !matches!(setup.cpu.as_str(), "" | "generic") && !lists(processors, &setup.cpu) {
            return Err(setup.unknown_cpu());
        }
        if let Some(abi) = setup.abi().filter(|abi| !matches!(*abi, "aapcs" | "aapcs-linux")) {
            return Err(Error::unsupported(format_args!("the ABI `{abi}`")));
        }
        let mut subtarget = Self { has_movt, ..Self::default() };
        setup.features.iter().try_for_each(|(on, name)| subtarget.apply(*on, name))?;
        Ok(subtarget)
    }

    /// With neither a pool nor `movw`, a constant is built from shifts and adds.
    pub(super) fn constants_set_flags(&self) -> bool {
        self.execute_only && !self.has_movt
    }

    fn apply(&mut self, on: bool, name: &str) -> Result<()> {
        let is_essential = lists(ESSENTIAL, name) || self.has_movt && lists(ESSENTIAL_TO_V8, name);
        match name {
            "execute-only" => self.execute_only = on,
            "reserve-r9" => self.reserves_r9 = on,
            _ if on == is_essential || lists(HARMLESS, name) => {}
            _ => {
                let sign = if on { '+' } else { '-' };
                return Err(Error::unsupported(format_args!("the Thumb1 feature `{sign}{name}`")));
            }
        }
        Ok(())
    }
}

fn other_architecture(name: &str) -> Error {
    let set = match name.strip_prefix("thumb") {
        None => "the ARM instruction set",
        Some(version) if ["v6t2", "v7", "v8", "v9"].iter().any(|start| version.starts_with(start)) => {
            "Thumb2"
        }
        Some(_) => "Thumb1 outside the M profile",
    };
    Error::unsupported(format_args!(
        "{set} (`{name}`); of this family regscope has thumbv6m and thumbv8m.base"
    ))
}
