"""Run a pressure function on concrete numbers, as a second opinion on the checker.

The input and the output run apart, and nothing pairs their instructions. Each run lists what the
outside can see: what inline assembly and calls read, the accesses to the input's objects, and
whether the calling convention holds. The output is right if its list is the input's.
"""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

FLAG_WORDS = r"\b(?:killed|dead|renamable|frame-setup|frame-destroy) "


class UnknownError(Exception):
    """The function has something that the simulator cannot run."""


@dataclass(frozen=True)
class Line:
    """One instruction. `operands` are the explicit ones, the results first."""

    number: int
    opcode: str
    operands: tuple[str, ...]
    reads: tuple[str, ...]
    writes: tuple[str, ...]


@dataclass(frozen=True)
class Target:
    """A calling convention, and what each opcode does."""

    sp: str
    bits: int
    preserved: tuple[str, ...]
    actions: dict[str, Callable[["Cpu"], object]]
    lent: int = 0
    lanes: int = 1
    scale: int = 1
    grows_up: bool = False
    zero: str = ""


@lru_cache(maxsize=8)
def lines(mir: str) -> list[Line]:
    found = []
    start = mir[: mir.index("\nbody:")].count("\n") + 2
    for number, raw in enumerate(mir.splitlines()[start:], start):
        text = re.sub(FLAG_WORDS + r"| /\*.*?\*/| :: .*", "", raw.strip())
        if not text or re.match(r"bb\.|liveins|successors|\.\.\.|CFI_|ADJCALLSTACK|;", text):
            continue
        results, _, rest = text.rpartition(" = ")
        opcode, _, tail = rest.partition(" ")
        words = [word for word in f"{results}, {tail}".split(", ") if word]
        explicit = (word.split()[-1] for word in words if not word.startswith("implicit"))
        reads = re.findall(r"implicit (\$\w+)", tail)
        writes = re.findall(r"implicit-def (\$\w+)", tail)
        found.append(Line(number, opcode, tuple(explicit), tuple(reads), tuple(writes)))
    return found


@lru_cache(maxsize=8)
def objects(mir: str) -> list[dict[str, str]]:
    table = re.search(r"^stack:(.*?)^\w", mir, re.MULTILINE | re.DOTALL)
    entries = re.findall(r"\{(.*?)\}", table[1] if table else "", re.DOTALL)
    return [dict(re.findall(r"([\w-]+): +([^,\s]+)", entry)) for entry in entries]


@cache
def halves(reg: str) -> list[str]:
    if reg in ("$vcc", "$exec"):
        return [f"{reg}_lo", f"{reg}_hi"]
    return [f"${part}" for part in re.findall(r"[sva]gpr\d+", reg)] or [reg]


def scramble(*numbers: int) -> int:
    """Unlike that of strings, the hash of numbers is the same in every process."""
    return hash(numbers) >> 16


@cache
def set_bits(mask: int, width: int) -> list[int]:
    return [lane for lane in range(width) if mask >> lane & 1]


def is_vector(reg: str) -> bool:
    return reg.startswith(("$vgpr", "$agpr"))


