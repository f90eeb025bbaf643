"""Take generated IR up to frame finalisation."""

import functools
import itertools
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from random import Random

from generators import compiled
from oracles import oracle
from oracles.oracle import Answer

MOST_REJECTED_IN_A_ROW = 50


@dataclass(frozen=True)
class Machine:
    """What clang tells llc about a target."""

    preamble: str
    triple: str
    cpu: str
    features: str
    stack_space: str

    @property
    def pointer(self) -> str:
        """The type of a pointer into the stack."""
        return f"ptr {self.stack_space}".strip()

    def alloca(self, name: str, what: str, align: int) -> str:
        return f"{name} = alloca {what}, align {align}, {self.stack_space}".rstrip(", ")

    def module(self, code: str, attributes: list[str]) -> str:
        """`code` with the attribute group #0."""
        target = f'"target-cpu"="{self.cpu}" "target-features"="{self.features}"'
        return f"{self.preamble}\n{code}\nattributes #0 = {{ {' '.join(attributes)} {target} }}\n"


@functools.cache
def machine(target: str, more_flags: str = "") -> Machine:
    flags = f"{compiled.TARGETS[target]} {more_flags} -x c -S -emit-llvm -o - -".split()
    built = oracle.run(oracle.tool("clang"), *flags, stdin="void f(void) {}")
    if built.returncode != 0:
        sys.exit(f"clang rejects {' '.join(flags)}:\n{built.stderr}")

    def first(pattern: str) -> str:
        found = re.search(pattern, built.stdout)
        return found[1] if found else ""

    space = first(r"datalayout = .*-A(\d+)")
    return Machine(
        preamble="".join(re.findall(r"^(?:target |!).*\n", built.stdout, re.MULTILINE)),
        triple=first(r'triple = "(.*)"'),
        cpu=first(r'"target-cpu"="(.*?)"'),
        features=first(r'"target-features"="(.*?)"'),
        stack_space=space and f"addrspace({space})",
    )


def case(module: str) -> tuple[str, Answer] | None:
    """The MIR and llc's answer. None: llc rejects the IR, or has no answer for its own MIR."""
    try:
        before = oracle.run(oracle.tool("llc"), "-stop-before=prologepilog", stdin=module)
        # AMDGPU drops a function whose features do not suit its processor.
        is_lowered = before.returncode == 0 and "\nbody:" in before.stdout
        answer = oracle.ask(before.stdout) if is_lowered else None
    except subprocess.TimeoutExpired:
        return None
    return (before.stdout, answer) if answer else None


def cases(
    module: Callable[[Random, str], str], target: str, seed: int
) -> Iterator[tuple[str, Answer]]:
    rngs = (Random(f"{target}/{seed}/{n}") for n in itertools.count())
    while True:
        tries = (
            case(module(rng, target)) for rng in itertools.islice(rngs, MOST_REJECTED_IN_A_ROW)
        )
        yield next(filter(None, tries), None) or sys.exit(f"llc rejects the IR made for {target}")
