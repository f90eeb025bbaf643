"""Valid inputs that are large in one way each."""

from generators.pressure import document

GFX = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900"
POINTERS = (
    "machineFunctionInfo:\n  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'\n"
    "  frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n"
)


def function(flags: str, objects: list[str], body: list[str], info: str = "") -> str:
    stack = "".join(f"  - {{ id: {n}, {each} }}\n" for n, each in enumerate(objects))
    return document(f"{flags} -run-pass=prologepilog", f"{info}stack:\n{stack}", ["bb.0:", *body])


def far_objects(count: int) -> str:
    loads = [f"$r0 = tLDRspi %stack.{n}, 0, 14, $noreg" for n in range(count)]
    body = [*loads, "tBX_RET 14, $noreg, implicit $r0"]
    return function("-mtriple=thumbv6m-none-eabi", ["size: 8, alignment: 8"] * count, body)


def spills_across_blocks(count: int) -> str:
    def rest(n: int, way: str) -> str:
        return f"%stack.{n}, $sgpr32, 0, implicit $exec :: ({way} %stack.{n}, addrspace 5)"

    body = ["liveins: $vgpr0"]
    for n in range(count):
        body.append(f"SI_SPILL_V32_SAVE $vgpr0, {rest(n, 'store (s32) into')}")
        body.append(f"S_CBRANCH_EXECZ %bb.{min(count, n + 2)}, implicit $exec")
        body += [f"bb.{n + 1}:", "liveins: $vgpr0"]
    for n in range(count):
        body.append(f"$vgpr0 = SI_SPILL_V32_RESTORE {rest(n, 'load (s32) from')}")
        body.append("S_NOP 0, implicit $vgpr0")
    slots = ["type: spill-slot, size: 4, alignment: 4"] * count
    return function(GFX, slots, [*body, "SI_RETURN"], POINTERS)


def far_stores(count: int) -> str:
    pairs = ["SD $x10, %stack.0, 0", "$x10 = ADDI $x10, 1"] * (count // 2)
    objects = ["size: 8, alignment: 8", "size: 5000, alignment: 8"]
    return function("-mtriple=riscv64", objects, ["liveins: $x10", *pairs, "PseudoRET"])


def functions(count: int) -> str:
    run_line, one = far_stores(2).split("\n", 1)
    return f"{run_line}\n" + "".join(one.replace("name: f", f"name: f{n}") for n in range(count))
