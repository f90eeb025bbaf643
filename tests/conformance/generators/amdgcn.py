"""Seeded AMDGPU functions that vary the processor, the attributes and the kind of access."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from generators.pressure import document, names, opaque

PROCESSORS = {
    6: "tahiti",
    7: "hawaii",
    8: "fiji fiji carrizo tonga",
    9: "gfx900 gfx900 gfx906 gfx908 gfx908 gfx90a gfx90a gfx942 gfx942 gfx950",
    10: "gfx1010 gfx1030 gfx1030",
    11: "gfx1100 gfx1100 gfx1102 gfx1151",
    12: "gfx1200",
}
WIDTHS = (1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32)
DESCRIPTOR = "$sgpr0_sgpr1_sgpr2_sgpr3"


@dataclass(frozen=True)
class Chip:
    """A processor with its features."""

    generation: int
    cpu: str
    triple: str
    features: tuple[str, ...]

    @classmethod
    def pick(cls, rng: Random) -> "Chip":
        generation, cpu = rng.choice(
            [(n, cpu) for n, cpus in PROCESSORS.items() for cpu in cpus.split()]
        )
        options = {"+enable-flat-scratch": 9, "+wavefrontsize64": 10, "+cumode": 10, "-xnack": 8}
        features = [f for f, since in options.items() if generation >= since and rng.random() < 0.3]
        triple = rng.choice(("amdgcn-amd-amdhsa", "amdgcn-amd-amdhsa", "amdgcn--"))
        return cls(generation, cpu, triple, tuple(features))

    @property
    def flags(self) -> str:
        features = f" -mattr={','.join(self.features)}" if self.features else ""
        return f"-mtriple={self.triple} -mcpu={self.cpu}{features} -run-pass=prologepilog"

    @property
    def architected(self) -> bool:
        return self.generation >= 11 or self.cpu in ("gfx942", "gfx950")

    @property
    def flat(self) -> bool:
        return self.architected or "+enable-flat-scratch" in self.features

    @property
    def agprs(self) -> bool:
        return self.cpu in ("gfx908", "gfx90a", "gfx942", "gfx950")

    def mask(self, first: int) -> str:
        """The SGPRs from `first` that hold a bit for each lane."""
        narrow = self.generation >= 10 and "+wavefrontsize64" not in self.features
        return run_of("sgpr", first, 1 if narrow else 2)


def run_of(bank: str, first: int, width: int) -> str:
    return "$" + "_".join(f"{bank}{n}" for n in range(first, first + width))


def spill(kind: str, reg: str, width: int, slot: str, store: bool) -> str:
    """A spill pseudo. `reg` may come with flags."""
    verb = f"store (s{32 * width}) into" if store else f"load (s{32 * width}) from"
    rest = f"$sgpr32, 0, implicit $exec :: ({verb} {slot}, align 4, addrspace 5)"
    if kind == "S":
        rest = "implicit $exec, implicit $sgpr32"
    name = f"SI_SPILL_{kind}{32 * width}"
    return (
        f"{name}_SAVE {reg}, {slot}, {rest}" if store else f"{reg} = {name}_RESTORE {slot}, {rest}"
    )


def arithmetic(rng: Random, chip: Chip, slot: str) -> str:
    """An instruction that takes an object's address as a value."""
    v, w = rng.choices(names("vgpr", range(3)), k=2)
    s, t = rng.choices(("$sgpr8", "$sgpr9"), k=2)
    constant = rng.choice(("0", "4", "-4", "60", "1000"))
    dead = rng.choice(("dead ", "dead ", ""))

    def either_way(*others: str) -> str:
        return ", ".join(rng.sample((slot, rng.choice(others)), 2))

    sources = either_way(w, w, t, constant)
    vector = [
        f"V_MOV_B32_e32 {slot}",
        f"V_MOV_B32_e64 {slot}",
        f"V_OR_B32_e32 {either_way(w)}",
        f"V_AND_B32_e64 {either_way(w, t, constant, '%stack.0')}",
        f"V_MAD_U32_U24_e64 {w}, {sources}, 0",
        f"V_XOR_B32_e32 {either_way('%stack.0')}",
        f"V_CNDMASK_B32_e64 0, {slot}, 0, {w}, {chip.mask(10)}",
    ]
    forms = [f"{v} = {form}, implicit $exec" for form in vector]
    forms += [
        f"{v} = V_CNDMASK_B32_e32 {either_way(w)}, implicit undef $vcc, implicit $exec",
        f"{v}, {dead}{chip.mask(10)} = V_ADD_CO_U32_e64 {sources}, 0, implicit $exec",
        f"V_CMP_LT_U32_e32 {either_way(w)}, implicit-def $vcc, implicit $exec",
        f"{chip.mask(10)} = V_CMP_NE_U32_e64 {sources}, implicit $exec",
        f"{s} = S_MOV_B32 {slot}",
        f"{s} = S_MUL_I32 {either_way(t)}",
        f"{s} = S_OR_B32 {either_way(t)}, implicit-def {dead}$scc",
        f"{s} = S_CSELECT_B32 {either_way(t, '%stack.0')}, implicit undef $scc",
        f"{s} = S_ADD_I32 {either_way(t, constant)}, implicit-def {dead}$scc",
        f"{s} = S_ADD_U32 {either_way(t, constant)}, implicit-def {dead}$scc",
        f"S_CMP_EQ_U32 {either_way(t)}, implicit-def $scc",
    ]
    if chip.generation < 10:
        forms += [f"{v} = V_ADD_CO_U32_e32 {sources}, implicit-def {dead}$vcc, implicit $exec"] * 2
    if chip.generation >= 9:
        forms += [f"{v} = V_ADD_U32_e32 {sources}, implicit $exec"] * 2
        forms += [f"{v} = V_ADD_U32_e64 {sources}, {rng.choice((0, 0, 1))}, implicit $exec"] * 2
    return rng.choice(forms)


