//! Seeded functions with loops, few free registers, and true kill flags and live-ins.

use std::fmt::Write;
use std::ops::Range;

use fastrand::Rng;

/// Just enough of a target to write MIR for it.
pub(crate) struct Machine {
    pub(crate) flags: &'static str,
    /// The registers under pressure: prefix, numbers and suffix.
    bank: (&'static str, Range<u32>, &'static str),
    also: &'static [&'static str],
    /// `@r` is a live register, `@a` and `@b` are objects, and `@s` is a spill slot.
    accesses: &'static [&'static str],
    /// A conditional branch to `@t`.
    branch: &'static str,
    exit: &'static str,
    /// The flags register, if there is one.
    condition: Option<&'static str>,
    attributes: &'static str,
    info: &'static str,
}

const RISCV: Machine = Machine {
    flags: "-mtriple=riscv32",
    bank: ("x", 5..32, ""),
    also: &["$x1"],
    accesses: &["SW @r, @a, 0", "SB @r, @s, 3", "@r = LW @a, 4", "@r = ADDI @a, 0"],
    branch: "BEQ $x0, undef $x5, @t",
    exit: "PseudoRET",
    condition: None,
    attributes: "",
    info: "",
};

const AMDGPU: Machine = Machine {
    flags: "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
    bank: ("vgpr", 0..24, ""),
    also: &[],
    accesses: &[
        "@r = V_OR_B32_e32 @a, @r, implicit $exec",
        "@r = V_MOV_B32_e32 @a, implicit $exec",
        "SI_SPILL_V32_SAVE @r, @s, $sgpr32, 0, implicit $exec :: (store (s32) into @s, addrspace 5)",
        "@r = SI_SPILL_V32_RESTORE @s, $sgpr32, 0, implicit $exec :: (load (s32) from @s, addrspace 5)",
    ],
    branch: "S_CBRANCH_SCC0 @t, implicit undef $scc",
    exit: "SI_RETURN",
    condition: Some("$scc"),
    attributes: r#""amdgpu-num-vgpr"="24" "amdgpu-flat-work-group-size"="1,64""#,
    info: "machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
  hasSpilledVGPRs: true
",
};

pub(crate) const MACHINES: &[Machine] = &[
    RISCV,
    Machine { flags: "-mtriple=riscv64", ..RISCV },
    AMDGPU,
    Machine { flags: "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030", ..AMDGPU },
    Machine {
        flags: "-mtriple=thumbv6m-none-eabi",
        bank: ("r", 0..8, ""),
        also: &[],
        accesses: &["tSTRspi @r, @a, 0, 14, $noreg", "@r = tLDRspi @s, 1, 14, $noreg"],
        branch: "tBcc @t, 0, undef $cpsr",
        exit: "tBX_RET 14, $noreg",
        condition: Some("$cpsr"),
        ..RISCV
    },
    Machine {
        flags: "-mtriple=s390x-linux-gnu",
        bank: ("r", 0..15, "d"),
        also: &[],
        accesses: &["MVC @a, 0, 8, @b, 0", "STG @r, @s, 0, $noreg", "@r = LA @a, 0, $noreg"],
        branch: "BRC 14, 8, @t, implicit undef $cc",
        exit: "Return",
        condition: Some("$cc"),
        ..RISCV
    },
    Machine {
        flags: "-mtriple=aarch64-linux-gnu",
        bank: ("x", 0..29, ""),
        also: &["$fp", "$lr"],
        accesses: &["STRXui @r, @s, 0", "STPXi @r, @r, @a, 0", "@r = LDRXui @a, 1"],
        branch: "Bcc 0, @t, implicit undef $nzcv",
        exit: "RET_ReallyLR",
        condition: Some("$nzcv"),
        ..RISCV
    },
];

fn opaque(role: &str, regs: &[String]) -> String {
    regs.iter().fold("INLINEASM &\"\", 1".into(), |text, reg| format!("{text}, {role} {reg}"))
}

impl Machine {
    fn access(&self, rng: &mut Rng, live: &[String]) -> String {
        let object = rng.u32(0..3);
        self.accesses[rng.usize(..self.accesses.len())]
            .replace("@r", &live[rng.usize(..live.len())])
            .replace("@a", &format!("%stack.{object}"))
            .replace("@b", &format!("%stack.{}", (object + 1) % 3))
            .replace("@s", "%stack.3")
    }

    fn step(&self, rng: &mut Rng, live: &[String]) -> Vec<String> {
        match (rng.u32(0..5), self.condition) {
            (0, _) => {
                let (idle, busy) = live.split_at(1);
                vec![opaque("implicit killed", idle), self.access(rng, busy), opaque("implicit-def", idle)]
            }
            (1, Some(flag)) => {
                let flag = [flag.to_owned()];
                vec![opaque("implicit-def", &flag), self.access(rng, live), opaque("implicit killed", &flag)]
            }
            _ => vec![self.access(rng, live)],
        }
    }

    /// Each block ends by reading every live register, so that any that is lost is missed.
    pub(crate) fn function(&self, rng: &mut Rng) -> String {
        let (prefix, numbers, suffix) = self.bank.clone();
        let mut live: Vec<String> = numbers.map(|number| format!("${prefix}{number}{suffix}")).collect();
        live.extend(self.also.iter().map(|&reg| reg.to_owned()));
        rng.shuffle(&mut live);
        live.truncate(live.len() - rng.usize(0..4).saturating_sub(2));
        let mut text = format!(
            "# RUN: llc {} -run-pass=prologepilog\n--- |\n  define void @f() nounwind {} {{ ret void }}\n...\n---\n\
             name: f\ntracksRegLiveness: true\n{}stack:\n",
            self.flags, self.attributes, self.info
        );
        for id in 0..3 {
            let size = [16, 1024, 4096, 70000][rng.usize(..4)];
            writeln!(text, "  - {{ id: {id}, size: {size}, alignment: 8 }}").unwrap();
        }
        text += "  - { id: 3, type: spill-slot, size: 16, alignment: 8 }\nbody: |\n  bb.0:\n";
        writeln!(text, "    {}", opaque("implicit-def", &live)).unwrap();
        let last = rng.u32(2..7);
        for block in 1..=last {
            let mut lines = vec![format!("liveins: {}", live.join(", "))];
            rng.shuffle(&mut live);
            (0..rng.u32(1..4)).for_each(|_| lines.extend(self.step(rng, &live)));
            lines.push(opaque(if block == last { "implicit killed" } else { "implicit" }, &live));
            let branch = self.branch.replace("@t", &format!("%bb.{}", rng.u32(1..=last)));
            lines.extend((block != last).then_some(branch));
            writeln!(text, "  bb.{block}:\n    {}", lines.join("\n    ")).unwrap();
        }
        // The forward search can put a restore below an epilogue that shares its block.
        text + &format!("  bb.{}:\n    {}\n", last + 1, self.exit)
    }
}
