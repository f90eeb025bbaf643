"""Small functions with every kind of frame, under attributes, conventions, CPUs and features."""

import functools
import re
from dataclasses import dataclass, replace
from random import Random

from generators import lowering
from generators.lowering import Machine
from oracles import oracle

ATTRIBUTES = """
    uwtable(sync) minsize optsize cold noredzone noreturn noimplicitfloat ssp sspreq returns_twice
    strictfp "stackrealign" "frame-pointer"="non-leaf" "frame-pointer"="reserved"
    "frame-pointer"="non-leaf-no-reserve"
"""
RARE_ATTRIBUTES = """
    naked safestack shadowcallstack speculative_load_hardening alignstack=8 alignstack=32
    "no-realign-stack" "split-stack" "probe-stack"="inline-asm" "stack-probe-size"="1024"
    "no-stack-arg-probe" "disable-tail-calls"="true" "use-soft-float"="true" "warn-stack-size"="64"
    "patchable-function-entry"="2" "zero-call-used-regs"="used" "no-builtins" sanitize_address
    vscale_range(2,2)
"""
USUAL_ATTRIBUTES = ("nounwind", "uwtable", '"frame-pointer"="all"', "sspstrong", "noinline optnone")
CONVENTIONS = "fastcc coldcc fastcc coldcc preserve_mostcc preserve_allcc swiftcc tailcc ghccc"


@dataclass(frozen=True)
class Choices:
    """What only one family of targets has. `flags` are clang's."""

    flags: tuple[str, ...] = ()
    conventions: str = ""
    attributes: str = ""
    interrupts: str = ""


RISCV = Choices(
    conventions="riscv_vector_cc",
    interrupts="machine supervisor rnmi",
)
ARM = Choices(
    flags=("-mbig-endian", "-mfloat-abi=soft", "-ffixed-r9", "-mframe-chain=aapcs", "-frwpi"),
    conventions="arm_aapcscc arm_aapcs_vfpcc arm_apcscc",
    attributes='"sign-return-address"="all" "cmse_nonsecure_entry" "branch-target-enforcement"',
    interrupts="IRQ FIQ SWI ABORT UNDEF",
)
AMDGPU = Choices(
    flags=("-mwavefrontsize64", "-mcode-object-version=5"),
    conventions="amdgpu_kernel amdgpu_kernel amdgpu_kernel amdgpu_kernel amdgpu_gfx amdgpu_cs",
    attributes='"amdgpu-num-vgpr"="32" "amdgpu-num-sgpr"="48" "amdgpu-waves-per-eu"="8,8"'
    ' "amdgpu-flat-work-group-size"="1,64" "amdgpu-agpr-alloc"="0"',
)
CHOICES = {
    "riscv32": replace(
        RISCV,
        flags=(
            "-march=rv32i",
            "-march=rv32ec",
            "-march=rv32imac -mabi=ilp32e",
            "-march=rv32imafc",
            "-march=rv32gc -mabi=ilp32",
            "-march=rv32imc_zcmp",
            "-march=rv32imfc_zcmp",
            "-march=rv32ec_zcmp",
            "-march=rv32ec -msave-restore",
            "-march=rv32imc_zdinx",
            "-msave-restore",
        ),
    ),
    "riscv64": replace(
        RISCV,
        flags=(
            "-march=rv64im",
            "-march=rv64emc",
            "-march=rv64imc_zcmp",
            "-march=rv64gcv_zba",
            "-mabi=lp64",
            "-mabi=lp64f",
            "-msave-restore",
            "--target=riscv64-linux-gnu -fPIC",
        ),
    ),
    "thumb1": ARM,
    "thumb2": ARM,
    "arm": replace(ARM, flags=(*ARM.flags, "--target=armv7a-linux-gnueabihf -fPIC")),
    "systemz": Choices(
        flags=("-march=z10", "-mbackchain", "-msoft-float", "-fPIC"),
        conventions="anyregcc",
        attributes='"packed-stack" "backchain" "fentry-call"="true"',
    ),
    "aarch64": Choices(
        flags=("--target=arm64-apple-macos", "--target=aarch64-linux-android", "-mbig-endian"),
        conventions="aarch64_vector_pcs preserve_nonecc win64cc",
        attributes='"sign-return-address"="all" "sign-return-address"="non-leaf"'
        ' "branch-target-enforcement" "aarch64_pstate_sm_enabled"',
    ),
    "gfx900": AMDGPU,
    "gfx942": AMDGPU,
    "gfx1100": AMDGPU,
}

