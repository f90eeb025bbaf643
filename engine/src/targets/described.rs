//! The targets that have a description and no replay.

use crate::input::dialect::{Dialect, FramePointer};

/// For a target that only the user's own description knows.
pub(super) const UNKNOWN: Dialect = Dialect {
    serves: |_| false,
    processor_in: |_| None,
    presets: &[],
    machine: "",
    flags: "",
    info_keys: &[],
    earlier: None,
    marks: "",
    hints: "",
    triples: |_| (&[""], None),
    subtarget: |_| Ok(()),
    frame_pointer: |_| FramePointer { register: "", next: "", usual: "none" },
    complete: |_| Ok(()),
    masks: &[],
};

/// Each row has a description's name, how its architectures start, and a triple with the words that give it away.
macro_rules! described {
    ($($machine:literal $starts:literal $triple:literal $marks:literal)*) => {
        pub(super) const DIALECTS: &[&Dialect] = &[$(&Dialect {
            serves: |architecture| $starts.split(' ').any(|start| architecture.starts_with(start)),
            machine: $machine,
            marks: $marks,
            triples: |draft| (&[$triple], draft.all_words.find($marks)),
            ..UNKNOWN
        }),*];
    };
}

described! {
    "x86" "i386" "i386" "ADJCALLSTACKDOWN32 CALLpcrel32 PUSH32r MOVPC32r"
    "x86" "x86_64 x86-64 amd64" "x86_64" "$rsp $rax $rdi $rip RET64 $edi"
    "x86" "x86 i386 i486 i586 i686" "i386" "$eflags $esp $eax"
    "powerpc" "powerpc64 ppc64" "powerpc64" "$lr8 BLR8"
    "powerpc" "powerpc ppc" "powerpc" "$rm $carry"
    "mips" "mips64" "mips64" "$zero_64 $ra_64 $sp_64 $a0_64 $v0_64 $t9_64"
    "mips" "mips" "mips" "RetRA $ra $zero"
    "hexagon" "hexagon" "hexagon" "J2_* L2_* PS_jmpret"
    "sparc" "sparc" "sparc" "$i0 $o0 RETL"
    "avr" "avr" "avr" "$sreg $r25r24"
    "loongarch" "loongarch" "loongarch64" "ADDI_D ADDI_W ST_D ST_W"
    "xtensa" "xtensa" "xtensa" "L32I S32I L32R CALLX0"
    "msp430" "msp430" "msp430" "MOV16rr MOV16rm MOV16mr"
    "m68k" "m68k" "m68k" "$ccr MOV32rr"
    "lanai" "lanai" "lanai" "LDW_RI SW_RI $rv $rca"
    "xcore" "xcore" "xcore" "RETSP_u6 LDWFI STWFI"
    "ve" "ve" "ve" "$sx0 $sx10"
    "bpf" "bpf" "bpfel" "MOV_rr MOV_ri LD_imm64"
    "aarch64" "aarch64_32 arm64" "arm64_32" ""
    "riscv" "riscv" "riscv64" ""
}
