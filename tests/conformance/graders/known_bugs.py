"""Faults of LLVM's own, each confirmed and told in docs/llvm-bugs.md."""

import re
from fnmatch import fnmatch

# The builds or suites, and the finding.
KNOWN_BUGS = (
    ("riscv64* */r[iv]*", r"unwind information is false at .* puts the CFA at `\$x2`"),
    ("*/r[iv]*", r"unwind information is false just before .* puts the CFA at `\$x2`"),
    ("*/rvv", r"unwind information is false at `PseudoCALL.* does not say where the caller's"),
    ("*-vector */rvv", r"`\$x2 = SUB \$x2, \$x7` leaves SP \d+ bytes below the last probe"),
    ("*/riscv-probes", r"The caller relies on `\$x5`, but at `PseudoTAIL"),
    ("*/aarch64-probes", r"The caller relies on `\$x9`"),
    ("*/rvv", r"The caller relies on `\$v\d|`VS\dR_V \$v([1-7]|2[4-9]|3\d)\D.* writes "),
    ("*/sve", r"unwind information is false at `BL .* puts the CFA at `\$sp`"),
    ("*/systemz-probes", r"unwind information is false at .* does not say where the caller's"),
    ("thumb-m0", r"unwind information is false at .* puts the CFA at `\$sp`"),
    ("mips64", r"unwind information is false at .* has `\$d\d+_64` at CFA"),
    ("aarch64-[wm]*", r"`STRXui \$x28, \$sp, 0` writes into|The caller relies on `\$x9`"),
    ("xtensa", r"unwind information is false at|not aligned to the 16|does not get the alignment"),
)


def is_known(name: str, finding: str) -> bool:
    return any(
        any(fnmatch(name, glob) for glob in globs.split()) and re.search(pattern, finding)
        for globs, pattern in KNOWN_BUGS
    )
