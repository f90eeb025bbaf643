"""Try against llc each flag, attribute, key and so on that regscope takes without declining.

A case is one small function, many times over, with one setting on each copy, under a few
settings that apply to a whole file. Together a suite's cases use each of those at least once.
"""

import re
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from generators import lowering, sweep
from oracles import documents, oracle
from oracles.oracle import Answer

ENGINE = Path(__file__).resolve().parents[3] / "engine/src"
LISTS = [ENGINE / "input/attributes.rs", ENGINE / "mir/run_line.rs"]


def listed(constant: str) -> list[str]:
    """The names in one of the engine's own lists, so that none is added there untried."""
    source = "".join(path.read_text() for path in LISTS)
    found = re.search(rf'const {constant}: &str =\s*"(.*?)";', source, re.DOTALL)
    assert found, constant
    return found[1].replace("\\", " ").split()


# How to write what takes a value or needs company. Empty: each case has it, or llc 22 cannot.
SPELLINGS = {
    "addrspace": "",
    "allockind": 'allockind("free")',
    "allocsize": "",
    "comdat": "",
    "jumptable": "unnamed_addr jumptable",
    "memory": "memory(read)",
    "optnone": "noinline optnone",
    "vscale_range": "vscale_range(2,4)",
    "denormal-fp-math": '"denormal-fp-math"="preserve-sign"',
    "denormal-fp-math-f32": '"denormal-fp-math-f32"="preserve-sign"',
    "frame-pointer": '"frame-pointer"="all"',
    "modular-format": "",
    "alloc-variant-zeroed": "",
    "target-cpu": "",
    "target-features": "",
    "tune-cpu": "",
    "patchable-function-entry": '"patchable-function-entry"="2"',
    "patchable-function-prefix": '"patchable-function-prefix"="2"',
    "stack-probe-size": '"stack-probe-size"="64"',
    "warn-stack-size": '"warn-stack-size"="8"',
    "code-model": "-code-model=large",
    "debug": "",
    "debug-only": "",
    "debugger-tune": "-debugger-tune=lldb",
    "dwarf-version": "-dwarf-version=5",
    "filetype": "-filetype=null",
    "filter-print-funcs": "-filter-print-funcs=f",
    "global-isel-abort": "-global-isel-abort=0",
    "mir-debug-loc": "-mir-debug-loc=1",
    "o": "",
    "opaque-pointers": "",
    "stop-after": "",
    "stop-before": "",
    "verify-each": "",
    "x": "",
}
OWN_ATTRIBUTES = {
    "arm thumb": '"branch-target-enforcement" "probe-stack"="inline-asm"',
    "aarch64": '"branch-target-enforcement" "guarded-control-stack" "fmv-features"="sve"',
    "systemz": '"fentry-call"="true" "no-realign-stack" "backchain"',
    "gfx": """
        "amdgpu-calls" "amdgpu-stack-objects" "amdgpu-max-memory-cluster-dwords"="4"
        "amdgpu-unroll-threshold"="9" "amdgpu-gds-size"="64" "amdgpu-max-num-workgroups"="1,1,1"
        "amdgpu-cluster-dims"="2,1,1" "amdgpu-implicitarg-num-bytes"="8" "amdgpu-ieee"="false"
        "amdgpu-memory-bound"="true" "amdgpu-wave-limiter"="true" "amdgpu-dx10-clamp"="false"
        "amdgpu-git-ptr-high"="1" "amdgpu-32bit-address-high-bits"="1" "amdgpu-no-agpr"
        "amdgpu-unsafe-fp-atomics"="true" "amdgpu-no-dispatch-ptr" "amdgpu-no-workgroup-id-y"
        "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-workitem-id-z"
    """,
}
LINKAGES = """
    private internal weak weak_odr linkonce linkonce_odr dso_local hidden protected dllexport
"""
TRAILERS = ['section "s"', "align 64", 'partition "p"', 'gc "shadow-stack"', "prefix i32 1"]
# A way in which other code uses an internal function. NAME is its name, CALL a call to it.
USES = [
    "",
    "define void @use.NAME() {\n  call CALL\n  ret void\n}",
    "define void @use.NAME() {\n  tail call CALL\n  ret void\n}",
    "define void @use.NAME() {\n  call void @NAME(i16 1)\n  ret void\n}",
    "define void @use.NAME() {\n  store ptr @NAME, ptr null\n  ret void\n}",
    "@table.NAME = global ptr @NAME",
    '@text.NAME = global [1 x i8] c"@" ; @NAME',
]
TOP_KEYS = """
    alignment:64 exposesReturnsTwice:yes legalized:on regBankSelected:true selected:true
    callsEHReturn:true callsUnwindInit:Y hasEHContTarget:true hasEHScopes:true
    isOutlined:true debugInstrRef:true failsVerification:true tracksDebugUserValues:false
    hasFakeUses:true failedISel:true tracksRegLiveness:false
"""
FRAME_KEYS = """
    isFrameAddressTaken:true isReturnAddressTaken:true hasStackMap:true hasPatchPoint:yes
    stackSize:64 offsetAdjustment:16 maxAlignment:010 maxAlignment:64 adjustsStack:true
    hasCalls:true hasCalls:false maxCallFrameSize:0x40 cvBytesOfCalleeSavedRegisters:8
    hasOpaqueSPAdjustment:true hasVAStart:true hasMustTailInVarArgFunc:true hasTailCall:true
    isCalleeSavedInfoValid:true localFrameSize:4096 functionContext:'%stack.0'
    stackProtector:'%stack.0'
"""
OBJECT_KEYS = """
    local-offset:-64 isImmutable:true isAliased:true type:spill-slot callee-saved-restored:false
    offset:-32
"""
INFO_KEYS = {
    "riscv": "varArgsFrameIndex:-1 varArgsSaveSize:16",
    "aarch64": "hasRedZone:true hasStackFrame:true stackSizeZPR:0",
    "arm thumb": "isLRSpilled:true",
    "gfx": """
        explicitKernArgSize:64 maxKernArgAlign:16 ldsSize:65536 gdsSize:64 dynLDSAlign:16
        noSignedZerosFPMath:true memoryBound:true waveLimiter:true hasSpilledSGPRs:true
        hasSpilledVGPRs:true numWaveDispatchSGPRs:40 numWaveDispatchVGPRs:40 returnsVoid:false
        bytesInStackArgArea:64 psInputAddr:1 psInputEnable:1 maxMemoryClusterDWords:4
        highBitsOf32BitAddress:1 occupancy:1 hasInitWholeWave:true numKernargPreloadSGPRs:8
        scratchReservedForDynamicVGPRs:64
    """,
}
BLOCK_ATTRIBUTES = [
    "landing-pad",
    "machine-block-address-taken",
    "inlineasm-br-indirect-target",
    "ehscope-entry",
    "align 16",
    "bbsections Cold",
    "bb_id 7",
]
FLAGS = """
    -O0 -O=0 -O1 -O=3 -fast-isel -fast-isel=0 -frame-pointer=all -frame-pointer=non-leaf
    -relocation-model=static -relocation-model=pic -relocation-model=dynamic-no-pic
    -print-after-all -pass-remarks-analysis=x
"""
OWN_FLAGS = {
    "riscv": "-code-model=medium",
    "arm thumb": "-relocation-model=ropi -relocation-model=rwpi -relocation-model=ropi-rwpi",
    "aarch64": "-aarch64-redzone -code-model=tiny",
    "gfx": "-enable-ipra=0 -enable-ipra",
}
# Those that clang, rustc or LLVM itself writes, and one that nobody does.
MODULE_FLAGS = """
    PIC_Level:2 PIE_Level:2 Code_Model:1 Large_Data_Threshold:1 Dwarf_Version:5 DWARF64:1 CodeView:1
    debug-info-assignment-tracking:1 uwtable:2 frame-pointer:2 direct-access-external-data:1
    SemanticInterposition:1 RtLibUseGOT:1 EnableSplitLTOUnit:1 ThinLTO:0 UnifiedLTO:1 cfguard:2
    ehcontguard:1 cf-protection-branch:1 cf-protection-return:1 kcfi:1 kcfi-offset:2 openmp:51
    openmp-device:51 SmallDataLimit:8 MaxTLSAlign:64 stack-probe-size:64 hw-shadow-stack:1
    stack-protector-guard-offset:16 branch-target-enforcement:1 ptrauth-elf-got:1
    ptrauth-sign-personality:1 sign-return-address:0 sign-return-address-all:1 Virtual_Function_Elim:1
    nosanitize_address:1 Cross-DSO_CFI:1 function_return_thunk_extern:1 SkipRaxSetup:1
    amdhsa_code_object_version:400 s390x-visible-vector-ABI:1 of-another-front-end:1
"""
OWN_MODULE_FLAGS = {"aarch64": "sign-return-address:1 guarded-control-stack:1"}

