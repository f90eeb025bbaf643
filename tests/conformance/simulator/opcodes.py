"""What the simulator knows of each target: the opcodes of the pressure suites and their results."""

import re
from collections.abc import Callable
from dataclasses import replace

from simulator.execution import Cpu, Target, UnknownError, halves

Action = Callable[[Cpu], object]
Number = Callable[[Cpu], int]


def each(opcodes: str, action: Action) -> dict[str, Action]:
    return dict.fromkeys(opcodes.split(), action)


def sets(value: Number, spoils: str = "") -> Action:
    def action(c: Cpu) -> None:
        c[0] = value(c)
        if spoils:
            c.spoil(spoils)

    return action


def loads(size: int, address: Number) -> Action:
    return sets(lambda c: c.load(address(c), size))


def stores(size: int, address: Number) -> Action:
    return lambda c: c.store(address(c), size, c[0])


def plus(scale: int = 1, base: int = 1) -> Number:
    return lambda c: c[base] + scale * c[base + 1]


def moves(c: Cpu, regs: list[str], address: int, size: int, *, is_store: bool) -> None:
    for at, reg in enumerate(regs):
        if is_store:
            c.store(address + size * at, size, 0 if reg == "$d0" else c.whole(reg))
        else:
            c.put("$lr" if reg == "$pc" else reg, c.load(address + size * at, size))


def names(prefix: str, *ranges: range, suffix: str = "") -> tuple[str, ...]:
    return tuple(f"${prefix}{n}{suffix}" for numbers in ranges for n in numbers)


def signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


OPAQUE = each(
    "INLINEASM PseudoRET tBX_RET BX_RET Return RET_ReallyLR SI_RETURN S_SETPC_B64_return S_ENDPGM",
    Cpu.observe,
) | each("PseudoCALL tBL BL CallBRASL", Cpu.call)

RISCV = Target(
    "$x2",
    64,
    names("x", range(1, 2), range(8, 10), range(18, 28)),
    OPAQUE
    | each("ADD ADDI", sets(plus()))
    | {
        "SUB": sets(plus(-1)),
        "ADDIW": sets(lambda c: signed(c[1] + c[2], 32)),
        "LUI": sets(lambda c: signed(c[1] << 12, 32)),
        "ANDI": sets(lambda c: c[1] & c.literal(2)),
        "LW": loads(4, plus()),
        "LD": loads(8, plus()),
        "SB": stores(1, plus()),
        "SW": stores(4, plus()),
        "SD": stores(8, plus()),
    },
    zero="$x0",
)


def push_or_pop(c: Cpu) -> None:
    regs = list(c.line.operands[c.line.operands.index("$noreg") + 1 :])
    is_push = "PUSH" in c.line.opcode or "STM" in c.line.opcode
    start = c.whole("$sp") - 4 * len(regs) * is_push
    moves(c, regs, start, 4, is_store=is_push)
    c.put("$sp", start if is_push else start + 4 * len(regs))
    if c.line.opcode.endswith("RET"):
        c.observe()


def split_offset(bits: int, scale: int, at: int) -> Number:
    """ARM keeps some offsets as a magnitude, with a bit above it that means minus."""
    return lambda c: c[1] + scale * (c[at] % (1 << bits)) * (-1 if c[at] >> bits & 1 else 1)


def from_pool(c: Cpu) -> int:
    return c.pool[int(c.line.operands[1].removeprefix("%const."))]


ARM = Target(
    "$sp",
    32,
    (*names("r", range(4, 12)), "$lr"),
    OPAQUE
    | each("tPUSH tPOP tPOP_RET STMDB_UPD LDMIA_RET t2STMDB_UPD t2LDMIA_RET", push_or_pop)
    | each("tMOVr MOVr", sets(lambda c: c[1]))
    | each("tADDhirr ADDri t2ADDri t2ADDri12 t2ADDspImm t2ADDspImm12", sets(plus()))
    | each("SUBri t2SUBri t2SUBri12 t2SUBspImm t2SUBspImm12", sets(plus(-1)))
    | each("tADDspi tADDrSPi", sets(plus(4)))
    | each("tADDi3 tADDi8 tADDrr", sets(plus(base=2), "$cpsr"))
    | each("tSUBi3 tSUBi8", sets(plus(-1, 2), "$cpsr"))
    | each("BFC t2BFC", sets(lambda c: c[1] & c.literal(2)))
    | each("tLDRspi tLDRi", loads(4, plus(4)))
    | each("tSTRspi tSTRi", stores(4, plus(4)))
    | each("tLDRr LDRi12 t2LDRi12 t2LDRi8", loads(4, plus()))
    | each("tSTRr STRi12 t2STRi12 t2STRi8", stores(4, plus()))
    | {
        "tSUBspi": sets(plus(-4)),
        "tADDframe": sets(plus(), "$cpsr"),
        "tLDRpci": sets(from_pool),
        "tLSLri": sets(lambda c: c[2] << c.literal(3), "$cpsr"),
        "tLSRri": sets(lambda c: c[2] >> c.literal(3), "$cpsr"),
        "STRH": stores(2, split_offset(8, 1, 3)),
        "VSTRD": lambda c: c.store(split_offset(8, 4, 2)(c), 8, 0),
        "t2STRDi8": lambda c: moves(c, list(c.line.operands[:2]), c[2] + c[3], 4, is_store=True),
    },
)