@dataclass
class Cpu:
    """One run. A register's value is a list, with the same number in each lane if it is scalar."""

    target: Target
    salt: int
    places: dict[str, range]
    watched: list[range]
    pool: list[int]
    frame: range
    line: Line = field(init=False)
    registers: dict[str, list[int]] = field(default_factory=dict)
    memory: dict[tuple[int, int], int] = field(default_factory=dict)
    spills: dict[str, list[int]] = field(default_factory=dict)
    seen: list[object] = field(default_factory=list)
    # For choosing mutants: the lines and operands of offsets, all stores, and the pass's own accesses.
    offsets: list[tuple[int, int]] = field(default_factory=list)
    stores: dict[int, int] = field(default_factory=dict)
    saves: dict[int, int] = field(default_factory=dict)
    restores: dict[int, int] = field(default_factory=dict)

    def noise(self, *name: object) -> int:
        return zlib.crc32(repr((self.salt, name)).encode()) ** 2 % (1 << self.target.bits)

    def fresh(self, reg: str, when: object) -> list[int]:
        if reg == "$scc":
            return [self.noise(reg, when) >> 9 & 1] * self.target.lanes
        first = self.noise(reg, when)
        if not is_vector(reg):
            return [first] * self.target.lanes
        return [scramble(first, lane) % (1 << 32) for lane in range(self.target.lanes)]

    def active(self) -> list[int]:
        return set_bits(self.whole("$exec") if self.target.lanes > 1 else 1, self.target.lanes)

    def get(self, name: str) -> list[int]:
        if name in self.places:
            return [self.places[name].start] * self.target.lanes
        if name in ("$noreg", self.target.zero) or not name.startswith("$"):
            return [0 if name.startswith("$") else int(name)] * self.target.lanes
        if name not in self.registers:
            self.registers[name] = self.fresh(name, "entry")
        return self.registers[name]

    def whole(self, name: str) -> int:
        return sum(self.get(half)[0] << 32 * at for at, half in enumerate(halves(name)))

    def put(self, reg: str, value: int | list[int], lanes: list[int] | None = None) -> None:
        """Write a register: a vector in its active lanes, a scalar tuple from one number."""
        limit = 1 << self.target.bits
        if not is_vector(reg):
            number = value if isinstance(value, int) else value[min(self.active(), default=0)]
            for at, half in enumerate(halves(reg)):
                self.registers[half] = [(number >> 32 * at) % limit] * self.target.lanes
            return
        self.registers[reg] = list(self.get(reg))
        for lane in self.active() if lanes is None else lanes:
            self.registers[reg][lane] = (value if isinstance(value, int) else value[lane]) % limit

    def vector(self, at: int) -> list[int]:
        """An operand that takes part in an address."""
        if re.fullmatch(r"-?\d+", self.line.operands[at]):
            self.offsets.append((self.line.number, at))
        return self.get(self.line.operands[at])

    def literal(self, at: int) -> int:
        """An immediate that is not an offset."""
        return int(self.line.operands[at])

    def __getitem__(self, at: int) -> int:
        return self.vector(at)[0]

    def __setitem__(self, at: int, value: int | list[int]) -> None:
        self.put(self.line.operands[at], value)

    def spoil(self, reg: str) -> None:
        self.put(reg, self.fresh(reg, self.line.number))

    def access(self, address: int, what: object, log: dict[int, int]) -> int:
        address %= 1 << self.target.bits
        if any(address in place for place in self.watched):
            self.seen += [(address, what)] * bool(what)
        elif not any(address in place for place in self.places.values()):
            log[self.line.number] = address
        return address

    def load(self, address: int, size: int, lane: int = 0) -> int:
        # AMDGPU's inputs load from spill slots only, so a load shows in its result or not at all.
        address = self.access(address, ("load", size) * (self.target.lanes == 1), self.restores)
        keys = [(lane, address + at) for at in range(size)]
        return int.from_bytes(
            bytes(self.memory.get(k, scramble(self.salt, *k) & 255) for k in keys), "little"
        )

    def store(self, address: int, size: int, value: int, lane: int = 0) -> None:
        value %= 1 << 8 * size
        is_probe = value == 0 and not self.seen
        address = self.access(address, ("store", size, value) * (not is_probe), self.saves)
        self.stores[self.line.number] = address
        is_call_probe = (
            value == 0 and not self.target.grows_up and address == self.whole(self.target.sp)
        )
        if address not in self.frame and not is_call_probe:
            self.seen.append("a store outside the frame")
        self.memory.update(((lane, address + at), value >> 8 * at & 255) for at in range(size))

    def observe(self) -> None:
        """What inline assembly does: it reads and writes its implicit operands."""
        for reg in (half for whole in self.line.reads for half in halves(whole)):
            if reg != self.target.sp:
                value = self.get(reg)
                self.seen.append((reg, [value[lane] for lane in self.active()]))
        self.seen.append(self.active())
        for reg in (half for whole in self.line.writes for half in halves(whole)):
            if reg != self.target.sp:
                self.put(reg, self.fresh(reg, len(self.seen)))

    def call(self) -> None:
        self.observe()
        sp = self.whole(self.target.sp) + self.target.lent
        self.memory = {key: byte for key, byte in self.memory.items() if key[1] >= sp}
        self.salt += 1
        kept = (self.target.sp, *self.target.preserved)
        self.registers = {reg: self.get(reg) for reg in kept}
        if any(place.start < sp for place in self.watched):
            self.seen.append("the callee overwrites an object")


def run(target: Target, mir: str, before: str, after: str, trial: int) -> Cpu:
    """Run `mir`, which is `before` or `after`, with the objects where `after` puts them."""
    if "shadowcallstack" in before:
        raise UnknownError("a second stack")
    if "scalable-vector" in before:
        raise UnknownError("a scalable object")
    size = int(re.findall(r"stackSize: +(\d+)", after)[0])
    # The stack starts where realigning it changes nothing, so that the offsets are the addresses.
    end = 1 << 24 if target.grows_up else 1 << 30
    entry = end if target.grows_up else end + size
    known = {entry["id"] for entry in objects(before)}
    places, watched = {}, []
    for item in objects(after):
        if item["id"] in known and "size" in item:
            start = entry + target.lent + int(item["offset"])
            places[f"%stack.{item['id']}"] = range(start, start + int(item["size"]))
            # A spill pseudo promises a value and no particular access.
            if target.lanes == 1 or item["type"] != "spill-slot":
                watched.append(places[f"%stack.{item['id']}"])
    pool = [int(word) for word in re.findall(r"value: +i32 (-?\d+)", mir)]
    frame = range(end, end + size + target.lent)
    cpu = Cpu(target, trial << 16, places, watched, pool, frame)
    origin = 1 << 20 if "scratchWaveOffsetReg" in before else 0
    if target.lanes > 1:
        cpu.put("$exec", (-1, 0x5A5A5A5A_F0F0F0F1, 0x0F0F0F0F_A5A5A5A4)[trial % 3])
        cpu.put("$sgpr34", origin or cpu.noise("base"))
    cpu.put(target.sp, entry * target.scale + origin if mir is after or target.grows_up else 0)
    owed = {reg: cpu.get(reg) for reg in (target.sp, *target.preserved)}
    for cpu.line in lines(mir):
        if cpu.line.opcode not in target.actions:
            raise UnknownError(cpu.line.opcode)
        try:
            target.actions[cpu.line.opcode](cpu)
        except (IndexError, ValueError) as error:
            raise UnknownError(f"this form of {cpu.line.opcode}") from error
    returned = {half for reg in lines(before)[-1].reads for half in halves(reg)}
    lost = [reg for reg, value in owed.items() if reg not in returned and cpu.get(reg) != value]
    if mir is after and "prologepilog" in before:
        cpu.seen += [f"{reg} is not preserved" for reg in lost]
    return cpu
