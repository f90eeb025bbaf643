"""Whole C and C++ files, captured by clang itself as docs/input.md says."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from generators import compiled
from oracles import documents, oracle
from oracles.oracle import Answer

SOURCES = [Path(__file__).resolve().parents[1] / name for name in ("sample.c", "sample.cpp")]
# AMDGPU has no Linux triple, and no exceptions.
GPU = "--target=amdgcn-amd-amdhsa -nogpulib -fno-exceptions -fno-rtti -mcpu="
TARGETS = {
    "riscv32": "--target=riscv32-linux-gnu",
    "riscv64": "--target=riscv64-linux-gnu",
    "thumb1": "--target=armv5te-linux-gnueabi -mthumb",
    "thumb2": "--target=armv7a-linux-gnueabihf -mthumb",
    "arm": "--target=armv7a-linux-gnueabihf",
    "systemz": "--target=s390x-linux-gnu",
    "aarch64": "--target=aarch64-linux-gnu",
    "gfx900": GPU + "gfx900",
    "gfx942": GPU + "gfx942",
    "gfx1100": GPU + "gfx1100",
}
LEVELS = ("-O0 -g", "-O2 -g")


def capture(target: str, source: Path, level: str, side: str) -> str:
    # Hosted C++ needs Debian's cross headers, which clang finds by itself.
    headers = compiled.FREESTANDING if source.suffix == ".c" else "-w"
    stop = f"-S -mllvm -stop-{side}=prologepilog -o -"
    flags = f"{TARGETS[target]} {headers} {level} {stop}".split()
    built = oracle.run(oracle.tool("clang"), *flags, str(source))
    if built.returncode != 0:
        sys.exit(f"{source} does not compile for {target}:\n{built.stderr[:2000]}")
    return built.stdout


def cases(target: str, sources: list[Path]) -> Iterator[tuple[str, Answer]]:
    """Each file at each level, with what llc makes of it and what the compile went on to make."""
    for source in sources or SOURCES:
        for level in LEVELS:
            before = capture(target, source, level, "before")
            head, functions = documents.split(before)
            readable = [documents.with_call_sites_by_position(f) for f in functions.values()]
            answer = oracle.ask_each(head, readable, "-emit-call-site-info")
            yield before, replace(answer, compiled=capture(target, source, level, "after"))
