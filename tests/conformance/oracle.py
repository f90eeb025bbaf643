"""Ask a real llc what a MIR file should become."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("CONFORM_CACHE", Path.home() / ".cache/regscope-conform"))


@dataclass(frozen=True)
class Answer:
    """Either the MIR that llc printed or the fatal error that it reported."""

    mir: str = ""
    fatal: str = ""


def tool(name: str, release: int = 22) -> str:
    """Find an LLVM program on PATH, or where `install-oracles` puts it."""
    local = CACHE / f"llvm-{release}/bin" / name
    found = shutil.which(f"{name}-{release}") or shutil.which(local)
    if found is None:
        sys.exit(f"{name} {release} is missing: run install-oracles")
    return found


def run(*argv: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        argv, input=stdin, capture_output=True, text=True, timeout=120, check=False
    )


def run_line_flags(mir: str) -> list[str]:
    """The flags of the file's RUN line. A compiler's own dump has none and needs none."""
    line = re.search(r"^# RUN: llc (.*?) %s", mir, re.MULTILINE)
    return shlex.split(line[1]) if line else ["-run-pass=prologepilog"]


def release_of(mir: str) -> int:
    return 10 if "scratchWaveOffsetReg" in mir else 22


def ask(mir: str, *extra_flags: str) -> Answer | None:
    """Run the file's RUN line. None: llc cannot read it, crashes, or emits invalid MIR."""
    llc = tool("llc", release_of(mir))
    flags = dict.fromkeys([*run_line_flags(mir), "-verify-machineinstrs", *extra_flags])
    done = run(llc, "-x", "mir", *flags, "-o", "-", stdin=mir)
    if done.returncode == 0:
        return Answer(mir=done.stdout)
    fatal = re.search(
        r"^(?:LLVM ERROR|error: .* in function .*\)): (.*)", done.stderr, re.MULTILINE
    )
    if fatal and "machine code error" not in fatal[1]:
        return Answer(fatal=fatal[1])
    return None
