"""The configurations that people ship, each compiled to both sides of the pass."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from generators import captured, compiled
from oracles import oracle

HOME = Path(__file__).resolve().parents[1]
SOURCES = [HOME / name for name in ("sample.c", "frames.c", "sample.cpp")]
HARDENED = "-fstack-protector-strong -fstack-clash-protection"
ANDROID = "-fPIC -fstack-protector-strong"
KERNEL = "-fsanitize=shadow-call-stack -fpatchable-function-entry=2 -fno-omit-frame-pointer"
ARM64, RV64 = "--target=aarch64-linux-gnu", "--target=riscv64-linux-gnu"
RV32 = "--target=riscv32-unknown-elf -march=rv32imac"
BUILDS = {
    "aarch64": f"{ARM64} {HARDENED} -mbranch-protection=standard",
    "aarch64-android": f"--target=aarch64-linux-android30 {ANDROID}",
    "aarch64-tagged": f"--target=aarch64-linux-android30 {ANDROID} -march=armv8.5-a+memtag"
    " -fsanitize=memtag-stack",
    "aarch64-apple": "--target=arm64-apple-macos -fstack-protector-strong",
    "aarch64-kernel": f"{ARM64} {KERNEL} -ffixed-x18 -mbranch-protection=pac-ret"
    " -mgeneral-regs-only -mabi=aapcs-soft",
    "aarch64-sve": f"{ARM64} -march=armv9-a -fstack-clash-protection",
    "aarch64-asan": f"{ARM64} -fsanitize=address",
    "aarch64-rust": ARM64,
    "aarch64-windows": "--target=aarch64-windows-gnu",
    "aarch64-msvc": "--target=aarch64-windows-msvc",
    "riscv64": f"{RV64} {HARDENED}",
    "riscv64-kernel": f"{RV64} {KERNEL} -march=rv64imac -mabi=lp64",
    "riscv64-vector": f"{RV64} -march=rv64gcv -fstack-clash-protection",
    "riscv64-asan": f"{RV64} -fsanitize=address",
    "riscv64-rust": RV64,
    "riscv32-zcmp": f"{RV32}_zcmp",
    "riscv32-routines": f"{RV32} -msave-restore",
    "thumb-android": f"--target=armv7a-linux-androideabi30 -mthumb {ANDROID}",
    "thumb-m0": "--target=thumbv6m-none-eabi",
    "thumb-m33": "--target=thumbv8m.main-none-eabihf -mcpu=cortex-m33 -mcmse",
    "thumb-m55": "--target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 -mcmse",
    "thumb-m85": "--target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m85"
    " -mbranch-protection=standard",
    "arm": "--target=armv7a-linux-gnueabihf",
    "systemz": f"--target=s390x-linux-gnu -march=z13 {HARDENED}",
    **{cpu: captured.GPU + cpu for cpu in ("gfx90a", "gfx942", "gfx1100")},
    "x86-64": f"--target=x86_64-linux-gnu {HARDENED}",
    "x86-64-apple": "--target=x86_64-apple-macos",
    "x86-64-windows": "--target=x86_64-windows-gnu",
    "i386": "--target=i386-linux-gnu",
    "powerpc64": f"--target=powerpc64le-linux-gnu {HARDENED}",
    "powerpc": "--target=powerpc-linux-gnu",
    "mips": "--target=mips-linux-gnu",
    "mips64": "--target=mips64el-linux-gnuabi64 -fstack-protector-strong",
    "loongarch64": "--target=loongarch64-linux-gnu -fstack-protector-strong",
    "xtensa": "--target=xtensa",
}


def stb() -> list[Path]:
    """A second set of sources, which nobody wrote for regscope."""
    paths = [oracle.cached(unit, suffix="c") for unit in compiled.units([])]
    for path, unit in zip(paths, compiled.units([]), strict=True):
        path.write_text(unit)
    return paths


def rust_ir(build: str, level: str) -> Path:
    """rustc's IR for this machine, with the features that it would give the build's."""
    source = HOME / "sample.rs"
    version = oracle.run("rustc", "--version").stdout
    path = oracle.cached(build, level, version, source.read_text(), suffix="ll")
    if not path.exists():
        flags = f"--edition=2021 --crate-type=lib --emit=llvm-ir=- -Copt-level={level[2]}".split()
        ir = oracle.run("rustc", *flags, str(source)).stdout
        ir = re.sub(r'(?m)^target .*|"target-features"="[^"]*"', "", ir)
        features = "+m,+a,+f,+d,+c" if build.startswith("riscv") else "+v8a,+neon"
        path.write_text(re.sub(r'"target-cpu"="[^"]*"', f'"target-features"="{features}"', ir))
    return path


def pairs(build: str, release: int, sources: list[Path]) -> Iterator[tuple[str, str]]:
    """Both sides of the pass, for each source and level that this release can compile."""
    sources = sources + [HOME / "sample.cl"] * build.startswith("gfx")
    for level in ("-O0", "-O3 -g" if build.endswith(("sve", "vector")) else "-O2 -g"):
        for source in [rust_ir(build, level)] if build.endswith("rust") else sources:
            headers = {".c": compiled.FREESTANDING, ".cpp": "-w -std=c++17"}.get(
                source.suffix, "-w"
            )
            flags = f"{BUILDS[build]} {headers} {level} -S -o -".split()
            path = oracle.cached(flags, release, source.read_text())
            if not path.exists():
                clang = [oracle.tool("clang", release), *flags, str(source), "-mllvm"]
                runs = [oracle.run(*clang, f"-stop-{s}=prologepilog") for s in ("before", "after")]
                is_whole = not any(run.returncode for run in runs)
                path.write_text(json.dumps([[run.stdout for run in runs]] * is_whole))
            yield from json.loads(path.read_text())