SIZES = (4, 8, 24, 100, 250, 500, 1000, 2030, 4090, 5000, 33000, 70000)
TYPES = ("i32", "i32", "i32", "i8", "i64", "float", "double")
DECLARATIONS = """
@cell = external dso_local global [16 x i8], align 8
declare dso_local void @use(...)
declare dso_local void @stop() noreturn nounwind
declare i32 @personality(...)
"""
# In each, PTR is the type of a stack pointer, LOCAL a place in the frame and NEW a fresh name.
STATEMENTS = (
    "store volatile i32 1, PTR LOCAL",
    "NEW = load volatile double, PTR LOCAL\nstore volatile double NEW, PTR LOCAL",
    "NEW = load volatile i16, PTR LOCAL\nstore volatile i16 NEW, PTR LOCAL",
    "store volatile PTR LOCAL, ptr @cell",
    "call void @use(PTR LOCAL)",
    "call void @use(PTR LOCAL" + ", i64 1" * 20 + ")",
    "call void @use(PTR byval([BYTES x i8]) align 4 LOCAL)",
    "call void @llvm.memcpy(PTR align 4 LOCAL, PTR align 4 LOCAL, i32 24, i1 true)",
    "NEW.n = load volatile i32, ptr @cell\nVARIABLE\nstore volatile PTR NEW, ptr @cell",
    'call void asm sideeffect "", "=*m,*m"(PTR elementtype(i32) LOCAL, PTR elementtype(i32) LOCAL)',
    "NEW = call PTR @llvm.frameaddress(i32 0)\nstore volatile PTR NEW, ptr @cell",
    "NEW = call ptr @llvm.returnaddress(i32 0)\nstore volatile ptr NEW, ptr @cell",
    (
        "NEW = load volatile i1, ptr @cell\nbr i1 NEW, label NEW.stop, label NEW.on\n"
        "LABEL.stop:\ncall void @stop()\nunreachable\nLABEL.on:"
    ),
    (
        "invoke void @use(PTR LOCAL) to label NEW.on unwind label NEW.pad\nLABEL.pad:\n"
        "NEW = landingpad { ptr, i32 } cleanup\ncall void @use(PTR LOCAL)\nunreachable\nLABEL.on:"
    ),
)


def statement(rng: Random, machine: Machine, objects: list[int], label: str) -> str:
    lines: list[str] = []

    def local(_: re.Match[str]) -> str:
        n, name = rng.randrange(len(objects)), f"%{label}.at{len(lines)}"
        offset = rng.choice((0, rng.randrange(objects[n]) & -8))
        lines.append(f"{name} = getelementptr inbounds i8, PTR %local{n}, i32 {offset}")
        return name

    text = re.sub(
        "LOCAL", local, rng.choice([s for s in STATEMENTS if objects or "LOCAL" not in s])
    )
    words = {
        "VARIABLE": machine.alloca(f"%{label}", f"i8, i32 %{label}.n", rng.choice((4, 8, 64))),
        "BYTES": str(rng.choice((12, 80, 2400))),
        "PTR": machine.pointer,
        "NEW": f"%{label}",
        "LABEL": label,
    }
    return re.sub("|".join(words), lambda word: words[word[0]], "\n".join([*lines, text]))


