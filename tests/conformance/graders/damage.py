"""Damage the frame code of a compiler's output, in ways that are harmful by construction.

Each change takes a function's lines from before and after the pass, and the place of one line that the pass added.
It gives that line's replacement, or None where it could be harmless.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

NOTE = re.compile(r"CFI_INSTRUCTION|DBG_|SEH_")
CALL = re.compile(r" csr_\w+")
SP = r"\$(?:x2|sp|sp_64|rsp|esp|r1|x1|r3|r15d|sgpr32)"


@dataclass(frozen=True)
class Site:
    lines: list[str]
    at: int
    input_text: str
    sp: str

    @property
    def line(self) -> str:
        return self.lines[self.at].split(" :: ")[0].split("debug-location")[0].rstrip(", ")

    def is_before_a_call(self) -> bool:
        """Whether a call follows in the same block, with no further CFI for the CFA above it."""
        for line in self.lines[self.at + 1 :]:
            if re.search(r"def_cfa|escape|^  bb\.|TCRETURN|TAIL", line):
                return False
            if CALL.search(line):
                return True
        return False

    def is_before_a_return(self) -> bool:
        """Whether its block returns, with no call on the way."""
        for line in self.lines[self.at + 1 :]:
            if CALL.search(line) or line.startswith("  bb."):
                return False
            if re.search(r"RET|Ret|BLR|IRET", line.split(" = ")[-1].split(" implicit")[0]):
                return True
        return False

    def saved(self) -> list[str]:
        return re.findall(r"callee-saved-register: '(\$\w+)'", "\n".join(self.lines))

    def results(self) -> list[str]:
        results, has_results, rest = self.line.partition(" = ")
        return re.findall(r"\$\w+", results * bool(has_results)) + re.findall(
            r", def (\$\w+)", rest or results
        )

    def blocks(self) -> dict[str, range]:
        starts = [at for at, line in enumerate(self.lines) if line.startswith("  bb.")]
        spans = map(range, starts, [*starts[1:], len(self.lines)])
        return {re.findall(r"bb\.\d+", self.lines[span.start])[0]: span for span in spans}

    def above(self) -> Iterator[str]:
        """The lines on every way to this one."""
        blocks = self.blocks()
        found = [name for name, span in blocks.items() if self.at in span]
        yield from self.lines[blocks[found[0]].start : self.at]
        for known in found:
            for name, span in blocks.items():
                if name not in found and re.search(rf"%{known}\b", self.lines[span.start + 1]):
                    found.append(name)
                    yield from self.lines[span.start : span.stop]

    def follows_a_write_of(self, reg: str) -> bool:
        """Whether the input's own code may have overwritten a register on the way here."""
        write = re.compile(rf" +(renamable )?{re.escape(reg)} = ")
        return any(write.match(line) and line in self.input_text for line in self.above())

    def follows_a_call(self) -> bool:
        return any(map(CALL.search, self.above()))

    def returns(self) -> list["Site"]:
        sites = (replace(self, at=span.stop - 1) for span in self.blocks().values())
        ends = (replace(site, at=site.at - 3) for site in sites)
        return [end for end in ends if end.at > self.at and end.is_before_a_return()]


def with_other_number(line: str) -> str | None:
    """The same line, with twice its first number that is a size."""
    number = re.search(r"(?<![\w.$%])-?(?!14\b)[1-9]\d*\b", line)
    return number and f"{line[: number.start()]}{2 * int(number[0])}{line[number.end() :]}"


def drop_restore(site: Site) -> str | None:
    restored = set(site.results()) & set(site.saved())
    is_needed = any(map(site.follows_a_write_of, restored))
    return "" if is_needed and site.is_before_a_return() else None


def drop_save(site: Site) -> str | None:
    stored = re.findall(r"killed (\$\w+)", site.line)
    is_save = "(store" in site.lines[site.at] or "PUSH" in site.line
    saved = [reg for reg in stored if is_save and reg in site.saved()]
    is_needed = any(end.follows_a_write_of(reg) for reg in saved for end in site.returns())
    return "" if is_needed else None


def is_last_to_move_sp(site: Site) -> bool:
    rest = "\n".join(site.lines[site.at + 1 :]).split("\n  bb.")[0]
    moves = site.sp in site.results() and site.line.count(site.sp) > 1
    return moves and site.is_before_a_return() and f"{site.sp} = " not in rest


def drop_release(site: Site) -> str | None:
    return "" if is_last_to_move_sp(site) else None


def release_too_much(site: Site) -> str | None:
    return with_other_number(site.line) if is_last_to_move_sp(site) else None


def drop_allocation(site: Site) -> str | None:
    is_first = not any(site.sp + " = " in line for line in site.lines[: site.at])
    moves = site.sp in site.results() and site.line.count(site.sp) > 1
    # With no call, and SP brought back from another register, nothing would notice.
    is_needed = is_first and moves and any(end.follows_a_call() for end in site.returns())
    return "" if is_needed and not site.is_before_a_return() else None


def lose_return_address(site: Site) -> str | None:
    if "def $pc" in site.line:
        return site.line.replace("def $pc", "def $lr")
    is_link = re.match(r" *\$(x1|lr|ra|ra_64|a0|r1) = (frame-destroy )?L", site.line)
    is_reload = is_link and site.sp not in site.results() or re.search("MTLR|AUT", site.line)
    # A shadow stack brings the address back a second time.
    is_only = "escape 0x16" not in "\n".join(site.lines)
    return (
        ""
        if is_reload and is_only and site.is_before_a_return() and site.follows_a_call()
        else None
    )


def falsify_cfa(site: Site) -> str | None:
    is_cfa = re.search(r"CFI_INSTRUCTION def_cfa(_offset)? ", site.line)
    return with_other_number(site.line) if is_cfa and site.is_before_a_call() else None


def falsify_save(site: Site) -> str | None:
    found = re.search(r"CFI_INSTRUCTION offset \$(?!cr|ra_auth|vg)\w+, ", site.line)
    number = found and with_other_number(site.line[found.end() :])
    return (
        site.line[: found.end()] + number if found and number and site.is_before_a_call() else None
    )


DAMAGES: tuple[Callable[[Site], str | None], ...] = (
    drop_save,
    drop_allocation,
    drop_restore,
    drop_release,
    release_too_much,
    lose_return_address,
    falsify_cfa,
    falsify_save,
)


def mutants(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Each damage that fits one function, with its name."""
    lines = after.split("\n")
    marker = re.search(rf"ADJCALLSTACK.*?implicit ({SP})\b", before) or re.search(
        r"(\$r15d|\$sgpr32)\b", after
    )
    if not marker:
        return
    known = {line.strip() for line in before.split("\n")}
    first = next(at for at, line in enumerate(lines) if line.startswith("body:"))
    for at in range(first + 1, len(lines)):
        if lines[at].strip() in known or not lines[at].startswith("    ") or "liveins" in lines[at]:
            continue
        for damage in DAMAGES:
            is_fitting = bool(NOTE.search(lines[at])) == damage.__name__.startswith("falsify")
            new = damage(Site(lines, at, before, marker[1])) if is_fitting else None
            if new is not None:
                yield damage.__name__, "\n".join([*lines[:at], new, *lines[at + 1 :]])