def memory(rng: Random, chip: Chip, slot: str) -> str:
    """One of the input's own loads and stores."""
    offset = rng.choice((0, 0, 8, 2044))
    if chip.flat:
        rest = f"{slot}, {offset}, 0"
        forms = [
            f"$vgpr1 = SCRATCH_LOAD_DWORD_SADDR {rest}",
            f"$vgpr1 = SCRATCH_LOAD_SHORT_D16_HI_SADDR {rest}, $vgpr1",
            f"SCRATCH_STORE_DWORDX2_SADDR $vgpr0_vgpr1, {rest}",
        ]
        forms += [f"$vgpr1 = SCRATCH_LOAD_UBYTE_SVS $vgpr2, {rest}"] * chip.architected
        return rng.choice(forms) + ", implicit $exec, implicit $flat_scr"
    rest = f"{slot}, {DESCRIPTOR}, 0, {offset}, {rng.choice((0, 1))}, 0"
    forms = [
        f"$vgpr1 = BUFFER_LOAD_DWORD_OFFEN {rest}",
        f"BUFFER_STORE_BYTE_OFFEN $vgpr2, {rest}",
        f"BUFFER_STORE_DWORDX2_OFFEN $vgpr0_vgpr1, {rest}",
    ]
    forms += [f"$vgpr1 = BUFFER_LOAD_SHORT_D16_OFFEN {rest}, $vgpr1"] * (chip.generation >= 9)
    return rng.choice(forms) + ", implicit $exec"


def entry_info(chip: Chip) -> str:
    """What a kernel finds in its SGPRs."""
    arguments = {"workGroupIDX": "$sgpr6", "flatScratchInit": "$sgpr4_sgpr5"}
    if not chip.architected:
        arguments["privateSegmentWaveByteOffset"] = "$sgpr7"
    if "hsa" in chip.triple and not chip.flat:
        arguments["privateSegmentBuffer"] = DESCRIPTOR
    lines = [f"    {name}: {{ reg: '{reg}' }}\n" for name, reg in arguments.items()]
    return "  isEntryFunction: true\n  argumentInfo:\n" + "".join(lines)


