"""Runs each vendor's compiler on one kernel, and reads what it says of the result."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

CLANG = ["clang-19", "-x", "cl", "-cl-std=CL1.2", "-O3", "-w", "-S"]


class BuildError(Exception):
    pass


@dataclass(frozen=True)
class Build:
    """All for one item but `local_bytes`, which is for a group."""

    spilled_bytes: int
    local_bytes: int
    registers: int
    # Wavefronts on each of a compute unit's four SIMDs. Only AMD's compiler tells.
    occupancy: int | None = None


def output(command: list[str | Path], folder: Path, **variables: str) -> str:
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        raise BuildError(done.stdout)
    return done.stdout


def number(pattern: str, text: str, absent: int | None = None) -> int:
    """The last match, which is the kernel's if helpers come before it."""
    found = re.findall(pattern, text)
    if found:
        return int(found[-1])
    if absent is None:
        raise BuildError(f"the compiler's output has no {pattern!r}")
    return absent


# Each compiles k.cl in `folder`, with the library's build options, and tools from `home`.

def amd(part: str, options: str, folder: Path, home: Path) -> Build:
    text = output([*CLANG, *options.split(), "-target", "amdgcn-amd-amdhsa", f"-mcpu={part}",
                   f"--rocm-device-lib-path={home}/amd/lib/amdgcn/bitcode", "k.cl", "-o", "-"],
                  folder)
    return Build(spilled_bytes=number(r"; ScratchSize: (\d+)", text),
                 local_bytes=number(r"; LDSByteSize: (\d+)", text),
                 registers=number(r"; (?:Total)?NumVgprs: (\d+)", text),
                 occupancy=number(r"; Occupancy: (\d+)", text))


def intel(part: str, options: str, folder: Path, home: Path) -> Build:
    output([home / "intel/usr/bin/ocloc", "compile", "-file", "k.cl", "-device", part,
            "-options", options, "--format", "zebin", "-output", "k.bin", "-output_no_suffix"],
           folder, LD_LIBRARY_PATH=f"{home}/intel/usr/lib/x86_64-linux-gnu")
    # The binary describes itself in YAML, with sizes for a thread of `width` items.
    text = (folder / "k.bin").read_text(errors="replace")
    width = number(r"simd_size: +(\d+)", text)
    spilled = re.findall(r"usage: +(?:spill_fill_space|single_space|private_space)\s+size: +(\d+)",
                         text)
    if "per_thread_memory_buffers" in text and not spilled:
        raise BuildError("cannot read the size of the kernel's scratch space")
    return Build(spilled_bytes=sum(map(int, spilled)) // width,
                 local_bytes=number(r"slm_size: +(\d+)", text, absent=0),
                 registers=number(r"grf_count: +(\d+)", text) * 8 // width)


def nvidia(part: str, options: str, folder: Path, home: Path) -> Build:
    """The driver has a front end of its own, so only the back end is NVIDIA's."""
    output([*CLANG, "-Dasm=__asm__", "-target", "nvptx64-nvidia-nvcl", f"-march={part}",
            "-Xclang", "-target-feature", "-Xclang", "+ptx80", "-Xclang", "-mlink-builtin-bitcode",
            "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc", "k.cl", "-o", "k.ptx"], folder)
    cap = number(r"-cl-nv-maxrregcount=(\d+)", options, absent=255)
    text = output([home / "nvidia/nvidia/cuda_nvcc/bin/ptxas", "-v", f"-arch={part}",
                   f"-maxrregcount={cap}", "k.ptx", "-o", "k.bin"], folder)
    return Build(spilled_bytes=max(map(int, re.findall(r"(\d+) bytes stack frame", text))),
                 local_bytes=number(r"(\d+) bytes smem", text, absent=0),
                 registers=number(r"Used (\d+) registers", text))
