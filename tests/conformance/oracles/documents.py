"""Take a MIR file apart into what stands above its functions, and each function's document."""

import re

START = re.compile(r"^(?=---\nname:)", re.MULTILINE)
GPU_REGISTERS = """machineFunctionInfo:
  scratchRSrcReg: '$sgpr0_sgpr1_sgpr2_sgpr3'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'
"""


def name_of(document: str) -> str:
    """Without quotes, as regscope's messages have it."""
    return document.split("\n", 2)[1].removeprefix("name:").strip().strip("'\"")


def split(mir: str) -> tuple[str, dict[str, str]]:
    head, *documents = START.split(mir)
    return head, {name_of(document): document for document in documents}


def stub(document: str) -> str:
    """llc's pass crashes on a function of the IR that has no document, so this stands in."""
    keys = "\n".join(document.split("\n", 2)[:2]) + "\ntracksRegLiveness: true\n"
    return keys + GPU_REGISTERS * ("stackPtrOffsetReg" in document) + "body: |\n  bb.0:\n...\n"


def block_labels(document: str) -> list[str]:
    return re.findall(r"^\s*bb\.(\d+)", document, re.MULTILINE)


def with_call_sites_by_position(document: str) -> str:
    """llc prints the number of a call's block, and reads it back as the block's position."""
    positions = {label: n for n, label in enumerate(block_labels(document))}
    return re.sub(r"(?<=- \{ bb: )\d+", lambda number: str(positions[number[0]]), document)