def function(rng: Random, machine: Machine, convention: str, is_handler: bool) -> str:
    types = [] if is_handler else rng.choices(TYPES, k=rng.choice((0, 1, 3, 6, 24)))
    parameters = [f"{kind} %p{n}" for n, kind in enumerate(types)]
    is_variadic = not is_handler and not convention and rng.random() < 0.2
    objects = rng.choices(SIZES[: rng.choice((4, 9, None))], k=rng.choice((0, 1, 2, 3, 4)))
    aligns = (4, 8, 8, 8, 16, 64, 4096)[: rng.choice((4, 4, None))]
    held = list(enumerate(rng.choices(TYPES, k=rng.choice((0, 0, 2, 6, 14, 40)))))

    lines = [
        machine.alloca(f"%local{n}", f"[{size} x i8]", rng.choice(aligns))
        for n, size in enumerate(objects)
    ]
    if is_variadic:
        lines.append(machine.alloca("%list", "[32 x i8]", 8))
        lines.append(f"call void @llvm.va_start({machine.pointer} %list)")
    if rng.random() < 0.3:
        # An early exit invites shrink-wrapping.
        lines.append("%skip = load volatile i1, ptr @cell\nbr i1 %skip, label %out, label %work")
        lines.append("out:\nret void\nwork:")
    lines += [f"%held{n} = load volatile {kind}, ptr @cell" for n, kind in held]
    lines += [statement(rng, machine, objects, f"s{n}") for n in range(rng.randint(1, 5))]
    values = parameters + [f"{kind} %held{n}" for n, kind in held]
    lines += [f"store volatile {value}, ptr @cell" for value in values]
    if rng.random() < 0.25:
        lines.append(f"tail call {convention} void @next({', '.join(reversed(parameters))})")

    body = "\n".join(lines)
    personality = "personality ptr @personality" * ("landingpad" in body)
    return (
        f"{DECLARATIONS}declare dso_local {convention} void @next({', '.join(reversed(types))})\n"
        f"define {convention} void @f({', '.join(parameters + ['...'] * is_variadic)})"
        f" #0 {personality} {{\n{body}\nret void\n}}"
    )


@functools.cache
def offered(triple: str) -> tuple[list[str], list[str]]:
    """The CPUs and the features in llc's help."""
    text = oracle.run(oracle.tool("llc"), f"-mtriple={triple}", "-mattr=help").stderr
    cpus, features = (
        re.findall(r"^  (\S+) +- ", part, re.MULTILINE)
        for part in text.split("Available features")[:2]
    )
    return cpus, features


def configured(rng: Random, target: str) -> Machine:
    machine = lowering.machine(target, rng.choice(CHOICES[target].flags) * (rng.random() < 0.5))
    cpus, features = offered(machine.triple)
    if rng.random() < 0.25:
        machine = replace(machine, cpu=rng.choice(cpus), features="")
    toggled = [rng.choice("++-") + rng.choice(features) for _ in range(2) if rng.random() < 0.15]
    return replace(machine, features=",".join(filter(None, [machine.features, *toggled])))


def module(rng: Random, target: str) -> str:
    own, machine = CHOICES[target], configured(rng, target)
    attributes = [attribute for attribute in USUAL_ATTRIBUTES if rng.random() < 0.25]
    attributes += rng.sample(ATTRIBUTES.split(), rng.choice((0, 1, 1, 2)))
    for rare in (RARE_ATTRIBUTES, own.attributes):
        if rare and rng.random() < 0.15:
            attributes.append(rng.choice(rare.split()))
    if rng.random() < 0.1:
        attributes.append(f'"tune-cpu"="{rng.choice(offered(machine.triple)[0])}"')
    is_handler = bool(own.interrupts) and rng.random() < 0.15
    if is_handler:
        attributes.append(f'"interrupt"="{rng.choice(own.interrupts.split())}"')
    if machine.stack_space:
        # llc cannot put a stack protector in an address space of its own.
        attributes = [attribute for attribute in attributes if not attribute.startswith("ssp")]
    conventions = f"{CONVENTIONS} {own.conventions}".split()
    convention = rng.choice(conventions) * (rng.random() < 0.25)
    return machine.module(function(rng, machine, convention, is_handler), attributes)