# What a copy of the function is made from: its `define`, and its document.
Copy = tuple[str, str]
Setting = Callable[[str, str], Copy]


def own(table: dict[str, str], target: str) -> list[str]:
    rows = (words for starts, words in table.items() if target.startswith(tuple(starts.split())))
    return " ".join(rows).split()


def attribute(text: str) -> Setting:
    # `unnamed_addr` goes before the attribute group, and the rest may.
    return lambda ir, mir: (re.sub(r"(?= #\d+.*\{\n)", f" {text}", ir, count=1), mir)


def linkage(text: str, use: str = "") -> Setting:
    def apply(ir: str, mir: str) -> Copy:
        found = re.match(r"define (.*?)@(\w+)\((.*)\) #", ir)
        assert found
        if "amdgpu_kernel" in found[1] and use:
            return ir, mir
        arguments = re.sub(r"%\w+", "poison", found[3]).removesuffix("...").rstrip(", ")
        kind = f"({re.sub(r' %[a-z0-9]+', '', found[3])}) " * found[3].endswith("...")
        user = use.replace("CALL", f"{found[1]}{kind}@NAME({arguments})").replace("NAME", found[2])
        ir, mir = attribute("norecurse")(ir.replace("define", f"define {text}", 1), mir)
        own_document = documents.stub(mir.replace("name: ", "name: use.", 1))
        return f"{ir}\n{user}", mir + own_document * ("{" in use)

    return apply


