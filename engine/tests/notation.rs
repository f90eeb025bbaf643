//! Assembly, as llc 22 prints these instructions. tests/conformance/assembly compares whole files.

use regscope_engine::{Module, Options};

fn spelt(flags: &str, instruction: &str) -> Option<String> {
    let text = format!(
        "# RUN: llc -mtriple={flags}\nname: f\nstack:\n  - {{ id: 0, size: 8 }}\nbody: |\n  bb.0:\n    {instruction}\n"
    );
    let (module, options) = (Module::read(text).unwrap(), Options::default());
    let function = module.functions().next().unwrap();
    let trace = function.view(None, &options).unwrap();
    let pieces = function.notation(&trace, &options).spell_version(&trace.lines[0].versions[0])?;
    Some(pieces.into_iter().map(|piece| piece.text).collect())
}

#[test]
fn each_machine_has_its_own_syntax() {
    for (flags, instruction, wanted) in [
        ("riscv64", "SD $x13, $x2, 24", "sd a3, 24(sp)"),
        ("riscv64", "$x10 = ADDI $x0, 7", "li a0, 7"),
        ("riscv64", "$x10 = LD %stack.0, 0", "ld a0, 0(%stack.0)"),
        ("aarch64", "STRXui $lr, $sp, 3", "str x30, [sp, #24]"),
        ("armv7", "$r0 = ADDrsi $r8, $r0, 18, 0, $cpsr, $noreg", "addeq r0, r8, r0, lsl #2"),
        ("thumbv6m", "$r0 = tLDRspi $sp, 9, 14, $noreg", "ldr r0, [sp, #36]"),
        ("s390x-linux-gnu", "$r3d = LLGC $r15d, 176, $r1d", "llgc %r3, 176(%r1,%r15)"),
        ("x86_64", "$rcx = MOVSX64rm32 $rax, 4, $rdi, 0, $noreg", "movslq (%rax,%rdi,4), %rcx"),
        (
            "amdgcn -mcpu=gfx1030",
            "$vgpr0 = V_ADD_U32_e32 256, $vgpr1, implicit $exec",
            "v_add_nc_u32_e32 v0, 0x100, v1",
        ),
    ] {
        assert_eq!(spelt(flags, instruction).as_deref(), Some(wanted));
    }
}

#[test]
fn what_no_table_has_is_not_guessed() {
    assert_eq!(spelt("riscv64", "$f10_d = FADD_D $f10_d, $f11_d, 1"), None);
    assert_eq!(spelt("x86_64", "$rax = MOV64rm $noreg, 1, $noreg, 40, $fs"), None);
    assert_eq!(spelt("amdgcn -mcpu=gfx900", "$vgpr0 = V_MOV_B32_e32 1065353216, implicit $exec"), None);
}

#[test]
fn an_opcode_with_no_general_form_has_no_mnemonic() {
    let text =
        "# RUN: llc -mtriple=riscv64\nname: f\nbody: |\n  bb.0:\n    $x5 = COPY $x6\n    $x5 = ADDI $x0, 1\n";
    let (module, options) = (Module::read(text).unwrap(), Options::default());
    let function = module.functions().next().unwrap();
    let notation = function.notation(&function.view(None, &options).unwrap(), &options);
    assert_eq!((notation.mnemonic("COPY"), notation.mnemonic("ADDI")), (None, Some("addi")));
}
