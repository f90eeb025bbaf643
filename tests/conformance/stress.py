"""Random programs from llvm-stress, with far stack objects and few registers left to reach them."""

import re
from random import Random

import lowering
import oracle
from lowering import Machine

SIZES = (40, 250, 1000, 2040, 4090, 9000, 33000, 70000)
TYPES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "<4 x i32>": 16}
ATTRIBUTES = ("nounwind", "uwtable", "minsize", '"frame-pointer"="all"')


def far_copy(rng: Random, machine: Machine, objects: list[int], name: str) -> list[str]:
    """Move a value from one place in the frame to another."""
    kind, width = rng.choice(list(TYPES.items()))
    lines = []
    for end in ("from", "to"):
        n = rng.randrange(len(objects))
        offset = rng.choice((0, rng.randrange(objects[n] // width) * width))
        lines.append(
            f"{name}.{end} = getelementptr inbounds i8, {machine.pointer} %far{n}, i32 {offset}"
        )
    return [
        *lines,
        f"{name} = load volatile {kind}, {machine.pointer} {name}.from",
        f"store volatile {kind} {name}, {machine.pointer} {name}.to",
    ]


def program(rng: Random, machine: Machine) -> str:
    flags = (f"-seed={rng.randrange(1 << 31)}", f"-size={rng.choice((15, 30, 60))}")
    text = oracle.run(oracle.tool("llvm-stress"), *flags).stdout
    header, entry, *body = text[text.index("define ") : text.rindex("}")].splitlines()
    objects = rng.choices(SIZES, k=rng.randint(2, 4))
    held = range(rng.choice((8, 16, 32, 48)))

    lines = [header.replace(" {", " #0 {"), entry]
    for n, size in enumerate(objects):
        lines.append(machine.alloca(f"%far{n}", f"[{size} x i8]", rng.choice((4, 8, 8, 16, 64))))
    lines += [f"%held{n} = load volatile i32, ptr %0" for n in held]
    for n, line in enumerate(body):
        if line.strip() == "ret void":
            lines += [f"store volatile i32 %held{n}, ptr %0" for n in held]
        if line.startswith(" ") and rng.random() < 0.25:
            lines += far_copy(rng, machine, objects, f"%copy{n}")
        local = re.fullmatch(r"\s*(%\w+) = alloca (.*), align (\d+)", line)
        if local and machine.stack_space:
            lines.append(machine.alloca(f"{local[1]}.own", local[2], int(local[3])))
            lines.append(f"{local[1]} = addrspacecast {machine.pointer} {local[1]}.own to ptr")
        else:
            lines.append(line)
    return "\n".join([*lines, "}"])


def module(rng: Random, target: str) -> str:
    machine = lowering.machine(target)
    attributes = [attribute for attribute in ATTRIBUTES if rng.random() < 0.3]
    return machine.module(program(rng, machine), attributes)