def address(*operands: int) -> Number:
    return lambda c: sum(c[at] for at in operands if c.line.operands[at] != "$r0d")


indexed = address(1, 2, 3)


def move_range(c: Cpu) -> None:
    first, last = (int(reg[2:-1]) for reg in c.line.operands[:2])
    regs = list(names("r", range(first, last + 1), suffix="d"))
    moves(c, regs, c[2] + c[3], 8, is_store=c.line.opcode == "STMG")


SYSTEMZ = Target(
    "$r15d",
    64,
    names("r", range(6, 15), suffix="d"),
    OPAQUE
    | each("STMG LMG", move_range)
    | each("AGHI AGFI", sets(plus(), "$cc"))
    | each("LGR LGFI LGHI LLILL LLILF", sets(lambda c: c[1]))
    | each("LA LAY", sets(indexed))
    | each("STD STDY", lambda c: c.store(indexed(c), 8, 0))
    | {
        "LLILH": sets(lambda c: c[1] << 16),
        "LG": loads(8, indexed),
        "STG": stores(8, indexed),
        "MVC": lambda c: c.store(address(0, 1)(c), 8, c.load(address(3, 4)(c), 8)),
        "MVGHI": lambda c: c.store(address(0, 1)(c), 8, c.literal(2)),
    },
    lent=160,
)


def pair_or_single(c: Cpu) -> None:
    """AArch64's scaled loads and stores, with or without an update of the base."""
    opcode = c.line.opcode
    is_pair, updates = opcode[2] == "P", opcode.endswith(("pre", "post"))
    base = updates + 1 + is_pair
    start, offset = c[base], c[base + 1] * (8 if is_pair or opcode.endswith("ui") else 1)
    regs = list(c.line.operands[updates:base])
    moves(c, regs, start + offset * (not opcode.endswith("post")), 8, is_store=opcode[0] == "S")
    if updates:
        c[0] = start + offset


AARCH64 = Target(
    "$sp",
    64,
    (*names("x", range(19, 29)), "$fp", "$lr"),
    OPAQUE
    | each("LDRXui LDURXi LDPXi LDPXpost LDRXpost", pair_or_single)
    | each("STRXui STURXi STPXi STPXpre STRXpre", pair_or_single)
    | {
        "ADDXri": sets(lambda c: c[1] + (c[2] << c.literal(3))),
        "SUBXri": sets(lambda c: c[1] - (c[2] << c.literal(3))),
        # The encoding of a mask that clears low bits ends in the number of its ones, less one.
        "ANDXri": sets(lambda c: c[1] & -1 << 63 - c.literal(2) % 64),
    },
    zero="$xzr",
)


def lanewise(apply: Callable[..., int], *sources: int, carry: bool = False) -> Action:
    def action(c: Cpu) -> None:
        c[0] = [apply(*lane) for lane in zip(*map(c.vector, sources), strict=True)]
        for half in halves(c.line.operands[1]) * carry:
            c.spoil(half)

    return action


def copy(c: Cpu) -> None:
    to, source = (halves(reg) for reg in c.line.operands[:2])
    if len(source) < len(to):
        c[0] = c[1]
        return
    for reg, value in zip(to, [c.get(reg) for reg in source], strict=True):
        c.put(reg, value[0] if "gpr" not in source[0] or source[0].startswith("$s") else value)


def switch_lanes(mask: Callable[[int], int]) -> Action:
    def action(c: Cpu) -> None:
        reg = "$exec" if c.line.opcode.endswith("64") else "$exec_lo"
        c[0] = c.whole(reg)
        c.put(reg, mask(c.whole(reg)))
        c.spoil("$scc")

    return action


def scratch(c: Cpu) -> None:
    opcode = c.line.opcode
    if opcode.startswith("SCRATCH"):
        addresses = [base + c[2] for base in c.vector(1)]
    else:
        wave = 2 + opcode.endswith("OFFEN")
        origin = c.whole("$sgpr34") if len(c.line.operands) > wave + 6 else 0
        # Threads' words are interleaved, so a fraction of the wave's width hits another's.
        base, stray = divmod(c[wave] - origin, c.target.scale)
        own = c.vector(1) if wave == 3 else c.get("0")
        addresses = [base + offset + c[wave + 1] + (stray << 26) for offset in own]
    reg = c.line.operands[0]
    for lane in c.active():
        if "STORE" in opcode:
            c.store(addresses[lane], 4, c.get(reg)[lane], lane)
        else:
            c.put(reg, c.load(addresses[lane], 4, lane), [lane])


