//! Small functions at random: arithmetic on a few registers, around one access to the stack.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;

use super::pick;

/// What a machine's exercises are written in.
pub(super) struct Dialect {
    flags: &'static str,
    attributes: &'static str,
    header: &'static str,
    /// Those that the scavenger may take, in its order.
    registers: &'static [&'static str],
    /// The same, for a sentence.
    pub(super) order: &'static str,
    /// With `{0}` for the result and `{1}` and `{2}` for the operands.
    arithmetic: &'static [&'static str],
    /// With `{0}` for the value and `{1}` for the displacement.
    store: &'static str,
    load: &'static str,
    exit: &'static str,
    /// The first offset that a store cannot hold.
    limit: u32,
    pub(super) reach: &'static str,
}

pub(super) const RISCV: Dialect = Dialect {
    flags: "-mtriple=riscv32",
    attributes: "",
    header: "",
    registers: &[
        "$x10", "$x11", "$x12", "$x13", "$x14", "$x15", "$x16", "$x17", "$x5", "$x6", "$x7", "$x28", "$x29",
        "$x30", "$x31",
    ],
    order: "`$x10` to `$x17`, `$x5` to `$x7`, `$x28` to `$x31`",
    arithmetic: &[
        "{0} = ADD {1}, {2}",
        "{0} = SUB {1}, {2}",
        "{0} = XOR {1}, {2}",
        "{0} = ADDI {1}, 1",
        "{0} = SLLI {1}, 2",
        "{0} = ADDI $x0, 7",
    ],
    store: "SW {0}, %stack.0, {1}",
    load: "{0} = LW %stack.0, {1}",
    exit: "PseudoRET",
    limit: 2048,
    reach: " A load or a store has a signed offset field of 12 bits, which holds −2048 to 2047.",
};

pub(super) const GPU: Dialect = Dialect {
    flags: "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
    attributes: "\"amdgpu-num-vgpr\"=\"8\" ",
    header: "machineFunctionInfo:\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n  frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n",
    registers: &["$vgpr0", "$vgpr1", "$vgpr2", "$vgpr3", "$vgpr4", "$vgpr5", "$vgpr6", "$vgpr7"],
    order: "`$vgpr0` to `$vgpr7`",
    arithmetic: &[
        "{0} = V_ADD_U32_e32 {1}, {2}, implicit $exec",
        "{0} = V_SUB_U32_e32 {1}, {2}, implicit $exec",
        "{0} = V_XOR_B32_e32 {1}, {2}, implicit $exec",
        "{0} = V_LSHLREV_B32_e32 2, {1}, implicit $exec",
        "{0} = V_MOV_B32_e32 7, implicit $exec",
    ],
    store: "BUFFER_STORE_DWORD_OFFEN {0}, %stack.0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, {1}, 0, 0, implicit $exec",
    load: "{0} = BUFFER_LOAD_DWORD_OFFEN %stack.0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, {1}, 0, 0, implicit $exec",
    exit: "SI_RETURN",
    limit: 4096,
    reach: " A buffer load or store has an unsigned offset field of 12 bits, which holds 0 to 4095.",
};

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) level: u8,
    /// Every register is live at the access.
    pub(super) is_crowded: bool,
    pub(super) is_far: bool,
    /// The offset is near the last that fits, on either side.
    pub(super) is_at_the_edge: bool,
}

impl Dialect {
    pub(super) fn function(&self, rng: &mut Rng, shape: Shape) -> String {
        let level = u32::from(shape.level);
        let pool = &self.registers[..2 + 2 * level as usize];
        let (length, spread) = (2 + 2 * level, [200, 40, 8][level as usize - 1]);
        let (access_at, displacement) =
            (rng.u32(1..length - 1), if level == 1 { 0 } else { 4 * rng.u32(..16) });
        let mut live: BTreeSet<&str> =
            pool.iter().copied().filter(|_| rng.u32(..3) == 0).chain([pool[0]]).collect();
        if shape.is_crowded {
            live.extend(self.registers);
        }
        let results: Vec<String> = self
            .registers
            .iter()
            .filter(|reg| live.contains(*reg))
            .map(|reg| format!(" implicit {reg}"))
            .collect();
        let mut lines = vec![format!("{}{}", self.exit, results.join(","))];
        // From the bottom up, so that what is live is known.
        for at in (0..length).rev() {
            let is_load = at == access_at && shape.is_at_the_edge && rng.bool();
            let template = if at != access_at {
                pick(rng, self.arithmetic)
            } else if is_load {
                self.load
            } else {
                self.store
            };
            let mut operands = [(); 3].map(|()| pick(rng, pool));
            let writes = template.starts_with("{0} =");
            if writes {
                let needed: Vec<&str> = pool.iter().copied().filter(|reg| live.contains(reg)).collect();
                operands[0] = if needed.is_empty() { operands[0] } else { pick(rng, &needed) };
                operands[1] = if shape.is_crowded { operands[0] } else { operands[1] };
                live.remove(operands[0]);
            }
            let mut line = if at == access_at {
                template.replace("{1}", &displacement.to_string())
            } else {
                template.into()
            };
            for (index, operand) in operands.into_iter().enumerate() {
                let hole = format!("{{{index}}}");
                live.extend(Some(operand).filter(|_| line.contains(&hole) && (index > 0 || !writes)));
                line = line.replace(&hole, operand);
            }
            lines.push(line);
        }
        let buffer = match shape {
            Shape { is_far: true, .. } => self.limit + 4 * rng.u32(8..400),
            Shape { is_at_the_edge: true, .. } => {
                self.limit - displacement - 8 + 4 * rng.u32(..2 * spread) - 4 * spread
            }
            _ => 4 * rng.u32(2..50),
        };
        self.document(&live, &lines, [4 + displacement, buffer])
    }

    /// The buffer lies between SP and `%stack.0`, whichever way the stack grows.
    fn document(&self, live: &BTreeSet<&str>, lines_upward: &[String], [own, buffer]: [u32; 2]) -> String {
        let Self { flags, attributes, header, .. } = self;
        let (sizes, accessed) =
            if header.is_empty() { ([own, buffer], "%stack.0") } else { ([buffer, own], "%stack.1") };
        let mut text = format!(
            "# RUN: llc {flags} -run-pass=prologepilog %s -o -\n--- |\n  define void @exercise() nounwind {attributes}{{ ret void }}\n...\n"
        );
        let _ = write!(text, "---\nname: exercise\ntracksRegLiveness: true\n{header}stack:\n");
        for (id, size) in sizes.iter().enumerate() {
            let _ = writeln!(text, "  - {{ id: {id}, size: {size}, alignment: 4 }}");
        }
        let _ = writeln!(
            text,
            "body: |\n  bb.0:\n    liveins: {}",
            Vec::from_iter(live.iter().copied()).join(", ")
        );
        text.extend(
            lines_upward.iter().rev().map(|line| format!("    {}\n", line.replace("%stack.0", accessed))),
        );
        text + "...\n"
    }
}