def mixed(rng: Random) -> str:
    """Spills of every width, adds and accesses, in kernels and in functions."""
    chip = Chip.pick(rng)
    convention = rng.choice(("", "", "", "amdgpu_gfx", "amdgpu_kernel", "amdgpu_kernel"))
    vgprs, calls, whole_wave = rng.choice((32, 48)), rng.random() < 0.3, rng.random() < 0.25
    live = [*names("vgpr", range(3)), *names("sgpr", range(8, 12))]
    banks = [names("vgpr", range(3, vgprs)), (*names("sgpr", range(12, 106)), "$vcc_lo", "$vcc_hi")]
    banks[1] += names("sgpr", range(4, 8)) + names("sgpr", range(4)) * chip.flat
    banks += [names("agpr", range(vgprs))] * chip.agprs
    for bank in banks:
        free = rng.sample(bank, rng.choice((0, 0, 1, 2, 5, len(bank))))
        live += [reg for reg in bank if reg not in (*free, "$sgpr32", "$sgpr33", "$sgpr34")]

    sizes = (4, 16, 56, 2040, 4088, 4096, 70000)
    objects = [f"size: {rng.choice(sizes)}, alignment: {n}" for n in (4, rng.choice((4, 4, 4, 64)))]

    def spill_slot(width: int, scalar: bool) -> str:
        where = ", stack-id: sgpr-spill" if scalar else ""
        objects.append(f"type: spill-slot, size: {4 * width}, alignment: 4{where}")
        return f"%stack.{len(objects) - 1}"

    def spill_and_reload() -> list[str]:
        kinds = [("V", "vgpr"), ("S", "sgpr"), *[("A", "agpr"), ("AV", "vgpr")] * chip.agprs]
        (kind, bank), width = rng.choice(kinds), rng.choice(WIDTHS)
        reg = run_of(bank, 40 if bank == "sgpr" else 0, width)
        if whole_wave and rng.random() < 0.5:
            kind, width, reg = "WWM_V", 1, f"$vgpr{vgprs - 1}"
        slot = spill_slot(width, kind == "S")
        store = spill(kind, rng.choice(("", "killed ")) + reg, width, slot, store=True)
        return [opaque("implicit-def", [reg]), store, spill(kind, reg, width, slot, store=False)]

    body = ["bb.0:", opaque("implicit-def", live)]
    for _ in range(rng.randint(1, 4)):
        slot = rng.choice(("%stack.0", "%stack.1", "%stack.1", "%fixed-stack.0"))
        roll = rng.random()
        if roll < 0.35:
            step = spill_and_reload()
        else:
            step = [(memory if roll < 0.55 else arithmetic)(rng, chip, slot)]
        if rng.random() < 0.25 and "dead $scc" not in step[-1]:
            step = [opaque("implicit-def", ["$scc"]), *step, opaque("implicit killed", ["$scc"])]
        redefined = [reg for reg in live if "vcc" in reg or reg in ("$sgpr10", "$sgpr11")]
        body += [*step, opaque("implicit-def", redefined)] if "dead" in step[0] else step
    body.append(opaque("implicit", live))
    if calls:
        marker = (
            "ADJCALLSTACK{} 16, 0, implicit-def dead $scc, implicit-def $sgpr32, implicit $sgpr32"
        )
        call = "dead $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu"
        body += [marker.format("UP"), call, marker.format("DOWN"), "$vgpr0 = IMPLICIT_DEF"]
    is_kernel = convention == "amdgpu_kernel"
    body.append("S_ENDPGM 0" if is_kernel else "SI_RETURN implicit $vgpr0")
    if rng.random() < 0.1:
        objects.append("type: variable-sized, alignment: 1")

    sections = "frameInfo:\n  adjustsStack: true\n  hasCalls: true\n" if calls else ""
    sections += (
        f"fixedStack:\n  - {{ id: 0, offset: 0, size: {rng.choice((0, 8))}, alignment: 4 }}\n"
    )
    sections += "stack:\n" + "".join(f"  - {{ id: {n}, {o} }}\n" for n, o in enumerate(objects))
    sections += (
        "machineFunctionInfo:\n  frameOffsetReg: '$sgpr33'\n  stackPtrOffsetReg: '$sgpr32'\n"
    )
    sections += f"  hasSpilledVGPRs: {rng.choice(('true', 'true', 'false'))}\n"
    if is_kernel:
        sections += entry_info(chip)
    if not chip.flat:
        sections += f"  scratchRSrcReg: '{DESCRIPTOR}'\n"
    if whole_wave:
        sections += f"  wwmReservedRegs: [ '$vgpr{vgprs - 1}', '$vgpr{rng.choice((0, 20))}' ]\n"
        sections += f"  sgprForEXECCopy: '{chip.mask(94)}'\n"
    if rng.random() < 0.1:
        sections += "  longBranchReservedReg: '$sgpr92_sgpr93'\n"
    extra = rng.choice(("", "", "", '"frame-pointer"="all"', "noreturn", '"stackrealign"'))
    attributes = f'nounwind "amdgpu-num-vgpr"="{vgprs}" {extra}'
    ir = f"define {convention} void @f() {attributes} {{ unreachable }}"
    if is_kernel:
        descriptor = run_of("sgpr", rng.choice((0, 0, 96, 100)), 4)
        sections = sections.replace(f"RSrcReg: '{DESCRIPTOR}", f"RSrcReg: '{descriptor}")
        body = [line.replace(DESCRIPTOR, descriptor) for line in body]
    return document(chip.flags, sections, body, ir)


