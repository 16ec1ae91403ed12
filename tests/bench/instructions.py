"""The instructions that the shim adds to an allocation and its free, as qemu counts them."""

from pathlib import Path

from harness import BUILD
from kit import compiled
from timing import run

CROSS = BUILD / "aarch64"
LIBRARIES = f"LD_LIBRARY_PATH={CROSS}/root/usr/lib/aarch64-linux-gnu:{CROSS}/root/lib/aarch64-linux-gnu"
EMULATORS = {BUILD: ["qemu-x86_64"], CROSS: ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", LIBRARIES]}


def added_per_allocation(build):
    plugin = compiled(Path(__file__).parent / "count_instructions.c", "-shared", "-fPIC")

    def count(blocks, *preload):
        words = [*EMULATORS[build], "-plugin", plugin, *preload, build / "programs/churn", 1, blocks]
        return int(run(words)[1].split()[-1])

    few, many = (count(n, "-E", f"LD_PRELOAD={build}/libmemprof.so") - count(n) for n in (100_000, 400_000))
    return (many - few) / 300_000
