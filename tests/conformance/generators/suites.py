"""Every suite by name, and its cases with llc's answers."""

import argparse
import dataclasses
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from generators import amdgcn, arm, audit, captured, compiled, lowering, pressure, stress, sweep
from oracles import documents, oracle
from oracles.oracle import Answer

HERE = Path(__file__).resolve().parent
GENERATORS = {"pressure": pressure.GENERATORS, "amdgcn": amdgcn.GENERATORS, "arm": arm.GENERATORS}
FROM_IR = {"stress": stress.module, "sweep": sweep.module}
SUITES = [f"{kind}/{name}" for kind, names in GENERATORS.items() for name in names]
SUITES += [
    f"{kind}/{name}"
    for kind in ("compiled", "captured", "audit", *FROM_IR)
    for name in compiled.TARGETS
]
LOWERING = [HERE / "lowering.py", HERE / "compiled.py"]
ALSO_READS = {
    "stress": LOWERING,
    "sweep": LOWERING,
    "audit": [*LOWERING, HERE / "sweep.py", *audit.LISTS],
    "captured": [HERE / "compiled.py", *captured.SOURCES],
}
Case = tuple[str, Answer]


def generated(kind: str, name: str, seed: int) -> Iterator[Case]:
    for n in itertools.count():
        mir = GENERATORS[kind][name](Random(f"{name}/{seed}/{n}"))
        if answer := oracle.ask(mir):
            yield mir, answer


def make(suite: str, args: argparse.Namespace) -> Iterator[Case]:
    kind, name = suite.split("/")
    if kind == "captured":
        return captured.cases(name, args.source)
    if kind == "audit":
        return audit.cases(name, args.seed, args.count)
    if kind in GENERATORS:
        cases = generated(kind, name, args.seed)
    elif kind in FROM_IR:
        cases = lowering.cases(FROM_IR[kind], name, args.seed)
    else:
        cases = compiled.cases(name, Random(args.seed), args.source)
    return itertools.islice(cases, args.count)


def load(suite: str, args: argparse.Namespace) -> list[Case]:
    """A suite's inputs and llc's answers, cached for as long as the recipe stays the same."""
    kind = suite.split("/")[0]
    scripts = [HERE / f"{kind}.py", Path(oracle.__file__), Path(documents.__file__)]
    recipe = [path.read_text() for path in scripts + ALSO_READS.get(kind, []) + args.source]
    cache = oracle.cached(suite, args.seed, args.count, args.source, recipe)
    if not cache.exists():
        rows = [(mir, *dataclasses.astuple(answer)) for mir, answer in make(suite, args)]
        if not rows:
            sys.exit(f"{suite} has no cases: run install-oracles")
        cache.write_text(json.dumps(rows))
    return [(mir, Answer(*answer)) for mir, *answer in json.loads(cache.read_text())]


def load_files(paths: list[Path]) -> list[Case]:
    cases = []
    for path in paths:
        answer = oracle.ask(path.read_text())
        if answer is None:
            sys.exit(f"llc has no valid answer for {path}")
        cases.append((path.read_text(), answer))
    return cases
