"""Random programs from llvm-stress, with far stack objects and few registers left to reach them."""

import re
from random import Random

from generators import lowering
from generators.lowering import Machine
from oracles import oracle

SIZES = (40, 250, 1000, 2040, 4090, 9000, 33000, 70000, 540000)
TYPES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "<4 x i32>": 16}
ATTRIBUTES = ("nounwind", "uwtable", "minsize", '"frame-pointer"="all"')
FEW_GPU_REGISTERS = '"amdgpu-num-vgpr"="40" "amdgpu-num-sgpr"="48"'


def holding(name: str, count: int) -> tuple[list[str], list[str]]:
    """The code above and the code below a stretch in which `count` values are live."""
    return (
        [f"{name}.{n} = load volatile i32, ptr %0" for n in range(count)],
        [f"store volatile i32 {name}.{n}, ptr %0" for n in range(count)],
    )


def far_copy(rng: Random, machine: Machine, objects: list[int], name: str) -> list[str]:
    """Move a value from one place in the frame to another, perhaps with every register taken."""
    kind, width = rng.choice(list(TYPES.items()))
    above, below = holding(name, rng.choice((0, 0, 16, 36)))
    for end in ("from", "to"):
        n = rng.randrange(len(objects))
        offset = rng.choice((0, rng.randrange(objects[n] // width) * width))
        above.append(
            f"{name}.{end} = getelementptr inbounds i8, {machine.pointer} %far{n}, i32 {offset}"
        )
    source, target = (f"{machine.pointer} {name}.{end}" for end in ("from", "to"))
    if rng.random() < 0.2:
        return [*above, f"call void @llvm.memcpy({target}, {source}, i32 {width}, i1 true)", *below]
    copy = [f"{name} = load volatile {kind}, {source}", f"store volatile {kind} {name}, {target}"]
    return above + copy + below


def program(rng: Random, machine: Machine) -> str:
    flags = (f"-seed={rng.randrange(1 << 31)}", f"-size={rng.choice((15, 30, 60))}")
    text = oracle.run(oracle.tool("llvm-stress"), *flags).stdout
    header, entry, *body = text[text.index("define ") : text.rindex("}")].splitlines()
    objects = rng.choices(SIZES, k=rng.randint(2, 5))
    above, below = holding("%held", rng.choice((0, 8, 16, 32)))

    lines = [header.replace(" {", " #0 {"), entry]
    for n, size in enumerate(objects):
        lines.append(machine.alloca(f"%far{n}", f"[{size} x i8]", rng.choice((4, 8, 8, 16, 64))))
    lines += above
    for n, line in enumerate(body):
        if line.strip() == "ret void":
            lines += below
        if line.startswith(" ") and rng.random() < 0.15:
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
    attributes += [FEW_GPU_REGISTERS] * (bool(machine.stack_space) and rng.random() < 0.5)
    return machine.module(program(rng, machine), attributes)
