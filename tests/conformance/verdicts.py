"""Run `regscope check` over llc's own output."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import oracle
from oracle import Answer

GRADES = ("sound", "wrong", "unverified", "declined", "crashed")
MOST_UNVERIFIED = {"pressure": 2, "compiled": 5, "files": 5}
Suite = tuple[str, list[tuple[str, Answer]]]


def check(command: list[str], before: Path, after: Path) -> tuple[str, str]:
    """The verdict on a file of one function, and the findings behind it."""
    try:
        got = oracle.run(*command, "check", "--json", str(before), str(after))
    except subprocess.TimeoutExpired:
        return "crashed", "timed out"
    if not got.stdout:
        return ("declined" if got.returncode in (2, 3) else "crashed"), got.stderr
    report = json.loads(got.stdout.splitlines()[0])
    findings = (f for f in report["findings"] if f["severity"] != "warning")
    return report["verdict"], "\n".join(f"{f['kind']}: {f['message']}" for f in findings)


def survey(command: list[str], suites: Iterable[Suite], out: Path) -> int:
    """Print a row for each suite, and give the exit code."""
    short = []
    print(f"{'suite':26}" + "".join(f"{name:>14}" for name in GRADES))
    for suite, cases in suites:
        tally: Counter[str] = Counter()
        for n, (mir, answer) in enumerate(cases):
            if answer.fatal:
                continue
            before = out / f"{suite.replace('/', '-')}-{n}.mir"
            after = before.with_suffix(".llc")
            before.write_text(mir)
            after.write_text(answer.mir)
            grade, evidence = check(command, before, after)
            tally[grade] += 1
            if grade == "sound":
                before.unlink()
                after.unlink()
            else:
                before.with_suffix(f".{grade}").write_text(evidence + "\n")
        print(f"{suite:26}" + "".join(f"{tally[name]:>14}" for name in GRADES), flush=True)
        allowed = MOST_UNVERIFIED[suite.split("/")[0]] * tally.total()
        if tally["wrong"] or tally["crashed"] or 100 * tally["unverified"] > allowed:
            short.append(suite)
    print(f"short: {' '.join(short)}; the evidence is in {out}" if short else "no false alarms")
    return 1 if short else 0
