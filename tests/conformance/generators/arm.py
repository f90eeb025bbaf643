"""Seeded ARM and Thumb functions that vary the processor, the attributes and the kind of access."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from generators.pressure import document, names, opaque


@dataclass(frozen=True)
class InstructionSet:
    """In an access, {r} is a live register, {a} an object, {p} a predicate and {n} 0 to 3."""

    machines: tuple[str, ...]
    features: tuple[str, ...]
    registers: tuple[str, ...]
    accesses: tuple[str, ...]
    call: str
    ret: str
    jump: str


ALWAYS = "14, $noreg"
CORE = (*names("r", range(13)), "$lr")
VFP = (
    "VSTRD undef $d0, {a}, {n}, {p}",
    "VSTRS undef $s0, {a}, 257, {p}",
    "VSTRH undef $s0, {a}, {n}, {p}",
    "$d17 = VLDRD {a}, 0, {p}",
    "VSTMQIA undef $q1, {a}, {p}",
    "$q8 = VLD1q64 {a}, 16, {p}",
)
ARM = InstructionSet(
    machines=(
        "armv4t-none-eabi",
        "armv5te-linux-gnueabi",
        "armv6-none-eabihf -mcpu=arm1176jzf-s",
        "armv7-linux-gnueabihf -mcpu=cortex-a9",
        "armv7-linux-android21",
        "armebv7r-none-eabi",
        "armv8a-none-eabi",
        "arm",
        "thumbv7-none-eabi -mattr=-thumb-mode",
    ),
    features=("+reserve-r9", "+aapcs-frame-chain", "+neon", "+v6t2", "+soft-float"),
    registers=CORE,
    accesses=(
        "STRi12 {r}, {a}, {n}, {p}",
        "STRBi12 {r}, {a}, -{n}, {p}",
        "STRH {r}, {a}, $noreg, 258, {p}",
        "STRD undef $r0, undef $r1, {a}, $noreg, {n}, {p}",
        "{r} = LDRSB {a}, $noreg, {n}, {p}",
        "{r} = LDRi12 {a}, 4000, {p}",
        "{r} = ADDri {a}, {n}, {p}, $noreg",
        "{r} = ADDri {a}, 0, {p}, def $cpsr",
        "STOREDUAL undef $r0_r1, {a}, $noreg, {n}",
        "STMIA {a}, {p}, {r}",
        "PLDi12 {a}, {n}",
        *VFP,
    ),
    call="BL &callee",
    ret=f"BX_RET {ALWAYS}",
    jump="B %bb.2",
)
THUMB2 = InstructionSet(
    machines=(
        "thumbv7m-none-eabi",
        "thumbv7em-none-eabihf -mcpu=cortex-m7",
        "thumbv8.1m.main-none-eabi -mattr=+mve",
        "thumbv7-linux-gnueabihf",
        "thumbv6t2-none-eabi",
        "thumb-none-eabi -mcpu=cortex-a53",
        "armv7a-none-eabi -mattr=+thumb-mode",
        "armv7m-none-eabi",
    ),
    features=("+reserve-r9", "+aapcs-frame-chain", "+execute-only", "+no-movt"),
    registers=CORE,
    accesses=(
        "t2STRi12 {r}, {a}, {n}, {p}",
        "t2STRHi8 {r}, {a}, -2, {p}",
        "t2STRDi8 {r}, {r}, {a}, 8, {p}",
        "{r} = t2LDRSBi12 {a}, 4000, {p}",
        "{r} = t2LDREX {a}, {n}, {p}",
        "{r} = t2ADDri {a}, {n}, {p}, $noreg",
        "{r} = t2ADDri {a}, 0, {p}, def $cpsr",
        "{r} = t2ADDri12 {a}, {n}, {p}",
        "t2PLDi12 {a}, {n}, {p}",
        "MVE_VSTRWU32 undef $q0, {a}, 4, 0, $noreg, $noreg",
        "MVE_VSTRB32 undef $q0, {a}, {n}, 0, $noreg, $noreg",
        "MQQPRStore undef $q0_q1, {a}",
        *VFP,
    ),
    call=f"tBL {ALWAYS}, &callee",
    ret=f"tBX_RET {ALWAYS}",
    jump=f"t2B %bb.2, {ALWAYS}",
)
THUMB1 = InstructionSet(
    machines=(
        "thumbv4t-none-eabi",
        "thumbv5te-none-eabi",
        "thumbv6-linux-gnueabi",
        "thumbv6m-none-eabi",
        "thumbv6m-none-eabi -mattr=+execute-only",
        "thumbv8m.base-none-eabi",
        "thumbv8m.base-none-eabi -mattr=+execute-only",
        "thumbv7m-none-eabi -mcpu=cortex-m0",
    ),
    features=("+reserve-r9", "+no-movt", "+strict-align"),
    registers=names("r", range(8)),
    accesses=(
        f"tSTRspi {{r}}, {{a}}, {{n}}, {ALWAYS}",
        f"tSTRspi {{r}}, {{a}}, 255, {ALWAYS}",
        f"{{r}} = tLDRspi {{a}}, {{n}}, {ALWAYS}",
        "{r} = tADDframe {a}, 0, implicit-def $cpsr",
    ),
    call=THUMB2.call,
    ret=THUMB2.ret,
    jump=f"tB %bb.2, {ALWAYS}",
)
ATTRIBUTES = (
    "minsize",
    "minsize",
    "nounwind",
    "uwtable",
    "noreturn nounwind",
    '"stackrealign"',
    "alignstack(8)",
)
FRAME_POINTERS = ("none", "none", "none", "all", "non-leaf", "reserved", "non-leaf-no-reserve")
SIZES = (4, 4, 8, 12, 100, 200, 236, 500, 990, 1024, 4060, 4096, 70000, 1 << 20)
SP = "implicit-def $sp, implicit $sp"


def frame(rng: Random, call_frame: int | None, *, wrapped: bool) -> str:
    """Three objects, an argument on the stack, and what earlier passes found out."""
    largest = rng.randint(3, len(SIZES))
    objects = [
        f"size: {rng.choice(SIZES[:largest])}, alignment: {align}"
        for align in (4, rng.choice((4, 4, 4, 8, 8, 32, 512)), 4)
    ]
    info = [f"localFrameSize: {rng.choice((0, 128))}"]
    if call_frame is not None:
        info += ["adjustsStack: true", "hasCalls: true", f"maxCallFrameSize: {call_frame}"]
        objects += ["type: variable-sized, alignment: 1"] * (rng.random() < 0.3)
    if wrapped:
        info += ["savePoint: [{ point: '%bb.1' }]", "restorePoint: [{ point: '%bb.1' }]"]
    info += [f"{key}: true" for key in ("isFrameAddressTaken", "hasTailCall") if rng.random() < 0.1]
    offset = rng.choice((0, 0, 4, 120, 248, 2000, -8))
    return (
        "frameInfo:\n"
        + "".join(f"  {line}\n" for line in info)
        + f"fixedStack:\n  - {{ id: 0, offset: {offset}, size: 4, alignment: 4 }}\nstack:\n"
        + "".join(f"  - {{ id: {n}, {entry} }}\n" for n, entry in enumerate(objects))
    )


def configuration(rng: Random, isa: InstructionSet) -> tuple[str, str]:
    """The flags of llc and the attributes of the function."""
    machine, policy = rng.choice(isa.machines), rng.choice(FRAME_POINTERS)
    attributes = [f'"frame-pointer"="{policy}"', *rng.sample(ATTRIBUTES, rng.choice((0, 1, 1, 2)))]
    # Outside the M profile, regscope declines a handler whose push is split.
    has_one_push = isa is ARM or (isa is THUMB2 and policy == "none")
    if rng.random() < 0.15 and (has_one_push or "m-none" in machine):
        attributes.append(rng.choice(('"interrupt"="IRQ"', '"interrupt"="FIQ"')))
    flags = f"-mtriple={machine} -run-pass=prologepilog"
    return flags + f" -mattr={rng.choice(isa.features)}" * (rng.random() < 0.3), " ".join(
        attributes
    )


def reserved(description: str) -> tuple[str, ...]:
    """The registers that the body must leave alone, given the rest of the file."""
    needs_pointers = (
        r"variable|align(stack|ment: (32|512))|realign|Taken|Size: \d+00|=.(all|non-|res)"
    )
    pointers = ("$r6", "$r7", "$r11") if re.search(needs_pointers, description) else ()
    return pointers + ("$r9",) * ("reserve-r9" in description)


def varied(rng: Random, isa: InstructionSet) -> str:
    """One block of stack accesses, between an entry and an exit that may lie outside the frame."""
    flags, attributes = configuration(rng, isa)
    call_frame, wrapped = rng.choice((None, None, None, 0, 12, 600, 2400)), rng.random() < 0.2
    arguments = ", ".join(f"{{ reg: '$r{n}' }}" for n in range(rng.randrange(5)))
    sections = f"liveins: [{arguments}]\n" + frame(rng, call_frame, wrapped=wrapped)
    taken = reserved(flags + attributes + sections)
    usable = [reg for reg in isa.registers if reg not in taken]
    live = rng.sample(usable, min(len(usable), rng.choice((1, 2, 4, 7, 14, 14))))
    extra = names("r", range(8, 12)) if isa is THUMB1 else names("d", range(8, 16))
    clobbered = [
        reg for reg in rng.sample(extra, rng.choice((0, 0, 0, 1, 2, 4))) if reg not in taken
    ]
    kinds = rng.sample(isa.accesses, rng.randint(1, 3))

    def access() -> str:
        return rng.choice(kinds).format(
            r=rng.choice(live),
            a=rng.choice(("%stack.0", "%stack.1", "%stack.2", "%fixed-stack.0")),
            n=rng.randrange(4),
            p="1, $cpsr" if rng.random() < 0.03 else ALWAYS,
        )

    fill = opaque("implicit-def", [*live, *clobbered, "$cpsr"])
    code = [fill, *(access() for _ in range(rng.randint(1, 4)))]
    if call_frame is not None:
        code += [f"ADJCALLSTACKDOWN {call_frame}, 0, {ALWAYS}, {SP}", access()]
        code += [opaque("implicit", live), f"{isa.call}, csr_aapcs, implicit-def $lr, {SP}"]
        code += [f"ADJCALLSTACKUP {call_frame}, -1, {ALWAYS}, {SP}", fill, access()]
    results = names("r", range(rng.choice((0, 1, 2, 4))))
    code += [opaque("implicit", [*live, "$cpsr"]), opaque("implicit-def", results)]
    leave = rng.choice((isa.ret, isa.ret, isa.ret, "TCRETURNdi &callee, 0, implicit $sp"))
    leave += "".join(f", implicit {reg}" for reg in results)
    if "noreturn" in attributes:
        leave = opaque("implicit", results)
    body = ["bb.0:", *code, leave]
    if wrapped:
        onward = [isa.jump] * rng.randrange(2)
        body = ["bb.0:", "bb.1:", *code, *onward, "bb.2:", "liveins: " + ", ".join(results), leave]
    return document(flags, sections, body, f"define void @f() {attributes} {{ ret void }}")


GENERATORS: dict[str, Callable[[Random], str]] = {
    "a32": lambda rng: varied(rng, ARM),
    "thumb1": lambda rng: varied(rng, THUMB1),
    "thumb2": lambda rng: varied(rng, THUMB2),
}
