//! The inputs in the Examples menu.

use regscope_engine::Link;

pub(crate) struct Example {
    pub(crate) group: &'static str,
    pub(crate) title: &'static str,
    pub(crate) text: &'static str,
    /// The switches under which the file shows its point, as on the command line.
    switches: &'static [(&'static str, &'static str)],
}

impl Example {
    pub(crate) fn link(&self) -> Link {
        let mut link = Link::default();
        link.text = self.text.into();
        for (name, value) in self.switches {
            link.options.set(name, value).expect("every example is tested");
        }
        link
    }
}

macro_rules! example {
    ($group:literal, $title:literal, $file:literal $(, $name:literal = $value:literal)*) => {
        Example {
            group: $group,
            title: $title,
            text: include_str!(concat!("../examples/", $file, ".mir")),
            switches: &[$(($name, $value)),*],
        }
    };
}

/// The page opens on the first.
pub(crate) const EXAMPLES: &[Example] = &[
    example!("RISC-V", "An emergency spill", "riscv-spill"),
    example!("RISC-V", "A free register", "riscv-free"),
    example!("RISC-V", "Compiler output", "riscv-compiled"),
    example!("AMDGPU", "Already scavenged", "exclude-scavenged", "walk" = "forward"),
    example!("AMDGPU", "A stale kill flag", "amdgcn-stale-kill", "walk" = "forward"),
    example!("AMDGPU", "A missing kill flag", "amdgcn-missing-kill", "walk" = "forward"),
    example!("Failures", "No emergency slot", "riscv64-no-slot-offset-past-object"),
    example!("Failures", "A slot out of reach", "riscv32-slot-unreachable"),
];
