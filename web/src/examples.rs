//! The inputs in the Examples menu.

use regscope_engine::{Direction, Options};

pub(crate) struct Example {
    pub(crate) group: &'static str,
    pub(crate) title: &'static str,
    pub(crate) text: &'static str,
    /// Where the file shows its point only under another walk than the default.
    walk: Option<Direction>,
}

impl Example {
    const fn new(group: &'static str, title: &'static str, text: &'static str) -> Self {
        Self { group, title, text, walk: None }
    }

    const fn forward(self) -> Self {
        Self { walk: Some(Direction::Forward), ..self }
    }

    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.walk = self.walk;
        options
    }
}

macro_rules! example {
    ($group:literal, $title:literal, $file:literal) => {
        Example::new($group, $title, include_str!(concat!("../examples/", $file, ".mir")))
    };
}

/// The page opens on the first.
pub(crate) const EXAMPLES: &[Example] = &[
    example!("RISC-V", "An emergency spill", "riscv-spill"),
    example!("RISC-V", "A free register", "riscv-free"),
    example!("RISC-V", "Compiler output", "riscv-compiled"),
    example!("AMDGPU", "Already scavenged", "exclude-scavenged").forward(),
    example!("AMDGPU", "A stale kill flag", "amdgcn-stale-kill").forward(),
    example!("AMDGPU", "A missing kill flag", "amdgcn-missing-kill").forward(),
    example!("Failures", "No emergency slot", "riscv64-no-slot-offset-past-object"),
    example!("Failures", "A slot out of reach", "riscv32-slot-unreachable"),
];
