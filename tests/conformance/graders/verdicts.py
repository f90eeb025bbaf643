"""Run `regscope check` over llc's own output."""

import json
import subprocess
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from graders import grading, known_bugs
from oracles import documents, oracle
from oracles.oracle import Answer
from simulator import execution
from simulator.opcodes import target_of

GRADES = (
    "sound",
    "confirmed",
    "known-bug",
    "unwinding",
    "unconfirmed",
    "false-alarm",
    "missed",
    "unverified",
    "declined",
    "refused",
    "crashed",
)
FAULTS = ("unconfirmed", "false-alarm", "missed", "refused", "crashed")
ALARMS = {True: "confirmed", False: "false-alarm", None: "unconfirmed"}
TRIALS = 3
Suite = tuple[str, list[tuple[str, Answer]]]


def misbehaves(before: str, after: str) -> bool | None:
    """Whether the simulator can tell the output from the input. None: it cannot run them."""
    try:
        target = target_of(before)
        return any(
            execution.run(target, before, before, after, trial).seen
            != execution.run(target, after, before, after, trial).seen
            for trial in range(TRIALS if target.lanes > 1 else 1)
        )
    except execution.UnknownError:
        return None


def check_each(command: list[str], stem: Path, before: str, after: str) -> list[tuple[str, str]]:
    """The verdict on each function of the output, and the findings behind it."""
    head, inputs = documents.split(before)
    names = documents.split(after)[1]
    files = {
        stem.with_suffix(".mir"): head + "".join(inputs[name] for name in names),
        stem.with_suffix(".llc"): after,
    }
    for path, text in files.items():
        path.write_text(text)
    try:
        got = oracle.run(*command, "check", "--json", *map(str, files))
    except subprocess.TimeoutExpired:
        return [("crashed", "timed out")]
    reports = {report["function"]: report for report in map(json.loads, got.stdout.splitlines())}

    def verdict(name: str) -> tuple[str, str]:
        if name not in reports:
            return grading.without_result(got, name)
        findings = (f for f in reports[name]["findings"] if f["severity"] != "warning")
        evidence = "\n".join(f"@{name}: {f['kind']}: {f['message']}" for f in findings)
        return reports[name]["verdict"], evidence

    return [verdict(name) for name in names]


def check(command: list[str], stem: Path, before: str, after: str) -> tuple[str, str]:
    """The same for a file of one function."""
    return check_each(command, stem, before, after)[0]


def keep_evidence(stem: Path, grade: str, evidence: str, dull: Iterable[str]) -> None:
    if grade in dull:
        stem.with_suffix(".mir").unlink()
        stem.with_suffix(".llc").unlink()
    else:
        stem.with_suffix(f".{grade}").write_text(evidence + "\n")


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:26}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def survey(command: list[str], suites: Iterable[Suite], out: Path, at_least: float) -> int:
    """Print a row for each suite, and give the exit code.

    The simulator runs the pressure suites. There "wrong" is `confirmed` or a `false-alarm`, and
    "sound" is `missed` if the output misbehaves. Elsewhere "wrong" stays `unconfirmed`,
    unless it is a `known-bug`.
    The simulator does not unwind, so a verdict that rests on the CFI is `unwinding`.
    `at_least` percent of each suite must be called either sound or wrong.
    """
    short = []
    print_row("suite", GRADES)
    for suite, cases in suites:
        tally: Counter[str] = Counter()
        for n, (mir, answer) in enumerate(cases):
            if answer.fatal:
                continue
            stem = out / f"{suite.replace('/', '-')}-{n}"
            results = check_each(command, stem, mir, answer.mir)
            is_broken = misbehaves(mir, answer.mir) if suite.startswith("pressure") else None
            renamed = {"wrong": ALARMS[is_broken], "sound": "missed" if is_broken else "sound"}
            grades = [renamed.get(verdict, verdict) for verdict, _ in results]
            evidence = "\n".join(text for _, text in results if text)
            if grades == ["false-alarm"] and ": unwind: " in evidence.split("\n")[0]:
                grades = ["unwinding"]
            elif grades == ["unconfirmed"] and known_bugs.is_known(suite, evidence.split("\n")[0]):
                grades = ["known-bug"]
            tally.update(grades)
            keep_evidence(stem, max(grades, key=GRADES.index, default="sound"), evidence, ["sound"])
        print_row(suite, [tally[name] for name in GRADES])
        without_verdict = tally["unverified"] + tally["declined"]
        too_few = 100 * (tally.total() - without_verdict) < at_least * tally.total()
        if too_few or not tally or any(tally[name] for name in FAULTS):
            short.append(suite)
    print(f"short: {' '.join(short)}" if short else "no false alarms", f"(evidence in {out})")
    return 1 if short else 0