def limits(rng: Random) -> str:
    """Makes one more register live before each request, so that the answers show the last one."""
    chip = Chip.pick(rng)
    least = rng.randint(1, 10)
    group = rng.choice((1, 1, 64, 65, 256, 1024))
    choices = {
        "amdgpu-num-vgpr": rng.choice((8, 24, 37, 64, 128, 200, 256, 300)),
        "amdgpu-num-sgpr": rng.choice((3, 16, 40, 61, 80, 102, 110)),
        "amdgpu-waves-per-eu": rng.choice((least, f"{least},{least + rng.choice((0, 1, 4, 10))}")),
        "amdgpu-flat-work-group-size": f"{group},{max(group, rng.choice((64, 192, 256, 700)))}",
        "amdgpu-agpr-alloc": rng.choice(("0", "6", "8,20", "64", "256")),
        "amdgpu-lds-size": rng.choice((1024, 20000, 40000)),
        "amdgpu-no-flat-scratch-init": "",
    }
    attributes = " ".join(f'"{k}"="{v}"' for k, v in choices.items() if rng.random() < 0.45)
    convention = rng.choice(("amdgpu_kernel", "amdgpu_kernel", "amdgpu_ps", "amdgpu_cs"))

    body = ["bb.0:"]
    for reg in (vgprs := names("vgpr", range(256))):
        body += [f"{reg} = IMPLICIT_DEF", "$vgpr0 = V_OR_B32_e32 $vgpr0, %stack.1, implicit $exec"]
    body.append(opaque("implicit", vgprs))
    far = spill("V", "$vgpr0", 1, "%stack.2", store=True).replace("$sgpr32", "$sgpr4")
    for reg in (sgprs := names("sgpr", range(106))):
        body += [f"{reg} = IMPLICIT_DEF", far]
    body += [opaque("implicit", sgprs), "S_ENDPGM 0"]
    # Each dword of the spill slot takes an AGPR, for as long as there are any.
    objects = ("size: 9000000", "size: 4", "type: spill-slot, size: 1200")
    sections = "stack:\n" + "".join(
        f"  - {{ id: {n}, {o}, alignment: 4 }}\n" for n, o in enumerate(objects)
    )
    sections += f"machineFunctionInfo:\n  scratchRSrcReg: '{DESCRIPTOR}'\n"
    sections += "  stackPtrOffsetReg: '$sgpr4'\n  hasSpilledVGPRs: true\n"
    ir = f"define {convention} void @f() {attributes} {{ ret void }}"
    return document(chip.flags, sections, body, ir)


GENERATORS: dict[str, Callable[[Random], str]] = {"mixed": mixed, "limits": limits}
