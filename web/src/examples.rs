//! The inputs in the Examples menu.

use regscope_engine::Link;

pub(crate) struct Example {
    pub(crate) group: &'static str,
    pub(crate) title: &'static str,
    pub(crate) text: &'static str,
    /// The switches under which the file shows its point, as on the command line.
    switches: &'static [(&'static str, &'static str)],
    /// What llc made of it, for a target that has no replay.
    after: &'static str,
}

impl Example {
    pub(crate) fn link(&self) -> Link {
        let mut link = Link::default();
        (link.text, link.after, link.observes) =
            (self.text.into(), self.after.into(), !self.after.is_empty());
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
            after: "",
        }
    };
    ($group:literal, $title:literal, observed $file:literal) => {
        Example { after: include_str!(concat!("../examples/", $file, ".after.mir")), ..example!($group, $title, $file) }
    };
}

pub(crate) const COMPILER_OUTPUT: Example = example!("To begin with", "Compiler output", "riscv-compiled");

/// The page opens on the first.
pub(crate) const EXAMPLES: &[Example] = &[
    example!("To begin with", "An emergency spill", "riscv-spill"),
    example!("To begin with", "A free register", "riscv-free"),
    COMPILER_OUTPUT,
    example!("The five switches", "Already scavenged", "exclude-scavenged", "walk" = "forward"),
    example!("The five switches", "Reserved tuples", "reserve-super-regs"),
    example!("The five switches", "Backward walk", "backward-walk"),
    example!("The five switches", "Backward scavenger", "backward-scavenger"),
    example!("The five switches", "Carry fallback", "carry-fallback"),
    example!("Walking forward", "A deferred restore", "deferred-restore", "walk" = "forward"),
    example!("Walking forward", "A stale kill flag", "amdgcn-stale-kill", "walk" = "forward"),
    example!("Walking forward", "A missing kill flag", "amdgcn-missing-kill", "walk" = "forward"),
    example!("More targets", "AArch64", "aarch64-spill"),
    example!("More targets", "ARM", "arm-spill"),
    example!("More targets", "Thumb2", "thumb2-spill"),
    example!("Hardened and vector builds", "A scalable offset", "rvv-scalable"),
    example!("Hardened and vector builds", "Stack probes", "aarch64-probes"),
    example!("Observed in llc's output", "x86-64", observed "x86-64"),
    example!("Observed in llc's output", "PowerPC", observed "powerpc"),
    example!("Observed in llc's output", "Xtensa", observed "xtensa"),
    example!("Fatal errors", "No emergency slot", "riscv64-no-slot-offset-past-object"),
    example!("Fatal errors", "A slot out of reach", "riscv32-slot-unreachable"),
    example!("Fatal errors", "A live flag in the way", "amdgcn-no-sgpr-live-scc"),
    example!("Silently wrong code", "An overwritten flag", "amdgcn-scc-read-by-user"),
    example!("Silently wrong code", "An early clobber", "s390x-early-clobber"),
];