def spill(c: Cpu) -> None:
    reg, slot = c.line.operands[:2]
    if c.line.opcode.endswith("SAVE"):
        c.spills[slot] = c.get(reg)
    elif slot in c.spills:
        c[0] = c.spills[slot]
    elif slot not in c.places:
        # Nothing was saved, and the suite's one vector slot has moved to a register.
        c[0] = c.get("$agpr0")
    else:
        lanes = range(c.target.lanes) if "V32" in c.line.opcode else [0] * c.target.lanes
        c[0] = [c.load(c[1], 4, lane) for lane in lanes]


AMDGPU = Target(
    "$sgpr32",
    32,
    ("$sgpr33", "$sgpr34", "$sgpr35", "$sgpr36"),
    OPAQUE
    | each("COPY S_MOV_B64", copy)
    | each("V_MOV_B32_e32 V_ACCVGPR_READ_B32_e64 V_ACCVGPR_WRITE_B32_e64", lanewise(int, 1))
    | each("V_ADD_U32_e32 V_ADD_U32_e64", lanewise(int.__add__, 1, 2))
    | each("V_ADD_CO_U32_e64 V_ADD_I32_e64", lanewise(int.__add__, 2, 3, carry=True))
    | each("S_ADD_I32 S_ADD_U32", sets(plus(), "$scc"))
    | each("S_NOT_B32 S_NOT_B64", sets(lambda c: ~c.whole(c.line.operands[1]), "$scc"))
    | each("S_XOR_SAVEEXEC_B32 S_XOR_SAVEEXEC_B64", switch_lanes(int.__invert__))
    | each("S_OR_SAVEEXEC_B32 S_OR_SAVEEXEC_B64", switch_lanes(lambda _: -1))
    | each("V_READLANE_B32_vi SI_RESTORE_S32_FROM_VGPR", sets(lambda c: c.vector(1)[c.literal(2)]))
    | each(
        "V_WRITELANE_B32_vi SI_SPILL_S32_TO_VGPR",
        lambda c: c.put(c.line.operands[0], c[1], [c.literal(2)]),
    )
    | each("SI_SPILL_V32_SAVE SI_SPILL_V32_RESTORE SI_SPILL_S32_SAVE SI_SPILL_S32_RESTORE", spill)
    | each("BUFFER_LOAD_DWORD_OFFEN BUFFER_LOAD_DWORD_OFFSET SCRATCH_LOAD_DWORD", scratch)
    | each("BUFFER_STORE_DWORD_OFFEN BUFFER_STORE_DWORD_OFFSET SCRATCH_STORE_DWORD", scratch)
    | each("SCRATCH_LOAD_DWORD_SADDR SCRATCH_STORE_DWORD_SADDR", scratch)
    | {
        "S_MOV_B32": sets(lambda c: c[1]),
        "S_SUB_U32": sets(plus(-1), "$scc"),
        "S_ADDC_U32": sets(lambda c: c[1] + c[2] + c.whole("$scc"), "$scc"),
        "S_AND_B32": sets(lambda c: c[1] & c.literal(2), "$scc"),
        "S_LSHL_B32": sets(lambda c: c[1] << c.literal(2), "$scc"),
        "S_LSHR_B32": sets(lambda c: c[1] >> c.literal(2), "$scc"),
        "S_BITCMP1_B32": lambda c: c.put("$scc", c[0] >> c.literal(1) & 1),
        "S_BITSET0_B32": sets(lambda c: c[2] & ~(1 << c.literal(1))),
        "V_READFIRSTLANE_B32": lanewise(int, 1),
        "V_OR_B32_e32": lanewise(int.__or__, 1, 2),
        "V_LSHRREV_B32_e64": lambda c: lanewise(lambda value: value >> c.literal(1), 2)(c),
        "V_MAD_U32_U24_e64": lanewise(lambda a, b, addend: a * b + addend, 1, 2, 3),
    },
    lanes=64,
    scale=64,
    grows_up=True,
)

# By a pattern in the RUN line. The first match counts.
TARGETS = {
    "riscv32": replace(RISCV, bits=32),
    "riscv64": RISCV,
    "thumb|armv7": ARM,
    "s390x": SYSTEMZ,
    "aarch64": AARCH64,
    "gfx1100": replace(AMDGPU, lanes=32, scale=1),
    "gfx1030": replace(AMDGPU, lanes=32, scale=32),
    "gfx942": replace(AMDGPU, scale=1),
    "amdgcn": AMDGPU,
}


def target_of(mir: str) -> Target:
    for pattern, target in TARGETS.items():
        if re.match(rf"# RUN:.*({pattern})", mir):
            return target
    raise UnknownError("target")
