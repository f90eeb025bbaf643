"""Run `regscope check` over llc's own output."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import oracle
import simulator
from opcodes import target_of
from oracle import Answer

GRADES = (
    "sound",
    "confirmed",
    "unconfirmed",
    "false-alarm",
    "missed",
    "unverified",
    "declined",
    "crashed",
)
TRIALS = 3
Suite = tuple[str, list[tuple[str, Answer]]]


def misbehaves(before: str, after: str) -> bool | None:
    """Whether the simulator can tell the output from the input. None: it cannot run them."""
    try:
        target = target_of(before)
        return any(
            simulator.run(target, before, before, after, trial).seen
            != simulator.run(target, after, before, after, trial).seen
            for trial in range(TRIALS if target.lanes > 1 else 1)
        )
    except simulator.UnknownError:
        return None


def check(command: list[str], stem: Path, before: str, after: str) -> tuple[str, str]:
    """The verdict on one function, and the findings behind it."""
    files = {stem.with_suffix(".mir"): before, stem.with_suffix(".llc"): after}
    for path, text in files.items():
        path.write_text(text)
    try:
        got = oracle.run(*command, "check", "--json", *map(str, files))
    except subprocess.TimeoutExpired:
        return "crashed", "timed out"
    if not got.stdout:
        return ("declined" if got.returncode in (2, 3) else "crashed"), got.stderr
    report = json.loads(got.stdout.splitlines()[0])
    findings = (f for f in report["findings"] if f["severity"] != "warning")
    return report["verdict"], "\n".join(f"{f['kind']}: {f['message']}" for f in findings)


def keep_evidence(stem: Path, grade: str, evidence: str, dull: Iterable[str]) -> None:
    if grade in dull:
        stem.with_suffix(".mir").unlink()
        stem.with_suffix(".llc").unlink()
    else:
        stem.with_suffix(f".{grade}").write_text(evidence + "\n")


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:26}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def survey(command: list[str], suites: Iterable[Suite], out: Path) -> int:
    """Print a row for each suite, and give the exit code.

    The simulator runs the pressure suites. There "wrong" is `confirmed` or a `false-alarm`, and
    "sound" is `missed` if the output misbehaves. Elsewhere "wrong" stays `unconfirmed`.
    """
    short = []
    print_row("suite", GRADES)
    for suite, cases in suites:
        tally: Counter[str] = Counter()
        for n, (mir, answer) in enumerate(cases):
            if answer.fatal:
                continue
            stem = out / f"{suite.replace('/', '-')}-{n}"
            grade, evidence = check(command, stem, mir, answer.mir)
            is_broken = misbehaves(mir, answer.mir) if suite.startswith("pressure") else None
            if grade == "wrong":
                grade = {True: "confirmed", False: "false-alarm", None: "unconfirmed"}[is_broken]
            elif grade == "sound" and is_broken:
                grade = "missed"
            tally[grade] += 1
            keep_evidence(stem, grade, evidence, ["sound"])
        print_row(suite, [tally[name] for name in GRADES])
        allowed = (2 if suite.startswith("pressure") else 5) * tally.total()
        faults = sum(tally[name] for name in ("unconfirmed", "false-alarm", "missed", "crashed"))
        if faults or 100 * tally["unverified"] > allowed:
            short.append(suite)
    print(f"short: {' '.join(short)}" if short else "no false alarms", f"(evidence in {out})")
    return 1 if short else 0
