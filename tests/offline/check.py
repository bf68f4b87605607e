"""Holds the kernels that are planned for named parts to bars, with their vendors' compilers.

Every kernel builds and fits. In each precision, 95% of a part's kernels spill at most 64 bytes an
item. No padding takes a larger step of local memory or costs a resident group. docs/devices.md has
more. The parts' figures below are written out again, so as not to rest on the library's table.
"""

import argparse
import math
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import compilers
from compilers import Build, BuildError

KIB = 1024
HARMLESS_SPILL_BYTES = 64
SPILLING_SHARE = 0.05
FRESH_CASES = 100


@dataclass(frozen=True)
class Part:
    name: str
    compile: Callable[[str, str, Path, Path], Build]
    lockstep: int
    resident_items: int
    resident_groups: int
    unit_local_bytes: int
    # Local memory comes in multiples of this, or if it is None in powers of two.
    step: int | None
    group_local_bytes: int = 64 * KIB
    # What the driver adds to a kernel, and what a group takes on top of its allocation.
    driver_bytes: int = 0
    overhead_bytes: int = 0
    compilers_name: str | None = None

    def allocation(self, size: int) -> int:
        if self.step is None:
            return size and max(KIB, 1 << (size - 1).bit_length())
        return -(-(size + self.driver_bytes) // self.step) * self.step + self.overhead_bytes

    def warps(self, items: int) -> int:
        return -(-items // self.lockstep)

    def resident(self, items: int, size: int) -> int:
        """Groups on a compute unit, registers aside."""
        return min(self.resident_groups, self.resident_items // self.lockstep // self.warps(items),
                   self.unit_local_bytes // max(1, self.allocation(size)))


PARTS = [
    Part("gfx90a", compilers.amd, 64, 2048, 16, 64 * KIB, 512),
    Part("gfx1030", compilers.amd, 32, 2048, 32, 128 * KIB, KIB),
    Part("skl", compilers.intel, 16, 896, 16, 64 * KIB, None),
    Part("dg2", compilers.intel, 16, 2048, 32, 128 * KIB, None, compilers_name="dg2-g10"),
    # ptxas takes no larger array than 48 KiB.
    Part("sm_75", compilers.nvidia, 32, 1024, 16, 64 * KIB, 256, 48 * KIB, 4),
    Part("sm_86", compilers.nvidia, 32, 1536, 16, 100 * KIB, 256, 48 * KIB, 4, KIB),
]


@dataclass(frozen=True)
class Kernel:
    case: str
    launch: int
    groups: int
    items: int
    # What the planner expects.
    registers: int
    unpadded_bytes: int
    resident: int
    options: str
    source: str

    @property
    def precision(self) -> str:
        return "f64" if ":f64:" in self.case else "f32"

    def __str__(self) -> str:
        return f"{self.case}, launch {self.launch}"


LAUNCH = re.compile(
    r"^launch (\d+): global size (\d+), local size (\d+)\n"
    r"  expected: (\d+) registers an item, at least (\d+) bytes of local memory, (\d+) resident.*\n"
    r"\n// Build options: (.*)\n((?s:.*?)^kernel void (?s:.*?)^}\n)", re.MULTILINE)


def tool(program: str, *words: str, limits: str = "") -> str:
    variables = os.environ | {"CLFFT_LIMITS": limits, "CLFFT_NO_EXTRAS": ""}
    return subprocess.run([program, *words], env=variables, text=True, check=True,
                          stdout=subprocess.PIPE).stdout


def cases(program: str, seed: str) -> list[str]:
    def listed(*words: str) -> list[str]:
        lines = [line for line in tool(program, "cases", *words).splitlines() if line[:1] != "#"]
        return [word for line in lines for word in line.split() if ":" in word]

    fresh = listed("wide", "--fresh", seed)
    return listed("gpu") + random.Random(seed).sample(fresh, FRESH_CASES)


def kernels(program: str, part: Part, words: list[str]) -> list[Kernel]:
    """As first planned, each source once."""
    text = tool(program, "explain", "--as", part.name, "--source", *words,
                limits=f"local={part.group_local_bytes}")
    _, *named = re.split(r"^(\S+): batch \d+, .*$", text, flags=re.MULTILINE)
    found = []
    for case, rest in zip(named[::2], named[1::2]):
        for *figures, options, source in LAUNCH.findall(rest):
            launch, size, items, *expected = map(int, figures)
            found.append(Kernel(case, launch, size // items, items, *expected, options, source))
    if not found or len(found) != len(re.findall(r"^launch \d+:", text, re.MULTILINE)):
        sys.exit(f"cannot read the kernels that the tool plans for {part.name}")
    return list({(kernel.options, kernel.source): kernel for kernel in found}.values())


def build(part: Part, kernel: Kernel, home: Path) -> Build | BuildError:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text(kernel.source)
        try:
            name = part.compilers_name or part.name
            return part.compile(name, kernel.options, Path(folder), home)
        except BuildError as error:
            return error


def misfit(part: Part, kernel: Kernel, built: Build | BuildError) -> str | None:
    if isinstance(built, BuildError):
        return f"does not build:\n{built}"
    plain, padded = kernel.unpadded_bytes, built.local_bytes
    if padded > part.group_local_bytes:
        return f"has {padded} bytes of local memory"
    if part.step is None and part.allocation(padded) > part.allocation(plain):
        return f"is padded over a step, from {plain} to {padded} bytes"
    if part.resident(kernel.items, padded) < part.resident(kernel.items, plain):
        return f"loses a resident group to padding, from {plain} to {padded} bytes"
    return None


def agreement(part: Part, builds: list[tuple[Kernel, Build]]) -> str:
    """Of kernels with the groups to fill any of these parts, in wavefronts on each SIMD."""
    gaps = [built.occupancy - -(-kernel.resident * part.warps(kernel.items) // 4)
            for kernel, built in builds if built.occupancy is not None and kernel.groups >= 4096]
    if not gaps:
        return ""
    return (f"  the compiler's occupancy is the model's in {gaps.count(0)} of {len(gaps)}, higher "
            f"in {sum(gap > 0 for gap in gaps)} and lower in {sum(gap < 0 for gap in gaps)}\n")


def spills_too_often(spillers: int, count: int, is_sample: bool) -> bool:
    """A sample fails only where a part that just meets the bar would once in a thousand times."""
    if not is_sample:
        return spillers > SPILLING_SHARE * count
    share = SPILLING_SHARE
    chances = (math.comb(count, k) * share**k * (1 - share)**(count - k)
               for k in range(spillers, count + 1))
    return sum(chances) < 0.001


def check(part: Part, words: list[str], args: argparse.Namespace) -> bool:
    chosen = kernels(args.tool, part, words)
    if args.sample:
        chosen = random.Random(args.seed + part.name).sample(chosen, min(args.sample, len(chosen)))
    with ThreadPoolExecutor(args.jobs) as pool:
        outcomes = list(zip(chosen, pool.map(lambda k: build(part, k, args.compilers), chosen)))
    faults = [f"{k} {why}" for k, built in outcomes if (why := misfit(part, k, built))]
    builds = [(kernel, built) for kernel, built in outcomes if isinstance(built, Build)]
    report = f"{part.name}: {len(builds)} of {len(chosen)} kernels build\n"
    for precision in sorted({kernel.precision for kernel in chosen}):
        own = [(kernel, built) for kernel, built in builds if kernel.precision == precision]
        spillers = [(k, built) for k, built in own if built.spilled_bytes > HARMLESS_SPILL_BYTES]
        report += (f"  {precision}: {len(own) - len(spillers)} of {len(own)} spill at most "
                   f"{HARMLESS_SPILL_BYTES} bytes\n")
        for kernel, built in spillers:
            report += (f"    {kernel} spills {built.spilled_bytes}, with {built.registers} "
                       f"registers for an estimate of {kernel.registers}\n")
        if spills_too_often(len(spillers), len(own), bool(args.sample)):
            faults.append(f"too many kernels spill in {precision}")
    report += agreement(part, builds)
    print(report + "".join(f"  FAILED: {fault}\n" for fault in faults), end="", flush=True)
    return not faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", required=True, help="the clfft program")
    parser.add_argument("--compilers", required=True, type=Path, help="where run.sh put them")
    parser.add_argument("--seed", default="1", help="draws the fresh cases and the sample")
    parser.add_argument("--sample", type=int, help="compile only so many kernels for each part")
    parser.add_argument("--part", action="append", choices=[part.name for part in PARTS])
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()
    words = cases(args.tool, args.seed)
    if args.sample:
        words = random.Random(args.seed).sample(words, min(2 * args.sample, len(words)))
    parts = [part for part in PARTS if not args.part or part.name in args.part]
    sys.exit(not all([check(part, words, args) for part in parts]))


if __name__ == "__main__":
    main()
