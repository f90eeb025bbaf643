"""Grade what `regscope run` makes of a file, function by function."""

import difflib
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from graders import compare
from oracles import documents, oracle
from oracles.oracle import Answer

GRADES = ("identical", "caveat", "flags-differ", "wrong", "declined", "refused", "crashed")
FAILURES = ("wrong", "refused", "crashed")
Grade = tuple[str, str]


def messages(stderr: str, level: str, name: str) -> str:
    """What regscope said at this level about a function."""
    return "\n".join(line for line in stderr.splitlines() if f" {level}: in @{name}: " in line)


def difference(expected: list[str], actual: list[str], source: str) -> str:
    return "\n".join(difflib.unified_diff(expected, actual, source, "regscope", lineterm=""))


def against_llc(want: str, got: str) -> Grade:
    expected, actual = compare.facts(want), compare.facts(got)
    if expected == actual:
        return "identical", ""
    same_code = compare.machine_code(expected) == compare.machine_code(actual)
    return ("flags-differ" if same_code else "wrong"), difference(expected, actual, "llc")


def against_compile(want: str, got: str, has_caveat: bool) -> Grade:
    """MIR does not print all that a compile knows, so other code is right if regscope warns."""
    expected, actual = (compare.machine_code(compare.facts(mir)) for mir in (want, got))
    if expected == actual:
        return "identical", ""
    return ("caveat" if has_caveat else "wrong"), difference(expected, actual, "compile")


def without_result(got: subprocess.CompletedProcess[str], name: str, fatal: str = "") -> Grade:
    """Why regscope has nothing for a function. `fatal` is llc's own error, if it has one."""
    error = messages(got.stderr, "error", name)
    if got.returncode not in (1, 2, 3):
        return "crashed", got.stderr
    if "not modelled: " in error:
        return "declined", error
    if "LLVM ERROR" not in got.stderr:
        return "refused", error or got.stderr
    agreed = fatal and fatal in got.stderr
    return ("identical" if agreed else "wrong"), f"llc: {fatal or 'succeeds'}\n{got.stderr}"


def read_back(mir: str, head: str, results: list[str]) -> str:
    """Why llc cannot read these results, if it cannot."""
    flags = [f for f in oracle.run_line_flags(mir) if not re.match("-run-pass|-verify", f)]
    flags += ["-emit-call-site-info"] * ("-emit-call-site-info" not in flags)
    argv = [oracle.tool("llc"), "-x", "mir", *flags, "-run-pass=none", "-o", "/dev/null"]
    # On AArch64 llc prints this empty label, as regscope does after it, and cannot read it back.
    done = oracle.run(*argv, stdin=head + "".join(results).replace("offset <mcsymbol >", "offset "))
    return done.stderr if done.returncode else ""


def grade(command: list[str], path: Path, want: Answer, reads_back: bool) -> Iterator[Grade]:
    """A grade for each function that has an answer, with the evidence for any but the best."""
    try:
        got = oracle.run(*command, "run", str(path))
    except subprocess.TimeoutExpired:
        yield "crashed", "timed out"
        return
    mir = path.read_text()
    head, results = documents.split(got.stdout)
    if want.fatal:
        name = next(iter(documents.split(mir)[1]))
        fails = got.returncode != 0
        yield without_result(got, name, want.fatal) if fails else ("wrong", f"llc: {want.fatal}")
        return
    by_llc, by_compile = documents.split(want.mir)[1], documents.split(want.compiled)[1]
    for name in by_llc | by_compile:
        if name not in results:
            result, evidence = without_result(got, name)
        else:
            result, evidence = "identical", ""
            if name in by_llc:
                result, evidence = against_llc(by_llc[name], results[name])
            if name in by_compile and result == "identical":
                has_caveat = "compile's may differ" in messages(got.stderr, "warning", name)
                result, evidence = against_compile(by_compile[name], results[name], has_caveat)
        yield result, evidence and f"@{name}\n{evidence}"
    names = [name for name in by_llc if name in results and reads_back]
    complaint = names and read_back(mir, head, [results[name] for name in names])
    if complaint and not read_back(mir, head, [by_llc[name] for name in names]):
        yield "wrong", f"llc cannot read the result:\n{complaint}"