def trailer(text: str) -> Setting:
    return lambda ir, mir: (re.sub(r"( #\d+)(?=.*\{\n)", rf"\1 {text}", ir, count=1), mir)


def key(parent: str, setting: str) -> Setting:
    name, value = setting.split(":")
    indent = "  " * bool(parent)

    def apply(ir: str, mir: str) -> Copy:
        mir = re.sub(rf"^{indent}{name}:.*\n", "", mir, flags=re.MULTILINE)
        above = rf"^({parent}:).*\n" if parent else r"^(name:.*)\n"
        return ir, re.sub(above, rf"\1\n{indent}{name}: {value}\n", mir, flags=re.MULTILINE)

    return apply


def object_key(setting: str) -> Setting:
    name, value = setting.split(":")
    pattern = rf"(?<=[ ]{name}: )[\w-]+(?=[^}}]*debug-info)"
    return lambda ir, mir: (ir, re.sub(pattern, value, mir))


def block_attribute(text: str) -> Setting:
    last_header = r"(?s)(.*\n  bb\.\d+)[^\n]*:\n"
    return lambda ir, mir: (ir, re.sub(last_header, rf"\1 ({text}):\n", mir, count=1))


def function_settings(target: str) -> dict[str, Setting]:
    words = [SPELLINGS.get(name, name) for name in listed("KEYWORDS")]
    words += [SPELLINGS.get(name, f'"{name}"="true"') for name in listed("QUOTED")]
    words += ['"no-builtins"', *own(OWN_ATTRIBUTES, target)]
    settings = {word: attribute(word) for word in words if word}
    settings |= {word: linkage(word) for word in LINKAGES.split()}
    settings |= {f"use {n}": linkage("internal", use) for n, use in enumerate(USES)}
    settings |= {word: trailer(word) for word in TRAILERS}
    settings |= {word: key("", word) for word in TOP_KEYS.split()}
    settings |= {word: key("frameInfo", word) for word in FRAME_KEYS.split()}
    settings |= {word: key("machineFunctionInfo", word) for word in own(INFO_KEYS, target)}
    settings |= {f"object {word}": object_key(word) for word in OBJECT_KEYS.split()}
    return settings | {word: block_attribute(word) for word in BLOCK_ATTRIBUTES}


