"""Usage: importing_calls.py SEED. Runs modules from many places, and prints each block's size with its traceback.

Only a module that is read from its file runs once. Other code runs again with nothing allocated in between, and with
only an outer line to tell the two runs apart.
"""

import builtins
import importlib.machinery
import random
import sys
import types
from pathlib import Path

from traced import allocate, print_stacks

chance = random.Random(int(sys.argv[1]))


class KeepingLoader(importlib.machinery.SourceFileLoader):
    def get_code(self, name):
        return kept_code


def run(loader):
    loader.exec_module(types.ModuleType(loader.name))


def write_module(level):
    lines = ["allocate()\n", "for _ in 1, 2: allocate()\n", "sorted([0], key=lambda _: allocate())\n"]
    lines += ["run(keeper)\nrun(keeper)\n", "exec(kept_code)\nexec(kept_code)\n"]
    inner = f"run(loaders[{level + 1}])\nsorted([loaders[{level + 1}]], key=run)\n" * (level < 3)
    Path(f"level{level}.py").write_text("".join(chance.sample([*lines, inner], len(lines) + 1)))
    return importlib.machinery.SourceFileLoader(f"level{level}", f"level{level}.py")


kept_code = compile("allocate()", "/made/kept.py", "exec")
vars(builtins).update(allocate=allocate, run=run, kept_code=kept_code, keeper=KeepingLoader("kept", "/made/kept.py"))
builtins.loaders = [write_module(level) for level in range(4)]
run(builtins.loaders[0])
run(builtins.loaders[0])
print_stacks()
