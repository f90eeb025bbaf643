"""Break llc's sound outputs on purpose, and see whether the checker notices."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from random import Random

from graders import verdicts
from simulator import execution
from simulator.execution import Cpu
from simulator.opcodes import target_of

COLUMNS = ("mutants", "harmful", "wrong", "unverified", "missed", "harmless", "refused")
Mutation = Callable[[Random, list[str], Cpu], bool]


def drop_restore(rng: Random, text: list[str], run: Cpu) -> bool:
    choices = [number for number in run.restores if "RET" not in text[number]]
    if choices:
        text[rng.choice(choices)] = ""
    return bool(choices)


def shift_offset(rng: Random, text: list[str], run: Cpu) -> bool:
    if not run.offsets:
        return False
    number, at = rng.choice(sorted(set(run.offsets)))
    parts = re.split("(, | = )", text[number])
    step = rng.choice((-8, -4, 4, 8)) * (run.target.scale if "S_ADD" in text[number] else 1)
    parts[2 * at] = re.sub(
        r"(?<![\w.])-?\d+\b", lambda old: str(int(old[0]) + step), parts[2 * at], count=1
    )
    text[number] = "".join(parts)
    return True


def swap_temporary(rng: Random, text: list[str], run: Cpu) -> bool:
    """Rename a register from a write to its last read, where no inline assembly comes between."""
    spans = []
    for first, line in enumerate(text):
        written = re.match(r" *(\$[a-z]+\d+d?)(, [^=]*)? = ", line)
        if not written or written[1] == run.target.sp:
            continue
        reg = re.escape(written[1]) + r"\b"
        for last in range(first + 1, min(first + 6, len(text))):
            if "INLINEASM" in text[last]:
                break
            if re.search(f"killed {reg}", text[last]) and not re.match(f" *{reg}", text[last]):
                spans.append((first, last, written[1]))
                break
    if not spans:
        return False
    first, last, old = rng.choice(spans)
    bank = re.sub(r"\d+", r"\\d+", re.escape(old))
    others = sorted(set(re.findall(rf"implicit (?:killed )?({bank})\b", "\n".join(text))) - {old})
    if not others:
        return False
    new = rng.choice(others)
    for number in range(first, last + 1):
        text[number] = re.sub(re.escape(old) + r"\b", new, text[number], count=number == first)
    return True


def share_slot(rng: Random, text: list[str], run: Cpu) -> bool:
    """Point one of the pass's saves, and its restores, at where another store goes."""
    opcode = {number: re.findall(r"\w*[A-Z]\w*", text[number])[0] for number in run.stores}
    pairs = [
        (a, b)
        for a in run.saves
        for b in run.stores
        if opcode[a] == opcode[b] and run.saves[a] != run.stores[b]
    ]
    single = [pair for pair in pairs if not re.search("PUSH|STM|STP", opcode[pair[0]])]
    if not single:
        return False
    moved, host = rng.choice(single)
    address = text[host].split(" :: ")[0].split(", ", 1)[1]
    for number, place in (run.saves | run.restores).items():
        head = re.match(r".*? = [\w -]*?[A-Z]\w* |.*?, ", text[number])
        if head and place == run.saves[moved]:
            text[number] = head[0] + address
    return True


MUTATIONS: tuple[Mutation, ...] = (drop_restore, shift_offset, swap_temporary, share_slot)


def mutant(rng: Random, before: str, after: str) -> tuple[str, str, bool] | None:
    """A mutation's name, its result, and whether that behaves differently."""
    mutation, text = rng.choice(MUTATIONS), after.split("\n")
    try:
        run = execution.run(target_of(before), after, before, after, 0)
        if not mutation(rng, text, run) or "\n".join(text) == after:
            return None
        differs = verdicts.misbehaves(before, "\n".join(text))
    except execution.UnknownError:
        return None
    return None if differs is None else (mutation.__name__, "\n".join(text), differs)


def survey(
    command: list[str],
    suites: Iterable[verdicts.Suite],
    out: Path,
    count: int,
    seed: int,
    at_least: float,
) -> int:
    """Print a row for each suite and each mutation, and give the exit code."""
    kinds: dict[str, Counter[str]] = {mutation.__name__: Counter() for mutation in MUTATIONS}
    verdicts.print_row("suite", COLUMNS)
    for suite, cases in suites:
        rng, tally = Random(f"{suite}/{seed}"), Counter[str]()
        sound = [
            (mir, a.mir) for mir, a in cases if a.mir and verdicts.misbehaves(mir, a.mir) is False
        ]
        tried = set()
        for _ in range(20 * count * bool(sound)):
            before, after = rng.choice(sound)
            made = mutant(rng, before, after) if tally["mutants"] < count else None
            if made is None or made in tried:
                continue
            tried.add(made)
            kind, text, differs = made
            stem = out / f"{suite.replace('/', '-')}-{kind}-{tally['mutants']}"
            verdict, evidence = verdicts.check(command, stem, before, text)
            if differs:
                grades = ["harmful", verdict if verdict in ("wrong", "unverified") else "missed"]
            else:
                grades = ["harmless", *["refused"] * (verdict != "sound")]
            verdicts.keep_evidence(stem, grades[-1], evidence, ("harmless", "wrong"))
            for counter in (tally, kinds[kind]):
                counter.update(["mutants", *grades])
        verdicts.print_row(suite, [tally[name] for name in COLUMNS])
    total = sum(kinds.values(), Counter[str]())
    for name, tally in (*kinds.items(), ("all", total)):
        verdicts.print_row(name.replace("_", " "), [tally[column] for column in COLUMNS])
    too_few = 100 * total["wrong"] < at_least * total["harmful"]
    return 1 if total["missed"] or too_few or not total["harmful"] else 0
