"""Ask a real llc what a MIR file should become."""

import functools
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from oracles import documents

# llc crashes on some inputs, and would spend most of its time on the backtraces.
os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"
CACHE = Path(os.environ.get("CONFORM_CACHE", Path.home() / ".cache/regscope-conform"))


@dataclass(frozen=True)
class Answer:
    """Either the MIR that llc printed or the fatal error that it reported.

    `compiled` is what the compile that printed the input went on to make of it, if that is known.
    """

    mir: str = ""
    fatal: str = ""
    compiled: str = ""


def tool(name: str, release: int = 22) -> str:
    """Find an LLVM program on PATH, or where `install-oracles` puts it."""
    local = CACHE / f"llvm-{release}/bin" / name
    found = shutil.which(f"{name}-{release}") or shutil.which(local)
    if found is None:
        sys.exit(f"{name} {release} is missing: run install-oracles")
    return found


def run(*argv: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        argv, input=stdin, capture_output=True, errors="replace", timeout=120, check=False
    )


@functools.cache
def versions() -> str:
    """Part of every cache's key, since another build of LLVM may give other answers."""
    programs = (tool("llc"), tool("clang"), tool("llc", 10))
    return "".join(run(program, "--version").stdout for program in programs)


def cached(*recipe: object, suffix: str = "json") -> Path:
    """Where to keep what this recipe makes."""
    CACHE.mkdir(parents=True, exist_ok=True)
    key = hashlib.sha256(repr((versions(), recipe)).encode()).hexdigest()
    return CACHE / f"{key[:16]}.{suffix}"


def run_line_flags(mir: str) -> list[str]:
    """The flags of the file's RUN line. A compiler's own dump has none and needs none."""
    line = re.search(r"^# RUN: llc (.*?) %s", mir, re.MULTILINE)
    return shlex.split(line[1]) if line else ["-run-pass=prologepilog"]


def release_of(mir: str) -> int:
    return 10 if "scratchWaveOffsetReg" in mir else 22


def follow_run_line(mir: str, *extra_flags: str) -> subprocess.CompletedProcess[str]:
    llc = tool("llc", release_of(mir))
    flags = dict.fromkeys([*run_line_flags(mir), "-verify-machineinstrs", *extra_flags])
    return run(llc, "-x", "mir", *flags, "-o", "-", stdin=mir)


def ask(mir: str, *extra_flags: str) -> Answer | None:
    """Run the file's RUN line. None: llc cannot read it, crashes, or emits invalid MIR."""
    done = follow_run_line(mir, *extra_flags)
    if done.returncode == 0:
        return Answer(mir=done.stdout)
    fatal = re.search(
        r"^(?:LLVM ERROR|error: .* in function .*\)): (.*)", done.stderr, re.MULTILINE
    )
    if fatal and "machine code error" not in fatal[1]:
        return Answer(fatal=fatal[1])
    return None


def ask_each(head: str, functions: list[str], *extra_flags: str) -> Answer:
    """The results of those functions for which llc has one. One that fails stops the whole run."""

    def results(part: range) -> list[str]:
        text = (f if n in part else documents.stub(f) for n, f in enumerate(functions))
        answer = ask(head + "".join(text), *extra_flags)
        if answer and answer.mir:
            made = documents.split(answer.mir)[1]
            return [made[documents.name_of(functions[n])] for n in part]
        halves = part[: len(part) // 2], part[len(part) // 2 :]
        return [] if len(part) == 1 else results(halves[0]) + results(halves[1])

    bare = follow_run_line(head + "".join(map(documents.stub, functions)), *extra_flags)
    if bare.returncode != 0:
        sys.exit(f"llc refuses the whole file:\n{bare.stderr[:2000]}")
    return Answer(mir="".join(results(range(len(functions)))))