def file_settings(target: str) -> list[str]:
    flags = [SPELLINGS.get(name, f"-{name}") for name in listed("HARMLESS")]
    module_flags = MODULE_FLAGS.split() + own(OWN_MODULE_FLAGS, target)
    return [word for word in flags + FLAGS.split() + own(OWN_FLAGS, target) + module_flags if word]


def with_module_flags(head: str, flags: list[str]) -> str:
    for number, flag in enumerate(flags, 9000):
        name, value = flag.split(":")
        name = name if name.islower() else name.replace("_", " ")
        # One that clang set gives way.
        head = head.replace(f'!"{name}"', f'!"former {number}"')
        head = head.replace("!llvm.module.flags = !{", f"!llvm.module.flags = !{{!{number}, ")
        head += f'!{number} = !{{i32 1, !"{name}", i32 {value}}}\n'
    return head


def base(rng: Random, target: str) -> tuple[str, str, str]:
    """A plain function: the rest of its module, its `define`, and its document."""
    flags = "--target=armv7a-linux-gnueabihf" * (target == "arm" and rng.random() < 0.5)
    machine = lowering.machine(target, flags)
    while True:
        convention = "amdgpu_kernel" * (target.startswith("gfx") and rng.random() < 0.3)
        code = sweep.function(rng, machine, convention, is_handler=False)
        attributes = ["nounwind"] * (rng.random() < 0.5)
        made = lowering.case(machine.module(code, attributes))
        if made and made[1].mir and "%stack.0" in made[0]:
            head, functions = documents.split(made[0])
            ir = textwrap.dedent(head.removeprefix("--- |\n").removesuffix("...\n"))
            define = re.search(r"^define .*?^}\n", ir, re.DOTALL | re.MULTILINE)
            assert define
            # The verifier would object where a setting reserves a register that was allocated.
            return ir.replace(define[0], ""), define[0], functions["f"].replace("renamable ", "")


def case(rng: Random, target: str, shared: list[str]) -> tuple[str, Answer]:
    rest, define, document = base(rng, target)
    # llc takes each flag once.
    flags = {re.sub(r"=.*|(?<=O)\d", "", word): word for word in shared if word.startswith("-")}
    rest = with_module_flags(rest, [word for word in shared if not word.startswith("-")])
    ir = [rest]
    functions: list[str] = []
    for label, setting in function_settings(target).items():
        name = "f_" + re.sub(r"\W+", "_", label).strip("_")
        copy = (
            define.replace("@f(", f"@{name}("),
            re.sub(r"(?m)^name:.*", f"name: {name}", document),
        )
        text, mir = setting(*copy)
        ir.append(text)
        functions += documents.split(mir)[1].values()
    run_line = f"# RUN: llc {' '.join(flags.values())} -run-pass=prologepilog %s -o -\n"
    head = f"{run_line}--- |\n{textwrap.indent(chr(10).join(ir), '  ')}\n...\n"
    return head + "".join(functions), oracle.ask_each(head, functions)


def cases(target: str, seed: int, count: int) -> Iterator[tuple[str, Answer]]:
    shared = file_settings(target)
    for n in range(count):
        yield case(Random(f"{target}/{seed}/{n}"), target, shared[n::count])
